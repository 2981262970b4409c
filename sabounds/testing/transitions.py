"""Transitions drawn from a problem's MDP, for code that is handed its samples."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sabounds.model.errors import InputError
from sabounds.model.mdp import TERMINATES
from sabounds.problems.arrays import Floats, Indices
from sabounds.problems.base import Problem
from sabounds.problems.q_learning import KnownQLearning
from sabounds.problems.td import KnownTD
from sabounds.testing.layout import state_numbers


class Transition(NamedTuple):
    """One sample; for a vectorized update, an array of each. If `terminated`, `next_state` is `state`."""

    state: Any
    action: Any
    reward: Any
    next_state: Any
    terminated: Any


@dataclass(frozen=True)
class TransitionUpdate:
    function: Callable[[Floats, float, Transition], Any]

    def __call__(self, x: Floats, rate: float, transition: Transition) -> Any:
        return self.function(x, rate, transition)


def on_transitions(update: Callable[[Floats, float, Transition], Any]) -> TransitionUpdate:
    """Mark `update(x, rate, transition)` as one whose samples the kit draws, for Q-learning or TD.

    Examples
    --------
    >>> @on_transitions
    ... def td(values, rate, t):
    ...     target = t.reward + (0 if t.terminated else 0.9 * values[t.next_state])
    ...     values[t.state] += rate * (target - values[t.state])
    """
    return TransitionUpdate(update)


class TransitionSource:
    """The MDP's outcomes, drawn as `sampling` says. A trajectory begins in the stationary law."""

    def __init__(self, problem: Problem) -> None:
        if not isinstance(problem, KnownQLearning | KnownTD) or problem.sampling == "synchronous":
            raise InputError(
                "on_transitions hands over one transition a step, so it needs asynchronous Q-learning or TD "
                "with an mdp: for this problem write step(x, rate, rng), which draws its own samples"
            )
        mdp, draws = problem.mdp, problem.draws
        pair, numbers = mdp.outcome_pair, state_numbers(mdp)
        state, ends = mdp.pair_state[pair], mdp.next_state == TERMINATES
        following = np.where(ends, state, mdp.next_state)
        self._table = Transition(
            numbers[state], mdp.pair_action[pair], mdp.outcome_reward, numbers[following], ends
        )
        self._next_state, self._restart = mdp.next_state, draws.restart
        law = draws.pair_probabilities[pair] * mdp.probability
        self.possible, self._ladder_of_all = np.flatnonzero(law), np.cumsum(law)
        self._independent = problem.independent
        # Each state's outcomes share one unit of this running sum.
        self._ladder = np.cumsum(draws.policy[pair] * mdp.probability)
        self._rungs = np.append(0, self._ladder[mdp.outcome_start[mdp.pair_start[1:]] - 1])

    def stream(self, paths: int, rng: np.random.Generator) -> Iterator[Indices]:
        """The outcome of each path, step after step."""
        while True:
            outcomes = self._ladder_of_all.searchsorted(
                self._ladder_of_all[-1] * rng.random(paths), side="right"
            )
            yield outcomes
            while not self._independent:
                yield (outcomes := self._following(outcomes, rng))

    def _following(self, outcomes: Indices, rng: np.random.Generator) -> Indices:
        """The next outcome on each trajectory."""
        states = self._next_state[outcomes]
        if (ended := states == TERMINATES).any():
            states[ended] = rng.choice(self._restart.size, ended.sum(), p=self._restart)
        low, high = self._rungs[states], self._rungs[states + 1]
        points = np.minimum(low + (high - low) * rng.random(states.size), np.nextafter(high, 0))
        return np.searchsorted(self._ladder, points, side="right")

    def batch(self, outcomes: Indices) -> Transition:
        return Transition._make(column[outcomes] for column in self._table)

    def each(self, outcomes: Indices) -> list[Transition]:
        """With Python's own numbers, as an environment returns them."""
        return list(
            map(Transition._make, zip(*(column.tolist() for column in self.batch(outcomes)), strict=True))
        )
