"""The code under test, in any of its forms, run on batches of iterates."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from sabounds.model.errors import InputError
from sabounds.model.inputs import flag
from sabounds.problems.algorithm import KnownModel
from sabounds.problems.arrays import Floats, Indices
from sabounds.problems.base import Problem
from sabounds.simulation import Operator
from sabounds.testing.layout import Layout, layout_of
from sabounds.testing.transitions import Transition, TransitionSource, TransitionUpdate

Step: TypeAlias = Callable[[Floats, float, Any], Any] | Operator

BATCH_CELLS = 2**18
"""The numbers in one batch of iterates, which then stays in the processor's cache."""


class Subject:
    """A step, the layout of its arrays, and the source of its transitions if it does not draw them."""

    def __init__(self, step: Step, problem: Problem, vectorized: bool) -> None:
        self.source = TransitionSource(problem) if isinstance(step, TransitionUpdate) else None
        self.vectorized = flag("vectorized", vectorized) or isinstance(step, Operator)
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
        batch = self.layout.spread(x, paths)
        with np.errstate(over="ignore", invalid="ignore"):
            if self.source is None:
                self._sample_and_update(batch, rates, rng)
            else:
                for rate, outcomes in zip(rates, self.source.stream(paths, rng), strict=False):
                    self._update(batch, rate, outcomes)
        return self.layout.collect(batch)

    def run_on(self, x: Floats, rate: float, outcomes: Indices) -> Floats:
        """One step from `x` on each of these transitions."""
        batch = self.layout.spread(x, outcomes.size)
        self._update(batch, rate, outcomes)
        return self.layout.collect(batch)

    def _sample_and_update(self, batch: Floats, rates: Sequence[float], rng: np.random.Generator) -> None:
        function = self._function
        try:
            # Path by path, so that a step which keeps an environment follows one trajectory.
            for x in [batch] if self.vectorized else batch:
                for rate in rates:
                    _store(x, function(x, rate, rng))
        except AttributeError as error:
            if error.obj is rng and error.name in Transition._fields:
                raise InputError(
                    "the third argument is a random generator: mark the step with @on_transitions"
                ) from error
            raise

    def _update(self, batch: Floats, rate: float, outcomes: Indices) -> None:
        assert self.source is not None
        if self.vectorized:
            _store(batch, self._function(batch, rate, self.source.batch(outcomes)))
            return
        for x, transition in zip(batch, self.source.each(outcomes), strict=True):
            _store(x, self._function(x, rate, transition))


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
