"""How far Q-learning lies above the TD iteration of an optimal policy (docs/proofs/rl.md, section U)."""

import math
from collections.abc import Sequence

import numpy as np

from sabounds.bounds.known_model.flow import power_sums
from sabounds.bounds.known_model.table import Maximum, TableModel
from sabounds.bounds.known_model.tails import freedman
from sabounds.bounds.visits import error_kept, plan_epochs, sure_visits
from sabounds.model.mdp import Floats
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import FLOAT

_LARGEST_MOVE = 0.2
_MOST_PIECES = 200
_TRIES = 5
_PAD = 1.1
_EXTRA_LEVEL = 6.0


class Bias:
    """Each pair's excess is at most an average of known inputs, which lies within `width` of `centre`."""

    def __init__(self, model: TableModel, maximum: Maximum, stepsize: Stepsize) -> None:
        self._model, self._maximum, self._stepsize = model, maximum, stepsize
        self._onward = np.ascontiguousarray(model.mean_target[:, maximum.optimal])
        self._discount = float(model.targets.max())
        self._going_on = self._onward.sum(axis=1)
        drawn = np.minimum(model.speeds @ self._onward, self._discount)
        self._exposure = np.repeat(drawn, np.diff(maximum.first, append=model.size))
        self._exposure[maximum.optimal] = 0
        self._centre, self._width, self._variance, self._jump = np.zeros((4, model.size))
        self.bound = np.zeros(model.size)
        """At the last cut."""

    def pieces(self, cuts: Sequence[int], totals: Floats) -> list[Floats]:
        """For each block, the sums of rates over pieces in which no pair moves far."""
        counts = np.ceil(totals * self._model.speeds.max() / _LARGEST_MOVE).clip(1, _MOST_PIECES)
        most = min(_MOST_PIECES, 20 + 2 / (1 - self._discount))
        fine, ends = [cuts[0]], []
        for first, last, wanted in zip(cuts, cuts[1:], counts.clip(max=most).tolist(), strict=False):
            count = min(last - first, int(wanted))
            fine += [first + (last - first) * piece // count for piece in range(1, count + 1)]
            ends.append(len(fine) - 1)
        return np.split(power_sums(self._stepsize, fine, 1.0, 1)[:, 0], ends[:-1])

    def thresholds(
        self, means: Floats, variances: Floats, jumps: Floats, total: float, log_share: float
    ) -> tuple[Floats, float]:
        """U1. Levels that the advantages seldom pass, and all that they add by passing them."""
        # The levels are free. These about balance the thresholds against the lift, which grows with time.
        visits = max(1 / self._model.speeds.min(), total * (1 - self._discount))
        least = max(1.0, math.log(1 + self._exposure.sum() * visits) - log_share - 1.5)
        # An advantage below 0 costs nothing, so a clearly worse action gets the level that reaches 0.
        room, deviation = np.maximum(-means, 0), np.sqrt(2 * variances) + 1e-100
        reaching = (2 * room / (deviation + np.sqrt(deviation**2 + 4 / 3 * jumps * room))) ** 2
        levels = np.clip(reaching, least, least + _EXTRA_LEVEL)
        excess = (jumps / 3 + np.sqrt(variances / (2 * levels))) * np.exp(-levels - 1 - log_share)
        return means + freedman(variances, jumps, levels), total * float(self._exposure @ excess)

    def kept(self, first: int, last: int, total: float, log_share: float) -> float:
        """The part of the largest excess that survives a block, by the count of visits."""
        gap, slowest, rate = 1 - self._discount, float(self._model.speeds.min()), self._stepsize(last - 1)
        if self._model.synchronous:
            return math.exp(-gap * total)
        level = math.log(self._model.size) - log_share
        epochs, log_tilt = plan_epochs(math.log((last - first) * slowest), math.log(rate), level)
        sure = sure_visits(FLOAT, (last - first) // epochs * slowest, log_tilt, level + math.log(epochs))
        return float(error_kept(FLOAT, gap, rate * sure, epochs))

    def cross(
        self,
        *,
        advantages: Floats,
        lift: float,
        ceiling: Floats,
        kept: float,
        rate: float,
        pieces: Floats,
        level: float,
    ) -> Floats:
        """A bound throughout a block, in which the excess is known to stay below `ceiling`."""
        model, speeds = self._model, self._model.speeds
        advantages[self._maximum.optimal] = 0
        floor = self._discount / (1 - self._discount) * advantages.max()
        above = max(self.bound.max() - floor, 0)
        ceiling = np.minimum(ceiling, floor + above + lift) * ~self._maximum.idle
        last_ceiling = np.minimum(ceiling, floor + above * kept + lift)
        least = -np.expm1(-pieces[:, None] * speeds)
        most = -np.expm1(-pieces[:, None] * (speeds / (1 - rate * speeds)))
        guess = _PAD * self._width
        for _ in range(_TRIES):
            centres, inputs = self._flow(guess + advantages, ceiling + advantages, least, most)
            root, size = self._noise(centres, inputs, guess)
            variance, jump = rate / (2 - rate * speeds) * root**2, rate * size
            self._width = freedman(np.maximum(self._variance, variance), np.maximum(self._jump, jump), level)
            if (self._width <= guess).all():
                break
            guess = np.maximum(guess, self._width + np.maximum(self._width - guess, 0))
            guess = _PAD * guess + 0.02 * guess.max()
        else:
            self._centre, self.bound = last_ceiling, last_ceiling
            self._width, self._variance, self._jump = np.zeros((3, model.size))
            return ceiling
        keep = np.exp(-pieces.sum() * speeds)
        self._variance = variance + np.maximum(self._variance - variance, 0) * keep**2
        self._jump = np.maximum(self._jump * keep, jump)
        self._centre = centres[-1] + lift
        self.bound = np.minimum(self._centre + self._width, last_ceiling)
        # Where the ceiling is lower than the centre, the average starts afresh from it.
        goes_on = self._centre < last_ceiling
        self._centre = np.minimum(self._centre, last_ceiling)
        self._variance, self._jump = self._variance * goes_on, self._jump * goes_on
        return np.minimum(centres.max(axis=0) + self._width + lift, ceiling)

    def _flow(self, shift: Floats, limit: Floats, least: Floats, most: Floats) -> tuple[Floats, Floats]:
        """U2. The centre at the ends of the pieces, and the input of each state in each piece."""
        first, onward, going_on = self._maximum.first, self._onward, self._going_on
        reaches = most.max(axis=1)
        centre, centres, inputs = self._centre, [self._centre], []
        for low, high, reach in zip(
            least, most, (reaches / (1 - self._discount * reaches)).tolist(), strict=True
        ):
            best = np.maximum.reduceat(np.minimum(centre + shift, limit), first)
            gap = onward.dot(best) - centre
            if (rise := reach * gap.max()) > 0:
                best += rise
                gap += rise * going_on
            centre = centre + np.maximum(gap * low, gap * high)
            centres.append(centre)
            inputs.append(best)
        return np.array(centres), np.array(inputs)

    def _noise(self, centres: Floats, inputs: Floats, width: Floats) -> tuple[Floats, Floats]:
        """U3. The root mean square and the size of the average's steps, while it is within `width`."""
        means = inputs @ self._onward.T
        squares = self._discount * inputs**2 @ self._onward.T
        deviation = np.sqrt((squares * (1 + 1e-12) - means**2).max(axis=0).clip(min=0))
        deviation *= self._model.counts > 1
        drift = 0 if self._model.synchronous else abs(means - centres[:-1]).max(axis=0) + width
        size = np.minimum(self._model.peaks * deviation, self._discount * inputs.max())
        return np.hypot(deviation, drift), size + drift
