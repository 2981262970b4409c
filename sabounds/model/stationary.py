"""The stationary law of an irreducible chain, with a small relative error in every entry.

A small residual is not enough: the steps needed grow as the rarest state's probability shrinks.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse import csgraph

from sabounds.model.errors import ConditionError

MAX_FACTOR_WORK = 3e10
"""Operations allowed for a sparse factorisation; beyond them a system is solved by iteration."""

_ELIMINATION_STATES = 3000
_BLOCK = 48
_REFINEMENTS = 3
_RELATIVE_ERROR = 1e-8


def stationary_law(matrix: Any) -> NDArray[np.float64]:
    """`matrix[from, to]` is sparse. Raises ConditionError if the accuracy cannot be shown."""
    size = matrix.shape[0]
    is_dense = size <= _ELIMINATION_STATES or 5 * matrix.nnz > size**2
    return _eliminate(matrix.toarray()) if is_dense else _solve_balance(matrix)


def law_error(size: int) -> float:
    """A bound on each entry's relative error, beyond ordinary rounding."""
    return 0.0 if size <= _ELIMINATION_STATES else 3 * _RELATIVE_ERROR


def _eliminate(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """Grassmann-Taksar-Heyman elimination. It never subtracts, so rare states keep all their digits."""
    for top in range(len(matrix), 1, -_BLOCK):
        rest = max(1, top - _BLOCK)
        for last in range(top - 1, rest - 1, -1):
            matrix[:last, last] /= matrix[last, :last].sum()
            matrix[rest:last, :last] += np.outer(matrix[rest:last, last], matrix[last, :last])
            matrix[:rest, rest:last] += np.outer(matrix[:rest, last], matrix[last, rest:last])
        matrix[:rest, :rest] += matrix[:rest, rest:top] @ matrix[rest:top, :rest]
    law = np.zeros(len(matrix))
    law[0] = 1
    for state in range(1, len(matrix)):
        law[state] = law[:state] @ matrix[:state, state]
        law /= law.sum()
    return law


def _solve_balance(matrix: Any) -> NDArray[np.float64]:
    """From the balance equations A x = f, with one state's mass fixed at 1, in extended precision.

    The inverse of A has no negative entry. So if A y is at least the residual, y bounds the error.
    """
    size = matrix.shape[0]
    guess = np.full(size, 1 / size)
    for _ in range(100):
        guess = (guess + guess @ matrix) / 2
    anchor = int(guess.argmax())
    others = np.delete(np.arange(size), anchor)
    moves = sparse.csr_array(matrix - sparse.diags_array(matrix.diagonal()), dtype=np.longdouble)
    outflow = moves.sum(axis=1)[others]
    system = sparse.csr_array(sparse.diags_array(outflow) - moves.T[others][:, others])
    approximate = _solver(system.astype(float))
    terms = np.diff(system.indptr) + np.diff(moves.indptr)[others]

    def solve(right: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """The solution, and a bound on its residual."""
        x = np.zeros_like(right)
        for _ in range(_REFINEMENTS):
            x += approximate((right - system @ x).astype(float))
        return x, abs(right - system @ x) + terms * np.finfo(np.longdouble).epsneg * (abs(system) @ abs(x))

    with np.errstate(all="ignore"):
        law, residual = solve(moves[[anchor]].toarray()[0, others])
        flow = outflow * law
        spread, shortfall = solve(flow)
        error = 2 * (residual / flow).max() * (spread / law).max()
    if not ((law > 0).all() and (2 * shortfall <= flow).all() and error <= _RELATIVE_ERROR):
        raise ConditionError(
            f"the stationary law of this chain of {size:,} states cannot be found accurately, as it mixes "
            "too slowly or has very rare states: sample states uniformly, or use a smaller model"
        )
    law = np.insert(law, anchor, 1)
    return (law / law.sum()).astype(float)


def _solver(system: Any) -> Callable[[NDArray[np.float64]], NDArray[np.float64]]:
    from scipy.sparse import linalg

    if factor_work(system) <= MAX_FACTOR_WORK:
        try:
            return linalg.splu(system.tocsc()).solve
        except RuntimeError:  # Singular in doubles; the caller's check will refuse whatever follows.
            return np.zeros_like
    # Chains that fill a factorisation are well connected, which is when Krylov iteration is quick.
    return lambda right: linalg.gmres(system, right, rtol=1e-8, restart=50, maxiter=20)[0]


def factor_work(system: Any) -> float:
    """An estimate of the operations in a factorisation: those of a banded one after reordering."""
    pattern = sparse.csr_array(abs(system) + abs(system.T))
    order = csgraph.reverse_cuthill_mckee(pattern, symmetric_mode=True)
    ordered = pattern[order][:, order]
    width: ArrayLike = np.arange(len(order)) - np.minimum.reduceat(ordered.indices, ordered.indptr[:-1])
    return float(np.square(width, dtype=float).sum())
