"""Hilbert norms, and l_p with p >= 2 under bounded noise (sections A and G). The state is (r, v)."""

import math

from sabounds.bounds.sharp.gaussian import chernoff_quantile, cubic_quantile
from sabounds.bounds.sharp.geometry import Geometry, State, variance_top
from sabounds.bounds.sharp.span import Span
from sabounds.numeric.arithmetic import Arithmetic, Number


class Smooth(Geometry):
    """Bounded noise, in a norm with |g + w|^2 <= |g|^2 + 2 <g*, w> + smoothness |w|^2. Dimension-free."""

    def __init__(self, arithmetic: Arithmetic, smoothness: Number) -> None:
        self.arithmetic, self.smoothness = arithmetic, smoothness
        self.log_functionals = arithmetic.log(arithmetic.number(2))
        self.distortion = arithmetic.sqrt(smoothness)

    def start(self, error: Number) -> State:
        return error, self.arithmetic.number(0)

    def step(self, state: State, span: Span, noise: Number) -> tuple[State, State]:
        remainder, variance = state
        source, motion = self.smoothness * noise * noise, span.variance
        after = motion.keep * variance + motion.gain * source
        top = variance_top(span, span.gap, variance, after, source)
        return (remainder * span.shrink, after), (remainder, top)

    def plain(self, state: State, rate: Number) -> State:
        return state[0], state[1] * rate

    def radius(self, plain: State, level: Number) -> Number:
        remainder, deviation = plain[0], self.arithmetic.sqrt(plain[1])
        if not deviation > 0:
            return remainder + deviation * chernoff_quantile(self.arithmetic, level)
        return remainder + deviation * cubic_quantile(self.arithmetic, level, remainder / deviation)

    def _fineness(self, level: float) -> float:
        return 2 * level + 2

    def block_radius(self, top: State, span: Span, level: Number, fine: bool) -> Number:
        log_epochs, stretch = span.epochs(span.decay, self._fineness(float(level)))
        if fine:
            return stretch * self.radius(top, level + log_epochs)
        return top[0] + stretch * self.arithmetic.sqrt(
            2 * top[1] * (level + log_epochs + self.log_functionals)
        )

    def moment(self, plain: State, order: Number) -> Number:
        return self.fed_back_moment(plain, order)

    def fed_back_moment(self, plain: State, order: Number) -> Number:
        return self.arithmetic.sqrt(plain[0] * plain[0] + (order - 1) * plain[1])


class Euclidean(Smooth):
    """Sub-Gaussian noise in a Hilbert norm, where the dimension does enter."""

    def __init__(self, arithmetic: Arithmetic, dimension: int) -> None:
        super().__init__(arithmetic, arithmetic.number(1))
        self.dimension = arithmetic.number(dimension)
        self._inner, self._outer = (self.dimension - 1) / 2, (self.dimension + 1) / 2
        self._rough_dimension = float(dimension)
        if dimension > 1:
            self.log_functionals = self.dimension * arithmetic.log(arithmetic.number(5))
            self.distortion = arithmetic.number(2)

    def radius(self, plain: State, level: Number) -> Number:
        arithmetic, dimension = self.arithmetic, self.dimension
        remainder, deviation = plain[0], arithmetic.sqrt(plain[1])
        crude = remainder + deviation * (arithmetic.sqrt(dimension) + arithmetic.sqrt(2 * level))
        if self._rough_dimension == 1:
            return self._scalar_radius(remainder, deviation, level)
        # Where the noise is this negligible, the tilt would lose the remainder's digits.
        if not remainder < 1e6 * deviation * (1 + arithmetic.sqrt(dimension)):
            return crude
        offset = remainder / deviation
        tilt = arithmetic.number(self._tilt(float(offset), float(level)))
        reach = self._inverse(self._rise(tilt * offset) + tilt * tilt / 2 + level)
        return arithmetic.minimum(crude, deviation * reach / tilt)

    def _scalar_radius(self, remainder: Number, deviation: Number, level: Number) -> Number:
        arithmetic = self.arithmetic
        tilt = arithmetic.sqrt(2 * level + 1)
        both_sides = (
            arithmetic.exp(-2 * tilt * remainder / deviation) if deviation > 0 else arithmetic.number(1)
        )
        return remainder + deviation * (tilt / 2 + (level + arithmetic.log1p(both_sides)) / tilt)

    def _rise(self, s: Number) -> Number:
        """G(s) - G(0), written without cancellation."""
        lift = s * s / (self.arithmetic.sqrt(self._outer * self._outer + s * s) + self._outer)
        return lift - self._inner * self.arithmetic.log1p(lift / self.dimension)

    def _inverse(self, rise: Number) -> Number:
        """An s with G(s) - G(0) >= rise. Newton's steps on a convex function stay above its root."""
        lift = 2 * rise
        for _ in range(3):
            value = lift - self._inner * self.arithmetic.log1p(lift / self.dimension)
            lift -= (value - rise) / (1 - self._inner / (self.dimension + lift))
        return self.arithmetic.sqrt(lift * (lift + 2 * self._outer))

    def _tilt(self, offset: float, level: float) -> float:
        """A good t in units of the deviation; any is valid."""
        dimension = self._rough_dimension
        return math.sqrt(2 * level + 2 * dimension * math.sqrt(level / (dimension + 2 * offset * offset)))

    def _fineness(self, level: float) -> float:
        return 2 * level + 2 + math.sqrt(2 * level * self._rough_dimension)

    def block_radius(self, top: State, span: Span, level: Number, fine: bool) -> Number:
        return super().block_radius(top, span, level, True)

    def moment(self, plain: State, order: Number) -> Number:
        square, variance = plain[0] * plain[0], plain[1]
        mean = square + self.dimension * variance
        if order == 2:
            return self.arithmetic.sqrt(mean)
        spread = self.arithmetic.sqrt(2 * order * variance * (mean + square))
        return self.arithmetic.sqrt(mean + spread + order * variance)

    def fed_back_moment(self, plain: State, order: Number) -> Number:
        raise ValueError("noise that grows with the error must be bounded")
