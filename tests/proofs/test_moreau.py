import numpy as np
import pytest
from scipy.optimize import minimize

import sabounds as sb
from sabounds.proofs.moreau import MoreauEnvelope
from sabounds.proofs.paper.finite_noise import check_one_step, example

POINTS = np.array([[1, -2, 0.5], [3, 3, -3], [0, 1e-3, 0], [5, 0, 1e-6], [0.3, 0.31, 0.29]])
WEIGHTS = (1, 2, 0.5)


@pytest.mark.parametrize("mu", [1e-6, 0.3, 1e4])
@pytest.mark.parametrize(
    ("p", "r"), [(1, 2), (1, 3), (1.5, 2), (2, 2), (2, 5), (7, 3), (np.inf, 2), (np.inf, 9)]
)
def test_value_and_gradient_close_the_duality_gap(p, r, mu):
    """Equality in Fenchel's inequality, with the conjugate (|g|_c*^2 + mu |g|_s*^2) / 2, pins both down."""
    envelope = MoreauEnvelope(sb.Norm.parse(f"l{p}", 3, WEIGHTS), mu=mu, smoothing=r)
    g = envelope.gradient(POINTS)
    duals = [np.inf if q == 1 else 1 / (1 - 1 / q) for q in (p, r)]
    first, second = (np.linalg.norm(g / WEIGHTS, ord=q, axis=1) for q in duals)
    assert (g * POINTS).sum(axis=1) - (first**2 + mu * second**2) / 2 == pytest.approx(
        envelope(POINTS), rel=1e-11, abs=0
    )


def test_the_value_is_the_minimum_that_defines_it():
    x, envelope = POINTS[0], MoreauEnvelope(sb.Norm.parse("l4", 3), mu=0.7, smoothing=2)
    found = minimize(lambda u: np.linalg.norm(u, 4) ** 2 / 2 + np.linalg.norm(x - u) ** 2 / 1.4, x)
    assert envelope(x) == pytest.approx(found.fun, rel=1e-8)


def test_a_p_norm_gives_a_quadratic():
    P = np.array([[2, 1, 0], [1, 3, 1], [0, 1, 1]])
    envelope = MoreauEnvelope(sb.Norm.l2(3), mu=3, matrix=P)
    assert envelope.gradient(POINTS) == pytest.approx(POINTS @ P / 4)
    assert envelope(POINTS) == pytest.approx(np.einsum("ni,ij,nj->n", POINTS, P, POINTS) / 8)


def test_zero_and_extreme_points():
    envelope = MoreauEnvelope(sb.Norm.sup(3), mu=1)
    assert envelope([0, 0, 0]) == 0 and not envelope.gradient([0, 0, 0]).any()
    for scale in (1e-140, 1e140):
        assert envelope(scale * POINTS) / scale**2 == pytest.approx(envelope(POINTS), rel=1e-12)


def failures(result):
    return {each.name for each in result.inequalities if not each.holds}


@pytest.mark.parametrize(("noise", "proposition"), [("multiplicative", "A.1"), ("additive", "C.1")])
def test_understated_constants_are_caught(noise, proposition):
    norm = sb.Norm.l2(3)
    assert {"the drift inequality", f"Proposition {proposition}"} <= failures(example(norm, noise, gamma=0))
    assert {f"Proposition {proposition}", "the supermartingale"} <= failures(example(norm, noise, sigma=0.01))


@pytest.mark.parametrize(
    ("constant", "value", "part"),
    [("L", 1, "smooth"), ("l_cs", 1, "not too large"), ("u_cs", 0.9, "not too small")],
)
def test_wrong_norm_constants_break_lemma_a1(constant, value, part):
    envelope = MoreauEnvelope(sb.Norm.sup(2), mu=0.5, smoothing=8 if constant == "L" else 2)
    inputs = {"gamma": 0, "sigma": 1, "c_d": 1, "alpha": 2, "h": 10**4, "k": 0, "noise": "additive"}
    inputs |= {"envelope": envelope, "points": [[1, 1], [1, 0], [0.01, 0.01]]}
    assert check_one_step(lambda x: [[1, -1], [-1, 1]], [0.5, 0.5], **inputs)
    setattr(envelope, constant, value)
    assert f"Lemma A.1: M is {part}" in failures(
        check_one_step(lambda x: [[1, -1], [-1, 1]], [0.5, 0.5], **inputs)
    )


def test_bad_input_is_refused_by_name():
    norm = sb.Norm.l2(2)
    for build, message in [
        (lambda: MoreauEnvelope(norm, mu=0), "mu"),
        (lambda: MoreauEnvelope(norm, mu=1, smoothing=1.5), "smoothing"),
        (lambda: MoreauEnvelope(norm, mu=1, matrix=[[1, 2], [2, 1]]), "positive definite"),
        (lambda: MoreauEnvelope(norm, mu=1)([1, 2, 3]), "length 2"),
        (lambda: MoreauEnvelope(norm, mu=1)([1, np.nan]), "finite"),
        (lambda: example(sb.Norm.l2(3), "additive", h=10), "Condition C.1"),
    ]:
        with pytest.raises(sb.SaboundsError, match=message):
            build()
