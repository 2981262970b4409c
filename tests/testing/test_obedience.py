from itertools import islice, pairwise

import numpy as np
import pytest

import sabounds as sb
from sabounds.testing import CheckFailed, Inconclusive, assert_obeys_bound, on_transitions
from sabounds.testing.transitions import TransitionSource
from tests.benchmarks.mutants import World

CLAIM = sb.Additive(dimension=1, contraction=0.5, noise=1, initial_error=2)


def operator(noise, start=2):
    return sb.Operator(lambda x, rng: x / 2 + noise * rng.normal(size=x.shape), start=start, solution=0)


def test_an_operator_with_twice_the_claimed_noise_fails():
    assert "obeys" in str(assert_obeys_bound(operator(1), CLAIM, accuracy=0.2))
    with pytest.raises(CheckFailed, match=r"paths ended outside it.*seed=0"):
        assert_obeys_bound(operator(2.5), CLAIM, accuracy=0.2)


@pytest.mark.parametrize("gain", [0, -1, 1e6])
def test_td_passes_along_a_trajectory_and_fails_with_a_wrong_gain(gain):
    ring = sb.load("example:td_trajectory")
    problem = sb.TD(ring.mdp, discount=0.5, sampling="trajectory", start=50)

    def td(gain):
        @on_transitions
        def update(v, rate, t):
            rows = np.arange(len(v))
            v[rows, t.state] += gain * rate * (t.reward + 0.5 * v[rows, t.next_state] - v[rows, t.state])

        return update

    assert "obeys" in str(assert_obeys_bound(td(1), problem, accuracy=40, vectorized=True))
    with pytest.raises(CheckFailed):
        assert_obeys_bound(td(gain), problem, accuracy=40, vectorized=True)


def test_a_step_for_one_iterate_runs_path_by_path():
    rates = []

    def step(x, rate, rng):
        rates.append(rate)
        return x + rate * (rng.choice([-1, 1]) - x)

    problem = sb.Linear(matrices=[-1], vectors=[1, -1], start=9)
    assert_obeys_bound(step, problem, steps=20, stepsize="1/(k+2)")
    assert rates[:21] == [*(1 / (k + 2) for k in range(20)), 0.5]


@pytest.mark.parametrize("method", ["best", "paper"])
def test_a_bound_that_doing_nothing_meets_is_inconclusive(method):
    with pytest.raises(Inconclusive, match="could not have failed"):
        assert_obeys_bound(lambda q, rate, rng: q, sb.load("example:q1_forest"), steps=10, method=method)


def test_the_kits_trajectory_restarts_and_has_the_stationary_law():
    """Each frequency is allowed over 6 standard errors: a false alarm has a chance below 1e-8."""
    world, rng = World(0), np.random.default_rng(0)
    source = TransitionSource(sb.TD(world.mdp, discount=0.5, policy=world.behavior, sampling="trajectory"))
    for earlier, outcomes in pairwise(islice(source.stream(40_000, rng), 20)):
        before = source.batch(earlier)
        assert (source.batch(outcomes).state == np.where(before.terminated, 0, before.next_state)).all()
    assert np.bincount(source.batch(outcomes).state) / 40_000 == pytest.approx(world.stationary, abs=0.016)


@pytest.mark.parametrize(
    ("step", "options", "message"),
    [
        (operator(1), {}, "exactly one of"),
        (operator(1), {"steps": 1e12}, "steps is"),
        (operator(1), {"accuracy": 1e-5}, "longer than"),
        (operator(1), {"steps": 9, "delta": 1e-9}, "0.0001 or more"),
        (operator(1), {"steps": 9, "method": "paper-printed"}, "no guarantee"),
        (operator(1, start=3), {"steps": 99}, "initial_error"),
        (lambda x, rate, rng: x, {"steps": 99}, "sb.Operator"),
    ],
)
def test_bad_input_is_refused(step, options, message):
    with pytest.raises(sb.InputError, match=message):
        assert_obeys_bound(step, CLAIM, **options)
