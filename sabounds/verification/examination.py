"""Fit the check of one claim into a budget, and carry it out."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

from sabounds.model.errors import ConditionError, UnreachableError
from sabounds.model.inputs import real, whole
from sabounds.model.promise import Run
from sabounds.numeric.exact import Real
from sabounds.planning.claim import Claim, printed_radius
from sabounds.problems.base import Problem
from sabounds.simulation.batch import MAX_STEPS
from sabounds.simulation.dynamics import Dynamics
from sabounds.verification.evidence import Statement, gather
from sabounds.verification.laboratory import Laboratory
from sabounds.verification.result import Verification
from sabounds.verification.statistics import FALSE_ALARM

MAX_PATHS = 10**7
MAX_BUDGET = 10**7

_USUAL_PATHS = 4096
_LEAST_PATHS = 512


@dataclass(frozen=True)
class Allowance:
    """What a check may spend. `paths` is None to have them chosen."""

    paths: int | None
    seconds: float
    """The most that the claim's whole length may take."""
    comfortable_seconds: float
    """What goes to more paths than are needed, or to a run that is shortened anyway."""

    @classmethod
    def read(cls, paths: Real | None, budget: Real | None, *, shared_by: int = 1) -> "Allowance":
        count = None if paths is None else whole("paths", paths, at_least=1, at_most=MAX_PATHS)
        if budget is None:
            return cls(count, 120 / shared_by, 10 / shared_by)
        seconds = float(real("budget", budget, above=0, at_most=MAX_BUDGET)) / shared_by
        return cls(count, seconds, seconds)


def examine(
    laboratory: Laboratory, run: Run, accuracy: Fraction, claim: Claim | None, allowance: Allowance
) -> Verification:
    """Check that `run` reaches `accuracy`. `claim` is its proof, or None for a user's own claim."""
    promise = run.promise
    last, exact = run.steps, _exact_root_mean_square(laboratory.problem, run)
    if exact is not None:  # The paths then only illustrate.
        allowance = Allowance(
            allowance.paths, min(allowance.seconds, 10), min(allowance.comfortable_seconds, 1)
        )
    if promise.anytime:
        last = max(2 * run.steps, 1000) if promise.horizon is None else promise.horizon
    with_cone = claim is not None and promise.anytime and run.steps > 0
    total = last + run.steps * with_cone
    steps, paths = _size(laboratory, run, total, claim is None, allowance)
    if steps < total and steps <= run.steps:
        evidence = gather(laboratory, _earlier(run, steps, claim), paths)
        return Verification(laboratory.problem, run, accuracy, claim, evidence, shortened=True, exact=exact)

    cone = _earlier(run, run.steps, claim) if with_cone and steps == total else None
    steps = min(steps, last)
    false_alarm = FALSE_ALARM / (2 if cone else 1)
    statement = Statement(run.stepsize, run.steps, steps, accuracy, promise.delta)
    evidence = gather(laboratory, statement, paths, stop_early=claim is None, false_alarm=false_alarm)
    along_cone = gather(laboratory, cone, paths, false_alarm=false_alarm) if cone and cone.cone else None
    return Verification(laboratory.problem, run, accuracy, claim, evidence, steps < last, along_cone, exact)


def _exact_root_mean_square(problem: Problem | Dynamics, run: Run) -> float | None:
    if run.promise.moment is None or not isinstance(problem, Problem) or problem.covers == "class":
        return None
    from sabounds.verification.exact_moments import exact_mean_square

    try:
        return math.sqrt(exact_mean_square(problem, run.stepsize, steps=run.steps))
    except ConditionError:
        return None


def _size(laboratory: Laboratory, run: Run, steps: int, own: bool, allowance: Allowance) -> tuple[int, int]:
    """The steps and the paths to simulate. They depend on the machine only where the budget binds."""
    delta, length = run.promise.delta, max(steps, 1)
    resolves = delta is not None and 5 / delta <= MAX_PATHS
    needed = max(_in_blocks(5 / delta), _LEAST_PATHS) if delta and resolves else _LEAST_PATHS
    wanted = _USUAL_PATHS * (32 if own else 1)
    if delta and resolves:
        wanted = min(max(wanted, _in_blocks((1000 if own else 40) / delta)), MAX_PATHS)
    comfortable = laboratory.nominal_path_steps(run.stepsize, allowance.comfortable_seconds) // length
    paths = allowance.paths or max(min(wanted, comfortable // 256 * 256), needed)
    # Early stopping makes a user's count a ceiling; for a plan it is kept, and the steps give way.
    least = paths if allowance.paths and not own else min(paths, _LEAST_PATHS)

    affordable = laboratory.affordable(run.stepsize, length * paths, allowance.seconds)
    if steps <= MAX_STEPS and affordable >= length * least:
        return steps, paths if affordable >= length * paths else max(affordable // length // 128 * 128, least)
    brief = affordable * allowance.comfortable_seconds / allowance.seconds
    return min(max(int(brief) // least, 1), steps, MAX_STEPS), least


def _in_blocks(paths: Fraction) -> int:
    return 256 * math.ceil(paths / 256)


def _earlier(run: Run, steps: int, claim: Claim | None) -> Statement:
    """What the claim's method says about the first `steps` steps: its radius there, or its envelope."""
    promise = run.promise
    nothing = Statement(run.stepsize, steps, steps, None, promise.delta)
    if claim is None:
        return nothing
    try:
        if not promise.anytime:
            return replace(nothing, radius=printed_radius(claim.method.estimate(replace(run, steps=steps))))
        cone = claim.method.envelope(Run(run.stepsize, steps, replace(promise, horizon=steps)))
    except (ConditionError, UnreachableError):
        return nothing
    return replace(nothing, radius=cone.radii[-1], cone=cone)
