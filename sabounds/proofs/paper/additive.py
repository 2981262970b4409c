"""Appendix C, corrected: the proof of Theorem 2.3 and its corollaries, in the steps T1 to T13.

Z_k = log E exp(lambda_k M_k). A symbol K_X stands for the logarithm of the conditional mean of exp(X). The
other names are the catalogue's and those of `descent`. The constants need noise: sigma > 0.
"""

# ruff: noqa: SIM300 (capital letters are symbols here, not constants)

from collections.abc import Iterator

import sympy as sp
from sympy import Function, Product, Sum, exp, log, sqrt

from sabounds.proofs import axioms, rules
from sabounds.proofs.paper import descent
from sabounds.proofs.paper.descent import L, M, M_next, err, l_cM, l_cM2, l_cs, mu, noise, push, size, u_cM2
from sabounds.proofs.paper.workbook import Page, Workbook, at_step, names
from sabounds.proofs.proof import Proof
from sabounds.theory.catalogue import theorem

BOOK = Workbook()

alpha, h, z, k, K, e0, sigma, c_d, delta, eps = names("alpha h z k K e0 sigma c_d delta eps")
D0, D1, D2, D3, D4, D5, theta, q, u_star = names("D0 D1 D2 D3 D4 D5 theta q u_star")
c1, c2, c4, I, start, floor = names("c1 c2 c4 I_k start_k floor")  # noqa: E741
a, a_next, lam, lam_next, r, dual, t, i = names("a_k a_{k+1} lambda_k lambda_{k+1} r_k g_dual t i")
K_M, Z_k = names("K_M Z_k")

# What Condition C.1 gives for z = 1 and for z < 1 alike. The later steps need nothing else of it.
_CONSEQUENCES = (descent.gamma_tilde < 1, h >= 1, alpha / h**z <= sp.Symbol("alpha0_max"), q > 0)

# What `finite_noise` evaluates: the proof's own definitions, and the right sides of T3, T6 and T13.
LOCAL = {a: alpha / (k + h) ** z, a_next: alpha / (k + 1 + h) ** z, lam: theta / a}
LOCAL[r] = a / a_next * (1 - D1 * a / 2)
DRIFT = (1 - D1 * a + D2 * a**2) * M + a * push + L * a**2 * noise**2 / (mu * l_cs**2)
ONE_STEP = r * lam * M + D5 * a
SUPERMARTINGALE = lam * M + D5 * a


def _recursion(before: sp.Expr) -> sp.Expr:
    return r * before + D5 * a


def _exponents(page: Page, id: str) -> Iterator[Proof]:
    for op in ("=", "<"):
        yield page.after(id, f"z {op} 1").assume((z, op, 1))


@BOOK.step("C.1", "What Condition C.1 implies")
def _condition(page: Page) -> None:
    tight = theorem("prop-2.3", "tight")
    base = page.start(tight, conditions=False).assume(sigma > 0)
    base.assume(*(tight.conditions[name].relation for name in ("norms", "mu")))
    descent.norm_constants(base)
    for positive in (D0, D1, D2, D3, D4, D5, theta, u_star, c1, sp.Symbol("alpha0_max")):
        base.claim(positive > 0)
    base.claim(base.define(a, LOCAL[a]) > 0)
    base.claim(base.define(a_next, LOCAL[a_next]) > 0)
    base.claim(base.define(lam, LOCAL[lam]) > 0)
    base.claim(base.define(lam_next, theta / a_next) > 0)
    base.define(r, LOCAL[r])
    for op in ("=", "<"):
        p = page.fork(base, f"z {op} 1").assume((z, op, 1))
        p.assume(*(tight.conditions[name].relation for name in ("alpha", "h")))
        h_min, limit = names("h_min alpha0_max")
        p.claim(h >= 1, by=rules.unfold(h_min))
        root = (alpha / limit) ** (1 / z)
        large = p.claim(root <= h, by=rules.unfold(h_min))
        p.claim(_CONSEQUENCES[2], by=[large, rules.power_monotone(root, h, z)])
        if op == "=":
            p.claim(q > 0, by=rules.unfold(q))
        else:
            root = (4 * z / (D1 * alpha)) ** (1 / (1 - z))
            large = p.claim(root <= h, by=rules.unfold(h_min))
            quarter = p.claim(q >= D1 / 4, by=[large, rules.power_monotone(root, h, 1 - z), rules.unfold(q)])
            p.claim(q > 0, by=quarter)


@BOOK.step("T1", "The envelope is close to the squared norm")
def _sandwich(page: Page) -> None:
    descent.sandwich(page.after("C.1"))


@BOOK.step("T2", "The mean step points inwards")
def _inwards(page: Page) -> None:
    descent.negative_drift(page.after("T1"), D1)


@BOOK.step("T3", "The drift inequality")
def _drift(page: Page) -> None:
    p = page.after("T2")
    move, (smooth, split) = descent.smooth_step(p, a, D1)
    length = p.claim(move <= 2 * err + noise, by=split)
    square = p.chain(
        move**2, "<=", 8 * err**2 + 2 * noise**2, length, "<=", 16 * u_cM2 * M + 2 * noise**2, p["M above"]
    )
    p.claim(M_next <= DRIFT, by=[smooth, square, rules.unfold(D2)], label="T3")


@BOOK.step("T4", "The gradient's dual norm")
def _gradient(page: Page) -> None:
    p = page.after("T3").assume(dual >= 0)
    # The dual norm is <g, y> for some y of norm 1.
    y_M = sp.Symbol("y_M")
    facts = [
        axioms.envelope_gradient(dual, at=size, along=y_M),
        axioms.envelope_below(y_M, norm=1, l_cM=l_cM),
    ]
    short = p.claim(dual <= size / l_cM, by=facts)
    p.claim(dual**2 <= 2 * u_star**2 * M, by=[short, rules.unfold(u_star, M)], label="T4")


@BOOK.step("T5", "The one-step MGF bound at any t")
def _mgf(page: Page) -> None:
    p = page.after("T4").assume(t > 0, t <= D0 / a**2)
    K_push, K_noise, K_both = names("K_push K_noise K_both")
    tau = p.define("tau", 2 * t * L * a**2 / (mu * l_cs**2))
    y = p.define("y", 2 * tau * sigma**2)
    p.claim(tau > 0)
    p.chain(0, "<", y, "<=", sp.S.Half, rules.unfold(y, tau, D0))
    noise_law = theorem("assumption-2.4")
    along = log(noise_law["direction"]).subs({"t": 2 * t * a, "dual_norm": dual}, simultaneous=True)
    across = log(noise_law["norm"]).subs("t", tau)
    p.assume(K_push <= along, K_noise <= across)
    first = p.chain(
        K_push, "<=", along,
        "=", 2 * t**2 * a**2 * sigma**2 * dual**2,
        "<=", 4 * t**2 * a**2 * sigma**2 * u_star**2 * M, p["T4"],
        "=", 2 * D3 * t**2 * a**2 * M,
    )  # fmt: skip
    second = p.chain(
        K_noise, "<=", across,
        "=", -c_d * log(1 - y) / 2, rules.unfold(y),
        "<=", c_d * y, rules.log_floor(1 - y),
        "=", 2 * D4 * t * a**2, rules.unfold(y, tau, D4),
    )  # fmt: skip
    known = t * M * (1 - D1 * a + D2 * a**2)
    rest = t * a * push + tau * noise**2 / 2
    pathwise = p.claim(t * M_next <= known + rest, by=["T3", rules.unfold(tau)])
    mean = p.cite(
        axioms.expectation(K_M, of=t * M_next, known=known, rest=rest, rest_log_mgf=K_both), by=pathwise
    )
    split = axioms.cauchy_schwarz(K_both, doubled=(K_push, K_noise))
    p.claim(K_M <= _mgf_bound(t), by=[mean, split, first, second], label="T5")


def _stepsizes(page: Page, p: Proof) -> None:
    page.recall("C.1")
    p.assume(*_CONSEQUENCES)
    limit = sp.Symbol("alpha0_max")
    first = p.claim(a <= alpha / h**z, by=[rules.power_monotone(h, k + h, z), rules.unfold(a)])
    p.claim(a <= limit, by=first, label="a_k")
    p.claim(a * D1 <= 1, by=["a_k", rules.unfold(limit)], label="a D1")
    slow = rules.bernoulli_root(1 / (k + h), z)
    p.claim(a / a_next <= 1 + z / (k + h), by=[slow, rules.unfold(a, a_next)], label="ratio")


@BOOK.step("T6", "Proposition C.1: the one-step MGF bound")
def _one_step(page: Page) -> None:
    p = page.after("C.1", "lambda_{k+1} is an admissible t")
    _stepsizes(page, p)
    limit = sp.Symbol("alpha0_max")
    p.claim(lam_next <= 2 * lam, by=["ratio", rules.unfold(lam, lam_next)], label="doubling")
    entry = p.chain(
        a,
        "<=",
        limit,
        p["a_k"],
        "<=",
        mu * l_cs**2 / (l_cM2 * L * D1),
        rules.unfold(limit),
        "=",
        D0 / (2 * theta),
    )
    p.chain(lam_next, "<=", 2 * lam, p["doubling"], "<=", D0 / a**2, entry, rules.unfold(lam))
    p.claim(a * D2 <= D1 / 4, by=["a_k", rules.unfold(limit)], label="a D2")

    page.recall("T5")
    p = page.fork(p, "the bound of T5 at t = lambda_{k+1}").assume(M >= 0, K_M <= _mgf_bound(lam_next))
    noisy = p.claim(D3 * lam_next * a <= D1 / 4, by=["doubling", rules.unfold(lam, theta)])
    bracket = p.claim(1 - D1 * a + D2 * a**2 + D3 * lam_next * a**2 <= 1 - D1 * a / 2, by=[noisy, "a D2"])
    cost = p.claim(D4 * lam_next * a**2 <= D5 * a, by=["doubling", rules.unfold(lam, theta, D5)])
    p.chain(
        K_M, "<=", _mgf_bound(lam_next),
        "<=", lam_next * M * (1 - D1 * a / 2) + D5 * a, bracket, cost,
        "=", ONE_STEP, rules.unfold(r, lam, lam_next),
        label="T6",
    )  # fmt: skip


def _mgf_bound(t: sp.Expr) -> sp.Expr:
    return t * M * (1 - D1 * a + D2 * a**2 + D3 * t * a**2) + D4 * t * a**2


@BOOK.step("T7", "Lemma C.1: the recursion of Z_k")
def _log_mgf(page: Page) -> None:
    page.recall("T6")
    p = page.after("T6")
    later = rules.power_monotone(h, k + h, 1 - z)
    slow = p.claim(z / (k + h) <= (D1 / 2 - q) * a, by=[later, rules.unfold(q, a)])
    p.claim(q <= D1 / 2)
    p.claim(a / a_next <= 1 + (D1 / 2 - q) * a, by=["ratio", slow], label="slow decay")
    p.claim(r >= 0, by=["a D1", rules.unfold(r)])
    p.claim(r <= 1 - q * a, by=["slow decay", "a D1", rules.unfold(r)], label="r")
    p.claim(r <= 1, by="r", label="contracts")

    p = page.fork(p).assume(K_M <= ONE_STEP)
    Z_next, K_r = names("Z_{k+1} Z_r")
    # By the tower property Z_{k+1} is the log-MGF of K_M.
    tower = axioms.expectation(Z_next, of=K_M, known=D5 * a, rest=r * lam * M, rest_log_mgf=K_r)
    p.claim(Z_next <= _recursion(Z_k), by=[tower, axioms.jensen(K_r, factor=r, log_mgf=Z_k)])


@BOOK.step("T8", "The product of the contraction factors")
def _product(page: Page) -> None:
    page.recall("T7")
    for p in _exponents(page, "T7"):
        slope = rules.bernoulli_root(1 / (k + h), 1 - z)
        tangent = rules.log_tangent((k + 1 + h) / (k + h))
        area = p.claim(at_step(I, k + 1) - I <= a, by=[slope, tangent, rules.unfold(I, a)])
        decay = exp(-D1 * I / 2)
        shrink = rules.exp_tangent(-D1 * (at_step(I, k + 1) - I) / 2)
        one = p.claim((1 - D1 * a / 2) * decay <= at_step(decay, k + 1), by=[area, shrink], label="decay")
        factors = Product(1 - D1 * at_step(a, i) / 2, (i, 0, k - 1))
        p.claim(factors <= decay, by=[rules.induction(k), one, "a D1"])


@BOOK.step("T9", "The weighted sum of squared stepsizes")
def _weighted_sum(page: Page) -> None:
    page.recall("T7")
    p = page.after("T7")
    kept = p.claim((1 - D1 * a / 2) * a / q + a**2 <= a_next / q, by="slow decay")
    S = Function("S")
    p.assume((S(0), "=", 0)).assume((S(k + 1), "=", (1 - D1 * a / 2) * S(k) + a**2), for_all=k)
    p.claim(S(k) <= a / q, by=[rules.induction(k), kept, "a D1"])


def _log_mgf_bound(first: sp.Expr) -> sp.Expr:
    return first * at_step(a, 0) / a * exp(-D1 * I / 2) + D5 / q


def _first_log_mgf() -> sp.Expr:
    return at_step(lam, 0) * e0**2 / (2 * l_cM2)


@BOOK.step("T10", "Lemma C.2: the bound on Z_k")
def _solved_recursion(page: Page) -> None:
    page.recall("T7", "T8")
    Z, Z_0 = Function("Z"), sp.Symbol("Z_0")
    for case, op in enumerate(("=", "<")):
        p = page.after("T8", f"z {op} 1", case).assume(Z_0 >= 0)
        steady = p.claim(_recursion(D5 / q) <= D5 / q, by="r")
        decay = exp(-D1 * I / 2)
        falls = p.claim(r * decay / a <= at_step(decay, k + 1) / a_next, by=["decay", rules.unfold(r)])
        kept = p.claim(
            _recursion(_log_mgf_bound(Z_0)) <= at_step(_log_mgf_bound(Z_0), k + 1),
            by=[steady, falls, rules.unfold(a_next)],
        )
        p.assume((Z(0), "=", Z_0)).assume(Z(k + 1) <= _recursion(Z(k)), for_all=k)
        p.claim(Z(k) <= _log_mgf_bound(Z_0), by=[rules.induction(k), kept, p.claim(r >= 0)])
    p = page.after("T1", "k = 0, where Z_0 = lambda_0 M_0").assume(err <= e0)
    p.claim(at_step(lam, 0) * M <= _first_log_mgf(), by="M below")


@BOOK.step("T11", "Proposition 2.3 and Corollary 2.3.1, by Markov's inequality")
def _fixed_time(page: Page) -> None:
    page.recall("T10")
    tight, corrected = theorem("prop-2.3", "tight"), theorem("prop-2.3")
    for p in _exponents(page, "T1"):
        p.assume(*_CONSEQUENCES, Z_k <= _log_mgf_bound(_first_log_mgf()))
        tail = p.cite(axioms.markov(lam * M, log_mgf=Z_k, delta=delta))
        scale = p.claim(2 * u_cM2 / lam, "=", c1 / (k + h) ** z, by=rules.unfold(lam, a, theta, c1))
        p.chain(
            err**2, "<=", 2 * u_cM2 * M, p["M above"],
            "<=", 2 * u_cM2 / lam * (_log_mgf_bound(_first_log_mgf()) + log(1 / delta)), tail,
            "=", tight["fixed_time"], scale,
        )  # fmt: skip
        radius = sqrt(tight["fixed_time"])
        p.claim(sp.Subs(theorem("cor-2.3.1", "tight")["tail"], eps, radius), "=", delta)
    for op in ("=", "<"):
        p = page.after("C.1", f"the paper's floor is larger, for z {op} 1", case=1 if op == "=" else 2)
        p.claim(floor <= corrected["floor"])
        p.claim(floor <= corrected["floor_ville"])


@BOOK.step("T12", "Theorem 2.3, by a union bound that telescopes")
def _union(page: Page) -> None:
    p = page.after("C.1").assume(K >= 1, k >= K)
    share = delta * K / (k * (k + 1))
    p.chain(
        Sum(at_step(share, i), (i, K, k)), "=", delta * (1 - K / (k + 1)), rules.induction(k, K), "<=", delta
    )
    cost = c1 * log(1 / delta) + c4 * log((k + 1) / sqrt(K))
    p.claim(c1 * log(1 / share) <= cost, by=[rules.log_monotone(k, k + 1), rules.unfold(c4)])


@BOOK.step("T13", "The bound by Ville's inequality")
def _ville(page: Page) -> None:
    page.recall("T7", "T10")
    p = page.after("T7", "the supermartingale").assume(M >= 0, K_M <= ONE_STEP)
    elapsed = Sum(at_step(a, i), (i, 0, k - 1))
    bound = p.chain(K_M, "<=", ONE_STEP, "<=", SUPERMARTINGALE, p["contracts"])
    p.claim(K_M - D5 * at_step(elapsed, k + 1) <= lam * M - D5 * elapsed, by=bound)

    maximal = theorem("2.3", "tight")
    I_kK, G_V, Z_K, limit = names("I_kK G_V Z_K alpha0_max")
    for op, p in zip(("=", "<"), _exponents(page, "T1"), strict=True):
        p.assume(*_CONSEQUENCES, k >= K)
        if op == "=":
            p.claim(h > 1, by=p.claim(limit <= 1 / D1, by=rules.unfold(limit)))
            slope: list[object] = [rules.log_floor((k + h) / (k - 1 + h))]
        else:
            # An integral would not do: for h = 1 and K = 0 it is improper.
            slope = [rules.bernoulli_root(-1 / (k + h), 1 - z), rules.cases(k + h, 1)]
        p.define(I_kK, maximal["I_kK"])
        p.define(G_V, maximal["G_V"])
        step = sp.Subs(at_step(maximal["I_kK"], k + 1), K, k)
        one = p.claim(a <= step, by=[*slope, rules.unfold(a)])
        elapsed = p.define("A", Sum(at_step(a, i), (i, K, k - 1)))
        integral = p.claim(elapsed <= I_kK, by=[rules.induction(k, K), one])
        first = p.define(Z_K, at_step(_log_mgf_bound(_first_log_mgf()), K))
        tail = p.cite(axioms.ville(lam * M - D5 * elapsed, log_start=first, delta=delta))
        exponent = first + log(1 / delta) + D5 * I_kK
        p.chain(
            err**2, "<=", 2 * u_cM2 * M, p["M above"],
            "<=", 2 * u_cM2 / lam * exponent, p.claim(lam * M <= exponent, by=[tail, integral]),
            "=", maximal["ville"],
        )  # fmt: skip
