"""Run the engines on one task. Each outcome replaces the last, so a time limit keeps what was learnt."""

from collections.abc import Iterator
from dataclasses import replace

from sabounds.proofs import terms as t
from sabounds.proofs.engines import tactics
from sabounds.proofs.engines.prover import NotProved, Prover
from sabounds.proofs.engines.search import Point, Search
from sabounds.proofs.engines.sequences import search_for
from sabounds.proofs.task import Fact, Outcome, Status, Task
from sabounds.proofs.terms import Relation

_FIRST_SHARE = 25
"""One sample in so many is drawn before the provers start, since most false claims fail at once."""
_BATCH = 100
_SUGGESTIONS = 6
_WITNESS_TRIES = 12
_ABSURD = Relation(t.ONE, "<=", t.ZERO)


def decide(task: Task) -> Iterator[Outcome]:
    context, claim = task.context, task.claim
    prover = Prover(context.assumed + context.derived, context.definitions, context.universals, task.use_z3)
    if claim is None:
        yield from _satisfiable(task, prover)
        return
    search = search_for(context, claim, task.use_z3) if task.samples else None
    if search:
        if (point := search.counterexample(task.samples // _FIRST_SHARE)) is not None:
            yield _refuted(search, point, task)
            return
        yield _undecided(search, ())
    help = tactics.Help(task.hints, task.lemmas, task.unfold)
    try:
        method, axioms = tactics.prove(prover, claim, help, task.tactic)
    except NotProved as error:
        failure = error
    else:
        yield Outcome(Status.PROVED, method, tuple(dict.fromkeys(axioms)), notes=tuple(help.notes))
        return
    notes = (*help.notes, *([] if failure.args[0] == claim else [str(failure)]))
    if search is None:
        unsampled = ["no sequences were found that meet the assumptions, so nothing was sampled"]
        yield Outcome(Status.UNKNOWN, "no proof found", notes=(*notes, *(unsampled if task.samples else [])))
        return
    for suggestion in prover.suggestions[::-1][:_SUGGESTIONS]:
        if (point := search.confirm(suggestion)) is not None:
            yield _refuted(search, point, task)
            return
    for target in range(_BATCH, task.samples + _BATCH, _BATCH):
        if (point := search.counterexample(min(target, task.samples))) is not None:
            yield _refuted(search, point, task)
            return
        yield _undecided(search, notes)
        if not search.samples:
            return


def _refuted(search: Search, point: Point, task: Task) -> Outcome:
    values, finding = search.explain(point, mirrored=task.mirrored)
    return Outcome(Status.REFUTED, finding, point=values)


def _undecided(search: Search, notes: tuple[str, ...]) -> Outcome:
    if not search.samples:
        return Outcome(Status.UNKNOWN, "no proof found, and no point at which to evaluate it", notes=notes)
    method = f"no counterexample in {search.samples:,} samples"
    return Outcome(Status.TESTED, method, samples=search.samples, notes=notes)


def _satisfiable(task: Task, prover: Prover) -> Iterator[Outcome]:
    """Proved if some point meets the assumptions; refuted if none can, with the places of the culprits."""
    search = search_for(task.context, None, task.use_z3)
    if search and search.witness(_WITNESS_TRIES) is not None:
        yield Outcome(Status.PROVED, "a witness")
        return
    facts = task.context.assumed
    if not _contradictory(prover, facts):
        witnessed = search and any(search.near(s) is not None for s in prover.suggestions[-_SUGGESTIONS:])
        yield Outcome(Status.PROVED, "a witness") if witnessed else Outcome(Status.UNKNOWN, "no witness")
        return
    culprits = list(range(len(facts)))
    yield Outcome(Status.REFUTED, "contradictory", culprits=tuple(culprits))
    for place in range(len(facts)):
        fewer = [other for other in culprits if other != place]
        if _contradictory(prover, tuple(facts[other] for other in fewer)):
            culprits = fewer
    yield Outcome(Status.REFUTED, "contradictory", culprits=tuple(culprits))


def _contradictory(prover: Prover, facts: tuple[Fact, ...]) -> bool:
    # An assumption for all indices is tried at the first few.
    firsts = [
        Fact(relation.at({index: t.number(value)}))
        for relation, index in prover.universals
        for value in (-1, 0, 1, 2)
        if (value > 0) - (value < 0) in index.value.signs
    ]
    try:
        replace(prover, facts=(*facts, *firsts)).holds(_ABSURD)
    except NotProved:
        return False
    return True
