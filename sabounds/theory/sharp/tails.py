"""Tails at one step, in terms of the deterministic sequences r, v, s and S."""

from typing import Any

import sympy

from sabounds.numeric.evaluate import Expression
from sabounds.theory.parts import Variant
from sabounds.theory.sheet import Sheet, catalogued

_SOURCE = "docs/proofs/sharp.md, section "
_TAIL: dict[str, Any] = {"left": r"P(\|x_k - x^*\| > R)", "left_text": "P(err_k > R)"}


def _sheet() -> tuple[Sheet, Expression, Expression]:
    sheet = Sheet()
    sheet.assume(
        "The mean operator contracts towards x* by gamma, the noise is unbiased, and 0 < a_k <= 1.",
        "r <- (1 - (1 - gamma) a_k) r, from the initial error.",
    )
    remainder = sheet.input("r", "what remains of the initial error", at_least=0)
    return sheet, remainder, sheet.input("R", "the radius", above=0)


def _variance(sheet: Sheet) -> Expression:
    sheet.assume("v <- (1 - (1 - gamma) a_k)^2 v + a_k^2 b_k^2, from 0; b_k is the size of the noise.")
    return sheet.input("v", "the accumulated variance", above=0)


@catalogued("sharp-A1", "Sub-Gaussian noise in a Hilbert norm", source=_SOURCE + "A")
def hilbert_tail(variant: Variant) -> Sheet:
    sheet, remainder, radius = _sheet()
    variance = _variance(sheet)
    dimension = sheet.input("d", "dimension; 1 if the noise is bounded", at_least=1, whole=True)
    tilt = sheet.input("t", "a free parameter, best near (R - r) / v", at_least=0)
    sheet.require("outside", radius >= remainder)
    inner = sheet.define("A", (dimension - 1) / 2)
    gains = []
    for name, point in (("G_r", remainder), ("G_R", radius)):
        root = sympy.sqrt((inner + 1) ** 2 + (tilt * point) ** 2)
        gains.append(sheet.define(name, root - inner * sympy.log(inner + root)))
    sheet.state(
        "probability", sympy.exp(tilt**2 * variance / 2 + gains[0] - gains[1]), "at one step", **_TAIL
    )
    return sheet


@catalogued("sharp-G1", "Bounded noise in a Hilbert norm", source=_SOURCE + "G")
def cubic_tail(variant: Variant) -> Sheet:
    sheet, remainder, radius = _sheet()
    deviation = sympy.sqrt(_variance(sheet))
    threshold = sheet.input("t", "a free parameter, best near R - 3 v / (R - r)", at_least=0)
    sheet.require("inside", threshold < radius)
    moments = []
    for name, centre in (("1", remainder), ("2", -remainder)):
        x = sheet.define(f"x_{name}", (threshold - centre) / deviation)
        density, tail = sympy.exp(-(x**2) / 2) / sympy.sqrt(2 * sympy.pi), sympy.erfc(x / sympy.sqrt(2)) / 2
        moments.append(sheet.define(f"psi_{name}", (x**2 + 2) * density - x * (x**2 + 3) * tail))
    sheet.state("probability", sum(moments) * (deviation / (radius - threshold)) ** 3, "at one step", **_TAIL)
    return sheet


@catalogued("sharp-B1", "Sub-Gaussian noise in the sup norm", source=_SOURCE + "B")
def sup_tail(variant: Variant) -> Sheet:
    sheet, remainder, radius = _sheet()
    sheet.assume(
        "s^2 <- (1 - a_k)^2 s^2 + a_k^2 b_k^2 and S <- (1 - (1 - gamma) a_k) S + gamma a_k s, from 0."
    )
    present = sheet.input("s", "deviation of the averaged noise", above=0)
    past = sheet.input("S", "its accumulated effect", at_least=0)
    count = sheet.input("N", "number of functionals: twice the dimension", at_least=2)
    sheet.require("outside", radius >= remainder)
    exponent = (radius - remainder) ** 2 / (2 * (present + past) ** 2)
    sheet.state("probability", count * sympy.exp(-exponent), "at one step", **_TAIL)
    return sheet


@catalogued("sharp-M", "Moments under multiplicative noise in a Hilbert norm", source=_SOURCE + "M")
def moment_tail(variant: Variant) -> Sheet:
    sheet, remainder, radius = _sheet()
    variance = _variance(sheet)
    sheet.assume("b_k >= sigma0 + sigma1 u_k, where the noise is at most sigma0 + sigma1 err_k.")
    order = sheet.input("p", "order of the moment", at_least=2)
    moment = sheet.define("u", sympy.sqrt(remainder**2 + (order - 1) * variance), "bounds (E err_k^p)^(1/p)")
    sheet.state("probability", (moment / radius) ** order, "at one step", **_TAIL)
    return sheet
