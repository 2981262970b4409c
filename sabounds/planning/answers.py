"""The results of `plan` and `bound`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from sabounds.bounds.protocol import Guarantee
from sabounds.model.promise import Promise
from sabounds.model.report import Report, Result
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import Number
from sabounds.numeric.text import as_float, count_text, exact_text, integer_text, log10, short_text
from sabounds.planning.claim import Claim
from sabounds.problems.base import Problem


@dataclass(frozen=True)
class Comparison:
    """Another number of steps, shown beside a plan; `steps` is None if there is none, and `why` says so."""

    steps: int | None
    why: str


def promise_to_dict(promise: Promise) -> dict[str, Any]:
    return {
        "delta": None if promise.delta is None else exact_text(promise.delta),
        "moment": None if promise.moment is None else exact_text(promise.moment),
        "anytime": promise.anytime,
        "horizon": None if promise.horizon is None else integer_text(promise.horizon),
    }


def _steps_text(count: int) -> str:
    return f"{count_text(count)} step{'s' * (count != 1)}"


def _confidence(delta: Fraction) -> str:
    if delta == 0:
        return "on every path"
    if delta >= Fraction(1, 10**6):
        return f"with probability at least {short_text(1 - delta, 12, 'down')}"
    return f"except with probability at most {short_text(delta, 6, 'up')}"


@dataclass(frozen=True, repr=False)
class Answer(Result):
    """A claim about a problem, with what it rests on."""

    problem: Problem
    claim: Claim

    @property
    def stepsize(self) -> Stepsize:
        """The learning rate, exactly as it was certified. Call it on k = 0, 1, ..."""
        return self.claim.run.stepsize

    @property
    def schedule(self) -> Callable[[int], float]:
        """The learning rate as a plain function of k, for `LambdaLR` and the like."""
        stepsize = self.stepsize
        return lambda k: stepsize(k)

    @property
    def method(self) -> str:
        return self.claim.method.name

    @property
    def guarantee(self) -> Guarantee:
        return self.claim.guarantee

    @property
    def promise(self) -> Promise:
        return self.claim.run.promise

    @property
    def notes(self) -> tuple[str, ...]:
        return self.claim.estimate.notes

    def _conclusion(self) -> str:
        promise, error = self.promise, f"{self.problem.error_norm} error"
        radius = short_text(self.claim.radius, 12, "up")
        if promise.delta is None:
            order = exact_text(promise.moment or 2)
            size = "root-mean-square" if order == "2" else f"L^{order} norm of the"
            return f"the {size} {error} is at most {radius}."
        if promise.delta == 1:
            return f"nothing is proved about the chance that the {error} exceeds {radius}."
        if not promise.anytime:
            return f"the {error} is at most {radius} {_confidence(promise.delta)}."
        until = "for ever" if promise.horizon is None else f"up to step {count_text(promise.horizon, 'down')}"
        return f"the {error} stays at most {radius} {until}, {_confidence(promise.delta)}."

    def _then(self, lead: str) -> str:
        if self.guarantee == "as-printed":
            return f"The paper, as printed, claims that {self._conclusion()}"
        return f"{lead} {self._conclusion()}"

    def _rows(self, *extra: tuple[str, str]) -> tuple[tuple[str, str], ...]:
        covers = "every problem with these constants" if self.problem.covers == "class" else "this one model"
        return (
            ("guarantee", self.claim.basis()),
            ("assumes", self.problem.assumes()),
            ("covers", covers),
            ("protocol", self.problem.protocol()),
            *extra,
            *(("note", note) for note in self.notes),
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "stepsize": self.stepsize.to_dict(),
            "stepsize_text": str(self.stepsize),
            **promise_to_dict(self.promise),
            "norm": str(self.problem.error_norm),
            "method": self.method,
            "source": self.claim.estimate.source,
            "guarantee": self.guarantee,
            "covers": self.problem.covers,
            "assumes": self.problem.assumes(),
            "protocol": self.problem.protocol(),
            "notes": list(self.notes),
        }


@dataclass(frozen=True, repr=False)
class Plan(Answer):
    """A learning rate and a number of steps that reach an accuracy."""

    lower: Comparison | None = None
    paper: Comparison | None = None
    sensitivity: Mapping[str, float] = field(default_factory=dict)
    """d log(samples) / d log(input), largest first. An estimate, not a guarantee."""
    advice: tuple[str, ...] = ()

    @property
    def samples(self) -> int:
        """The number of updates."""
        return self.claim.run.steps

    @property
    def log10_samples(self) -> float | None:
        return log10(self.samples) if self.samples else None

    @property
    def accuracy(self) -> Number:
        return as_float(self.claim.radius)

    @property
    def delta(self) -> Number:
        """The failure probability; None for a mean-square plan."""
        return None if self.promise.delta is None else as_float(self.promise.delta)

    @property
    def lower_bound(self) -> int | None:
        """Steps that some problem of the declared class needs at any learning rate, if that is known."""
        return self.lower.steps if self.lower else None

    @property
    def paper_log10_samples(self) -> float | None:
        """What the paper's corrected theorems ask for the same question, if they answer it."""
        return log10(self.paper.steps) if self.paper and self.paper.steps else None

    @property
    def notes(self) -> tuple[str, ...]:
        return self.claim.estimate.notes + self.advice

    def report(self) -> Report:
        steps = _steps_text(self.samples)
        if self.promise.anytime:
            when = (
                f"Use the learning rate {self.stepsize} for at least {steps}.",
                self._then("From then on"),
            )
        elif self.samples:
            when = (f"Use the learning rate {self.stepsize} for {steps}.", self._then("Then"))
        else:
            when = ("Take 0 steps: the start is close enough.", self._then("Already"))
        rows = []
        if self.lower and self.lower.steps:
            rows.append(("lower bound", f"{count_text(self.lower.steps, 'down')} steps: {self.lower.why}"))
        if self.paper and self.claim.method.family != "paper":
            count = "no answer" if self.paper.steps is None else f"{count_text(self.paper.steps)} steps"
            rows.append(("the paper", f"{count} ({self.paper.why})"))
        if self.sensitivity:
            powers = ", ".join(f"{name} ({power:+.2g})" for name, power in self.sensitivity.items())
            rows.append(("sensitivity", f"steps scale about as these powers, largest first: {powers}"))
        return Report(when, self._rows(*rows))

    def to_dict(self) -> dict[str, Any]:
        return {
            "samples": integer_text(self.samples),
            "log10_samples": self.log10_samples,
            "accuracy": exact_text(self.claim.radius),
            **super().to_dict(),
            "lower_bound": None if self.lower_bound is None else integer_text(self.lower_bound),
            "paper_log10_samples": self.paper_log10_samples,
            "sensitivity": dict(self.sensitivity),
            "most_sensitive": next(iter(self.sensitivity), None),
        }


@dataclass(frozen=True, repr=False)
class Bound(Answer):
    """What a number of steps buys. Numbers are floats, or mpmath numbers outside a double's range."""

    @property
    def steps(self) -> int:
        return self.claim.run.steps

    @property
    def radius(self) -> Number:
        """The bound on the error, not squared."""
        return as_float(self.claim.radius)

    @property
    def probability(self) -> Number:
        """The bound on the chance that the error exceeds the radius; None for a moment bound."""
        return None if self.promise.delta is None else as_float(self.promise.delta)

    def report(self) -> Report:
        run = f"Take {_steps_text(self.steps)} at the learning rate {self.stepsize}."
        return Report((run, self._then("From then on" if self.promise.anytime else "Then")), self._rows())

    def to_dict(self) -> dict[str, Any]:
        fields = super().to_dict()
        return {
            "radius": exact_text(self.claim.radius),
            "probability": fields["delta"],
            "steps": integer_text(self.steps),
            **fields,
        }
