"""Linear stochastic approximation on one model, in coordinates where its mean steps contract in l2."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from sabounds.bounds.known_model.flow import Flow
from sabounds.bounds.known_model.packing import Packing
from sabounds.model.mdp import Floats

Needs: TypeAlias = Callable[[int, Floats], Floats]
"""From a block's number and the widths of the forms in it: the sources' weights, then the noise's size."""


@dataclass(frozen=True, kw_only=True, eq=False)
class LinearModel(ABC):
    """The error moves by the rate times `matrix @ e` plus noise, and the user's error is `output @ e`.

    |I + a matrix| <= 1 - a `forgetting` (1 - a `curvature`). The centred noise is at most `offset` +
    `slope` |e|. `tolerance` bounds the error of the computed solution, and |output| <= 1.
    """

    matrix: Floats
    forgetting: float
    curvature: float
    start: Floats
    tolerance: float
    offset: float
    slope: float
    output: Floats

    @cached_property
    def flow(self) -> Flow:
        size = len(self.matrix)
        return Flow(self.matrix, float(np.linalg.norm(self.matrix, 2)), Packing(size, np.arange(size)))

    @property
    @abstractmethod
    def sources(self) -> Floats:
        """Positive semidefinite matrices, a mixture of which bounds the noise's second moment."""

    @property
    @abstractmethod
    def quadratics(self) -> Floats:
        """Positive semidefinite matrices; the last is the identity."""

    @cached_property
    def forms(self) -> Floats:
        """The same, as rows that measure a packed covariance."""
        return self.flow.packing.operator(self.quadratics).reshape(len(self.quadratics), -1)

    @cached_property
    def form_sizes(self) -> Floats:
        """Each form's root is at most this times the norm."""
        return np.sqrt(np.linalg.eigvalsh(self.quadratics)[:, -1].clip(min=0))

    @abstractmethod
    def needs(self, path: Floats, slack: Floats) -> Needs:
        """For blocks in which the mean is within `slack` of the chord between two rows of `path`."""


@dataclass(frozen=True, kw_only=True, eq=False)
class FeatureModel(LinearModel):
    """Row g is drawn with probability `weights[g]`, and then one of its outcomes y with `chances[y]`.

    The random part of the direction is `features[g]` times `residuals[y] + slopes[y] @ e`.
    """

    features: Floats
    weights: Floats
    first_outcome: Any
    chances: Floats
    residuals: Floats
    slopes: Floats

    @cached_property
    def sources(self) -> Floats:
        return self.weights[:, None, None] * self.features[:, :, None] * self.features[:, None, :]

    @cached_property
    def _average(self) -> Any:
        count = len(self.chances)
        return sparse.csr_array((self.chances, np.arange(count), np.append(self.first_outcome, count)))

    @cached_property
    def quadratics(self) -> Floats:
        squares = (self.slopes[:, :, None] * self.slopes[:, None, :]).reshape(len(self.slopes), -1)
        return np.vstack([self._average @ squares, np.eye(len(self.matrix)).ravel()]).reshape(
            -1, *self.matrix.shape
        )

    def needs(self, path: Floats, slack: Floats) -> Needs:
        errors = self.residuals[:, None] + self.slopes @ path.T
        roots = np.sqrt(self._average @ errors**2).T
        sizes = np.maximum.reduceat(abs(errors), self.first_outcome).T
        roots, sizes = (np.maximum(values[:-1], values[1:]) for values in (roots, sizes))
        lengths, form_sizes = np.linalg.norm(self.features, axis=1), self.form_sizes[:-1]
        steepest = np.maximum.reduceat(np.linalg.norm(self.slopes, axis=1), self.first_outcome)
        peaks = 1 / np.sqrt(np.minimum.reduceat(self.chances, self.first_outcome))

        def need(index: int, widths: Floats) -> Floats:
            added = widths[:-1] + slack[index] * form_sizes
            root = roots[index] + added
            size = sizes[index] + np.minimum(peaks * added, steepest * (widths[-1] + slack[index]))
            return np.append(root, (lengths * size).max() + (self.weights * lengths) @ root)

        return need


@dataclass(frozen=True, kw_only=True, eq=False)
class MatrixModel(LinearModel):
    """The noise is d + B e for a random vector d and matrix B, of which only two moments are kept.

    `moments` stacks bounds on E d d' and E B B'.
    """

    moments: Floats

    @property
    def sources(self) -> Floats:
        return self.moments

    @cached_property
    def quadratics(self) -> Floats:
        return np.eye(len(self.matrix))[None]

    def needs(self, path: Floats, slack: Floats) -> Needs:
        norms = np.linalg.norm(path, axis=1)
        centres = np.maximum(norms[:-1], norms[1:]) + slack
        constant, growing = np.sqrt(self.moments.trace(axis1=1, axis2=2)) + 1e-30

        def need(index: int, widths: Floats) -> Floats:
            error = centres[index] + widths[0] + 1e-30
            total = constant + growing * error
            return np.array(
                [
                    np.sqrt(total / constant),
                    np.sqrt(total * error / growing),
                    self.offset + self.slope * error,
                ]
            )

        return need
