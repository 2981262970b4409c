"""Plans as JSON files that anyone can replay.

The checksum shows that a file was changed. It is no signature: what makes a plan valid is the replay, which
derives the constants from the problem again and trusts none of the stored choices.
"""

import hashlib
import json
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from sabounds.bounds.protocol import Estimate
from sabounds.io.files import read_text, write_text
from sabounds.io.problem_record import digest, from_record, to_record
from sabounds.model.errors import InputError, SaboundsError
from sabounds.model.inputs import real
from sabounds.model.promise import Run
from sabounds.model.report import Report, Result
from sabounds.model.stepsize import Stepsize
from sabounds.planning.answers import Plan
from sabounds.planning.candidates import almost_sure, candidates
from sabounds.planning.claim import Claim, guarantee_of, replays
from sabounds.planning.question import Source, read_promise, read_steps
from sabounds.problems.base import Problem

FORMAT = "sabounds-plan"
FORMAT_VERSION = 1

# Restatements of the claim, which must agree with what was replayed. Prose may change between releases.
_RESTATED = ("stepsize_text", "norm", "covers")


@dataclass(frozen=True, repr=False)
class Check(Result):
    """The outcome of replaying a saved plan. `plan` is the replayed claim, or None with a `reason`."""

    plan: Plan | None
    reason: str | None = None

    @property
    def valid(self) -> bool:
        return self.plan is not None

    def report(self) -> Report:
        if self.plan is None:
            return Report((f"The plan is rejected: {self.reason}.",))
        replayed = self.plan.report()
        return Report(
            ("The plan is unaltered and its inequalities hold.", *replayed.sentences), replayed.rows
        )

    def to_dict(self) -> dict[str, Any]:
        claim = self.plan.to_dict() if self.plan else {}
        shown = (
            "samples",
            "stepsize",
            "accuracy",
            "delta",
            "moment",
            "anytime",
            "horizon",
            "method",
            "guarantee",
        )
        return {"valid": self.valid, "reason": self.reason, **{key: claim.get(key) for key in shown}}


def to_document(plan: Plan) -> dict[str, Any]:
    """The plan's JSON fields, with its problem and its certificate."""
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        **plan.to_dict(),
        "problem": to_record(plan.problem),
        "problem_digest": digest(plan.problem),
        "certificate": dict(plan.claim.estimate.choices),
    }
    return {**document, "checksum": checksum(document)}


def checksum(document: dict[str, Any]) -> str:
    """Of the content, so that indenting a file or reordering its keys changes nothing."""
    content = json.dumps({key: value for key, value in document.items() if key != "checksum"})
    # Other JSON tools write 2.0 as 2.
    plain = json.loads(content, parse_float=lambda text: int(x) if (x := float(text)).is_integer() else x)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()


def save(plan: Plan, path: str | PathLike[str]) -> None:
    """Write a plan as JSON, for `check`."""
    if not isinstance(plan, Plan):
        raise InputError(f"only a proved plan can be saved, not a {type(plan).__name__}")
    write_text(Path(path), json.dumps(to_document(plan), indent=1, allow_nan=False) + "\n")


def check(path: str | PathLike[str], *, problem: Problem | None = None) -> Check:
    """Replay a saved plan without searching.

    Parameters
    ----------
    problem
        The problem that the plan must be about. It is needed only if the model was too large to save.

    Raises
    ------
    InputError
        If the file is not a saved plan. One that was altered gives a result that is not `valid`.
    """
    document = _read(Path(path))
    if document.get("checksum") != checksum(document):
        return Check(None, "it was altered after it was saved; run `sabounds plan` again")
    if problem is None and document.get("problem") is None:
        raise InputError(
            "the model was too large to save with the plan: give its problem file with --problem"
        )
    try:
        return _replay(document, problem or from_record(document["problem"]))
    except SaboundsError as error:
        return Check(None, str(error))
    except (LookupError, TypeError) as error:
        return Check(None, f"a field is missing or malformed ({error})")


def _read(path: Path) -> dict[str, Any]:
    remedy = "save one with `sabounds plan --save PLAN.json`"
    text = read_text(path)
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON ({error}): {remedy}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a saved plan: {remedy}")
    if document.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {str(document.get('format_version'))[:20]}, but this release reads "
            f"version {FORMAT_VERSION}: upgrade sabounds"
        )
    return document


def _replay(document: dict[str, Any], problem: Problem) -> Check:
    if digest(problem) != document["problem_digest"]:
        return Check(None, "it was made for another problem")
    promise = read_promise(**{key: document[key] for key in ("delta", "moment", "anytime", "horizon")})
    run = Run(Stepsize(**document["stepsize"]), read_steps(document["samples"], promise, None), promise)
    accuracy, choices = real("accuracy", document["accuracy"], above=0), document["certificate"]
    source: Source = "paper-printed" if document["guarantee"] == "as-printed" else "best"
    for method in (almost_sure(problem, source), *candidates(problem, source, promise)):
        named = (method.name, guarantee_of(method)) == (document["method"], document["guarantee"])
        if named and replays(method, run, accuracy, choices):
            estimate = Estimate(accuracy, choices, str(document["source"]))
            plan = Plan(problem, Claim(method, run, accuracy, estimate))
            fields = plan.to_dict()
            if wrong := [key for key in _RESTATED if fields[key] != document[key]]:
                return Check(None, f"its {wrong[0]} disagrees with the claim that it proves")
            return Check(plan)
    return Check(None, "its certificate does not prove its claim")
