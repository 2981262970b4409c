"""Operations on values that are exact (int or Fraction) for as long as they can be.

Each takes the `Arithmetic` to fall back on. The tables at the end are keyed by SymPy's class names.
"""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeAlias

from flint import arb

from sabounds.numeric.arithmetic import FLOAT, WIDE, Arithmetic, Number, natural_log

Value: TypeAlias = Any
"""An int, a Fraction, or a number of the arithmetic in use."""
Truth: TypeAlias = bool | None
"""None is undecided, and never counts as true."""

_EXACT_POWER = 8
_EXACT_WHOLE = 2**48


def is_exact(value: Value) -> bool:
    return type(value) is int or type(value) is Fraction


def inexact(arithmetic: Arithmetic, value: Value) -> Number:
    return arithmetic.number(value) if type(value) is int or type(value) is Fraction else value


def _alike(arithmetic: Arithmetic, left: Value, right: Value) -> tuple[Value, Value]:
    if is_exact(left) and is_exact(right):
        return left, right
    return inexact(arithmetic, left), inexact(arithmetic, right)


def add(arithmetic: Arithmetic, left: Value, right: Value) -> Value:
    if type(left) is Fraction or type(right) is Fraction:
        left, right = _alike(arithmetic, left, right)
    return left + right


def multiply(arithmetic: Arithmetic, left: Value, right: Value) -> Value:
    if type(left) is Fraction or type(right) is Fraction:
        left, right = _alike(arithmetic, left, right)
    return left * right


def divide(arithmetic: Arithmetic, top: Value, bottom: Value) -> Value:
    if type(top) is Fraction or type(bottom) is Fraction:
        top, bottom = _alike(arithmetic, top, bottom)
    elif type(top) is int and type(bottom) is int:
        return Fraction(top, bottom)
    return top / bottom


def _real(value: Number) -> Number:
    if hasattr(value, "_mpc_"):
        raise ValueError("the value is not a real number")
    return value


def sqrt(arithmetic: Arithmetic, value: Value) -> Value:
    if is_exact(value):
        top, bottom = math.isqrt(value.numerator), math.isqrt(value.denominator)
        if top * top == value.numerator and bottom * bottom == value.denominator:
            return Fraction(top, bottom)
    return _real(arithmetic.sqrt(inexact(arithmetic, value)))


def power(arithmetic: Arithmetic, base: Value, exponent: Value) -> Value:
    if is_exact(exponent):
        if exponent.denominator == 1 and abs(exponent) <= _EXACT_POWER:
            whole = int(exponent)
            if whole < 0:
                return divide(arithmetic, 1, power(arithmetic, base, -whole))
            # Arb's own power of a ball that holds zero is not finite.
            return math.prod([base] * whole) if type(base) is arb else base**whole
        if exponent.denominator == 2 and exponent.numerator == 1:
            return sqrt(arithmetic, base)
    if is_exact(base) and (base == 1 or (base == 0 and exponent > 0)):
        return base
    return _real(arithmetic.power(inexact(arithmetic, base), inexact(arithmetic, exponent)))


def exp(arithmetic: Arithmetic, value: Value) -> Value:
    return 1 if is_exact(value) and not value else arithmetic.exp(inexact(arithmetic, value))


def log(arithmetic: Arithmetic, value: Value) -> Value:
    if not is_exact(value):
        return _real(arithmetic.log(value))
    if value <= 0:
        raise ValueError("the logarithm of a number that is not positive")
    if value < 2 and 2 * value > 1:
        return 0 if value == 1 else arithmetic.log1p(arithmetic.number(value - 1))
    return natural_log(value) if arithmetic is FLOAT else arithmetic.log(arithmetic.number(value))


def log1p(arithmetic: Arithmetic, value: Value) -> Value:
    return log(arithmetic, 1 + value) if is_exact(value) else _real(arithmetic.log1p(value))


def maximum(arithmetic: Arithmetic, left: Value, right: Value) -> Value:
    if at_most(arithmetic, left, right):
        return right
    if at_most(arithmetic, right, left):
        return left
    return arithmetic.maximum(*_alike(arithmetic, left, right))


def minimum(arithmetic: Arithmetic, left: Value, right: Value) -> Value:
    return -maximum(arithmetic, -left, -right)


def floor(arithmetic: Arithmetic, value: Value) -> Value:
    """An int where it is known; else an enclosure, or a number too large to have a fractional part."""
    if type(value) is arb:
        enclosure = value.floor()
        whole = enclosure.unique_fmpz() if abs(enclosure) < _EXACT_WHOLE else None
        return enclosure if whole is None else int(whole)
    if not hasattr(value, "_mpf_"):
        return math.floor(value)
    rounded = value.context.floor(value)
    return int(rounded) if value.context.mag(value) < value.context.prec else rounded


def _relation(holds: Callable[[Any, Any], Any], fails: Callable[[Any, Any], Any]) -> Callable[..., Truth]:
    def decide(arithmetic: Arithmetic, left: Value, right: Value) -> Truth:
        if type(left) is Fraction or type(right) is Fraction:
            left, right = _alike(arithmetic, left, right)
        return True if holds(left, right) else False if fails(left, right) else None

    return decide


at_most = _relation(operator.le, operator.gt)


def lambert_w(arithmetic: Arithmetic, value: Value, branch: int = 0) -> Number:
    number = inexact(arithmetic, value)
    if type(number) is arb:
        return number.lambertw(int(branch))
    wide = WIDE.number(number) if arithmetic is FLOAT else number
    return arithmetic.number(_real(wide.context.lambertw(wide, int(branch))))


def _special(in_mpmath: str, in_math_and_arb: str | None = None) -> Callable[[Arithmetic, Value], Number]:
    name = in_math_and_arb or in_mpmath

    def apply(arithmetic: Arithmetic, value: Value) -> Number:
        number = inexact(arithmetic, value)
        if type(number) is arb:
            return getattr(number, name)()
        if arithmetic is FLOAT:
            return getattr(math, name)(number)
        return _real(getattr(number.context, in_mpmath)(number))

    return apply


_PLAIN = ("expm1", "gamma", "erf", "erfc", "sinh", "cosh", "tanh", "atan")

ASSOCIATIVE: dict[str, Callable[..., Value]] = {"Add": add, "Max": maximum, "Min": minimum}
FUNCTIONS: dict[str, Callable[..., Value]] = {
    "Pow": power,
    "exp": exp,
    "log": log,
    "log1p": log1p,
    "LambertW": lambert_w,
    "floor": floor,
    "ceiling": lambda arithmetic, value: -floor(arithmetic, -value),
    "Abs": lambda _, value: abs(value),
    "loggamma": _special("loggamma", "lgamma"),
    **{name: _special(name) for name in _PLAIN},
    "LessThan": at_most,
    "StrictLessThan": _relation(operator.lt, operator.ge),
    "GreaterThan": _relation(operator.ge, operator.lt),
    "StrictGreaterThan": _relation(operator.gt, operator.le),
    "Equality": _relation(operator.eq, operator.ne),
    "Unequality": _relation(operator.ne, operator.eq),
    "Not": lambda _, truth: None if truth is None else not truth,
}
