"""Section T: staying within a radius for ever."""

import sympy

from sabounds.numeric.evaluate import Expression
from sabounds.theory.parts import Variant
from sabounds.theory.sheet import Sheet, catalogued, least


def from_step(sheet: Sheet) -> tuple[Expression, Expression, Expression]:
    """Declare the stepsize and the first step T. Returns z, m = T + h and the rate at T."""
    alpha = sheet.input("alpha", "scale of the stepsize alpha / (k + h)^z", above=0)
    h = sheet.input("h", "offset of the stepsize", above=0)
    z = sheet.input("z", "exponent of the stepsize", above=0, at_most=1)
    start = sheet.input("T", "the first step", at_least=0, whole=True)
    m = sheet.define("m", start + h)
    rate = sheet.define("a_T", alpha / m**z, "the rate at step T")
    return z, m, rate


def state_escape(sheet: Sheet, exponent: Expression) -> None:
    sheet.state(
        "probability",
        sympy.exp(exponent),
        "given the past at step T",
        left=r"P(\exists k \ge T: \|x_k - x^*\| > \epsilon)",
        left_text="P(err_k > eps for some k >= T)",
    )


@catalogued("sharp-T", "The error never leaves a radius again", source="docs/proofs/sharp.md, section T")
def infinite_horizon(variant: Variant) -> Sheet:
    sheet = Sheet()
    sheet.assume("The error at step T is at most eps / 2, and no rate from then on exceeds 1.")
    z, m, rate = from_step(sheet)
    gamma = sheet.input("gamma", "contraction factor", at_least=0, below=1)
    eps = sheet.input("eps", "the radius", tex=r"\epsilon", above=0)
    size = sheet.input("b", "size or sub-Gaussian scale of the noise while the error is within eps", above=0)
    log_count = sheet.input(
        "log_N", "log of the number of functionals; log(2d) in the sup norm", tex=r"\log N"
    )
    kappa = sheet.input("kappa", "their distortion; 1 in the sup norm", at_least=1)
    y = sheet.define("y", least(z, rate * m / 2))
    x = sheet.define("x", ((1 - gamma) * eps / (2 * kappa * size)) ** 2 / (4 * rate))
    sheet.require("summable", x * y > 1, "the rate has fallen far enough")
    exponent = sheet.define("exponent", log_count + sympy.log(m / (x * y - 1)) - x, tex="E")
    state_escape(sheet, exponent)
    return sheet
