"""The exact law of each entry of a problem's update, at one iterate."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sabounds.problems.algorithm import KnownModel
from sabounds.problems.arrays import Floats, Indices
from sabounds.problems.features import FeatureSA
from sabounds.problems.linear_sa import LinearSA
from sabounds.problems.off_policy import OffPolicyTD
from sabounds.problems.q_learning import KnownQLearning
from sabounds.problems.td import KnownTD


@dataclass(frozen=True, eq=False)
class Law:
    """Entry `entry[j]` moves by the rate times `value[j]` with probability `chance[j]`. Sorted by both."""

    entry: Indices
    value: Floats
    chance: Floats

    @cached_property
    def _starts(self) -> Indices:
        return np.flatnonzero(np.diff(self.entry, prepend=-1))

    def mean(self, per_atom: Floats) -> Floats:
        return np.add.reduceat(self.chance * per_atom, self._starts)

    def largest(self, per_atom: Floats) -> Floats:
        return np.maximum.reduceat(per_atom, self._starts)

    def nearest(self, entries: Indices, values: Floats) -> Floats:
        """The possible value closest to each given one."""
        # Complex numbers sort by the real part first, so one search serves all entries.
        above = np.searchsorted(self.entry + 1j * self.value, entries + 1j * values)
        first, last = self._starts[entries], np.append(self._starts[1:], self.entry.size)[entries] - 1
        low, high = (self.value[index.clip(first, last)] for index in (above - 1, above))
        return np.where(abs(values - low) <= abs(values - high), low, high)


def _td_errors(problem: KnownQLearning | KnownTD, x: Floats) -> tuple[Indices, Floats]:
    """For each outcome of the MDP, the pair (Q-learning) or state (TD) that it updates, and its TD error."""
    mdp, rows = problem.mdp, problem.mdp.outcome_pair
    if isinstance(problem, KnownQLearning):
        own, values = x, np.maximum.reduceat(x, mdp.pair_start[:-1])
    else:
        rows = mdp.pair_state[rows]
        own = values = x if problem.features is None else problem.features @ x
    onward = float(problem.discount) * np.append(values, 0)[mdp.next_state]  # The last is for TERMINATES.
    return rows.astype(np.intp), mdp.outcome_reward + onward - own[rows]


def moves_on(problem: KnownModel, x: Floats) -> Callable[[Indices], Floats]:
    """The function from outcomes of Q-learning or TD to their moves, one row each."""
    assert isinstance(problem, KnownQLearning | KnownTD)
    (rows, errors), features = _td_errors(problem, x), getattr(problem, "features", None)

    def moves(outcomes: Indices) -> Floats:
        along = rows[outcomes, None] == np.arange(x.size) if features is None else features[rows[outcomes]]
        return along * errors[outcomes, None]

    return moves


def law_at(problem: KnownModel, x: Floats) -> Law:
    if isinstance(problem, KnownQLearning) or (isinstance(problem, KnownTD) and problem.tabular):
        chance = problem.draws.pair_probabilities[problem.mdp.outcome_pair] * problem.mdp.probability
        return _law(
            *_td_errors(problem, x), chance, resting=0 if problem.sampling == "synchronous" else x.size
        )
    if isinstance(problem, OffPolicyTD):
        paths = problem.paths()
        return _law(paths.first, paths.rewards + paths.coefficients @ x, paths.probabilities, resting=x.size)
    assert isinstance(problem, LinearSA)
    if isinstance(problem, FeatureSA):
        phi, slopes = problem.updates.factors()
        moves = phi * (problem.updates.rewards + slopes @ x)[:, None] - problem.updates.penalty * x
    else:
        moves = problem.matrices @ x - problem.vectors
    entry = np.tile(np.arange(x.size), len(moves))
    return _law(entry, moves.ravel(), np.repeat(problem.probabilities, x.size), resting=0)


def _law(entry: Indices, value: Floats, chance: Floats, *, resting: int) -> Law:
    """The first `resting` entries stay where they are with the probability that is left."""
    entry, value, chance = entry[chance > 0], value[chance > 0], chance[chance > 0]
    rest = (1 - np.bincount(entry, chance, resting)[:resting]).clip(min=0)
    entry, value = np.append(entry, np.arange(resting)), np.append(value, np.zeros(resting))
    order = np.lexsort((value, entry))
    return Law(entry[order], value[order], np.append(chance, rest)[order])
