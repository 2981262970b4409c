"""The tables that supply L, l_cs, u_cs, sigma and c_d. The proofs are in docs/proofs/paper.md."""

from fractions import Fraction

from sympy import E, Eq, LambertW, Or, Rational, log

from sabounds.model.norm import Norm
from sabounds.theory.parts import Variant
from sabounds.theory.sheet import Sheet, cases, catalogued, largest, least

_SOURCE = "docs/proofs/paper.md"
_HALF = Rational(1, 2)


def norm_inputs(norm: Norm) -> dict[str, int | Fraction]:
    """The inputs of both tables. Weights change no entry."""
    return {"d": norm.dimension, "inv_p": 0 if norm.p is None else 1 / norm.p}


def _lp_norm() -> Sheet:
    sheet = Sheet()
    sheet.assume(
        "The contraction norm is the l_p norm of Wx for an invertible W: diagonal for a weighted norm, "
        "and the square root of P, with p = 2, for the norm sqrt(x'Px)."
    )
    sheet.input("d", "dimension", at_least=1, whole=True)
    sheet.input("inv_p", "1/p, which is 0 for the sup norm", tex="{p^{-1}}", at_least=0, at_most=1)
    return sheet


def _give(sheet: Sheet, name: str, expression: object, meaning: str, symbol: str, tex: str) -> None:
    sheet.state(name, expression, meaning, left=tex, left_text=symbol, sign="=")


@catalogued(
    "norms", "Smoothing constants of l_p, sup, weighted and P-norms", source=_SOURCE, aliases=("norm",)
)
def norm_table(variant: Variant) -> Sheet:
    sheet = _lp_norm()
    d, inv_p = sheet.symbols("d inv_p")
    gamma = sheet.input("gamma", "contraction factor", at_least=0, below=1)
    default = cases((2, Or(d <= 2, inv_p >= _HALF)), (1 / largest(inv_p, 1 / (2 * log(d))), True))
    r = sheet.define("r", default, "the smoothing norm is the l_r norm of Wx; free, and this is its default")
    sheet.require("r", r >= 2, "the smoothing norm is smooth")
    _give(sheet, "L", r - 1, "half the squared l_r norm is this smooth", "L", "L")
    _give(sheet, "l_cs", d ** least(0, inv_p - 1 / r), "by Hoelder's inequality", "l_cs", r"\ell_{cs}")
    upper = d ** largest(0, inv_p - 1 / r)
    _give(sheet, "u_cs", upper, "by Hoelder's inequality", "u_cs", "u_{cs}")
    mu = cases(((((1 + gamma) / (2 * gamma)) ** 2 - 1) / upper**2, gamma > 0), (1, True))
    _give(sheet, "mu", mu, "a default, which keeps half of 1 - gamma", "mu", r"\mu")
    return sheet


@catalogued("noise", "The constants of Assumption 2.4 for common noise", source=_SOURCE)
def noise_table(variant: Variant) -> Sheet:
    sheet = _lp_norm()
    d, inv_p = sheet.symbols("d inv_p")
    meaning = "for N(0, S): the largest eigenvalue of W S W' if p = 2, its largest diagonal entry if p = inf"
    variance = sheet.input("variance", meaning, tex="v", above=0)
    trace = sheet.input("trace", "for N(0, S): the trace of W S W'", tex=r"\tau", above=0)
    root = cases((-LambertW(-1 / (E * d**2), -1, evaluate=False), d > 1), (1, True))
    c_sup = sheet.define("c_sup", root, "the root c >= 1 of c - 1 - log c = 2 log d", tex=r"c_\infty")
    meaning = "|x| <= dual_ratio |x|_* without weights; the printed Theorem 2.3 uses it"
    sheet.define("dual_ratio", d ** largest(0, 2 * inv_p - 1), meaning, tex=r"\kappa")
    hilbert = Or(Eq(inv_p, _HALF, evaluate=False), d <= 1)
    sup = Eq(inv_p, 0, evaluate=False)

    _give(sheet, "c_d_bounded", 1, "if |w| <= sigma almost surely, in any norm", "c_d", "c_d")
    meaning = "implied by the first half of Assumption 2.4, with the same sigma; 5 d serves in any norm"
    _give(sheet, "c_d", cases((d, hilbert), (c_sup, sup), (5 * d, True)), meaning, "c_d", "c_d")
    meaning = "with sigma raised by this factor, c_d = c_sup serves for every p"
    _give(sheet, "sup_factor", d**inv_p, meaning, "the factor on sigma", r"\bar\sigma'/\bar\sigma")
    sheet.state(
        "c_d_gaussian",
        cases((trace / variance, hilbert), (least(trace / variance, c_sup), True)),
        "for Gaussian noise, with sigma^2 = variance",
        left="c_d",
        left_text="c_d",
        sign="=",
        when=Or(hilbert, sup),
    )
    return sheet


THEOREMS = (norm_table, noise_table)
