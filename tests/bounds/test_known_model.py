"""Theorem B against exact laws, adversaries and simulation.

A simulated test fails only if the failures reject the bound at level 1e-6, so together they raise a false alarm
with probability below 1e-4.
"""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import sabounds as sb
from sabounds.model.promise import Promise, Run
from tests.problems.random_models import (
    KINDS,
    block_methods,
    coin,
    coin_crossing,
    coin_failure,
    envelope_of,
    listed_mdp,
    radius_of,
    random_problem,
)


def assert_rare(failed, delta):
    assert stats.binom.sf(failed.sum() - 1, failed.size, delta) > 1e-6


def known(problem):
    return next(method for name, method in block_methods(problem).items() if name.startswith("known"))


@pytest.mark.parametrize(
    "problem",
    [
        sb.QLearning(coin(0.3), discount=0),
        sb.TD(coin(0.3), discount=0),
        sb.TD(coin(0.3), discount=0, features=[[1.0]]),
        sb.OffPolicyTD(coin(0.3), discount=0, target="uniform"),
        sb.Linear(matrices=-1, vectors=[-1, 0], probabilities=[0.3, 0.7]),
    ],
    ids=lambda problem: problem.kind,
)
def test_a_sample_mean_is_bounded_within_a_small_factor(problem):
    rate, steps = "1/(k+101)", 50_000
    radius = radius_of(known(problem), rate, steps, 0.001)
    assert coin_failure(0.3, steps, radius, h=101) < 0.001 < coin_failure(0.3, steps, radius / 1.5, h=101)


@pytest.mark.parametrize(("chance", "pairs"), [(0.5, 8), (0.001, 1), (0.001, 8)])
def test_rare_rewards_and_many_pairs_against_the_binomial_law(chance, pairs):
    method = known(sb.QLearning(coin(chance, pairs), discount=0, sampling="synchronous"))
    for steps in (30, 3000):
        assert coin_failure(chance, steps, radius_of(method, "1/(k+3)", steps, 0.01), pairs, h=3) < 0.01


@pytest.mark.parametrize(("chance", "slack"), [(0.5, 4), (0.01, 10)])
def test_an_envelope_against_its_exact_crossing_probability(chance, slack):
    radii = envelope_of(known(sb.QLearning(coin(chance), discount=0)), "1/(k+3)", 2000, 0.1)
    assert coin_crossing(chance, radii, h=3) < 0.1 < coin_crossing(chance, radii / slack, h=3)


@pytest.mark.parametrize("sampling", ["uniform", "synchronous"])
def test_tied_noisy_actions_where_the_bias_of_the_max_dominates(sampling):
    """Started at Q* = 0. The bound for the policy's linear iteration alone would be violated."""
    rows = [(0, action, 0, 0.5, reward) for action in range(12) for reward in (-1, 1)]
    problem = sb.QLearning(listed_mdp(rows), discount=0.9, sampling=sampling)
    steps = 60_000 if sampling == "uniform" else 5000
    radii = envelope_of(known(problem), "0.01", steps, 0.3)
    run = sb.simulate(problem, "0.01", steps=steps, paths=128, envelope=radii)
    assert_rare(run.crossed, 0.3)
    assert_rare(run.errors[-1] > radius_of(known(problem), "0.01", steps, 0.3), 0.3)
    linear = sb.OffPolicyTD(problem.mdp, discount=0.9, target="uniform")
    assert np.median(run.errors[-1]) > radius_of(known(linear), "0.01", 60_000, 0.3)


@pytest.mark.parametrize("seed", [1, 2, 7])
def test_the_excess_over_the_linear_iteration_stays_within_its_bound(seed):
    """Both iterations run here on the same samples, without the package's simulator."""
    problem, random = random_problem("q-learning", seed), np.random.default_rng(seed)
    mdp, discount, paths, rate = problem.mdp, float(problem.discount), np.arange(200), sb.Stepsize.parse(0.02)
    method = known(problem)
    cuts = method.cuts(rate, 3000)
    delta = Fraction(1, 5)
    march = method.march(Run(rate, 3000, Promise(delta=delta)), delta, Fraction(0), rigorous=False)
    law = problem.pair_probabilities[mdp.outcome_pair] * mdp.probability
    q, linear = np.zeros((2, len(paths), mdp.states, mdp.actions))
    failed, largest = np.zeros(len(paths), dtype=bool), 0.0
    for count, _ in zip(np.diff(cuts), march.cross(cuts, [len(cuts)] * (len(cuts) - 1)), strict=True):
        for drawn in random.choice(mdp.outcomes, (count, len(paths)), p=law):
            pair, after = (paths, *np.divmod(mdp.outcome_pair[drawn], mdp.actions)), mdp.next_state[drawn]
            onward = q[paths, after].max(axis=1), linear[paths, after, problem.optimal_actions[after]]
            for table, value in zip((q, linear), onward, strict=True):
                table[pair] += 0.02 * (
                    mdp.outcome_reward[drawn] + discount * value * (after >= 0) - table[pair]
                )
        excess = (q - linear).reshape(len(paths), -1) / float(method.view.error_scale)
        assert excess.min() > -1e-12
        failed |= (excess > march._bias.bound + 1e-12).any(axis=1)
        largest = max(largest, excess.max())
    assert largest > 0
    assert_rare(failed, 0.2)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", [0, 3, 5, 6])
def test_every_method_on_random_models(kind, seed):
    problem, rate = random_problem(kind, seed), ("0.002", "12/(k+4000)", "0.2/(k+900)^0.6")[seed // 2 % 3]
    if kind == "linear":
        rate = "2/(k+9000)"
    methods = block_methods(problem).values()
    envelope = np.min([envelope_of(method, rate, 6000, 0.1) for method in methods], axis=0)
    run = sb.simulate(problem, rate, steps=6000, paths=192, seed=seed, envelope=envelope)
    assert_rare(run.crossed, 0.1 * len(methods))
    for method in methods:
        assert_rare(run.errors[-1] > radius_of(method, rate, 6000, 0.2), 0.2)


def test_a_large_linear_model_keeps_only_moments():
    random = np.random.default_rng(0)
    problem = sb.Ridge(random.normal(size=(5000, 10)), random.normal(size=5000), penalty=0.1)
    radius = radius_of(known(problem), "3/(k+30000)", 100_000, 0.1)
    errors = sb.simulate(problem, "3/(k+30000)", steps=100_000, paths=64).errors[-1]
    assert_rare(errors > radius, 0.1)
    assert radius < 3 * np.quantile(errors, 0.9)


def test_an_anytime_radius_grows_with_its_horizon_and_closes():
    method = known(sb.load("example:t1_ring"))
    radii = [
        radius_of(method, "30/(k+1200)", 10**5, 0.01, anytime=True, horizon=horizon)
        for horizon in (10**5, 2 * 10**5, None)
    ]
    assert radii[0] < radii[1] <= radii[2] < 3 * radii[0]


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_the_units_of_reward_do_not_matter(scale):
    def radius(unit):
        mdp = listed_mdp([(0, 0, 0, 0.5, unit), (0, 0, 0, 0.5, 0), (0, 1, 0, 1, unit / 3)])
        return radius_of(known(sb.QLearning(mdp, discount=0.5)), "9/(k+900)", 10**5, 0.01) / unit

    assert radius(scale) == pytest.approx(radius(1), rel=1e-4)


def test_a_replay_rejects_a_smaller_radius():
    method = known(sb.load("example:t1_ring"))
    run = Run(sb.Stepsize.parse("30/(k+1200)"), 10**5, Promise(delta=Fraction(1, 100)))
    assert not method.replay(run, method.estimate(run).radius * Fraction(999, 1000), {})


@pytest.mark.parametrize(
    ("name", "accuracy", "most"),
    [
        ("q1_forest", 0.1, 3.9e5),
        ("q2_lake", 0.05, 1.3e6),
        ("t1_ring", 0.1, 8.9e4),
        ("o1_retrace", 0.1, 1.07e7),
    ],
)
def test_benchmark_plans(name, accuracy, most):
    plan = sb.plan(sb.load(f"example:{name}"), accuracy=accuracy, delta=0.01)
    assert (plan.guarantee, plan.samples <= most) == ("proved", True)
