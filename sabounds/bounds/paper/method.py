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
    from sabounds.theory.parts import Erratum

_LONGEST = (MAX_EXPONENT - 10) * math.log(10)
_MOST_STAGES = 10**5
_HARMLESS_ROUNDING = 2e-3
_FLOAT_ERROR = 1e-6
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
        floor, rate = self.instance.floor(run.promise.delta), self.view.inner_stepsize(run.stepsize)
        log_alpha, z = natural_log(rate.alpha), float(rate.z)
        too_large = log_alpha - z * natural_log(rate.h) > natural_log(floor.first_rate) + _FLOAT_ERROR
        if too_large or not self.instance.covers(rate.z):
            return _OUT_OF_THE_RACE
        return self._outer_floor(natural_log(floor.noise) + log_alpha - z * natural_log(run.steps + rate.h))

    def least_tuned_radius(self, promise: Promise, steps: int) -> Fraction:
        if self.family == "paper-printed" or not promise.delta:
            return Fraction(0)
        # Either gap a_0 k <= 1 and most of the start is left, or a_k >= 1 / (2 gap k).
        floor = self.instance.floor(promise.delta)
        noise = natural_log(floor.noise / (2 * self.instance.gap)) - natural_log(steps)
        return self._outer_floor(min(natural_log(floor.start) - 1, noise if floor.noise else -math.inf))

    def _outer_floor(self, log_squared: float) -> Fraction:
        inner = from_log(log_squared / 2 - _FLOAT_ERROR, 7) if log_squared > -_LONGEST else Fraction(0)
        return self.view.outer_radius(inner)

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
        if log_of(squared) / 2 < -_LONGEST and not squared.is_zero():
            squared = BALL.number(10) ** (20 - 2 * MAX_EXPONENT)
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
        errata: Sequence[Erratum] = self.instance.pointwise(whole_path=True).theorem.errata
        names = ", ".join([*self.view.errata, *(fault.id for fault in errata)])
        return (f"These errata touch the printed form: {names}.",)

    def _choices(self, run: Run) -> Mapping[str, Fraction]:
        # The best choices move slowly with the count, so nearby counts share one search.
        position = natural_log(run.steps + 1)
        coarse = round(4 * position) / 4 if position < 50 else float(f"{position:.2g}")
        return self._tuned_choices(run.stepsize, int(from_log(coarse, 3)) - 1, run.promise)

    @lru_cache(maxsize=256)  # noqa: B019
    def _tuned_choices(self, stepsize: Stepsize, steps: int, promise: Promise) -> Mapping[str, Fraction]:
        instance, rate = self.instance, self.view.inner_stepsize(stepsize)
        instance.check()
        least_alpha = self.view.rate_scale / instance.gap
        if not instance.covers(rate.z):
            fault = f"a stepsize {instance.schedules}, not {stepsize}"
            like = Stepsize(alpha=rounded(2 * least_alpha, 2))
        elif rate.z == 1 and stepsize.alpha <= least_alpha:
            limit, given = short_text(least_alpha, 9), short_text(stepsize.alpha, 9)
            fault = f"alpha > 2/{instance.drift} strictly, so alpha must be above {limit}, and it is {given}"
            like = Stepsize(alpha=rounded(least_alpha * Fraction(101, 100), 3, "up"), h=stepsize.h)
        else:
            with instance.precision(rate):
                landscape = Landscape(instance, promise, rate, steps)
                if (point := landscape.best_proof()) is not None:
                    return landscape.choices(point)
            fault, like = f"h >= h_min, a smaller first step than that of {stepsize}", stepsize
        raise ConditionError(f"{instance.condition} needs {fault}: {self._nearest(like)}")

    def _nearest(self, like: Stepsize) -> str:
        """Advice that names a stepsize with this alpha and z, and an h that the condition admits."""
        rate = self.view.inner_stepsize(like)
        with self.instance.precision(rate):
            landscape = Landscape(self.instance, _ANY_PROMISE, rate, 0)
            h_min = landscape.scope(landscape.roomiest()).number("h_min")
            if not log_of(h_min) < _LONGEST:
                return f"h_min is above 1e{MAX_EXPONENT}, so raise alpha"
            least = rounded(h_min * (1 + 1e-8), 4, "up")
        nearest = Stepsize(alpha=like.alpha, h=max(least, like.h), z=like.z)
        return f"the nearest stepsize that meets it is {nearest}; the least h there is {exact_text(least)}"

    @lru_cache(maxsize=64)  # noqa: B019
    def _tuned(self, promise: Promise, accuracy: Fraction | None, steps: int | None) -> Proposal:
        instance = self.instance
        instance.check()
        if (stages := 2 * instance.growth / instance.gap) > _MOST_STAGES:
            raise UnreachableError(
                f"the paper's bound has over {short_text(stages, 2, 'down')} stages, which puts its values "
                f"above 1e{MAX_EXPONENT}: use method best"
            )
        target = None if accuracy is None else 2 * self._log_inner(accuracy)
        with instance.precision():
            landscape, point = Landscape(instance, promise, steps=steps).best_stepsize(target)
            if steps is None:
                if (length := log_of(landscape.scope(point)["K"])) > _LONGEST:
                    raise UnreachableError(
                        f"the paper's bound needs about 10^{length / math.log(10):,.0f} steps, past the "
                        f"limit of 10^{MAX_EXPONENT:,}: use method best"
                    )
                steps = math.ceil(from_log(length, 6))
            return Proposal(self._short_stepsize(landscape, point), steps, tuned=True)

    def _short_stepsize(self, landscape: Landscape, point: Point) -> Stepsize:
        """The tuned stepsize with few digits. Rounding alpha down adds no stage."""
        scale, tuned = self.view.rate_scale, landscape.scope(point)
        allowed = landscape.log_bound(tuned) + _HARMLESS_ROUNDING * max(1, log_of(tuned["K"]) / 40)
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
