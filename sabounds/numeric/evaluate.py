"""SymPy expressions as fast functions over an `Arithmetic`.

Ints and Fractions stay exact through sums, products, small powers, rational roots, Max, Min and ceiling,
so that signs and ties are decided exactly where they can be. In BALL every result is an enclosure, and a
relation that the enclosures do not settle is undecided.

>>> import sympy
>>> from sabounds.numeric.arithmetic import FLOAT
>>> alpha, gamma, sigma, D = sympy.symbols("alpha gamma sigma D")
>>> inputs = {"alpha": 20, "gamma": Fraction("0.9"), "sigma": Fraction("0.2")}
>>> scope = Scope(FLOAT, inputs, {"D": sigma + gamma - 1})
>>> scope["D"], scope.value(sympy.ceiling(2 * alpha * D) + 1), scope.holds(D > 0)
(Fraction(1, 10), 5, True)
"""

import numbers
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

import sympy

from sabounds.numeric import mixed
from sabounds.numeric.arithmetic import Arithmetic, Number
from sabounds.numeric.mixed import Truth, Value

Expression: TypeAlias = Any
"""A SymPy expression or relation."""

_Compiled: TypeAlias = Callable[["Scope"], Any]

MAX_TERMS = 100_000
"""The longest Sum or Product that is written out."""


class MissingInputError(KeyError):
    """An expression needs a symbol that has neither a value nor a definition."""


class Scope(dict[str, Value]):
    """Values by name. A definition is evaluated when it is first needed, and once; an input overrides it.

    Outside an expression's domain FLOAT and mpmath raise ValueError or ArithmeticError, and BALL may
    instead give a ball that is not finite. Use a BALL scope inside `ball_precision`.
    """

    __slots__ = ("arithmetic", "definitions", "inputs")

    def __init__(
        self,
        arithmetic: Arithmetic,
        inputs: Mapping[str, Any],
        definitions: Mapping[str, Expression] | None = None,
    ) -> None:
        self.arithmetic, self.inputs, self.definitions = arithmetic, inputs, definitions or {}

    def __missing__(self, name: str) -> Value:
        if name in self.inputs:
            value = self.inputs[name]
            if type(value) is float:
                value = self.arithmetic.number(value)
            elif not mixed.is_exact(value):
                value = int(value) if isinstance(value, numbers.Integral) else self.arithmetic.number(value)
        elif name in self.definitions:
            value = _compile(self.definitions[name])(self)
        else:
            raise MissingInputError(name)
        self[name] = value
        return value

    def value(self, expression: Expression | str) -> Value:
        """The value of an expression or a name: an int or Fraction if it is known exactly."""
        return self[expression] if isinstance(expression, str) else _compile(expression)(self)

    def number(self, expression: Expression | str) -> Number:
        """The value of an expression or a name, always in the arithmetic's own type."""
        return mixed.inexact(self.arithmetic, self.value(expression))

    def holds(self, relation: Expression) -> Truth:
        """True, False, or None if enclosures leave it undecided."""
        truth: Truth = _compile(relation)(self)
        return truth

    def changed(self, **inputs: Any) -> "Scope":
        """A fresh scope in which these inputs have other values."""
        return Scope(self.arithmetic, {**self.inputs, **inputs}, self.definitions)


@lru_cache(maxsize=20_000, typed=True)
def _compile(node: Expression) -> _Compiled:
    node = sympy.sympify(node, strict=True)
    kind = type(node).__name__
    if node.is_Symbol:
        name = node.name
        return lambda scope: scope[name]
    if node.is_Rational or node.is_Float:
        ratio = sympy.Rational(node)
        literal = int(ratio.p) if ratio.q == 1 else Fraction(int(ratio.p), int(ratio.q))
        return lambda _: literal
    if kind in _CONSTANTS:
        return _CONSTANTS[kind]
    if node.is_Mul or (node.is_Pow and _is_negative_literal(node.exp)):
        return _quotient(sympy.Mul.make_args(node))
    if kind == "Piecewise":
        branches = [(_compile(value), _compile(condition)) for value, condition in node.args]
        return lambda scope: _piecewise(scope, branches)
    if kind in ("Sum", "Product"):
        return _series(node)
    if kind == "log" and node.args[0].is_Add and sympy.S.One in node.args[0].args:
        rest = _fold(mixed.add, [_compile(term) for term in node.args[0].args if term is not sympy.S.One])
        return lambda scope: mixed.log1p(scope.arithmetic, rest(scope))
    parts = [_compile(argument) for argument in node.args]
    if kind in ("And", "Or"):
        return lambda scope: _connective(scope, parts, decisive=kind == "Or")
    if kind in mixed.ASSOCIATIVE:
        return _fold(mixed.ASSOCIATIVE[kind], parts)
    if kind not in mixed.FUNCTIONS:
        raise NotImplementedError(f"cannot evaluate SymPy's {kind}")
    function = mixed.FUNCTIONS[kind]
    if len(parts) == 1:
        only = parts[0]
        return lambda scope: function(scope.arithmetic, only(scope))
    return _fold(function, parts)


_CONSTANTS: dict[str, _Compiled] = {
    "Exp1": lambda scope: mixed.exp(scope.arithmetic, 1),
    "Pi": lambda scope: 4 * mixed.FUNCTIONS["atan"](scope.arithmetic, 1),
    "Infinity": lambda scope: scope.arithmetic.number(float("inf")),
    "NegativeInfinity": lambda scope: scope.arithmetic.number(float("-inf")),
    "BooleanTrue": lambda _: True,
    "BooleanFalse": lambda _: False,
}


def _is_negative_literal(node: Expression) -> bool:
    return bool(node.is_Rational and node.p < 0)


def _fold(operation: Callable[..., Any], parts: list[_Compiled]) -> _Compiled:
    if len(parts) == 1:
        return parts[0]
    left, right = _fold(operation, parts[:-1]), parts[-1]
    return lambda scope: operation(scope.arithmetic, left(scope), right(scope))


def _quotient(factors: tuple[Expression, ...]) -> _Compiled:
    above, below = [], []
    for factor in factors:
        if factor.is_Pow and _is_negative_literal(factor.exp):
            base = _compile(factor.base)
            below.append(base if factor.exp.p == -1 == -factor.exp.q else
                         _fold(mixed.power, [base, _compile(-factor.exp)]))  # fmt: skip
        elif factor.is_Rational and factor.q != 1:
            above.append(_compile(factor.p))
            below.append(_compile(factor.q))
        else:
            above.append(_compile(factor))
    top = _fold(mixed.multiply, above or [_compile(1)])
    return _fold(mixed.divide, [top, _fold(mixed.multiply, below)]) if below else top


def _piecewise(scope: Scope, branches: list[tuple[_Compiled, _Compiled]]) -> Value:
    for index, (value, condition) in enumerate(branches):
        truth = condition(scope)
        if truth:
            return value(scope)
        if truth is None:
            either = value(scope), _piecewise(scope, branches[index + 1 :])
            return mixed.inexact(scope.arithmetic, either[0]).union(
                mixed.inexact(scope.arithmetic, either[1])
            )
    raise ValueError("no case of the formula applies")


def _connective(scope: Scope, parts: list[_Compiled], *, decisive: bool) -> Truth:
    result: Truth = not decisive
    for part in parts:
        truth = part(scope)
        if truth is decisive:
            return decisive
        if truth is None:
            result = None
    return result


def _series(node: Expression) -> _Compiled:
    *inner, (index, first, last) = node.limits
    term = _compile(node.func(node.function, *inner) if inner else node.function)
    operation, empty = (mixed.add, 0) if isinstance(node, sympy.Sum) else (mixed.multiply, 1)

    def total(scope: Scope) -> Value:
        start, stop = scope.value(first), scope.value(last)
        if not (mixed.is_exact(start) and mixed.is_exact(stop)) or stop - start >= MAX_TERMS:
            raise ValueError(f"a sum or product needs exact limits and at most {MAX_TERMS:,} terms")
        result: Value = empty
        for position in range(int(start), int(stop) + 1):
            value = mixed.inexact(scope.arithmetic, term(scope.changed(**{index.name: position})))
            result = operation(scope.arithmetic, result, value)
        return result

    return total
