"""How the number of steps responds to each input."""

import math
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from sabounds.model.errors import SaboundsError
from sabounds.numeric.arithmetic import natural_log
from sabounds.planning.candidates import candidates
from sabounds.planning.claim import Claim
from sabounds.planning.inversion import run_of
from sabounds.problems.base import Problem

_FACTOR = Fraction(21, 20)
_EASED_UPWARDS = ("accuracy", "delta", "strong_convexity", "1 - ")


def elasticities(problem: Problem, claim: Claim) -> dict[str, float]:
    """d log(steps) / d log(input), largest in size first, by finite differences of the bound.

    The stepsize is held fixed. At a tuned one, retuning changes nothing to first order.
    """
    method, run, accuracy = claim.method, claim.run, claim.radius
    changes: dict[str, float] = {}
    with suppress(SaboundsError, ArithmeticError):
        later = math.ceil(run.steps * _FACTOR)
        base = method.excess(run, accuracy)
        slope = (method.excess(run_of(run.stepsize, later, run.promise), accuracy) - base) / natural_log(
            Fraction(later, run.steps)
        )
        if not -math.inf < slope < 0:
            return {}
        moved = {"accuracy": method.excess(run, accuracy * _FACTOR)}
        if run.promise.delta and run.promise.delta * _FACTOR < 1:
            looser = replace(run.promise, delta=run.promise.delta * _FACTOR)
            moved["delta"] = method.excess(replace(run, promise=looser), accuracy)
        for name, eased in problem.eased(_FACTOR).items():
            with suppress(SaboundsError, ValueError):
                twins = [twin for twin in candidates(eased, "best", run.promise) if twin.name == method.name]
                moved[name] = min(twin.excess(run, accuracy) for twin in twins)
        for name, excess in moved.items():
            direction = 1 if name.startswith(_EASED_UPWARDS) else -1
            changes[name] = round(direction * (base - excess) / slope / math.log(_FACTOR), 2) + 0.0
    finite = [(name, change) for name, change in changes.items() if math.isfinite(change)]
    return dict(sorted(finite, key=lambda entry: -abs(entry[1])))
