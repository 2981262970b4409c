"""From the targets of a tabular algorithm to the constants of Theorem A."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from sabounds.bounds.model_free.constants import MeanFieldConstants, VisitConstants
from sabounds.model.view import Family, View
from sabounds.numeric.arithmetic import ball_precision
from sabounds.numeric.text import rounded

SHARP: frozenset[Family] = frozenset({"sharp"})


@dataclass(frozen=True, kw_only=True)
class Targets:
    """An updated entry moves towards its solution, plus a centred residual, plus a function of the error.

    The residual has standard deviation `noise` and size `jump`. Relative to the sup norm of the error, the
    function has mean `contraction`, root mean square `root_gain`, size `gain`, and standard deviation
    `scatter`. All are upper bounds. `span` is the length of an interval that holds all iterates and targets.
    """

    entries: int
    speeds: tuple[Fraction, Fraction]
    synchronous: bool
    contraction: Fraction
    noise: Fraction
    accumulated_noise: Fraction
    jump: Fraction
    root_gain: Fraction
    gain: Fraction
    scatter: Fraction
    initial_error: Fraction
    span: Fraction | None = None
    cap: Fraction | None = None

    def views(self, **units: Any) -> Iterator[View[Any]]:
        shared: dict[str, Any] = {
            "coordinates": self.entries,
            "slowest": self.speeds[0],
            "fastest": self.speeds[1],
            "total_speed": Fraction(self.entries if self.synchronous else 1),
            "contraction": self.contraction,
            "noise": self.noise,
            "accumulated_noise": self.accumulated_noise,
            "initial_error": self.initial_error,
            "cap": self.cap,
        }
        centred = self._growth(self.scatter, self.gain + self.contraction if self.scatter else Fraction(0))
        if self.synchronous or self.entries == 1:
            yield View(MeanFieldConstants(**shared, **centred), SHARP, **units)
            return
        yield View(
            MeanFieldConstants(**shared, **self._growth(1 + self.root_gain, 1 + self.gain)), SHARP, **units
        )
        yield View(VisitConstants(**shared, **centred), SHARP, **units)

    def _growth(self, noise_slope: Fraction, jump_slope: Fraction) -> dict[str, Any]:
        if self.span is not None and self.jump >= self.span:
            return {"noise_slope": noise_slope, "jump": self.span, "jump_slope": Fraction(0)}
        return {"noise_slope": noise_slope, "jump": self.jump, "jump_slope": jump_slope}


def accumulated_in_range(discount: Fraction, span: Fraction) -> Fraction:
    """C for Q-learning on any MDP whose values lie in an interval of this length."""
    from sabounds.theory.sharp_rl.constants import q_learning

    with ball_precision() as ball:
        return rounded(q_learning().at(ball, gamma=discount, span=span).number("C"), 12, "up")
