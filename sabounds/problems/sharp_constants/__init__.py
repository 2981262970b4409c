"""The views that Theorems A and B of docs/proofs/rl.md take of the named algorithms."""

from collections.abc import Iterator
from typing import Any

from sabounds.model.view import View
from sabounds.problems.base import Problem
from sabounds.problems.derived import Derived


def views(problem: Problem) -> Iterator[View[Any]]:
    """None along a trajectory: both theorems need independent samples."""
    if not getattr(problem, "independent", False):
        return
    from sabounds.problems.linear_sa import LinearSA
    from sabounds.problems.off_policy import OffPolicyTD
    from sabounds.problems.q_learning import KnownQLearning, ModelFreeQLearning
    from sabounds.problems.sharp_constants import classes, tables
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
        from sabounds.problems.sharp_constants import linear

        yield from linear.views(problem)


def constants(problem: Problem) -> Iterator[Derived]:
    """Theorem A's constants, for `inspect`."""
    from sabounds.bounds.model_free.constants import ORIGINS, MeanFieldConstants
    from sabounds.problems.views import derive

    for view in derive(problem, ["sharp_constants"]).views:
        if isinstance(view.assumptions, MeanFieldConstants):
            for name, origin in ORIGINS.items():
                if (value := getattr(view.assumptions, name)) is not None:
                    yield Derived(f"A.{name}", value, origin)
            if view.rate_scale != 1:
                yield Derived("A.rate_scale", view.rate_scale, "your learning rate over Theorem A's")
            if view.error_scale != 1:
                yield Derived(
                    "A.error_scale", view.error_scale, "your error is at most this times Theorem A's"
                )
