"""What a budget of steps buys: the least radius, or the least failure probability."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from sabounds.bounds.protocol import Method
from sabounds.model.errors import UnreachableError
from sabounds.model.promise import Promise, Run
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.exact import MAX_EXPONENT
from sabounds.numeric.text import from_log, rounded
from sabounds.planning.claim import Claim, establish, printed_radius, replays
from sabounds.planning.fewest_steps import Refusals
from sabounds.planning.inversion import HOPELESS, excess_of, least_passing
from sabounds.planning.tuner import Tuner

# A start whose log radius is this far above the best so far is not worth tuning.
_OUTCLASSED = 2.0
_LONGEST_TAIL = (MAX_EXPONENT - 1) * math.log(10)


def least_radius(
    methods: Sequence[Method[Any]], stepsize: Stepsize | None, steps: int, promise: Promise
) -> Claim:
    """The least proved radius among the methods, at the user's stepsize or at a tuned one."""
    refusals = Refusals()
    claims: list[Claim] = []
    for method in methods:
        with refusals.noted():
            record = min((claim.radius for claim in claims), default=None)
            rate = stepsize or _best_stepsize(method, steps, promise, record)
            if rate and (record is None or method.least_radius(Run(rate, steps, promise)) < record):
                estimate = method.estimate(run := Run(rate, steps, promise))
                claims.append(Claim(method, run, printed_radius(estimate), estimate))
    for claim in sorted(claims, key=lambda claim: claim.radius):
        if replays(claim.method, claim.run, claim.radius, claim.estimate.choices):
            return claim
    raise refusals[0] if refusals else UnreachableError("no bound could be proved: try a smaller stepsize")


def _best_stepsize(
    method: Method[Any], steps: int, promise: Promise, record: Fraction | None
) -> Stepsize | None:
    if record is not None and steps and method.least_tuned_radius(promise, steps) >= record:
        return None
    starts = method.proposals(promise, None, steps)
    if not starts:
        return None
    if len(starts) == 1 and starts[0].tuned:
        return starts[0].stepsize
    # `excess` is a good guide only near the radius that can be reached.
    radii = Refusals()
    found = []
    for start in starts:
        with radii.noted():
            found.append((method.estimate(Run(start.stepsize, steps, promise)).radius, start))
    if not found:
        raise radii[0]
    radius, best = min(found, key=lambda entry: entry[0])
    if radius == 0 or (record is not None and radius > record * from_log(_OUTCLASSED)):
        return best.stepsize
    tuner = Tuner(method, promise, rounded(radius, 6))
    tuned = [
        (start.stepsize, tuner.excess(start.stepsize, steps))
        if start.tuned
        else tuner.least_radius(start.stepsize, steps)
        for reached, start in found
        if reached < 2 * radius
    ]
    return min(tuned, key=lambda entry: entry[1])[0]


def least_delta(methods: Sequence[Method[Any]], run: Run, accuracy: Fraction) -> Claim | None:
    """The claim with the least failure probability at this accuracy; None if nothing below 1 is proved."""
    refusals, best = Refusals(), None
    for method in methods:
        with refusals.noted():
            if best is None:
                best = _least_delta(method, run, accuracy)
            elif method.least_radius(best.run) <= accuracy and excess_of(method, best.run, accuracy) < 0:
                best = _least_delta(method, best.run, accuracy) or best
    if len(refusals) == len(methods):
        raise refusals[0]
    return best


def _least_delta(method: Method[Any], run: Run, accuracy: Fraction) -> Claim | None:
    """The search runs over x = -log log(1/delta), in which the log radius is nearly linear."""

    def run_at(x: float) -> Run:
        return replace(run, promise=replace(run.promise, delta=from_log(-math.exp(-x), 6)))

    def excess(x: float) -> float:
        return min(HOPELESS, excess_of(method, run_at(x), accuracy))

    highest = -math.log(1e-3)
    x = least_passing(excess, -1.5, -math.log(_LONGEST_TAIL), highest, method.effort.resolution)
    step = max(method.effort.resolution, 2e-6)
    while x is not None and x <= highest:
        if claim := establish(method, run_at(x), accuracy):
            return _rounder(claim) or claim
        x, step = x + step, 3 * step
    return None


def _rounder(claim: Claim) -> Claim | None:
    """A search's result jitters a little with delta, so the round one of a plan may hold just below it."""
    promise = claim.run.promise
    run = replace(claim.run, promise=replace(promise, delta=rounded(promise.delta, 1, "down")))
    try:
        return establish(claim.method, run, claim.radius)
    except UnreachableError:
        return None
