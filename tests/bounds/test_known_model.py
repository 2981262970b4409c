"""Theorem B against exact laws, adversaries and simulation.

A simulated test fails only if it rejects the bound at level 1e-6, so together they raise a false alarm with
probability below 2e-4.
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
    random_mdp,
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


def overrated(seed):
    """The last action starts far too high, so the excess is large until it is forgotten."""
    mdp = random_mdp(seed)
    return sb.QLearning(
        mdp, discount=0.6, start=np.tile(5.0 * (np.arange(mdp.actions) == mdp.actions - 1), (mdp.states, 1))
    )


ABSORBING = [(0, action, after, 0.5, after) for action in (0, 1) for after in (0, 1)] + [
    (1, 0, 1, 1, 0),
    (1, 1, 1, 1, 0),
]


@pytest.mark.parametrize(
    ("problem", "rate"),
    [
        (random_problem("q-learning", 1), 0.004),
        (random_problem("q-learning", 7), 0.004),
        (overrated(1), 0.004),
        (overrated(4), 0.1),
        (sb.QLearning(listed_mdp(ABSORBING), discount=0.9), 0.004),
    ],
)
def test_the_excess_over_the_linear_iteration_stays_within_its_bound(problem, rate):
    """Both iterations run here on the same samples, without the package's simulator."""
    mdp, discount, paths, random = (
        problem.mdp,
        float(problem.discount),
        np.arange(64),
        np.random.default_rng(0),
    )
    method, delta = known(problem), Fraction(1, 5)
    run = Run(sb.Stepsize.parse(rate), 6000, Promise(delta=delta))
    cuts, march = method.cuts(run.stepsize, run.steps), method.march(run, delta, Fraction(0), rigorous=False)
    law = problem.pair_probabilities[mdp.outcome_pair] * mdp.probability
    owner, rewards, best = mdp.outcome_pair, mdp.outcome_reward, problem.optimal_actions
    q, linear = np.tile(problem.start.reshape(mdp.states, -1), (2, len(paths), 1, 1))
    failed, largest = np.zeros(len(paths), dtype=bool), 0.0
    for count, _ in zip(np.diff(cuts), march.cross(cuts, [len(cuts)] * (len(cuts) - 1)), strict=True):
        for drawn in random.choice(mdp.outcomes, (count, len(paths)), p=law):
            pair, after = (paths, *np.divmod(owner[drawn], mdp.actions)), mdp.next_state[drawn]
            onward = q[paths, after].max(axis=1), linear[paths, after, best[after]]
            for table, value in zip((q, linear), onward, strict=True):
                table[pair] += rate * (rewards[drawn] + discount * value * (after >= 0) - table[pair])
        excess = (q - linear).reshape(len(paths), -1) / float(method.view.error_scale)
        assert excess.min() > -1e-12
        failed |= (excess > march._bias.bound + 1e-12).any(axis=1)
        largest = max(largest, excess.max())
    assert largest > 0
    assert_rare(failed, 0.2)


def test_a_constant_rate_keeps_its_radius_over_a_long_run():
    method = known(sb.load("example:q1_forest"))
    assert radius_of(method, "0.001", 10**18, 0.01) < 1.2 * radius_of(method, "0.001", 10**6, 0.01)


def test_questions_past_the_range_of_doubles_go_to_theorem_a():
    problem = sb.load("example:q1_forest")
    assert sb.bound(problem, steps=10**400, delta="1e-400").to_dict()["method"] == "model-free"
    with pytest.raises(sb.UnreachableError, match="horizon"):
        radius_of(known(problem), "0.001/(k+2)^1e-9", 10**6, 0.01, anytime=True)


def test_a_tail_at_the_edge_of_stability():
    answer = sb.bound(sb.load("example:t1_ring"), steps=10**6, accuracy=0.5, stepsize="25.1/(k+1030)")
    assert answer.probability < 1e-3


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
