"""How one block of steps moves the deterministic sequences, whatever their values (section V)."""

import math
from dataclasses import dataclass
from functools import cached_property

from sabounds.numeric.arithmetic import Number
from sabounds.numeric.step_sums import Rates

# Past this many epochs, their number is bounded instead of counted.
_COUNTED = 1e9


@dataclass(slots=True)
class Motion:
    """A sequence x with source q ends the block at most at `keep * x + gain * q`."""

    keep: Number
    gain: Number


class Span:
    """The steps lo, ..., hi - 1 for a contraction gap c.

    Variances are carried divided by the current rate, and sums of deviations by its root. So scaled, they
    barely move under a harmonic rate, and one block can be very long at no loss.
    """

    def __init__(self, rates: Rates, gap: Number, lo: int, hi: int) -> None:
        self.arithmetic, self.gap, self.lo, self.hi = rates.arithmetic, gap, lo, hi
        self.block = block = rates.block(lo, hi)
        self.first = block.first
        self.next = rates.at(hi)
        self.fall = rates.z / (rates.arithmetic.number(lo) + rates.h)
        """a_k / a_{k+1} <= 1 + fall."""
        self.drift = self.fall / block.first
        """a_k / a_{k+1} <= 1 + drift a_k."""
        decay = block.decay(gap)
        self.decay = decay[1]
        self.shrink = 1 - gap * block.first if block.count == 1 else rates.arithmetic.exp(-decay[0])

    def _relaxation(self, pull: Number, source: Number) -> Motion:
        """For x <- (1 - pull a) x + source a q, where the pull may have either sign."""
        arithmetic, longest = self.arithmetic, self.block.total[1]
        if not pull > 0:
            rise = arithmetic.maximum(-pull * longest, arithmetic.number(1e-30))
            return Motion(arithmetic.exp(rise), source * longest * arithmetic.expm1(rise) / rise)
        least, most = self.block.decay(pull)
        faded = -arithmetic.expm1(-most) if most < math.inf else 1
        return Motion(arithmetic.exp(-least), source * arithmetic.minimum(faded / pull, longest))

    def _variance(self, gap: Number) -> Motion:
        """For v <- (1 - gap a)^2 v + a^2 q."""
        if self.block.count == 1:
            ratio, kept = self.first / self.next, 1 - gap * self.first
            return Motion(ratio * kept * kept, ratio * self.first)
        return self._relaxation(gap * (2 - gap * self.first) - self.drift, 1 + self.fall)

    @cached_property
    def variance(self) -> Motion:
        return self._variance(self.gap)

    @cached_property
    def noise_variance(self) -> Motion:
        """For the averaged noise, which forgets at the full rate."""
        return self._variance(self.arithmetic.number(1))

    @cached_property
    def deviation(self) -> Motion:
        """For S <- (1 - c a) S + a sqrt(a) q."""
        if self.block.count == 1:
            ratio = self.arithmetic.sqrt(self.first / self.next)
            return Motion(ratio * self.shrink, ratio * self.first)
        return self._relaxation(self.gap - self.drift / 2, 1 + self.fall / 2)

    @cached_property
    def noise_decay(self) -> Number:
        return self.block.decay(self.arithmetic.number(1))[1]

    def epochs(self, decay: Number, fineness: float) -> tuple[Number, Number]:
        """(log n, 1 / theta) for n epochs that share the total `decay`, about `fineness` to a unit."""
        arithmetic = self.arithmetic
        times = self.block.count + 1
        wanted = decay * fineness
        if not wanted < arithmetic.number(times) / 3:
            return arithmetic.log(arithmetic.number(times)), 1
        if not wanted < _COUNTED:
            return arithmetic.log1p(wanted), arithmetic.exp(1 / arithmetic.number(fineness))
        count = max(1, round(float(wanted) + 0.05))
        return arithmetic.log(arithmetic.number(count)), arithmetic.exp(decay / count)
