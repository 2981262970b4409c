"""The command that lists, shows and evaluates theorems."""

from typing import Annotated

from typer import Argument, Option

import sabounds as sb
from sabounds.cli.options import AsJson
from sabounds.cli.output import show, show_json
from sabounds.model.errors import InputError


def theorem(
    id: Annotated[
        str | None, Argument(metavar="[ID]", help="Such as 2.1. Leave it out for the list.")
    ] = None,
    more: Annotated[list[str] | None, Argument(metavar="", hidden=True)] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE ...", help="Evaluate with these inputs, such as gamma=0.9."),
    ] = None,
    printed: Annotated[bool, Option("--printed", help="As printed in the paper: never a guarantee.")] = False,
    tight: Annotated[bool, Option("--tight", help="Section 2.3 without its needless slack.")] = False,
    latex: Annotated[bool, Option("--latex", help="Print LaTeX, with a where block.")] = False,
    digits: Annotated[int, Option(metavar="N", help="Significant digits of each value.")] = 30,
    unchecked: Annotated[bool, Option("--unchecked", help="Evaluate even if a condition fails.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the theorems, show one, or evaluate its constants."""
    if printed and tight:
        raise InputError("give only one of --printed and --tight")
    if id is None or "=" in id:
        if id or settings or printed or tight or latex:
            raise InputError("the theorem's id is missing: run `sabounds theorem` for the list")
        _list(as_json)
        return
    found = sb.theorem(id, "tight" if tight else "corrected", printed=printed)
    values = _read_settings([*(settings or ()), *(more or ())])
    if values and (as_json or not latex):
        from sabounds.theory.evaluation import evaluate

        evaluation = evaluate(found, values, digits, not unchecked)
        if not latex:
            show(evaluation, as_json)
            return
        show_json(evaluation.to_dict() | {"latex": found.subs(**values).latex()})
    elif as_json:
        show_json(found.to_dict() | {"latex": found.latex()})
    else:
        print(found.subs(**values).latex() if latex else found)


def _read_settings(settings: list[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for setting in settings:
        name, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InputError(f"cannot read {setting[:40]!r}: write --set name=value, such as gamma=0.9")
        if name in values:
            raise InputError(f"{name[:40]} is set twice: give it once")
        values[name] = value
    return values


def _list(as_json: bool) -> None:
    from sabounds.model.report import Report
    from sabounds.theory.catalogue import entries

    if as_json:
        rows = [{"id": entry.id, "title": entry.title, "variants": entry.variants} for entry in entries()]
        show_json({"theorems": rows})
    else:
        hint = "Show one with `sabounds theorem ID`, and evaluate it with --set name=value."
        print(Report((hint,), tuple((entry.id, entry.title) for entry in entries())).text())
