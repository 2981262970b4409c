"""A bound at all times after a first one: the blocks, the share of delta in each, and section T's closure."""

import math
from dataclasses import dataclass

from sabounds.bounds.sharp.certificate import Leg, escape_probability
from sabounds.bounds.sharp.course import Gauge, Position, rough_log
from sabounds.bounds.sharp.march import Crossing, Marcher
from sabounds.model.errors import UnreachableError
from sabounds.numeric.arithmetic import Number
from sabounds.numeric.exact import MAX_EXPONENT

# Shares of delta, as levels: for all blocks far inside the radius, and for each part of the closure.
_FAR = math.log(200)
_CLOSURE = math.log(10_000)
_RESERVED = math.exp(-_FAR) + 2.01 * math.exp(-_CLOSURE)


@dataclass(frozen=True)
class Sequel:
    radius: Number
    legs: list[Leg]
    last_level: float | None
    log_trap: float | None


def hold(marcher: Marcher, position: Position, horizon: int | None, level: float) -> Sequel:
    """Radii from `position` on that together fail with probability at most exp(-level)."""
    course = marcher.course
    crossings, log_trap = _survey(marcher, position, horizon, level)
    levels = _shares(marcher, crossings, level)
    legs, radii = [], []
    for crossing, share in zip(crossings, levels, strict=True):
        if not course.noise.slope and share == crossing.leg.level:
            position = crossing.end
            legs.append(crossing.leg)
        else:
            gauge = Gauge(share, None, crossing.leg.fine or share < (crossing.leg.level or 0))
            again = marcher.settle(position, crossing.span, gauge, (crossing.leg.log_size or 0.0) - 4e-4)
            if again is None:
                raise UnreachableError("the error is not bounded at later steps: lower the learning rate")
            position = again.end
            legs.append(again.leg)
        radii.append(position.radius)
    radius = max(radii, key=rough_log)
    if log_trap is None:
        return Sequel(radius, legs, None, None)
    trap = course.arithmetic.exp(course.arithmetic.number(log_trap))
    return Sequel(course.arithmetic.maximum(radius, trap), legs, level + _CLOSURE, log_trap)


def _survey(
    marcher: Marcher, position: Position, horizon: int | None, level: float
) -> tuple[list[Crossing], float | None]:
    """Blocks at tiny shares of delta, up to the horizon or until section T takes over."""
    course, arithmetic = marcher.course, marcher.course.arithmetic
    begin, first = marcher.clock(position.time), 0.5 / (2 + level)
    crossings: list[Crossing] = []

    def gauge(_: float, __: float) -> Gauge:
        return Gauge(level + _FAR + math.log((len(crossings) + 1) * (len(crossings) + 2)))

    def width(here: float) -> float:
        gone = here - begin
        return first + (0.2 if gone < 15 * first else 0.6) * gone

    highest = -math.inf
    for crossing in marcher.march(position, horizon, width, gauge):
        crossings.append(crossing)
        reached = rough_log(crossing.end.radius)
        highest = max(highest, reached)
        if crossing.end.time.bit_length() > 3.3 * MAX_EXPONENT:
            raise UnreachableError("the bound does not close for ever at this learning rate: give a horizon")
        log_trap = highest - 1
        if reached < log_trap - 0.5 and not course.stepsize.is_constant and crossing.end.time != horizon:
            trap = arithmetic.exp(arithmetic.number(log_trap))
            last = course.geometry.radius(course.plain(crossing.end), arithmetic.number(level + _CLOSURE))
            escape = escape_probability(course, crossing.end.time, trap) if 2.2 * last < trap else None
            if escape is not None and rough_log(escape) < -level - _CLOSURE:
                return crossings, log_trap
    return crossings, None


def _shares(marcher: Marcher, crossings: list[Crossing], level: float) -> list[float]:
    """Levels that about equalise the largest radii, modelling each as linear in the root of its level."""
    course = marcher.course
    surveyed = [crossing.leg.level or 0.0 for crossing in crossings]

    def log_radius(crossing: Crossing, at: float) -> float:
        exact = course.arithmetic.number(at)
        return rough_log(course.geometry.block_radius(crossing.top, crossing.span, exact, True))

    logs = [rough_log(crossing.end.radius) for crossing in crossings]
    highest = max(range(len(logs)), key=logs.__getitem__)
    near = level + 1.5
    floor = min(log_radius(crossings[highest], near - 1.5), logs[highest])
    models = {}
    for index, crossing in enumerate(crossings):
        if logs[index] > floor:
            low, high = (math.exp(log_radius(crossing, at) - logs[highest]) for at in (near, near + 4))
            if high > low * (1 + 1e-12):
                models[index] = low, (math.sqrt(near + 4) - math.sqrt(near)) / (high - low)
    if not models:
        return surveyed

    def levels(radius: float) -> dict[int, float]:
        roots = {index: math.sqrt(near) + (radius - low) * rise for index, (low, rise) in models.items()}
        return {index: min(surveyed[index], max(0.0, root) ** 2) for index, root in roots.items()}

    def overspent(radius: float) -> float:
        total = sum(math.exp(min(600, level - share)) for share in levels(radius).values())
        return math.log(total / (1 - _RESERVED))

    low, high = 0.0, 2.0
    for _ in range(22):
        middle = (low + high) / 2
        low, high = (middle, high) if overspent(middle) > 0 else (low, middle)
    rest = overspent(high)
    chosen = {index: max(0.0, share + rest) + 1e-9 for index, share in levels(high).items()}
    return [min(share, chosen.get(index, share)) for index, share in enumerate(surveyed)]
