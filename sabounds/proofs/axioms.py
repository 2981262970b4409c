"""Named facts of probability and of norms, for `Proof.cite`.

The checker knows only real numbers. An expectation, a norm or an inner product is a symbol, and an axiom
says how such symbols compare. Its side conditions are proved; that each symbol stands for what the
docstring says is the author's word. Below, K[X] is log E exp(X), with or without conditioning on the past.
"""

import sympy as sp

from sabounds.proofs.hints import Rule, rule
from sabounds.proofs.translate import Expression

_a, _b, _c, _d, _e = sp.symbols("a b c d e", cls=sp.Dummy)

LEMMA_A1 = "Lemma A.1"


def hoeffding(log_mgf: Expression, *, of: Expression, bound: Expression) -> Rule:
    """`log_mgf` = K[of] <= bound^2 / 2, if `of` has mean zero and |of| <= bound, which is not random."""
    given = [(_b, "<=", _c), (-_c, "<=", _b)]
    return rule(
        "Hoeffding's lemma", {_a: log_mgf, _b: of, _c: bound}, (_a, "<=", _c**2 / 2), given, axiom=True
    )


def jensen(scaled: Expression, *, factor: Expression, log_mgf: Expression) -> Rule:
    """`scaled` = K[factor X] <= factor K[X], if 0 <= factor <= 1. `log_mgf` is K[X]."""
    given = [(0, "<=", _b), (_b, "<=", 1)]
    return rule(
        "Jensen's inequality", {_a: scaled, _b: factor, _c: log_mgf}, (_a, "<=", _b * _c), given, axiom=True
    )


def cauchy_schwarz(of_sum: Expression, *, doubled: tuple[Expression, Expression]) -> Rule:
    """`of_sum` = K[X + Y] <= (K[2X] + K[2Y]) / 2. `doubled` holds K[2X] and K[2Y]."""
    values = {_a: of_sum, _b: doubled[0], _c: doubled[1]}
    return rule("the Cauchy-Schwarz inequality", values, (_a, "<=", (_b + _c) / 2), axiom=True)


def expectation(
    log_mgf: Expression, *, of: Expression, known: Expression, rest: Expression, rest_log_mgf: Expression
) -> Rule:
    """`log_mgf` = K[of] <= known + K[rest], if of <= known + rest and `known` is not random."""
    values = {_a: log_mgf, _b: of, _c: known, _d: rest, _e: rest_log_mgf}
    return rule("monotonicity of expectation", values, (_a, "<=", _c + _e), [(_b, "<=", _c + _d)], axiom=True)


def markov(value: Expression, *, log_mgf: Expression, delta: Expression) -> Rule:
    """value <= K[value] + log(1/delta), outside an event of probability delta > 0."""
    values = {_a: value, _b: log_mgf, _c: delta}
    return rule("Markov's inequality", values, (_a, "<=", _b + sp.log(1 / _c)), [(0, "<", _c)], axiom=True)


def ville(value: Expression, *, log_start: Expression, delta: Expression) -> Rule:
    """value <= log_start + log(1/delta) at all steps at once, outside an event of probability delta > 0.

    exp(value) is a supermartingale, and `log_start` is the logarithm of its first mean.
    """
    values = {_a: value, _b: log_start, _c: delta}
    return rule("Ville's inequality", values, (_a, "<=", _b + sp.log(1 / _c)), [(0, "<", _c)], axiom=True)


def triangle(norm: Expression, *terms: tuple[Expression, Expression]) -> Rule:
    """`norm` = |c_1 v_1 + ...| <= c_1 |v_1| + ..., for terms (c_i, |v_i|) with c_i >= 0."""
    weights, sizes = (sp.symbols(f"{letter}:{len(terms)}", cls=sp.Dummy) for letter in "cv")
    values = {_a: norm}
    for weight, size, term in zip(weights, sizes, terms, strict=True):
        values |= {weight: term[0], size: term[1]}
    total = sum(weight * size for weight, size in zip(weights, sizes, strict=True))
    given = [(0, "<=", weight) for weight in weights]
    return rule("the triangle inequality", values, (_a, "<=", total), given, axiom=True)


def envelope_below(envelope_norm: Expression, *, norm: Expression, l_cM: Expression) -> Rule:
    """Lemma A.1: l_cM |x|_M <= |x|, where M(x) = |x|_M^2 / 2 is the generalized Moreau envelope."""
    return rule(LEMMA_A1, {_a: envelope_norm, _b: norm, _c: l_cM}, (_c * _a, "<=", _b), axiom=True)


def envelope_above(envelope_norm: Expression, *, norm: Expression, u_cM: Expression) -> Rule:
    """Lemma A.1: |x| <= u_cM |x|_M."""
    return rule(LEMMA_A1, {_a: envelope_norm, _b: norm, _c: u_cM}, (_b, "<=", _c * _a), axiom=True)


def envelope_gradient(inner: Expression, *, at: Expression, along: Expression) -> Rule:
    """Lemma A.1: |<grad M(x), y>| <= |x|_M |y|_M. `inner` is the inner product, `at` |x|_M, `along` |y|_M."""
    return rule(LEMMA_A1, {_a: inner, _b: at, _c: along}, (sp.Abs(_a), "<=", _b * _c), axiom=True)


def envelope_smooth(
    after: Expression, *, before: Expression, inner: Expression, step: Expression, smoothness: Expression
) -> Rule:
    """Lemma A.1: M(x + y) <= M(x) + <grad M(x), y> + (L/mu) |y|_s^2 / 2. `step` is |y|_s."""
    values = {_a: after, _b: before, _c: inner, _d: step, _e: smoothness}
    return rule(LEMMA_A1, values, (_a, "<=", _b + _c + _e * _d**2 / 2), axiom=True)
