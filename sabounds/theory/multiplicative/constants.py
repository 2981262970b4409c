"""The constants of Section 2.1 and Appendix A, for the stepsize a_k = alpha / (k + h)."""

from functools import cache

from sympy import E, Eq, LambertW, ceiling, exp, floor, log

from sabounds.numeric.evaluate import Expression
from sabounds.theory.parts import Variant
from sabounds.theory.setting import MULTIPLICATIVE, add_smoothing, iteration
from sabounds.theory.sheet import Sheet, cases, largest


def growth() -> Sheet:
    """What the almost-sure bound needs."""
    sheet = iteration()
    sheet.assume(MULTIPLICATIVE)
    gamma, alpha, h, k = sheet.symbols("gamma alpha h k")
    sigma = sheet.input("sigma", "size of the noise", above=0)
    xstar = sheet.input("xstar", "an upper bound on |x*|", tex=r"{\|x^*\|}", at_least=0)
    sheet.define("s", 1 + xstar)
    sheet.define("D", sigma + gamma - 1, "the rate at which the worst path can grow")
    sheet.define("a_k", alpha / (k + h), "the stepsize")
    sheet.define("ell_k", log((k - 1 + h) / (h - 1)), tex=r"\ell_k")
    return sheet


def worst_path(sheet: Sheet, rate: Expression, variant: Variant) -> Expression:
    """B_k(rate), an almost-sure bound on err_k for a rate >= D with the sign of D."""
    sigma, s, alpha, e0, ell_k, D = sheet.symbols("sigma s alpha e0 ell_k D")
    shift = sigma * s / rate
    return cases(
        (exp(alpha * rate * ell_k) * (e0 + shift) - shift, D > 0),
        (e0 + sigma * s * alpha * ell_k, Eq(D, 0, evaluate=False)),
        (e0 - shift if variant == "printed" else largest(e0, -shift), True),
    )


@cache
def core(variant: Variant) -> Sheet:
    """The constants of Theorem 2.1, and Condition A.1."""
    sheet = growth()
    add_smoothing(sheet)
    printed = variant == "printed"
    gamma, given, alpha, h, s, D = sheet.symbols("gamma sigma alpha h s D")
    L, l_cs, mu, lower, upper, gamma_tilde = sheet.symbols("L l_cs mu l_cM2 u_cM2 gamma_tilde")
    e0 = sheet.input("e0", "a positive upper bound on |x_0 - x*|; free", above=0)

    m = sheet.define("m", largest(1, ceiling(2 * alpha * D) + 1), "stages of the bootstrap")
    meaning = "D, raised until 2 alpha Dbar is an integer"
    Dbar = sheet.define("Dbar", cases(((m - 1) / (2 * alpha), D > 0), (D, True)), meaning, tex=r"\bar D")
    if printed:
        raised = cases((Dbar + 1 - gamma, D > 0), (given, True))
        sigma = sheet.define("sigma_used", raised, "sigma, raised with D (erratum A6)", tex=r"\hat\sigma")
    else:
        sheet.define("sigma_used", given, "sigma is never raised (erratum A6)", tex=r"\hat\sigma")
        sigma = given

    D0 = sheet.define("D0", 2 * (1 - gamma_tilde), "the drift")
    D1 = sheet.define("D1", 4 * sigma**2 / lower)
    D2 = sheet.define("D2", 2 * L * (2 + sigma) ** 2 * upper / (mu * l_cs**2))
    D3 = sheet.define("D3", D0 * D2 / (4 * D1))
    D4 = sheet.define("D4", s**2 / e0**2)
    theta = sheet.define("theta", D0 / (8 * D1 * (1 + D4)))
    X = sheet.define("X", 2 * upper / theta, "the cost of one stage")
    sheet.define("b", L * sigma**2 / (mu * l_cs**2), "the coefficient of a_k^2 s^2 in the drift inequality")
    q = sheet.define("q", alpha * D0 / 2 - 1)
    h_min = sheet.define("h_min", 4 * alpha * D2 / D0, "the least offset", tex=r"h_{\min}")

    sheet.define("c1", (2 * X) ** m * (1 + sigma**2 * D4 / Dbar**2), when=D > 0)
    c1_prime = 2 * X * (1 + (sigma if printed else sigma**2) * alpha**2 * D4)
    sheet.define("c1_prime", c1_prime, tex="{c_1'}", when=Eq(D, 0, evaluate=False))
    if not printed:
        sheet.define("c1_neg", X * largest(1, sigma**2 * D4 / D**2), tex="{c_1^-}", when=D < 0)
    c2 = sheet.define("c2", D0 * h / (16 * alpha * D1 * lower))
    c3 = sheet.define("c3", 8 * alpha * E * D2 * D4 / (alpha * D0 - 2))
    c4 = sheet.define("c4", alpha * D3)

    k, K, delta, ell_k = sheet.symbols("k K delta ell_k")
    ell = sheet.define("ell_kK", log((k - 1 + h) / (K - 1 + h)), tex=r"\ell_{k,K}")
    sheet.define("G_0", log(m / delta) + c2 + c3 + c4 * ell_k, "the exponent of a stage that starts at 0")
    late = log(m / delta) + c2 * (h / (K + h)) ** q + c3 + c4 * ell
    sheet.define("G_K", late, "the exponent of a stage that starts at K")

    sheet.require("alpha", alpha > 2 / D0, "Condition A.1: alpha is large enough")
    sheet.require("h", h >= h_min, "Condition A.1: the first stepsize is small enough")
    return sheet


@cache
def constants(variant: Variant) -> Sheet:
    """`core`, with the constants of Theorem 2.1' and of the tail bounds."""
    sheet = Sheet(core(variant))
    printed = variant == "printed"
    alpha, h, e0, D, m, Dbar, D4, X = sheet.symbols("alpha h e0 D m Dbar D4 X")
    c1, c2, c3, c4 = sheet.symbols("c1 c2 c3 c4")
    sigma = sheet.symbols("sigma_used" if printed else "sigma")
    growing = D > 0

    # The peak solves c2 + c3 + c4 ell_k = m c4 (k + h) / (k - 1 + h), which is w exp(w) = const.
    root = m / LambertW(m * exp((c2 + c3) / c4 - m) / (h - 1), evaluate=False) + 1 - h
    meaning = "the step before the peak of a_k (c2 + c3 + c4 ell_k)^m"
    peak = sheet.define("k_peak", floor(largest(0, root), evaluate=False), meaning, when=growing)
    heights = (alpha / (k + h) * (c2 + c3 + c4 * log((k - 1 + h) / (h - 1))) ** m for k in (peak, peak + 1))
    meaning = "the largest a_k (c2 + c3 + c4 ell_k)^m over the integers k >= 0"
    c5 = sheet.define("c5", largest(*heights), meaning, when=growing)
    c1_second = (4 * X) ** (m + 1) * (1 + sigma**2 * D4 / Dbar**2) * (1 + c5) / (1 if printed else 8)
    c1_second = sheet.define("c1_second", c1_second, tex="{c_1''}", when=growing)

    if printed:
        sheet.input("C1", "only said to exist", above=0)
        sheet.input("C1_prime", "only said to exist", tex="{C_1'}", above=0)
        return sheet
    ratio = log(2) * log(m) / (log(m) + c2 + c3 + c4 * log(2))
    sheet.define("C1", (c1 * alpha * e0**2) ** (-1 / m) * ratio, when=growing)
    scale = c1_second * alpha * e0**2 * (1 + log(m + 1) ** -m) * (1 + (c2 + c3) / log(m + 1))
    sheet.define("C1_prime", scale ** (-1 / (m + 1)), tex="{C_1'}", when=growing)
    return sheet
