"""The MDP that stands for a model-free class lies in that class."""

import numpy as np
import pytest

import sabounds as sb
from sabounds.simulation.hard_models import hard_q_learning, hard_td

SAMPLINGS = [
    {"sampling": "stationary"},
    {"sampling": "trajectory", "mixing_constant": 2, "mixing_rate": 0.5},
    {"sampling": "trajectory", "mixing_constant": 1, "mixing_rate": 0},
]


def assert_in_class(problem, member):
    assert set(member.mdp.reward) <= set(problem.reward_range)
    assert member.start_error <= problem.start_error * (1 + 1e-9)
    if problem.mixing:
        chain, law = member.state_chain.toarray(), member.draws.state_probabilities
        for t in range(6):
            distance = abs(np.linalg.matrix_power(chain, t) - law).sum(axis=1).max() / 2
            assert distance <= problem.mixing.tv(t) + 1e-12
    assert "member of the class" in sb.simulate(problem, 0.1, steps=10, paths=1).description


@pytest.mark.parametrize("options", SAMPLINGS)
@pytest.mark.parametrize("discount", [0, 0.9])
def test_q_learning(options, discount):
    problem = sb.QLearning(
        states=3, actions=2, reward_range=(-2, 1), discount=discount, min_probability=0.05, **options
    )
    member, _ = hard_q_learning(problem)
    assert member.pair_probabilities == pytest.approx([0.05] * 5 + [0.75])
    assert_in_class(problem, member)


@pytest.mark.parametrize("options", SAMPLINGS)
def test_td(options):
    problem = sb.TD(
        dimension=3, min_eigenvalue=0.4, feature_norm=2, reward_range=(0, 1), discount=0.9, **options
    )
    member, _ = hard_td(problem)
    covariance = member.features.T * member.state_probabilities @ member.features
    assert np.linalg.eigvalsh(covariance)[0] == pytest.approx(0.4)
    assert np.linalg.norm(member.features, axis=1).max() == 2
    assert_in_class(problem, member)


def test_synchronous_sampling_keeps_its_protocol():
    problem = sb.QLearning(states=2, actions=2, reward_range=(0, 1), discount=0.5, sampling="synchronous")
    assert hard_q_learning(problem)[0].sampling == "synchronous"
