"""The command that sets simulation against a plan or a claim."""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

import sabounds as sb
from sabounds.cli.options import Accuracy, Anytime, AsJson, Delta, File, Horizon, MeanSquare, Rate, Source
from sabounds.cli.output import show
from sabounds.cli.simulate import Scheduler, Seed, Threads


def verify(
    file: File,
    accuracy: Accuracy,
    delta: Delta = None,
    stepsize: Rate = None,
    steps: Annotated[str | None, Option(metavar="K", help="With --stepsize: judge your own claim.")] = None,
    anytime: Anytime = False,
    horizon: Horizon = None,
    method: Source = "best",
    mean_square: MeanSquare = False,
    every_bound: Annotated[
        bool, Option("--all", help="Check each bound that applies, side by side.")
    ] = False,
    paths: Annotated[str | None, Option(metavar="N", help="By default, enough to resolve delta.")] = None,
    budget: Annotated[
        str | None,
        Option(metavar="SECONDS", help="Time to simulate. By default 120, or 10 if the plan cannot fit."),
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
    scheduler: Scheduler = None,
    plot: Annotated[
        str | None, Option(metavar="F", help="Draw the paths in a .png, .svg or .pdf file.")
    ] = None,
    report: Annotated[str | None, Option(metavar="F", help="Write one self-contained HTML page.")] = None,
    as_json: AsJson = False,
) -> None:
    """Does simulation agree with the plan, or with your own claim?"""
    from sabounds.io.files import check_writable
    from sabounds.simulation import dask_executor

    problem = sb.load(file)
    if plot is not None or report is not None:
        from sabounds.plots import files
    if plot is not None:
        files.check_picture_path(plot)
    if report is not None:
        check_writable(report)
    judge: Any = sb.verify_all if every_bound else sb.verify
    with dask_executor(scheduler) as executor:
        result = judge(
            problem,
            accuracy=accuracy,
            delta=delta,
            stepsize=stepsize,
            steps=steps,
            anytime=anytime,
            horizon=horizon,
            method=method,
            mean_square=mean_square,
            paths=paths,
            budget=budget,
            seed=seed,
            threads=threads,
            executor=executor,
            progress=True,
        )
    if plot is not None:
        files.write_picture(result, plot)
    if report is not None:
        files.write_page(result, report, name=Path(file).name)
    show(result, as_json)
    if result.verdict == "violated":
        raise Exit(1)
