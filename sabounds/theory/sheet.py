"""Writing a theorem down. Nothing is built until somebody asks for that theorem.

>>> from sabounds.numeric.arithmetic import FLOAT
>>> @catalogued("demo", "The mean of k draws", source="folklore")
... def mean(variant):
...     sheet = Sheet()
...     sigma, k = sheet.input("sigma", "noise", at_least=0), sheet.input("k", "steps", whole=True)
...     v = sheet.define("v", sigma**2, "variance")
...     sheet.require("some steps", k >= 1)
...     sheet.state("mean_square", v / k, "in expectation")
...     return sheet
>>> scope = mean().at(FLOAT, sigma=2, k=8)
>>> scope.number("mean_square"), mean().unmet(scope)
(0.5, ())
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import sympy

from sabounds.numeric.evaluate import Expression
from sabounds.theory.parts import Condition, Constant, Erratum, Input, Statement, Variant
from sabounds.theory.theorem import Theorem


def largest(*terms: Expression | int) -> Expression:
    """Max, without the milliseconds that SymPy spends on comparing its arguments."""
    return sympy.Max(*terms, evaluate=False)


def least(*terms: Expression | int) -> Expression:
    """Min, as `largest`."""
    return sympy.Min(*terms, evaluate=False)


def cases(*branches: tuple[Expression | int, Expression | bool]) -> Expression:
    """Piecewise, without SymPy's slow simplification of the conditions."""
    return sympy.Piecewise(*branches, evaluate=False)


class Sheet:
    """Collects the parts of a theorem. `input`, `define` and `state` return the new symbol.

    A sheet inherits the inputs, constants, conditions and assumptions of its `base`, but no statements.
    Inherited quantities are displayed only where they are needed. Declaring a name again replaces it, so
    an inherited input can become a constant.
    """

    def __init__(self, base: "Sheet | Theorem | None" = None) -> None:
        self.inputs: dict[str, Input] = dict(base.inputs) if base else {}
        self.constants: dict[str, Constant] = dict(base.constants) if base else {}
        self.conditions: dict[str, Condition] = dict(base.conditions) if base else {}
        self.assumptions: tuple[str, ...] = base.assumptions if base else ()
        self.statements: dict[str, Statement] = {}
        self.own: set[str] = set()

    def symbols(self, names: str) -> Any:
        """The symbols of declared names, separated by spaces."""
        for name in names.split():
            if name not in self.inputs and name not in self.constants:
                raise KeyError(name)
        return sympy.symbols(names)

    def _declare(self, name: str) -> Expression:
        self.inputs.pop(name, None)
        self.constants.pop(name, None)
        self.own.add(name)
        return sympy.Symbol(name)

    def input(self, name: str, meaning: str, **details: Any) -> Expression:
        """A free symbol; `details` are the other fields of `Input`."""
        symbol = self._declare(name)
        self.inputs[name] = Input(name, meaning, **details)
        return symbol

    def define(self, name: str, expression: Expression, meaning: str = "", **details: Any) -> Expression:
        """A constant; `details` are the other fields of `Constant`."""
        symbol = self._declare(name)
        self.constants[name] = Constant(name, sympy.sympify(expression, strict=True), meaning, **details)
        return symbol

    def assume(self, *sentences: str) -> None:
        """Hypotheses in words, which no formula can check."""
        self.assumptions += sentences

    def require(self, name: str, relation: Expression, meaning: str = "") -> None:
        self.conditions[name] = Condition(name, relation, meaning)

    def state(self, name: str, expression: Expression, meaning: str, **details: Any) -> Expression:
        """A conclusion, by default a bound on err_k^2; `details` are the other fields of `Statement`."""
        self.statements[name] = Statement(name, sympy.sympify(expression, strict=True), meaning, **details)
        return self._declare(name)


@dataclass(frozen=True)
class Entry:
    """A line of the catalogue. Calling it builds the theorem, once for each variant."""

    id: str
    title: str
    source: str
    variants: tuple[Variant, ...]
    errata: tuple[Erratum, ...]
    aliases: tuple[str, ...]
    write: Callable[[Variant], Sheet] = field(repr=False)
    _built: dict[Variant, Theorem] = field(default_factory=dict, repr=False, compare=False)

    def __call__(self, variant: Variant = "corrected") -> Theorem:
        if variant not in self._built:
            if variant not in self.variants:
                raise KeyError(variant)
            sheet = self.write(variant)
            self._built[variant] = Theorem(
                id=self.id,
                title=self.title,
                source=self.source,
                variant=variant,
                variants=self.variants,
                assumptions=sheet.assumptions,
                inputs=sheet.inputs,
                constants=sheet.constants,
                conditions=sheet.conditions,
                statements=sheet.statements,
                errata=self.errata,
                own=frozenset(sheet.own),
            )
        return self._built[variant]


def catalogued(
    id: str,
    title: str,
    *,
    source: str,
    variants: tuple[Variant, ...] = ("corrected",),
    errata: tuple[Erratum, ...] = (),
    aliases: tuple[str, ...] = (),
) -> Callable[[Callable[[Variant], Sheet]], Entry]:
    """Decorate a function from a variant to its `Sheet`. A result of our own has the one default variant."""
    return lambda write: Entry(id, title, source, variants, errata, aliases, write)
