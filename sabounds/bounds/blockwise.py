"""Promises built from an envelope that is proved block by block (docs/proofs/rl.md, sections 0 and T)."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import ClassVar, Protocol

from sabounds.bounds.protocol import Assumptions, Choices, Envelope, Estimate, Method
from sabounds.model.errors import ConditionError, UnreachableError
from sabounds.model.promise import Promise, Run
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import WIDE, Number, ball_precision, natural_log, upper_fraction
from sabounds.numeric.step_sums import advance
from sabounds.numeric.text import from_log, rounded, short_text

_CLOSING_SHARE = Fraction(1, 100)
_BATCH, _MOST_BATCHES = 10, 20
_FIRST_LATER_WIDTH, _LATER_GROWTH = 0.02, 1.35


class March(Protocol):
    """The state of a block recursion. It starts at step 0 and may spend a given failure probability."""

    def cross(self, cuts: Sequence[int], divisors: Sequence[int]) -> Iterator[Number]:
        """A radius for each block, as it is crossed. Block j spends the probability over `divisors[j]`."""

    def final_radius(self) -> Number:
        """A radius at the end of the last block crossed."""


@dataclass(frozen=True, kw_only=True)
class Pull:
    """Each of `coordinates` moves at `speed` or faster to a target within `contraction` times the error.

    No rate may exceed `largest_rate`, and the centred noise is at most `offset` + `slope` times the error.
    """

    coordinates: int
    speed: Fraction
    contraction: Fraction
    largest_rate: Fraction
    offset: Fraction
    slope: Fraction
    initial_error: Fraction
    stretch: Fraction = Fraction(1)
    """The march's radius may be this many times the error in the norm of these constants."""

    @property
    def forgetting(self) -> Fraction:
        return self.speed * (1 - self.contraction)


class BlockMethod(Method[Assumptions]):
    """Every choice in these proofs follows from the run by a fixed rule, so a replay recomputes them."""

    family = "sharp"
    source: ClassVar[str]

    @property
    @abstractmethod
    def pull(self) -> Pull: ...

    @property
    @abstractmethod
    def final_share(self) -> Fraction:
        """The part of delta that a fixed-time promise leaves to `final_radius`."""

    @abstractmethod
    def cuts(self, stepsize: Stepsize, steps: int) -> list[int]:
        """Increasing block ends from 0 to `steps`."""

    @abstractmethod
    def march(self, run: Run, delta: Fraction, final_delta: Fraction, *, rigorous: bool) -> March:
        """Its envelope may fail with probability `delta`, and its last radius with `final_delta`."""

    @property
    def first_radius(self) -> Fraction:
        return self._outer(self.pull.stretch * self.pull.initial_error)

    def supports(self, promise: Promise) -> bool:
        return promise.delta is not None

    def estimate(self, run: Run) -> Estimate:
        radius = self._radius(run, rigorous=False) * (1 + Fraction(1, 10**9))
        return Estimate(rounded(radius, 12, "up"), {}, self.source)

    def replay(self, run: Run, radius: Fraction, choices: Choices) -> bool:
        return not choices and self._radius(run, rigorous=True) <= radius

    def excess(self, run: Run, accuracy: Fraction) -> float:
        return natural_log(self._radius(run, rigorous=False, hasty=True)) - natural_log(accuracy) + 2e-9

    def envelope(self, run: Run) -> Envelope:
        inner, delta = self._inner(run)
        if run.steps == 0:
            return Envelope((0, 0), (self.first_radius,))
        cuts = self.cuts(inner.stepsize, run.steps)
        with ball_precision():
            march = self.march(inner, delta, Fraction(0), rigorous=True)
            radii = march.cross(cuts, [len(cuts) - 1] * (len(cuts) - 1))
            return Envelope(cuts, [self._outer(radius) for radius in radii])

    def offset(self, stepsize: Stepsize, speed: Fraction) -> int:
        """The steps before anything changes: the rate itself, or something that moves at `speed`."""
        log_first = natural_log(stepsize.alpha) - float(stepsize.z) * natural_log(stepsize.h)
        relaxation = math.ceil(from_log(-log_first - natural_log(speed), 6))
        return relaxation if stepsize.is_constant else min(relaxation, math.ceil(stepsize.h))

    def _inner(self, run: Run) -> tuple[Run, Fraction]:
        stepsize = self.view.inner_stepsize(run.stepsize)
        if not stepsize.starts_at_most(self.pull.largest_rate):
            limit = rounded(self.pull.largest_rate * self.view.rate_scale, 3, "down")
            raise ConditionError(
                f"the first learning rate is {short_text(run.stepsize.at(0, WIDE))}, but the bound needs "
                f"at most {short_text(limit)}: use {run.stepsize.capped(limit)}"
            )
        assert run.promise.delta is not None
        return replace(run, stepsize=stepsize), run.promise.delta

    def _outer(self, radius: Number) -> Fraction:
        try:
            return self.view.outer_radius(upper_fraction(radius) * (1 + Fraction(self.margin or 0)))
        except OverflowError:
            raise unstable() from None

    def _radius(self, run: Run, *, rigorous: bool, hasty: bool = False) -> Fraction:
        run, delta = self._inner(run)
        throughout = run.promise.anytime and run.promise.horizon != run.steps
        if run.steps == 0 and not throughout:
            return self.first_radius
        cuts = self.cuts(run.stepsize, run.steps)
        blocks = len(cuts) - 1
        with ball_precision():
            if not throughout:
                final = delta * self.final_share
                march = self.march(run, delta - final, final, rigorous=rigorous)
                list(march.cross(cuts, [blocks] * blocks))
                return self._outer(march.final_radius())
            if run.promise.horizon is None and run.stepsize.is_constant:
                raise ConditionError(
                    "a constant learning rate has no bound for all steps at once: give a horizon, or a "
                    "decaying rate such as 10/(k+100)"
                )
            march = self.march(run, delta * (1 - _CLOSING_SHARE), Fraction(0), rigorous=rigorous)
            if blocks:
                list(march.cross(cuts, [2 * blocks] * blocks))
            return self._outer(self._hold(march, run, delta * _CLOSING_SHARE, hasty))

    def _hold(self, march: March, run: Run, closing: Fraction, hasty: bool) -> Fraction:
        """The largest radius from the run's last step on. If `hasty`, stop once the radii clearly fall."""
        radius, decays = Fraction(0), not run.stepsize.is_constant
        for cuts, divisors in self._later_blocks(run):
            try:
                radii = [upper_fraction(value) for value in march.cross(cuts, divisors)]
            except OverflowError:
                raise unstable() from None
            radius = max(radius, *radii)
            if cuts[-1] == run.promise.horizon or radius == 0:
                return radius
            if hasty and decays and 10 * radii[-1] < 9 * radius:
                return radius
            if decays and 10**6 * abs(radii[-1] - radii[0]) < radii[-1] and cuts[-1] > 2 * cuts[0]:
                # The radii rest on their allowance for rounding, so they will never halve.
                radius = max(radius, 2 * self.pull.stretch * radii[-1])
            trap = radius / self.pull.stretch
            if decays and 2 * radii[-1] <= trap and self._stays(run.stepsize, cuts[-1], trap, closing):
                return radius
        raise UnreachableError("the bound does not close for ever at this learning rate: give a horizon")

    def _later_blocks(self, run: Run) -> Iterator[tuple[list[int], list[int]]]:
        """Batches of widening blocks. The reciprocals of all their divisors add up to at most 1/2."""
        here, horizon = run.steps, run.promise.horizon
        offset = self.offset(run.stepsize, self.pull.speed)
        for batch in range(_MOST_BATCHES):
            cuts, divisors = [here], []
            for index in range(batch * _BATCH, (batch + 1) * _BATCH):
                if here != horizon:
                    here = advance(here, offset, self.later_width(_FIRST_LATER_WIDTH * _LATER_GROWTH**index))
                    cuts.append(here := here if horizon is None else min(here, horizon))
                    divisors.append((index + 2) * (index + 3))
            yield cuts, divisors

    def later_width(self, width: float) -> float:
        return width

    def _stays(self, stepsize: Stepsize, step: int, radius: Fraction, delta: Fraction) -> bool:
        from sabounds.theory.sharp_rl.horizon import infinite_horizon

        pull, theorem = self.pull, infinite_horizon()
        with ball_precision() as ball:
            scope = theorem.at(
                ball,
                alpha=stepsize.alpha,
                h=stepsize.h,
                z=stepsize.z,
                T=step,
                N=pull.coordinates,
                lo=pull.speed,
                g=pull.contraction,
                eps=radius,
                b=(pull.offset + pull.slope * radius) or radius / 10**30,  # The theorem divides by it.
            )
            return not theorem.unmet(scope) and bool(scope.number("exponent") <= ball.log(ball.number(delta)))


def unstable() -> UnreachableError:
    return UnreachableError(
        "the noise may feed on the error at this learning rate, so no bound closes: start from a smaller "
        "rate, or leave the stepsize out to have it tuned"
    )
