"""Real-valued terms that are never simplified, so that no condition of definedness can get lost."""

import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple, TypeAlias

Signs: TypeAlias = frozenset[int]
"""The signs that a quantity may have."""

ANY: Signs = frozenset({-1, 0, 1})
POSITIVE: Signs = frozenset({1})
NEGATIVE: Signs = frozenset({-1})
NULL: Signs = frozenset({0})
NONNEGATIVE, NONPOSITIVE, NONZERO = ANY - NEGATIVE, ANY - POSITIVE, ANY - NULL

SERIES = ("sum", "product")


class Name(NamedTuple):
    """A symbol or an unspecified function. `traits` are its SymPy assumptions, which samples must meet."""

    text: str
    signs: Signs = ANY
    integer: bool = False
    traits: tuple[tuple[str, bool], ...] = ()


class Term:
    """A node. Equal terms are one object, so comparing and hashing them costs nothing.

    `value` is the Fraction of a "number", or the Name of a "symbol" or "call". A series has the
    arguments (body, index, first, last).
    """

    __slots__ = ("__weakref__", "args", "op", "value")
    op: str
    args: tuple["Term", ...]
    value: Any

    def __new__(cls, op: str, args: tuple["Term", ...] = (), value: Any = None) -> "Term":
        with _TABLE_LOCK:
            term = _TABLE.get((op, args, value))
            if term is None:
                term = _TABLE[op, args, value] = super().__new__(cls)
                term.op, term.args, term.value = op, args, value
            return term

    def __reduce__(self) -> tuple[Any, ...]:
        return Term, (self.op, self.args, self.value)

    def __add__(self, other: "Term") -> "Term":
        return Term("add", (self, other))

    def __mul__(self, other: "Term") -> "Term":
        return Term("mul", (self, other))

    def __sub__(self, other: "Term") -> "Term":
        return self + number(-1) * other

    def __truediv__(self, other: "Term") -> "Term":
        return self * Term("pow", (other, number(-1)))


_TABLE: "weakref.WeakValueDictionary[Any, Term]" = weakref.WeakValueDictionary()
_TABLE_LOCK = threading.RLock()


def number(value: int | Fraction) -> Term:
    return Term("number", value=Fraction(value))


def variable(text: str, signs: Signs = ANY, *, integer: bool = False) -> Term:
    """A symbol of the checker's own. Its empty traits keep it apart from every user's symbol."""
    return Term("symbol", value=Name(text, signs, integer))


ZERO, ONE = number(0), number(1)

_GAP_SIGNS = {"<": POSITIVE, "<=": NONNEGATIVE, "=": NULL, "!=": NONZERO}


class Relation(NamedTuple):
    """`left op right`, where op is <, <=, = or !=."""

    left: Term
    op: str
    right: Term

    @property
    def gap(self) -> Term:
        return self.right if self.left is ZERO else self.right - self.left

    @property
    def signs(self) -> Signs:
        """The signs of the gap for which the relation holds."""
        return _GAP_SIGNS[self.op]

    @property
    def sides(self) -> tuple[Term, Term]:
        return self.left, self.right

    @property
    def negation(self) -> "Relation":
        return Relation(self.right, {"<": "<=", "<=": "<", "=": "!=", "!=": "="}[self.op], self.left)

    @property
    def pin(self) -> tuple[Term, Term] | None:
        """(symbol, number), if the relation equates them."""
        pairs = (self.sides, self.sides[::-1]) if self.op == "=" else ()
        return next((pair for pair in pairs if (pair[0].op, pair[1].op) == ("symbol", "number")), None)

    def leaves(self, other: "Relation") -> Signs:
        """The signs that this relation leaves open for the gap of another, judged by their sides alone."""
        if self.sides == other.sides:
            return self.signs
        return multiply_signs(NEGATIVE, self.signs) if self.sides == other.sides[::-1] else ANY

    def at(self, values: Mapping[Term, Term]) -> "Relation":
        return Relation(substitute(self.left, values), self.op, substitute(self.right, values))


def having_signs(term: Term, signs: Signs) -> list[Relation]:
    """The relations which say that `term` has one of `signs`."""
    for op, allowed in _GAP_SIGNS.items():
        if signs == allowed:
            return [Relation(ZERO, op, term)]
        if signs == multiply_signs(NEGATIVE, allowed):
            return [Relation(term, op, ZERO)]
    return []


@cache
def multiply_signs(first: Signs, second: Signs) -> Signs:
    return frozenset(a * b for a in first for b in second)


@cache
def add_signs(first: Signs, second: Signs) -> Signs:
    if any(a * b < 0 for a in first for b in second):
        return ANY
    return frozenset(a or b for a in first for b in second)


def nodes(terms: Iterable[Term]) -> Iterator[Term]:
    """Each distinct subterm once, inner ones first, in an order that does not depend on addresses."""
    seen: set[Term] = set()

    def visit(term: Term) -> Iterator[Term]:
        seen.add(term)
        for arg in term.args:
            if arg not in seen:
                yield from visit(arg)
        yield term

    for term in terms:
        if term not in seen:
            yield from visit(term)


def sides(relations: Iterable[Relation]) -> list[Term]:
    return [side for relation in relations for side in relation.sides]


def symbols(terms: Iterable[Term]) -> list[Term]:
    """The free symbols."""
    everything = list(nodes(terms))
    indices = {term.args[1] for term in everything if term.op in SERIES}
    return [term for term in everything if term.op == "symbol" and term not in indices]


def substitute(term: Term, values: Mapping[Term, Term]) -> Term:
    """Replace all the keys at once. The index of a series is bound inside it."""
    done = dict(values)

    def visit(node: Term) -> Term:
        if node not in done:
            if node.op in SERIES and node.args[1] in values:
                body, index, first, last = node.args
                outer = {key: value for key, value in values.items() if key is not index}
                done[node] = Term(node.op, (substitute(body, outer), index, visit(first), visit(last)))
            else:
                done[node] = Term(node.op, tuple(map(visit, node.args)), node.value) if node.args else node
        return done[node]

    return visit(term) if values else term


def expansions(definitions: Mapping[Term, Term]) -> dict[Term, Term]:
    """Each definition with the earlier ones written out."""
    full: dict[Term, Term] = {}
    for symbol, meaning in definitions.items():
        full[symbol] = substitute(meaning, full)
    return full


def moved(definitions: Mapping[Term, Term], values: Mapping[Term, Term]) -> dict[Term, Term]:
    """`values`, together with what they make of each definition that depends on them."""
    changes = dict(values)
    for symbol, meaning in definitions.items():
        if symbol not in changes and not changes.keys().isdisjoint(nodes([meaning])):
            changes[symbol] = substitute(meaning, changes)
    return changes


def is_integer(term: Term) -> bool:
    """Whether the form of the term shows that it is an integer."""
    match term.op:
        case "number":
            return term.value.denominator == 1
        case "symbol" | "call":
            return term.value.integer
        case "add" | "mul" | "abs" | "max" | "min":
            return all(map(is_integer, term.args))
        case "pow":
            return all(map(is_integer, term.args)) and term.args[1].op == "number" and term.args[1].value > 0
    return term.op == "floor"
