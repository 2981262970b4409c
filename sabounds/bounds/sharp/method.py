"""The sharp bounds as a method: search in floats, or in balls outside their range, and replay in balls."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import TypeVar

from sabounds.bounds.protocol import Choices, Effort, Envelope, Estimate, Method, Proposal
from sabounds.bounds.sharp.certificate import Certificate, Replay
from sabounds.bounds.sharp.course import Course, NoiseClass, rough_log
from sabounds.bounds.sharp.search import Found, Search, level_of
from sabounds.bounds.sharp.starts import start
from sabounds.model.assumptions import AdditiveNoise, MultiplicativeNoise
from sabounds.model.errors import ConditionError, UnreachableError
from sabounds.model.promise import Promise, Run
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import FLOAT, Arithmetic, ball_precision, natural_log, upper_fraction
from sabounds.numeric.text import rounded, short_text

Given = TypeVar("Given", AdditiveNoise, MultiplicativeNoise)

_FLOAT_LOG_RANGE = 120
_FLOAT_ERROR = Fraction(10**9 + 1, 10**9)


class _Sharp(Method[Given]):
    name = "sharp"
    family = "sharp"

    @cached_property
    def noise(self) -> NoiseClass:
        return NoiseClass.of(self.view.assumptions)

    @property
    def effort(self) -> Effort:
        return Effort(evaluations=90)

    def supports(self, promise: Promise) -> bool:
        return True

    def _inner(self, run: Run) -> Stepsize:
        """The theorem's stepsize, once its conditions are checked."""
        stepsize, limit = run.stepsize, self.view.rate_scale
        if not stepsize.starts_at_most(limit):
            raise ConditionError(
                f"the stepsize {stepsize} starts above {short_text(limit, 4, 'down')}, the largest rate "
                f"that is covered: use {stepsize.capped(limit)}"
            )
        if stepsize.is_constant and run.promise.anytime and run.promise.horizon is None and self.noise.base:
            raise ConditionError(
                "at a constant rate, the error leaves any radius sooner or later: give a horizon, or use a "
                "falling stepsize such as 10/(k+100)"
            )
        return self.view.inner_stepsize(stepsize)

    def _searched(self, run: Run, search: Callable[[Search], Found]) -> Found:
        stepsize, noise = self._inner(run), self.noise

        def least(arithmetic: Arithmetic) -> Found:
            found, failure = [], None
            for name in noise.geometries(level_of(run.promise)):
                try:
                    found.append(
                        search(Search(Course(arithmetic, noise, stepsize, name), run.steps, run.promise))
                    )
                except UnreachableError as error:
                    failure = error
            if failure and not found:
                raise failure
            return min(found, key=lambda each: rough_log(each.radius))

        sizes = (stepsize.alpha, stepsize.h, 1 - noise.contraction, noise.base, noise.initial_error or 1,
                 noise.slope or 1, (run.promise.horizon or run.steps) + 1)  # fmt: skip
        if level_of(run.promise) < 300 and all(abs(natural_log(size)) < _FLOAT_LOG_RANGE for size in sizes):
            with suppress(ArithmeticError, UnreachableError):
                if abs(rough_log((found := least(FLOAT)).radius)) < 2.5 * _FLOAT_LOG_RANGE:
                    return found
        with ball_precision() as ball:
            return least(ball)

    def _outer(self, found: Found) -> Fraction:
        try:
            return self.view.outer_radius(upper_fraction(found.radius) * _FLOAT_ERROR)
        except OverflowError:
            raise UnreachableError("the bound on the error overflows: lower the learning rate") from None

    def estimate(self, run: Run) -> Estimate:
        found = self._searched(run, Search.best)
        return Estimate(self._outer(found), found.certificate.to_choices(), found.source)

    def excess(self, run: Run, accuracy: Fraction) -> float:
        target = self.view.inner_radius(accuracy)
        return (
            rough_log(self._searched(run, Search.best).radius) - natural_log(target)
            if target > 0
            else math.inf
        )

    def _replay(self, ball: Arithmetic, run: Run, certificate: Certificate) -> Replay:
        return Replay(Course(ball, self.noise, self._inner(run), certificate.geometry), certificate)

    def replay(self, run: Run, radius: Fraction, choices: Choices) -> bool:
        with ball_precision() as ball:
            radii = self._replay(ball, run, Certificate.from_choices(choices)).radii(run.steps, run.promise)
            return all(upper_fraction(each) <= self.view.inner_radius(radius) for each in radii)

    def proposals(self, promise: Promise, accuracy: Fraction | None, steps: int | None) -> Sequence[Proposal]:
        target = None if accuracy is None else self.view.inner_radius(accuracy)
        if target is not None and target <= 0:
            return []
        inner = start(self.noise, level_of(promise), target, steps)
        stepsize = self.view.outer_stepsize(inner.stepsize)
        shown = Stepsize(alpha=rounded(stepsize.alpha, 6, "down"), h=stepsize.h, z=stepsize.z)
        return [replace(inner, stepsize=shown)]

    def envelope(self, run: Run) -> Envelope:
        def whole_path(search: Search) -> Found:
            legs, end = search.envelope(search.course.start(), search.level, may_swell=True)
            return Found(end.radius, Certificate(search.course.geometry_name, legs=legs), "")

        certificate = self._searched(run, whole_path).certificate
        with ball_precision() as ball:
            replay = self._replay(ball, run, certificate)
            positions = replay.positions()
            replay.check_spending(run.promise)
            radii = [self._outer(Found(position.radius, certificate, "")) for position in positions]
        if len(positions) == 1:
            return Envelope((0, 0), radii)
        return Envelope([position.time for position in positions], radii[1:])


class SharpAdditive(_Sharp[AdditiveNoise]):
    accepts = AdditiveNoise


class SharpMultiplicative(_Sharp[MultiplicativeNoise]):
    accepts = MultiplicativeNoise
