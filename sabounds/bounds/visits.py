"""How much a table forgets because every entry is visited often (docs/proofs/rl.md, section V)."""

import math

from sabounds.numeric.arithmetic import Arithmetic, Number
from sabounds.numeric.text import from_log


def log_visits(log_rate: float, level: float) -> float:
    """The log of the mean visits per epoch that about forgets fastest. Any length of epoch is valid."""
    log_balanced = (math.log(2 * level) - 2 * min(log_rate, 0)) / 3
    return log_balanced + math.log1p(1.3 * level * math.exp(-log_balanced))


def plan_epochs(log_mean: float, log_rate: float, level: float) -> tuple[int, float]:
    """The number of epochs and the log of Chernoff's tilt, for exp(log_mean) visits. Both are free."""
    level += max(0.0, log_mean - log_visits(log_rate, level))
    log_epochs = max(0.0, log_mean - log_visits(log_rate, level))
    epochs = round(math.exp(log_epochs) if log_epochs < 40 else from_log(log_epochs))
    log_ratio = min(0.69, math.log(2 * level) - log_mean + math.log(epochs)) / 2
    ratio = math.exp(log_ratio)
    return epochs, log_ratio + ratio / 3 + ratio**4 / 8


def sure_visits(arithmetic: Arithmetic, mean: Number, log_tilt: float, level: Number) -> Number:
    """A binomial count with this mean falls below the result with probability at most exp(-level)."""
    tilt = arithmetic.exp(arithmetic.number(log_tilt))
    return arithmetic.maximum((-mean * arithmetic.expm1(-tilt) - level) / tilt, arithmetic.number(0))


def error_kept(arithmetic: Arithmetic, gap: Number, moved: Number, epochs: Number) -> Number:
    """The part of the largest error that survives, if each entry's rates add up to `moved` in each epoch."""
    shrink = -gap * arithmetic.expm1(-moved)
    return arithmetic.exp(-epochs * shrink * (1 + shrink / 2))
