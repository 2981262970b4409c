"""One MDP through every array form, and the refusals of malformed ones."""

import numpy as np
import pytest
from scipy import sparse

import sabounds as sb
from sabounds.model import mdp_arrays

# State first. No transpose or symmetry maps it to itself.
P = np.array([[[0.1, 0.9, 0], [1, 0, 0]], [[0.2, 0, 0.8], [0.5, 0.5, 0]], [[0.3, 0, 0.7], [0, 1, 0]]])
R = np.array([[0, 0.125], [0, 0.25], [1, 0.5]])
BY_ACTION = P.transpose(1, 0, 2)
EACH = np.repeat(R[:, :, None], 3, axis=2)
ORDER = np.array([4, 0, 3, 5, 1, 2])
PAIRS = {"s_indices": ORDER // 2, "a_indices": ORDER % 2}

FORMS = {
    "state first": (P, R, {}),
    "lists": (P.tolist(), R.tolist(), {}),
    "float32": (P.astype(np.float32), R.astype(np.float32), {}),
    "Fortran order": (np.asfortranarray(P), np.asfortranarray(R), {}),
    "rewards by transition": (P, EACH, {}),
    "action first": (BY_ACTION, R, {}),
    "action first, rewards too": (BY_ACTION, R.T, {}),
    "action first, by transition": (BY_ACTION, EACH.transpose(1, 0, 2), {}),
    "sparse arrays": ([sparse.csr_array(part) for part in BY_ACTION], R, {}),
    "sparse matrices": (
        tuple(sparse.coo_matrix(part) for part in BY_ACTION),
        [sparse.csr_matrix(part) for part in EACH.transpose(1, 0, 2)],
        {},
    ),
    "stacked by state": (sparse.csr_array(P.reshape(6, 3)), R.ravel(), {"axes": "sas"}),
    "stacked by action": (BY_ACTION.reshape(6, 3), R, {"axes": "ass"}),
    "shuffled pairs": (P.reshape(6, 3)[ORDER], R.ravel()[ORDER], PAIRS),
    "sparse pairs": (sparse.csc_array(P.reshape(6, 3)[ORDER]), R.ravel()[ORDER], PAIRS),
}


def solved(mdp):
    return sb.QLearning(mdp, discount=0.9).solution


def iterated(transitions, rewards):
    q = np.zeros_like(rewards)
    for _ in range(400):
        q = rewards + 0.9 * transitions @ q.max(axis=1)
    return q.ravel()


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_one_mdp(form):
    transitions, rewards, keys = FORMS[form]
    mdp = sb.MDP.from_arrays(transitions, rewards, **keys)
    assert mdp.continuation.toarray() == pytest.approx(P.reshape(6, 3), abs=1e-7)
    assert solved(mdp) == pytest.approx(iterated(P, R), rel=1e-6)


def test_the_dense_layout_gives_the_same_bound(monkeypatch):
    def radius(mdp):
        return sb.bound(
            sb.QLearning(mdp, discount=0.9), steps=10**6, delta=0.01, stepsize="150/(k+30000)"
        ).radius

    listed = sb.MDP.from_arrays(P, EACH + np.arange(3))
    monkeypatch.setattr(mdp_arrays, "DENSE_FROM", 0)
    dense = sb.MDP.from_arrays(P, EACH + np.arange(3))
    assert (dense.is_dense, listed.is_dense) == (True, False)
    assert radius(dense) == pytest.approx(radius(listed), rel=1e-5)


def test_a_table_of_next_states():
    table, rewards = np.array([[1, 0], [2, 0], [-1, 1]]), np.array([[0, 0], [0, 0], [1.0, 0]])
    expected = [0.81, 0.729, 0.9, 0.729, 1, 0.81]
    assert solved(sb.MDP.from_arrays(table, rewards)) == pytest.approx(expected)
    assert solved(sb.MDP.from_arrays(table.T, rewards.T, axes="ass")) == pytest.approx(expected)


def test_an_unavailable_action_is_dropped():
    rewards = R.copy()
    rewards[2, 0] = -np.inf
    assert solved(sb.MDP.from_arrays(P, rewards)) == pytest.approx(np.delete(iterated(P, rewards), 4))


def test_sparse_stays_sparse():
    states = 200_000
    mdp = sb.MDP.from_arrays([sparse.eye_array(states)] * 2, np.zeros(states))
    assert (mdp.outcomes, mdp.is_dense) == (2 * states, False)


def test_a_small_array_is_copied():
    transitions, rewards = P.copy(), R.copy()
    mdp = sb.MDP.from_arrays(transitions, rewards)
    transitions[:] = rewards[:] = 0
    assert solved(mdp) == pytest.approx(iterated(P, R))


@pytest.mark.parametrize("row", [[0.1] * 10, np.full(3, 1 / 3, dtype=np.float32), [0.333] * 3])
def test_rounded_rows_are_accepted(row):
    mdp = sb.MDP.from_arrays(np.tile(row, (len(row), 1)), np.zeros(len(row)))
    assert mdp.continuation.sum(axis=1) == pytest.approx(1, abs=1e-14)


def changed(array, place, value):
    array = array.copy()
    array[place] = value
    return array


@pytest.mark.parametrize(
    ("transitions", "rewards", "keys", "words"),
    [
        (changed(P, (1, 0, 0), 1), R, {}, r"state 1, action 0 \(row \[1, 0\].*1\.8"),
        (changed(P, (2, 1), 0), R, {}, "state 2, action 1.*sum to 0"),
        (changed(P, (0, 0), [1.5, -0.5, 0]), R, {}, "-0.5"),
        (changed(P, (0, 0, 0), np.nan), R, {}, "nan"),
        (P, changed(R, (1, 1), np.inf), {}, "state 1, action 1.*finite"),
        (P, changed(R, 1, -np.inf), {}, "state 1 has no action"),
        (P, np.zeros(4), {}, "rewards has shape"),
        (P, R, {"axes": "ass"}, 'fits axes="sas"'),
        (P, R, {"start": [1, 0]}, "start distribution"),
        (np.full((2, 2, 2), 0.5), np.zeros((2, 2)), {}, "ambiguous.*axes"),
        (P.astype(complex), R, {}, "real numbers"),
        ([[1.0], [0.5, 0.5]], [0, 0], {}, "rectangular"),
        ([[0, 7], [0, 1]], [[0, 0], [0, 0]], {}, "next state 7"),
        (P.reshape(6, 3), R.ravel(), {"s_indices": [0, 0, 1, 1, 2, 2], "a_indices": [0] * 6}, "two rows"),
    ],
)
def test_refusals_name_the_fault(transitions, rewards, keys, words):
    with pytest.raises(sb.InputError, match=words):
        sb.MDP.from_arrays(transitions, rewards, **keys)
