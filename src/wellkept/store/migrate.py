"""Opening a store, and bringing its tables up to this version's."""

import re
from pathlib import Path

from wellkept.model.errors import Unavailable
from wellkept.store.database import Database, Transaction
from wellkept.system.install import missing_extra

MIGRATIONS = Path(__file__).with_name("migrations")


def open_database(location: Path | str) -> Database:
    """Open a SQLite file or a PostgreSQL address, making or upgrading its tables if that is due."""
    database = _database_at(location)
    try:
        migrate(database, sorted(MIGRATIONS.glob("*.sql")))
    except BaseException:
        database.close()
        raise
    return database


def migrate(database: Database, scripts: list[Path]) -> None:
    with database.transaction() as db:
        version = _version(db, len(scripts))
    if version == len(scripts):
        return
    with database.explaining_failures():
        database.prepare_migration()
    with database.transaction(write=True) as db:
        # Another process may have got here first.
        version = _version(db, len(scripts))
        if not version:
            db.execute("CREATE TABLE wellkept_format (version INTEGER NOT NULL)")
            db.execute("INSERT INTO wellkept_format VALUES (0)")
        elif version < len(scripts):
            database.back_up(version)
        for script in scripts[version:]:
            for statement in _statements(script.read_text("utf-8"), database):
                db.execute(statement)
        db.execute("UPDATE wellkept_format SET version = :version", version=len(scripts))


def _database_at(location: Path | str) -> Database:
    if isinstance(location, Path):
        from wellkept.store.sqlite import SQLite

        return SQLite(location)
    try:
        from wellkept.store.postgres import PostgreSQL
    except ImportError:
        raise Unavailable(missing_extra("PostgreSQL", "postgres")) from None
    return PostgreSQL(location)


def _version(db: Transaction, newest: int) -> int:
    if "wellkept_format" not in db.column(db.database.list_tables):
        return 0
    version = int(db.value("SELECT version FROM wellkept_format"))
    if version > newest:
        raise Unavailable(
            f"the store at {db.database.location} has format {version}, from a newer Wellkept; "
            f"this one reads formats up to {newest}. Nothing was changed. Upgrade Wellkept to open it."
        )
    return version


def _statements(script: str, database: Database) -> list[str]:
    sql = re.sub(r"\{(\w+)\}", lambda word: database.types[word[1]], re.sub(r"(?m)^--.*", "", script))
    return [statement for statement in sql.split(";\n") if statement.strip()]
