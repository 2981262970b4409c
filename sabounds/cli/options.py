"""Arguments and options that several commands share. Numbers arrive as text, so that they stay exact."""

from typing import Annotated

from typer import Argument, Option

File = Annotated[str, Argument(metavar="FILE", help="A problem file, or a shipped one such as example:p4.")]
Accuracy = Annotated[str, Option(metavar="E", help="The error to reach, not squared.")]
Delta = Annotated[str | None, Option(metavar="D", help="The probability of missing it, such as 0.01.")]
Rate = Annotated[
    str | None,
    Option(
        metavar="S", help="Your learning rate: 0.01, '10/(k+17)' or '2/(k+5)^0.7'. By default it is tuned."
    ),
]
Anytime = Annotated[bool, Option("--anytime", help="Hold at all later steps at once, not at one.")]
Horizon = Annotated[str | None, Option(metavar="N", help="Hold at all later steps up to step N.")]
MeanSquare = Annotated[bool, Option("--mean-square", help="In place of --delta: reach E error^2 <= E^2.")]
Source = Annotated[str, Option(metavar="M", help="best, paper, or paper-printed (never a guarantee).")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
