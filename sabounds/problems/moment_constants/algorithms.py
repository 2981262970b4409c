"""Which constants each named algorithm gets."""

from collections.abc import Iterator
from typing import Any

from sabounds.model.view import View
from sabounds.problems.base import Problem
from sabounds.problems.linear_sa import LinearSA
from sabounds.problems.moment_constants import linear, model_free, off_policy, tabular
from sabounds.problems.off_policy import OffPolicyTD
from sabounds.problems.q_learning import KnownQLearning, ModelFreeQLearning
from sabounds.problems.td import KnownTD, ModelFreeTD

_LARGEST_TABLE_IN_L2 = 150
"""A larger table is bounded entry by entry only: the constants in l2 take its size to the fourth power."""


def algorithm_views(problem: Problem) -> Iterator[View[Any]]:
    if isinstance(problem, KnownQLearning):
        yield tabular.q_learning(problem)
    elif isinstance(problem, ModelFreeQLearning):
        yield model_free.q_learning(problem)
    elif isinstance(problem, ModelFreeTD):
        yield model_free.td(problem)
    elif isinstance(problem, OffPolicyTD):
        yield off_policy.view(problem)
    elif isinstance(problem, KnownTD) and problem.tabular:
        yield tabular.td(problem)
        if problem.dimension <= _LARGEST_TABLE_IN_L2:
            yield linear.view(problem)
    elif isinstance(problem, LinearSA):
        yield linear.view(problem)
