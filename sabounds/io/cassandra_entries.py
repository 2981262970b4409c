"""The T: or R: entries of a Cassandra file. Wildcards stay unexpanded, and later entries win."""

from array import array
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sabounds.model.errors import InputError
from sabounds.model.mdp import Floats

ANY = -1
MAX_ENTRIES = 10_000_000
"""For the entries of one letter, and for the transitions that they stand for."""

Places: TypeAlias = tuple[NDArray[Any], ...]
"""Actions, states and next states."""


class Entries:
    def __init__(self) -> None:
        self._places = array("q")
        self._values = array("d")

    def add(self, action: int, state: int, next_state: int, value: float) -> None:
        _check(len(self._values))
        self._places.extend((action, state, next_state))
        self._values.append(value)

    def replace(
        self, action: int, state: int, states: Any, next_states: NDArray[Any], values: Floats
    ) -> None:
        """Clear everything under (action, state), then set the given places."""
        _check(len(self._values) + len(values))
        self.add(action, state, ANY, 0)
        places = np.column_stack(np.broadcast_arrays(action, states, next_states))
        self._places.frombytes(places.astype(np.int64).tobytes())
        self._values.frombytes(values.tobytes())

    def replace_row(self, action: int, state: int, row: Floats) -> None:
        self.replace(action, state, state, np.flatnonzero(row), row[row != 0])

    def _groups(self) -> Iterator[tuple[NDArray[np.bool_], NDArray[Any], NDArray[Any]]]:
        """For each pattern of wildcards: the pattern, its entries' numbers, and their places with 0 for *."""
        places = np.asarray(self._places).reshape(-1, 3)
        pattern = (places == ANY) @ np.array([4, 2, 1])
        for code in np.flatnonzero(np.bincount(pattern)):
            numbers = np.flatnonzero(pattern == code)
            yield places[numbers[0]] == ANY, numbers, np.maximum(places[numbers], 0)

    def support(self, shape: tuple[int, int, int]) -> Places:
        """The places that any entry sets to something other than 0."""
        keys, total = [np.zeros(0, dtype=np.int64)], 0
        for is_wild, numbers, places in self._groups():
            corners = np.unique(
                np.ravel_multi_index(tuple(places[np.asarray(self._values)[numbers] != 0].T), shape)
            )
            if len(corners):
                extent = np.where(is_wild, shape, 1)
                _check(total := total + len(corners) * int(extent.prod()))
                offsets = np.ravel_multi_index(np.ix_(*map(np.arange, extent)), shape).ravel()
                keys.append(np.add.outer(corners, offsets).ravel())
        ordered = np.sort(np.concatenate(keys))
        return np.unravel_index(ordered[np.diff(ordered, prepend=-1) > 0], shape)

    def at(self, wanted: Places, shape: tuple[int, int, int]) -> Floats:
        """The value of the last entry that covers each place; 0 if none does."""
        latest = np.full(len(wanted[0]), -1)
        for is_wild, numbers, places in self._groups():
            keys = np.ravel_multi_index(tuple(places.T), shape)
            order = np.argsort(keys, kind="stable")
            sought = np.ravel_multi_index(
                [0 * at if wild else at for at, wild in zip(wanted, is_wild, strict=True)], shape
            )
            found = order[np.searchsorted(keys[order], sought, side="right") - 1]
            latest = np.maximum(latest, np.where(keys[found] == sought, numbers[found], -1))
        return np.append(self._values, 0)[latest]


def _check(entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise InputError(
            f"the entries stand for more than {MAX_ENTRIES:,} values, the limit for this format: "
            "use a CSV or .npz file"
        )
