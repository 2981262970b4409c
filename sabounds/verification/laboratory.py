"""Where the simulations of one question run, and what they cost."""

import time
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction

from numpy.typing import ArrayLike

from sabounds.model.stepsize import Stepsize
from sabounds.problems.base import Problem
from sabounds.simulation import Simulation, simulate
from sabounds.simulation.batch import MAX_STEPS
from sabounds.simulation.catalogue import dynamics_of
from sabounds.simulation.dynamics import Compiled, Dynamics
from sabounds.simulation.envelope import EnvelopeLike

_SLOWDOWN = 8
"""A compiled rule is taken to need no more than this times its nominal time."""
_PILOT_PATHS = 512


def start_error(problem: Problem | Dynamics) -> Fraction:
    if isinstance(problem, Dynamics):
        return Fraction(float(problem.norm(problem.start - problem.solution)))
    return problem.start_error


@dataclass(frozen=True)
class Laboratory:
    problem: Problem | Dynamics
    seed: int
    threads: int | None
    executor: Executor | None
    progress: bool

    def run(
        self,
        stepsize: Stepsize,
        steps: int,
        paths: range,
        *,
        checkpoints: ArrayLike | None = None,
        envelope: EnvelopeLike = None,
    ) -> Simulation:
        """Runs with disjoint ranges of `paths` are independent."""
        return simulate(
            self.problem,
            stepsize,
            steps=steps,
            paths=len(paths),
            first_path=paths.start,
            seed=self.seed,
            checkpoints=checkpoints,
            envelope=envelope,
            threads=self.threads,
            executor=self.executor,
            progress=self.progress and steps * len(paths) > self.nominal_path_steps(stepsize, 0.5),
        )

    def nominal_path_steps(self, stepsize: Stepsize, seconds: float) -> int:
        """What one core does in this time, by an estimate that is the same on every machine."""
        return int(seconds * 1e9 / dynamics_of(self.problem, stepsize).work)

    def affordable(self, stepsize: Stepsize, wanted: int, seconds: float) -> int:
        """As many of the wanted path-steps as fit in this time here. Only a close call is timed."""
        compiled = isinstance(dynamics_of(self.problem, stepsize), Compiled)
        if compiled and wanted <= self.nominal_path_steps(stepsize, seconds / _SLOWDOWN):
            return wanted
        setup, steps = min(self._seconds(stepsize, 0) for _ in range(2)), 1
        while (spent := self._seconds(stepsize, steps)) < 2 * setup + min(seconds / 50, 0.3):
            if (spent * wanted < seconds * steps * _PILOT_PATHS / 2) or 4 * steps > MAX_STEPS:
                break
            steps *= 4
        return min(wanted, int(seconds * steps * _PILOT_PATHS / max(spent - setup, spent / 2)))

    def _seconds(self, stepsize: Stepsize, steps: int) -> float:
        began = time.perf_counter()
        self.run(stepsize, steps, range(_PILOT_PATHS))
        return time.perf_counter() - began
