"""Discrete draws in constant time, by Walker's alias method, alone or along a Markov chain.

A *row* is one law. It owns a power of two of consecutive *slots*, one per outcome and the rest empty. A
draw takes one random word: its low bits pick a slot, and the others decide between that slot and its alias.
Each slot is one word too, with the alias in the same low bits. Probabilities are kept to double precision,
and down to 2^-64.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import types
from numpy.typing import ArrayLike, NDArray

from sabounds.model.errors import InputError
from sabounds.simulation import compilation
from sabounds.simulation.compilation import helper
from sabounds.simulation.dynamics import Integers, Reals
from sabounds.simulation.lanes import LANES, Pointer, integers, new_row, pack
from sabounds.simulation.streams import fill_words

MAX_OUTCOMES = 10_000_000

_ROW_COUNT, _SLOTS, _ROWS, _ROW_AFTER = range(4)
_MASK_BITS = 32
"""A row is described by its first slot, shifted up this far, and its number of slots less one."""


@dataclass(frozen=True)
class Sampler:
    """`tables` is for the draws below, which give slots; `outcome` is what each slot stands for."""

    tables: Integers
    outcome: Integers

    def by_slot(self, *columns: ArrayLike) -> Integers:
        """Per-outcome columns as one record per slot. Floats keep their bits, for `as_reals`."""
        records = np.empty((self.outcome.size, len(columns)), np.int64)
        for index, column in enumerate(map(np.asarray, columns)):
            records[:, index] = (column.view(np.int64) if column.dtype == float else column)[self.outcome]
        return records


def check_outcomes(count: int) -> None:
    if count > MAX_OUTCOMES:
        raise InputError(
            f"the model has {count:,} transitions, but the simulator takes at most {MAX_OUTCOMES:,}: "
            "simulate a smaller one"
        )


def independent(weights: Reals) -> Sampler:
    """One row, with probabilities in proportion to `weights`."""
    return rows(np.zeros(weights.size, np.int64), np.arange(weights.size), weights)


def chain(
    first: Reals, source: NDArray[Any], outcome: NDArray[Any], weights: Reals, target: NDArray[Any]
) -> Sampler:
    """A Markov chain whose first outcome has the law `first`.

    State `source[n]` gives `outcome[n]` with weight `weights[n]`; `source` is sorted. Outcome y leads to
    state `target[y]`, or back to the law `first` if that is -1.
    """
    return rows(
        np.concatenate([np.zeros(first.size, np.int64), source + 1]),
        np.concatenate([np.arange(first.size), outcome]),
        np.concatenate([first, weights]),
        target + 1,
    )


def rows(
    row: NDArray[Any], outcome: NDArray[Any], weights: Reals, next_row: NDArray[Any] | None = None
) -> Sampler:
    """Row `row[n]` gives `outcome[n]` with weight `weights[n]`. `row` is sorted and skips no number."""
    possible = weights > 0
    row, outcome, weights = row[possible], outcome[possible], weights[possible]
    counts = np.bincount(row)
    widths = np.int64(1) << np.frexp(counts - 1)[1]
    starts = np.concatenate([[0], np.cumsum(widths)])
    first_entries = np.cumsum(counts) - counts
    places = np.arange(row.size) + (starts[:-1] - first_entries)[row]
    shares, slot_outcome = np.zeros(starts[-1]), np.zeros(starts[-1], np.int64)
    shares[places] = weights / np.add.reduceat(weights, first_entries)[row] * widths[row]
    slot_outcome[places] = outcome

    aliases = np.arange(shares.size)
    compilation.kernel(_pair_up, _PAIR_UP_SIGNATURE)(starts, shares, aliases)
    masks = np.repeat(widths - 1, widths)
    thresholds = (np.minimum(shares, 1 - 2.0**-53) * 2.0**64).astype(np.uint64).view(np.int64)
    slots = (thresholds & ~masks) | (aliases - np.repeat(starts[:-1], widths))

    described = (starts[:-1] << _MASK_BITS) | (widths - 1)
    after = described[:1] if next_row is None else described[np.concatenate([[0], next_row[slot_outcome]])]
    return Sampler(pack(counts.size, slots, described, after), slot_outcome)


def _pair_up(starts: Any, shares: Any, aliases: Any) -> None:
    """Fill each slot whose share is below 1 from a slot with more. `shares` become the parts kept."""
    for row in range(starts.shape[0] - 1):
        first, end = starts[row], starts[row + 1]
        donor = first
        for slot in range(first, end):
            # A donor that runs short is filled in turn, at once if the scan has passed it.
            short = slot
            while short <= slot and shares[short] < 1 and aliases[short] == short:
                while donor < end and shares[donor] < 1:
                    donor += 1
                if donor == end:  # Only rounding is left over.
                    break
                aliases[short] = donor
                shares[donor] -= 1 - shares[short]
                short = donor


_PAIR_UP_SIGNATURE = types.void(types.int64[::1], types.float64[::1], types.int64[::1])


@helper
def _slot(slots: Pointer, described: int, word: int) -> int:
    first, mask = described >> _MASK_BITS, described & ((1 << _MASK_BITS) - 1)
    entry = slots[first + (word & mask)]
    return first + ((word if np.uint64(word | mask) < np.uint64(entry) else entry) & mask)


@helper
def draw_from_row(sampler: Pointer, row: int, streams: Pointer, drawn: Pointer) -> None:
    slots, described, words = integers(sampler, _SLOTS), integers(sampler, _ROWS)[row], new_row(np.int64)
    fill_words(streams, words)
    for lane in range(LANES):
        drawn[lane] = _slot(slots, described, words[lane])


@helper
def draw_next(sampler: Pointer, places: Pointer, streams: Pointer, drawn: Pointer) -> None:
    """The next slot of each lane's chain. `places` holds one more than the last slot; 0 is the start."""
    if integers(sampler, _ROW_COUNT)[0] == 1:
        draw_from_row(sampler, 0, streams, drawn)
        return
    slots, after, words = integers(sampler, _SLOTS), integers(sampler, _ROW_AFTER), new_row(np.int64)
    fill_words(streams, words)
    for lane in range(LANES):
        drawn[lane] = _slot(slots, after[places[lane]], words[lane])
    for lane in range(LANES):
        places[lane] = drawn[lane] + 1
