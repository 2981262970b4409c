"""Bounds along the whole path: Proposition 2.1, Theorems 2.1 and 2.1', and the bootstrap behind them."""

from sympy import Eq, exp, log

from sabounds.numeric.evaluate import Expression
from sabounds.theory.multiplicative.constants import constants, core, growth, worst_path
from sabounds.theory.multiplicative.errata import touching
from sabounds.theory.parts import Variant
from sabounds.theory.setting import AT_ALL_STEPS, ERROR, PAPER
from sabounds.theory.sheet import Sheet, cases, catalogued, largest

BOTH: tuple[Variant, ...] = ("corrected", "printed")


@catalogued(
    "prop-2.1", "Proposition 2.1: the worst path", source=PAPER, variants=BOTH, errata=touching(2, 9, 19)
)
def worst_case(variant: Variant) -> Sheet:
    sheet = Sheet(growth())
    alpha, h, D = sheet.symbols("alpha h D")
    if variant != "printed":
        sheet.require("h", h > 1, "ell_k is defined (erratum A2)")
        sheet.require("alpha", alpha <= h, "no stepsize exceeds 1 (erratum A2)")
    sheet.state("worst_case", worst_path(sheet, D, variant), "almost surely; this is B_k(D)", **ERROR)
    return sheet


def by_regime(sheet: Sheet, variant: Variant, exponent: Expression, last_exponent: Expression) -> Expression:
    """Theorem 2.1 for each sign of D. The last stage pays `exponent` if D > 0, else `last_exponent`."""
    D, m, a_k, e0, ell_k, G_0, c1, c1_prime = sheet.symbols("D m a_k e0 ell_k G_0 c1 c1_prime")
    drift = ell_k**2 if variant == "printed" else largest(1, ell_k**2)
    branches = [
        (c1 * a_k * e0**2 * (G_0**m if exponent == G_0 else G_0 ** (m - 1) * exponent), D > 0),
        (c1_prime * a_k * e0**2 * drift * last_exponent, Eq(D, 0, evaluate=False)),
    ]
    if variant != "printed":
        branches.append((sheet.symbols("c1_neg") * a_k * e0**2 * last_exponent, True))
    return cases(*branches)


def require_regime(sheet: Sheet, variant: Variant) -> None:
    if variant == "printed":
        sheet.require("D", sheet.symbols("D") >= 0, "for D < 0 the paper refers to Theorem 2.3")


def require_started(sheet: Sheet) -> None:
    k, K = sheet.symbols("k K")
    sheet.require("K", k >= K, "the bound starts at step K")


@catalogued(
    "2.1",
    "Theorem 2.1: maximal bound under multiplicative noise",
    source=PAPER,
    variants=BOTH,
    errata=touching(1, 4, 5, 6, 7, 8, 14, 15, 17, 18),
    aliases=("multiplicative",),
)
def maximal_bound(variant: Variant) -> Sheet:
    sheet = Sheet(constants(variant))
    require_regime(sheet, variant)
    require_started(sheet)
    G_K = sheet.symbols("G_K")
    sheet.state("maximal_bound", by_regime(sheet, variant, G_K, G_K), AT_ALL_STEPS)
    return sheet


@catalogued(
    "2.1'",
    "Theorem 2.1': maximal bound without the powers of log k",
    source=PAPER,
    variants=BOTH,
    errata=touching(4, 5, 6, 16, 17, 19),
)
def log_free_bound(variant: Variant) -> Sheet:
    sheet = Sheet(constants(variant))
    D, m, a_k, e0, delta, eps, G_K = sheet.symbols("D m a_k e0 delta eps G_K")
    c1_second, C1_prime = sheet.symbols("c1_second C1_prime")
    sheet.require("D", D > 0, "the worst path grows like a power of k")
    require_started(sheet)
    bound = c1_second * a_k * e0**2 * (log((m + 1) / delta) ** m + 1) * (G_K + log((m + 1) / m))
    sheet.state("log_free_bound", bound, AT_ALL_STEPS, when=D > 0)
    sheet.state(
        "log_free_tail",
        (m + 1) * exp(-C1_prime * eps ** (2 / (m + 1))),
        "for every k >= 0 and eps > 0",
        left=r"P\left(\sqrt{k+h}\,\|x_k - x^*\| > \varepsilon\right)",
        left_text="P(sqrt(k + h) err_k > eps)",
        when=D > 0,
    )
    return sheet


@catalogued(
    "bootstrap",
    "The bootstrap of Theorem 2.1, stage by stage (the raw T_k)",
    source=f"{PAPER}, Propositions A.2 to A.4",
    errata=touching(6, 14, 15),
    aliases=("T_k", "raw"),
)
def bootstrap(variant: Variant) -> Sheet:
    sheet = Sheet(core(variant))
    m, Dbar, X, a_k, G_0, G_K = sheet.symbols("m Dbar X a_k G_0 G_K")
    j = sheet.input("j", "stage", at_least=0, whole=True)
    require_started(sheet)
    B_k = sheet.define("B_k", worst_path(sheet, Dbar, variant), "B_k(Dbar); its square is stage 0")
    gain = sheet.define("gain", X * a_k * G_0, "a stage helps where this is below 1", tex="g_k")
    last = sheet.state("last_stage", B_k**2 * gain ** (m - 1) * X * a_k * G_K, f"stage m: {AT_ALL_STEPS}")
    meaning = "stage j; on the same event, those before the last hold for all k >= 0"
    sheet.state("stage", cases((B_k**2 * gain**j, j < m), (last, True)), meaning, when=j <= m)
    return sheet
