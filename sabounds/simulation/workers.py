"""Share the blocks of a stretch among threads or an executor, in tasks short enough to interrupt."""

import math
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager

from sabounds.model.errors import InputError
from sabounds.model.inputs import whole
from sabounds.simulation.dynamics import Compiled, Dynamics, Reals, State, Stretch

MAX_THREADS = 1024

_LOCAL_TASK_SECONDS = 0.03
_REMOTE_TASK_SECONDS = 0.5
_LEAST_SHARED_SECONDS = 0.001
"""Less work than this is done before a thread could start."""
_LONGEST_STRETCH = 2**17


class Workers:
    """Where blocks run. It times them, and sizes the next tasks to match."""

    def __init__(self, dynamics: Dynamics, threads: int | None, executor: Executor | None) -> None:
        if executor is not None and not isinstance(executor, Executor):
            raise InputError(
                f"executor must be a concurrent.futures.Executor, not {type(executor).__name__}; "
                "for a Dask client, pass client.get_executor()"
            )
        self._dynamics, self._executor = dynamics, executor
        self._threads = (
            _cores() if threads is None else whole("threads", threads, at_least=1, at_most=MAX_THREADS)
        )
        self._task_seconds = _LOCAL_TASK_SECONDS if executor is None else _REMOTE_TASK_SECONDS
        # Until a step has been timed. A user's function may take any time at all.
        nominal = 1e-8 * dynamics.work * dynamics.lanes
        self._block_step_seconds = nominal if isinstance(dynamics, Compiled) else self._task_seconds
        self._pool: Executor | None = None

    @property
    def stretch_steps(self) -> int:
        """As many steps as one block takes in the time of a task."""
        return min(max(int(self._task_seconds / self._block_step_seconds), 1), _LONGEST_STRETCH)

    @contextmanager
    def running(self) -> Iterator[None]:
        with ThreadPoolExecutor(self._threads) as self._pool:  # Its threads start on demand.
            yield

    def advance(self, state: State, stretch: Stretch, collect: Callable[[slice, Reals], None]) -> None:
        """Move `state` in place. `collect` gets each range of blocks, once done, with its errors."""
        blocks, steps = len(state.x), max(stretch.rates.size, 1)
        expected = self._block_step_seconds * steps * blocks
        shares = 1 if self._executor or expected < _LEAST_SHARED_SECONDS else self._threads
        tasks = min(blocks, shares * math.ceil(expected / self._task_seconds / shares))
        parts = [slice(blocks * task // tasks, blocks * (task + 1) // tasks) for task in range(tasks)]
        spent = 0.0
        with self._outcomes(state, stretch, parts, shares) as outcomes:
            for part, (moved, errors, seconds) in outcomes:
                if self._executor:
                    state.blocks(part).assign(moved)
                spent += seconds
                collect(part, errors)
        self._block_step_seconds = max(spent / (blocks * steps), 1e-9)

    @contextmanager
    def _outcomes(
        self, state: State, stretch: Stretch, parts: list[slice], shares: int
    ) -> Iterator[Iterator[tuple[slice, tuple[State, Reals, float]]]]:
        executor = self._executor or (self._pool if min(shares, len(parts)) > 1 else None)
        if executor is None:
            yield ((part, _advance(self._dynamics, state.blocks(part), stretch)) for part in parts)
            return
        task, pending = _advance_copy if self._executor else _advance, {}
        try:
            for part in parts:
                pending[executor.submit(task, self._dynamics, state.blocks(part), stretch)] = part
            yield ((pending.pop(future), future.result()) for future in as_completed(pending))
        finally:
            for future in pending:
                future.cancel()


def _advance(dynamics: Dynamics, state: State, stretch: Stretch) -> tuple[State, Reals, float]:
    dynamics.prepare()
    began = time.perf_counter()
    errors = dynamics.advance(state, stretch)
    return state, errors, time.perf_counter() - began


def _advance_copy(dynamics: Dynamics, state: State, stretch: Stretch) -> tuple[State, Reals, float]:
    """Leaves its input as it was, so an executor may run it again after losing a worker."""
    return _advance(dynamics, state.copy(), stretch)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
