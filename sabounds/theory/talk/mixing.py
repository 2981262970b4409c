"""The talk's mean-square theorems: Theorem 4 of docs/proofs/mean-square.md."""

from sympy import And, Rational, ceiling, exp, log

from sabounds.numeric.evaluate import Expression
from sabounds.theory.parts import Variant
from sabounds.theory.sheet import Sheet, cases, catalogued, largest, least
from sabounds.theory.talk.setting import (
    MEAN_SQUARE,
    STEPS,
    TALK,
    equal,
    last_root,
    markov_iteration,
    solve_recursion,
    step_integral,
)

_SOURCE = f"{TALK}; the constants are ours"


def _constants(theta: int) -> Sheet:
    """`theta` bounds the ratio of the stepsizes at the two ends of a mixing time."""
    sheet = markov_iteration()
    sheet.assume("After t steps the chain is within C rho^t of its stationary law in total variation.")
    alpha, h, xi, k, K, e0, a_0, a_k = sheet.symbols("alpha h xi k K e0 a_0 a_k")
    lower, upper, S, c, d0, d1 = sheet.symbols("l u S c d0 d1")
    C, rho = sheet.input("C", "mixing constant", above=0), sheet.input("rho", "mixing rate", above=0, below=1)
    n0 = sheet.input("n0", "|F(x*, y) - x*| <= n0 for all y", at_least=0)
    n1 = sheet.input("n1", "F(., y) - Fbar is n1-Lipschitz", at_least=0)
    g1 = sheet.input("g1", "F + w - x* is at most d0 + g1 err_k in mean square", at_least=0)
    A, B = sheet.define("A", largest(1, d1, n1)), sheet.define("B", largest(d0, n0))
    smooth = sheet.define("S_prime", largest(S, 1 / lower**2), tex="{S'}")
    speed = sheet.define("lam", -log(rho), tex=r"\lambda")

    def mixing_time(rate: Expression) -> Expression:
        return largest(1, 1 / speed, 1 + log(C / rate) / speed)

    a_K = sheet.define("a_K", alpha / (K + h) ** xi)
    tau_K = sheet.define("tau_K", mixing_time(a_K), "at least the time to mix within a_K")
    tau_k = sheet.define("tau_k", mixing_time(a_k), "at least the time to mix within a_k")
    total = sheet.define("s_K", a_0 + step_integral(sheet, h, K - 1 + h), "at least a_0 + ... + a_{K-1}")
    shift = d0 / (g1 - 1)
    grown = cases(((e0 + shift) * exp((g1 - 1) * total) - shift, g1 > 1), (e0 + d0 * total, True))
    sheet.define("V_0", (sheet.define("E_K", grown, "the error at step K, at worst") / lower) ** 2)
    sheet.define("c2", c, "at least (1 - gamma)/2 for a suitable smooth norm")
    sheet.define("c3", 29 * theta * smooth * B**2 * tau_k)
    limit = least(1 / (4 * A), c / (29 * smooth * upper**2 * A**2))
    sheet.require("K", tau_K <= K, "a mixing time has passed at step K")
    sheet.require("k", k >= K, "the bound starts at step K")
    sheet.require("alpha", theta * tau_K * a_K <= limit, "the iterate moves little within a mixing time")
    solve_recursion(sheet, K + h)
    return sheet


def _state_mean_square(sheet: Sheet) -> None:
    upper, V_k = sheet.symbols("u V_k")
    sheet.state("mean_square", upper**2 * V_k, "at one step k", **MEAN_SQUARE)


@catalogued("talk-constant", "Mean square under Markov noise, at a constant stepsize", source=_SOURCE)
def constant_step(variant: Variant) -> Sheet:
    sheet = _constants(theta=1)
    sheet.define("xi", 0)
    sheet.define("h", 1)
    for name in ("a_0", "a_K", "a_k"):
        sheet.define(name, sheet.symbols("alpha"))
    K = sheet.define("K", ceiling(sheet.symbols("tau_K"), evaluate=False), "the first step of the bound")
    del sheet.conditions["K"]
    _state_mean_square(sheet)
    upper, eps, b, V_0, floor = sheet.symbols("u eps b V_0 noise_part")
    room = sheet.define("room", (eps / upper) ** 2 - floor, "positive if the noise floor is below eps")
    steps = K + ceiling(log(largest(1, V_0 / room)) / -log(1 - b), evaluate=False)
    sheet.state(
        "sufficient_steps", steps, "from this step on, the bound is at most eps^2", when=room > 0, **STEPS
    )
    meaning = "as eps tends to 0, with alpha of order eps^2 / log(1/eps)"
    sheet.state("order_in_eps", log(1 / eps) ** 2 / eps**2, meaning, sign="~", **STEPS)
    return sheet


def _falling() -> Sheet:
    sheet = _constants(theta=2)
    sheet.input("xi", "a_k = alpha / (k + h)^xi", above=0, at_most=1)
    K, h, tau_K = sheet.symbols("K h tau_K")
    sheet.require("h", K + h >= 2 * tau_K, "the stepsize at most halves within a mixing time")
    return sheet


def _state_steps(sheet: Sheet) -> None:
    alpha, h, xi, K, eps, upper, b, V_0 = sheet.symbols("alpha h xi K eps u b V_0")
    smooth, B, tau_K, speed = sheet.symbols("S_prime B tau_K lam")
    fast = And(equal(xi, 1), b > 1)
    weight = sheet.define("G", 58 * smooth * B**2 * alpha**2 / ((b - 1) * (K + h)), when=fast)
    x = last_root(sheet, V_0 + weight * tau_K, weight / speed, (eps / upper) ** 2, when=fast)
    steps = largest(K, ceiling((K + h) * x - h, evaluate=False))
    sheet.state(
        "sufficient_steps", steps, "from this step on, the bound is at most eps^2", when=fast, **STEPS
    )


@catalogued(
    "talk-falling",
    "Mean square under Markov noise, at stepsizes alpha / (k + h)^xi",
    source=_SOURCE,
    aliases=("talk-diminishing",),
)
def falling_step(variant: Variant) -> Sheet:
    sheet = _falling()
    _state_mean_square(sheet)
    xi, k, b, eps = sheet.symbols("xi k b eps")
    regimes = (xi < 1, b < 1, equal(b, 1), True)
    rates = (log(k) / k**xi, log(k) / k**b, log(k) ** 2 / k, log(k) / k)
    meaning = "the bound's order as k grows"
    sheet.state("order_in_k", cases(*zip(rates, regimes, strict=True)), meaning, sign="~", **MEAN_SQUARE)
    _state_steps(sheet)
    usual = log(1 / eps) / eps**2
    orders = (usual ** (1 / xi), usual ** (1 / b), usual * log(1 / eps), usual)
    sheet.state(
        "order_in_eps", cases(*zip(orders, regimes, strict=True)), "as eps tends to 0", sign="~", **STEPS
    )
    return sheet


@catalogued("talk-sup", "Mean square in the sup norm: log d / (1 - gamma)^3", source=_SOURCE)
def sup_norm(variant: Variant) -> Sheet:
    sheet = _falling()
    sheet.assume("|.| is the sup norm on R^d, and |.|_s is the l_q norm.")
    gamma, h, k, eps, c, B, tau_k, V_0, fading = sheet.symbols("gamma h k eps c B tau_k V_0 fading")
    d = sheet.input("d", "dimension", at_least=1, whole=True)
    raised = sheet.define("gamma_bar", largest(gamma, Rational(1, 2)), tex=r"\bar\gamma")
    q = sheet.define("q", largest(2, log(d) / log((1 + raised) / (2 * raised))))
    sheet.define("l", d ** (-1 / q), tex=r"\ell")
    sheet.define("u", 1)
    sheet.define("S", (q - 1) * d ** (2 / q))
    sheet.define("xi", 1)
    sheet.define("alpha", 2 / c, "so that b = 2")
    del sheet.conditions["norms"], sheet.conditions["c"]
    sheet.define("b", 2)
    sheet.define("kappa", c / 2)
    _state_mean_square(sheet)
    scaling = 4176 * B**2 * (1 - raised + log(d)) / (1 - raised) ** 3
    scaling = sheet.define("c6", scaling, "the talk's factor log d / (1 - gamma)^3, with its constant")
    sheet.state("scaling", V_0 * fading + scaling * tau_k / (k + h), "a simpler, larger bound", **MEAN_SQUARE)
    _state_steps(sheet)
    order = log(d) * log(1 / eps) / ((1 - gamma) ** 3 * eps**2)
    sheet.state("order", order, "as eps tends to 0, for d >= 2", sign="~", **STEPS)
    return sheet
