"""Whatever the text, our parsers return a result or raise InputError."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sabounds as sb
from sabounds.io.cassandra import parse_cassandra

NUMBERS = ["0", "1", "2", "-1", "0.5", "1/3", "1/0", "1e308", "1e999999999", "nan", "inf", "9" * 30, "1,5"]
CASSANDRA = "discount: 0.5 values: cost states: 2 actions: a b start: uniform T: * identity R: a : 0 : * 1"
TABLE = "s , a , next , p , r \n 0 , 0 , 1 , 0.5 , 1 \n 0 , 0 , 0 , 0.5 , 0 \n 1 , 0 , -1 , 1 , 2 \n"


def mutations(text, words):
    """The text with a few of its words replaced, dropped or doubled."""
    original = text.split(" ")
    word = st.sampled_from([*NUMBERS, *words, *original, ""]) | st.text(max_size=3)
    edits = st.dictionaries(st.integers(0, len(original) - 1), st.lists(word, max_size=2), max_size=3)
    return edits.map(lambda new: " ".join(" ".join(new.get(i, [old])) for i, old in enumerate(original)))


def assert_is_an_mdp(mdp):
    assert mdp.states >= 1 and (mdp.probability >= 0).all()
    assert mdp.probability.sum() == pytest.approx(len(mdp.pair_state))


@settings(max_examples=500)
@given(mutations("2 / ( k + 5 ) ^ 0.7", ["**", "sqrt", "*", "-", "t"]))
def test_stepsize_text(text):
    with suppress(sb.InputError):
        stepsize = sb.Stepsize.parse(text)
        assert stepsize.alpha > 0 and 0 <= stepsize.z <= 1
        assert sb.Stepsize.parse(str(stepsize)) == stepsize


@settings(max_examples=500)
@given(mutations(CASSANDRA, ["reset", "include", "O:", "#", "\n"]))
def test_cassandra(text):
    with suppress(sb.InputError):
        assert_is_an_mdp(parse_cassandra(text))


@settings(max_examples=500)
@given(text=mutations(TABLE, [";", '"', "\t", "done", "true", "#", "\r", "\0"]))
def test_transition_lists(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_text(text, encoding="utf-8")
    with suppress(sb.InputError):
        assert_is_an_mdp(sb.load_mdp(path))
