"""The talk's two-regime tail bound and its example: Theorem 6 of docs/proofs/mean-square.md."""

from sympy import E, Product, Symbol, ceiling, floor, log

from sabounds.theory.multiplicative.constants import growth, worst_path
from sabounds.theory.parts import Variant
from sabounds.theory.setting import AT_ONE_STEP, ITERATION, MULTIPLICATIVE, UNBIASED, iteration
from sabounds.theory.sheet import Sheet, cases, catalogued, largest, least
from sabounds.theory.talk.setting import MEAN_SQUARE, PSEUDO_CONTRACTION, TALK, add_smooth_norm


@catalogued(
    "talk-tail",
    "Two regimes: the worst path early, log(1/delta) / k late",
    source=f"{TALK}; the constants and the two thresholds are ours",
)
def two_regimes(variant: Variant) -> Sheet:
    sheet = growth()
    sheet.assumptions = (ITERATION, PSEUDO_CONTRACTION, UNBIASED, MULTIPLICATIVE)
    add_smooth_norm(sheet)
    alpha, h, k, delta, sigma, s, D, ell_k = sheet.symbols("alpha h k delta sigma s D ell_k")
    lower, upper, S, c = sheet.symbols("l u S c")
    sheet.require("h", h > 1, "ell_k is defined")
    sheet.require("a_0", alpha <= h, "no stepsize exceeds 1")
    b = sheet.define("b", c * alpha)
    sheet.require("alpha", b > 1, "the start is forgotten faster than 1/k")

    C_p = sheet.define("C_p", S + 2 * log(1 / delta) / lower**2, "for the moment p = 2 + 2 log(1/delta)")
    calm = alpha * (c + 2 * C_p * sigma**2 * upper**2 / c)
    meaning = "from here on the noise is averaged out; of order log(1/delta)"
    K1 = sheet.define("K1", largest(0, ceiling(calm - h, evaluate=False)), meaning)
    worst = worst_path(sheet, D, variant)
    B_k = sheet.define("B_k", worst, "the worst path, of order k^(alpha D)")
    ell = sheet.define("ell_K1", log((K1 - 1 + h) / (h - 1)), tex=r"\ell_{K_1}")
    peak = sheet.define("B_K1", worst.xreplace({ell_k: ell}), "the worst path at K1", tex="B_{K_1}")
    noise = sheet.define("G", 2 * C_p * (sigma * s * alpha) ** 2 / (b - 1), "of order log(1/delta)")
    left = sheet.define("R_k", (peak / lower) ** 2 * ((K1 + h) / (k + h)) ** b, "what is left of B_K1")
    forgotten = (K1 + h) * largest(1, (peak / lower) ** 2 * (K1 + h) / noise) ** (1 / (b - 1))
    meaning = "from here on R_k is negligible; of order log(1/delta)^(1 + 2 alpha D / (b - 1)) if D > 0"
    K2 = sheet.define("K2", ceiling(forgotten - h, evaluate=False), meaning)

    late = E * upper**2 * (left + noise / (k + h))
    sheet.state("two_regimes", cases((B_k**2, k < K1), (least(B_k**2, late), True)), AT_ONE_STEP)
    sheet.state("late", 2 * E * upper**2 * noise / (k + h), f"{AT_ONE_STEP} >= K2", when=k >= K2)
    return sheet


@catalogued(
    "talk-rise", "An example whose error rises before it falls", source=f"{TALK}; the formulas are ours"
)
def rising_error(variant: Variant) -> Sheet:
    sheet = iteration()
    sheet.assumptions = (
        "x_{k+1} = x_k + a_k (Y_k x_k - x_k) with a_k = alpha / (k + h), so x* = 0 and err_k = x_k.",
        "The Y_k are independent: gamma + N with probability 1/(N + 1), and gamma - 1 otherwise.",
    )
    gamma, alpha, h, k, delta = sheet.symbols("gamma alpha h k delta")
    N, x0 = sheet.input("N", "the size of the rare jump", at_least=1), sheet.input("x0", "the start", above=0)
    sheet.require("h", 2 * alpha < h, "the iterates stay positive")
    c, i = sheet.define("c", 1 - gamma), Symbol("i")
    peak = largest(0, ceiling(alpha * (c**2 + N) / (2 * c) - h, evaluate=False))
    sheet.define("k_peak", peak, "the mean square rises up to this step, and falls after it")
    rare = floor(log(1 / delta) / log(N + 1), evaluate=False)
    rare = sheet.define("k_rare", rare, "up to here, only rare jumps have probability at least delta")
    rate = alpha / (i + h)
    square = x0**2 * Product(1 - 2 * c * rate + (c**2 + N) * rate**2, (i, 0, k - 1))
    sheet.state("mean_square", square, "exactly", sign="=", **MEAN_SQUARE)
    sheet.state(
        "rare_path",
        x0 * Product(1 + (N - c) * rate, (i, 0, k - 1)),
        "with probability at least delta, so no bound that fails less often is lower",
        left="x_k",
        left_text="x_k",
        sign="=",
        when=k <= rare,
    )
    return sheet
