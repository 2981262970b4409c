"""Blocks against step-by-step recursions, and radii against exact laws."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import sabounds as sb
from sabounds.bounds.sharp.course import Course, NoiseClass
from sabounds.bounds.sharp.gaussian import cubic_moment, cubic_quantile
from sabounds.bounds.sharp.smooth import Euclidean
from sabounds.numeric.arithmetic import FLOAT


def decimals(low, high):
    return st.integers(round(1000 * low), round(1000 * high)).map(lambda n: Fraction(n, 1000))


@st.composite
def stepsizes(draw):
    z = draw(st.sampled_from([0, 1, 1]) | decimals(0, 1))
    h = draw(st.sampled_from([Fraction(1, 2), 1, 7, 60, 900]))
    first = draw(st.just(1) | decimals(0.002, 1))
    return sb.Stepsize(
        alpha=Fraction(math.floor(1e6 * first * float(h) ** float(z) * (1 - 1e-12)), 10**6), h=h, z=z
    )


def step_by_step(gamma, rates, sizes, memory):
    """Rows of r, v, s^2, S, S-bar and M, straight from their definitions."""
    r, v, s2, past, sigma2, total, peak = 1.0, *[0.0] * 6
    rows = [(r, v, s2, past, total, peak)]
    for a, b in zip(rates, sizes, strict=True):
        rho = 1 - (1 - gamma) * a
        r, v = rho * r, rho**2 * v + (a * b) ** 2
        past = rho * past + gamma * a * math.sqrt(s2)
        total = rho * total + gamma * a * math.sqrt(sigma2)
        peak = max(rho * peak, gamma * math.sqrt(sigma2) * (1 + a / 2))
        s2 = (1 - a) ** 2 * s2 + (a * b) ** 2
        sigma2 = max(math.exp(-memory * a) * sigma2, s2)
        rows.append((r, v, s2, past, total, peak))
    return np.array(rows)


@settings(max_examples=300)
@given(
    stepsizes(),
    st.just(0) | decimals(0, 0.999),
    st.lists(st.tuples(st.sampled_from([1, 1, 2, 5, 40, 300]), st.floats(0.1, 3)), min_size=1, max_size=8),
)
def test_blocks_dominate_the_recursions(stepsize, gamma, blocks):
    for name, norm, columns in (("hilbert", sb.Norm.l2(3), {0: 0, 1: 1}), ("axes", sb.Norm.sup(3), None)):
        course = Course(FLOAT, NoiseClass(norm, gamma, 1, 1, 0, True), stepsize, name)
        state, time = course.start().state, 0
        columns = columns or {0: 0, 1: 2, 2: 3} | ({4: 4, 5: 5} if len(state) > 3 else {})
        sizes = [size for length, size in blocks for _ in range(length)]
        rates = stepsize(np.arange(len(sizes)))
        exact = step_by_step(float(gamma), rates, sizes, getattr(course.geometry, "memory", 0))
        for length, size in blocks:
            state, top = course.geometry.step(state, course.span(time, time + length), size)
            end = course.geometry.plain(state, stepsize(time + length))
            for ours, theirs in columns.items():
                assert top[ours] * (1 + 1e-9) + 1e-300 >= exact[time : time + length + 1, theirs].max()
                assert end[ours] * (1 + 1e-9) + 1e-15 >= exact[time + length, theirs]
            time += length


def gaussian_failure(gamma, dimension, stepsize, steps, radius):
    """Exactly, for F = gamma x + N(0, I) from a start of length 1."""
    r, v = step_by_step(gamma, stepsize(np.arange(steps)), np.ones(steps), 0)[-1, :2]
    return stats.ncx2.sf(radius**2 / v, dimension, r**2 / v) if r**2 < 1e9 * v else float(radius < r), v


@settings(max_examples=150)
@given(
    stepsizes(), decimals(0, 0.99), st.sampled_from([1, 2, 10, 500]), st.integers(1, 3000), st.integers(1, 12)
)
def test_the_radius_holds_for_the_exact_chi_square_law(stepsize, gamma, dimension, steps, digits):
    problem = sb.Additive(dimension=dimension, contraction=gamma, noise=1, initial_error=1)
    radius = sb.bound(problem, steps=steps, delta=Fraction(1, 10**digits), stepsize=stepsize).radius
    assert gaussian_failure(float(gamma), dimension, stepsize, steps, radius)[0] <= 10.0**-digits
    assert gaussian_failure(float(gamma), dimension, stepsize, steps, radius / 2)[0] > 10.0**-digits


def test_a_bound_with_its_variance_halved_fails_the_chi_square_law():
    problem = sb.Additive(dimension=10, contraction=0.9, noise=math.sqrt(0.5), initial_error=1)
    stepsize = sb.Stepsize.parse("10/(k+17)")
    radius = sb.bound(problem, steps=3000, delta=0.01, stepsize=stepsize).radius
    assert gaussian_failure(0.9, 10, stepsize, 3000, radius)[0] > 0.01


@pytest.mark.parametrize("dimension", [2, 3, 10, 200])
def test_the_elementary_function_rises_less_than_bessels(dimension):
    def log_phi(s):
        return float(mpmath.log(mpmath.hyp0f1(dimension / 2, s * s / 4)))

    points = [0, 0.1, 1, 5, 30, 400]
    ours = np.diff([Euclidean(FLOAT, dimension)._rise(s) for s in points])
    exact = np.diff([log_phi(s) for s in points])
    assert np.all(ours <= exact) and np.all(ours > 0.9 * exact)


@pytest.mark.parametrize("x", [0, 0.7, 3, 12])
def test_the_cubic_moment_against_quadrature(x):
    exact = integrate.quad(lambda y: y**3 * stats.norm.pdf(x + y), 0, 20, epsabs=0)[0]
    assert cubic_moment(FLOAT, float(x)) == pytest.approx(exact, rel=1e-7)


@pytest.mark.parametrize("level", [0.1, 2, 4.6, 30, 99])
@pytest.mark.parametrize("offset", [0, 0.2, 8])
def test_the_cubic_radius_is_within_a_factor_five_of_the_normal_tail(level, offset):
    x = cubic_quantile(FLOAT, level, offset)
    assert 0.17 < (stats.norm.sf(x) + stats.norm.sf(x + 2 * offset)) * math.exp(level) < 1


@pytest.mark.parametrize(
    ("theorem", "keys", "inputs"),
    [
        ("sharp-A1", {"dimension": 10}, {"d": 10}),
        ("sharp-G1", {"dimension": 10, "bounded": True}, {}),
        ("sharp-B1", {"dimension": 10, "norm": "linf"}, {"N": 20}),
    ],
)
def test_the_catalogue_gives_back_delta_at_the_radius(theorem, keys, inputs):
    # At this contraction past noise is not averaged, so the radius is the closed form's.
    problem = sb.Additive(contraction=0.3, noise=1, initial_error=1, **keys)
    stepsize, steps = sb.Stepsize.parse("2/(k+300)"), 2000
    radius = sb.bound(problem, steps=steps, delta=0.001, stepsize=stepsize).radius
    r, v, s2, past = step_by_step(0.3, stepsize(np.arange(steps)), np.ones(steps), 0)[-1, :4].tolist()
    known = {"r": r, "R": radius, "v": v, "s": math.sqrt(s2), "S": past, **inputs}
    free = np.linspace(0, 0.99 * radius if theorem == "sharp-G1" else 2 * radius / v, 200).tolist()
    least = min(sb.theorem(theorem).at(FLOAT, t=t, **known).number("probability") for t in free)
    assert 0.0007 < least <= 0.001


def test_the_moment_theorem_matches_the_moment_bound():
    problem = sb.Additive(dimension=4, contraction=0.5, noise=1, initial_error=1, bounded=True)
    stepsize = sb.Stepsize.parse("3/(k+200)")
    r, v = step_by_step(0.5, stepsize(np.arange(999)), np.ones(999), 0)[-1, :2].tolist()
    closed = sb.theorem("sharp-M").at(FLOAT, r=r, v=v, p=6).number("u")
    assert closed <= sb.bound(problem, steps=999, moment=6, stepsize=stepsize).radius <= 1.01 * closed


@pytest.mark.parametrize("order", [1, 2, 3, 8, 30])
def test_moments_hold_for_the_exact_chi_square_law(order):
    problem = sb.Additive(dimension=5, contraction=0.5, noise=1, initial_error=1)
    stepsize = sb.Stepsize.parse("2/(k+50)")
    r, v = step_by_step(0.5, stepsize(np.arange(300)), np.ones(300), 0)[-1, :2]
    law = stats.ncx2(5, r * r / v)
    exact = math.sqrt(v) * integrate.quad(lambda x: x ** (order / 2) * law.pdf(x), 0, 400)[0] ** (1 / order)
    radius = sb.bound(problem, steps=300, moment=order, stepsize=stepsize).radius
    assert exact <= radius <= (1.01 if order == 2 else 1.8) * exact


def test_the_closure_bounds_the_sum_of_single_step_tails():
    alpha, h, start, gamma, eps = 6, 10, 4000, 0.5, 1.5
    variance, total = 0.0, 0.0
    for k in range(start, 200 * start):
        a = alpha / (k + h)
        variance = (1 - a) ** 2 * variance + a * a
        total += 2 * math.exp(-(((1 - gamma) * eps / 2) ** 2) / (2 * variance))
    inputs = {"alpha": alpha, "h": h, "z": 1, "T": start, "gamma": gamma, "eps": eps, "b": 1, "kappa": 1}
    assert (
        0 < total < sb.theorem("sharp-T").at(FLOAT, log_N=math.log(2), **inputs).number("probability") < 1e-6
    )
