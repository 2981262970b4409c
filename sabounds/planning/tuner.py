"""Tune a stepsize for one method, by Nelder-Mead on (log alpha, log of the first rate)."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from sabounds.bounds.protocol import Method, Proposal
from sabounds.model.errors import ConditionError
from sabounds.model.promise import Promise
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import natural_log
from sabounds.numeric.text import from_log, rounded
from sabounds.planning.inversion import HOPELESS, excess_of, least_steps, run_of, steps_at

COARSE = 3e-3
"""The relative resolution of step counts while the stepsize is still moving."""

_ROUNDS = 8
# How far one round may move each logarithm: a bound can improve without end as the rate vanishes.
_REACH = 6.0
_HARMLESS_ROUNDING = 1e-3


@dataclass(frozen=True)
class Tuner:
    method: Method[Any]
    promise: Promise
    accuracy: Fraction

    def excess(self, stepsize: Stepsize, steps: int) -> float:
        try:
            return excess_of(self.method, run_of(stepsize, steps, self.promise), self.accuracy)
        except ConditionError:
            return HOPELESS

    def steps_needed(self, stepsize: Stepsize, guess: int, reach: int) -> int | None:
        """A coarse count, sought up to `reach` times the guess."""
        try:
            return least_steps(
                self.method,
                stepsize,
                self.promise,
                self.accuracy,
                guess=guess,
                most=reach * (guess + 1),
                resolution=COARSE,
            )
        except ConditionError:
            return None

    def descend(self, start: Stepsize, steps: int, *, spread: float, share: float) -> tuple[Stepsize, float]:
        """The best stepsize near `start` for this many steps, and its excess.

        `spread` sizes the first simplex, and `share` is the part of the method's effort to spend.
        """
        from scipy.optimize import minimize

        z, log_alpha = float(start.z), natural_log(start.alpha)

        def stepsize(point: Any) -> Stepsize:
            alpha = from_log(point[0], 7)
            h = from_log((point[0] - point[1]) / z, 7) if z else 1
            return Stepsize(alpha=alpha, h=h, z=start.z)

        if z:
            log_first = log_alpha - z * natural_log(start.h)
            simplex = [
                [log_alpha, log_first],
                [log_alpha + 0.4 * spread, log_first],
                [log_alpha, log_first - 0.8 * spread],
            ]
        else:
            simplex = [[log_alpha], [log_alpha - 0.5 * spread]]
        evaluations = max(6, round(share * self.method.effort.evaluations * (1 if z else 0.4)))
        options = {"initial_simplex": simplex, "maxfev": evaluations, "xatol": 0.15, "fatol": 4e-4}
        found = minimize(
            lambda point: self.excess(stepsize(point), steps),
            simplex[0],
            method="Nelder-Mead",
            options=options,
            bounds=[(centre - _REACH, centre + _REACH) for centre in simplex[0]],
        )
        return stepsize(found.x), float(found.fun)

    def carried(self, stepsize: Stepsize, old: int, new: int) -> Stepsize:
        """A start for `new` steps from a stepsize that suits `old`: itself, or the same shape in time."""
        stretch = rounded(Fraction(new + 1, old + 1), 4)
        alpha = stepsize.alpha * from_log(float(stepsize.z - 1) * natural_log(stretch), 7)
        stretched = Stepsize(alpha=alpha, h=stepsize.h * stretch, z=stepsize.z)
        return min((stepsize, stretched), key=lambda candidate: self.excess(candidate, new))

    def fewest_steps(self, start: Proposal, rival: int | None) -> Proposal | None:
        """Alternate between the best stepsize for a count and the least count for a stepsize.

        With a `rival` count, give up as soon as it looks out of reach.
        """
        stepsize, steps, spread = start.stepsize, start.steps, 1.0
        if rival is not None and rival < steps:
            stepsize, steps = self.carried(stepsize, steps, rival), rival
        best: Proposal | None = None
        for round_number in range(_ROUNDS):
            stepsize, excess = self.descend(stepsize, steps, spread=spread, share=0.35 if best else 0.45)
            if best is None and steps == rival and excess > (0.0 if round_number else 0.05):
                return None
            needed = self.steps_needed(stepsize, steps, reach=30)
            improved = needed is not None and (best is None or 1000 * needed < 995 * best.steps)
            if needed is not None and (best is None or needed < best.steps):
                best = Proposal(stepsize, needed)
            if best is None or (not improved and abs(excess) < 0.01):
                break
            # Where the best stepsize moves with the count, the count alone would only creep towards it.
            target = min(best.steps, steps_at(natural_log(steps + 1) + max(2 * excess, -3)))
            if target == steps and not improved:
                break
            spread = min(1.0, 0.25 + 4 * abs(excess))
            stepsize, steps = self.carried(stepsize, steps, target), target
        return best and Proposal(self.tidy(best.stepsize, best.steps), best.steps)

    def least_radius(self, start: Stepsize, steps: int) -> tuple[Stepsize, float]:
        """The best stepsize for a budget, and its excess."""
        stepsize, excess = start, math.inf
        for round_number in range(_ROUNDS):
            before = excess
            stepsize, excess = self.descend(stepsize, steps, spread=0.4 if round_number else 1.0, share=0.45)
            if before - excess < 2e-3:
                break
        return self.tidy(stepsize, steps), excess

    def tidy(self, stepsize: Stepsize, steps: int) -> Stepsize:
        """The stepsize with the fewest digits that does about as well: users have to type it."""
        allowed = self.excess(stepsize, steps) + _HARMLESS_ROUNDING
        for digits in range(2, 7):
            alpha, h = rounded(stepsize.alpha, digits), rounded(stepsize.h, digits)
            if self.excess(short := Stepsize(alpha=alpha, h=h, z=stepsize.z), steps) <= allowed:
                return short
        return stepsize
