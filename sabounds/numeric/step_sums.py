"""Sums of the rates a_k = alpha / (k + h)^z over blocks of steps, at a cost that ignores their length.

Every bound is a pair (lower, upper). In BALL the lower end of the first and the upper end of the second
enclose the sum. Proofs are in docs/proofs/sharp.md.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

from sabounds.numeric.arithmetic import Arithmetic, Number

Bounds: TypeAlias = tuple[Number, Number]

_FRACTION_BITS = 48
_WIDEST = 600.0


def advance(step: int, offset: int, width: float) -> int:
    """The step at which log(k + offset) has grown by about `width`; at least step + 1."""
    mantissa, exponent = math.frexp(math.expm1(min(width, _WIDEST)))
    length = (step + offset) * int(math.ldexp(mantissa, _FRACTION_BITS))
    shift = exponent - _FRACTION_BITS
    return step + max(1, length << shift if shift >= 0 else length >> -shift)


def geometric_cuts(
    start: int,
    stop: int,
    offset: int,
    *,
    first: float = 0.03,
    last: float = 0.01,
    growth: float = 0.1,
    widest: float = _WIDEST,
) -> list[int]:
    """Increasing integers from `start` to `stop`, closest together at the two ends.

    Widths are measured in log(k + offset), with offset >= 1: about h, or the relaxation time of a constant
    rate. They are `first` and `last` at the ends, and gain `growth` times the distance from the nearer end,
    up to `widest`.
    """
    cuts = [start]
    begin, end = math.log(start + offset), math.log(stop + offset)
    while cuts[-1] < stop:
        here = math.log(cuts[-1] + offset)
        width = min(widest, first + growth * (here - begin), (last + growth * (end - here)) / (1 + growth))
        cuts.append(min(stop, advance(cuts[-1], offset, width)))
    return cuts


class Rates:
    """The sequence alpha / (k + h)^z, 0 <= z <= 1, in one arithmetic and at its current precision."""

    def __init__(self, arithmetic: Arithmetic, alpha: Fraction, h: Fraction, z: Fraction) -> None:
        number = arithmetic.number
        self.arithmetic = arithmetic
        self.alpha, self.h, self.z = number(alpha), number(h), number(z)
        self.is_constant, self.is_harmonic = z == 0, z == 1
        # 1 - z and 1 - 2z, decided exactly: None where the integral is a logarithm.
        self._rises = tuple(None if power * z == 1 else number(1 - power * z) for power in (1, 2))

    def at(self, k: int) -> Number:
        return self._at_time(self.arithmetic.number(k) + self.h)

    def _at_time(self, time: Number) -> Number:
        if self.is_harmonic:
            return self.alpha / time
        return self.alpha if self.is_constant else self.alpha / self.arithmetic.power(time, self.z)

    def block(self, lo: int, hi: int) -> "Block":
        """The steps k = lo, ..., hi - 1, which lead from time lo to time hi > lo."""
        arithmetic = self.arithmetic
        count, begin = arithmetic.number(hi - lo), arithmetic.number(lo) + self.h
        first = self._at_time(begin)
        if self.is_constant or hi - lo == 1:
            total = count * first
            return Block(arithmetic, hi - lo, first, first, (total, total), (total * first,) * 2, True)
        end = begin + (count - 1)
        last, span = self._at_time(end), arithmetic.log1p((count - 1) / begin)
        sums = []
        for rise, slope, head, tail, area in (
            (self._rises[0], self.z, first, last, first * begin),
            (self._rises[1], 2 * self.z, first * first, last * last, first * begin * first),
        ):
            # The trapezoid rule overshoots a convex integral, by at most an eighth of the change of slope.
            lower = (
                area * (span if rise is None else arithmetic.expm1(rise * span) / rise) + (head + tail) / 2
            )
            sums.append((lower, lower + slope * (head / begin - tail / end) / 8))
        return Block(arithmetic, hi - lo, first, last, sums[0], sums[1], False)


@dataclass(slots=True)
class Block:
    """`count` steps whose rates fall from `first` to `last`; `total` bounds sum a_k, `squares` sum a_k^2."""

    arithmetic: Arithmetic
    count: int
    first: Number
    last: Number
    total: Bounds
    squares: Bounds
    is_flat: bool

    def decay(self, c: Number) -> Bounds:
        """Bounds on sum -log(1 - c a_k), for 0 <= c a_k <= 1. The upper is infinite if c a_k may be 1."""
        pull = c * self.first
        regular = pull < 1
        if regular and self.is_flat:
            exact = -self.arithmetic.log1p(-pull) * self.count
            return exact, exact
        lower = c * (self.total[0] + c * self.squares[0] / 2)
        if not regular:
            return lower, self.arithmetic.number(math.inf)
        return lower, c * (self.total[1] + c * self.squares[1] / (2 * (1 - pull)))

    def product(self, c: Number) -> Bounds:
        """Bounds on the product of 1 - c a_k, for 0 <= c a_k <= 1. Exact for one step, even if c a_k = 1."""
        if self.count == 1:
            return (1 - c * self.first,) * 2
        lower, upper = self.decay(c)
        return self.arithmetic.exp(-upper), self.arithmetic.exp(-lower)
