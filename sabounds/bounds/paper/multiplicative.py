"""Theorem 2.1 and its bootstrap, for noise of size at most sigma (1 + |x|)."""

from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar

from sabounds.bounds.paper.instance import Floor, Instance, Statements, confidence, log_of
from sabounds.bounds.paper.method import PaperMethod
from sabounds.bounds.protocol import Choices
from sabounds.model.assumptions import MultiplicativeNoise
from sabounds.model.errors import ConditionError
from sabounds.model.promise import Promise, Run
from sabounds.model.view import Family
from sabounds.numeric.arithmetic import BALL, Number, natural_log
from sabounds.numeric.exact import exact

if TYPE_CHECKING:
    from sabounds.numeric.evaluate import Scope


class MultiplicativeInstance(Instance[MultiplicativeNoise]):
    """The variant "tight" stands for the raw last stage of the bootstrap."""

    condition = "Condition A.1 of Theorem 2.1"
    drift = "D0"
    schedules = "alpha/(k + h)"
    rising = ("ell_k", "ell_kK")

    @property
    def growth(self) -> Fraction:
        return self.given.noise - self.gap

    @property
    def free_start(self) -> Fraction | None:
        return (
            None if self.variant == "printed" else max(self.given.initial_error, 1 + self.given.solution_norm)
        )

    @property
    def first_stepsize(self) -> tuple[float, float]:
        # A stage multiplies the closed form by a large factor, but costs the raw bound little at a large h.
        return (0.5, 9.0) if self.variant == "tight" else (-1.0, 0.5)

    def covers(self, z: Fraction) -> bool:
        return z == 1

    def check(self) -> None:
        if self.variant == "printed" and self.given.initial_error == 0:
            raise ConditionError(
                "as printed, Theorem 2.1 divides by the initial error (erratum A4): use method paper"
            )

    def noise_inputs(self) -> dict[str, Any]:
        return {"sigma": self.given.noise, "xstar": self.given.solution_norm}

    def pointwise(self, *, whole_path: bool) -> Statements:
        from sabounds.theory.multiplicative import bootstrap, maximal_bound

        if self.variant == "tight":
            return Statements(bootstrap(), {"last_stage": "the raw bootstrap of Theorem 2.1"})
        return Statements(maximal_bound(self.variant), {"maximal_bound": "Theorem 2.1"})

    def supremum(self, *, unending: bool, z: Fraction) -> Statements:
        from sabounds.theory.multiplicative import bootstrap_supremum, maximal_supremum

        if self.variant == "tight":
            return Statements(bootstrap_supremum(), {"supremum": "the raw bootstrap of Theorem 2.1"})
        return Statements(maximal_supremum(self.variant), {"supremum": "Theorem 2.1"})

    def sure_bound(self, scope: "Scope") -> Number:
        from sabounds.theory.multiplicative import worst_case

        inputs = {**scope.inputs, "e0": self.given.initial_error}
        radius = worst_case("printed" if self.variant == "printed" else "corrected").at(BALL, **inputs)
        return radius.number("worst_case") * radius.number("worst_case")

    def floor(self, delta: Fraction) -> Floor:
        sigma, s2 = self.given.noise, (1 + self.given.solution_norm) ** 2
        start = self.given.initial_error**2 + s2
        cost = start * confidence(delta) + 21 * s2 * (2 + sigma) ** 2 / self.gap
        return Floor(32 * sigma**2 * cost / self.gap, start, self.gap / (4 * (2 + sigma) ** 2))


class PaperMultiplicative(PaperMethod[MultiplicativeNoise]):
    name = "paper-multiplicative"
    family: ClassVar[Family] = "paper"
    accepts = MultiplicativeNoise

    @property
    def instance(self) -> MultiplicativeInstance:
        return MultiplicativeInstance(self.view.assumptions, "corrected")

    def supports(self, promise: Promise) -> bool:
        # Without noise the constants divide by zero, and the problem has an additive view.
        return super().supports(promise) and self.view.assumptions.noise > 0

    def stages(self, run: Run, choices: Choices, steps: Sequence[int], most: int) -> dict[int, list[float]]:
        """The log radius at these steps, of at most `most` stages from the first to the last."""
        raw = MultiplicativeInstance(self.view.assumptions, "tight").pointwise(whole_path=True)
        with self._precision(run):
            scope = self._scope(raw, run, {name: exact(value) for name, value in choices.items()})
            shown = sorted({int(scope["m"]) * j // (most - 1) for j in range(most)})
            log_scale = natural_log(self.view.error_scale)
            return {
                j: [log_of(scope.changed(j=j, k=k, K=0).number("stage")) / 2 + log_scale for k in steps]
                for j in shown
            }


class PrintedMultiplicative(PaperMultiplicative):
    name = "printed-multiplicative"
    family = "paper-printed"

    @property
    def instance(self) -> MultiplicativeInstance:
        return MultiplicativeInstance(self.view.assumptions, "printed")

    def supports(self, promise: Promise) -> bool:
        # For D < 0 the paper refers to Theorem 2.3.
        return super().supports(promise) and self.instance.growth >= 0


class RawBootstrap(PaperMultiplicative):
    name = "raw-bootstrap"
    family = "sharp"
    tightens_paper = True

    @property
    def instance(self) -> MultiplicativeInstance:
        return MultiplicativeInstance(self.view.assumptions, "tight")
