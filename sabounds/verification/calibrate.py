"""The fewest steps for one model, found by simulation and confirmed on fresh paths."""

import math
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import Any

import numpy as np

from sabounds.model.errors import InputError, UnreachableError
from sabounds.model.inputs import flag, real, whole
from sabounds.model.promise import Promise
from sabounds.model.report import Report, Result
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.exact import Real
from sabounds.numeric.text import count_text, exact_text, integer_text, log10, short_text
from sabounds.planning.answers import promise_to_dict
from sabounds.planning.question import read_accuracy, read_problem
from sabounds.problems.base import Problem
from sabounds.problems.classes import ClassProblem
from sabounds.simulation import Operator
from sabounds.simulation.catalogue import dynamics_of
from sabounds.simulation.dynamics import double
from sabounds.verification.examination import MAX_BUDGET
from sabounds.verification.laboratory import Laboratory, start_error
from sabounds.verification.rate_search import SEARCH_PATHS, RateSearch
from sabounds.verification.statistics import upper_limit

LEAST_DELTA = Fraction(1, 10**5)

_LADDER = np.geomspace(0.7, 1.7, 31)
"""The step counts that fresh paths are asked about, as multiples of the search's estimate."""


@dataclass(frozen=True, repr=False)
class Calibration(Result):
    """A learning rate and a number of steps, confirmed by simulation. It is not a proof.

    The procedure returns a pair whose failure probability exceeds `delta` with probability at most
    1 - `confidence`. `failures` of `paths` fresh paths missed the accuracy, and `upper_limit` is their
    Clopper-Pearson limit.
    """

    problem: Problem | Operator
    stepsize: Stepsize
    samples: int
    accuracy: Fraction
    delta: Fraction
    confidence: Fraction
    failures: int
    paths: int
    upper_limit: float

    method = "simulation"
    guarantee = "statistical"

    @property
    def log10_samples(self) -> float | None:
        return log10(self.samples) if self.samples else None

    @property
    def schedule(self) -> Callable[[int], float]:
        """The learning rate as a plain function of k."""
        stepsize = self.stepsize
        return lambda k: stepsize(k)

    def _facts(self) -> dict[str, str]:
        problem, dynamics = self.problem, dynamics_of(self.problem, self.stepsize)
        member = isinstance(problem, Problem) and problem.covers == "class"
        facts = {
            "simulated": dynamics.description,
            "covers": "that one member, not the whole class" if member else "this one model",
        }
        return facts | ({"protocol": problem.protocol()} if isinstance(problem, Problem) else {})

    def report(self) -> Report:
        norm = dynamics_of(self.problem, self.stepsize).norm
        sentences = (
            f"Use the learning rate {self.stepsize} for {count_text(self.samples)} "
            f"step{'s' * (self.samples != 1)}.",
            f"Then the {norm} error is at most {short_text(self.accuracy, 12)} with probability at least "
            f"{short_text(1 - self.delta, 12)}, by simulation.",
        )
        basis = (
            f"{self.failures:,} of {self.paths:,} fresh paths failed, so the chance is at most "
            f"{short_text(self.upper_limit, 3, 'up')} with confidence {short_text(self.confidence, 12)}"
        )
        basis = basis if self.paths else "the start is close enough"
        return Report(sentences, (("guarantee", f"statistical ({basis})"), *self._facts().items()))

    def to_dict(self) -> dict[str, Any]:
        return {
            "samples": integer_text(self.samples),
            "log10_samples": self.log10_samples,
            "accuracy": exact_text(self.accuracy),
            "stepsize": self.stepsize.to_dict(),
            "stepsize_text": str(self.stepsize),
            **promise_to_dict(Promise(delta=self.delta)),
            "method": self.method,
            "guarantee": self.guarantee,
            "lower_bound": None,
            "paper_log10_samples": None,
            "confidence": float(self.confidence),
            "failures": self.failures,
            "paths": self.paths,
            "upper_limit": self.upper_limit,
            **self._facts(),
        }


def calibrate(
    problem: Problem | Operator,
    *,
    accuracy: Real,
    delta: Real,
    stepsize: Stepsize | Real | None = None,
    confidence: Real = "0.99",
    budget: Real | None = None,
    seed: int = 0,
    threads: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
) -> Calibration:
    """A learning rate and the fewest steps that reach `accuracy` on this one model, by simulation.

    The rate is tuned on one set of paths. Fresh ones then test a ladder of step counts from the top down,
    stopping at the first that fails, which keeps the confidence of a single test. A count passes if its
    Clopper-Pearson limit is at most delta and, for a margin, at most delta / 2 of the paths failed.

    Parameters
    ----------
    problem
        Any problem, or an `Operator`. A class is calibrated on its hardest known member alone.
    accuracy, delta
        As for `plan`. delta is at least 1e-5.
    stepsize
        Your own learning rate, to find only its steps.
    budget
        About how many seconds of one core to spend. They are estimated, not timed, so a seed always gives
        the same answer. By default about 15 where that is enough, and at most 600.
    seed, threads, executor, progress
        As for `simulate`.

    Raises
    ------
    UnreachableError
        If the accuracy is not confirmed within the budget.

    Examples
    --------
    >>> import sabounds as sb
    >>> answer = sb.calibrate(sb.load("example:p3"), accuracy=0.1, delta=0.01, budget=1)
    >>> answer.guarantee, answer.samples < 5000
    ('statistical', True)
    """
    chance, trust = real("delta", delta, above=0, below=1), real("confidence", confidence, above=0, below=1)
    if chance < LEAST_DELTA:
        raise InputError(
            f"delta is {short_text(chance)}, but simulation can confirm none below 1e-5: use plan, or tail"
        )
    limit = 600 if budget is None else float(real("budget", budget, above=0, at_most=MAX_BUDGET))
    effort = (20 if budget is None else limit) / 2
    rate = None if stepsize is None else Stepsize.parse(stepsize)
    if isinstance(problem, Operator):
        target, largest = real("accuracy", accuracy, above=0), None
    else:
        target, largest = read_accuracy(read_problem(problem), accuracy), _largest_rate(problem)
    laboratory = Laboratory(problem, whole("seed", seed), threads, executor, flag("progress", progress))
    if start_error(problem) <= target:
        return Calibration(problem, rate or Stepsize(alpha=largest or 1), 0, target, chance, trust, 0, 0, 0.0)

    radius, start = double("accuracy", target), double("the initial error", start_error(problem))
    search = RateSearch(laboratory, radius, float(chance) / 2, start, largest, effort, longest=limit / 16)
    rate, guess = search.best() if rate is None else (rate, search.steps_needed(rate, 16))

    first_path, level = SEARCH_PATHS, double("1 - confidence", 1 - trust)
    for attempt in count():
        # A second try is rare, so the first has most of the level; the shares add up to 1.
        share = level * 0.9 * 0.1**attempt
        ladder = np.unique(np.ceil(guess * _LADDER)).astype(np.int64)
        top, least = int(ladder[-1]), math.ceil((3 - 1.5 * math.log(share)) / chance)
        if top * least > laboratory.nominal_path_steps(rate, limit):
            break
        paths = min(laboratory.nominal_path_steps(rate, effort) // top, math.ceil(80 / chance))
        paths = 128 * math.ceil(max(paths, least, 512) / 128)
        limit -= top * paths / laboratory.nominal_path_steps(rate, 1)
        failures = np.zeros(ladder.size, int)
        for first in range(0, paths, 2**19):  # In parts, to keep the errors small.
            part = range(first_path + first, first_path + min(first + 2**19, paths))
            failures += (laboratory.run(rate, top, part, checkpoints=ladder).errors > radius).sum(axis=1)
        limits = np.array([upper_limit(int(failed), paths, share) for failed in failures])
        rejected = (limits > float(chance)) | (2 * failures > float(chance) * paths)
        rung = np.flatnonzero(rejected).max(initial=-1) + 1
        if rung < ladder.size:
            found = int(failures[rung]), paths, float(limits[rung])
            return Calibration(problem, rate, int(ladder[rung]), target, chance, trust, *found)
        first_path, guess = first_path + paths, 2 * guess
    raise UnreachableError(
        f"confirming about {count_text(guess)} steps at the learning rate {rate} would exceed the budget: "
        "raise it, or ask for a larger accuracy or delta"
    )


def _largest_rate(problem: Problem) -> Fraction | None:
    """Past it, a rate could suit the simulated member of a class and no other, or overshoot a table."""
    if isinstance(problem, ClassProblem):
        return problem.view.rate_scale
    return problem.error_range.largest_rate if problem.error_range else None
