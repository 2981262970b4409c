"""Linear updates: by a matrix per outcome, or along a feature vector."""

import numpy as np
from numpy.typing import NDArray

from sabounds.simulation.alias import Sampler, draw_next
from sabounds.simulation.compilation import helper
from sabounds.simulation.dynamics import Integers, Reals
from sabounds.simulation.gather import TILE, gather
from sabounds.simulation.lanes import LANES, Pointer, as_reals, integers, new_row, pack, reals, row, shifted

_DIMENSION, _SAMPLER, _RECORDS, _NUMBERS, _CONSTANTS = range(5)


def scratch_rows(dimension: int) -> int:
    return 2 * (dimension + 1 + TILE)


def matrix_tables(sampler: Sampler, matrices: Reals, vectors: Reals) -> Integers:
    count, dimension = vectors.shape
    lines = np.concatenate([matrices, vectors[:, :, None]], axis=2)
    records = sampler.by_slot(np.arange(count) * lines[0].size)
    return pack(dimension, sampler.tables, records, lines, np.zeros(TILE))


def by_matrix(
    x: Pointer, memory: Pointer, streams: Pointer, scratch: Pointer, tables: Pointer, step: int, rate: float
) -> None:
    """x += rate (A x - b)."""
    dimension, records = integers(tables, _DIMENSION)[0], integers(tables, _RECORDS)
    starts, total, line = new_row(np.int64), new_row(np.float64), row(scratch, dimension)
    draw_next(integers(tables, _SAMPLER), memory, streams, starts)
    for lane in range(LANES):
        starts[lane] = records[starts[lane]]
    for i in range(dimension):
        gather(shifted(reals(tables, _NUMBERS), i * (dimension + 1)), starts, dimension + 1, line)
        for lane in range(LANES):
            total[lane] = -line[dimension * LANES + lane]
        for j in range(dimension):
            coefficients, values = row(line, j), row(x, j)
            for lane in range(LANES):
                total[lane] += coefficients[lane] * values[lane]
        for lane in range(LANES):
            scratch[i * LANES + lane] = total[lane]
    for index in range(dimension * LANES):
        x[index] += rate * scratch[index]


def feature_tables(
    sampler: Sampler,
    *,
    features: Reals,
    rows: NDArray[np.integer],
    next_rows: NDArray[np.integer],
    rewards: Reals,
    discount: float,
    penalty: float = 0.0,
) -> Integers:
    """A `next_rows` of -1 stands for zero features."""
    count, dimension = features.shape
    following = np.where(next_rows < 0, count, next_rows).astype(np.int64)
    records = sampler.by_slot(rows.astype(np.int64) * dimension, following * dimension, rewards)
    numbers = np.pad(features.ravel(), (0, dimension + TILE))
    return pack(dimension, sampler.tables, records, numbers, [discount, penalty])


@helper
def _hold(features: Pointer, starts: Pointer, dimension: int, rows: Pointer) -> None:
    """Gather from row 1 on, unless row 0, which records one more than the starts, shows that it was done."""
    differs = False
    for lane in range(LANES):
        differs |= rows[lane] != starts[lane] + 1
        rows[lane] = starts[lane] + 1
    if differs:
        gather(features, starts, dimension, row(rows, 1))


def by_features(
    x: Pointer, memory: Pointer, streams: Pointer, scratch: Pointer, tables: Pointer, step: int, rate: float
) -> None:
    """x += rate (phi (reward + discount phi_next'x - phi'x) - penalty x): linear TD, and ridge regression."""
    dimension, records = integers(tables, _DIMENSION)[0], integers(tables, _RECORDS)
    discount, kept = reals(tables, _CONSTANTS)[0], 1 - rate * reals(tables, _CONSTANTS)[1]
    drawn, here, there, errors = new_row(np.int64), new_row(np.int64), new_row(np.int64), new_row(np.float64)
    draw_next(integers(tables, _SAMPLER), memory, streams, drawn)
    for lane in range(LANES):
        record = shifted(records, 3 * drawn[lane])
        here[lane], there[lane], errors[lane] = record[0], record[1], as_reals(record)[2]
    # The two halves of scratch swap at each step, since a trajectory's next features become its present ones.
    half = dimension + TILE + 1
    present, following = row(scratch, half * (step & 1)), row(scratch, half * (~step & 1))
    _hold(reals(tables, _NUMBERS), here, dimension, present)
    if discount:  # Otherwise those rows hold some finite numbers, and count for nothing.
        _hold(reals(tables, _NUMBERS), there, dimension, following)
    for j in range(dimension):
        phi, phi_next, values = row(present, j + 1), row(following, j + 1), row(x, j)
        for lane in range(LANES):
            errors[lane] += (discount * phi_next[lane] - phi[lane]) * values[lane]
    for j in range(dimension):
        phi, values = row(present, j + 1), row(x, j)
        for lane in range(LANES):
            values[lane] = kept * values[lane] + rate * errors[lane] * phi[lane]
