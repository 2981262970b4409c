"""The command that simulates a learning rate."""

from typing import Annotated

from typer import Option

import sabounds as sb
from sabounds.cli.options import AsJson, File
from sabounds.cli.output import show

GivenRate = Annotated[str, Option(metavar="S", help="The learning rate: 0.01, '10/(k+17)' or '2/(k+5)^0.7'.")]
Steps = Annotated[str, Option(metavar="K", help="Steps in each run.")]
Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same numbers.")]
Threads = Annotated[int | None, Option(metavar="N", help="By default, one for each core.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]


def simulate(
    file: File,
    stepsize: GivenRate,
    steps: Steps,
    paths: Annotated[str, Option(metavar="N", help="Independent runs.")] = "4096",
    checkpoints: Annotated[int, Option(metavar="N", help="Step counts to report, on a log scale.")] = 8,
    envelope: Annotated[
        str | None, Option(metavar="R", help="Count runs whose error ever exceeds R.")
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Simulated error quantiles for a learning rate."""
    from sabounds.model.inputs import whole
    from sabounds.simulation import dask_executor

    problem = sb.load(file)
    with dask_executor(scheduler) as executor:
        run = sb.simulate(
            problem,
            stepsize,
            steps=whole("steps", steps),
            paths=whole("paths", paths),
            seed=seed,
            envelope=envelope,
            checkpoints=checkpoints,
            threads=threads,
            executor=executor,
            progress=True,
        )
    show(run, as_json)
