"""Radii for a martingale with known covariance and bounded jumps (docs/proofs/rl.md, section 0)."""

import math
from collections.abc import Callable

import numpy as np

from sabounds.model.mdp import Floats

_BISECTIONS = 26


def freedman(variance: Floats, jump: Floats | float, level: Floats | float) -> Floats:
    """What a martingale exceeds with probability at most exp(-level)."""
    return np.sqrt(2 * level * variance) + level / 3 * jump


def union_radius(offsets: Floats, variances: Floats, jumps: Floats, log_delta: float) -> float:
    """A radius that no offset plus its martingale exceeds, except with probability delta."""
    variances = np.maximum(variances, 1e-200)

    def holds(radius: float) -> bool:
        room = np.maximum(radius - offsets, 0)
        exponents = -room / (2 * variances + 2 / 3 * jumps * room) * room
        return bool(np.logaddexp.reduce(exponents) <= log_delta)

    low, high = (
        float((offsets + freedman(variances, jumps, math.log(count) - log_delta)).max())
        for count in (1, len(offsets))
    )
    return _least(holds, low, high)


def euclidean_radius(covariance: Floats, jump: float, log_delta: float) -> float:
    """The better of Pinelis' bound, which sees the trace alone, and a Gaussian mixture of Freedman's."""
    spectrum = np.linalg.eigvalsh(covariance).clip(min=0)
    high = float(freedman(spectrum.sum(), jump, math.log(2) - log_delta))
    if not spectrum[-1] > 0:
        return high
    weights = np.linspace(0.2, 0.98, 27) / (2 * spectrum[-1])

    def holds(radius: float) -> bool:
        room = 1 - jump / 3 * (2 * weights * radius + np.sqrt(2 * weights * len(spectrum)))
        usable = room > 2.001 * weights * spectrum[-1]
        factors = np.log1p(-2 * (weights[usable] / room[usable])[:, None] * spectrum).sum(axis=1)
        return bool((math.log(2) - weights[usable] * radius**2 - factors / 2 <= log_delta).any())

    return _least(holds, math.sqrt(spectrum.sum()), high)


def _least(holds: Callable[[float], bool], low: float, high: float) -> float:
    """`high`, which is known to be valid, or a smaller value that was checked."""
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high
