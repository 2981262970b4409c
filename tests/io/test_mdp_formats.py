"""One MDP through the Cassandra and NumPy formats."""

import zipfile

import numpy as np
import pytest

import sabounds as sb
from sabounds.io.cassandra import parse_cassandra

# Axes: state, action, next state.
TRANSITIONS = np.array([[[0.5, 0.5, 0], [1, 0, 0]], [[0, 0.25, 0.75], [0, 1, 0]], [[1, 0, 0], [0, 0, 1]]])
REWARDS = np.array([[1.0, 0], [2, 0], [-1, 0]])
PREAMBLE = "discount: 0.5\nvalues: reward\nstates: low mid high\nactions: move stay\n"


def solution(mdp):
    return sb.QLearning(mdp, discount=0.5).solution


def by_value_iteration(transitions=TRANSITIONS):
    q = np.zeros((3, 2))
    for _ in range(60):
        q = REWARDS + transitions @ q.max(axis=1) / 2
    return q.ravel()


@pytest.mark.parametrize(
    "entries",
    [
        "T: move\n0.5 0.5 0\n0 0.25 0.75\n1 0 0\nT: stay identity\n"
        "R: move : low : * 1\nR: move : mid : * 2\nR: move : high : * -1\n",
        "T: * uniform # overwritten below\nT: 1 identity\nT: move : low\n.5 .5 0\nT:0:1:* 0\nT:0:1:1 0.25\n"
        "T: 0 : 1 : 2 0.75\nT: 0 : 2\n1 0 0\nR: * : * : * 2\nR: 1 : * : * : * 0\nR: 0:0\n1 1 1\nR: 0:2:0 -1",
    ],
)
def test_cassandra(entries):
    mdp = parse_cassandra(PREAMBLE + entries)
    assert mdp.discount == 0.5 and solution(mdp) == pytest.approx(by_value_iteration())


def test_cassandra_costs_are_negative_rewards():
    mdp = parse_cassandra("values: cost\nstates: 1\nactions: 2\nT: * identity\nR: 0:*:* 3\nR: 1:*:* 1")
    assert solution(mdp) == pytest.approx([-4, -2])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PREAMBLE + "observations: 2", "POMDP"),
        (PREAMBLE + "T: move identity", "action stay has no T: entry"),
        (PREAMBLE + "T: jump identity", "line 5: unknown action 'jump'"),
        (PREAMBLE + "T: move\n1 0 0", "expected 9 numbers"),
        ("states: 9000000\nactions: 1\nT: * uniform", "limit"),
    ],
)
def test_a_faulty_cassandra_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(sb.InputError, match=cause):
        parse_cassandra(text)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_archive_in_either_axis_order(tmp_path, save):
    save(tmp_path / "sas.npz", transitions=TRANSITIONS, rewards=REWARDS)
    save(tmp_path / "ass.npz", P=TRANSITIONS.swapaxes(0, 1), R=REWARDS)
    assert solution(sb.load_mdp(tmp_path / "sas.npz")) == pytest.approx(by_value_iteration())
    other = sb.load_mdp(tmp_path / "ass.npz", transitions="P", rewards="R", axes="ass")
    assert solution(other) == pytest.approx(by_value_iteration())


def test_an_archive_of_next_states(tmp_path):
    following = np.array([[1, 0], [2, 1], [0, 2]])
    np.savez(tmp_path / "m.npz", transitions=following, rewards=REWARDS)
    assert solution(sb.load_mdp(tmp_path / "m.npz")) == pytest.approx(
        by_value_iteration(np.eye(3)[following])
    )


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"transitions": np.array([{}]), "rewards": REWARDS}, "never loaded"),
        ({"P": TRANSITIONS, "rewards": REWARDS}, "only P, rewards"),
        ({"transitions": TRANSITIONS[:2, :, :2] * 0 + [[0.5, 0.5], [1, 0]], "rewards": np.eye(2)}, "axes"),
    ],
)
def test_a_faulty_archive_is_refused_with_its_cause(tmp_path, arrays, cause):
    np.savez(tmp_path / "m.npz", **arrays)
    with pytest.raises(sb.InputError, match=cause):
        sb.load_mdp(tmp_path / "m.npz")


def test_an_archive_is_measured_before_it_is_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "m.npz", "w") as archive:
        for name in ("transitions", "rewards"):
            with archive.open(f"{name}.npy", "w") as member:
                header = {"descr": "<f8", "fortran_order": False, "shape": (10**5, 10, 10**5)}
                np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(sb.InputError, match="above the limit"):
        sb.load_mdp(tmp_path / "m.npz")
