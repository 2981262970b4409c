"""Users' arrays, checked, copied and made read-only."""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from sabounds.model.errors import InputError
from sabounds.model.mdp_assembly import float_array, normalised, require_workable_scale

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Array = TypeVar("Array", bound=NDArray[Any])

MAX_ENTRY = 1e50
"""The largest size of an entry. Bounds take fourth powers of entries, which must stay within a double."""


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array


def finite_array(name: str, value: object) -> Floats:
    """`value` as an array of finite floats; a sparse matrix is expanded."""
    array = float_array(name, value.toarray() if hasattr(value, "toarray") else value).copy()
    if array.size == 0:
        raise InputError(f"{name} is empty")
    wrong = ~(abs(array) <= MAX_ENTRY)
    if wrong.any():
        index = np.unravel_index(wrong.argmax(), array.shape)
        raise InputError(
            f"{name}{''.join(f'[{i}]' for i in index)} is {array[index]:g}, but must be a finite number "
            f"of size at most {MAX_ENTRY:g}"
        )
    require_workable_scale(name, float(abs(array).max()))
    return read_only(array)


def distributions(name: str, array: Floats) -> Floats:
    """Probabilities along the last axis, rescaled where they miss 1 by rounding."""
    row_start = np.arange(0, array.size + 1, array.shape[-1])
    flat = normalised(
        array.ravel(), row_start, lambda row: f"row {row} of {name}" if array.ndim > 1 else name
    )
    return read_only(flat.reshape(array.shape))


def start_point(value: object, shape: tuple[int, ...]) -> Floats:
    """The first iterate, flat, from one number for all entries or from an array, shaped or flat."""
    given, size = finite_array("start", value), int(np.prod(shape))
    if given.shape not in ((), shape, (size,)):
        raise InputError(f"start has shape {given.shape}, but must be one number or have shape {shape}")
    return read_only(np.full(size, given.ravel()))


def longest_row(rows: Floats) -> float:
    return float(np.linalg.norm(rows, axis=1).max())
