"""Does one step of a user's code have the law of the problem's update?"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sabounds.model.errors import InputError
from sabounds.model.inputs import real, whole
from sabounds.numeric.exact import Real
from sabounds.planning.question import read_problem
from sabounds.problems.algorithm import KnownModel, counted
from sabounds.problems.arrays import Floats, finite_array
from sabounds.problems.base import Problem
from sabounds.testing.law import Law, law_at
from sabounds.testing.layout import Layout
from sabounds.testing.outcomes import CheckFailed, Inconclusive, Passed, level_of
from sabounds.testing.seed import read_seed
from sabounds.testing.subject import Step, Subject

MAX_SAMPLES = 10**9
MAX_ITERATES = 10**4

_LEAST_SAMPLES = 10_000
_VISITS = 250
"""By default the rarest entry moves about this often, which shows an error of half its probability."""
_USUAL_CELLS = 5 * 10**7
_BATCH_CELLS = 2**18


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
    make, and each entry's mean and spread must agree with the exact ones.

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
        Calls at each iterate. By default at least 10,000, and more if some entry is rarely updated.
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
    if subject.on_trajectory and subject.source is None:
        raise InputError(
            "the check needs independent samples, but the problem follows a trajectory: use on_transitions, "
            "or the same problem with sampling 'stationary'"
        )
    points = _points(iterates, model, subject.layout, rng)
    rounding = float(real("tolerance", tolerance, at_least=Fraction(1, 10**14), below=1))
    rarest = _rarest(law_at(model, points[-1]))
    needed = max(_LEAST_SAMPLES, math.ceil(min(_VISITS / rarest, MAX_SAMPLES)))
    count = min(needed, max(_LEAST_SAMPLES, _USUAL_CELLS // subject.layout.cells))
    if samples is not None:
        count = whole("samples", samples, at_least=1, at_most=MAX_SAMPLES)

    # Two statistics for each entry, each of which may err on two sides.
    log_odds = math.log(4 * model.start.size * len(points) / level)
    seen, moving = np.zeros((2, model.start.size), dtype=bool)
    for index, x in enumerate(points):
        trial = _Trial(subject, law_at(model, x), x, round(rng.uniform(0.2, 0.9), 2), rounding)
        expected = trial.expectations(count, log_odds)
        if finding := trial.finding(expected, count, rng):
            where = "the solution" if np.array_equal(x, model.limit) else f"frozen iterate {index}"
            table = subject.layout.spread(x, 1)[0]
            shown = np.array2string(table, precision=4, threshold=24, separator=", ", max_line_width=10**6)
            message = f"{finding}. The rate was {trial.rate}, and x was {where}: {' '.join(shown.split())}."
            raise CheckFailed(message, seed, table)
        seen |= trial.would_notice_rest(expected)
        moving |= trial.law.largest(abs(trial.law.value)) > 0
    if not seen.any():
        remedy = f"set samples={needed:,}".replace(",", "_") if count < needed else "use other iterates"
        raise Inconclusive(f"no wrong move was seen, but a step that does nothing would pass too: {remedy}")
    details = [("looked at", f"{counted(count, 'step')} from each of {counted(len(points), 'iterate')}")]
    if (unseen := np.flatnonzero(moving & ~seen)).size:
        first = subject.layout.name(int(unseen[0]))
        details.append(("too rare", f"{unseen.size:,} entries, such as {first}, would pass if never updated"))
    return Passed("The step conforms to the problem's update.", tuple(details), seed)


@dataclass(frozen=True, eq=False)
class _Trial:
    """The steps from one iterate. Moves are divided by the rate."""

    subject: Subject
    law: Law
    x: Floats
    rate: float
    rounding: float

    @property
    def slack(self) -> float:
        """How far rounding may carry a move."""
        return self.rounding * float(abs(self.x).max() / self.rate + abs(self.law.value).max())

    def expectations(self, count: int, log_odds: float) -> tuple[Floats, Floats]:
        """Per entry, the mean and the variance of a move, and how far their estimates may stray."""
        law, exact, margins = self.law, [], []
        centred = law.value - law.mean(law.value)[law.entry]
        # The second also covers the cancellation in forming a variance from sums of squares.
        slacks = (
            self.slack,
            self.slack * (2 * law.largest(abs(centred)) + self.slack) + 1e-9 * law.mean(law.value**2),
        )
        for values, slack in zip((law.value, centred**2), slacks, strict=True):
            exact.append(law.mean(values))
            deviations = values - exact[-1][law.entry]
            above, below = law.largest(deviations), law.largest(-deviations)
            hoeffding = (above + below) * math.sqrt(log_odds / (2 * count))
            # Bernstein's inequality is the sharper one where an entry seldom moves.
            linear = np.maximum(above, below) * log_odds / (3 * count)
            bernstein = linear + np.sqrt(linear**2 + 2 * law.mean(deviations**2) * log_odds / count)
            margins.append(np.minimum(hoeffding, bernstein) + slack)
        return np.array(exact), np.array(margins)

    def would_notice_rest(self, expected: tuple[Floats, Floats]) -> NDArray[np.bool_]:
        """Per entry, whether never moving it would fail."""
        (mean, _), (exact, margins) = expected[0], expected
        return self._cannot_rest() | (abs([0 * mean, mean**2] - exact) > margins).any(axis=0)

    def _cannot_rest(self) -> NDArray[np.bool_]:
        return abs(self.law.nearest(np.arange(self.x.size), np.zeros(self.x.size))) > self.slack

    def finding(self, expected: tuple[Floats, Floats], count: int, rng: np.random.Generator) -> str | None:
        """What is wrong with `count` steps, if anything."""
        (exact, margins), name = expected, self.subject.layout.name
        sums, restless = np.zeros_like(exact), self._cannot_rest()
        batch = max(1, _BATCH_CELLS // self.subject.layout.cells)
        for done in range(0, count, batch):
            after = self.subject.run(self.x, [self.rate], min(batch, count - done), rng)
            rows, entries = np.nonzero((after != self.x) | restless)
            with np.errstate(over="ignore"):
                moves = (after[rows, entries] - self.x[entries]) / self.rate
            nearest = self.law.nearest(entries, np.nan_to_num(moves))
            if (wrong := np.flatnonzero(~(abs(moves - nearest) <= self.slack))).size:
                cell = wrong[0]
                return (
                    f"The step moved {name(int(entries[cell]))} by {moves[cell]:.7g} times the rate"
                    f"{self.subject.last_sample(rows[cell])}. The problem's update never does: its nearest "
                    f"move is {nearest[cell]:.7g}"
                )
            sums += [np.bincount(entries, moves**power, self.x.size) for power in (1, 2)]
        mean, square = sums / count
        observed = np.array([mean, square - 2 * exact[0] * mean + exact[0] ** 2])
        excess = abs(observed - exact) / np.maximum(margins, np.finfo(float).tiny ** 0.5)
        if excess.max() <= 1:
            return None
        which = int(excess[0].max() <= 1)
        entry = int(excess[which].argmax())
        never = ", which it never moved," if square[entry] == 0 else ""
        return (
            f"The {('mean', 'variance')[which]} of the step's move of {name(entry)}{never} is "
            f"{observed[which, entry]:.5g} over {count:,} samples, per unit of rate. The problem's is "
            f"{exact[which, entry]:.5g} +- {margins[which, entry]:.2g}"
        )


def _read_model(problem: Problem) -> KnownModel:
    if not isinstance(model := read_problem(problem), KnownModel):
        raise InputError(
            "a problem without a model has no one update to compare with: give it an mdp, or test a class's "
            "constants with assert_meets_constants"
        )
    return model


def _rarest(law: Law) -> float:
    """The least chance that an entry moves, of those that can."""
    chances = law.mean((law.value != 0).astype(float))
    return float(chances.min(initial=1, where=chances > 0))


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
