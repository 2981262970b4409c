"""The constants of the moment bounds, for every kind of problem. Proofs: docs/proofs/mean-square.md."""

from collections.abc import Iterator
from typing import Any

from sabounds.model.errors import ConditionError, InputError
from sabounds.model.view import View
from sabounds.problems.base import Problem
from sabounds.problems.classes import ClassProblem


def views(problem: Problem) -> Iterator[View[Any]]:
    # Imported by kind, so that a class does not wait for SciPy.
    if isinstance(problem, ClassProblem):
        from sabounds.problems.moment_constants.classes import class_views

        yield from class_views(problem)
        return
    from sabounds.problems.moment_constants.algorithms import algorithm_views

    try:
        yield from algorithm_views(problem)
    except InputError as error:
        # A limit of these constants must not stop the other methods.
        raise ConditionError(str(error)) from None
