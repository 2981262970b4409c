"""A term's value at a point or on a box: an exact rational while that is possible, else an Arb ball.

Unlike `numeric.evaluate`, this tells "certainly undefined" from "cannot tell", and ties stay exact.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

from flint import arb, fmpq

from sabounds.proofs import terms as t
from sabounds.proofs.terms import Relation, Signs, Term

Value: TypeAlias = Any
"""An fmpq or an arb."""

MAX_SERIES_TERMS = 120
_MAX_EXACT_BITS = 4000


class Undefined(Exception):
    """The term certainly has no real value here. The message says why."""


class Undecided(Exception):
    """The enclosure is too wide, or the work too long."""


def signs_of(value: Value) -> Signs:
    if value > 0:
        return t.POSITIVE
    if value < 0:
        return t.NEGATIVE
    if value == 0:
        return t.NULL
    return t.NONNEGATIVE if value >= 0 else t.NONPOSITIVE if value <= 0 else t.ANY


class Evaluator:
    """`lookup` gives the value of a symbol, or of an unspecified function at numbers."""

    def __init__(self, lookup: Callable[[Term], Value]) -> None:
        self._lookup = lookup
        self._values: dict[Term, Value] = {}

    def holds(self, relation: Relation) -> bool | None:
        """True or False if that is certain, else None. Raises Undefined."""
        try:
            left, right = self(relation.left), self(relation.right)
        except Undecided:
            return None
        signs = t.NULL if relation.left is relation.right else signs_of(right - left)
        return True if signs <= relation.signs else None if signs & relation.signs else False

    def __call__(self, term: Term) -> Value:
        value = self._values.get(term)
        if value is None:
            value = self._values[term] = self._compute(term)
            if isinstance(value, arb) and not value.is_finite():
                del self._values[term]
                raise Undecided
        return value

    def _compute(self, term: Term) -> Value:
        op = term.op
        if op == "number":
            return fmpq(term.value.numerator, term.value.denominator)
        if op == "symbol":
            return self._lookup(term)
        if op in t.SERIES:
            return self._series(term)
        args = [self(arg) for arg in term.args]
        if op == "call":
            if not all(isinstance(arg, fmpq) for arg in args):
                raise Undecided
            return self._lookup(Term("call", tuple(t.number(fraction(arg)) for arg in args), term.value))
        return _OPERATIONS[op](*args)

    def _series(self, term: Term) -> Value:
        body, index, *ends = term.args
        first, last = (self(end) for end in ends)
        if not (isinstance(first, fmpq) and isinstance(last, fmpq)) or last - first >= MAX_SERIES_TERMS:
            raise Undecided
        if last < first - 1:
            raise Undefined("a sum or product whose limits are reversed")

        def entry(i: int) -> Value:
            return Evaluator(lambda key: fmpq(i) if key is index else self._lookup(key))(body)

        return _OPERATIONS["add" if term.op == "sum" else "mul"](
            *map(entry, range(int(first), int(last) + 1))
        )


def fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def _bounded(value: Value) -> Value:
    return arb(value) if isinstance(value, fmpq) and value.height_bits() > _MAX_EXACT_BITS else value


def _power(base: Value, exponent: Value) -> Value:
    if exponent == 0:
        return fmpq(1)
    if base == 0:
        if exponent > 0:
            return fmpq(0)
        if exponent < 0:
            raise Undefined("division by zero")
        raise Undecided
    if isinstance(exponent, fmpq) and exponent.q == 1:
        if exponent <= 0 and 0 in signs_of(base):
            raise Undecided
        if isinstance(base, fmpq) and base.height_bits() * abs(exponent) <= _MAX_EXACT_BITS:
            return base ** int(exponent)
        return base if base == 1 else arb(base) ** int(exponent)
    if base < 0 and (isinstance(exponent, fmpq) or not exponent.contains_integer()):
        raise Undefined("a root or real power of a negative number")
    if not base > 0:
        raise Undecided
    if isinstance(base, fmpq) and isinstance(exponent, fmpq) and exponent.q < 64:
        root = fmpq(base.p.root(int(exponent.q)), base.q.root(int(exponent.q)))
        if root ** int(exponent.q) == base:
            return _power(root, fmpq(exponent.p))
    return fmpq(1) if base == 1 else arb(base) ** arb(exponent)


def _log(value: Value) -> Value:
    if value <= 0:
        raise Undefined("the logarithm of a number that is not positive")
    return fmpq(0) if value == 1 else arb(value).log()


def _larger(first: Value, second: Value) -> Value:
    return first if first >= second else second if second >= first else arb(first).max(arb(second))


def _floor(value: Value) -> Value:
    if isinstance(value, fmpq):
        return fmpq(value.floor())
    whole = value.floor().unique_fmpz() if abs(value) < 2**_MAX_EXACT_BITS else None
    return value.floor() if whole is None else fmpq(whole)


_OPERATIONS: dict[str, Callable[..., Value]] = {
    "add": lambda *args: _bounded(sum(args, fmpq(0))),
    "mul": lambda *args: _bounded(math.prod(args, start=fmpq(1))),
    "pow": _power,
    "exp": lambda value: fmpq(1) if value == 0 else arb(value).exp(),
    "log": _log,
    "abs": abs,
    "max": lambda *args: reduce(_larger, args),
    "min": lambda *args: -reduce(_larger, [-arg for arg in args]),
    "floor": _floor,
    "pi": arb.pi,
}
