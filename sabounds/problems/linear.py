"""Linear stochastic approximation given by a list of matrices and vectors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from sabounds.model.chain import MarkovChain
from sabounds.model.errors import InputError
from sabounds.problems.algorithm import Sampling, counted, read_sampling
from sabounds.problems.arrays import Floats, distributions, finite_array, read_only, start_point
from sabounds.problems.linear_sa import MAX_LINEAR_DIMENSION, LinearSA
from sabounds.problems.rounding import EPSILON


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Linear(LinearSA):
    """The update x += rate (A x - b), where (A, b) is one of finitely many outcomes.

    The iterates approach the solution of E[A] x = E[b] if E[A] is Hurwitz. Accuracy is in l2.
    Source: Section 2.4 of arXiv:2303.15740 (early version).

    Parameters
    ----------
    matrices, vectors
        One A and one b per outcome: shapes (outcomes, d, d) and (outcomes, d). A single matrix or vector
        stands for all outcomes, and for d = 1 lists of numbers will do.
    probabilities
        The law of independent draws; by default the outcomes are equally likely.
    transition_matrix
        In place of `probabilities`: `transition_matrix[y, z]` is the chance that outcome z follows y.
    sampling
        "trajectory" for one path of that chain, which is the default if there is one. "stationary" or
        "uniform" for independent draws from `probabilities`; "stationary" also draws independently from
        the stationary law of a chain.
    start
        The first iterate: one number for all entries, or d of them.

    Examples
    --------
    >>> Linear(matrices=[-1, -3], vectors=[-4, 0]).solution.tolist()
    [1.0]
    """

    kind = "linear"
    sampling: Sampling
    start: Floats
    chain: MarkovChain | None
    _matrices: Floats
    _vectors: Floats
    _law: Floats | None

    def __init__(
        self,
        *,
        matrices: ArrayLike,
        vectors: ArrayLike,
        probabilities: ArrayLike | None = None,
        transition_matrix: ArrayLike | None = None,
        sampling: str | None = None,
        start: ArrayLike = 0,
    ) -> None:
        refused: dict[Sampling, str] = {"synchronous": "a linear problem draws one outcome per step"}
        outcomes = _outcomes(_bounded("matrices", matrices), _bounded("vectors", vectors))
        count, dimension = outcomes[1].shape
        chain, law = None, None
        if transition_matrix is None:
            refused["trajectory"] = "it needs a transition_matrix over the outcomes"
            given = np.full(count, 1 / count) if probabilities is None else probabilities
            law = _law("probabilities", given, (count,))
        else:
            refused["uniform"] = "the transition_matrix sets the law of the outcomes"
            chain = MarkovChain(_law("transition_matrix", transition_matrix, (count, count)))
            if probabilities is not None and not np.allclose(
                _law("probabilities", probabilities, (count,)), chain.stationary, rtol=0, atol=1e-6
            ):
                raise InputError("probabilities is not the stationary law of transition_matrix: remove one")
        default = "stationary" if chain is None else "trajectory"
        vars(self).update(
            sampling=read_sampling(default if sampling is None else sampling, refused),
            start=start_point(start, (dimension,)),
            chain=chain,
            _matrices=outcomes[0],
            _vectors=outcomes[1],
            _law=law,
        )

    @property
    def matrices(self) -> Floats:
        return self._matrices

    @property
    def vectors(self) -> Floats:
        return self._vectors

    @property
    def probabilities(self) -> Floats:
        if self.chain is not None:
            return self.chain.stationary
        assert self._law is not None
        return self._law

    @property
    def transition_matrix(self) -> Floats | None:
        return None if self.chain is None or self.independent else self.chain.matrix.toarray()

    @cached_property
    def mean_matrix(self) -> Floats:
        return read_only(np.tensordot(self.probabilities, self.matrices, 1))

    @cached_property
    def mean_vector(self) -> Floats:
        return read_only(self.probabilities @ self.vectors)

    @cached_property
    def mean_rounding(self) -> tuple[float, float]:
        relative = (2 * len(self.vectors) + 4) * EPSILON
        matrix, vector = (
            relative * float(np.linalg.norm(np.tensordot(self.probabilities, abs(terms), 1)))
            for terms in (self.matrices, self.vectors)
        )
        return matrix, vector

    def check(self) -> None:
        if self.chain is not None and not self.independent:
            self.chain.require_ergodic()
        self._require_hurwitz("the update is x += rate (A x - b), so check the sign of the matrices")

    def assumes(self) -> str:
        return (
            f"exactly these {counted(len(self.vectors), 'outcome')} (A, b) in dimension {self.dimension}, "
            "with a Hurwitz mean matrix"
        )

    def protocol(self) -> str:
        if not self.independent:
            draws = "the outcomes follow one path of the transition matrix, from any first outcome"
        elif self.chain is None:
            draws = "each outcome is drawn independently with its given probability (equal if none is given)"
        else:
            draws = "each outcome is drawn independently from the stationary law, not along a path"
        return (
            f"x += rate(k) (A x - b), where k = 0, 1, ... counts all updates; one outcome (A, b) per step; "
            f"{draws}; {self.describe_start()}; the answer is about the last iterate"
        )


def _bounded(name: str, value: object) -> Floats:
    # Users describe a random law by a word, a function or a SciPy distribution.
    if isinstance(value, str) or callable(value) or hasattr(value, "rvs"):
        raise InputError(
            f"{name} must list finitely many outcomes: unbounded multiplicative noise, such as a Gaussian "
            "matrix, has no tail bound here"
        )
    return finite_array(name, value)


def _outcomes(matrices: Floats, vectors: Floats) -> tuple[Floats, Floats]:
    stack = matrices.reshape(-1, 1, 1) if matrices.ndim <= 1 else np.array(matrices, ndmin=3)
    dimension = stack.shape[-1]
    if stack.ndim != 3 or stack.shape[1] != dimension:
        raise InputError(f"matrices has shape {matrices.shape}, but must be a list of square matrices")
    if dimension > MAX_LINEAR_DIMENSION:
        raise InputError(f"the dimension is {dimension:,}, past the limit of {MAX_LINEAR_DIMENSION:,}")
    rows = vectors.reshape(-1, 1) if dimension == 1 and vectors.ndim <= 1 else np.atleast_2d(vectors)
    count = max(len(stack), len(rows))
    if rows.shape[1:] != (dimension,) or {len(stack), len(rows)} - {1, count}:
        raise InputError(
            f"vectors has shape {vectors.shape}, but must have shape {(len(stack), dimension)}: "
            "one vector per matrix"
        )
    return (
        read_only(np.broadcast_to(stack, (count, dimension, dimension)).copy()),
        read_only(np.broadcast_to(rows, (count, dimension)).copy()),
    )


def _law(name: str, value: object, shape: tuple[int, ...]) -> Floats:
    array = finite_array(name, value)
    if array.shape != shape:
        raise InputError(f"{name} has shape {array.shape}, but there are {counted(shape[0], 'outcome')}")
    return distributions(name, array)
