"""Appendices D and E.1, corrected: the constants of linear SA and of linear TD, in the steps L1 to L4.

A name that ends in _2 is an l2 norm, and one that ends in _P is a P-norm.
"""

import sympy as sp
from sympy import sqrt

from sabounds.proofs import axioms, rules
from sabounds.proofs.paper.workbook import Page, Workbook, names
from sabounds.theory.catalogue import theorem

BOOK = Workbook()

beta, gamma, sigma, p_min, p_max, lambda_max = names("beta gamma sigma p_min p_max lambda_max")
A_max, b_max, x_2, x_P = names("A_max b_max x_2 x_P")

_RAYLEIGH = "Rayleigh's quotient"
_LYAPUNOV = "the Lyapunov equation"
_OPERATOR_NORM = "the operator norm"


@BOOK.step("L1", "Linear SA contracts in the P-norm")
def _contraction(page: Page) -> None:
    p = page.start(theorem("2.4"), conditions=False)
    image, turned = names("image_square Ax_P")  # |(I + beta Abar) x|_P^2 and |Abar x|_P
    p.assume(x_2 > 0, x_P > 0, image >= 0, turned >= 0)
    p.claim(beta > 0)
    square = p.cite(_LYAPUNOV, image, "=", x_P**2 - beta * x_2**2 + beta**2 * turned**2)
    short = p.cite(_RAYLEIGH, turned**2 <= lambda_max * x_2**2)
    wide = p.cite(_RAYLEIGH, x_P**2 <= p_max * x_2**2)
    factor = 1 - beta / (2 * p_max)
    shrunk = p.chain(
        image, "<=", x_P**2 - beta * x_2**2 / 2, square, short, rules.unfold(beta),
        "<=", factor * x_P**2, wide,
    )  # fmt: skip
    p.claim(factor >= 0, by=shrunk)
    p.claim(sqrt(image) <= gamma * x_P, by=shrunk)
    p.claim(gamma < 1)


@BOOK.step("L2", "The size of its noise in the P-norm")
def _noise(page: Page) -> None:
    p = page.start(theorem("2.4"), conditions=False)
    noise_2, noise_P, turned = names("noise_2 noise_P Ax_2")
    p.assume(x_2 >= 0, x_P >= 0, noise_2 >= 0)
    p.claim(beta > 0)
    # The noise is beta (A(y) x - Abar x - b(y) + bbar). `turned` is the longer of A(y) x and Abar x.
    split = p.cite(axioms.triangle(noise_2, (2 * beta, turned), (2 * beta, b_max)))
    bounded = p.cite(_OPERATOR_NORM, turned <= A_max * x_2)
    narrow = p.cite(_RAYLEIGH, sqrt(p_min) * x_2 <= x_P)
    wide = p.cite(_RAYLEIGH, noise_P <= sqrt(p_max) * noise_2)
    scale = 2 * beta * sqrt(p_max)
    p.chain(
        noise_P, "<=", scale * (A_max * x_2 + b_max), wide, split, bounded,
        "<=", scale * (A_max * x_P / sqrt(p_min) + b_max), narrow,
        "<=", sigma * (1 + x_P), rules.unfold(sigma),
    )  # fmt: skip
    p.claim(x_2**2 <= x_P**2 / p_min, by=narrow)


@BOOK.step("L3", "The least sigma of an affine noise Bx - v is max(|B|, |v|)")
def _least_noise(page: Page) -> None:
    B, v, x, noise, Bx, less = names("B v x noise Bx sigma")
    base = page.start().assume(B >= 0, v >= 0, x >= 0)
    split = base.cite(axioms.triangle(noise, (1, Bx), (1, v)))
    bounded = base.cite(_OPERATOR_NORM, Bx <= B * x)
    base.claim(noise <= sp.Max(B, v) * (1 + x), by=[split, bounded])

    # At x = 0 the noise is |v|, so only a sigma below |B| remains to be excluded.
    p = page.start(title="far out along the direction that B stretches most").assume(
        v >= 0, less >= 0, less < B
    )
    far = p.define("x", (less + v + 1) / (B - less))
    p.claim(far > 0)
    split = p.cite(axioms.triangle(B * far, (1, noise), (1, v)))
    p.claim(noise > less * (1 + far), by=split)


@BOOK.step("L4", "Linear TD: Abar is Hurwitz, and the eigenvalues of P")
def _temporal_difference(page: Page) -> None:
    p = page.start(theorem("3.2"), conditions=False)
    g, omega, phi_max, phi, phi_next, difference = names("discount omega phi_max phi phi_next difference")
    p.assume(phi >= 0, phi <= phi_max, phi_next <= phi_max, difference >= 0)
    split = p.cite(axioms.triangle(difference, (g, phi_next), (1, phi)))
    p.claim(phi * difference <= A_max, by=split)

    # For a unit vector x: V = phi(s)'x, V' = phi(s')'x, and `form` is x'(Abar + Abar')x.
    own, following, cross, eigenvalue = names("EV2 EV2_next EVV_next p")
    form = p.define("form", 2 * (g * cross - own))
    mixed = p.cite("the Cauchy-Schwarz inequality", cross <= (own + following) / 2)
    steady = p.cite("stationarity", following <= own)
    spread = p.cite(_RAYLEIGH, own >= omega)
    negative = p.chain(form, "<=", -2 * (1 - g) * own, mixed, steady, "<=", -2 * (1 - g) * omega, spread)
    solved = p.cite(_LYAPUNOV, eigenvalue * form, "=", -1)  # If x is an eigenvector of P.
    bounded = p.cite(_OPERATOR_NORM, form >= -2 * A_max)
    p.claim(eigenvalue <= p_max, by=[negative, solved, rules.unfold(p_max)])
    p.claim(eigenvalue >= p_min, by=[negative, solved, bounded, rules.unfold(p_min)])
