"""Ridge regression by stochastic gradient descent."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from sabounds.model.errors import InputError
from sabounds.model.inputs import real
from sabounds.numeric.exact import Real
from sabounds.problems.algorithm import Sampling, counted, read_sampling, show
from sabounds.problems.arrays import MAX_ENTRY, Floats, finite_array, read_only, start_point
from sabounds.problems.features import (
    FeatureSA,
    FeatureUpdates,
    MeanUpdate,
    read_features,
    require_independent,
)

_REFUSED: dict[Sampling, str] = {
    "stationary": "the rows of a data set form no chain",
    "trajectory": "passes through the rows in order, shuffled or not, have no bound here",
    "synchronous": "using every row in each step is gradient descent, which has no noise",
}


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Ridge(FeatureSA):
    """SGD on the mean over rows of (target - phi'x)^2 / 2, plus penalty |x|^2 / 2.

    Each step draws one row (phi, target) uniformly, with replacement, and updates
    x += rate (phi (target - phi'x) - penalty x). There is no intercept and no scaling of columns. With n
    rows, the minimiser is that of scikit-learn's `Ridge(alpha=n * penalty, fit_intercept=False)`.
    Accuracy is the l2 distance to it.

    Parameters
    ----------
    features, targets
        Shapes (n, d) and (n,).
    penalty
        At least 0. With 0 the columns must be linearly independent.
    start
        The first iterate: one number for all entries, or d of them.
    columns
        The names of the features, for messages.

    Examples
    --------
    >>> Ridge([[1.0], [3.0]], [2.0, 6.0], penalty=3).solution.tolist()
    [1.25]
    """

    kind = "ridge"
    features: Floats
    targets: Floats
    penalty: Fraction
    sampling: Sampling
    start: Floats
    columns: tuple[str, ...] | None

    def __init__(
        self,
        features: ArrayLike,
        targets: ArrayLike,
        *,
        penalty: Real,
        sampling: str = "uniform",
        start: ArrayLike = 0,
        columns: Sequence[str] | None = None,
    ) -> None:
        table = read_features(features)
        names = None if columns is None else tuple(map(str, columns))
        if names is not None and len(names) != table.shape[1]:
            raise InputError(f"columns has {len(names)} names, but features has {table.shape[1]} columns")
        values = finite_array("targets", targets)
        if values.shape not in ((len(table),), (len(table), 1)):
            raise InputError(f"targets has shape {values.shape}, but features has {len(table):,} rows")
        vars(self).update(
            features=table,
            targets=values.ravel(),
            penalty=real("penalty", penalty, at_least=0, at_most=Fraction(MAX_ENTRY)),
            sampling=read_sampling(sampling, _REFUSED),
            start=start_point(start, (table.shape[1],)),
            columns=names,
        )

    @cached_property
    def updates(self) -> FeatureUpdates:
        count = len(self.targets)
        return FeatureUpdates(
            features=self.features,
            rows=read_only(np.arange(count)),
            next_rows=read_only(np.full(count, -1)),
            rewards=self.targets,
            probabilities=read_only(np.full(count, 1 / count)),
            penalty=float(self.penalty),
        )

    @cached_property
    def mean_update(self) -> MeanUpdate:
        return MeanUpdate(
            features=self.features,
            row_probabilities=self.probabilities,
            continuation=sparse.csr_array((len(self.targets), len(self.targets))),
            rewards=self.targets,
            largest_reward=float(abs(self.targets).max()),
            terms=1,
            penalty=float(self.penalty),
        )

    @property
    def transition_matrix(self) -> None:
        return None

    def check(self) -> None:
        if self.penalty == 0:
            require_independent(self.features, "remove it, or use a positive penalty", self.columns)
        self._require_hurwitz("scale the columns to similar sizes, or raise the penalty")

    def assumes(self) -> str:
        return (
            f"exactly these {counted(len(self.targets), 'row')} of {counted(self.dimension, 'feature')}; "
            f"the objective mean (target - phi'x)^2 / 2 + {show(self.penalty)} |x|^2 / 2, with no intercept"
        )

    def protocol(self) -> str:
        return (
            "x += rate(k) (phi (target - phi'x) - penalty x), where k = 0, 1, ... counts all updates; one "
            f"row per step, drawn uniformly and independently, with replacement; {self.describe_start()}; "
            "the answer is about the last iterate; shuffled epochs, minibatches and momentum are not covered"
        )
