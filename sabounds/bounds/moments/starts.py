"""First guesses at a harmonic stepsize, from what a constant rate would achieve."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction

from sabounds.bounds.moments.recursion import Recursion
from sabounds.bounds.protocol import Proposal
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import WIDE, Number, natural_log
from sabounds.numeric.text import from_log

_SPEEDS = (1.2, 2.0, 4.0, 10.0)
"""Values of alpha times the rate of contraction: a low one suits the noise, a high one forgets the start."""

_LATE = 10**30
_LEAST_LOG_RATE = -5e4


def stepsizes(recursion_at: Callable[[Stepsize], Recursion], level: Fraction) -> Iterator[Stepsize]:
    """Harmonic stepsizes that start as high as is stable when Z is about `level`."""
    recursion = recursion_at(Stepsize(alpha=1, z=0))
    log_first = _largest_log_rate(lambda rate: _load(recursion_at, rate, level, floor=False) <= 0.5)
    log_speed = natural_log(recursion.slowest * recursion.gap)
    for speed in _SPEEDS:
        alpha = from_log(math.log(speed) - log_speed, 3)
        yield Stepsize(alpha=alpha, h=from_log(natural_log(alpha) - min(log_first, -0.01), 3))


def for_accuracy(recursion_at: Callable[[Stepsize], Recursion], start: Fraction, level: Fraction) -> Proposal:
    """The stepsize that promises to bring Z from `start` to `level` soonest, in the theorem's units."""
    log_last = _largest_log_rate(lambda rate: _load(recursion_at, rate, level, floor=True) <= 1)
    forgetting = max(0.0, natural_log(2 * start / level))
    proposals = []
    for speed, stepsize in zip(_SPEEDS, stepsizes(recursion_at, max(start, level)), strict=True):
        log_h = natural_log(stepsize.h)
        quiet = natural_log(stepsize.alpha) - log_last + math.log(2.6 * speed / (2 * speed - 1))
        end = from_log(max(quiet, log_h + max(0.1, forgetting / (0.75 * speed))), 4)
        proposals.append(Proposal(stepsize, math.ceil(end - stepsize.h)))
    return min(proposals, key=lambda proposal: proposal.steps)


def _load(
    recursion_at: Callable[[Stepsize], Recursion], rate: Fraction, level: Fraction, *, floor: bool
) -> Number:
    """The part of the pull that the noise takes at a constant rate; all of the noise if `floor`."""
    recursion, root, size = recursion_at(Stepsize(alpha=rate, z=0)), WIDE.number(level), WIDE.number(rate)
    drifts = filter(None, (recursion.drift(_LATE, size, root, lag) for lag in recursion.lags))
    return min(((d.gain(root) if floor else d.square) / d.pull for d in drifts), default=math.inf)


def _largest_log_rate(passes: Callable[[Fraction], bool]) -> float:
    high, low = 0.0, -8.0
    while low > _LEAST_LOG_RATE and not passes(from_log(low, 4)):
        high, low = low, 2 * low
    while high - low > 0.15:
        middle = (low + high) / 2
        low, high = (middle, high) if passes(from_log(middle, 4)) else (low, middle)
    return low
