import json
from fractions import Fraction

import pytest

import sabounds as sb
from sabounds.io.examples import example_names
from sabounds.io.problem_record import digest, from_record, to_record
from sabounds.io.schema import KINDS

ADDITIVE = 'kind = "additive"\ndimension = 2\ncontraction = 0.9\nnoise = 0.1\ninitial_error = 1\n'


def load(tmp_path, text):
    (tmp_path / "problem.toml").write_text(text, encoding="utf-8")
    return sb.load(tmp_path / "problem.toml")


def test_decimals_are_exact_from_a_file_and_from_python(tmp_path):
    keys = {"dimension": 2, "contraction": 0.9, "noise": 0.1, "initial_error": 1}
    for problem in (load(tmp_path, ADDITIVE), sb.Additive(**keys)):
        assert problem.assumptions.contraction + problem.assumptions.noise - 1 == 0
    assert load(tmp_path, ADDITIVE.replace("0.9", '"2/3"')).assumptions.contraction == Fraction(2, 3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (ADDITIVE.replace("noise", "nosie"), "did you mean 'noise'"),
        (ADDITIVE.replace("contraction", "gamma"), "did you mean 'contraction'"),
        (ADDITIVE + "delta = 0.1", "--delta"),
        (ADDITIVE.replace("0.9", "0,9"), "decimals with a point"),
        (ADDITIVE.replace("0.9", "nan"), "contraction"),
        (ADDITIVE.replace("0.9", "1"), "contraction"),
        (ADDITIVE.replace("0.1", "1e999999999"), "noise"),
        (ADDITIVE.replace("= 2", "= 1e30"), "dimension"),
        (ADDITIVE.replace('"additive"', "\u201cadditive\u201d"), "U\\+201C"),
        ('kind = "q-learning"\nmdp = "m.csv"\ndiscount = 0.9', "sampling is missing"),
        ('kind = "q-learning"\nmdp = "m.csv"\ndiscount = 0.9\nsampling = "uniform"', "cannot read .*m.csv"),
        ("a" + ".a" * 10_000 + " = 1", "nested"),
        ("a = " + "[" * 10_000, "nested"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(sb.InputError, match=cause):
        load(tmp_path, text)


def test_a_start_may_be_a_ratio(tmp_path):
    text = 'kind = "linear"\nmatrices = [-1]\nvectors = [0]\nprobabilities = [1]\nstart = "1/4"'
    assert load(tmp_path, text).start.tolist() == [0.25]


@pytest.mark.parametrize("name", example_names())
def test_a_problem_survives_its_record(name):
    problem = sb.load(f"example:{name}")
    assert digest(from_record(json.loads(json.dumps(to_record(problem))))) == digest(problem)


def test_different_examples_have_different_digests():
    names = ["p1", "p2", "q1_forest", "q2_lake", "t1_ring", "td_trajectory"]
    assert len({digest(sb.load(f"example:{name}")) for name in names}) == len(names)


@pytest.mark.parametrize("kind", KINDS)
def test_init_writes_a_commented_file_that_loads_and_is_never_overwritten(cli, tmp_path, kind):
    path = tmp_path / "mine.toml"
    assert cli("init", kind, path).status == 0
    assert sb.load(path).kind == kind and path.read_text().startswith("# ")
    path.write_text("mine")
    assert cli("init", kind, path).status == 2 and path.read_text() == "mine"
