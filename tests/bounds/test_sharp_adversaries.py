"""The bounds against opponents who pick the drift and the noise at every step.

The dynamic program rounds in the bound's favour, so it raises no false alarm. Each simulated case raises one
with probability below 1e-9, and the seeds are fixed.
"""

import math

import numpy as np
import pytest
from scipy import stats

import sabounds as sb

NOISE_PAIRS = [(1, 1), (1, 0.5), (0.5, 1), (1, 0.2)]


def worst_failure(gamma, base, slope, rates, radii, cells=6000):
    """The chance that |e_k| > radii[k] for some k, from |e_0| = 1, under the best two-point noise."""
    reach = 3 * max(1, *radii[np.isfinite(radii)])
    grid = np.linspace(0, reach, cells)
    value = (grid > radii[-1]).astype(float)
    for a, radius in zip(rates[::-1], radii[-2::-1], strict=True):

        def at(points, value=value):
            return value[np.minimum(np.abs(points) / grid[1], cells - 1).astype(int)]

        drift, size = (1 - (1 - gamma) * a) * grid, a * (base + slope * grid)
        options = [
            (down * at(drift + up * size) + up * at(drift - down * size)) / (up + down)
            for up, down in NOISE_PAIRS
        ]
        value = np.where(grid > radius, 1, np.maximum.accumulate(np.max(options, axis=0)))
    return value[int(1 / grid[1])]


def random_case(seed):
    rng = np.random.default_rng(seed)
    z, h = rng.choice([0, 0.5, 0.8, 1, 1]), int(rng.integers(1, 60))
    stepsize = sb.Stepsize(alpha=round(rng.uniform(0.03, 0.95) * h**z, 3), h=h, z=float(z))
    gamma, noise = round(rng.uniform(0, 0.9), 2), round(rng.uniform(0.1, 1.2), 2)
    return stepsize, gamma, noise, int(rng.integers(1, 120)), float(rng.choice([0.3, 0.05, 1e-3]))


def failure_of_claim(seed, kind, claim, understate=1.0):
    stepsize, gamma, noise, steps, delta = random_case(seed)
    shared = {"dimension": 1, "contraction": gamma, "noise": noise * understate, "initial_error": 1}
    problem = (
        sb.Multiplicative(solution_norm=0, **shared)
        if kind == "growing"
        else sb.Additive(bounded=True, **shared)
    )
    if claim == "cone":
        radii = sb.envelope(problem, stepsize, steps=steps, delta=delta).radii
    else:
        horizon = 2 * steps if claim == "later" else None
        radii = np.full((horizon or steps) + 1, np.inf)
        radii[steps:] = sb.bound(problem, steps=steps, delta=delta, stepsize=stepsize, horizon=horizon).radius
    rates = stepsize(np.arange(len(radii) - 1))
    return worst_failure(gamma, noise, noise * (kind == "growing"), rates, radii) / delta


@pytest.mark.parametrize("kind", ["bounded", "growing"])
@pytest.mark.parametrize("claim", ["fixed", "later", "cone"])
def test_no_adversary_in_one_dimension_beats_the_bound(kind, claim):
    assert max(failure_of_claim(seed, kind, claim) for seed in range(14)) <= 1


@pytest.mark.parametrize(
    ("kind", "claim"), [("bounded", "fixed"), ("bounded", "later"), ("growing", "fixed")]
)
def test_the_adversary_catches_a_halved_variance(kind, claim):
    assert any(failure_of_claim(seed, kind, claim, math.sqrt(0.5)) > 1 for seed in range(14))


def simulated_errors(problem, stepsize, steps, noise, paths=3000):
    """Under the drift that keeps every coordinate at the largest error, or pushes along the error."""
    given, rng = problem.assumptions, np.random.default_rng(0)
    norm, gamma = given.norm, float(given.contraction)
    x = np.ones((paths, norm.dimension))
    x *= float(given.initial_error) / norm(x[0])
    for a in stepsize(np.arange(steps)):
        mean = gamma * (norm(x)[:, None] if norm.p is None else x)
        x += a * (mean + noise(rng, x, norm) - x)
    return norm(x)


def signs(rng, x, norm):
    return (2.0 * rng.integers(2, size=x.shape) - 1) / norm(np.ones(x.shape[1]))


def shared_sign(rng, x, norm):
    return signs(rng, x[:, :1], lambda _: norm(np.ones(x.shape[1]))) + 0 * x


def leader_splits_off(rng, x, norm):
    """Coordinates move together until one leads, and then against it: noise that adapts to the past."""
    sign = shared_sign(rng, x, norm)
    return np.where(x >= np.median(x, axis=1, keepdims=True), signs(rng, x, norm), sign)


@pytest.mark.parametrize("noise", [signs, shared_sign, leader_splits_off])
@pytest.mark.parametrize("norm", ["linf", "l3", "l1"])
def test_adapted_noise_in_several_dimensions(norm, noise):
    problem = sb.Additive(norm=norm, dimension=8, contraction=0.93, noise=1, initial_error=0, bounded=True)
    stepsize = sb.Stepsize(alpha=0.25, z=0)
    radius = sb.bound(problem, steps=200, delta=0.05, stepsize=stepsize).radius
    failures = int((simulated_errors(problem, stepsize, 200, noise, 1500) > radius).sum())
    assert stats.binom.sf(failures - 1, 1500, 0.05) > 1e-9


def test_averaging_past_noise_is_valid_and_close():
    """Many Gaussian coordinates and a slow contraction, where section C gains the most over section B."""
    stepsize, steps, delta = sb.Stepsize(alpha=0.3, z=0), 500, 0.02
    problem = sb.Additive(norm="linf", dimension=60, contraction=0.98, noise=1, initial_error=0)
    errors = simulated_errors(problem, stepsize, steps, lambda rng, x, _: rng.standard_normal(x.shape), 400)
    radius = sb.bound(problem, steps=steps, delta=delta, stepsize=stepsize).radius
    deviation = math.sqrt(0.3 / 1.7)
    unaveraged = deviation * (1 + 49 * (1 - 0.994**steps)) * math.sqrt(2 * math.log(120 / delta))
    assert errors.max() < radius < 0.85 * unaveraged
    assert np.quantile(errors, 1 - delta) > radius / math.sqrt(2)
