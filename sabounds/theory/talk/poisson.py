"""Any moment in closed form, without the talk's factor log k: Theorem 2 of docs/proofs/mean-square.md."""

from sympy import And, Or, ceiling, log, sqrt

from sabounds.theory.parts import Variant
from sabounds.theory.sheet import Sheet, cases, catalogued, largest, least
from sabounds.theory.talk.setting import STEPS, equal, last_root, markov_iteration, solve_recursion


@catalogued(
    "talk-moments",
    "Any moment under Markov noise, by the Poisson equation",
    source="docs/proofs/mean-square.md",
)
def any_moment(variant: Variant) -> Sheet:
    sheet = markov_iteration()
    sheet.assume(
        "H solves the Poisson equation H - P H = F - Fbar; it is 0 for independent samples.",
        "m_k = w_k + H(x_k, Y_{k+1}) - P H(x_k, Y_k) is the martingale increment.",
    )
    gamma, alpha, h, xi, e0, a_0, a_k = sheet.symbols("gamma alpha h xi e0 a_0 a_k")
    lower, upper, S, c, d0, d1 = sheet.symbols("l u S c d0 d1")
    p = sheet.input("p", "order of the moment", at_least=2)
    h0 = sheet.input("h0", "|H(x*, y)| <= h0 for all y", at_least=0)
    h1 = sheet.input("h1", "H(., y) is h1-Lipschitz", at_least=0)
    m0 = sheet.input("m0", "m_k is at most m0 + m1 err_k in L^p", at_least=0)
    m1 = sheet.input("m1", "see m0", at_least=0)
    c2 = sheet.input("c2", "the rate of forgetting; free, and c gives the talk's", above=0)
    sheet.require("h1", a_0 * h1 < 1, "the first stepsize is small against the mixing time")

    root = sqrt(sheet.define("C_p", S + (p - 2) / lower**2))
    E0, E1 = sheet.define("E0", a_0 * h0 / (1 - a_0 * h1)), sheet.define("E1", upper / (1 - a_0 * h1))
    weight = 1 + gamma + xi / (alpha * h ** (1 - xi))
    r0 = sheet.define("r0", (weight * (h0 + h1 * E0) + h1 * (d0 + d1 * E0)) / lower)
    r1 = sheet.define("r1", (weight + d1) * h1 * E1 / lower)
    t0, t1 = (
        sheet.define("t0", root * (m0 + m1 * E0) + a_0 * r0),
        sheet.define("t1", root * m1 * E1 + a_0 * r1),
    )
    gap = sheet.define("gap", 2 * c - c2 - a_0 * (c**2 + t1**2 + 2 * r1))
    sheet.require("gap", gap > 0, "the first stepsize is small against the multiplicative noise")
    sheet.define("c3", t0**2 + a_0 * (t0 * t1 + r0) ** 2 / gap)
    sheet.define("V_0", ((e0 + a_0 * (h0 + h1 * e0)) / lower) ** 2)
    V_k = solve_recursion(sheet, h)
    left = {"left": r"\left(E\,\|x_k - x^*\|^p\right)^{1/p}", "left_text": "(E err_k^p)^(1/p)"}
    sheet.state("moment", (upper * sqrt(V_k) + a_k * h0) / (1 - a_k * h1), "at one step k", **left)
    _state_steps(sheet)
    return sheet


def _state_steps(sheet: Sheet) -> None:
    alpha, h, xi, eps, a_0, upper, h0, h1 = sheet.symbols("alpha h xi eps a_0 u h0 h1")
    b, kappa, J, c2, c3, V_0 = sheet.symbols("b kappa J c2 c3 V_0")
    pull = h0 + eps * h1
    shift = sheet.define("shift", least(a_0 * pull, eps / 2), "the part of eps left for a_k H")
    target = sheet.define("V_eps", ((eps - shift) / upper) ** 2, "the V_k to reach", tex=r"V_\varepsilon")
    room = sheet.define(
        "room", target - c3 * alpha / c2, "what a constant stepsize leaves", when=equal(xi, 0)
    )
    x = last_root(sheet, V_0, J / h, target, when=And(equal(xi, 1), equal(b, 1)))
    folds = log(largest(1, 2 * V_0 / target))
    quiet = (2 * c3 * alpha / ((c2 - kappa) * target)) ** (1 / xi)
    time = cases(
        (largest(quiet, (h ** (1 - xi) + (1 - xi) * folds / b) ** (1 / (1 - xi))), xi < 1),
        (largest(quiet, h * (2 * V_0 / target) ** (1 / b)), b > 1),
        (h * x, equal(b, 1)),
        (h * ((V_0 + J / (h * (1 - b))) / target) ** (1 / b), True),
    )
    steps = cases(
        (log(largest(1, V_0 / room)) / -log(1 - b), equal(xi, 0)),
        (largest(h, time, (2 * alpha * pull / eps) ** (1 / xi)) - h, True),
    )
    reachable = Or(xi > 0, And(room > 0, 2 * alpha * pull <= eps))
    meaning = "from this step on, the bound is at most eps"
    sheet.state("sufficient_steps", ceiling(steps, evaluate=False), meaning, when=reachable, **STEPS)
