"""The moment recursions as methods for the planner."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import ClassVar, TypeVar

from sabounds.bounds.moments import starts
from sabounds.bounds.moments.march import March, Stage
from sabounds.bounds.moments.mixing import MixingRecursion
from sabounds.bounds.moments.order import best_surplus, has_free_order, least_order, likely_surplus
from sabounds.bounds.moments.poisson import PoissonRecursion
from sabounds.bounds.moments.recursion import Recursion
from sabounds.bounds.moments.search import COARSE, FINE, FINEST, Grid, Search
from sabounds.bounds.protocol import Choices, Effort, Envelope, Estimate, Method, Proposal
from sabounds.model.errors import ConditionError, UnreachableError
from sabounds.model.inputs import real, whole
from sabounds.model.moment_assumptions import MomentAssumptions
from sabounds.model.promise import Promise, Run
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import (
    FLOAT,
    WIDE,
    Arithmetic,
    Number,
    ball_precision,
    natural_log,
    upper_fraction,
)
from sabounds.numeric.exact import MAX_EXPONENT
from sabounds.numeric.step_sums import Rates
from sabounds.numeric.text import exact_text, from_log, integer_text, rounded, short_text

MAX_STAGES = 100_000

_ROUNDING = 1e-9
"""How far a radius is widened beyond the search's own value, so that the replay accepts it."""

_Value = TypeVar("_Value")


class MomentMethod(Method[MomentAssumptions]):
    """Searches for stages in floats, and replays them in Arb."""

    family = "sharp"
    accepts = MomentAssumptions
    recursion: ClassVar[type[Recursion]]
    source: ClassVar[str]
    grid: ClassVar[Grid] = FINE

    @property
    def effort(self) -> Effort:
        return Effort(evaluations=50, resolution=1e-4)

    def estimate(self, run: Run) -> Estimate:
        inner = self._inner(run)
        order = self._best_order(inner)
        log_radius, stages = self._search(inner, order, self.grid)
        if log_radius > 2 * MAX_EXPONENT:
            raise UnreachableError("the bound is too large to write down: use a smaller learning rate")
        radius = (
            from_log(log_radius + _ROUNDING * (1 + abs(log_radius)))
            if log_radius > -math.inf
            else Fraction(0)
        )
        choices = {
            "order": exact_text(order),
            "stages": [[integer_text(stage.time), stage.log_level, stage.lag] for stage in stages],
        }
        return Estimate(self.view.outer_radius(radius), choices, self.source, self.view.assumptions.remarks)

    def excess(self, run: Run, accuracy: Fraction) -> float:
        inner, target = self._inner(run), self.view.inner_radius(accuracy)
        if target <= 0:
            return super().excess(run, accuracy)
        return self._search(inner, self._best_order(inner), FINE)[0] - natural_log(target)

    def replay(self, run: Run, radius: Fraction, choices: Choices) -> bool:
        inner, promise = self._inner(run), run.promise
        order = real("order", choices["order"], at_least=max(Fraction(2), promise.moment or 0))
        if not self.supports(promise) or len(choices["stages"]) > MAX_STAGES:
            return False
        if self.view.assumptions.is_at_rest:
            return self.view.inner_radius(radius) >= 0
        stages = [
            Stage(whole("time", time), float(log_level), None if lag is None else whole("lag", lag))
            for time, log_level, lag in choices["stages"]
        ]
        for_ever = promise.anytime and promise.horizon is None
        with ball_precision(_bits(order)) as ball:
            march = March(self.recursion(self.view.assumptions, inner.stepsize, order, ball))
            for stage in stages:
                if march.time == run.steps:
                    march.watch()
                march.follow(stage)
            if march.time == run.steps:
                march.watch()
            last = promise.horizon if promise.anytime else run.steps
            if not (for_ever or march.time == last):
                return False
            proved = march.radius(promise.delta, for_ever=for_ever)
            return upper_fraction(proved) <= self.view.inner_radius(radius)

    def proposals(self, promise: Promise, accuracy: Fraction | None, steps: int | None) -> Sequence[Proposal]:
        given = self.view.assumptions
        order = self._order(promise, likely_surplus(given, promise))

        def recursion_at(stepsize: Stepsize) -> Recursion:
            return self.recursion(given, stepsize, order, WIDE)

        start = given.initial_error / given.lower_ratio
        if accuracy is None:
            assert steps is not None
            options = starts.stepsizes(recursion_at, start or given.step_offset or Fraction(1))
            best = min(options, key=lambda stepsize: self._rough(Run(stepsize, steps, promise), order))
            return [Proposal(self.view.outer_stepsize(best), steps)]
        if (target := self.view.inner_radius(accuracy)) <= 0:
            return []
        odds = natural_log(given.components / (promise.delta or Fraction(1)))
        level = target / given.upper_ratio / from_log(float(Fraction(odds) / order), 4)
        proposal = starts.for_accuracy(recursion_at, start, level)
        return [Proposal(self.view.outer_stepsize(proposal.stepsize), proposal.steps)]

    def least_radius(self, run: Run) -> Fraction:
        """V falls below neither the start, decayed as fast as the gap allows, nor the last target."""
        given, inner = self.view.assumptions, self.view.inner_stepsize(run.stepsize)
        if run.steps == 0 or given.initial_error == 0:
            return Fraction(0)
        recursion = self.recursion(given, inner, self._order(run.promise, -math.inf), WIDE)
        rates = Rates(WIDE, inner.alpha, inner.h, inner.z)
        gap = WIDE.number(1 - given.contraction)
        decay = min(recursion.slowest * gap * rates.block(0, run.steps).total[1], 10**4)
        floor = recursion.lower**2 * rates.at(run.steps) * recursion.least_noise / (2 * gap)
        start = WIDE.number(given.initial_error)
        least = min(start, max(start * WIDE.exp(-decay), WIDE.sqrt(floor)))
        return self.view.outer_radius(rounded(0.999 * least, 6, "down"))

    def _inner(self, run: Run) -> Run:
        """The run in the theorem's units, if it meets the conditions."""
        if not run.stepsize.starts_at_most(self.view.rate_scale):
            raise ConditionError(
                f"the first learning rate is {short_text(run.stepsize.at(0, WIDE))}, but the moment bounds "
                f"need at most {short_text(self.view.rate_scale, 4, 'down')}: "
                f"use {run.stepsize.capped(self.view.rate_scale)}"
            )
        if run.promise.anytime and run.promise.horizon is None and run.stepsize.is_constant:
            raise ConditionError("a constant learning rate has no bound for all time: give a horizon")
        return Run(self.view.inner_stepsize(run.stepsize), run.steps, run.promise)

    def _order(self, promise: Promise, log_surplus: float) -> Fraction:
        given = self.view.assumptions
        least = least_order(given, promise)
        is_free = has_free_order(given, promise) and log_surplus > -math.inf
        return least + from_log(log_surplus, 4) if is_free else least

    def _best_order(self, inner: Run) -> Fraction:
        given, promise = self.view.assumptions, inner.promise
        if not has_free_order(given, promise):
            return least_order(given, promise)
        guess = likely_surplus(given, promise)
        return self._order(
            promise, best_surplus(lambda x: self._rough(inner, self._order(promise, x)), guess)
        )

    def _rough(self, inner: Run, order: Fraction) -> float:
        try:
            return self._search(inner, order, COARSE)[0]
        except UnreachableError:
            return math.inf

    def _search(self, inner: Run, order: Fraction, grid: Grid) -> tuple[float, list[Stage]]:
        """The logarithm of the radius, and the stages that prove it."""
        if self.view.assumptions.is_at_rest:
            return -math.inf, []

        def attempt(arithmetic: Arithmetic) -> tuple[Number, tuple[float, list[Stage]]]:
            search = Search(
                self.recursion(self.view.assumptions, inner.stepsize, order, arithmetic), inner, grid
            )
            radius = search.radius()
            return radius, (natural_log(radius), search.stages)

        return _in_floats_if_possible(attempt)


def _bits(order: Fraction) -> int:
    """The precision of a replay. A p-th power multiplies a relative error by p."""
    return 128 + min(2 * int(order).bit_length(), 10_000)


def _in_floats_if_possible(attempt: Callable[[Arithmetic], tuple[Number, _Value]]) -> _Value:
    """`attempt` returns a radius, which shows whether it has stayed well inside a double's range."""
    try:
        radius, value = attempt(FLOAT)
        if 1e-100 < radius < 1e100:
            return value
    except (ArithmeticError, ValueError, UnreachableError):
        pass
    return attempt(WIDE)[1]


class PoissonMoments(MomentMethod):
    """Any moment of the error, through the Poisson equation (Theorem 1 of docs/proofs/mean-square.md)."""

    name = "poisson-moments"
    recursion = PoissonRecursion
    source = "moment recursion"

    def supports(self, promise: Promise) -> bool:
        return promise.moment is not None


class MixingMoments(MomentMethod):
    """The mean square, by conditioning a mixing time back (Theorem 3 of docs/proofs/mean-square.md)."""

    name = "mixing-moments"
    recursion = MixingRecursion
    source = "mixing-time recursion"
    grid = FINEST

    def supports(self, promise: Promise) -> bool:
        return promise.moment is not None and promise.moment <= 2 and self.view.assumptions.mixing is not None


class MomentTail(MomentMethod):
    """High probability from a moment of high order (Theorem 5 of docs/proofs/mean-square.md)."""

    name = "moment-tail"
    recursion = PoissonRecursion
    source = "maximal inequality for moments"

    def supports(self, promise: Promise) -> bool:
        return promise.delta is not None and self.view.assumptions.gives_tails

    def envelope(self, run: Run) -> Envelope:
        """Each block is watched by itself, at an equal share of delta."""
        given, delta = self.view.assumptions, run.promise.delta
        assert delta is not None
        inner = self._inner(Run(run.stepsize, run.steps, Promise(delta=delta / 100)))
        order = self._best_order(inner)
        stages = self._search(inner, order, self.grid)[1]
        radii = []
        with ball_precision(_bits(order)) as ball:
            march = March(self.recursion(given, inner.stepsize, order, ball))
            for stage in stages:
                march.watch()
                march.follow(stage)
                radii.append(self.view.outer_radius(rounded(march.radius(delta / len(stages)), 9, "up")))
        if not stages:
            return Envelope([0, run.steps], [self.view.outer_radius(given.initial_error)])
        return Envelope([0, *(stage.time for stage in stages)], radii)
