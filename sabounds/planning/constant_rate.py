"""Constant learning rates: the noise floor, and the largest rate whose floor meets an accuracy."""

import math
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from sabounds.bounds.protocol import Method, Proposal
from sabounds.model.errors import ConditionError, UnreachableError
from sabounds.model.promise import Promise
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import natural_log
from sabounds.numeric.text import from_log, rounded, short_text
from sabounds.planning.inversion import least_passing, run_of
from sabounds.planning.tuner import Tuner

# At a rate just under the exact limit, the start would take for ever to fade below the room left.
_ROOM = 1e-3


def _forgetting_time(starts: Sequence[Proposal]) -> Fraction:
    """A sum of rates after which the start no longer matters: several times what a tuned plan uses."""
    times = [Fraction(0)]
    for start in starts:
        rate = start.stepsize
        growth = natural_log(1 + start.steps / rate.h) if rate.z else 0
        if rate.z == 1:
            times.append(rate.alpha * round(12 + 2 * growth))
        else:
            times.append(6 * rate.alpha * from_log(float(1 - rate.z) * natural_log(start.steps + 1), 3))
    return max(times)


def forgetting_steps(method: Method[Any], stepsize: Stepsize, promise: Promise, accuracy: Fraction) -> int:
    # A method that refuses constant rates does so here, before it is asked for costly proposals.
    with suppress(UnreachableError):
        method.estimate(run_of(stepsize, 1, promise))
    return math.ceil(_forgetting_time(method.proposals(promise, accuracy, None)) / stepsize.alpha) + 1


def largest_rate(
    methods: Sequence[Method[Any]], promise: Promise, accuracy: Fraction, steps: int | None = None
) -> Stepsize | None:
    """The largest constant rate found that meets the accuracy at `steps`, or else in the long run."""
    best = Fraction(0)
    for method in methods:
        with suppress(ConditionError, UnreachableError):
            rate = _largest_for(method, promise, accuracy, steps)
            best = max(best, rate or best)
    return Stepsize(alpha=best, z=0) if best else None


def _largest_for(
    method: Method[Any], promise: Promise, accuracy: Fraction, steps: int | None
) -> Fraction | None:
    # The paper's theorems need decaying rates, and their proposals are costly.
    starts = (
        () if method.family != "sharp" or method.tightens_paper else method.proposals(promise, accuracy, None)
    )
    if not starts:
        return None
    tuner, time = Tuner(method, promise, accuracy), _forgetting_time(starts)
    inside = time / (6 * ((starts[0].steps if steps is None else steps) + 1))
    if steps is not None:
        inside = tuner.least_radius(Stepsize(alpha=rounded(inside, 3), z=0), steps)[0].alpha

    def excess(rate: Fraction) -> float:
        if steps is None:
            return tuner.excess(Stepsize(alpha=rate, z=0), math.ceil(time / rate)) + _ROOM
        return tuner.excess(Stepsize(alpha=rate, z=0), steps) + 1e-5

    guess = -natural_log(inside)
    high = guess + (60 if steps is None else 0)
    found = least_passing(lambda x: excess(from_log(-x)), guess, guess - 200, high, 3e-4)
    if found is None:
        return None
    limit = from_log(-found)
    shortest = (rounded(limit, 3), rounded(limit, 3, "down"), limit)
    return next(rate for rate in shortest if rate == limit or excess(rate) <= 0)


def floor_refusal(
    methods: Sequence[Method[Any]], stepsize: Stepsize, promise: Promise, accuracy: Fraction
) -> UnreachableError | None:
    """The refusal of a constant rate, with its noise floor and the largest rate that works."""
    largest = largest_rate(methods, promise, accuracy)
    if largest is None or largest.alpha >= stepsize.alpha:
        return None
    floors = []
    for method in methods:
        with suppress(ConditionError, UnreachableError):
            steps = forgetting_steps(method, stepsize, promise, accuracy)
            floors.append(method.estimate(run_of(stepsize, steps, promise)).radius)
    floor = (
        f"has a noise floor of {short_text(min(floors), 3, 'up')},"
        if floors
        else "has no proved noise floor, or one"
    )
    return UnreachableError(
        f"the constant stepsize {stepsize} {floor} above the accuracy {short_text(accuracy)}: "
        f"the largest constant rate that is proved to work is {largest}"
    )
