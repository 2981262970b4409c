"""Users' SymPy expressions as terms, and back. Text is never parsed."""

import numbers
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple, TypeAlias

import sympy as sp
from sympy.core.function import AppliedUndef

from sabounds.model.errors import InputError
from sabounds.proofs import terms as t
from sabounds.proofs.terms import Name, Relation, Term

Expression: TypeAlias = Any
"""A SymPy expression, or a Python number."""

Bindings: TypeAlias = Mapping[sp.Symbol, Term]
"""The values of the symbols that a Sum, a Product or a Subs binds."""

MAX_NODES = 20_000
MAX_DEPTH = 60
MAX_FLOAT_DIGITS = 12
MAX_DESCRIPTION = 300

SIGN_WORDS = {
    t.POSITIVE: "positive", t.NONNEGATIVE: "nonnegative", t.NEGATIVE: "negative",
    t.NONPOSITIVE: "nonpositive", t.NONZERO: "nonzero", t.NULL: "zero",
}  # fmt: skip
_OPERATIONS = {
    sp.Add: "add", sp.Mul: "mul", sp.Pow: "pow", sp.exp: "exp", sp.log: "log", sp.Abs: "abs",
    sp.Max: "max", sp.Min: "min", sp.floor: "floor", sp.Sum: "sum", sp.Product: "product",
}  # fmt: skip
_CLASSES = {op: kind for kind, op in _OPERATIONS.items()}
_SPELLINGS = {
    "=": "=",
    "==": "=",
    "<=": "<=",
    "<": "<",
    ">=": ">=",
    ">": ">",
    "!=": "!=",
    "≤": "<=",
    "≥": ">=",
}


def operator(text: object) -> str:
    """The standard spelling of a comparison."""
    if not isinstance(text, str) or text not in _SPELLINGS:
        raise InputError(
            f'expected "=", "<=", "<", ">=", ">" or "!=" between two sides, not {str(text)[:40]!r}'
        )
    return _SPELLINGS[text]


def expression(value: Expression) -> sp.Expr:
    """`value` as a SymPy expression."""
    if isinstance(value, sp.Expr):
        return value
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return sp.Rational(int(value.numerator), int(value.denominator))
    if isinstance(value, float):
        return sp.Float(value)
    raise InputError(
        f"a side must be a SymPy expression or a number, not {type(value).__name__}: "
        "text is never evaluated, so build it from sympy.symbols"
    )


class Comparison(NamedTuple):
    """`left op right` as the user wrote it. SymPy's own relations may evaluate themselves away."""

    left: sp.Expr
    op: str
    right: sp.Expr

    def __str__(self) -> str:
        return f"{self.left} {self.op} {self.right}"


def comparison(statement: Any) -> Comparison:
    """Read a SymPy relation, or a triple (left, "<=", right)."""
    if isinstance(statement, sp.Rel):
        statement = statement.lhs, statement.rel_op, statement.rhs
    if isinstance(statement, tuple) and len(statement) == 3:
        return Comparison(expression(statement[0]), operator(statement[1]), expression(statement[2]))
    if isinstance(statement, bool) or statement is sp.true or statement is sp.false:
        raise InputError(
            f"the statement became {statement} before the checker saw it: "
            'write its sides apart, as in (left, "<=", right) or (left, "=", right)'
        )
    raise InputError(
        f'a statement is a SymPy relation or a triple (left, "<=", right), not {type(statement).__name__}; '
        "text is never evaluated"
    )


def to_term(value: Expression) -> Term:
    return Reader().term(expression(value), {})


class Reader:
    """Reads one statement. Subclasses give defined symbols a meaning and settle a Piecewise."""

    def __init__(self) -> None:
        self._count = 0

    def symbol(self, node: sp.Symbol, bound: Bindings, depth: int) -> Term:
        return symbol_term(node)

    def proves(self, claim: Relation) -> bool:
        return False

    def relation(self, statement: Comparison, bound: Bindings, depth: int = 0) -> Relation:
        left, op, right = statement
        first, second = self.term(left, bound, depth), self.term(right, bound, depth)
        return Relation(second, op.replace(">", "<"), first) if ">" in op else Relation(first, op, second)

    def term(self, node: sp.Basic, bound: Bindings, depth: int = 0) -> Term:
        self._count += 1
        if self._count > MAX_NODES or depth > MAX_DEPTH:
            raise InputError(
                f"the expression is past the limit of {MAX_NODES:,} nodes or {MAX_DEPTH} levels: "
                "name its parts with define()"
            )
        if isinstance(node, sp.Symbol):
            return bound[node] if node in bound else self.symbol(node, bound, depth + 1)
        if node.is_Atom:
            return _constant(node)
        if isinstance(node, sp.Sum | sp.Product):
            return self._series(node, node.limits, bound, depth + 1)
        if isinstance(node, sp.Subs):
            if not all(isinstance(variable, sp.Symbol) for variable in node.variables):
                raise InputError("Subs may replace only symbols")
            values = [self.term(value, bound, depth + 1) for value in node.point]
            return self.term(
                node.expr, {**bound, **dict(zip(node.variables, values, strict=True))}, depth + 1
            )
        if isinstance(node, sp.Piecewise):
            return self._piecewise(node, bound, depth + 1)
        known = (AppliedUndef, sp.ceiling, sp.cosh, sp.sinh, sp.tanh, sp.UnevaluatedExpr)
        if type(node) not in _OPERATIONS and not isinstance(node, known):
            raise InputError(
                f"the checker does not know {type(node).__name__}: use + - * / **, exp, log, sqrt, Abs, Max, "
                "Min, floor, ceiling, sinh, cosh, tanh, Sum, Product, Subs, Piecewise or a sympy.Function"
            )
        return _apply(node, tuple(self.term(arg, bound, depth + 1) for arg in node.args))

    def _series(self, node: sp.Basic, limits: Any, bound: Bindings, depth: int) -> Term:
        if not limits:
            return self.term(node.function, bound, depth)
        symbol, *ends = limits[-1]
        first, last = (self.term(end, bound, depth) for end in ends)
        if not (t.is_integer(first) and t.is_integer(last)):
            raise InputError(
                "the limits of a Sum or Product must be integers: declare them with integer=True"
            )
        # The index differs from every index that the body can still refer to.
        taken = set(t.nodes(bound.values()))
        index = next(i for n in count() if (i := t.variable(f"i_{n}", integer=True)) not in taken)
        body = self._series(node, limits[:-1], {**bound, symbol: index}, depth + 1)
        return Term(_OPERATIONS[type(node)], (body, index, first, last))

    def _piecewise(self, node: sp.Piecewise, bound: Bindings, depth: int) -> Term:
        for value, condition in node.args:
            if condition is sp.true:
                return self.term(value, bound, depth)
            case = (
                self.relation(comparison(condition), bound, depth) if isinstance(condition, sp.Rel) else None
            )
            if case and self.proves(case):
                return self.term(value, bound, depth)
            if not (case and self.proves(case.negation)):
                raise InputError(
                    f"the assumptions do not settle the case {str(condition)[:200]} of a Piecewise: "
                    "assume it, or its opposite, in a branch of the proof"
                )
        raise InputError("no case of a Piecewise applies under the assumptions")


def _apply(node: sp.Basic, args: tuple[Term, ...]) -> Term:
    if isinstance(node, AppliedUndef):
        return Term("call", args, _name(node.func.__name__, dict(node.func.default_assumptions)))
    if isinstance(node, sp.UnevaluatedExpr):
        return args[0]
    if isinstance(node, sp.ceiling):
        return t.ZERO - Term("floor", (t.ZERO - args[0],))
    if isinstance(node, sp.cosh | sp.sinh | sp.tanh):
        up, down, two = Term("exp", args), Term("exp", (t.ZERO - args[0],)), t.number(2)
        even, odd = (up + down) / two, (up - down) / two
        return {sp.cosh: even, sp.sinh: odd, sp.tanh: odd / even}[type(node)]
    if isinstance(node, sp.log) and len(args) == 2:
        return Term("log", args[:1]) / Term("log", args[1:])
    return Term(_OPERATIONS[type(node)], args)


def symbol_term(node: sp.Symbol) -> Term:
    mark = {f"dummy {node.dummy_index}": True} if node.is_Dummy else {}
    return Term("symbol", value=_name(node.name, {**node.assumptions0, **mark}))


def _constant(node: sp.Basic) -> Term:
    if node.is_Rational:
        return t.number(Fraction(node.p, node.q))
    if node.is_Float:
        return t.number(_decimal(node))
    if node is sp.E:
        return Term("exp", (t.ONE,))
    if node is sp.pi:
        return Term("pi")
    raise InputError(
        f"the expression contains {node}, which is not a real number that the checker knows: "
        "look for an infinite limit, a division by zero, or a root or logarithm of a negative number"
    )


def _decimal(node: sp.Float) -> Fraction:
    """A short Float is the decimal that was typed. A long one has been rounded, so its meaning is lost."""
    spelled = Decimal(repr(float(node))).normalize()
    exact = spelled.is_finite() and sp.Rational(float(node)) == sp.Rational(node)
    if not exact or len(spelled.as_tuple().digits) > MAX_FLOAT_DIGITS:
        raise InputError(
            f"the float {node} has been rounded: write sympy.Rational(1, 3) for 1/3, and sqrt(x) for x**0.5"
        )
    return Fraction(spelled)


def _name(text: str, declared: dict[str, bool | None]) -> Name:
    traits = {key: value for key, value in declared.items() if value is not None} | {"symbol": True}
    by_sign = {-1: "negative", 0: "zero", 1: "positive"}
    signs = frozenset(sign for sign, word in by_sign.items() if traits.get(word, True))
    if not signs or not all(traits.get(word, True) for word in ("real", "finite", "commutative")):
        raise InputError(
            f"{text[:40]!r} is declared not to be a real number: the checker works over the reals"
        )
    return Name(text, signs, traits.get("integer", False), tuple(sorted(traits.items())))


def to_sympy(term: Term) -> sp.Expr:
    """A SymPy expression that equals the term wherever the term is defined."""
    built: dict[Term, sp.Expr] = {}
    for node in t.nodes([term]):
        args = [built[arg] for arg in node.args]
        if node.op == "number":
            built[node] = sp.Rational(node.value.numerator, node.value.denominator)
        elif node.op == "symbol":
            built[node] = sp.Symbol(node.value.text, **_assumptions(node.value))
        elif node.op == "call":
            built[node] = sp.Function(node.value.text, **_assumptions(node.value))(*args)
        elif node.op in t.SERIES:
            built[node] = _CLASSES[node.op](args[0], tuple(args[1:]))
        else:
            built[node] = sp.pi if node.op == "pi" else _CLASSES[node.op](*args)
    return built[term]


def _assumptions(name: Name) -> dict[str, bool]:
    return dict.fromkeys(["integer" if name.integer else "real", SIGN_WORDS.get(name.signs, "real")], True)


@lru_cache(maxsize=1024)
def unusual_traits(name: Name) -> list[tuple[str, bool]]:
    """SymPy assumptions, such as even or prime, that say more than a sign and being an integer."""
    implied = sp.Symbol("x", **_assumptions(name)).assumptions0.keys() | {"symbol"}
    return [
        (key, value) for key, value in name.traits if key not in implied and hasattr(sp.S.One, f"is_{key}")
    ]


def describe(claim: Relation) -> str:
    return f"{to_sympy(claim.left)} {claim.op} {to_sympy(claim.right)}"[:MAX_DESCRIPTION]
