"""The commands that produce and check plans."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import sabounds as sb
from sabounds.cli.options import Accuracy, Anytime, AsJson, Delta, File, Horizon, MeanSquare, Rate, Source
from sabounds.cli.output import show, show_json

Save = Annotated[Path | None, Option(metavar="PLAN.json", help="Save the plan, for `sabounds check`.")]


def plan(
    file: File,
    accuracy: Accuracy,
    delta: Delta = None,
    anytime: Anytime = False,
    horizon: Horizon = None,
    stepsize: Rate = None,
    method: Source = "best",
    mean_square: MeanSquare = False,
    save: Save = None,
    as_json: AsJson = False,
) -> None:
    """Which learning rate, and how many steps."""
    answer = sb.plan(
        sb.load(file),
        accuracy=accuracy,
        delta=delta,
        anytime=anytime,
        horizon=horizon,
        stepsize=stepsize,
        method=method,
        mean_square=mean_square,
    )
    _deliver(answer, save, as_json)


def largest_stepsize(
    file: File,
    accuracy: Accuracy,
    delta: Delta = None,
    steps: Annotated[str | None, Option(metavar="K", help="Reach the accuracy within K steps.")] = None,
    horizon: Horizon = None,
    mean_square: MeanSquare = False,
    save: Save = None,
    as_json: AsJson = False,
) -> None:
    """The largest constant learning rate that is proved to work."""
    answer = sb.largest_stepsize(
        sb.load(file), accuracy=accuracy, delta=delta, steps=steps, horizon=horizon, mean_square=mean_square
    )
    _deliver(answer, save, as_json)


def check(
    saved: Annotated[Path, Argument(metavar="PLAN.json", help="From `plan --save` or `plan --json`.")],
    problem: Annotated[
        str | None,
        Option(metavar="FILE", help="The problem file; needed if the model was too large to save."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Replay a saved plan, without searching."""
    result = sb.check(saved, problem=None if problem is None else sb.load(problem))
    show(result, as_json)
    if not result.valid:
        raise Exit(1)


def _deliver(answer: "sb.Plan", save: Path | None, as_json: bool) -> None:
    from sabounds.io.saved_plan import to_document

    if save is not None:
        sb.save(answer, save)
    if as_json:
        show_json(to_document(answer))
    else:
        print(answer)
