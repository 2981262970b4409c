"""The true mean square of a linear problem, by the Markov-jump recursion (docs/proofs/mean-square.md).

With v = (e, 1), a step is v' = (I + a B) v. The matrices Q(y) = E[v v'; Y = y] then follow a linear map,
which is a quadratic in the rate a.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from sabounds.model.errors import ConditionError, InputError
from sabounds.model.inputs import whole
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import FLOAT
from sabounds.numeric.exact import Real
from sabounds.numeric.step_sums import Rates, geometric_cuts
from sabounds.problems.arrays import Floats, distributions, finite_array
from sabounds.problems.base import Problem
from sabounds.problems.linear_sa import LinearSA
from sabounds.problems.moment_constants.walk import Walk, walk_of

TOLERANCE = 1e-4
"""The relative accuracy of a long run at a falling rate, as judged by refining its blocks."""

MAX_STEPS = 10**11
"""Rounding costs about 1e-16 of the result per step."""

# Work is counted in products of a sparse matrix's entries, of which a core does about 1e9 a second.
_MAX_WORK = 1e10
_SMALL_WORK = 2e8
_CALL_WORK = 1e4
_MAX_ENTRIES = 2e7
_USUAL_PRODUCTS = 1e4


def exact_mean_square(
    problem: Problem, stepsize: Stepsize | Real, *, steps: Real, first: ArrayLike | None = None
) -> float:
    """E |x_k - x*|^2 in l2 after `steps` updates of a linear, ridge or TD problem with a model.

    It is exact up to rounding for a constant rate or a short run, and otherwise accurate to about 1e-4 of
    itself. It is infinite beyond the range of a double.

    Parameters
    ----------
    first
        Along a trajectory, the law of the first state (TD) or outcome (linear). By default it is the
        simulator's: the MDP's start law, or the chain's stationary law.

    Raises
    ------
    ConditionError
        If the problem is not linear, or the recursion would take more than about ten seconds.

    Examples
    --------
    >>> import sabounds as sb
    >>> mean_of_signs = sb.Linear(matrices=[-1], vectors=[1, -1])
    >>> round(sb.exact_mean_square(mean_of_signs, "1/(k+1)", steps=100), 12)
    0.01
    """
    linear = require_linear(problem)
    rate, count = Stepsize.parse(stepsize), whole("steps", steps)
    if count > MAX_STEPS:
        raise ConditionError(f"the exact mean square is computed for at most {MAX_STEPS:,} steps")
    try:
        walk = walk_of(linear)
        moments = _Moments(linear, walk)
    except InputError as error:
        raise ConditionError(f"the exact mean square is out of reach: {error}") from None
    start = moments.start(walk.first if first is None else _first_law(first, walk))
    with np.errstate(over="ignore", invalid="ignore"):
        square = moments.after(start, rate, count)
    return max(square, 0.0) if np.isfinite(square) else np.inf


def require_linear(problem: Problem) -> LinearSA:
    if not isinstance(problem, LinearSA):
        raise ConditionError("exact moments need a linear, ridge or td problem with a model: simulate others")
    problem.check()
    return problem


def _first_law(value: ArrayLike, walk: Walk) -> Floats:
    law = finite_array("first", value)
    if law.shape != (walk.states,):
        raise InputError(f"first has shape {law.shape}, but must have shape {(walk.states,)}")
    return distributions("first", law)


class _Moments:
    """The upper triangles of all Q(y) as one vector, and the three coefficients of the map on it."""

    def __init__(self, problem: LinearSA, walk: Walk) -> None:
        self.walk, self.side = walk, problem.dimension + 1
        self.error = np.append(problem.start - problem.solution, 1)
        self.triangle = np.triu_indices(self.side)
        self.size = walk.states * self.triangle[0].size
        steps = np.zeros((len(problem.matrices), self.side, self.side))
        steps[:, :-1, :-1] = problem.matrices
        steps[:, :-1, -1] = problem.matrices @ problem.solution - problem.vectors
        flat = sparse.csr_array(steps.reshape(len(steps), -1))
        filled = np.diff(flat.indptr)[walk.outcome] + float(self.side)
        entries = min(filled @ filled, float(walk.states) ** 2 * self.side**4)
        if entries > _MAX_ENTRIES or filled @ filled > _MAX_WORK / 10:
            raise InputError(f"its recursion has {self.size:,} unknowns")
        step = flat[walk.outcome]
        stay = sparse.csr_array(np.eye(self.side).reshape(1, -1))[np.zeros_like(walk.outcome)]
        self.terms = (
            self._sandwich(stay, stay),
            self._sandwich(step, stay) + self._sandwich(stay, step),
            self._sandwich(step, step),
        )

    def _sandwich(self, left: Any, right: Any) -> Any:
        """The map from Q to the sum, over moves into each state, of chance * left Q(source) right'."""
        walk, side, area = self.walk, self.side, self.side**2
        ends, group = np.unique(walk.source.astype(np.int64) * walk.states + walk.target, return_inverse=True)
        cells = left.tocoo()
        lifted = sparse.csr_array(
            (cells.data * walk.chance[cells.row], (group[cells.row] * area + cells.col, cells.row)),
            (ends.size * area, walk.source.size),
        )
        products = (lifted @ right).tocoo()
        (source, target), cell = np.divmod(ends[products.row // area], walk.states), products.row % area
        (row, inner_row), (column, inner_column) = np.divmod(cell, side), np.divmod(products.col, side)
        place, each = np.zeros((side, side), dtype=np.int64), self.triangle[0].size
        place[self.triangle] = place.T[self.triangle] = np.arange(each)
        kept = row <= column
        where = target * each + place[row, column], source * each + place[inner_row, inner_column]
        return sparse.csr_array((products.data[kept], (where[0][kept], where[1][kept])), (self.size,) * 2)

    def start(self, first: Floats) -> Floats:
        return np.outer(first, np.outer(self.error, self.error)[self.triangle]).ravel()

    def mean_square(self, moments: Floats) -> float:
        rows, columns = self.triangle
        # The constant coordinate is left out rather than subtracted, which would lose digits.
        return float(
            moments.reshape(self.walk.states, -1)[:, (rows == columns) & (rows < self.side - 1)].sum()
        )

    def after(self, start: Floats, stepsize: Stepsize, steps: int) -> float:
        stepping = steps * (_CALL_WORK + sum(term.nnz for term in self.terms))
        product = _CALL_WORK + self.size**3 / 10
        powering = product * (2 * steps.bit_length() if stepsize.is_constant else _USUAL_PRODUCTS)
        if min(stepping, powering) > _MAX_WORK:
            raise ConditionError(
                f"the exact mean square is out of reach: {steps:,} steps of a recursion with {self.size:,} "
                "unknowns"
            )
        if stepping <= max(_SMALL_WORK, powering):
            return self._step_by_step(start, stepsize, steps)
        if stepsize.is_constant:
            return self._by_blocks(start, stepsize, [0, steps])
        width, earlier = 0.2, np.nan
        while True:
            offset = max(1, min(int(stepsize.h), steps))
            cuts = geometric_cuts(
                0, steps, offset, first=width / 8, last=width / 500, growth=width, widest=width / 8
            )
            square = self._by_blocks(start, stepsize, cuts)
            if (
                not np.isfinite(square)
                or abs(square - earlier) <= 2 * TOLERANCE * square
                or len(cuts) > steps
            ):
                return square
            if len(cuts) * product > _MAX_WORK / 20:
                raise ConditionError("the exact mean square is out of reach: its blocks do not settle")
            width, earlier = width / 2, square

    def _step_by_step(self, moments: Floats, stepsize: Stepsize, steps: int) -> float:
        stacked = sparse.vstack(self.terms, format="csr")
        for rate in stepsize(np.arange(steps)):
            moments = (1, rate, rate * rate) @ (stacked @ moments).reshape(3, -1)
        return self.mean_square(moments)

    def _by_blocks(self, moments: Floats, stepsize: Stepsize, cuts: list[int]) -> float:
        """Each block is a power of one matrix, at the block's mean rate and mean squared rate."""
        rates = Rates(FLOAT, stepsize.alpha, stepsize.h, stepsize.z)
        stay, linear, quadratic = (term.toarray() for term in self.terms)
        for begin, end in pairwise(cuts):
            block, count = rates.block(begin, end), end - begin
            # The upper bounds are the trapezoid rule plus an eighth; the sums themselves have a twelfth.
            rate, square = ((low + 2 * high) / (3 * count) for low, high in (block.total, block.squares))
            moments = np.linalg.matrix_power(stay + rate * linear + square * quadratic, count) @ moments
        return self.mean_square(moments)
