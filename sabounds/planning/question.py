"""The keywords shared by `plan` and `bound`, checked and turned into a promise."""

from fractions import Fraction
from typing import Literal, TypeAlias

from sabounds.model.errors import InputError, UnreachableError
from sabounds.model.inputs import choice, flag, real, whole
from sabounds.model.promise import Promise
from sabounds.numeric.exact import Real
from sabounds.numeric.text import short_text
from sabounds.problems.base import Problem

Source: TypeAlias = Literal["best", "paper", "paper-printed"]
_SOURCES: tuple[Source, ...] = ("best", "paper", "paper-printed")

MAX_MOMENT = 10**6
# Searches slow down with the digits of a step count, and a count has about twice those of 1 / accuracy.
LEAST_ACCURACY = Fraction(1, 10**1000)
MAX_STEPS = 10**10_000


def read_problem(problem: object) -> Problem:
    if not isinstance(problem, Problem):
        raise InputError(f"expected a problem, not {type(problem).__name__}: read a file with sabounds.load")
    return problem


def read_source(method: str) -> Source:
    return choice("method", method, _SOURCES)


def read_accuracy(problem: Problem, accuracy: Real) -> Fraction:
    value = real("accuracy", real("accuracy", accuracy, above=0), at_least=LEAST_ACCURACY)
    if problem.bias >= value and problem.start_error > value:
        raise UnreachableError(
            f"the bias alone is {short_text(problem.bias, 4, 'up')}, so accuracy {short_text(value)} is out "
            "of reach: ask for a larger accuracy, or truncate the importance ratios less"
        )
    return value


def read_promise(
    *, delta: Real | None, moment: Real | None = None, anytime: bool = False, horizon: Real | None = None
) -> Promise:
    """A horizon implies an anytime promise."""
    last = None if horizon is None else whole("horizon", horizon, at_most=MAX_STEPS)
    anytime = flag("anytime", anytime) or last is not None
    if moment is None:
        if delta is None:
            raise InputError("delta is missing: give the failure probability, such as 0.01")
        return Promise(delta=real("delta", delta, above=0, below=1), anytime=anytime, horizon=last)
    if delta is not None:
        raise InputError("a moment bound has no failure probability: leave delta out")
    if anytime:
        raise InputError("a moment bound is about one step: leave anytime and horizon out")
    return Promise(moment=real("moment", moment, at_least=1, at_most=MAX_MOMENT))


def read_steps(steps: Real, promise: Promise, most: int | None = MAX_STEPS) -> int:
    count = whole("steps", steps, at_most=most)
    if promise.horizon is not None and promise.horizon < count:
        raise InputError(f"horizon is {short_text(promise.horizon, 12)}, but must be at least steps")
    return count
