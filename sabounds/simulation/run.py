"""Simulate a problem from start to finish."""

from concurrent.futures import Executor

import numpy as np
from numpy.typing import ArrayLike

from sabounds.model.inputs import flag, whole
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.exact import Real
from sabounds.problems.base import Problem
from sabounds.simulation.batch import (
    MAX_FIRST_PATH,
    MAX_PATHS,
    MAX_STEPS,
    Batch,
    check_size,
    read_checkpoints,
    read_stepsize,
    values_per_path,
)
from sabounds.simulation.catalogue import dynamics_of
from sabounds.simulation.dynamics import Dynamics, Integers
from sabounds.simulation.envelope import EnvelopeLike
from sabounds.simulation.progress import progress_bar
from sabounds.simulation.result import Simulation

_BATCH_VALUES = 2**25
"""Paths run in batches of about 256 MB, one after another."""


def simulate(
    problem: Problem | Dynamics,
    stepsize: Stepsize | Real,
    *,
    steps: int,
    paths: int = 4096,
    seed: int = 0,
    envelope: EnvelopeLike = None,
    checkpoints: ArrayLike | None = None,
    first_path: int = 0,
    keep_iterates: bool = False,
    threads: int | None = None,
    executor: Executor | None = None,
    progress: bool = False,
) -> Simulation:
    """Run independent paths of the algorithm and record their errors.

    A path depends only on the seed and its own number: not on the threads, the executor, the other paths
    or the checkpoints. A class of problems runs its hardest known member, which the result names.

    Parameters
    ----------
    problem
        Any problem, or an `Operator` of your own.
    stepsize
        The learning rate: a `Stepsize`, a number, or text such as "10/(k+17)".
    envelope
        Radii checked at every k = 0..steps: one number, an array indexed by k, a function of an array of
        k, or the envelope of a bound. inf leaves a step unchecked.
    checkpoints
        The increasing step counts at which to record errors, or how many to space evenly on a log scale.
        The final step is always recorded, and by default is the only one.
    first_path
        The number of the first path. Runs with one seed and disjoint ranges of paths are independent.
    keep_iterates
        Whether to return the final iterates.
    threads
        By default, one for each core.
    executor
        A `concurrent.futures.Executor` to use in place of threads, such as a process pool or Dask's
        `client.get_executor()`.
    progress
        Whether to show a progress bar on standard error.

    Raises
    ------
    InputError
        If an argument is malformed or past a limit.

    Examples
    --------
    >>> from sabounds.problems.classes import Multiplicative
    >>> problem = Multiplicative(dimension=1, contraction=0.5, noise=1, initial_error=1, solution_norm=0)
    >>> run = simulate(problem, "3.2/(k+240)", steps=8000, envelope=2)
    >>> run.errors.shape, bool(run.quantile(0.99)[-1] < 0.1), int(run.crossed.sum())
    ((1, 4096), True, 0)
    """
    rate = read_stepsize(stepsize)
    steps = whole("steps", steps, at_most=MAX_STEPS)
    paths = whole("paths", paths, at_least=1, at_most=MAX_PATHS)
    seed, first_path = whole("seed", seed), whole("first_path", first_path, at_most=MAX_FIRST_PATH)
    marks = _checkpoints(checkpoints, steps)
    check_size("the errors", marks.size * paths)
    dynamics = dynamics_of(problem, rate)
    iterates = None
    if flag("keep_iterates", keep_iterates):
        check_size("the iterates", paths * dynamics.norm.dimension)
        iterates = np.empty((paths, dynamics.norm.dimension))
    errors, crossed = np.empty((marks.size, paths)), np.empty(paths, bool)

    batch_paths = dynamics.lanes * max(
        _BATCH_VALUES // (dynamics.lanes * (values_per_path(dynamics) + marks.size)), 1
    )
    with progress_bar("Simulating", steps * paths, shown=flag("progress", progress)) as on_progress:
        for done in range(-(first_path % dynamics.lanes), paths, batch_paths):
            part = slice(max(done, 0), min(done + batch_paths, paths))
            batch = Batch(
                dynamics,
                rate,
                paths=part.stop - part.start,
                seed=seed,
                first_path=first_path + part.start,
                envelope=envelope,
                threads=threads,
                executor=executor,
            )
            errors[:, part] = batch.advance(marks, on_progress=on_progress)
            crossed[part] = batch.crossed
            if iterates is not None:
                iterates[part] = batch.iterates
            del batch  # Or two would be in memory at once.
    return Simulation(
        dynamics.description,
        rate,
        dynamics.norm,
        seed,
        marks,
        errors,
        crossed,
        envelope is not None,
        iterates,
    )


def _checkpoints(checkpoints: ArrayLike | None, steps: int) -> Integers:
    if checkpoints is None:
        return np.array([steps])
    if np.isscalar(checkpoints):
        count = min(whole("checkpoints", checkpoints, at_least=1, at_most=10**6), max(steps, 1))
        # Early ones would round to the same step; lifting them keeps as many as were asked for.
        spaced = np.maximum(np.geomspace(max(steps, 1), 1, count)[::-1].round(), np.arange(1, count + 1))
        return np.unique(np.minimum(spaced, steps)).astype(np.int64)
    marks = read_checkpoints(checkpoints, 0, steps)
    return marks if marks[-1] == steps else np.append(marks, steps)
