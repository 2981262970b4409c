"""A user's steps from one frozen iterate, against the problem's own. Moves are per unit of rate."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sabounds.problems.algorithm import KnownModel
from sabounds.problems.arrays import Floats, Indices
from sabounds.testing.law import Law, law_at, moves_on
from sabounds.testing.subject import BATCH_CELLS, Subject


@dataclass(frozen=True, eq=False)
class Trial:
    subject: Subject
    model: KnownModel
    x: Floats
    rate: float
    rounding: float

    @cached_property
    def law(self) -> Law:
        return law_at(self.model, self.x)

    @cached_property
    def slack(self) -> float:
        """How far rounding may carry a move."""
        return self.rounding * float(abs(self.x).max() / self.rate + abs(self.law.value).max())

    @property
    def batch(self) -> int:
        return max(1, BATCH_CELLS // self.subject.layout.cells)

    def mismatch(self, outcomes: Indices) -> str | None:
        """The first of these transitions on which the update differs from the problem's, if any."""
        source, expected = self.subject.source, moves_on(self.model, self.x)
        assert source is not None
        for part in np.split(outcomes, range(self.batch, outcomes.size, self.batch)):
            with np.errstate(over="ignore"):
                moves = (self.subject.run_on(self.x, self.rate, part) - self.x) / self.rate
            wanted = expected(part)
            if (wrong := np.argwhere(~(abs(moves - wanted) <= self.slack))).size:
                row, entry = wrong[0]
                return (
                    f"On {source.each(part[[row]])[0]}, the update moved {self.subject.layout.name(entry)} "
                    f"by {moves[row, entry] + 0:.7g} times the rate, not by {wanted[row, entry] + 0:.7g}"
                )
        return None


@dataclass(frozen=True, eq=False)
class SampledTrial:
    """`count` steps that draw their own samples. Each side of each test errs with chance exp(-log_odds).

    `mixing` is the norm of the chain's deviation matrix if the steps follow a trajectory, and otherwise 0.
    """

    trial: Trial
    count: int
    log_odds: float
    mixing: float

    @cached_property
    def _expected(self) -> tuple[Floats, Floats]:
        """Per entry, the mean and the variance of a move; and how far their estimates may stray."""
        law, slack = self.trial.law, self.trial.slack
        centred = law.value - law.mean(law.value)[law.entry]
        # The last term covers the cancellation in forming a variance from sums of squares.
        square_slack = slack * (2 * law.largest(abs(centred)) + slack) + 1e-9 * law.mean(law.value**2)
        margins = self._margin(law.value) + slack, self._margin(centred**2) + square_slack
        return np.array([law.mean(law.value), law.mean(centred**2)]), np.array(margins)

    def _margin(self, values: Floats) -> Floats:
        law, share = self.trial.law, self.log_odds / self.count
        deviations = values - law.mean(values)[law.entry]
        above, below = law.largest(deviations), law.largest(-deviations)
        hoeffding = (above + below) * ((1 + self.mixing) * math.sqrt(share / 2) + self.mixing / self.count)
        if self.mixing:
            return hoeffding
        # Bernstein's inequality is the sharper one where an entry seldom moves.
        linear = np.maximum(above, below) * share / 3
        return np.minimum(hoeffding, linear + np.sqrt(linear**2 + 2 * law.mean(deviations**2) * share))

    @cached_property
    def _cannot_rest(self) -> NDArray[np.bool_]:
        size = self.trial.x.size
        return abs(self.trial.law.nearest(np.arange(size), np.zeros(size))) > self.trial.slack

    def would_notice_rest(self) -> NDArray[np.bool_]:
        """Per entry, whether never moving it would fail."""
        exact, margins = self._expected
        return self._cannot_rest | (abs([0 * exact[0], exact[0] ** 2] - exact) > margins).any(axis=0)

    def finding(self, rng: np.random.Generator) -> str | None:
        """What is wrong with the steps, if anything."""
        trial, x = self.trial, self.trial.x
        sums = np.zeros((2, x.size))
        for done in range(0, self.count, trial.batch):
            after = trial.subject.run(x, [trial.rate], min(trial.batch, self.count - done), rng)
            rows, entries = np.nonzero((after != x) | self._cannot_rest)
            with np.errstate(over="ignore"):
                moves = (after[rows, entries] - x[entries]) / trial.rate
            nearest = trial.law.nearest(entries, np.nan_to_num(moves))
            if (wrong := np.flatnonzero(~(abs(moves - nearest) <= trial.slack))).size:
                cell = wrong[0]
                return (
                    f"The step moved {trial.subject.layout.name(entries[cell])} by {moves[cell]:.7g} times "
                    f"the rate. The problem's update never does: its nearest move is {nearest[cell]:.7g}"
                )
            sums += [np.bincount(entries, moves**power, x.size) for power in (1, 2)]
        return self._wrong_moment(*sums / self.count)

    def _wrong_moment(self, mean: Floats, square: Floats) -> str | None:
        exact, margins = self._expected
        observed = np.array([mean, square - 2 * exact[0] * mean + exact[0] ** 2])
        excess = abs(observed - exact) / np.maximum(margins, 1e-150)
        if excess.max() <= 1:
            return None
        which = int(excess[0].max() <= 1)
        entry = int(excess[which].argmax())
        name = self.trial.subject.layout.name(entry)
        if square[entry] == 0:
            return f"The step never moved {name} in {self.count:,} samples: it must return x, or change it"
        return (
            f"The {('mean', 'variance')[which]} of the step's move of {name} is "
            f"{observed[which, entry]:.5g} over {self.count:,} samples, per unit of rate. The problem's is "
            f"{exact[which, entry]:.5g} +- {margins[which, entry]:.2g}"
        )
