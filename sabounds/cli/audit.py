"""The command that checks the paper's proofs and reruns its errata."""

from typing import Annotated

from typer import Argument, Exit

import sabounds as sb
from sabounds.cli.options import AsJson
from sabounds.cli.output import show
from sabounds.model.errors import ConditionError


def audit(
    ids: Annotated[
        list[str] | None,
        Argument(metavar="[ID ...]", help="Show only these, in full: S9, A1, errata or finite-noise."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check the paper's proofs, and recompute the counterexamples of its errata."""
    result = sb.audit(*(ids or ()), progress=True)
    if ids and not as_json:
        print(*result.steps, *result.errata, *result.finite_noise, sep="\n\n")
    else:
        show(result, as_json)
    if result.skipped:
        raise ConditionError(result.skipped)
    if not result:
        raise Exit(1)
