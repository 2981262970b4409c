"""Which state-action pair an algorithm sees: the law of independent draws, or the chain of a trajectory."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from sabounds.model.chain import MarkovChain
from sabounds.model.errors import ConditionError, InputError
from sabounds.model.mdp import MDP, TERMINATES
from sabounds.model.stationary import law_error
from sabounds.problems.algorithm import Sampling
from sabounds.problems.arrays import Floats, read_only
from sabounds.problems.features import limit_entries
from sabounds.problems.policies import per_state, uniform_policy
from sabounds.problems.rounding import MARGIN, above, below

CHANGING_POLICIES = "epsilon-greedy and other changing policies are not covered"


@dataclass(frozen=True, eq=False)
class StateSampling:
    """States drawn by `sampling`, and actions by `policy` (per pair), which messages call `policy_name`."""

    mdp: MDP
    policy: Floats
    sampling: Sampling
    policy_name: str

    @cached_property
    def restart(self) -> Floats:
        """The law of an episode's first state: the MDP's own, or uniform if it has none."""
        return np.full(self.mdp.states, 1 / self.mdp.states) if self.mdp.start is None else self.mdp.start

    @cached_property
    def continuation(self) -> Any:
        """State to state under the policy, without restarts; dense if the MDP is."""
        return self.mdp.chain(self.policy)

    @cached_property
    def pair_endings(self) -> Floats:
        """Each pair's chance of ending the episode."""
        if not self.mdp.terminates:
            return np.zeros(self.mdp.pairs)
        ends = self.mdp.probability * (self.mdp.next_state == TERMINATES)
        return np.add.reduceat(ends, self.mdp.outcome_start[:-1])

    @cached_property
    def state_chain(self) -> Any:
        """State to state under the policy, restarts included, as a sparse matrix."""
        return self.restarted(self.continuation, per_state(self.mdp, self.policy * self.pair_endings))

    @cached_property
    def pair_chain(self) -> Any:
        mdp = self.mdp
        limit_entries(mdp.outcomes * mdp.actions)
        act = sparse.csr_array((self.policy, np.arange(mdp.pairs), mdp.pair_start), (mdp.states, mdp.pairs))
        return sparse.csr_array(self.restarted(mdp.continuation, self.pair_endings) @ act)

    def restarted(self, continuation: Any, endings: Floats) -> Any:
        """Rows of next-state probabilities, with each row's chance of ending spread over the restart law."""
        limit_entries(int(np.count_nonzero(endings) * np.count_nonzero(self.restart)))
        restarts = sparse.csr_array(endings[:, None]) @ sparse.csr_array(self.restart[None, :])
        return sparse.csr_array(continuation) + restarts

    @cached_property
    def state_probabilities(self) -> Floats:
        mdp = self.mdp
        if self.sampling in ("uniform", "synchronous"):
            return read_only(np.full(mdp.states, 1 / mdp.states))
        if not mdp.terminates:
            return MarkovChain(self.continuation, mdp.state_labels.tolist()).stationary
        # Passing through one extra state keeps the matrix sparse, and the proportions of the others.
        endings = per_state(mdp, self.policy * self.pair_endings)
        blocks = [[self.continuation, endings[:, None]], [self.restart[None, :], None]]
        law = MarkovChain(sparse.block_array(blocks), [*mdp.state_labels.tolist(), "(restart)"]).stationary
        return read_only(law[:-1] / law[:-1].sum())

    @property
    def margin(self) -> float:
        """The relative error that `state_probabilities` may have."""
        return 0.0 if self.sampling in ("uniform", "synchronous") else law_error(self.mdp.states + 1)

    def bounds(self, law: Floats) -> tuple[Fraction, Fraction]:
        """On the least and the largest of these state or pair probabilities."""
        margin = MARGIN + self.margin
        return below(law.min(), margin), min(Fraction(1), above(law.max(), margin))

    @cached_property
    def pair_probabilities(self) -> Floats:
        if self.sampling == "synchronous":
            return read_only(np.ones(self.mdp.pairs))
        return read_only(self.state_probabilities[self.mdp.pair_state] * self.policy)

    @cached_property
    def probability_range(self) -> tuple[Fraction, Fraction]:
        """Bounds on the least and the largest pair probability, exact for uniform states and actions."""
        if self.sampling == "synchronous":
            return Fraction(1), Fraction(1)
        if self.sampling == "uniform" and self.acts_uniformly:
            counts = np.diff(self.mdp.pair_start)
            return Fraction(1, self.mdp.states * int(counts.max())), Fraction(
                1, self.mdp.states * int(counts.min())
            )
        return self.bounds(self.pair_probabilities)

    @property
    def acts_uniformly(self) -> bool:
        return np.array_equal(self.policy, uniform_policy(self.mdp))

    def require_ergodic_trajectory(self) -> None:
        if self.sampling == "trajectory":
            MarkovChain(self.state_chain, self.mdp.state_labels.tolist()).require_ergodic()

    def require_every_state(self) -> None:
        self.require_ergodic_trajectory()
        if self.state_probabilities.min() <= 0:
            state = int(self.state_probabilities.argmin())
            raise ConditionError(f"{self.mdp.state_name(state)} is never sampled: {self._unvisited}")

    def require_every_pair(self) -> None:
        if self.policy.min() <= 0:
            raise ConditionError(
                f"the pair ({self.mdp.pair_name(int(self.policy.argmin()))}) is never sampled, so its value "
                f"never moves: give every action a positive probability in {self.policy_name}"
            )
        self.require_ergodic_trajectory()
        if self.pair_probabilities.min() <= 0:
            pair = self.mdp.pair_name(int(self.pair_probabilities.argmin()))
            raise ConditionError(f"the pair ({pair}) is never sampled: {self._unvisited}")

    @property
    def _unvisited(self) -> str:
        return (
            f"the stationary law under the {self.policy_name} gives the state probability 0; use sampling "
            "'uniform', or mark the transitions into absorbing states as terminating, so episodes restart"
        )

    def describe(self) -> str:
        """How a step's state and action are drawn."""
        actions = "uniformly" if self.acts_uniformly else f"from the given {self.policy_name}"
        restarts = ""
        if self.mdp.terminates and self.sampling != "uniform":
            where = "a uniformly drawn state" if self.mdp.start is None else "the start distribution"
            restarts = f", restarting from {where} when an episode ends"
        return describe_draws(self.sampling, actions, restarts)


def describe_draws(sampling: Sampling, actions: str, restarts: str = "") -> str:
    if sampling == "synchronous":
        return "each step updates every pair, each from its own independent transition"
    if sampling == "trajectory":
        return (
            f"the samples follow one trajectory from any first state, with actions drawn {actions}{restarts}"
        )
    states = "uniformly" if sampling == "uniform" else f"from the stationary law of the chain{restarts}"
    return (
        f"samples are independent, not along a trajectory: each step draws its state {states}, and its "
        f"action {actions}"
    )


def read_mdp(value: object) -> MDP:
    if not isinstance(value, MDP):
        raise InputError(
            f"mdp must be an MDP, not {type(value).__name__}: build one with MDP.from_arrays, "
            "MDP.from_gymnasium or load_mdp"
        )
    return value
