"""Checks the numbered steps of a section. A step may go on from the proof of an earlier one."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeAlias

import sympy as sp

from sabounds.model.errors import SaboundsError
from sabounds.proofs import latex
from sabounds.proofs.proof import Proof
from sabounds.proofs.steps import Step, weakest
from sabounds.proofs.task import Status
from sabounds.theory.theorem import Theorem


@dataclass(repr=False, eq=False)
class Argument:
    """One numbered step of the paper: a proof for each of its cases.

    `recalled` holds the earlier steps whose conclusions it assumes. `obstacle` says why it broke off.
    """

    id: str
    title: str
    proofs: list[Proof] = field(default_factory=list)
    recalled: list["Argument"] = field(default_factory=list)
    obstacle: str = ""

    @property
    def lines(self) -> list[Step]:
        return [link for proof in self.proofs for step in proof.steps for link in step.links or [step]]

    @property
    def status(self) -> Status:
        statuses = [line.status for line in self.lines]
        if self.obstacle or not all(other.status.established for other in self.recalled):
            statuses.append(Status.UNKNOWN)
        return weakest(statuses)

    @property
    def summary(self) -> str:
        return f"{self.title} ({self.obstacle})" if self.obstacle else self.title

    @property
    def axioms(self) -> tuple[str, ...]:
        parts: list[Proof | Argument] = [*self.proofs, *self.recalled]
        return tuple(sorted({axiom for part in parts for axiom in part.axioms}))

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "status": str(self.status),
            "title": self.title,
            "axioms": list(self.axioms),
            "uses": [other.id for other in self.recalled],
            "obstacle": self.obstacle or None,
            "lines": [line.to_dict() for line in self.lines],
        }

    def _heading(self) -> str:
        return f"{self.id}. {self.summary}: {self.status}"

    def __repr__(self) -> str:
        return "\n\n".join([self._heading(), *map(repr, self.proofs)])

    def _repr_latex_(self) -> str:
        parts = [latex.text(self._heading()), *(proof.latex() for proof in self.proofs)]
        return "$$\\begin{array}{l}\n" + " \\\\[2ex]\n".join(parts) + "\n\\end{array}$$"


class Page:
    """What the author of one numbered step works with."""

    def __init__(
        self, argument: Argument, earlier: Callable[[str], Argument], options: dict[str, Any]
    ) -> None:
        self._argument, self._earlier, self._options = argument, earlier, options

    def start(self, theorem: Theorem | None = None, title: str = "", **details: Any) -> Proof:
        options = self._options | details
        return self.fork(Proof.from_theorem(theorem, **options) if theorem else Proof(**options), title)

    def after(self, id: str, title: str = "", case: int = 0) -> Proof:
        """A proof that knows what one case of an earlier step does."""
        earlier = self._earlier(id)
        if earlier.obstacle:
            raise SaboundsError(f"it needs {id}")
        return self.fork(earlier.proofs[case], title)

    def fork(self, proof: Proof, title: str = "") -> Proof:
        self._argument.proofs.append(proof.branch(title or self._argument.id))
        return self._argument.proofs[-1]

    def recall(self, *ids: str) -> None:
        """Say that this step assumes the conclusions of others, and so is unknown unless they stand."""
        self._argument.recalled += [
            step for step in map(self._earlier, ids) if step not in self._argument.recalled
        ]


_Writer: TypeAlias = Callable[[Page], None]


class Workbook:
    def __init__(self) -> None:
        self.entries: dict[str, tuple[str, _Writer]] = {}

    def step(self, id: str, title: str) -> Callable[[_Writer], None]:
        return lambda write: self.entries.update({id: (title, write)})

    def run(self, ids: Iterable[str] | None = None, **options: Any) -> Iterator[Argument]:
        """Check these steps, or all, and the ones that they need. The options are those of `Proof`."""

        @cache
        def checked(id: str) -> Argument:
            title, write = self.entries[id]
            argument = Argument(id, title)
            try:
                write(Page(argument, checked, options))
            except SaboundsError as error:
                argument.obstacle = str(error)
            return argument

        return map(checked, self.entries if ids is None else ids)


def at_step(expression: sp.Expr, step: sp.Expr | int) -> sp.Expr:
    """The expression with `step` for k, also inside the constants that it names."""
    return sp.Subs(expression, sp.Symbol("k"), step)


def names(spelled: str) -> Any:
    """Symbols from names that are separated by spaces and may hold commas or brackets."""
    return tuple(map(sp.Symbol, spelled.split()))
