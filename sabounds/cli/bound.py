"""The command that says what a budget buys."""

from typing import Annotated

from typer import Option

import sabounds as sb
from sabounds.cli.options import Anytime, AsJson, File, Horizon, Rate, Source
from sabounds.cli.output import show


def bound(
    file: File,
    steps: Annotated[str, Option(metavar="K", help="The number of updates, such as 50000 or 1e18.")],
    delta: Annotated[
        str | None, Option(metavar="D", help="Ask for the radius missed with probability D.")
    ] = None,
    accuracy: Annotated[str | None, Option(metavar="E", help="Ask for the probability of missing E.")] = None,
    moment: Annotated[str | None, Option(metavar="P", help="Ask for the L^P norm of the error.")] = None,
    stepsize: Rate = None,
    anytime: Anytime = False,
    horizon: Horizon = None,
    method: Source = "best",
    as_json: AsJson = False,
) -> None:
    """What a number of steps buys."""
    answer = sb.bound(
        sb.load(file),
        steps=steps,
        delta=delta,
        accuracy=accuracy,
        moment=moment,
        stepsize=stepsize,
        anytime=anytime,
        horizon=horizon,
        method=method,
    )
    show(answer, as_json)
