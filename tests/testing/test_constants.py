"""Over the choice of seeds, all these tests together raise a false alarm with a chance below 1e-6."""

import numpy as np
import pytest
from hypothesis import given, settings

import sabounds as sb
from sabounds.testing import CheckFailed, Inconclusive, assert_meets_constants, strategies


def noisy(mean, noise, dimension=3):
    return sb.Operator(
        lambda x, rng: mean(x) + noise(x, rng), start=np.eye(dimension)[0], solution=np.zeros(dimension)
    )


def signs(x, rng):
    return rng.choice([-1, 1], x.shape) / np.sqrt(x.shape[1])


def normals(x, rng):
    return rng.normal(size=x.shape)


def half(x):
    return x / 2


def additive(dimension=3, **changes):
    return sb.Additive(**{"contraction": 0.5, "noise": 1, "initial_error": 1} | changes, dimension=dimension)


GROWING = sb.Multiplicative(dimension=3, contraction=0.5, noise=1, initial_error=1, solution_norm=0)


@settings(max_examples=30)
@given(strategies.operators().filter(lambda pair: pair[1].assumptions.contraction < 0.7))
def test_true_constants_pass(pair):
    operator, claim = pair
    assert "No violation" in str(
        assert_meets_constants(operator, claim, mean=operator.function.mean, samples=8000)
    )


@pytest.mark.parametrize(
    ("operator", "claim", "message"),
    [
        (noisy(lambda x: 0.51 * x, normals), additive(), "contraction is 0.5, .* by 0.5"),
        (noisy(lambda x: np.where(abs(x) > 50, x, x / 2), signs), additive(bounded=True), "contraction"),
        (noisy(lambda x: 0.6 * x, lambda x, rng: signs(x, rng) * abs(x)), GROWING, "contraction"),
        (noisy(lambda x: x / 2 + 0.1, normals), additive(), "biased"),
        (noisy(half, lambda x, rng: normals(x, rng) * [1, 1, 1.15]), additive(), "sub-Gaussian"),
        (
            noisy(half, lambda x, rng: 30 * signs(x, rng) * (rng.random(x.shape) < 0.002)),
            additive(),
            "sub-Gaussian",
        ),
        (noisy(half, lambda x, rng: normals(x, rng) / 3), additive(bounded=True), "lay"),
        (noisy(half, lambda x, rng: signs(x, rng) * abs(x) / 100), additive(bounded=True), "lay"),
        (noisy(half, lambda x, rng: signs(x, rng) * x**2), GROWING, "lay"),
        (noisy(half, signs), additive(initial_error=0.5), "initial_error is 0.5"),
        (noisy(np.sqrt, signs), additive(), "not finite"),
    ],
)
def test_a_false_constant_is_named(operator, claim, message):
    with pytest.raises(CheckFailed, match=message):
        assert_meets_constants(operator, claim)


@pytest.mark.parametrize("norm", ["l2", "linf", "l1", "l3"])
def test_one_bad_direction_among_many_is_found(norm):
    matrix = np.random.default_rng(0).normal(size=(40, 40))
    matrix /= max(abs(matrix).sum(axis=0).max(), abs(matrix).sum(axis=1).max()) * 2.5
    matrix[7, 31] = 0.55
    operator = noisy(lambda x: x @ matrix.T, lambda x, rng: signs(x, rng) / 7, 40)
    with pytest.raises(CheckFailed, match="contraction"):
        assert_meets_constants(operator, additive(40, norm=norm), samples=500)


def test_a_bias_away_from_the_solution_needs_the_mean():
    operator = noisy(lambda x: 0.4 * x, normals)
    assert "No violation" in str(assert_meets_constants(operator, additive()))
    with pytest.raises(CheckFailed, match="misses the given mean"):
        assert_meets_constants(operator, additive(), mean=half)


def test_sgd_is_judged_by_its_curvatures():
    claim = sb.SGD(strong_convexity=1, smoothness=10, dimension=3, noise=1, initial_error=1)
    assert "No violation" in str(assert_meets_constants(noisy(lambda x: x - x * [1, 4, 10], normals), claim))
    for curvatures in [0.9, 4, 10], [1, 4, 10.5]:
        with pytest.raises(CheckFailed, match="contraction"):
            assert_meets_constants(noisy(lambda x, c=curvatures: x - x * c, normals), claim)


def test_a_search_that_cannot_resolve_the_gap_is_inconclusive():
    with pytest.raises(Inconclusive, match="raise samples"):
        assert_meets_constants(noisy(half, signs), GROWING, samples=100)


def test_bad_input_is_refused():
    with pytest.raises(sb.InputError, match="3 coordinates, but the claim has 2"):
        assert_meets_constants(noisy(half, signs), additive(2))
    with pytest.raises(sb.InputError, match=r"sb\.Operator"):
        assert_meets_constants(half, additive())
    with pytest.raises(sb.InputError, match="at most 1000"):
        assert_meets_constants(noisy(half, signs, 2000), additive(2000))
