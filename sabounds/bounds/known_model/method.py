"""Theorem B as methods. It works in floats, so its answers are proved, not certified."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from sabounds.bounds.blockwise import BlockMethod, March, Pull
from sabounds.bounds.known_model.covariance import Response
from sabounds.bounds.known_model.flow import require_in_range
from sabounds.bounds.known_model.linear import LinearModel
from sabounds.bounds.known_model.linear_march import LinearMarch
from sabounds.bounds.known_model.search import Search
from sabounds.bounds.known_model.table import TableModel
from sabounds.bounds.known_model.table_march import TableMarch
from sabounds.bounds.protocol import Effort, Proposal
from sabounds.model.promise import Promise, Run
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.step_sums import geometric_cuts
from sabounds.numeric.text import rounded

Model = TypeVar("Model", TableModel, LinearModel)

_MARGIN = 1e-6
_LEVELS = 4
_LARGE = 4000

_responses: WeakKeyDictionary[Any, dict[float, Response]] = WeakKeyDictionary()


class _KnownModel(BlockMethod[Model]):
    source = "the model's mean and covariance"
    margin = _MARGIN

    @property
    def effort(self) -> Effort:
        is_large = math.prod(self.view.assumptions.flow.packing.shape) > _LARGE
        return Effort(evaluations=24 if is_large else 50, resolution=1e-3, most_digits=30)

    @property
    def final_share(self) -> Fraction:
        return Fraction(9, 10)

    def cuts(self, stepsize: Stepsize, steps: int) -> list[int]:
        offset = self.offset(stepsize, Fraction(self.view.assumptions.flow.size))
        widest = max(0.12, (math.log(steps + offset) - math.log(offset)) / 60)
        return geometric_cuts(0, steps, offset, first=0.25, last=0.025, growth=0.12, widest=widest)

    def proposals(self, promise: Promise, accuracy: Fraction | None, steps: int | None) -> Sequence[Proposal]:
        search = Search(self, promise)
        return [search.for_accuracy(accuracy) if accuracy else search.for_steps(steps or 0)]

    def later_width(self, width: float) -> float:
        return min(width, 2.0)

    def _response(self, run: Run, sources: Any) -> Response:
        """That of the least level above the first rate, among a few that are worth keeping."""
        stepsize, model = run.stepsize, self.view.assumptions
        require_in_range(stepsize, run.steps)
        levels = [float(self.pull.largest_rate) / 4**index for index in range(_LEVELS)]
        level = min(level for level in levels if level == levels[0] or level >= stepsize(0))
        known = _responses.setdefault(model, {})
        return known.setdefault(level, Response(model.flow, level, sources, model.forms))


class KnownTable(_KnownModel[TableModel]):
    name = "known-model"
    accepts = TableModel

    @cached_property
    def pull(self) -> Pull:
        model = self.view.assumptions
        slope = 1 + model.reach.max()
        stretch = math.sqrt(model.size) if model.euclidean else 1
        return Pull(
            coordinates=model.size,
            speed=_below(model.speeds.min()),
            contraction=1 - _below(1 - model.contraction),
            largest_rate=min(Fraction(1), _below(0.5 / model.flow.size)),
            offset=_above(2 * (abs(model.residuals).max() + slope * model.tolerance)),
            slope=_above(2 * slope),
            initial_error=_above(abs(model.start).max() + model.tolerance),
            stretch=_above(stretch) if model.euclidean else Fraction(1),
        )

    def march(self, run: Run, delta: Fraction, final_delta: Fraction, *, rigorous: bool) -> March:
        return TableMarch(self.view.assumptions, self._response(run, None), run.stepsize, delta, final_delta)


class KnownLinear(_KnownModel[LinearModel]):
    name = "known-linear-model"
    accepts = LinearModel

    @cached_property
    def pull(self) -> Pull:
        model = self.view.assumptions
        return Pull(
            coordinates=1,
            speed=_below(model.forgetting / 2),
            contraction=Fraction(0),
            largest_rate=_below(0.5 / max(model.curvature, model.flow.size)),
            offset=_above(model.offset),
            slope=_above(model.slope),
            initial_error=_above(np.linalg.norm(model.start) + model.tolerance),
        )

    def march(self, run: Run, delta: Fraction, final_delta: Fraction, *, rigorous: bool) -> March:
        model = self.view.assumptions
        return LinearMarch(model, self._response(run, model.sources), run.stepsize, delta, final_delta)


def _above(value: Any) -> Fraction:
    return rounded(float(value) * (1 + _MARGIN), 8, "up")


def _below(value: Any) -> Fraction:
    return rounded(float(value) * (1 - _MARGIN), 8, "down")
