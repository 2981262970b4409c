"""Problems that state the paper's assumptions themselves."""

from typing import Any

from sabounds.model.assumptions import MultiplicativeNoise
from sabounds.model.view import View
from sabounds.problems.classes import ClassProblem
from sabounds.problems.derived import Derived
from sabounds.problems.paper_constants.derivation import (
    Derivation,
    contraction_constants,
    growth_constant,
    mild_noise_views,
)


def derive(problem: ClassProblem) -> Derivation:
    view: View[Any] = problem.view
    given = view.assumptions
    if problem.kind == "sgd":
        constants = (
            Derived(
                "beta", view.rate_scale, "2 / (smoothness + strong_convexity), the largest learning rate"
            ),
            *contraction_constants(
                given.contraction, "of x - beta grad f(x) in l2: 1 - beta strong_convexity"
            ),
            Derived("noise", given.noise, "beta times the noise of the gradient"),
        )
        return Derivation(constants, ())
    contraction = contraction_constants(given.contraction, f"given, in the {given.norm} norm")
    if not isinstance(given, MultiplicativeNoise):
        meaning = "an almost-sure bound" if given.bounded else "a sub-Gaussian scale"
        return Derivation((*contraction, Derived("noise", given.noise, f"given: {meaning}")), ())
    constants = (
        *contraction,
        Derived(
            "noise",
            given.noise,
            "sigma of Assumption 2.3: given, or twice the larger of lipschitz and offset",
        ),
        Derived("solution_norm", given.solution_norm, "given"),
        growth_constant(given),
    )
    return Derivation(constants, mild_noise_views(view))
