"""The constants of Theorem A. docs/proofs/rl.md, section A, states the assumptions in full."""

from dataclasses import dataclass
from fractions import Fraction

ORIGINS = {
    "coordinates": "N: the number of entries, or 1 in a Euclidean norm",
    "slowest": "lo: least speed of a coordinate",
    "fastest": "hi: largest speed of a coordinate",
    "total_speed": "sum of the speeds",
    "contraction": "g: a mean target is at most g times the error",
    "noise": "sigma: largest standard deviation of a target at the solution",
    "accumulated_noise": "C: largest discounted sum of those standard deviations",
    "noise_slope": "s1: growth of the noise's root mean square with the error",
    "jump": "b0: largest noise at the solution",
    "jump_slope": "b1: growth of the largest noise with the error",
    "initial_error": "e0: distance from the start to the solution",
    "cap": "almost-sure bound on the error, if there is one",
    "largest_rate": "largest learning rate that is covered",
    "curvature": "K: a rate a slows the mean by the factor 1 - K a",
}
"""What each of the `Constants` is."""


@dataclass(frozen=True, kw_only=True)
class Constants:
    """Each coordinate moves to a noisy target. A Euclidean norm counts as one coordinate with g = 0."""

    coordinates: int
    slowest: Fraction
    fastest: Fraction
    total_speed: Fraction
    contraction: Fraction
    noise: Fraction
    accumulated_noise: Fraction
    noise_slope: Fraction
    jump: Fraction
    jump_slope: Fraction
    initial_error: Fraction
    cap: Fraction | None = None
    largest_rate: Fraction = Fraction(1)
    curvature: Fraction = Fraction(0)


@dataclass(frozen=True, kw_only=True)
class MeanFieldConstants(Constants):
    """Every coordinate moves at its mean speed, and the choice of the updated one counts as noise."""


@dataclass(frozen=True, kw_only=True)
class VisitConstants(Constants):
    """One coordinate moves at each step, and only its target is noisy. A speed is the chance of a visit."""
