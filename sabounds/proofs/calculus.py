"""Where a term is defined, which sign its form shows, and its derivative."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache, reduce
from typing import NamedTuple

from sabounds.proofs import terms as t
from sabounds.proofs.terms import ONE, ZERO, Relation, Signs, Term


class Obligation(NamedTuple):
    """`claim` must hold wherever `given` does.

    If `power` is set, the claim suffices for that power but does not follow from its being defined:
    x^y has a value at x = -1 if y happens to be 2.
    """

    claim: Relation
    given: tuple[Relation, ...] = ()
    power: Term | None = None


def obligations(terms: Iterable[Term]) -> list[Obligation]:
    """What makes the terms real numbers. Each obligation is itself defined once the earlier ones hold."""
    return list(dict.fromkeys(duty for term in terms for duty in _obligations(term, 0)))


@lru_cache(maxsize=8192)
def _obligations(term: Term, depth: int) -> tuple[Obligation, ...]:
    inner = term.args[2:] if term.op in t.SERIES else term.args
    duties = [duty for arg in inner for duty in _obligations(arg, depth)]
    return tuple(dict.fromkeys([*duties, *_own_obligations(term, depth)]))


def _own_obligations(term: Term, depth: int) -> Iterator[Obligation]:
    if term.op == "log":
        yield Obligation(Relation(ZERO, "<", term.args[0]))
    elif term.op == "pow":
        base, exponent = term.args
        whole = t.is_integer(exponent)
        power = None if whole or exponent.op == "number" else term
        if not whole:
            yield Obligation(Relation(ZERO, "<=", base), (), power)
        nonzero = Relation(ZERO, "!=" if whole else "<", base)
        if exponent.op != "number":
            yield Obligation(nonzero, (Relation(exponent, "<", ZERO),), power)
        elif exponent.value < 0:
            yield Obligation(nonzero)
    elif term.op in t.SERIES:
        body, index, first, last = term.args
        yield Obligation(Relation(first, "<=", last + ONE))
        each = t.variable(f"index_{depth}", integer=True)
        inside = (Relation(first, "<=", each), Relation(each, "<=", last))
        for duty in _obligations(t.substitute(body, {index: each}), depth + 1):
            yield duty._replace(given=inside + duty.given)


def evident_signs(term: Term, known: Mapping[Term, Signs]) -> Signs:
    """The signs that a defined term can have, read off its form and the known signs of its parts."""
    found: dict[Term, Signs] = {}
    for node in t.nodes([term]):
        found[node] = _signs(node, [found[arg] for arg in node.args]) & known.get(node, t.ANY)
    return found[term]


def _signs(term: Term, parts: list[Signs]) -> Signs:
    match term.op:
        case "number":
            return frozenset({(term.value > 0) - (term.value < 0)})
        case "symbol" | "call":
            return term.value.signs
        case "add":
            return reduce(t.add_signs, parts)
        case "mul":
            return reduce(t.multiply_signs, parts)
        case "exp" | "pi":
            return t.POSITIVE
        case "abs":
            return frozenset(map(abs, parts[0]))
        case "max" | "min":
            pick = max if term.op == "max" else min
            return reduce(lambda a, b: frozenset(pick(x, y) for x in a for y in b), parts)
        case "pow":
            exponent = term.args[1]
            if 0 in parts[1] and 0 in parts[0]:  # 0^0 is 1.
                return t.NONNEGATIVE if parts[0] <= t.NONNEGATIVE else t.ANY
            if exponent.op == "number" and exponent.value.denominator == 1:
                return frozenset(sign ** (2 - exponent.value.numerator % 2) for sign in parts[0])
            return parts[0] if parts[0] <= t.NONNEGATIVE else t.ANY
    return t.ANY


class NotSmooth(Exception):
    """The term has a kink, a jump or an unspecified function in the variable."""


def derivative(term: Term, x: Term) -> Term:
    """d term / dx. Wherever both are defined on an interval, the term is differentiable there."""
    if x not in t.nodes([term]):
        return ZERO
    args = term.args
    match term.op:
        case "symbol":
            return ONE
        case "add":
            return Term("add", tuple(derivative(arg, x) for arg in args))
        case "mul":
            products = [(*args[:i], derivative(arg, x), *args[i + 1 :]) for i, arg in enumerate(args)]
            return Term("add", tuple(Term("mul", factors) for factors in products))
        case "exp":
            return term * derivative(args[0], x)
        case "log":
            return derivative(args[0], x) / args[0]
        case "pow":
            base, exponent = args
            if exponent is ONE:
                return derivative(base, x)
            if exponent.op == "number":
                return exponent * Term("pow", (base, t.number(exponent.value - 1))) * derivative(base, x)
            return term * derivative(exponent * Term("log", (base,)), x)
    raise NotSmooth
