"""What a moment recursion provides: one quadratic inequality per step. Proofs: docs/proofs/mean-square.md.

A recursion follows a number Z that bounds a moment, and its square V. All of them live in one arithmetic.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from typing import ClassVar, NamedTuple, TypeAlias

from sabounds.model.moment_assumptions import MomentAssumptions
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import Arithmetic, Number
from sabounds.numeric.step_sums import Rates

Lag: TypeAlias = int | None
"""How many steps back the noise is conditioned; None stands for its almost-sure bound."""


class Drift(NamedTuple):
    """V' <= V - a D (pull V - constant - 2 linear Z - square V), for the worst D in [slowest, fastest]."""

    pull: Number
    constant: Number
    linear: Number
    square: Number

    def linearised(self, level: Number) -> tuple[Number, Number]:
        """(net, push) with V' <= V - a D (net V - push), from 2 Z <= level + V / level."""
        return self.pull - self.square - self.linear / level, self.constant + self.linear * level

    def gain(self, root: Number) -> Number:
        """The terms that raise V = root^2, relative to V."""
        return (self.constant / root + 2 * self.linear) / root + self.square


class Recursion(ABC):
    """The constants of a problem in one arithmetic, for the moment of order `order` >= 2."""

    falls_with_rate: ClassVar[bool]
    """Whether, at later steps, the terms of a `Drift` that raise V shrink in proportion to the rate."""

    lags: Sequence[Lag]
    least_noise: Number
    """At most constant / rate in every `Drift`."""

    def __init__(
        self, given: MomentAssumptions, stepsize: Stepsize, order: Fraction, arithmetic: Arithmetic
    ) -> None:
        number = arithmetic.number
        self.given, self.arithmetic, self.order = given, arithmetic, number(order)
        self.rates = Rates(arithmetic, stepsize.alpha, stepsize.h, stepsize.z)
        self.slowest, self.fastest = number(given.slowest), number(given.fastest)
        self.lower, self.smoothness = number(given.lower_ratio), number(given.smoothness)
        self.step = number(given.step_offset), number(given.step_slope)
        # Both terms of the gap are formed without cancellation: a contraction may be 1 - 1e-15.
        surplus = arithmetic.expm1(arithmetic.log(number(given.components)) / self.order)
        feedback = given.contraction * given.upper_ratio / given.lower_ratio
        self.upper = number(given.upper_ratio) * (1 + surplus)
        self.feedback = number(feedback) * (1 + surplus)
        self.gap = number(1 - feedback) - number(feedback) * surplus

    def window(self, time: int, lag: int) -> Number:
        """A bound on the sum of the `lag` rates before any step from `time` on."""
        return lag * self.rates.at(time - lag) if lag else 0

    def fall(self, time: int, rate: Number) -> Number:
        """kappa, with a_k - a_{k+1} <= kappa a_k^2 from `time` on."""
        return self.rates.z / (rate * (self.arithmetic.number(time) + self.rates.h))

    @abstractmethod
    def drift(self, time: int, rate: Number, level: Number, lag: Lag) -> Drift | None:
        """An inequality for all steps from `time` on, if Z >= level.

        `rate` is the one at `time`. None if its conditions are not certain.
        """

    @abstractmethod
    def error(self, root: Number, rate: Number) -> Number | None:
        """The bound on the error that Z = `root` gives at this rate or a smaller one, if any."""

    @abstractmethod
    def restart(self, error: Number, rate: Number) -> Number:
        """A valid Z at a time when the error is at most `error` on every path."""
