"""Tabular Q-learning, on a known MDP or on every MDP of given sizes."""

from abc import abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from sabounds.model.chain import GeometricMixing
from sabounds.model.errors import InputError
from sabounds.model.inputs import real, whole
from sabounds.model.mdp import MDP
from sabounds.model.norm import MAX_DIMENSION, Norm
from sabounds.numeric.exact import Real, exact
from sabounds.problems import bellman
from sabounds.problems.algorithm import (
    Algorithm,
    Dispatching,
    KnownModel,
    ModelFree,
    Sampling,
    counted,
    read_discount,
    read_least_share,
    read_mixing,
    read_reward_range,
    read_sampling,
    refuse_unused,
    require_given,
    show,
)
from sabounds.problems.arrays import Floats, Indices, read_only
from sabounds.problems.base import ErrorRange
from sabounds.problems.policies import read_pair_start, read_policy
from sabounds.problems.state_sampling import CHANGING_POLICIES, StateSampling, describe_draws, read_mdp

Range: TypeAlias = tuple[Fraction, Fraction]


class QLearning(Algorithm, Dispatching):
    """The update Q(s, a) += rate (r + discount max Q(s', .) - Q(s, a)). Accuracy is in the sup norm.

    With `mdp` the answer covers that model. With `states`, `actions` and `reward_range` it covers every
    MDP of those sizes, random rewards and termination included. Source: Section 3.3 of arXiv:2303.15740
    (early version).

    Parameters
    ----------
    discount
        In [0, 1); by default the MDP's own, if its file has one.
    sampling
        "uniform" or "stationary" for independent draws of the state, "synchronous" to update every pair
        in each step, or "trajectory" for one Markov path.
    behavior
        The fixed policy that draws the actions: "uniform" (the default), a (states, actions) table, or
        one row for all states.
    start
        The first Q-values: one number or, with a model, a table.
    min_probability
        Without a model, the least probability of any pair in a step (along a trajectory, under the
        stationary law). By default 1 / (states actions) if sampling is uniform.
    mixing_constant, mixing_rate
        Without a model, along a trajectory: C and rho such that after t steps the state's law is within
        C rho^t of the stationary law in total variation.

    Examples
    --------
    >>> QLearning(MDP.from_arrays([[0, -1]], [[1, 3]]), discount=0.5).solution.tolist()
    [2.5, 3.0]
    >>> QLearning(states=3, actions=2, reward_range=(0, 1), discount=0.9).start_error
    Fraction(10, 1)
    """

    kind = "q-learning"
    discount: Fraction
    pairs: int

    def __new__(cls, mdp: MDP | None = None, **_: Any) -> "QLearning":
        if cls is not QLearning:
            return super().__new__(cls)
        return super().__new__(ModelFreeQLearning if mdp is None else KnownQLearning)

    def __init__(
        self,
        mdp: MDP | None = None,
        *,
        discount: Real | None = None,
        sampling: str = "uniform",
        behavior: ArrayLike | None = None,
        start: ArrayLike | Real = 0,
        states: Real | None = None,
        actions: Real | None = None,
        reward_range: tuple[Real, Real] | None = None,
        min_probability: Real | None = None,
        mixing_constant: Real | None = None,
        mixing_rate: Real | None = None,
    ) -> None:
        draws = read_sampling(sampling, {})
        sizes = {"states": states, "actions": actions, "reward_range": reward_range}
        if mdp is None:
            require_given("without an mdp", **sizes)
            refuse_unused("without an mdp, where min_probability describes the draws", behavior=behavior)
            shape = whole("states", states, at_least=1), whole("actions", actions, at_least=1)
            pairs = whole("states times actions", shape[0] * shape[1], at_most=MAX_DIMENSION)
            self.__dict__.update(
                states=shape[0],
                actions=shape[1],
                reward_range=read_reward_range(reward_range),
                start=real("start (one number, without an mdp)", start),
                mixing=read_mixing(draws, mixing_constant, mixing_rate),
                _min_probability=_read_min_probability(min_probability, draws, pairs),
            )
        else:
            refuse_unused(
                "beside an mdp",
                **sizes,
                min_probability=min_probability,
                mixing_constant=mixing_constant,
                mixing_rate=mixing_rate,
            )
            pairs = read_mdp(mdp).pairs
            policy = read_policy("behavior", "uniform" if behavior is None else behavior, mdp)
            law = StateSampling(mdp, policy, draws, "behavior")
            if draws == "synchronous" and not law.acts_uniformly:
                refuse_unused("with synchronous sampling, which updates every pair", behavior=behavior)
            self.__dict__.update(mdp=mdp, behavior=policy, start=read_pair_start(start, mdp), draws=law)
        self.__dict__.update(discount=read_discount(discount, mdp), sampling=draws, pairs=pairs)

    @property
    @abstractmethod
    def min_probability(self) -> Fraction:
        """A lower bound on every pair's chance of an update in one step."""

    @property
    @abstractmethod
    def max_probability(self) -> Fraction: ...

    @property
    @abstractmethod
    def value_range(self) -> Range:
        """An interval that holds the start, Q* and, while no rate exceeds 1, every target and iterate."""

    @property
    def span(self) -> Fraction:
        return self.value_range[1] - self.value_range[0]

    @property
    def error_norm(self) -> Norm:
        return Norm.sup(self.pairs)

    def _protocol(self, draws: str) -> str:
        if self.sampling == "synchronous":
            count = f"counts sweeps; {counted(self.pairs, 'transition')} per step"
        else:
            count = "counts all updates, not the visits of a pair; one transition per step"
        return (
            f"Q(s,a) += rate(k) (r + discount max Q(s',.) - Q(s,a)), where k = 0, 1, ... {count}; {draws}; "
            f"{self.describe_start()}; the answer is about the last iterate; {CHANGING_POLICIES}"
        )


@dataclass(frozen=True, init=False, repr=False, eq=False)
class KnownQLearning(QLearning, KnownModel):
    """Q-learning on one MDP. `behavior`, `start` and `solution` have one entry per pair."""

    mdp: MDP
    discount: Fraction
    sampling: Sampling
    behavior: Floats
    start: Floats
    pairs: int
    draws: StateSampling

    @property
    def pair_probabilities(self) -> Floats:
        """Each pair's chance of an update: 1 if synchronous, and the stationary law along a trajectory."""
        return self.draws.pair_probabilities

    @property
    def min_probability(self) -> Fraction:
        return self.draws.probability_range[0]

    @property
    def max_probability(self) -> Fraction:
        return self.draws.probability_range[1]

    @property
    def state_chain(self) -> Any:
        return self.draws.state_chain

    @property
    def pair_chain(self) -> Any:
        return self.draws.pair_chain

    @cached_property
    def value_range(self) -> Range:
        return known_value_range(self.mdp, self.discount, self.start)

    @cached_property
    def optimal_pairs(self) -> Indices:
        """Each state's first pair with the largest computed Q*."""
        return read_only(bellman.greedy_pairs(self.mdp, self.solution))

    @property
    def optimal_actions(self) -> Indices:
        return self.mdp.pair_action[self.optimal_pairs].astype(np.intp)

    @property
    def values(self) -> Floats:
        """V*, per state."""
        return self.solution[self.optimal_pairs]

    @cached_property
    def start_to_limit(self) -> Fraction:
        return min(super().start_to_limit, self.span)

    @property
    def error_range(self) -> ErrorRange:
        low, high = self.value_range
        farthest = max(high - Fraction(self.solution.min()), Fraction(self.solution.max()) - low)
        return ErrorRange(min(self.span, farthest + self.solution_error), Fraction(1))

    def _solve(self) -> tuple[Floats, Fraction]:
        return bellman.optimal_q(self.mdp, self.discount)

    def check(self) -> None:
        self.draws.require_every_pair()

    def assumes(self) -> str:
        return (
            f"exactly this MDP, with {counted(self.mdp.states, 'state')} and {counted(self.pairs, 'pair')}; "
            f"discount {show(self.discount)}"
        )

    def protocol(self) -> str:
        return self._protocol(self.draws.describe())


@dataclass(frozen=True, init=False, repr=False, eq=False)
class ModelFreeQLearning(QLearning, ModelFree):
    """Q-learning on every MDP with these sizes and rewards."""

    states: int
    actions: int
    reward_range: Range
    discount: Fraction
    sampling: Sampling
    start: Fraction
    pairs: int
    mixing: GeometricMixing | None
    _min_probability: Fraction

    @property
    def min_probability(self) -> Fraction:
        return self._min_probability

    @property
    def max_probability(self) -> Fraction:
        return Fraction(1) if self.sampling == "synchronous" else 1 - (self.pairs - 1) * self.min_probability

    @property
    def value_range(self) -> Range:
        low, high = self._solution_range
        return min(low, self.start), max(high, self.start)

    @property
    def start_error(self) -> Fraction:
        return max(abs(end - self.start) for end in self._solution_range)

    @property
    def error_range(self) -> ErrorRange:
        return ErrorRange(self.span, Fraction(1))

    @property
    def _solution_range(self) -> Range:
        return _hull(self.discount, continuing=self.reward_range, others=self.reward_range)

    def assumes(self) -> str:
        often = f"; every pair has probability at least {show(self.min_probability)}"
        return (
            f"any MDP with {counted(self.states, 'state')} and {counted(self.actions, 'action')}; "
            f"{self.describe_rewards()}; discount {show(self.discount)}"
            f"{'' if self.sampling == 'synchronous' else often}{self.describe_mixing()}"
        )

    def protocol(self) -> str:
        uniform = self.sampling == "uniform" and self.min_probability * self.pairs == 1
        return self._protocol(
            describe_draws(self.sampling, "uniformly" if uniform else "from a fixed policy")
        )


def known_value_range(mdp: MDP, discount: Fraction, start: Floats) -> Range:
    """An interval that holds the start, and every target r + discount v whose v lies in it."""
    others = (start.min(), start.max(), *(mdp.terminating_rewards or ()))
    continuing = tuple(map(exact, mdp.continuing_rewards or ()))
    return _hull(discount, continuing=continuing, others=tuple(map(exact, others)))


def _hull(discount: Fraction, *, continuing: tuple[Fraction, ...], others: tuple[Fraction, ...]) -> Range:
    ends = [*others, *(reward / (1 - discount) for reward in continuing)]
    return min(ends), max(ends)


def _read_min_probability(value: Real | None, sampling: Sampling, pairs: int) -> Fraction:
    if sampling == "synchronous":
        if value is not None and real("min_probability", value) != 1:
            refuse_unused("with synchronous sampling, which updates every pair", min_probability=value)
        return Fraction(1)
    if value is not None:
        return read_least_share("min_probability", value, Fraction(1, pairs), "1 / (states actions)")
    if sampling != "uniform":
        raise InputError(
            f"min_probability is missing: with sampling {sampling!r} and no mdp, give the least stationary "
            "probability of a state-action pair"
        )
    return Fraction(1, pairs)
