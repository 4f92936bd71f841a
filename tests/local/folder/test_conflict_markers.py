"""A file whose merge was not finished stays out of memory until it is."""

from pathlib import Path

import pytest

from tests.memory.notes.test_importing import CONFLICTS, HARMLESS, MARKED
from tests.support import Quick


@pytest.mark.parametrize("name", ["knowledge/hours.md", "kv/hours.json"])
def test_a_runs_folder_keeps_the_file_and_the_note_until_it_is_resolved(memory, check_out, name):
    memory.write(name, "Opens at five.")
    folder = check_out(memory)
    folder.write(name, MARKED)
    assert [(it.path, it.code) for it in folder.report().items] == [(name, "conflict")]
    assert (memory.read(name).body, folder.read(name)) == ("Opens at five.", MARKED)
    assert "git conflict" in folder.read("index.md")
    folder.write(name, HARMLESS["fenced"])
    assert folder.sync() == {name: "live"}


@pytest.mark.stores("sqlite")
@pytest.mark.parametrize("kind", ["plain", "front matter"])
def test_the_committed_folder_reports_a_conflict(memory, kind):
    memory.write("hours", "Opens at five.")
    Quick().text("init", "--folder", "--space", "shop")
    (file := Path(".wellkept/memory/knowledge/hours.md")).write_text(CONFLICTS[kind])
    done = Quick().run("sync")
    assert (done.returncode, "git conflict" in done.stdout, "dry run" in done.stdout) == (1, True, False)
    assert (memory.read("hours").body, file.read_text()) == ("Opens at five.", CONFLICTS[kind])
