"""Floats derived from a model, turned into rationals on the safe side."""

import math
import sys
from fractions import Fraction

from sabounds.model.errors import ConditionError
from sabounds.numeric.arithmetic import ball_precision
from sabounds.numeric.text import rounded

MARGIN = 1e-9
"""The relative widening of a constant that was derived in floats."""

EPSILON = sys.float_info.epsilon
"""Twice the unit roundoff: a sum of n products errs by less than n EPSILON times the sum of their sizes."""


def above(value: float, margin: float = MARGIN) -> Fraction:
    """A short decimal above the nonnegative `value` by the relative margin."""
    if not math.isfinite(value):
        raise ConditionError("a constant of this problem overflows double precision: rescale the model")
    return rounded(float(value) * (1 + margin), 12, "up")


def below(value: float, margin: float = MARGIN) -> Fraction:
    """A short decimal below the nonnegative `value` by the relative margin."""
    return rounded(float(value) * (1 - margin), 12, "down")


def root_above(value: Fraction | int) -> Fraction:
    """A short decimal at least the square root, and equal to it if that is a small whole number."""
    with ball_precision() as ball:
        return rounded(ball.sqrt(ball.number(value)), 15, "up")


def power_of_two(size: float) -> float:
    """The least power of two above `size`, or 1 for 0: a unit to divide by without rounding."""
    return math.ldexp(1, math.frexp(size)[1])
