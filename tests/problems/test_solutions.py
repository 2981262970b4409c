"""Solutions against pymdptoolbox and scikit-learn."""

import numpy as np
import pytest
from mdptoolbox import example, mdp
from scipy import sparse

import sabounds as sb


def toolbox_values(transitions, rewards, discount):
    solver = mdp.PolicyIteration(transitions, rewards, discount)
    solver.run()
    return np.array(solver.V)


@pytest.mark.parametrize("discount", [0.5, 0.9, 0.999])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_the_forest(discount, is_sparse):
    problem = sb.QLearning(sb.MDP.from_arrays(*example.forest(S=30, is_sparse=is_sparse)), discount=discount)
    assert problem.values == pytest.approx(toolbox_values(*example.forest(S=30), discount), rel=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_rewards_that_depend_on_the_next_state(seed):
    random = np.random.default_rng(seed)
    transitions, rewards = random.dirichlet(np.full(8, 0.3), (3, 8)), random.normal(size=(3, 8, 8))
    model = sb.MDP.from_arrays(transitions, rewards)
    optimal = sb.QLearning(model, discount=0.95)
    values = pytest.approx(toolbox_values(transitions, rewards, 0.95))
    assert optimal.values == values
    assert sb.TD(model, discount=0.95, policy=optimal.optimal_actions).solution == values
    assert sb.OffPolicyTD(model, discount=0.95, target=optimal.optimal_actions).values == values


def test_a_long_corridor():
    """Too large for a dense solve, and the slow case of policy iteration."""
    states = np.arange(3000)
    places = [(states, (states + by).clip(0, 2999)) for by in (-1, 1)]
    moves = [sparse.csr_array((np.ones(3000), where), shape=(3000, 3000)) for where in places]
    problem = sb.QLearning(sb.MDP.from_arrays(moves, states == 2999), discount=0.999)
    assert abs(problem.values - 0.999 ** states[::-1] * 1000).max() <= problem.solution_error < 1e-6


def test_ridge_on_the_diabetes_data():
    from sklearn.datasets import load_diabetes
    from sklearn.linear_model import Ridge

    features, targets = load_diabetes(return_X_y=True)
    theirs = Ridge(alpha=len(targets) * 0.001, fit_intercept=False).fit(features, targets).coef_
    assert sb.Ridge(features, targets, penalty=0.001).solution == pytest.approx(theirs)
