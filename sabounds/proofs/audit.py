"""Check the paper's proofs, recompute the errata, and try the one-step inequalities on finite noise."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sabounds.model.errors import InputError
from sabounds.model.inputs import unknown
from sabounds.model.report import Report, Result
from sabounds.proofs.paper import additive, finite_noise, linear, multiplicative, tabular
from sabounds.proofs.paper.counterexamples import Counterexample, recompute
from sabounds.proofs.paper.finite_noise import OneStep
from sabounds.proofs.paper.workbook import Argument
from sabounds.proofs.proof import has_z3
from sabounds.proofs.steps import tally
from sabounds.simulation.progress import progress_bar
from sabounds.theory.catalogue import errata

NEEDS_Z3 = "the proofs were not checked, because that needs z3: pip install z3-solver"

_BOOKS = (multiplicative.BOOK, additive.BOOK, linear.BOOK, tabular.BOOK)
_FINITE_NOISE, _ERRATA = "finite-noise", "errata"
# A line takes under 2 s on an idle machine; the limit only keeps a busy one from changing a verdict.
_OPTIONS = {"time_limit": 60, "samples": 20}


@dataclass(frozen=True, repr=False)
class Audit(Result):
    """The checked `steps`, the recomputed `errata` and the checks on `finite_noise`.

    `audit["S9"]` or `audit["A1"]` gives one in full. It is true, as a Python value, if everything passed.
    """

    steps: tuple[Argument, ...]
    errata: tuple[Counterexample, ...]
    finite_noise: tuple[OneStep, ...]
    skipped: str | None = None

    def __bool__(self) -> bool:
        proved = all(step.status.established for step in self.steps)
        return proved and all(fault.reproduced for fault in self.errata) and all(self.finite_noise)

    def __getitem__(self, id: str) -> Argument | Counterexample:
        parts: list[Argument | Counterexample] = [*self.steps, *self.errata]
        by_id = {part.id: part for part in parts}
        if id not in by_id:
            raise InputError(unknown("id", str(id), by_id))
        return by_id[id]

    def report(self) -> Report:
        sentences, rows = ["The early version of arXiv:2303.15740, with its errata corrected."], []
        if self.skipped:
            sentences.append(f"Steps: {self.skipped}")
        elif self.steps:
            sentences.append(f"Steps: {tally(step.status for step in self.steps)}.")
            rows += [(step.id, f"{step.status}: {step.summary}") for step in self.steps]
            if axioms := sorted({axiom for step in self.steps for axiom in step.axioms}, key=str.lower):
                sentences.append(f"Taken on trust: {'; '.join(axioms)}.")
        if self.errata:
            done = sum(fault.reproduced for fault in self.errata)
            sentences.append(f"Errata classed FALSE: {done} of {len(self.errata)} reproduced.")
            rows += [(fault.id, f"{fault.verdict}: {fault.evidence}") for fault in self.errata]
        if self.finite_noise:
            found = Counter(each.holds for case in self.finite_noise for each in case.inequalities)
            sentences.append(
                f"On finite noise, in floats: {found[True]} of {found.total()} inequalities hold."
            )
            for case in self.finite_noise:
                rows += [
                    ("FAILS", f"{each.name}: {case.title}") for each in case.inequalities if not each.holds
                ]
        return Report(tuple(sentences), tuple(rows))

    def to_dict(self) -> dict[str, Any]:
        return {
            "passed": bool(self),
            "skipped": self.skipped,
            "steps": [step.to_dict() for step in self.steps],
            "errata": [fault.to_dict() for fault in self.errata],
            "finite_noise": [case.to_dict() for case in self.finite_noise],
        }


def audit(*ids: str, progress: bool = False) -> Audit:
    """Check the corrected proofs of arXiv:2303.15740 (early version), and recompute its false statements.

    Without z3 (the extra `prove`) every step is `unknown`, `skipped` says why, and the rest is still run.

    Parameters
    ----------
    ids : steps such as "S9", errata such as "A1", "errata" or "finite-noise". By default, everything.
    progress : show a progress bar.

    Examples
    --------
    >>> audit("D2")["D2"].evidence
    'At x = 0 the noise has P-norm 8, above sigma = 6.'
    """
    false = [fault for fault in errata() if fault.kind == "FALSE"]
    step_ids = [id for book in _BOOKS for id in book.entries]
    known = {id.lower(): id for id in (*step_ids, *(fault.id for fault in false), _ERRATA, _FINITE_NOISE)}
    for id in map(str, ids):
        if id.lower() not in known:
            raise InputError(unknown("step, or erratum classed FALSE,", id, known.values()))
    wanted = {known[str(id).lower()] for id in ids} or set(known.values())

    steps, total = [], len(wanted.intersection(step_ids))
    with progress_bar("Checking the proofs", total, shown=progress) as advance:
        for step in _steps(wanted):
            steps.append(step)
            if advance:
                advance(1)
    return Audit(
        tuple(steps),
        tuple(recompute(fault) for fault in false if wanted & {fault.id, _ERRATA}),
        tuple(finite_noise.examples() if _FINITE_NOISE in wanted else ()),
        NEEDS_Z3 if steps and not has_z3() else None,
    )


def _steps(wanted: set[str]) -> Iterator[Argument]:
    for book in _BOOKS:
        ids = [id for id in book.entries if id in wanted]
        if has_z3():
            yield from book.run(ids, **_OPTIONS)
        else:
            yield from (Argument(id, book.entries[id][0], obstacle="it needs z3") for id in ids)
