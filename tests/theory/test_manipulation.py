"""Theorems as SymPy expressions: each operation is checked against plain SymPy or mpmath."""

import mpmath
import pytest
import sympy

import sabounds as sb
from sabounds.theory.catalogue import entries

INPUTS = {"gamma": "1/2", "sigma": "7/10", "alpha": "5/2", "h": 300, "e0": 1, "xstar": 0, "mu": 1}
INPUTS |= {"L": 1, "l_cs": 1, "u_cs": 1}
RATIONALS = {sympy.Symbol(name): sympy.Rational(value) for name, value in INPUTS.items()}


def test_expansion_ends_at_the_inputs_and_sympy_agrees_to_a_hundred_digits():
    theorem = sb.theorem("2.1")
    assert theorem.expand("theta", levels=1).free_symbols >= {sympy.Symbol("gamma_tilde")}
    expanded = theorem.expand("c3")
    assert {symbol.name for symbol in expanded.free_symbols} <= theorem.inputs.keys()
    ours = theorem.evaluate(digits=100, **INPUTS)["c3"]
    assert abs(expanded.subs(RATIONALS).evalf(110) / sympy.Float(str(ours), 110) - 1) < 1e-98


@pytest.mark.parametrize("name", ["gamma", "sigma", "mu", "e0"])
def test_a_derivative_matches_a_difference_quotient(name):
    theorem, step = sb.theorem("2.1"), sympy.Rational(1, 10**12)
    point = INPUTS | {"sigma": "69/100"}
    at = {sympy.Symbol(key): sympy.Rational(value) for key, value in point.items()}
    values = [theorem.evaluate(**point | {name: at[sympy.Symbol(name)] + d})["c1"] for d in (-step, step)]
    slope = theorem.expand(theorem.diff("c1", name)).subs(at)
    assert float(slope) == pytest.approx(float((values[1] - values[0]) * 10**12 / 2), rel=1e-9, abs=1e-6)


def test_regimes_are_decided_exactly():
    theorem = sb.theorem("2.1")
    assert theorem.evaluate(gamma=0.9, sigma=0.1)["D"] == 0
    assert theorem.evaluate(gamma=0.9, sigma=0.2, alpha=20)["m"] == 5
    assert "c1" not in theorem.subs(gamma=0.9, sigma=0.1).constants


def test_a_norm_may_be_named_when_substituting_too():
    theorem, values = sb.theorem("2.1"), {"gamma": 0.5, "sigma": 1, "mu": 1, "d": 100, "p": "inf"}
    assert float(theorem.subs(**values).expand("D2")) == pytest.approx(
        float(theorem.evaluate(**values)["D2"])
    )


def test_evaluation_leaves_the_working_precision_alone():
    before = mpmath.mp.prec
    sb.theorem("2.1").evaluate(digits=500, **INPUTS)
    assert mpmath.mp.prec == before


@pytest.mark.parametrize("sigma", ["1/5", "1/2", "7/10", "3/2"])
@pytest.mark.parametrize("eps", ["0.1", "1e-200"])
def test_the_lambert_sample_size_is_sufficient_and_nearly_least(sigma, eps):
    inputs = INPUTS | {"sigma": sigma, "h": 1000, "delta": "0.05"}
    steps = int(sb.theorem("cor-2.1.3").evaluate(eps=eps, **inputs)["sufficient_steps"])

    def bound(k):
        return sb.theorem("cor-2.1.1").evaluate(k=k, **inputs)["fixed_time_bound"] / mpmath.mpf(eps) ** 2

    assert bound(steps + steps // 10**12) <= 1 < bound(steps // 2)


@pytest.mark.parametrize("z", ["1", "0.6"])
def test_the_additive_sample_size_is_sufficient_and_has_its_order(z):
    inputs = {key: value for key, value in INPUTS.items() if key != "xstar"}
    inputs |= {"c_d": 2, "z": z, "h": 10**5, "delta": "0.01"}
    theorem = sb.theorem("cor-2.3.1")
    found = [theorem.evaluate(eps=eps, **inputs) for eps in ("1e-20", "1e-30")]
    steps = int(found[0]["sufficient_steps"])
    assert 0.49 < theorem.evaluate(k=steps, **inputs)["at_confidence"] * 10**40 <= 1
    ratios = [float(each["sufficient_steps"] / each["order_in_eps"]) for each in found]
    assert ratios[0] == pytest.approx(ratios[1])


@pytest.mark.parametrize("entry", list(entries()), ids=lambda entry: entry.id)
def test_every_theorem_prints_in_every_variant(entry):
    for variant in entry.variants:
        theorem = sb.theorem(entry.id, variant)
        latex = theorem.latex()
        assert latex.count("{") == latex.count("}") and entry.title in repr(theorem)
        assert set(theorem.needed()) <= theorem.inputs.keys() | theorem.definitions.keys()
        assert ("not a guarantee" in repr(theorem)) == (variant == "printed")


def test_the_command(cli):
    settings = [f"{name}={value}" for name, value in INPUTS.items()]
    assert cli("theorem", "2.1", "--set", *settings, "--json").json["constants"]["m"] == "2"
    assert r"\text{where}" in cli("theorem", "2.1", "--latex").out
    assert "2.1'" in cli("theorem").out
    for wrong in (["9.9"], ["2.1", "--set", "gama=0.5"], ["2.1", "--set", "gamma=__import__('os')"]):
        assert cli("theorem", *wrong).status == 2
