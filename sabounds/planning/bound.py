"""What a number of steps buys."""

from dataclasses import replace
from fractions import Fraction

from sabounds.bounds.protocol import Estimate
from sabounds.model.errors import ConditionError, InputError, UnreachableError
from sabounds.model.promise import Promise, Run
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.exact import Real
from sabounds.planning.answers import Bound
from sabounds.planning.candidates import almost_sure, candidates
from sabounds.planning.claim import Claim, printed_radius
from sabounds.planning.least_radius import least_delta, least_radius
from sabounds.planning.question import (
    Source,
    read_accuracy,
    read_problem,
    read_promise,
    read_source,
    read_steps,
)
from sabounds.problems.base import Problem

_FIRST_DELTA = Fraction(1, 100)


def bound(
    problem: Problem,
    *,
    steps: Real,
    delta: Real | None = None,
    accuracy: Real | None = None,
    moment: Real | None = None,
    stepsize: Stepsize | Real | None = None,
    anytime: bool = False,
    horizon: Real | None = None,
    method: str = "best",
) -> Bound:
    """A bound on the error after `steps` updates. Give one of `delta`, `accuracy` and `moment`.

    Parameters
    ----------
    delta
        Ask for the `radius` that the error exceeds with probability at most delta.
    accuracy
        Ask for the `probability` that the error exceeds the accuracy.
    moment
        Ask for a `radius` that bounds (E error^moment)^(1/moment).
    stepsize, anytime, horizon, method
        As for `plan`.

    Examples
    --------
    >>> import sabounds as sb
    >>> sb.bound(sb.load("example:p3"), steps=10**6, delta=0.01, stepsize="3.2/(k+240)").radius < 0.01
    True
    """
    problem, source = read_problem(problem), read_source(method)
    if [delta, accuracy, moment].count(None) != 2:
        raise InputError("give exactly one of delta (for a radius), accuracy (for a probability) and moment")
    level = delta if accuracy is None else _FIRST_DELTA
    promise = read_promise(delta=level, moment=moment, anytime=anytime, horizon=horizon)
    count = read_steps(steps, promise)
    rate = None if stepsize is None else Stepsize.parse(stepsize)
    if accuracy is None:
        return Bound(problem, _radius(problem, source, rate, count, promise))
    return Bound(problem, _tail(problem, source, rate, count, promise, read_accuracy(problem, accuracy)))


def _sure_claim(
    problem: Problem, source: Source, stepsize: Stepsize | None, steps: int, promise: Promise
) -> Claim | None:
    if source == "paper-printed":
        return None
    sure = almost_sure(problem, source)
    run = Run(stepsize or sure.proposals(promise, None, steps)[0].stepsize, steps, promise)
    try:
        estimate = sure.estimate(run)
    except UnreachableError:
        return None
    return Claim(sure, run, printed_radius(estimate), estimate)


def _radius(
    problem: Problem, source: Source, stepsize: Stepsize | None, steps: int, promise: Promise
) -> Claim:
    methods = candidates(problem, source, promise)
    sure = _sure_claim(problem, source, stepsize, steps, promise)
    try:
        claim = least_radius(methods, stepsize, steps, promise)
    except (ConditionError, UnreachableError) as error:
        # Whoever asks for the paper's theorem must learn that its conditions fail.
        if sure is None or (source == "paper" and isinstance(error, ConditionError)):
            raise
        notes = (*sure.estimate.notes, f"No theorem applies: {error}.")
        return replace(sure, estimate=replace(sure.estimate, notes=notes))
    return sure if sure and sure.radius <= claim.radius else claim


def _tail(
    problem: Problem,
    source: Source,
    stepsize: Stepsize | None,
    steps: int,
    promise: Promise,
    accuracy: Fraction,
) -> Claim:
    sure = _sure_claim(problem, source, stepsize, steps, replace(promise, delta=Fraction(0)))
    if sure and sure.radius <= accuracy:
        return replace(sure, radius=accuracy)
    methods, claims = candidates(problem, source, promise), []
    # The best stepsize depends a little on delta, so it is tuned again at the delta found.
    for _ in range(1 if stepsize else 2):
        run = Run(stepsize or _radius(problem, source, None, steps, promise).run.stepsize, steps, promise)
        if (claim := least_delta(methods, run, accuracy)) is None:
            break
        claims.append(claim)
        promise = claim.run.promise
    if claims:
        return min(claims, key=lambda claim: claim.run.promise.delta or 0)
    note = "The theorems add nothing here: take more steps, or ask about a larger accuracy."
    trivial = Estimate(accuracy, {}, "no probability exceeds 1", (note,))
    certain = replace(run, promise=replace(promise, delta=Fraction(1)))
    return Claim(almost_sure(problem, source), certain, accuracy, trivial)
