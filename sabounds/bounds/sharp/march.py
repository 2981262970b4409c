"""Choosing blocks, and in each a size of noise that the radius it implies is consistent with."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from sabounds.bounds.sharp.certificate import MAX_BLOCKS, Leg
from sabounds.bounds.sharp.course import Course, Gauge, Position, rough_log
from sabounds.bounds.sharp.geometry import State
from sabounds.bounds.sharp.span import Span
from sabounds.model.errors import UnreachableError
from sabounds.numeric.arithmetic import FLOAT, natural_log
from sabounds.numeric.step_sums import advance
from sabounds.numeric.text import from_log

Widths: TypeAlias = Callable[[float], float]
"""From log(k + offset) to the width of the block that starts there."""

# In the log of the noise: what a block adds to its need, and by how much it may change in one block.
_PAD = 4e-4
_CHANGE = 0.07
# After this many blocks, that change has doubled. Balls are slower than floats.
_FLOAT_PATIENCE, _BALL_PATIENCE = 240, 60


@dataclass(slots=True)
class Crossing:
    leg: Leg
    span: Span
    top: State
    end: Position


class Marcher:
    def __init__(self, course: Course) -> None:
        self.course, stepsize = course, course.stepsize
        self._log_pull = natural_log((1 - course.noise.contraction) * stepsize.alpha)
        self._z = z = float(stepsize.z)
        relaxation = z * natural_log(stepsize.h) - self._log_pull
        scale = min(relaxation, natural_log(stepsize.h / stepsize.z)) if z else relaxation
        self.offset = max(1, round(from_log(max(0.0, scale))))
        self._log_h = natural_log(stepsize.h)

    def clock(self, time: int) -> float:
        return math.log(time + self.offset)

    def widths_towards(self, start: int, stop: int, *, growth: float = 0.4) -> Widths:
        """Short blocks at both ends: the start can matter for ever, and the end is what is asked about."""
        begin, end = self.clock(start), self.clock(stop)
        last = 0.07 if self.course.noise.slope else 0.04 if 0 < self._z < 1 else 0.3
        return lambda here: min(0.15 + growth * (here - begin), (last + growth * (end - here)) / (1 + growth))

    def _widest(self, here: float) -> float:
        """A polynomial rate needs short blocks while it falls about as fast as the error contracts."""
        if self._z in (0, 1) or (1 - self._z) * max(here, self._log_h) + self._log_pull > 2:
            return math.inf
        return 0.1 / (1 - self._z)

    def coast(self, position: Position, stop: int) -> tuple[list[Leg], Position]:
        """To `stop` at the base size of the noise, with no radius on the way."""
        course, widths, legs = self.course, self.widths_towards(position.time, stop), []
        time, state = position.time, position.state
        while time < stop:
            here = self.clock(time)
            end = min(stop, advance(time, self.offset, min(widths(here), self._widest(here))))
            if stop < 2**10 and self._log_pull - self._z * natural_log(time + course.stepsize.h) > -3:
                end = min(end, time + 1 + time // 32)  # A block's sums are loose where one step does much.
            time, state = end, course.geometry.step(state, course.span(time, end), course.base)[0]
            legs.append(Leg(end))
            _limit(len(legs))
        return legs, Position(time, state, course.arithmetic.number(math.inf) if legs else position.radius)

    def march(
        self,
        position: Position,
        stop: int | None,
        widths: Widths,
        gauge: Callable[[float, float], Gauge],
        *,
        precise_end: bool = False,
    ) -> Iterator[Crossing]:
        """Blocks up to `stop`. `gauge` gets the clock at a block's two ends.

        Blocks shrink while the noise changes fast, but less and less, so that their number stays small.
        """
        course, count, limit = self.course, 0, math.inf
        patience = _FLOAT_PATIENCE if course.arithmetic is FLOAT else _BALL_PATIENCE
        while stop is None or position.time < stop:
            here = self.clock(position.time)
            allowed = _CHANGE * (1 + (count / patience) ** 2 + (count / (3 * patience)) ** 24)
            if precise_end and stop is not None:
                allowed *= min(1.0, 0.08 * (1 + self.clock(stop) - here))
            width = min(widths(here), self._widest(here), limit)
            before = rough_log(course.size(position.radius))
            while True:
                end = advance(position.time, self.offset, width)
                end = end if stop is None else min(stop, end)
                span = course.span(position.time, end)
                crossing = self.settle(position, span, gauge(here, self.clock(end)), before)
                change = self._change(position, crossing, before) if crossing else math.inf
                if crossing and (change < 2 * allowed or end == position.time + 1):
                    break
                width = min(width, self.clock(end) - here or width) * max(0.25, min(0.7, allowed / change))
            limit = width * min(3.0, allowed / (change + 1e-9)) if course.noise.slope else math.inf
            limit = max(limit, 0.5 * width, math.exp(-min(here, 600)))
            position, count = crossing.end, count + 1
            _limit(count)
            yield crossing

    def _change(self, position: Position, crossing: Crossing, before: float) -> float:
        """By how much the log of the noise moved in the block."""
        course = self.course
        if not course.noise.slope:
            return 0.0
        size = course.size(crossing.end.radius)
        faded = float(course.slope * (position.state[0] - crossing.end.state[0]) / size)
        moved = rough_log(size) - before
        return max(moved, -moved / 2, -math.log(max(1e-9, 1 - faded)) / 1.5)

    def settle(self, position: Position, span: Span, gauge: Gauge, log_guess: float) -> Crossing | None:
        """The crossing with about the least consistent noise; None if the block is too long to have one."""
        course, arithmetic = self.course, self.course.arithmetic
        level = gauge.level if gauge.order is None else None
        if not course.noise.slope:
            end, top = course.cross(position, span, course.base, gauge)
            return Crossing(Leg(span.hi, None, level, gauge.fine), span, top, end)
        if not abs(log_guess) < 1e5:
            raise UnreachableError("the bound on the error overflows: start with a smaller learning rate")
        best, previous, log_size = None, None, log_guess + _PAD
        for _ in range(8):
            end, top = course.cross(position, span, arithmetic.exp(arithmetic.number(log_size)), gauge)
            needed = rough_log(course.fed(position, end))
            spare = log_size - needed
            if spare > _PAD / 100:
                best = Crossing(Leg(span.hi, log_size, level, gauge.fine), span, top, end)
                if spare < 8 * _PAD:
                    break
            elif best or not needed < math.inf:
                break
            # The log of the need is convex in the log of the size, and its slope is below 1 at the root.
            slope = 0.0 if previous is None else (needed - previous[1]) / (log_size - previous[0])
            previous, log_size = (log_size, needed), needed + _PAD
            if spare <= _PAD / 100:
                log_size -= spare * (0.15 if slope == 0 else 1.1 / (1 - min(slope, 0.9)) - 1)
        return best


def _limit(count: int) -> None:
    if count > MAX_BLOCKS // 4:
        raise UnreachableError("the bound needs too many blocks: start with a smaller learning rate")
