"""A bound together with the choices that prove it."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from sabounds.bounds.protocol import Choices, Estimate, Guarantee, Method
from sabounds.model.errors import SaboundsError
from sabounds.model.promise import Run
from sabounds.numeric.text import rounded

RADIUS_DIGITS = 6


@dataclass(frozen=True)
class Claim:
    """The error of `run` is at most `radius`, by `method` with the choices in `estimate`."""

    method: Method[Any]
    run: Run
    radius: Fraction
    estimate: Estimate

    @property
    def guarantee(self) -> Guarantee:
        return guarantee_of(self.method)

    def basis(self) -> str:
        """The guarantee in words."""
        how = {
            "certified": "replayed in interval arithmetic",
            "proved": f"in floats with a relative margin of {_margin(self.method) or 0:g}",
            "as-printed": "for comparison only: not a guarantee",
        }[self.guarantee]
        return f"{self.guarantee} ({self.estimate.source}, {how})"


def _margin(method: Method[Any]) -> float | None:
    return method.margin or method.view.margin


def guarantee_of(method: Method[Any]) -> Guarantee:
    if method.family == "paper-printed" or method.view.families == {"paper-printed"}:
        return "as-printed"
    return "certified" if method.margin is None and method.view.margin is None else "proved"


def replays(method: Method[Any], run: Run, radius: Fraction, choices: Choices) -> bool:
    """Whether the choices prove the radius. Malformed or undecided never counts as proved."""
    try:
        return bool(method.replay(run, radius, choices))
    except (SaboundsError, LookupError, TypeError, ValueError, ArithmeticError, AttributeError):
        return False


def printed_radius(estimate: Estimate) -> Fraction:
    return rounded(estimate.radius, RADIUS_DIGITS, "up")


def establish(method: Method[Any], run: Run, accuracy: Fraction) -> Claim | None:
    """The claim that the run meets `accuracy`, if the method proves it and `bound` would agree."""
    estimate = method.estimate(run)
    if printed_radius(estimate) <= accuracy and replays(method, run, accuracy, estimate.choices):
        return Claim(method, run, accuracy, estimate)
    return None
