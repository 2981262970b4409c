"""Check every bound that applies to a problem, each on its own."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from sabounds.bounds.protocol import Method
from sabounds.model.errors import ConditionError, InputError, SaboundsError, UnreachableError
from sabounds.model.inputs import flag, whole
from sabounds.model.promise import Promise
from sabounds.model.report import Report, Result
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.exact import Real
from sabounds.numeric.text import count_text, short_text
from sabounds.planning.candidates import candidates
from sabounds.planning.claim import Claim
from sabounds.planning.fewest_steps import Race, Refusals
from sabounds.planning.least_radius import least_radius
from sabounds.planning.question import read_accuracy, read_problem, read_promise, read_source
from sabounds.problems.base import Problem
from sabounds.verification.examination import Allowance, examine
from sabounds.verification.laboratory import Laboratory
from sabounds.verification.result import Verification
from sabounds.verification.statistics import Verdict


@dataclass(frozen=True, repr=False)
class SideBySide(Result):
    """`checks` by the name of each bound, and in `refused` why the others give no answer."""

    checks: dict[str, Verification]
    refused: dict[str, str]

    @property
    def verdicts(self) -> dict[str, Verdict]:
        """A check that could not have failed is inconclusive."""
        return {
            name: "inconclusive" if check.verdict == "consistent" and not check.could_fail else check.verdict
            for name, check in self.checks.items()
        }

    @property
    def verdict(self) -> Verdict:
        """Violated if any check is, and consistent only if all are."""
        found = set(self.verdicts.values())
        return (
            "violated" if "violated" in found else "consistent" if found == {"consistent"} else "inconclusive"
        )

    def report(self) -> Report:
        rows = []
        for name, verdict in self.verdicts.items():
            check = self.checks[name]
            slack = "none" if check.slack is None else short_text(check.slack, 3)
            text = f"{verdict:<12}  {count_text(check.run.steps):>13} steps  slack {slack:<8}"
            text += f" (cut to {count_text(check.steps)} steps)" * (check.shortened and check.exact is None)
            rows.append((name, (text + " (could not have failed)" * (not check.could_fail)).rstrip()))
        rows += [(name, f"no answer: {reason}") for name, reason in self.refused.items()]
        simulated = next(iter(self.checks.values())).evidence.description
        return Report((f"Each bound on its own, against simulation of {simulated}:",), tuple(rows))

    def to_dict(self) -> dict[str, Any]:
        checks = [
            {"bound": name, **self.checks[name].to_dict(), "verdict": verdict}
            for name, verdict in self.verdicts.items()
        ]
        return {"verdict": self.verdict, "checks": checks, "refused": self.refused}


def verify_all(
    problem: Problem,
    *,
    accuracy: Real,
    delta: Real | None = None,
    stepsize: Stepsize | Real | None = None,
    steps: Real | None = None,
    anytime: bool = False,
    horizon: Real | None = None,
    method: str = "best",
    mean_square: bool = False,
    paths: Real | None = None,
    budget: Real | None = None,
    seed: int = 0,
    threads: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
) -> SideBySide:
    """`verify` for each bound that applies, with its own plan; or, given `steps`, with its radius there.

    A bound that cannot make the promise asked for is checked on the kind that it does make. The bounds
    share the budget. The parameters are those of `verify`.
    """
    problem, target = read_problem(problem), read_accuracy(read_problem(problem), accuracy)
    moment = 2 if flag("mean_square", mean_square) else None
    promise = read_promise(delta=delta, moment=moment, anytime=anytime, horizon=horizon)
    rate = None if stepsize is None else Stepsize.parse(stepsize)
    count = None if steps is None else whole("steps", steps)
    laboratory = Laboratory(problem, whole("seed", seed), threads, executor, flag("progress", progress))
    bounds = list(_bounds(problem, method, promise))
    allowance = Allowance.read(paths, budget, shared_by=len(bounds))
    checks, refused, errors = {}, {}, list[SaboundsError]()
    for name, methods, made in bounds:
        try:
            claim = _claim(methods, made, target, rate, count)
            checks[name] = examine(laboratory, claim.run, claim.radius, claim, allowance)
        except (ConditionError, UnreachableError, InputError) as error:
            refused[name] = str(error)
            errors.append(error)
    if not checks:
        raise errors[0]
    return SideBySide(checks, refused)


def _bounds(
    problem: Problem, source: str, asked: Promise
) -> Iterator[tuple[str, list[Method[Any]], Promise]]:
    """Each method once, in all its views, with the first promise that it can make."""
    promises = {"": asked}
    if asked.delta is not None:
        other = Promise(delta=asked.delta, anytime=not asked.anytime)
        promises[", anytime" if other.anytime else ", fixed time"] = other
        promises[", mean square"] = Promise(moment=Fraction(2))
    seen: set[str] = set()
    refusals = Refusals()
    for label, promise in promises.items():
        with refusals.noted():
            methods = candidates(problem, read_source(source), promise)
            for name in dict.fromkeys(method.name for method in methods if method.name not in seen):
                seen.add(name)
                yield name + label, [method for method in methods if method.name == name], promise
    if not seen:
        raise refusals[0]


def _claim(
    methods: list[Method[Any]], promise: Promise, accuracy: Fraction, rate: Stepsize | None, steps: int | None
) -> Claim:
    if steps is not None:
        return least_radius(methods, rate, steps, promise)
    race = Race(promise, accuracy)
    race.enter(methods, rate)
    return race.winner(methods, rate)
