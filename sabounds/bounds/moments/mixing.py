"""The mean-square recursion that conditions one mixing time back: Theorem 3 of docs/proofs/mean-square.md.

Z bounds the root mean square of the error in the smooth norm. There is one component.
"""

from fractions import Fraction

from sabounds.bounds.moments.recursion import Drift, Lag, Recursion
from sabounds.model.moment_assumptions import MomentAssumptions
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import Arithmetic, Number


class MixingRecursion(Recursion):
    falls_with_rate = False

    def __init__(
        self, given: MomentAssumptions, stepsize: Stepsize, order: Fraction, arithmetic: Arithmetic
    ) -> None:
        if given.mixing is None or given.components != 1 or order != 2:
            raise ValueError("the mixing-time recursion bounds the second moment of one component")
        super().__init__(given, stepsize, order, arithmetic)
        number = arithmetic.number
        self.deviation = number(given.mixing.offset), number(given.mixing.slope)
        self.distances: dict[Lag, Number] = {lag: number(tv) for lag, tv in given.mixing.distances}
        self.lags = tuple(self.distances)
        self.least_noise = self.smoothness * self.step[0] ** 2 / self.slowest

    def drift(self, time: int, rate: Number, level: Number, lag: Lag) -> Drift | None:
        if lag is None or not (lag <= time and self.gap > 0 and 2 * self.gap * self.fastest * rate <= 1):
            return None
        (d0, d1), (n0, n1), u, distance = self.step, self.deviation, self.upper, self.distances[lag]
        window = self.window(time, lag)
        room = 1 - window * d1
        if not room > 0:
            return None
        # Each pair holds the offset and the slope of a function of Z.
        moved = window * d0 / room, window * d1 * u / room
        earlier = moved[0], u + moved[1]
        bias = (
            n1 * moved[0] + 2 * distance * (n0 + n1 * earlier[0]),
            n1 * moved[1] + 2 * distance * n1 * earlier[1],
        )
        constant = linear = square = 0
        for weight, x, y in (
            (2 * self.smoothness, moved, (n0, n1 * u)),
            (2 / self.lower**2, earlier, bias),
            (self.smoothness * rate, (d0, d1 * u), (d0, d1 * u)),
        ):
            constant += weight * x[0] * y[0]
            linear += weight * (x[0] * y[1] + x[1] * y[0]) / 2
            square += weight * x[1] * y[1]
        return Drift(2 * self.gap, constant / self.slowest, linear / self.slowest, square / self.slowest)

    def error(self, root: Number, rate: Number) -> Number | None:
        return self.upper * root

    def restart(self, error: Number, rate: Number) -> Number:
        return error / self.lower
