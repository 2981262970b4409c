"""The hardest known member of each class of problems. docs/simulation.md shows that each is in its class.

Members are simulated in the coordinates diag(weights) (x - x*), where the norm is unweighted.
"""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from sabounds.model.assumptions import AdditiveNoise, MultiplicativeNoise
from sabounds.model.norm import Norm
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.text import short_text
from sabounds.problems.classes import SGD, ClassProblem
from sabounds.simulation.dynamics import Compiled, Integers, Reals, check_dimension, double
from sabounds.simulation.rules import contraction
from sabounds.simulation.rules.contraction import contraction_tables

MEMBER = "the hardest known member of the class: "
_WORK = {contraction.gaussian: 1.5, contraction.line: 0.5, contraction.signs: 0.4, contraction.one_axis: 0.6}


def class_member(problem: ClassProblem, stepsize: Stepsize) -> Compiled:
    if isinstance(problem, SGD):
        return _quadratic(problem, stepsize)
    given = problem.view.assumptions
    if isinstance(given, AdditiveNoise) and not given.bounded:
        return _gaussian(given)
    return _bounded(given)


def _is_sup(norm: Norm) -> bool:
    return norm.p is None and norm.dimension > 1


def _gaussian(given: AdditiveNoise) -> Compiled:
    norm, gamma = given.norm, short_text(given.contraction, 17)
    scale = double("noise", given.noise) * _gaussian_scales(norm, given.noise_dimension)
    noise = f"normal noise of standard deviation {scale[0]:.6g} in {_coordinates(scale.size, norm)}"
    if scale[-1] != scale[0]:
        noise += f" ({scale[-1]:.6g} in the last of them)"
    if _is_sup(norm):
        scale = np.pad(scale, (0, check_dimension(norm.dimension) - scale.size))
        tables = contraction_tables(np.ones(scale.size), scale, coupling=float(given.contraction))
        text = f"F(x) = {gamma} max(x) in every coordinate, plus {noise}"
    else:
        tables = contraction_tables(np.full(scale.size, float(1 - given.contraction)), scale)
        text = f"F(x) = {gamma} x, plus {noise}"
    return _member(given, text, contraction.gaussian, tables, scale.size)


def _gaussian_scales(norm: Norm, noise_dimension: Fraction | None) -> Reals:
    """Standard deviations, on the leading coordinates, of normal noise with sub-Gaussian scale 1."""
    budget = min(noise_dimension or Fraction(norm.dimension), Fraction(norm.dimension))
    if norm.p is None and budget > 1:
        # The maximum of m normals has the noise dimension c that solves c - 1 - log c = 2 log m.
        log_count = float(budget - 1 - math.log(budget)) / 2
        budget = max(budget, Fraction(min(norm.dimension, math.floor(math.exp(min(log_count, 50))))))
    count = check_dimension(math.ceil(budget))
    scales = np.ones(count)
    scales[-1] = math.sqrt(budget - (count - 1))
    return scales * count ** (0.5 - 1 / float(norm.p)) if norm.p is not None and norm.p < 2 else scales


def _coordinates(count: int, norm: Norm) -> str:
    return "each coordinate" if count == norm.dimension else f"{count:,} of {norm.dimension:,} coordinates"


def _bounded(given: AdditiveNoise | MultiplicativeNoise) -> Compiled:
    norm, gamma, size = given.norm, short_text(given.contraction, 17), double("noise", given.noise)
    if isinstance(given, MultiplicativeNoise):
        slope, offset = 1.0, double("solution_norm", given.solution_norm)
        noise = f"a random sign times {size:.6g} (1 + |x|)"
    else:
        size *= math.sqrt(min(given.noise_dimension or 1, 1))
        slope, offset, noise = 0.0, 0.0, f"a random sign times {size:.6g}"
    pull, coupling = float(1 - given.contraction), 0.0
    drift = f"x* + {gamma} (x - x*)" if offset else f"{gamma} x"
    if _is_sup(norm):
        rule, count, pull, coupling = contraction.signs, norm.dimension, 1.0, float(given.contraction)
        drift = f"x* + {gamma} max(x - x*)" if offset else f"{gamma} max(x)"
        text = f"F(x) = {drift} plus {noise}, drawn anew for each coordinate"
    elif norm.p == 1 and norm.dimension > 1:
        rule, count = contraction.one_axis, norm.dimension
        text = f"F(x) = {drift}, plus {noise} in one random coordinate"
    else:
        rule, count = contraction.line, 1
        text = f"F(x) = {drift}, plus {noise}" + (" in the first coordinate" if norm.dimension > 1 else "")
    ones = np.ones(check_dimension(count))
    tables = contraction_tables(pull * ones, size * ones, coupling=coupling, slope=slope, offset=offset)
    return _member(given, text, rule, tables, count, offset)


def _member(
    given: AdditiveNoise | MultiplicativeNoise,
    text: str,
    rule: Callable[..., None],
    tables: Integers,
    count: int,
    solution_norm: float = 0.0,
) -> Compiled:
    """The start and the solution lie on one ray: the diagonal in the sup norm, else the first axis."""
    norm = given.norm
    ray = np.ones(count) if _is_sup(norm) else np.eye(1, count)[0]
    unit = 1 / np.array([double("a weight", weight) for weight in (norm.weights or (Fraction(1),))[:count]])
    return Compiled(
        description=MEMBER + text + (", with x standing for diag(weights) x" if norm.weights else ""),
        norm=norm,
        start=double("initial_error", given.initial_error) * ray,
        solution=np.zeros(count),
        origin=solution_norm * ray * unit,
        unit=unit,
        rule=rule,
        tables=tables,
        work=_WORK[rule] * count,
    )


def _quadratic(problem: SGD, stepsize: Stepsize) -> Compiled:
    """The flattest quadratic is the slowest, but a rate above 2 / (L + mu) troubles a steep one more."""
    flat, steep = (
        double("strong_convexity", problem.strong_convexity),
        double("smoothness", problem.smoothness),
    )
    ray, text = np.ones(1), f"curvature {flat:.6g}"
    curvature = np.full(1 if problem.bounded else check_dimension(problem.dimension), flat)
    if flat < steep and not stepsize.starts_at_most(problem.view.rate_scale):
        if problem.dimension == 1:
            curvature, text = np.array([steep]), f"curvature {steep:.6g}"
        else:
            curvature = np.concatenate([[flat, steep], curvature[2:]])
            ray, text = np.array([0.8, 0.6]) * (1 - 1e-15), f"{text} ({steep:.6g} in the second coordinate)"
    noise = double("noise", problem.noise)
    ray = np.pad(ray, (0, curvature.size - ray.size))
    if problem.bounded:
        rule = contraction.line if ray.size == 1 else contraction.signs
        scale, noise_text = noise * ray, f"random signs, of norm {noise:.6g}"
    else:
        rule = contraction.gaussian
        scale, noise_text = np.full(ray.size, noise), f"normal, of standard deviation {noise:.6g}"
    return Compiled(
        description=f"{MEMBER}a quadratic with {text}; the gradient's errors are {noise_text}",
        norm=problem.error_norm,
        start=double("initial_error", problem.initial_error) * ray,
        solution=np.zeros(ray.size),
        rule=rule,
        tables=contraction_tables(curvature, scale),
        work=_WORK[rule] * ray.size,
    )
