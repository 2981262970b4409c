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
