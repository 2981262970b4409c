"""What the worker is asked, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from typing import NamedTuple

from sabounds.proofs.terms import Relation, Term, having_signs, substitute


class Status(StrEnum):
    """How a step ended, from the weakest to the strongest."""

    REFUTED = "refuted"
    UNKNOWN = "unknown"
    TESTED = "tested"
    CITED = "cited"
    PROVED = "proved"

    @property
    def established(self) -> bool:
        """Whether later steps may rest on it."""
        return self in (Status.PROVED, Status.CITED)


class Fact(NamedTuple):
    """A relation that is defined and true under the assumptions, given the named axioms."""

    relation: Relation
    axioms: tuple[str, ...] = ()


class Universal(NamedTuple):
    """An assumption that holds for every value of `each`, a symbol of the checker's own."""

    relation: Relation
    each: Term


@dataclass(frozen=True)
class Lemma:
    """An instance of a rule or of a proved step. It is used only once its premises are proved."""

    name: str
    premises: tuple[Relation, ...]
    conclusion: Relation
    arguments: tuple[Term, ...] = ()
    universals: tuple[Universal, ...] = ()

    def at(self, values: Mapping[Term, Term]) -> "Lemma":
        """The lemma holds for all values of its symbols, so also for these, if they are of the same kind."""
        declared = [r for s, value in values.items() for r in having_signs(value, s.value.signs)]
        return Lemma(
            self.name,
            (*declared, *(premise.at(values) for premise in self.premises)),
            self.conclusion.at(values),
            (*values.values(), *(substitute(argument, values) for argument in self.arguments)),
            tuple(Universal(relation.at(values), index) for relation, index in self.universals),
        )


class Tactic(NamedTuple):
    """A rule that replaces the claim by other claims."""

    name: str
    arguments: tuple[Term, ...] = ()


@dataclass(frozen=True)
class Context:
    """`assumed` holds the assumptions and cited facts; `derived` holds their consequences."""

    assumed: tuple[Fact, ...] = ()
    derived: tuple[Fact, ...] = ()
    definitions: dict[Term, Term] = field(default_factory=dict)
    universals: tuple[Universal, ...] = ()

    def without_axioms(self) -> "Context":
        assumed, derived = (tuple(f for f in facts if not f.axioms) for facts in (self.assumed, self.derived))
        return Context(assumed, derived, self.definitions, self.universals)


@dataclass(frozen=True)
class Task:
    """With no claim, the question is whether the assumptions can hold.

    `mirrored` says that the user wrote the claim's larger side first.
    """

    context: Context
    claim: Relation | None
    use_z3: bool
    samples: int
    hints: tuple[Fact, ...] = ()
    unfold: tuple[Term, ...] = ()
    lemmas: tuple[Lemma, ...] = ()
    tactic: Tactic | None = None
    mirrored: bool = False


@dataclass(frozen=True)
class Outcome:
    status: Status
    method: str
    axioms: tuple[str, ...] = ()
    point: dict[Term, Fraction] | None = None
    samples: int = 0
    notes: tuple[str, ...] = ()
    culprits: tuple[int, ...] = ()
