"""The choice of the moment's order p. A higher one sharpens a maximum or a tail, but feels more noise."""

import math
from collections.abc import Callable
from fractions import Fraction

from sabounds.model.moment_assumptions import MomentAssumptions
from sabounds.model.promise import Promise
from sabounds.numeric.arithmetic import natural_log
from sabounds.numeric.text import from_log


def least_order(given: MomentAssumptions, promise: Promise) -> Fraction:
    """The least order that the promise allows and at which the components still contract."""
    order = max(Fraction(2), promise.moment or Fraction(0))
    feedback = given.contraction * given.upper_ratio / given.lower_ratio
    if given.components == 1 or feedback == 0:
        return order
    gap = 1 - feedback
    log_decay = math.log(-natural_log(feedback)) if gap > Fraction(1, 10**6) else natural_log(gap)
    return max(order, from_log(math.log(1.001 * math.log(given.components)) - log_decay, 5))


def has_free_order(given: MomentAssumptions, promise: Promise) -> bool:
    return given.components > 1 or promise.delta is not None


def likely_surplus(given: MomentAssumptions, promise: Promise) -> float:
    """The logarithm of a guess at how far the best order lies above the least."""
    least = least_order(given, promise)
    odds = math.log(given.components) - (natural_log(promise.delta) if promise.delta else 0.0)
    contracting = least_order(given, Promise(moment=Fraction(2)))
    wanted = max(Fraction(2 * odds + 4 * promise.anytime), 3 * contracting if contracting > 2 else 0)
    return natural_log(max(wanted - least, least / 10))


def best_surplus(log_radius: Callable[[float], float], guess: float) -> float:
    """Close to the minimiser of a smooth function: a walk downhill, then the vertex of a parabola."""
    stride = 0.4
    points = [(x, log_radius(x)) for x in (guess - stride, guess, guess + stride)]
    for _ in range(6):
        (left, at_left), (middle, at_middle), (right, at_right) = points
        # On a plateau the order is too high for the noise, so the walk goes down.
        if at_left <= min(at_middle, at_right) + 1e-9:
            points = [(x := left - 1.5 * (middle - left), log_radius(x)), *points[:2]]
        elif at_right < at_middle:
            points = [*points[1:], (x := right + 1.5 * (right - middle), log_radius(x))]
        else:
            fall, rise = (at_left - at_middle) / (middle - left), (at_right - at_middle) / (right - middle)
            if not math.isfinite(fall + rise) or max(fall, rise) > 2:
                return middle
            return (left + middle) / 2 + (right - left) / 2 * fall / (fall + rise)
    return min(points, key=lambda point: point[1])[0]
