"""Off-policy TD as a contraction with multiplicative noise: Proposition 3.1, for Theorem 3.1."""

from fractions import Fraction

import numpy as np

from sabounds.model.assumptions import MultiplicativeNoise
from sabounds.model.errors import ConditionError
from sabounds.model.view import View
from sabounds.problems import bellman
from sabounds.problems.derived import Derived
from sabounds.problems.off_policy import OffPolicyTD
from sabounds.problems.paper_constants.derivation import (
    CORRECTED,
    PRINTED,
    Derivation,
    contraction_constants,
    growth_constant,
    mild_noise_views,
)
from sabounds.problems.rounding import EPSILON, MARGIN, above, below

_MOST_PATHS = 50_000
_MOST_PAIRS = 500


def derive(problem: OffPolicyTD) -> Derivation:
    # The target policy sums to 1 only up to rounding, which competes with 1 - discount.
    margin = MARGIN + 4 * problem.lookahead * problem.mdp.actions * EPSILON / float(1 - problem.discount)
    if margin > 0.5:
        raise ConditionError("Theorem 3.1 cannot tell this discount from 1 in double precision: lower it")
    gap = below((problem.pair_probabilities * problem.gaps).min(), margin + problem.draws.margin)
    if problem.pairs <= _MOST_PAIRS and problem.path_count <= _MOST_PATHS:
        noise, origin = least_noise(problem), "L_o: the largest noise over all paths of the update"
    else:
        noise, origin = noise_bound(problem), "L_o, bounded from the largest c, rho and reward"
    given = MultiplicativeNoise(
        norm=problem.error_norm,
        contraction=1 - min(gap, Fraction(1)),
        noise=above(noise + MARGIN * float(1 + abs(problem.mean_vector).max())),
        initial_error=problem.start_to_limit,
        solution_norm=above(abs(problem.limit).max()) + problem.solution_error,
    )
    constants = (
        Derived("min_probability", problem.min_probability, "the least chance of a pair in one step"),
        *contraction_constants(given.contraction, "gamma_o, the largest row sum of the mean operator"),
        Derived("noise", given.noise, f"{origin} (Proposition 3.1)"),
        Derived("solution_norm", given.solution_norm, "the sup norm of the iterates' limit"),
        growth_constant(given),
        Derived("bias", problem.bias, "the distance from that limit to Q^pi, due to truncated ratios"),
    )
    # The paper only says that gamma_o and L_o exist, so its printed form takes ours.
    view = View(given, CORRECTED | PRINTED, bias=problem.bias, margin=margin, errata=("E2", "E3", "E9"))
    return Derivation(constants, (view, *mild_noise_views(view)))


def least_noise(problem: OffPolicyTD) -> float:
    """The largest of |G_y - G| and |b_y - b| over the paths y. A path moves only its first pair."""
    paths, mean, drift = problem.paths(), problem.mean_matrix, -problem.mean_vector
    entries, row_sizes = paths.coefficients.tocoo(), abs(mean).sum(axis=1)
    entries.sum_duplicates()
    beneath = mean[paths.first[entries.row], entries.col]
    change = np.bincount(entries.row, abs(entries.data - beneath) - abs(beneath), len(paths.first))
    moved = np.maximum(row_sizes[paths.first] + change, abs(paths.rewards - drift[paths.first]))
    resting = max(row_sizes.max(), abs(drift).max()) if problem.pairs > 1 else 0
    return float(max(moved[paths.probabilities > 0].max(), resting))


def noise_bound(problem: OffPolicyTD) -> float:
    """An upper bound on `least_noise` that lists no path."""
    from sabounds.numeric.arithmetic import WIDE
    from sabounds.theory.applications import off_policy_td

    scope = off_policy_td().at(
        WIDE,
        discount=problem.discount,
        n=problem.lookahead,
        c_top=problem.c.max(),
        rho_top=problem.rho.max(),
        rho_less_c=abs(problem.rho - problem.c).max(),
        r_max=bellman.largest_reward(problem.mdp),
        drift_norm=2 * problem.max_probability,
        offset_norm=abs(problem.mean_vector).max(),
    )
    return float(scope.number("sigma"))
