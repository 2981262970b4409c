"""What `verify` returns."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from sabounds.model.errors import ConditionError, UnreachableError
from sabounds.model.inputs import real
from sabounds.model.promise import Run
from sabounds.model.report import Report, Result
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import Number
from sabounds.numeric.exact import Real
from sabounds.numeric.text import as_float, count_text, exact_text, integer_text, short_text
from sabounds.planning.answers import promise_to_dict
from sabounds.planning.claim import Claim
from sabounds.planning.cone import Cone, envelope
from sabounds.problems.base import Problem
from sabounds.simulation.dynamics import Dynamics, Integers, Reals
from sabounds.verification.evidence import Evidence
from sabounds.verification.laboratory import start_error
from sabounds.verification.statistics import FALSE_ALARM, Verdict

_FAR = 10


@dataclass(frozen=True, repr=False, eq=False)
class Verification(Result):
    """Whether simulation agrees with a claim. It is statistical evidence, never proof.

    Attributes
    ----------
    run, accuracy
        The claim: this stepsize, steps and promise reach this accuracy.
    claim
        The proved claim behind it, or None for your own.
    evidence
        The main check. After a shortened run it is about the same bound at fewer steps.
    along_cone
        For an anytime plan, a second check: of the bound's envelope at every step up to the planned one.
    exact
        The true root-mean-square error at the claimed step, where a recursion gives it.
    """

    problem: Problem | Dynamics
    run: Run
    accuracy: Fraction
    claim: Claim | None
    evidence: Evidence
    shortened: bool
    along_cone: Evidence | None = None
    exact: float | None = None

    @property
    def verdict(self) -> Verdict:
        if self.exact is not None:
            from sabounds.verification.exact_moments import TOLERANCE

            if self.exact * (1 - TOLERANCE) > self.accuracy:
                return "violated"
            return "consistent" if self.exact * (1 + TOLERANCE) <= self.accuracy else "inconclusive"
        if "violated" in (self.evidence.verdict, self.along_cone and self.along_cone.verdict):
            return "violated"
        return "inconclusive" if self.shortened else self.evidence.verdict

    @property
    def failures(self) -> int:
        return self.evidence.failures

    @property
    def paths(self) -> int:
        return self.evidence.paths

    @property
    def stepsize(self) -> Stepsize:
        return self.run.stepsize

    @property
    def steps(self) -> int:
        """The steps simulated. The claim is about `run.steps`."""
        return self.evidence.statement.last

    @property
    def radius(self) -> Number:
        """The radius that was checked, or None if the claim says nothing about the steps simulated."""
        radius = self._radius
        return None if radius is None else as_float(radius)

    @property
    def slack(self) -> Number:
        """The radius over the simulated quantile (or root mean square); None if that is 0 or absent."""
        observed = self.evidence.observed if self.exact is None else self.exact
        if self._radius is None or observed == 0:
            return None
        return 0.0 if observed == math.inf else as_float(self._radius / Fraction(observed))

    @property
    def could_fail(self) -> bool:
        """False if no path can exceed the radius, or if doing nothing passes and no path came near it."""
        radius, problem = self._radius, self.problem
        if radius is None:
            return False
        sure = None if isinstance(problem, Dynamics) else problem.error_range
        if sure and radius >= sure.radius and self.stepsize.starts_at_most(sure.largest_rate):
            return False
        return radius < start_error(problem) or radius < _FAR * self.evidence.largest

    @property
    def checkpoints(self) -> Integers:
        """Steps from 0 to `steps`, mostly on a log scale."""
        return self.evidence.checkpoints

    @property
    def errors(self) -> Reals:
        """(checkpoints, paths), for at most 4,096 of the paths."""
        return self.evidence.errors

    def quantile(self, level: Real | None = None) -> Reals:
        """Of `errors`, at each checkpoint; by default at 1 - delta, or the median for a mean square."""
        default = 1 - (self.run.promise.delta or Fraction(1, 2))
        share = default if level is None else real("level", level, at_least=0, at_most=1)
        return np.quantile(self.errors, float(share), axis=1, method="inverted_cdf")

    @cached_property
    def cone(self) -> Cone | None:
        """A proved envelope over the steps simulated, if there is one for this stepsize."""
        delta = self.run.promise.delta
        if isinstance(self.problem, Dynamics) or delta is None:
            return None
        family = self.claim.method.family if self.claim else "sharp"
        source = "best" if family == "sharp" else family
        try:
            return envelope(self.problem, self.stepsize, steps=self.steps, delta=delta, method=source)
        except (ConditionError, UnreachableError):
            return None

    @property
    def _radius(self) -> Fraction | None:
        return self.evidence.statement.radius if self.exact is None else self.accuracy

    @property
    def notes(self) -> tuple[str, ...]:
        notes, delta = [], self.run.promise.delta
        if self.shortened and self.exact is None:
            checked = (
                "the same bound was checked there" if self._radius is not None else "nothing was checked"
            )
            notes.append(
                f"The budget allowed only {count_text(self.steps)} steps, so {checked}: raise the budget."
            )
        elif self.verdict == "inconclusive" and delta and self.failures <= delta * self.paths < 3:
            notes.append(
                f"Confirming this delta takes at least {count_text(math.ceil(3 / delta))} paths. "
                "`tail` estimates small probabilities with far fewer."
            )
        elif self.verdict == "inconclusive":
            remedy = "for this many paths: use more" if self.exact is None else "to tell them apart"
            notes.append(f"The claim is too close to the truth {remedy}.")
        if self._radius is not None and not self.could_fail:
            notes.append("The radius is so large that this check could hardly have failed.")
        return tuple(notes)

    def report(self) -> Report:
        whose = "the plan" if self.claim else "your claim"
        headline = {
            "consistent": f"Consistent: the evidence agrees with {whose}.",
            "violated": f"Violated: the evidence contradicts {whose}.",
            "inconclusive": f"Inconclusive: the evidence neither confirms nor contradicts {whose}.",
        }[self.verdict]
        rows = [("claim", self._claim_text())]
        rows += [("guarantee", self.claim.basis())] if self.claim else []
        rows += [("simulated", f"{self.evidence.description}; {self.paths:,} paths of {self.steps:,} steps")]
        rows += _findings(self.evidence)
        if self.along_cone:
            left = self.along_cone
            rows.append(("envelope", f"{left.failures:,} of {left.paths:,} paths left it before that step"))
        if self.exact is not None:
            rows.append(
                ("exact", f"the root-mean-square error is {self.exact:.6g}, which decides the verdict")
            )
        if self.slack is not None:
            rows.append(("slack", f"{short_text(self.slack, 3)} (the radius over the error that it bounds)"))
        return Report((headline,), (*rows, *(("note", note) for note in self.notes)))

    def _claim_text(self) -> str:
        promise, radius = self.run.promise, short_text(self.accuracy, 6)
        norm = self.problem.norm if isinstance(self.problem, Dynamics) else self.problem.error_norm
        run = f"after {count_text(self.run.steps)} steps at the learning rate {self.stepsize}"
        if promise.delta is None:
            return f"{run}, the root-mean-square {norm} error is at most {radius}"
        verb, delta = "stays" if promise.anytime else "is", short_text(promise.delta)
        return f"{run}, the {norm} error {verb} at most {radius}, except with probability {delta}"

    def to_dict(self) -> dict[str, Any]:
        evidence, slack = self.evidence, self.slack
        return {
            "verdict": self.verdict,
            "failures": self.failures,
            "paths": self.paths,
            "slack": slack if slack is None or isinstance(slack, float) else short_text(slack, 6),
            "samples": integer_text(self.run.steps),
            "stepsize": self.stepsize.to_dict(),
            "accuracy": exact_text(self.accuracy),
            **promise_to_dict(self.run.promise),
            "method": self.claim and self.claim.method.name,
            "simulated": evidence.description,
            "simulated_steps": self.steps,
            "shortened": self.shortened,
            "radius": None if self._radius is None else exact_text(self._radius),
            "observed": _finite(evidence.observed),
            "upper_limit": _finite(evidence.upper_limit),
            "p_value": evidence.p_value,
            "false_alarm": FALSE_ALARM,
            "envelope_failures": self.along_cone and self.along_cone.failures,
            "exact": _finite(self.exact),
            "could_fail": self.could_fail,
            "notes": list(self.notes),
        }


def _findings(evidence: Evidence) -> list[tuple[str, str]]:
    stated = evidence.statement
    if stated.radius is None:
        return []
    radius = short_text(stated.radius, 6)
    if stated.delta is None:
        seen = f"{evidence.observed:.4g} against {radius}; at most about {evidence.upper_limit:.4g} (95%)"
        rows = [("root mean square", seen)]
    else:
        if stated.cone is not None:
            event = f"left the envelope, which ends at {radius}"
        elif stated.first < stated.last:
            event = f"exceeded {radius} at some step from {stated.first:,} to {stated.last:,}"
        else:
            event = f"exceeded {radius}"
        limit = f"the chance is at most {short_text(evidence.upper_limit, 3, 'up')} (95% confidence)"
        rows = [("failures", f"{evidence.failures:,} of {evidence.paths:,} paths {event}; {limit}")]
    if evidence.verdict == "violated":
        rows.append(
            ("p-value", f"{evidence.p_value:.2g}; false alarms have probability at most {FALSE_ALARM:g}")
        )
    return rows


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None
