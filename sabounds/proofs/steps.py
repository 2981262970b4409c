"""The lines of a proof, as the checker left them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import sympy as sp

from sabounds.model.errors import InputError
from sabounds.proofs import latex
from sabounds.proofs import terms as t
from sabounds.proofs.hints import Rule
from sabounds.proofs.task import Context, Fact, Lemma, Status
from sabounds.proofs.terms import Relation, Term
from sabounds.proofs.translate import Comparison, Expression, expression


def weakest(statuses: Iterable[Status]) -> Status:
    """The status of several steps together. Citing a fact on the way does not weaken a proof."""
    present = set(statuses)
    if present == {Status.CITED, Status.PROVED}:
        return Status.PROVED
    return min(present, key=list(Status).index, default=Status.UNKNOWN)


def tally(statuses: Iterable[Status]) -> str:
    counts = Counter(statuses)
    return ", ".join(f"{counts[status]} {status}" for status in reversed(Status) if counts[status])


@dataclass(frozen=True, repr=False, eq=False)
class Step:
    """One checked statement. It is true, as a Python value, only if it is proved or cited.

    `method` says how it was decided. `axioms` names the cited facts that it rests on. `counterexample`
    gives exact values by name, and `samples` counts the points of a tested step. A chain's steps are its
    `links`, and its own statement compares its two ends.
    """

    statement: Comparison
    status: Status
    method: str
    label: str = ""
    axioms: tuple[str, ...] = ()
    counterexample: Mapping[str, Fraction] | None = None
    samples: int = 0
    notes: tuple[str, ...] = ()
    links: tuple["Step", ...] = ()
    _relation: Relation | None = None
    _context: Context = field(default_factory=Context)
    _names: Mapping[sp.Symbol, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return self.status.established

    @property
    def fact(self) -> Fact | None:
        """What later steps may use."""
        return Fact(self._relation, self.axioms) if self and self._relation else None

    def at(self, values: Mapping[sp.Symbol, Expression]) -> Rule:
        """This step as a rule, at other values of its symbols. Its assumptions become side conditions."""
        if not self or self._relation is None:
            raise InputError(f"only a proved step can serve as a rule; this one is {self.status}")
        context = self._context
        assumed = [fact.relation for fact in context.assumed if set(fact.axioms) <= set(self.axioms)]
        stated = [*assumed, self._relation, *(relation for relation, _ in context.universals)]
        known = {symbol.value.text: symbol for symbol in _symbols(stated, context.definitions)}
        pairs = []
        for symbol, value in values.items():
            term = known.get(getattr(symbol, "name", ""))
            if term is None or term in context.definitions:
                raise InputError(f"{str(symbol)[:40]!r} is not a free symbol of that step")
            pairs.append((term, expression(value)))
        # A definition that depends on a replaced symbol is written out; the others must mean the same there.
        changes = t.moved(context.definitions, {term: term for term, _ in pairs})
        kept = [
            Relation(symbol, "=", context.definitions[symbol])
            for symbol in _symbols(stated, context.definitions)
            if symbol in context.definitions and symbol not in changes
        ]
        lemma = Lemma(self.label or "an earlier step", tuple(assumed), self._relation, (), context.universals)
        lemma = lemma.at({symbol: meaning for symbol, meaning in changes.items() if symbol is not meaning})
        return Rule(
            Lemma(lemma.name, (*kept, *lemma.premises), lemma.conclusion, (), lemma.universals), tuple(pairs)
        )

    @property
    def verdict(self) -> str:
        """The method, with the counterexample or the axioms."""
        if self.counterexample:
            point = ", ".join(f"{name} = {value}" for name, value in self.counterexample.items())
            return f"at {point} {self.method}"
        rests = self.axioms and self.status is Status.PROVED
        return f"{self.method}; rests on {', '.join(self.axioms)}" if rests else self.method

    def rows(self) -> list[latex.Row]:
        if not self.links:
            return [latex.Row(*self.statement, self.status, (self.verdict, *self.notes), self.label)]
        first, *others = (link.rows()[0] for link in self.links)
        return [first._replace(label=self.label), *(row._replace(left=None) for row in others)]

    def to_dict(self) -> dict[str, Any]:
        point = self.counterexample
        return {
            "statement": str(self.statement),
            "label": self.label,
            "status": str(self.status),
            "method": self.method,
            "axioms": list(self.axioms),
            "counterexample": None if point is None else {name: str(value) for name, value in point.items()},
            "samples": self.samples,
            "notes": list(self.notes),
            "links": [link.to_dict() for link in self.links],
        }

    def __repr__(self) -> str:
        return latex.plain(self.rows())

    def _repr_latex_(self) -> str:
        return f"$${latex.table(self.rows(), self._names)}$$"


def _symbols(relations: Iterable[Relation], definitions: Mapping[Term, Term]) -> list[Term]:
    """The symbols of the relations, and of the definitions behind them."""
    found = dict.fromkeys(t.symbols(t.sides(relations)))
    for symbol in reversed(list(definitions)):
        if symbol in found:
            found |= dict.fromkeys(t.symbols([definitions[symbol]]))
    return list(found)
