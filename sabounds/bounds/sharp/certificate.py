"""The free choices of a sharp bound, and their replay. Nothing else decides whether a claim holds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sabounds.bounds.protocol import Choices
from sabounds.bounds.sharp.course import Course, Gauge, Position
from sabounds.model.inputs import whole
from sabounds.model.promise import Promise
from sabounds.numeric.arithmetic import Number
from sabounds.numeric.text import integer_text

MAX_BLOCKS = 20_000


@dataclass(frozen=True, slots=True)
class Leg:
    """One block, up to the time `end`. `log_size` is of the noise assumed in it; None means its base size."""

    end: int
    log_size: float | None = None
    level: float | None = None
    """None in a block whose radius is not needed, or is a moment."""
    fine: bool = False


@dataclass
class Certificate:
    """An optional `warmup` of moments, which Markov's inequality turns into a new start, and then `legs`.

    A fixed-time claim ends with the tail at `last_level`. An endless one spends that level on being within
    half of exp(log_trap), from where section T keeps the error within the whole of it.
    """

    geometry: str
    order: float | None = None
    warmup: list[Leg] = field(default_factory=list)
    restart_level: float | None = None
    legs: list[Leg] = field(default_factory=list)
    last_level: float | None = None
    log_trap: float | None = None

    def to_choices(self) -> Choices:
        def rows(legs: Sequence[Leg]) -> list[list[Any]]:
            return [[integer_text(leg.end), leg.log_size, leg.level, leg.fine] for leg in legs]

        return {**vars(self), "warmup": rows(self.warmup), "legs": rows(self.legs)}

    @classmethod
    def from_choices(cls, choices: Choices) -> "Certificate":
        def legs(rows: Sequence[Any]) -> list[Leg]:
            if len(rows) > MAX_BLOCKS:
                raise ValueError("too many blocks")
            return [
                Leg(whole("end", end), _real(size), _real(level, 0), bool(fine))
                for end, size, level, fine in rows
            ]

        return cls(
            geometry=str(choices["geometry"]),
            order=_real(choices["order"], 2),
            warmup=legs(choices["warmup"]),
            restart_level=_real(choices["restart_level"], 0),
            legs=legs(choices["legs"]),
            last_level=_real(choices["last_level"], 0),
            log_trap=_real(choices["log_trap"]),
        )


def _real(value: Any, least: float = -1e15) -> float | None:
    if value is not None and not least <= value <= 1e15:
        raise ValueError("a choice is out of range")
    return None if value is None else float(value)


class Replay:
    """Walks a certificate. Raises ValueError wherever an inequality is not certain."""

    def __init__(self, course: Course, certificate: Certificate) -> None:
        self.course, self.certificate, self.arithmetic = course, certificate, course.arithmetic
        self.spent = self.arithmetic.number(0)

    def _spend(self, level: float | None) -> Number:
        exact = self.arithmetic.number(_given(level))
        self.spent += self.arithmetic.exp(-exact)
        return exact

    def _walk(self, position: Position, legs: Sequence[Leg], order: float | None) -> list[Position]:
        course, positions = self.course, [position]
        for leg in legs:
            _require(leg.end > position.time)
            span = course.span(position.time, leg.end)
            size = course.base
            if course.noise.slope:
                size = self.arithmetic.exp(self.arithmetic.number(_given(leg.log_size)))
            elif leg.level is None:
                state = course.geometry.step(position.state, span, size)[0]
                position = Position(leg.end, state, self.arithmetic.number(math.inf))
                positions.append(position)
                continue
            if order is None:
                self._spend(leg.level)
            after = course.cross(position, span, size, Gauge(leg.level or 0.0, order, leg.fine))[0]
            _require(not course.noise.slope or course.fed(position, after) <= size)
            positions.append(position := after)
        return positions

    def moment(self, steps: int, order: Number) -> Number:
        """The bound on the L^order norm after the warmup, which must last `steps`."""
        course, certificate = self.course, self.certificate
        own = self.arithmetic.number(_given(certificate.order))
        end = self._walk(course.start(), certificate.warmup, certificate.order)[-1]
        _require(end.time == steps and order <= own)
        return moment_at(course, end, own)

    def positions(self) -> list[Position]:
        """The start, which may be a restart, and the end of each leg."""
        course, certificate = self.course, self.certificate
        position = course.start()
        if certificate.order is not None:
            time = certificate.warmup[-1].end if certificate.warmup else 0
            markov = self.arithmetic.exp(self._spend(certificate.restart_level) / certificate.order)
            position = course.start(time, self.moment(time, 2) * markov)
        return self._walk(position, certificate.legs, None)

    def radii(self, steps: int, promise: Promise) -> list[Number]:
        """Radii whose largest is a bound that keeps the promise."""
        course, certificate = self.course, self.certificate
        if promise.moment is not None:
            return [self.moment(steps, self.arithmetic.number(promise.moment))]
        positions = self.positions()
        end = positions[-1]
        if is_about_one_time(course, steps, promise):
            _require(end.time == steps)
            radii = [end.radius if len(positions) == 1 else self._tail(end)]
        else:
            _require(positions[0].time <= steps < end.time)
            radii = [position.radius for position in positions if position.time > steps]
            if promise.horizon is None or end.time < promise.horizon:
                trap = self.arithmetic.exp(self.arithmetic.number(_given(certificate.log_trap)))
                _require(2 * self._tail(end) <= trap)
                self.spent += _given(escape_probability(course, end.time, trap))
                radii.append(trap)
        self.check_spending(promise)
        return radii

    def _tail(self, end: Position) -> Number:
        return self.course.geometry.radius(self.course.plain(end), self._spend(self.certificate.last_level))

    def check_spending(self, promise: Promise) -> None:
        _require(self.spent <= self.arithmetic.number(promise.delta))


def is_about_one_time(course: Course, steps: int, promise: Promise) -> bool:
    """Without noise the error never rises, so a bound at one time holds at all later ones."""
    return not promise.anytime or promise.horizon == steps or not course.noise.base


def moment_at(course: Course, end: Position, order: Number) -> Number:
    plain, geometry = course.plain(end), course.geometry
    if course.noise.slope:
        return course.arithmetic.minimum(end.radius, geometry.fed_back_moment(plain, order))
    sure_size = geometry.moment(plain, order)
    if not course.noise.bounded:
        return sure_size
    return course.arithmetic.minimum(sure_size, geometry.fed_back_moment(plain, order))


def escape_probability(course: Course, time: int, trap: Number) -> Number | None:
    """Section T's bound on ever leaving `trap` from within half of it; None if it does not apply."""
    from sabounds.theory.sharp.horizon import infinite_horizon

    theorem, stepsize = infinite_horizon(), course.stepsize
    scope = theorem.at(
        course.arithmetic,
        alpha=stepsize.alpha,
        h=stepsize.h,
        z=stepsize.z,
        T=time,
        gamma=course.noise.contraction,
        b=course.size(trap),
        eps=trap,
        log_N=course.geometry.log_functionals,
        kappa=course.geometry.distortion,
    )
    return None if theorem.unmet(scope) or not scope.number("exponent") < 0 else scope.number("probability")


def _require(certain: bool) -> None:
    if not certain:
        raise ValueError("an inequality of the certificate is not certain")


def _given(value: Number | None) -> Number:
    _require(value is not None)
    return value
