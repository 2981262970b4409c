"""What a theorem is made of. Symbols carry no assumptions, so `sympy.Symbol("alpha")` is the theorem's."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, TypeAlias

import sympy

from sabounds.numeric.evaluate import Expression

Variant: TypeAlias = Literal["corrected", "printed", "tight"]
ErratumClass: TypeAlias = Literal["FALSE", "GAP", "LOOSE", "TYPO", "OCR"]


@dataclass(frozen=True)
class Erratum:
    """A fault in the early version of arXiv:2303.15740. `kind` is its class.

    FALSE: a statement fails. GAP: a proof step fails, and the statement survives. LOOSE: valid but
    wasteful. TYPO: a slip whose meaning is clear. OCR: damage in the scanned text.
    """

    id: str
    kind: ErratumClass
    where: str
    finding: str
    fix: str


@dataclass(frozen=True)
class Input:
    """A free symbol and its range. `tex` replaces SymPy's rendering of the name."""

    name: str
    meaning: str
    tex: str | None = None
    above: Fraction | int | None = None
    at_least: Fraction | int | None = None
    below: Fraction | int | None = None
    at_most: Fraction | int | None = None
    whole: bool = False
    default: Fraction | int | None = None

    def admits(self, value: Fraction | int) -> bool:
        return not (
            (self.above is not None and value <= self.above)
            or (self.at_least is not None and value < self.at_least)
            or (self.below is not None and value >= self.below)
            or (self.at_most is not None and value > self.at_most)
            or (self.whole and value.denominator != 1)
        )


@dataclass(frozen=True)
class Constant:
    """A named expression in the inputs and other constants. It exists only where `when` holds."""

    name: str
    expression: Expression
    meaning: str = ""
    tex: str | None = None
    when: Expression = sympy.true


@dataclass(frozen=True)
class Condition:
    """A hypothesis that can be checked from the inputs."""

    name: str
    relation: Expression
    meaning: str = ""


@dataclass(frozen=True)
class Statement:
    """`left <= expression` (or another `sign`), in the sense that `meaning` gives, where `when` holds.

    `left` is LaTeX for the bounded quantity, and `left_text` is the same in plain text. The sign ~ reads
    "is of order".
    """

    name: str
    expression: Expression
    meaning: str
    left: str = r"\|x_k - x^*\|^2"
    left_text: str = "err_k^2"
    sign: Literal["<=", ">=", "=", "~"] = "<="
    when: Expression = sympy.true
