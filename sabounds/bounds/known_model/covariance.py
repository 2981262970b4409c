"""A bound on the covariance of the propagated noise, through the blocks and inside them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sabounds.bounds.known_model.flow import Flow
from sabounds.bounds.known_model.packing import flushed
from sabounds.model.mdp import Floats

_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class Response:
    """The solutions S of A S + S A' + level A S A' + Z = 0, for Z a nonnegative mixture of `sources`.

    `sources` stacks positive semidefinite matrices; None stands for one unit diagonal entry each. A row of
    `forms`, times a packed and flattened covariance V, is trace(W V) for a positive semidefinite W.
    """

    flow: Flow
    level: float
    sources: Floats | None
    forms: Any

    @cached_property
    def _own(self) -> Floats:
        """The noise of an entry that nothing reads stays there."""
        pull = -self.flow.packing.operator(self.flow.matrix)[:, -1]
        return np.divide(1, pull * (2 - self.level * pull), out=np.zeros_like(pull), where=pull > 0)

    @cached_property
    def _slices(self) -> Floats:
        """S for each source whose noise spreads."""
        packing, sources = self.flow.packing, self.sources
        identity = np.eye(packing.size)
        if sources is None:
            sources = identity[packing.read, :, None] * identity[packing.read, None, :]
        total = self.level * packing.covariance(sources)
        power = packing.operator(identity + self.level * self.flow.matrix)
        while abs(power).sum() > 1e-10:
            total += packing.propagate(power, total)
            power = packing.multiply(power, power)
        return total.reshape(len(total), -1)

    @cached_property
    def _gains(self) -> Floats:
        packing = self.flow.packing
        width = packing.shape[1]
        gains = self.forms[:, width - 1 :: width].toarray() * self._own
        gains[:, packing.read] = self.forms @ self._slices.T
        return gains.clip(min=0)

    def solve(self, weights: Floats) -> Floats:
        """The packed S for each row of weights."""
        packing = self.flow.packing
        if self.sources is not None:
            return (weights @ self._slices).reshape(-1, *packing.shape)
        solved = (weights[:, packing.read] @ self._slices).reshape(-1, *packing.shape)
        solved[..., -1] += weights * self._own
        return solved

    def measure(self, weights: Floats) -> Floats:
        """The forms at S."""
        return self._gains @ weights if self.sources is None else self.forms @ (weights @ self._slices)


class Covariance:
    """The bound S(noise) - rises + falls, where the last two are what remains of past changes of the noise.

    Both only shrink within a block, which bounds the covariance at the times in between.
    """

    def __init__(self, response: Response, sources: int) -> None:
        self._response, self._noise, self._packing = response, np.zeros(sources), response.flow.packing
        self._changes = np.zeros((2, *self._packing.shape))

    @property
    def _slack(self) -> float:
        return _ROUNDING * float(self._changes[..., -1].sum())

    def enter(self, product: Floats) -> None:
        self._product = product
        rises, falls = self._changes
        lag = falls - self._packing.propagate(product, rises)
        self._lag = self._response.forms @ lag.ravel() + self._slack

    def within(self, noise: Floats) -> Floats:
        """Bounds on the forms throughout the block, if `noise` bounds rate times second moment."""
        return np.maximum(self._response.measure(np.maximum(noise, self._noise)) + self._lag, 0)

    def leave(self, noise: Floats) -> None:
        change = noise - self._noise
        self._changes += self._response.solve(np.maximum([change, -change], 0))
        self._changes = flushed(self._packing.propagate(self._product, self._changes))
        self._noise = noise

    @property
    def packed(self) -> Floats:
        """The bound at the last cut."""
        rises, falls = self._changes
        slack = self._slack * self._packing.covariance(np.eye(self._packing.size))
        return self._response.solve(self._noise[None])[0] - rises + falls + slack
