"""Every theorem and erratum, found by id. A subpackage is imported when the search reaches it."""

import importlib
from collections.abc import Iterator

from sabounds.theory.parts import Erratum
from sabounds.theory.sheet import Entry

SUBPACKAGES: tuple[str, ...] = ()
"""Each exports THEOREMS, and ERRATA if it has any."""


def entries() -> Iterator[Entry]:
    for name in SUBPACKAGES:
        yield from importlib.import_module(f"sabounds.theory.{name}").THEOREMS


def errata() -> Iterator[Erratum]:
    for name in SUBPACKAGES:
        yield from getattr(importlib.import_module(f"sabounds.theory.{name}"), "ERRATA", ())
