"""The talk's closed forms against exact moments and the recursions that they solve."""

import itertools
import math

import numpy as np
import pytest

import sabounds as sb
from sabounds.theory.talk import THEOREMS
from tests.benchmarks.moment_cases import PROBLEMS, generic_constants, worst_mean_square

REGIMES = {
    "constant": {"alpha": 1e-6, "h": 1, "xi": 0},
    "xi < 1": {"alpha": 0.1, "h": 10**7, "xi": 0.75},
    "b < 1": {"alpha": 1.5, "h": 10**6, "xi": 1},
    "b = 1": {"alpha": 2, "h": 10**6, "xi": 1},
    "b > 1": {"alpha": 3, "h": 2 * 10**6, "xi": 1},
}
TWO_STATES = generic_constants("B") | {"p": 2, "c2": 0.5}


def values(name, **given):
    theorem = sb.theorem(name)
    return theorem.evaluate(
        digits=20, **{key: value for key, value in given.items() if key in theorem.inputs}
    )


def mixing_values(regime, **given):
    return values(
        "talk-constant" if regime == "constant" else "talk-falling",
        **TWO_STATES,
        **REGIMES[regime],
        K=200,
        **given,
    )


@pytest.mark.parametrize("entry", THEOREMS, ids=lambda entry: entry.id)
def test_each_theorem_prints_and_says_what_it_needs(entry, cli):
    shown = cli("theorem", entry.id)
    assert shown.status == 0 and entry.title in shown.out
    assert r"\le" in entry().latex() or entry.id == "talk-rise"
    assert ("pseudo-contraction is enough" in shown.out) == (entry.id != "talk-rise")


@pytest.mark.parametrize("regime", REGIMES)
def test_both_closed_forms_are_above_the_exact_mean_square(regime):
    rate = REGIMES[regime]
    stepsize = sb.Stepsize(alpha=rate["alpha"], h=rate["h"], z=rate["xi"])
    for k in (1000, 10**9):
        truth = worst_mean_square(PROBLEMS["B"], stepsize, k)
        poisson = values("talk-moments", **TWO_STATES, **rate, k=k)["moment"] ** 2
        assert truth <= poisson <= mixing_values(regime, k=k)["mean_square"]


@pytest.mark.parametrize(("alpha", "xi"), [(0.1, 0), (1, 0.6), (1.5, 1), (2, 1), (5, 1)])
def test_the_closed_form_solves_its_recursion(alpha, xi):
    given = generic_constants("A") | {"m1": 0.1, "p": 2, "c2": 0.5, "alpha": alpha, "h": 50, "xi": xi}
    found = values("talk-moments", **given, k=20_000)
    square, c3 = float(found["V_0"]), float(found["c3"])
    for rate in (alpha / (np.arange(20_000) + 50) ** xi).tolist():
        square = (1 - 0.5 * rate) * square + c3 * rate**2
    assert 1 - 1e-12 <= found["V_k"] / square < (1.4 if 0 < xi < 1 else 1.05)


@pytest.mark.parametrize("regime", REGIMES)
@pytest.mark.parametrize("eps", [0.2, 7])
def test_sufficient_steps_suffice(regime, eps):
    given = TWO_STATES | REGIMES[regime]
    steps = int(values("talk-moments", **given, eps=eps)["sufficient_steps"])
    for k in (steps, 3 * steps):
        assert values("talk-moments", **given, k=k)["moment"] <= eps
    assert eps > 5 or values("talk-moments", **given, k=steps // 4)["moment"] > eps
    if regime in ("constant", "b > 1"):
        steps = int(mixing_values(regime, eps=eps)["sufficient_steps"])
        assert mixing_values(regime, k=steps)["mean_square"] <= eps**2


@pytest.mark.parametrize("regime", list(REGIMES)[1:])
def test_the_orders_are_those_of_the_bound(regime):
    def constant(k):
        found = mixing_values(regime, k=k)
        return found["mean_square"] / found["order_in_k"]

    assert 0.7 < constant(10**4000) / constant(10**2000) < 1.1


def test_a_rate_too_large_for_the_mixing_time_is_refused():
    with pytest.raises(sb.ConditionError, match="mixing time"):
        values("talk-constant", **TWO_STATES, alpha=1e-3, k=10**6)


def test_the_sup_norm_costs_log_d_over_the_gap_cubed():
    def noise(gamma, d):
        found = values("talk-sup", **TWO_STATES | {"gamma": gamma}, d=d, h=10**22, K=10**4, k=10**40)
        assert found["c"] >= (1 - max(gamma, 0.5)) / 2 * (1 - 1e-12)
        assert found["mean_square"] <= found["scaling"]
        return float(found["noise_part"] / found["tau_k"]) * 1e40

    assert noise(0.999, 1000) / noise(0.99, 1000) == pytest.approx(1000, rel=0.02)
    assert noise(0.99, 10**6) / noise(0.99, 1000) == pytest.approx(2, rel=0.01)
    assert noise(0, 1) < noise(0.5, 2) < noise(0.5, 100)


RISING = {"gamma": 0.5, "N": 4, "x0": 1, "alpha": 4, "h": 9}


def law_of_the_example(steps):
    """Every value of x_k, and its probability."""
    rare = np.array(list(itertools.product((False, True), repeat=steps)))
    factors = 1 + 4 / (np.arange(steps) + 9) * np.where(rare, 3.5, -1.5)
    return factors.prod(axis=1), np.where(rare, 0.2, 0.8).prod(axis=1)


def test_the_example_rises_and_then_falls():
    squares = [values("talk-rise", **RISING, k=k)["mean_square"] for k in range(14)]
    points, chances = law_of_the_example(13)
    assert float(squares[13]) == pytest.approx(chances @ points**2)
    assert squares[values("talk-rise", **RISING)["k_peak"]] == max(squares) > 2.9 * squares[0]
    assert squares[13] < squares[12]
    rare = values("talk-rise", **RISING, k=8, delta=1e-6)
    assert (rare["k_rare"], float(rare["rare_path"])) == (8, pytest.approx(law_of_the_example(8)[0].max()))


def test_the_tail_has_two_regimes():
    given = {"gamma": 0.5, "sigma": 4, "xstar": 0, "e0": 1, "alpha": 4, "h": 9, "l": 1, "u": 1, "S": 1}

    def tail(k, delta=1e-6):
        return values("talk-tail", **given, k=k, delta=delta)

    assert tail(8)["two_regimes"] == pytest.approx(tail(8)["B_k"] ** 2)
    assert tail(8)["two_regimes"] >= law_of_the_example(8)[0].max() ** 2
    late = int(tail(0)["K2"])
    assert tail(late)["two_regimes"] <= tail(late)["late"] < 1 < tail(tail(0)["K1"])["two_regimes"]
    assert float(tail(10**400)["late"] / tail(10**401)["late"]) == pytest.approx(10)
    for name in ("K1", "late"):
        assert float(tail(10**400, 1e-60)[name] / tail(10**400, 1e-30)[name]) == pytest.approx(2, rel=0.01)


def test_the_late_tail_is_above_a_gaussian_limit():
    """With steps of +-sigma, sqrt(k) e_k tends to a normal law of variance (sigma alpha)^2 / (2 b - 1)."""
    given = {"gamma": 0.5, "sigma": 0.4, "xstar": 0, "e0": 1, "alpha": 4, "h": 9, "l": 1, "u": 1, "S": 1}
    square = float(values("talk-tail", **given, k=10**12, delta=math.erfc(3 / math.sqrt(2)))["two_regimes"])
    assert 1 < square / (9 * 1.6**2 / 3 / 10**12) < 30


def test_the_sup_norm_bound_is_above_an_exact_mean_square():
    """Each coordinate follows case B with the same chain, so the sup norm has B's mean square."""
    found = values("talk-sup", **TWO_STATES, d=10, h=10**8, K=300, k=10**10)
    stepsize = sb.Stepsize(alpha=f"{float(found['alpha']):.12g}", h=10**8)
    assert worst_mean_square(PROBLEMS["B"], stepsize, 10**10) <= found["mean_square"] < 1e-2
