"""Theorem 2.4 (linear SA) and Theorem 3.2 (linear TD)."""

from sympy import sqrt

from sabounds.theory.applications.errata import touching
from sabounds.theory.multiplicative.maximal import BOTH, maximal_bound
from sabounds.theory.parts import Variant
from sabounds.theory.setting import AT_ALL_STEPS, PAPER, use_own_norm
from sabounds.theory.sheet import Sheet, catalogued


def _linear(variant: Variant) -> Sheet:
    theorem = maximal_bound(variant)
    sheet = Sheet(theorem)
    sheet.assumptions = (
        "x_{k+1} = x_k + beta a_k (A(Y_k) x_k - b(Y_k)) with independent Y_k, and the mean Abar is Hurwitz.",
        "Abar' P + P Abar + I = 0. The bounds e0 and xstar are in the norm |x|_P = sqrt(x'Px).",
    )
    use_own_norm(sheet)
    A_max = sheet.input("A_max", "the supremum of |A(y)|_2", tex=r"A_{\max}", above=0)
    b_max = sheet.input("b_max", "the supremum of |b(y)|_2", tex=r"b_{\max}", at_least=0)
    p_min = sheet.input("p_min", "the least eigenvalue of P", tex=r"p_{\min}", above=0)
    p_max = sheet.input("p_max", "the largest eigenvalue of P", tex=r"p_{\max}", above=0)
    curvature = sheet.input(
        "lambda_max", "the largest eigenvalue of Abar' P Abar", tex=r"\lambda_{\max}", above=0
    )
    beta = sheet.define("beta", 1 / (2 * curvature), "the learning rate is beta a_k")
    if variant == "printed":
        gamma, sigma = 1 - beta / p_max, 2 * beta * p_max * (A_max / p_min + b_max)
    else:
        gamma, sigma = sqrt(1 - beta / (2 * p_max)), 2 * beta * sqrt(p_max) * (A_max / sqrt(p_min) + b_max)
    gamma = sheet.define("gamma", gamma, "the contraction factor in |.|_P (erratum D1)")
    sheet.define("sigma", sigma, "the size of the noise in |.|_P (erratum D2)")
    sheet.require("gamma", gamma >= 0, "a contraction factor is not negative")
    left = {"left": r"\|x_k - x^*\|_P^2", "left_text": "|x_k - x*|_P^2"}
    bound = sheet.state("maximal_bound", theorem["maximal_bound"], AT_ALL_STEPS, **left)
    left = {"left": r"\|x_k - x^*\|_2^2", "left_text": "|x_k - x*|_2^2"}
    sheet.state("l2_bound", bound / p_min, "on the same event", **left)
    return sheet


@catalogued(
    "2.4",
    "Theorem 2.4: linear stochastic approximation",
    source=PAPER,
    variants=BOTH,
    errata=touching("D1", "D2", "D3"),
    aliases=("prop-2.4", "linear"),
)
def linear_sa(variant: Variant) -> Sheet:
    return _linear(variant)


@catalogued(
    "3.2",
    "Theorem 3.2: TD with linear features",
    source=PAPER,
    variants=BOTH,
    errata=touching("D1", "D2", "E10"),
    aliases=("prop-3.2", "td"),
)
def linear_td(variant: Variant) -> Sheet:
    sheet = _linear(variant)
    sheet.assume(
        "A(y) = phi(s) (discount phi(s') - phi(s))' and b(y) = -R phi(s), with s drawn from the stationary "
        "law of the policy and linearly independent features."
    )

    def bound(name: str, expression: object, meaning: str) -> object:
        return sheet.define(name, expression, meaning, tex=sheet.inputs[name].tex)

    if variant == "printed":
        bound("A_max", 2, "for features of norm at most 1")
        bound("b_max", 1, "for rewards in [0, 1]")
        return sheet
    discount = sheet.input("discount", "discount factor", tex="g", at_least=0, below=1)
    omega = sheet.input("omega", "the least eigenvalue of E phi phi'", above=0)
    phi_max = sheet.input("phi_max", "the largest |phi(s)|_2", tex=r"\phi_{\max}", above=0, default=1)
    r_max = sheet.input("r_max", "the largest |R|", tex=r"R_{\max}", at_least=0, default=1)
    A_max, p_max = sheet.symbols("A_max p_max")
    bound("A_max", (1 + discount) * phi_max**2, "an upper bound on |A(y)|_2")
    bound("b_max", r_max * phi_max, "an upper bound on |b(y)|_2")
    bound("p_min", 1 / (2 * A_max), "a lower bound on the eigenvalues of P; set the true one if you know it")
    bound("p_max", 1 / (2 * (1 - discount) * omega), "an upper bound on them, likewise")
    bound("lambda_max", A_max**2 * p_max, "an upper bound on those of Abar' P Abar, likewise")
    return sheet
