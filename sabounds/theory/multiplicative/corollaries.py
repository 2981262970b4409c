"""Corollaries 2.1.1 to 2.1.3: one step, the whole tail, and the sample size."""

from sympy import E, Eq, LambertW, ceiling, exp, log

from sabounds.numeric.evaluate import Expression
from sabounds.theory.multiplicative.constants import constants
from sabounds.theory.multiplicative.errata import touching
from sabounds.theory.multiplicative.maximal import BOTH, by_regime, require_regime
from sabounds.theory.parts import Variant
from sabounds.theory.setting import AT_ONE_STEP, PAPER, STEPS
from sabounds.theory.sheet import Sheet, cases, catalogued, largest


@catalogued(
    "cor-2.1.1",
    "Corollary 2.1.1: bound at one step",
    source=PAPER,
    variants=BOTH,
    errata=touching(1, 4, 5, 6, 7, 15, 17),
)
def fixed_time(variant: Variant) -> Sheet:
    sheet = Sheet(constants(variant))
    require_regime(sheet, variant)
    k, h, q, delta, c2, c3, G_0 = sheet.symbols("k h q delta c2 c3 G_0")
    meaning = "the exponent of a single stage that starts at k"
    G_k = sheet.define("G_k", log(1 / delta) + c2 * (h / (k + h)) ** q + c3, meaning)
    sheet.state("fixed_time_bound", by_regime(sheet, variant, G_0, G_k), AT_ONE_STEP)
    return sheet


def state_tail(sheet: Sheet, variant: Variant, factor: Expression, rate: Expression) -> None:
    k, m, eps, D = sheet.symbols("k m eps D")
    sheet.require("D", D > 0, "the worst path grows like a power of k")
    if variant != "printed":
        sheet.require("k", k >= 2, "log k is positive (erratum A3)")
    sheet.state(
        "tail",
        factor * exp(-rate * eps ** (2 / m)),
        "for every eps > 0",
        left=r"P\left(\frac{\sqrt{k+h}\,\|x_k - x^*\|}{(\log k)^{m/2}} > \varepsilon\right)",
        left_text="P(sqrt(k + h) err_k / log(k)^(m/2) > eps)",
        when=D > 0,
    )


@catalogued(
    "cor-2.1.2", "Corollary 2.1.2: the whole tail", source=PAPER, variants=BOTH, errata=touching(3, 6)
)
def full_tail(variant: Variant) -> Sheet:
    sheet = Sheet(constants(variant))
    state_tail(sheet, variant, *sheet.symbols("m C1"))
    return sheet


@catalogued(
    "cor-2.1.3", "Corollary 2.1.3: sample size", source=PAPER, variants=BOTH, errata=touching(4, 6, 15)
)
def sample_size(variant: Variant) -> Sheet:
    sheet = Sheet(constants(variant))
    alpha, h, e0, eps, delta, D, m = sheet.symbols("alpha h e0 eps delta D m")
    c1, c1_prime, c2, c3, c4 = sheet.symbols("c1 c1_prime c2 c3 c4")
    growing, level = D > 0, Eq(D, 0, evaluate=False)
    first = sheet.define("G_start", log(m / delta) + c2 + c3, "G_0 at k = 0", tex=r"G_{\mathrm{start}}")

    # Corollary 2.1.1 is at most A (r + log x)^n / x in x = (k - 1 + h) / (h - 1).
    # For D = 0 this uses max(1, ell_k) <= 1 + ell_k.
    n = sheet.define("n", cases((m, growing), (2, level), (0, True)), "the power of log k in the bound")
    r = sheet.define("r", cases((first / c4, growing), (1, True)))
    factors = [(c1 * c4**m, growing), (c1_prime * first, level)]
    if variant == "printed":
        sheet.require("D", growing, "the corollary is stated for D > 0")
    else:
        factors.append((sheet.symbols("c1_neg") * first, True))
    meaning = "the bound is at most A (r + log x)^n / x, where x = (k - 1 + h) / (h - 1)"
    A = sheet.define("A", cases(*factors) * alpha * e0**2 / (h - 1), meaning)
    w = sheet.define("w", -((eps**2 / A) ** (1 / n)) * exp(-r / n) / n, when=D >= 0)
    root = cases(
        (A / eps**2, D < 0),
        (exp(-n * LambertW(w, -1, evaluate=False) - r), w > -1 / E),
        (1, True),
    )
    x = sheet.define("x", root, "the last x at which that is eps^2: the lower branch of Lambert's W")
    steps = largest(0, ceiling((h - 1) * (x - 1), evaluate=False))
    sheet.state("sufficient_steps", steps, "from this step on, Corollary 2.1.1 is at most eps^2", **STEPS)
    sheet.state("order_in_eps", log(1 / eps) ** n / eps**2, "as eps tends to 0", sign="~", **STEPS)
    order = log(1 / delta) ** m * cases((log(log(1 / delta)) ** 2, level), (1, True))
    sheet.state("order_in_delta", order, "as delta tends to 0", sign="~", **STEPS)
    return sheet
