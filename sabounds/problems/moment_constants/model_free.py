"""Q-learning and TD known only by their sizes and, along a trajectory, by tv(t) <= C rho^t."""

from dataclasses import replace
from fractions import Fraction

from sabounds.model.chain import GeometricMixing
from sabounds.model.moment_assumptions import Mixing, MomentAssumptions, Spread
from sabounds.model.view import View
from sabounds.numeric.text import rounded
from sabounds.problems.moment_constants.mixing import halvings, improving
from sabounds.problems.moment_constants.tabular import LOOSE_FOR_Q_LEARNING
from sabounds.problems.q_learning import ModelFreeQLearning
from sabounds.problems.rounding import root_above
from sabounds.problems.td import ModelFreeTD


def q_learning(problem: ModelFreeQLearning) -> View[MomentAssumptions]:
    least, span, residual = problem.min_probability, problem.span, 1 + problem.discount
    if problem.mixing is None:
        mixing_sum = Fraction(0)
        spreads: tuple[Spread, ...] = (Spread(0, span / 2, residual * root_above(1 - least), Fraction(0)),)
    else:
        mixing_sum = _deviation_norm(problem.mixing)

        def spread(lag: int, tv: Fraction) -> Spread:
            slope = residual * root_above(1 + mixing_sum + tv * (1 + mixing_sum) ** 2 / least)
            return Spread(lag, span / 2 * root_above(1 + tv / least), slope, slope)

        distances = halvings(problem.mixing, least / (10 * (1 + mixing_sum)))
        spreads = improving(spread(lag, tv) for lag, tv in distances.items())
    assumptions = MomentAssumptions(
        components=problem.pairs,
        slowest=least,
        fastest=problem.max_probability,
        contraction=problem.discount,
        drift_slope=problem.max_probability,
        initial_error=problem.start_error,
        cap=span,
        growth=Fraction(0),
        step_offset=span,
        step_slope=residual,
        jump_offset=span,
        jump_slope=residual * (1 - least + mixing_sum),
        poisson_slope=residual * mixing_sum / 2,
        spreads=spreads,
        gives_tails=True,
        remarks=(LOOSE_FOR_Q_LEARNING,),
    )
    return View(assumptions, frozenset({"sharp"}))


def td(problem: ModelFreeTD) -> View[MomentAssumptions]:
    """The rate is scaled by 1 / feature_norm^2, so that the features have norm 1."""
    discount, norm, reward = problem.discount, problem.feature_norm, problem.largest_reward
    speed, slope = (1 - discount) * problem.min_eigenvalue / norm**2, 1 + discount
    offset = reward / norm + slope * problem.solution_norm
    noise = min(offset, reward / norm * (1 + root_above(1 / (1 - discount**2))))
    per_speed = root_above(1 / speed)
    assumptions = MomentAssumptions(
        slowest=speed,
        fastest=speed,
        contraction=Fraction(0),
        curvature=speed * (2 - speed),
        drift_slope=slope,
        initial_error=problem.start_error,
        growth=slope,
        step_offset=offset,
        step_slope=slope,
        jump_offset=offset,
        jump_slope=2 * slope,
        spreads=(Spread(0, noise * per_speed, slope * per_speed, Fraction(0)),),
    )
    if problem.mixing is not None:
        assumptions = _along_trajectory(assumptions, problem.mixing, noise)
    return View(assumptions, frozenset({"sharp"}), rate_scale=1 / norm**2)


def _along_trajectory(
    given: MomentAssumptions, mixing: GeometricMixing, noise: Fraction
) -> MomentAssumptions:
    offset, slope, mixing_sum = given.step_offset, given.step_slope, _deviation_norm(mixing)
    jump = 2 * (1 + mixing_sum)
    # In mean square under the stationary law, t steps shrink a centred function by min(1, 2 sqrt(tv(t))).
    roots = GeometricMixing(constant=2 * root_above(mixing.constant), rate=(1 + mixing.rate) / 2)
    correlation = 1 + _deviation_norm(roots)

    def spread(lag: int, tv: Fraction) -> Spread:
        sizes = correlation * noise**2 + tv * (jump * offset) ** 2, (correlation + tv * jump**2) * slope**2
        at_limit, growth, slip = (root_above(size / given.slowest) for size in (*sizes, (jump * slope) ** 2))
        return Spread(lag, at_limit, growth, slip)

    least = correlation / (10 * jump**2) * ((noise / offset) ** 2 if offset else 1)
    return replace(
        given,
        jump_offset=jump * offset,
        jump_slope=jump * slope,
        poisson_offset=mixing_sum * offset,
        poisson_slope=mixing_sum * slope,
        spreads=improving(spread(lag, tv) for lag, tv in halvings(mixing, least).items()),
        mixing=Mixing(tuple(halvings(mixing).items()), offset, 2 * slope),
        gives_tails=True,
    )


def _deviation_norm(mixing: GeometricMixing) -> Fraction:
    return rounded(mixing.deviation_norm, 9, "up")
