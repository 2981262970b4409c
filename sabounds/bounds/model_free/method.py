"""Theorem A as methods: searched in floats, and replayed in Arb."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import TypeVar

from sabounds.bounds.blockwise import BlockMethod, March, Pull
from sabounds.bounds.model_free.constants import MeanFieldConstants, VisitConstants
from sabounds.bounds.model_free.march import ScalarMarch
from sabounds.bounds.model_free.starts import Starts
from sabounds.bounds.protocol import Effort, Proposal
from sabounds.bounds.visits import log_visits
from sabounds.model.promise import Promise, Run
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import BALL, FLOAT, natural_log
from sabounds.numeric.step_sums import geometric_cuts
from sabounds.numeric.text import rounded

Kind = TypeVar("Kind", MeanFieldConstants, VisitConstants)

_FLOAT_RANGE = 100.0
"""Floats serve while the logarithm of every input is within this."""


class _ModelFree(BlockMethod[Kind]):
    @property
    def effort(self) -> Effort:
        return Effort(evaluations=100, resolution=1e-4)

    def proposals(self, promise: Promise, accuracy: Fraction | None, steps: int | None) -> Sequence[Proposal]:
        constants, starts = self.view.assumptions, Starts(self, promise)
        may_be_constant = not promise.anytime or promise.horizon is not None
        target = self.view.inner_radius(accuracy) if accuracy else constants.initial_error / 10**6
        if may_be_constant and constants.noise_slope == 0 and 100 * constants.accumulated_noise < target:
            # Targets without noise need no averaging.
            fullest = Stepsize(alpha=rounded(self.pull.largest_rate * self.view.rate_scale, 3, "down"), z=0)
            return [Proposal(fullest, steps or math.ceil(1 / self.pull.forgetting), tuned=True)]
        harmonic = starts.for_accuracy(accuracy) if accuracy else starts.for_steps(steps or 0)
        return starts.around(harmonic) if may_be_constant else [harmonic]

    def cuts(self, stepsize: Stepsize, steps: int) -> list[int]:
        offset = self.offset(stepsize, self.pull.forgetting * 10)
        return geometric_cuts(0, steps, offset, first=0.15, last=0.015, growth=0.12)

    def march(self, run: Run, delta: Fraction, final_delta: Fraction, *, rigorous: bool) -> March:
        stepsize = run.stepsize
        sizes = (run.steps + 1, (run.promise.horizon or 0) + 1, stepsize.alpha, stepsize.h, delta)
        fits = self._fits_floats and all(abs(natural_log(size)) < _FLOAT_RANGE for size in sizes)
        arithmetic = FLOAT if fits and not rigorous else BALL
        return ScalarMarch(arithmetic, self.view.assumptions, stepsize, delta, final_delta)

    @cached_property
    def _fits_floats(self) -> bool:
        values = (*vars(self.view.assumptions).values(), self.pull.forgetting)
        return all(abs(natural_log(value)) < _FLOAT_RANGE for value in values if value)

    def _pull(self, slope: Fraction) -> Pull:
        constants = self.view.assumptions
        return Pull(
            coordinates=constants.coordinates,
            speed=constants.slowest * (1 - constants.curvature * constants.largest_rate),
            contraction=constants.contraction,
            largest_rate=constants.largest_rate,
            offset=2 * constants.jump,
            slope=2 * slope,
            initial_error=constants.initial_error,
        )


class MeanField(_ModelFree[MeanFieldConstants]):
    name = "model-free"
    source = "the noise's accumulated size"
    accepts = MeanFieldConstants

    @property
    def final_share(self) -> Fraction:
        return Fraction(19, 20)

    @cached_property
    def pull(self) -> Pull:
        return self._pull(self.view.assumptions.jump_slope)


class ByVisits(_ModelFree[VisitConstants]):
    name = "visit-counts"
    source = "the count of visits"
    accepts = VisitConstants

    @property
    def final_share(self) -> Fraction:
        return Fraction(0)

    @cached_property
    def pull(self) -> Pull:
        # The step is the target's noise, plus its mean, minus the entry's own error.
        return self._pull(self.view.assumptions.jump_slope + 2)

    def cuts(self, stepsize: Stepsize, steps: int) -> list[int]:
        """A block shorter than an epoch would forget nothing."""
        log_alpha, z, offset = natural_log(stepsize.alpha), float(stepsize.z), math.ceil(stepsize.h)
        level, log_speed = 10 + math.log(self.pull.coordinates), natural_log(self.pull.speed)
        kept = [steps]
        for cut in reversed(super().cuts(stepsize, steps)[:-1]):
            log_epoch = log_visits(log_alpha - z * math.log(cut + offset), level) - log_speed
            if cut == 0 or math.log(min(cut, kept[-1] - cut)) > log_epoch + 0.7:
                kept.append(cut)
        return kept[::-1]
