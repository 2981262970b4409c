import time
from dataclasses import replace
from fractions import Fraction

import pytest

import sabounds as sb
from sabounds.verification.examination import Allowance, examine
from sabounds.verification.laboratory import Laboratory
from tests.verification.exact_laws import gaussian_law, gaussian_problem, gaussian_radius

TARGET = {"accuracy": 0.1, "delta": 0.01}
FLAGS = ("--accuracy", 0.1, "--delta", 0.01)
RATE = "4/(k+10)"


@pytest.fixture(scope="module")
def p3():
    return sb.load("example:p3")


def test_a_false_claim_is_violated_early_with_status_1(cli):
    done = cli("verify", "example:p3", *FLAGS, "--stepsize", "3.2/(k+240)", "--steps", 2500, "--json")
    assert (done.status, done.json["verdict"]) == (1, "violated")
    assert done.json["paths"] <= 2048
    assert done.json["slack"] < 1


def test_a_plan_is_consistent_and_has_slack(cli):
    done = cli("verify", "example:p3", *FLAGS, "--json")
    assert (done.status, done.json["verdict"], done.json["paths"]) == (0, "consistent", 4096)
    assert 1 < done.json["slack"] < 2
    assert done.json["could_fail"]


@pytest.mark.parametrize(("truth", "verdict"), [(0.007, "consistent"), (0.014, "violated")])
def test_the_verdict_follows_the_exact_law(truth, verdict):
    radius = gaussian_radius(truth, RATE, 50)
    result = sb.verify(gaussian_problem(), accuracy=radius, delta=0.01, stepsize=RATE, steps=50)
    assert result.verdict == verdict
    assert result.slack == pytest.approx(radius / gaussian_radius(0.01, RATE, 50), rel=0.04)


def test_a_claim_that_is_exactly_true_is_rarely_confirmed_and_never_violated():
    # Of 40 runs at most 2 are confirmed on average; over 11 has probability 1e-6, and a violation 4e-5.
    claim = {"accuracy": gaussian_radius(0.1, RATE, 20), "delta": 0.1, "stepsize": RATE, "steps": 20}
    verdicts = [sb.verify(gaussian_problem(), **claim, paths=2000, seed=seed).verdict for seed in range(40)]
    assert "violated" not in verdicts
    assert verdicts.count("consistent") <= 11


def test_an_anytime_claim_fails_where_the_fixed_time_claim_holds():
    claim = {"accuracy": gaussian_radius(0.004, RATE, 200), "delta": 0.01, "stepsize": RATE, "steps": 200}
    assert sb.verify(gaussian_problem(), **claim).verdict == "consistent"
    assert sb.verify(gaussian_problem(), **claim, anytime=True).verdict == "violated"
    assert sb.verify(gaussian_problem(), **claim, horizon=201).verdict == "consistent"


def test_an_anytime_plan_is_checked_along_its_envelope_too(p3):
    result = sb.verify(p3, **TARGET, anytime=True)
    assert result.verdict == "consistent"
    assert result.steps == 2 * result.run.steps
    assert result.along_cone.statement.cone.cuts[-1] >= result.run.steps
    assert replace(result, along_cone=replace(result.along_cone, verdict="violated")).verdict == "violated"


@pytest.mark.parametrize(("factor", "verdict"), [(1.05, "consistent"), (0.95, "violated")])
def test_a_mean_square_claim(factor, verdict):
    truth = gaussian_law(RATE, 50, 3).mean() ** 0.5
    result = sb.verify(
        gaussian_problem(3), accuracy=factor * truth, mean_square=True, stepsize=RATE, steps=50
    )
    assert result.verdict == verdict
    assert result.slack == pytest.approx(factor, rel=0.1)


@pytest.mark.parametrize(
    ("factor", "verdict"), [(1.001, "consistent"), (1, "inconclusive"), (0.999, "violated")]
)
def test_the_exact_recursion_decides_a_linear_mean_square_claim(factor, verdict):
    signs = sb.Linear(matrices=[-0.5], vectors=[-1, 1], start=1)
    truth = gaussian_law(RATE, 50).mean() ** 0.5  # Only the variance of the noise matters.
    result = sb.verify(signs, accuracy=factor * truth, mean_square=True, stepsize=RATE, steps=50, paths=256)
    assert result.verdict == verdict
    assert result.exact == pytest.approx(truth, rel=1e-4)


@pytest.mark.parametrize("anytime", [False, True])
def test_a_plan_too_long_to_simulate_is_checked_as_far_as_the_budget_allows(p3, anytime):
    result = sb.verify(p3, accuracy=1e-6, delta=0.01, anytime=anytime, budget=0.2)
    assert (result.verdict, result.shortened) == ("inconclusive", True)
    assert result.steps < result.run.steps
    assert result.slack >= 1
    assert "budget" in str(result)


def test_a_shortened_run_still_catches_a_wrong_bound(p3):
    quieter = sb.Multiplicative(dimension=1, contraction=0.5, noise=0.1, initial_error=1, solution_norm=0)
    claim = sb.plan(quieter, accuracy=1e-7, delta=0.01).claim
    result = examine(
        Laboratory(p3, 0, 1, None, False), claim.run, claim.radius, claim, Allowance.read(None, 0.5)
    )
    assert (result.verdict, result.shortened) == ("violated", True)


def test_a_slow_operator_keeps_to_the_budget():
    calls = []

    def slow(x, rng):
        calls.append(time.sleep(0.002))
        return x

    operator = sb.Operator(slow, start=[1], solution=[0])
    assert sb.verify(operator, **TARGET, stepsize=0.1, steps=10**5, budget=0.2).shortened
    assert len(calls) < 1000


def test_an_update_that_does_nothing_is_violated():
    idle = sb.Operator(lambda x, rng: x, start=[1], solution=[0])
    assert sb.verify(idle, **TARGET, stepsize=0.1, steps=100).verdict == "violated"


def test_a_tiny_delta_is_inconclusive(p3):
    result = sb.verify(p3, accuracy=0.9, delta="1e-400", stepsize="3.2/(k+240)", steps=3000, paths=1000)
    assert (result.verdict, result.failures) == ("inconclusive", 0)
    assert "tail" in result.notes[0]


def test_a_tight_bound_without_noise_is_not_violated_by_rounding():
    still = sb.Additive(dimension=1, contraction=0.7, noise=0, initial_error=1)
    exact = Fraction(97, 100) ** 200
    assert sb.verify(still, accuracy=exact, delta=0.01, stepsize=0.1, steps=200).verdict == "consistent"
    assert sb.verify(still, accuracy=exact * 0.999, delta=0.01, stepsize=0.1, steps=200).verdict == "violated"


def test_zero_steps_and_divergence_give_strict_json(cli):
    assert (
        cli("verify", "example:p3", "--accuracy", 2, "--delta", 0.01, "--json").json["verdict"]
        == "consistent"
    )
    for promise in (("--delta", 0.01), ("--mean-square",)):
        done = cli(
            "verify", "example:p3", "--accuracy", 1, *promise, "--stepsize", 50, "--steps", 999, "--json"
        )
        assert (done.json["verdict"], done.json["slack"]) == ("violated", 0)


def test_the_result_holds_a_picture(p3):
    result = sb.verify(p3, **TARGET)
    assert result.errors.shape == (result.checkpoints.size, 4096)
    assert result.checkpoints[[0, -1]].tolist() == [0, result.steps]
    assert (result.quantile() <= result.cone(result.checkpoints)).all()


def test_side_by_side_marks_a_check_that_could_not_have_failed(cli):
    done = cli("verify", "example:p3", *FLAGS, "--all", "--steps", 8000, "--paths", 512, "--json")
    checks = done.json["checks"]
    assert {check["verdict"] for check in checks if not check["could_fail"]} == {"inconclusive"}
    assert {check["verdict"] for check in checks if check["could_fail"]} == {"consistent"}
    assert done.status == 0


@pytest.mark.parametrize(
    ("flags", "word"),
    [
        (("--steps", 10), "stepsize"),
        (("--paths", 0), "paths"),
        (("--budget", 0), "budget"),
        (("--seed", -1), "seed"),
    ],
)
def test_bad_input_is_refused_by_name(cli, flags, word):
    done = cli("verify", "example:p3", *FLAGS, *flags)
    assert (done.status, done.out) == (2, "")
    assert word in done.err
