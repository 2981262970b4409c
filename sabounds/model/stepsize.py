"""The learning rate alpha / (k + h)^z, for k = 0, 1, 2, ..."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from sabounds.model.errors import InputError
from sabounds.model.inputs import real
from sabounds.numeric.arithmetic import FLOAT, WIDE, Arithmetic, Number, ball_precision, natural_log
from sabounds.numeric.exact import UNSIGNED_DECIMAL, Real
from sabounds.numeric.text import exact_text, from_log, rounded

_LARGEST_LOG_OFFSET = 100
_NUMBER = rf"{UNSIGNED_DECIMAL}|\({UNSIGNED_DECIMAL}/{UNSIGNED_DECIMAL}\)"
_SCHEDULE = re.compile(
    rf"(?P<alpha>{_NUMBER})/(?P<root>sqrt)?\((?:[kt]\+(?P<h>{_NUMBER})|(?P<h_first>{_NUMBER})\+[kt])\)"
    rf"(?(root)|(?:(?:\^|\*\*)(?P<z>{_NUMBER}))?)"
)


@dataclass(frozen=True, init=False)
class Stepsize:
    """The rate alpha / (k + h)^z that multiplies the user's own update at step k = 0, 1, ...

    The three numbers are exact rationals. A constant rate has z = 0. Calling it gives floats.

    >>> rate = Stepsize.parse("10/(k+40)")
    >>> rate(0), str(rate)
    (0.25, '10/(k + 40)')
    """

    alpha: Fraction
    h: Fraction
    z: Fraction

    def __init__(self, *, alpha: Real, h: Real = 1, z: Real = 1) -> None:
        exponent = real("the stepsize's exponent z", z, at_least=0, at_most=1)
        offset = real("the stepsize's offset h", h, above=0) if exponent else Fraction(1)
        object.__setattr__(self, "alpha", real("the stepsize's scale alpha", alpha, above=0))
        object.__setattr__(self, "h", offset)
        object.__setattr__(self, "z", exponent)

    @classmethod
    def parse(cls, value: "Stepsize | Real") -> "Stepsize":
        """Read `0.01`, `10/(k+17)` or `2/(k+5)^0.7`. The text is matched, never evaluated."""
        if isinstance(value, Stepsize):
            return value
        if not isinstance(value, str) or not re.search(r"[a-df-z(]", value.lower()):
            return cls(alpha=real("stepsize", value, above=0), z=0)
        match = _SCHEDULE.fullmatch(re.sub(r" ?([-+*/^()]) ?", r"\1", " ".join(value.lower().split())))
        if match is None:
            raise InputError(
                f"cannot read the stepsize {value[:60]!r}: write it as 0.01, 10/(k+17) or 2/(k+5)^0.7, "
                "with k counted from 0"
            )
        exponent = "0.5" if match["root"] else match["z"] or "1"
        offset = match["h"] or match["h_first"]
        return cls(alpha=match["alpha"].strip("()"), h=offset.strip("()"), z=exponent.strip("()"))

    @property
    def is_constant(self) -> bool:
        return self.z == 0

    def at(self, k: Number, arithmetic: Arithmetic) -> Number:
        """The rate at step k, in a given number type."""
        alpha, base = arithmetic.number(self.alpha), arithmetic.number(k) + arithmetic.number(self.h)
        if self.z == 1:
            return alpha / base
        return alpha / arithmetic.power(base, arithmetic.number(self.z)) if self.z else alpha

    def __call__(self, k: Any) -> Any:
        """The rate at step k as a float, or at an array of steps as an array."""
        if not isinstance(k, int | float):
            return float(self.alpha) / (k + float(self.h)) ** float(self.z)
        try:
            return self.at(k, FLOAT)
        except OverflowError:
            return float(self.at(k, WIDE))

    def starts_at_most(self, limit: Fraction | int) -> bool:
        """Whether the first rate, which is the largest, is certainly at most `limit`."""
        if self.z.denominator <= 100:
            return (self.alpha / limit) ** self.z.denominator <= self.h**self.z.numerator
        if self.h == 1:
            return self.alpha <= limit
        with ball_precision() as ball:
            return bool(self.at(0, ball) <= ball.number(limit))

    def capped(self, limit: Fraction) -> "Stepsize":
        """A nearby stepsize whose first rate is at most `limit`: by a larger h, if a moderate one does."""
        if natural_log(self.alpha / limit) < _LARGEST_LOG_OFFSET * self.z:
            h = from_log(natural_log(self.alpha / limit) / self.z + (0 if self.z == 1 else 1e-9))
            return Stepsize(alpha=self.alpha, h=rounded(h, 4, "up"), z=self.z)
        room = from_log(self.z * natural_log(self.h) - 1e-9) if self.z else 1
        return Stepsize(alpha=rounded(limit * room, 4, "down"), h=self.h, z=self.z)

    def scaled(self, factor: Fraction) -> "Stepsize":
        return self if factor == 1 else Stepsize(alpha=self.alpha * factor, h=self.h, z=self.z)

    def to_dict(self) -> dict[str, str]:
        return {"alpha": exact_text(self.alpha), "h": exact_text(self.h), "z": exact_text(self.z)}

    def __str__(self) -> str:
        if self.is_constant:
            return exact_text(self.alpha)
        alpha, h, z = (f"({text})" if "/" in text else text for text in self.to_dict().values())
        return f"{alpha}/(k + {h})" + ("" if self.z == 1 else f"^{z}")

    def __repr__(self) -> str:
        return f"Stepsize.parse({str(self)!r})"
