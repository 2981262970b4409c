"""Every view of a problem that some theorem can use."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal, TypeAlias
from weakref import WeakKeyDictionary

from sabounds.model.errors import ConditionError
from sabounds.model.view import View
from sabounds.problems.base import Problem
from sabounds.problems.classes import ClassProblem

Package: TypeAlias = Literal["sharp_constants", "moment_constants", "paper_constants"]
PACKAGES: tuple[Package, ...] = ("sharp_constants", "moment_constants", "paper_constants")
"""Each exports `views(problem)`, and may export `constants(problem)` for `inspect`."""


@dataclass(frozen=True)
class Derivation:
    """The views whose assumptions hold, and why there are no more."""

    views: tuple[View[Any], ...]
    failures: tuple[str, ...]


_derived: WeakKeyDictionary[Problem, dict[Package, Derivation]] = WeakKeyDictionary()


def derive(problem: Problem, packages: Iterable[Package] = PACKAGES) -> Derivation:
    """What these packages make of the problem. Each works once per problem: a large model takes seconds."""
    if problem not in _derived:
        problem.check()
        _derived[problem] = {}
    known = _derived[problem]
    found: list[View[Any]] = [problem.view] if isinstance(problem, ClassProblem) else []
    failures: list[str] = []
    for package in packages:
        if package not in known:
            known[package] = _derive(problem, package)
        found += known[package].views
        failures += known[package].failures
    return Derivation(tuple(found), tuple(dict.fromkeys(failures)))


def _derive(problem: Problem, package: Package) -> Derivation:
    found: list[View[Any]] = []
    try:
        # The views yielded before a refusal are kept.
        found.extend(import_module(f"sabounds.problems.{package}").views(problem))
    except ConditionError as error:
        return Derivation(tuple(found), (str(error),))
    return Derivation(tuple(found), ())
