"""Theorem 3.1 (off-policy TD) and Theorem 3.3 (Q-learning), both in the sup norm."""

from typing import Any

from sympy import And, E, Eq, Rational, log, oo, sqrt

from sabounds.numeric.evaluate import Expression
from sabounds.theory import additive, multiplicative
from sabounds.theory.additive.bounds import VARIANTS
from sabounds.theory.applications.errata import touching
from sabounds.theory.multiplicative.maximal import BOTH
from sabounds.theory.parts import Variant
from sabounds.theory.setting import AT_ALL_STEPS, PAPER, iteration
from sabounds.theory.sheet import Sheet, cases, catalogued, largest

_PATHS = (
    "Each step draws an independent path (s_0, a_0, ..., s_n, a_n) under the behaviour policy pi_b, and adds "
    "to Q(s_0, a_0) the stepsize a_k times "
    "sum_{i<n} discount^i c_1...c_i (R_i + discount rho_{i+1} Q_{i+1} - Q_i)."
)
_TO_LIMIT: dict[str, Any] = {"left": r"\|Q_k - Q_{\pi,\rho}\|_\infty^2", "left_text": "|Q_k - Q_{pi,rho}|^2"}
_TO_OPTIMUM: dict[str, Any] = {"left": r"\|Q_k - Q^*\|_\infty^2", "left_text": "|Q_k - Q*|^2"}


def _use_sup_norm(sheet: Sheet) -> Expression:
    """Smooth with the l_r norm. Returns the number of pairs."""
    d = sheet.input("d", "the number of state-action pairs", at_least=1, whole=True)
    r = sheet.define("r", largest(2, 2 * log(d)), "the smoothing norm is l_r (erratum E5); free")
    sheet.define("L", r - 1)
    sheet.define("l_cs", d ** (-1 / r), tex=r"\ell_{cs}")
    sheet.define("u_cs", 1)
    del sheet.conditions["norms"]
    sheet.require("r", r >= 2, "the smoothing norm is smooth")
    gamma = sheet.symbols("gamma")
    mu = cases((((1 + gamma) / (2 * gamma)) ** 2 - 1, gamma > 0), (1, True))
    sheet.define("mu", mu, "a default, which keeps half of 1 - gamma; free")
    return d


def _geometric_sum(ratio: Expression, terms: Expression) -> Expression:
    return cases((terms, Eq(ratio, 1, evaluate=False)), ((1 - ratio**terms) / (1 - ratio), True))


def _add_discount(sheet: Sheet) -> Expression:
    return sheet.input("discount", "discount factor", tex="g", at_least=0, below=1)


def _printed_off_policy() -> Sheet:
    sheet = Sheet(iteration())
    sheet.assumptions = (_PATHS, "pi_b covers pi, every state is drawn, and c <= rho.")
    alpha, h, e0, k, K, delta = sheet.symbols("alpha h e0 k K delta")
    rho_max = sheet.input("rho_max", "max_s sum_a pi_b rho", tex=r"\rho_{\max}", at_least=0)
    sheet.require("rho", _add_discount(sheet) * rho_max <= 1)
    exists = "only said to exist"
    c = [sheet.input(f"c_o{i}", exists, tex=f"c_{{o,{i}}}", above=0) for i in range(1, 6)]
    n_o, D_o = (
        sheet.input("n_o", exists, at_least=1, whole=True),
        sheet.input("D_o", exists, above=0, below=1),
    )
    sheet.require("alpha", alpha > 2 / D_o)
    sheet.require("K", k >= K, "the bound starts at step K")
    confidence = log((n_o + 1) / delta)
    late = c[2] * (h / (K + h)) ** (alpha * D_o / 2 - 1) + c[3] + c[4] * log((k - 1 + h) / (K - 1 + h))
    bound = alpha * c[0] * e0**2 / (k + h) * (confidence ** (n_o - 1) + c[1]) * (confidence + late)
    sheet.state("maximal_bound", bound, AT_ALL_STEPS, **_TO_LIMIT)
    return sheet


@catalogued(
    "3.1",
    "Theorem 3.1: n-step off-policy TD",
    source=PAPER,
    variants=BOTH,
    errata=touching("E2", "E3", "E4", "E8", "E9"),
    aliases=("prop-3.1", "off-policy-td"),
)
def off_policy_td(variant: Variant) -> Sheet:
    if variant == "printed":
        return _printed_off_policy()
    theorem = multiplicative.maximal_bound()
    sheet = Sheet(theorem)
    sheet.assumptions = (
        _PATHS,
        "0 <= c <= rho. The mean operator is G Q + b, with fixed point Q_{pi,rho}; norms are sup norms.",
    )
    _use_sup_norm(sheet)
    g = _add_discount(sheet)

    def size(name: str, meaning: str, tex: str) -> Expression:
        return sheet.input(name, meaning, tex=tex, at_least=0)

    n = sheet.input("n", "the lookahead (erratum E4)", at_least=1, whole=True)
    d_min = sheet.input(
        "d_min", "the least chance of a first pair (erratum E2)", tex=r"D_{\min}", above=0, at_most=1
    )
    c_min = size("c_min", "min_s sum_a pi_b c, or 0 if episodes end", r"c_{\min}")
    rho_max = size("rho_max", "max_s sum_a pi_b rho", r"\rho_{\max}")
    c_top, rho_top = (
        size("c_top", "the largest c", r"\hat c"),
        size("rho_top", "the largest rho", r"\hat\rho"),
    )
    rho_less_c, r_max = (
        size("rho_less_c", "the largest rho - c", r"\Delta"),
        size("r_max", "the largest |R|", r"R_{\max}"),
    )
    drift = size("drift_norm", "|I - G|, at most twice the largest chance of a pair", r"{\|I - G\|}")
    offset = size("offset_norm", "|b|", r"{\|b\|}")
    mismatch = size("mismatch", "max_s sum_a |pi - pi_b rho|", r"\eta")
    q_norm = size("q_norm", "|Q^pi|", r"{\|Q^\pi\|}")

    sheet.require("rho", g * rho_max < 1, "strictly (erratum E3)")
    gamma = 1 - d_min * _geometric_sum(g * c_min, n) * (1 - g * rho_max)
    sheet.define("gamma", gamma, "gamma_o, at least the largest row sum of G")
    x = sheet.define("x", g * c_top)
    spread = sheet.define(
        "spread", g * rho_less_c * _geometric_sum(x, n - 1) + g * rho_top * x ** (n - 1), tex="S"
    )
    sigma = largest(1 + spread + drift, r_max * _geometric_sum(x, n) + offset)
    sheet.define("sigma", sigma, "L_o, the size of the noise")
    bias = sheet.define(
        "bias", g * mismatch * q_norm / (1 - g * rho_max), "at least |Q^pi - Q_{pi,rho}|", tex="B"
    )
    bound = sheet.state("maximal_bound", theorem["maximal_bound"], AT_ALL_STEPS, **_TO_LIMIT)
    left = {"left": r"\|Q_k - Q^\pi\|_\infty", "left_text": "|Q_k - Q^pi|"}
    sheet.state("to_target", sqrt(bound) + bias, "on the same event", **left)
    return sheet


@catalogued(
    "3.3",
    "Theorem 3.3: Q-learning",
    source=PAPER,
    variants=VARIANTS,
    errata=touching("E1", "E2", "E5", "E6", "E7", "E10", "E11"),
    aliases=("prop-3.3", "q-learning"),
)
def q_learning(variant: Variant) -> Sheet:
    theorem = additive.maximal_bound(variant)
    sheet = Sheet(theorem)
    sheet.assumptions = (
        "Each step draws an independent transition, and adds to Q(s, a) the stepsize a_k times "
        "R + discount max Q(s', .) - Q(s, a).",
    )
    d, g = _use_sup_norm(sheet), _add_discount(sheet)
    alpha, h, k, K, delta = sheet.symbols("alpha h k K delta")
    meaning = "the least chance of a pair (erratum E2); 1 if every pair is updated in each step"
    d_min = sheet.input("d_min", meaning, tex=r"D_{\min}", above=0, at_most=1)
    meaning = "the width of the range of Q_0, of final rewards, and of other rewards over 1 - discount"
    width = sheet.input("width", meaning, tex="W", at_least=0)
    gap = sheet.define("gap", d_min * (1 - g), tex=r"\Delta")
    sheet.define("gamma", 1 - gap, "the contraction factor in the sup norm")
    sheet.define("z", 1)
    sheet.define("c_d", 1, "the noise is bounded")
    sheet.define(
        "sigma", 4 / (1 - g) if variant == "printed" else width, "by this (erratum E7)", tex=r"\bar\sigma"
    )
    for name in ("maximal", "ville"):
        sheet.state(name, theorem[name], f"Theorem 2.3 {theorem.statements[name].meaning}", **_TO_OPTIMUM)

    if variant == "printed":
        sheet.own.remove("width")
        sheet.assume("Rewards lie in [0, 1], and |Q_0| <= 1 / (1 - discount).")
        sheet.define("u_star_printed", sqrt(E), "from Appendix E.3", tex=r"u_{\mathrm{printed}}")
        c_q = sheet.define("c_q", log(d) / (d_min**3 * (1 - g) ** 5), "an order of growth only (erratum E1)")
        union = cases((log((k + 1) / sqrt(K)), K > 0), (oo, True))
        display = c_q * ((log(1 / delta) + 1 + union) / (k + h) + (h / (k + h)) ** (gap * alpha / 2))
        sheet.state("display", display, "the theorem's own formula, which is false", **_TO_OPTIMUM)
        return sheet
    Lam = sheet.define("Lambda", 2 * E * log(d))
    noise = 288 * log((k + 1) ** 2 / (largest(K, 1) * delta)) / gap**2 + 128 * Lam / gap**3
    sheet.state(
        "closed_form",
        width**2 * (noise / (k + h) + Rational(9, 4) * (h / (k + h)) ** 2),
        AT_ALL_STEPS,
        when=And(d >= 2, 2 * gap <= 1, Eq(alpha * gap, 4, evaluate=False), h * gap**3 >= 128 * Lam),
        **_TO_OPTIMUM,
    )
    return sheet
