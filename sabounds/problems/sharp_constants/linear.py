"""Views of linear SA, TD with features and ridge regression on one model."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import linalg

from sabounds.bounds.known_model.linear import FeatureModel, MatrixModel
from sabounds.model.errors import ConditionError
from sabounds.model.view import View
from sabounds.problems.arrays import Floats, longest_row
from sabounds.problems.features import FeatureSA
from sabounds.problems.linear_sa import LinearSA
from sabounds.problems.policies import per_state
from sabounds.problems.rounding import above, below, power_of_two
from sabounds.problems.sharp_constants.classes import euclidean_constants
from sabounds.problems.sharp_constants.residuals import residuals
from sabounds.problems.sharp_constants.tables import MAX_STIFFNESS, mean_rounding
from sabounds.problems.sharp_constants.targets import SHARP
from sabounds.problems.td import KnownTD

MAX_DIMENSION = 128
MAX_FORM_ENTRIES = 400_000
"""Theorem B's limits. Past the second (outcomes times dimension^2) it keeps only the noise's moments."""

_MARGIN = 1e-6


@dataclass(frozen=True, kw_only=True)
class _Frame:
    """Coordinates `into @ x` in which the mean steps contract, and |x| <= |into @ x|.

    Rates are counted in units of `rate_scale`, which gives `matrix` a norm near 1.
    """

    into: Floats
    back: Floats
    matrix: Floats
    rate_scale: float
    forgetting: float
    curvature: float
    margin: float


@dataclass(frozen=True, kw_only=True)
class _Noise:
    """Of the noise d + B e: bounds on E d d', E B B' and |E B'B|, and on the sizes of d and B."""

    constant: Floats
    growing: Floats
    root_slope: float
    offset: float
    slope: float


def views(problem: LinearSA) -> Iterator[View[Any]]:
    frame = _frame(problem)
    error = float(problem.solution_error) * float(np.linalg.norm(frame.into, 2)) * (1 + frame.margin)
    start = frame.into @ (problem.start - problem.limit)
    unit = power_of_two(max(abs(start).max(), abs(frame.into @ problem.limit).max(), error * 1e12))
    if isinstance(problem, FeatureSA):
        noise = _feature_noise(problem, frame, unit)
    else:
        noise = _matrix_noise(problem, frame, unit)
    start, error, margin = start / unit, error / unit, frame.margin
    units: dict[str, Any] = {"rate_scale": Fraction(frame.rate_scale), "error_scale": Fraction(unit)}
    offset = noise.offset + noise.slope * error
    if problem.dimension <= MAX_DIMENSION and margin == _MARGIN and frame.forgetting * MAX_STIFFNESS > 1:
        shared: dict[str, Any] = {
            "matrix": frame.matrix,
            "forgetting": frame.forgetting,
            "curvature": frame.curvature,
            "start": start,
            "tolerance": error + mean_rounding(start),
            "offset": offset,
            "slope": noise.slope,
            "output": frame.back,
        }
        if isinstance(problem, FeatureSA) and _outcomes(problem) * problem.dimension**2 <= MAX_FORM_ENTRIES:
            yield View(_feature_model(problem, frame, unit, shared), SHARP, **units)
        else:
            yield View(
                MatrixModel(**shared, moments=np.array([noise.constant, noise.growing])), SHARP, **units
            )
    root = math.sqrt(noise.constant.trace()) + noise.root_slope * error
    constants = euclidean_constants(
        forgetting=below(frame.forgetting, margin),
        size=above(float(np.linalg.norm(frame.matrix, 2)), margin),
        curvature=above(frame.curvature, margin),
        root=(above(root, margin), above(noise.root_slope, margin)),
        jump=(above(offset, margin), above(noise.slope, margin)),
        initial_error=above(float(np.linalg.norm(start)) + error, margin),
    )
    yield View(constants, SHARP, margin=margin, **units)


def _frame(problem: LinearSA) -> _Frame:
    """The user's own coordinates if they forget well enough, and else those of the Lyapunov equation."""
    rate_scale = 1 / power_of_two(float(np.linalg.norm(problem.mean_matrix, 2)))
    matrix = rate_scale * problem.mean_matrix
    into = back = np.eye(problem.dimension)
    if -np.linalg.eigvalsh(matrix + matrix.T)[-1] / 2 < -0.1 * rate_scale * problem.slowest_eigenvalue.real:
        # The shift makes the norm forget at least half as fast as the slowest eigenvalue.
        shifted = matrix - rate_scale * problem.slowest_eigenvalue.real / 2 * into
        spectrum, basis = np.linalg.eigh(linalg.solve_continuous_lyapunov(shifted.T, -into))
        if not spectrum[0] > 1e-14 * spectrum[-1]:
            raise _ill_conditioned()
        roots = np.sqrt(spectrum / spectrum[0])
        into, back = (basis * roots).T, basis / roots
        matrix = into @ matrix @ back
    pull = -(matrix + matrix.T) / 2
    forgetting = float(np.linalg.eigvalsh(pull)[0])
    rounding = (rate_scale * problem.matrix_slack) * float(np.linalg.norm(into, 2))
    if not forgetting > 100 * rounding:
        raise _ill_conditioned()
    return _Frame(
        into=into,
        back=back,
        matrix=matrix,
        rate_scale=rate_scale,
        forgetting=forgetting,
        curvature=float(linalg.eigh(matrix.T @ matrix, 2 * pull, eigvals_only=True)[-1]),
        margin=max(_MARGIN, 4 * rounding / forgetting),
    )


def _ill_conditioned() -> ConditionError:
    return ConditionError(
        "the mean matrix is too ill-conditioned for double precision: scale the coordinates to similar sizes"
    )


def _matrix_noise(problem: LinearSA, frame: _Frame, unit: float) -> _Noise:
    possible = problem.probabilities > 0
    law, matrices = problem.probabilities[possible], problem.matrices[possible]
    steps = (matrices @ problem.limit - problem.vectors[possible]) @ frame.into.T * (frame.rate_scale / unit)
    steps -= law @ steps
    slopes = frame.rate_scale * (frame.into @ (matrices - problem.mean_matrix) @ frame.back)
    weighted = law[:, None, None] * slopes
    return _Noise(
        constant=steps.T @ (law[:, None] * steps),
        growing=np.tensordot(weighted, slopes, ((0, 2), (0, 2))),
        root_slope=math.sqrt(np.linalg.norm(np.tensordot(weighted, slopes, ((0, 1), (0, 1))), 2)),
        offset=longest_row(steps),
        slope=float(np.linalg.norm(slopes, 2, axis=(1, 2)).max()),
    )


def _feature_noise(problem: FeatureSA, frame: _Frame, unit: float) -> _Noise:
    """From each row's means, so that a model with too many outcomes to list is covered too."""
    mean = problem.mean_update
    law, discount, scale = mean.row_probabilities, mean.discount, math.sqrt(frame.rate_scale)
    values = mean.features @ problem.limit
    if isinstance(problem, KnownTD):
        mdp, policy = problem.mdp, problem.policy
        errors = residuals(mdp, discount * values, values[mdp.pair_state])
        squares = per_state(mdp, policy * (errors.root * (scale / unit)) ** 2)
        largest = np.maximum.reduceat(errors.largest * (policy > 0), mdp.pair_start[:-1]) * (scale / unit)
    else:
        largest = abs(mean.rewards - values) * (scale / unit)
        squares = largest**2
    moves, reads = scale * mean.features @ frame.into.T, scale * mean.features @ frame.back
    lengths, read_lengths = np.linalg.norm(moves, axis=1), np.linalg.norm(reads, axis=1)
    ahead, weights = discount * (mean.continuation @ reads), law * lengths**2
    slope_squares = read_lengths**2 - 2 * np.vecdot(reads, ahead)
    slope_squares += discount**2 * (mean.continuation @ read_lengths**2) + 1e-12 * read_lengths.max() ** 2
    own, mixed = reads.T @ (weights[:, None] * reads), reads.T @ (weights[:, None] * ahead)
    later = discount**2 * reads.T @ ((weights @ mean.continuation)[:, None] * reads)
    steepest = lengths * (read_lengths + discount * read_lengths.max())
    drift = frame.matrix + frame.rate_scale * mean.penalty * np.eye(problem.dimension)
    return _Noise(
        constant=moves.T @ ((law * squares)[:, None] * moves),
        growing=moves.T @ ((law * slope_squares)[:, None] * moves),
        root_slope=math.sqrt(np.linalg.norm(own - mixed - mixed.T + later, 2) + 1e-12 * own.trace()),
        offset=float((lengths * largest)[law > 0].max() + (law * lengths) @ np.sqrt(squares)),
        slope=float(steepest[law > 0].max() + np.linalg.norm(drift, 2)),
    )


def _outcomes(problem: FeatureSA) -> int:
    return problem.mdp.outcomes if isinstance(problem, KnownTD) else len(problem.probabilities)


def _feature_model(problem: FeatureSA, frame: _Frame, unit: float, shared: dict[str, Any]) -> FeatureModel:
    updates, scale = problem.updates, math.sqrt(frame.rate_scale)
    features, slopes = updates.factors()
    first = np.flatnonzero(np.diff(updates.rows, prepend=-1))
    weights = np.add.reduceat(updates.probabilities, first)
    return FeatureModel(
        **shared,
        features=scale * features[first] @ frame.into.T,
        weights=weights,
        first_outcome=first,
        chances=updates.probabilities / np.repeat(weights, np.diff(first, append=len(slopes))),
        residuals=(updates.rewards + slopes @ problem.limit) * (scale / unit),
        slopes=scale * slopes @ frame.back,
    )
