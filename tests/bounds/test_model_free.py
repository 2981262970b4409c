"""Theorem A and its closed forms against exact laws. test_known_model.py also simulates it."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import sabounds as sb
from sabounds.model.promise import Promise, Run
from tests.problems.random_models import (
    block_methods,
    coin_crossing,
    coin_failure,
    envelope_of,
    listed_mdp,
    radius_of,
    random_mdp,
)


def q_class(actions=1, discount=0, **keys):
    return sb.QLearning(states=1, actions=actions, reward_range=(0, 1), discount=discount, **keys)


@pytest.mark.parametrize("discount", [0, "1e-9"])
@pytest.mark.parametrize("pairs", [1, 20])
def test_the_class_bound_against_the_binomial_law(pairs, discount):
    """A discount of 1e-9 moves the law by as little, but takes the proof's other route."""
    method = block_methods(q_class(pairs, discount, sampling="synchronous"))["model-free"]
    radius = radius_of(method, "1/(k+2)", 20_000, 0.001)
    assert coin_failure(0.5, 20_000, radius, pairs) < 0.001 < coin_failure(0.5, 20_000, radius / 1.5, pairs)
    assert coin_failure(0.01, 20, radius_of(method, "1/(k+2)", 20, 0.001), pairs) < 0.001


def test_an_envelope_against_its_exact_crossing_probability():
    radii = envelope_of(block_methods(q_class())["model-free"], "1/(k+2)", 3000, 0.1)
    assert coin_crossing(0.5, radii) < 0.1 < coin_crossing(0.5, radii / 3)


def test_an_anytime_plan_against_its_exact_crossing_probability():
    plan = sb.plan(q_class(), accuracy=0.1, delta=0.01, anytime=True, stepsize="1/(k+2)")
    radii = np.where(np.arange(3 * plan.samples) < plan.samples, np.inf, 0.1)
    assert plan.guarantee == "certified"
    assert coin_crossing(0.5, radii) < 0.01


def test_the_infinite_horizon_against_the_exact_law():
    """Restarted at step 4000 from an error of eps / 2, over 2000 more steps."""
    start, eps = 4000, 0.4
    inputs = {"alpha": 1, "h": 1, "z": 1, "T": start, "N": 1, "lo": 1, "g": 0, "eps": eps, "b": 1}
    bound = float(sb.theorem("rl-T").evaluate(**inputs)["probability"])
    later = np.arange(1, 2000)
    heads = (later + eps * (start + later) - eps / 2 * start) / 2
    assert 0 < stats.binom.sf(heads, later, 0.5).sum() < bound < 1e-10


def test_visits_against_the_coupon_collector():
    """At rate 1, the error vanishes exactly when every pair has been drawn."""
    pairs = 50
    problem = sb.QLearning(listed_mdp([(0, action, -1, 1, 1) for action in range(pairs)]), discount=0)
    plan = sb.plan(problem, accuracy=0.5, delta=0.01)

    def missing(steps):
        terms = (
            math.comb(pairs, j) * (-1) ** j * Fraction(pairs - j, pairs) ** steps for j in range(pairs + 1)
        )
        return 1 - sum(terms)

    assert str(plan.stepsize) == "1"
    assert missing(plan.samples) < 0.01 < missing(plan.samples // 3)


def test_visits_along_a_corridor_against_the_exact_law():
    """The reward moves back by one state only when that state is drawn: a negative binomial wait."""
    states = 12
    rows = [(state, 0, state - 1, 1, state == 0) for state in range(states)]
    method = block_methods(sb.QLearning(listed_mdp(rows), discount=0.5))["visit-counts"]
    for steps in (300, 1000, 2000):
        radius = radius_of(method, 1, steps, 0.01)
        needed = min(states, math.ceil(-math.log2(radius)))
        assert stats.binom.cdf(needed - 1, steps, 1 / states) < 0.01
    assert radius < 0.1


def test_the_bias_of_the_max_is_covered():
    """64 tied fair coins. The false-alarm rate is below 1e-6."""
    rows = [(0, action, 0, 0.5, reward) for action in range(64) for reward in (0, 1)]
    problem = sb.QLearning(listed_mdp(rows), discount=0.7, sampling="synchronous", start=0.5 / 0.3)
    radius = radius_of(block_methods(problem)["model-free"], "0.002", 12_000, 0.3)
    errors = sb.simulate(problem, "0.002", steps=12_000, paths=64).errors[-1]
    assert stats.binom.sf((errors > radius).sum() - 1, 64, 0.3) > 1e-6
    assert np.median(errors) > radius / 4


@pytest.mark.parametrize("seed", range(16))
def test_the_accumulated_noise_of_any_mdp(seed):
    """The largest discounted sum of standard deviations is the value of an MDP that pays them."""
    mdp, discount = random_mdp(seed), (0.5, 0.95)[seed // 8]
    problem = sb.QLearning(mdp, discount=discount)
    targets = mdp.outcome_reward + discount * np.append(problem.values, 0)[mdp.next_state]
    pair = mdp.outcome_pair
    deviation = np.sqrt(np.bincount(pair, mdp.probability * (targets - problem.solution[pair]) ** 2))
    paying = zip(
        mdp.pair_state[pair],
        mdp.pair_action[pair],
        mdp.next_state,
        mdp.probability,
        deviation[pair],
        strict=True,
    )
    exact = sb.QLearning(listed_mdp(list(paying)), discount=discount).solution.max()
    derived = block_methods(problem)["model-free"].view.assumptions.accumulated_noise
    assert exact <= derived <= 1.01 * exact
    assert exact <= sb.theorem("rl-Q").evaluate(gamma=discount, span=problem.span)["C"]


@pytest.mark.parametrize("seed", range(8))
def test_the_class_constants_of_linear_td_cover_a_member(seed):
    mdp, random = random_mdp(seed), np.random.default_rng(seed)
    member = sb.TD(mdp, discount=0.9, policy="uniform", features=random.normal(size=(mdp.states, 1)))
    law, largest = member.probabilities, member.largest_reward
    noise = math.sqrt(law @ ((member.matrices @ member.solution - member.vectors) ** 2).sum(axis=1))
    assert noise <= sb.theorem("rl-TD").evaluate(gamma=0.9, F=member.feature_norm, R=largest)["r0"]
    whole = sb.TD(
        discount=0.9,
        dimension=1,
        feature_norm=member.feature_norm,
        min_eigenvalue=member.state_probabilities @ member.features[:, 0] ** 2 * (1 - 1e-9),
        reward_range=(-largest, largest),
    )
    view = block_methods(whole)["model-free"].view
    assert member.start_error <= whole.start_error
    assert view.assumptions.slowest / view.rate_scale <= -member.mean_matrix[0, 0]


def test_the_benchmark_plan():
    plan = sb.plan(sb.load("example:q1_model_free"), accuracy=0.1, delta=0.01)
    assert (plan.guarantee, plan.samples <= 4.7e8) == ("certified", True)


def test_a_discount_next_to_one():
    """The steps grow like the horizon cubed when the accuracy is a fixed part of the range."""
    short, long = (
        sb.plan(q_class(2, 1 - Fraction(1, horizon)), accuracy=horizon // 100, delta=0.01).samples
        for horizon in (10**4, 10**9)
    )
    assert 1e14 < long / short < 1e16


def test_beyond_the_doubles():
    method = block_methods(q_class(2, 0.5))["model-free"]
    run = Run(sb.Stepsize.parse("10/(k+100)"), 10**400, Promise(delta=Fraction(1, 10**400)))
    radius = method.estimate(run).radius
    assert Fraction(1, 10**199) < radius < Fraction(1, 10**196)
    assert not method.replay(run, radius * Fraction(99, 100), {})


def test_refusals_name_the_remedy():
    with pytest.raises(sb.ConditionError, match="horizon"):
        sb.plan(q_class(2, 0.5), accuracy=0.1, delta=0.01, anytime=True, stepsize=0.00001)
    with pytest.raises(sb.ConditionError, match=r"use 30/\(k \+ 30"):
        sb.plan(q_class(2, 0.5), accuracy=0.1, delta=0.01, stepsize="30/(k+2)")
    with pytest.raises(sb.UnreachableError, match="smaller"):
        radius_of(block_methods(sb.load("example:td_model_free"))["model-free"], 0.3, 10**5, 0.01)
