"""One radius for all steps from K to H: the supremum of Theorem 2.3, which can rise while k is below h.

With y = log((k + h) / (K + h)), each numerator lies under a line in y, and a line times exp(-z y) has
one peak. See docs/proofs/paper.md.
"""

from sympy import exp, log

from sabounds.numeric.evaluate import Expression
from sabounds.theory.additive.bounds import VARIANTS, maximal_bound
from sabounds.theory.additive.constants import harmonic, rate_integral
from sabounds.theory.parts import Variant
from sabounds.theory.setting import FROM_K_TO_H, add_horizon
from sabounds.theory.sheet import Sheet, cases, catalogued, largest, least


def _peak(sheet: Sheet, name: str, height: Expression, slope: Expression) -> Expression:
    """The largest exp(-z y) (height + slope y) for y between 0 and the span."""
    z, span = sheet.symbols("z span")
    rises = slope > z * height
    y = sheet.define(f"y_{name}", cases((least(span, largest(0, 1 / z - height / slope)), rises), (0, True)))
    return sheet.define(f"P_{name}", exp(-z * y) * (height + slope * y))


@catalogued(
    "2.3-sup", "Theorem 2.3 as one radius for all k >= K", source="docs/proofs/paper.md", variants=VARIANTS
)
def maximal_supremum(variant: Variant) -> Sheet:
    sheet = Sheet(maximal_bound(variant))
    K, alpha, h, z, c4, c1D5, start_K, G_T, G_V = sheet.symbols("K alpha h z c4 c1D5 start_K G_T G_V")
    add_horizon(sheet, lambda H: log((H + h) / (K + h)))
    tangent = _peak(sheet, "1", G_T, c4 * (K + h) / (K + 1))
    asymptote = _peak(sheet, "2", G_T + c4 * log((K + h) / (K + 1)), c4)
    bound = start_K + least(tangent, asymptote) / (K + h) ** z
    sheet.state("maximal_supremum", bound, f"by the telescoping union bound: {FROM_K_TO_H}")
    ville = cases(
        (_peak(sheet, "3", G_V, c1D5 * alpha * (K + h) / (K - 1 + h)), harmonic(sheet)),
        (G_V + c1D5 * rate_integral(sheet, K - 1, sheet.symbols("H") - 1), True),
    )
    sheet.state("ville_supremum", ville / (K + h) ** z, f"by Ville's inequality: {FROM_K_TO_H}")
    return sheet
