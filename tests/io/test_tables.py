"""Tables as people save them give the clean file's result, or a message that names the cause."""

import numpy as np
import pytest

import sabounds as sb
from sabounds.io.problem_record import digest

HEADER = "state,action,next_state,probability,reward"
ROWS = ["0,0,0,0.25,1.5", "0,0,1,0.75,0", "0,1,1,1,-0.5", "1,0,0,1,2", "1,1,1,0.5,0", "1,1,0,0.5,1"]
CLEAN = "\n".join([HEADER, *ROWS]) + "\n"


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


def q_values(path):
    return sb.QLearning(sb.load_mdp(path), discount=0.5).solution


def test_the_clean_file_solves_its_bellman_equation(write):
    q = q_values(write("m.csv", CLEAN)).reshape(2, 2)
    first, second = q.max(axis=1) / 2
    expected = [[0.375 + first / 4 + 3 * second / 4, second - 0.5], [2 + first, 0.5 + (first + second) / 2]]
    assert q == pytest.approx(np.array(expected))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " , "),
        CLEAN.upper(),
        CLEAN.replace("\n", "\n\n,,,,\n"),
        CLEAN.replace("\n", ",,\n"),
        "My model, version 2\n\n" + CLEAN,
        "sep=,\n" + CLEAN,
        CLEAN.replace("-", "\u2212").replace("0.25", "1/4"),
        "\n".join([HEADER, *reversed(ROWS)]),
        "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.splitlines()),
        "\n".join(",".join(f'"{cell}"' for cell in line.split(",")) for line in CLEAN.splitlines()),
        CLEAN.replace(HEADER, "idstatefrom,idaction,idstateto,probability,reward"),
        CLEAN.replace("0,0,1,0.75,0", "0,0,1,0.5,0\n0.0,0,1,0.25,0"),
    ],
)
def test_a_transition_list_in_another_dress(write, text):
    assert q_values(write("other.csv", text)) == pytest.approx(q_values(write("clean.csv", CLEAN)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        (CLEAN.replace("reward", "bonus"), "no column for reward"),
        (CLEAN.replace("0.75", "1.55"), "line 2"),
        (CLEAN.replace("1.5", "nan"), "line 2, column 'reward'"),
        (CLEAN.replace("1.5", "1,5"), "line 2 has 6 cells"),
        (CLEAN.replace("1,0,0,1,2", "1,0,7,1,2"), "next state '7' has no rows"),
        (CLEAN.replace("1,0,0,1,2", '1,0,0,1,"2,000"'), "thousands"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_faulty_transition_list_is_refused_with_its_cause(write, text, cause):
    with pytest.raises(sb.InputError, match=cause):
        sb.load_mdp(write("m.csv", text))


def test_named_states_costs_and_episode_ends(write):
    text = "From,Action,To,Prob,Cost,Done\nhome,go,work,1,1,no\nwork,go,,1,3,yes\n"
    assert q_values(write("m.csv", text)) == pytest.approx([-2.5, -3])


TD = 'kind = "td"\nmdp = "m.csv"\ndiscount = 0.5\nsampling = "uniform"\n'


@pytest.mark.parametrize(
    "text",
    ["1\n0.5\n", "size\n1\n0.5\n", "State;Size\n1;0,5\n0;1\n", ",size\n0,1\n1,0.5\n", "# size\n1\n\n0.5\n"],
)
def test_features_in_another_dress(write, text):
    write("m.csv", CLEAN), write("f.csv", text)
    inline = sb.load(write("a.toml", TD + 'policy = "uniform"\nfeatures = [[1], [0.5]]'))
    assert digest(sb.load(write("b.toml", TD + 'policy = "uniform"\nfeatures = "f.csv"'))) == digest(inline)


@pytest.mark.parametrize(
    "text",
    [
        "0.2,0.8\n1,0\n",
        "state,a1,a0\n1,0,1\n0,0.8,0.2\n",
        "state,action,probability\n0,0,0.2\n0,1,0.8\n1,0,1\n",
    ],
)
def test_a_policy_in_another_dress(write, text):
    write("m.csv", CLEAN), write("p.csv", text)
    inline = sb.load(write("a.toml", TD + "policy = [[0.2, 0.8], [1, 0]]"))
    assert digest(sb.load(write("b.toml", TD + 'policy = "p.csv"'))) == digest(inline)


RIDGE = 'kind = "ridge"\ndata = "d.csv"\ntarget = "y"\npenalty = 0.5\n'


@pytest.mark.parametrize(
    "text",
    ["u,v,y\n1,0,2\n0.5,3,1\n", "Survey\n\nY;u;v\n2;1;0\n1;0,5;3\n", ",u,v,y\n0,1,0,2\n1,0.5,3,1\n"],
)
def test_regression_data_in_another_dress(write, text):
    write("d.csv", text)
    features = np.array([[1, 0], [0.5, 3]])
    expected = np.linalg.solve(features.T @ features / 2 + np.eye(2) / 2, features.T @ [2, 1] / 2)
    assert sb.load(write("r.toml", RIDGE)).solution == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,u,y\n1,5,2\n2,7,1\n", "row numbers or a feature"),
        ("u,z\n1,2\n", "unknown target column"),
        ("u,town,y\n1,Oslo,2\n", "column of text"),
        ("u,y\n1,\n", "the empty cell"),
        ("u;y\n1.500;2\n", "decimal or a thousands"),
    ],
)
def test_ambiguous_regression_data_is_refused(write, text, cause):
    write("d.csv", text)
    with pytest.raises(sb.InputError, match=cause):
        sb.load(write("r.toml", RIDGE))
