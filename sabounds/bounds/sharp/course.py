"""The constants of one run in one arithmetic, and the step that the search and the replay share."""

import math
from dataclasses import dataclass
from fractions import Fraction

from sabounds.bounds.sharp.cover import Cover
from sabounds.bounds.sharp.geometry import Geometry, State
from sabounds.bounds.sharp.smooth import Euclidean, Smooth
from sabounds.bounds.sharp.span import Span
from sabounds.model.assumptions import AdditiveNoise, MultiplicativeNoise
from sabounds.model.norm import Norm
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import FLOAT, Arithmetic, Number, natural_log
from sabounds.numeric.step_sums import Rates

_NETS = {"net-7": 7, "net-20": 20, "net-100": 100}


@dataclass(frozen=True)
class NoiseClass:
    """Noise of size `base + slope |error|`: almost surely if `bounded`, and else as a sub-Gaussian scale."""

    norm: Norm
    contraction: Fraction
    initial_error: Fraction
    base: Fraction
    slope: Fraction
    bounded: bool

    @classmethod
    def of(cls, given: AdditiveNoise | MultiplicativeNoise) -> "NoiseClass":
        shared = (given.norm, given.contraction, given.initial_error)
        if isinstance(given, AdditiveNoise):
            return cls(*shared, given.noise, Fraction(0), given.bounded or not given.noise)
        return cls(*shared, given.noise * (1 + given.solution_norm), given.noise, True)

    def geometries(self, level: float) -> list[str]:
        """The names of the ways to treat the norm that are worth trying at this level."""
        if self.norm.is_hilbert:
            return ["hilbert"]
        if self.norm.p is None:
            return ["axes"]

        def cost(name: str) -> float:
            log_pairs, distortion = self.cover(FLOAT, name)
            return distortion**2 * (log_pairs + 1 + level)

        cover = min(("axes", "signs", *_NETS), key=cost)
        if not self.bounded or self.norm.p < 2:
            return [cover]
        # A cover also pays for the noise that the contraction feeds back.
        advantage = Fraction(cost(cover) / (1 + level)) / (self.norm.p - 1) / (1 - self.contraction)
        return ["smooth"] * (2 * advantage > 1) + [cover] * (advantage < 2)

    def cover(self, arithmetic: Arithmetic, name: str) -> tuple[Number, Number]:
        """The log of the number of functionals, counting u and -u as one, and the distortion."""
        number, log = arithmetic.number, arithmetic.log
        dimension = number(self.norm.dimension)
        inverse = Fraction(0) if self.norm.p is None else 1 / self.norm.p
        if name == "axes":
            return log(dimension), arithmetic.exp(log(dimension) * number(inverse))
        if name == "signs":
            return (dimension - 1) * log(number(2)), arithmetic.exp(log(dimension) * number(1 - inverse))
        fineness = _NETS[name]
        return dimension * log(number(1 + 2 * fineness)), number(Fraction(fineness, fineness - 1))


@dataclass(slots=True)
class Position:
    """The scaled sequences at a time, and a radius that the error is within there."""

    time: int
    state: State
    radius: Number


class Course:
    def __init__(self, arithmetic: Arithmetic, noise: NoiseClass, stepsize: Stepsize, geometry: str) -> None:
        number = arithmetic.number
        self.arithmetic, self.noise, self.stepsize, self.geometry_name = arithmetic, noise, stepsize, geometry
        self.gap, self.base, self.slope = (
            number(1 - noise.contraction),
            number(noise.base),
            number(noise.slope),
        )
        self.outward = number(noise.slope - 1 + noise.contraction)
        self.rates = Rates(arithmetic, stepsize.alpha, stepsize.h, stepsize.z)
        self.geometry = self._geometry(geometry)
        self._spans: dict[tuple[int, int], Span] = {}

    def _geometry(self, name: str) -> Geometry:
        arithmetic, noise, norm = self.arithmetic, self.noise, self.noise.norm
        if name == "hilbert" and norm.is_hilbert:
            one = arithmetic.number(1)
            return Smooth(arithmetic, one) if noise.bounded else Euclidean(arithmetic, norm.dimension)
        if name == "smooth" and noise.bounded and norm.p is not None and norm.p >= 2:
            return Smooth(arithmetic, arithmetic.number(norm.p - 1))
        log_pairs, distortion = noise.cover(arithmetic, name)
        return Cover(
            arithmetic,
            log_pairs=log_pairs,
            distortion=distortion,
            contraction=arithmetic.number(noise.contraction),
            gap=self.gap,
            drift=self.rates.z / (self.rates.h * self.rates.at(0)),
            bounded=noise.bounded,
        )

    def span(self, lo: int, hi: int) -> Span:
        if (lo, hi) not in self._spans:
            self._spans[lo, hi] = Span(self.rates, self.gap, lo, hi)
        return self._spans[lo, hi]

    def start(self, time: int = 0, error: Number | None = None) -> Position:
        error = self.arithmetic.number(self.noise.initial_error) if error is None else error
        return Position(time, self.geometry.start(error), error)

    def plain(self, position: Position) -> State:
        return self.geometry.plain(position.state, self.rates.at(position.time))

    def size(self, radius: Number) -> Number:
        """Of the noise, while the error is within the radius."""
        return self.base + self.slope * radius

    def sure_radius(self, radius: Number, span: Span) -> Number:
        """What bounded noise cannot exceed in the block, from within `radius` (case 2 of section E)."""
        arithmetic, time = self.arithmetic, span.block.total[1]
        speed = arithmetic.maximum(self.base + self.outward * radius, arithmetic.number(0))
        if self.outward < 0:
            return radius + speed * arithmetic.minimum(time, -1 / self.outward)
        rise = arithmetic.maximum(self.outward * time, arithmetic.number(1e-30))
        if arithmetic is FLOAT and rise > 600:
            return math.inf
        return radius + speed * time * arithmetic.expm1(rise) / rise

    def cross(self, position: Position, span: Span, size: Number, gauge: "Gauge") -> tuple[Position, State]:
        """The block's end, whose radius holds throughout it if `feeds` accepts the size; and its top."""
        state, top = self.geometry.step(position.state, span, size)
        if gauge.order is None:
            radius = self.geometry.block_radius(top, span, self.arithmetic.number(gauge.level), gauge.fine)
        else:
            radius = self.geometry.fed_back_moment(top, self.arithmetic.number(gauge.order))
        if self.noise.bounded and not (sure := self.sure_radius(position.radius, span)) > radius:
            radius = sure if sure < math.inf else radius
        return Position(span.hi, state, radius), top

    def fed(self, before: Position, after: Position) -> Number:
        """The least size of noise with which the block from `before` to `after` may be crossed."""
        return self.size(before.radius if after.time - before.time == 1 else after.radius)


@dataclass(frozen=True, slots=True)
class Gauge:
    """How a block's radius is meant: as an L^order norm, or else as holding except with exp(-level)."""

    level: float = 0.0
    order: float | None = None
    fine: bool = False


def rough_log(value: Number) -> float:
    """The logarithm of a nonnegative float or ball, as a float, for choices that any value would prove."""
    if isinstance(value, float | int):
        return natural_log(value)
    if not value.is_finite():
        return math.inf
    return float(value.upper().log()) if value.upper() > 0 else -math.inf
