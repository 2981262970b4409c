"""Exact rational functions in numbered variables."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

from flint import fmpq, fmpq_mat, fmpq_mpoly_ctx

Polynomial: TypeAlias = Any
Powers: TypeAlias = tuple[tuple[int, int], ...]
"""The (variable, exponent) pairs of a monomial."""

_Value = TypeVar("_Value")

MAX_VARIABLES = 48
MAX_TERMS = 4000
_MAX_REMEMBERED = 5000

RING = fmpq_mpoly_ctx.get(("v", MAX_VARIABLES), "lex")
GENERATORS = RING.gens()


class TooLarge(Exception):
    """The polynomial engines give up."""


def _remembered(function: Callable[[Polynomial], _Value]) -> Callable[[Polynomial], _Value]:
    """FLINT's polynomials cannot be hashed, so they are looked up by their text."""
    memory: dict[str, _Value] = {}

    def lookup(polynomial: Polynomial) -> _Value:
        key = str(polynomial)
        if key not in memory:
            if len(memory) == _MAX_REMEMBERED:
                memory.clear()
            memory[key] = function(polynomial)
        return memory[key]

    return lookup


@_remembered
def variables(polynomial: Polynomial) -> tuple[int, ...]:
    return tuple(index for index, degree in enumerate(polynomial.degrees()) if degree > 0)


@_remembered
def monomials(polynomial: Polynomial) -> tuple[tuple[fmpq, Powers], ...]:
    present = variables(polynomial)
    return tuple(
        (coefficient, tuple((index, int(exponents[index])) for index in present if exponents[index]))
        for exponents, coefficient in polynomial.terms()
    )


@_remembered
def _factored(polynomial: Polynomial) -> Any:
    return polynomial.factor()


class Ratio:
    """top / bottom in lowest terms, with a monic bottom."""

    def __init__(self, top: Any, bottom: Any = 1) -> None:
        top, bottom = RING.constant(0) + top, RING.constant(0) + bottom
        if bottom.is_zero() or max(len(top), len(bottom)) > MAX_TERMS:
            raise TooLarge
        common = bottom if bottom.is_constant() else top.gcd(bottom) * bottom.leading_coefficient()
        self.top, self.bottom = top / common, bottom / common

    def __add__(self, other: "Ratio") -> "Ratio":
        if self.bottom == other.bottom:
            return Ratio(self.top + other.top, self.bottom)
        return Ratio(self.top * other.bottom + other.top * self.bottom, self.bottom * other.bottom)

    def __neg__(self) -> "Ratio":
        return Ratio(-self.top, self.bottom)

    def __sub__(self, other: "Ratio") -> "Ratio":
        return self + -other

    def __mul__(self, other: "Ratio") -> "Ratio":
        return Ratio(self.top * other.top, self.bottom * other.bottom)

    def __truediv__(self, other: "Ratio") -> "Ratio":
        return Ratio(self.top * other.bottom, self.bottom * other.top)

    def __pow__(self, exponent: int) -> "Ratio":
        result = Ratio(1)
        for _ in range(abs(exponent)):
            result = result * self if exponent > 0 else result / self
        return result

    @property
    def key(self) -> str:
        return f"{self.top}|{self.bottom}"

    @property
    def constant(self) -> fmpq | None:
        if not (self.top.is_constant() and self.bottom.is_constant()):
            return None
        return fmpq(0) if self.top.is_zero() else self.top.leading_coefficient()

    def factors(self) -> tuple[fmpq, list[tuple[Polynomial, int]]]:
        """A constant and irreducible factors, with negative multiplicities for the bottom."""
        (above, tops), (below, bottoms) = _factored(self.top), _factored(self.bottom)
        return above / below, [(f, int(n)) for f, n in tops] + [(f, -int(n)) for f, n in bottoms]

    def lowered(self, index: int, degree: int, value: "Ratio") -> "Ratio":
        """The same function, with `value` written for each `degree`-th power of a variable."""

        def lower(polynomial: Polynomial) -> Ratio:
            total, scale = Ratio(0), Ratio(1)
            while not polynomial.is_zero():
                polynomial, rest = divmod(polynomial, GENERATORS[index] ** degree)
                total, scale = total + Ratio(rest) * scale, scale * value
            return total

        if max(self.top.degrees()[index], self.bottom.degrees()[index]) < degree:
            return self
        return lower(self.top) / lower(self.bottom)


def combination(target: Ratio, basis: Sequence[Ratio]) -> list[fmpq] | None:
    """Rational weights with which the basis sums to the target, if there are any."""
    common = RING.constant(1)
    for ratio in (*basis, target):
        common *= ratio.bottom / ratio.bottom.gcd(common)
    columns = [dict((ratio.top * (common / ratio.bottom)).terms()) for ratio in (*basis, target)]
    rows = dict.fromkeys(monomial for column in columns for monomial in column)
    echelon, rank = fmpq_mat([[column.get(row, 0) for column in columns] for row in rows]).rref()
    weights = [fmpq(0)] * len(basis)
    for row in echelon.tolist()[:rank]:
        pivot = next(column for column, entry in enumerate(row) if entry)
        if pivot == len(basis):
            return None
        weights[pivot] = row[-1]
    return weights
