"""Substitution and differentiation that leave SymPy's costly automatic simplification out."""

from collections.abc import Callable, Mapping
from functools import cache

import sympy
from sympy.core.relational import Relational
from sympy.functions.elementary.piecewise import ExprCondPair

from sabounds.numeric.evaluate import Expression
from sabounds.numeric.mixed import Truth

_COSTLY = (sympy.Max, sympy.Min, sympy.floor, sympy.ceiling, sympy.LambertW, Relational)
_LARGEST_EXACT_EXPONENT = 1000
_FLOAT_DIGITS = 50


def substitute(
    expression: Expression,
    values: Mapping[str, Expression],
    decide: Callable[[Expression], Truth] = lambda _: None,
) -> Expression:
    """Put values for symbols, by name. `decide` may settle the conditions of a Piecewise."""

    @cache
    def walk(node: Expression) -> Expression:
        if node.is_Symbol:
            return values.get(node.name, node)
        if not node.args:
            return node
        if isinstance(node, sympy.Piecewise):
            return piecewise(node)
        arguments = [walk(argument) for argument in node.args]
        return node if tuple(arguments) == node.args else _rebuild(node.func, arguments)

    def piecewise(node: Expression) -> Expression:
        branches = []
        for value, condition in node.args:
            truth = decide(condition)
            condition = walk(condition) if truth is None else sympy.sympify(truth)
            if condition is not sympy.false:
                branches.append((walk(value), condition))
            if condition is sympy.true:
                break
        if not branches:
            return sympy.nan
        return branches[0][0] if branches[0][1] is sympy.true else _piecewise(branches)

    return walk(expression)


def _piecewise(branches: list[tuple[Expression, Expression]]) -> Expression:
    # SymPy's constructor multiplies out any Piecewise inside a condition, whatever `evaluate` says.
    pairs = (sympy.Tuple.__new__(ExprCondPair, *branch) for branch in branches)
    return sympy.Basic.__new__(sympy.Piecewise, *pairs)


def _rebuild(function: type, arguments: list[Expression]) -> Expression:
    if issubclass(function, _COSTLY):
        return function(*arguments, evaluate=all(argument.is_Number for argument in arguments))
    if function in (sympy.Pow, sympy.exp):
        # SymPy would write out 2**m, and exp(m log 2), for any m.
        arguments[-1] = sympy.Add(*map(_rounded_if_long, sympy.Add.make_args(arguments[-1])))
    return function(*arguments)


def _rounded_if_long(term: Expression) -> Expression:
    factor, rest = term.as_coeff_Mul()
    is_long = factor.is_Rational and max(abs(factor.p), factor.q) > _LARGEST_EXACT_EXPONENT
    writes_out = rest == 1 or any(isinstance(part, sympy.log) for part in sympy.Mul.make_args(rest))
    return sympy.Float(factor, _FLOAT_DIGITS) * rest if is_long and writes_out else term


def derivative(expression: Expression, symbol: Expression) -> Expression:
    """The derivative away from jumps and corners: floors and ceilings count as constant."""

    @cache
    def slope(node: Expression) -> Expression:
        if not node.args:
            return sympy.Integer(node == symbol)
        if isinstance(node, sympy.floor | sympy.ceiling):
            return sympy.S.Zero
        if isinstance(node, sympy.Max | sympy.Min):
            order = sympy.Ge if isinstance(node, sympy.Max) else sympy.Le
            branches = [(term, order(term, node, evaluate=False)) for term in node.args[:-1]]
            return by_cases([*branches, (node.args[-1], True)])
        if isinstance(node, sympy.Piecewise):
            return by_cases(list(node.args))
        if isinstance(node, sympy.Sum | sympy.Product):
            return node.diff(symbol)
        # The chain rule on stand-ins keeps SymPy from inspecting large arguments.
        stand_ins = [part if part.is_Number else sympy.Symbol(f"#{i}") for i, part in enumerate(node.args)]
        outer, back = node.func(*stand_ins), {f"#{i}": part for i, part in enumerate(node.args)}
        moving = [(stand_in, slope(part)) for stand_in, part in zip(stand_ins, node.args, strict=True)]
        return sympy.Add(*(substitute(outer.diff(x), back) * rate for x, rate in moving if rate != 0))

    def by_cases(branches: list[tuple[Expression, Expression]]) -> Expression:
        slopes = [(slope(value), condition) for value, condition in branches]
        flat = all(rate == 0 for rate, _ in slopes)
        return sympy.S.Zero if flat else _piecewise(slopes)

    return slope(expression)
