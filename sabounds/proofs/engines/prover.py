"""Prove one relation: the cheap engines first, and few hypotheses before many."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import sympy as sp

from sabounds.proofs import terms as t
from sabounds.proofs.calculus import evident_signs, obligations
from sabounds.proofs.engines import boxes, exponential, smt
from sabounds.proofs.engines.abstraction import Abstraction
from sabounds.proofs.engines.rational import Ratio, TooLarge
from sabounds.proofs.task import Fact, Universal
from sabounds.proofs.terms import Relation, Signs, Term
from sabounds.proofs.translate import describe, to_sympy

Z3_BUDGET = 150_000
"""z3's resource limit for one query. It counts work, so that a verdict does not depend on the load."""

_MAX_SYMPY_NODES = 60


class Reason(NamedTuple):
    """Why a relation holds."""

    method: str
    axioms: tuple[str, ...] = ()


class NotProved(Exception):
    """The arguments say what is missing. Most are never read, so relations become text only on demand."""

    def __str__(self) -> str:
        return " ".join(describe(part) if isinstance(part, Relation) else str(part) for part in self.args)


class _Attempt(NamedTuple):
    claim: Relation
    facts: tuple[Fact, ...]


@dataclass(frozen=True)
class Prover:
    """Every fact is defined and true. `suggestions` collects z3's candidate counterexamples."""

    facts: tuple[Fact, ...]
    definitions: dict[Term, Term]
    universals: tuple[Universal, ...]
    use_z3: bool
    suggestions: list[dict[Term, Fraction]] = field(default_factory=list)

    def given(self, *relations: Relation, axioms: tuple[str, ...] = ()) -> "Prover":
        """With further hypotheses, which must be defined."""
        return replace(self, facts=self.facts + tuple(Fact(relation, axioms) for relation in relations))

    def defined(self, terms: Iterable[Term]) -> tuple[str, ...]:
        """Prove that the terms are real numbers, and return the axioms that this took."""
        axioms: tuple[str, ...] = ()
        pending = obligations(terms)
        free = [fact.relation for fact in self.facts if not fact.axioms] if pending else []
        known = set(obligations(t.sides(free)))
        for duty in pending:
            if duty not in known and not self._evident(duty.claim):
                try:
                    axioms += self.given(*duty.given).holds(duty.claim, _facts(duty.given)).axioms
                except NotProved:
                    raise NotProved("it is defined only if", duty.claim) from None
        return axioms

    def prove(self, claim: Relation, hints: Sequence[Fact] = (), unfold: Sequence[Term] = ()) -> Reason:
        """Prove that the claim is defined and true, or raise NotProved."""
        axioms = self.defined(claim.sides)
        reason = self.holds(claim, hints, unfold)
        return Reason(reason.method, axioms + reason.axioms)

    def holds(self, claim: Relation, hints: Sequence[Fact] = (), unfold: Sequence[Term] = ()) -> Reason:
        """Prove a claim that is known to be defined."""
        if claim.left is claim.right and 0 in claim.signs:
            return Reason("identity")
        if self._evident(claim):
            return Reason("signs")
        for fact in self.facts:
            if fact.relation.leaves(claim) <= claim.signs:
                return Reason("already known", fact.axioms)
        hints = (*hints, *self._instances([claim, *(hint.relation for hint in hints)]))
        # An identity often appears only once definitions are written out; z3 would fail slowly until then.
        for solve in (False, True) if claim.op == "=" else (True,):
            tried = set()
            for attempt in self._attempts(claim, hints, unfold):
                if attempt not in tried and (method := self._by_algebra(attempt, solve=solve)):
                    return Reason(method, self._needed_axioms(attempt, hints))
                tried.add(attempt)
        goal, facts = attempt
        for chosen in dict.fromkeys([tuple(fact for fact in facts if not fact.axioms), facts]):
            if boxes.proves([fact.relation for fact in chosen], goal):
                return Reason("Arb branch-and-bound", _axioms(chosen))
        if _sympy_identity(goal):
            return Reason("identity (SymPy)")
        raise NotProved(claim, "is not proved")

    def _evident(self, claim: Relation) -> bool:
        known: dict[Term, Signs] = {}
        for relation, axioms in self.facts:
            if not axioms and (relation.left is t.ZERO or relation.left.op == "number"):
                low = evident_signs(relation.left, {})
                if relation.op != "!=" or relation.left is t.ZERO:
                    known[relation.right] = known.get(relation.right, t.ANY) & t.add_signs(
                        low, relation.signs
                    )
        return evident_signs(claim.gap, known) <= claim.signs

    def _attempts(self, claim: Relation, hints: Sequence[Fact], unfold: Sequence[Term]) -> Iterator[_Attempt]:
        """The facts about the claim's own parts, with ever more definitions written out; then all facts."""
        opened = set(unfold)
        while True:
            values = t.expansions({s: m for s, m in self.definitions.items() if s in opened})
            goal, named = claim.at(values), _rewritten(hints, values)
            parts = _parts(goal).union(*(_parts(fact.relation) for fact in named))
            facts = _rewritten([*self.facts, *self._signs_of(values)], values)
            near = [fact for fact in facts if _parts(fact.relation) <= parts]
            if hints:
                simple = [fact for fact in near if len(_parts(fact.relation)) == 1 and not fact.axioms]
                yield _Attempt(goal, (*simple, *named))
            yield _Attempt(goal, (*near, *named))
            closed = parts & self.definitions.keys()
            if not closed:
                break
            opened |= closed
        touching = [fact for fact in facts if _parts(fact.relation) & parts]
        wider = parts.union(*(_parts(fact.relation) for fact in touching))
        yield _Attempt(goal, (*(fact for fact in facts if _parts(fact.relation) <= wider), *named))
        values = t.expansions(self.definitions)
        yield _Attempt(claim.at(values), _rewritten([*self.facts, *self._signs_of(values), *hints], values))

    @staticmethod
    def _signs_of(defined: Iterable[Term]) -> tuple[Fact, ...]:
        return _facts(
            relation for symbol in defined for relation in t.having_signs(symbol, symbol.value.signs)
        )

    def _instances(self, relations: Sequence[Relation]) -> Iterator[Fact]:
        """The universal assumptions, at the indices where they speak of a function value in the relations."""
        plain = replace(self, universals=())
        values = t.expansions(self.definitions) if self.universals else {}
        calls = [node for node in t.nodes(t.sides(r.at(values) for r in relations)) if node.op == "call"]
        free = set(t.symbols(t.sides(r.at(values) for r in relations)))
        for relation, index in self.universals:
            indices = {node.args[1] for node in t.nodes(relation.sides) if node.op in t.SERIES}
            positions = [
                call.args[0] - shift
                for name, shift in offsets(relation, index)
                for call in calls
                if call.value == name and len(call.args) == 1 and set(t.symbols(call.args)) <= free
            ]
            for position in dict.fromkeys(positions):
                summed = any(n.op in t.SERIES or n in indices for n in t.nodes([position]))
                if summed or (index.value.integer and not t.is_integer(position)):
                    continue
                try:
                    axioms = plain.defined([position])
                    for guard in t.having_signs(position, index.value.signs):
                        axioms += (plain._counting() if index.value.integer else plain).holds(guard).axioms
                except NotProved:
                    continue
                yield Fact(relation.at({index: position}), axioms)

    def _counting(self) -> "Prover":
        """With the facts about integers alone, so that an index that is out of range is dismissed quickly."""
        kept = (fact for fact in self.facts if all(map(t.is_integer, _parts(fact.relation))))
        return replace(self, facts=tuple(kept))

    def _needed_axioms(self, attempt: _Attempt, hints: Sequence[Fact]) -> tuple[str, ...]:
        """Drop the axioms that merely happened to be in scope."""
        facts = attempt.facts
        for axiom in _axioms(facts):
            fewer = tuple(fact for fact in facts if axiom not in fact.axioms)
            if axiom not in _axioms(hints) and self._by_algebra(_Attempt(attempt.claim, fewer)):
                facts = fewer
        return _axioms(facts)

    def _by_algebra(self, attempt: _Attempt, *, solve: bool = True) -> str | None:
        relations = [fact.relation for fact in attempt.facts]
        duties = obligations(t.sides([*relations, attempt.claim]))
        relations += [duty.claim for duty in duties if not duty.given and duty.power is None]
        abstraction = Abstraction(self.use_z3)
        try:
            for relation in relations:
                if relation.pin:
                    abstraction.pin(*relation.pin)
            # Simple facts go first: they supply the signs with which the others are simplified.
            for relation in sorted(dict.fromkeys(relations), key=_complexity):
                abstraction.assume(relation)
            gap = abstraction.gap(attempt.claim)
            if gap.constant == 0 and 0 in attempt.claim.signs:
                return "identity"
            if abstraction.system.evident(gap, attempt.claim.signs):
                return "signs"
            return self._by_z3(abstraction, gap, attempt.claim.signs) if solve else None
        except TooLarge:
            return None

    def _by_z3(self, abstraction: Abstraction, gap: Ratio, signs: Signs) -> str | None:
        system = abstraction.system
        for name, batch in [("", []), *exponential.batches(abstraction)]:
            if name and not batch:
                continue
            for options in batch:
                system.add(*options)
            if name and system.evident(gap, signs):
                return name
            denial = system.clause((gap, t.ANY - signs))
            if () in system.clauses:
                return "the hypotheses exclude each other"
            if self.use_z3 and denial is not None:
                answer = smt.solve([*system.clauses, denial], system.integer, Z3_BUDGET)
                if answer.impossible:
                    return f"z3 with {name}" if name else "z3"
                if answer.model is None:
                    break
                symbols = abstraction.symbols
                self.suggestions.append(
                    {symbols[i]: value for i, value in answer.model.items() if i in symbols}
                )
        return None


def offsets(relation: Relation, index: Term) -> list[tuple[t.Name, Term]]:
    """The pairs (f, c) for which the relation mentions f(index + c)."""
    found = []
    for call in t.nodes(relation.sides):
        if call.op == "call" and len(call.args) == 1:
            parts = call.args[0].args if call.args[0].op == "add" else call.args
            rest = [part for part in parts if part is not index]
            if len(rest) == len(parts) - 1 and all(part.op == "number" for part in rest):
                found.append((call.value, t.number(sum(part.value for part in rest))))
    return found


def _facts(relations: Iterable[Relation]) -> tuple[Fact, ...]:
    return tuple(map(Fact, relations))


def _axioms(facts: Iterable[Fact]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(axiom for fact in facts for axiom in fact.axioms))


def _rewritten(facts: Iterable[Fact], values: dict[Term, Term]) -> tuple[Fact, ...]:
    return tuple(Fact(relation.at(values), axioms) for relation, axioms in facts)


@lru_cache(maxsize=8192)
def _parts(relation: Relation) -> frozenset[Term]:
    """The symbols of a relation, and its subterms that become variables of their own."""
    opaque = [node for node in t.nodes(relation.sides) if _is_opaque(node) and t.symbols([node])]
    return frozenset([*t.symbols(relation.sides), *opaque])


def _is_opaque(term: Term) -> bool:
    return term.op in ("exp", "log", "call", *t.SERIES) or (term.op == "pow" and term.args[1].op != "number")


@lru_cache(maxsize=8192)
def _complexity(relation: Relation) -> tuple[int, int, bool]:
    return sum(map(_is_opaque, t.nodes(relation.sides))), len(_parts(relation)), relation.op == "!="


def _sympy_identity(claim: Relation) -> bool:
    """SymPy is trusted to expand, but not to decide a sign: for that it may compare rounded numbers."""
    everything = list(t.nodes(claim.sides))
    names = [node.value.text for node in everything if node.op == "symbol"]
    plain = all(node.op in ("number", "symbol", "add", "mul", "pow", "exp", "log") for node in everything)
    if not plain or len(everything) > _MAX_SYMPY_NODES or len(set(names)) < len(names):
        return False
    return 0 in claim.signs and sp.expand(to_sympy(claim.gap)) is sp.S.Zero
