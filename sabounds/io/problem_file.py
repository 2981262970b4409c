"""Problem files: TOML, with exact decimals and paths relative to the file."""

import re
import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Any

from sabounds.io.examples import example_file
from sabounds.io.files import PathLike, open_text
from sabounds.io.problem_builder import build
from sabounds.model.errors import InputError
from sabounds.problems.base import Problem

MAX_PROBLEM_BYTES = 10_000_000

# tomllib takes quadratic time and memory on a.a.a.a..., and no key of ours has so many parts.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.){0,99}+"|'[^'\n]{0,99}+')[ \t]*+){30}""")
_LONG_INTEGER = re.compile(r"0[xob][0-9A-Fa-f_]{1000}")


def load(path: PathLike) -> Problem:
    """Read a problem file, or a shipped example as "example:NAME" (a unique prefix will do).

    Raises
    ------
    InputError
        If the file, or one that it names, is missing, malformed, ambiguous or past a limit.

    Examples
    --------
    >>> load("example:p4").kind
    'multiplicative'
    """
    name = str(path)
    file = example_file(name.removeprefix("example:")) if name.startswith("example:") else Path(path)
    if file.suffix.lower() in (".csv", ".tsv", ".npz", ".mdp", ".pomdp") or name.startswith("gymnasium:"):
        raise InputError(
            f"{name} is data, not a problem file: name it in a TOML file, under mdp or data "
            "(`sabounds init q-learning` or `sabounds init ridge` writes one)"
        )
    with open_text(file, MAX_PROBLEM_BYTES) as stream:
        return build(parse_toml(stream.read()), file.parent)


def parse_toml(text: str) -> dict[str, Any]:
    if _DEEP_KEY.search(text):
        raise InputError("a key is nested too deeply")
    if _LONG_INTEGER.search(text):
        raise InputError("a hexadecimal, octal or binary number has too many digits")
    try:
        return tomllib.loads(text, parse_float=Decimal)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"this is not valid TOML: {str(error)[:200]}{_hint(text, str(error))}") from None
    except RecursionError:
        raise InputError("lists are nested too deeply") from None
    except (ValueError, ArithmeticError):
        raise InputError("a number has too many digits or too large an exponent") from None


def _hint(text: str, message: str) -> str:
    """The line at fault, and its likely cause."""
    place = re.search(r"at line (\d+), column (\d+)\)$", message)
    line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    character = line[int(place[2]) - 1 :][:1] if place else ""
    if line.startswith("```"):
        remedy = "remove the code fence"
    elif not character.isascii():
        remedy = f"retype the character U+{ord(character):04X} as a plain space, quote or minus sign"
    elif "\\" in line:
        remedy = "write paths with / or in 'single quotes'"
    elif re.search(r"=\s*-?\d+,\d", line):
        remedy = "write decimals with a point"
    else:
        remedy = (
            'write key = value, numbers as 0.5, true and false in lower case, and words or "1/3" in quotes'
        )
    return f" in {line[:60]!r}: {remedy}"
