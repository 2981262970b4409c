"""The views that Theorems A and B of docs/proofs/rl.md take of the named algorithms."""

from collections.abc import Iterator
from typing import Any

from sabounds.model.view import View
from sabounds.problems.base import Problem


def views(problem: Problem) -> Iterator[View[Any]]:
    """None along a trajectory: both theorems need independent samples."""
    if not getattr(problem, "independent", False):
        return
    from sabounds.problems.linear_sa import LinearSA
    from sabounds.problems.off_policy import OffPolicyTD
    from sabounds.problems.q_learning import KnownQLearning, ModelFreeQLearning
    from sabounds.problems.sharp_constants import classes, linear, tables
    from sabounds.problems.td import KnownTD, ModelFreeTD

    if isinstance(problem, ModelFreeQLearning):
        yield from classes.q_learning(problem)
    elif isinstance(problem, ModelFreeTD):
        yield classes.linear_td(problem)
    elif isinstance(problem, KnownQLearning):
        yield from tables.q_learning(problem)
    elif isinstance(problem, OffPolicyTD):
        yield from tables.off_policy_td(problem)
    elif isinstance(problem, KnownTD) and problem.tabular:
        yield from tables.tabular_td(problem)
    elif isinstance(problem, LinearSA):
        yield from linear.views(problem)
