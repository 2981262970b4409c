"""The barred constants of Section 2.3 and Appendix C, for the stepsize a_k = alpha / (k + h)^z."""

from functools import cache

from sympy import E, Eq, exp, log, true

from sabounds.numeric.evaluate import Expression
from sabounds.theory.parts import Variant
from sabounds.theory.setting import SUB_GAUSSIAN, add_smoothing, iteration
from sabounds.theory.sheet import Sheet, cases, largest, least


def harmonic(sheet: Sheet) -> Expression:
    return Eq(sheet.symbols("z"), 1, evaluate=False)


def rate_integral(sheet: Sheet, first: Expression | int, last: Expression) -> Expression:
    """The integral of the stepsize between two steps."""
    alpha, h, z = sheet.symbols("alpha h z")
    return cases(
        (alpha * log((last + h) / (first + h)), harmonic(sheet)),
        (alpha * ((last + h) ** (1 - z) - (first + h) ** (1 - z)) / (1 - z), True),
    )


@cache
def constants(variant: Variant) -> Sheet:
    """The constants of Theorem 2.3, and Condition C.1."""
    sheet = iteration()
    add_smoothing(sheet)
    sheet.assume(SUB_GAUSSIAN)
    alpha, h, e0, k, K = sheet.symbols("alpha h e0 k K")
    L, l_cs, mu, lower, upper, l_cM, gamma_tilde = sheet.symbols("L l_cs mu l_cM2 u_cM2 l_cM gamma_tilde")
    sigma = sheet.input("sigma", "sub-Gaussian scale of the noise", tex=r"\bar\sigma", at_least=0)
    c_d = sheet.input("c_d", "effective dimension of the noise", above=0)
    z = sheet.input("z", "a_k = alpha / (k + h)^z", above=0, at_most=1, default=1)
    sheet.input("delta", "failure probability", above=0, at_most=1)

    def barred(name: str, expression: Expression, meaning: str = "", when: Expression = true) -> Expression:
        return sheet.define(name, expression, meaning, tex=rf"\bar{{{name[0]}}}_{name[1]}", when=when)

    ratio = sheet.define(
        "dual_ratio", 1, "|x| <= dual_ratio |x|_*; 1 for unweighted l_p, p >= 2", tex=r"\kappa"
    )
    meaning = "any number with |x|_M <= u* |x|_* (erratum C1)"
    as_printed = sheet.define("u_star_printed", ratio / l_cM, meaning, tex=r"u_{\mathrm{printed}}")
    u_star = sheet.define("u_star", as_printed if variant == "printed" else 1 / l_cM, tex="u_*")
    u_star_squared = u_star**2 if variant == "printed" else 1 / lower

    barred("D0", mu * l_cs**2 / (8 * sigma**2 * L))
    D1 = barred("D1", 2 * (1 - gamma_tilde), "the drift")
    D2 = barred("D2", 8 * L * upper / (mu * l_cs**2))
    D3 = barred("D3", 2 * sigma**2 * u_star_squared)
    D4 = barred("D4", 2 * c_d * sigma**2 * L / (mu * l_cs**2))
    barred("D5", D1 * D4 / (4 * D3))
    sheet.define("theta", D1 / (8 * D3))
    c1 = barred("c1", 16 * D3 * upper * alpha / D1)
    c2 = barred("c2", upper / lower)
    c3 = barred("c3", 16 * E * upper * D4 * alpha**2 / (D1 * alpha / 2 - 1), when=harmonic(sheet))
    barred("c4", 2 * c1)
    c5 = barred("c5", 16 * E * upper * D4 * alpha / D1, when=z < 1)
    # sigma is cancelled here and in alpha0_max, so that the bounds have a value without noise.
    c1D5 = sheet.define("c1D5", 4 * upper * alpha * D4, "the product c1 D5", tex=r"{(\bar c_1 \bar D_5)}")
    q = sheet.define("q", D1 / 2 - z / (alpha * h ** (1 - z)))
    if variant == "tight":
        floor = ville_floor = c1D5 / q
    else:
        floor = cases((c3, harmonic(sheet)), (c5, True))
        ville_floor = cases((c3, harmonic(sheet)), (c5 / E, True))
    sheet.define("floor", floor, "what the noise costs at any confidence", tex="f")
    sheet.define("floor_ville", ville_floor, "the same in Ville's bound", tex="f_V")

    for name, step in (("k", k), ("K", K)):
        elapsed = sheet.define(
            f"I_{name}", rate_integral(sheet, 0, step), f"the stepsize's integral up to {name}"
        )
        meaning = f"what is left of the initial error at {name}"
        sheet.define(f"start_{name}", c2 * e0**2 * exp(-D1 * elapsed / 2), meaning, tex=f"S_{name}")

    limit = least(mu * l_cs**2 * u_star_squared / (L * D1), 1 / D1, D1 / (4 * D2))
    meaning = "the largest first stepsize: min(4 D0 D3 / D1, 1 / D1, D1 / (4 D2))"
    limit = sheet.define("alpha0_max", limit, meaning, tex=r"a_{\max}")
    # The theorem itself has 4z, so the printed variant does not follow Condition C.1's 2z (erratum C5).
    slow = cases((1, harmonic(sheet)), ((4 * z / (D1 * alpha)) ** (1 / (1 - z)), True))
    h_min = sheet.define(
        "h_min", largest(1, (alpha / limit) ** (1 / z), slow), "the least offset", tex=r"h_{\min}"
    )
    meaning = "Condition C.1: alpha is large enough"
    sheet.require("alpha", alpha > cases((2 / D1, harmonic(sheet)), (0, True)), meaning)
    sheet.require("h", h >= h_min, "Condition C.1: the first stepsize is small enough")
    return sheet
