"""How a command prints its result."""

import json
from typing import Any

from sabounds.model.report import Result


def show(result: Result, as_json: bool) -> None:
    if as_json:
        show_json(result.to_dict())
    else:
        print(result)


def show_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, allow_nan=False))
