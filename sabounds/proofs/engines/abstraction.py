"""Terms as rational functions: each exp, log, root or series becomes a variable with true facts about it.

Every term given to an Abstraction must be defined under the relations that it assumes.
"""

from collections.abc import Callable
from functools import reduce

from flint import fmpq

from sabounds.proofs import terms as t
from sabounds.proofs.engines import smt
from sabounds.proofs.engines.boxes import constant_enclosure
from sabounds.proofs.engines.enclose import fraction
from sabounds.proofs.engines.rational import GENERATORS, Polynomial, Ratio, TooLarge, combination, variables
from sabounds.proofs.engines.system import System
from sabounds.proofs.terms import NEGATIVE, NONNEGATIVE, NONPOSITIVE, NONZERO, NULL, POSITIVE, Relation, Term

MAX_POWER = 64
MAX_ROOT = 6
_MAX_WRITTEN_OUT = 30
_SIGN_BUDGET = 20_000

_ONE = Ratio(1)


class Abstraction:
    """`curve` lists the points (x, exp x) met so far; `powers` the triples (base, exponent, value)."""

    def __init__(self, use_z3: bool) -> None:
        self.system = System()
        self.symbols: dict[int, Term] = {}
        self.curve: dict[str, tuple[Ratio, Ratio]] = {}
        self.powers: list[tuple[Ratio, Ratio, Ratio]] = []
        self._use_z3 = use_z3
        self._values: dict[Term, Ratio] = {}
        self._atoms: dict[object, Ratio] = {}
        self._basis: list[tuple[Ratio, Ratio]] = []
        self._roots: list[tuple[int, int, Ratio]] = []
        self._calls: list[tuple[t.Name, list[Ratio], Ratio]] = []

    def pin(self, symbol: Term, number: Term) -> None:
        """Write a number for a symbol that equals it, so that x^z is plain x if z = 1. Call it first."""
        if symbol not in self._values and (t.is_integer(number) or not symbol.value.integer):
            self._values[symbol] = self._value(number)
            self.system.add((self._value(number), symbol.value.signs))

    def assume(self, relation: Relation) -> None:
        self.system.add((self.gap(relation), relation.signs))

    def gap(self, relation: Relation) -> Ratio:
        return self._reduced(self._value(relation.right) - self._value(relation.left))

    def _reduced(self, ratio: Ratio) -> Ratio:
        for index, degree, radicand in reversed(self._roots):
            ratio = ratio.lowered(index, degree, radicand)
        return ratio

    def _value(self, term: Term) -> Ratio:
        if term not in self._values:
            value = self._values[term] = self._reduced(self._translate(term))
            if term.op in ("exp", "log", "pi", "pow") and value.constant is None:
                self._enclose(value, term)
        return self._values[term]

    def _enclose(self, value: Ratio, term: Term) -> None:
        if ends := constant_enclosure(term):
            self.system.add((value - Ratio(ends[0]), NONNEGATIVE))
            self.system.add((value - Ratio(ends[1]), NONPOSITIVE))

    def _translate(self, term: Term) -> Ratio:
        if term.op in t.SERIES:
            return self._series(term)
        args = [self._value(arg) for arg in term.args]
        match term.op:
            case "number":
                return Ratio(fmpq(term.value.numerator, term.value.denominator))
            case "symbol":
                self.symbols[len(self.system.integer)] = term
                return self.system.variable(term.value.signs, integer=term.value.integer)
            case "add":
                return reduce(Ratio.__add__, args)
            case "mul":
                return reduce(Ratio.__mul__, args)
            case "pow":
                return self._power(*args)
            case "exp":
                return self._on_curve(args[0], self._exp(args[0]))[1]
            case "log":
                return self._on_curve(self._log(args[0]), args[0])[0]
            case "abs":
                return self._larger(args[0], -args[0])
            case "max":
                return reduce(self._larger, args)
            case "min":
                return -reduce(self._larger, [-arg for arg in args])
            case "floor":
                return self._atom(("floor", args[0].key), lambda: self._floor(args[0]))
            case "call":
                return self._atom(
                    (term.value, *(arg.key for arg in args)), lambda: self._call(term.value, args)
                )
        return self.system.variable(POSITIVE)  # pi

    def _atom(self, key: object, create: Callable[[], Ratio]) -> Ratio:
        if key not in self._atoms:
            self._atoms[key] = create()
        return self._atoms[key]

    def _on_curve(self, x: Ratio, y: Ratio) -> tuple[Ratio, Ratio]:
        if x.constant != 0 and x.key not in self.curve:
            self.curve[x.key] = x, y
            for signs in (POSITIVE, NEGATIVE, NONNEGATIVE, NONPOSITIVE):
                if self.system.evident(x, signs) or self.system.evident(y - _ONE, signs):
                    self.system.add((x, signs))
                    self.system.add((y - _ONE, signs))
                    break
        return x, y

    def _has(self, ratio: Ratio, signs: t.Signs) -> bool:
        """Whether the signs follow from the conditions on the ratio's own variables and their neighbours."""
        if self.system.evident(ratio, signs):
            return True
        denial = self.system.clause((ratio, t.ANY - signs))
        if not self._use_z3 or denial is None:
            return False
        scopes = [{i for c in clause for i in variables(c.polynomial)} for clause in self.system.clauses]
        own = {*variables(ratio.top), *variables(ratio.bottom)}
        near = own.union(*(scope for scope in scopes if scope & own and len(scope - own) == 1))
        local = [clause for clause, scope in zip(self.system.clauses, scopes, strict=True) if scope <= near]
        if smt.solve([*local, denial], [False] * len(self.system.integer), _SIGN_BUDGET).impossible:
            self.system.add((ratio, signs))
            return True
        return False

    def _power(self, base: Ratio, exponent: Ratio) -> Ratio:
        constant = exponent.constant
        if constant is not None and _small(constant):
            root = base if constant.q == 1 else self._root(base, int(constant.q))
            return root ** int(constant.p)
        if self._has(base, POSITIVE):
            logarithm, _ = self._on_curve(self._log(base), base)
            _, value = self._on_curve(exponent * logarithm, self._exp(exponent * logarithm))
            self.powers.append((base, exponent, value))
            return value
        return self._atom(("pow", base.key, exponent.key), lambda: self._bare_power(base, exponent))

    def _bare_power(self, base: Ratio, exponent: Ratio) -> Ratio:
        """A power whose base may be zero or negative. It is defined, and 0^0 is 1."""
        lower = self._atoms.get(("pow", base.key, (exponent - _ONE).key))
        if lower is not None:
            return lower * base
        value, add = self.system.variable(), self.system.add
        add((base, NONPOSITIVE), (value, POSITIVE))
        add((base, NONZERO), (exponent, NULL), (value, NULL))
        add((exponent - _ONE, NONZERO), (value - base, NULL))
        add((exponent, NONZERO), (value - _ONE, NULL))
        for side in (NONNEGATIVE, NONPOSITIVE):
            add((base, NEGATIVE), ((base - _ONE) * exponent, t.ANY - side), (value - _ONE, side))
        return value

    def _root(self, radicand: Ratio, degree: int) -> Ratio:
        def create() -> Ratio:
            root = self.system.variable(POSITIVE if self.system.evident(radicand, POSITIVE) else NONNEGATIVE)
            self.system.add((root**degree - radicand, NULL))
            self._roots.append((variables(root.top)[0], degree, radicand))
            return root

        return radicand if radicand.constant in (0, 1) else self._atom((degree, radicand.key), create)

    def _exp(self, x: Ratio) -> Ratio:
        """A product of powers of earlier exponentials if x is a combination of their arguments."""
        if x.constant == 0:
            return _ONE
        weights = combination(x, [_ONE, *(argument for argument, _ in self._basis)])
        if weights is not None and all(_small(weight, 8) for weight in weights):
            values = [self._euler() if weights[0] else _ONE, *(value for _, value in self._basis)]
            return reduce(Ratio.__mul__, map(self._power, values, map(Ratio, weights)))

        def create() -> Ratio:
            self._basis.append((x, self.system.variable(POSITIVE)))
            return self._basis[-1][1]

        return self._atom(("exp", x.key), create)

    def _euler(self) -> Ratio:
        def create() -> Ratio:
            value = self.system.variable(POSITIVE)
            self._enclose(value, Term("exp", (t.ONE,)))
            self._atoms["log", value.key] = _ONE
            return value

        return self._atom("e", create)

    def _log(self, y: Ratio) -> Ratio:
        """The sum of the logarithms of the factors whose signs are known, and that of the rest."""
        constant, factors = y.factors()
        total, rest = Ratio(0), y
        for factor, multiplicity in [*factors, *_prime_factors(constant)]:
            part = next((p for p in (Ratio(factor), Ratio(-factor)) if self._has(p, POSITIVE)), None)
            if part is not None:
                total, rest = total + Ratio(multiplicity) * self._log_atom(part), rest / part**multiplicity
        return total if rest.constant == 1 else total + self._log_atom(rest)

    def _log_atom(self, y: Ratio) -> Ratio:
        def create() -> Ratio:
            for argument, value in self._basis:
                if value.key == y.key:
                    return argument
            for index, degree, radicand in self._roots:
                if y.key == Ratio(GENERATORS[index]).key:
                    return self._log(radicand) / Ratio(degree)
            logarithm = self.system.variable()
            self._basis.append((logarithm, y))
            if y.constant is not None:
                self._enclose(logarithm, Term("log", (t.number(fraction(y.constant)),)))
            return logarithm

        return self._atom(("log", y.key), create)

    def _larger(self, first: Ratio, second: Ratio) -> Ratio:
        for one, other in ((first, second), (second, first)):
            if self.system.evident(one - other, NONNEGATIVE):
                return one

        def create() -> Ratio:
            value = self.system.variable(NONNEGATIVE if (first + second).constant == 0 else t.ANY)
            self.system.add((value - first, NONNEGATIVE))
            self.system.add((value - second, NONNEGATIVE))
            self.system.add((value - first, NULL), (value - second, NULL))
            return value

        return self._atom(("max", *sorted((first.key, second.key))), create)

    def _floor(self, x: Ratio) -> Ratio:
        value = self.system.variable(integer=True)
        self.system.add((x - value, NONNEGATIVE))
        self.system.add((x - value - _ONE, NEGATIVE))
        return value

    def _call(self, name: t.Name, args: list[Ratio]) -> Ratio:
        value = self.system.variable(name.signs, integer=name.integer)
        for other_name, others, other in self._calls:
            if other_name == name and len(others) == len(args):
                apart = [(a - b, NONZERO) for a, b in zip(args, others, strict=True)]
                self.system.add(*apart, (value - other, NULL))
        self._calls.append((name, args, value))
        return value

    def _series(self, term: Term) -> Ratio:
        """Written out if it is short; else a variable, tied to the same series with one term more or less."""
        body, index, first, last = term.args
        join, empty = (Ratio.__add__, Ratio(0)) if term.op == "sum" else (Ratio.__mul__, _ONE)
        start, end = self._value(first), self._value(last)

        def entry(position: Term) -> Ratio:
            return self._value(t.substitute(body, {index: position}))

        def key(upper: Ratio) -> object:
            return term.op, body, index, start.key, upper.key

        def create() -> Ratio:
            if key(end - _ONE) in self._atoms:
                return join(self._atoms[key(end - _ONE)], entry(last))
            value = self.system.variable()
            self.system.add((end - start + _ONE, NONZERO), (value - empty, NULL))
            if key(end + _ONE) in self._atoms:
                self.system.add((join(value, entry(last + t.ONE)) - self._atoms[key(end + _ONE)], NULL))
            return value

        length = (end - start + _ONE).constant
        if length is not None and length <= _MAX_WRITTEN_OUT:
            return reduce(join, (entry(first + t.number(i)) for i in range(int(length))), empty)
        return self._atom(key(end), create)


def _small(exponent: fmpq, limit: int = MAX_POWER) -> bool:
    return abs(exponent.p) <= limit and exponent.q <= MAX_ROOT


def _prime_factors(constant: fmpq) -> list[tuple[Polynomial, int]]:
    if constant == 0:
        raise TooLarge
    if constant.height_bits() > 40:
        return []
    parts = ((abs(constant.p), 1), (constant.q, -1))
    return [(prime, side * int(power)) for whole, side in parts for prime, power in whole.factor()]
