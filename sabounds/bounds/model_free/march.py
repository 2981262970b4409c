"""The recursion of Theorem A, over any number type. The letters are those of docs/proofs/rl.md."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import fields
from fractions import Fraction
from types import SimpleNamespace

from sabounds.bounds.blockwise import unstable
from sabounds.bounds.model_free.constants import Constants, VisitConstants
from sabounds.bounds.visits import error_kept, plan_epochs, sure_visits
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import Arithmetic, Number, natural_log
from sabounds.numeric.step_sums import Block, Rates

_GROUPS_PER_UNIT = 50
"""1 / eta: the times over which a coordinate moves by at most eta share one event."""

_LARGEST_GROWTH = 100
"""The log of the factor by which the worst path may outgrow the start before the march gives up."""


class ScalarMarch:
    def __init__(
        self,
        arithmetic: Arithmetic,
        constants: Constants,
        stepsize: Stepsize,
        delta: Fraction,
        final_delta: Fraction,
    ) -> None:
        self._final_delta = final_delta
        number = arithmetic.number
        self._arithmetic, self._exact, self._stepsize = arithmetic, constants, stepsize
        values = {part.name: getattr(constants, part.name) for part in fields(constants)}
        self._c = c = SimpleNamespace(**{name: x if x is None else number(x) for name, x in values.items()})
        c.gap = number(1 - constants.contraction)
        c.onward_noise = c.contraction * c.accumulated_noise
        self._by_visits = isinstance(constants, VisitConstants)
        self._rates = Rates(arithmetic, stepsize.alpha, stepsize.h, stepsize.z)
        self._rough_level = math.log(constants.coordinates) - natural_log(delta)
        self._level = arithmetic.log(number((4 if self._by_visits else 2) / delta))
        self._zero = self._v = self._ve = self._jump = self._kappa = self._w = number(0)
        self._u = self._radius = c.initial_error
        self._stretch = number(Fraction(_GROUPS_PER_UNIT, _GROUPS_PER_UNIT - 1))
        self._usual_level, self._inverse_e = None, arithmetic.exp(number(-1))
        if final_delta and constants.contraction:
            odds = 2 * constants.coordinates * constants.fastest / constants.slowest / final_delta
            self._usual_level = arithmetic.log(number(odds))
            self._usual_u = self._usual_radius = self._u
            self._usual_kappa = self._excess = self._zero

    def cross(self, cuts: Sequence[int], divisors: Sequence[int]) -> Iterator[Number]:
        return map(self._cross_block, cuts, cuts[1:], divisors)

    def _cross_block(self, first: int, last: int, divisor: int) -> Number:
        arithmetic, c = self._arithmetic, self._c
        maximum, sqrt = arithmetic.maximum, arithmetic.sqrt
        block = self._rates.block(first, last)
        rate, total = block.first, block.total[1]
        groups = c.coordinates + arithmetic.minimum(
            _GROUPS_PER_UNIT * c.total_speed * total, c.coordinates * arithmetic.number(block.count)
        )
        level = self._level + arithmetic.log(groups * divisor)
        if self._by_visits:
            t = rate / (2 - rate)
            p, q = self._epochs(block, first, divisor)
        else:
            brake = 1 - c.curvature * rate
            t, pulled = rate / (brake * (2 - rate * c.fastest)), brake * c.slowest * block.total[0]
            p, q = arithmetic.exp(-pulled), arithmetic.exp(-c.gap * pulled)
        root_v, root_t, root_ve = sqrt(maximum(self._v, t)), sqrt(t), sqrt(self._ve)
        wide, third = self._stretch * sqrt(2 * level), self._stretch * level / 3
        kappa = wide * root_v
        self._u += c.onward_noise * maximum(self._kappa - kappa, self._zero)
        base = kappa * c.accumulated_noise

        # w is the largest of four affine functions of the envelope E, so the least E has a closed form.
        spread, old_spread = wide * root_t * c.noise_slope, wide * root_ve
        jump, jump_slope, old_jump = third * rate * c.jump, third * rate * c.jump_slope, third * self._jump
        if spread + jump_slope < c.gap:
            envelope = self._zero
            for offset, slope in (
                (old_spread + old_jump, self._zero),
                (old_spread + jump, jump_slope),
                (old_jump, spread),
                (jump, spread + jump_slope),
            ):
                falling = (base + self._u + offset) / (1 - slope)
                envelope = maximum(envelope, maximum(falling, (base * c.gap + offset) / (c.gap - slope)))
            if c.cap is not None:
                envelope = arithmetic.minimum(envelope, c.cap)
        elif c.cap is not None:
            envelope = c.cap
        else:
            if not 2 * c.jump_slope * total < _LARGEST_GROWTH:
                raise unstable()
            envelope = (self._radius + 2 * c.jump * total) * arithmetic.exp(2 * c.jump_slope * total)
            if envelope > math.exp(_LARGEST_GROWTH) * (c.initial_error + c.jump):
                raise unstable()

        root_te, new_jump = root_t * c.noise_slope * envelope, rate * (c.jump + c.jump_slope * envelope)
        root_ve, largest_jump = maximum(root_ve, root_te), maximum(self._jump, new_jump)
        w = wide * root_ve + third * largest_jump
        self._u = self._relaxed(self._u, c.contraction * w / c.gap, q)
        if c.cap is not None:
            self._u = arithmetic.minimum(self._u, c.cap + base + w)
        if self._usual_level is not None:
            self._track_usual(self._usual_level, root_v, root_ve, largest_jump, q)
        self._v, self._ve = (
            self._relaxed(self._v, t, p * p),
            self._relaxed(self._ve, root_te * root_te, p * p),
        )
        self._jump, self._kappa, self._w = maximum(self._jump * p, new_jump), kappa, w
        self._radius = envelope
        return envelope

    def _relaxed(self, value: Number, target: Number, keep: Number) -> Number:
        return self._arithmetic.maximum(target, target * (1 - keep) + value * keep)

    def _epochs(self, block: Block, first: int, divisor: int) -> tuple[Number, Number]:
        """p and q, from a tail bound on the visits of every coordinate in every epoch of the block."""
        arithmetic, c, stepsize = self._arithmetic, self._c, self._stepsize
        log_rate = natural_log(stepsize.alpha) - float(stepsize.z) * natural_log(first + stepsize.h)
        log_mean = math.log(block.count) + natural_log(self._exact.slowest)
        epochs, log_tilt = plan_epochs(log_mean, log_rate, self._rough_level + math.log(2 * divisor))
        visits, count = c.slowest * arithmetic.number(block.count // epochs), arithmetic.number(epochs)
        level = self._level + arithmetic.log(c.coordinates * count * divisor / 2)
        moved = block.last * sure_visits(arithmetic, visits, log_tilt, level)
        return arithmetic.exp(-count * moved), error_kept(arithmetic, c.gap, moved, count)

    def _track_usual(self, level: Number, root_v: Number, root_ve: Number, jump: Number, q: Number) -> None:
        """The same comparison at thresholds that are sometimes passed, and the mean of what passes them."""
        arithmetic, c = self._arithmetic, self._c
        wide = arithmetic.sqrt(2 * level)
        kappa, w = wide * root_v, wide * root_ve + level * jump / 3
        excess = (jump / 3 + (c.noise * root_v + root_ve) / wide) * self._inverse_e
        u = self._usual_u + c.onward_noise * arithmetic.maximum(self._usual_kappa - kappa, self._zero)
        self._usual_kappa, self._usual_u = kappa, self._relaxed(u, c.contraction * w / c.gap, q)
        self._excess = self._relaxed(self._excess, c.contraction * excess / c.gap, q)
        self._usual_radius = kappa * c.accumulated_noise + w + self._usual_u + excess + self._excess

    def final_radius(self) -> Number:
        arithmetic, c, delta = self._arithmetic, self._c, self._final_delta
        radius = arithmetic.minimum(self._radius, self._kappa * c.accumulated_noise + self._w + self._u)
        if self._usual_level is not None:
            return arithmetic.minimum(radius, self._usual_radius)
        if not delta:
            return radius
        level = arithmetic.log(arithmetic.number(2 * self._exact.coordinates / delta))
        deviation = c.noise * arithmetic.sqrt(self._v) + arithmetic.sqrt(self._ve)
        return arithmetic.minimum(
            radius, self._u + arithmetic.sqrt(2 * level) * deviation + level * self._jump / 3
        )
