"""A guess at each path's chance of ending above a radius, which tells the splitting whom to clone.

The error e is modelled as a Markov chain of its own: at each stage, log(e + offset) takes a linear step
with normal noise. A large offset suits additive noise, and a small one multiplicative noise. A poor guess
costs precision, and never biases the estimate.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from sabounds.simulation.dynamics import Reals

_GRID = 96
_NODES = np.linspace(-5, 12, 52)
_LOG_WEIGHTS = special.log_softmax(-0.5 * _NODES**2)
_OFFSETS = np.array([1e-9, 0.3, 1.5, 7, 300])
"""As multiples of the median error."""
_RANGE = 1e-140, 1e140


class Move(NamedTuple):
    """One stage of the chain, in units of the radius. `low` and `high` span the errors that it saw."""

    offset: float
    shift: float
    slope: float
    deviation: float
    low: float
    high: float

    @classmethod
    def fitted(cls, before: Reals, after: Reals) -> "Move":
        """By maximum likelihood."""
        before, after = before.clip(*_RANGE), after.clip(*_RANGE)
        median = float(np.median(before))
        x, y = (np.log(errors + median * _OFFSETS[:, None]) for errors in (before, after))
        centres = x.mean(axis=1), y.mean(axis=1)
        x, y = x - centres[0][:, None], y - centres[1][:, None]
        slopes = ((x * y).mean(axis=1) / ((x * x).mean(axis=1) + 1e-24)).clip(min=0)
        deviations = (y - slopes[:, None] * x).std(axis=1) + 1e-12
        best = int((np.log(deviations) + centres[1]).argmin())
        shift = centres[1][best] - slopes[best] * centres[0][best]
        return cls(median * _OFFSETS[best], shift, slopes[best], deviations[best], median, before.max())

    def scale(self, errors: Reals) -> Reals:
        return np.log(errors + self.offset)


@dataclass(frozen=True)
class Guide:
    """For each stage, a grid on its scale and the normal quantiles of the chances there: nearly a line."""

    moves: list[Move]
    grids: list[Reals]
    probits: list[Reals]

    @classmethod
    def solve(cls, moves: list[Move]) -> "Guide":
        """Work backwards from the end, where the chance is 1 above the radius and 0 below."""
        guide = cls([], [], [])
        for move in reversed(moves):
            errors = np.geomspace(min(move.low, 1) / 1000, 30 * max(move.high, 1), _GRID)
            grid = move.scale(errors)
            means = move.shift + move.slope * grid
            if guide.moves:
                landings = np.exp((means[:, None] + move.deviation * _NODES).clip(max=700)) - move.offset
                onward = guide._probits(0, landings.clip(min=0))
                chances = special.logsumexp(special.log_ndtr(onward) + _LOG_WEIGHTS, axis=1)
                # Near 1 the chance has no digits left, but there the quantile is about the mean one.
                typical = onward @ np.exp(_LOG_WEIGHTS)
                probits = np.where(chances > -1e-9, typical, special.ndtri_exp(chances.clip(max=-1e-9)))
            else:
                probits = (means - math.log(1 + move.offset)) / move.deviation
            guide = cls([move, *guide.moves], [grid, *guide.grids], [probits.clip(-1e6, 1e6), *guide.probits])
        return guide

    def log_chances(self, stage: int, errors: Reals) -> Reals:
        """For paths about to take this stage."""
        return special.log_ndtr(self._probits(stage, errors))

    def _probits(self, stage: int, errors: Reals) -> Reals:
        return np.interp(self.moves[stage].scale(errors), self.grids[stage], self.probits[stage])
