"""Find, by simulation, a learning rate that reaches an accuracy in few steps.

Rates are alpha / (k + h). The horizon grows geometrically, and at each one a compass search, started from
the last one's best, lowers a high quantile of the error. All trials share their random numbers. Nothing
here is trusted: `calibrate` confirms the outcome on other paths.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from sabounds.model.errors import UnreachableError
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.text import count_text, from_log, rounded, short_text
from sabounds.simulation.dynamics import Reals
from sabounds.verification.laboratory import Laboratory

SEARCH_PATHS = 4096
"""The search uses only paths with numbers below this."""

_FEWEST_PATHS = 128
_FIRST_HORIZON = 16
_TRIALS_PER_HORIZON = 24
_COMPASS = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1))


class Shape(NamedTuple):
    """A rate over a horizon, by the logarithms of its first value and of its last."""

    first: float
    last: float

    def stepsize(self, steps: int) -> Stepsize:
        """Rounded, because users have to type it. The first rate is never rounded up."""
        h = rounded(steps / math.expm1(max(self.first - self.last, 0.05)), 2)
        return Stepsize(alpha=rounded(from_log(self.first) * h, 2, "down"), h=h)


class Trial(NamedTuple):
    size: float
    stepsize: Stepsize
    steps: int

    def shape(self, steps: int) -> Shape:
        return Shape(math.log(self.stepsize(0)), math.log(self.stepsize(steps)))


@dataclass
class RateSearch:
    """Times are nominal: `effort` is for tuning, and no run of the fewest paths may take over `longest`."""

    laboratory: Laboratory
    accuracy: float
    delta: float
    start_error: float
    largest_rate: Fraction | None
    effort: float
    longest: float

    def best(self) -> tuple[Stepsize, int]:
        """A stepsize, and about how many steps it needs."""
        ceiling = self._ceiling()
        missed, reached = None, self._tuned(_FIRST_HORIZON, None, ceiling)
        while reached.size > self.accuracy:
            steps = int(reached.steps * min(max(min(reached.size / self.accuracy, 2) ** 2, 1.5), 4))
            if not self._can_tune(steps):
                return reached.stepsize, self.steps_needed(reached.stepsize, steps)
            missed, reached = reached, self._tuned(steps, reached, ceiling)
        # The best rate for a horizon that is too long is slow to get there, so the horizon is narrowed.
        for _ in range(3):
            if missed is None or reached.steps < 1.3 * missed.steps or not self._can_tune(reached.steps):
                break
            excess, spare = (abs(math.log(max(t.size, 1e-300) / self.accuracy)) for t in (missed, reached))
            share = min(max(excess / (excess + spare), 0.3), 0.85)
            trial = self._tuned(int(missed.steps ** (1 - share) * reached.steps**share), reached, ceiling)
            missed, reached = (missed, trial) if trial.size <= self.accuracy else (trial, reached)
        return reached.stepsize, self.steps_needed(reached.stepsize, reached.steps)

    def steps_needed(self, stepsize: Stepsize, guess: int) -> int:
        while True:
            if _FEWEST_PATHS * guess > self.laboratory.nominal_path_steps(stepsize, self.longest):
                raise UnreachableError(
                    f"simulation did not reach accuracy {short_text(self.accuracy)} within its budget, which "
                    f"allows under {count_text(guess)} steps: raise the budget, or ask for a larger accuracy"
                )
            marks = np.unique(np.geomspace(max(guess / 4, 1), guess, 40).round())
            run = self.laboratory.run(stepsize, guess, self._paths(guess), checkpoints=marks)
            sizes = self._sizes(run.errors)
            if sizes[-1] <= self.accuracy:
                return int(marks[np.flatnonzero(sizes > self.accuracy).max(initial=-1) + 1])
            guess = math.ceil(guess * max(min(sizes[-1] / self.accuracy, 2) ** 2, 1.3))

    def _ceiling(self) -> float:
        """The log of the largest first rate: the problem's own limit, or one that does not blow up."""
        if self.largest_rate is not None:
            return math.log(self.largest_rate) + 1e-9
        low, high = -230.0, 230.0
        while high - low > 0.3:
            middle = (low + high) / 2
            run = self.laboratory.run(Stepsize(alpha=from_log(middle), z=0), 100, range(_FEWEST_PATHS))
            stable = run.quantile(0.5)[-1] < 1e6 * self.start_error
            low, high = (middle, high) if stable else (low, middle)
        return low

    def _tuned(self, steps: int, known: Trial | None, ceiling: float) -> Trial:
        tried: dict[Stepsize, Trial] = {}
        paths = self._paths(steps)

        def attempt(first: float, last: float) -> Trial:
            first = min(first, ceiling)
            stepsize = Shape(first, min(last, first)).stepsize(steps)
            if stepsize not in tried:
                errors = self.laboratory.run(stepsize, steps, paths).errors
                tried[stepsize] = Trial(float(self._sizes(errors)[-1]), stepsize, steps)
                self.effort -= steps * len(paths) / self.laboratory.nominal_path_steps(stepsize, 1)
            return tried[stepsize]

        starts = []
        if known is not None:
            old, shift = known.shape(known.steps), math.log(steps / known.steps)
            starts += [known.shape(steps), old, Shape(old.first - shift, old.last - shift)]
        if known is None or known.size > self.start_error / 2:
            # Until the error has begun to fall, the last horizon's best says little.
            firsts = ceiling - np.arange(0, math.log(steps), 1.5)
            starts += [Shape(first, first - 1) for first in firsts]
        best = min((attempt(*start) for start in starts), key=lambda trial: trial.size)
        limit = len(tried) + _TRIALS_PER_HORIZON
        for stride in (0.8, 0.35):
            moved = True
            while moved and len(tried) < limit:
                (first, last), moved = best.shape(steps), False
                for up, on in _COMPASS:
                    trial = attempt(first + 1.5 * stride * up, last + stride * on)
                    if trial.size < 0.995 * best.size:
                        best, moved = trial, True
                        break
        return best

    def _can_tune(self, steps: int) -> bool:
        return self._affordable_paths(steps) >= _FEWEST_PATHS / 2

    def _affordable_paths(self, steps: int) -> int:
        return self.laboratory.nominal_path_steps(Stepsize(alpha=1), self.effort) // (
            steps * _TRIALS_PER_HORIZON
        )

    def _paths(self, steps: int) -> range:
        """Each horizon takes a small part of what is left, since more may follow."""
        blocks = self._affordable_paths(steps) // (10 * _FEWEST_PATHS)
        return range(min(max(blocks, 1) * _FEWEST_PATHS, SEARCH_PATHS))

    def _sizes(self, errors: Reals) -> Reals:
        """A steady stand-in for the 1 - delta quantile in each row, from the largest errors.

        Their mean is near the quantile at 0.4 of their share. A Gaussian-like tail carries it to delta.
        """
        paths = errors.shape[1]
        count = min(max(round(2.5 * self.delta * paths), 12), paths)
        ordered = np.minimum(np.sort(errors, axis=1), 1e300)
        top, median = ordered[:, -count:].mean(axis=1), ordered[:, paths // 2]
        stretch = math.sqrt(math.log(2 * min(self.delta, 0.1)) / math.log(2 * min(0.4 * count / paths, 0.1)))
        return top + (top - median) * max(stretch - 1, 0)
