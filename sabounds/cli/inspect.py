"""The command that shows what is derived from a problem."""

import sabounds as sb
from sabounds.cli.options import AsJson, File
from sabounds.cli.output import show
from sabounds.model.errors import ConditionError


def inspect(file: File, as_json: AsJson = False) -> None:
    """The derived constants and their origins, the solution, and any assumption that fails."""
    found = sb.inspect(sb.load(file))
    show(found, as_json)
    if found.fault:
        raise ConditionError(found.fault)
