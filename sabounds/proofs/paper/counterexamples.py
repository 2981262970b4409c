"""The counterexample of each erratum classed FALSE, recomputed in exact or interval arithmetic.

The printed formulas and conditions are the catalogue's. The other side of each comparison is computed here,
from the iteration itself.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import Any, NamedTuple

import sympy as sp
from flint import arb, fmpq, fmpq_poly

from sabounds.model.report import Report, Result
from sabounds.numeric.arithmetic import BALL, ball_precision
from sabounds.numeric.evaluate import Scope
from sabounds.theory.catalogue import theorem
from sabounds.theory.evaluation import read_values
from sabounds.theory.parts import Erratum

_SCALAR = {"L": 1, "l_cs": 1, "u_cs": 1, "mu": 1, "xstar": 0, "e0": 1, "delta": 0.05}
_HALF = Fraction(1, 2)


class _Finding(NamedTuple):
    """`sentence` is a format string over `numbers`."""

    reproduced: bool
    sentence: str
    numbers: Mapping[str, Any]


@dataclass(frozen=True, repr=False)
class Counterexample(Result):
    """`reproduced` says that the printed hypotheses certainly hold and the printed claim certainly fails."""

    erratum: Erratum
    reproduced: bool
    evidence: str
    numbers: Mapping[str, float]

    @property
    def id(self) -> str:
        return self.erratum.id

    @property
    def verdict(self) -> str:
        return "reproduced" if self.reproduced else "NOT REPRODUCED"

    def report(self) -> Report:
        rows = (("finding", self.erratum.finding), ("recomputed", self.evidence), ("fix", self.erratum.fix))
        return Report((f"Erratum {self.id}, {self.erratum.where}: {self.verdict}.",), rows)

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "class": self.erratum.kind,
            "reproduced": self.reproduced,
            "where": self.erratum.where,
            "evidence": self.evidence,
            "numbers": dict(self.numbers),
        }


def recompute(erratum: Erratum) -> Counterexample:
    if erratum.id not in _COMPUTATIONS:
        return Counterexample(erratum, False, "No computation is written for it.", {})
    with ball_precision():
        finding = _COMPUTATIONS[erratum.id]()
    numbers = {name: float(value) for name, value in finding.numbers.items()}
    return Counterexample(erratum, bool(finding.reproduced), finding.sentence.format(**numbers), numbers)


def _printed(id: str, **values: Any) -> tuple[Scope, bool]:
    """The printed theorem's values, and whether its conditions certainly hold."""
    found = theorem(id, "printed")
    scope = found.at(BALL, **read_values(found, values))
    return scope, not found.unmet(scope)


def _vanishing_bound() -> _Finding:
    scope, applies = _printed("2.1", **_SCALAR, gamma=0.5, sigma=0.5, alpha=4, h=10_000, k=1, K=1)
    lowest = arb(1)  # The path on which w is always -1.
    numbers: dict[str, Any] = {}
    for k in count(1):
        lowest += BALL.number(scope.changed(k=k - 1)["a_k"]) * ((lowest - 1) / 2 - lowest)
        bound = scope.changed(k=k, K=k).number("maximal_bound")
        numbers = numbers or {"printed": bound, "true": lowest**2}
        if not (lowest > 0 and lowest**2 > bound):
            break
    sentence = (
        "At k = K = 1 the bound is {printed:.3g} and err^2 >= {true:.4g}. "
        "Every path breaks it at each k = K from 1 to {last:g}."
    )
    return _Finding(applies and k > 1, sentence, numbers | {"last": k - 1})


def _overshoot() -> _Finding:
    scope, applies = _printed("prop-2.1", gamma=0, sigma=0.1, alpha=10, h=2, e0=1, xstar=0, k=1)
    first = scope.changed(k=0)["a_k"]
    error = min(abs(1 + first * (F - 1)) for F in (scope["sigma"], -scope["sigma"]))
    sentence = "err_1 is at least {true:g}, above B_1 = {printed:.4g}."
    numbers = {"printed": scope["worst_case"], "true": error}
    return _Finding(applies and BALL.number(error) > scope.number("worst_case"), sentence, numbers)


def _log_of_one() -> _Finding:
    inputs = {"gamma": 0.5, "sigma": 1, "alpha": 3, "h": 500, "k": 1, "C1": 1, "eps": 100}
    scope, applies = _printed("cor-2.1.2", **_SCALAR, **inputs)
    k, h, eps, m = sp.symbols("k h eps m")
    threshold = scope.number(eps * sp.log(k) ** (m / 2) / sp.sqrt(k + h))
    iterates = [1 + scope.changed(k=0)["a_k"] * (y - 1) for y in (_HALF + 1, _HALF - 1)]
    chance = sum(_HALF for x in iterates if BALL.number(x) > threshold)
    sentence = (
        "x_1 is {high:g} or {low:g} and log 1 = 0, so the probability is {true:g} for every eps. "
        "The bound tends to 0: it is {printed:.2g} where C1 eps^(2/m) = 10."
    )
    numbers = {"printed": scope["tail"], "true": chance, "high": iterates[0], "low": iterates[1]}
    return _Finding(applies and BALL.number(chance) > scope.number("tail"), sentence, numbers)


def _large_drift() -> _Finding:
    scope, applies = _printed("2.1", **_SCALAR, gamma=0.25, sigma=1, alpha=2, h=1000, k=0, K=0)
    return _Finding(
        applies and scope.number("D0") > 1, "gamma = 0.25 gives D0 = {true:g}.", {"true": scope["D0"]}
    )


def _rising_steps() -> _Finding:
    beta1, beta2, w = -1, 1, Fraction(0)
    claimed = w - Fraction(beta2, beta1)
    for step in (_HALF, 10):
        w = (1 + beta1 * step) * w + beta2 * step
    sentence = "The steps 0.5 and 10 give w_2 = {true:g}, above the lemma's {printed:g}."
    return _Finding(w > claimed, sentence, {"printed": claimed, "true": w})


def _peak_moment(p: int) -> arb:
    """The supremum over all k of E (sqrt(k + 1) x_k)^p, for an even p and a_k = 0.4 / sqrt(k + 1)."""
    a, alpha = fmpq_poly([0, 1]), fmpq(2, 5)
    growth = (1 + a**2 / alpha**2) ** (p // 2) * ((1 + a / 2) ** p + (1 - 3 * a / 2) ** p) / 2
    _, slope, *higher = growth.coeffs()
    moment = peak = arb(1)
    for k in range(1000):
        step = alpha / arb(k + 1).sqrt()
        # Then the factor is below 1 for this stepsize and for every smaller one.
        if slope + sum(max(c, 0) * step ** (power + 1) for power, c in enumerate(higher)) < 0:
            return peak
        moment *= sum(c * step**power for power, c in enumerate(growth.coeffs()))
        peak = peak.max(moment)
    return arb("inf")


def _bounded_moments() -> _Finding:
    _, applies = _printed("2.2", a=0.5, N=1, z=0.5, alpha=0.4, h=1, x0=1)
    peaks = {"second": _peak_moment(2), "tenth": _peak_moment(10)}
    sentence = (
        "Over all k, E (sqrt(k + h) x_k)^p is at most {second:.3g} for p = 2 and {tenth:.2g} for p = 10, so "
        "the tail falls at least like eps^-10."
    )
    return _Finding(applies and all(peak.is_finite() for peak in peaks.values()), sentence, peaks)


def _rescaled_norm() -> _Finding:
    alpha, h, k = 20, 410_000, 10**6
    inputs = {"gamma": 0, "sigma": 0.1, "c_d": 1, "z": 1, "mu": 99, "e0": 0, "delta": "1e-50"}
    norms = {"L": 1, "l_cs": 1, "u_cs": 1, "dual_ratio": 0.01}
    scope, applies = _printed("2.3", **inputs, **norms, alpha=alpha, h=h, k=k, K=k)
    # The noise of step i reaches x_k with the weight alpha (i + h - 1)...(i + h - alpha + 1) over a constant.
    weight = math.prod((fmpq_poly([h - j, 1]) for j in range(1, alpha)), start=fmpq_poly([alpha]))
    squares = sum(
        c * (fmpq_poly.bernoulli_poly(n + 1)(k) - fmpq.bernoulli(n + 1)) / (n + 1)
        for n, c in enumerate((weight**2).coeffs())
    )
    variance = scope.number("sigma") ** 2 * squares / math.perm(k + h - 1, alpha) ** 2
    chance = (scope.number("maximal") / (2 * variance)).sqrt().erfc()
    sentence = (
        "The error is Gaussian with variance {variance:.4g}. Its square exceeds the bound {printed:.4g} with "
        "probability {chance:.2g}, above delta = 1e-50."
    )
    numbers = {"printed": scope["maximal"], "variance": variance, "chance": chance}
    return _Finding(applies and chance > scope.number("delta"), sentence, numbers)


def _diagonal(rates: tuple[int, ...], b_max: int) -> Scope:
    """Theorem 2.4 for A = -diag(rates), where P = diag(1 / (2 rates))."""
    P = [Fraction(1, 2 * rate) for rate in rates]
    curvature = max(rate**2 * p for rate, p in zip(rates, P, strict=True))
    inputs = {"p_min": min(P), "p_max": max(P), "lambda_max": curvature, "A_max": max(rates), "b_max": b_max}
    return theorem("2.4", "printed").at(BALL, **inputs)


def _lost_root() -> _Finding:
    rates = (1, 10)
    scope = _diagonal(rates, 0)
    true = max(abs(1 - scope["beta"] * rate) for rate in rates)
    sentence = (
        "For A = diag(-1, -10) gamma is {printed:g}, below the true {true:g}. For A = -1 it is {scalar:g}."
    )
    numbers = {"printed": scope["gamma"], "true": true, "scalar": _diagonal((1,), 0)["gamma"]}
    return _Finding(scope.number("gamma") < BALL.number(true), sentence, numbers)


def _eigenvalues_for_roots() -> _Finding:
    scope = _diagonal((8,), 256)
    true = scope.number("beta") * scope.number("b_max") * scope.number("p_max").sqrt()
    sentence = "At x = 0 the noise has P-norm {true:g}, above sigma = {printed:g}."
    return _Finding(true > scope.number("sigma"), sentence, {"printed": scope["sigma"], "true": true})


def _restless_values() -> _Finding:
    """The theorem keeps the error below some r from step K on, but the noise soon drives it out.

    Let X be the error of one entry. While the whole error is at most r, E X^2 rises by at least `rise` in
    each step, and |X| ends below r + a W. By optional stopping, rise * steps * P(stay) <= (r + a W)^2.
    """
    K, steps = 5 * 10**6, 10**6
    inputs = {"d": 4, "d_min": 0.25, "discount": 0.5, "alpha": 10**8, "h": 10**12, "delta": 0.05}
    scope, applies = _printed("3.3", **inputs, k=K, K=K)
    window = scope.changed(k=arb(K).union(arb(K + steps)))
    g, chance = scope.number("discount"), scope.number("d_min")
    r, a = window.number("display").upper().sqrt(), scope.number("alpha") / (window["k"] + scope.number("h"))
    # At Q* the two states' values differ by 1, so the target misses the entry by g / 2, either way.
    jump, disturbance = g / 2, (1 + g) * r
    rise = chance * (a**2 * (jump - disturbance) ** 2 - 2 * a * r * disturbance)
    stay = (r + a / (1 - g)) ** 2 / (rise * steps)
    sentence = (
        "The bound is {printed:.2g} at k = K. Within the next million steps the error exceeds it with "
        "probability at least {chance:.3f}, by optional stopping, where delta = 0.05."
    )
    failure = 1 - stay.upper()
    certain = jump > disturbance and rise > 0 and failure > scope.number("delta")
    return _Finding(applies and certain, sentence, {"printed": scope["display"], "chance": failure})


def _one_state(behavior: tuple[int, ...], rho: int) -> tuple[sp.Matrix, sp.Matrix, bool]:
    """G and b for n = 1, discount 1/2 and R = 1, and whether the printed theorem allows them."""
    K, ones = sp.diag(*behavior), sp.ones(len(behavior), 1)
    P_rho = ones * sp.Matrix([behavior]) * rho
    found = theorem("3.1", "printed")
    scope = found.at(BALL, discount=_HALF, rho_max=sum(behavior) * rho, d_min=min(behavior))
    in_range = all(found.inputs[name].admits(scope[name]) for name in scope.inputs if name in found.inputs)
    identity = sp.eye(len(behavior))
    allowed = in_range and bool(scope.holds(found.conditions["rho"].relation))
    return identity - K * (identity - P_rho / 2), K * ones, allowed


def _unsampled_pair() -> _Finding:
    G, _, allowed = _one_state((1, 0), 1)
    radius = max(map(abs, G.eigenvals()))
    gamma = theorem("3.3", "printed").at(BALL, d_min=0, discount=_HALF)["gamma"]
    sentence = "G has the eigenvalue {true:g}, so it contracts in no norm. For Q-learning gamma = {gamma:g}."
    return _Finding(allowed and radius >= 1 and gamma >= 1, sentence, {"true": radius, "gamma": gamma})


def _no_fixed_point() -> _Finding:
    G, b, allowed = _one_state((1,), 2)
    system = sp.eye(1) - G
    sentence = "Fbar(Q) = {slope:g} Q + {offset:g}, which has no fixed point."
    return _Finding(
        allowed and system.rank() < system.row_join(b).rank(), sentence, {"slope": G[0], "offset": b[0]}
    )


_COMPUTATIONS: dict[str, Callable[[], _Finding]] = {
    "A1": _vanishing_bound,
    "A2": _overshoot,
    "A3": _log_of_one,
    "A8": _large_drift,
    "A9": _rising_steps,
    "A13": _bounded_moments,
    "C1": _rescaled_norm,
    "D1": _lost_root,
    "D2": _eigenvalues_for_roots,
    "E1": _restless_values,
    "E2": _unsampled_pair,
    "E3": _no_fixed_point,
}
