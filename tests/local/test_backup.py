"""Backups: everything comes back, into either database, or nothing changes."""

import gzip
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import tracemalloc
from contextlib import closing
from pathlib import Path

import pytest

import wellkept
from tests.support import REPOSITORY, Cli, Quick
from wellkept.local.backup import back_up, recover
from wellkept.memory.access.accounts import authenticate
from wellkept.memory.access.secrets import reveal_secrets
from wellkept.store.db import migrate
from wellkept.store.db.sqlite import SQLite
from wellkept.system import settings

FILE = Path("store.backup")
AWKWARD = "Tab\there, a backslash \\N \\. 100% :name ? 'quoted' 面包 🥐\n"


@pytest.fixture(params=["from sqlite", "to sqlite"])
def ends(request, new_location, tmp_path):
    """A source and a target, so that a test runs in every direction."""
    pair = [str(tmp_path / "other"), new_location()]
    return pair if request.param == "from sqlite" else pair[::-1]


@pytest.fixture
def add_migration(tmp_path, monkeypatch):
    folder = shutil.copytree(migrate.MIGRATIONS, tmp_path / "migrations")
    monkeypatch.setattr(migrate, "MIGRATIONS", folder)
    return (folder / "9999_next.sql").write_text


@pytest.fixture
def backup(tmp_path):
    with wellkept.open(tmp_path / "first") as store:
        store.space("shop", create=True).write("hours", "The shop opens at nine.")
    back_up(at(tmp_path / "first"), FILE)
    return FILE


def at(place):
    return settings.store_location(place)


def contents(place):
    """Every table's rows and counter."""
    with closing(SQLite(Path("empty.db"))) as empty:
        migrate.migrate(empty, migrate.scripts())
        tables = empty.tables()
    Path("empty.db").unlink()
    with closing(migrate.open_database(at(place))) as database, database.transaction() as db:
        return {
            it.name: (
                set(db.all(f"SELECT {', '.join(it.columns)} FROM {it.name}")),
                it.serial and database.last_id(db, it),
            )
            for it in tables
        }


def alter(file, sql):
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(sql)


def test_everything_comes_back_and_the_store_goes_on_working(ends, default_model, monkeypatch, tmp_path):
    source, target = ends
    monkeypatch.setenv("WELLKEPT_SECRETS_KEY_FILE", str(tmp_path / "key"))
    with wellkept.open(source) as store:
        memory = store.space("acme", create=True, kind="workspace")
        memory.add_member("bot", "contributor", agent=True)
        memory.write("release", "We deploy on Mondays.")
        memory.write("release", "We deploy on Tuesdays.", pinned=True, refs=["file:deploy.sh"])
        memory.write("awkward", AWKWARD)
        memory.log("support", [{"id": "m1", "speaker": "Dana", "text": "Hello.", "time": "2026-03-02T10:00:00Z"}])
        memory.write("outside", "A web page said so.", untrusted=True)
        store.acting_as("bot").space("acme").write("idea", "Flour comes from the mill.")
        store.space("@me").remember("I like rye.")
        memory.set_secret("GATE_CODE", "quiet meadow")
        token = store.create_token("bot", spaces=["acme"], role="reader", expires="30d").token
        store.space("gone", create=True).delete_space()
        memory.write("mistake", "The newest passage, soon erased.")
        memory.index()
        memory.erase("mistake")
        history = memory.history("release")
    back_up(at(source), FILE)
    recover(at(target), FILE)
    assert contents(target) == contents(source)
    assert contents(target)["vectors"][0]

    with wellkept.open(target) as store:
        memory = store.space("acme")
        assert memory.history("release") == history
        assert memory.read("awkward").body == AWKWARD
        assert memory._client.call(reveal_secrets, ["GATE_CODE"]) == {"GATE_CODE": "quiet meadow"}
        assert authenticate(memory._client.backend.database, token).token.spaces == ("acme",)
        assert len(memory.quarantine()) == 1
        assert memory.confirm(["idea"])[0].status == "live"
        memory.write("pets", "Dogs are welcome in the office.")
        memory.index()
        assert "release" in memory.search("which weekday is shipping?")[0].path
        assert "pets" in memory.search("can I bring my puppy?")[0].path


def test_a_backup_is_one_moment_while_another_process_writes(memory, location, cli, tmp_path):
    memory.write("before", "Written first.")
    before = contents(location)
    back_up(at(location), FILE, progress=lambda *_: cli.text("remember", "Written meanwhile.", "--space", "shop"))
    assert len(memory.list()) == 2
    recover(at(tmp_path / "new"), FILE)
    for table, (rows, _) in contents(tmp_path / "new").items():
        assert rows == before[table][0]


def test_a_later_table_is_carried_even_if_it_refers_to_itself(ends, add_migration):
    source, target = ends
    add_migration("""CREATE TABLE a_tree (id {id}, parent_id BIGINT REFERENCES a_tree, leaf BOOLEAN,
        space_id BIGINT REFERENCES spaces, twice BIGINT GENERATED ALWAYS AS (space_id * 2) STORED, data {bytes});\n""")
    with closing(migrate.open_database(at(source))) as database, database.transaction(write=True) as db:
        child = db.insert("a_tree", space_id=1, leaf=True, data=bytes(range(256)))
        db.execute("INSERT INTO a_tree (leaf, data) VALUES (FALSE, :data)", data=b"")
        db.execute("UPDATE a_tree SET parent_id = 3 - id")
        db.execute("DELETE FROM a_tree WHERE id = :id", id=db.insert("a_tree", parent_id=child))
    back_up(at(source), FILE)
    recover(at(target), FILE)
    assert contents(target) == contents(source)
    with closing(migrate.open_database(at(target))) as database, database.transaction(write=True) as db:
        assert db.insert("a_tree", leaf=False) == 4


@pytest.mark.slow
def test_memory_stays_small_however_large_the_store(ends, add_migration):
    source, target = ends
    add_migration("CREATE TABLE bulk (data {bytes});\n")
    with closing(migrate.open_database(at(source))) as database, database.transaction(write=True) as db:
        db.for_each("INSERT INTO bulk VALUES (?)", [(b"x" * 2000,)] * 10_000)
    tracemalloc.start()
    try:
        back_up(at(source), FILE)
        recover(at(target), FILE)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000 < FILE.stat().st_size
    finally:
        tracemalloc.stop()


def test_an_old_backup_is_upgraded_and_its_file_is_left_alone(backup, add_migration, location):
    add_migration("ALTER TABLE spaces ADD COLUMN colour TEXT NOT NULL DEFAULT 'red';\n")
    before = backup.read_bytes()
    recover(at(location), backup)
    assert list(Path().iterdir()) == [backup]
    assert backup.read_bytes() == before
    assert {row[-1] for row in contents(location)["spaces"][0]} == {"red"}


def test_a_backup_from_the_first_release_gets_todays_indexes(location):
    FILE.write_bytes(gzip.decompress((REPOSITORY / "tests/promises/stores/1/wellkept.db.gz").read_bytes()))
    with closing(sqlite3.connect(FILE)) as old, old:
        old.execute("UPDATE passages SET size = size + 1")  # As if that release had cut them otherwise.
    recover(at(location), FILE)
    with wellkept.open(location) as store:
        assert [it for it in store.verify().items if it.repairable] == []


def test_backing_up_does_not_upgrade_the_store(memory, location, add_migration):
    add_migration("CREATE TABLE later (id {id});\n")
    back_up(at(location), FILE)
    with memory._client.backend.database.transaction() as db:
        assert "later" not in db.column(db.database.list_tables)


def test_a_recovery_that_fails_half_way_changes_nothing(backup, store, location, monkeypatch):
    def interrupt(done, total):
        if done == total - 1:
            raise KeyboardInterrupt

    monkeypatch.setattr("wellkept.store.db.copy._ROWS_PER_REPORT", 1)
    before = contents(location)
    with pytest.raises(KeyboardInterrupt):
        recover(at(location), backup, progress=interrupt)
    assert contents(location) == before


def test_an_interrupted_backup_leaves_the_last_one(backup, memory, location):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = backup.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        back_up(at(location), backup, force=True, progress=interrupt)
    assert list(Path().iterdir()) == [backup]
    assert backup.read_bytes() == before


def test_only_a_store_without_spaces_can_be_filled(backup, store, location):
    assert recover(at(location), backup).notes == 1
    before = contents(location)
    with pytest.raises(wellkept.Conflict, match="already has"):
        recover(at(location), backup)
    assert contents(location) == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda it: it.write_bytes(b""), "not a Wellkept backup"),
        (lambda it: it.write_text("Dear diary" * 100), "not a Wellkept backup"),
        (lambda it: it.write_bytes(it.read_bytes()[:-4096]), "damaged"),
        (lambda it: it.write_bytes(it.read_bytes().replace(b"at nine", b"at nina")), "damaged"),
        (lambda it: alter(it, "PRAGMA application_id = 0; DROP TABLE secrets"), "damaged"),
        (lambda it: alter(it, "PRAGMA application_id = 0; DELETE FROM runs"), "damaged"),
        (lambda it: alter(it, "UPDATE wellkept_format SET version = 500"), "newer"),
        (lambda it: Path(f"{it}-wal").touch(), "in use"),
        (lambda it: it.unlink(), "no file"),
    ],
)
def test_an_unusable_file_is_explained_and_makes_no_store(backup, tmp_path, damage, message):
    damage(backup)
    with pytest.raises(wellkept.WellkeptError, match=message):
        recover(at(tmp_path / "new"), backup)
    assert not (tmp_path / "new").exists()


def test_a_store_that_does_not_exist_is_neither_backed_up_nor_made(location):
    with pytest.raises(wellkept.NotFound, match="no store"):
        back_up(at(location), FILE)
    assert not Path(location).exists()
    assert not FILE.exists()


def test_not_even_force_replaces_a_store_or_its_key(backup, tmp_path):
    live = at(tmp_path / "first")
    Path("link").symlink_to(live)
    for file in (live, Path("link"), Path(f"{live}-wal"), settings.key_file(live), live.parent):
        with pytest.raises(wellkept.Invalid):
            back_up(live, file, force=True)


def test_the_commands_name_the_store_and_the_key(memory, quick, monkeypatch, tmp_path):
    memory.remember("The shop opens at nine.")
    made = quick.json("backup", FILE)
    assert (made["store"], made["notes"]) == (memory._client.backend.database.location, 1)
    assert made["key_file"] in made["notice"]
    assert FILE.stat().st_mode & 0o777 == 0o600
    assert "--force" in quick.error("backup", FILE)["message"]
    assert "secrets.key" in quick.text("backup", FILE, "--force")
    monkeypatch.delenv("WELLKEPT_DATABASE_URL", raising=False)
    monkeypatch.setenv("WELLKEPT_HOME", str(tmp_path / "new"))
    said = quick.text("recover", FILE)
    assert str(tmp_path / "new/wellkept.db") in said
    assert "secrets.key" in said


@pytest.mark.parametrize("command", ["backup", "recover"])
def test_the_commands_are_only_for_the_person_at_the_database(command, monkeypatch):
    cli = Quick()
    assert cli.error(command, FILE, "--as", "dana")["code"] == "forbidden"
    assert "whole store" in cli.error(command, FILE, "--space", "shop")["message"]
    started = '{"hook_event_name": "SessionStart", "session_id": "one", "cwd": "."}'
    cli.text("remember", "The shop opens at nine.")
    Cli().text("hook", "claude", input=started)
    for name, value, advice in [
        ("CLAUDE_CODE_SESSION_ID", "one", "terminal of your own"),
        ("WELLKEPT_RUN", "nightly", "terminal of your own"),
        ("WELLKEPT_SERVER", "http://127.0.0.1:1", "server's machine"),
    ]:
        with monkeypatch.context() as patch:
            patch.setenv(name, value)
            patch.setenv("WELLKEPT_TOKEN", "unused")
            assert advice in cli.error(command, FILE)["message"]


@pytest.mark.stores("sqlite")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
@pytest.mark.parametrize("command", ["backup", "recover"])
def test_a_command_that_is_told_to_stop_leaves_no_copy_of_the_store(backup, memory, tmp_path, command, number):
    (folder := tmp_path / "copies").mkdir()
    stop_half_way = f"""
import os, signal, wellkept.local.backup as it
from wellkept.__main__ import main
signal.signal(signal.SIGHUP, signal.SIG_DFL)
copy = it.copy
it.copy = lambda *all: (copy(*all), print(os.listdir({str(folder)!r}), flush=True), signal.raise_signal({number}))
main()"""
    file, home = (folder / "new.backup", {}) if command == "backup" else (backup, {"WELLKEPT_HOME": "restored"})
    environment = os.environ | home | {"TMPDIR": str(folder)}
    done = subprocess.run([sys.executable, "-c", stop_half_way, command, file], capture_output=True, env=environment)
    assert b"wellkept-" in done.stdout
    assert (done.returncode, list(folder.iterdir())) == (130 if number == signal.SIGINT else -number, [])
