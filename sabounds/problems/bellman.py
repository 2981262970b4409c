"""Bellman equations of any size. The search is a budgeted heuristic; the residual bounds the error."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import sparse

from sabounds.model.mdp import MDP
from sabounds.model.stationary import MAX_FACTOR_WORK, factor_work
from sabounds.problems.arrays import Floats, Indices, read_only
from sabounds.problems.policies import per_state
from sabounds.problems.rounding import EPSILON, above

_DENSE_STATES = 600
_KRYLOV_STEPS = 100
_SEARCH_BUDGET = 4e9
"""Matrix entries that one search may visit. When they run out, the error bound is merely larger."""


def optimal_q(mdp: MDP, discount: Fraction) -> tuple[Floats, Fraction]:
    """Q* per pair, by policy iteration, and a bound on its error in the sup norm."""
    factor = _factor(discount)

    def best(q: Floats) -> Floats:
        return np.maximum.reduceat(q, mdp.pair_start[:-1])

    def backup(q: Floats) -> Floats:
        return mdp.mean_reward + factor * mdp.expect(best(q))

    q = closest = mdp.mean_reward
    least, spent, sweeps = np.inf, 0.0, 1
    sweep_cost = mdp.outcomes + 10 * mdp.pairs + 10_000
    while spent < _SEARCH_BUDGET:
        residual = abs(backup(q) - q).max()
        if residual < least:
            closest, least = q, residual
        if residual <= _rounding(mdp, q):
            break
        policy = np.zeros(mdp.pairs)
        policy[greedy_pairs(mdp, q)] = 1
        values, cost = _evaluate(mdp, policy, factor, best(q))
        q = mdp.mean_reward + factor * mdp.expect(values)
        # Policy iteration alone carries a reward along a corridor by one state per evaluation.
        for _ in range(sweeps):
            q = backup(q)
        spent += cost + (sweeps + 3) * sweep_cost
        sweeps = min(2 * sweeps, 1 + int(2 * cost / sweep_cost))
    return _certified(mdp, closest, backup, discount)


def policy_q(mdp: MDP, weights: Floats, discount: Fraction) -> tuple[Floats, Fraction]:
    """The solution of Q = R + discount P (weights Q), for weights that sum to at most 1 in each state."""
    factor = _factor(discount)

    def backup(q: Floats) -> Floats:
        return mdp.mean_reward + factor * mdp.expect(per_state(mdp, weights * q))

    values, spent, previous = np.zeros(mdp.states), 0.0, np.inf
    while True:
        values, cost = _evaluate(mdp, weights, factor, values)
        q = mdp.mean_reward + factor * mdp.expect(values)
        residual, spent = abs(backup(q) - q).max(), spent + cost
        if residual <= _rounding(mdp, q) or residual >= previous or spent > _SEARCH_BUDGET:
            return _certified(mdp, q, backup, discount)
        previous = residual


def greedy_pairs(mdp: MDP, q: Floats) -> Indices:
    """Each state's first pair of the largest value."""
    largest = np.maximum.reduceat(q, mdp.pair_start[:-1])[mdp.pair_state]
    candidates = np.where(q == largest, np.arange(mdp.pairs), mdp.pairs)
    return np.minimum.reduceat(candidates, mdp.pair_start[:-1])


def largest_reward(mdp: MDP) -> float:
    """The largest size of a realised reward."""
    ranges = (mdp.continuing_rewards, mdp.terminating_rewards)
    return max(abs(end) for ends in ranges if ends is not None for end in ends)


def longest_sum(mdp: MDP) -> int:
    """The most terms in an expectation over one pair's outcomes and then over one state's actions."""
    return int(np.diff(mdp.outcome_start).max() + np.diff(mdp.pair_start).max())


def _factor(discount: Fraction) -> float:
    # A discount that rounds to 1 would make the systems singular. `_rounding` covers the difference.
    return min(float(discount), 1 - 4 * EPSILON)


def _rounding(mdp: MDP, q: Floats) -> float:
    """A bound on the error of a computed residual. 64 EPSILON cover the discount and the rows' sums."""
    return (longest_sum(mdp) + 64) * EPSILON * (largest_reward(mdp) + float(abs(q).max()))


def _certified(
    mdp: MDP, q: Floats, backup: Callable[[Floats], Floats], discount: Fraction
) -> tuple[Floats, Fraction]:
    residual = float(abs(backup(q) - q).max()) + _rounding(mdp, q)
    return read_only(q + 0.0), above(residual) / (1 - discount)


def _evaluate(mdp: MDP, weights: Floats, factor: float, guess: Floats) -> tuple[Floats, float]:
    """An approximate solution of V = weights (R + factor P V), and its cost in matrix entries visited."""
    states, rewards, chain = mdp.states, per_state(mdp, weights * mdp.mean_reward), mdp.chain(weights)
    if states <= _DENSE_STATES:
        matrix = chain.toarray() if sparse.issparse(chain) else chain
        return np.linalg.solve(np.eye(states) - factor * matrix, rewards), states**3 / 30 + 1e5
    from scipy.sparse import linalg

    products = 0

    def apply(values: Any) -> Floats:
        nonlocal products
        products += 1
        return values - factor * (chain @ values)

    def miss(values: Floats) -> float:
        return float(abs(rewards - apply(values)).max())

    # Chains that fill a factorisation are well connected, which is when Krylov iteration is quick.
    scale = miss(guess)
    if scale == 0:
        return guess, chain.size
    operator = linalg.LinearOperator(chain.shape, apply, dtype=float)
    with np.errstate(all="ignore"):
        step, _ = linalg.bicgstab(
            operator, (rewards - apply(guess)) / scale, rtol=1e-14, maxiter=_KRYLOV_STEPS
        )
        values = guess + scale * step
        left = miss(values)
    product_cost = chain.size + 10 * states
    if left <= max(1e-6 * scale, _rounding(mdp, guess)):
        return values, products * product_cost
    system = sparse.csr_array(sparse.eye_array(states) - factor * sparse.csr_array(chain))
    work = factor_work(system)
    if work <= MAX_FACTOR_WORK:
        return linalg.splu(system.tocsc()).solve(rewards), (products + 100) * product_cost + work / 30
    values = values if left < scale else guess
    for _ in range(_KRYLOV_STEPS):
        values = rewards + factor * (chain @ values)
    return values, (products + _KRYLOV_STEPS) * product_cost
