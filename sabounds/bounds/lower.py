"""Steps that no learning rate can do without, on the worst problem of a class (section L).

A bound is given only if its hard instance lies in the class that the user declared.
"""

import math
from fractions import Fraction

from sabounds.model.assumptions import AdditiveNoise, MultiplicativeNoise
from sabounds.model.norm import Norm
from sabounds.numeric.arithmetic import natural_log
from sabounds.numeric.text import from_log

# Covers the error of SciPy's quantiles, and of logarithms of huge counts.
_MARGIN = 1e-9
_LEAST_FLOAT = Fraction(1, 10**290)


def fewest_possible(
    given: AdditiveNoise | MultiplicativeNoise, accuracy: Fraction, delta: Fraction
) -> int | None:
    if 2 * delta >= 1 or accuracy >= given.initial_error or not given.noise:
        return None
    if isinstance(given, MultiplicativeNoise):
        return _coin_steps(given.noise, 1 - given.contraction, accuracy, delta)
    declared = given.noise_dimension
    if given.bounded:
        in_class = declared is None or declared >= 1
        return _coin_steps(given.noise, 1 - given.contraction, accuracy, delta) if in_class else None
    norm = given.norm
    in_class = norm.is_hilbert or norm.p is None or norm.p >= 2
    if not in_class or (declared is not None and declared < norm.dimension):
        return None
    scale = given.noise * (1 - accuracy / given.initial_error) / ((1 - given.contraction) * accuracy)
    return math.floor(from_log(2 * (natural_log(scale) + math.log(_quantile(norm, delta))) - _MARGIN))


def _quantile(norm: Norm, delta: Fraction) -> float:
    """At most the 1 - delta quantile of the norm of a standard Gaussian vector."""
    from scipy.special import chdtri, ndtri_exp

    dimension = norm.dimension
    each = natural_log(delta / dimension)
    if delta / dimension > _LEAST_FLOAT:
        each = math.log(-math.expm1(math.log1p(-float(delta)) / dimension))
    largest_entry = -float(ndtri_exp(each - math.log(2)))
    if norm.p is None:
        return largest_entry
    length = math.sqrt(chdtri(dimension, float(max(delta, _LEAST_FLOAT))))
    return max(largest_entry, length * dimension ** (float(1 / norm.p) - 0.5))


def _coin_steps(noise: Fraction, gap: Fraction, accuracy: Fraction, delta: Fraction) -> int | None:
    """Draws that a majority vote needs to find the sign of the solution."""
    from scipy.special import stdtr

    if noise <= 2 * gap * accuracy:
        return None
    bias = (gap * accuracy / (noise - gap * accuracy)) ** 2
    log_information = math.log(-natural_log(1 - bias)) if bias > 1e-4 else natural_log(bias / (1 - bias))
    level = -natural_log(4 * delta * (1 - delta))
    weak = math.ceil(from_log(math.log(level) - log_information - _MARGIN)) if level > 1e-6 else 1
    if min(bias, 1 - bias, delta) < _LEAST_FLOAT:
        return weak

    def errs_too_often(half: int) -> bool:
        # The error of a vote among 2 half - 1, or 2 half, draws is a Student tail.
        statistic = math.sqrt(2 * half * bias / (1 - bias))
        return bool(stdtr(2.0 * half, -statistic) > float(delta) * (1 + _MARGIN))

    low, high = 0, 1
    while errs_too_often(high):
        low, high = high, 2 * high
    while high - low > 1 + high // 10**12:
        middle = (low + high) // 2
        low, high = (middle, high) if errs_too_often(middle) else (low, middle)
    return max(weak, 2 * low, 1)
