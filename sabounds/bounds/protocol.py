"""What the planner needs from a way of bounding the error.

Stepsizes and radii here are in the user's units, and radii are not squared; a method converts with
its `view`. Searching and proving are apart: `estimate` may use any heuristic to pick the free choices of
a proof, and `replay` alone decides whether they prove the claim.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, ClassVar, Generic, Literal, TypeAlias, TypeVar

from sabounds.model.errors import ConditionError
from sabounds.model.promise import Promise, Run
from sabounds.model.stepsize import Stepsize
from sabounds.model.view import Family, View
from sabounds.numeric.arithmetic import natural_log

Guarantee: TypeAlias = Literal["certified", "proved", "statistical", "as-printed"]
Choices: TypeAlias = Mapping[str, Any]
"""The free choices of a proof, as strict JSON. Saved plans hold them, so their layout is a file format."""

Assumptions = TypeVar("Assumptions")


@dataclass(frozen=True)
class Estimate:
    """A radius that `replay` is expected to accept with these choices, as it is any larger one."""

    radius: Fraction
    choices: Choices
    source: str
    """The theorem used, in a few words: "self-consistent envelope", "Corollary 2.1.1"."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Proposal:
    """A starting point for the tuner. If `tuned`, the stepsize is final and is printed as it is."""

    stepsize: Stepsize
    steps: int
    tuned: bool = False


@dataclass(frozen=True)
class Envelope:
    """Radii that hold at all steps at once: `radii[j]` from step `cuts[j]` to `cuts[j + 1]`, inclusive."""

    cuts: Sequence[int]
    radii: Sequence[Fraction]


@dataclass(frozen=True)
class Effort:
    """How hard the planner searches."""

    evaluations: int = 120
    """Of `excess`, in tuning one start."""
    resolution: float = 1e-5
    """Relative, of a step count."""
    most_digits: int = 1000
    """Step counts are sought up to this many digits, or twice as many as the proposal has."""


@dataclass(frozen=True)
class Method(ABC, Generic[Assumptions]):
    """One way to bound the error, for views whose assumptions have the type `accepts`."""

    view: View[Assumptions] = field(repr=False)

    name: ClassVar[str]
    """The `method` of answers and saved plans; it never changes."""
    family: ClassVar[Family]
    accepts: ClassVar[type]
    tightens_paper: ClassVar[bool] = False
    """A sharp method that also reads the views meant for the paper's theorems."""
    margin: ClassVar[float | None] = None
    """None if `replay` works in Arb; otherwise the relative margin that its floats must clear."""

    @property
    def effort(self) -> Effort:
        return Effort()

    @abstractmethod
    def supports(self, promise: Promise) -> bool:
        """Whether the method makes this kind of promise for its view."""

    @abstractmethod
    def estimate(self, run: Run) -> Estimate:
        """The least radius found, the same on every call.

        Raises ConditionError, naming the condition and the nearest stepsize that meets it, or
        UnreachableError if there is no finite radius.
        """

    @abstractmethod
    def replay(self, run: Run, radius: Fraction, choices: Choices) -> bool:
        """Whether the choices prove the radius, all conditions included, without searching.

        The choices may come from an altered file: nothing in them is trusted. Malformed ones may raise
        LookupError, TypeError, ValueError or ArithmeticError, which counts as False.
        """

    @abstractmethod
    def proposals(self, promise: Promise, accuracy: Fraction | None, steps: int | None) -> Sequence[Proposal]:
        """Starts for reaching `accuracy` in few steps, or for the best use of `steps`. One is None."""

    def excess(self, run: Run, accuracy: Fraction) -> float:
        """About log(radius / accuracy), and at most 0 where `accuracy` is met: what searches minimise.

        Override it where this is cheaper than `estimate`.
        """
        return natural_log(self.estimate(run).radius) - natural_log(accuracy)

    def least_radius(self, run: Run) -> Fraction:
        """A cheap lower bound on the estimate's radius, which lets `best` skip a method that cannot win."""
        return Fraction(0)

    def least_tuned_radius(self, promise: Promise, steps: int) -> Fraction:
        """As `least_radius`, for whatever stepsize `proposals` finds."""
        return Fraction(0)

    def envelope(self, run: Run) -> Envelope:
        """Radii that hold for all k <= run.steps at once, with probability at least 1 - delta."""
        raise ConditionError(f"the method {self.name} gives no envelope")
