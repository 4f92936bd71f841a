"""SIGKILL at seeded random moments. WELLKEPT_TEST_KILLS is how many must land in mid-work, over all of these tests."""

import os
import shutil
import signal
import sqlite3
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from itertools import count
from pathlib import Path
from random import Random

import pytest

import wellkept
from tests.proofs.forks import forked
from wellkept.local import import_export
from wellkept.local.folder import checkout
from wellkept.memory.history.feed import changes
from wellkept.memory.history.runs import start_run
from wellkept.store.db import migrate
from wellkept.system import settings

EACH = -(-int(os.environ.get("WELLKEPT_TEST_KILLS", "40")) // 12)  # Six kinds of work, on two databases.
PAGE = 4


@pytest.fixture
def kills(request, new_location, tmp_path, monkeypatch):
    """Gives rounds, each a new place in a new working directory, with a function that starts work and kills it."""
    random, landed, found = Random(request.node.name), [], Counter()
    span = None
    monkeypatch.setattr(import_export, "IMPORT_PAGE", PAGE)  # So that a few notes take several transactions.

    def kill(work, beside=None):
        """What the work had acknowledged. Half the time this process has the store `beside` open as well."""
        nonlocal span

        def when_told(pipe):
            pipe.send("ready")
            pipe.recv()
            began = time.monotonic()
            work(pipe.send)
            pipe.send(time.monotonic() - began)

        with forked(when_told) as child, wellkept.open(beside) if beside and random.random() < 0.5 else nullcontext():
            child.hear()
            child.pipe.send("go")
            if span is None:  # The first round runs to its end, which shows how long the work takes.
                said = list(iter(child.hear, "done"))
            else:
                time.sleep(random.random() * span)
                said = child.kill()
        ended = [it for it in said if isinstance(it, float)]
        span = ended[0] if ended else span * 1.05
        landed.append(not ended)
        return [it for it in said if isinstance(it, int)]

    def rounds():
        for number in count():
            if sum(landed) == EACH:
                return
            assert number < 20 * EACH, "the kills keep missing the work"
            (folder := tmp_path / f"round-{number}").mkdir()
            monkeypatch.chdir(folder)
            yield new_location(), kill, found

    yield rounds()
    print(f"\n{request.node.name}: {len(landed) - 1} kills, {sum(landed)} in mid-work; found {dict(found)}")


def notes(store, space="shop"):
    """Each live note's text and revision, from a store that is whole and takes a write."""
    store.space("other", create=True).append("kv/after.md", ".")
    with store._client.backend.database.transaction(write=True):
        pass  # That has waited out any COMMIT that was on its way.
    assert store.verify().items == ()
    memory = store.space(space)
    return {it.path[len("knowledge/") : -3]: (memory.read(it.path).body, it.revision) for it in memory.list()}


def how_far(done, whole):
    return "nothing" if not done else "all" if done == whole else "part"


def change(memory, step):
    match divmod(step, 4):
        case n, 0:
            memory.append("tally", f"{n}\n")
        case n, 1:
            with memory.batch() as batch:
                batch.write(f"left-{n}", f"Left {n}. " * 900)
                batch.write(f"right-{n}", f"Right {n}.")
        case n, 2:
            memory.move(f"right-{n}", f"moved-{n}")
        case n, 3:
            memory.delete(f"left-{n}")


def after(steps):
    state = {}
    for step in range(steps):
        match divmod(step, 4):
            case n, 0:
                state["tally"] = ("".join(f"{it}\n" for it in range(n + 1)), n + 1)
            case n, 1:
                state |= {f"left-{n}": (f"Left {n}. " * 900, 1), f"right-{n}": (f"Right {n}.", 1)}
            case n, 2:
                state[f"moved-{n}"] = (state.pop(f"right-{n}")[0], 2)
            case n, 3:
                del state[f"left-{n}"]
    return state


def test_a_killed_writer_leaves_each_acknowledged_write_once_and_no_half_of_another(kills):
    for place, kill, found in kills:
        with wellkept.open(place) as store:
            store.space("shop", create=True)

        def write(acknowledge, place=place):
            with wellkept.open(place) as store:
                memory = store.space("shop")
                for step in range(12):
                    change(memory, step)
                    acknowledge(step)

        done = len(kill(write, beside=place))
        with wellkept.open(place) as store:
            state = notes(store)
            assert state in (after(done), after(done + 1))
        found["acknowledged" if state == after(done) else "one more"] += 1


def test_writers_in_several_spaces_that_are_killed_together_leave_a_feed_with_no_gap(kills):
    teams = ["north", "south", "east", "west"]
    for place, kill, found in kills:
        with wellkept.open(place) as store:
            for team in teams:
                store.space(team, create=True)

        def write_and_follow(acknowledge, place=place):
            with wellkept.open(place) as store, ThreadPoolExecutor(len(teams)) as pool:
                whole, cursor = store.space("/")._client, 0
                writing = [pool.submit(lambda it: [change(it, n) for n in range(8)], store.space(it)) for it in teams]
                while not all(it.done() for it in writing):
                    news = whole.call(changes, cursor)
                    cursor = news.cursor
                    for event in news.items:
                        acknowledge(event.seq)
                for it in writing:
                    it.result()

        followed = kill(write_and_follow, beside=place)
        with wellkept.open(place) as store:
            states = [notes(store, team) for team in teams]
            assert all(it in map(after, range(9)) for it in states)
            events = store.space("/")._client.call(changes, 0).items
            assert [it.seq for it in events][: len(followed)] == followed
        found[how_far(sum(it == after(8) for it in states) + any(states), len(teams) + 1)] += 1


def test_a_killed_import_leaves_whole_pages_and_is_finished_by_repeating_it(kills, tmp_path):
    wanted = {f"n{n}": (f"Shelf {n} holds tin {n * 7}.", 1) for n in range(4 * PAGE)}
    (source := tmp_path / "source").mkdir()
    for name, (text, _) in wanted.items():
        (source / f"{name}.md").write_text(text)
    for place, kill, found in kills:
        with wellkept.open(place) as store:
            store.space("shop", create=True)

        def import_files(acknowledge, place=place):
            with wellkept.open(place) as store:
                store.space("shop").import_notes(source, progress=lambda so_far, _: acknowledge(so_far))

        done = max(kill(import_files, beside=place), default=0)
        with wellkept.open(place) as store:
            state = notes(store)
            assert state in [dict(list(wanted.items())[:it]) for it in (done, done + PAGE)]
            report = store.space("shop").import_notes(source)
            assert [it.status for it in report.items] == ["unchanged" if it in state else "live" for it in wanted]
            assert notes(store) == wanted
        found[how_far(len(state), len(wanted))] += 1


def lines(name, first="one", last="five"):
    return f"{first}\ntwo\n{name}\nfour\n{last}\n"


def files():
    return {it.stem: it.read_text() for it in Path("memory/knowledge").glob("*.md")}


def sync(store):
    folder = checkout.reopen(store._client, Path("memory").absolute())
    with folder.locked():
        return folder.sync()


def diverge(store):
    """A folder and its store, each with changes of every kind. Gives the notes as they should be after a sync."""
    memory, folder = store.space("shop", create=True), Path("memory/knowledge")
    with memory.batch() as batch:
        for name in ("edited", "deleted", "renamed", "merged", "updated", "archived", "moved"):
            batch.write(name, lines(name))
    checkout.create(memory._client.with_caller(run=memory._client.call(start_run).run), folder.parent.absolute())
    (folder / "edited.md").write_text(lines("edited", last="on disk"))
    (folder / "merged.md").write_text(lines("merged") + "on disk\n")
    (folder / "deleted.md").unlink()
    (folder / "renamed.md").rename(folder / "renamed-to.md")
    with memory.batch() as batch:
        batch.write("merged", lines("merged", first="in store"))
        batch.write("updated", lines("updated", first="in store"))
        batch.delete("archived")
        batch.move("moved", "moved-to")
        for n in range(PAGE):
            batch.write(f"sent-{n}", f"Sent {n}.")
            (folder / f"new-{n}.md").write_text(f"New {n}.")
    return {
        "edited": (lines("edited", last="on disk"), 2),
        "merged": (lines("merged", first="in store") + "on disk\n", 3),
        "renamed-to": (lines("renamed"), 2),
        "updated": (lines("updated", first="in store"), 2),
        "moved-to": (lines("moved"), 2),
        **{f"{kind.lower()}-{n}": (f"{kind} {n}.", 1) for kind in ("New", "Sent") for n in range(PAGE)},
    }


def test_a_killed_sync_leaves_whole_files_and_notes_and_is_finished_by_repeating_it(kills):
    for place, kill, found in kills:
        with wellkept.open(place) as store:
            wanted = diverge(store)
            before, on_disk = notes(store), files()
        texts = {name: text for name, (text, _) in wanted.items()}

        def exchange(acknowledge, place=place):
            with wellkept.open(place) as store:
                acknowledge(len(sync(store).items))

        done = kill(exchange, beside=place)
        with wellkept.open(place) as store:
            state, left = notes(store), files()
            assert all(state.get(it) in (before.get(it), wanted.get(it)) for it in {*state, *before, *wanted})
            assert all(left.get(it) in (on_disk.get(it), texts.get(it)) for it in {*left, *on_disk, *texts})
            assert not done or (state, left) == (wanted, texts)
            assert [it for it in sync(store).items if it.status not in ("live", "deleted", "unchanged")] == []
            assert (notes(store), files(), store.space("shop").pending()) == (wanted, texts, [])
            assert sync(store).items == ()
        found[how_far((state != before) + (left == texts), 2)] += 1


def shape(place):
    """A store's format and tables, seen without upgrading it."""
    with closing(migrate.connect(settings.store_location(place))) as database, database.transaction() as db:
        return migrate.format_of(db, 1000), sorted(db.column(database.list_tables))


def test_a_store_that_is_killed_in_the_making_is_absent_or_whole(kills, new_location):
    wellkept.open(whole := new_location()).close()
    for place, kill, found in kills:
        kill(lambda _, place=place: wellkept.open(place).close())
        left = shape(place)
        assert left in ((0, []), shape(whole))
        with wellkept.open(place) as store:
            store.space("shop", create=True).write("first", "It works.")
            assert notes(store) == {"first": ("It works.", 1)}
            assert len(store.space("/").members()) == 1
        found["all" if left[0] else "nothing"] += 1


UPGRADE = """CREATE TABLE extra (id {id}, n INTEGER);
INSERT INTO extra (n) WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 5000)
    SELECT n FROM up;
ALTER TABLE notes ADD COLUMN upgrades INTEGER NOT NULL DEFAULT 0;
UPDATE notes SET upgrades = upgrades + 1;
CREATE INDEX extra_n ON extra (n);
"""


def test_a_killed_upgrade_is_undone_or_whole_and_the_next_opening_finishes_it(kills, tmp_path, monkeypatch):
    released, later = migrate.MIGRATIONS, shutil.copytree(migrate.MIGRATIONS, tmp_path / "migrations")
    (later / "9999_next.sql").write_text(UPGRADE)
    for place, kill, found in kills:
        monkeypatch.setattr(migrate, "MIGRATIONS", released)
        with wellkept.open(place) as store:
            for step in range(3):
                change(store.space("shop", create=True), step)
        version, tables = shape(place)
        monkeypatch.setattr(migrate, "MIGRATIONS", later)
        kill(lambda _, place=place: wellkept.open(place).close())
        left = shape(place)
        assert left in ((version, tables), (version + 1, sorted([*tables, "extra"])))
        with wellkept.open(place) as store:
            with store._client.backend.database.transaction() as db:
                assert db.value("SELECT count(*) FROM extra") == 5000
                assert db.column("SELECT upgrades FROM notes") == [1] * 3
            assert notes(store) == after(3)
        if "://" not in place:
            with closing(sqlite3.connect(f"{place}/wellkept.db.v{version}.bak")) as copy:
                asked = ["PRAGMA integrity_check", "SELECT version FROM wellkept_format", "SELECT count(*) FROM notes"]
                assert [copy.execute(it).fetchone()[0] for it in asked] == ["ok", version, 3]
        found["nothing" if left[0] == version else "all"] += 1


@pytest.mark.stores("sqlite")
def test_what_a_killed_sync_did_to_files_is_not_taken_for_edits(location):
    with wellkept.open(location) as store:
        diverge(store)

    def die_at_the_last_file(_):
        def replace(draft, file, replace=Path.replace):
            if file.stem == f"sent-{PAGE - 1}" or file.name == "index.md":
                os.kill(os.getpid(), signal.SIGKILL)
            return replace(draft, file)

        Path.replace = replace
        sync(wellkept.open(location))

    with wellkept.open(location) as store:  # The newest notes are written first.
        store.space("shop").write("private", "quince-4410")
    with forked(die_at_the_last_file) as child, pytest.raises(EOFError):
        child.hear()
    assert (files()["private"], "archived" in files()) == ("quince-4410", False)
    with wellkept.open(location) as store:
        memory = store.space("shop")
        memory.erase("private")
        memory.restore("archived")
        memory.write("updated", lines("updated", first="again"))
        sync(store)
        state = notes(store)
        assert ("private" in state, "archived" in state, memory.pending()) == (False, True, [])
    assert list(Path("memory").rglob("*.tmp")) == []
