"""The recursion for z_k = e_k + a_k H(x_k, Y_k), where H solves the Poisson equation of the chain.

Z bounds the L^p norm of every component of z_k. This is Theorem 1 of docs/proofs/mean-square.md.
"""

from fractions import Fraction

from sabounds.bounds.moments.recursion import Drift, Lag, Recursion
from sabounds.model.moment_assumptions import MomentAssumptions
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import Arithmetic, Number

# A variance bound that must be inflated by more than exp(this) is of no use.
_LARGEST_LOG_INFLATION = 40


class PoissonRecursion(Recursion):
    falls_with_rate = True

    def __init__(
        self, given: MomentAssumptions, stepsize: Stepsize, order: Fraction, arithmetic: Arithmetic
    ) -> None:
        super().__init__(given, stepsize, order, arithmetic)
        number = arithmetic.number
        self.beyond_two = number(order - 2) if order > 2 else None
        self.scale = arithmetic.sqrt(number(given.smoothness + (order - 2) / given.lower_ratio**2))
        self.root_slowest = arithmetic.sqrt(self.slowest)
        self.poisson = number(given.poisson_offset), number(given.poisson_slope)
        self.jump = number(given.jump_offset), number(given.jump_slope)
        self.curvature = number(given.curvature)
        self.root_curvature = arithmetic.sqrt(self.curvature)
        self.leak = self.fastest * number(given.contraction) + number(given.drift_slope)
        self.reach = 2 * self.poisson[0] + self.jump[0], 2 * self.poisson[1] + self.jump[1] + self.step[1]
        self.spreads = {
            spread.lag: (number(spread.offset), number(spread.slope), number(spread.slip))
            for spread in given.spreads
        }
        self.lags = (None, *self.spreads)
        offsets = [self.jump[0] / self.root_slowest, *(spread[0] for spread in self.spreads.values())]
        self.least_noise = (self.scale * min(offsets)) ** 2

    def drift(self, time: int, rate: Number, level: Number, lag: Lag) -> Drift | None:
        (h0, h1), (d0, d1) = self.poisson, self.step
        damping = 1 - rate * h1
        if not (damping > 0 and self.gap > 0):
            return None
        e0, e1 = rate * h0 / damping, self.upper / damping
        if (noise := self._noise(time, rate, level, lag, e0, e1)) is None:
            return None
        weight = self.leak + self.fall(time, rate)
        r0 = (weight * (h0 + h1 * e0) + h1 * (d0 + d1 * e0)) / self.lower
        r1 = (weight + d1) * h1 * e1 / self.lower
        t0, t1 = noise[0] + rate * r0 / self.root_slowest, noise[1] + rate * r1 / self.root_slowest
        stretch = 1 + rate * self.root_curvature
        return Drift(
            self.gap * (2 - rate * self.fastest * self.gap),
            rate * t0 * t0,
            rate * (t0 * t1 + stretch * r0 / self.slowest),
            rate * (t1 * t1 + (2 * stretch * r1 + self.curvature) / self.slowest),
        )

    def _noise(
        self, time: int, rate: Number, level: Number, lag: Lag, e0: Number, e1: Number
    ) -> tuple[Number, Number] | None:
        """(s0, s1) such that the martingale adds a^2 D (s0 + s1 Z)^2, if the error is e0 + e1 Z in L^p."""
        if lag is None:
            scale = self.scale / self.root_slowest
            return scale * (self.jump[0] + self.jump[1] * e0), scale * self.jump[1] * e1
        if lag > time:
            return None
        (offset, slope, slip), (d0, d1), scale = self.spreads[lag], self.step, self.scale
        window = self.window(time, lag)
        room = 1 - window * d1
        if not room > 0:
            return None
        span = window / (room * room)
        moved0, moved1 = span * (d0 + d1 * e0), span * d1 * e1
        if self.beyond_two is not None:
            shrink = rate * self.fastest * self.gap
            if not shrink < 1:
                return None
            moved = 2 * (moved0 + moved1 * level)
            wobble = moved + rate * (self.reach[0] + self.reach[1] * (e0 + e1 * level + moved))
            ratio = (wobble / (self.lower * level) + shrink) / (1 - shrink)
            inflation = self.beyond_two * self.arithmetic.log1p(ratio)
            if not inflation < _LARGEST_LOG_INFLATION:
                return None
            scale = scale * self.arithmetic.exp(inflation / 2)
        return (
            scale * (offset + slope * e0 + (slope + slip) * moved0),
            scale * (slope * e1 + (slope + slip) * moved1),
        )

    def error(self, root: Number, rate: Number) -> Number | None:
        damping = 1 - rate * self.poisson[1]
        return (self.upper * root + rate * self.poisson[0]) / damping if damping > 0 else None

    def restart(self, error: Number, rate: Number) -> Number:
        return (error + rate * (self.poisson[0] + self.poisson[1] * error)) / self.lower
