"""Theorem 2.3, Proposition 2.3 and Corollary 2.3.1."""

from sympy import ceiling, exp, log, oo, sqrt

from sabounds.numeric.evaluate import Expression
from sabounds.theory.additive.constants import constants, harmonic, rate_integral
from sabounds.theory.additive.errata import touching
from sabounds.theory.parts import Variant
from sabounds.theory.setting import AT_ALL_STEPS, AT_ONE_STEP, PAPER, STEPS
from sabounds.theory.sheet import Sheet, cases, catalogued, largest, least

VARIANTS: tuple[Variant, ...] = ("corrected", "printed", "tight")


@catalogued(
    "2.3",
    "Theorem 2.3: maximal bound under additive noise",
    source=PAPER,
    variants=VARIANTS,
    errata=touching(1, 2, 4, 5, 6, 8, 9, 10, 11),
    aliases=("additive",),
)
def maximal_bound(variant: Variant) -> Sheet:
    sheet = Sheet(constants(variant))
    k, K, h, z, delta, start_k, start_K = sheet.symbols("k K h z delta start_k start_K")
    c1, c4, c1D5, floor, floor_ville = sheet.symbols("c1 c4 c1D5 floor floor_ville")
    sheet.require("K", k >= K, "the bound starts at step K")
    # As printed the root is 0 at K = 0, and the bound is infinite (erratum C2).
    union = log((k + 1) / sqrt(K if variant == "printed" else largest(K, 1)))
    if variant == "printed":
        union = cases((union, K > 0), (oo, True))
    telescoped = sheet.define("G_T", c1 * log(1 / delta) + floor + c4 * union)
    sheet.state(
        "maximal", start_k + telescoped / (k + h) ** z, f"by a telescoping union bound: {AT_ALL_STEPS}"
    )
    drift = sheet.define("I_kK", rate_integral(sheet, K - 1, k - 1), tex="I_{k,K}")
    ville = sheet.define("G_V", start_K * (K + h) ** z + floor_ville + c1 * log(1 / delta) + c1D5 * drift)
    meaning = f"by Ville's inequality (Appendix C.2), on a different event: {AT_ALL_STEPS}"
    sheet.state("ville", ville / (k + h) ** z, meaning)
    return sheet


def _fixed_cost(sheet: Sheet, variant: Variant) -> Expression:
    floor, c4 = sheet.symbols("floor c4")
    return floor if variant == "tight" else floor + c4


@catalogued(
    "prop-2.3",
    "Proposition 2.3: bound at one step",
    source=PAPER,
    variants=VARIANTS,
    errata=touching(1, 3, 4, 5, 6, 7),
)
def fixed_time(variant: Variant) -> Sheet:
    sheet = Sheet(constants(variant))
    k, h, z, delta, e0, start, I_k, c1, c2, D1 = sheet.symbols("k h z delta e0 start_k I_k c1 c2 D1")
    if variant == "printed":
        start = cases((start, harmonic(sheet)), (c2 * e0**2 * exp(D1 * I_k / 2), True))
    noise = (c1 * log(1 / delta) + _fixed_cost(sheet, variant)) / (k + h) ** z
    sheet.state("fixed_time", start + noise, AT_ONE_STEP)
    if variant == "tight":
        left = {"left": r"E\,\|x_k - x^*\|^2", "left_text": "E err_k^2"}
        sheet.state("mean_square", start + sheet.symbols("floor") / (k + h) ** z, "at every step", **left)
    return sheet


@catalogued(
    "cor-2.3.1",
    "Corollary 2.3.1: the whole tail, and the sample size",
    source=PAPER,
    variants=VARIANTS,
    errata=touching(1, 4, 5, 6, 7),
)
def full_tail(variant: Variant) -> Sheet:
    sheet = Sheet(constants(variant))
    k, alpha, h, z, eps, delta, e0, start_k = sheet.symbols("k alpha h z eps delta e0 start_k")
    c1, c2, D1 = sheet.symbols("c1 c2 D1")
    cost = _fixed_cost(sheet, variant)
    sheet.state(
        "tail",
        exp(least(0, -((k + h) ** z * (eps**2 - start_k) - cost) / c1)),
        "at one step k",
        left=r"P(\|x_k - x^*\| > \varepsilon)",
        left_text="P(err_k > eps)",
    )
    noise = sheet.define("G", c1 * log(1 / delta) + cost)
    sheet.state("at_confidence", start_k + noise / (k + h) ** z, f"the same, solved for eps^2: {AT_ONE_STEP}")

    meaning = "the integral of the stepsize that brings the start's share down to eps^2 / 2"
    needed = sheet.define(
        "I_eps", 2 * log(largest(1, 2 * c2 * e0**2 / eps**2)) / D1, meaning, tex=r"I_\varepsilon"
    )
    forgotten = cases(
        (h * exp(needed / alpha), harmonic(sheet)),
        ((h ** (1 - z) + (1 - z) * needed / alpha) ** (1 / (1 - z)), True),
    )
    steps = ceiling(largest((2 * noise / eps**2) ** (1 / z), forgotten) - h, evaluate=False)
    sheet.state(
        "sufficient_steps", steps, "from this step on, each of the two terms is at most eps^2 / 2", **STEPS
    )
    sheet.state("order_in_eps", eps ** (-2 / z), "as eps tends to 0", sign="~", **STEPS)
    sheet.state("order_in_delta", log(1 / delta) ** (1 / z), "as delta tends to 0", sign="~", **STEPS)
    return sheet
