"""What a compiled update rule works with.

A rule advances a block of LANES paths by one step:

    rule(x, memory, streams, scratch, tables, step, rate)

All but the last two are raw pointers, so a call costs a few nanoseconds and nothing checks an index.
`x`, `memory` (integers that last between steps), `streams` and `scratch` consist of rows with one entry
per lane. The innermost loop of a rule runs over the lanes, which lets the compiler vectorise it.

A *tabular* rule changes one coordinate per step. Its `x` holds one whole path after another, and it leaves
that coordinate's error before and after the step in rows 0 and 1 of `scratch`.
"""

from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import ArrayLike, NDArray

from sabounds.simulation.compilation import helper

LANES = 128
_CACHE_LINE = 64

Pointer: TypeAlias = Any

_REALS, _INTEGERS, _WORDS = (types.CPointer(kind) for kind in (types.float64, types.int64, types.uint64))
RULE_SIGNATURE = types.void(_REALS, _INTEGERS, _WORDS, _REALS, _INTEGERS, types.int64, types.float64)


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> NDArray[Any]:
    """An array of 8-byte items that starts on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape))
    room: NDArray[Any] = np.zeros(size + _CACHE_LINE // 8, dtype)
    skip = -room.ctypes.data % _CACHE_LINE // 8
    return room[skip : skip + size].reshape(shape)


def pack(*tables: ArrayLike) -> NDArray[np.int64]:
    """The tables of a rule in one array, which begins with their offsets.

    Compiled code reads table n with `reals(tables, n)` or `integers(tables, n)`, as its type demands.
    """
    arrays = [np.ravel(table) for table in tables]
    parts = [part.astype(float if part.dtype.kind == "f" else np.int64).view(np.int64) for part in arrays]
    offsets = np.cumsum([len(parts), *(part.size for part in parts[:-1])])
    return np.concatenate([offsets, *parts])


@intrinsic
def pointer(_: Any, array: Any) -> Any:
    """The first item of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), emit


@intrinsic
def shifted(_: Any, start: Any, items: Any) -> Any:
    """The pointer `items` further on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.gep(arguments[0], [arguments[1]], inbounds=True)

    return start(start, types.int64), emit


@intrinsic
def as_reals(_: Any, start: Any) -> Any:
    """The same memory, read as floats."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(_REALS))

    return _REALS(start), emit


@intrinsic
def new_row(_: Any, kind: Any) -> Any:
    """An unset row on the stack. The compiler knows that it overlaps nothing, so loops on it vectorise."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row = cgutils.alloca_once(builder, context.get_data_type(kind.dtype), size=LANES)
        row.align = _CACHE_LINE
        return row

    return types.CPointer(kind.dtype)(kind), emit


@intrinsic
def call_rule(_: Any, address: Any, arguments: Any) -> Any:
    """Call the rule compiled at `address`. One compiled driver thereby serves every rule."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        unpacked = cgutils.unpack_tuple(builder, values[1])
        prototype = ir.FunctionType(context.get_value_type(types.void), [value.type for value in unpacked])
        return builder.call(builder.inttoptr(values[0], prototype.as_pointer()), unpacked)

    return types.void(address, types.Tuple(RULE_SIGNATURE.args)), emit


@helper
def row(rows: Pointer, index: int) -> Pointer:
    return shifted(rows, index * LANES)


@helper
def integers(tables: Pointer, index: int) -> Pointer:
    return shifted(tables, tables[index])


@helper
def reals(tables: Pointer, index: int) -> Pointer:
    return as_reals(shifted(tables, tables[index]))


@helper
def larger(first: float, second: float) -> float:
    """One instruction, unlike `max`. It gives `second` if either is NaN."""
    return first if first > second else second
