"""A theorem as data, with its formulas as plain SymPy expressions."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sabounds.model.errors import InputError
from sabounds.model.inputs import unknown
from sabounds.numeric.arithmetic import Arithmetic
from sabounds.numeric.evaluate import Expression, Scope
from sabounds.numeric.mixed import is_exact
from sabounds.theory.parts import Condition, Constant, Erratum, Input, Statement, Variant


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Theorem:
    """Inputs, constants defined level by level, conditions, statements and errata, each by name."""

    id: str
    title: str
    source: str
    variant: Variant
    variants: tuple[Variant, ...]
    assumptions: tuple[str, ...]
    inputs: Mapping[str, Input]
    constants: Mapping[str, Constant]
    conditions: Mapping[str, Condition]
    statements: Mapping[str, Statement]
    errata: tuple[Erratum, ...]
    own: frozenset[str]

    @cached_property
    def definitions(self) -> Mapping[str, Expression]:
        """The expression of each constant and statement."""
        parts: list[Constant | Statement] = [*self.constants.values(), *self.statements.values()]
        return {part.name: part.expression for part in parts}

    def __getitem__(self, name: str) -> Expression:
        """The expression of a constant or statement, in terms of the level below."""
        if name not in self.definitions:
            raise InputError(unknown("formula", str(name), self.definitions))
        return self.definitions[name]

    def at(self, arithmetic: Arithmetic, /, **values: Any) -> Scope:
        """Fast, lazy values of every name. Nothing is checked: see `unmet`."""
        return Scope(arithmetic, values, self.definitions)

    def unmet(self, scope: Scope) -> tuple[Condition | Input, ...]:
        """The exact inputs that are out of range or, if none is, the conditions that fail or are undecided."""
        outside = tuple(
            self.inputs[name]
            for name, value in scope.inputs.items()
            if name in self.inputs and is_exact(value) and not self.inputs[name].admits(value)
        )
        return outside or tuple(part for part in self.conditions.values() if not scope.holds(part.relation))
