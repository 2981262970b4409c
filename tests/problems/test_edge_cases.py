"""Degenerate models get sensible answers, and unfit ones are refused by name."""

import numpy as np
import pytest
from scipy import stats

import sabounds as sb
from tests.problems.random_models import coin, listed_mdp, random_mdp

FOREST = sb.load("example:q1_forest").mdp
ABSORBING = sb.MDP.from_arrays([[1], [1]], [[1], [0]])
CLASS = {"states": 3, "actions": 2, "reward_range": (0, 1), "discount": 0.9}


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (
            lambda: sb.QLearning(FOREST, discount=0.9, behavior=[1, 0]),
            r"\(state 0, action 1\) is never sampled",
        ),
        (lambda: sb.QLearning(ABSORBING, discount=0.9, sampling="stationary"), "state 0.*never sampled"),
        (lambda: sb.Linear(matrices=[[0.1, 1], [-1, 0.1]], vectors=[1, 1]), r"eigenvalue 0\.1 \+- 1i"),
        (lambda: sb.TD(ABSORBING, discount=0.99, features=[1, 2], sampling="uniform"), "stationary"),
        (lambda: sb.TD(FOREST, discount=0.9, policy="uniform", features=[[1, 2]] * 3), "column 1"),
        (
            lambda: sb.Ridge([[1, 0], [2, 0]], [1, 2], penalty=0, columns=["age", "height"]),
            "'height'.* is zero",
        ),
        (
            lambda: sb.OffPolicyTD(FOREST, discount=0.9, target=[1, 0], variant="q-pi", lookahead=2),
            "c <= rho",
        ),
        (lambda: sb.OffPolicyTD(FOREST, discount=0.9, target=[1, 0], variant="q-trace"), "bias alone"),
        (lambda: sb.Linear(matrices=stats.norm(), vectors=[0]), "Gaussian matrix"),
        (lambda: sb.QLearning(FOREST), "discount is missing"),
        (lambda: sb.QLearning(FOREST, discount=1), "discount"),
        (lambda: sb.QLearning(FOREST, discount=0.9, states=3), "states has no meaning"),
        (lambda: sb.QLearning(FOREST, discount=0.9, start=[0, 0]), "start has shape"),
        (lambda: sb.QLearning(FOREST, discount=0.9, behavior=[0.9, 0.9]), "sum to 1.8"),
        (lambda: sb.QLearning(np.eye(2), discount=0.9), "from_arrays"),
        (lambda: sb.QLearning(**CLASS, min_probability=0.5), "cannot exceed"),
        (lambda: sb.QLearning(**CLASS, sampling="stationary"), "min_probability is missing"),
        (lambda: sb.QLearning(**CLASS | {"reward_range": (1, 0)}), "highest reward"),
        (lambda: sb.TD(FOREST, discount=0.9), "policy is missing"),
        (lambda: sb.Ridge([[1.0], [np.nan]], [1, 2], penalty=1), r"features\[1\]\[0\]"),
    ],
)
def test_refusals(make, words):
    with pytest.raises(sb.SaboundsError, match=words):
        sb.plan(make(), accuracy=0.01, delta=0.01)


@pytest.mark.parametrize(
    "problem",
    [
        sb.QLearning(listed_mdp([(0, 0, 0, 1, 1)]), discount=0.5),
        sb.QLearning(sb.MDP.from_arrays(np.full((3, 2, 3), 1 / 3), np.ones(3)), discount=0.5),
        sb.QLearning(coin(0.5), discount=0),
        sb.QLearning(listed_mdp([(0, 0, -1, 0.5, -1), (0, 0, -1, 0.5, 2)]), discount=0.9),
        sb.Linear(matrices=-1, vectors=1),
        sb.Ridge([[1.0]], [1.0], penalty=0),
    ],
    ids=["one state", "equal rewards", "no discount", "all terminal", "no noise", "one row"],
)
def test_degenerate_models_meet_their_plans(problem):
    """More than 12 failures in 200 has probability below 1e-6."""
    plan = sb.plan(problem, accuracy=0.1, delta=0.01)
    assert 0 < plan.samples < 10_000
    assert (sb.simulate(problem, plan.stepsize, steps=plan.samples, paths=200).errors[-1] > 0.1).sum() <= 12


def test_a_start_at_the_solution_needs_no_steps():
    problem = sb.QLearning(sb.MDP.from_arrays([[0]], [[0]]), discount=0.9)
    assert sb.plan(problem, accuracy=1e-9, delta=0.01, anytime=True).samples == 0


def test_a_bound_above_the_range_of_values_says_so():
    answer = sb.bound(sb.QLearning(**CLASS), steps=10, delta=0.01, stepsize=0.5)
    assert answer.radius == 10
    assert "add nothing" in str(answer)


@pytest.mark.parametrize("seed", [1, 6, 7])
def test_verify_finds_random_models_consistent(seed):
    """Ties, rare transitions and terminal states."""
    problem = sb.QLearning(random_mdp(seed), discount=0.5)
    verdict = sb.verify(problem, accuracy=problem.start_error / 3, delta=0.05, anytime=seed == 7)
    assert verdict.verdict == "consistent"
