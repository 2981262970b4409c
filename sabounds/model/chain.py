"""Finite Markov chains: the stationary law and how fast it is approached.

tv(t) is the largest total-variation distance from the stationary law pi after t steps, over all starts.
The deviation matrix is the sum of P^t - 1 pi over t >= 0. Everything is computed in floats.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from sabounds.model.errors import ConditionError, InputError
from sabounds.model.inputs import real, whole
from sabounds.model.stationary import stationary_law
from sabounds.numeric.arithmetic import ball_precision, upper_fraction
from sabounds.numeric.exact import Real

MAX_DENSE_STATES = 3000
"""The deviation matrix and the powers of P are dense, so they are formed for at most this many states."""

_ROW_SUM_TOLERANCE = 1e-6
_NAMED_STATES = 6


class MarkovChain:
    """A chain with the transition matrix `matrix[from, to]`, dense or sparse.

    Parameters
    ----------
    labels
        What messages call the states; by default their indices.

    Examples
    --------
    >>> chain = MarkovChain([[0.9, 0.1], [0.3, 0.7]])
    >>> chain.stationary.round(2).tolist(), chain.mixing_time(0.01)
    ([0.75, 0.25], 9)
    """

    def __init__(self, matrix: Any, labels: Sequence[object] | None = None) -> None:
        given = matrix if sparse.issparse(matrix) else np.asarray(matrix, dtype=float)
        if given.ndim != 2 or given.shape[0] != given.shape[1] or given.shape[0] == 0:
            raise InputError(f"a transition matrix must be square and not empty, but has shape {given.shape}")
        self.size: int = given.shape[0]
        self.labels = range(self.size) if labels is None else labels
        if len(self.labels) != self.size:
            raise InputError(f"the chain has {self.size} states but {len(self.labels)} labels")
        rows = sparse.csr_array(given, dtype=float, copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        sums = rows.sum(axis=1)
        wrong = ~(abs(sums - 1) <= _ROW_SUM_TOLERANCE) | ((rows < 0).sum(axis=1) > 0)
        if wrong.any():
            state = int(wrong.argmax())
            raise InputError(
                f"the probabilities of leaving state {self.labels[state]} sum to {sums[state]:.9g}, "
                "but must be nonnegative and sum to 1"
            )
        self.matrix: Any = sparse.csr_array(sparse.diags_array(1 / sums) @ rows)

    def require_ergodic(self) -> None:
        """Raise ConditionError, naming states, unless the chain is irreducible and aperiodic."""
        recurrent = self._closed_class
        if recurrent.size < self.size:
            raise ConditionError(
                f"the chain is reducible: from {self._name(recurrent)} it never reaches "
                f"{self._name(np.setdiff1d(np.arange(self.size), recurrent))}; remove the states that are "
                "left for good, or let the trajectory restart"
            )
        depth = csgraph.dijkstra(self.matrix, indices=0, unweighted=True).astype(np.int64)
        source, target = self.matrix.nonzero()
        period = int(np.gcd.reduce(depth[source] + 1 - depth[target]))
        if period > 1:
            raise ConditionError(
                f"the chain is periodic: it visits {self._name(np.flatnonzero(depth % period == 0))} only "
                f"every {period} steps; give some state a chance to stay, or draw samples independently"
            )

    @cached_property
    def stationary(self) -> NDArray[np.float64]:
        """The stationary law, which is 0 on transient states. It must be unique; a period does no harm."""
        recurrent = self._closed_class
        law = np.zeros(self.size)
        law[recurrent] = stationary_law(self.matrix[recurrent][:, recurrent])
        law.flags.writeable = False
        return law

    def ahead(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """The mean, one step on from each state, of `values`, whose first axis is the state."""
        matrix = self.matrix.toarray() if _is_crowded(self.matrix) else self.matrix
        return (matrix @ values.reshape(self.size, -1)).reshape(values.shape)

    @cached_property
    def deviation(self) -> NDArray[np.float64]:
        """The deviation matrix: H = deviation @ f solves the Poisson equation H - P H = f - pi f."""
        deviation = np.linalg.inv(np.eye(self.size) - self._centred) - self.stationary
        deviation.flags.writeable = False
        return deviation

    @property
    def deviation_norm(self) -> float:
        """T, the largest l1 norm of a row of the deviation matrix."""
        return float(abs(self.deviation).sum(axis=1).max())

    def tv(self, steps: Real) -> float:
        """tv(steps). Powers of P - 1 pi keep their relative accuracy when the distance is tiny."""
        count = whole("steps", steps)
        if count == 0:
            return float(1 - self.stationary.min())
        return _distance(np.linalg.matrix_power(self._centred, count))

    def mixing_time(self, distance: Real = 0.25) -> int:
        """The least t with tv(t) <= distance."""
        target = float(real("distance", distance, at_least=Fraction(1, 10**300)))
        if self.tv(0) <= target:
            return 0
        squares = [self._centred]
        while _distance(squares[-1]) > target:
            if len(squares) > 50:
                raise ConditionError("the chain mixes too slowly for double precision: over 1e15 steps")
            squares.append(squares[-1] @ squares[-1])
        steps, power = 0, np.eye(self.size)
        for bit in reversed(range(len(squares) - 1)):
            later = power @ squares[bit]
            if _distance(later) > target:
                steps, power = steps + 2**bit, later
        return steps + 1

    @cached_property
    def _centred(self) -> NDArray[np.float64]:
        if self.size > MAX_DENSE_STATES:
            raise InputError(
                f"the chain has {self.size:,} states, but its mixing is computed for at most "
                f"{MAX_DENSE_STATES:,}: give mixing constants instead of the model"
            )
        self.require_ergodic()
        return self.matrix.toarray() - self.stationary

    @cached_property
    def _closed_class(self) -> NDArray[np.intp]:
        count, component = csgraph.connected_components(self.matrix, connection="strong")
        source, target = (component[end] for end in self.matrix.nonzero())
        closed = np.setdiff1d(np.arange(count), source[source != target])
        classes = sorted((np.flatnonzero(component == index) for index in closed[:2]), key=min)
        if len(classes) > 1:
            raise ConditionError(
                f"the chain is reducible: from {self._name(classes[0])} it never reaches "
                f"{self._name(classes[1])}, nor the other way; keep one part, or let the trajectory restart"
            )
        return classes[0]

    def _name(self, states: Iterable[int]) -> str:
        indices = list(states)
        named = ", ".join(str(self.labels[index]) for index in indices[:_NAMED_STATES])
        more = f" and {len(indices) - _NAMED_STATES:,} more" if len(indices) > _NAMED_STATES else ""
        return f"state{'s' * (len(indices) > 1)} {named}{more}"


@dataclass(frozen=True, init=False)
class GeometricMixing:
    """A chain known only by tv(t) <= constant * rate^t for every t >= 0. Its answers are upper bounds.

    >>> GeometricMixing(constant=2, rate=0.5).mixing_time(0.25)
    3
    """

    constant: Fraction
    rate: Fraction

    def __init__(self, *, constant: Real, rate: Real) -> None:
        object.__setattr__(self, "constant", real("mixing_constant", constant, above=0))
        object.__setattr__(self, "rate", real("mixing_rate", rate, at_least=0, below=1))

    @property
    def deviation_norm(self) -> Fraction:
        """A bound on T, the largest l1 norm of a row of the deviation matrix: twice the sum of tv(t)."""
        capped = self.mixing_time(1)
        if capped == 0:
            return 2 * self.constant / (1 - self.rate)
        # From that step on the geometric bound is at most 1, which bounds tv(t) before it.
        return 2 * (capped + Fraction(self.tv(capped)) / (1 - self.rate))

    def tv(self, steps: Real) -> float:
        count = whole("steps", steps)
        with ball_precision() as ball:
            bound = upper_fraction(ball.number(self.constant) * ball.number(self.rate) ** count)
        nearest = float(min(bound, Fraction(1)))
        return nearest if nearest >= min(bound, Fraction(1)) else math.nextafter(nearest, 1)

    def mixing_time(self, distance: Real = 0.25) -> int:
        """The least t at which the geometric bound is certainly at most `distance`."""
        ratio = self.constant / real("distance", distance, above=0)
        if ratio <= 1 or self.rate == 0:
            return int(ratio > 1)
        with ball_precision() as ball:
            steps = math.ceil(
                upper_fraction(ball.log(ball.number(ratio)) / -ball.log1p(ball.number(self.rate - 1)))
            )
        # An exact tie lies inside the ball, so rationals settle it.
        return steps - 1 if steps <= 1000 and ratio * self.rate ** (steps - 1) <= 1 else steps


def _is_crowded(matrix: Any) -> bool:
    """Whether dense algebra, which is some twenty times faster per entry, beats sparse."""
    return 20 * matrix.nnz > matrix.shape[0] ** 2 and matrix.shape[0] <= MAX_DENSE_STATES


def _distance(centred_power: NDArray[np.float64]) -> float:
    return float(abs(centred_power).sum(axis=1).max() / 2)
