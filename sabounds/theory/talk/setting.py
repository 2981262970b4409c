"""What the talk's theorems share: the iteration under Markov noise, the smooth norm, and Lemma 2."""

from typing import Any

from sympy import And, E, Eq, LambertW, exp, log

from sabounds.numeric.evaluate import Expression
from sabounds.theory.setting import iteration
from sabounds.theory.sheet import Sheet, cases

TALK = "Maguluri and Chen, Finite-sample guarantees of contractive stochastic approximation (a talk)"
PSEUDO_CONTRACTION = "A pseudo-contraction is enough: |Fbar(x) - x*| <= gamma |x - x*| for all x."

MEAN_SQUARE: dict[str, Any] = {"left": r"E\,\|x_k - x^*\|^2", "left_text": "E err_k^2"}
STEPS: dict[str, Any] = {"left": r"k_\varepsilon", "left_text": "the steps needed"}


def equal(left: Expression, right: int) -> Expression:
    return Eq(left, right, evaluate=False)


def add_smooth_norm(sheet: Sheet) -> None:
    sheet.assume("A smooth norm |.|_s has |x + v|_s^2 <= |x|_s^2 + 2 <g(x), v> + S |v|^2.")
    lower = sheet.input("l", "l |x|_s <= |x|; 1 in l2", tex=r"\ell", above=0)
    upper = sheet.input("u", "|x| <= u |x|_s; 1 in l2", above=0)
    sheet.input("S", "smoothness; 1 in l2", above=0)
    c = sheet.define("c", 1 - sheet.symbols("gamma") * upper / lower, "the gap in the smooth norm")
    sheet.require("norms", lower <= upper, "the norm constants are consistent")
    sheet.require("c", c > 0, "the smooth norm is close enough to keep a contraction")


def markov_iteration() -> Sheet:
    sheet = iteration()
    sheet.assumptions = (
        "x_{k+1} = x_k + a_k U_k with U_k = F(x_k, Y_k) + w_k - x_k, from a fixed x_0; err_k = |x_k - x*|.",
        "Y_k is a finite ergodic Markov chain from any start, Fbar is the stationary mean of F, and w_k has "
        "mean zero given the past.",
        PSEUDO_CONTRACTION,
    )
    add_smooth_norm(sheet)
    alpha, h, k = sheet.symbols("alpha h k")
    xi = sheet.input("xi", "a_k = alpha / (k + h)^xi", at_least=0, at_most=1)
    sheet.input("d0", "U_k is at most d0 + d1 err_k, in the moment that is bounded", at_least=0)
    sheet.input("d1", "see d0", at_least=0)
    sheet.define("a_k", alpha / (k + h) ** xi, "the stepsize")
    first = sheet.define("a_0", alpha / h**xi, "the first stepsize")
    sheet.require("a_0", first <= 1, "no stepsize exceeds 1")
    return sheet


def step_integral(sheet: Sheet, begin: Expression, end: Expression) -> Expression:
    """The integral of alpha / t^xi."""
    alpha, xi = sheet.symbols("alpha xi")
    power = alpha * (end ** (1 - xi) - begin ** (1 - xi)) / (1 - xi)
    return cases((power, xi < 1), (alpha * log(end / begin), True))


def solve_recursion(sheet: Sheet, offset: Expression) -> Expression:
    """Lemma 2: V_k, if V_{j+1} <= (1 - c2 a_j) V_j + c3 a_j^2 from V_0 at the step where j + h = offset."""
    alpha, h, xi, k, a_k, c2, c3, V_0 = sheet.symbols("alpha h xi k a_k c2 c3 V_0")
    time = k + h
    b = sheet.define("b", c2 * alpha, "for xi = 1, the power of k at which the start is forgotten")
    kappa = sheet.define("kappa", xi / (alpha * offset ** (1 - xi)), "a_k - a_{k+1} <= kappa a_k^2")
    J = sheet.define("J", (1 + 1 / offset) ** 2 * c3 * alpha**2, when=And(equal(xi, 1), b <= 1))
    sheet.require("kappa", cases((kappa, xi < 1), (0, True)) < c2, "for xi < 1, the steps fall slowly enough")
    start = cases(
        ((1 - b) ** (time - offset), equal(xi, 0)),
        (exp(-c2 * step_integral(sheet, offset, time)), xi < 1),
        ((offset / time) ** b, True),
    )
    noise = cases(
        (c3 * a_k / (c2 - kappa), kappa < c2),
        (J * log(time / offset) / time, equal(b, 1)),
        (J * (offset ** (b - 1) - time ** (b - 1)) / ((1 - b) * time**b), True),
    )
    fading = sheet.define("fading", start, "what is left of the start", tex=r"\Pi_k")
    floor = sheet.define("noise_part", noise, "what the noise adds", tex="N_k")
    return sheet.define("V_k", V_0 * fading + floor, "a bound on the square in the smooth norm")


def last_root(
    sheet: Sheet, start: Expression, slope: Expression, target: Expression, **details: Any
) -> Expression:
    """The x >= 1 from which on (start + slope log x) / x <= target."""
    w = sheet.define("w", cases((-target / slope * exp(-start / slope), slope > 0), (0, True)), **details)
    root = cases(
        (start / target, equal(slope, 0)),
        (-slope / target * LambertW(w, -1, evaluate=False), w > -1 / E),
        (1, True),
    )
    return sheet.define("x", root, "by the lower branch of Lambert's W", **details)
