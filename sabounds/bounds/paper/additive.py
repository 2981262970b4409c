"""Theorem 2.3, for sub-Gaussian noise that does not grow with the iterate."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from sabounds.bounds.paper.instance import Instance, Statements
from sabounds.bounds.paper.method import PaperMethod
from sabounds.model.assumptions import AdditiveNoise
from sabounds.model.stepsize import Stepsize
from sabounds.numeric.arithmetic import BALL, natural_log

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

    def log_floor(self, stepsize: Stepsize, steps: int, delta: Fraction) -> float:
        # D1 <= 2 gap and D2 >= 8, so c1 >= 16 sigma^2 alpha / gap and floor >= 8 c_d sigma^2 alpha / gap.
        given, z = self.given, float(stepsize.z)
        per_gap = natural_log(stepsize.alpha / self.gap)
        if per_gap - z * natural_log(stepsize.h) > 1e-6 - math.log(16):
            return math.inf
        implied = given.norm.dimension if given.norm.p == 2 and not given.bounded else 1
        c_d = min(given.noise_dimension or implied, 1 if given.bounded else math.inf)
        cost = np.logaddexp(natural_log(max(0, -16 * natural_log(delta))), natural_log(8 * c_d))
        return 2 * natural_log(given.noise) + per_gap + float(cost) - z * natural_log(steps + stepsize.h)


class PaperAdditive(PaperMethod[AdditiveNoise]):
    name = "paper-additive"
    family = "paper"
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
