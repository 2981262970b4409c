"""Three number types behind one interface, so that each recursion is written once.

FLOAT is for searches, WIDE (mpmath) for searches outside the range of a double, and BALL (Arb) for
certificates. In BALL, `a <= b` is True only if that is certain, and `not a <= b` proves nothing.
"""

import math
import operator
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any, TypeAlias

import flint
import mpmath
from flint import arb, fmpq

from sabounds.numeric.exact import MAX_EXPONENT

Number: TypeAlias = Any
"""A float, an mpmath number or an Arb ball, according to the arithmetic in use."""


@dataclass(frozen=True)
class Arithmetic:
    """The functions of one number type. `number` converts an int, a float or a Fraction."""

    name: str
    number: Callable[[Any], Number]
    exp: Callable[[Number], Number]
    expm1: Callable[[Number], Number]
    log: Callable[[Number], Number]
    log1p: Callable[[Number], Number]
    sqrt: Callable[[Number], Number]
    power: Callable[[Number, Number], Number]
    maximum: Callable[[Number, Number], Number]
    minimum: Callable[[Number, Number], Number]


@cache
def mp_context(digits: int) -> Any:
    """A private mpmath context, so that the user's global precision is neither read nor changed."""
    context = mpmath.MPContext()
    context.dps = digits
    return context


@cache
def with_digits(digits: int) -> Arithmetic:
    """mpmath arithmetic at a given number of decimal digits."""
    mp = mp_context(digits)

    def number(value: Any) -> Number:
        if isinstance(value, Fraction):
            return mp.mpf(value.numerator) / value.denominator
        return mp.mpf(value)

    return Arithmetic(
        f"mpmath-{digits}", number, mp.exp, mp.expm1, mp.log, mp.log1p, mp.sqrt, mp.power, max, min
    )


def _ball(value: Any) -> arb:
    if isinstance(value, Fraction):
        return arb(fmpq(value.numerator, value.denominator))
    return arb(value)


def _ball_sqrt(value: arb) -> arb:
    """The root of a quantity known to be nonnegative, whose ball may still reach below zero."""
    return value.sqrt() if value < 0 else value.nonnegative_part().sqrt()


FLOAT = Arithmetic("float", float, math.exp, math.expm1, math.log, math.log1p, math.sqrt, math.pow, max, min)
WIDE = with_digits(30)
BALL = Arithmetic(
    "arb", _ball, arb.exp, arb.expm1, arb.log, arb.log1p, _ball_sqrt, operator.pow, arb.max, arb.min
)

_PRECISION_LOCK = threading.RLock()


@contextmanager
def ball_precision(bits: int = 128) -> Iterator[Arithmetic]:
    """BALL at a given precision. Arb's precision is global, so it is locked and then restored."""
    with _PRECISION_LOCK, flint.ctx.workprec(bits):
        yield BALL


_LARGEST_BITS = 4 * MAX_EXPONENT


def upper_fraction(value: Number) -> Fraction:
    """A rational at least `value` (a ball's upper end), equal to it unless it is unimaginably small.

    Raises OverflowError if the value is not finite or has too many digits to write down.
    """
    if isinstance(value, int | Fraction):
        return Fraction(value)
    if isinstance(value, arb):
        if not value.is_finite():
            raise OverflowError("the enclosure is not finite")
        mantissa, exponent = (int(part) for part in value.upper().man_exp())
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise OverflowError("the value is not finite")
        return Fraction(value)
    else:
        if not mpmath.isfinite(value):
            raise OverflowError("the value is not finite")
        sign, mantissa, exponent, _ = value._mpf_
        mantissa, exponent = int(-mantissa if sign else mantissa), int(exponent)
    size = exponent + mantissa.bit_length()
    if size > _LARGEST_BITS:
        raise OverflowError("the value is too large to write down")
    if size < -_LARGEST_BITS:
        return Fraction(int(mantissa > 0), 2**_LARGEST_BITS)
    return mantissa * Fraction(2) ** exponent


def natural_log(value: Number) -> float:
    """The logarithm of a nonnegative int, Fraction, float or mpmath number of any size, as a float."""
    if value == 0:
        return -math.inf
    if isinstance(value, Fraction):
        return math.log(value.numerator) - math.log(value.denominator)
    return math.log(value) if isinstance(value, int | float) else float(WIDE.log(value))
