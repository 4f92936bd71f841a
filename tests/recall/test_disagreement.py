"""Which two notes disagree. `benchmarks/clashes.py` has the figures."""

import tomllib

import pytest
from hypothesis import given, strategies as st

from tests.support import REPOSITORY
from wellkept.model.content import Content
from wellkept.recall.similarity.disagreement import disagree

PAIRS = tomllib.loads((REPOSITORY / "benchmarks/data/clashes.toml").read_text("utf-8"))["tuning"]
KNOWN_MISSES = [["The trunk branch is master.", "The trunk branch is develop."]]


def judge(one, other):
    return disagree(Content("knowledge/one.md", body=one.encode()), Content("knowledge/other.md", body=other.encode()))


@pytest.mark.parametrize(("label", "wrong"), [("clashing", KNOWN_MISSES), ("compatible", [])])
def test_another_value_for_one_subject_disagrees_and_the_same_shape_for_another_does_not(label, wrong):
    assert [pair for pair in PAIRS[label] if judge(*pair) != (label == "clashing")] == wrong


WORDS = sorted({word for pairs in PAIRS.values() for pair in pairs for text in pair for word in text.split()})
TEXTS = st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=8).map(" ".join)


@given(TEXTS, TEXTS, TEXTS)
def test_any_text_is_judged_alike_in_either_order_and_agrees_with_itself(start, one, other):
    one, other = f"{start} {one}", f"{start} {other}"
    assert judge(one, other) == judge(other, one)
    assert not judge(one, one)


def test_several_versions_can_be_supported_but_there_is_one_limit():
    assert not judge("We support Python 3.11.", "We support Python 3.12.")
    assert not judge("Retry on HTTP 502.", "Retry on HTTP 503.")
    assert judge("We use Python 3.11.", "We use Python 3.12.")
    assert judge("We support up to 100 users.", "We support up to 200 users.")
