"""Stepsizes from which the planner tunes Theorem A. Nothing here is part of a proof."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from sabounds.bounds.blockwise import BlockMethod, unstable
from sabounds.bounds.protocol import Proposal
from sabounds.model.errors import UnreachableError
from sabounds.model.promise import Promise, Run
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import natural_log
from sabounds.numeric.text import from_log, rounded, short_text

_SCALE = Fraction(5, 2)
"""The proposed alpha, times the rate of forgetting."""


@dataclass(frozen=True)
class Starts:
    method: BlockMethod[Any]
    promise: Promise

    def around(self, harmonic: Proposal) -> list[Proposal]:
        """With constant rates where forgetting the start takes most of the steps."""
        if harmonic.steps > 10 * harmonic.stepsize.h:
            return [harmonic]
        middle = harmonic.stepsize.alpha / (harmonic.stepsize.h + Fraction(harmonic.steps, 3))
        return [harmonic, Proposal(Stepsize(alpha=rounded(middle, 3, "down"), z=0), harmonic.steps)]

    def for_accuracy(self, accuracy: Fraction) -> Proposal:
        start, bias = self.method.first_radius, self.method.view.bias
        if (room := accuracy - bias) <= 0:
            raise UnreachableError(f"the bias alone exceeds the accuracy {short_text(accuracy)}")
        decades = max(1.0, natural_log(3 * start / room + 1))
        forgetting = from_log(min(decades, 7.0) / float(_SCALE), 3)
        best: Proposal | None = None
        stalled: Proposal | None = None
        for stepsize in self._ladder():
            steps = math.ceil(stepsize.h * forgetting)
            if best and steps > best.steps:
                break
            if (radius := self._trial(stepsize, steps)) is None:
                continue
            # From there the radius falls like the square root of the steps, once it falls at all.
            needed = math.ceil(steps * max(Fraction(1), rounded((radius - bias) / room, 3) ** 2))
            if 2 * (radius - bias) > max(start, 2 * room):
                stalled = Proposal(stepsize, needed)
            elif best and 10 * needed > 9 * best.steps:
                return min(best, Proposal(stepsize, needed), key=lambda entry: entry.steps)
            else:
                best = Proposal(stepsize, needed)
        if (found := best or stalled) is None:
            raise unstable()
        return found

    def for_steps(self, steps: int) -> Proposal:
        found: list[tuple[Fraction, Stepsize]] = []
        for stepsize in self._ladder():
            if (radius := self._trial(stepsize, steps)) is not None:
                settled = found and abs(radius - found[-1][0]) < radius / 100 and stepsize.h * 1000 < steps
                found.append((radius, stepsize))
                if stepsize.h > 4 * steps or (settled and 100 * radius < self.method.first_radius):
                    break
        if not found:
            raise unstable()
        return Proposal(min(found, key=lambda entry: entry[0])[1], steps)

    def _ladder(self) -> Iterator[Stepsize]:
        """Harmonic rates whose first step falls ever faster."""
        pull, scale = self.method.pull, self.method.view.rate_scale
        alpha, first = rounded(_SCALE / pull.forgetting * scale, 3), pull.largest_rate * scale
        for rung in range(40):
            yield Stepsize(alpha=alpha, h=rounded(alpha / first, 3, "up"))
            first /= 4 ** (1 + rung // 4)

    def _trial(self, stepsize: Stepsize, steps: int) -> Fraction | None:
        try:
            return self.method.estimate(Run(stepsize, steps, Promise(delta=self.promise.delta))).radius
        except (UnreachableError, OverflowError):
            return None
