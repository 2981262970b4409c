"""The norm sqrt(x'Px) with A'P + PA + I = 0, and the sizes of a linear problem's outcomes in it."""

from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse

from sabounds.model.errors import ConditionError
from sabounds.numeric.text import rounded
from sabounds.problems.arrays import Floats, longest_row
from sabounds.problems.features import FeatureSA
from sabounds.problems.linear_sa import LinearSA
from sabounds.problems.rounding import EPSILON, MARGIN, above

MAX_LYAPUNOV_DIMENSION = 400
"""Every plan solves the equation, for the comparison with the paper, at a cost cubic in the dimension."""

_LISTING_BUDGET = 10**7
_ILL_CONDITIONED = (
    "the norm of Theorem 2.4 is too ill-conditioned for double precision: rescale the coordinates"
)


def _dense(matrix: Any) -> Floats:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


class LyapunovNorm:
    """The norm is |Rx| for the computed Cholesky factor R, so an error in P itself does no harm.

    Floats derived here are right up to the relative `margin`.
    """

    def __init__(self, problem: LinearSA) -> None:
        size = problem.dimension
        if size > MAX_LYAPUNOV_DIMENSION:
            raise ConditionError(
                f"the constants of Theorem 2.4 are derived up to dimension {MAX_LYAPUNOV_DIMENSION}, "
                f"not {size:,}: use method best"
            )
        self.problem, self.mean = problem, _dense(problem.mean_matrix)
        unit = float(abs(self.mean).max())
        solved = linalg.solve_sylvester(self.mean.T / unit, self.mean / unit, -np.eye(size)) / unit
        self.P = (solved + solved.T) / 2
        try:
            self.root = linalg.cholesky(self.P)
        except (linalg.LinAlgError, ValueError):
            raise ConditionError(_ILL_CONDITIONED) from None
        self.inverse = linalg.solve_triangular(self.root, np.eye(size))
        stretches = linalg.svdvals(self.root)
        self.p_max, self.p_min = float(stretches[0] ** 2), float(stretches[-1] ** 2)
        self.beta = rounded(0.5 / np.linalg.norm(self.root @ self.mean, 2) ** 2, 12)

        skew = float(stretches[0] / stretches[-1])
        self.margin = MARGIN + 8 * size * EPSILON * skew**2
        self.slack = skew * (
            problem.mean_rounding[0] + 8 * size * EPSILON * skew * float(np.linalg.norm(self.mean))
        )
        """A bound, in this norm, on the rounding in the transformed mean matrix."""
        # 1 - gamma^2 is found directly, so that a small gap keeps its digits.
        step = float(self.beta) * self.root @ self.mean @ self.inverse
        loss = min(1.0, float(np.linalg.eigvalsh(-step - step.T - step.T @ step)[0]))
        loss -= 4 * float(self.beta) * self.slack
        self.gap = float(loss / (1 + np.sqrt(1 - loss)))
        if self.gap <= 0 or self.margin > 0.1:
            raise ConditionError(_ILL_CONDITIONED)

    def __call__(self, x: Floats) -> Fraction:
        """An upper bound on |x|_P."""
        return above(linalg.norm(self.root @ x), self.margin)

    @cached_property
    def lists_outcomes(self) -> bool:
        problem = self.problem
        if not isinstance(problem, FeatureSA):
            return True
        count = problem.mdp.outcomes if hasattr(problem, "mdp") else len(problem.probabilities)
        return bool(count * max(5, problem.dimension) ** 3 <= _LISTING_BUDGET)

    @cached_property
    def _outcomes(self) -> tuple[Floats, Floats]:
        possible = self.problem.probabilities > 0
        return self.problem.matrices[possible], self.problem.vectors[possible]

    @cached_property
    def has_fixed_matrix(self) -> bool:
        """Whether the user gave one matrix for all outcomes, so that the noise is additive."""
        return not isinstance(self.problem, FeatureSA) and bool(
            (self._outcomes[0] == self._outcomes[0][0]).all()
        )

    @cached_property
    def noise(self) -> tuple[float, float]:
        """Upper bounds on |A(y) - A|_P and on |b(y) - b|_P."""
        problem, root = self.problem, self.root
        if self.lists_outcomes:
            matrices, vectors = self._outcomes
            matrix = np.linalg.norm(root @ (matrices - self.mean) @ self.inverse, 2, axis=(1, 2)).max()
            vector = longest_row((vectors - problem.mean_vector) @ root.T)
        else:
            assert isinstance(problem, FeatureSA)
            centre = self.mean + problem.mean_update.penalty * np.eye(problem.dimension)
            matrix, vector = self._feature_sizes(root.T, self.inverse)
            matrix += np.linalg.norm(root @ centre @ self.inverse, 2)
            vector += float(np.linalg.norm(root @ problem.mean_vector))
        return float(matrix) + self.slack, vector + self.p_max**0.5 * problem.mean_rounding[1]

    @cached_property
    def sizes(self) -> tuple[float, float]:
        """A_max and b_max, in l2."""
        if self.lists_outcomes:
            matrices, vectors = self._outcomes
            return float(np.linalg.norm(matrices, 2, axis=(1, 2)).max()), longest_row(vectors)
        assert isinstance(self.problem, FeatureSA)
        matrix, vector = self._feature_sizes(*[np.eye(self.problem.dimension)] * 2)
        return matrix + self.problem.mean_update.penalty, vector

    def _feature_sizes(self, left: Floats, right: Floats) -> tuple[float, float]:
        """Bounds on |phi left| |(discount phi_next - phi) right| and on |reward phi left|."""
        assert isinstance(self.problem, FeatureSA)
        update = self.problem.mean_update
        lengths, duals = (np.linalg.norm(update.features @ side, axis=1) for side in (left, right))
        matrix = lengths * (duals + update.discount * duals.max())
        return float(matrix.max()), float(lengths.max()) * update.largest_reward
