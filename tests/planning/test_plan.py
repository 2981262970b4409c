import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sabounds as sb
from sabounds.model.promise import Promise
from sabounds.planning.candidates import candidates
from sabounds.planning.inversion import least_steps

TARGET = {"accuracy": 0.1, "delta": 0.01}


@pytest.mark.parametrize(
    ("name", "fixed", "anytime"),
    [
        ("p1", 300_000, 360_000),
        ("p2", 2_300_000, 2_700_000),
        ("p3", 7_100, 9_500),
        ("p4", 710_000, 950_000),
        ("p5", 113_000, 150_000),
    ],
)
def test_the_benchmark_classes(name, fixed, anytime):
    problem = sb.load(f"example:{name}")
    once, always = sb.plan(problem, **TARGET), sb.plan(problem, anytime=True, **TARGET)
    assert once.lower_bound < once.samples <= fixed and once.samples < always.samples <= anytime
    assert once.guarantee == always.guarantee == "certified"
    assert once.paper_log10_samples > once.log10_samples + 1


def random_problem(rng):
    keys = {
        "norm": rng.choice(["l2", "l2", "linf", "linf", "l1", "l3"]),
        "dimension": int(rng.choice([1, 2, 7, 50])),
        "contraction": round(1 - 10 ** rng.uniform(-2, 0), 3),
        "noise": round(10 ** rng.uniform(-1.5, 0.5), 3),
        "initial_error": round(10 ** rng.uniform(-0.3, 1.5), 2),
    }
    if rng.random() < 0.5:
        return sb.Additive(bounded=bool(rng.random() < 0.4), **keys)
    return sb.Multiplicative(solution_norm=int(rng.choice([0, 2])), **keys)


@settings(max_examples=20)
@given(
    st.integers(0, 10**6), st.sampled_from(["0.3", "0.02"]), st.sampled_from(["0.2", "1e-7"]), st.booleans()
)
def test_a_plan_lies_between_the_lower_bound_and_the_paper_and_holds_again(seed, accuracy, delta, anytime):
    problem = random_problem(np.random.default_rng(seed))
    plan = sb.plan(problem, accuracy=accuracy, delta=delta, anytime=anytime)
    assert (plan.lower_bound or 0) <= plan.samples
    assert plan.log10_samples <= plan.paper_log10_samples
    again = sb.bound(problem, steps=plan.samples, delta=delta, stepsize=str(plan.stepsize), anytime=anytime)
    assert 0.9 * float(accuracy) < again.radius <= float(accuracy)


def fewest_on_grid(problem, plan, points):
    """Over two decades of alpha and three of the first rate, around the plan's own."""
    promise, best = Promise(delta=Fraction(1, 100)), math.inf
    method = candidates(problem, "best", promise)[0]
    for alpha in float(plan.stepsize.alpha) * np.geomspace(0.12, 9, points):
        for first in np.geomspace(plan.stepsize(0) / 30, min(0.999, plan.stepsize(0) * 30), points):
            stepsize = sb.Stepsize(alpha=float(alpha), h=float(alpha / first))
            found = least_steps(
                method,
                stepsize,
                promise,
                Fraction(1, 10),
                guess=plan.samples,
                most=plan.samples,
                resolution=1e-3,
            )
            best = min(best, found or math.inf)
    return best


@pytest.mark.parametrize("seed", range(900, 906))
def test_the_tuner_is_within_five_percent_of_a_grid(seed):
    problem = random_problem(np.random.default_rng(seed))
    plan = sb.plan(problem, **TARGET)
    assert plan.samples <= 1.05 * fewest_on_grid(problem, plan, 9)


def test_the_inverse_questions_agree():
    problem = sb.load("example:p3")
    plan = sb.plan(problem, stepsize="3.2/(k+240)", **TARGET)
    run = {"steps": plan.samples, "stepsize": plan.stepsize}
    assert str(plan.stepsize) == "3.2/(k + 240)"
    assert sb.bound(problem, delta=0.01, **run).radius == pytest.approx(0.1, rel=2e-3)
    assert sb.bound(problem, accuracy=0.1, **run).probability == pytest.approx(0.01, rel=2e-2)
    assert sb.bound(problem, delta=0.01, steps=plan.samples).radius <= 0.1


def test_a_horizon_costs_between_one_step_and_for_ever():
    problem, rate = sb.load("example:p1"), {"stepsize": "10/(k+17)"}
    counts = [
        sb.plan(problem, **when, **rate, **TARGET).samples
        for when in ({}, {"horizon": 340_000}, {"anytime": True})
    ]
    assert counts == sorted(set(counts))


def test_the_largest_constant_rate_is_at_the_edge():
    problem = sb.load("example:p1")
    rate = sb.largest_stepsize(problem, **TARGET).stepsize
    assert rate.is_constant
    with pytest.raises(sb.UnreachableError, match="noise floor"):
        sb.plan(problem, stepsize=float(rate.alpha) * 1.03, **TARGET)


def test_sensitivity_finds_the_known_powers():
    powers = sb.plan(sb.load("example:p2"), **TARGET).sensitivity
    assert next(iter(powers)) == "1 - contraction"
    assert powers["1 - contraction"] == pytest.approx(-3, abs=0.3)
    assert powers["noise"] == pytest.approx(2, abs=0.2)


def test_sgd_is_answered_in_its_own_learning_rate():
    """Exactly, on the flattest quadratic of the class with Gaussian gradient noise."""
    from scipy import stats

    problem = sb.SGD(strong_convexity=0.5, smoothness=40, dimension=6, noise=0.7, initial_error=3)
    plan = sb.plan(problem, **TARGET)
    assert plan.stepsize(0) <= 2 / 40.5
    mean, variance = 3.0, 0.0
    for rate in plan.stepsize(np.arange(plan.samples)):
        mean, variance = (1 - 0.5 * rate) * mean, (1 - 0.5 * rate) ** 2 * variance + (0.7 * rate) ** 2
    assert 5e-4 < stats.ncx2.sf(0.01 / variance, 6, mean**2 / variance) <= 0.01


def test_weights_are_a_change_of_coordinates():
    keys = {"norm": "linf", "contraction": 0.5, "noise": 1, "initial_error": 1}
    weighted, plain = sb.Additive(weights=[1, 5, 9], **keys), sb.Additive(dimension=3, **keys)
    assert sb.plan(weighted, **TARGET).samples == sb.plan(plain, **TARGET).samples
