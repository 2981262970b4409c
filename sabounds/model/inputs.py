"""Users' scalar input, checked and refused by name."""

import difflib
import re
from collections.abc import Iterable
from fractions import Fraction
from typing import TypeVar

from sabounds.model.errors import InputError
from sabounds.numeric.exact import exact
from sabounds.numeric.text import short_text

Option = TypeVar("Option", bound=str)


def real(
    name: str,
    value: object,
    *,
    above: Fraction | int | None = None,
    at_least: Fraction | int | None = None,
    below: Fraction | int | None = None,
    at_most: Fraction | int | None = None,
) -> Fraction:
    """`value` as an exact rational within the given limits."""
    try:
        number = exact(value)
    except ValueError as error:
        raise InputError(f"{name} {error}") from None
    if (
        (above is not None and number <= above)
        or (at_least is not None and number < at_least)
        or (below is not None and number >= below)
        or (at_most is not None and number > at_most)
    ):
        limits = {"above": above, "at least": at_least, "below": below, "at most": at_most}
        wanted = [f"{word} {short_text(limit, 12)}" for word, limit in limits.items() if limit is not None]
        raise InputError(f"{name} is {short_text(number, 17)}, but must be {' and '.join(wanted)}")
    return number


def whole(name: str, value: object, *, at_least: int = 0, at_most: int | None = None) -> int:
    """`value` as an integer within the given limits; 1e6 is one, and so is 692,058."""
    if isinstance(value, str) and re.fullmatch(r"[1-9][0-9]{0,2},[0-9]{3}", value):
        value = value.replace(",", "")
    number = real(name, value, at_least=at_least, at_most=at_most)
    if number.denominator != 1:
        raise InputError(f"{name} is {short_text(number, 17)}, but must be a whole number")
    return number.numerator


def flag(name: str, value: object) -> bool:
    """`value` as a truth value. Text is refused, because "false" would count as true."""
    if isinstance(value, str) or value not in (True, False):
        raise InputError(f"{name} must be true or false, not {str(value)[:40]!r}")
    return bool(value)


def choice(name: str, value: object, options: Iterable[Option]) -> Option:
    """The option that `value` names, in any letter case and with - or _ between words."""
    by_spelling = {_plain(option): option for option in options}
    if _plain(str(value)) not in by_spelling:
        raise InputError(unknown(name, str(value), by_spelling.values()))
    return by_spelling[_plain(str(value))]


def unknown(name: str, value: str, options: Iterable[str]) -> str:
    """The message for an unknown key or word, with the nearest valid one."""
    valid = list(options)
    nearest = difflib.get_close_matches(value[:80].lower(), valid, n=1, cutoff=0.5)
    hint = f"did you mean {nearest[0]!r}? Choose" if nearest else "choose"
    return f"unknown {name} {value[:40]!r}: {hint} from {', '.join(valid)}"


def _plain(word: str) -> str:
    return word.strip().lower().replace("_", "-").replace(" ", "-")
