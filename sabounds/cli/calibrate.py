"""The commands whose answers come from simulation alone."""

from typing import Annotated

from typer import Option

import sabounds as sb
from sabounds.cli.options import Accuracy, AsJson, File, Rate
from sabounds.cli.output import show
from sabounds.cli.simulate import GivenRate, Scheduler, Seed, Steps, Threads

Confidence = Annotated[str, Option(metavar="C", help="How sure the statistical statement is.")]


def calibrate(
    file: File,
    accuracy: Accuracy,
    delta: Annotated[str, Option(metavar="D", help="The probability of missing it, at least 1e-5.")],
    stepsize: Rate = None,
    confidence: Confidence = "0.99",
    budget: Annotated[
        str | None,
        Option(metavar="SECONDS", help="Of one core, roughly. By default 15 if that is enough, at most 600."),
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """The fewest steps for one model, by simulation."""
    from sabounds.simulation import dask_executor

    problem = sb.load(file)
    with dask_executor(scheduler) as executor:
        answer = sb.calibrate(
            problem,
            accuracy=accuracy,
            delta=delta,
            stepsize=stepsize,
            confidence=confidence,
            budget=budget,
            seed=seed,
            threads=threads,
            executor=executor,
            progress=True,
        )
    show(answer, as_json)


def tail(
    file: File,
    stepsize: GivenRate,
    steps: Steps,
    accuracy: Annotated[str, Option(metavar="E", help="The error whose chance of being exceeded is wanted.")],
    paths: Annotated[str, Option(metavar="N", help="In each population.")] = "4096",
    populations: Annotated[str, Option(metavar="N", help="Independent estimates to average.")] = "20",
    confidence: Confidence = "0.95",
    seed: Seed = 0,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """The chance of a large error, down to 1e-12, by simulation."""
    estimate = sb.tail(
        sb.load(file),
        stepsize,
        steps=steps,
        accuracy=accuracy,
        paths=paths,
        populations=populations,
        confidence=confidence,
        seed=seed,
        threads=threads,
        progress=True,
    )
    show(estimate, as_json)
