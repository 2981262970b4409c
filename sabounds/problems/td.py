"""TD(0), tabular or with linear features, on a known MDP or given only by constants."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from sabounds.model.chain import GeometricMixing
from sabounds.model.errors import InputError
from sabounds.model.inputs import real, whole
from sabounds.model.mdp import MDP, TERMINATES
from sabounds.model.norm import MAX_DIMENSION, Norm
from sabounds.numeric.exact import Real, exact
from sabounds.problems import bellman
from sabounds.problems.algorithm import (
    Algorithm,
    Dispatching,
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
from sabounds.problems.arrays import Floats, finite_array, read_only, start_point
from sabounds.problems.base import ErrorRange
from sabounds.problems.features import (
    FeatureSA,
    FeatureUpdates,
    MeanUpdate,
    limit_entries,
    read_features,
    require_independent,
)
from sabounds.problems.policies import kept_states, per_state, read_policy
from sabounds.problems.q_learning import known_value_range
from sabounds.problems.rounding import EPSILON, root_above
from sabounds.problems.state_sampling import CHANGING_POLICIES, StateSampling, describe_draws, read_mdp

_ONE_ACTION = "tabular TD is also q-learning with one action, which allows it"


class TD(Algorithm, Dispatching):
    """The update x += rate phi(s) (r + discount phi(s')'x - phi(s)'x). Accuracy is in l2, on the weights.

    With `mdp` the answer covers that model. With `dimension`, `min_eigenvalue` and `reward_range` it covers
    every problem with those constants. Source: Section 3.2 of arXiv:2303.15740 (early version).

    Parameters
    ----------
    discount
        In [0, 1); by default the MDP's own, if its file has one.
    policy
        The policy to evaluate: "uniform", a (states, actions) table, one row for all states, or one action
        per state. It may be left out if no state has a choice.
    features
        One row phi(s) per state, of any norm; tabular if absent.
    sampling
        "stationary" or (with a model) "uniform" for independent draws of the state, or "trajectory".
    start
        The first weights: one number or, with a model, one per feature.
    min_eigenvalue, feature_norm
        Without a model: E phi phi' >= min_eigenvalue I under the stationary law, and |phi| <= feature_norm
        (by default 1).
    states, min_probability
        The names of `dimension` and `min_eigenvalue` for tabular TD.
    mixing_constant, mixing_rate
        As for `QLearning`.

    Examples
    --------
    >>> TD(MDP.from_arrays([[1], [-1]], [[1], [4]]), discount=0.5).solution.tolist()
    [3.0, 4.0]
    """

    kind = "td"
    discount: Fraction

    def __new__(cls, mdp: MDP | None = None, **_: Any) -> "TD":
        return super().__new__(cls if cls is not TD else ModelFreeTD if mdp is None else KnownTD)

    def __init__(
        self,
        mdp: MDP | None = None,
        *,
        discount: Real | None = None,
        policy: ArrayLike | None = None,
        features: ArrayLike | None = None,
        sampling: str = "stationary",
        start: ArrayLike | Real = 0,
        dimension: Real | None = None,
        min_eigenvalue: Real | None = None,
        feature_norm: Real | None = None,
        states: Real | None = None,
        min_probability: Real | None = None,
        reward_range: tuple[Real, Real] | None = None,
        mixing_constant: Real | None = None,
        mixing_rate: Real | None = None,
    ) -> None:
        refused: dict[Sampling, str] = {
            "synchronous": f"TD updates along one state's features ({_ONE_ACTION})"
        }
        linear = {"dimension": dimension, "min_eigenvalue": min_eigenvalue}
        tabular = {"states": states, "min_probability": min_probability}
        if mdp is None:
            refuse_unused("without an mdp", policy=policy, features=features)
            refused["uniform"] = f"off the stationary law TD can diverge, so it needs an mdp ({_ONE_ACTION})"
            draws = read_sampling(sampling, refused)
            is_tabular = dimension is None and (states is not None or min_probability is not None)
            given, other = (tabular, linear) if is_tabular else (linear, tabular)
            refuse_unused(f"beside {' and '.join(given)}", **other)
            require_given("without an mdp", **given, reward_range=reward_range)
            (size_name, size_value), (least_name, least) = given.items()
            size = whole(size_name, size_value, at_least=1, at_most=MAX_DIMENSION)
            norm = real("feature_norm", 1 if feature_norm is None else feature_norm, above=0)
            most = "1 / states" if is_tabular else "feature_norm^2 / dimension"
            self.__dict__.update(
                dimension=size,
                min_eigenvalue=read_least_share(least_name, least, norm**2 / size, most),
                feature_norm=norm,
                reward_range=read_reward_range(reward_range),
                start=real("start (one number, without an mdp)", start),
                mixing=read_mixing(draws, mixing_constant, mixing_rate),
            )
        else:
            refuse_unused(
                "beside an mdp",
                **linear,
                **tabular,
                feature_norm=feature_norm,
                reward_range=reward_range,
                mixing_constant=mixing_constant,
                mixing_rate=mixing_rate,
            )
            draws = read_sampling(sampling, refused)
            self.__dict__.update(_read_model(read_mdp(mdp), policy, features, start, draws))
        self.__dict__.update(discount=read_discount(discount, mdp), sampling=draws)

    def _protocol(self, draws: str, *, tabular: bool = False) -> str:
        update = "V(s) += rate(k) (r + discount V(s') - V(s))"
        if not tabular:
            update = "x += rate(k) phi(s) (r + discount phi(s')'x - phi(s)'x)"
        return (
            f"{update}, where k = 0, 1, ... counts all updates; one transition per step; {draws}; "
            f"{self.describe_start()}; the answer is about the last iterate; {CHANGING_POLICIES}"
        )


@dataclass(frozen=True, init=False, repr=False, eq=False)
class KnownTD(TD, FeatureSA):
    """TD on one MDP. `policy` has one entry per pair, and `features` is None if tabular."""

    mdp: MDP
    discount: Fraction
    policy: Floats
    features: Floats | None
    sampling: Sampling
    start: Floats
    draws: StateSampling

    @property
    def tabular(self) -> bool:
        return self.features is None

    @property
    def state_probabilities(self) -> Floats:
        return self.draws.state_probabilities

    @property
    def state_chain(self) -> Any:
        return self.draws.state_chain

    @property
    def largest_reward(self) -> Fraction:
        return exact(bellman.largest_reward(self.mdp))

    @property
    def values(self) -> Floats:
        """The value of each state at the solution."""
        return self.solution if self.features is None else self.features @ self.solution

    @cached_property
    def mean_update(self) -> MeanUpdate:
        return MeanUpdate(
            features=sparse.eye_array(self.mdp.states, format="csr") if self.tabular else self.features,
            row_probabilities=self.state_probabilities,
            continuation=self.draws.continuation,
            rewards=per_state(self.mdp, self.policy * self.mdp.mean_reward),
            largest_reward=float(self.largest_reward),
            terms=bellman.longest_sum(self.mdp) + round(self.draws.margin / EPSILON),
            discount=float(self.discount),
        )

    @cached_property
    def updates(self) -> FeatureUpdates:
        """One outcome per transition of positive probability. Raises InputError if there are too many."""
        mdp, chances = self.mdp, self.draws.pair_probabilities
        limit_entries(4 * int(np.diff(mdp.outcome_start)[chances > 0].sum()))
        parts = []
        for block in mdp.blocks():
            pair = np.repeat(np.arange(mdp.pairs)[block.pairs], np.diff(block.outcome_start))
            columns = mdp.pair_state[pair], block.next_state, block.reward, chances[pair] * block.probability
            parts.append([column[columns[3] > 0] for column in columns])
        rows, next_rows, rewards, probabilities = map(np.concatenate, zip(*parts, strict=True))
        return FeatureUpdates(
            features=self.mean_update.features,
            rows=read_only(rows.astype(np.intp)),
            next_rows=read_only(next_rows.astype(np.intp)),
            rewards=read_only(rewards),
            probabilities=read_only(probabilities),
            discount=float(self.discount),
        )

    @cached_property
    def transition_matrix(self) -> Any:
        if self.independent:
            return None
        updates, states = self.updates, self.mdp.states
        outcomes, ends = np.arange(len(updates.rows)), updates.next_rows == TERMINATES
        limit_entries(len(outcomes) ** 2)
        arrive = sparse.csr_array(
            (1.0 - ends, (outcomes, updates.next_rows.clip(min=0))), (len(outcomes), states)
        )
        given_state = updates.probabilities / self.state_probabilities[updates.rows]
        leave = sparse.csr_array((given_state, (updates.rows, outcomes)), (states, len(outcomes)))
        return read_only((self.draws.restarted(arrive, ends.astype(float)) @ leave).toarray())

    @property
    def value_range(self) -> tuple[Fraction, Fraction]:
        """For tabular TD, an interval that holds the solution and, while no rate exceeds 1, all iterates."""
        return known_value_range(self.mdp, self.discount, self.start)

    @property
    def error_range(self) -> ErrorRange | None:
        if not self.tabular:
            return None
        low, high = self.value_range
        return ErrorRange((high - low) * root_above(self.dimension), Fraction(1))

    def _solve(self) -> tuple[Floats, Fraction]:
        if not self.tabular:
            return super()._solve()
        q, error = bellman.policy_q(self.mdp, self.policy, self.discount)
        # The bound on q's error holds a residual's rounding, which exceeds that of this average.
        return read_only(per_state(self.mdp, self.policy * q)), 2 * error * root_above(self.dimension)

    def check(self) -> None:
        if self.features is None:
            self.draws.require_every_state()
            return
        self.draws.require_ergodic_trajectory()
        require_independent(self.features[self.state_probabilities > 0], "remove it")
        remedy = "TD can diverge off the stationary law: use sampling 'stationary'"
        self._require_hurwitz(remedy if self.sampling == "uniform" else "rescale the features")

    def assumes(self) -> str:
        features = "a table of values" if self.tabular else f"these {counted(self.dimension, 'feature')}"
        return (
            f"exactly this MDP, with {counted(self.mdp.states, 'state')}, and this policy; {features}; "
            f"discount {show(self.discount)}"
        )

    def protocol(self) -> str:
        return self._protocol(self.draws.describe(), tabular=self.tabular)


@dataclass(frozen=True, init=False, repr=False, eq=False)
class ModelFreeTD(TD, ModelFree):
    """TD on every chain and features with these constants."""

    dimension: int
    min_eigenvalue: Fraction
    feature_norm: Fraction
    reward_range: tuple[Fraction, Fraction]
    discount: Fraction
    sampling: Sampling
    start: Fraction
    mixing: GeometricMixing | None

    @property
    def error_norm(self) -> Norm:
        return Norm.l2(self.dimension)

    @property
    def largest_reward(self) -> Fraction:
        return max(map(abs, self.reward_range))

    @property
    def solution_norm(self) -> Fraction:
        """A bound on |x*|: the root mean square of phi'x* is at most largest_reward / (1 - discount)."""
        return self.largest_reward / (1 - self.discount) * root_above(1 / self.min_eigenvalue)

    @property
    def start_error(self) -> Fraction:
        return abs(self.start) * root_above(self.dimension) + self.solution_norm

    def assumes(self) -> str:
        return (
            f"any chain with {counted(self.dimension, 'feature')} of l2 norm at most "
            f"{show(self.feature_norm)} and E phi phi' >= {show(self.min_eigenvalue)} I under its "
            f"stationary law; {self.describe_rewards()}; discount {show(self.discount)}"
            f"{self.describe_mixing()}"
        )

    def protocol(self) -> str:
        return self._protocol(describe_draws(self.sampling, "from the evaluated policy"))


def _read_model(
    mdp: MDP, policy: object, features: object, start: object, sampling: Sampling
) -> dict[str, Any]:
    if policy is None and mdp.pairs > mdp.states:
        raise InputError(
            f'policy is missing: the MDP has {mdp.actions} actions, so give a table or "uniform"'
        )
    chances = read_policy("policy", "uniform" if policy is None else policy, mdp)
    table, first = None, finite_array("start", start)
    if features is None:
        first = kept_states(mdp, first)
    elif len(table := kept_states(mdp, read_features(features))) != mdp.states:
        raise InputError(f"features has {len(table):,} rows, but needs one for each of {mdp.states:,} states")
    return {
        "mdp": mdp,
        "policy": chances,
        "features": table,
        "start": start_point(first, (mdp.states if table is None else table.shape[1],)),
        "draws": StateSampling(mdp, chances, sampling, "policy"),
    }
