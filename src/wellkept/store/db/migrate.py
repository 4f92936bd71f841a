"""Opening a store, and bringing its tables up to this version's."""

import re
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from wellkept.model.errors import Unavailable
from wellkept.store.db.database import Database, Transaction
from wellkept.system.install import missing_extra

MIGRATIONS = Path(__file__).with_name("migrations")

Step = Callable[[Transaction], None]


def open_database(location: Path | str, after_upgrade: Step | None = None) -> Database:
    """Open a SQLite file or a PostgreSQL address, making or upgrading its tables if that is due."""
    database = connect(location)
    try:
        migrate(database, scripts(), after_upgrade)
    except BaseException:
        database.close()
        raise
    return database


def scripts() -> list[Path]:
    """Return the migrations in order. A store's format is the number of them that it has had."""
    return sorted(it for it in MIGRATIONS.glob("[0-9]*") if it.suffix in (".sql", ".py"))


def migrate(database: Database, scripts: list[Path], after_upgrade: Step | None = None) -> None:
    """Apply those of the scripts that the database lacks and, unless it is new, `after_upgrade`, in one transaction."""
    with database.transaction() as db:
        version = format_of(db, len(scripts))
    if version == len(scripts):
        return
    with database.explaining_failures():
        database.prepare_migration()
    with database.transaction(write=True) as db:
        # Another process may have got here first.
        version = format_of(db, len(scripts))
        if not version:
            db.execute("CREATE TABLE wellkept_format (version INTEGER NOT NULL)")
            db.execute("INSERT INTO wellkept_format VALUES (0)")
        elif version < len(scripts):
            database.back_up(version)
        for script in scripts[version:]:
            _apply(db, script)
        if after_upgrade and 0 < version < len(scripts):
            after_upgrade(db)
        db.execute("UPDATE wellkept_format SET version = :version", version=len(scripts))


def connect(location: Path | str) -> Database:
    """Return the database for a SQLite file or a PostgreSQL address, without migrating it."""
    if isinstance(location, Path):
        from wellkept.store.db.sqlite import SQLite

        return SQLite(location)
    try:
        from wellkept.store.db.postgres import PostgreSQL
    except ImportError:
        raise Unavailable(missing_extra("PostgreSQL", "postgres")) from None
    return PostgreSQL(location)


def format_of(db: Transaction, newest: int) -> int:
    """Return a store's format, or 0 if it has no tables yet. Raise `Unavailable` if it is above `newest`."""
    if "wellkept_format" not in db.column(db.database.list_tables):
        return 0
    version = int(db.value("SELECT version FROM wellkept_format"))
    if version > newest:
        raise Unavailable(
            f"the store at {db.database.location} has format {version}, from a newer Wellkept; "
            f"this one reads formats up to {newest}. Nothing was changed. Upgrade Wellkept to open it."
        )
    return version


def _apply(db: Transaction, script: Path) -> None:
    """Run a file of SQL, or call a Python file's `upgrade(db)`."""
    if script.suffix == ".py":
        SourceFileLoader(script.stem, str(script)).exec_module(module := ModuleType(script.stem))
        module.upgrade(db)
        return
    sql = re.sub(r"(?m)^--.*", "", script.read_text("utf-8"))
    sql = re.sub(r"\{(\w+)\}", lambda word: db.database.types[word[1]], sql)
    for statement in filter(str.strip, sql.split(";\n")):
        db.execute(statement)
