"""Matrices of which only some columns and the diagonal matter.

Nothing reads a suboptimal pair, so with A actions this saves a factor A^2 in every matrix product.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sabounds.model.mdp import Floats


@dataclass(frozen=True, eq=False)
class Packing:
    """A packed matrix is the columns `read`, and then one column for the diagonal. Leading axes are stacks.

    An operator is zero elsewhere, and its last column is zero on `read`. A covariance is symmetric, and its
    last column is its whole diagonal; its other entries are never needed.
    """

    size: int
    read: Any

    @property
    def shape(self) -> tuple[int, int]:
        return self.size, len(self.read) + 1

    def covariance(self, dense: Floats) -> Floats:
        return np.concatenate([dense[..., self.read], dense.diagonal(0, -2, -1)[..., None]], axis=-1)

    def operator(self, dense: Floats) -> Floats:
        packed = self.covariance(dense)
        packed[..., self.read, -1] = 0
        return packed

    def places(self, rows: Any, columns: Any) -> Any:
        """Where a flattened covariance holds these entries. Each is read, or on the diagonal."""
        position = np.full(self.size, len(self.read))
        position[self.read] = np.arange(len(self.read))
        swap = position[columns] == len(self.read)
        return np.where(swap, columns, rows) * self.shape[1] + position[np.where(swap, rows, columns)]

    def apply(self, operator: Floats, vector: Floats) -> Floats:
        return (operator[..., :-1] @ vector[..., self.read, None])[..., 0] + operator[..., -1] * vector

    def multiply(self, first: Floats, second: Floats) -> Floats:
        return flushed(first[:, :-1] @ second[self.read] + first[:, -1:] * second)

    def propagate(self, operator: Floats, covariance: Floats) -> Floats:
        """F V F'."""
        columns, own, known = operator[:, :-1], operator[:, -1:], covariance[..., :-1]
        kept = own * known
        half = columns @ known[..., self.read, :] + kept
        diagonal = np.vecdot(half + kept, columns)[..., None] + own**2 * covariance[..., -1:]
        return np.concatenate([half @ columns[self.read].T, diagonal], axis=-1)


def flushed(array: Floats) -> Floats:
    """Without the entries whose products would be subnormal, which processors handle very slowly."""
    array[abs(array) < 1e-100] = 0
    return array
