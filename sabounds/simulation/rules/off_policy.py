"""Tabular n-step off-policy TD, in the form that samples rho."""

import numpy as np
from numpy.typing import NDArray

from sabounds.simulation.alias import Sampler, draw_next
from sabounds.simulation.dynamics import Integers, Reals
from sabounds.simulation.lanes import LANES, Pointer, as_reals, integers, new_row, pack, reals, shifted

_SIZES, _SAMPLER, _RECORDS, _SOLUTION = range(4)


def n_step_tables(
    sampler: Sampler,
    *,
    lookahead: int,
    pair: NDArray[np.integer],
    reward: Reals,
    discount: Reals,
    c: Reals,
    rho: Reals,
    solution: Reals,
) -> Integers:
    """`pair`, `reward` and `discount` (0 at an episode's end) are per outcome; the rest are per pair."""
    records = sampler.by_slot(pair, reward, discount, c[pair], rho[pair])
    return pack([solution.size, lookahead], sampler.tables, records, solution)


def n_step(
    x: Pointer, memory: Pointer, streams: Pointer, scratch: Pointer, tables: Pointer, step: int, rate: float
) -> None:
    """Q(s_0, a_0) += rate sum_i discount^i c_1 ... c_i (r_i + discount rho_{i+1} Q_{i+1} - Q_i).

    Every step draws a path of its own. After an episode's end the draws go on, with weight 0.
    """
    size, lookahead = integers(tables, _SIZES)[0], integers(tables, _SIZES)[1]
    records, solution = integers(tables, _RECORDS), reals(tables, _SOLUTION)
    places, drawn, first = new_row(np.int64), new_row(np.int64), new_row(np.int64)
    total, weight = new_row(np.float64), new_row(np.float64)
    for lane in range(LANES):
        places[lane] = 0
    for depth in range(lookahead + 1):
        draw_next(integers(tables, _SAMPLER), places, streams, drawn)
        for lane in range(LANES):
            record = shifted(records, 5 * drawn[lane])
            numbers, q = as_reals(record), x[lane * size + record[0]]
            if depth == 0:
                first[lane], total[lane], trace = record[0], 0.0, 1.0
            else:
                total[lane] += weight[lane] * numbers[4] * q
                trace = weight[lane] * numbers[3]
            if depth < lookahead:
                total[lane] += trace * (numbers[1] - q)
                weight[lane] = trace * numbers[2]
    for lane in range(LANES):
        entry = first[lane]
        old = x[lane * size + entry]
        x[lane * size + entry] = new = old + rate * total[lane]
        scratch[lane], scratch[LANES + lane] = old - solution[entry], new - solution[entry]
