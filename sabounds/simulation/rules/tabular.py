"""Q-learning and tabular TD, which is Q-learning with one action."""

import numpy as np
from numpy.typing import NDArray

from sabounds.simulation.alias import Sampler, draw_from_row, draw_next
from sabounds.simulation.dynamics import Integers, Reals
from sabounds.simulation.lanes import (
    LANES,
    Pointer,
    as_reals,
    integers,
    larger,
    new_row,
    pack,
    reals,
    row,
    shifted,
)

_SIZES, _SAMPLER, _RECORDS, _STATE_STARTS, _DISCOUNT = range(5)


def one_entry_tables(
    sampler: Sampler,
    *,
    state_starts: NDArray[np.integer],
    entry: NDArray[np.integer],
    next_state: NDArray[np.integer],
    reward: Reals,
    discount: float,
    solution: Reals,
) -> Integers:
    """State s owns the entries from `state_starts[s]` on. A `next_state` of -1 ends the episode."""
    following = next_state.clip(min=0)
    records = sampler.by_slot(
        entry,
        state_starts[following],
        state_starts[following + 1],
        reward,
        discount * (next_state >= 0),
        solution[entry],
    )
    return pack(solution.size, sampler.tables, records)


def one_entry(
    x: Pointer, memory: Pointer, streams: Pointer, scratch: Pointer, tables: Pointer, step: int, rate: float
) -> None:
    """Q(s, a) += rate (r + discount max Q(s', .) - Q(s, a)) at one sampled pair."""
    size, records, drawn = integers(tables, _SIZES)[0], integers(tables, _RECORDS), new_row(np.int64)
    draw_next(integers(tables, _SAMPLER), memory, streams, drawn)
    for lane in range(LANES):
        q, record = shifted(x, lane * size), shifted(records, 6 * drawn[lane])
        entry, following, end = record[0], record[1], record[2]
        reward, discount, solution = as_reals(record)[3], as_reals(record)[4], as_reals(record)[5]
        # Two entries from each end cover up to four actions, without the cost of entering a loop.
        last, inner = end - 1, np.int64(end - following > 1)
        best = larger(larger(q[following], q[following + inner]), larger(q[last - inner], q[last]))
        for other in range(following + 2, last - 1):
            best = larger(q[other], best)
        old = q[entry]
        q[entry] = new = old + rate * (reward + discount * best - old)
        scratch[lane], scratch[LANES + lane] = old - solution, new - solution


def every_entry_tables(
    sampler: Sampler,
    *,
    state_starts: NDArray[np.integer],
    next_state: NDArray[np.integer],
    reward: Reals,
    discount: float,
) -> Integers:
    """The sampler has a row for each pair."""
    states = state_starts.size - 1
    records = sampler.by_slot(np.where(next_state < 0, states, next_state) * LANES, reward)
    return pack(states, sampler.tables, records, state_starts, discount)


def every_entry(
    x: Pointer, memory: Pointer, streams: Pointer, scratch: Pointer, tables: Pointer, step: int, rate: float
) -> None:
    """The same at every pair, each with its own next state, from the old Q.

    `scratch` has a row for each state's value, and a last one that stays 0.
    """
    states, starts = integers(tables, _SIZES)[0], integers(tables, _STATE_STARTS)
    records, discount = integers(tables, _RECORDS), reals(tables, _DISCOUNT)[0]
    drawn, targets = new_row(np.int64), new_row(np.float64)
    for state in range(states):
        best = row(scratch, state)
        for lane in range(LANES):
            best[lane] = -np.inf
        for entry in range(starts[state], starts[state + 1]):
            q = row(x, entry)
            for lane in range(LANES):
                best[lane] = larger(q[lane], best[lane])
    for entry in range(starts[states]):
        draw_from_row(integers(tables, _SAMPLER), entry, streams, drawn)
        for lane in range(LANES):
            record = shifted(records, 2 * drawn[lane])
            targets[lane] = as_reals(record)[1] + discount * scratch[record[0] + lane]
        q = row(x, entry)
        for lane in range(LANES):
            q[lane] += rate * (targets[lane] - q[lane])
