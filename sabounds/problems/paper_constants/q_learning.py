"""Q-learning as a contraction with bounded noise: Proposition 3.3, for Theorem 3.3."""

from dataclasses import replace

from sabounds.model.assumptions import AdditiveNoise
from sabounds.model.view import View
from sabounds.problems.derived import Derived
from sabounds.problems.paper_constants.derivation import CORRECTED, PRINTED, Derivation, contraction_constants
from sabounds.problems.q_learning import KnownQLearning, ModelFreeQLearning
from sabounds.problems.rounding import MARGIN


def derive(problem: KnownQLearning | ModelFreeQLearning) -> Derivation:
    gamma = 1 - problem.min_probability * (1 - problem.discount)
    low, high = problem.value_range
    constants = (
        Derived("pairs", problem.pairs, "state-action pairs"),
        Derived("min_probability", problem.min_probability, "D_min, the least chance of a pair in one step"),
        *contraction_constants(gamma, "1 - D_min (1 - discount), in the sup norm (Proposition 3.3)"),
        Derived(
            "lowest_value", low, "the least of the start, final rewards, and other rewards / (1 - discount)"
        ),
        Derived("highest_value", high, "the largest of the same; every iterate stays between the two"),
        Derived(
            "noise", problem.span, "W, their difference, which bounds the noise (Theorem 3.3, corrected)"
        ),
    )
    if isinstance(problem, KnownQLearning):
        rewards = (*(problem.mdp.continuing_rewards or ()), *(problem.mdp.terminating_rewards or ()))
        farthest_start = float(abs(problem.start).max())
        is_exact = problem.sampling in ("uniform", "synchronous") and problem.draws.acts_uniformly
    else:
        rewards, farthest_start, is_exact = problem.reward_range, float(abs(problem.start)), True
    # W bounds the initial error too, and needs no solution in floats.
    noise = AdditiveNoise(
        norm=problem.error_norm,
        contraction=gamma,
        noise=problem.span,
        initial_error=problem.span,
        bounded=True,
    )
    view = View(noise, CORRECTED, margin=None if is_exact else MARGIN)
    horizon = 1 / (1 - problem.discount)
    if min(rewards) < 0 or max(rewards) > 1 or farthest_start > horizon:
        fault = "as printed, Theorem 3.3 needs rewards in [0, 1] and a start within 1 / (1 - discount)"
        return Derivation(constants, (view,), f"{fault}: use method paper")
    printed = replace(
        view, assumptions=replace(noise, noise=4 * horizon), families=PRINTED, errata=("E1", "E7")
    )
    return Derivation(constants, (view, printed))
