from fractions import Fraction

import pytest
from scipy import stats

import sabounds as sb
from sabounds.bounds.lower import fewest_possible


def lower(problem, accuracy="0.1", delta="0.01"):
    return fewest_possible(problem.view.assumptions, Fraction(accuracy), Fraction(delta))


def additive(**keys):
    return sb.Additive(**{"dimension": 10, "contraction": 0.9, "noise": 1, "initial_error": 1, **keys})


@pytest.mark.parametrize(("name", "steps"), [("p1", 187_994), ("p2", 122_531), ("p3", 1950), ("p5", 3114)])
def test_reference_values(name, steps):
    assert lower(sb.load(f"example:{name}")) == steps


def test_the_coin_bound_is_the_last_count_at_which_a_vote_fails():
    steps, heads = lower(sb.load("example:p4")), (1 + 0.01 / 1.99) / 2
    assert (
        stats.binom.cdf(steps // 2 - 1, steps - 1, heads)
        > 0.01
        >= stats.binom.cdf(steps // 2, steps + 1, heads)
    )


@pytest.mark.parametrize(
    "keys", [{"norm": "l1"}, {"noise_dimension": 3}, {"noise": 0}, {"initial_error": 0.1}]
)
def test_no_bound_when_the_instance_is_outside_the_class(keys):
    assert lower(additive(**keys)) is None


def test_no_bound_for_a_class_that_was_widened():
    """Here every problem halves its error at rate 1, but the derived noise would allow the coin."""
    keys = {"contraction": 0.5, "initial_error": 1, "solution_norm": 0, "dimension": 1}
    problem = sb.Multiplicative(lipschitz=0.5, offset=0, **keys)
    assert sb.plan(problem, accuracy=0.1, delta=0.01).lower_bound is None


def test_bounded_noise_does_not_get_the_gaussian_instance():
    assert lower(additive(bounded=True)) == lower(additive(bounded=True, dimension=1)) < lower(additive())


@pytest.mark.parametrize("bounded", [False, True])
def test_extreme_targets(bounded):
    problem = additive(bounded=bounded)
    assert lower(problem, delta="1e-400") > lower(problem, delta="1e-200") > lower(problem)
    assert 10**402 < lower(problem, accuracy="1e-200") < 10**404
