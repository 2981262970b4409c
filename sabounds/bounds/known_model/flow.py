"""Products of I + a_k A over blocks of steps, at a cost that ignores their length."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from sabounds.bounds.known_model.packing import Packing, flushed
from sabounds.model.errors import UnreachableError
from sabounds.model.mdp import Floats
from sabounds.model.stepsize import Stepsize

_TERMS = 64
"""Of the power series in A. With a_k |A| <= 1/2 and a sum of rates below 2 / |A|, the rest is below 1e-14."""

_MAX_STEPS = 10**40
_SUMMED_DIRECTLY = 256
_ORDERS = np.arange(1, _TERMS)


def require_in_range(stepsize: Stepsize, steps: int) -> None:
    if steps > _MAX_STEPS or max(stepsize.h, 1 / stepsize.h, 1 / stepsize.alpha) > _MAX_STEPS:
        raise UnreachableError("a known model is followed for at most 1e40 steps: give a nearer horizon")


def power_sums(stepsize: Stepsize, cuts: Sequence[int], scale: float, orders: int) -> Floats:
    """Entry [b, j - 1] is the sum of (scale a_k)^j over block b, for j = 1, ..., orders."""
    alpha, h, z = float(stepsize.alpha) * scale, float(stepsize.h), float(stepsize.z)
    powers = np.arange(1, orders + 1)
    if stepsize.is_constant:
        return np.diff(np.array(cuts, dtype=object)).astype(float)[:, None] * alpha**powers
    head = max(0, math.ceil(_SUMMED_DIRECTLY - h))
    later = np.array([max(cut, head) for cut in cuts], dtype=object)
    begin, count = later[:-1, None].astype(float) + h, np.diff(later).astype(float)[:, None]
    span, p = np.log1p(count / begin), z * powers

    def change(exponent: Any) -> Floats:
        return np.expm1(exponent * span)

    # Euler-Maclaurin, with every difference between the two ends taken by expm1.
    rise = 1 - p
    sums = begin * np.where(rise == 0, span, change(rise) / np.where(rise == 0, 1, rise)) - change(-p) / 2
    sums += -p * change(-p - 1) / (12 * begin) + p * (p + 1) * (p + 2) * change(-p - 3) / (720 * begin**3)
    sums *= (alpha / begin**z) ** powers
    if cuts[0] < head:
        terms = (alpha / (np.arange(head) + h) ** z)[:, None] ** powers
        for block, (first, last) in enumerate(pairwise(cuts)):
            sums[block] += terms[min(first, head) : min(last, head)].sum(axis=0)
    return sums


class Flow:
    """The mean matrix A. `size` bounds it in a norm in which every I + a_k A contracts."""

    def __init__(self, matrix: Floats, size: float, packing: Packing) -> None:
        self.matrix, self.size, self.packing = matrix, size, packing

    @cached_property
    def _powers(self) -> Floats:
        # A need not have a basis of eigenvectors, so it is never diagonalised.
        packing = self.packing
        powers, unit = [packing.operator(np.eye(packing.size))], packing.operator(self.matrix / self.size)
        for _ in _ORDERS:
            powers.append(packing.multiply(powers[-1], unit))
        return np.reshape(powers, (_TERMS, -1))

    def products(self, stepsize: Stepsize, cuts: Sequence[int]) -> tuple[Floats, Floats]:
        """Each block's packed product and sum of rates. No rate may exceed 1 / (2 size)."""
        require_in_range(stepsize, cuts[-1])
        sums = power_sums(stepsize, cuts, self.size, _TERMS - 1)
        squarings = np.log2(np.maximum(sums[:, 0] / 2, 1))
        squarings = np.ceil(squarings).astype(int)
        signed = sums * (-1.0) ** (_ORDERS + 1) * 0.5 ** squarings[:, None]
        # Newton's identities give the series of the product's root from the power sums.
        series = np.ones((len(sums), _TERMS))
        for order in _ORDERS:
            series[:, order] = np.vecdot(signed[:, :order], series[:, order - 1 :: -1]) / order
        series[abs(series) < 1e-30] = 0
        used = np.flatnonzero(series.any(axis=0))[-1] + 1
        products = (series[:, :used] @ self._powers[:used]).reshape(-1, *self.packing.shape)
        for block in np.flatnonzero(squarings):
            product = products[block]
            for _ in range(squarings[block]):
                product = self.packing.multiply(product, product)
                if not product.any():
                    break
            products[block] = product
        return products, sums[:, 0] / self.size

    def path(self, start: Floats, products: Floats) -> Floats:
        """The mean error at every cut."""
        path = [start]
        for product in products:
            path.append(self.packing.apply(product, path[-1]))
        return flushed(np.array(path))
