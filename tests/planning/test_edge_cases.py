import math
import re

import pytest

import sabounds as sb

TARGET = {"accuracy": 0.1, "delta": 0.01}
KEYS = {"dimension": 3, "contraction": 0.9, "noise": 1, "initial_error": 1}


def additive(**keys):
    return sb.Additive(**KEYS | keys)


def multiplicative(**keys):
    return sb.Multiplicative(solution_norm=0, **KEYS | keys)


def test_a_contraction_next_to_one_scales_the_answer():
    near, far = (sb.plan(additive(contraction=gamma), **TARGET) for gamma in ("0.999999999999999", "0.9"))
    assert near.log10_samples - far.log10_samples == pytest.approx(28, abs=0.01)


def test_a_delta_below_the_doubles():
    plan = sb.plan(additive(dimension=1), accuracy=0.1, delta="1e-400")
    assert plan.guarantee == "certified"
    assert 1 < plan.samples / (2 * 921 * 10**4) < 1.1


@pytest.mark.parametrize("make", [additive, multiplicative])
def test_steps_beyond_the_doubles(make):
    huge, large = (
        sb.bound(make(), steps=steps, delta=0.01, stepsize="20/(k+9000)") for steps in (10**400, 10**20)
    )
    assert huge.guarantee == "certified"
    assert huge.radius * 1e190 == pytest.approx(large.radius, rel=1e-3)


def test_the_search_goes_past_a_peak():
    problem, rate = sb.load("example:p4"), "15/(k+15)"
    assert sb.bound(problem, steps=100, delta=0.01, stepsize=rate).radius > 100
    plan = sb.plan(problem, stepsize=rate, **TARGET)
    assert plan.samples < 1.5e10
    assert sb.bound(problem, steps=plan.samples, delta=0.01, stepsize=rate).radius <= 0.1


@pytest.mark.parametrize(
    ("name", "rate", "most"),
    [("p3", "3/(k+3)", 1.3e4), ("p4", "15/(k+500)", 1.3e6), ("p5", "9/(k+9)", 6.9e6)],
)
def test_a_restart_tames_large_first_steps(name, rate, most):
    plan = sb.plan(sb.load(f"example:{name}"), stepsize=rate, anytime=True, **TARGET)
    assert plan.samples <= most and "moments" in plan.claim.estimate.source


@pytest.mark.parametrize("make", [additive, multiplicative])
@pytest.mark.parametrize(
    "keys", [{"contraction": 0}, {"norm": "linf", "dimension": 1}, {"norm": "linf", "dimension": 2}]
)
def test_degenerate_classes(make, keys):
    plan = sb.plan(make(**keys), **TARGET)
    assert plan.lower_bound <= plan.samples <= 100 * plan.lower_bound


@pytest.mark.parametrize("make", [additive, multiplicative])
def test_without_noise_the_contraction_alone_decides(make):
    assert sb.plan(make(noise=0), **TARGET).samples == 22  # 0.9^22 < 0.1 < 0.9^21
    assert sb.plan(make(noise=0), anytime=True, **TARGET).samples == 22
    assert sb.plan(make(noise=0, contraction=0), **TARGET).samples == 1


@pytest.mark.parametrize("make", [additive, multiplicative])
def test_a_start_within_the_accuracy(make):
    for start in (0, 0.05):
        plan = sb.plan(make(initial_error=start), **TARGET)
        assert (plan.samples, plan.log10_samples) == (0, None)
    assert 0 < sb.bound(make(initial_error=0), steps=10**6, delta=0.01).radius < 0.1


@pytest.mark.parametrize(
    ("keys", "word"),
    [
        ({"accuracy": 0}, "accuracy"),
        ({"accuracy": float("nan")}, "accuracy"),
        ({"accuracy": "1e999999999"}, "accuracy"),
        ({"accuracy": "1e-5000"}, "at least 1e-1000"),
        ({"delta": 0}, "delta"),
        ({"delta": 1}, "delta"),
        ({"delta": None}, "delta"),
        ({"method": "papr"}, "did you mean 'paper'"),
        ({"stepsize": "__import__('os')"}, "cannot read the stepsize"),
        ({"stepsize": -1}, "stepsize"),
    ],
)
def test_bad_questions_are_refused_by_name(keys, word):
    with pytest.raises(sb.InputError, match=word):
        sb.plan(additive(), **TARGET | keys)


def test_a_noise_floor_is_refused_with_a_rate_that_works():
    with pytest.raises(sb.UnreachableError, match="noise floor of") as refusal:
        sb.plan(additive(), stepsize=0.01, **TARGET)
    assert sb.plan(additive(), stepsize=str(refusal.value).split()[-1], **TARGET).samples > 0


@pytest.mark.parametrize("rate", ["30/(k+2)", "3/(k+2)^0.7", "3/(k+2)^1e-9"])
def test_a_first_rate_above_one_is_refused_with_the_nearest_stepsize(rate):
    with pytest.raises(sb.ConditionError) as refusal:
        sb.plan(additive(), stepsize=rate, **TARGET)
    nearest = re.search(r"use (\S+ \+ \S+)", str(refusal.value))[1]
    assert 0.999 < sb.bound(additive(), stepsize=nearest, steps=10, delta=0.1).stepsize(0) <= 1


def test_a_constant_rate_needs_a_horizon():
    with pytest.raises(sb.ConditionError, match="horizon"):
        sb.plan(additive(), stepsize=1e-5, anytime=True, **TARGET)
    assert sb.plan(additive(), stepsize=1e-5, horizon=10**9, **TARGET).samples < 10**7


def test_unbounded_multiplicative_noise_is_refused():
    with pytest.raises(sb.InputError, match="unbounded multiplicative"):
        multiplicative(bounded=False)


def test_the_almost_sure_range_caps_a_bound():
    answer = sb.bound(additive(bounded=True, noise=0.1), steps=50, delta="1e-90", stepsize=1)
    assert answer.radius == 1 and "add nothing" in answer.notes[0]


def test_a_cone_prints_the_radius_of_the_rounded_step():
    cone = sb.envelope(additive(contraction=0.5, noise=0), "1e-13", steps=19_299 * 10**11, delta=0.01)
    rows = [(float(label[4:].replace(",", "")), float(radius)) for label, radius in cone.report().rows[:-1]]
    assert rows[-1][0] == 1.92e15 and all(radius >= math.exp(-step * 5e-14) for step, radius in rows)
