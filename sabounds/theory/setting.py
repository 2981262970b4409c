"""What Sections 2.1 to 2.3 share: the iteration, its assumptions and the Moreau envelope's constants."""

from collections.abc import Callable
from typing import Any

from sympy import sqrt

from sabounds.numeric.evaluate import Expression
from sabounds.theory.sheet import Sheet

PAPER = "Chen, Maguluri and Zubeldia, arXiv:2303.15740 (early version)"

ITERATION = "x_{k+1} = x_k + a_k (F(x_k, Y_k) - x_k) from a fixed x_0, and err_k = |x_k - x*|."
CONTRACTION = "Assumption 2.1: the mean operator Fbar is a gamma-contraction in |.|, with fixed point x*."
UNBIASED = "Assumption 2.2: given the past, the noise w_k = F(x_k, Y_k) - Fbar(x_k) has mean zero."
MULTIPLICATIVE = "Assumption 2.3: |w_k| <= sigma (1 + |x_k|) almost surely."
SUB_GAUSSIAN = "Assumption 2.4: given the past, w_k is sub-Gaussian with scale sigma and dimension c_d."

AT_ALL_STEPS = "with probability at least 1 - delta, for all k >= K at once"
FROM_K_TO_H = "with probability at least 1 - delta, for all k from K to H at once"
AT_ONE_STEP = "with probability at least 1 - delta, at one step k"
ERROR: dict[str, Any] = {"left": r"\|x_k - x^*\|", "left_text": "err_k"}
STEPS: dict[str, Any] = {"left": r"k_{\varepsilon,\delta}", "left_text": "the steps needed"}


def iteration() -> Sheet:
    """The inputs that describe a run and a target."""
    sheet = Sheet()
    sheet.assume(ITERATION, CONTRACTION)
    sheet.input("gamma", "contraction factor", at_least=0, below=1)
    sheet.input("alpha", "scale of the stepsize", above=0)
    sheet.input("h", "offset of the stepsize", above=0)
    sheet.input("e0", "an upper bound on |x_0 - x*|", at_least=0)
    sheet.input("k", "step", at_least=0, whole=True)
    sheet.input("K", "first step that the bound covers", at_least=0, whole=True)
    sheet.input("delta", "failure probability", above=0, below=1)
    sheet.input("eps", "accuracy", tex=r"\varepsilon", above=0)
    return sheet


def add_smoothing(sheet: Sheet) -> None:
    """The generalised Moreau envelope M, with |x|^2 / (2 u_cM^2) <= M(x) <= |x|^2 / (2 l_cM^2)."""
    sheet.assume(UNBIASED)
    gamma = sheet.symbols("gamma")
    sheet.input("L", "half the squared smoothing norm is L-smooth", at_least=1)
    l_cs = sheet.input("l_cs", "l_cs |x|_s <= |x| in the smoothing norm |.|_s", tex=r"\ell_{cs}", above=0)
    u_cs = sheet.input("u_cs", "|x| <= u_cs |x|_s", above=0)
    mu = sheet.input("mu", "parameter of the Moreau envelope; free", above=0)
    # The squares are named so that rational inputs give rational constants, and ties are decided exactly.
    lower = sheet.define("l_cM2", 1 + mu * l_cs**2, "the square of l_cM", tex=r"{\ell_{cM}^2}")
    upper = sheet.define("u_cM2", 1 + mu * u_cs**2, "the square of u_cM", tex=r"{u_{cM}^2}")
    sheet.define("l_cM", sqrt(lower), tex=r"\ell_{cM}")
    sheet.define("u_cM", sqrt(upper))
    meaning = "contraction factor in the envelope's norm"
    gamma_tilde = sheet.define("gamma_tilde", gamma * sqrt(upper / lower), meaning, tex=r"\tilde\gamma")
    sheet.require("norms", l_cs <= u_cs, "the norm constants are consistent")
    sheet.require("mu", gamma_tilde < 1, "mu is small enough to keep a contraction")


def use_own_norm(sheet: Sheet) -> None:
    """A norm that comes from an inner product is its own smoothing norm."""
    for name in ("L", "l_cs", "u_cs"):
        sheet.define(name, 1, tex=sheet.inputs[name].tex)
    del sheet.conditions["norms"], sheet.conditions["mu"]


def add_horizon(sheet: Sheet, span: Callable[[Expression], Expression]) -> Expression:
    """Evaluate at k = K, and measure the way to a horizon H on a logarithmic scale."""
    K = sheet.symbols("K")
    sheet.define("k", K, "the constants are taken at the first step")
    H = sheet.input("H", "last step that the bound covers", at_least=0, whole=True)
    sheet.conditions.pop("K", None)
    length = sheet.define("span", span(H), "set it to inf for no horizon", tex="Y")
    sheet.require("H", length >= 0, "the horizon is not before K")
    return length
