"""Unless a test says otherwise, its chance of a false alarm over the choice of seeds is below 1e-6."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sabounds as sb
from sabounds.testing import CheckFailed, Inconclusive, assert_update_conforms, on_transitions, strategies
from sabounds.testing.outcomes import SHARED_BY
from tests.benchmarks.mutants import FAULTS, MUTANTS, World, fails

FOREST = sb.load("example:q1_forest")
COIN = sb.Linear(matrices=[-1], vectors=[-2, -1, 0, 1, 2])


def q_learning(discount):
    @on_transitions
    def update(q, rate, t):
        target = t.reward + (0 if t.terminated else discount * q[t.next_state].max())
        q[t.state, t.action] += rate * (target - q[t.state, t.action])

    return update


def drawing(chances):
    return lambda x, rate, rng: x + rate * (rng.choice([2, 1, 0, -1, -2], x.shape, p=chances) - x)


@pytest.mark.parametrize(("algorithm", "fault"), MUTANTS)
def test_a_mutant_is_caught(algorithm, fault):
    assert all(fails(algorithm, fault, seed) for seed in range(2))


@pytest.mark.parametrize("algorithm", FAULTS)
def test_correct_code_passes(algorithm):
    assert not any(fails(algorithm, None, seed) for seed in range(3))


def test_a_failure_names_the_entry_the_sample_and_a_seed_that_repeats_it():
    @on_transitions
    def forgets_one_reward(q, rate, t):
        q_learning(0.9)(q, rate, t._replace(reward=0) if (t.state, t.action) == (2, 1) else t)

    messages = []
    for _ in range(2):
        with pytest.raises(
            CheckFailed, match=r"Transition\(state=2, action=1.*Q\(state 2, action \w+\).*seed=41"
        ) as caught:
            assert_update_conforms(forgets_one_reward, FOREST, seed=41)
        messages.append(str(caught.value))
    assert messages[0] == messages[1]
    assert caught.value.iterate.shape == (3, 2)


def test_the_right_mean_with_the_wrong_spread_fails():
    with pytest.raises(CheckFailed, match="variance of the step's move of x"):
        assert_update_conforms(drawing([0.25, 0.2, 0.1, 0.2, 0.25]), COIN, vectorized=True)


def test_false_alarms_stay_within_a_generous_budget():
    """The share of one call is raised to 0.1. Then over 45 alarms in 200 has a chance below 1e-6."""

    def alarms(chances):
        count = 0
        for seed in range(200):
            try:
                assert_update_conforms(
                    drawing(chances), COIN, 0.1, vectorized=True, samples=400, iterates=[[9]], seed=seed
                )
            except CheckFailed:
                count += 1
        return count

    assert SHARED_BY >= 10**5
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sabounds.testing.outcomes.SHARED_BY", 1)
        assert alarms([0.2] * 5) <= 45 < alarms([0.25, 0.2, 0.2, 0.2, 0.15])


def test_too_few_samples_are_inconclusive_and_rare_entries_are_named():
    world = World(0)
    with pytest.raises(Inconclusive, match="does nothing would pass too: set samples=10_000"):
        assert_update_conforms(
            world.step("q-learning"), world.problem("q-learning"), vectorized=True, samples=20
        )
    world.behavior = np.tile([0.999, 0.001], (4, 1))
    passed = assert_update_conforms(
        world.step("q-learning"), world.problem("q-learning"), vectorized=True, samples=2000
    )
    assert "4 of 8 entries" in passed.to_dict()["too rare"]


def test_a_fault_on_a_very_rare_transition_is_found():
    mdp = sb.MDP.from_gymnasium(SimpleNamespace(P=[[[(1 - 1e-12, 0, 1, False), (1e-12, 0, 1, True)]]]))
    update = on_transitions(lambda q, rate, t: q_learning(0.5)(q, rate, t._replace(terminated=False)))
    with pytest.raises(CheckFailed, match="terminated=True"):
        assert_update_conforms(update, sb.QLearning(mdp, discount=0.5))


def test_an_update_that_need_not_move_is_inconclusive():
    problem = sb.QLearning(sb.MDP.from_arrays([[0]], [[1]]), discount=0.5)
    for idle in (lambda q, rate, rng: q, on_transitions(lambda q, rate, t: q)):
        with pytest.raises(Inconclusive, match="use other iterates"):
            assert_update_conforms(idle, problem, iterates=1, samples=10)


def test_a_step_may_follow_its_own_trajectory():
    """Independent samples would have about a third of these fluctuations."""

    def walker(leaving):
        state = [0]

        def step(x, rate, rng):
            x += rate * (state[0] - x)
            state[0] ^= rng.random() < leaving[state[0]]

        return step

    problem = sb.Linear(matrices=[-1], vectors=[0, -1], transition_matrix=[[0.9, 0.1], [0.1, 0.9]])
    assert "conforms" in str(assert_update_conforms(walker([0.1, 0.1]), problem, iterates=[[9]]))
    with pytest.raises(CheckFailed, match="mean"):
        assert_update_conforms(walker([0.02, 0.5]), problem, iterates=[[9]])


def test_single_precision_passes_unless_the_tolerance_is_tight():
    def rounded(x, rate, rng):
        return World(0).step("linear td")(x, rate, rng).astype(np.float32)

    problem = World(0).problem("linear td")
    assert "conforms" in str(assert_update_conforms(rounded, problem, vectorized=True))
    with pytest.raises(CheckFailed):
        assert_update_conforms(rounded, problem, vectorized=True, tolerance=1e-12)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e308])
def test_a_value_that_is_not_finite_fails(value):
    with pytest.raises(CheckFailed, match="never does"):
        assert_update_conforms(lambda x, rate, rng: x + value, COIN)


def test_a_gymnasium_table_keeps_the_environments_own_numbers():
    environment = pytest.importorskip("gymnasium").make("FrozenLake-v1").unwrapped
    alive = np.flatnonzero(np.isin(environment.desc.ravel(), [b"S", b"F"]))

    def step(q, rate, rng):
        state, action = alive[rng.integers(alive.size)], rng.integers(4)
        _, after, reward, _ = environment.P[state][action][rng.integers(3)]
        q[state, action] += rate * (reward + 0.9 * q[after].max() - q[state, action])

    problem = sb.QLearning(sb.MDP.from_gymnasium(environment), discount=0.9)
    for code in (step, q_learning(0.9)):
        assert "conforms" in str(assert_update_conforms(code, problem, iterates=2, samples=4000))


def test_synchronous_q_learning_ridge_and_operators():
    table, rewards = np.array([[1, 0], [1, -1]]), np.array([[1.0, 0], [0, 2]])
    sweep = sb.QLearning(sb.MDP.from_arrays(table, rewards), discount=0.5, sampling="synchronous")

    def step(q, rate, rng):
        return q + rate * (rewards + 0.5 * np.append(q.max(axis=1), 0)[table] - q)

    assert "conforms" in str(assert_update_conforms(step, sweep, samples=5, tolerance=1e-13))

    def sgd(penalty):
        def function(x, rng):
            rows = rng.integers(2, size=len(x))
            return (
                x + rewards[rows] * (table[rows, 1] - (rewards[rows] * x).sum(axis=1))[:, None] - penalty * x
            )

        return sb.Operator(function, start=[0, 0], solution=[0, 0])

    ridge = sb.Ridge(rewards, table[:, 1], penalty=0.1)
    assert "conforms" in str(assert_update_conforms(sgd(0.1), ridge))
    with pytest.raises(CheckFailed):
        assert_update_conforms(sgd(0.2), ridge)


@settings(max_examples=25)
@given(
    st.sampled_from(["uniform", "trajectory"]).flatmap(lambda s: strategies.q_learning_problems(sampling=s))
)
def test_correct_code_passes_on_any_drawn_problem(problem):
    @on_transitions
    def update(q, rate, t):
        rows = np.arange(len(q))
        target = t.reward + float(problem.discount) * ~t.terminated * q[rows, t.next_state].max(axis=1)
        q[rows, t.state, t.action] += rate * (target - q[rows, t.state, t.action])

    assert "every one of" in str(assert_update_conforms(update, problem, vectorized=True))


@pytest.mark.parametrize(
    ("step", "problem", "options", "message"),
    [
        (lambda x, rng: x, COIN, {}, r"step\(x, rate, rng\)"),
        ("text", COIN, {}, "callable"),
        (lambda x, rate, rng: [x, 1], COIN, {}, "same shape"),
        (q_learning(0.9), COIN, {}, "asynchronous Q-learning or TD"),
        (drawing(None), sb.load("example:p3"), {}, "assert_meets_constants"),
        (drawing(None), sb.load("example:td_trajectory"), {"vectorized": True}, "one trajectory"),
        (lambda q, rate, t: t.state, FOREST, {}, "@on_transitions"),
        (drawing(None), COIN, {"iterates": [[1, 2]]}, r"shape \(1,\)"),
        (drawing(None), COIN, {"iterates": 0}, "iterates is 0"),
        (drawing(None), COIN, {"false_alarm": 0}, "false_alarm is 0"),
        (drawing(None), COIN, {"samples": 1e30}, "samples is"),
        (drawing(None), COIN, {"seed": -1}, "seed is -1"),
    ],
)
def test_bad_input_is_refused(step, problem, options, message):
    with pytest.raises(sb.InputError, match=message):
        assert_update_conforms(step, problem, **options)
