"""An algorithm that moves entries of a table towards sampled targets, on one model."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from sabounds.bounds.known_model.flow import Flow
from sabounds.bounds.known_model.packing import Packing
from sabounds.model.mdp import Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class Maximum:
    """Q-learning's targets: state s owns the entries from `first[s]`, and `optimal[s]` is the best one."""

    first: Any
    optimal: Any
    gaps: Floats
    idle: Any
    """Whether an entry stays at 0 on every path, as in an absorbing state without reward."""

    @cached_property
    def rival(self) -> Any:
        """For each entry, the optimal entry of its state."""
        return np.repeat(self.optimal, np.diff(self.first, append=len(self.gaps)))


@dataclass(frozen=True, kw_only=True, eq=False)
class TableModel:
    """Entry i is updated with probability `speeds[i]`, and then sees one of its outcomes y.

    Its outcomes start at `first_outcome[i]` and have the conditional law `chances`. With e the error, it
    moves by the rate times `residuals[y] + targets[y] @ e - e[i]`; `targets` is sparse and nonnegative. With
    a `maximum`, the targets name optimal entries and stand for the best entries of those states.
    """

    speeds: Floats
    first_outcome: Any
    chances: Floats
    residuals: Floats
    targets: Any
    start: Floats
    """The first error."""
    tolerance: float
    """A bound on the error of the solution from which `start`, `residuals` and the gaps were computed."""
    synchronous: bool = False
    euclidean: bool = False
    """Whether the error is measured in l2, not in the sup norm."""
    span: float = np.inf
    """The length of an interval that holds every iterate and target."""
    headroom: Floats | float = np.inf
    """The distance from the solution to the top of that interval."""
    maximum: Maximum | None = None

    @property
    def size(self) -> int:
        return len(self.speeds)

    @cached_property
    def counts(self) -> Any:
        return np.diff(self.first_outcome, append=len(self.chances))

    @cached_property
    def owner(self) -> Any:
        return np.repeat(np.arange(self.size), self.counts)

    @cached_property
    def peaks(self) -> Floats:
        """No function of an entry's outcome exceeds its root mean square by more than this factor."""
        return 1 / np.sqrt(np.minimum.reduceat(self.chances, self.first_outcome))

    @cached_property
    def average(self) -> Any:
        """The sparse matrix that takes each entry's expectation over its outcomes."""
        return sparse.csr_array((self.chances, (self.owner, np.arange(len(self.chances)))))

    @cached_property
    def mean_target(self) -> Floats:
        return (self.average @ self.targets).toarray()

    @cached_property
    def contraction(self) -> float:
        return float(self.mean_target.sum(axis=1).max())

    @cached_property
    def flow(self) -> Flow:
        matrix = self.speeds[:, None] * (self.mean_target - np.eye(self.size))
        read = np.asarray(self.mean_target.any(axis=0)) | self.euclidean
        read[0 if self.maximum is None else self.maximum.optimal] = True
        size = float(max(abs(matrix).sum(axis=1).max(), self.speeds.max()))
        return Flow(matrix, size, Packing(self.size, np.flatnonzero(read)))

    @cached_property
    def inverse(self) -> Floats:
        return np.linalg.inv(self.mean_target - np.eye(self.size)) / self.speeds

    @cached_property
    def hitting(self) -> Floats:
        """[r, i] bounds entry [r, i] of every product of the I + a_k A."""
        return (self.inverse / self.inverse.diagonal()).clip(0, 1)

    @cached_property
    def reach(self) -> Floats:
        """For x >= 0, each target of entry i is at most the largest of reach[i] * x."""
        listed, reach = self.targets.tocoo(), np.zeros((self.size, self.size))
        np.maximum.at(reach, (self.owner[listed.row], listed.col), self.targets.sum(axis=1)[listed.row])
        return reach

    @cached_property
    def _target_covariances(self) -> list[tuple[Any, Floats]]:
        """For each entry, the entries that its targets read, and the covariance of their coefficients."""
        parts, targets = [], self.targets.toarray()
        for entry, (first, count) in enumerate(zip(self.first_outcome, self.counts, strict=True)):
            read = np.flatnonzero(self.mean_target[entry])
            centred = targets[first : first + count, read] - self.mean_target[entry, read]
            parts.append((read, centred.T @ (self.chances[first : first + count, None] * centred)))
        return parts

    @cached_property
    def scatter(self) -> Floats:
        """For 0 <= x <= b, the variance of entry i's target at x is at most scatter[i] @ b^2."""
        scatter = np.zeros((self.size, self.size))
        for entry, (read, covariance) in enumerate(self._target_covariances):
            scatter[entry, read] = covariance.clip(min=0).sum(axis=1)
        return scatter

    @cached_property
    def forms(self) -> Any:
        """Per entry: its square, its squared mean step, its target's variance, and its squared advantage."""
        identity = np.eye(self.size)

        def squares(rows: Floats) -> list[tuple[Any, Floats]]:
            return [(read := np.flatnonzero(row), np.outer(row[read], row[read])) for row in rows]

        parts = squares(identity) + squares(self.mean_target - identity) + self._target_covariances
        if self.maximum is not None:
            parts += squares(identity - identity[self.maximum.rival])
        packing = self.flow.packing
        places = np.concatenate([packing.places(read[:, None], read).ravel() for read, _ in parts])
        starts = np.cumsum([0] + [block.size for _, block in parts])
        values = np.concatenate([block.ravel() for _, block in parts])
        return sparse.csr_array((values, places, starts), shape=(len(parts), math.prod(packing.shape)))
