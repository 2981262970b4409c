"""n-step off-policy TD, with one component for each pair. No path is listed, so any lookahead will do."""

from fractions import Fraction

import numpy as np

from sabounds.model.moment_assumptions import MomentAssumptions, Spread
from sabounds.model.view import View
from sabounds.problems.arrays import Floats
from sabounds.problems.moment_constants.mixing import MARGIN, above, below
from sabounds.problems.moment_constants.tabular import td_errors, td_slack
from sabounds.problems.off_policy import OffPolicyTD
from sabounds.problems.policies import per_state


def view(problem: OffPolicyTD) -> View[MomentAssumptions]:
    mdp, q, c, rho = problem.mdp, problem.limit, problem.c, problem.rho
    discount, lookahead = float(problem.discount), problem.lookahead

    def onward(per_pair: Floats) -> Floats:
        return mdp.expect(per_state(mdp, problem.behavior * per_pair))

    def coefficients(size: Floats) -> tuple[float, float]:
        """The total weight of the TD errors, and of the Q-values, given the sizes of c, rho - c and rho."""
        weights = (discount * size[0]) ** np.arange(lookahead)
        return weights.sum(), 1 + discount * (weights[:-1].sum() * size[1] + weights[-1] * size[2])

    factors = c, rho - c, rho
    rms_weight, rms_slope = coefficients(np.sqrt([onward(factor**2).max() for factor in factors]))
    weight, slope = coefficients(np.array([factor.max() for factor in factors]))

    # At the limit, the one-step TD errors along a path are martingale differences, so their variances add.
    values = per_state(mdp, problem.behavior * rho * q)
    squares, largest = td_errors(mdp, discount, q, values)
    sampled = rho * q - values[mdp.pair_state]
    variance = one_step = squares + discount**2 * onward(sampled**2)
    for _ in range(lookahead - 1):
        variance = one_step + discount**2 * onward(c**2 * variance)
    slack = td_slack(mdp, q, problem.solution_error) * (1 + rho.max())
    offset = above(weight * (largest.max() + discount * abs(sampled).max() + slack))

    gap, fastest = min(Fraction(1), below(problem.gaps.min())), problem.max_probability
    noise = above(np.sqrt(variance.max()) + rms_weight * slack)
    assumptions = MomentAssumptions(
        components=problem.pairs,
        slowest=problem.min_probability,
        fastest=fastest,
        contraction=1 - gap,
        drift_slope=fastest,
        initial_error=problem.start_to_limit,
        growth=above(slope),
        step_offset=offset,
        step_slope=above(slope),
        jump_offset=offset,
        jump_slope=above(slope) + 2 * fastest,
        spreads=(Spread(0, noise, above(rms_slope), Fraction(0)),),
    )
    return View(assumptions, frozenset({"sharp"}), bias=problem.bias, margin=MARGIN)
