"""A problem in the form that the simulator runs, and the state of its paths."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sabounds.model.errors import InputError
from sabounds.model.norm import Norm
from sabounds.numeric.text import short_text
from sabounds.simulation import compilation
from sabounds.simulation.driver import DRIVE_SIGNATURE, drive
from sabounds.simulation.lanes import LANES, RULE_SIGNATURE, aligned_zeros

MAX_DIMENSION = 1_000_000
"""Coordinates of one path. A block of paths then takes 1 GB."""

Reals: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]


class State(NamedTuple):
    """Paths in blocks. The first axis of each array is the block; the last is the lane, except in `x`."""

    x: Reals
    memory: Integers
    streams: NDArray[np.uint64]
    sizes: Reals
    """The driver's running bound on each error; inf if it has none yet."""
    crossed: Integers
    """All bits set once a path has left the envelope."""

    def blocks(self, part: slice | int) -> "State":
        return State._make(array[part] for array in self)

    def assign(self, other: "State") -> None:
        for mine, theirs in zip(self, other, strict=True):
            mine[...] = theirs

    def copy(self) -> "State":
        twin = State._make(aligned_zeros(array.shape, array.dtype.type) for array in self)
        twin.assign(self)
        return twin


class Stretch(NamedTuple):
    """Consecutive steps. `radii` has an entry for the time before them too; `marks` count from that time."""

    first_step: int
    rates: Reals
    radii: Reals
    marks: Integers


@dataclass(frozen=True, kw_only=True, eq=False)
class Dynamics(ABC):
    """`start` and `solution` are in the coordinates that are simulated; the user's are origin + unit x.

    `norm` is the user's. Its coordinates past those of `start` never leave zero, and are not stored.
    """

    description: str
    norm: Norm
    start: Reals
    solution: Reals
    origin: Reals | float = 0.0
    unit: Reals | float = 1.0
    memory_rows: int = 0
    work: float
    """The nominal nanoseconds of one step of one path. Unlike a timing, it is the same in every run."""

    @property
    @abstractmethod
    def lanes(self) -> int:
        """Paths in a block."""

    @property
    @abstractmethod
    def path_major(self) -> bool:
        """Whether a block of `x` is (lanes, coordinates) and not (coordinates, lanes)."""

    @abstractmethod
    def advance(self, state: State, stretch: Stretch) -> Reals:
        """Move `state` in place, and return the errors at the marks: (blocks, marks, lanes)."""

    def prepare(self) -> None:  # noqa: B027
        """Do the slow work of a first call, so that it is not timed as part of a step."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Compiled(Dynamics):
    """Dynamics given by a rule (see `lanes`). Errors are unweighted in the simulated coordinates."""

    rule: Callable[..., None]
    tables: Integers
    scratch_rows: int = 2
    tabular: bool = False

    @property
    def lanes(self) -> int:
        return LANES

    @property
    def path_major(self) -> bool:
        return self.tabular

    def prepare(self) -> None:
        self._machine_code()

    def advance(self, state: State, stretch: Stretch) -> Reals:
        driver, rule = self._machine_code()
        p = math.inf if self.norm.p is None or self.start.size == 1 else float(self.norm.p)
        scratch = aligned_zeros((self.scratch_rows, LANES), float)
        errors = np.empty((len(state.x), stretch.marks.size, LANES))
        driver(rule, self.tables, self.solution, p, self.tabular, *state, scratch, *stretch, errors)
        return errors

    def _machine_code(self) -> tuple[Any, int]:
        return compilation.kernel(drive, DRIVE_SIGNATURE), compilation.address(self.rule, RULE_SIGNATURE)


def check_dimension(dimension: int) -> int:
    if dimension > MAX_DIMENSION:
        raise InputError(
            f"one path has {dimension:,} coordinates, but the simulator takes at most {MAX_DIMENSION:,}: "
            "simulate a smaller problem"
        )
    return dimension


def double(name: str, value: Fraction) -> float:
    """`value` as a float, refused if a float cannot stand in for it."""
    if value and not Fraction(1, 10**300) <= abs(value) <= 10**300:
        raise InputError(
            f"{name} is {short_text(value)}, but the simulator works in doubles and needs a size between "
            "1e-300 and 1e300: rescale the problem"
        )
    return float(value)
