"""n-step off-policy TD with generalised importance sampling."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from sabounds.model.errors import ConditionError, InputError
from sabounds.model.inputs import choice, real, whole
from sabounds.model.mdp import MDP
from sabounds.model.norm import Norm
from sabounds.numeric.exact import Real
from sabounds.problems import bellman
from sabounds.problems.algorithm import (
    KnownModel,
    Sampling,
    counted,
    read_discount,
    read_sampling,
    refuse_unused,
    show,
)
from sabounds.problems.arrays import MAX_ENTRY, Floats, read_only
from sabounds.problems.features import limit_entries
from sabounds.problems.off_policy_paths import MAX_PATHS, Paths, count_paths, list_paths
from sabounds.problems.policies import per_state, read_pair_start, read_policy
from sabounds.problems.rounding import EPSILON
from sabounds.problems.state_sampling import CHANGING_POLICIES, StateSampling, read_mdp

Variant: TypeAlias = Literal["vanilla", "q-pi", "tree-backup", "retrace", "q-trace"]

MAX_LOOKAHEAD = 100

_ALIASES = {"importancesampling": "vanilla", "is": "vanilla", "tb": "tree-backup", "q": "q-pi"}
_REFUSED: dict[Sampling, str] = {
    "synchronous": "each step updates the first pair of one sampled path",
    "trajectory": "overlapping windows of one trajectory have no bound here",
}


@dataclass(frozen=True, init=False, repr=False, eq=False)
class OffPolicyTD(KnownModel):
    """Evaluation of a target policy from paths of a behaviour policy. Accuracy is in the sup norm, to Q^pi.

    Each step draws a fresh path (s_0, a_0, ..., s_n, a_n) and adds to Q(s_0, a_0) the rate times

        sum over i < n of discount^i c_1 ... c_i (r_i + discount rho_{i+1} Q_{i+1} - Q_i).

    The iterates approach `limit`, which is within `bias` of `solution`, Q^pi. Policies, c and rho have one
    entry per pair. Source: Section 3.1 of arXiv:2303.15740 (early version).

    Parameters
    ----------
    target, behavior
        "uniform", a (states, actions) table, one row for all states, or one action per state.
    variant
        With r = target / behavior: "vanilla" (c = r), "q-pi" (c = lambda), "tree-backup"
        (c = lambda target) and "retrace" (c = lambda min(1, r)) all have rho = r. "q-trace" has
        c = min(c_bar, r) and rho = min(rho_bar, r).
    lambda_, c_bar, rho_bar
        Each is 1 unless given, and is refused by the variants that do not use it.
    lookahead
        n, from 1 to 100.
    sampling
        How s_0 is drawn: "uniform", or "stationary" for the behaviour policy's stationary law.
    discount, start
        As for `QLearning`.

    Examples
    --------
    >>> bandit = MDP.from_arrays([[0, 0]], [[1, 0]])
    >>> problem = OffPolicyTD(bandit, discount=0.5, target=[[1, 0]], variant="q-trace")
    >>> problem.solution.tolist(), round(float(problem.bias), 4)
    ([2.0, 1.0], 0.6667)
    """

    kind = "off-policy-td"
    mdp: MDP
    discount: Fraction
    target: Floats
    behavior: Floats
    variant: Variant
    lambda_: Fraction | None
    c_bar: Fraction | None
    rho_bar: Fraction | None
    lookahead: int
    sampling: Sampling
    start: Floats
    draws: StateSampling

    def __init__(
        self,
        mdp: MDP,
        *,
        target: ArrayLike,
        discount: Real | None = None,
        behavior: ArrayLike = "uniform",
        variant: str = "retrace",
        lambda_: Real | None = None,
        c_bar: Real | None = None,
        rho_bar: Real | None = None,
        lookahead: Real = 1,
        sampling: str = "uniform",
        start: ArrayLike = 0,
    ) -> None:
        method, draws = _read_variant(variant), read_sampling(sampling, _REFUSED)
        acting = read_policy("behavior", behavior, read_mdp(mdp))
        factors: dict[str, Any] = {"lambda": lambda_, "c_bar": c_bar, "rho_bar": rho_bar}
        used = {"vanilla": (), "q-trace": ("c_bar", "rho_bar")}.get(method, ("lambda",))
        if method == "vanilla" and lambda_ is not None and real("lambda", lambda_) == 1:
            factors["lambda"] = None
        refuse_unused(f"for the variant {method}", **{k: v for k, v in factors.items() if k not in used})
        for name in used:
            most = 1 if name == "lambda" else Fraction(MAX_ENTRY)
            factors[name] = real(
                name, 1 if factors[name] is None else factors[name], at_least=0, at_most=most
            )
        vars(self).update(
            mdp=mdp,
            discount=read_discount(discount, mdp),
            target=read_policy("target", target, mdp),
            behavior=acting,
            variant=method,
            lambda_=factors["lambda"],
            c_bar=factors["c_bar"],
            rho_bar=factors["rho_bar"],
            lookahead=whole("lookahead", lookahead, at_least=1, at_most=MAX_LOOKAHEAD),
            sampling=draws,
            start=read_pair_start(start, mdp),
            draws=StateSampling(mdp, acting, draws, "behavior"),
        )

    @property
    def pairs(self) -> int:
        return self.mdp.pairs

    @property
    def error_norm(self) -> Norm:
        return Norm.sup(self.pairs)

    @property
    def pair_probabilities(self) -> Floats:
        return self.draws.pair_probabilities

    @property
    def min_probability(self) -> Fraction:
        return self.draws.probability_range[0]

    @property
    def max_probability(self) -> Fraction:
        return self.draws.probability_range[1]

    @cached_property
    def _ratio(self) -> Floats:
        return np.divide(self.target, self.behavior, out=np.zeros(self.pairs), where=self.behavior > 0)

    @cached_property
    def rho(self) -> Floats:
        return read_only(self._ratio if self.rho_bar is None else self._ratio.clip(max=float(self.rho_bar)))

    @cached_property
    def c(self) -> Floats:
        if self.c_bar is not None:
            trace = self._ratio.clip(max=float(self.c_bar))
        elif self.lambda_ is not None:
            shapes = {
                "q-pi": np.ones(self.pairs),
                "tree-backup": self.target,
                "retrace": self._ratio.clip(max=1),
            }
            trace = float(self.lambda_) * shapes[self.variant]
        else:
            trace = self._ratio
        # One step never uses c, and a tie such as lambda = 0.2 = 0.1 / 0.5 may be off by rounding.
        harmless = (self.lookahead == 1) | (trace <= self.rho * (1 + 4 * EPSILON))
        return read_only(np.where(harmless, np.minimum(trace, self.rho), trace))

    @cached_property
    def _target_q(self) -> tuple[Floats, Fraction]:
        return bellman.policy_q(self.mdp, self.target, self.discount)

    @property
    def _truncates(self) -> bool:
        return not np.array_equal(self.rho, self._ratio)

    def _solve(self) -> tuple[Floats, Fraction]:
        if self._truncates:
            return bellman.policy_q(self.mdp, self.behavior * self.rho, self.discount)
        return self._target_q

    @property
    def solution(self) -> Floats:
        return self._target_q[0]

    @property
    def values(self) -> Floats:
        """V^pi, per state."""
        return per_state(self.mdp, self.target * self.solution)

    @cached_property
    def bias(self) -> Fraction:
        if not self._truncates:
            return Fraction(0)
        return self._distance(self.solution, self.limit) + self.solution_error + self._target_q[1]

    @property
    def start_error(self) -> Fraction:
        return self.start_to_limit + self.bias

    def look_ahead(self, factor: Floats, q: Floats) -> Floats:
        """discount P_factor q, where q has one entry or one row per pair."""
        weighted = (self.behavior * factor * q.T).T
        return float(self.discount) * self.mdp.expect(per_state(self.mdp, weighted))

    def traced(self, terms: Floats) -> Floats:
        """The sum over i < n of (discount P_c)^i terms."""
        total = terms
        for _ in range(self.lookahead - 1):
            total = terms + self.look_ahead(self.c, total)
        return total

    @cached_property
    def gaps(self) -> Floats:
        """The pull on a constant error: minus the row sums of `mean_matrix`, over each pair's chance."""
        # A sum of nonnegative terms, so that a discount near 1 loses no digits.
        kept = per_state(self.mdp, self.behavior * (self._ratio - self.rho))
        lost = self.draws.pair_endings + self.mdp.expect(kept)
        return read_only(self.traced(float(1 - self.discount) + float(self.discount) * lost))

    @cached_property
    def mean_matrix(self) -> Floats:
        """Dense: the mean direction is `mean_matrix @ Q - mean_vector`."""
        limit_entries(4 * self.pairs**2)
        identity = np.eye(self.pairs)
        drift = self.traced(self.look_ahead(self.rho, identity) - identity)
        return read_only(self.pair_probabilities[:, None] * drift)

    @cached_property
    def mean_vector(self) -> Floats:
        return read_only(-self.pair_probabilities * self.traced(self.mdp.mean_reward))

    @cached_property
    def path_count(self) -> int:
        """The number of paths, or a smaller number above MAX_PATHS."""
        return count_paths(self.mdp, self.lookahead)

    def paths(self) -> Paths:
        if self.path_count > MAX_PATHS:
            raise InputError(
                f"the update has over {MAX_PATHS:,} paths, too many to list: lower the lookahead"
            )
        return list_paths(
            self.mdp,
            law=self.pair_probabilities,
            behavior=self.behavior,
            c=self.c,
            rho=self.rho,
            discount=float(self.discount),
            lookahead=self.lookahead,
        )

    def check(self) -> None:
        self.draws.require_every_pair()
        if (self.c > self.rho).any():
            pair = int((self.c - self.rho).argmax())
            remedy = f"lambda at most {self.rho.min():.6g}" if self.c_bar is None else "c_bar at most rho_bar"
            raise ConditionError(
                f"c is {self.c[pair]:.6g} but rho is {self.rho[pair]:.6g} at ({self.mdp.pair_name(pair)}), "
                f"and without c <= rho the update can diverge: use {remedy}, or the variant retrace"
            )

    def assumes(self) -> str:
        factors = {"lambda": self.lambda_, "c_bar": self.c_bar, "rho_bar": self.rho_bar}
        settings = "".join(f", {name} {show(value)}" for name, value in factors.items() if value is not None)
        return (
            f"exactly this MDP, with {counted(self.pairs, 'pair')}, and these two policies; {self.variant}"
            f"{settings}, lookahead {self.lookahead}; discount {show(self.discount)}"
        )

    def protocol(self) -> str:
        return (
            "Q(s_0,a_0) += rate(k) sum_{i<n} discount^i c_1...c_i (r_i + discount rho_{i+1} Q_{i+1} - Q_i), "
            f"where k = 0, 1, ... counts all updates; {counted(self.lookahead, 'transition')} "
            f"per step, on a fresh path under the behavior policy; {self.draws.describe()}; "
            f"{self.describe_start()}; the error is the last iterate's distance to Q^pi, bias included; the "
            f"update samples rho, and the form that averages over the next action is not covered; "
            f"{CHANGING_POLICIES}"
        )


def _read_variant(value: object) -> Variant:
    """Also reads the usual spellings: Q^pi(lambda), Tree-Backup, retrace_lambda."""
    variants: tuple[Variant, ...] = get_args(Variant)
    letters = "".join(filter(str.isalpha, str(value).lower())).removesuffix("lambda")
    spellings = _ALIASES | {variant.replace("-", ""): variant for variant in variants}
    return choice("variant", spellings.get(letters, value), variants)
