"""The constants of Theorem A. docs/proofs/rl.md, section A, states the assumptions in full."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any


def _origin(text: str, **default: Any) -> Any:
    return field(metadata={"origin": text}, **default)


@dataclass(frozen=True, kw_only=True)
class Constants:
    """Each coordinate moves to a noisy target. A Euclidean norm counts as one coordinate with g = 0."""

    coordinates: int = _origin("N: the number of entries, or 1 in a Euclidean norm")
    slowest: Fraction = _origin("lo: least speed of a coordinate")
    fastest: Fraction = _origin("hi: largest speed of a coordinate")
    total_speed: Fraction = _origin("sum of the speeds")
    contraction: Fraction = _origin("g: a mean target is at most g times the error")
    noise: Fraction = _origin("sigma: largest standard deviation of a target at the solution")
    accumulated_noise: Fraction = _origin("C: largest discounted sum of those standard deviations")
    noise_slope: Fraction = _origin("s1: growth of the noise's root mean square with the error")
    jump: Fraction = _origin("b0: largest noise at the solution")
    jump_slope: Fraction = _origin("b1: growth of the largest noise with the error")
    initial_error: Fraction = _origin("e0: distance from the start to the solution")
    cap: Fraction | None = _origin("almost-sure bound on the error, if there is one", default=None)
    largest_rate: Fraction = _origin("largest learning rate that is covered", default=Fraction(1))
    curvature: Fraction = _origin("K: a rate a slows the mean by the factor 1 - K a", default=Fraction(0))


@dataclass(frozen=True, kw_only=True)
class MeanFieldConstants(Constants):
    """Every coordinate moves at its mean speed, and the choice of the updated one counts as noise."""


@dataclass(frozen=True, kw_only=True)
class VisitConstants(Constants):
    """One coordinate moves at each step, and only its target is noisy. A speed is the chance of a visit."""
