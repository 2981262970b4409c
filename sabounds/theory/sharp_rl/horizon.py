"""Staying within a radius for ever, when each coordinate moves at its own speed."""

import sympy

from sabounds.theory.parts import Variant
from sabounds.theory.sharp.horizon import from_step, state_escape
from sabounds.theory.sheet import Sheet, catalogued, least


@catalogued("rl-T", "The error of an RL algorithm stays in a radius", source="docs/proofs/rl.md, section T")
def infinite_horizon(variant: Variant) -> Sheet:
    sheet = Sheet()
    sheet.assume("The setting of Theorem A holds, and the error at step T is at most eps / 2.")
    z, m, rate = from_step(sheet)
    count = sheet.input("N", "number of coordinates; 1 in a Euclidean norm", at_least=1, whole=True)
    slowest = sheet.input("lo", "least speed of a coordinate", tex=r"D_{\min}", above=0)
    g = sheet.input("g", "contraction factor of the targets", at_least=0, below=1)
    eps = sheet.input("eps", "the radius", tex=r"\epsilon", above=0)
    size = sheet.input("b", "size of the centred noise while the error is within eps", above=0)
    y = sheet.define("y", least(z, slowest * rate * m / 2))
    x = sheet.define("x", slowest * ((1 - g) * eps / size) ** 2 / (16 * rate))
    sheet.require("summable", x * y > 1, "the rate has fallen far enough")
    exponent = sheet.define("exponent", sympy.log(2 * count * m / (x * y - 1)) - x, tex="E")
    state_escape(sheet, exponent)
    return sheet
