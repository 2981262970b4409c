"""A stepsize for Theorem B in few marches, since each is costly. Nothing here is part of a proof."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from sabounds.bounds.blockwise import BlockMethod, unstable
from sabounds.bounds.known_model.flow import require_in_range
from sabounds.bounds.protocol import Proposal
from sabounds.model.errors import UnreachableError
from sabounds.model.promise import Promise, Run
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import natural_log
from sabounds.numeric.step_sums import geometric_cuts
from sabounds.numeric.text import rounded

Cost: TypeAlias = Callable[[Stepsize], float]

_HOPELESS = 1e9
_FIRST_BEND = 0.6
_FLAT_BEND = 0.06
_RUNG = 1.4
_RUNGS = 40
_LONGEST = 92
_MISS = 2.5
_GUESSES = 6
_SIMPLICES = (((-0.5, -0.25), (-0.5, 0.12)), ((0.5, 0.3), (0.2, -0.08)))
_TOLERANCES = {"xatol": 0.05, "fatol": 2e-3}
_ENVELOPE_RATIO = 8
"""A fixed-time radius is not looked at while the envelope is this many times the accuracy."""


@dataclass
class Search:
    """Over the log of the first rate, and the bend: alpha = 1 / (forgetting bend^2), so 0 is constant."""

    method: BlockMethod[Any]
    promise: Promise
    _fewest: float = math.inf
    """The log of the fewest steps seen."""

    def for_steps(self, steps: int) -> Proposal:
        require_in_range(Stepsize(alpha=1), steps)

        def cost(stepsize: Stepsize) -> float:
            return max(-_HOPELESS, self.method.excess(Run(stepsize, steps, self.promise), Fraction(1)))

        # A slower start would not be forgotten in time.
        log_first = math.log(12) - math.log(steps + 1) - natural_log(self._forgetting)
        return Proposal(self._best(cost, log_first)[0], steps, tuned=True)

    def for_accuracy(self, accuracy: Fraction) -> Proposal:
        target = self.method.view.inner_radius(accuracy)
        if target <= 3 * self.method.view.assumptions.tolerance:
            raise UnreachableError("double precision cannot resolve this accuracy: ask for a larger one")
        stepsize, log_steps = self._best(lambda rate: self._log_steps(rate, target), self._log_largest - 5)
        return Proposal(stepsize, math.ceil(math.exp(min(log_steps, 100))), tuned=True)

    @property
    def _forgetting(self) -> Fraction:
        return self.method.pull.forgetting / self.method.view.rate_scale

    @property
    def _log_largest(self) -> float:
        return natural_log(self.method.pull.largest_rate * self.method.view.rate_scale)

    def _stepsize(self, log_first: float, bend: float) -> Stepsize:
        """Already rounded to what users will type."""
        first = Fraction(math.exp(min(log_first, self._log_largest - 1e-9)))
        if abs(bend) < _FLAT_BEND and not (self.promise.anytime and self.promise.horizon is None):
            return Stepsize(alpha=rounded(first, 3, "down"), z=0)
        alpha = rounded(1 / (self._forgetting * Fraction(max(abs(bend), _FLAT_BEND)) ** 2), 3)
        return Stepsize(alpha=alpha, h=rounded(alpha / first, 3, "up"))

    def _best(self, cost: Cost, log_first: float) -> tuple[Stepsize, float]:
        from scipy.optimize import minimize

        seen: dict[Stepsize, float] = {}

        def value(point: Any) -> float:
            if (stepsize := self._stepsize(*point)) not in seen:
                try:
                    seen[stepsize] = cost(stepsize)
                except UnreachableError:
                    seen[stepsize] = _HOPELESS + point[0]
            return seen[stepsize]

        here = min(log_first, self._log_largest)
        for stride in (-_RUNG, _RUNG):
            for _ in range(_RUNGS):
                there = min(here + stride, self._log_largest)
                if value((here, _FIRST_BEND)) < value((there, _FIRST_BEND)) + 0.01:
                    break
                here = there
        point = np.array([here, _FIRST_BEND])
        # The valley is narrow and has a kink, where one simplex tends to collapse too early.
        for sides in _SIMPLICES:
            simplex = point + np.array([(0, 0), *sides])
            options = {
                "initial_simplex": simplex,
                "maxfev": self.method.effort.evaluations // len(_SIMPLICES),
            }
            point = minimize(value, point, method="Nelder-Mead", options=options | _TOLERANCES).x
        stepsize = min(seen, key=seen.__getitem__)
        if seen[stepsize] > _HOPELESS / 2:
            raise unstable()
        return stepsize, seen[stepsize]

    def _log_steps(self, rate: Stepsize, target: Fraction) -> float:
        """Where one march first meets the target; for a near miss, a smooth stand-in."""
        stepsize, log_guess = self.method.view.inner_stepsize(rate), self._fewest
        if log_guess == math.inf:
            log_guess = 2 - math.log(stepsize(0)) - natural_log(self.method.pull.forgetting)
        for _ in range(_GUESSES):
            log_guess = min(log_guess, _LONGEST)
            met, log_steps = self._first_meeting(stepsize, math.ceil(math.exp(log_guess)), target)
            if met:
                self._fewest = min(self._fewest, log_steps)
            # Far from the guess the blocks are wide, which would make this stepsize look worse.
            if log_steps > self._fewest or (met and abs(log_steps - log_guess) < 0.3):
                break
            log_guess = log_steps if met else max(log_steps, log_guess + 1)
        return log_steps

    def _first_meeting(self, stepsize: Stepsize, guess: int, target: Fraction) -> tuple[bool, float]:
        last, before, nearest, goal = 0, math.inf, math.inf, natural_log(target)
        for cut, radius in self._radii(stepsize, guess, target):
            if (excess := math.log(radius + 1e-300) - goal) <= 0:
                return True, math.log(cut - (cut - last) * excess / (excess - before))
            last, before = cut, excess
            nearest = min(nearest, math.log(max(cut, guess)) + _MISS * excess)
        return False, nearest

    def _radii(self, stepsize: Stepsize, guess: int, target: Fraction) -> Iterator[tuple[int, float]]:
        """The radius at cuts that are closest around the guess, and end at twice the guess."""
        method, delta, anytime = self.method, self.promise.delta, self.promise.anytime
        assert delta is not None
        offset = method.offset(stepsize, method.pull.speed)
        cuts = method.cuts(stepsize, guess) + geometric_cuts(guess, 2 * guess, offset, last=1, growth=0.3)[1:]
        final = 0 * delta if anytime else delta * method.final_share
        march = method.march(Run(stepsize, guess, self.promise), delta - final, final, rigorous=False)
        radii = march.cross(cuts, [len(cuts) * (1 + anytime)] * (len(cuts) - 1))
        for cut, radius in zip(cuts[1:], radii, strict=True):
            is_close = not anytime and radius < _ENVELOPE_RATIO * target
            yield cut, march.final_radius() if is_close else radius
