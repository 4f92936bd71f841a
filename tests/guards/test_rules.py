import pytest

from wellkept.guards.finding import Finding
from wellkept.guards.rules import check_pattern, find_rules
from wellkept.model.errors import Invalid


@pytest.mark.parametrize(
    ("keyword", "text"),
    [
        ("falcon", "About FALCON."),
        ("falcon", "falconry, then falcon_v2"),
        ("falcon", "fal\u200bｃon"),
        ("falcon", "关于falcon项目"),
        ("project falcon", "Project\n  Falcon"),
        ("c++", "in C++17"),
        ("机密", "这是机密文件"),
        ("тайна", "Это ТАЙНА."),
    ],
)
def test_a_keyword_matches_a_whole_word_in_any_case(keyword: str, text: str) -> None:
    assert [finding.rule for finding in find_rules(text, [keyword], [])] == [f"keyword:{keyword}"]


@pytest.mark.parametrize(("keyword", "text"), [("cat", "concatenate"), ("a.c", "abc"), ("кот", "котёл"), (" ", "a b")])
def test_a_keyword_is_literal_and_never_part_of_a_word(keyword: str, text: str) -> None:
    assert find_rules(text, [keyword], []) == []


def test_each_rule_reports_its_first_match_in_order() -> None:
    found = find_rules("é\u200b\ud800 T-12 falcon T-34 falcon", ["falcon"], [r"T-\d+"])
    assert found == [Finding(r"pattern:T-\d+", 4, 8), Finding("keyword:falcon", 9, 15)]


def test_a_pattern_can_forbid_invisible_characters() -> None:
    assert find_rules("a\u200bb", [], [r"\x{200b}"]) == [Finding(r"pattern:\x{200b}", 1, 2)]


def test_a_pattern_that_would_stall_a_backtracking_engine_is_usable() -> None:
    check_pattern("(a+)+$")
    assert find_rules("a" * 100_000 + "!", [], ["(a+)+$"]) == []


@pytest.mark.parametrize(
    ("pattern", "advice"), [("(", "missing"), ("a(?=b)", "RE2"), ("a*", "empty"), ("", "empty"), ("\ud800", "Unicode")]
)
def test_a_bad_pattern_is_explained_quietly(pattern: str, advice: str, capfd: pytest.CaptureFixture[str]) -> None:
    with pytest.raises(Invalid, match=advice):
        check_pattern(pattern)
    assert capfd.readouterr().err == ""
