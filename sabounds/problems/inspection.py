"""A problem's derived constants with their origins, its solution, and the assumptions that fail."""

from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from importlib import import_module
from typing import Any

import numpy as np

from sabounds.model.errors import ConditionError, InputError
from sabounds.model.report import Report, Result
from sabounds.numeric.text import short_text
from sabounds.problems.arrays import Floats
from sabounds.problems.base import Problem
from sabounds.problems.derived import Derived
from sabounds.problems.views import PACKAGES, derive

_SHOWN = 12
_DIGITS = 7


@dataclass(frozen=True, repr=False, eq=False)
class Inspection(Result):
    """What `inspect` found.

    `fault` is a failed assumption that every theorem needs, and `unmet` holds those that only some need.
    `solution` is flat, and `values` has one entry per state of an MDP; both are None without a model.
    """

    problem: Problem
    constants: tuple[Derived, ...] = ()
    solution: Floats | None = None
    values: Floats | None = None
    fault: str | None = None
    unmet: tuple[str, ...] = ()

    @property
    def contraction(self) -> float | None:
        """The factor by which the mean operator contracts, if it was derived."""
        return next((float(found.value) for found in self.constants if found.name == "contraction"), None)

    def _labels(self) -> dict[str, list[Any]]:
        """The names that go with `values`, and with a solution that has one entry per pair."""
        mdp = getattr(self.problem, "mdp", None)
        if mdp is None or self.values is None:
            return {}
        labels = {"states": mdp.state_labels.tolist()}
        if hasattr(self.problem, "pairs"):
            labels["solution_states"] = mdp.state_labels[mdp.pair_state].tolist()
            labels["solution_actions"] = mdp.action_labels[mdp.pair_action].tolist()
        if (best := getattr(self.problem, "optimal_actions", None)) is not None:
            labels["optimal_actions"] = mdp.action_labels[best].tolist()
        return labels

    def report(self) -> Report:
        sentences = [f"Kind {self.problem.kind}: {self.problem.assumes()}."]
        if self.fault:
            sentences.append(f"An assumption fails: {self.fault}.")
        rows = [(found.name, f"{_text(found.value)}  ({found.origin})") for found in self.constants]
        labels = self._labels()
        if self.solution is not None:
            rows.append(("solution", _listed([f"{entry:.7g}" for entry in self.solution[: _SHOWN + 1]])))
        for name, entries in (("values", self.values), ("optimal actions", labels.get("optimal_actions"))):
            if entries is not None:
                shown = [f"{entry:.7g}" if name == "values" else entry for entry in entries[: _SHOWN + 1]]
                pairs = zip(labels["states"], shown, strict=False)
                rows.append((name, _listed([f"state {state}: {entry}" for state, entry in pairs])))
        rows += [("does not apply", reason) for reason in self.unmet]
        return Report(tuple(sentences), (*rows, ("protocol", self.problem.protocol())))

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": self.problem.kind,
            "covers": self.problem.covers,
            "assumes": self.problem.assumes(),
            "protocol": self.problem.protocol(),
            "contraction": self.contraction,
            "constants": {found.name: _text(found.value, 17) for found in self.constants},
            "origins": {found.name: found.origin for found in self.constants},
            "solution": None if self.solution is None else self.solution.tolist(),
            "values": None if self.values is None else self.values.tolist(),
            **self._labels(),
            "fault": self.fault,
            "unmet": list(self.unmet),
        }


def _text(value: Fraction | float | int, digits: int = _DIGITS) -> str:
    """With more digits where a contraction factor would otherwise read as 1."""
    if isinstance(value, float) and not np.isfinite(value):
        return str(value)
    number = Fraction(str(value)) if isinstance(value, float) else value
    while 0 < number < 1 and digits < 60 and short_text(number, digits - 2) == "1":
        digits += 3
    return short_text(number, digits)


def _listed(entries: list[str]) -> str:
    return ", ".join(entries[:_SHOWN]) + (", ... (the JSON has all)" if len(entries) > _SHOWN else "")


def inspect(problem: Problem) -> Inspection:
    """The constants derived from a problem and where each comes from, and its solution.

    A failed assumption is reported in the result, not raised.

    Examples
    --------
    >>> import sabounds as sb
    >>> found = sb.inspect(sb.load("example:q1_forest"))
    >>> round(found.contraction, 5), found.values.shape
    (0.98333, (3,))
    """
    if not isinstance(problem, Problem):
        raise InputError(f"expected a problem, not {type(problem).__name__}: read a file with sabounds.load")
    try:
        problem.check()
        solution = problem.solution
    except ConditionError as error:
        return Inspection(problem, fault=str(error))
    constants: dict[str, Derived] = {}
    # The paper's package comes last in the list, and its constants are the ones that users look for first.
    for name in reversed(PACKAGES):
        package = import_module(f"sabounds.problems.{name}")
        with suppress(ConditionError):
            for found in getattr(package, "constants", lambda _: ())(problem):
                constants.setdefault(found.name, found)
    origin = "given" if hasattr(problem, "view") else "a bound on the distance from the start to the solution"
    start = Derived("initial_error", problem.start_error, origin)
    values = getattr(problem, "values", None)
    return Inspection(problem, (*constants.values(), start), solution, values, None, derive(problem).failures)
