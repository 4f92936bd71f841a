"""A note's handle is short, works wherever a path does, and never comes to mean another note."""

from unittest.mock import patch
from uuid import UUID, uuid4

import pytest

import wellkept
from wellkept.memory.retrieval import context
from wellkept.store import notes


def handle_of(memory, text):
    (line,) = [it for it in memory.brief().text.splitlines() if it.endswith(text)]
    return line.split()[1]


def test_the_handle_in_the_brief_works_wherever_a_path_does(store):
    above, memory = (store.space(name, create=True) for name in ("org", "org/app"))
    facts = {
        "Lint before you push.": memory.remember("Lint before you push."),
        "Tag every release.": above.remember("Tag every release."),
        "I like tea.": memory.remember("I like tea.", to="person"),
        "Times are in UTC.": memory.write("utc", "Times are in UTC."),
        "The port is 5432.": memory.write("staging/db", "The port is 5432."),
    }
    for text, written in facts.items():
        handle = handle_of(memory, text)
        assert handle.rpartition(":")[2] in (written.id[:8], "utc", "staging/db")
        for call in (memory.read, memory.reaffirm, memory.delete, memory.restore):
            assert call(handle).id == written.id
        assert memory.edit(handle, ".", "!").id == memory.append(handle, " Truly.").id == written.id
        assert memory.history(handle)[0].id == memory.move(handle, f"moved-{written.id}").id == written.id


def test_a_path_cannot_take_over_a_handle(memory):
    handle = memory.remember("Lint before you push.").id[:8]
    mine = memory.remember("I like tea.", to="person").id[:8]
    with pytest.raises(wellkept.Forbidden, match=f"@owner:{mine}"):
        memory.write(mine, "Something else.")
    memory.write(f"{handle}.md", "Something else.")
    for call in (memory.read, memory.delete, memory.erase, memory.settle):
        with pytest.raises(wellkept.Invalid, match="two notes"):
            call(handle)


def test_a_new_note_never_gets_a_handle_that_is_taken(memory):
    first = memory.remember("Lint before you push.").id
    with patch.object(notes, "uuid4", side_effect=[UUID(first[:8] + str(uuid4())[8:]), uuid4()]):
        memory.remember("Tag every release.")
    assert memory.read(first[:8]).id == first


@pytest.mark.parametrize(
    ("path", "text", "old", "new"),
    [
        (None, "Deploys happen on Tuesdays.", "Tuesdays", "Thursdays"),
        (None, "Priya owns billing.", "Priya", "Marcus"),
        (None, "The pool has a size of 15", "15", "40"),
        (None, "Deploys:\nalways on Tuesdays.", "Tuesdays", "Thursdays"),
        (None, "每周二发布。", "周二", "周四"),
        ("deploys-happen-on-tuesdays", "Deploys happen on Tuesdays.", "Tuesdays", "Thursdays"),
    ],
)
def test_an_edited_fact_is_not_called_by_its_old_words_but_answers_to_them(memory, path, text, old, new):
    written = memory.write(path, text) if path else memory.remember(text)
    cursor = memory._client.call(context.news, None).cursor
    edited = memory.edit(written.path, old, new)
    (notice,) = memory._client.call(context.news, cursor).notices
    (entry,) = memory.list()
    assert edited.handle == entry.handle == notice.address == written.id[:8]
    shown = " ".join([memory.brief().text, entry.title, notice.happened]).replace(entry.handle, "")
    assert old.lower() not in shown.lower()
    assert memory.read(written.path).path == edited.path == written.path


def test_a_chosen_path_or_one_that_still_holds_stays_the_handle(memory):
    kept = [memory.remember("Deploys happen on Tuesdays.", path="deploy-day"), memory.remember("Lint first.")]
    edited = [memory.edit("deploy-day", "Tuesdays", "Thursdays"), memory.append("lint-first", " Then push.")]
    assert [it.handle for it in edited] == [it.path for it in kept]
