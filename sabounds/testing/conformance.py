"""Does one step of a user's code have the law of the problem's update?"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from sabounds.model.chain import MarkovChain
from sabounds.model.errors import InputError
from sabounds.model.inputs import real, whole
from sabounds.numeric.exact import Real
from sabounds.planning.question import read_problem
from sabounds.problems.algorithm import KnownModel, counted
from sabounds.problems.arrays import Floats, finite_array
from sabounds.problems.base import Problem
from sabounds.problems.linear import Linear
from sabounds.problems.q_learning import KnownQLearning
from sabounds.problems.td import KnownTD
from sabounds.testing.law import law_at, moves_on
from sabounds.testing.layout import Layout
from sabounds.testing.outcomes import CheckFailed, Details, Inconclusive, Passed, brief, level_of
from sabounds.testing.seed import read_seed
from sabounds.testing.subject import Step, Subject
from sabounds.testing.trial import SampledTrial, Trial

MAX_SAMPLES = 10**9
MAX_ITERATES = 10**4

_LEAST_SAMPLES = 10_000
_VISITS = 250
"""By default the rarest entry moves about this often, which shows an error of half its probability."""
_USUAL_CELLS = 5 * 10**7
_MOST_TRANSITIONS = 10**5
_IDLE_PASSES = "no wrong move was seen, but a step that does nothing would pass too"


def assert_update_conforms(
    step: Step,
    problem: Problem,
    false_alarm: Real = 1e-6,
    *,
    vectorized: bool = False,
    samples: Real | None = None,
    iterates: int | Iterable[ArrayLike] = 6,
    tolerance: Real = 1e-6,
    seed: int | None = None,
) -> Passed:
    """Fail unless one call of `step` moves each entry as the problem's update does.

    At each of some frozen iterates the step is run many times. Every move must be one that the problem can
    make, and each entry's mean and spread must agree with the exact ones. An update marked with
    `on_transitions` is run on each transition instead, and must make the right move on each.

    Parameters
    ----------
    step
        `step(x, rate, rng)` draws a sample with the NumPy generator, and returns the next iterate or changes
        `x` in place. `x` is a (states, actions) table of Q-values, or else a vector. Or an update marked with
        `on_transitions`, or an `sb.Operator`.
    problem
        Q-learning, TD, off-policy TD, linear SA or ridge regression, with a model.
    false_alarm
        The chance that correct code fails in any of up to 100,000 calls.
    vectorized
        Whether `x` has a first axis of independent copies, each of which takes its own sample.
    samples
        Calls at each iterate. By default at least 10,000, and more if some entry is rarely updated; or
        every transition, up to 100,000.
    iterates
        How many to draw: the solution, and then random ones near it and far from it. Or a list of your own.
    tolerance
        The relative rounding error to allow. The default admits single precision.
    seed
        By default pytest's `--sabounds-seed`, or the variable SABOUNDS_SEED, or 0.

    Raises
    ------
    CheckFailed
        An AssertionError that names the entry and the seed.
    Inconclusive
        If a step that does nothing would have passed.
    """
    __tracebackhide__ = True
    model, level, seed = _read_model(problem), level_of(false_alarm), read_seed(seed)
    subject, rng = Subject(step, model, vectorized), np.random.default_rng(seed)
    rounding = float(real("tolerance", tolerance, at_least=Fraction(1, 10**14), below=1))
    count = None if samples is None else whole("samples", samples, at_least=1, at_most=MAX_SAMPLES)
    points = _points(iterates, model, subject.layout, rng)
    run = _Run(subject, model, points, rounding, seed, rng)
    details = run.on_own_samples(count, level) if subject.source is None else run.on_transitions(count)
    return Passed("The step conforms to the problem's update.", details, seed)


@dataclass(frozen=True, eq=False)
class _Run:
    """The two ways to judge a step. Each returns what it has looked at, or raises."""

    subject: Subject
    model: KnownModel
    points: list[Floats]
    rounding: float
    seed: int
    rng: np.random.Generator

    def _trials(self) -> Iterator[Trial]:
        for x in self.points:
            yield Trial(self.subject, self.model, x, round(self.rng.uniform(0.2, 0.9), 2), self.rounding)

    def _failure(self, finding: str, trial: Trial) -> CheckFailed:
        table = self.subject.layout.spread(trial.x, 1)[0]
        where = "the solution " if np.array_equal(trial.x, self.model.limit) else ""
        return CheckFailed(
            f"{finding}. The rate was {trial.rate}, and x was {where}{brief(table)}.", self.seed, table
        )

    @property
    def _usual_most(self) -> int:
        return max(_LEAST_SAMPLES, _USUAL_CELLS // self.subject.layout.cells)

    def on_transitions(self, count: int | None) -> Details:
        __tracebackhide__ = True
        assert self.subject.source is not None
        possible, has_moved = self.subject.source.possible, False
        count = min(count or min(self._usual_most, _MOST_TRANSITIONS), possible.size)
        for trial in self._trials():
            outcomes = np.sort(self.rng.choice(possible, count, replace=False))
            if finding := trial.mismatch(outcomes):
                raise self._failure(finding, trial)
            has_moved |= bool(abs(moves_on(self.model, trial.x)(outcomes[: trial.batch])).max() > trial.slack)
        if not has_moved:
            raise Inconclusive(f"{_IDLE_PASSES}: use other iterates")
        share = "every one" if count == possible.size else f"{count:,}"
        return (("looked at", f"{share} of {counted(possible.size, 'transition')}, {self._from_each}"),)

    def on_own_samples(self, count: int | None, level: float) -> Details:
        __tracebackhide__ = True
        law, size = law_at(self.model, self.points[-1]), self.model.start.size
        chances = law.mean((law.value != 0).astype(float))
        rarest = chances.min(initial=1, where=chances > 0)
        needed = max(_LEAST_SAMPLES, math.ceil(min(_VISITS / rarest, MAX_SAMPLES)))
        count, mixing = count or min(needed, self._usual_most), self._mixing()
        # Two statistics for each entry, each of which may err on two sides.
        log_odds = math.log(4 * size * len(self.points) / level)
        seen, moving = np.zeros((2, size), dtype=bool)
        for trial in self._trials():
            sampled = SampledTrial(trial, count, log_odds, mixing)
            if finding := sampled.finding(self.rng):
                raise self._failure(finding, trial)
            seen |= sampled.would_notice_rest()
            moving |= trial.law.largest(abs(trial.law.value)) > trial.slack
        if not seen.any():
            remedy = f"set samples={max(needed, 10 * count):_}" if moving.any() else "use other iterates"
            raise Inconclusive(f"{_IDLE_PASSES}: {remedy}")
        details = [("looked at", f"{counted(count, 'step')} {self._from_each}")]
        if (unseen := np.flatnonzero(moving & ~seen)).size:
            first = self.subject.layout.name(unseen[0])
            details.append(
                (
                    "too rare",
                    f"{unseen.size:,} of {size:,} entries, such as {first}, could go unseen",
                )
            )
        return tuple(details)

    @property
    def _from_each(self) -> str:
        return f"from each of {counted(len(self.points), 'iterate')}"

    def _mixing(self) -> float:
        if self.model.independent:
            return 0.0
        if self.subject.vectorized:
            raise InputError(
                "a vectorized step cannot follow one trajectory: use on_transitions, or the same problem "
                "with sampling 'stationary'"
            )
        if isinstance(self.model, KnownQLearning | KnownTD):
            return MarkovChain(self.model.state_chain).deviation_norm
        assert isinstance(self.model, Linear) and self.model.chain is not None
        return self.model.chain.deviation_norm


def _read_model(problem: Problem) -> KnownModel:
    if not isinstance(model := read_problem(problem), KnownModel):
        raise InputError(
            "a problem without a model has no one update to compare with: give it an mdp, or test a class's "
            "constants with assert_meets_constants"
        )
    return model


def _points(
    iterates: int | Iterable[ArrayLike], model: KnownModel, layout: Layout, rng: np.random.Generator
) -> list[Floats]:
    if isinstance(iterates, Iterable) and not isinstance(iterates, str):
        arrays = [finite_array("an iterate", each) for each in iterates]
        if not arrays or any(array.shape != layout.shape for array in arrays):
            raise InputError(f"iterates must be a number, or a list of arrays of shape {layout.shape}")
        return list(layout.collect(np.array(arrays)))
    size = float(max(abs(model.limit).max(), abs(model.start).max())) or 1.0
    # Near the solution the rewards show; far from it, the discount and the choice of the next value do.
    scales = np.resize([1, 30], whole("iterates", iterates, at_least=1, at_most=MAX_ITERATES) - 1)
    return [
        model.limit,
        *(model.limit + size * scale * rng.normal(size=model.limit.size) for scale in scales),
    ]
