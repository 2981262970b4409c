"""The tests behind a verdict."""

import math
from typing import Literal, TypeAlias

import numpy as np
from scipy import special

from sabounds.simulation.dynamics import Reals

Verdict: TypeAlias = Literal["consistent", "violated", "inconclusive"]

FALSE_ALARM = 1e-6
"""A true claim is called violated with at most this probability."""
FALSE_PASS = 0.05
"""A false claim is called consistent with at most this probability."""

_STAKES = (1 - 2.0**-4, 0.75, *(2.0**-power for power in range(1, 11)))


def upper_limit(failures: int, paths: int, level: float) -> float:
    """Clopper and Pearson's one-sided limit on the failure probability, at confidence 1 - level."""
    return float(special.betainccinv(failures + 1, paths - failures, level)) if failures < paths else 1.0


def binomial_p_value(failures: int, paths: int, delta: float) -> float:
    """The chance of this many failures or more, if each path fails with probability delta."""
    return float(special.betainc(failures, paths - failures + 1, delta)) if failures else 1.0


def mean_p_value(ratios: Reals) -> float:
    """A p-value for "the mean is at most 1", valid for any law on [0, inf].

    Whoever stakes a fixed share of their wealth on each ratio in turn cannot expect to gain, and Markov's
    inequality bounds the chance of the wealth that they reach, averaged over the shares.
    """
    capped = np.minimum(ratios, 1e300)
    wealth = special.logsumexp([np.log1p(stake * (capped - 1)).sum() for stake in _STAKES])
    return math.exp(min(math.log(len(_STAKES)) - wealth, 0))


def mean_upper_limit(values: Reals, level: float) -> float:
    """Student's one-sided limit. It is approximate: no exact one exists for an unbounded law."""
    if values.size < 30 or values.max() > 1e100:
        return math.inf
    quantile = -special.stdtrit(values.size - 1, level)
    return float(values.mean() + quantile * values.std(ddof=1) / math.sqrt(values.size))


def verdict_of(p_value: float, within: bool, false_alarm: float) -> Verdict:
    """`within` says whether the upper confidence limit meets the claim."""
    return "violated" if p_value <= false_alarm else "consistent" if within else "inconclusive"
