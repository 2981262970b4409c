"""What every problem tells the planner and the user."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sabounds.model.norm import Norm

Coverage: TypeAlias = Literal["class", "model"]


@dataclass(frozen=True)
class ErrorRange:
    """The error never exceeds `radius`, on any path, if no learning rate exceeds `largest_rate`."""

    radius: Fraction
    largest_rate: Fraction


class Problem(ABC):
    """An algorithm, and either one model for it or a class of them."""

    kind: ClassVar[str]
    """The `kind` of its problem files."""

    @property
    @abstractmethod
    def covers(self) -> Coverage: ...

    @property
    @abstractmethod
    def error_norm(self) -> Norm:
        """The norm in which `accuracy` is meant."""

    @property
    @abstractmethod
    def start_error(self) -> Fraction:
        """An upper bound on the error before the first step, bias included."""

    @abstractmethod
    def assumes(self) -> str:
        """The assumptions, in one line."""

    @abstractmethod
    def protocol(self) -> str:
        """The update, how samples are drawn, what k counts, the start, and what is not covered."""

    def check(self) -> None:  # noqa: B027
        """Raise ConditionError if an assumption that every theorem needs fails."""

    @property
    def error_range(self) -> ErrorRange | None:
        return None

    @property
    def bias(self) -> Fraction:
        """An upper bound on the distance from the iterates' limit to the solution."""
        return Fraction(0)

    @property
    def solution(self) -> NDArray[np.float64] | None:
        """The point from which errors are measured, flat; None for a class."""
        return None

    def eased(self, factor: Fraction) -> Mapping[str, "Problem"]:
        """For sensitivities: by the name of an input, the problem with that input made easier by `factor`.

        The factor is a little above 1. It multiplies a gap such as "1 - discount", and divides any other
        input.
        """
        return {}
