from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest

import sabounds as sb
from sabounds.proofs.paper import additive, counterexamples, linear, multiplicative

NUMBERED = [f"S{n}" for n in range(1, 16)] + [f"T{n}" for n in range(1, 14)]
FALSE = ["A1", "A2", "A3", "A8", "A9", "A13", "C1", "D1", "D2", "E1", "E2", "E3"]


def test_the_whole_audit(cli):
    outcome = cli("audit", "--json")
    found = outcome.json
    steps = {step["id"]: step for step in found["steps"]}
    assert {id: step["status"] for id, step in steps.items() if step["status"] != "proved"} == {"T1": "cited"}
    assert steps.keys() >= {*NUMBERED, "L1", "O1", "Q5"}
    # A note would mean an unused hint, or assumptions that no point is known to meet.
    assert [line for step in steps.values() for line in step["lines"] if line["notes"]] == []
    assert "Hoeffding's lemma" in steps["S12"]["axioms"] and steps["S9"]["axioms"] == []
    assert [(e["id"], e["class"], e["reproduced"]) for e in found["errata"]] == [
        (id, "FALSE", True) for id in FALSE
    ]
    assert len(found["finite_noise"]) == 10 and all(case["holds"] for case in found["finite_noise"])
    assert (outcome.status, found["passed"]) == (0, True)


def test_the_counterexamples_have_the_numbers_that_the_errata_state():
    stated = {
        "A1": {"printed": 2.87e-6, "true": 0.9992, "last": 505},
        "A2": {"printed": 1.111, "true": 3.5},
        "A3": {"true": 1, "low": 0.991, "high": 1.003},
        "A8": {"true": 1.5},
        "A9": {"printed": 1, "true": 5.5},
        "A13": {"second": 2.44, "tenth": 6.3e7},
        "C1": {"printed": 1.315e-5, "variance": 7.274e-8, "chance": 3.3e-41},
        "D1": {"printed": 0.8, "true": 0.9, "scalar": -1},
        "D2": {"printed": 6, "true": 8},
        "E1": {"printed": 3.3e-8},
    }
    found = sb.audit("errata")
    for id, numbers in stated.items():
        assert {name: found[id].numbers[name] for name in numbers} == pytest.approx(
            numbers, rel=0.015, abs=0
        ), id


def test_q_learning_leaves_the_printed_bound_even_from_the_solution():
    """Simulation agrees with the optional stopping of E1. As a diffusion, a path stays with chance 1e-15."""
    random, paths = np.random.default_rng(0), np.arange(50)
    solution = np.array([[0.5, 0.5], [1.5, 1.5]])
    Q, worst = np.tile(solution, (len(paths), 1, 1)), 0
    for s, a, following in random.integers(2, size=(6000, 3, len(paths))):
        Q[paths, s, a] += 1e-4 * (s + Q[paths, following].max(axis=1) / 2 - Q[paths, s, a])
        worst = np.maximum(worst, np.abs(Q - solution).max(axis=(1, 2)))
    assert worst.min() ** 2 > sb.audit("E1")["E1"].numbers["printed"]


@pytest.mark.parametrize("id", ["A1", "A2", "A3", "C1", "D1", "D2", "E2", "E3"])
def test_a_counterexample_does_not_break_the_corrected_statement(id, monkeypatch):
    def corrected(name, variant):
        found = sb.theorem(name)
        return replace(found, inputs={**sb.theorem(name, "printed").inputs, **found.inputs})

    monkeypatch.setattr(counterexamples, "theorem", corrected)
    assert not sb.audit(id)[id].reproduced


@pytest.mark.parametrize(
    ("module", "id", "constant", "factor"),
    [(multiplicative, "S1", "s", 0.5), (additive, "T3", "D2", 0.25), (linear, "L2", "sigma", 0.9)],
)
def test_a_wrong_constant_in_the_catalogue_fails_the_audit(cli, monkeypatch, module, id, constant, factor):
    def altered(*arguments):
        found = sb.theorem(*arguments)
        if part := found.constants.get(constant):
            wrong = replace(part, expression=factor * part.expression)
            return replace(found, constants={**found.constants, constant: wrong})
        return found

    monkeypatch.setattr(module, "theorem", altered)
    outcome = cli("audit", id)
    assert outcome.status == 1 and "refuted" in outcome.out.splitlines()[0]


def test_without_z3_no_step_counts_as_checked(cli, monkeypatch):
    monkeypatch.setattr(import_module("sabounds.proofs.audit"), "has_z3", lambda: False)
    outcome = cli("audit", "S1", "D2", "--json")
    assert outcome.status == 2 and "z3-solver" in outcome.err
    assert (outcome.json["steps"][0]["status"], outcome.json["errata"][0]["reproduced"]) == ("unknown", True)


def test_an_unknown_id_is_refused(cli):
    outcome = cli("audit", "S99")
    assert outcome.status == 2 and "'S99'" in outcome.err
