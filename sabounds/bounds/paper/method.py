"""What the paper's methods share: tuning, refusals, the replay and the envelope."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from sabounds.bounds.paper.descent import Point
from sabounds.bounds.paper.instance import Instance, Noise, Statements, log_of, time_inputs
from sabounds.bounds.paper.search import CHOICE_DIGITS, Landscape
from sabounds.bounds.protocol import Choices, Effort, Envelope, Estimate, Method, Proposal
from sabounds.model.errors import ConditionError, UnreachableError
from sabounds.model.promise import Promise, Run
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import BALL, Number, natural_log, upper_fraction
from sabounds.numeric.exact import MAX_EXPONENT, exact
from sabounds.numeric.step_sums import geometric_cuts
from sabounds.numeric.text import exact_text, from_log, rounded, short_text

if TYPE_CHECKING:
    from sabounds.numeric.evaluate import Scope

_LONGEST = (MAX_EXPONENT - 10) * math.log(10)
_MOST_STAGES = 10**5
_HARMLESS_ROUNDING = 2e-3
_OUT_OF_THE_RACE = Fraction(10) ** 300
_ANY_PROMISE = Promise(delta=Fraction(1, 2))


class PaperMethod(Method[Noise]):
    """The choices are the Moreau parameter `mu`, the l_`r` smoothing norm and the radius `e0`."""

    @property
    @abstractmethod
    def instance(self) -> Instance[Noise]: ...

    @property
    def effort(self) -> Effort:
        return Effort(most_digits=MAX_EXPONENT)

    def supports(self, promise: Promise) -> bool:
        return promise.delta is not None

    def estimate(self, run: Run) -> Estimate:
        choices = self._choices(run)
        statements = self.instance.statements(run.promise, run.stepsize.z)
        with self._precision(run):
            bound, name = self._least(statements, self._scope(statements, run, choices))
            radius = self._radius(bound)
        texts = {key: exact_text(value) for key, value in choices.items()}
        return Estimate(radius, texts, statements.sources[name], self._notes())

    def excess(self, run: Run, accuracy: Fraction) -> float:
        choices = self._choices(run)
        statements = self.instance.statements(run.promise, run.stepsize.z)
        with self._precision(run):
            bound, _ = self._least(statements, self._scope(statements, run, choices))
            return log_of(bound) / 2 - self._log_inner(accuracy)

    def replay(self, run: Run, radius: Fraction, choices: Choices) -> bool:
        chosen = {name: exact(choices[name]) for name in ("mu", "r", "e0")}
        instance, allowed = self.instance, self.view.inner_radius(radius)
        instance.check()
        if chosen["r"] < 2 or chosen["e0"] < instance.given.initial_error or allowed < 0:
            return False
        if not (self.supports(run.promise) and instance.covers(run.stepsize.z)):
            return False
        statements = instance.statements(run.promise, run.stepsize.z)
        with self._precision(run):
            scope = self._scope(statements, run, chosen)
            if statements.theorem.unmet(scope):
                return False
            return bool(statements.least(scope)[0] <= BALL.number(allowed**2))

    def least_radius(self, run: Run) -> Fraction:
        if self.family == "paper-printed" or not run.promise.delta:
            return Fraction(0)
        if not self.instance.covers(run.stepsize.z):
            return _OUT_OF_THE_RACE
        floor = self.instance.log_floor(self.view.inner_stepsize(run.stepsize), run.steps, run.promise.delta)
        if floor == math.inf:
            return _OUT_OF_THE_RACE
        return self.view.outer_radius(from_log(floor / 2 - 1e-6, 7) if floor > -_LONGEST else Fraction(0))

    def proposals(self, promise: Promise, accuracy: Fraction | None, steps: int | None) -> Sequence[Proposal]:
        return [self._tuned(promise, accuracy, steps)]

    def envelope(self, run: Run) -> Envelope:
        instance, last = self.instance, replace(run, promise=Promise(delta=run.promise.delta))
        choices, statements = self._choices(last), instance.pointwise(whole_path=True)
        cuts = geometric_cuts(0, run.steps, math.ceil(run.stepsize.h), growth=0.02) if run.steps else [0, 0]
        with self._precision(run):
            at_end = self._scope(statements, last, choices).changed(K=0)
            if statements.theorem.unmet(at_end):
                raise ConditionError(f"{instance.condition} cannot be certified at this stepsize: raise h")
            # The statements hold on different events, so one of them serves the whole path.
            _, name = self._least(statements, at_end)
            radii = []
            for first, final in pairwise(cuts):
                late = at_end.changed(k=final)
                bound = late.changed(k=first, **{key: late[key] for key in instance.rising}).number(name)
                radii.append(self._radius(min(bound.upper(), instance.sure_bound(late).upper())))
        return Envelope(cuts, radii)

    def _precision(self, run: Run) -> Any:
        return self.instance.precision(self.view.inner_stepsize(run.stepsize))

    def _scope(self, statements: Statements, run: Run, choices: Mapping[str, Fraction]) -> "Scope":
        instance, rate = self.instance, self.view.inner_stepsize(run.stepsize)
        inputs = (
            instance.noise_inputs() | instance.smoothing(choices["r"]) | time_inputs(run.steps, run.promise)
        )
        inputs |= {"alpha": rate.alpha, "h": rate.h, "z": rate.z, "mu": choices["mu"], "e0": choices["e0"]}
        return statements.theorem.at(BALL, gamma=instance.given.contraction, **inputs)

    @staticmethod
    def _least(statements: Statements, scope: "Scope") -> tuple[Number, str]:
        try:
            return statements.least(scope)
        except ArithmeticError:
            raise UnreachableError("the paper's bound is not finite here: take more steps") from None

    def _radius(self, squared: Number) -> Fraction:
        if not squared.is_finite() or log_of(squared) / 2 > _LONGEST:
            raise UnreachableError(f"the paper's radius is above 1e{MAX_EXPONENT}: use method best")
        inner = upper_fraction(BALL.sqrt(squared)) * (1 + Fraction(1, 10**CHOICE_DIGITS))
        return rounded(self.view.outer_radius(inner), CHOICE_DIGITS, "up")

    def _log_inner(self, accuracy: Fraction) -> float:
        if accuracy <= self.view.bias:
            raise UnreachableError(
                f"the bias alone is {short_text(self.view.bias)}: ask for a larger accuracy"
            )
        return natural_log(self.view.inner_radius(accuracy))

    def _notes(self) -> tuple[str, ...]:
        if self.family != "paper-printed":
            return ()
        faults = [fault.id for fault in self.instance.pointwise(whole_path=True).theorem.errata]
        return (f"These errata touch the printed form: {', '.join((*self.view.errata, *faults))}.",)

    def _choices(self, run: Run) -> Mapping[str, Fraction]:
        # The best choices move slowly with the count, so nearby counts share one search.
        position = natural_log(run.steps + 1)
        coarse = round(4 * position) / 4 if position < 50 else float(f"{position:.2g}")
        return self._tuned_choices(run.stepsize, int(from_log(coarse, 3)) - 1, run.promise)

    @lru_cache(maxsize=256)  # noqa: B019
    def _tuned_choices(self, stepsize: Stepsize, steps: int, promise: Promise) -> Mapping[str, Fraction]:
        instance, rate = self.instance, self.view.inner_stepsize(stepsize)
        instance.check()
        least_alpha = 1 / instance.gap
        if not instance.covers(rate.z):
            raise ConditionError(
                f"{instance.condition} needs a stepsize {instance.schedules}, not {stepsize}: "
                + self._nearest(Stepsize(alpha=2 * least_alpha), "one that meets it")
            )
        if rate.z == 1 and rate.alpha <= least_alpha:
            raise ConditionError(
                f"{instance.condition} needs alpha > 2/{instance.drift} strictly, so alpha must be above "
                f"{short_text(least_alpha * self.view.rate_scale, 9)}, and it is {short_text(stepsize.alpha, 9)}: "
                + self._nearest(
                    Stepsize(alpha=least_alpha * Fraction(101, 100), h=rate.h), "the nearest that meets it"
                )
            )
        with instance.precision(rate):
            landscape = Landscape(instance, promise, rate, steps)
            if (point := landscape.best_proof()) is not None:
                return landscape.choices(point)
        raise ConditionError(
            f"{instance.condition} needs h >= h_min, a smaller first step than that of {stepsize}: "
            + self._nearest(rate, "the nearest stepsize that meets it", keep_alpha=True)
        )

    def _nearest(self, rate: Stepsize, label: str, *, keep_alpha: bool = False) -> str:
        """Advice that names a stepsize like `rate`, with the least h that the condition admits."""
        alpha = rate.alpha * self.view.rate_scale
        outer = Stepsize(alpha=alpha if keep_alpha else rounded(alpha, 3, "up"), h=rate.h, z=rate.z)
        with self.instance.precision(rate):
            landscape = Landscape(self.instance, _ANY_PROMISE, self.view.inner_stepsize(outer), 0)
            h_min = landscape.scope(landscape.roomiest()).number("h_min")
            if not log_of(h_min) < _LONGEST:
                return f"h_min is above 1e{MAX_EXPONENT}, so raise alpha"
            least = rounded(h_min * (1 + 1e-8), 4, "up")
        nearest = Stepsize(alpha=outer.alpha, h=max(least, rate.h), z=rate.z)
        return f"{label} is {nearest} (with that alpha, h must be at least {exact_text(least)})"

    @lru_cache(maxsize=64)  # noqa: B019
    def _tuned(self, promise: Promise, accuracy: Fraction | None, steps: int | None) -> Proposal:
        instance = self.instance
        instance.check()
        if (stages := 2 * instance.growth / instance.gap) > _MOST_STAGES:
            raise UnreachableError(
                f"the paper's bound has over {short_text(stages, 2, 'down')} stages, and its values are above "
                f"1e{MAX_EXPONENT}: use method best"
            )
        target = None if accuracy is None else 2 * self._log_inner(accuracy)
        with instance.precision():
            landscape, point = Landscape(instance, promise, steps=steps).best_stepsize(target)
            if steps is None:
                if (length := log_of(landscape.scope(point)["K"])) > _LONGEST:
                    raise UnreachableError(
                        f"the paper's bound needs about 10^{length / math.log(10):,.0f} steps, past the limit "
                        f"of 10^{MAX_EXPONENT:,}: use method best"
                    )
                steps = math.ceil(from_log(length, 6))
            return Proposal(self._short_stepsize(landscape, point), steps, tuned=True)

    def _short_stepsize(self, landscape: Landscape, point: Point) -> Stepsize:
        """The tuned stepsize with few digits. Rounding alpha down adds no stage."""
        scale, tuned = self.view.rate_scale, landscape.scope(point)
        allowed = landscape.log_bound(tuned) + _HARMLESS_ROUNDING * landscape.scale
        best = min(upper_fraction(tuned["alpha"]) * (1 + Fraction(1, 10**12)), landscape.largest_alpha)
        scope, alpha = tuned, best * scale
        for digits in range(2, 40):
            short = rounded(best * scale, digits, "down")
            if (above := short / scale * self.instance.gap - 1) > 0:
                scope, alpha = landscape.scope({**point, "alpha": natural_log(above)}), short
                scope["k"] = scope["K"] = tuned["K"]
                if landscape.log_bound(scope) <= allowed:
                    break
        return Stepsize(alpha=alpha, h=rounded(scope["h"], 3, "up"))
