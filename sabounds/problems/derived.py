"""A constant derived from a problem, as `inspect` shows it."""

from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Derived:
    """`origin` says in one line what the constant is and where it comes from."""

    name: str
    value: Fraction | float | int
    origin: str
