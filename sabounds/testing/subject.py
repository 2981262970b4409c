"""The code under test, in any of its forms, run on batches of iterates."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from sabounds.model.errors import InputError
from sabounds.model.inputs import flag
from sabounds.problems.algorithm import Algorithm, KnownModel
from sabounds.problems.arrays import Floats, Indices
from sabounds.problems.base import Problem
from sabounds.simulation import Operator
from sabounds.testing.layout import Layout, layout_of
from sabounds.testing.transitions import TransitionSource, TransitionUpdate

Step: TypeAlias = Callable[[Floats, float, Any], Any] | Operator


class Subject:
    """A step, the layout of its arrays, and the source of its transitions if it does not draw them."""

    def __init__(self, step: Step, problem: Problem, vectorized: bool) -> None:
        self.source = TransitionSource(problem) if isinstance(step, TransitionUpdate) else None
        self.on_trajectory = isinstance(problem, Algorithm) and not problem.independent
        self.vectorized = flag("vectorized", vectorized) or isinstance(step, Operator)
        self._outcomes: Indices | None = None
        if isinstance(step, Operator):
            size = problem.error_norm.dimension
            if step.start.size != size:
                raise InputError(
                    f"the operator has {step.start.size} coordinates, but the problem has {size}"
                )
            self.layout = (
                Layout.flat(size, layout_of(problem).name)
                if isinstance(problem, KnownModel)
                else Layout.flat(size)
            )
            self._function = _as_step(step)
        elif isinstance(problem, KnownModel):
            self.layout = layout_of(problem)
            self._function = _takes_three(step.function if isinstance(step, TransitionUpdate) else step)
        else:
            raise InputError(
                "a problem without a model has no solution to compare with: give it an mdp, or pass an "
                "sb.Operator, which holds its own start and solution"
            )

    def run(self, x: Floats, rates: Sequence[float], paths: int, rng: np.random.Generator) -> Floats:
        """The last iterate of each path from `x`, one row each."""
        batch, function = self.layout.spread(x, paths), self._function
        self._outcomes = None
        with np.errstate(over="ignore", invalid="ignore"):
            if self.source is None and not self.vectorized:
                # Path by path, so that a step which keeps an environment follows one trajectory.
                for iterate in batch:
                    for rate in rates:
                        _store(iterate, function(iterate, rate, rng))
                return self.layout.collect(batch)
            for rate in rates:
                if self.source is None:
                    _store(batch, function(batch, rate, rng))
                elif self.vectorized:
                    _store(batch, function(batch, rate, self.source.batch(self._draw(paths, rng))))
                else:
                    for iterate, transition in zip(
                        batch, self.source.each(self._draw(paths, rng)), strict=True
                    ):
                        _store(iterate, function(iterate, rate, transition))
        return self.layout.collect(batch)

    def _draw(self, paths: int, rng: np.random.Generator) -> Indices:
        assert self.source is not None
        if self.on_trajectory and self._outcomes is not None:
            self._outcomes = self.source.following(self._outcomes, rng)
        else:
            self._outcomes = self.source.independent(paths, rng)
        return self._outcomes

    def last_sample(self, path: int) -> str:
        """For messages: the last transition that this path was handed, if any."""
        if self.source is None or self._outcomes is None:
            return ""
        return f" on {self.source.each(self._outcomes[[path]])[0]}"


def sample(operator: Operator, x: Floats, rng: np.random.Generator) -> Floats:
    """F(x, Y) for each row."""
    values = x.copy()
    returned = operator.function(values, rng)
    if returned is None:
        raise InputError("the operator returned nothing: return F(x, Y), with one row for each row of x")
    _store(values, returned)
    return values


def _as_step(operator: Operator) -> Callable[[Floats, float, Any], Floats]:
    return lambda x, rate, rng: x + rate * (sample(operator, x, rng) - x)


def _takes_three(step: Callable[..., Any]) -> Callable[[Floats, float, Any], Any]:
    try:
        inspect.signature(step).bind(None, None, None)
    except TypeError:
        raise InputError(
            "the step must be callable as step(x, rate, rng), or with on_transitions as update(x, rate, "
            "transition): wrap your code in such a function"
        ) from None
    except ValueError:  # Compiled functions may have no signature.
        pass
    return step


def _store(x: Floats, returned: Any) -> None:
    """Keep what a step returned; None means that it worked in place."""
    if returned is None or returned is x:
        return
    try:
        values = np.asarray(returned)
    except ValueError:
        values = np.asarray(returned, dtype=object)
    if values.shape != x.shape or values.dtype.kind not in "fiub":
        raise InputError(
            f"your code was given an array of shape {x.shape}, and returned {values.dtype} values of shape "
            f"{values.shape}: return real numbers in the same shape"
        )
    x[...] = values
