"""Staying within a radius for ever, when each coordinate moves at its own speed."""

import sympy

from sabounds.theory.parts import Variant
from sabounds.theory.sheet import Sheet, catalogued, least


@catalogued("rl-T", "The error of an RL algorithm stays in a radius", source="docs/proofs/rl.md, section T")
def infinite_horizon(variant: Variant) -> Sheet:
    sheet = Sheet()
    sheet.assume("The setting of Theorem A holds, and the error at step T is at most eps / 2.")
    alpha = sheet.input("alpha", "scale of the stepsize alpha / (k + h)^z", above=0)
    h = sheet.input("h", "offset of the stepsize", above=0)
    z = sheet.input("z", "exponent of the stepsize", above=0, at_most=1)
    start = sheet.input("T", "the first step", at_least=0, whole=True)
    count = sheet.input("N", "number of coordinates; 1 in a Euclidean norm", at_least=1, whole=True)
    slowest = sheet.input("lo", "least speed of a coordinate", tex=r"D_{\min}", above=0)
    g = sheet.input("g", "contraction factor of the targets", at_least=0, below=1)
    eps = sheet.input("eps", "the radius", tex=r"\epsilon", above=0)
    size = sheet.input("b", "size of the centred noise while the error is within eps", above=0)
    m = sheet.define("m", start + h)
    rate = sheet.define("a_T", alpha / m**z, "the rate at step T")
    y = sheet.define("y", least(z, slowest * rate * m / 2))
    x = sheet.define("x", slowest * ((1 - g) * eps / size) ** 2 / (16 * rate))
    sheet.require("summable", x * y > 1, "the rate has fallen far enough")
    exponent = sheet.define("exponent", sympy.log(2 * count * m / (x * y - 1)) - x, tex="E")
    sheet.state(
        "probability",
        sympy.exp(exponent),
        "given the past at step T",
        left=r"P(\exists k \ge T: \|x_k - x^*\| > \epsilon)",
        left_text="P(err_k > eps for some k >= T)",
    )
    return sheet
