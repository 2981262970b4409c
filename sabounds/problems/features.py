"""Linear updates along a feature vector, which TD and ridge regression share."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from sabounds.model.errors import ConditionError, InputError
from sabounds.problems.arrays import Floats, Indices, finite_array, read_only
from sabounds.problems.linear_sa import MAX_LINEAR_DIMENSION, LinearSA
from sabounds.problems.rounding import EPSILON, above

MAX_DENSE_ENTRIES = 5 * 10**7
"""The limit on arrays that spell out one matrix or vector per outcome."""

_DEPENDENT = 1e-7
"""A unit column this close to the span of the others leaves the mean matrix singular in doubles."""


@dataclass(frozen=True, kw_only=True, eq=False)
class FeatureUpdates:
    """With probability `probabilities[y]`, the iterate moves by the rate times

        phi (rewards[y] + discount phi_next' x - phi' x) - penalty x,

    where phi is `features[rows[y]]`, and phi_next is `features[next_rows[y]]`, or 0 if that index is -1.
    `features` is dense, or a sparse identity for tabular TD.
    """

    features: Any
    rows: Indices
    next_rows: Indices
    rewards: Floats
    probabilities: Floats
    discount: float = 0.0
    penalty: float = 0.0

    def factors(self, outcomes: slice = slice(None)) -> tuple[Floats, Floats]:
        """Dense rows phi and c = discount phi_next - phi, so that A = phi c' - penalty I."""
        following = self.next_rows[outcomes]
        limit_entries(following.size * self.features.shape[1])
        phi, phi_next = (self.features[index] for index in (self.rows[outcomes], following.clip(min=0)))
        if sparse.issparse(phi):
            phi, phi_next = phi.toarray(), phi_next.toarray()
        return phi, self.discount * (following >= 0)[:, None] * phi_next - phi


@dataclass(frozen=True, kw_only=True, eq=False)
class MeanUpdate:
    """The same updates averaged given the row, which stays small however many outcomes there are.

    `continuation[row, next_row]` is dense or sparse. `terms` bounds the length of the sums behind it.
    """

    features: Any
    row_probabilities: Floats
    continuation: Any
    rewards: Floats
    largest_reward: float
    terms: int
    discount: float = 0.0
    penalty: float = 0.0

    def matrix(self) -> Any:
        weights = sparse.diags_array(self.row_probabilities)
        if sparse.issparse(self.features):
            return sparse.csr_array(self.discount * (weights @ self.continuation) - weights)
        slopes = self.discount * (self.continuation @ self.features) - self.features
        return read_only(self.features.T @ (weights @ slopes) - self.penalty * np.eye(slopes.shape[1]))

    def vector(self) -> Floats:
        return read_only(-(self.features.T @ (self.row_probabilities * self.rewards)))

    def rounding(self) -> tuple[float, float]:
        relative = (2 * self.features.shape[0] + self.terms + 64) * EPSILON
        sizes = np.sqrt((self.features**2).sum(axis=1))
        weighted = self.row_probabilities * sizes
        matrix = weighted @ (sizes + self.discount * (self.continuation @ sizes)) + self.penalty
        return relative * float(matrix), relative * float(weighted.sum()) * self.largest_reward


class FeatureSA(LinearSA):
    """Linear stochastic approximation whose outcomes are `updates`."""

    @property
    @abstractmethod
    def updates(self) -> FeatureUpdates: ...

    @property
    @abstractmethod
    def mean_update(self) -> MeanUpdate: ...

    @property
    def probabilities(self) -> Floats:
        return self.updates.probabilities

    @cached_property
    def matrices(self) -> Floats:
        limit_entries(self.probabilities.size * self.dimension**2)
        phi, slope = self.updates.factors()
        return read_only(phi[:, :, None] * slope[:, None, :] - self.updates.penalty * np.eye(self.dimension))

    @cached_property
    def vectors(self) -> Floats:
        return read_only(-self.updates.rewards[:, None] * self.updates.factors()[0])

    @cached_property
    def mean_matrix(self) -> Any:
        return self.mean_update.matrix()

    @cached_property
    def mean_vector(self) -> Floats:
        return self.mean_update.vector()

    @cached_property
    def mean_rounding(self) -> tuple[float, float]:
        return self.mean_update.rounding()

    @cached_property
    def feature_norm(self) -> Fraction:
        """A bound on the l2 norm of every feature vector."""
        features = self.mean_update.features
        return Fraction(1) if sparse.issparse(features) else above(np.linalg.norm(features, axis=1).max())


def read_features(value: object) -> Floats:
    """The matrix with one row per sample or state. A flat list is a single feature."""
    shape: tuple[int, ...] = getattr(value, "shape", ())
    if len(shape) == 2:
        _limit_columns(shape[1])
    given = finite_array("features", value)
    if given.ndim not in (1, 2):
        raise InputError(f"features has shape {given.shape}, but must be a table with one column per feature")
    features = given.reshape(len(given), -1)
    _limit_columns(features.shape[1])
    return features


def require_independent(features: Floats, remedy: str, columns: Sequence[str] | None = None) -> None:
    """Raise ConditionError naming the first column that the earlier ones span."""
    lengths = np.linalg.norm(features, axis=0)
    heights = np.zeros(len(lengths))
    diagonal = np.diagonal(np.linalg.qr(features / np.where(lengths > 0, lengths, 1), mode="r"))
    heights[: diagonal.size] = abs(diagonal)
    if heights.min() < _DEPENDENT:
        column = int((heights < _DEPENDENT).argmax())
        fault = "a combination of the columns before it" if lengths[column] else "zero"
        name = "counted from 0" if columns is None else repr(columns[column][:40])
        raise ConditionError(
            f"the features are linearly dependent: column {column} ({name}) is {fault} on the rows that are "
            f"sampled; {remedy}"
        )


def _limit_columns(count: int) -> None:
    if count > MAX_LINEAR_DIMENSION:
        raise InputError(f"there are {count:,} features, past the limit of {MAX_LINEAR_DIMENSION:,}")


def limit_entries(count: int) -> None:
    if count > MAX_DENSE_ENTRIES:
        raise InputError(
            f"listing every outcome takes {count:,} numbers, past the limit of {MAX_DENSE_ENTRIES:,}: "
            "use a smaller model or fewer features"
        )
