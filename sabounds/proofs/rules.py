"""Rules for `by=`. Each is used only once its side conditions are proved; a step says which one was not."""

import sympy as sp
from sympy import exp, log, sqrt

from sabounds.proofs.hints import Rule, Strategy, rule
from sabounds.proofs.translate import Expression, expression

_a, _b, _c, _d, _p = sp.symbols("a b c d p", cls=sp.Dummy)


def exp_tangent(x: Expression) -> Rule:
    """1 + x <= exp(x)."""
    return rule("1 + x <= exp(x)", {_a: x}, (1 + _a, "<=", exp(_a)))


def exp_ceiling(x: Expression) -> Rule:
    """exp(x) <= 1/(1 - x), if x < 1."""
    return rule("exp(x) <= 1/(1 - x)", {_a: x}, (exp(_a), "<=", 1 / (1 - _a)), [(_a, "<", 1)])


def exp_chord(x: Expression, t: Expression) -> Rule:
    """exp(t x) <= 1 - t + t exp(x), if 0 <= t <= 1."""
    conclusion = exp(_p * _a), "<=", 1 - _p + _p * exp(_a)
    return rule("convexity of exp", {_a: x, _p: t}, conclusion, [(0, "<=", _p), (_p, "<=", 1)])


def exp_monotone(a: Expression, b: Expression) -> Rule:
    """exp(a) <= exp(b), if a <= b."""
    return rule("exp is increasing", {_a: a, _b: b}, (exp(_a), "<=", exp(_b)), [(_a, "<=", _b)])


def log_tangent(x: Expression) -> Rule:
    """log(x) <= x - 1, if x > 0."""
    return rule("log(x) <= x - 1", {_a: x}, (log(_a), "<=", _a - 1), [(0, "<", _a)])


def log_floor(x: Expression) -> Rule:
    """1 - 1/x <= log(x), if x > 0."""
    return rule("1 - 1/x <= log(x)", {_a: x}, (1 - 1 / _a, "<=", log(_a)), [(0, "<", _a)])


def log_monotone(a: Expression, b: Expression) -> Rule:
    """log(a) <= log(b), if 0 < a <= b."""
    return rule("log is increasing", {_a: a, _b: b}, (log(_a), "<=", log(_b)), [(0, "<", _a), (_a, "<=", _b)])


def power_monotone(a: Expression, b: Expression, p: Expression) -> Rule:
    """a^p <= b^p, if 0 <= a <= b and p >= 0. Roots are the case p < 1."""
    given = [(0, "<=", _a), (_a, "<=", _b), (0, "<=", _p)]
    return rule("powers are increasing", {_a: a, _b: b, _p: p}, (_a**_p, "<=", _b**_p), given)


def exponent_monotone(base: Expression, p: Expression, q: Expression) -> Rule:
    """base^p <= base^q, if base >= 1 and p <= q."""
    given = [(1, "<=", _c), (_a, "<=", _b)]
    return rule("a larger exponent", {_c: base, _a: p, _b: q}, (_c**_a, "<=", _c**_b), given)


def bernoulli(x: Expression, p: Expression) -> Rule:
    """1 + p x <= (1 + x)^p, if x >= -1 and p >= 1."""
    given = [(-1, "<=", _a), (1, "<=", _p)]
    return rule("Bernoulli's inequality", {_a: x, _p: p}, (1 + _p * _a, "<=", (1 + _a) ** _p), given)


def bernoulli_root(x: Expression, p: Expression) -> Rule:
    """(1 + x)^p <= 1 + p x, if x >= -1 and 0 <= p <= 1."""
    given = [(-1, "<=", _a), (0, "<=", _p), (_p, "<=", 1)]
    return rule("Bernoulli's inequality", {_a: x, _p: p}, ((1 + _a) ** _p, "<=", 1 + _p * _a), given)


def power_of_sum(a: Expression, b: Expression, p: Expression) -> Rule:
    """(a + b)^p <= 2^(p - 1) (a^p + b^p), if a, b >= 0 and p >= 1."""
    conclusion = (_a + _b) ** _p, "<=", 2 ** (_p - 1) * (_a**_p + _b**_p)
    given = [(0, "<=", _a), (0, "<=", _b), (1, "<=", _p)]
    return rule("convexity of powers", {_a: a, _b: b, _p: p}, conclusion, given)


def root_of_sum(a: Expression, b: Expression, p: Expression = sp.S.Half) -> Rule:
    """(a + b)^p <= a^p + b^p, if a, b >= 0 and 0 <= p <= 1."""
    given = [(0, "<=", _a), (0, "<=", _b), (0, "<=", _p), (_p, "<=", 1)]
    return rule(
        "roots are subadditive", {_a: a, _b: b, _p: p}, ((_a + _b) ** _p, "<=", _a**_p + _b**_p), given
    )


def mean_inequality(a: Expression, b: Expression) -> Rule:
    """sqrt(a b) <= (a + b)/2, if a, b >= 0."""
    given = [(0, "<=", _a), (0, "<=", _b)]
    return rule("AM-GM", {_a: a, _b: b}, (sqrt(_a * _b), "<=", (_a + _b) / 2), given)


def product(a: Expression, b: Expression, c: Expression, d: Expression) -> Rule:
    """a c <= b d, if 0 <= a <= b and 0 <= c <= d."""
    given = [(0, "<=", _a), (_a, "<=", _b), (0, "<=", _c), (_c, "<=", _d)]
    return rule("a product of bounds", {_a: a, _b: b, _c: c, _d: d}, (_a * _c, "<=", _b * _d), given)


def induction(k: sp.Symbol, start: Expression = None) -> Strategy:
    """Induction on the integer k, from 0 or, if k is declared positive, from 1.

    The other hints are applied at the running index.
    """
    if start is None:
        start = 1 if expression(k).is_positive else 0
    return Strategy("induction", (k, expression(start)))


def monotone(x: sp.Symbol, start: Expression) -> Strategy:
    """The inequality holds at x = start, and the derivative shows that its slack grows from there."""
    return Strategy("monotone", (x, expression(start)))


def cases(left: Expression, right: Expression = 0) -> Strategy:
    """Prove the claim for left < right, for left = right and for left > right."""
    return Strategy("cases", (expression(left), expression(right)))


def integral() -> Strategy:
    """Compare each sum of a monotone function with its integral."""
    return Strategy("integral")


def unfold(*symbols: sp.Symbol) -> Strategy:
    """Write these definitions out first. It only saves time: the checker opens the others as it needs to."""
    return Strategy("unfold", symbols)
