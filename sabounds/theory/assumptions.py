"""Assumptions 2.1 to 2.4 and 2.3', as formulas."""

from sympy import exp

from sabounds.theory.multiplicative.errata import touching
from sabounds.theory.parts import Variant
from sabounds.theory.setting import ITERATION, PAPER
from sabounds.theory.sheet import Sheet, catalogued, largest

_BOTH: tuple[Variant, ...] = ("corrected", "printed")


def _sheet() -> Sheet:
    sheet = Sheet()
    sheet.assume(ITERATION, "Fbar is the mean of F, and w_k = F(x_k, Y_k) - Fbar(x_k) is the noise.")
    return sheet


@catalogued("assumption-2.1", "Assumption 2.1: contraction", source=PAPER, variants=_BOTH)
def contraction(variant: Variant) -> Sheet:
    sheet = _sheet()
    gamma = sheet.input("gamma", "contraction factor", at_least=0, below=1)
    distance = sheet.input("distance", "|x - y|", tex=r"\|x - y\|", at_least=0)
    left = {"left": r"\|\bar F(x) - \bar F(y)\|", "left_text": "|Fbar(x) - Fbar(y)|"}
    sheet.state("contraction", gamma * distance, "for all x and y; the proofs need only y = x*", **left)
    return sheet


@catalogued("assumption-2.2", "Assumption 2.2: unbiased noise", source=PAPER, variants=_BOTH)
def unbiased(variant: Variant) -> Sheet:
    sheet = _sheet()
    left = {"left": r"E[w_k \mid \mathcal F_k]", "left_text": "E[w_k | past]"}
    sheet.state("bias", 0, "almost surely, at every step", sign="=", **left)
    return sheet


def _state_noise_size(sheet: Sheet) -> None:
    size = sheet.input("size", "|x_k|", tex=r"\|x_k\|", at_least=0)
    bound = sheet.symbols("sigma") * (1 + size)
    sheet.state("noise_size", bound, "almost surely, at every step", left=r"\|w_k\|", left_text="|w_k|")


@catalogued("assumption-2.3", "Assumption 2.3: multiplicative noise", source=PAPER, variants=_BOTH)
def multiplicative_noise(variant: Variant) -> Sheet:
    sheet = _sheet()
    sheet.input("sigma", "size of the noise", above=0)
    _state_noise_size(sheet)
    return sheet


@catalogued(
    "assumption-2.3'",
    "Assumption 2.3': Lipschitz operators",
    source=PAPER,
    variants=_BOTH,
    errata=touching(10),
)
def lipschitz_noise(variant: Variant) -> Sheet:
    sheet = _sheet()
    lipschitz = sheet.input("lipschitz", "a Lipschitz constant of every F(., y)", tex="L_c", above=0)
    offset = sheet.input("offset", "the supremum of |F(0, y)|", tex="F_0", at_least=0)
    sigma = (1 if variant == "printed" else 2) * largest(lipschitz, offset)
    sheet.define("sigma", sigma, "with it, Assumption 2.3 holds")
    _state_noise_size(sheet)
    return sheet


@catalogued("assumption-2.4", "Assumption 2.4: sub-Gaussian noise", source=PAPER, variants=_BOTH)
def sub_gaussian_noise(variant: Variant) -> Sheet:
    sheet = _sheet()
    sigma = sheet.input("sigma", "sub-Gaussian scale of the noise", tex=r"\bar\sigma", above=0)
    c_d = sheet.input("c_d", "effective dimension of the noise", above=0)
    t = sheet.input("t", "any positive number", above=0)
    dual = sheet.input(
        "dual_norm", "the dual norm of a vector v known at step k", tex=r"{\|v\|_*}", at_least=0
    )
    sheet.state(
        "direction",
        exp(t**2 * sigma**2 * dual**2 / 2),
        "Eq. (8)",
        left=r"E\left[e^{t \langle w_k, v \rangle} \mid \mathcal F_k\right]",
        left_text="E[exp(t <w_k, v>) | past]",
    )
    sheet.state(
        "norm",
        (1 - 2 * t * sigma**2) ** (-c_d / 2),
        "Eq. (9)",
        left=r"E\left[e^{t \|w_k\|^2} \mid \mathcal F_k\right]",
        left_text="E[exp(t |w_k|^2) | past]",
        when=2 * t * sigma**2 < 1,
    )
    return sheet


THEOREMS = (contraction, unbiased, multiplicative_noise, lipschitz_noise, sub_gaussian_noise)
