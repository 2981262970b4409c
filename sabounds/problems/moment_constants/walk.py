"""The outcomes of a linear problem as moves of a Markov chain. Independent samples have one state."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from sabounds.model.chain import MarkovChain
from sabounds.model.mdp import TERMINATES
from sabounds.problems.arrays import Floats, Indices
from sabounds.problems.features import limit_entries
from sabounds.problems.linear import Linear
from sabounds.problems.linear_sa import LinearSA
from sabounds.problems.td import KnownTD


@dataclass(frozen=True, eq=False)
class Walk:
    """In state `source[t]`, with probability `chance[t]`, the update is `outcome[t]` and the next state is
    `target[t]`. `first` is the law of the first state in simulations.
    """

    source: Indices
    target: Indices
    outcome: Indices
    chance: Floats
    first: Floats

    @property
    def states(self) -> int:
        return self.first.size

    @cached_property
    def chain(self) -> MarkovChain:
        return MarkovChain(sparse.csr_array((self.chance, (self.source, self.target)), (self.states,) * 2))

    def mean(self, per_move: Floats) -> Floats:
        """The mean given the state, of a number or a row per move."""
        moves = np.arange(self.source.size)
        return sparse.csr_array((self.chance, (self.source, moves)), (self.states, moves.size)) @ per_move


def walk_of(problem: LinearSA) -> Walk:
    if problem.independent:
        outcome = np.flatnonzero(problem.probabilities)
        nowhere = np.zeros_like(outcome)
        return Walk(nowhere, nowhere, outcome, problem.probabilities[outcome], np.ones(1))
    if isinstance(problem, KnownTD):
        return _transitions(problem)
    assert isinstance(problem, Linear) and problem.chain is not None
    moves = problem.chain.matrix.tocoo()
    return Walk(moves.row, moves.col, moves.row, moves.data, problem.probabilities)


def _transitions(problem: KnownTD) -> Walk:
    """A transition that ends the episode is one move for each state in which the next may begin."""
    updates, restart = problem.updates, problem.draws.restart
    ends, begins = np.flatnonzero(updates.next_rows == TERMINATES), np.flatnonzero(restart)
    limit_entries(4 * ends.size * begins.size)
    going = np.flatnonzero(updates.next_rows != TERMINATES)
    outcome = np.concatenate([going, np.repeat(ends, begins.size)])
    target = np.concatenate([updates.next_rows[going], np.tile(begins, ends.size)])
    share = np.concatenate([np.ones(going.size), np.tile(restart[begins], ends.size)])
    source = updates.rows[outcome]
    chance = share * updates.probabilities[outcome] / problem.state_probabilities[source]
    return Walk(source, target, outcome, chance, restart)
