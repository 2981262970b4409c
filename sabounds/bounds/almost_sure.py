"""What holds on every path without any theorem: the initial error, and the range of the error."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from sabounds.bounds.protocol import Choices, Envelope, Estimate, Method, Proposal
from sabounds.model.errors import UnreachableError
from sabounds.model.promise import Promise, Run
from sabounds.model.stepsize import Stepsize


@dataclass(frozen=True)
class SureBounds:
    """The error starts within `start`. If no rate exceeds `largest_rate`, it stays within `always`."""

    start: Fraction
    always: Fraction | None
    largest_rate: Fraction


class AlmostSure(Method[SureBounds]):
    name = "almost-sure"
    family = "sharp"
    accepts = SureBounds

    def supports(self, promise: Promise) -> bool:
        return True

    def estimate(self, run: Run) -> Estimate:
        sure = self.view.assumptions
        if run.steps == 0 and (not run.promise.anytime or run.promise.horizon == 0):
            return Estimate(sure.start, {}, "the initial error")
        if sure.always is None or not run.stepsize.starts_at_most(sure.largest_rate):
            raise UnreachableError("the error has no almost-sure range at this learning rate")
        note = "The theorems add nothing here: the error stays in this range on every path."
        return Estimate(sure.always, {}, "the almost-sure range of the error", (note,))

    def replay(self, run: Run, radius: Fraction, choices: Choices) -> bool:
        return self.estimate(run).radius <= radius

    def proposals(self, promise: Promise, accuracy: Fraction | None, steps: int | None) -> Sequence[Proposal]:
        return [Proposal(Stepsize(alpha=self.view.assumptions.largest_rate), steps or 0, tuned=True)]

    def envelope(self, run: Run) -> Envelope:
        throughout = Run(run.stepsize, 0, Promise(delta=run.promise.delta, anytime=True))
        return Envelope((0, run.steps), (self.estimate(throughout).radius,))
