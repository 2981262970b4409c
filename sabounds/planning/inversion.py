"""The least argument at which a bound is met. Only an argument that was itself checked is returned."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import Any

from sabounds.bounds.protocol import Method
from sabounds.model.errors import UnreachableError
from sabounds.model.promise import Promise, Run
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import natural_log
from sabounds.numeric.exact import MAX_EXPONENT
from sabounds.numeric.text import from_log
from sabounds.planning.claim import Claim, establish

HOPELESS = 1e9
"""The excess of a run with no finite bound. Finite, so that SciPy's searches can subtract it."""


def least_passing(
    excess: Callable[[float], float], guess: float, low: float, high: float, resolution: float
) -> float | None:
    """The least x in [low, high] found with excess(x) <= 0, or None.

    The excess may rise before it falls. The first stride assumes a slope of -1/2, as of a log radius
    against log steps; strides then at least double.
    """
    from scipy.optimize import brentq

    seen: dict[float, float] = {}

    def value(x: float) -> float:
        if x not in seen:
            # An exact zero would end Brent's search at once, though smaller x may pass too.
            seen[x] = max(-HOPELESS, min(HOPELESS, excess(x))) or -1e-300
        return seen[x]

    here = min(max(guess, low), high)
    passes = value(here) < 0
    stride = min(2.4 * abs(value(here)), 3.0) + 2 * resolution
    while True:
        if here == (low if passes else high):
            return here if passes else None
        there = max(here - stride, low) if passes else min(here + stride, high)
        if (value(there) < 0) != passes:
            break
        progress = abs(value(here)) - abs(value(there))
        predicted = 1.2 * stride * abs(value(there)) / progress if progress > 0 else 0
        here, stride = there, min(max(2 * stride, predicted), 8 * stride)
    brentq(value, here, there, xtol=resolution, disp=False)
    return min(x for x, found in seen.items() if found < 0)


def run_of(stepsize: Stepsize, steps: int, promise: Promise) -> Run:
    """A trial run. One that overshoots a finite horizon drags it along, so that searches stay smooth."""
    if promise.horizon is not None and promise.horizon < steps:
        promise = replace(promise, horizon=steps)
    return Run(stepsize, steps, promise)


def excess_of(method: Method[Any], run: Run, accuracy: Fraction) -> float:
    """A failed condition is raised; a run without a finite bound is merely hopeless."""
    try:
        excess = method.excess(run, accuracy)
    except (UnreachableError, OverflowError):
        return HOPELESS
    return max(excess, -HOPELESS) if excess < HOPELESS else HOPELESS


def steps_at(log_steps: float) -> int:
    """The inverse of log(1 + steps). Counts beyond 1e12 keep 9 significant digits."""
    return max(0, round(math.expm1(log_steps))) if log_steps < 27.6 else int(from_log(log_steps, 9))


def least_steps(
    method: Method[Any],
    stepsize: Stepsize,
    promise: Promise,
    accuracy: Fraction,
    *,
    guess: int,
    most: int | None = None,
    resolution: float = 0,
) -> int | None:
    """The fewest steps found at which the method's search meets the accuracy."""

    @cache
    def excess(steps: int) -> float:
        return excess_of(method, run_of(stepsize, steps, promise), accuracy)

    start = natural_log(guess + 1)
    reach = max(2 * start, method.effort.most_digits * math.log(10))
    high = min(reach, (MAX_EXPONENT - 1) * math.log(10)) if most is None else natural_log(most + 1)
    tolerance = max(resolution, method.effort.resolution)
    found = least_passing(lambda x: excess(steps_at(x)), start, 0.0, high, tolerance)
    return None if found is None else steps_at(found)


def settle(
    method: Method[Any], stepsize: Stepsize, promise: Promise, accuracy: Fraction, steps: int
) -> Claim | None:
    """Prove the accuracy at `steps`, or a little later if rounding stands in the way."""
    for attempt in range(14):
        try:
            if claim := establish(method, run_of(stepsize, steps, promise), accuracy):
                return claim
        except UnreachableError:
            pass
        growth = min(1.0, max(method.effort.resolution, 2e-6) * 3**attempt)
        steps = max(steps + 1, steps_at(natural_log(steps + 1) + growth))
    return None
