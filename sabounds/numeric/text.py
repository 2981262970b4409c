"""Rounding to significant digits, and numbers of any size as text."""

import decimal
import math
from decimal import Decimal
from fractions import Fraction
from typing import Literal, TypeAlias

from flint import fmpz

from sabounds.numeric.arithmetic import WIDE, Number, natural_log, upper_fraction

Direction: TypeAlias = Literal["up", "down", "nearest"]

_MODES = {"up": decimal.ROUND_CEILING, "down": decimal.ROUND_FLOOR, "nearest": decimal.ROUND_HALF_EVEN}


def _to_decimal(value: Number, digits: int, direction: Direction) -> Decimal:
    ratio = -upper_fraction(-value) if direction == "down" else upper_fraction(value)
    context = decimal.Context(digits, _MODES[direction], decimal.MIN_EMIN, decimal.MAX_EMAX)
    return context.divide(*(Decimal(integer_text(part)) for part in ratio.as_integer_ratio())).normalize(
        context
    )


def rounded(value: Number, digits: int, direction: Direction = "nearest") -> Fraction:
    """`value` (of any number type) as an exact decimal with `digits` significant digits."""
    return Fraction(_to_decimal(value, digits, direction))


def from_log(logarithm: float, digits: int = 12) -> Fraction:
    """exp(logarithm) as a decimal with `digits` significant digits, whatever its size."""
    decades = logarithm / math.log(10)
    shift = math.floor(decades) - digits + 1
    return round(10 ** (decades - shift)) * Fraction(10) ** shift


def _format(value: Decimal) -> str:
    return f"{value:f}" if -6 <= value.adjusted() < 10 else f"{value:e}".replace("e+", "e")


def short_text(value: Number, digits: int = 4, direction: Direction = "nearest") -> str:
    """A few digits for a sentence: 0.1235, 23000, 1.2e280."""
    return _format(_to_decimal(value, digits, direction))


def integer_text(value: int) -> str:
    """All digits. `str` refuses integers beyond 4,300 digits, and Decimal is slow there."""
    return str(fmpz(value))


def exact_text(value: Fraction | int) -> str:
    """Text that `exact` reads back to the same rational: a decimal if there is one, else a ratio."""
    digits = (value.numerator.bit_length() + 3 * value.denominator.bit_length()) // 3 + 2
    candidate = _to_decimal(value, digits, "nearest")
    if Fraction(candidate) == value:
        return _format(candidate)
    return f"{integer_text(value.numerator)}/{integer_text(value.denominator)}"


def count_text(count: int, direction: Direction = "up") -> str:
    """A number of steps for a sentence: 810,518 or 1.21e280."""
    return f"{count:,}" if count < 10**15 else short_text(count, 3, direction)


def log10(value: Number) -> float:
    """The decimal logarithm of a positive number of any size."""
    return natural_log(value) / math.log(10)


def as_float(value: Fraction) -> Number:
    """A float, or an mpmath number where a float would be 0 or infinite."""
    return float(value) if value == 0 or abs(natural_log(abs(value))) < 700 else WIDE.number(value)
