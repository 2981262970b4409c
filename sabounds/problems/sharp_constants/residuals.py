"""One-step TD errors at a solution, summarised per pair in one pass over an MDP of any size."""

from dataclasses import dataclass

import numpy as np

from sabounds.model.mdp import MDP
from sabounds.problems.arrays import Floats


@dataclass(frozen=True)
class Residuals:
    """Per pair: a TD error's root mean square and largest size, and the likeliest outcome's chance."""

    root: Floats
    largest: Floats
    likeliest: Floats


def residuals(mdp: MDP, onward: Floats, current: Floats) -> Residuals:
    """Of reward + onward[next state] - current[pair], where a terminated episode goes on with 0."""
    onward, parts = np.append(onward, 0.0), []
    for block in mdp.blocks():
        counts, firsts = np.diff(block.outcome_start), block.outcome_start[:-1]
        errors = abs(block.reward + onward[block.next_state] - np.repeat(current[block.pairs], counts))
        errors[block.probability == 0] = 0
        largest = np.maximum.reduceat(errors, firsts)
        # Scaled first, so that the squares of tiny errors do not vanish.
        errors /= np.repeat(np.where(largest > 0, largest, 1), counts)
        root = largest * np.sqrt(block.mean(errors**2))
        # A chance may round to 1 beside a very rare outcome.
        is_sure = np.add.reduceat(block.probability > 0, firsts) == 1
        likeliest = np.where(is_sure, 1, np.maximum.reduceat(block.probability, firsts).clip(max=1 - 1e-15))
        parts.append((root, largest, likeliest))
    return Residuals(*map(np.concatenate, zip(*parts, strict=True)))
