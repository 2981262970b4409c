"""What a bound needs from the norm: a few deterministic sequences, and the radii that they imply."""

from abc import ABC, abstractmethod
from typing import TypeAlias

from sabounds.bounds.sharp.span import Span
from sabounds.numeric.arithmetic import Arithmetic, Number

State: TypeAlias = tuple[Number, ...]
"""The sequences at one time, or bounds on them throughout a block. The first is r, the start's remainder."""


class Geometry(ABC):
    """A `level` L stands for the failure probability exp(-L). With `fine`, a radius may cost more time."""

    arithmetic: Arithmetic
    log_functionals: Number
    """With `distortion`: E exp(t |W|) <= functionals exp((t distortion s)^2 / 2) for the averaged noise."""
    distortion: Number

    @abstractmethod
    def start(self, error: Number) -> State:
        """Scaled sequences for an error known to be at most `error`."""

    @abstractmethod
    def step(self, state: State, span: Span, noise: Number) -> tuple[State, State]:
        """The scaled sequences at the block's end, and plain bounds on them throughout it."""

    @abstractmethod
    def plain(self, state: State, rate: Number) -> State:
        """Scaled sequences as plain ones, at a time with this rate."""

    @abstractmethod
    def radius(self, plain: State, level: Number) -> Number:
        """Exceeded at one time with probability at most exp(-level)."""

    @abstractmethod
    def block_radius(self, top: State, span: Span, level: Number, fine: bool) -> Number:
        """Exceeded anywhere in the block with probability at most exp(-level)."""

    @abstractmethod
    def moment(self, plain: State, order: Number) -> Number:
        """A bound on the L^order norm of the error, for order >= 2, given that the noise has a sure size."""

    @abstractmethod
    def fed_back_moment(self, plain: State, order: Number) -> Number:
        """The same, given only the L^order norm of the noise (section M)."""


def variance_top(span: Span, gap: Number, before: Number, after: Number, source: Number) -> Number:
    """A plain bound throughout the block on a variance whose scaled values at its ends are given."""
    arithmetic = span.arithmetic
    settled = source / (gap * (2 - gap * span.first))
    return span.first * arithmetic.maximum(before, arithmetic.minimum(after, settled))
