"""Every theorem and erratum, found by id. A subpackage is imported when the search reaches it."""

import importlib
import re
from collections.abc import Iterator

from sabounds.model.errors import InputError
from sabounds.model.inputs import choice, flag, unknown
from sabounds.theory.parts import Erratum
from sabounds.theory.sheet import Entry
from sabounds.theory.theorem import Theorem

SUBPACKAGES: tuple[str, ...] = (
    "multiplicative",
    "additive",
    "applications",
    "assumptions",
    "tables",
    "sharp",
    "sharp_rl",
    "talk",
)
"""Each exports THEOREMS, and ERRATA if it has any."""


def entries() -> Iterator[Entry]:
    for name in SUBPACKAGES:
        yield from importlib.import_module(f"sabounds.theory.{name}").THEOREMS


def errata() -> Iterator[Erratum]:
    for name in SUBPACKAGES:
        yield from getattr(importlib.import_module(f"sabounds.theory.{name}"), "ERRATA", ())


def _key(id: str) -> str:
    """One spelling for "Corollary 2.1.1" and "cor-2.1.1", and for "Theorem 2.1'" and "2.1prime"."""
    word = (
        re.sub(r"[ _-]|(?<=[a-z])\.", "", id.lower())
        .replace("corollary", "cor")
        .replace("proposition", "prop")
    )
    word = re.sub(r"^(theorem|thm|cor(?=[0-9]+\.[0-9]+\.))", "", word)
    return re.sub(r"(?<=[0-9])(p|prime|\u2032|\u2019)$", "'", word)


def theorem(id: str, variant: str = "corrected", *, printed: bool = False) -> Theorem:
    """A theorem of the catalogue as SymPy expressions. `sabounds theorem` lists the ids.

    Parameters
    ----------
    id
        Such as "2.1", "2.1'", "cor-2.1.1" or "Proposition 2.3".
    variant, printed
        "corrected", "printed" (never a guarantee) or, for Section 2.3, "tight". `printed` is short for
        the second.

    Examples
    --------
    >>> theorem("2.1")["D0"]
    2 - 2*gamma_tilde
    """
    for entry in entries():
        if _key(str(id)) in map(_key, (entry.id, *entry.aliases)):
            wanted = "printed" if flag("printed", printed) else variant
            return entry(choice(f"variant of {entry.id}", wanted, entry.variants))
    raise InputError(unknown("theorem", str(id), (entry.id for entry in entries())))
