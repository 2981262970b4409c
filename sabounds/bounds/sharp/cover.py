"""Norms that are a maximum of functionals, exactly or up to a factor (sections B and C).

The state is (r, s^2, S), followed by (sigma^2, S-bar, M) if past noise is averaged as in section C.
"""

import math

from sabounds.bounds.sharp.gaussian import chernoff_quantile, cubic_quantile
from sabounds.bounds.sharp.geometry import Geometry, State, variance_top
from sabounds.bounds.sharp.span import Span
from sabounds.numeric.arithmetic import Arithmetic, Number

# No round number, so that floats and balls agree on which side of it a stepsize lies.
_LONGEST_MEMORY = math.pi / 4


class Cover(Geometry):
    """|x| <= distortion max |<u, x>|, over exp(log_pairs) functionals u of dual norm at most 1.

    `drift` is at least a_k / a_{k+1} - 1, over a_k, at every step.
    """

    def __init__(
        self,
        arithmetic: Arithmetic,
        *,
        log_pairs: Number,
        distortion: Number,
        contraction: Number,
        gap: Number,
        drift: Number,
        bounded: bool,
    ) -> None:
        self.arithmetic, self.log_pairs, self.distortion = arithmetic, log_pairs, distortion
        self.contraction, self.bounded = contraction, bounded
        self.log_two = arithmetic.log(arithmetic.number(2))
        self.log_functionals = log_pairs + self.log_two
        self.memory = drift + gap / 2
        self.averages = bool(self.memory < _LONGEST_MEMORY)

    def start(self, error: Number) -> State:
        return (error,) + (self.arithmetic.number(0),) * (5 if self.averages else 2)

    def step(self, state: State, span: Span, noise: Number) -> tuple[State, State]:
        arithmetic, gamma = self.arithmetic, self.contraction
        maximum, sqrt = arithmetic.maximum, arithmetic.sqrt
        remainder, variance, past = state[:3]
        source, root = (self.distortion * noise) ** 2, sqrt(span.first)
        variance_after = span.noise_variance.keep * variance + span.noise_variance.gain * source
        # A single step feeds on the variance at its start alone.
        fed = variance if span.block.count == 1 else maximum(variance, variance_after)
        past_after, past_top = self._accumulate(span, past, gamma * sqrt(fed), root)
        end = (remainder * span.shrink, variance_after, past_after)
        top = (remainder, variance_top(span, 1, variance, variance_after, source), past_top)
        if not self.averages:
            return end, top
        recalled, total, peak = state[3:]
        push = gamma * sqrt(maximum(recalled, fed))
        total_after, total_top = self._accumulate(span, total, push, root)
        faded = recalled * arithmetic.exp((span.drift - self.memory) * span.block.total[0])
        newest, keep = push * (1 + span.first / 2), span.deviation.keep
        peak_after = maximum(keep * peak, newest * (1 + span.fall / 2) * maximum(keep, arithmetic.number(1)))
        return (
            (*end, maximum(faded, maximum(fed, variance_after)), total_after, peak_after),
            (*top, recalled, total_top, root * maximum(peak, newest)),
        )

    def _accumulate(self, span: Span, before: Number, push: Number, root: Number) -> tuple[Number, Number]:
        after = span.deviation.keep * before + span.deviation.gain * push
        return after, root * self.arithmetic.maximum(before, self.arithmetic.minimum(after, push / span.gap))

    def plain(self, state: State, rate: Number) -> State:
        root = self.arithmetic.sqrt(rate)
        scales = (1, rate, root, 1, root, root)
        return tuple(value * scale for value, scale in zip(state, scales, strict=False))

    def _quantile(self, level: Number, fine: bool) -> Number:
        if fine and self.bounded:
            return cubic_quantile(self.arithmetic, level + self.log_pairs, self.arithmetic.number(0))
        return chernoff_quantile(self.arithmetic, level + self.log_pairs)

    def _past(self, plain: State, level: Number, quantile: Number) -> Number:
        """The part of the radius that is due to earlier noise, fed back through the contraction."""
        arithmetic, each_at_its_worst = self.arithmetic, plain[2] * quantile
        if not self.averages or not plain[5] * 4 < plain[4]:
            return each_at_its_worst
        total, share = plain[4], plain[5] / plain[4]
        rate, exponent = 1 - float(self.memory), float(level)
        # Any window of 2 or more is valid. This one balances what is recalled against what is shared.
        balance = rate * (float(self.log_functionals) + exponent) / (exponent * float(share) + 1e-12)
        window = arithmetic.number(max(2.0, math.log(max(1.0, balance)) / rate))
        recalled, old = arithmetic.exp((self.memory - 1) * window), arithmetic.exp(-window)
        entropy = self.log_functionals + level * (old + (1 - old) * window * share)
        return arithmetic.minimum(each_at_its_worst, total * arithmetic.sqrt(2 * (1 + recalled) * entropy))

    def radius(self, plain: State, level: Number) -> Number:
        quantile = self._quantile(level, True)
        return plain[0] + self.arithmetic.sqrt(plain[1]) * quantile + self._past(plain, level, quantile)

    def block_radius(self, top: State, span: Span, level: Number, fine: bool) -> Number:
        fineness, half = 2 * float(level + self.log_functionals), level + self.log_two
        log_epochs, stretch = span.epochs(span.noise_decay, fineness)
        present = stretch * self.arithmetic.sqrt(top[1]) * self._quantile(half + log_epochs, fine)
        log_epochs, stretch = span.epochs(span.decay, 2 * fineness if self.averages else fineness)
        past = self._past(top, half + log_epochs, self._quantile(half + log_epochs, fine))
        return top[0] + present + stretch * past

    def moment(self, plain: State, order: Number) -> Number:
        arithmetic = self.arithmetic
        order = arithmetic.maximum(order, 2 * self.log_functionals)
        factor = arithmetic.sqrt(order) * arithmetic.exp(self.log_functionals / order - 0.5)
        return plain[0] + factor * (arithmetic.sqrt(plain[1]) + plain[2])

    def fed_back_moment(self, plain: State, order: Number) -> Number:
        arithmetic = self.arithmetic
        factor = arithmetic.sqrt(order - 1) * arithmetic.exp(self.log_pairs / order)
        return plain[0] + factor * (arithmetic.sqrt(plain[1]) + plain[2])
