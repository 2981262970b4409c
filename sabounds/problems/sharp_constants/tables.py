"""Views of Q-learning, tabular TD and off-policy TD on one MDP."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import sparse

from sabounds.bounds.known_model.table import Maximum, TableModel
from sabounds.model.mdp import MDP, TERMINATES
from sabounds.model.view import View
from sabounds.problems.arrays import Floats
from sabounds.problems.off_policy import OffPolicyTD
from sabounds.problems.policies import per_state
from sabounds.problems.q_learning import KnownQLearning
from sabounds.problems.rounding import MARGIN, above, below, power_of_two, root_above
from sabounds.problems.sharp_constants.residuals import residuals
from sabounds.problems.sharp_constants.targets import SHARP, Targets, accumulated_in_range
from sabounds.problems.td import KnownTD

MAX_ENTRIES = 256
MAX_OUTCOMES = 40_000
MAX_RESPONSE_WORK = 10**8
MAX_FORM_ENTRIES = 1_200_000
MAX_STIFFNESS = 1e7
"""Theorem B's limits. The last is on the fastest speed over the slowest rate of forgetting."""

_SWEEP_BUDGET = 1e9
"""Transitions that may be visited in tightening the accumulated noise."""


def q_learning(problem: KnownQLearning) -> Iterator[View[Any]]:
    mdp, discount, q = problem.mdp, float(problem.discount), problem.solution
    synchronous, error = problem.sampling == "synchronous", problem.solution_error
    if _is_small(mdp.pairs, mdp.outcomes):
        best = problem.optimal_pairs
        kept, next_state = mdp.probability > 0, mdp.next_state
        model = _table(
            speeds=problem.pair_probabilities,
            owner=mdp.outcome_pair[kept],
            chances=mdp.probability[kept],
            rewards=mdp.outcome_reward[kept],
            targets=_targets(discount, next_state[kept], best, mdp.pairs),
            problem=problem,
        )
        yield from _scaled(
            replace(
                model,
                synchronous=synchronous,
                span=float(above(float(problem.span))),
                headroom=(float(problem.value_range[1]) - q) * (1 + MARGIN) + 2 * float(error),
                maximum=Maximum(
                    first=mdp.pair_start[:-1],
                    optimal=best,
                    gaps=q[best][mdp.pair_state] - q,
                    idle=_idle(mdp, problem.start),
                ),
            )
        )
    errors = residuals(mdp, discount * problem.values, q)
    accumulated = _accumulated(
        errors.root, problem.discount, lambda y: discount * mdp.expect(_per_state_max(mdp, y)), mdp.outcomes
    )
    accumulated += 4 * error / (1 - problem.discount)
    if accumulated**2 * (1 - problem.discount) > problem.span**2:
        # Only sweeps that ran out of budget end this high. The test spares the others the wait for SymPy.
        accumulated = accumulated_in_range(problem.discount, problem.span)
    yield from Targets(
        entries=mdp.pairs,
        speeds=(problem.min_probability, problem.max_probability),
        synchronous=synchronous,
        contraction=problem.discount,
        noise=above(errors.root.max()) + 4 * error,
        accumulated_noise=accumulated,
        jump=above(errors.largest.max()) + 4 * error,
        root_gain=problem.discount,
        gain=problem.discount,
        scatter=problem.discount * _scatter(errors.likeliest.min()),
        initial_error=problem.start_to_limit,
        span=problem.span,
        cap=problem.error_range.radius,
    ).views(margin=MARGIN)


def tabular_td(problem: KnownTD) -> Iterator[View[Any]]:
    mdp, discount, values = problem.mdp, float(problem.discount), problem.solution
    law, error = problem.state_probabilities, problem.solution_error
    low, high = problem.value_range
    if _is_small(mdp.states, mdp.outcomes):
        updates = problem.updates
        model = _table(
            speeds=law,
            owner=updates.rows,
            chances=updates.probabilities / law[updates.rows],
            rewards=updates.rewards,
            targets=_targets(discount, updates.next_rows, np.arange(mdp.states), mdp.states),
            problem=problem,
        )
        yield from _scaled(replace(model, euclidean=True, span=float(above(float(high - low)))))
    errors = residuals(mdp, discount * values, values[mdp.pair_state])
    largest = float(errors.largest[problem.policy > 0].max())
    root = _root_mean_square(mdp, problem.policy, errors.root)
    accumulated = _accumulated(
        root, problem.discount, lambda y: discount * (problem.draws.continuation @ y), mdp.outcomes
    )
    yield from Targets(
        entries=mdp.states,
        speeds=problem.draws.bounds(law),
        synchronous=False,
        contraction=problem.discount,
        noise=above(root.max()) + 4 * error,
        accumulated_noise=accumulated + 4 * error / (1 - problem.discount),
        jump=above(largest) + 4 * error,
        root_gain=problem.discount,
        gain=problem.discount,
        scatter=problem.discount * _scatter(_per_state_max(mdp, problem.policy * errors.likeliest).min()),
        initial_error=above(abs(problem.start - values).max()) + error,
        span=high - low,
        cap=high - low,
    ).views(margin=MARGIN, error_scale=root_above(mdp.states))


def off_policy_td(problem: OffPolicyTD) -> Iterator[View[Any]]:
    mdp, discount, limit = problem.mdp, float(problem.discount), problem.limit
    behavior, c, rho, law = problem.behavior, problem.c, problem.rho, problem.pair_probabilities
    if _is_small(mdp.pairs, problem.path_count):
        paths = problem.paths()
        order = np.argsort(paths.first, kind="stable")
        order = order[paths.probabilities[order] > 0]
        owner = paths.first[order]
        targets = paths.coefficients[order] + _targets(1.0, owner, np.arange(mdp.pairs), mdp.pairs)
        model = _table(
            speeds=law,
            owner=owner,
            chances=paths.probabilities[order] / law[owner],
            rewards=paths.rewards[order],
            targets=targets.maximum(0),
            problem=problem,
        )
        yield from _scaled(model, bias=problem.bias)

    # The residual is a sum of martingale differences, one for each transition and the action after it.
    following = per_state(mdp, behavior * rho * limit)
    errors = residuals(mdp, discount * following, limit)
    choices = discount * abs(rho * limit - following[mdp.pair_state])
    unit = float(max(errors.largest.max(), choices.max())) or 1.0
    variance = one_step = (errors.root / unit) ** 2 + mdp.expect(
        per_state(mdp, behavior * (choices / unit) ** 2)
    )
    for _ in range(problem.lookahead - 1):
        variance = one_step + discount * problem.look_ahead(c**2, variance)
    root = unit * np.sqrt(variance)
    contraction = 1 - below(problem.gaps.min())

    def gain(size: Callable[[Floats], float]) -> tuple[float, float]:
        weights = (discount * size(c)) ** np.arange(problem.lookahead)
        return discount * (weights[:-1].sum() * size(rho - c) + weights[-1] * size(rho)), weights.sum()

    root_gain = above(gain(lambda f: float(_root_mean_square(mdp, behavior, f).max()))[0])
    largest_gain, weight = gain(lambda f: float(f.max()))
    slack = 2 * (1 + above(largest_gain)) * problem.solution_error
    accumulated = _accumulated(
        root,
        contraction,
        lambda y: y + problem.traced(problem.look_ahead(rho, y) - y),
        mdp.outcomes * problem.lookahead,
    )
    yield from Targets(
        entries=mdp.pairs,
        speeds=(problem.min_probability, problem.max_probability),
        synchronous=False,
        contraction=contraction,
        noise=above(root.max()) + slack,
        accumulated_noise=accumulated + slack / (1 - contraction),
        jump=above(weight * (errors.largest.max() + choices.max())) + slack,
        root_gain=root_gain,
        gain=above(largest_gain),
        scatter=root_gain,
        initial_error=problem.start_to_limit,
    ).views(margin=MARGIN, bias=problem.bias)


def _idle(mdp: MDP, start: Floats) -> Any:
    """The pairs from which no reward and no nonzero first value can be reached."""
    moves = (start != 0) | (
        np.bincount(mdp.outcome_pair, abs(mdp.outcome_reward) * (mdp.probability > 0)) > 0
    )
    for _ in range(mdp.states):
        moves |= mdp.expect(_per_state_max(mdp, moves.astype(float))) > 0
    return ~moves


def _is_small(entries: int, outcomes: int) -> bool:
    return entries <= MAX_ENTRIES and outcomes <= MAX_OUTCOMES


def _targets(discount: float, next_state: Any, entry_of: Any, entries: int) -> Any:
    going = np.flatnonzero(next_state != TERMINATES)
    places = (going, entry_of[next_state[going]])
    return sparse.csr_array((np.full(len(going), discount), places), shape=(len(next_state), entries))


def _table(
    *,
    speeds: Floats,
    owner: Any,
    chances: Floats,
    rewards: Floats,
    targets: Any,
    problem: KnownQLearning | KnownTD | OffPolicyTD,
) -> TableModel:
    limit = problem.limit
    return TableModel(
        speeds=speeds,
        first_outcome=np.searchsorted(owner, np.arange(len(speeds))),
        chances=chances,
        residuals=rewards + targets @ limit - limit[owner],
        targets=targets,
        start=problem.start - limit,
        tolerance=float(above(float(problem.solution_error))),
    )


def mean_rounding(start: Floats) -> float:
    """An allowance for rounding in Theorem B's mean, which can excite a mode that the start lacks.

    `start` is in the model's own unit. The constant term covers what is flushed to zero.
    """
    return 1e-11 * float(np.linalg.norm(start)) + 1e-40


def _scaled(model: TableModel, **units: Any) -> Iterator[View[Any]]:
    """The model in units of its own size, if doubles can resolve it in reasonable time."""
    read = len(model.flow.packing.read)
    if (
        read**3 * model.size > MAX_RESPONSE_WORK
        or (np.count_nonzero(model.mean_target, axis=1) ** 2).sum() > MAX_FORM_ENTRIES
        or model.speeds.max() > MAX_STIFFNESS * model.speeds.min() * (1 - model.contraction)
    ):
        return
    largest = max(abs(model.start).max(), abs(model.residuals).max(), model.tolerance)
    unit = power_of_two(largest)
    scaled = {
        name: getattr(model, name) / unit for name in ("residuals", "start", "tolerance", "span", "headroom")
    }
    scaled["tolerance"] += mean_rounding(scaled["start"])
    maximum = model.maximum and replace(model.maximum, gaps=model.maximum.gaps / unit)
    yield View(replace(model, **scaled, maximum=maximum), SHARP, error_scale=Fraction(unit), **units)


def _per_state_max(mdp: MDP, per_pair: Floats) -> Floats:
    return np.maximum.reduceat(per_pair, mdp.pair_start[:-1])


def _root_mean_square(mdp: MDP, policy: Floats, per_pair: Floats) -> Floats:
    unit = float(abs(per_pair).max()) or 1.0
    return unit * np.sqrt(per_state(mdp, policy * (per_pair / unit) ** 2))


def _scatter(likeliest: float) -> Fraction:
    """The largest standard deviation of a function within [-1, 1], if some outcome is this likely."""
    if likeliest == 1:
        return Fraction(0)
    return (
        Fraction(1)
        if likeliest < 0.5
        else min(Fraction(1), above(2 * math.sqrt(likeliest * (1 - likeliest) + 1e-14)))
    )


def _accumulated(
    noise: Floats, contraction: Fraction, onward: Callable[[Floats], Floats], cost: int
) -> Fraction:
    """The top of some y with noise + onward(y) <= y. Every sweep down from a constant one keeps it so."""
    ceiling = above(noise.max()) / (1 - contraction)
    if not ceiling < 1e300:
        return ceiling
    y = np.full(len(noise), float(ceiling))
    affordable = math.ceil(_SWEEP_BUDGET / (cost + 20 * len(noise) + 50_000))
    for _ in range(min(math.ceil(8 / (1 - contraction)), affordable)):
        y = noise + onward(y)
    return above(y.max() + MARGIN * float(ceiling) * 1e-2)
