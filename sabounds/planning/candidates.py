"""Which methods may answer a question about a problem."""

from fractions import Fraction
from typing import Any

from sabounds.bounds.almost_sure import AlmostSure, SureBounds
from sabounds.bounds.listing import all_methods
from sabounds.bounds.protocol import Method
from sabounds.model.errors import ConditionError
from sabounds.model.promise import Promise
from sabounds.model.view import EVERY_FAMILY, Family, View
from sabounds.planning.question import Source
from sabounds.problems.base import Problem
from sabounds.problems.classes import ClassProblem
from sabounds.problems.views import PACKAGES, Package, derive

_FAMILIES: dict[Source, set[Family]] = {
    "best": {"sharp", "paper"},
    "paper": {"paper"},
    "paper-printed": {"paper-printed"},
}

# A model's initial error and range come from its solution, which is computed in floats.
_MODEL_MARGIN = 1e-12


def _is_trajectory(problem: Problem) -> bool:
    return getattr(problem, "sampling", None) == "trajectory"


def _packages(problem: Problem, source: Source, promise: Promise) -> tuple[Package, ...]:
    if source != "best":
        return ("paper_constants",)
    # For a model with independent samples, tails from moments are loose and slow to derive.
    if promise.moment or _is_trajectory(problem) or isinstance(problem, ClassProblem):
        return PACKAGES
    return ("sharp_constants", "paper_constants")


def candidates(problem: Problem, source: Source, promise: Promise) -> list[Method[Any]]:
    """The methods of `source` that make this promise; a refusal with the reason if there are none."""
    derived = derive(problem, _packages(problem, source, promise))
    methods = [
        method(view)
        for method in all_methods()
        if method.family in _FAMILIES[source]
        for view in derived.views
        if isinstance(view.assumptions, method.accepts)
        and (method.family in view.families or (method.tightens_paper and "paper" in view.families))
    ]
    if able := [method for method in methods if method.supports(promise)]:
        return able
    remedy = "" if source == "best" else ": use method best"
    if (failures := derived.failures) and (source == "best" or not methods):
        raise ConditionError(failures[0 if source == "best" else -1])
    if not methods and _is_trajectory(problem) and source != "best":
        raise ConditionError(f"the paper's theorems need independent samples, not a trajectory{remedy}")
    wanted = "moment" if promise.moment else "anytime" if promise.anytime else "fixed-time"
    raise ConditionError(f"method {source} has no such {wanted} bound for this problem{remedy}")


def almost_sure(problem: Problem, source: Source) -> AlmostSure:
    limits = problem.error_range
    sure = SureBounds(
        start=problem.start_error,
        always=limits.radius if limits else None,
        largest_rate=limits.largest_rate if limits else Fraction(1),
    )
    families: frozenset[Family] = frozenset({"paper-printed"}) if source == "paper-printed" else EVERY_FAMILY
    return AlmostSure(View(sure, families, margin=None if problem.covers == "class" else _MODEL_MARGIN))
