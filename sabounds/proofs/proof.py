"""A proof: assumptions, definitions and steps, each step checked as it is written."""

import copy
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import sympy as sp

from sabounds.model.errors import ConditionError, InputError
from sabounds.model.inputs import real, unknown, whole
from sabounds.proofs import latex
from sabounds.proofs.hints import Rule
from sabounds.proofs.justification import Justification, instance
from sabounds.proofs.knowledge import Knowledge
from sabounds.proofs.latex import Row
from sabounds.proofs.steps import Step, tally, weakest
from sabounds.proofs.task import Fact, Outcome, Status
from sabounds.proofs.terms import Relation, Term
from sabounds.proofs.translate import (
    Comparison,
    Expression,
    comparison,
    describe,
    expression,
    operator,
    to_sympy,
)
from sabounds.theory.theorem import Theorem

MAX_SECONDS = 86_400
MAX_SAMPLES = 10**7

WITHOUT_Z3 = "z3 is not in use, so most nonlinear inequalities can only be tested: pip install z3-solver"
_NO_WITNESS = "no point was found that meets the assumptions, so this may hold only because none does"


class ContradictionError(ConditionError):
    """The assumptions exclude each other, so that anything would follow from them."""


class Proof:
    """Steps over real numbers, each of which ends as proved, refuted, tested, unknown or cited.

    A step is proved only if both of its sides are real numbers, and compare as stated, wherever the
    assumptions hold. Later steps may use the proved and cited ones, and no others.

    Parameters
    ----------
    time_limit : seconds after which a step is stopped.
    samples : points at which a step without a proof is tested.
    use_z3 : False does without z3 even if it is installed.

    Examples
    --------
    >>> from sympy import exp, symbols
    >>> a = symbols("a")
    >>> proof = Proof().assume(0 < a, a < 1)
    >>> proof.chain(1 - a, "<=", exp(-a), "<", 1).status
    <Status.PROVED: 'proved'>
    >>> proof.claim(exp(-a) <= 1 - a).counterexample
    {'a': Fraction(1, 2)}
    """

    def __init__(
        self, title: str = "", *, time_limit: float = 10, samples: int = 1000, use_z3: bool = True
    ) -> None:
        self.title = str(title)
        self.steps: list[Step] = []
        self._known = Knowledge(_seconds(time_limit), bool(use_z3) and has_z3())
        self._samples = whole("samples", samples, at_least=0, at_most=MAX_SAMPLES)
        self._lines: list[Row | Step] = []
        self._assumed: list[Comparison] = []
        self._names: dict[sp.Symbol, str] = {}
        self._labelled: dict[str, Step] = {}
        self._witnessed = True

    @classmethod
    def from_theorem(
        cls, theorem: Theorem, *, conditions: bool = True, free: Iterable[str] = (), **options: Any
    ) -> "Proof":
        """A proof that knows a catalogued theorem's inputs, constants, statements and conditions.

        Refer to them as `sympy.Symbol(name)`. The constants named in `free` lose their definitions.
        """
        proof = cls(theorem.title, **options)
        unnamed = set(free)
        parts: list[Any] = [*theorem.inputs.values(), *theorem.constants.values()]
        proof._names = {sp.Symbol(part.name): part.tex for part in parts if part.tex}
        known = proof._known
        known.meanings = {sp.Symbol(n): e for n, e in theorem.definitions.items() if n not in unnamed}
        statements = []
        for name, part in theorem.inputs.items():
            symbol = sp.Symbol(name)
            ends = {">": part.above, ">=": part.at_least, "<": part.below, "<=": part.at_most}
            statements += [(symbol, op, end) for op, end in ends.items() if end is not None]
            signs = {"positive": part.above == 0, "nonnegative": part.at_least == 0, "integer": part.whole}
            known.declared[symbol] = sp.Symbol(name, **{word: True for word, holds in signs.items() if holds})
        if conditions:
            statements += [condition.relation for condition in theorem.conditions.values()]
        proof.assume(*statements)
        proof._lines.clear()
        return proof

    def branch(self, title: str = "") -> "Proof":
        """A proof that starts from everything known here. What it assumes stays in it."""
        other = copy.copy(self)
        other.title, other.steps, other._lines = str(title), [], []
        other._known, other._assumed = self._known.copy(), list(self._assumed)
        other._labelled = dict(self._labelled)
        return other

    def assume(self, *statements: Any, for_all: sp.Symbol | None = None) -> "Proof":
        """Assume that each statement is defined and true; with `for_all`, at every value of that symbol.

        Raises ContradictionError, and assumes nothing, if the assumptions are found to exclude each other.
        """
        with self._all_or_nothing():
            for statement in _comparisons(statements):
                if for_all is None:
                    self._assume(statement, Fact(self._known.relation(statement)))
                else:
                    self._known.assume_for_all(statement, for_all)
                scope = () if for_all is None else (f"for all {for_all}",)
                self._lines.append(Row(*statement, "assumed", scope))
            self._check_consistency()
        return self

    def define(self, symbol: sp.Symbol | str, meaning: Expression) -> sp.Symbol:
        """Name an expression, and return the symbol. It is written out only where a step needs that."""
        symbol = sp.Symbol(symbol) if isinstance(symbol, str) else symbol
        if not isinstance(symbol, sp.Symbol):
            raise InputError(
                "define() names an expression with a Symbol; for a sequence, use assume(for_all=k)"
            )
        with self._all_or_nothing():
            self._known.define(symbol, expression(meaning))
            self._known.term(symbol)
            self._lines.append(Row(symbol, ":=", expression(meaning), "defined"))
        return symbol

    def claim(self, *statement: Any, by: Any = (), label: str = "", time_limit: float | None = None) -> Step:
        """Check `claim(left <= right)` or `claim(left, "<=", right)`.

        `by` is an earlier step or its label, a rule, an axiom, or a list of them.
        """
        stated = comparison(statement[0] if len(statement) == 1 else statement)
        return self._record(self._check(stated, by, str(label), time_limit))

    def chain(
        self, first: Expression, *rest: Any, by: Any = (), label: str = "", time_limit: float | None = None
    ) -> Step:
        """Check `chain(a, "<=", b, "=", c, ...)` link by link. A link's hints follow its right side."""
        parsed = list(_links(expression(first), rest, self._labelled))
        overall = Comparison(
            parsed[0][0].left, _overall([link.op for link, _ in parsed]), parsed[-1][0].right
        )
        common = self._hints(by)
        links = tuple(self._check(link, [*hints, *common], "", time_limit) for link, hints in parsed)
        status = weakest(link.status for link in links)
        culprit = next(link for link in links if link.status is status)
        axioms = tuple(dict.fromkeys(axiom for link in links for axiom in link.axioms))
        outcome = Outcome(status, "a chain" if status.established else culprit.method, axioms)
        step = self._conclude(overall, self._known.relation(overall), outcome, str(label))
        return self._record(replace(step, links=links, counterexample=culprit.counterexample))

    def cite(self, axiom: Rule | str, *statement: Any, by: Any = (), label: str = "") -> Step:
        """Take a fact on trust: `cite(axioms.jensen(...))`, or `cite("its name", left <= right)`.

        Every step that uses it names it. `by` helps to prove the side conditions of an axiom.
        """
        axioms: tuple[str, ...] = ()
        if isinstance(axiom, str) and axiom.strip() and statement:
            name, shown = axiom, comparison(statement[0] if len(statement) == 1 else statement)
            relation = self._known.relation(shown)
        elif isinstance(axiom, Rule) and axiom.axiom and axiom.shown and not statement:
            name, shown, lemma = axiom.axiom, axiom.shown, instance(self._known, axiom)
            relation, help = lemma.conclusion, Justification.of(self._known, self._hints(by)).fields
            for premise in (*(Relation(a, "=", a) for a in lemma.arguments if a.args), *lemma.premises):
                outcome = self._known.ask(premise, 0, **help)
                if outcome.status is not Status.PROVED:
                    notes = (f"its side condition {describe(premise)} is not proved", *outcome.notes)
                    unmet = Outcome(Status.UNKNOWN, f"{name} may not apply", notes=notes)
                    return self._record(self._conclude(shown, relation, unmet, str(label)))
                axioms += outcome.axioms
        else:
            raise InputError("cite() takes one of sabounds.proofs.axioms, or a name and then a statement")
        axioms = tuple(dict.fromkeys([name, *axioms]))
        with self._all_or_nothing():
            self._assume(shown, Fact(relation, axioms))
            self._check_consistency()
        return self._record(self._conclude(shown, relation, Outcome(Status.CITED, name, axioms), str(label)))

    @property
    def status(self) -> Status:
        """The weakest status of any step."""
        return weakest(step.status for step in self.steps)

    @property
    def axioms(self) -> tuple[str, ...]:
        """The cited facts that the steps rest on."""
        return tuple(dict.fromkeys(axiom for step in self.steps for axiom in step.axioms))

    def latex(self) -> str:
        """The proof as a LaTeX array for math mode. It needs amsmath and xcolor."""
        return latex.table(self._rows(), self._names, self._heading())

    def __getitem__(self, label: str) -> Step:
        """The latest step with this label, here or in the proofs that this one branches from."""
        if label not in self._labelled:
            raise InputError(unknown("label", str(label), self._labelled))
        return self._labelled[label]

    def __bool__(self) -> bool:
        return self.status.established

    def __repr__(self) -> str:
        return f"{self._heading()}\n{latex.plain(self._rows())}".rstrip()

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"

    def _rows(self) -> list[Row]:
        return [row for line in self._lines for row in (line.rows() if isinstance(line, Step) else [line])]

    def _heading(self) -> str:
        statuses = (link.status for step in self.steps for link in step.links or [step])
        return f"{self.title or 'Proof'}: {tally(statuses) or 'no steps'}"

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        before = self._known.copy(), list(self._lines), list(self._assumed)
        try:
            yield
        except BaseException:
            self._known, self._lines, self._assumed = before
            raise

    def _assume(self, statement: Comparison, fact: Fact) -> None:
        self._known.assume(fact)
        self._assumed.append(statement)

    def _check_consistency(self) -> None:
        outcome = self._known.ask(None, 0)
        if outcome.status is Status.REFUTED:
            culprits = "; ".join(str(self._assumed[place]) for place in outcome.culprits)
            others = (
                "what is assumed for all indices"
                if self._known.context.universals
                else "the symbols' declared signs"
            )
            raise ContradictionError(
                f"the assumptions are contradictory: {culprits or 'they'} cannot hold, given {others}"
            )
        self._witnessed = outcome.status is Status.PROVED

    def _hints(self, by: Any) -> list[Any]:
        """A flat list, in which each label has become its step, and each axiom the step that cites it."""
        if isinstance(by, list | tuple):
            return [hint for item in by for hint in self._hints(item)]
        if isinstance(by, str):
            return [self[by]]
        return [self.cite(by) if isinstance(by, Rule) and by.axiom else by]

    def _check(self, statement: Comparison, by: Any, label: str, time_limit: float | None) -> Step:
        seconds = None if time_limit is None else _seconds(time_limit)
        hints = self._hints(by)
        relation = self._known.relation(statement)
        justification = Justification.of(self._known, hints)
        outcome = self._known.ask(
            relation, self._samples, seconds, mirrored=">" in statement.op, **justification.fields
        )
        notes = (*justification.notes, *outcome.notes)
        if outcome.status in (Status.TESTED, Status.UNKNOWN) and not self._known.use_z3:
            notes += (WITHOUT_Z3,)
        if outcome.status is Status.PROVED and not self._witnessed:
            notes += (_NO_WITNESS,)
        return self._conclude(statement, relation, replace(outcome, notes=notes), label)

    def _conclude(self, statement: Comparison, relation: Relation, outcome: Outcome, label: str) -> Step:
        named = sorted((_name(key), value) for key, value in (outcome.point or {}).items())
        point = None if outcome.point is None else dict(named)
        step = Step(
            statement, outcome.status, outcome.method, label, outcome.axioms, point,
            outcome.samples, outcome.notes, (), relation, self._known.context, self._names,
        )  # fmt: skip
        if outcome.status is Status.PROVED:
            self._known.learn(Fact(relation, outcome.axioms))
        return step

    def _record(self, step: Step) -> Step:
        self.steps.append(step)
        self._lines.append(step)
        if step.label:
            self._labelled[step.label] = step
        return step


def check(*statement: Any, assume: Sequence[Any] = (), by: Any = (), **options: Any) -> Step:
    """Check one statement or one chain. The options are those of `Proof`.

    >>> from sympy import symbols
    >>> x = symbols("x")
    >>> check(x**2 >= x, assume=[x >= 0])
    refuted  x**2 >= x
               at x = 1/2 it reads 1/4 >= 1/2
    """
    proof = Proof(**options).assume(*(assume if isinstance(assume, list | tuple) else [assume]))
    return proof.chain(*statement, by=by) if len(statement) > 3 else proof.claim(*statement, by=by)


def has_z3() -> bool:
    return find_spec("z3") is not None


def _seconds(time_limit: float) -> float:
    return float(real("time_limit", time_limit, above=0, at_most=MAX_SECONDS))


def _name(key: Term) -> str:
    return key.value.text if key.op == "symbol" else str(to_sympy(key))


def _comparisons(statements: Iterable[Any]) -> Iterator[Comparison]:
    for statement in statements:
        if statement is sp.false:
            raise ContradictionError("an assumption contradicts the declared signs of its symbols")
        if isinstance(statement, sp.And | list):
            yield from _comparisons(getattr(statement, "args", statement))
        elif statement is not sp.true:
            yield comparison(statement)


def _links(
    left: sp.Expr, rest: Sequence[Any], labels: Container[str]
) -> Iterator[tuple[Comparison, Sequence[Any]]]:
    starts = [place for place, item in enumerate(rest) if isinstance(item, str) and item not in labels]
    if starts[:1] != [0]:
        raise InputError('a chain alternates sides and signs, as in chain(a, "<=", b, "=", c)')
    for start, end in zip(starts, [*starts[1:], len(rest)], strict=True):
        op = operator(rest[start])
        if end == start + 1:
            raise InputError(f'"{op}" in the chain has no right side')
        right = expression(rest[start + 1])
        yield Comparison(left, op, right), rest[start + 2 : end]
        left = right


def _overall(ops: Sequence[str]) -> str:
    """How the two ends of a chain compare."""
    directions = {op[0] for op in ops} - {"="}
    if len(directions) > 1 or "!" in directions:
        raise InputError('a chain runs one way: "=" with "<=" and "<", or "=" with ">=" and ">"')
    direction = "".join(directions)
    return direction if direction in ops else f"{direction}="
