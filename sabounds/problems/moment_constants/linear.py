"""Linear SA, ridge regression and TD on a model, in a Euclidean norm in which the mean step contracts."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np
from scipy import linalg, sparse

from sabounds.model.errors import ConditionError
from sabounds.model.moment_assumptions import Mixing, MomentAssumptions, Spread
from sabounds.model.view import View
from sabounds.numeric.text import rounded
from sabounds.problems.arrays import Floats, longest_row
from sabounds.problems.features import FeatureSA, limit_entries
from sabounds.problems.linear_sa import LinearSA
from sabounds.problems.moment_constants.mixing import (
    MARGIN,
    above,
    below,
    deviation_error,
    halvings,
    improving,
    lagged_laws,
)
from sabounds.problems.moment_constants.walk import Walk, walk_of
from sabounds.problems.rounding import EPSILON

_SHIFTS = (0, 0.5, 0.9)
"""Parts of the spectral gap that a Lyapunov equation secures. More of it distorts the norm more."""

_MOST_STATES_FOR_MIXING = 100


@dataclass(frozen=True, eq=False)
class _Frame:
    """Coordinates `into @ e`, in which the mean matrix is `mean` and e'(mean)e <= -speed |e|^2."""

    into: Floats
    back: Floats
    mean: Floats
    speed: float
    slack: float
    """A bound on the rounding error in `mean`."""


@dataclass(frozen=True, eq=False)
class _Matrices:
    """Of the update's matrix A in a frame: given each state, E A and E (A - E A)'(A - E A); and max |A|."""

    means: Floats
    grams: Floats
    largest: float


def view(problem: LinearSA) -> View[MomentAssumptions]:
    walk, directions = walk_of(problem), _directions(problem)
    limit_entries(max(2 * walk.states * problem.dimension, walk.source.size) * problem.dimension)
    frame = _best_frame(problem, directions)
    size = _norm(frame.mean) + frame.slack
    scale = rounded(2 / (size + frame.speed), 3)
    speed = min(Fraction(1), scale * below(frame.speed))
    stretch = above(_norm(np.eye(problem.dimension) + float(scale) * frame.mean) + float(scale) * frame.slack)

    matrices, directions = _matrices(problem, walk, frame), directions @ frame.into.T
    chain, step_slope = walk.chain, matrices.largest
    chain_slack = deviation_error(chain)
    poisson = np.tensordot(chain.deviation, matrices.means, 1)
    poisson_slope = _norm(poisson) + chain_slack * step_slope
    jump_slope = 2 * (step_slope + poisson_slope)

    # The offsets are computed at the solution in floats, and carried to the true one by the slopes.
    lengths = np.linalg.norm(problem.start), np.linalg.norm(problem.solution)
    missed = _norm(frame.into) * (
        float(problem.solution_error) + (problem.dimension + 8) * EPSILON * sum(lengths)
    )
    step_offset = longest_row(directions) + step_slope * missed
    mean_directions = walk.mean(directions[walk.outcome])
    offsets = chain.deviation @ mean_directions
    expected = mean_directions + chain.ahead(offsets)
    jumps = np.linalg.norm(directions[walk.outcome] + offsets[walk.target] - expected[walk.source], axis=1)
    jumps += jump_slope * missed + 2 * chain_slack * step_offset

    def scaled(value: float) -> Fraction:
        return scale * above(value)

    mixing = None
    if 1 < walk.states <= _MOST_STATES_FOR_MIXING:
        mixing = Mixing(
            tuple(halvings(chain).items()),
            scaled(longest_row(mean_directions) + step_slope * missed),
            scaled(_norm(matrices.means - frame.mean) + frame.slack),
        )
    unit = float(scale) / np.sqrt(float(speed))
    spreads = (
        Spread(lag, above(unit * offset), above(unit * slope), above(unit * min(slip, jump_slope)))
        for lag, offset, slope, slip in _spreads(walk, jumps, matrices, poisson, 2 * chain_slack * step_slope)
    )
    assumptions = MomentAssumptions(
        slowest=speed,
        fastest=speed,
        contraction=Fraction(0),
        curvature=max(Fraction(0), stretch**2 - (1 - speed) ** 2),
        drift_slope=scaled(size),
        initial_error=above(np.linalg.norm(frame.into @ (problem.start - problem.solution)) + missed),
        growth=scaled(step_slope),
        step_offset=scaled(step_offset),
        step_slope=scaled(step_slope),
        jump_offset=scaled(jumps.max()),
        jump_slope=scaled(jump_slope),
        poisson_offset=scaled(longest_row(offsets) + poisson_slope * missed + chain_slack * step_offset),
        poisson_slope=scaled(poisson_slope),
        spreads=improving(spreads),
        mixing=mixing,
        gives_tails=not problem.independent,
    )
    return View(
        assumptions,
        frozenset({"sharp"}),
        rate_scale=scale,
        error_scale=above(_norm(frame.back)),
        margin=MARGIN,
    )


def _norm(matrices: Floats) -> float:
    """The largest operator norm."""
    return float(np.linalg.norm(matrices, 2, axis=(-2, -1)).max())


def _directions(problem: LinearSA) -> Floats:
    """A x* - b, for each outcome."""
    solution = problem.solution
    if not isinstance(problem, FeatureSA):
        return problem.matrices @ solution - problem.vectors
    phi, slopes = problem.updates.factors()
    return phi * (problem.updates.rewards + slopes @ solution)[:, None] - problem.updates.penalty * solution


def _best_frame(problem: LinearSA, directions: Floats) -> _Frame:
    """Of l2 and some Lyapunov norms, the one in which the noise promises to cost the fewest steps."""
    mean = problem.mean_matrix.toarray() if sparse.issparse(problem.mean_matrix) else problem.mean_matrix
    identity, gap = np.eye(problem.dimension), -np.linalg.eigvals(mean).real.max()
    frames = [_frame(problem, mean, identity)]
    for shift in _SHIFTS if frames[0].speed < 0.9 * gap else ():
        weights = linalg.solve_continuous_lyapunov(mean.T / gap + shift * identity, -identity)
        values, vectors = np.linalg.eigh(weights + weights.T)
        if values[0] > 1e-12 * values[-1]:
            frames.append(_frame(problem, mean, np.sqrt(values / values[0])[:, None] * vectors.T))
    frames = [frame for frame in frames if frame.speed > frame.slack]
    if not frames:
        raise ConditionError(
            "the mean matrix is too ill-conditioned for the moment bounds in double precision: rescale the "
            "coordinates"
        )
    noise = directions.T @ (problem.probabilities[:, None] * directions)
    noise += 1e-6 * (np.trace(noise) or 1) * identity
    return min(frames, key=lambda f: np.sqrt(np.trace(f.into @ noise @ f.into.T)) * _norm(f.back) / f.speed)


def _frame(problem: LinearSA, mean: Floats, into: Floats) -> _Frame:
    back = np.linalg.inv(into).astype(float)
    moved, condition = into @ mean @ back, _norm(into) * _norm(back)
    rounding = problem.mean_rounding[0] + 8 * (problem.dimension + 2) * EPSILON * np.linalg.norm(mean)
    slack = float(condition * rounding)
    return _Frame(into, back, moved, -np.linalg.eigvalsh(moved + moved.T)[-1] / 2 - slack, slack)


def _matrices(problem: LinearSA, walk: Walk, frame: _Frame) -> _Matrices:
    chances = sparse.csr_array((walk.chance, (walk.source, walk.outcome)))
    given_state = [(chances.indices[a:b], chances.data[a:b]) for a, b in pairwise(chances.indptr)]
    used, identity = np.unique(walk.outcome), np.eye(problem.dimension)
    if isinstance(problem, FeatureSA):
        # Each matrix is phi c' - penalty I, and is never formed.
        phi, slopes = problem.updates.factors()
        phi, slopes, penalty = phi @ frame.into.T, slopes @ frame.back, problem.updates.penalty
        squares = (phi**2).sum(axis=1)
        means = np.array([(phi[t].T * p) @ slopes[t] for t, p in given_state])
        seconds = np.array([(slopes[t].T * (p * squares[t])) @ slopes[t] for t, p in given_state])
        largest = float(np.sqrt(squares * (slopes**2).sum(axis=1))[used].max()) + penalty
    else:
        moved, penalty = frame.into @ problem.matrices @ frame.back, 0.0
        means = np.array([np.tensordot(p, moved[t], 1) for t, p in given_state])
        stacks = ((np.sqrt(p)[:, None, None] * moved[t]).reshape(-1, len(identity)) for t, p in given_state)
        seconds, largest = np.array([stack.T @ stack for stack in stacks]), _norm(moved[used])
    grams = _centred(seconds, means, used.size)
    return _Matrices(means - penalty * identity, grams, largest + frame.slack)


def _centred(seconds: Floats, means: Floats, terms: int) -> Floats:
    """E A'A - (E A)'(E A), raised by what the subtraction of two sums of so many terms may lose."""
    lost = 4 * (terms + means.shape[1]) * EPSILON * np.trace(seconds, axis1=1, axis2=2)
    return seconds - means.transpose(0, 2, 1) @ means + lost[:, None, None] * np.eye(means.shape[1])


def _spreads(
    walk: Walk, jumps: Floats, matrices: _Matrices, poisson: Floats, slack: float
) -> Iterator[tuple[int, float, float, float]]:
    """For each lag, the root mean square of the increment at x*, of its slope, and of the slope's norm."""
    chain, variances = walk.chain, walk.mean(jumps**2)
    changes = _centred(chain.ahead(poisson.transpose(0, 2, 1) @ poisson), chain.ahead(poisson), chain.size)
    parts = [
        (
            np.linalg.eigvalsh(grams)[:, -1].clip(min=0),
            max(0.0, np.linalg.eigvalsh(np.tensordot(chain.stationary, grams, 1))[-1]),
            np.trace(grams, axis1=1, axis2=2).clip(min=0),
        )
        for grams in (matrices.grams, changes)
    ]
    for lag, law in lagged_laws(chain):
        slope = slip = slack
        for largest, stationary, traces in parts:
            unmixed = (law - chain.stationary).clip(min=0) @ largest
            slope += np.sqrt(np.minimum(law @ largest, stationary + unmixed).max())
            slip += np.sqrt((law @ traces).max())
        yield lag, np.sqrt((law @ variances).max()), slope, slip
