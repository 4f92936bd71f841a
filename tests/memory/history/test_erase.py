from itertools import chain, repeat
from pathlib import Path
from unittest.mock import patch

import pytest

import wellkept
from wellkept.store.db import sqlite

WORD = "zq7larkspur"


def test_erase_removes_every_revision_and_keeps_the_event(team):
    written = team.owner.remember(f"{WORD} is the plan.")
    team.owner.append(written.path, " More.")
    team.bot.append(written.path, f" {WORD} again.")
    team.bot.write(written.path, WORD, untrusted=True)
    assert team.owner.erase(written.path).revisions == 4
    owner = team.owner
    assert owner.search(WORD) == owner.list() == owner.pending() == owner.quarantine() == owner.activity() == []
    assert owner.undo(written.run).items == ()
    for gone in (owner.read, owner.history, owner.restore, owner.erase):
        with pytest.raises(wellkept.NotFound):
            gone(written.id)
    assert owner.audit(written.id)[0].action == "erase"
    assert WORD not in repr(owner.audit())


def test_erasing_a_quarantined_draft_leaves_the_live_note(memory):
    memory.write("plan", "Trusted.")
    memory.write("plan", WORD, untrusted=True)
    memory.erase("untrusted/plan")
    assert ([hit.snippet for hit in memory.search("trusted")], memory.quarantine()) == (["Trusted."], [])


@pytest.mark.parametrize("whole_space", [False, True])
def test_erased_text_leaves_sqlites_files_while_another_connection_is_open(tmp_path, whole_space):
    folder = tmp_path / "store"

    def stored():
        return b"".join(file.read_bytes() for file in folder.iterdir())

    with wellkept.open(folder) as store, wellkept.open(folder) as other:
        memory = store.space("shop", create=True)
        memory.write("first", f"{WORD} " * 2000, refs=[f"file:{WORD}"], untrusted=True)
        memory.promote("first", to=WORD)
        for n in range(20):
            memory.append(WORD, f"\n{WORD} {n}")
            memory.write(f"filler-{n}", "Other text. " * 50)
        memory.move(WORD, "renamed")
        assert other.space("shop").search(WORD)
        assert WORD.encode() in stored()
        memory.delete_space() if whole_space else memory.erase("renamed")
        assert WORD.encode() not in stored()


@pytest.mark.stores("sqlite")
def test_clearing_the_files_waits_for_another_connections_checkpoint(memory, location):
    memory.write("doomed", "A walnut.")
    busy_twice = chain([lambda _: False] * 2, repeat(sqlite._empty_log))
    with patch.object(sqlite, "_empty_log", lambda connection: next(busy_twice)(connection)):
        memory.erase("doomed")
    assert not [it for it in Path(location).glob("wellkept.db*") if b"walnut" in it.read_bytes()]
