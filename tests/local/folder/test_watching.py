"""A watched folder looks only at what has changed, and ends up as a fresh checkout would."""

import shutil
import sys
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from wellkept.local.folder import checkout, disk, launch, watch
from wellkept.memory.history.runs import start_run
from wellkept.store import listing

pytestmark = pytest.mark.stores("sqlite", "postgres", "server")


@pytest.fixture(params=["reports", "sweeps"])
def watched(request, tmp_path, monkeypatch):
    if request.param == "sweeps":
        monkeypatch.setattr(watch.Watch, "_listen", lambda self, _: self.close())
    monkeypatch.setattr(watch, "REST", 0)
    monkeypatch.setattr(watch, "REST_WITH_REPORTS", 10**9)

    @contextmanager
    def watching(memory):
        client = memory._client.with_caller(run=memory._client.call(start_run).run)
        with (folder := checkout.create(client, tmp_path / "watched")).watched():
            yield folder

    return watching


def settle(folder):
    for _ in range(3):
        launch._look(folder, [])


def contents(root):
    return {str(it.relative_to(root)): it.read_bytes() for it in root.rglob("[!.]*") if it.is_file()}


def test_it_follows_every_kind_of_change(store, team, watched, check_out):
    memory = store.space("acme/app", create=True)
    with watched(memory) as folder:
        root = folder.root
        steps = [
            lambda: memory.write("days", "Deploys happen on Tuesdays."),
            lambda: memory.write("other", "Deploys happen on Thursdays."),
            lambda: memory.write("other", "Ovens are gas."),
            lambda: team.owner.write("rule", "Lint before pushing."),
            lambda: team.contributor.write("idea", "Only proposed."),
            lambda: team.owner.confirm("idea"),
            lambda: memory.attach("files/logo.png", b"\x89PNG"),
            lambda: memory.move("days", "ops/days"),
            lambda: (root / "knowledge/other.md").write_text("Ovens are electric."),
            lambda: ((root / "kv/a/b").mkdir(parents=True), (root / "kv/a/b/c.md").write_text("Deep.")),
            lambda: (root / "kv/a").rename(root / "kv/z"),
            lambda: (root / "kv/z/b/c.md").write_text("Deeper."),
            lambda: shutil.rmtree(root / "knowledge/ops"),
            lambda: memory.erase("other"),
            lambda: team.owner.configure({"inherit": False}),
            lambda: team.owner.configure({"inherit": True}),
            lambda: store.space("@me").remember("I like short answers."),
        ]
        for number, step in enumerate(steps):
            step()
            settle(folder)
            assert contents(root) == contents(check_out(memory).root), number
    assert [(it.path, it.revision) for it in memory.list(within="acme/app", prefix="kv")] == [("kv/z/b/c.md", 3)]


def test_one_change_reads_one_note_and_one_file_and_an_idle_look_none(store, memory, watched, monkeypatch):
    monkeypatch.setattr(disk, "_CLOCK_RESOLUTION", -(10**9))
    for number in range(20):
        memory.write(f"kv/{number}", f"Number {number}.")
    with (
        watched(memory) as folder,
        patch.object(listing, "read_entry", wraps=listing.read_entry) as entries,
        patch.object(disk, "read", wraps=disk.read) as files,
    ):
        store.space("elsewhere", create=True)
        assert (folder.is_idle(), entries.call_count, files.call_count) == (True, 0, 0)
        memory.write("kv/7", "Changed.")
        settle(folder)
        assert (folder.root / "kv/7").read_text() == "Changed."
        # Once to hear that there is news, and once under the lock.
        assert (entries.call_count, {it.args[1] for it in files.call_args_list}) == (2, {"kv/7"})


@pytest.mark.stores("sqlite")
def test_the_last_sync_finds_what_no_report_told_of(memory, watched, tmp_path):
    memory.write("kv/linked", "Before.")
    with watched(memory) as folder:
        (tmp_path / "link").hardlink_to(folder.root / "kv/linked")
        settle(folder)
        (tmp_path / "link").write_text("After!!")
        launch.finish(folder, [])
    assert memory.read("kv/linked").body == "After!!"


@pytest.mark.stores("sqlite")
@pytest.mark.skipif(sys.platform != "linux", reason="needs a name that is not text")
def test_a_file_that_was_refused_long_before_the_end_keeps_the_folder(memory, watched):
    with watched(memory) as folder:
        (folder.root / "kv/\udcff").write_text("Badly named.")
        settle(folder)
        launch.finish(folder, [])
    assert folder.root.exists()


@pytest.mark.stores("sqlite")
def test_a_refused_edit_of_a_proposal_keeps_the_folder(team, watched):
    with watched(team.contributor) as folder:
        (folder.root / "knowledge/idea.md").write_text("Only proposed.")
        settle(folder)
        (folder.root / "knowledge/idea.md").write_text("so " * 30000)
        launch.finish(folder, [])
    assert folder.root.exists()


@pytest.mark.stores("sqlite")
def test_only_new_files_count_toward_the_limit(memory, check_out, monkeypatch):
    for number in range(9):
        memory.write(f"kv/{number}", f"Number {number}.")
    place = check_out(memory)
    monkeypatch.setattr(disk, "MAX_FILES", 5)
    place.write("kv/new", "One more.")
    assert place.sync() == {"kv/new": "live"}
