"""Radii for a variable that is dominated by |mean + deviation Z|, with Z standard normal (section G)."""

import math

from sabounds.numeric import mixed
from sabounds.numeric.arithmetic import Arithmetic, Number

# Beyond it the cubic moment cancels badly in floats, and gains under 2%.
_HIGHEST_LEVEL = 100


def chernoff_quantile(arithmetic: Arithmetic, level: Number) -> Number:
    """In deviations from the mean, for a failure probability exp(-level)."""
    return arithmetic.sqrt(2 * (level + arithmetic.log(arithmetic.number(2))))


def cubic_moment(arithmetic: Arithmetic, x: Number) -> Number:
    """E (Z - x)_+^3."""
    pi = 4 * mixed.FUNCTIONS["atan"](arithmetic, 1)
    tail = mixed.FUNCTIONS["erfc"](arithmetic, x / arithmetic.sqrt(arithmetic.number(2))) / 2
    return (x * x + 2) * arithmetic.exp(-x * x / 2) / arithmetic.sqrt(2 * pi) - x * (x * x + 3) * tail


def cubic_quantile(arithmetic: Arithmetic, level: Number, offset: Number) -> Number:
    """As `chernoff_quantile`, from E (|x| - t)_+^3. `offset` is the mean over the deviation."""
    plain = chernoff_quantile(arithmetic, level)
    if not level < _HIGHEST_LEVEL:
        return plain
    offset = arithmetic.minimum(offset, arithmetic.number(3))
    # Any threshold is valid. This one is within 0.2% of the best where the level exceeds 4.
    square = 2 * (float(level) + math.log1p(math.exp(-5 * float(offset))))
    threshold = arithmetic.number(math.sqrt(max(0.0, square - 3.7 - math.log(1 + square), square / 4 - 0.8)))
    beyond = cubic_moment(arithmetic, threshold) + cubic_moment(arithmetic, threshold + 2 * offset)
    return arithmetic.minimum(plain, threshold + arithmetic.exp((arithmetic.log(beyond) + level) / 3))
