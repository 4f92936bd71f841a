import pytest
from hypothesis import given, settings, strategies as st

from wellkept import Invalid
from wellkept.model import paths

PIECES = ["kv", "untrusted", "Knowledge", "soul", "files", "/", "/", "/", ".md", ".", "a", "É", "e\u0301", "麵", " "]


@pytest.mark.parametrize(
    ("given", "full"),
    [
        ("oven", "knowledge/oven.md"),
        ("ops/oven.txt", "knowledge/ops/oven.txt"),
        ("release-1.2", "knowledge/release-1.2.md"),
        ("soul", "knowledge/soul.md"),
        ("KV/state", "kv/state"),
        ("untrusted/knowledge/news", "untrusted/news.md"),
        ("cafe\u0301", "knowledge/caf\u00e9.md"),
    ],
)
def test_a_path_has_one_full_form(given, full):
    assert paths.normalise(given) == full


@pytest.mark.parametrize(
    "path",
    [
        *("", "/etc/x", "../x", "a/../b", "a//b", "a/", "./a", ".git/config", "a\\b", "C:x", "a?", "a*", "a|b", 'a"'),
        *("nul", "ops/COM1.txt", "a./b", "a /b", "a\x00", "a\nb", "a\u202eb", "x" * 129, "麵" * 90, "a/" * 400 + "b"),
    ],
    ids=lambda path: ascii(path[:12]),
)
def test_a_path_that_some_file_system_would_misread_is_refused(path):
    with pytest.raises(Invalid):
        paths.normalise(path)


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=7).map("".join) | st.text(max_size=12))
def test_normalising_is_idempotent_and_quarantine_is_reversible(text):
    try:
        path = paths.normalise(text)
    except Invalid:
        return
    assert paths.normalise(path) == path
    assert paths.section_of(path) in paths.SECTIONS
    meant = paths.unquarantined(path)
    assert paths.section_of(meant) != "untrusted"
    assert paths.unquarantined(paths.in_quarantine(meant)) == meant


@given(st.text())
def test_any_text_gives_a_usable_slug(text):
    assert paths.normalise(paths.slugify(text)).startswith("knowledge/")
