"""A seeded search for exact points that meet every assumption, drawn towards edges and tight spots."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

import sympy as sp
from flint import arb, fmpq

from sabounds.proofs import terms as t
from sabounds.proofs.engines.enclose import (
    MAX_SERIES_TERMS,
    Evaluator,
    Undecided,
    Undefined,
    Value,
    fraction,
    signs_of,
)
from sabounds.proofs.terms import Name, Relation, Term
from sabounds.proofs.translate import unusual_traits

Point: TypeAlias = dict[Term, fmpq]
"""The values of the symbols, and of unspecified functions at numbers."""

_SIMPLE = [
    fmpq(0),
    fmpq(1),
    fmpq(2),
    fmpq(1, 2),
    fmpq(-1),
    fmpq(3),
    fmpq(10),
    fmpq(-2),
    fmpq(1, 10),
    fmpq(100),
]
_TIE = 1e-40
"""Sides that Arb cannot tell apart count as a sample only if they are this close, and may be equal."""
_WALK = 30
_TRIES_PER_SAMPLE = 8


class Search:
    """`recursions` maps a function f to (k, g): then f(k + 1) = g for each k of the declared sign."""

    def __init__(
        self,
        assumptions: Sequence[Relation],
        claim: Relation | None,
        recursions: Mapping[Name, tuple[Term, Term]],
    ) -> None:
        self._solved: dict[Term, Term] = {}
        self._assumptions = [self._solve(relation) for relation in assumptions]
        self._claim, self._recursions = claim, recursions
        self._random = random.Random(0)
        everything = t.sides([*assumptions, *([claim] if claim else [])])
        indices = {index for index, _ in recursions.values()}
        everything += [step for _, step in recursions.values()]
        self._symbols = [s for s in t.symbols(everything) if s not in self._solved and s not in indices]
        self._assumptions += [r for s in self._solved for r in t.having_signs(s, s.value.signs)]
        self._movable = {
            relation: t.symbols(t.sides([relation.at(t.expansions(self._solved))]))
            for relation in [*self._assumptions, *([claim] if claim else [])]
        }
        self._short = any(node.op in (*t.SERIES, "call") for node in t.nodes(everything))
        self.samples = 0

    def _solve(self, relation: Relation) -> Relation:
        """An assumption `symbol = term` is met by construction: no sample would hit it by chance."""
        for symbol, meaning in (relation.sides, relation.sides[::-1]):
            if relation.op == "=" and symbol.op == "symbol" and symbol not in self._solved:
                meaning = t.substitute(meaning, self._solved)
                if symbol not in t.nodes([meaning]) and _only_signed(symbol.value):
                    self._solved = {s: t.substitute(m, {symbol: meaning}) for s, m in self._solved.items()}
                    self._solved[symbol] = meaning
                    return Relation(symbol, "=", symbol)
        return relation

    def witness(self, tries: int) -> Point | None:
        """A point at which every assumption certainly holds."""
        return next((point for point in (self._repair({}) for _ in range(tries)) if point is not None), None)

    def counterexample(self, samples: int) -> Point | None:
        """Go on until the claim has been evaluated at `samples` admissible points in all."""
        misses = 0
        while self.samples < samples and misses < _TRIES_PER_SAMPLE + samples // 10:
            before = self.samples
            for point, margin in self._walk():
                self.samples += 1
                if margin == -math.inf:
                    return self._simplest(point)
                if self.samples >= samples:
                    break
            misses += self.samples == before
        return None

    def near(self, suggestion: Mapping[Term, Fraction]) -> Point | None:
        """An admissible point at or near another engine's suggestion, which is not trusted."""
        values = {s: fmpq(v.numerator, v.denominator) for s, v in suggestion.items() if s in self._symbols}
        return self._repair({s: value for s, value in values.items() if _admits(s.value, value)})

    def confirm(self, suggestion: Mapping[Term, Fraction]) -> Point | None:
        point = self.near(suggestion)
        return self._simplest(point) if point is not None and self._margin(point) == -math.inf else None

    def explain(self, point: Point, *, mirrored: bool) -> tuple[dict[Term, Fraction], str]:
        """The values that matter at a point, and what the claim comes to there."""
        used: Point = {symbol: point[symbol] for symbol in self._symbols}
        evaluate = self._evaluator(used, point)
        for relation in self._assumptions:
            evaluate.holds(relation)
        assert self._claim is not None
        try:
            (left, right), op = (_text(evaluate(side)) for side in self._claim.sides), self._claim.op
            finding = (
                f"it reads {right} {op.replace('<', '>')} {left}"
                if mirrored
                else f"it reads {left} {op} {right}"
            )
        except Undefined as error:
            finding = f"it is undefined: {error}"
        for symbol in self._solved:
            if isinstance(value := evaluate(symbol), fmpq):
                used[symbol] = value
        return {key: fraction(value) for key, value in used.items()}, finding

    def _walk(self) -> Iterator[tuple[Point, float]]:
        """A random admissible point, then moves that are kept if they bring the claim closer to failing."""
        best, least = self._repair({}), math.inf
        if best is None:
            return
        seen = set()
        for move in range(_WALK):
            point = self._repair(self._move(best), rounds=3) if move and best else best
            if point is None or (key := frozenset(point.items())) in seen:
                continue
            seen.add(key)
            if (margin := self._margin(point)) is not None:
                yield point, margin
                if margin <= least:
                    best, least = point, margin

    def _margin(self, point: Point) -> float | None:
        """The claim's relative slack; minus infinity if it certainly fails, None if it has no value."""
        assert self._claim is not None
        evaluate = self._evaluator(point)
        try:
            if (truth := evaluate.holds(self._claim)) is False:
                return -math.inf
            left, right = (arb(evaluate(side)) for side in self._claim.sides)
        except Undefined:
            return -math.inf
        except Undecided:
            return None
        if truth is None and not (0 in self._claim.signs and abs(right - left) < _TIE * (1 + abs(left))):
            return None
        margin = float((abs(right - left) / (abs(left) + abs(right))).mid())
        return margin if math.isfinite(margin) else 0.0

    def _evaluator(self, point: Point, source: Point | None = None) -> Evaluator:
        def lookup(key: Term) -> Value:
            if key in self._solved:
                return evaluate(self._solved[key])
            if key.value in self._recursions and t.is_integer(key.args[0]) and key.args[0].value > first(key):
                return recur(key)
            if key not in point:
                point[key] = source[key] if source and key in source else self._draw(key.value)
            return point[key]

        def first(key: Term) -> int:
            return int(0 not in self._recursions[key.value][0].value.signs)

        def recur(key: Term) -> Value:
            index, step = self._recursions[key.value]
            if key.args[0].value > MAX_SERIES_TERMS / 2:
                raise Undecided
            for k in range(first(key), int(key.args[0].value)):
                if (key.value, k) not in known:
                    known[key.value, k] = evaluate(t.substitute(step, {index: t.number(k)}))
            return known[key.value, int(key.args[0].value) - 1]

        known: dict[tuple[Name, int], Value] = {}
        evaluate = Evaluator(lookup)
        return evaluate

    def _broken(self, point: Point) -> Relation | None:
        """The first assumption that does not certainly hold."""
        evaluate = self._evaluator(point)
        for relation in self._assumptions:
            try:
                if not evaluate.holds(relation):
                    return relation
            except Undefined:
                return relation
        return None

    def _repair(self, point: Point, rounds: int | None = None) -> Point | None:
        """Mend the assumptions in order, never undoing an earlier one for long."""
        try:
            point = {s: point[s] if s in point else self._draw(s.value) for s in self._symbols} | point
            broken = self._broken(point)
            for _ in range(rounds or 10 + 6 * len(self._assumptions)):
                if broken is None:
                    break
                trial = self._towards(point, broken)
                still = self._broken(trial)
                order = self._assumptions.index
                if still is None or order(still) >= order(broken) or self._random.random() < 0.1:
                    point, broken = trial, still
        except Undecided:
            return None
        return point if broken is None else None

    def _move(self, point: Point) -> Point:
        key, kind = self._random.choice(list(point)), self._random.random()
        if kind < 0.35:
            return self._towards(point, self._random.choice(list(self._movable)))
        if kind < 0.6:
            return self._with(point, key, self._magnitude() * self._random.choice((1, 1, -1)))
        change = 1 + fmpq(self._random.randint(1, 9), self._random.choice((1, 10, 10, 1000)))
        value = point[key] * change ** self._random.choice((1, -1))
        return self._with(point, key, value if key.value.integer else _rounded(value))

    def _towards(self, point: Point, relation: Relation) -> Point:
        """Move one coordinate onto the edge of a relation (exactly, if it is linear), or just past it."""
        keys = [s for s in self._movable[relation] if s in point] + [k for k in point if k.op == "call"]
        if not keys:
            return point
        key = self._random.choice(keys)
        here, there = point[key], self._draw(key.value)
        try:
            near, far = (self._evaluator({**point, key: x})(relation.gap) for x in (here, there))
        except (Undefined, Undecided):
            return {**point, key: there}
        if 0 in signs_of(far - near) or self._random.random() < 0.25:
            return {**point, key: there}
        edge = _rounded(here - near * (there - here) / (far - near), exact=True)
        if relation.op != "=" and self._random.random() < 0.7:
            inwards = 1 if (far - near) * (there - here) > 0 else -1
            nudge = (abs(edge) or 1) * self._random.choice((fmpq(1, 10**6), fmpq(1, 100), fmpq(1, 2), 3))
            edge = _rounded(edge + nudge * (-inwards if relation is self._claim else inwards))
        return self._with(point, key, edge)

    def _with(self, point: Point, key: Term, value: fmpq) -> Point:
        if key.value.integer:
            value = fmpq(self._random.choice((value.floor(), value.ceil())))
        return {**point, key: value} if _admits(key.value, value) else point

    def _magnitude(self) -> fmpq:
        kind, digits = self._random.random(), self._random.randint(1, 99)
        if kind < 0.3:
            return abs(self._random.choice(_SIMPLE))
        if kind < 0.4:
            return 1 + fmpq(self._random.choice((1, -1)), 10 ** self._random.randint(1, 6))
        decades = self._random.randint(-2, 0) if kind < 0.8 else self._random.randint(-9, 7)
        return digits * fmpq(10) ** decades

    def _draw(self, name: Name) -> fmpq:
        for _ in range(200):
            value = self._magnitude() * self._random.choice((1, 1, -1))
            if name.integer:
                value = fmpq(value.ceil() % 24 * (1 if value > 0 else -1) if self._short else value.ceil())
            if _admits(name, value):
                return value
        raise Undecided

    def _simplest(self, point: Point) -> Point:
        """The same failure, with rounder numbers where they will do."""
        for key in list(point):
            for value in [*_SIMPLE, *(_rounded(point[key], digits) for digits in (1, 2, 4))]:
                trial = {**point, key: value}
                admissible = _admits(key.value, value) and self._broken(trial) is None
                if admissible and self._margin(trial) == -math.inf:
                    point = trial
                    break
        return point


def _rounded(value: Value, digits: int = 9, *, exact: bool = False) -> fmpq:
    if exact and isinstance(value, fmpq) and value.height_bits() < 400:
        return value
    size = float(arb(value).mid())
    short = Fraction(f"{size:.{digits - 1}e}") if math.isfinite(size) else Fraction(1)
    return fmpq(short.numerator, short.denominator)


def _text(value: Value) -> str:
    return (
        str(value)
        if isinstance(value, fmpq) and value.height_bits() < 24
        else arb(value).str(12, radius=False)
    )


def _only_signed(name: Name) -> bool:
    return not name.integer and not unusual_traits(name)


def _admits(name: Name, value: fmpq) -> bool:
    if not signs_of(value) <= name.signs or (name.integer and value.q != 1):
        return False
    return all(
        getattr(sp.Rational(int(value.p), int(value.q)), f"is_{key}") == wanted
        for key, wanted in unusual_traits(name)
    )
