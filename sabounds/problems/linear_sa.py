"""Linear stochastic approximation, x += rate (A(Y) x - b(Y)), with finitely many outcomes Y."""

from abc import abstractmethod
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from sabounds.model.errors import ConditionError
from sabounds.model.norm import Norm
from sabounds.problems.algorithm import KnownModel
from sabounds.problems.arrays import Floats, read_only
from sabounds.problems.rounding import EPSILON, above

MAX_LINEAR_DIMENSION = 1000
"""Eigenvalues and the Lyapunov equation take dense factorisations. Tabular TD needs neither."""


class LinearSA(KnownModel):
    """The mean direction is `mean_matrix @ x - mean_vector`, and errors are measured in l2.

    Every subclass also has, for its outcomes, `probabilities` (Y,), `matrices` (Y, d, d), `vectors` (Y, d)
    and `transition_matrix`, which is (Y, Y) along a trajectory and otherwise None.
    """

    @property
    @abstractmethod
    def probabilities(self) -> Floats: ...

    @property
    @abstractmethod
    def matrices(self) -> Floats: ...

    @property
    @abstractmethod
    def vectors(self) -> Floats: ...

    @property
    @abstractmethod
    def transition_matrix(self) -> Any: ...

    @property
    @abstractmethod
    def mean_matrix(self) -> Any: ...

    @property
    @abstractmethod
    def mean_vector(self) -> Floats: ...

    @property
    @abstractmethod
    def mean_rounding(self) -> tuple[float, float]:
        """Bounds, in l2, on the rounding errors in `mean_matrix` and in `mean_vector`."""

    @property
    def dimension(self) -> int:
        return self.start.size

    @property
    def error_norm(self) -> Norm:
        return Norm.l2(self.dimension)

    @cached_property
    def slowest_eigenvalue(self) -> complex:
        """The eigenvalue of the mean matrix with the largest real part."""
        eigenvalues = np.linalg.eigvals(self.mean_matrix)
        return complex(eigenvalues[eigenvalues.real.argmax()])

    def _require_hurwitz(self, remedy: str) -> None:
        slowest = self.slowest_eigenvalue
        if slowest.real < -self.matrix_slack:
            return
        value = f"{slowest.real + 0:.6g}" + (f" +- {abs(slowest.imag):.6g}i" if slowest.imag else "")
        verdict = "is not negative" if slowest.real >= 0 else "cannot be told from 0 in double precision"
        raise ConditionError(
            f"the mean matrix is not Hurwitz: it has the eigenvalue {value}, whose real part {verdict}; "
            f"{remedy}"
        )

    @cached_property
    def matrix_slack(self) -> float:
        """The rounding in the mean matrix, and the backward error of a factorisation of it."""
        size = float(np.linalg.norm(self.mean_matrix))
        return self.mean_rounding[0] + (self.dimension + 2) * EPSILON * size

    def _solve(self) -> tuple[Floats, Fraction]:
        matrix, vector = self.mean_matrix, self.mean_vector
        least = np.linalg.svd(matrix, compute_uv=False)[-1] - self.matrix_slack
        if least <= 0:
            raise ConditionError(
                "the mean matrix is singular to double precision, so there is no unique solution: "
                "rescale the coordinates, or remove redundant ones"
            )
        point = np.linalg.solve(matrix, vector)
        residual = np.linalg.norm(matrix @ point - vector) + self.mean_rounding[1]
        residual += self.matrix_slack * np.linalg.norm(point) + EPSILON * np.linalg.norm(vector)
        return read_only(point + 0.0), above(residual / least)
