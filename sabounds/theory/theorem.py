"""A theorem as data, with its formulas as plain SymPy expressions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import sympy

from sabounds.model.errors import InputError
from sabounds.model.inputs import unknown, whole
from sabounds.numeric.arithmetic import Arithmetic, ball_precision
from sabounds.numeric.evaluate import Expression, Scope
from sabounds.numeric.mixed import is_exact
from sabounds.theory import display
from sabounds.theory.algebra import derivative, substitute
from sabounds.theory.evaluation import SMOOTHING, Evaluation, decide, evaluate, named_norm, read_values
from sabounds.theory.parts import Condition, Constant, Erratum, Input, Statement, Variant


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Theorem:
    """Inputs, constants defined level by level, conditions, statements and errata, each by name.

    `theorem["c1"]` is a plain SymPy expression, in symbols without assumptions.

    Examples
    --------
    >>> import sabounds as sb
    >>> theorem = sb.theorem("2.1")
    >>> theorem["theta"]
    D0/(8*D1*(D4 + 1))
    >>> theorem.subs(gamma=0.9, sigma=0.2, alpha=20).expand("m")
    5
    """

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
        """The exact inputs that are out of range or else the conditions that do not certainly hold."""
        outside = tuple(
            self.inputs[name]
            for name, value in scope.inputs.items()
            if name in self.inputs and is_exact(value) and not self.inputs[name].admits(value)
        )
        return outside or tuple(part for part in self.conditions.values() if not scope.holds(part.relation))

    def _formula(self, formula: str | Expression) -> Expression:
        if isinstance(formula, str):
            return self[formula]
        if not isinstance(formula, sympy.Basic):
            raise InputError(f"expected a name or a SymPy expression, not {type(formula).__name__}")
        return formula

    def needed(self, name: str | None = None) -> tuple[str, ...]:
        """The names that a formula rests on, nearest level first; by default, those of the whole theorem."""
        if name is None:
            relations = [part.relation for part in self.conditions.values()]
            found = _names(*(self[each] for each in self.statements), *relations)
            found += [each for each in (*self.constants, *self.inputs) if each in self.own - set(found)]
        else:
            found = _names(self[name])
        for each in found:
            if part := self.constants.get(each) or self.statements.get(each):
                found += [below for below in _names(part.expression, part.when) if below not in found]
        return tuple(found)

    def expand(
        self, formula: str | Expression, levels: int | None = None, *, keep: tuple[str, ...] = ()
    ) -> Expression:
        """Put definitions for constants, `levels` times or down to the inputs. Those in `keep` stay."""
        expression = self._formula(formula)
        depth = len(self.definitions) if levels is None else whole("levels", levels)
        for name in keep:
            self[name]

        @cache
        def expanded(expression: Expression, depth: int) -> Expression:
            names = [name for name in _names(expression) if name in self.definitions and name not in keep]
            below = depth if levels is None else depth - 1
            return substitute(expression, {name: expanded(self[name], below) for name in names if depth})

        return expanded(expression, depth)

    def diff(self, formula: str | Expression, name: str) -> Expression:
        """The derivative with respect to an input or constant, through every constant that depends on it.

        Whole numbers such as m are held fixed, so the result is right wherever they do not jump.
        """
        if str(name) not in self.inputs and str(name) not in self.constants:
            raise InputError(unknown("input", str(name), self.inputs))
        symbol = sympy.Symbol(str(name))

        @cache
        def total(expression: Expression) -> Expression:
            inner = [each for each in _names(expression) if each in self.definitions and each != symbol.name]
            slopes = [(sympy.Symbol(each), total(self[each])) for each in inner]
            chain = (derivative(expression, each) * slope for each, slope in slopes if slope != 0)
            return sympy.Add(derivative(expression, symbol), *chain)

        return total(self._formula(formula))

    def subs(self, /, **values: Any) -> "Theorem":
        """The theorem with numbers or SymPy expressions put for some names. Settled cases are dropped."""
        if norm := named_norm(self, values):
            from sabounds.theory.tables import norm_table

            table = norm_table().subs(**norm)
            given = {name: value for name, value in values.items() if name not in ("d", "p")}
            values = {name: table.expand(name).doit() for name in SMOOTHING} | given
        formulas = {name: value for name, value in values.items() if _is_formula(value)}
        exact = read_values(self, {name: value for name, value in values.items() if name not in formulas})
        for name in values:
            if name not in self.inputs and name not in self.constants:
                raise InputError(unknown("input", name, self.inputs))
            if name in formulas and any(
                each == name or (each in self.definitions and name in self.needed(each))
                for each in _names(formulas[name])
            ):
                raise InputError(f"the formula for {name} depends on {name}: use a new symbol")
        put = formulas | {name: sympy.sympify(value, strict=True) for name, value in exact.items()}
        fresh = [name for name in _names(*formulas.values()) if name not in self.definitions]
        with ball_precision() as ball:
            scope = Scope(ball, exact, {**self.definitions, **formulas})

            def rewritten(expression: Expression) -> Expression:
                return substitute(expression, put, lambda condition: decide(scope, condition))

            def kept(parts: Mapping[str, Any]) -> dict[str, Any]:
                truths = {name: decide(scope, part.when) for name, part in parts.items() if name not in put}
                return {
                    name: replace(
                        parts[name],
                        expression=rewritten(parts[name].expression),
                        when=sympy.true if truth else rewritten(parts[name].when),
                    )
                    for name, truth in truths.items()
                    if truth is not False
                }

            return replace(
                self,
                inputs={name: Input(name, "a symbol of your own") for name in fresh}
                | {name: spec for name, spec in self.inputs.items() if name not in put},
                constants=kept(self.constants),
                statements=kept(self.statements),
                conditions={
                    name: replace(part, relation=rewritten(part.relation))
                    for name, part in self.conditions.items()
                    if not decide(scope, part.relation)
                },
            )

    def evaluate(self, *, digits: int = 30, check: bool = True, **values: Any) -> Evaluation:
        """Every constant and statement that the values determine, as mpmath numbers.

        Decimals are read exactly. `d` and `p` may stand for L, l_cs and u_cs, by the table of norms. A
        failed condition raises ConditionError, unless `check` is false.
        """
        return evaluate(self, values, digits, check)

    def latex(self, name: str | None = None, *, where: bool = True) -> str:
        """The statements and conditions, or one formula, and then the constants that they need."""
        if name is not None:
            self[name]
        return display.latex(self, name, where)

    def to_dict(self) -> dict[str, Any]:
        return display.to_dict(self)

    def __repr__(self) -> str:
        return display.report(self).text()

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"


def _is_formula(value: object) -> bool:
    return isinstance(value, sympy.Basic) and not value.is_Rational and not value.is_Float


def _names(*expressions: Expression) -> list[str]:
    return list(dict.fromkeys(name for each in expressions for name in sorted(map(_name, each.free_symbols))))


def _name(symbol: Expression) -> str:
    return str(symbol.name)
