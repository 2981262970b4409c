"""Section 3.1 and Appendix E, corrected: off-policy TD in the steps O1 to O4, Q-learning in Q1 to Q5."""

# ruff: noqa: SIM300 (capital letters are symbols here, not constants)

import sympy as sp
from sympy import E, Function, Rational, Sum, exp, log

from sabounds.proofs import axioms, rules
from sabounds.proofs.paper.workbook import Page, Workbook, names
from sabounds.proofs.proof import Proof
from sabounds.theory.catalogue import theorem

BOOK = Workbook()

g, gamma, sigma, d_min, rho_max, c_min, n, x, a = names("discount gamma sigma d_min rho_max c_min n x a_k")
i, j = sp.symbols("i j", integer=True, nonnegative=True)
lo, hi, Q, chance = names("lo hi Q D_ii")


def _off_policy(page: Page, title: str = "") -> Proof:
    found = theorem("3.1")
    return page.start(found, title, conditions=False).assume(found.conditions["rho"].relation)


@BOOK.step("O1", "The entries of G are not negative")
def _nonnegative(page: Page) -> None:
    # With x for g P_c and y for g P_rho. The first identity is in one matrix, so numbers decide it; in the
    # second, T multiplies from the left only.
    y, T = names("y T")
    p = page.start().assume(x >= 0, y >= x)
    p.claim(Sum(x**i, (i, 0, j - 1)) * (1 - x), "=", 1 - x**j, by=rules.induction(j))
    p.assume(T >= 0, (T * (1 - x), "=", 1 - x**j), chance >= 0, chance <= 1)
    p.chain(1 - chance * T * (1 - y), "=", 1 - chance + chance * (x**j + T * (y - x)), ">=", 0)


@BOOK.step("O2", "The row sums of G are at most gamma_o < 1")
def _row_sums(page: Page) -> None:
    p = _off_policy(page).assume(c_min <= rho_max, chance >= d_min)
    ratio, margin = g * c_min, 1 - g * rho_max
    p.claim(ratio < 1)
    # w(i) is the least entry of (g P_c)^i (1 - g P_rho 1), and the rows of P_c sum to at least c_min.
    w = Function("w")
    p.assume(w(0) >= margin).assume(w(j + 1) >= ratio * w(j), for_all=j)
    each = p.claim(w(j) >= ratio**j * margin, by=rules.induction(j))
    total = p.claim(
        Sum(w(i), (i, 0, j - 1)) >= (1 - ratio**j) / (1 - ratio) * margin, by=[rules.induction(j), each]
    )
    small = p.claim(ratio**n < 1, by=rules.cases(ratio))
    p.chain(1 - chance * Sum(w(i), (i, 0, n - 1)), "<=", gamma, total.at({j: n}), small, "<", 1, small)


@BOOK.step("O3", "The bias of the limit")
def _bias(page: Page) -> None:
    distance, mismatch, q_norm, bias = names("distance mismatch q_norm bias")
    p = _off_policy(page)
    # The difference e = Q^pi - Q_{pi,rho} solves e = g P_rho e + g (P_r - P_rho) Q^pi.
    split = p.cite(axioms.triangle(distance, (g * rho_max, distance), (g * mismatch, q_norm)))
    p.claim(distance <= bias, by=split)


@BOOK.step("O4", "The noise constant L_o")
def _noise_constant(page: Page) -> None:
    spread, rho_less_c, rho_top, r_max = names("spread rho_less_c rho_top r_max")
    drift_norm, offset_norm = names("drift_norm offset_norm")
    weight = Function("w")  # g^i c_1 ... c_i
    for op in ("=", "!="):
        p = _off_policy(page, f"g max c {op} 1").assume((theorem("3.1")["x"], op, 1))
        p.claim(x >= 0)
        p.claim(x, op, 1)
        p.assume((weight(0), "=", 1)).assume(weight(j + 1) <= x * weight(j), for_all=j)
        each = p.claim(weight(j) <= x**j, by=rules.induction(j))
        closed = j if op == "=" else (1 - x**j) / (1 - x)
        total = p.claim(Sum(weight(i), (i, 0, j - 1)) <= closed, by=[rules.induction(j), each])
        # Q(s_i, a_i) has the coefficient -1 for i = 0, then g w(i - 1) (rho_i - c_i), and g w(n - 1) rho_n.
        coefficients = g * rho_less_c * Sum(weight(i), (i, 0, n - 2)) + g * rho_top * weight(n - 1)
        short = p.claim(
            coefficients <= spread, by=[total.at({j: n - 1}), each.at({j: n - 1}), rules.unfold(spread)]
        )
        p.claim(1 + coefficients + drift_norm <= sigma, by=[short, rules.unfold(sigma)])
        rewards = r_max * Sum(weight(i), (i, 0, n - 1))
        p.claim(rewards + offset_norm <= sigma, by=[total.at({j: n}), rules.unfold(sigma)])


@BOOK.step("Q1", "Q-learning stays in [lo, hi]")
def _range(page: Page) -> None:
    r_go, r_end, best = names("r_go r_end V")
    p = page.start().assume(g >= 0, g < 1, a >= 0, a <= 1)
    for value in (Q, best, r_end, r_go / (1 - g)):
        p.assume(lo <= value, value <= hi)
    p.chain(lo, "<=", r_go + g * best, "<=", hi)
    for target in (r_go + g * best, r_end):
        p.chain(lo, "<=", Q + a * (target - Q), "<=", hi)


@BOOK.step("Q2", "Its noise is at most W = hi - lo")
def _bounded_noise(page: Page) -> None:
    target, mean = names("target mean")
    p = page.start().assume(chance >= 0, chance <= 1)
    for value in (Q, target, mean):
        p.assume(lo <= value, value <= hi)
    sampled = (1 - chance) * (target - Q) + chance * (target - mean)
    p.claim(target - (chance * mean + (1 - chance) * Q), "=", sampled)
    p.claim(Q - (chance * mean + (1 - chance) * Q), "=", -chance * (mean - Q))
    for noise in (sampled, -chance * (mean - Q)):
        p.chain(lo - hi, "<=", noise, "<=", hi - lo)


@BOOK.step("Q3", "Bounded noise meets Assumption 2.4 with c_d = 1")
def _sub_gaussian(page: Page) -> None:
    law = theorem("assumption-2.4")
    t, c_d, dual, noise, push, K_push = names("t c_d dual_norm noise push K_push")
    p = page.start(law).assume((c_d, "=", 1), noise >= 0, noise <= sigma)
    aligned = p.cite("the dual norm", sp.Abs(push) <= dual * noise)
    reach = p.claim(sp.Abs(push) <= dual * sigma, by=aligned)
    mgf = p.cite(axioms.hoeffding(K_push, of=t * push, bound=t * dual * sigma), by=reach)
    p.claim(exp(K_push) <= law["direction"], by=mgf)
    p.assume(law.statements["norm"].when)
    y = 2 * t * sigma**2
    p.chain(exp(t * noise**2), "<=", exp(y / 2), "<=", law["norm"], rules.exp_ceiling(y))


@BOOK.step("Q4", "Its mean operator contracts by 1 - D_min (1 - g)")
def _contraction(page: Page) -> None:
    distance, entry, moved = names("distance entry H_distance")
    p = page.start(theorem("3.3"), conditions=False).assume(distance >= 0, chance >= d_min, chance <= 1)
    bellman = p.cite("the Bellman operator is a contraction", moved <= g * distance)
    split = p.cite(axioms.triangle(entry, (chance, moved), (1 - chance, distance)))
    p.claim(entry <= gamma * distance, by=[split, bellman])
    p.chain(0, "<=", gamma, "<", 1)


@BOOK.step("Q5", "The closed form of Theorem 3.3, for D_min (1 - g) <= 1/2")
def _closed_form(page: Page) -> None:
    tight = theorem("3.3", "tight")
    d, r, L, l_cs, mu, Lam, gap, width = names("d r L l_cs mu Lambda gap width")
    alpha, h, k, K, e0, delta, lower, upper = names("alpha h k K e0 delta l_cM2 u_cM2")
    D1, q, c1, c2, c4, floor, start, gamma_tilde = names("D1 q c1 c2 c4 floor start_k gamma_tilde")
    smoothing = (L >= 1, l_cs > 0, l_cs <= 1, L / l_cs**2 <= Lam)
    two = page.start(tight, "two pairs", conditions=False).assume((d, "=", 2))
    two.claim(r, "=", 2, label="r")
    two.claim(l_cs**2, "=", Rational(1, 2), by="r", label="l_cs")
    more = page.start(tight, "more pairs", conditions=False).assume(d >= 3)
    more.claim(r, "=", 2 * log(d), by=rules.log_monotone(E, d), label="r")
    more.claim(l_cs, "=", exp(-Rational(1, 2)), by="r", label="l_cs")
    for p in (two, more):
        for statement in smoothing:
            p.claim(statement, by=["r", "l_cs"])

    p = page.start(tight, "any number of pairs", conditions=False, free=["L", "l_cs", "Lambda", "gap"])
    p.assume(*smoothing, gap > 0, gap <= Rational(1, 2), (alpha, "=", 4 / gap), h >= 128 * Lam / gap**3)
    p.assume(width > 0, e0 <= width, k >= K)
    p.claim(Lam >= 1)
    p.claim(gamma > 0)
    p.claim(mu > 0)
    p.claim(lower >= 1)
    p.claim(upper > 0)
    p.claim(c2 > 0)
    modest = p.chain(c2, "<=", upper, rules.unfold(c2), "<=", Rational(9, 4))
    flat = p.claim(upper / mu <= 1 / gap)
    p.claim(gamma_tilde >= 0)
    halfway = p.chain(
        gamma_tilde**2, "<=", gamma**2 * upper, rules.unfold(gamma_tilde), "=", (1 - gap / 2) ** 2
    )
    drift = p.claim(D1 >= gap, by=[p.claim(gamma_tilde <= 1 - gap / 2, by=halfway), rules.unfold(D1)])
    p.claim(D1 > 0, by=drift)
    p.claim(D1 <= 2)
    p.claim(alpha > 2 / D1, by=drift)
    ratio = p.define("R", L / l_cs**2 * upper / mu)
    p.claim(ratio >= 1)
    small = p.claim(
        ratio <= Lam / gap,
        by=[rules.product(L / l_cs**2, Lam, upper / mu, 1 / gap), flat, rules.unfold(ratio)],
    )
    limit = sp.Symbol("alpha0_max")
    entries = [
        p.claim(sp.Symbol("D2"), "=", 8 * ratio),
        p.chain(mu * l_cs**2 / (L * lower), "=", c2 / ratio, ">=", 1 / ratio, p.claim(c2 >= 1)),
    ]
    first = p.claim(limit >= D1 / (32 * ratio), by=[*entries, rules.unfold(limit)])
    p.claim(limit > 0, by=first)
    one = p.claim(h >= 1)
    late = p.chain(
        alpha / limit, "<=", 32 * ratio * alpha / D1, first, "<=", 128 * Lam / gap**3, small, drift, "<=", h
    )
    p.claim(tight.conditions["h"].relation, by=[one, late, rules.unfold(sp.Symbol("h_min"))])

    scale = p.chain(c1, "=", 32 * width**2 * c2 * alpha / D1, "<=", 288 * width**2 / gap**2, modest, drift)
    quarter = p.claim(q >= gap / 4, by=[drift, rules.unfold(q)])
    p.claim(q > 0, by=quarter)
    cost = p.chain(
        floor, "=", 8 * width**2 * alpha * ratio / q, "<=", 128 * width**2 * Lam / gap**3, small, quarter
    )
    power = p.claim(D1 * alpha / 2 >= 2, by=drift)
    forgotten = p.chain(
        start, "=", c2 * e0**2 / ((k + h) / h) ** (D1 * alpha / 2),
        "<=", c2 * e0**2 * (h / (k + h)) ** 2, power, rules.exponent_monotone((k + h) / h, 2, D1 * alpha / 2),
        "<=", Rational(9, 4) * width**2 * (h / (k + h)) ** 2, modest,
    )  # fmt: skip
    union = p.define("U", log((k + 1) ** 2 / (sp.Max(K, 1) * delta)))
    p.claim(union >= 0)
    noisy = 288 * width**2 * union / gap**2 + 128 * width**2 * Lam / gap**3
    paid = p.claim(c1 * union + floor <= noisy, by=[scale, cost])
    p.chain(
        tight["maximal"], "=", start + (c1 * union + floor) / (k + h), rules.unfold(union, c4),
        "<=", forgotten.statement.right + noisy / (k + h), forgotten, paid,
        "=", tight["closed_form"], rules.unfold(union),
    )  # fmt: skip
