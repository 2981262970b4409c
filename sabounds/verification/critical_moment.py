"""The order above which a linear problem's moments blow up at a constant learning rate.

E |G_k ... G_1 x|^p, with G = I + rate A, grows like the k-th power of a spectral radius, whose p-th root
rises with p. See docs/proofs/mean-square.md.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import brentq

from sabounds.model.errors import ConditionError, InputError
from sabounds.model.report import Report, Result
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.exact import Real
from sabounds.problems.arrays import Floats
from sabounds.problems.base import Problem
from sabounds.problems.moment_constants.walk import Walk, walk_of
from sabounds.verification.exact_moments import require_linear

_LEAST_ORDER = 1e-3
_LARGEST_EVEN_ORDER = 64
_MAX_UNKNOWNS = 600
_MAX_ENTRIES = 2e7
_LARGEST_LOG = 600


@dataclass(frozen=True, repr=False)
class CriticalMoment(Result):
    """Moments of order below `low` stay bounded. Those above `high` grow geometrically, from some start."""

    low: float
    high: float

    def report(self) -> Report:
        if self.low == math.inf:
            return Report(("Every moment of the error stays bounded.",))
        bounded = [f"Moments of order below {self.low:.5g} stay bounded."] * (self.low > 0)
        growing = [f"Moments of order above {self.high:.5g} grow without bound from some start."] * (
            self.high < math.inf
        )
        return Report((*bounded, *growing) or ("Nothing is known about the moments of this problem.",))

    def to_dict(self) -> dict[str, Any]:
        return {"low": repr(self.low), "high": repr(self.high)}


def critical_moment(problem: Problem, stepsize: Stepsize | Real) -> CriticalMoment:
    """The critical order of a linear, ridge or TD problem with a model, at a constant learning rate.

    In one dimension it is found exactly. In more it is placed between even orders, which are tried up to 64
    or until the recursion for them is too large.

    Examples
    --------
    >>> import sabounds as sb
    >>> sb.critical_moment(sb.Linear(matrices=[1.5, -1.5], vectors=0, probabilities=[1 / 3, 2 / 3]), 0.1)
    Moments of order below 5.6439 stay bounded.
    Moments of order above 5.6439 grow without bound from some start.
    """
    linear, rate = require_linear(problem), Stepsize.parse(stepsize)
    if not rate.is_constant:
        raise InputError(f"the stepsize {rate} falls, but only a constant one has a critical moment")
    walk = walk_of(linear)
    if walk.states > _MAX_UNKNOWNS:
        raise ConditionError(f"the critical moment is computed for chains of at most {_MAX_UNKNOWNS} states")
    factors = np.eye(linear.dimension) + rate(0) * linear.matrices
    if np.linalg.norm(factors[np.unique(walk.outcome)], 2, axis=(1, 2)).max() < 1:
        return CriticalMoment(math.inf, math.inf)
    if linear.dimension == 1:
        return _scalar(walk, abs(factors[:, 0, 0]))
    low = 0
    for order, powers in _symmetric_powers(factors, walk):
        if order % 2 == 0:
            if _spectral_radius(walk, powers) >= 1:
                return CriticalMoment(low, order)
            low = order
    return CriticalMoment(low, math.inf)


def _scalar(walk: Walk, sizes: Floats) -> CriticalMoment:
    def growth(order: float) -> float:
        return _spectral_radius(walk, sizes[:, None, None] ** order) - 1

    if growth(_LEAST_ORDER) >= 0:
        return CriticalMoment(0, _LEAST_ORDER)
    low, log_size = _LEAST_ORDER, math.log(sizes.max())
    if log_size == 0:
        return CriticalMoment(math.inf, math.inf)
    while 2 * low * log_size < _LARGEST_LOG:
        if growth(2 * low) >= 0:
            root = brentq(growth, low, 2 * low, rtol=1e-12)
            return CriticalMoment(root, root)
        low *= 2
    return CriticalMoment(low, math.inf)


def _spectral_radius(walk: Walk, powers: Floats) -> float:
    """Of the map that carries a vector for each state along the moves, through the outcomes' `powers`."""
    states, size = walk.states, powers.shape[1]
    weights = sparse.csr_array(
        (walk.chance, (walk.target * states + walk.source, walk.outcome)), (states**2, len(powers))
    )
    blocks = (weights @ powers.reshape(len(powers), -1)).reshape(states, states, size, size)
    return float(abs(np.linalg.eigvals(blocks.transpose(0, 2, 1, 3).reshape(states * size, -1))).max())


def _symmetric_powers(factors: Floats, walk: Walk) -> Iterator[tuple[int, Floats]]:
    """How each factor acts on symmetric tensors of order 1, 2, ..., in an orthonormal basis."""
    count, dimension = factors.shape[:2]
    powers = np.ones((count, 1, 1))
    places: dict[tuple[int, ...], int] = {(): 0}
    for order in range(1, _LARGEST_EVEN_ORDER + 1):
        size = math.comb(dimension + order - 1, order)
        if walk.states * size > _MAX_UNKNOWNS or count * (len(places) * dimension) ** 2 > _MAX_ENTRIES:
            return
        monomials = list(combinations_with_replacement(range(dimension), order))
        split = np.zeros((len(places), dimension, size))
        for column, monomial in enumerate(monomials):
            for axis, times in Counter(monomial).items():
                at = monomial.index(axis)
                split[places[monomial[:at] + monomial[at + 1 :]], axis, column] = math.sqrt(times / order)
        moved = (powers @ split.reshape(len(places), -1)).reshape(count, len(places), dimension, size)
        powers = split.reshape(-1, size).T @ (factors[:, None] @ moved).reshape(count, -1, size)
        places = {monomial: column for column, monomial in enumerate(monomials)}
        yield order, powers
