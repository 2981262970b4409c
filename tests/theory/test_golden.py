"""Independently computed values of the paper's constants and bounds, to 25 digits."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

import sabounds as sb
from sabounds.numeric.arithmetic import with_digits
from sabounds.numeric.exact import exact

PRECISE = with_digits(60)
GOLDEN = Path(__file__).parents[1] / "golden"


def cases(file, variants, kind=None):
    found = json.loads((GOLDEN / f"{file}.json").read_text())["cases"]
    return [
        pytest.param(case, variant, id=f"{case['name']}-{variant}")
        for case in found
        if case.get("kind") == kind
        for variant in variants
    ]


def assert_agree(values, golden):
    """A null means that the theorem has no such value."""
    for name, text in golden.items():
        if text is None:
            assert name not in values, name
        else:
            value, expected = PRECISE.number(values[name]), PRECISE.number(str(text))
            assert value == expected or abs(value / expected - 1) < 1e-25, name


def values_of(id, variant, **inputs):
    found = sb.theorem(id, variant).evaluate(check=False, **inputs)
    return {**found.constants, **found.statements}


def assert_least(passes, count):
    """Golden counts have 30 digits, so longer ones are checked to a relative 1e-25."""
    count = int(exact(count))
    margin = count // 10**25
    assert passes(count + margin)
    assert count == 0 or not passes(count - margin - 1)


@pytest.mark.parametrize(("case", "variant"), cases("multiplicative", ("printed", "corrected")))
def test_multiplicative(case, variant):
    inputs, golden = case["inputs"], case[variant]
    if not golden["admissible"]:
        with pytest.raises(sb.ConditionError, match=golden["reason"].split()[-1]):
            sb.theorem("2.1", variant).evaluate(**inputs)
        return
    conditions = sb.theorem("2.1", variant).evaluate(check=False, **inputs).conditions
    assert conditions["alpha"] and conditions["h"]
    regime = {name: case[name] for name in ("m", "D", "Dbar")}
    assert_agree(values_of("2.1", variant, **inputs), golden["constants"] | regime)

    growth = {name: inputs[name] for name in ("gamma", "sigma", "alpha", "h", "e0", "xstar")}
    for point in golden["points"]:
        where = {name: point[name] for name in ("k", "K", "delta")}
        assert_agree(values_of("prop-2.1", variant, **growth, **where), {"worst_case": point["worst_case"]})
        for id, name in (
            ("2.1", "maximal_bound"),
            ("cor-2.1.1", "fixed_time_bound"),
            ("2.1'", "log_free_bound"),
        ):
            assert_agree(values_of(id, variant, **inputs, **where), {name: point[name]})
        for j, stage in point.get("stages", {}).items():
            assert_agree(values_of("bootstrap", variant, j=j, **inputs, **where), {"stage": stage})

    target = dict(golden["sample_size"])
    eps, delta = exact(target.pop("eps")), exact(target.pop("delta"))
    numbers = {name: exact(value) for name, value in inputs.items()}
    for name, count in target.items():
        theorem = sb.theorem("bootstrap" if name == "last_stage" else "cor-2.1.1", variant)

        def passes(k, theorem=theorem, name=name):
            return theorem.at(PRECISE, k=k, K=k, delta=delta, **numbers).number(name) <= PRECISE.number(
                eps**2
            )

        assert_least(passes, count)


def noise_constants(inputs):
    noise, p = inputs["noise"], inputs["p"]
    norm = {"d": inputs["d"], "inv_p": 0 if p == "inf" else Fraction(1, int(p))}
    if noise["kind"] == "bounded":
        return exact(noise["bound"]), sb.theorem("noise").evaluate(**norm)["c_d_bounded"]
    variances = [exact(variance) for variance in noise["variances"]]
    table = sb.theorem("noise").evaluate(digits=60, variance=max(variances), trace=sum(variances), **norm)
    return PRECISE.sqrt(PRECISE.number(max(variances))), table["c_d_gaussian"]


def assert_section_2_3(golden, variant, inputs):
    assert_agree(values_of("2.3", variant, **inputs), golden["constants"])
    for point in golden["points"]:
        for id, names in (
            ("2.3", ("maximal", "ville")),
            ("prop-2.3", ("fixed_time",)),
            ("cor-2.3.1", ("tail",)),
        ):
            found = values_of(id, variant, k=point["k"], K=point["K"], **inputs)
            assert_agree(found, {name: point[name] for name in names})

    def passes(k):
        return values_of("cor-2.3.1", variant, k=k, **inputs)["tail"] <= PRECISE.number(inputs["delta"])

    assert_least(passes, golden["sample_size"])


@pytest.mark.parametrize(
    ("case", "variant"), cases("additive", ("printed", "corrected", "tight"), "additive")
)
def test_additive(case, variant):
    inputs = {name: value for name, value in case["inputs"].items() if name not in ("noise", "points")}
    sigma, c_d = noise_constants(case["inputs"])
    norm = values_of(
        "norms", "corrected", d=inputs["d"], inv_p=0 if inputs["p"] == "inf" else f"1/{inputs['p']}"
    )
    assert_agree(norm | {"sigma": sigma, "c_d": c_d}, case["derived"])
    assert_section_2_3(case[variant], variant, inputs | {"sigma": str(sigma), "c_d": str(c_d)})
