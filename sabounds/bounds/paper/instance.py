"""One of the paper's theorems applied to given assumptions, in the theorem's own units."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from sabounds.model.assumptions import AdditiveNoise, MultiplicativeNoise
from sabounds.model.promise import Promise
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import BALL, Arithmetic, Number, ball_precision, natural_log

if TYPE_CHECKING:
    from sabounds.numeric.evaluate import Scope
    from sabounds.theory.parts import Variant
    from sabounds.theory.theorem import Theorem

Noise = TypeVar("Noise", AdditiveNoise, MultiplicativeNoise)


@dataclass(frozen=True)
class Statements:
    """Bounds on the squared error that one theorem states, each by its name and its source in words.

    Each holds on an event of its own, so any one of them proves a radius.
    """

    theorem: "Theorem"
    sources: Mapping[str, str]

    def least(self, scope: "Scope") -> tuple[Number, str]:
        """The least finite bound and its name. Raises OverflowError if there is none."""
        values = [(value, name) for name in self.sources if (value := scope.number(name)).is_finite()]
        if not values:
            raise OverflowError("no statement is finite")
        return min(values, key=lambda entry: entry[0].upper())


@dataclass(frozen=True)
class Floor:
    """What every bound at step k is at least, whatever the free parameters.

    It is at least `noise` a_k, and at least `start` exp(-gap a_0 k). The condition on the stepsize
    implies a_0 <= `first_rate`.
    """

    noise: Fraction
    start: Fraction
    first_rate: Fraction


@dataclass(frozen=True)
class Instance(ABC, Generic[Noise]):
    """All values are Arb balls, whose range has no limit. SymPy is imported only when one is needed."""

    given: Noise
    variant: "Variant"

    condition: ClassVar[str]
    """The name of the condition on the stepsize."""
    drift: ClassVar[str]
    """The paper's name for 2 (1 - gamma_tilde)."""
    schedules: ClassVar[str]
    rising: ClassVar[tuple[str, ...]]
    """With these constants held fixed, the maximal bounds fall with k; and they rise with these."""

    @property
    def gap(self) -> Fraction:
        return 1 - self.given.contraction

    @property
    def growth(self) -> Fraction:
        """Where this is positive, the bootstrap has ceil(2 alpha growth) + 1 stages."""
        return Fraction(0)

    @property
    def free_start(self) -> Fraction | None:
        """A first guess at e0, if it can pay to overstate the initial error."""
        return None

    @property
    def first_stepsize(self) -> tuple[float, float]:
        """Where the search starts: log(alpha gap - 1) and log(h / h_min)."""
        return 0.0, 0.5

    @property
    def best_mu(self) -> Fraction | None:
        """The Moreau parameter, if it needs no search."""
        return None

    @abstractmethod
    def covers(self, z: Fraction) -> bool: ...

    def check(self) -> None:
        """Raise ConditionError if no stepsize meets the theorem's hypotheses."""

    @abstractmethod
    def noise_inputs(self) -> dict[str, Any]: ...

    @abstractmethod
    def pointwise(self, *, whole_path: bool) -> Statements:
        """Bounds at step k that hold from K on: those that suit K = k, or K = 0 if `whole_path`."""

    @abstractmethod
    def supremum(self, *, unending: bool, z: Fraction) -> Statements:
        """Bounds that hold at all steps from K to H."""

    @abstractmethod
    def floor(self, delta: Fraction) -> Floor: ...

    def sure_bound(self, scope: "Scope") -> Number:
        """A bound on the squared error that holds on every path up to the scope's step."""
        return BALL.number(math.inf)

    def statements(self, promise: Promise, z: Fraction) -> Statements:
        if promise.anytime:
            return self.supremum(unending=promise.horizon is None, z=z)
        return self.pointwise(whole_path=False)

    def precision(self, stepsize: Stepsize | None = None) -> AbstractContextManager[Arithmetic]:
        """Enough bits for the differences 1 - gamma_tilde, alpha D0 - 2 and 1 - z."""
        small = [self.gap, *((stepsize.alpha * self.gap - 1, 1 - stepsize.z) if stepsize else ())]
        lost = sum(max(0, part.denominator.bit_length() - part.numerator.bit_length()) for part in small)
        return ball_precision(128 + 2 * lost)

    def smoothing(self, r: Any) -> dict[str, Any]:
        """L, l_cs and u_cs of the l_r smoothing norm."""
        from sabounds.theory.tables import norm_inputs, norm_table

        table = norm_table().at(BALL, r=r, **norm_inputs(self.given.norm))
        return {name: table[name] for name in ("L", "l_cs", "u_cs")}


def time_inputs(steps: Any, promise: Promise) -> dict[str, Any]:
    """The inputs that say when, and how surely, the bound holds."""
    inputs = {"k": steps, "K": steps, "delta": promise.delta}
    if promise.anytime:
        inputs |= {"span": math.inf} if promise.horizon is None else {"H": promise.horizon}
    return inputs


def confidence(delta: Fraction) -> Fraction:
    """log(1 / delta), to the accuracy of a float."""
    return Fraction(max(0.0, -natural_log(delta)))


def log_of(ball: Number) -> float:
    """The logarithm of a positive ball's midpoint, whatever its size; -inf for 0."""
    return float(ball.mid().log()) if ball.mid() > 0 else -math.inf
