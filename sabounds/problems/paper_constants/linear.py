"""Linear SA, TD and ridge as contractions in the norm sqrt(x'Px), for Theorems 2.4 and 3.2."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from sabounds.model.assumptions import MultiplicativeNoise
from sabounds.model.view import View
from sabounds.numeric.arithmetic import ball_precision
from sabounds.numeric.text import rounded, short_text
from sabounds.problems.derived import Derived
from sabounds.problems.linear_sa import LinearSA
from sabounds.problems.paper_constants.derivation import (
    CORRECTED,
    PRINTED,
    Derivation,
    bounded_noise,
    contraction_constants,
    growth_constant,
    mild_noise_views,
)
from sabounds.problems.paper_constants.lyapunov import LyapunovNorm
from sabounds.problems.rounding import above, below, root_above
from sabounds.problems.td import ModelFreeTD


def derive(problem: LinearSA | ModelFreeTD) -> Derivation:
    return _with_model(problem) if isinstance(problem, LinearSA) else _without_model(problem)


def _with_model(problem: LinearSA) -> Derivation:
    norm = LyapunovNorm(problem)
    matrix_noise, vector_noise = (above(float(norm.beta) * size, norm.margin) for size in norm.noise)
    widest = above(np.sqrt(norm.p_max), norm.margin)
    given = MultiplicativeNoise(
        norm=problem.error_norm,
        contraction=1 - below(norm.gap, norm.margin),
        noise=max(matrix_noise, vector_noise),
        initial_error=norm(problem.start - problem.limit) + widest * problem.solution_error,
        solution_norm=norm(problem.limit) + widest * problem.solution_error,
    )
    error_scale = above(1 / np.sqrt(norm.p_min), norm.margin)
    view = View(given, CORRECTED, rate_scale=norm.beta, error_scale=error_scale, margin=norm.margin)
    how = (
        "the largest over all outcomes" if norm.lists_outcomes else "bounded from the longest feature vector"
    )
    constants = (
        Derived(
            "p_min", norm.p_min, "the least eigenvalue of P, where A'P + PA + I = 0 for the mean matrix A"
        ),
        Derived("p_max", norm.p_max, "its largest eigenvalue; |x|_P = sqrt(x'Px)"),
        Derived("beta", norm.beta, "1 / (2 lambda_max(A'PA)); your learning rate is beta times the paper's"),
        *contraction_constants(given.contraction, "|I + beta A|_P (Proposition 2.4, erratum D1)"),
        Derived("noise", given.noise, f"beta max(|A(y) - A|_P, |b(y) - b|_P), {how} (erratum D2)"),
        Derived("solution_norm", given.solution_norm, "|x*|_P"),
        growth_constant(given),
    )
    views = (bounded_noise(view, vector_noise),) if norm.has_fixed_matrix else (view, *mild_noise_views(view))
    gamma, sigma = printed_constants(norm)
    if not 0 <= gamma < 1:
        fault = f"as printed, Theorem 2.4 gives the contraction factor {short_text(gamma)} (erratum D1)"
        return Derivation(constants, views, f"{fault}: use method paper")
    as_printed = replace(given, contraction=gamma, noise=sigma)
    printed = replace(view, assumptions=as_printed, families=PRINTED, errata=("D1", "D2"))
    return Derivation(constants, (*views, printed, *mild_noise_views(printed)))


def printed_constants(norm: LyapunovNorm) -> tuple[Fraction, Fraction]:
    """The printed gamma and sigma of the catalogue's Theorem 2.4, here without the wait for SymPy."""
    (a_max, b_max), beta = norm.sizes, float(norm.beta)
    return 1 - rounded(beta / norm.p_max, 12), above(2 * beta * norm.p_max * (a_max / norm.p_min + b_max))


def _without_model(problem: ModelFreeTD) -> Derivation:
    """Theorem 3.2's constants hold for every model of the class, each in its own norm."""
    from sabounds.theory.applications import linear_td

    inputs: dict[str, Any] = {"discount": problem.discount, "omega": problem.min_eigenvalue}
    inputs |= {"phi_max": problem.feature_norm, "r_max": problem.largest_reward}
    with ball_precision() as ball:
        scope = linear_td().at(ball, **inputs)
        p_min, p_max, beta = scope["p_min"], scope["p_max"], scope["beta"]
        noise = rounded(scope["sigma"], 12, "up")
    given = MultiplicativeNoise(
        norm=problem.error_norm,
        contraction=1 - beta / (4 * p_max),
        noise=noise,
        initial_error=root_above(p_max) * problem.start_error,
        solution_norm=root_above(p_max) * problem.solution_norm,
    )
    constants = (
        Derived("p_min", p_min, "at most the least eigenvalue of P, where A'P + PA + I = 0 (Theorem 3.2)"),
        Derived("p_max", p_max, "1 / (2 (1 - discount) min_eigenvalue), at least its largest"),
        Derived("beta", beta, "your learning rate is beta times the paper's"),
        *contraction_constants(given.contraction, "1 - beta / (4 p_max), in the norm sqrt(x'Px)"),
        Derived("noise", noise, "sigma of Theorem 2.4, from the largest feature and reward"),
        growth_constant(given),
    )
    view = View(given, CORRECTED, rate_scale=beta, error_scale=root_above(1 / p_min))
    return Derivation(
        constants, (view,), "as printed, Theorem 3.2 needs the model: give an mdp, or use method paper"
    )
