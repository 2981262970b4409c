"""One radius for all steps from K to H: the supremum of Theorem 2.1, which can rise after K.

With y = ell(k, K), each bound is at most its value at K times exp(-y) (1 + y/A)^n (1 + y/B), up to a
factor near 1. That is log-concave, and its peak solves a quadratic. See docs/proofs/paper.md.
"""

from sympy import Eq, exp, log, sqrt

from sabounds.numeric.evaluate import Expression
from sabounds.theory.multiplicative.maximal import BOTH, bootstrap, maximal_bound
from sabounds.theory.parts import Variant
from sabounds.theory.setting import FROM_K_TO_H, add_horizon
from sabounds.theory.sheet import Sheet, cases, catalogued, largest, least

_SOURCE = "docs/proofs/paper.md"


def _state_supremum(sheet: Sheet, at_start: Expression, level_offset: Expression) -> None:
    K, h, m, D, c4, G_0, G_K = sheet.symbols("K h m D c4 G_0 G_K")
    span = add_horizon(sheet, lambda H: log((H - 1 + h) / (K - 1 + h)))
    level = Eq(D, 0, evaluate=False)
    n = sheet.define("n", cases((2, level), (m - 1, True)))
    A = sheet.define("A", cases((level_offset, level), (G_0 / c4, True)))
    B = sheet.define("B", G_K / c4)
    root = (n + 1 - A - B + sqrt((A - B - n + 1) ** 2 + 4 * n)) / 2
    y = sheet.define("y", least(span, largest(0, root)), "the peak is where ell(k, K) = y")
    rise = exp(-y) * (1 + y / A) ** n * (1 + y / B) * (K + h) / (K - 1 + h)
    sheet.state("supremum", sheet.define("T_K", at_start, "the bound at k = K") * rise, FROM_K_TO_H)


@catalogued("2.1-sup", "Theorem 2.1 as one radius for all k >= K", source=_SOURCE, variants=BOTH)
def maximal_supremum(variant: Variant) -> Sheet:
    theorem = maximal_bound(variant)
    sheet = Sheet(theorem)
    ell_k = sheet.symbols("ell_k")
    _state_supremum(sheet, theorem["maximal_bound"], ell_k if variant == "printed" else largest(1, ell_k))
    return sheet


@catalogued("bootstrap-sup", "The raw T_k as one radius for all k >= K", source=_SOURCE)
def bootstrap_supremum(variant: Variant) -> Sheet:
    theorem = bootstrap(variant)
    sheet = Sheet(theorem)
    sigma, s, alpha, h, K, m, D, Dbar, B_k = sheet.symbols("sigma s alpha h K m D Dbar B_k")
    # Without its negative term B_k^2 is a power of k - 1 + h, which the first m - 1 stepsizes cancel.
    unshifted = (1 + sigma * s / (Dbar * B_k)) ** 2 * ((K + h) / (K - 1 + h)) ** (m - 1)
    at_start = theorem["last_stage"] * cases((unshifted, D > 0), (1, True))
    _state_supremum(sheet, at_start, B_k / (sigma * s * alpha))
    return sheet
