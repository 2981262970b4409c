"""A user's problem seen as an instance of some theorem's assumptions."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Generic, Literal, TypeAlias, TypeVar

from sabounds.model.stepsize import Stepsize

Family: TypeAlias = Literal["sharp", "paper", "paper-printed"]
EVERY_FAMILY: frozenset[Family] = frozenset({"sharp", "paper", "paper-printed"})

Assumptions_co = TypeVar("Assumptions_co", covariant=True)


@dataclass(frozen=True)
class View(Generic[Assumptions_co]):
    """Assumptions that a problem meets, and the change of units between the two.

    The user's learning rate is `rate_scale` times the theorem's a_k, and the user's error is at most
    `error_scale` times the theorem's, plus `bias`.

    `families` may use the view. `margin` is None if the constants are rigorous; otherwise they were
    derived in floats and widened by this relative margin, so an answer is proved but not certified.
    `errata` are those that touch as-printed constants.
    """

    assumptions: Assumptions_co
    families: frozenset[Family] = EVERY_FAMILY
    rate_scale: Fraction = Fraction(1)
    error_scale: Fraction = Fraction(1)
    bias: Fraction = Fraction(0)
    margin: float | None = None
    errata: tuple[str, ...] = ()

    def inner_stepsize(self, stepsize: Stepsize) -> Stepsize:
        return stepsize.scaled(1 / self.rate_scale)

    def outer_stepsize(self, stepsize: Stepsize) -> Stepsize:
        return stepsize.scaled(self.rate_scale)

    def inner_radius(self, radius: Fraction) -> Fraction:
        """The error that the theorem must reach for the user's to be at most `radius`."""
        return (radius - self.bias) / self.error_scale

    def outer_radius(self, radius: Fraction) -> Fraction:
        return radius * self.error_scale + self.bias
