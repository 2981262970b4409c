import pytest

import sabounds as sb


def test_the_forest(cli):
    found = cli("inspect", "example:q1_forest", "--json").json
    assert found["contraction"] == pytest.approx(1 - 0.1 / 6)
    assert found["values"] == pytest.approx([6.561, 7.371, 8.371])
    assert found["solution"][1::2] == pytest.approx([5.9049, 6.1549, 6.4049])
    assert found["optimal_actions"] == [0, 0, 0]
    assert float(found["constants"]["A.noise"]) == pytest.approx(0.9 * 0.3 * 1.81)
    assert found["origins"].keys() == found["constants"].keys()


@pytest.mark.parametrize(
    "name", ["q1_model_free", "t1_ring", "td_model_free", "o1_retrace", "ridge", "linear", "p3_mult_mild"]
)
def test_every_kind(cli, name):
    found = cli("inspect", f"example:{name}", "--json").json
    assert 0 <= found["contraction"] < 1
    assert (found["solution"] is None) == (found["covers"] == "class")
    assert "initial_error" in cli("inspect", f"example:{name}").out


def test_a_failing_assumption_is_reported_not_raised():
    found = sb.inspect(sb.Linear(matrices=[[[0.5]]], vectors=[[1]]))
    assert "eigenvalue 0.5" in found.fault
    assert "An assumption fails" in str(found)


def test_a_contraction_near_one_is_not_shown_as_one():
    problem = sb.QLearning(states=10**6, actions=10, reward_range=(0, 1), discount=0.9999)
    assert "0.99999999999 " in str(sb.inspect(problem))
