"""The command line. Exit status: 0 done; 1 a check failed; 2 bad input or an unmet condition."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from sabounds.cli import audit, bound, calibrate, init, inspect, plan, simulate, theorem, verify
from sabounds.model.errors import SaboundsError

app = typer.Typer(
    help="Certified stepsizes and sample sizes for SGD, TD-learning and Q-learning.",
    epilog="Try: sabounds plan example:p4 --accuracy 0.1 --delta 0.01",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Importing Rich would double the time of --help.
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    init.init,
    plan.plan,
    bound.bound,
    plan.largest_stepsize,
    plan.check,
    verify.verify,
    calibrate.calibrate,
    calibrate.tail,
    simulate.simulate,
    inspect.inspect,
    theorem.theorem,
    audit.audit,
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"sabounds {version('sabounds')}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        # Collecting garbage among the objects of imported packages takes a fifth of a short command.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="sabounds")
    except SaboundsError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
