"""Every path of an n-step off-policy update, for models small enough to list them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from sabounds.model.mdp import MDP, TERMINATES
from sabounds.problems.arrays import Floats, Indices
from sabounds.problems.policies import per_state

MAX_PATHS = 500_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Paths:
    """With probability `probabilities[y]`, Q[first[y]] += rate (rewards[y] + coefficients[y] @ Q).

    `coefficients` is a sparse (paths, pairs) matrix.
    """

    probabilities: Floats
    first: Indices
    rewards: Floats
    coefficients: Any


def count_paths(mdp: MDP, lookahead: int) -> int:
    """The number of paths, or a smaller number above MAX_PATHS."""
    if mdp.outcomes > 100 * MAX_PATHS:
        return mdp.outcomes
    counts = np.ones(mdp.pairs)
    for _ in range(lookahead):
        onward = np.append(per_state(mdp, counts), 1)  # The last entry is for TERMINATES.
        counts = np.concatenate(
            [
                np.add.reduceat(onward[block.next_state] * (block.probability > 0), block.outcome_start[:-1])
                for block in mdp.blocks()
            ]
        )
        if counts.sum() > MAX_PATHS:
            break
    return int(counts.sum())


def list_paths(
    mdp: MDP, *, law: Floats, behavior: Floats, c: Floats, rho: Floats, discount: float, lookahead: int
) -> Paths:
    """The paths from a pair drawn by `law`. Terms in the same Q-value are collected."""
    pair = np.arange(mdp.pairs)
    live = Paths(
        probabilities=law, first=pair, rewards=np.zeros(mdp.pairs), coefficients=-_units(pair, 1.0, mdp)
    )
    weight, reward, ended = np.ones(mdp.pairs), mdp.outcome_reward, []
    for step in range(1, lookahead + 1):
        parent, outcome = _children(mdp.outcome_start, pair)
        possible = mdp.probability[outcome] > 0
        parent, outcome = parent[possible], outcome[possible]
        weight, state = weight[parent], mdp.next_state[outcome]
        live = _select(live, parent, mdp.probability[outcome], weight * reward[outcome])
        ended.append(_select(live, np.flatnonzero(state == TERMINATES)))

        going = np.flatnonzero(state != TERMINATES)
        parent, pair = _children(mdp.pair_start, state[going])
        weight = discount * weight[going[parent]]
        live = _select(live, going[parent], behavior[pair])
        factor = rho[pair] - (c[pair] if step < lookahead else 0)
        live = replace(live, coefficients=live.coefficients + _units(pair, weight * factor, mdp))
        weight = weight * c[pair]
    parts = [*ended, live]
    return Paths(
        probabilities=np.concatenate([part.probabilities for part in parts]),
        first=np.concatenate([part.first for part in parts]),
        rewards=np.concatenate([part.rewards for part in parts]),
        coefficients=sparse.vstack([part.coefficients for part in parts], format="csr"),
    )


def _children(starts: Any, owners: Any) -> tuple[Indices, Indices]:
    """All members of the runs `starts[owner]:starts[owner + 1]`, each with the position of its owner."""
    counts = starts[owners + 1] - starts[owners]
    parent = np.repeat(np.arange(len(owners)), counts)
    return parent, np.arange(len(parent)) + (starts[owners] - (np.cumsum(counts) - counts))[parent]


def _select(paths: Paths, index: Indices, chance: Floats | float = 1.0, gain: Floats | float = 0.0) -> Paths:
    return Paths(
        probabilities=paths.probabilities[index] * chance,
        first=paths.first[index],
        rewards=paths.rewards[index] + gain,
        coefficients=paths.coefficients[index],
    )


def _units(pair: Indices, values: Floats | float, mdp: MDP) -> Any:
    count = len(pair)
    return sparse.csr_array((np.full(count, values), pair, np.arange(count + 1)), (count, mdp.pairs))
