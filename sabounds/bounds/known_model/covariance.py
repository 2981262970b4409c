"""A bound on the covariance of the propagated noise, through the blocks and inside them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sabounds.bounds.known_model.flow import flushed
from sabounds.model.mdp import Floats

_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class Response:
    """The solutions S of A S + S A' + level A S A' + Z = 0, for Z a nonnegative mixture of `sources`.

    `sources` stacks positive semidefinite matrices; None stands for one unit diagonal entry each. A row of
    `forms` is a flattened matrix W, which measures a covariance V by trace(W V).
    """

    matrix: Floats
    level: float
    sources: Floats | None
    forms: Any

    @cached_property
    def _coupled(self) -> Any:
        """The sources whose noise may spread. Nothing reads a suboptimal pair, so its noise stays there."""
        if self.sources is not None:
            return np.ones(len(self.sources), dtype=bool)
        return np.count_nonzero(self.matrix, axis=0) > 1

    @cached_property
    def _own(self) -> Floats:
        pull = -self.matrix.diagonal()
        return np.where(self._coupled, 0, 1 / (pull * (2 - self.level * pull)))

    @cached_property
    def _slices(self) -> Floats:
        identity = np.eye(len(self.matrix))
        units = identity[self._coupled] if self.sources is None else None
        total = self.level * (self.sources if units is None else units[:, :, None] * units[:, None, :])
        power = identity + self.level * self.matrix
        while abs(power).sum() > 1e-10:
            total += power @ total @ power.T
            power = flushed(power @ power)
        return total.reshape(-1, identity.size)

    @cached_property
    def _gains(self) -> Floats:
        size = len(self.matrix)
        gains = self.forms[:, :: size + 1].toarray() * self._own
        gains[:, self._coupled] = self.forms @ self._slices.T
        return gains.clip(min=0)

    def solve(self, weights: Floats) -> Floats:
        """S for each row of weights."""
        size, flat = len(self.matrix), weights[:, self._coupled] @ self._slices
        if self.sources is None:
            flat[:, :: size + 1] += weights * self._own
        return flat.reshape(-1, size, size)

    def measure(self, weights: Floats) -> Floats:
        """The forms at S."""
        return self._gains @ weights if self.sources is None else self.forms @ (weights @ self._slices)


class Covariance:
    """The bound S(noise) - rises + falls, where the last two are what remains of past changes of the noise.

    Both only shrink within a block, which bounds the covariance at the times in between.
    """

    def __init__(self, response: Response, sources: int) -> None:
        self._response, self._noise = response, np.zeros(sources)
        self._changes = np.zeros((2, *response.matrix.shape))

    def enter(self, product: Floats) -> None:
        self._product = product
        rises, falls = self._changes
        lag = falls - product @ rises @ product.T
        self._lag = self._response.forms @ lag.ravel()
        self._lag += _ROUNDING * (falls.trace() + rises.trace())

    def within(self, noise: Floats) -> Floats:
        """Bounds on the forms throughout the block, if `noise` bounds rate times second moment."""
        return np.maximum(self._response.measure(np.maximum(noise, self._noise)) + self._lag, 0)

    def leave(self, noise: Floats) -> None:
        change = noise - self._noise
        self._changes += self._response.solve(np.maximum([change, -change], 0))
        self._changes = flushed(self._product @ self._changes @ self._product.T)
        self._noise = noise

    @property
    def matrix(self) -> Floats:
        rises, falls = self._changes
        slack = _ROUNDING * (falls.trace() + rises.trace()) * np.eye(len(rises))
        return self._response.solve(self._noise[None])[0] - rises + falls + slack
