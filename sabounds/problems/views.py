"""Every view of a problem that some theorem can use."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any
from weakref import WeakKeyDictionary

from sabounds.model.errors import ConditionError
from sabounds.model.view import View
from sabounds.problems.base import Problem
from sabounds.problems.classes import ClassProblem

PACKAGES = ("sharp_constants", "moment_constants", "paper_constants")

_derived: WeakKeyDictionary[Problem, tuple[tuple[View[Any], ...], tuple[str, ...]]] = WeakKeyDictionary()


def views(problem: Problem) -> tuple[View[Any], ...]:
    """The views whose assumptions hold. They are derived once per problem."""
    return _derive(problem)[0]


def failed_assumptions(problem: Problem) -> tuple[str, ...]:
    """Why some theorems have no view of the problem."""
    return _derive(problem)[1]


def _derive(problem: Problem) -> tuple[tuple[View[Any], ...], tuple[str, ...]]:
    if problem not in _derived:
        problem.check()
        found: list[View[Any]] = [problem.view] if isinstance(problem, ClassProblem) else []
        failures = []
        for name in PACKAGES:
            if not find_spec(f"sabounds.problems.{name}"):
                continue
            try:
                # A loop, so that the views yielded before a refusal are kept.
                for view in getattr(import_module(f"sabounds.problems.{name}"), "views", lambda _: ())(
                    problem
                ):
                    found.append(view)
            except ConditionError as error:
                failures.append(str(error))
        _derived[problem] = tuple(found), tuple(dict.fromkeys(failures))
    return _derived[problem]
