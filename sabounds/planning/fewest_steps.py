"""The race between methods for the fewest steps. Each is judged alone, at the full delta."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from sabounds.bounds.protocol import Method, Proposal
from sabounds.model.errors import ConditionError, SaboundsError, UnreachableError
from sabounds.model.promise import Promise
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.text import count_text, short_text
from sabounds.planning.claim import Claim
from sabounds.planning.constant_rate import floor_refusal, forgetting_steps
from sabounds.planning.inversion import least_steps, run_of, settle
from sabounds.planning.tuner import Tuner

# A start that needs this many times the best count so far is not worth tuning.
_OUTCLASSED = 30
# How far past its own guess a start may have to run.
_START_REACH = 10**12


class Refusals(list[SaboundsError]):
    """Why methods dropped out, in their order of preference."""

    @contextmanager
    def noted(self) -> Iterator[None]:
        try:
            yield
        except (ConditionError, UnreachableError) as error:
            self.append(error)


def _is_the_papers(method: Method[Any]) -> bool:
    return method.family != "sharp" or method.tightens_paper


@dataclass
class Race:
    promise: Promise
    accuracy: Fraction
    first_guess: int | None = None
    """A count known to work at the user's stepsize."""
    best: Claim | None = None
    refusals: Refusals = field(default_factory=Refusals)

    @property
    def record(self) -> int | None:
        return self.best.run.steps if self.best else None

    def enter(self, methods: Sequence[Method[Any]], stepsize: Stepsize | None) -> None:
        """Let the methods try, at the user's stepsize or at their own."""
        if stepsize is None:
            # The paper's methods are slow to tune, so they wait for a record that they may not reach.
            self._tune([method for method in methods if not _is_the_papers(method)])
            self._tune([method for method in methods if _is_the_papers(method) and self._may_win(method)])
            return
        for method in methods:
            with self.refusals.noted():
                self._at_stepsize(method, stepsize)

    def winner(self, methods: Sequence[Method[Any]], stepsize: Stepsize | None) -> Claim:
        """The best claim, or the most helpful reason why there is none."""
        if self.best is None:
            constant = stepsize is not None and stepsize.is_constant
            if (
                stepsize
                and constant
                and (floor := floor_refusal(methods, stepsize, self.promise, self.accuracy))
            ):
                raise floor
            raise self.refusals[0] if self.refusals else self._out_of_reach(stepsize)
        horizon = self.promise.horizon
        if horizon is not None and self.best.run.steps > horizon:
            raise UnreachableError(
                f"the accuracy takes {count_text(self.best.run.steps)} steps, past the horizon of "
                f"{count_text(horizon)}: raise the horizon"
            )
        return self.best

    def _may_win(self, method: Method[Any]) -> bool:
        return not self.record or method.least_tuned_radius(self.promise, self.record) <= self.accuracy

    def _out_of_reach(self, stepsize: Stepsize | None) -> UnreachableError:
        remedy = (
            "ask for a larger accuracy" if stepsize is None else "leave the stepsize out to have it tuned"
        )
        return UnreachableError(
            f"no number of steps is proved to reach accuracy {short_text(self.accuracy)}: {remedy}"
        )

    def _at_stepsize(self, method: Method[Any], stepsize: Stepsize) -> None:
        most = None
        if self.record is not None:
            run = run_of(stepsize, self.record, self.promise)
            if method.least_radius(run) > self.accuracy:
                return
            guess = most = self.record
        elif self.first_guess is not None:
            guess = most = self.first_guess
        elif stepsize.is_constant:
            most = forgetting_steps(method, stepsize, self.promise, self.accuracy)
            guess = most // 8
        else:
            guess = 10_000 + int(stepsize.h)
        if not self._finish(method, stepsize, guess, most) and self.best is None:
            # The search treats "no finite bound" as a value; the method's own words are more useful.
            method.estimate(run_of(stepsize, guess, self.promise))
            raise self._out_of_reach(stepsize)

    def _tune(self, methods: Sequence[Method[Any]]) -> None:
        starts: list[tuple[Method[Any], Proposal]] = []
        for method in methods:
            with self.refusals.noted():
                starts += [(method, start) for start in method.proposals(self.promise, self.accuracy, None)]
        for method, start in sorted(starts, key=lambda entry: entry[1].steps):
            with self.refusals.noted():
                tuned = start if start.tuned else self._tuned(method, start)
                if tuned and (self.record is None or tuned.steps < self.record):
                    self._finish(method, tuned.stepsize, tuned.steps, None)

    def _tuned(self, method: Method[Any], start: Proposal) -> Proposal | None:
        tuner = Tuner(method, self.promise, self.accuracy)
        if self.record is None:
            needed = tuner.steps_needed(start.stepsize, start.steps, _START_REACH)
            return tuner.fewest_steps(Proposal(start.stepsize, needed or start.steps), None)
        if start.steps > _OUTCLASSED * self.record:
            return None
        return tuner.fewest_steps(Proposal(start.stepsize, max(start.steps, self.record)), self.record)

    def _finish(self, method: Method[Any], stepsize: Stepsize, guess: int, most: int | None) -> bool:
        steps = least_steps(method, stepsize, self.promise, self.accuracy, guess=guess, most=most)
        claim = None if steps is None else settle(method, stepsize, self.promise, self.accuracy, steps)
        if claim and (self.record is None or claim.run.steps < self.record):
            self.best = claim
        return claim is not None
