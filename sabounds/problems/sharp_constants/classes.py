"""Constants for every model of given sizes. They are exact or rounded outwards, so answers are certified."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from sabounds.bounds.model_free.constants import MeanFieldConstants
from sabounds.model.view import View
from sabounds.numeric.arithmetic import ball_precision
from sabounds.numeric.text import rounded
from sabounds.problems.q_learning import ModelFreeQLearning
from sabounds.problems.rounding import root_above
from sabounds.problems.sharp_constants.targets import SHARP, Targets, accumulated_in_range
from sabounds.problems.td import ModelFreeTD


def q_learning(problem: ModelFreeQLearning) -> Iterator[View[Any]]:
    discount, span = problem.discount, problem.span
    return Targets(
        entries=problem.pairs,
        speeds=(problem.min_probability, problem.max_probability),
        synchronous=problem.sampling == "synchronous",
        contraction=discount,
        noise=span / 2,
        accumulated_noise=accumulated_in_range(discount, span),
        jump=span,
        root_gain=discount,
        gain=discount,
        scatter=discount,
        initial_error=problem.start_error,
        span=span,
        cap=span,
    ).views()


def linear_td(problem: ModelFreeTD) -> View[Any]:
    """Rates are counted in units of 1 / feature_norm^2, as if the features had norm 1."""
    from sabounds.theory.sharp_rl.constants import linear_td as noise_of

    discount, size, reward = problem.discount, problem.feature_norm, problem.largest_reward
    with ball_precision() as ball:
        root = rounded(noise_of().at(ball, gamma=discount, F=size, R=reward).number("r0"), 12, "up")
    constants = euclidean_constants(
        forgetting=(1 - discount) * problem.min_eigenvalue / size**2,
        size=1 + discount,
        curvature=Fraction(1),
        root=(root / size**2, 1 + discount),
        jump=(reward / size + (1 + discount) * problem.solution_norm, 2 * (1 + discount)),
        initial_error=problem.start_error,
    )
    return View(constants, SHARP, rate_scale=1 / size**2)


def euclidean_constants(
    *,
    forgetting: Fraction,
    size: Fraction,
    curvature: Fraction,
    root: tuple[Fraction, Fraction],
    jump: tuple[Fraction, Fraction],
    initial_error: Fraction,
) -> MeanFieldConstants:
    """For |A| <= size and |I + a A| <= 1 - a forgetting (1 - a curvature).

    The pairs are the offset and the slope of the centred noise's root mean square, and of its size.
    """
    scale = root_above(1 / forgetting)
    return MeanFieldConstants(
        coordinates=1,
        slowest=forgetting,
        fastest=size,
        total_speed=size,
        contraction=Fraction(0),
        noise=root[0] * scale,
        accumulated_noise=root[0] * scale,
        noise_slope=root[1] * scale,
        jump=jump[0],
        jump_slope=jump[1],
        initial_error=initial_error,
        largest_rate=min(1 / size, 1 / (2 * curvature)),
        curvature=curvature,
    )
