"""A finite Markov decision process, stored by state-action pair.

State s owns the pairs `pair_start[s]:pair_start[s + 1]`, so states may differ in their actions. Pair i owns
the outcomes `outcome_start[i]:outcome_start[i + 1]`, each with a next state, a probability and a reward.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int32]

TERMINATES = -1
"""The next state of an outcome that ends the episode."""

BLOCK_OUTCOMES = 1 << 20


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MDP:
    """A finite MDP. Build one with `from_arrays` or `from_gymnasium`, or read one with `sabounds.load_mdp`.

    Every state has a pair and every pair an outcome. The arrays are read-only.

    Attributes
    ----------
    pair_start, pair_action
        Each state's first pair (and the total), and each pair's action as an index into `action_labels`.
    outcome_start
        Each pair's first outcome (and the total). A pair's outcomes are sorted by next state; one next
        state recurs only with different rewards.
    listed_next_state
        None in the dense layout, which large, mostly non-zero arrays get: there every pair has one outcome
        per state. Read `next_state` instead.
    probability
        Per outcome; each pair's sum is within 2^-48 of 1. Zeros occur only in the dense layout.
    reward
        Per pair if `reward_by_pair`, else per outcome.
    state_labels, action_labels
        The source's own numbers or names.
    source_states
        How many states the source has. If that exceeds `states` (Gymnasium's terminal and unreachable
        states are dropped), `state_labels` are the positions of those that are kept.
    start, discount
        The start distribution and the discount, if the source gives them.
    """

    pair_start: Indices
    pair_action: Indices
    outcome_start: Indices
    listed_next_state: Indices | None
    probability: Floats
    reward: Floats
    state_labels: NDArray[Any]
    action_labels: NDArray[Any]
    source_states: int
    start: Floats | None = None
    discount: Fraction | None = None

    def __post_init__(self) -> None:
        for name, value in list(vars(self).items()):
            if isinstance(value, np.ndarray):
                object.__setattr__(self, name, _read_only(value))

    @staticmethod
    def from_arrays(
        transitions: Any,
        rewards: Any,
        *,
        axes: str | None = None,
        s_indices: ArrayLike | None = None,
        a_indices: ArrayLike | None = None,
        start: ArrayLike | None = None,
    ) -> MDP:
        """An MDP from NumPy or SciPy sparse arrays, for S states and A actions.

        Parameters
        ----------
        transitions
            Probabilities as (S, A, S) (QuantEcon), as (A, S, S) or a list of A sparse matrices
            (pymdptoolbox), as (S, S) for one action, or as one row per pair. Or an integer (S, A) table of
            next states, with -1 where the episode ends. A dense array of over 2^24 entries may be used in
            place, without a copy: do not change it afterwards.
        rewards
            (S,), (S, A), one per pair, or shaped like `transitions`. -inf marks an unavailable action.
        axes
            "sas" (state first) or "ass" (action first). Needed when the shapes allow both.
        s_indices, a_indices
            The state and the action of each row, in QuantEcon's state-action pair form.
        start
            The distribution of the first state.

        Examples
        --------
        >>> MDP.from_arrays([[1, 2], [2, 0], [-1, 0]], [[0, 0], [0, 0], [1, 0]])
        <MDP: 3 states, 2 actions, 6 pairs, 6 transitions>
        """
        from sabounds.model.mdp_arrays import from_arrays

        return from_arrays(transitions, rewards, axes, s_indices, a_indices, start)

    @staticmethod
    def from_gymnasium(env: Any, **options: Any) -> MDP:
        """The MDP of a Gymnasium toy-text environment, or of its id with `options` for `gymnasium.make`.

        Only the non-terminal states that can be reached are kept. A time limit is not a termination.
        """
        from sabounds.model.mdp_gymnasium import from_gymnasium

        return from_gymnasium(env, options)

    @property
    def states(self) -> int:
        return len(self.pair_start) - 1

    @property
    def actions(self) -> int:
        """The number of distinct actions; a state may offer fewer."""
        return len(self.action_labels)

    @property
    def pairs(self) -> int:
        return len(self.pair_action)

    @property
    def outcomes(self) -> int:
        return len(self.probability)

    @property
    def is_dense(self) -> bool:
        return self.listed_next_state is None

    @property
    def reward_by_pair(self) -> bool:
        """Whether the reward depends on the pair alone."""
        return len(self.reward) == self.pairs

    @cached_property
    def terminates(self) -> bool:
        """Whether any outcome ends the episode."""
        return not self.is_dense and bool(self.next_state.min() == TERMINATES)

    @cached_property
    def pair_state(self) -> Indices:
        return _read_only(np.repeat(np.arange(self.states, dtype=np.int32), np.diff(self.pair_start)))

    @cached_property
    def next_state(self) -> Indices:
        """Per outcome; `TERMINATES` where the episode ends. The dense layout builds it on first use."""
        if self.listed_next_state is not None:
            return self.listed_next_state
        return _read_only(np.tile(np.arange(self.states, dtype=np.int32), self.pairs))

    @property
    def outcome_pair(self) -> Indices:
        """Each outcome's pair, as a new array."""
        return np.repeat(np.arange(self.pairs, dtype=np.int32), np.diff(self.outcome_start))

    @property
    def outcome_reward(self) -> Floats:
        """Each outcome's realised reward; a new array if `reward_by_pair`."""
        return np.repeat(self.reward, np.diff(self.outcome_start)) if self.reward_by_pair else self.reward

    def blocks(self) -> Iterator[Block]:
        """The outcomes in runs of whole pairs, so that per-outcome temporaries stay small."""
        first = 0
        while first < self.pairs:
            reach = int(self.outcome_start[first]) + BLOCK_OUTCOMES
            last = max(first + 1, int(np.searchsorted(self.outcome_start, reach, side="right")) - 1)
            starts, pairs = self.outcome_start[first : last + 1], slice(first, last)
            outcomes = slice(starts[0], starts[-1])
            if self.is_dense:
                next_state = np.tile(np.arange(self.states, dtype=np.int32), last - first)
            else:
                next_state = self.next_state[outcomes]
            by_pair = self.reward_by_pair
            reward = np.repeat(self.reward[pairs], np.diff(starts)) if by_pair else self.reward[outcomes]
            yield Block(pairs, starts - starts[0], next_state, self.probability[outcomes], reward)
            first = last

    @cached_property
    def mean_reward(self) -> Floats:
        """Per pair."""
        if self.reward_by_pair:
            return self.reward
        return _read_only(np.concatenate([block.mean(block.reward) for block in self.blocks()]))

    @cached_property
    def continuing_rewards(self) -> tuple[float, float] | None:
        """The least and the largest reward of the outcomes that go on; None if there are none."""
        return self._reward_range(terminating=False)

    @cached_property
    def terminating_rewards(self) -> tuple[float, float] | None:
        """The same for the outcomes that end the episode."""
        return self._reward_range(terminating=True) if self.terminates else None

    def _reward_range(self, *, terminating: bool) -> tuple[float, float] | None:
        if self.reward_by_pair and not self.terminates:
            return float(self.reward.min()), float(self.reward.max())
        low, high = np.inf, -np.inf
        for block in self.blocks():
            rewards = block.reward[
                ((block.next_state == TERMINATES) == terminating) & (block.probability > 0)
            ]
            low, high = rewards.min(initial=low), rewards.max(initial=high)
        return (float(low), float(high)) if low <= high else None

    @cached_property
    def continuation(self) -> csr_array:
        """P(next state | pair) as a sparse (pairs, states) matrix. A row lacks its chance of terminating.

        It shares the MDP's arrays where it can. `expect` and `chain` need less memory in the dense layout.
        """
        from scipy.sparse import csr_array

        shape = (self.pairs, self.states)
        if self.is_dense or (self.reward_by_pair and not self.terminates):
            matrix = csr_array((self.probability, self.next_state, self.outcome_start), shape=shape)
            matrix.has_canonical_format = True
            return matrix
        goes_on = self.next_state != TERMINATES
        places = (self.outcome_pair[goes_on], self.next_state[goes_on])
        return csr_array((self.probability[goes_on], places), shape=shape)

    def expect(self, values: Floats) -> Floats:
        """Per pair, the mean of `values` (one entry or row per state) at the next state; 0 if terminated."""
        if self.is_dense:
            return self.probability.reshape(self.pairs, self.states) @ values
        return self.continuation @ values

    def chain(self, policy: Floats) -> Any:
        """The (states, states) continuation matrix under `policy`, a probability per pair.

        It is a NumPy array in the dense layout, and sparse otherwise.
        """
        from scipy.sparse import csr_array

        choose = csr_array((policy, (self.pair_state, np.arange(self.pairs))), (self.states, self.pairs))
        choose.eliminate_zeros()
        rows = self.probability.reshape(self.pairs, self.states) if self.is_dense else self.continuation
        return choose @ rows

    def state_name(self, state: int) -> str:
        """For messages: "state 3", in the source's labels."""
        return f"state {self.state_labels[state]}"

    def pair_name(self, pair: int) -> str:
        """For messages: "state 3, action left", in the source's labels."""
        return (
            f"{self.state_name(self.pair_state[pair])}, action {self.action_labels[self.pair_action[pair]]}"
        )

    def __repr__(self) -> str:
        return (
            f"<MDP: {self.states:,} states, {self.actions:,} actions, {self.pairs:,} pairs, "
            f"{self.outcomes:,} transitions>"
        )


@dataclass(frozen=True, eq=False)
class Block:
    """The outcomes of some consecutive pairs. `outcome_start` counts from the block's first outcome."""

    pairs: slice
    outcome_start: Indices
    next_state: Indices
    probability: Floats
    reward: Floats

    def mean(self, per_outcome: Floats) -> Floats:
        """The expectation for each pair."""
        return np.add.reduceat(self.probability * per_outcome, self.outcome_start[:-1])


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    # A view, so that an array shared with the user stays writable for them.
    view = array.view()
    view.flags.writeable = False
    return view
