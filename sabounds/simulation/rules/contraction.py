"""Members of the problem classes. Here x is the error, and a step adds rate times

    coupling max(x) - pull[i] x[i] + scale[i] noise[i]

to coordinate i. The noise is standard normal, or a random sign times floor + slope |x + offset|.
"""

import numpy as np

from sabounds.simulation.compilation import helper
from sabounds.simulation.dynamics import Integers, Reals
from sabounds.simulation.lanes import LANES, Pointer, integers, larger, new_row, pack, reals, row
from sabounds.simulation.normals import fill_normals
from sabounds.simulation.streams import WORD_BITS, fill_words, peek_word

_DIMENSION, _CONSTANTS, _PULL, _SCALE = range(4)


def contraction_tables(
    pull: Reals,
    scale: Reals,
    *,
    coupling: float = 0.0,
    floor: float = 1.0,
    slope: float = 0.0,
    offset: float = 0.0,
) -> Integers:
    return pack(pull.size, [coupling, floor, slope, offset], pull, scale)


@helper
def _shared_drift(x: Pointer, dimension: int, coupling: float, drift: Pointer) -> None:
    for lane in range(LANES):
        drift[lane] = x[lane]
    for i in range(1, dimension if coupling else 1):
        values = row(x, i)
        for lane in range(LANES):
            drift[lane] = larger(values[lane], drift[lane])
    for lane in range(LANES):
        drift[lane] *= coupling


def gaussian(
    x: Pointer, memory: Pointer, streams: Pointer, scratch: Pointer, tables: Pointer, step: int, rate: float
) -> None:
    """Independent normal noise in each coordinate."""
    dimension, drift, noise = integers(tables, _DIMENSION)[0], new_row(np.float64), new_row(np.float64)
    _shared_drift(x, dimension, reals(tables, _CONSTANTS)[0], drift)
    for i in range(dimension):
        values, pull, scale = row(x, i), reals(tables, _PULL)[i], reals(tables, _SCALE)[i]
        if scale or i == 0:
            fill_normals(streams, noise)
        for lane in range(LANES):
            values[lane] += rate * (drift[lane] - pull * values[lane] + scale * noise[lane])


def signs(
    x: Pointer, memory: Pointer, streams: Pointer, scratch: Pointer, tables: Pointer, step: int, rate: float
) -> None:
    """An independent sign in each coordinate. The noise grows with the sup norm."""
    dimension, constants = integers(tables, _DIMENSION)[0], reals(tables, _CONSTANTS)
    floor, slope, offset = constants[1], constants[2], constants[3]
    drift, size, words = new_row(np.float64), new_row(np.float64), new_row(np.int64)
    _shared_drift(x, dimension, constants[0], drift)
    for lane in range(LANES):
        size[lane] = 0.0
    for i in range(dimension if slope else 0):
        values = row(x, i)
        for lane in range(LANES):
            size[lane] = larger(abs(values[lane] + offset), size[lane])
    for lane in range(LANES):
        size[lane] = floor + slope * size[lane]
    for i in range(dimension):
        values, pull, scale = row(x, i), reals(tables, _PULL)[i], reals(tables, _SCALE)[i]
        if i % WORD_BITS == 0:
            fill_words(streams, words)
        bit = 1 << (i % WORD_BITS)
        for lane in range(LANES):
            noise = (scale if words[lane] & bit else -scale) * size[lane]
            values[lane] += rate * (drift[lane] - pull * values[lane] + noise)


def line(
    x: Pointer, memory: Pointer, streams: Pointer, scratch: Pointer, tables: Pointer, step: int, rate: float
) -> None:
    """One coordinate without coupling. A random word gives the signs of 64 steps.

    The word is read from the generator's state each time, not stored, so that a cloned path's signs are
    its own from the first step.
    """
    constants, push = reals(tables, _CONSTANTS), rate * reals(tables, _SCALE)[0]
    floor, slope, offset = push * constants[1], push * constants[2], constants[3]
    pull, bit = rate * reals(tables, _PULL)[0], np.uint64(1 << (step % WORD_BITS))
    for lane in range(LANES):
        size = floor + slope * abs(x[lane] + offset)
        x[lane] += (size if peek_word(streams, lane) & bit else -size) - pull * x[lane]
    if step % WORD_BITS == WORD_BITS - 1:
        fill_words(streams, new_row(np.uint64))


def one_axis(
    x: Pointer, memory: Pointer, streams: Pointer, scratch: Pointer, tables: Pointer, step: int, rate: float
) -> None:
    """A sign on one random axis, without coupling. The noise grows with the l1 norm. x* is on axis 0."""
    dimension, constants = integers(tables, _DIMENSION)[0], reals(tables, _CONSTANTS)
    size, words = new_row(np.float64), new_row(np.uint64)
    for lane in range(LANES):
        size[lane] = 0.0
    for i in range(dimension):
        values, pull, offset = row(x, i), rate * reals(tables, _PULL)[i], 0.0 if i else constants[3]
        for lane in range(LANES):
            size[lane] += abs(values[lane] + offset)
            values[lane] -= pull * values[lane]
    fill_words(streams, words)
    for lane in range(LANES):
        axis = (np.int64(words[lane] >> np.uint64(24)) * dimension) >> 40
        sign = 2 * np.int64(words[lane] & np.uint64(1)) - 1
        noise = sign * reals(tables, _SCALE)[axis] * (constants[1] + constants[2] * size[lane])
        x[axis * LANES + lane] += rate * noise
