"""The search for a certificate: an envelope (E), moments (M), or moments and then a restart (R)."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from sabounds.bounds.sharp.certificate import Certificate, Leg, is_about_one_time, moment_at
from sabounds.bounds.sharp.course import Course, Gauge, Position, rough_log
from sabounds.bounds.sharp.later_times import hold
from sabounds.bounds.sharp.march import Marcher
from sabounds.model.errors import UnreachableError
from sabounds.model.promise import Promise
from sabounds.numeric.arithmetic import Number, natural_log
from sabounds.numeric.text import from_log

_ENVELOPE_SHARE = 0.1
_RESTART_SHARE = 0.25
# Levels are floats; this keeps their probabilities' sum certainly below delta.
_ROUNDING = 1e-8
# An envelope that swells by this many e-folds has lost to a restart.
_SWELLING = 6.0
# The last e-folds of time, whose radii decide the noise that the answer pays for.
_FINE = 3.0


@dataclass(frozen=True)
class Found:
    radius: Number
    certificate: Certificate
    source: str


class Search:
    def __init__(self, course: Course, steps: int, promise: Promise) -> None:
        self.course, self.steps, self.promise = course, steps, promise
        self.marcher, self.number = Marcher(course), course.arithmetic.number
        self.level = level_of(promise)
        self.one_time = is_about_one_time(course, steps, promise)

    def best(self) -> Found:
        if self.promise.moment is not None:
            return self._moment(max(2.0, math.nextafter(float(self.promise.moment), math.inf)
                                    if float(self.promise.moment) < self.promise.moment
                                    else float(self.promise.moment)))  # fmt: skip
        if not self.course.noise.slope:
            return self._onwards(self.course.start(), self.level)
        found = list(self._strategies())
        if not found:
            raise UnreachableError("the bound on the error overflows: start with a smaller learning rate")
        return min(found, key=lambda each: rough_log(each.radius))

    def _strategies(self) -> Iterator[Found]:
        course, calm = self.course, self._calm_time()
        waste = math.inf
        with suppress(UnreachableError):
            envelope = self._onwards(course.start(), self.level, may_swell=calm == 0)
            yield envelope
            coasted = self.marcher.coast(course.start(), self.steps)[1]
            least = course.geometry.radius(course.plain(coasted), self.number(self.level))
            waste = rough_log(envelope.radius) - rough_log(least) - (0 if self.one_time else 0.15)
        if calm and waste > 0.02:
            with suppress(UnreachableError):
                yield self._restart(min(calm, self.steps))
        if self.one_time and waste > 0.35:
            with suppress(UnreachableError):
                radius, certificate = self._markov(self.steps, self.level)
                yield Found(radius, certificate, "moments and Markov's inequality")

    def _calm_time(self) -> int:
        """When the rate has fallen so far that the noise no longer feeds on itself."""
        course, stepsize = self.course, self.course.stepsize
        log_rate = log_calm_rate(course, self.level)
        excess = natural_log(stepsize.alpha) - log_rate
        if excess <= float(stepsize.z) * natural_log(stepsize.h):
            return 0
        if excess >= float(stepsize.z) * natural_log(stepsize.h + self.steps + 1):
            return self.steps + 1
        return max(0, math.ceil(from_log(excess / float(stepsize.z)) - stepsize.h))

    def envelope(self, start: Position, level: float, *, may_swell: bool) -> tuple[list[Leg], Position]:
        """Radii for every step up to the last that together fail with probability at most exp(-level)."""
        course, marcher = self.course, self.marcher
        end = marcher.clock(self.steps)
        whole = math.log1p(end - marcher.clock(start.time))
        legs: list[Leg] = []
        position = start

        def gauge(here: float, there: float) -> Gauge:
            # Most of delta goes to the last few e-folds of time; a tenth is kept for very short blocks.
            share = math.log1p((there - here) / (1 + end - there)) / whole if whole > 1e-6 else 0
            return Gauge(
                level - math.log(0.9 * share + 0.1 / ((len(legs) + 1) * (len(legs) + 2))),
                None,
                end - there < _FINE,
            )

        ceiling = math.inf if may_swell else rough_log(course.size(start.radius)) + _SWELLING
        widths = marcher.widths_towards(start.time, self.steps)
        for crossing in marcher.march(start, self.steps, widths, gauge, precise_end=True):
            legs.append(crossing.leg)
            position = crossing.end
            if (crossing.leg.log_size or -math.inf) > ceiling:
                raise UnreachableError("the envelope swells")
        return legs, position

    def _onwards(self, start: Position, level: float, *, may_swell: bool = True) -> Found:
        course = self.course
        if course.noise.slope:
            legs, position = self.envelope(start, level - math.log(_ENVELOPE_SHARE), may_swell=may_swell)
            level, source = level - math.log1p(-_ENVELOPE_SHARE), "self-consistent envelope"
        else:
            legs, position = self.marcher.coast(start, self.steps)
            source = "martingale bound"
        certificate = Certificate(course.geometry_name, legs=legs)
        if self.one_time:
            certificate.last_level = level
            tail = course.geometry.radius(course.plain(position), self.number(level))
            return Found(tail if legs else position.radius, certificate, source)
        sequel = hold(self.marcher, position, self.promise.horizon, level)
        legs += sequel.legs
        certificate.last_level, certificate.log_trap = sequel.last_level, sequel.log_trap
        return Found(sequel.radius, certificate, source)

    def _restart(self, time: int) -> Found:
        radius, warm = self._markov(time, self.level - math.log(_RESTART_SHARE))
        found = self._onwards(self.course.start(time, radius), self.level - math.log1p(-_RESTART_SHARE))
        found.certificate.order, found.certificate.warmup = warm.order, warm.warmup
        found.certificate.restart_level = warm.restart_level
        return Found(found.radius, found.certificate, "moments, then a self-consistent envelope")

    def _warm_up(self, stop: int, order: float) -> tuple[Number, list[Leg]]:
        course, marcher = self.course, self.marcher
        if not course.noise.slope:
            legs, position = marcher.coast(course.start(), stop)
            return moment_at(course, position, self.number(order)), legs
        gauge, position, legs = Gauge(order=order), course.start(), []
        for crossing in marcher.march(position, stop, marcher.widths_towards(0, stop), lambda _, __: gauge):
            legs.append(crossing.leg)
            position = crossing.end
        return moment_at(course, position, self.number(order)), legs

    def _best_order(self, stop: int, level: float, least: float) -> tuple[Number, float, list[Leg]]:
        """The order that minimises the moment times exp(level / order), and that product."""

        @cache
        def attempt(order: float) -> tuple[Number, float, list[Leg]]:
            moment, legs = self._warm_up(stop, order)
            return moment * self.course.arithmetic.exp(self.number(level) / order), order, legs

        def cost(order: float) -> float:
            try:
                return rough_log(attempt(order)[0])
            except UnreachableError:
                return math.inf

        most = 2 * (level + float(self.course.geometry.log_functionals) - math.log(2)) + 1
        if most <= least + 1:
            return attempt(least)
        if level and not self._calm_time():
            return attempt(max(least, 0.8 * most))
        order = _least_on_ladder(cost, least, most)
        return attempt(order if level else min(order, least, key=cost))

    def _markov(self, stop: int, level: float) -> tuple[Number, Certificate]:
        radius, order, legs = self._best_order(stop, level, 2.0)
        return radius, Certificate(self.course.geometry_name, order, legs, level)

    def _moment(self, order: float) -> Found:
        radius, order, legs = self._best_order(self.steps, 0.0, order)
        return Found(radius, Certificate(self.course.geometry_name, order, legs), "moment recursion")


def _least_on_ladder(cost: Callable[[float], float], least: float, most: float) -> float:
    """About the minimiser of a cost with one valley, by halving the stride in the logarithm."""
    best = math.sqrt(least * most)
    ratio = math.sqrt(most / best)
    if cost(best) == math.inf:
        best = least
    while ratio > 1.1:
        for neighbour in (max(least, best / ratio), min(most, best * ratio)):
            if cost(neighbour) < cost(best):
                best = neighbour
                break
        ratio = math.sqrt(ratio)
    # Where the noise feeds on itself, the cost is steep and the lowest order can be far the best.
    return min(best, least, key=cost) if best < 1.25 * least else best


def level_of(promise: Promise) -> float:
    """log(1 / delta), rounded up; for a moment, the level at which tails are about as large."""
    if promise.delta is None:
        return float(promise.moment or 2) / 2 - 0.5
    return -natural_log(promise.delta) + _ROUNDING


def log_calm_rate(course: Course, level: float) -> float:
    """The log of the rate below which an envelope stays near the error's own scale."""
    noise = course.noise
    log_gap = natural_log(1 - noise.contraction)
    exponent = 5 + level + float(course.geometry.log_functionals)
    log_feedback = (
        math.log(2 * exponent) + 2 * natural_log(noise.slope) + 2 * rough_log(course.geometry.distortion)
    )
    log_feedback -= log_gap if course.geometry_name in ("hilbert", "smooth") else 2 * log_gap
    return -max(log_feedback, 0.0) - math.log1p(math.exp(-abs(log_feedback)))
