"""The constants that the paper's theorems need, derived for each kind of problem.

The proofs are in docs/proofs/paper.md.
"""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from sabounds.model.errors import ConditionError
from sabounds.model.view import View
from sabounds.problems.base import Problem
from sabounds.problems.derived import Derived
from sabounds.problems.paper_constants.derivation import Derivation

# By name, so that a problem given by constants does not wait for SciPy.
_MODULES = {
    "additive": "classes",
    "multiplicative": "classes",
    "sgd": "classes",
    "q-learning": "q_learning",
    "off-policy-td": "off_policy",
    "linear": "linear",
    "ridge": "linear",
    "td": "linear",
}


def derive(problem: Problem) -> Derivation:
    derivation: Derivation = import_module(f"{__name__}.{_MODULES[problem.kind]}").derive(problem)
    return derivation


def views(problem: Problem) -> Iterator[View[Any]]:
    if getattr(problem, "independent", True):
        derivation = derive(problem)
        yield from derivation.views
        if derivation.printed_fault:
            raise ConditionError(derivation.printed_fault)


def constants(problem: Problem) -> tuple[Derived, ...]:
    return derive(problem).constants
