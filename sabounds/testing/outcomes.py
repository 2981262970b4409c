"""How a check ends, and how much of the false-alarm budget it may spend."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from sabounds.model.errors import SaboundsError
from sabounds.model.inputs import real
from sabounds.model.report import Report, Result
from sabounds.numeric.exact import Real
from sabounds.problems.arrays import Floats

Details: TypeAlias = tuple[tuple[str, str], ...]

SHARED_BY = 100_000
"""The calls that one `false_alarm` covers.

An equal share for each, rather than a running account, keeps a verdict the same when Hypothesis replays it.
"""


def level_of(false_alarm: Real) -> float:
    """The chance that one call may have of failing correct code."""
    return float(real("false_alarm", false_alarm, at_least=Fraction(1, 10**200), below=1)) / SHARED_BY


def brief(x: Floats) -> str:
    """An array on one line, for a message."""
    return " ".join(np.array2string(x, precision=4, threshold=24, separator=", ").split())


class CheckFailed(AssertionError):
    """The code under test is wrong. `seed` repeats the check, and `iterate` is where it failed."""

    def __init__(self, finding: str, seed: int = 0, iterate: Floats | None = None) -> None:
        super().__init__(finding)
        self.seed, self.iterate = seed, iterate

    def __str__(self) -> str:
        return f"{self.args[0]} Repeat this with seed={self.seed}."


class Inconclusive(SaboundsError):
    """The check could not have failed, or could not decide. It is no AssertionError: no fault was found."""


@dataclass(frozen=True, repr=False)
class Passed(Result):
    """What a check that passed has looked at. It is statistical evidence, not a proof."""

    summary: str
    details: Details
    seed: int

    def report(self) -> Report:
        return Report((self.summary,), (*self.details, ("seed", str(self.seed))))

    def to_dict(self) -> dict[str, Any]:
        return {"summary": self.summary, **dict(self.details), "seed": self.seed, "guarantee": "statistical"}
