"""Theorem 2.3, for sub-Gaussian noise that does not grow with the iterate."""

import math
from fractions import Fraction
from typing import Any, ClassVar

from sabounds.bounds.paper.instance import Floor, Instance, Statements, confidence
from sabounds.bounds.paper.method import PaperMethod
from sabounds.model.assumptions import AdditiveNoise
from sabounds.model.view import Family
from sabounds.numeric.arithmetic import BALL

# In a Hilbert norm every constant improves with mu. This is within 1e-9 of the limit.
_LARGE_MU = Fraction(10**9)


class AdditiveInstance(Instance[AdditiveNoise]):
    condition = "Condition C.1 of Theorem 2.3"
    drift = "D1"
    schedules = "alpha/(k + h)^z with 0 < z <= 1"
    rising = ("G_T", "G_V")

    @property
    def best_mu(self) -> Fraction | None:
        return _LARGE_MU if self.given.norm.is_hilbert else None

    def covers(self, z: Fraction) -> bool:
        return z > 0

    def noise_inputs(self) -> dict[str, Any]:
        from sabounds.theory.tables import noise_table, norm_inputs

        given = self.given
        table = noise_table().at(BALL, **norm_inputs(given.norm))
        if given.bounded:
            inputs = {"sigma": given.noise, "c_d": min(table["c_d_bounded"], given.noise_dimension or 1)}
        elif given.noise_dimension is not None:
            inputs = {"sigma": given.noise, "c_d": given.noise_dimension}
        elif table.number("sup_factor") ** 2 * table.number("c_sup") < table.number("c_d"):
            inputs = {"sigma": BALL.number(given.noise) * table.number("sup_factor"), "c_d": table["c_sup"]}
        else:
            inputs = {"sigma": given.noise, "c_d": table["c_d"]}
        if self.variant == "printed":
            inputs["dual_ratio"] = table.number("dual_ratio") * BALL.number(
                max(given.norm.weights or (1,)) ** 2
            )
        return inputs

    def _source(self, form: str) -> str:
        return f"Theorem 2.3{', tightened,' * (self.variant == 'tight')} {form}"

    def pointwise(self, *, whole_path: bool) -> Statements:
        from sabounds.theory.additive import maximal_bound

        # At K = k Ville's form is Proposition 2.3 without its needless terms.
        sources = {"ville": self._source("in Ville's form")}
        if whole_path:
            sources["maximal"] = self._source("by a union bound")
        return Statements(maximal_bound(self.variant), sources)

    def supremum(self, *, unending: bool, z: Fraction) -> Statements:
        from sabounds.theory.additive import maximal_supremum

        sources = {"maximal_supremum": self._source("by a union bound")}
        if z == 1 or not unending:
            sources["ville_supremum"] = self._source("in Ville's form")
        return Statements(maximal_supremum(self.variant), sources)

    def floor(self, delta: Fraction) -> Floor:
        given, norm = self.given, self.given.norm
        log_d = Fraction(math.log(norm.dimension))
        d = Fraction(norm.dimension)
        stretch = Fraction(0.999 * norm.dimension ** float(2 / norm.p)) if norm.p else 1
        if given.bounded:
            c_d = min(Fraction(1), given.noise_dimension or Fraction(1))
        else:
            implied = d if norm.is_hilbert else min(5 * d, stretch * min(1 + 2 * log_d, d))
            c_d = given.noise_dimension or implied
        # At most L (u_cs / l_cs)^2, whatever the smoothing norm.
        smoothing = max(Fraction(1), Fraction(27, 10) * log_d if norm.p is None else stretch / d)
        noise = given.noise**2 * (16 * confidence(delta) + 8 * c_d * smoothing) / self.gap
        return Floor(noise, given.initial_error**2, self.gap / (16 * smoothing))


class PaperAdditive(PaperMethod[AdditiveNoise]):
    name = "paper-additive"
    family: ClassVar[Family] = "paper"
    accepts = AdditiveNoise

    @property
    def instance(self) -> AdditiveInstance:
        return AdditiveInstance(self.view.assumptions, "corrected")


class PrintedAdditive(PaperAdditive):
    name = "printed-additive"
    family = "paper-printed"

    @property
    def instance(self) -> AdditiveInstance:
        return AdditiveInstance(self.view.assumptions, "printed")


class TightAdditive(PaperAdditive):
    name = "tight-additive"
    family = "sharp"
    tightens_paper = True

    @property
    def instance(self) -> AdditiveInstance:
        return AdditiveInstance(self.view.assumptions, "tight")
