"""Decimal input read exactly, so that 0.9 + 0.1 - 1 is 0."""

import numbers
import re
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

Real: TypeAlias = int | float | str | Decimal | Fraction

MAX_EXPONENT = 100_000
"""Inputs lie between 1e-100000 and 1e100000 in size, and have at most this many digits."""

UNSIGNED_DECIMAL = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_DECIMAL = re.compile(rf"[+-]?{UNSIGNED_DECIMAL}")
_POWER_OF_TEN = re.compile(r"10(?:\^|\*\*)([+-]?[0-9]+)")
_GROUPED = re.compile(r"[0-9]{1,3}(?:(?:,[0-9]{3}){2,}|(?:_[0-9]{3})+)")


def exact(value: object) -> Fraction:
    """The rational that `value` spells. A float means its shortest decimal: 0.1 is 1/10.

    Text may be a decimal, a ratio such as 1/3, or a power such as 10^400. Raises ValueError with a
    clause that can follow the name of the quantity.
    """
    if isinstance(value, Fraction):
        return value
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        return Fraction(int(value))
    if isinstance(value, bool) or not isinstance(value, str | Decimal | numbers.Real):
        raise ValueError(f"must be a number, not {type(value).__name__}")
    top, slash, bottom = str(value).partition("/")
    if not slash:
        return _decimal(top)
    denominator = _decimal(bottom)
    if denominator == 0:
        raise ValueError("divides by zero")
    return _decimal(top) / denominator


def _decimal(text: str) -> Fraction:
    text = text.strip()
    if len(text) > MAX_EXPONENT:
        raise ValueError(f"is longer than the limit of {MAX_EXPONENT:,} digits")
    if power := _POWER_OF_TEN.fullmatch(text):
        text = f"1e{power[1]}"
    elif _GROUPED.fullmatch(text):
        text = text.replace(",", "").replace("_", "")
    if not _DECIMAL.fullmatch(text):
        raise ValueError(f"must be a finite number such as 0.25 or 1e-9, not {text[:40]!r}")
    # Checked before the conversion: Fraction("1e999999999") would fill the memory.
    exponent = text.lower().partition("e")[2].lstrip("+-0")
    if len(exponent) > 9 or abs(Decimal(text).adjusted()) > MAX_EXPONENT:
        raise ValueError(f"is outside the supported range, 1e-{MAX_EXPONENT} to 1e{MAX_EXPONENT}")
    return Fraction(Decimal(text))
