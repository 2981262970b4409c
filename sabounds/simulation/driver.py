"""The one compiled loop: it calls a rule, checks the envelope at every step and records errors.

A cheap upper bound on every lane's error screens each step. Only a lane that fails the screen has its
error worked out, by the code that also fills the checkpoints, so flags and errors always agree.
"""

import math
from typing import Any

import numpy as np
from numba import types

from sabounds.simulation.compilation import helper
from sabounds.simulation.lanes import LANES, Pointer, call_rule, larger, pointer, row, shifted
from sabounds.simulation.streams import STATE_WORDS

_ROUNDING = 1e-9
"""More than the relative error of a sum over all coordinates."""


@helper
def _error(path: Pointer, stride: int, solution: Pointer, dimension: int, p: float) -> float:
    """The l_p distance to the solution, scaled against overflow and underflow; inf after divergence."""
    top = 0.0
    for i in range(dimension):
        gap = abs(path[i * stride] - solution[i])
        if not gap < math.inf:
            return math.inf
        top = larger(gap, top)
    if p == math.inf or top == 0:
        return top
    total = 0.0
    for i in range(dimension):
        share = abs(path[i * stride] - solution[i]) / top
        total += share * share if p == 2 else share if p == 1 else share**p
    return top * (math.sqrt(total) if p == 2 else total ** (1 / p))


@helper
def _screen(x: Pointer, solution: Pointer, dimension: int, p: float, sizes: Pointer) -> None:
    """Per lane: the sup norm, the squared l2 norm (for any p >= 2) or the l1 norm (for any p < 2)."""
    for lane in range(LANES):
        sizes[lane] = 0.0
    for i in range(dimension):
        values, centre = row(x, i), solution[i]
        if p == math.inf:
            for lane in range(LANES):
                sizes[lane] = larger(abs(values[lane] - centre), sizes[lane])
        elif p >= 2:
            for lane in range(LANES):
                sizes[lane] += (values[lane] - centre) * (values[lane] - centre)
        else:
            for lane in range(LANES):
                sizes[lane] += abs(values[lane] - centre)


@helper
def _follow(before: Pointer, after: Pointer, p: float, sizes: Pointer) -> None:
    """Keep `sizes` above the sup norm, or the squared l2 norm, when one coordinate has moved."""
    if p == math.inf:
        for lane in range(LANES):
            sizes[lane] = larger(abs(after[lane]), sizes[lane])
    else:
        for lane in range(LANES):
            sizes[lane] = (sizes[lane] + after[lane] * after[lane]) * (1 + 1e-15) - before[lane] * before[
                lane
            ]


@helper
def _screen_limit(radius: float, p: float) -> float:
    """A size up to which the error is certainly within `radius`."""
    if p == math.inf:
        return radius
    if p < 2:
        return radius * (1 - _ROUNDING)
    return radius * radius * (1 - _ROUNDING) if 1e-140 < radius < 1e140 else -math.inf


def drive(
    rule: int,
    tables: Any,
    solution: Any,
    p: float,
    tabular: bool,
    x: Any,
    memory: Any,
    streams: Any,
    sizes: Any,
    crossed: Any,
    scratch: Any,
    first_step: int,
    rates: Any,
    radii: Any,
    marks: Any,
    errors: Any,
) -> None:
    """Take `len(rates)` steps in every block. `errors[block, m]` is filled after `marks[m]` of them."""
    centre, dimension, steps = pointer(solution), solution.shape[0], rates.shape[0]
    work, rate, radius_at, mark_at = pointer(scratch), pointer(rates), pointer(radii), pointer(marks)
    lane_stride, stride = (dimension, 1) if tabular else (1, LANES)
    for block in range(x.shape[0]):
        paths, kept = row(pointer(x), block * dimension), row(pointer(memory), block * memory.shape[1])
        words = row(pointer(streams), block * STATE_WORDS)
        size, out = row(pointer(sizes), block), row(pointer(crossed), block)
        # In one dimension the iterate is its own screen.
        watched, origin = (paths, centre[0]) if dimension == 1 else (size, 0.0)
        mark = 0
        for taken in range(steps + 1):
            if taken:
                step = first_step + taken - 1
                call_rule(rule, (paths, kept, words, work, pointer(tables), step, rate[taken - 1]))
                if tabular:
                    _follow(work, row(work, 1), p, size)

            radius = radius_at[taken]
            if radius < math.inf:
                if dimension > 1 and not tabular:
                    _screen(paths, centre, dimension, p, size)
                limit, suspects = _screen_limit(radius, p), 0
                for lane in range(LANES):
                    suspects |= 0 if abs(watched[lane] - origin) <= limit else ~out[lane]
                for lane in range(LANES if suspects else 0):
                    if not (abs(watched[lane] - origin) <= limit or out[lane]):
                        error = _error(shifted(paths, lane * lane_stride), stride, centre, dimension, p)
                        out[lane] = -1 if error > radius else 0
                        size[lane] = error if p == math.inf else error * error * (1 + _ROUNDING / 2)

            if mark < marks.shape[0] and mark_at[mark] == taken:
                record = row(pointer(errors), block * marks.shape[0] + mark)
                for lane in range(LANES):
                    record[lane] = _error(shifted(paths, lane * lane_stride), stride, centre, dimension, p)
                mark += 1


def _array(dtype: type, dimensions: int, readonly: bool = False) -> Any:
    return types.Array(getattr(types, np.dtype(dtype).name), dimensions, "C", readonly=readonly)


_REALS, _INTEGERS = _array(float, 1, readonly=True), _array(np.int64, 1, readonly=True)
DRIVE_SIGNATURE = types.void(
    *(types.int64, _INTEGERS, _REALS, types.float64, types.boolean),
    *(_array(float, 3), _array(np.int64, 3), _array(np.uint64, 3), _array(float, 2), _array(np.int64, 2)),
    *(_array(float, 2), types.int64, _REALS, _REALS, _INTEGERS, _array(float, 3)),
)
