"""The default store: one SQLite file that many processes share."""

import glob
import sqlite3
import time
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from graphlib import TopologicalSorter
from pathlib import Path
from typing import ClassVar

from wellkept.model.errors import Unavailable
from wellkept.store.db import statements
from wellkept.store.db.database import Database, Row, Table, Transaction, cause_of
from wellkept.store.db.locks import LOCK_TIMEOUT, Busy

_SETTINGS = "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA cache_size = -16000"
_MAX_IDLE_CONNECTIONS = 16
_KNOCK = 1.0
"""Seconds between the signs that a waiting writer gives to the process that has the lock."""
_CANNOT_CREATE_WAL = (
    sqlite3.SQLITE_READONLY_DIRECTORY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_IOERR_SHMOPEN,
    sqlite3.SQLITE_IOERR_SHMSIZE,
)


class SQLite(Database):
    """A SQLite store, which takes one writer at a time."""

    side_by_side = False
    # AUTOINCREMENT, because an id that came back after an erasure would confuse whoever cached the old one.
    types: ClassVar = {
        "id": "INTEGER PRIMARY KEY AUTOINCREMENT",
        "key": "TEXT",
        "bytes": "BLOB",
        "clustered": "WITHOUT ROWID",
        "comparable_signs": "",
        "signs": "signs",
        "drop_comparable_signs": "",
        "unless_locked": "",
        "position": "instr({whole}, {part})",
    }
    failure = sqlite3.Error
    list_tables = "SELECT name FROM sqlite_master WHERE type = 'table'"
    erase_notice = "Backups and exports made earlier still hold the text."
    advice = "Check that the file is there, that you may write to it and its folder, and that the disk has room"

    def __init__(self, path: Path) -> None:
        if sqlite3.sqlite_version_info < (3, 35):  # For RETURNING.
            raise Unavailable(
                f"this Python has SQLite {sqlite3.sqlite_version}, and Wellkept needs 3.35 or later. "
                "Nothing was changed. Install Wellkept with a Python that has a newer one, such as uv's or conda's."
            )
        super().__init__(str(path))
        self.path = path
        self._idle: list[sqlite3.Connection] = []
        self._knocker = path.with_name(f"{path.name}-waiting")

    def connect(self) -> sqlite3.Connection:
        if not self.path.exists():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.touch(mode=0o600)
        connection = sqlite3.connect(
            self.path, LOCK_TIMEOUT, isolation_level=None, check_same_thread=False, cached_statements=512
        )
        try:
            connection.executescript(_SETTINGS)
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def begin_read(self, *, as_writer: bool) -> Iterator[sqlite3.Connection]:
        """Begin as usual or, if the log and its index cannot be made, on an immutable connection.

        That lets a store be read in a read-only folder or on a full disk.
        """
        try:
            connection = self._take()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode not in _CANNOT_CREATE_WAL:
                raise
            stamp, log = self._stamp(), Path(f"{self.path.resolve()}-wal")
            if log.exists() and log.stat().st_size:  # The file alone lacks the latest writes.
                raise
            lent = self._immutable(stamp)
        else:
            lent = self._lent(connection)
        with lent as connection:
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def begin_write(self, locks: set[str], until: float, *, background: bool) -> Iterator[sqlite3.Connection]:
        with self._lent(self._take()) as connection:
            connection.execute(f"PRAGMA synchronous = {'NORMAL' if background else 'FULL'}")
            knocked = False
            try:
                while not _try_to_begin(connection, min(until - time.monotonic(), _KNOCK)):
                    if time.monotonic() >= until:
                        raise Busy
                    if knocked := not background:
                        with suppress(OSError):
                            self._knocker.touch(mode=0o600)
            finally:
                if knocked:
                    with suppress(OSError):
                        self._knocker.unlink()
            yield connection

    def holds_up_others(self, db: Transaction) -> bool:
        """SQLite does not say who waits, so a writer that does touches a file beside the store."""
        try:
            return time.time() - self._knocker.stat().st_mtime < 3 * _KNOCK
        except OSError:
            return False

    def send(self, db: Transaction, sql: str, parameters: Mapping[str, object]) -> object:
        return db.connection.execute(*statements.bind(sql, parameters, postgres=False))

    def run_for_each(self, db: Transaction, sql: str, rows: Sequence[Row]) -> None:
        db.connection.executemany(sql, rows)

    def insert_rows(self, db: Transaction, table: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
        marks = ", ".join("?" * len(columns))
        db.connection.executemany(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})", rows)

    def back_up(self, version: int) -> None:
        backup = self.path.with_name(f"{self.path.name}.v{version}.bak")
        backup.touch(mode=0o600)
        with closing(self.connect()) as connection, closing(sqlite3.connect(backup, LOCK_TIMEOUT)) as copy:
            connection.backup(copy)

    def prepare_migration(self) -> None:
        with closing(self.connect()) as connection:
            # This pragma fails at once, and does not wait its turn, when two processes make a store together.
            deadline = time.monotonic() + LOCK_TIMEOUT
            while True:
                try:
                    connection.execute("PRAGMA journal_mode = WAL")
                    return
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                    time.sleep(0.01)

    def damage(self, db: Transaction) -> str | None:
        try:
            whole = db.value("PRAGMA integrity_check(1)") == "ok" and not db.one("PRAGMA foreign_key_check")
        except sqlite3.DatabaseError:
            whole = False
        return None if whole else f"SQLite finds {self.path} damaged"

    def scrub(self) -> None:
        for copy in self.path.parent.glob(f"{glob.escape(self.path.name)}.v*.bak"):  # Made before a migration.
            copy.unlink(missing_ok=True)
        # secure_delete misses the copies that are left behind when rows move between pages.
        try:
            with closing(self.connect()) as connection:
                connection.execute("VACUUM")
                # It gives up at once while another checkpoint runs, as a writer who waited for the VACUUM starts one.
                deadline = time.monotonic() + LOCK_TIMEOUT
                while (busy := not _empty_log(connection)) and time.monotonic() < deadline:
                    time.sleep(0.05)
                if not busy:
                    connection.execute("PRAGMA user_version = 0")
        except sqlite3.Error as error:
            raise Unavailable(
                f"erased text is gone from every table, but the store's files may still hold it: {cause_of(error)}. "
                "Make room for two more copies of the store, and erase again to clear them."
            ) from None
        if busy:
            raise Unavailable(
                f"the text is erased from every table, but a program that is reading {self.path} keeps it in the "
                "write-ahead log beside that file. Close that program: the log goes with the last connection."
            )

    def mark_scrub_due(self, db: Transaction) -> None:
        db.execute("PRAGMA user_version = 1")

    def finish_scrub(self) -> None:
        with self.transaction() as db:
            due = db.value("PRAGMA user_version")
        if due:
            self.scrub()

    def saved_nothing(self, connection: sqlite3.Connection, error: Exception) -> bool:
        # After any other failure, such as of the flush, the log may hold the commit for the next process to find.
        certain = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE)
        return connection.in_transaction or getattr(error, "sqlite_errorcode", None) in certain

    def tables(self) -> list[Table]:
        """Return the tables, each after those that it refers to. Generated columns are left out."""
        found, parents = {}, {}
        with self.transaction() as db:
            listing = "SELECT name, sql FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
            for name, sql in db.all(f"{listing} ORDER BY name"):
                columns = db.all("SELECT name, pk FROM pragma_table_info(:name)", name=name)
                serial = next((column for column, key in columns if key), None) if self.types["id"] in sql else None
                found[name] = Table(name, tuple(column for column, _ in columns), serial)
                parents[name] = db.column(
                    'SELECT "table" FROM pragma_foreign_key_list(:name) WHERE "table" <> :name', name=name
                )
        return [found[name] for name in TopologicalSorter(parents).static_order() if name in found]

    def read_rows(self, db: Transaction, table: Table) -> Generator[Row]:
        yield from db.execute(f"SELECT {', '.join(table.columns)} FROM {table.name}")

    def load_rows(self, db: Transaction, table: Table, rows: Iterable[Row]) -> None:
        db.execute("PRAGMA defer_foreign_keys = ON")
        self.insert_rows(db, table.name, table.columns, rows)

    def last_id(self, db: Transaction, table: Table) -> int:
        return db.number("SELECT seq FROM sqlite_sequence WHERE name = :name", name=table.name)

    def set_last_id(self, db: Transaction, table: Table, id: int) -> None:
        db.execute("DELETE FROM sqlite_sequence WHERE name = :name", name=table.name)
        db.execute("INSERT INTO sqlite_sequence VALUES (:name, :id)", name=table.name, id=id)

    def pragma(self, text: str) -> object:
        """Run a pragma outside any transaction, with the pool closed, and return its first value or None."""
        self.close()
        with self.explaining_failures(), closing(self.connect()) as connection:
            return (connection.execute(f"PRAGMA {text}").fetchone() or (None,))[0]

    def _take(self) -> sqlite3.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            return self.connect()

    @contextmanager
    def _lent(self, connection: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
        try:
            yield connection
        finally:
            if len(self._idle) < _MAX_IDLE_CONNECTIONS and not connection.in_transaction:
                self._idle.append(connection)
            else:
                connection.close()

    @contextmanager
    def _immutable(self, stamp: tuple[int, int, int]) -> Iterator[sqlite3.Connection]:
        """Lend a connection that reads the file alone, with no log or locks. Raise if the file changes meanwhile."""
        address = f"{self.path.absolute().as_uri()}?immutable=1"
        try:
            with closing(sqlite3.connect(address, isolation_level=None, uri=True)) as connection:
                yield connection
        finally:
            if stamp != self._stamp():
                raise sqlite3.OperationalError("another process changed it during a read that could take no lock")

    def _stamp(self) -> tuple[int, int, int]:
        status = self.path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns


def _try_to_begin(connection: sqlite3.Connection, seconds: float) -> bool:
    """Begin a write if the lock is free within so many seconds, and return whether it was."""
    connection.execute(f"PRAGMA busy_timeout = {max(seconds, 0) * 1000:.0f}")
    try:
        connection.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
            raise
    finally:
        connection.execute(f"PRAGMA busy_timeout = {LOCK_TIMEOUT * 1000}")
    return connection.in_transaction


def _empty_log(connection: sqlite3.Connection) -> bool:
    """Move the write-ahead log into the store's file. Return False if another connection is in the way."""
    return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
