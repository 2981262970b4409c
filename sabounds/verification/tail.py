"""The probability of a large error, where plain simulation would never see one."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import special

from sabounds.model.inputs import flag, real, whole
from sabounds.model.report import Report, Result
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.exact import Real
from sabounds.numeric.text import exact_text, short_text
from sabounds.problems.base import Problem
from sabounds.simulation import Operator
from sabounds.simulation.batch import MAX_STEPS, read_stepsize
from sabounds.simulation.catalogue import dynamics_of
from sabounds.simulation.dynamics import Reals, double
from sabounds.simulation.progress import progress_bar
from sabounds.verification.splitting import PILOTS, Splitting
from sabounds.verification.statistics import upper_limit

_RELIABLE_ERROR = 0.15
"""Past this relative standard error, a few populations carry the mean and Student's interval misleads."""


@dataclass(frozen=True, repr=False)
class Tail(Result):
    """An unbiased estimate of the chance that the error exceeds `accuracy`, and an interval for it.

    If the populations agree (`reliable`), the interval is Student's, which is approximate. If not, it runs
    from 0 to a limit that holds whatever their law, and the estimate may be far too small.
    """

    description: str
    stepsize: Stepsize
    steps: int
    accuracy: Fraction
    probability: float
    interval: tuple[float, float]
    confidence: Fraction
    reliable: bool
    populations: int
    paths: int

    def report(self) -> Report:
        low, high = short_text(self.interval[0], 3, "down"), short_text(self.interval[1], 3, "up")
        size = f"about {self.probability:.3g}" if self.reliable else f"at most {high}"
        sentence = (
            f"After {self.steps:,} steps at the learning rate {self.stepsize}, the error exceeds "
            f"{short_text(self.accuracy, 12)} with probability {size}."
        )
        rows = [
            ("interval", f"{low} to {high}, with confidence {short_text(self.confidence, 12)}"),
            (
                "guarantee",
                f"statistical (splitting, {self.populations:,} populations of {self.paths:,} paths)",
            ),
            ("simulated", self.description),
        ]
        if not self.reliable:
            seen = "The populations disagree" if self.probability else "No path failed"
            rows.append(("note", f"{seen}, so there is only an upper limit: use more paths."))
        return Report((sentence,), tuple(rows))

    def to_dict(self) -> dict[str, Any]:
        return {
            "probability": self.probability,
            "interval": list(self.interval),
            "confidence": float(self.confidence),
            "reliable": self.reliable,
            "guarantee": "statistical",
            "stepsize": self.stepsize.to_dict(),
            "steps": self.steps,
            "accuracy": exact_text(self.accuracy),
            "populations": self.populations,
            "paths": self.paths,
            "simulated": self.description,
        }


def tail(
    problem: Problem | Operator,
    stepsize: Stepsize | Real,
    *,
    steps: Real,
    accuracy: Real,
    paths: Real = 4096,
    populations: Real = 20,
    confidence: Real = "0.95",
    seed: int = 0,
    threads: int | None = None,
    progress: bool = False,
) -> Tail:
    """Estimate the chance that the error after `steps` updates exceeds `accuracy`, down to 1e-12 and below.

    Paths whose error is on its way up are cloned, and the others dropped. Four pilot populations learn
    which those are. Independent ones then give the estimate and its interval.

    Parameters
    ----------
    problem, stepsize, seed, threads, progress
        As for `simulate`.
    paths, populations
        The size of a population, and how many follow the pilots. More paths narrow the interval best.

    Examples
    --------
    >>> import sabounds as sb
    >>> noise = sb.Additive(dimension=1, contraction=0.5, noise=1, initial_error=0)
    >>> low, high = sb.tail(noise, 0.1, steps=30, accuracy=2).interval
    >>> 1e-10 < low < high < 3e-10
    True
    """
    rate, radius = read_stepsize(stepsize), real("accuracy", accuracy, above=0)
    count, trust = whole("steps", steps, at_most=MAX_STEPS), real("confidence", confidence, above=0, below=1)
    size = whole("paths", paths, at_least=128, at_most=10**6)
    repeats = whole("populations", populations, at_least=10, at_most=10**4)
    dynamics, level = dynamics_of(problem, rate), double("1 - confidence", 1 - trust)
    splitting = Splitting(
        dynamics, rate, count, double("accuracy", radius), size, whole("seed", seed), threads
    )
    with progress_bar("Splitting", PILOTS + repeats, shown=flag("progress", progress)) as advance:
        guide, plain_failures = splitting.learn()
        estimates = np.empty(repeats)
        for index in range(repeats):
            estimates[index] = math.exp(splitting.log_estimate(PILOTS + index, guide))
            if advance:
                advance(1 if index else PILOTS + 1)
    mean, interval = min(float(estimates.mean()), 1), student_interval(estimates, level)
    # Markov's inequality holds for any unbiased estimate, but gives nothing at 0; plain paths do.
    limit = min(mean / (level / 2) if mean else 1, upper_limit(plain_failures, size, level / 2))
    reliable = interval is not None
    return Tail(
        dynamics.description,
        rate,
        count,
        radius,
        mean,
        interval or (0.0, limit),
        trust,
        reliable,
        repeats,
        size,
    )


def student_interval(estimates: Reals, level: float) -> tuple[float, float] | None:
    """On the log scale, as the estimates are skewed. None if they are too uneven for it."""
    mean = float(estimates.mean())
    error = float((estimates / mean).std(ddof=1)) / math.sqrt(estimates.size) if mean else math.inf
    if error > _RELIABLE_ERROR:
        return None
    factor = math.exp(min(-special.stdtrit(estimates.size - 1, level / 2) * error, 700))
    return min(mean / factor, 1), min(mean * factor, 1)
