"""The array that a user's code works on, and where the problem's coordinates lie in it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sabounds.model.mdp import MDP
from sabounds.problems.algorithm import KnownModel
from sabounds.problems.arrays import Floats, Indices
from sabounds.problems.off_policy import OffPolicyTD
from sabounds.problems.q_learning import KnownQLearning
from sabounds.problems.td import KnownTD


@dataclass(frozen=True, eq=False)
class Layout:
    """Coordinate i is the cell `places[i]` of a flattened array of this shape, and is called `name(i)`."""

    shape: tuple[int, ...]
    places: Indices
    name: Callable[[int], str]

    @classmethod
    def flat(cls, size: int, name: Callable[[int], str] = "x[{}]".format) -> "Layout":
        return cls((size,), np.arange(size), name)

    @property
    def cells(self) -> int:
        return math.prod(self.shape)

    def spread(self, x: Floats, copies: int) -> Floats:
        """A new batch of the user's arrays, each holding `x`. Other cells are 0."""
        cells = np.zeros(self.cells)
        cells[self.places] = x
        return np.tile(cells, (copies, 1)).reshape(copies, *self.shape)

    def collect(self, batch: Floats) -> Floats:
        """One row of coordinates for each array in the batch."""
        rows = batch.reshape(len(batch), -1)
        return rows if self.places.size == self.cells else rows[:, self.places]


def state_numbers(mdp: MDP) -> NDArray[np.intp]:
    """The number of each state in the source, which for Gymnasium also counts the terminal ones."""
    return np.arange(mdp.states) if mdp.source_states == mdp.states else mdp.state_labels.astype(np.intp)


def layout_of(problem: KnownModel) -> Layout:
    if isinstance(problem, KnownQLearning | OffPolicyTD):
        mdp = problem.mdp
        places = state_numbers(mdp)[mdp.pair_state] * mdp.actions + mdp.pair_action
        return Layout((mdp.source_states, mdp.actions), places, lambda pair: f"Q({mdp.pair_name(pair)})")
    if isinstance(problem, KnownTD) and problem.tabular:
        mdp = problem.mdp
        return Layout((mdp.source_states,), state_numbers(mdp), lambda state: f"V({mdp.state_name(state)})")
    return Layout.flat(problem.start.size)
