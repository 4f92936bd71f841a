import shutil
import sqlite3
from contextlib import closing

import pytest

import wellkept
from wellkept.store.db import migrate
from wellkept.store.db.sqlite import SQLite

RELEASED = len(migrate.scripts())


@pytest.fixture
def add_migration(tmp_path, monkeypatch):
    folder = shutil.copytree(migrate.MIGRATIONS, tmp_path / "migrations")
    monkeypatch.setattr(migrate, "MIGRATIONS", folder)
    return (folder / "9999_next.sql").write_text


def format_of(file):
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute("SELECT version FROM wellkept_format").fetchone()[0]


def test_a_newer_store_is_refused(store, location):
    with store._client.backend.database.transaction(write=True) as db:
        db.execute("UPDATE wellkept_format SET version = 500")
    with pytest.raises(wellkept.Unavailable, match="Upgrade"):
        wellkept.open(location)


@pytest.mark.parametrize("damage", ["newer", "not a database"])
def test_a_file_that_cannot_be_opened_is_left_byte_for_byte(tmp_path, damage):
    folder = tmp_path / "store"
    with wellkept.open(folder) as store, store._client.backend.database.transaction(write=True) as db:
        db.execute("UPDATE wellkept_format SET version = 500")
    if damage != "newer":
        (folder / "wellkept.db").write_text(damage * 100)
    before = {file: file.read_bytes() for file in folder.iterdir()}
    with pytest.raises(wellkept.Unavailable):
        wellkept.open(folder)
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_a_migration_applies_whole_or_not_at_all(memory, location, add_migration):
    memory.write("note", "Kept.")
    add_migration("CREATE TABLE extra (id {id});\nSELECT nothing FROM nowhere;\n")
    with pytest.raises(wellkept.Unavailable):
        wellkept.open(location)
    # This would fail too, had the first attempt left its table behind.
    add_migration("CREATE TABLE extra (id {id});\n")
    with wellkept.open(location) as upgraded, upgraded._client.backend.database.transaction() as db:
        assert upgraded.space("shop").read("note").body == "Kept."
        assert db.all("SELECT * FROM extra") == []


def test_the_backup_is_from_before_the_migration_even_when_two_upgrade_together(tmp_path, add_migration, monkeypatch):
    folder, prepare = tmp_path / "store", SQLite.prepare_migration
    wellkept.open(folder).close()
    add_migration("CREATE TABLE extra (id {id});\n")

    def overtaken(self):
        monkeypatch.setattr(SQLite, "prepare_migration", prepare)
        wellkept.open(folder).close()
        prepare(self)

    monkeypatch.setattr(SQLite, "prepare_migration", overtaken)
    wellkept.open(folder).close()
    assert format_of(folder / "wellkept.db") == RELEASED + 1
    assert format_of(folder / f"wellkept.db.v{RELEASED}.bak") == RELEASED


UPGRADE = """
def upgrade(db):
    for id, title in db.all("SELECT id, title FROM revisions"):
        db.execute("INSERT INTO shouted VALUES (:title)", title=title.upper())
"""


def test_a_python_migration_moves_data_in_the_same_transaction_as_the_sql_before_it(memory, location, add_migration):
    memory.write("note", "Kept.", title="Kiln")
    add_migration("CREATE TABLE shouted (title TEXT);\n")
    script = migrate.MIGRATIONS / "9999_then.py"
    script.write_text(f"{UPGRADE}    raise RuntimeError\n")
    with pytest.raises(RuntimeError):
        wellkept.open(location)
    script.write_text(UPGRADE)
    for _ in range(2):
        with wellkept.open(location) as upgraded, upgraded._client.backend.database.transaction() as db:
            assert db.column("SELECT title FROM shouted") == ["KILN"]
            assert migrate.format_of(db, 1000) == RELEASED + 2
