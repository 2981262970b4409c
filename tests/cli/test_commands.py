"""The contract of `plan` and `bound` on the command line."""

import subprocess
import sys

import pytest

TARGET = ("--accuracy", "0.1", "--delta", "0.01")


def test_plan_as_json(cli):
    fields = cli("plan", "example:p3", *TARGET, "--json").json
    assert 10 ** fields["log10_samples"] == pytest.approx(int(fields["samples"]))
    assert fields["stepsize"].keys() == {"alpha", "h", "z"}
    assert (fields["method"], fields["guarantee"]) == ("sharp", "certified")
    assert int(fields["lower_bound"]) < int(fields["samples"]) < 10 ** fields["paper_log10_samples"]


def test_plan_as_text_names_the_rate_that_bound_certifies(cli):
    first = cli("plan", "example:p4", *TARGET).out.splitlines()[0]
    rate, steps = first.removeprefix("Use the learning rate ").removesuffix(" steps.").split(" for ")
    run = ("--stepsize", rate, "--steps", steps)
    assert 0.099 < float(cli("bound", "example:p4", *run, "--delta", "0.01", "--json").json["radius"]) <= 0.1


def test_a_count_beyond_the_doubles_has_all_its_digits(cli):
    fields = cli("plan", "example:t1_ring", *TARGET, "--method", "paper", "--json").json
    assert fields["samples"].isdigit() and len(fields["samples"]) == int(fields["log10_samples"]) + 1 > 400


def test_the_printed_paper_is_never_called_a_guarantee(cli):
    question = ("plan", "example:p3", *TARGET, "--method", "paper-printed")
    assert cli(*question, "--json").json["guarantee"] == "as-printed"
    assert "not a guarantee" in cli(*question).out and "A6" in cli(*question).out


def test_bound_answers_a_radius_a_probability_or_a_moment(cli):
    run = ("bound", "example:p1", "--steps", "1e5", "--stepsize", "10/(k+17)", "--json")
    radius = cli(*run, "--delta", "0.01").json["radius"]
    assert float(cli(*run, "--accuracy", radius).json["probability"]) == pytest.approx(0.01, rel=1e-3)
    assert float(cli(*run, "--moment", "2").json["radius"]) == pytest.approx(0.1, rel=1e-2)
    assert float(cli(*run, "--delta", "0.01", "--anytime").json["radius"]) > float(radius)


def test_a_constant_stepsize_has_z_zero(cli):
    assert float(cli("largest-stepsize", "example:p1", *TARGET, "--json").json["stepsize"]["z"]) == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ("plan", "absent.toml", *TARGET),
        ("plan", "example:p1", "--accuracy", "0.1"),
        ("plan", "example:p1", *TARGET, "--mean-square"),
        ("plan", "example:p1", *TARGET, "--stepsize", "0.5"),
        ("plan", "example:p1", *TARGET, "--save", "absent/plan.json"),
        ("bound", "example:p1", "--steps", "-3", "--delta", "0.1"),
        ("bound", "example:p1", "--steps", "10", *TARGET),
    ],
)
def test_a_refusal_is_one_line_on_stderr_with_status_2(cli, arguments):
    outcome = cli(*arguments, "--json")
    assert (outcome.status, outcome.out) == (2, "")
    assert outcome.err.startswith("error: ") and outcome.err.count("\n") == 1


def test_the_module_runs_as_a_program():
    done = subprocess.run([sys.executable, "-m", "sabounds", "--help"], capture_output=True, text=True)
    assert done.returncode == 0 and "plan" in done.stdout
