from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest

import sabounds as sb
from tests.model.test_mdp import P, R, iterated, solved


def test_a_table_with_repeated_next_states_is_the_array_form():
    def outcomes(state, action):
        return [(p / 2, after, R[state, action], False) for after, p in enumerate(P[state, action])] * 2

    table = {state: {action: outcomes(state, action) for action in range(2)} for state in range(3)}
    assert solved(sb.MDP.from_gymnasium(SimpleNamespace(P=table))) == pytest.approx(iterated(P, R))


@pytest.mark.parametrize(
    ("name", "states", "pairs", "values"),
    [
        ("FrozenLake-v1", 11, 44, (0, 1)),
        ("FrozenLake8x8-v1", 53, 212, (0, 1)),
        ("CliffWalking-v1", 37, 148, (-1000, 0)),
        ("Taxi-v4", 400, 2400, (-100, 20)),
    ],
)
def test_toy_text_against_value_iteration_on_the_raw_table(name, states, pairs, values):
    env = gymnasium.make(name)
    problem = sb.QLearning(sb.MDP.from_gymnasium(env), discount=0.9)
    assert (problem.mdp.states, problem.pairs, problem.value_range) == (states, pairs, values)
    table = env.unwrapped.P
    rows = [
        (state, action, *outcome)
        for state in table
        for action in table[state]
        for outcome in table[state][action]
    ]
    state, action, chance, after, reward, ends = map(np.array, zip(*rows, strict=True))
    q = np.zeros((len(table), env.action_space.n))
    for _ in range(300):
        targets = chance * (reward + 0.9 * ~ends * q.max(axis=1)[after])
        q = np.bincount(state * q.shape[1] + action, targets).reshape(q.shape)
    assert problem.solution == pytest.approx(q[problem.mdp.state_labels].ravel(), abs=1e-9)


def test_options_reach_the_environment():
    mdp = sb.MDP.from_gymnasium("FrozenLake-v1", is_slippery=False)
    assert sb.QLearning(mdp, discount=0.9).values[0] == pytest.approx(0.9**5)


def test_refusals():
    rescaled = gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), lambda reward: 2 * reward)
    for env, words in (
        ("CartPole-v1", "no transition table"),
        ("FrozenPond-v1", "cannot make"),
        ("module:Env-v0", "names a module"),
        (rescaled, "TransformReward"),
        (SimpleNamespace(P={0: {0: [(1, 0)]}}), "must list"),
    ):
        with pytest.raises(sb.InputError, match=words):
            sb.MDP.from_gymnasium(env)
