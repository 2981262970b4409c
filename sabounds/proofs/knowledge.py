"""What a proof has assumed, defined and established so far, and how it reads the user's symbols."""

from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp

from sabounds.model.errors import InputError
from sabounds.proofs import terms as t
from sabounds.proofs import worker
from sabounds.proofs.task import Context, Fact, Outcome, Status, Task, Universal
from sabounds.proofs.terms import Relation, Term
from sabounds.proofs.translate import SIGN_WORDS, Bindings, Comparison, Reader, symbol_term, unusual_traits


@dataclass
class Knowledge:
    """`meanings` holds every definition. One enters `context` once it is proved to be a real number;
    until then it is written out wherever it is used, so that each step answers for it.

    `declared` gives a theorem's plain symbols their ranges. `seen` holds the symbols in use, by name.
    """

    seconds: float
    use_z3: bool
    context: Context = field(default_factory=Context)
    meanings: dict[sp.Symbol, sp.Expr] = field(default_factory=dict)
    declared: dict[sp.Symbol, sp.Symbol] = field(default_factory=dict)
    seen: dict[str, sp.Symbol] = field(default_factory=dict)
    _unproved: set[tuple[Term, int, int]] = field(default_factory=set)

    def copy(self) -> "Knowledge":
        return replace(self, meanings=dict(self.meanings), seen=dict(self.seen), _unproved=set())

    def relation(self, statement: Comparison, bound: Bindings | None = None) -> Relation:
        return _Reader(self).relation(statement, bound or {})

    def term(self, expression: sp.Expr) -> Term:
        return _Reader(self).term(expression, {})

    def free_symbol(self, symbol: Any, role: str) -> Term:
        if not isinstance(symbol, sp.Symbol) or symbol in self.meanings:
            raise InputError(f"{role} must be a SymPy symbol without a definition, not {str(symbol)[:40]!r}")
        return self.term(symbol)

    def ask(self, claim: Relation | None, samples: int, seconds: float | None = None, **help: Any) -> Outcome:
        return worker.run(Task(self.context, claim, self.use_z3, samples, **help), seconds or self.seconds)

    def proves(self, claim: Relation) -> bool:
        """Whether the claim is proved without any cited fact."""
        context = self.context.without_axioms()
        # The cases of a Piecewise are usually settled by one assumption, and failing to prove one is slow.
        for fact in context.assumed:
            if (left := fact.relation.leaves(claim)) <= claim.signs or left.isdisjoint(claim.signs):
                return left <= claim.signs
        task = Task(context, claim, self.use_z3, samples=0)
        return worker.run(task, self.seconds).status is Status.PROVED

    def assume(self, fact: Fact) -> None:
        self.context = replace(self.context, assumed=(*self.context.assumed, fact))

    def assume_for_all(self, statement: Comparison, index: Any) -> None:
        name = self.free_symbol(index, "for_all").value
        if unusual_traits(name):
            raise InputError(f"for_all takes a symbol with at most a sign and integer=True; {index} has more")
        each = t.variable("each", name.signs, integer=name.integer)
        universal = Universal(self.relation(statement, {index: each}), each)
        self.context = replace(self.context, universals=(*self.context.universals, universal))

    def learn(self, fact: Fact) -> None:
        self.context = replace(self.context, derived=(*self.context.derived, fact))

    def define(self, symbol: sp.Symbol, meaning: sp.Expr) -> None:
        if symbol in (*self.seen.values(), *self.meanings, *self.reach(meaning)):
            raise InputError(f"{symbol} is already in use: define a symbol once, before anything mentions it")
        self.meanings[symbol] = meaning

    def reach(self, expression: sp.Basic) -> set[sp.Symbol]:
        """Every symbol that the expression mentions, directly or through definitions."""
        found: set[sp.Symbol] = set()
        pending = [expression]
        while pending:
            new = pending.pop().atoms(sp.Symbol) - found
            found |= new
            pending += [self.meanings[symbol] for symbol in new if symbol in self.meanings]
        return found

    def name(self, symbol: sp.Symbol, reader: Reader, depth: int) -> Term:
        """A defined symbol as itself if its meaning is a real number, else written out."""
        term = symbol_term(symbol)
        if term in self.context.definitions:
            return term
        meaning = reader.term(self.meanings[symbol], {}, depth)
        attempt = meaning, len(self.context.assumed), len(self.context.derived)
        claims = t.having_signs(meaning, term.value.signs)
        if term.value.integer and not t.is_integer(meaning):
            raise InputError(
                f"{symbol} is declared an integer, which the form of its definition does not show"
            )
        if attempt not in self._unproved and self.proves((*claims, Relation(meaning, "=", meaning))[0]):
            self.context = replace(self.context, definitions={**self.context.definitions, term: meaning})
            return term
        if claims:
            raise InputError(
                f"{symbol} is declared {SIGN_WORDS[term.value.signs]}, which is not proved of its "
                "definition: assume what that needs first, or use a plain Symbol"
            )
        self._unproved.add(attempt)
        return meaning


class _Reader(Reader):
    def __init__(self, knowledge: Knowledge) -> None:
        super().__init__()
        self._knowledge = knowledge

    def symbol(self, node: sp.Symbol, bound: Bindings, depth: int) -> Term:
        known = self._knowledge
        if not node.is_Dummy and known.seen.setdefault(node.name, node) != node:
            raise InputError(
                f"two different symbols are named {node.name[:40]!r}: SymPy tells them apart by their "
                "assumptions, so create it once and reuse it"
            )
        if node.is_Dummy:
            known.seen[f"{node.name} {node.dummy_index}"] = node
        if node not in known.meanings:
            return symbol_term(known.declared.get(node, node))
        if bound and not known.reach(node).isdisjoint(bound):
            return self.term(known.meanings[node], bound, depth)
        return known.name(node, self, depth)

    def proves(self, claim: Relation) -> bool:
        return self._knowledge.proves(claim)
