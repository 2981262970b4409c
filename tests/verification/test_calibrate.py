import pytest

import sabounds as sb
from tests.verification.exact_laws import gaussian_law, gaussian_problem


def test_p3_needs_at_most_5000_steps_and_other_seeds_agree(cli):
    answer = cli("calibrate", "example:p3", "--accuracy", 0.1, "--delta", 0.01, "--json").json
    assert (answer["guarantee"], answer["confidence"]) == ("statistical", 0.99)
    assert int(answer["samples"]) <= 5000
    claim = {"stepsize": answer["stepsize_text"], "steps": answer["samples"]}
    assert (
        sb.verify(sb.load("example:p3"), accuracy=0.1, delta=0.01, seed=99, **claim).verdict == "consistent"
    )


@pytest.mark.parametrize(
    ("delta", "stepsize"), [(0.3, None), (0.001, None), (0.01, "9/(k+30)"), (0.01, 0.01)]
)
def test_the_exact_failure_probability_is_below_delta_but_not_far(delta, stepsize):
    answer = sb.calibrate(gaussian_problem(), accuracy=0.3, delta=delta, stepsize=stepsize, budget=1)
    assert delta / 6 < gaussian_law(answer.stepsize, answer.samples).sf(0.3**2) < delta
    assert answer.upper_limit <= delta


@pytest.mark.parametrize("scale", [1e-4, 1e4])
def test_the_search_finds_the_scale_of_the_rate(scale):
    def steps(scale):
        problem = sb.Linear(matrices=[-0.5 * scale, -1.5 * scale], vectors=[0, -2 * scale])
        return sb.calibrate(problem, accuracy=0.1, delta=0.05, budget=0.5).samples

    assert steps(scale) == pytest.approx(steps(1), rel=0.3)


def test_an_operator_can_be_calibrated():
    operator = sb.Operator(lambda x, rng: 0.5 * x + rng.normal(size=x.shape), start=[1], solution=[0])
    answer = sb.calibrate(operator, accuracy=0.5, delta=0.05, budget=0.5)
    assert gaussian_law(answer.stepsize, answer.samples).sf(0.25) < 0.05
    assert "statistical" in str(answer)


def test_a_start_that_is_close_enough_needs_no_steps():
    assert sb.calibrate(gaussian_problem(), accuracy=1, delta=0.01).to_dict()["samples"] == "0"


@pytest.mark.parametrize("options", [{"accuracy": 1e-9}, {"accuracy": 0.01, "stepsize": 0.5}])
def test_a_target_past_the_budget_is_refused(options):
    with pytest.raises(sb.UnreachableError, match="budget"):
        sb.calibrate(gaussian_problem(), delta=0.01, budget=0.3, **options)


def test_a_delta_that_simulation_cannot_see_is_refused():
    with pytest.raises(sb.InputError, match="delta"):
        sb.calibrate(gaussian_problem(), accuracy=0.1, delta=1e-9)
