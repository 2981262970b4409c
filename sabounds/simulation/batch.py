"""Paths that can be advanced, read and cloned: what `simulate` is built on."""

import copy
import functools
import math
from collections.abc import Callable
from concurrent.futures import Executor

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sabounds.model.errors import InputError
from sabounds.model.inputs import whole
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.exact import Real
from sabounds.problems.base import Problem
from sabounds.simulation.catalogue import dynamics_of
from sabounds.simulation.dynamics import Dynamics, Integers, Reals, State, Stretch, double
from sabounds.simulation.envelope import EnvelopeLike, read_envelope
from sabounds.simulation.lanes import aligned_zeros
from sabounds.simulation.operator import Operator, finite_array
from sabounds.simulation.streams import STATE_WORDS, seed_streams
from sabounds.simulation.workers import Workers

MAX_STEPS = 10**12
MAX_PATHS = 10**8
MAX_FIRST_PATH = 10**18
MAX_VALUES = 250_000_000
"""Numbers in a batch's state, or in one array of results: 2 GB."""


class Batch:
    """Paths held in memory at a common step. The parameters are those of `simulate`.

    Parameters
    ----------
    start
        Iterates to start from in place of the problem's own: one for all paths, or a row for each.
    step
        The step count k at the start, which sets the first learning rate.
    """

    _errors: Reals | None

    def __init__(
        self,
        problem: Problem | Dynamics,
        stepsize: Stepsize | Real,
        *,
        paths: int = 4096,
        seed: int = 0,
        first_path: int = 0,
        envelope: EnvelopeLike = None,
        start: ArrayLike | None = None,
        step: int = 0,
        threads: int | None = None,
        executor: Executor | None = None,
    ) -> None:
        self._stepsize = read_stepsize(stepsize)
        self._dynamics = dynamics_of(problem, self._stepsize)
        self._radii = read_envelope(envelope)
        self._workers = Workers(self._dynamics, threads, executor)
        self._step = whole("step", step, at_most=MAX_STEPS)
        first_path = whole("first_path", first_path, at_most=MAX_FIRST_PATH)
        seed = whole("seed", seed)
        self._clone_seeds = np.random.SeedSequence(seed, spawn_key=(first_path,))
        self._allocate(np.random.SeedSequence(seed), first_path, paths)
        self._by_path(self._state.x)[...] = self._dynamics.start
        if start is not None:
            self._by_path(self._state.x)[self._places] = self._simulated_coordinates(start)

    @property
    def description(self) -> str:
        """What is simulated."""
        return self._dynamics.description

    @property
    def step(self) -> int:
        """The number of steps taken, k."""
        return self._step

    @property
    def errors(self) -> Reals:
        """The error of each path now; inf if it has diverged."""
        self._check_intact()
        if self._errors is None:
            now = Stretch(self._step, np.empty(0), self._radii(self._step, self._step), np.zeros(1, np.int64))
            self._errors = self._dynamics.advance(self._state, now).ravel()[self._used]
        return self._errors.copy()

    @property
    def crossed(self) -> NDArray[np.bool_]:
        """Whether each path has diverged, or has been above the envelope at any step up to now."""
        diverged = np.isinf(self.errors)
        return diverged | (self._state.crossed.ravel()[self._used] != 0)

    @property
    def iterates(self) -> Reals:
        """The iterates now, (paths, dimension). Coordinates that have diverged are inf."""
        self._check_intact()
        dynamics = self._dynamics
        check_size("the iterates", self._paths * dynamics.norm.dimension)
        with np.errstate(over="ignore"):
            moving = dynamics.origin + dynamics.unit * self._by_path(self._state.x)[self._places]
        moving[~np.isfinite(moving)] = math.inf
        return np.pad(moving, ((0, 0), (0, dynamics.norm.dimension - moving.shape[1])))

    def advance(self, checkpoints: ArrayLike, *, on_progress: Callable[[float], None] | None = None) -> Reals:
        """Run to a step count, or through increasing ones. Returns the errors at each: (checkpoints, paths).

        `on_progress` is told of path-steps as they are done. An interrupted batch cannot be used again.
        """
        marks = read_checkpoints(checkpoints, self._step, MAX_STEPS)
        check_size("the errors", marks.size * self._paths)
        self._check_intact()
        last = int(marks[-1])
        self._radii(last, last)  # An envelope that is too short is refused before the work.
        errors = np.empty((marks.size, len(self._state.x), self._dynamics.lanes))

        def collect(rows: Reals, steps: int, blocks: slice, found: Reals) -> None:
            rows[:, blocks] = found.swapaxes(0, 1)
            if on_progress:
                on_progress(steps * self._paths * len(found) / len(self._state.x))

        self._intact, filled = False, 0
        with self._workers.running():
            while filled < marks.size:
                first, end = self._step, min(self._step + self._workers.stretch_steps, last)
                reached = int(np.searchsorted(marks, end, side="right"))
                rates = self._stepsize(np.arange(first, end, dtype=float))
                stretch = Stretch(first, rates, self._radii(first, end), marks[filled:reached] - first)
                self._workers.advance(
                    self._state, stretch, functools.partial(collect, errors[filled:reached], end - first)
                )
                self._step, filled = end, reached
        by_path = errors.reshape(marks.size, -1)[:, self._used]
        self._intact, self._errors = True, by_path[-1].copy()
        return by_path

    def select(self, indices: ArrayLike) -> "Batch":
        """A new batch of copies of these paths, in this order; an index may repeat.

        A copy keeps its path's iterate, its place in a Markov chain and its `crossed` flag, and gets a
        random stream of its own. Each call gives new streams, the same ones in every run with this seed.
        """
        self._check_intact()
        chosen = np.asarray(indices)
        if (
            chosen.ndim != 1
            or chosen.dtype.kind not in "iu"
            or ((chosen < 0) | (chosen >= self._paths)).any()
        ):
            raise InputError(
                f"indices must be a list of one or more path numbers from 0 to {self._paths - 1}"
            )
        twin = copy.copy(self)
        stream_seed, twin._clone_seeds = self._clone_seeds.spawn(2)
        twin._workers = copy.copy(self._workers)
        twin._allocate(stream_seed, 0, chosen.size)
        # Spare lanes repeat the chosen paths, so that a user's operator sees only iterates that can occur.
        filled = np.resize(chosen.astype(np.int64), twin._state.crossed.shape)
        block, lane = np.divmod(filled + self._used.start, self._dynamics.lanes)
        twin._by_path(twin._state.x)[...] = self._by_path(self._state.x)[block, lane]
        twin._state.crossed[...] = self._state.crossed[block, lane]
        if not isinstance(self._dynamics, Operator):  # Its memory is part of its generator.
            twin._state.memory.swapaxes(1, 2)[...] = self._state.memory[block, :, lane]
        return twin

    def _allocate(self, seed: np.random.SeedSequence, first_path: int, paths: int) -> None:
        """Whole blocks, cut at multiples of the block size, so a path has the same place in every batch."""
        self._paths = whole("paths", paths, at_least=1, at_most=MAX_PATHS)
        lanes, size = self._dynamics.lanes, self._dynamics.start.size
        skipped = first_path % lanes
        blocks = -(-(skipped + self._paths) // lanes)
        check_size("the batch", blocks * lanes * values_per_path(self._dynamics))
        self._used = slice(skipped, skipped + self._paths)
        self._state = State(
            x=aligned_zeros(
                (blocks, lanes, size) if self._dynamics.path_major else (blocks, size, lanes), float
            ),
            memory=aligned_zeros((blocks, self._dynamics.memory_rows, lanes), np.int64),
            streams=aligned_zeros((blocks, STATE_WORDS, lanes), np.uint64),
            sizes=aligned_zeros((blocks, lanes), float),
            crossed=aligned_zeros((blocks, lanes), np.int64),
        )
        words = seed_streams(seed, first_path - skipped, blocks * lanes)
        self._state.streams[...] = words.reshape(blocks, lanes, STATE_WORDS).swapaxes(1, 2)
        self._state.sizes[...] = math.inf
        self._errors = None
        self._intact = True

    @property
    def _places(self) -> tuple[Integers, Integers]:
        """The block and the lane of each path."""
        return np.divmod(np.arange(self._used.start, self._used.stop), self._dynamics.lanes)

    def _by_path(self, x: Reals) -> Reals:
        """A view of `x` as (block, lane, coordinate)."""
        return x if self._dynamics.path_major else x.swapaxes(1, 2)

    def _simulated_coordinates(self, start: ArrayLike) -> Reals:
        iterates, dynamics = np.atleast_1d(finite_array("start", start)), self._dynamics
        dimension, moving = dynamics.norm.dimension, dynamics.start.size
        if iterates.shape not in ((dimension,), (self._paths, dimension)):
            raise InputError(
                f"start has shape {iterates.shape}, but must be ({dimension},) or "
                f"({self._paths}, {dimension})"
            )
        if iterates[..., moving:].any():
            raise InputError(f"start must be 0 from coordinate {moving} on, as the simulated member is")
        return (iterates[..., :moving] - dynamics.origin) / dynamics.unit

    def _check_intact(self) -> None:
        if not self._intact:
            raise InputError("this batch was interrupted with its paths at different steps: make a new one")


def read_stepsize(stepsize: Stepsize | Real) -> Stepsize:
    parsed = Stepsize.parse(stepsize)
    double("the stepsize's scale alpha", parsed.alpha)
    double("the stepsize's offset h", parsed.h)
    return parsed


def read_checkpoints(checkpoints: ArrayLike, first: int, last: int) -> Integers:
    marks = np.atleast_1d(checkpoints)
    if marks.ndim != 1 or not marks.size or marks.dtype.kind not in "iuf":
        raise InputError("checkpoints must be a list of step counts")
    wrong = ~((marks >= first) & (marks <= last) & (np.floor(marks) == marks))
    if wrong.any():
        raise InputError(
            f"a checkpoint is {marks[wrong][0]}, but must be an integer from {first:,} to {last:,}"
        )
    if (marks[1:] <= marks[:-1]).any():
        raise InputError("checkpoints must increase")
    return marks.astype(np.int64)


def values_per_path(dynamics: Dynamics) -> int:
    return dynamics.start.size + dynamics.memory_rows + STATE_WORDS + 2


def check_size(name: str, values: int) -> None:
    if values > MAX_VALUES:
        raise InputError(
            f"{name} would hold {values:,} numbers, above the limit of {MAX_VALUES:,}: use fewer paths"
        )
