"""Copy a different run of a table into each lane."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from sabounds.simulation.compilation import helper
from sabounds.simulation.lanes import LANES, Pointer, row, shifted

TILE = 8
"""`gather` may read and write up to the next multiple of this."""


@helper
def gather(table: Pointer, starts: Pointer, count: int, out: Pointer) -> None:
    """Row j of `out` gets `table[starts[lane] + j]`, for j < count."""
    for first in range(0, count, TILE):
        if count - first > 2:
            for lane in range(0, LANES, TILE):
                _transpose_tile(shifted(table, first), shifted(starts, lane), shifted(row(out, first), lane))
        else:
            for j in range(first, count):
                for lane in range(LANES):
                    out[j * LANES + lane] = table[starts[lane] + j]


@intrinsic
def _transpose_tile(_: Any, table: Any, starts: Any, out: Any) -> Any:
    """`gather` for 8 lanes and 8 rows: 8 vector loads and 24 shuffles in place of 64 scattered loads."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, offsets, target = arguments
        index, vector = ir.IntType(64), ir.VectorType(ir.DoubleType(), TILE)

        def at(start: Any, offset: Any) -> Any:
            return builder.bitcast(builder.gep(start, [offset]), vector.as_pointer())

        runs = [builder.load(builder.gep(offsets, [index(lane)])) for lane in range(TILE)]
        tile = [builder.load(at(source, run), align=8) for run in runs]
        for bit in (1, 2, 4):  # Each round swaps one bit of the row's number with that of the column's.
            low = [TILE + (j ^ bit) if j & bit else j for j in range(TILE)]
            masks = [ir.VectorType(ir.IntType(32), TILE)([j + half for j in low]) for half in (0, bit)]
            tile = [
                builder.shuffle_vector(tile[i & ~bit], tile[i | bit], masks[bool(i & bit)])
                for i in range(TILE)
            ]
        for j, values in enumerate(tile):
            builder.store(values, at(target, index(j * LANES)), align=8)
        return context.get_dummy_value()

    return types.void(table, starts, out), emit
