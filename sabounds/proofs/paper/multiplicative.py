"""Appendix A, corrected: the proof of Theorem 2.1 and its corollaries, in the steps S1 to S15.

T_k is any non-decreasing sequence with T_0 >= e0^2, and E_k the event that err_t^2 <= T_t for all t <= k.
V_k is lambda_k M_k on E_k and 0 off it, and Z_k = log E exp(V_k). A symbol K_X stands for the logarithm of
the conditional mean of exp(X). The other names are the catalogue's and those of `descent`.
"""

# ruff: noqa: SIM300 (capital letters are symbols here, not constants)

from collections.abc import Iterator

import sympy as sp
from sympy import E, Function, Product, Rational, Sum, exp, log

from sabounds.proofs import axioms, rules
from sabounds.proofs.paper import descent
from sabounds.proofs.paper.descent import M, M_next, err, image, l_cM, l_cM2, noise, push, size, u_cM2
from sabounds.proofs.paper.workbook import Page, Workbook, at_step, names
from sabounds.proofs.proof import Proof
from sabounds.theory.catalogue import theorem

BOOK = Workbook()

alpha, h, k, K, e0, sigma, xstar, delta, s, a, ell = names("alpha h k K e0 sigma xstar delta s a_k ell_k")
D, Dbar, D0, D1, D2, D3, D4, theta, X, b, q, m = names("D Dbar D0 D1 D2 D3 D4 theta X b q m")
c2, c3, c4, G_0, G_K, ell_kK = names("c2 c3 c4 G_0 G_K ell_kK")
a_next, T, T_next, lam, lam_next, rho = names("a_{k+1} T_k T_{k+1} lambda_k lambda_{k+1} rho_k")
V, V_next, K_V, K_push, t, T3, norm_x, i = names("V_k V_{k+1} K_V K_push t T_3 norm_x i")
B, gain = names("B_k gain")

# What `finite_noise` evaluates: the proof's own definitions, and the right sides of S3, S7 and S11.
LOCAL = {lam: theta / (a * T), rho: exp(-q / (k + h)), V: lam * M}
DRIFT = (1 - a * D0) * M + a * push + a**2 * (D2 * M + b * s**2)
ONE_STEP = rho * V + 2 * a**2 * lam * b * s**2
SUPERMARTINGALE = V + D3 * a


def _assume_noise(proof: Proof) -> None:
    proof.assume(norm_x >= 0, noise <= theorem("assumption-2.3")["noise_size"].subs("size", norm_x))
    far = proof.cite(axioms.triangle(norm_x, (1, err), (1, xstar)))
    proof.claim(noise <= sigma * (s + err), by=far, label="noise")


@BOOK.step("A.1", "What Condition A.1 implies")
def _condition(page: Page) -> None:
    p = page.start(theorem("cor-2.1.1"), free=["c5"])
    descent.norm_constants(p)
    for positive in (D0, D1, s, D4, theta, X, b, q, a):
        p.claim(positive > 0)
    p.claim(D0 <= 2)
    p.claim(D2 > 8)
    for positive in (D3, c2, c3, c4):
        p.claim(positive > 0)
    p.claim(alpha / h <= D0 / (4 * D2), by=rules.unfold(sp.Symbol("h_min")), label="first step")
    p.claim(alpha > 1)
    p.claim(h > 16 * alpha, by="first step", label="offset")
    p.claim(h > 16, by="offset")
    p.claim(q < h / 16, by="offset", label="q")
    p.claim(a <= alpha / h, label="a_k")
    p.claim(a < Rational(1, 16), by=["a_k", "offset"])
    p.claim(ell >= 0)
    p.define(a_next, at_step(a, k + 1))
    p.define(rho, LOCAL[rho])
    p.claim(a_next > 0)
    p.claim(rho > 0)


@BOOK.step("S1", "One step of the worst path")
def _worst_step(page: Page) -> None:
    p = page.start(theorem("prop-2.1"))
    descent.assume_contraction(p)
    _assume_noise(p)
    p.chain(0, "<", a, "<=", 1)
    after = sp.Symbol("err_{k+1}")
    split = p.cite(axioms.triangle(after, (1 - a, err), (a, image), (a, noise)))
    p.claim(after <= (1 + D * a) * err + a * sigma * s, by=[split, "noise"])


@BOOK.step("S2", "B_k solves that recursion, and grows with D")
def _worst_path(page: Page) -> None:
    worst = theorem("prop-2.1")
    B_next = sp.Symbol("B_{k+1}")
    for op in (">", "=", "<"):
        p = page.start(worst, f"D {op} 0").assume((D, op, 0))
        p.claim(s > 0)
        p.chain(0, "<", a, "<=", 1)
        p.claim(1 + D * a >= 0)
        p.define(B, worst["worst_case"])
        p.define(B_next, at_step(B, k + 1))
        gain = p.claim(alpha * (at_step(ell, k + 1) - ell) >= a, by=rules.log_floor((k + h) / (k - 1 + h)))
        hints = [gain]
        if op == ">":
            before, after = exp(alpha * D * ell), exp(alpha * D * at_step(ell, k + 1))
            tangent = rules.exp_tangent(alpha * D * (at_step(ell, k + 1) - ell))
            grown = p.claim((1 + D * a) * before <= after, by=[gain, tangent])
            shift = sigma * s / D
            hints = [p.claim((1 + D * a) * before * (e0 + shift) <= after * (e0 + shift), by=grown)]
        p.claim((1 + D * a) * B + a * sigma * s <= B_next, by=[*hints, rules.unfold(B, B_next)])
        p.claim(at_step(B, 0) >= e0)

    p = page.after("A.1", "D > 0, raised to Dbar").assume(D > 0)
    raised = p.claim(Dbar >= D)
    p.claim(Dbar > 0, by=raised)
    low, high = exp(alpha * D * ell), exp(alpha * Dbar * ell)
    grows = p.claim(low <= high, by=raised)
    chord = p.claim((low - 1) / D <= (high - 1) / Dbar, by=rules.exp_chord(alpha * Dbar * ell, D / Dbar))
    p.claim(worst["worst_case"] <= theorem("bootstrap")["B_k"], by=[grows, chord])


@BOOK.step("S3", "The drift inequality")
def _drift(page: Page) -> None:
    p = page.after("A.1")
    descent.sandwich(p)
    descent.negative_drift(p, D0)
    _assume_noise(p)
    move, (smooth, split) = descent.smooth_step(p, a, D0)
    length = p.claim(move <= (2 + sigma) * err + sigma * s, by=[split, "noise"])
    square = p.chain(
        move**2, "<=", 2 * (2 + sigma) ** 2 * err**2 + 2 * sigma**2 * s**2, length,
        "<=", 4 * (2 + sigma) ** 2 * u_cM2 * M + 2 * sigma**2 * s**2, p["M above"],
    )  # fmt: skip
    p.claim(M_next <= DRIFT, by=[smooth, square, rules.unfold(D2, b)], label="S3")


@BOOK.step("S4", "The noise's conditional MGF on E_k")
def _noise_mgf(page: Page) -> None:
    p = page.after("S3").assume(T >= e0**2, err**2 <= T, t > 0)
    noise_M = sp.Symbol("noise_M")
    reach = p.define("R", size * sigma * (s + err) / l_cM)
    smaller = p.cite(axioms.envelope_below(noise_M, norm=noise, l_cM=l_cM))
    aligned = p.cite(axioms.envelope_gradient(push, at=size, along=noise_M))
    bounded = p.claim(sp.Abs(push) <= reach, by=[smaller, aligned, "noise"])
    mgf = p.cite(axioms.hoeffding(K_push, of=t * push, bound=t * reach), by=bounded)
    square = p.claim((s + err) ** 2 <= 2 * (s**2 + T))
    p.chain(
        K_push, "<=", t**2 * reach**2 / 2, mgf,
        "=", t**2 * D1 * (s + err) ** 2 * M / 4,
        "<=", t**2 * D1 * (s**2 + T) * M, square,
        label="S4",
    )  # fmt: skip


@BOOK.step("S5", "The stepsize is small enough")
def _small_steps(page: Page) -> None:
    p = page.after("S4").assume(T_next >= T)
    p.claim(T > 0)
    p.claim(T_next > 0)
    p.define(lam, LOCAL[lam])
    p.define(lam_next, theta / (a_next * T_next))
    p.claim(lam > 0)
    p.claim(lam_next > 0)
    p.claim(a / a_next <= 2, label="ratio")
    p.claim(a * D2 <= D0 / 4, by=["a_k", "first step"], label="S5 drift")
    p.claim(lam_next / lam <= a / a_next, label="lambda ratio")
    p.claim(lam_next <= 2 * lam, by=["ratio", "lambda ratio"], label="doubling")
    p.claim(s**2 <= D4 * T, label="D4")
    p.chain(
        a * lam_next * D1 * (s**2 + T), "<=", 2 * a * lam * D1 * (s**2 + T), p["doubling"],
        "<=", 2 * theta * D1 * (1 + D4), p["D4"], rules.unfold(lam),
        "=", D0 / 4,
        label="S5 noise",
    )  # fmt: skip


@BOOK.step("S6", "The factor T3 is a contraction")
def _contraction(page: Page) -> None:
    p = page.after("S5")
    bracket = p.define("beta_k", 1 - a * D0 + a**2 * lam_next * D1 * (s**2 + T) + a**2 * D2)
    p.define(T3, lam_next / lam * bracket)
    p.claim(a * D0 < 1)
    p.claim(bracket >= 0)
    half = p.claim(bracket <= 1 - a * D0 / 2, by=["S5 drift", "S5 noise", rules.unfold(bracket)])
    p.claim(T3 >= 0)
    p.chain(
        T3, "<=", a / a_next * (1 - a * D0 / 2), half, p["lambda ratio"], rules.unfold(T3),
        "<=", 1 - q / (k + h), rules.unfold(a, a_next, q),
        "<=", rho, rules.exp_tangent(-q / (k + h)), rules.unfold(rho),
        label="S6",
    )  # fmt: skip
    p.claim(rho < 1)


@BOOK.step("S7", "Proposition A.1: the one-step MGF bound")
def _one_step(page: Page) -> None:
    p = page.after("S6", "on E_k").assume((t, "=", a * lam_next), V_next <= lam_next * M_next)
    p.define(V, LOCAL[V])
    known = lam_next * ((1 - a * D0) * M + a**2 * (D2 * M + b * s**2))
    pathwise = p.chain(V_next, "<=", lam_next * M_next, "<=", known + t * push, p["S3"])
    mean = p.cite(
        axioms.expectation(K_V, of=V_next, known=known, rest=t * push, rest_log_mgf=K_push), by=pathwise
    )
    p.claim(V >= 0)
    p.chain(
        K_V, "<=", known + t**2 * D1 * (s**2 + T) * M, mean, p["S4"],
        "=", T3 * V + a**2 * lam_next * b * s**2, rules.unfold(T3, V, sp.Symbol("beta_k")),
        "<=", ONE_STEP, p["S6"], p["doubling"],
        label="S7",
    )  # fmt: skip
    off = page.after("A.1", "off E_k, where V_k = V_{k+1} = 0").assume(T >= e0**2)
    off.claim(0, "<=", 2 * a**2 * LOCAL[lam] * b * s**2)


def _recursion(before: sp.Expr) -> sp.Expr:
    return rho * before + 2 * a * theta * b * D4


@BOOK.step("S8", "Lemma A.2: the recursion of Z_k")
def _log_mgf(page: Page) -> None:
    p = page.after("S7")
    Z, Z_next, K_rho = names("Z_k Z_{k+1} Z_rho")
    cost = p.claim(2 * a**2 * lam * b * s**2 <= 2 * a * theta * b * D4, by=["D4", rules.unfold(lam)])
    pathwise = p.claim(K_V <= _recursion(V), by=["S7", cost])
    # By the tower property Z_{k+1} is the log-MGF of K_V.
    tower = axioms.expectation(Z_next, of=K_V, known=_recursion(0), rest=rho * V, rest_log_mgf=K_rho)
    p.claim(
        Z_next <= _recursion(Z), by=[p.cite(tower, by=pathwise), axioms.jensen(K_rho, factor=rho, log_mgf=Z)]
    )

    start = page.fork(p, "k = 0, where Z_0 = V_0").assume((k, "=", 0), err <= e0)
    small = start.claim(M <= T / (2 * l_cM2), by="M below")
    start.chain(
        V, "<=", theta / (2 * a * l_cM2), small, rules.unfold(V, lam), "<=", c2, rules.unfold(theta, c2, a)
    )


@BOOK.step("S9", "The product of the rho_j, and a sum of powers")
def _product_and_sum(page: Page) -> None:
    p = page.after("A.1")
    shrink = ((k + h) / (k + 1 + h)) ** q
    exponent = q * log((k + h) / (k + 1 + h))
    tangent = p.claim(-q / (k + h) <= exponent, by=rules.log_tangent((k + 1 + h) / (k + h)))
    one = p.chain(
        rho, "<=", exp(exponent), tangent, rules.unfold(rho),
        "=", shrink,
        label="rho",
    )  # fmt: skip
    y = q / (k + 1 + h)
    p.claim(y <= 1, by="q")
    gap = p.chain(
        shrink, "<=", exp(-y), p.claim(exponent <= -y, by=rules.log_floor((k + 1 + h) / (k + h))),
        "<=", 1 / (1 + y), rules.exp_ceiling(-y),
        "<=", 1 - y / E,
    )  # fmt: skip
    term = p.claim((k + 1 + h) ** (q - 1) <= E / q * ((k + 1 + h) ** q - (k + h) ** q), by=gap)
    p.claim(Sum((i + 1 + h) ** (q - 1), (i, 0, k - 1)) <= E / q * (k + h) ** q, by=[rules.induction(k), term])
    late = page.fork(p, "from step K on").assume(k >= K)
    product = Product(at_step(rho, i), (i, K, k - 1))
    late.claim(product <= ((K + h) / (k + h)) ** q, by=[rules.induction(k, K), one])


def _log_mgf_bound() -> sp.Expr:
    return c2 * (h / (k + h)) ** q + c3 / 128


@BOOK.step("S10", "Lemma A.3: the bound on Z_k")
def _solved_recursion(page: Page) -> None:
    page.recall("S8")
    p = page.after("S9")
    small = p.claim(theta * b <= D2 / 128, by=rules.unfold(theta, b, D1, D2))
    y = q / (k + h)
    p.claim(y <= 1, by="q")
    gap = p.chain(rho, "<=", 1 / (1 + y), rules.exp_ceiling(-y), rules.unfold(rho), "<=", 1 - y / 2)
    cost = p.chain(
        2 * a * theta * b * D4, "<=", a * D2 * D4 / 64, small, "<=", y / 2 * c3 / 128, rules.unfold(c3, q, a)
    )
    floor = p.claim(_recursion(c3 / 128) <= c3 / 128, by=[gap, cost])
    decay = p.claim(rho * (h / (k + h)) ** q <= (h / (k + 1 + h)) ** q, by="rho")
    kept = p.claim(_recursion(_log_mgf_bound()) <= at_step(_log_mgf_bound(), k + 1), by=[floor, decay])
    Z = Function("Z")
    p.assume(Z(0) <= c2).assume(Z(k + 1) <= _recursion(Z(k)), for_all=k)
    p.claim(Z(k) <= _log_mgf_bound(), by=[rules.induction(k), kept])


@BOOK.step("S11", "The supermartingale")
def _supermartingale(page: Page) -> None:
    p = page.after("S7")
    cost = p.chain(
        2 * a**2 * lam * b * s**2, "<=", 2 * a**2 * lam * D2 * s**2, p.claim(b <= D2, by=rules.unfold(b, D2)),
        "<=", 2 * a * theta * D2 * D4, p["D4"], rules.unfold(lam),
        "<=", D3 * a, rules.unfold(theta, D3),
    )  # fmt: skip
    elapsed = Sum(at_step(a, i), (i, 0, k - 1))
    bound = p.claim(K_V <= SUPERMARTINGALE, by=["S7", cost])
    p.claim(K_V - D3 * at_step(elapsed, k + 1) <= V - D3 * elapsed, by=bound)


@BOOK.step("S12", "Propositions A.2 and A.3: one stage of the bootstrap")
def _ville(page: Page) -> None:
    page.recall("S10", "S11")
    p = page.after("A.1")
    n, Z_K = names("n Z_K")
    p.assume(k >= K, n >= 1, T > 0, Z_K <= at_step(_log_mgf_bound(), K))
    descent.sandwich(p)
    p.define(V, LOCAL[lam] * M)
    elapsed = p.define("A", Sum(at_step(a, i), (i, K, k - 1)))
    integral = p.claim(elapsed <= alpha * ell_kK, by=rules.integral())
    tail = p.cite(axioms.ville(V - D3 * elapsed, log_start=Z_K, delta=delta / n))
    G = p.define("G", G_K + log(n / m))
    start = p.chain(Z_K, "<=", at_step(_log_mgf_bound(), K), "<=", c2 * (h / (K + h)) ** q + c3)
    exponent = p.claim(V <= G, by=[tail, integral, start, rules.unfold(G, G_K, c4)])
    p.chain(err**2, "<=", X * a * T * V, p["M above"], rules.unfold(X, V), "<=", X * a * T * G, exponent)


def _regimes(page: Page) -> Iterator[tuple[str, Proof]]:
    """A proof for each sign of D, in which B_k is B_k(Dbar)."""
    for op in (">", "=", "<"):
        p = page.after("A.1", f"D {op} 0").assume((D, op, 0))
        if op == ">":
            p.claim(m >= 2)
            p.claim(Dbar > 0)
        else:
            p.claim(m, "=", 1, label="one stage")
        p.define(B, theorem("bootstrap")["B_k"])
        p.claim(B >= e0, label="B_k")
        p.claim(B > 0, by="B_k")
        p.claim(log(m / delta) > 0, label="log")
        p.claim(G_0 >= c2, by=["log", rules.unfold(G_0)], label="G_0")
        p.claim(G_0 > 0, by="G_0")
        p.claim(p.define(gain, theorem("bootstrap")["gain"]) > 0)
        yield op, p


@BOOK.step("S13", "Each stage may start the next")
def _stages(page: Page) -> None:
    for op, p in _regimes(page):
        B_next = p.define("B_{k+1}", at_step(B, k + 1))
        later = p.claim(at_step(ell, k + 1) >= ell)
        if op != ">":
            p.claim(B_next**2 >= B**2, by=p.claim(B_next >= B, by=later))
            p.claim(at_step(B, 0) ** 2 >= e0**2)
            continue
        j = sp.Symbol("j")
        p.assume(j >= 0, j <= m - 1)
        ratio = p.define("r", (k + h) / (k - 1 + h))
        p.claim(ratio > 1)
        rise = p.claim(ratio ** (alpha * Dbar) >= 1)
        faster = p.claim(
            B_next >= ratio ** (alpha * Dbar) * B, by=[rise, rules.unfold(B, B_next, ratio, ell)]
        )
        p.claim(B_next > 0, by=faster)
        square = p.chain(
            B**2 * ratio**j, "<=", B**2 * ratio ** (m - 1), rules.exponent_monotone(ratio, j, m - 1),
            "=", (ratio ** (alpha * Dbar) * B) ** 2, rules.unfold(Dbar),
            "<=", B_next**2, faster,
        )  # fmt: skip
        G_next = p.define("G_{k+1}", at_step(G_0, k + 1))
        gain_next = p.define("g_{k+1}", at_step(gain, k + 1))
        grown = p.claim(G_next >= G_0, by=[later, rules.unfold(G_0, G_next)])
        slower = p.chain(
            gain / ratio, "<=", X * a_next * G_0, rules.unfold(gain, ratio, a, a_next),
            "<=", X * a_next * G_next, grown,
            "=", gain_next, rules.unfold(gain_next, G_next, a_next),
        )  # fmt: skip
        p.claim(gain_next > 0, by=slower)
        powered = p.claim(
            (gain / ratio) ** j <= gain_next**j, by=[slower, rules.power_monotone(gain / ratio, gain_next, j)]
        )
        p.claim(B**2 * gain**j <= B_next**2 * gain_next**j, by=[square, powered])

        start = page.fork(p, "D > 0 and k = 0").assume((k, "=", 0))
        costly = start.chain(
            gain, ">=", X * a * c2, start["G_0"], rules.unfold(gain),
            "=", (1 + D4) * u_cM2 / l_cM2, rules.unfold(X, a, c2, theta),
            ">=", 1,
        )  # fmt: skip
        start.claim(B**2 * gain**j >= e0**2, by=["B_k", start.claim(gain**j >= 1, by=costly)])


@BOOK.step("S14", "The closed forms of Theorems 2.1 and 2.1'")
def _closed_forms(page: Page) -> None:
    c1, c1_prime, c1_neg, c5 = names("c1 c1_prime c1_neg c5")
    last, closed = theorem("bootstrap")["last_stage"], theorem("2.1")["maximal_bound"]
    for op, p in _regimes(page):
        p.assume(k >= K)
        p.claim(G_K > 0, by=["log", p.claim(ell_kK >= 0), rules.unfold(G_K)])
        if op == ">":
            growth = p.define("x", (k - 1 + h) / (h - 1))
            p.claim(growth >= 1)
            reach = growth ** (alpha * Dbar) * (e0 + sigma * s / Dbar)
            shifted = p.claim(B <= reach, by=rules.unfold(B, growth, ell))
            square = p.chain(
                B**2, "<=", reach**2, shifted,
                "=", growth ** (m - 1) * (e0 + sigma * s / Dbar) ** 2, rules.unfold(Dbar),
                "<=", growth ** (m - 1) * 2 * e0**2 * (1 + sigma**2 * D4 / Dbar**2), rules.unfold(D4),
            )  # fmt: skip
            rate = p.define("w", a * growth * (h - 1) / alpha)
            p.chain(0, "<", rate, "<=", 1)
            spent = p.claim(rate ** (m - 1) <= 1)
            rest = gain ** (m - 1) * X * a * G_K * (2 * (h - 1) / alpha) ** (m - 1)
            p.chain(
                last * (2 * (h - 1) / alpha) ** (m - 1), "<=", square.statement.right * rest, square,
                "=", closed * rate ** (m - 1), rules.unfold(c1, gain, rate),
                "<=", closed, spent, p.claim(c1 > 0),
            )  # fmt: skip
        else:
            factor = c1_prime * sp.Max(1, ell**2) if op == "=" else c1_neg
            square = p.claim(
                X * B**2 <= factor * e0**2, by=rules.unfold(B, c1_prime if op == "=" else c1_neg, D4, Dbar)
            )
            p.claim(last * (2 * (h - 1) / alpha) ** (m - 1) <= closed, by=[square, "one stage"])

    p = page.after("A.1", "Theorem 2.1'").assume(D > 0, t >= 0)
    p.claim(m >= 2)
    G = p.define("G", c2 + c3 + c4 * ell)
    p.claim(G > 0)
    p.assume(a * G**m <= c5)  # The paper defines c5 as the largest value of the left side.
    p.claim(c5 > 0)
    p.chain(
        a * (t + G) ** m, "<=", a * 2 ** (m - 1) * (t**m + G**m), rules.power_of_sum(t, G, m),
        "<=", 2 ** (m - 1) * (1 + c5) * (t**m + 1),
    )  # fmt: skip


@BOOK.step("S15", "From the maximal bounds to the tails")
def _tails(page: Page) -> None:
    base = page.after("A.1").assume(D > 0)
    base.claim(m >= 2)
    A = base.define("A", c2 + c3)
    base.claim(A > 0)
    p = page.fork(base, "Corollary 2.1.2").assume(k >= 2, t >= log(m))
    slow = p.claim(ell <= log(k), by=[rules.log_monotone((k - 1 + h) / (h - 1), k), rules.unfold(ell)])
    u, v = p.define("u", t / log(m)), p.define("v", log(k) / log(2))
    p.claim(u >= 1)
    p.claim(v >= 1)
    p.chain(
        t + A + c4 * ell, "<=", t + A + c4 * log(k), slow,
        "=", u * log(m) + A + c4 * log(2) * v, rules.unfold(u, v),
        "<=", u * v * (log(m) + A + c4 * log(2)),
        "=", t * log(k) * (log(m) + A + c4 * log(2)) / (log(2) * log(m)), rules.unfold(u, v),
    )  # fmt: skip

    p = page.fork(base, "Theorem 2.1'")
    t1 = p.define("t_1", log(m + 1))
    p.claim(t1 > 0)
    p.assume(t >= t1)
    p.claim(t > 0)
    first = p.claim(t**m + 1 <= t**m * (1 + t1**-m), by=rules.power_monotone(t1, t, m))
    second = p.claim(t + A <= t * (1 + A / t1))
    both = rules.product(*first.statement[::2], *second.statement[::2])
    p.claim((t**m + 1) * (t + A) <= t ** (m + 1) * (1 + t1**-m) * (1 + A / t1), by=both)
