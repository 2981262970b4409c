"""A model in tiny units gets the rescaled answer, or is refused before its noise can underflow to none."""

import numpy as np
import pytest

import sabounds as sb


def linear(scale):
    return sb.Linear(matrices=[-1, -1], vectors=[-scale, scale])


def q_learning(scale):
    rewards = np.array([[[scale, -scale]], [[scale, -scale]]])
    return sb.QLearning(sb.MDP.from_arrays(np.full((2, 1, 2), 0.5), rewards), discount=0.5)


@pytest.mark.parametrize("make", [linear, q_learning])
@pytest.mark.parametrize("promise", [{"moment": 2}, {"delta": 0.01}])
def test_units_do_not_matter_down_to_the_limit(make, promise):
    usual, tiny = (sb.bound(make(scale), steps=10**5, stepsize=0.001, **promise) for scale in (1, 1e-50))
    assert tiny.radius * 1e50 == pytest.approx(usual.radius, rel=0.05)
    with pytest.raises(sb.InputError, match="change the units"):
        make(1e-170)


def test_a_mean_below_the_flushing_level_is_not_called_zero():
    problem = sb.Linear(matrices=[-1], vectors=[0], start=1)
    assert sb.bound(problem, steps=1000, delta=0.01, stepsize=0.25).radius >= 0.75**1000


@pytest.mark.parametrize("bit", [2.0**-33, 2.0**-23, 2.0**-18])
def test_a_slow_mode_at_the_level_of_rounding_is_covered(bit):
    """The modes (1, -1) and (1, 1) shrink by 25/32 and 31/32 in each step."""
    problem = sb.Linear(matrices=[[[-0.5, 0.375], [0.375, -0.5]]], vectors=[[0, 0]], start=[1e6 + bit, -1e6])
    assert sb.bound(problem, steps=200, delta=0.01, stepsize=0.25).radius >= (31 / 32) ** 200 * bit / 2**0.5


def test_an_anytime_bound_closes_at_the_level_of_rounding():
    problem = sb.Linear(matrices=[-1], vectors=[0], start=1)
    assert 0 < sb.bound(problem, steps=10**5, delta=0.01, stepsize="100/(k+400)", anytime=True).radius < 1e-9
