"""A user's own operator, written as a vectorised NumPy function."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sabounds.model.errors import InputError
from sabounds.model.norm import Norm
from sabounds.numeric.exact import Real
from sabounds.simulation.dynamics import Dynamics, Reals, State, Stretch, check_dimension


@dataclass(frozen=True, init=False, eq=False)
class Operator(Dynamics):
    """The iteration x += rate(k) (F(x, Y) - x) for your own F, ready for `simulate`.

    Parameters
    ----------
    function
        Takes iterates of shape (paths, d) and a `numpy.random.Generator`, and returns F(x, Y) in the same
        shape, with a fresh Y for each row. It must take all its randomness from that generator and keep
        nothing between calls. It is called on blocks of paths of a fixed size, from several threads.
    start, solution
        The first iterate, and the point from which errors are measured.
    norm, weights
        Errors are the norm of diag(weights) (x - solution): "l2", "linf", "l1", "l3", ...

    Examples
    --------
    >>> noisy = Operator(lambda x, rng: 0.5 * x + rng.normal(size=x.shape), start=[1, 1], solution=[0, 0])
    """

    function: Callable[[Reals, np.random.Generator], ArrayLike]

    def __init__(
        self,
        function: Callable[[Reals, np.random.Generator], ArrayLike],
        *,
        start: ArrayLike,
        solution: ArrayLike,
        norm: str = "l2",
        weights: Iterable[Real] | None = None,
    ) -> None:
        if not callable(function):
            raise InputError(f"function must be callable as function(x, rng), not {type(function).__name__}")
        first, target = (
            np.atleast_1d(finite_array(*named)) for named in [("start", start), ("solution", solution)]
        )
        if first.ndim != 1 or first.shape != target.shape:
            raise InputError(
                f"start and solution have shapes {first.shape} and {target.shape}: give vectors of one length"
            )
        super().__init__(
            description=f"your operator {getattr(function, '__name__', type(function).__name__)}",
            norm=Norm.parse(norm, check_dimension(first.size), weights),
            start=first,
            solution=target,
            memory_rows=2,
            work=20.0 * first.size,
        )
        object.__setattr__(self, "function", function)

    @property
    def lanes(self) -> int:
        # Enough to hide NumPy's cost per call. A block shares one generator, so nothing else may set this.
        return min(max(2**16 // self.start.size, 16), 2048)

    @property
    def path_major(self) -> bool:
        return True

    def advance(self, state: State, stretch: Stretch) -> Reals:
        errors = np.empty((len(state.x), stretch.marks.size, self.lanes))
        with np.errstate(over="ignore", invalid="ignore"):
            for block, recorded in enumerate(errors):
                self._advance_block(state.blocks(block), stretch, recorded)
        return errors

    def _advance_block(self, block: State, stretch: Stretch, errors: Reals) -> None:
        # The block's generator lives in its first lane: four words, and half a word that it may have left.
        words, leftover = block.streams[:, 0], block.memory[:, 0]
        bits = np.random.SFC64(0)
        bits.state = {
            "bit_generator": "SFC64",
            "state": {"state": words.copy()},
            "has_uint32": int(leftover[0]),
            "uinteger": int(leftover[1]),
        }
        rng, x = np.random.Generator(bits), block.x
        rows = {int(mark): index for index, mark in enumerate(stretch.marks)}
        for taken, radius in enumerate(stretch.radii):
            if taken:
                x += stretch.rates[taken - 1] * (self._sample(x, rng) - x)
            if radius < math.inf:
                block.crossed[self._errors(x) > radius] = -1
            if taken in rows:
                errors[rows[taken]] = self._errors(x)
        saved = bits.state
        words[:], leftover[:] = saved["state"]["state"], (saved["has_uint32"], saved["uinteger"])

    def _sample(self, x: Reals, rng: np.random.Generator) -> Reals:
        values = np.asarray(self.function(x.copy(), rng))  # The function may work in place.
        if values.shape != x.shape or values.dtype.kind not in "fiub":
            raise InputError(
                f"the operator returned {values.dtype} values of shape {values.shape} for iterates of shape "
                f"{x.shape}: return one row of real numbers, F(x, Y), for each row of x"
            )
        return values

    def _errors(self, x: Reals) -> Reals:
        gaps = x - self.solution
        errors = self.norm(gaps)
        extreme = ~((errors > 1e-100) & (errors < 1e100))
        if extreme.any():  # Powers of the coordinates may have left the range of a double.
            top = np.abs(gaps[extreme]).max(axis=1, keepdims=True)
            errors[extreme] = top[:, 0] * self.norm(gaps[extreme] / np.where(top > 0, top, 1))
            errors[np.isnan(errors)] = math.inf
        return errors


def finite_array(name: str, values: ArrayLike) -> Reals:
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be an array of real numbers") from None
    if not np.isfinite(array).all():
        raise InputError(f"{name} has an entry that is not finite")
    return array
