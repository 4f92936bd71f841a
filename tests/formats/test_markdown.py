"""Front matter as people and other tools write it."""

import io

import pytest
import yaml

from wellkept.formats import markdown
from wellkept.model.content import Draft
from wellkept.model.errors import Invalid, TooLarge

NOTE = "---\ntitle: Crème pâtissière\npinned: yes\n---\nWhisk.\n\nChill.\n"


def parse(text):
    return markdown.parse(text if isinstance(text, bytes) else text.encode(), Draft("note.md", b""))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + NOTE,
        "\ufeff" + NOTE.replace("\n", "\r\n"),
        NOTE.replace("\n", "\r"),
        "\n\n" + NOTE,
        NOTE.replace("---\n", "--- \n"),
        NOTE.replace("title:", "Title :"),
        NOTE.replace("yes\n---\n", "yes\r\n---\r\n"),
    ],
)
def test_an_editors_habits_do_not_hide_front_matter(text):
    draft = parse(text)
    assert (draft.title, draft.pinned, draft.body) == ("Crème pâtissière", True, b"Whisk.\n\nChill.\n")


@pytest.mark.parametrize("title", ["Dough: when to fold", "*rough", "[Old] menu", "[Old]", "007", "no", "@home"])
def test_a_title_is_the_text_that_its_author_meant(title):
    assert parse(f"---\ntitle: {title}\n---\nText.").title == title


@pytest.mark.parametrize(
    "text", ["---\nJust a rule above prose.\n---\nMore.", "One.\r\nTwo.\r\n", "# A\n---\nb: c\n---\n"]
)
def test_text_without_front_matter_is_kept_whole_and_its_line_ends_only_if_asked(text):
    assert parse(text) == Draft("note.md", text.replace("\r\n", "\n").encode())
    assert markdown.parse(text.encode(), Draft("note.md", b""), exact=True).body == text.encode()


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("---\ntitle: Open\nText.", 1),
        ("---\ntitle: A\nkind: gossip\n---\n", 3),
        ("---\npinned: perhaps\n---\n", 2),
        ("---\ntitle: A\n\nexpires: 03/04/2031\n---\n", 4),
        ("---\nslug: ../up\n---\n", 2),
        ("---\nextra:\n  - a\n b: [\n---\n", 2),
    ],
)
def test_what_cannot_be_read_is_named_by_its_line(text, line):
    with pytest.raises(Invalid, match=rf"line {line}\b"):
        parse(text)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_refused_and_never_guessed(encoding):
    with pytest.raises(Invalid, match="Save it as UTF-8"):
        parse(NOTE.encode(encoding))


def test_other_tools_keys_are_kept_even_where_the_names_are_ours():
    theirs = "scope: frontend\nstatus: draft\npath: /docs/a\nowners:\n  lead: {name: Ines}  # for now\n"
    draft = parse(f"---\n{theirs}globs: **/*.py\n---\nText.")
    assert (draft.path, draft.front_matter.startswith(theirs)) == ("note.md", True)
    assert yaml.safe_load(draft.front_matter)["globs"] == "**/*.py"


def test_aliases_never_multiply_and_tags_never_build():
    levels = "".join(f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]\n" for n in range(1, 30))
    draft = parse(f"---\nk0: &k0 [x]\n{levels}title: !!python/name:os.getcwd Plain\n---\nText.")
    assert (draft.title, len(draft.front_matter) < 2 * len(levels)) == ("Plain", True)


@pytest.mark.parametrize("value", ["[" * 200 + "]" * 200, "x" * 20_000], ids=["deep", "long"])
def test_front_matter_has_limits(value):
    with pytest.raises(TooLarge):
        parse(f"---\nextra: {value}\n---\nText.")


def test_an_endless_file_is_not_read_to_its_end():
    class Endless(io.RawIOBase):
        def readinto(self, buffer):
            return len(buffer)

    with pytest.raises(TooLarge):
        markdown.read_bytes(Endless())


def test_an_alias_keeps_its_meaning_or_is_refused():
    theirs = "name: &name Rye\nbase: &base {oven: 2}\nnight:\n  <<: *base\n"
    draft = parse(f"---\n{theirs}title: *name\n---\nText.")
    assert (draft.title, draft.front_matter) == ("Rye", theirs)
    with pytest.raises(Invalid, match="alias"):
        parse("---\ntitle: &title Rye\nlabel: *title\n---\nText.")
