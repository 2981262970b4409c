"""The command that starts a problem file."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument

from sabounds.cli.options import AsJson
from sabounds.cli.output import show_json
from sabounds.model.errors import InputError

_KINDS = "additive, multiplicative, sgd, q-learning, td, off-policy-td, linear, ridge, or an example's name."


def init(
    kind: Annotated[str, Argument(metavar="KIND", help=_KINDS)],
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="A .toml file or a folder; by default ./KIND.toml.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write a commented problem file to start from."""
    from sabounds.io.examples import copy_example, example_file

    source = example_file(kind.removeprefix("example:"))
    target = file or Path()
    try:
        if target.is_dir():
            target /= source.name.replace("_", "-")
        if target.suffix.lower() != ".toml":
            raise InputError(f"{target} is neither a folder nor the name of a .toml file")
        written = [str(path) for path in copy_example(source, target)]
    except OSError as error:
        raise InputError(f"cannot write {str(target)[:300]}: {error.strerror}") from None
    command = f"sabounds plan {shlex.quote(str(target))} --accuracy 0.1 --delta 0.01"
    if as_json:
        show_json({"file": str(target), "written": written, "next": command})
    else:
        print(f"Wrote {', '.join(written)}. Edit the numbers, then run:\n\n    {command}")
