"""Transactions over either database. Writers take one lock up front, so events are numbered in commit order."""

# ruff: noqa: B027  (An empty method is a step that not every database needs.)

import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from datetime import UTC, datetime, timedelta
from typing import Any, ClassVar, NamedTuple

from wellkept.model.errors import Invalid, Unavailable

Row = tuple[Any, ...]

LOCK_TIMEOUT = 60
"""Seconds that a writer waits for its turn."""
BEST_EFFORT_TIMEOUT = 0.25
IN_DOUBT = "The change may have been made, so look before you repeat it."
_MAX_IDLE_CONNECTIONS = 16
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_PARAMETER = re.compile(r"(?<![:\w]):([a-z]\w*)")


class Table(NamedTuple):
    name: str
    columns: tuple[str, ...]
    serial: str | None
    """The column that the database numbers."""


class Database(ABC):
    """A pool of connections, safe to share between threads."""

    placeholder: ClassVar[str]
    types: ClassVar[Mapping[str, str]]
    """What the migrations' `{words}` stand for."""
    failure: ClassVar[type[Exception]]
    """The base class of the driver's errors."""
    begin_read: ClassVar[str]
    begin_write: ClassVar[str]
    begin_best_effort: ClassVar[Sequence[str]]
    end_best_effort: ClassVar[Sequence[str]] = ()
    list_tables: ClassVar[str]
    erase_notice: ClassVar[str]
    advice: ClassVar[str]
    """What to check after a failure."""

    def __init__(self, location: str) -> None:
        self.location = location
        self._idle: list[Any] = []
        self._writer = threading.Lock()

    @abstractmethod
    def connect(self) -> Any: ...

    @abstractmethod
    def prepare_migration(self) -> None:
        """Get ready for a migration, outside any transaction."""

    @abstractmethod
    def saved_nothing(self, connection: Any, error: Exception) -> bool:
        """Whether a COMMIT that failed with this error is certain to have had no effect."""

    @abstractmethod
    def read_rows(self, db: "Transaction", table: Table) -> Generator[Row]:
        """Yield every row, with only a few in memory at a time."""

    @abstractmethod
    def load_rows(self, db: "Transaction", table: Table, rows: Iterable[Row]) -> None:
        """Insert rows, of which an earlier one may refer to a later one."""

    @abstractmethod
    def last_id(self, db: "Transaction", table: Table) -> int:
        """Return the highest id that the table ever gave out, even if its row is gone."""

    @abstractmethod
    def set_last_id(self, db: "Transaction", table: Table, id: int) -> None: ...

    def hamming_distance(self, db: "Transaction") -> str | None:
        """Return SQL that counts a vector's signs that differ from the bit string `:signs`, or None if it cannot."""

    def damage(self, db: "Transaction") -> str | None:
        """Return what is wrong with the database's own files, or None if they are sound or it cannot tell."""

    def back_up(self, version: int) -> None:
        """Keep a copy of the store as it is at `version`, before a migration. The caller holds the write lock."""

    def scrub(self) -> None:
        """Clear deleted rows from the database's own files as far as it allows, and delete migrations' backups."""

    def mark_scrub_due(self, db: "Transaction") -> None:
        """Record, with the deletion itself, that a scrub is due: a kill or a full disk may come between them."""

    def finish_scrub(self) -> None:
        """Scrub, if an earlier one was left undone."""

    @contextmanager
    def transaction(self, *, write: bool = False, best_effort: bool = False) -> Iterator["Transaction"]:
        """Yield a transaction that commits when the block ends, and rolls back if it raises.

        A `best_effort` write soon gives up waiting for the lock, and a power cut may lose it.
        """
        if best_effort:
            timeout, begin, end = BEST_EFFORT_TIMEOUT, self.begin_best_effort, self.end_best_effort
        else:
            timeout, begin, end = LOCK_TIMEOUT, [self.begin_write if write else self.begin_read], ()
        with self.explaining_failures(), self._write_lock(timeout) if write else nullcontext():
            connection = self._begin(begin)
            transaction = Transaction(self, connection, write)
            try:
                yield transaction
                if transaction.needs_scrub:
                    self.mark_scrub_due(transaction)
                self._commit(connection, write)
            except BaseException:
                with suppress(self.failure):
                    connection.execute("ROLLBACK")
                raise
            finally:
                for statement in end:
                    connection.execute(statement)
                self._release(connection)
            if transaction.needs_scrub:
                self.scrub()

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        """Turn an error of the driver or the system in the block into `Unavailable`, with advice."""
        try:
            yield
        except (self.failure, OSError) as error:
            raise Unavailable(
                f"the store at {self.location} cannot be used: {cause_of(error)}. {self.advice}, then try again."
            ) from error

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _write_lock(self, timeout: float) -> Iterator[None]:
        """Queue this process's writers. The next is woken at once, where in SQLite's queue it would sleep and retry."""
        if not self._writer.acquire(timeout=timeout):
            raise TimeoutError("other writers have kept it busy")
        try:
            yield
        finally:
            self._writer.release()

    def _begin(self, statements: Sequence[str]) -> Any:
        """Return a connection, from the pool if one is idle, on which these statements have begun a transaction."""
        while True:
            try:
                connection, pooled = self._idle.pop(), True
            except IndexError:
                connection, pooled = self.connect(), False
            try:
                for statement in statements:
                    connection.execute(statement)
                return connection
            except self.failure:
                # A pooled connection may have died while it was idle, as in a restart of the server.
                dead = getattr(connection, "closed", False)
                connection.close()
                if not (pooled and dead):
                    raise

    def _commit(self, connection: Any, write: bool) -> None:
        try:
            connection.execute("COMMIT")
        except self.failure as error:
            if not write or self.saved_nothing(connection, error):
                raise
            # With no address and no cause, so that a server passes the doubt on to its own caller.
            raise Unavailable(f"the database did not confirm that it had saved. {IN_DOUBT} {self.advice}.") from None

    def _release(self, connection: Any) -> None:
        if len(self._idle) < _MAX_IDLE_CONNECTIONS:
            self._idle.append(connection)
        else:
            connection.close()


class Transaction:
    """An open transaction, which runs SQL with `:name` parameters.

    A list stands for the brackets and values after `IN`. Set `needs_scrub` to have deleted text cleared after commit.
    """

    def __init__(self, database: Database, connection: Any, writable: bool) -> None:
        self.database = database
        self.writable = writable
        self.needs_scrub = False
        self.connection = connection

    def execute(self, sql: str, /, **parameters: object) -> Any:
        """Run a statement, and return the driver's cursor."""
        values: list[object] = []

        def bind(found: re.Match[str]) -> str:
            value = parameters[found[1]]
            if isinstance(value, list):
                values.extend(value)
                return f"({self.placeholders(len(value)) or 'NULL'})"
            if isinstance(value, str) and "\0" in value:  # PostgreSQL's text cannot hold one.
                raise Invalid("the input holds a NUL character where none can be. Leave it out.")
            values.append(microseconds(value) if isinstance(value, datetime) else value)
            return self.database.placeholder

        return self.connection.execute(_PARAMETER.sub(bind, sql), values)

    def all(self, sql: str, /, **parameters: object) -> list[Row]:
        rows: list[Row] = self.execute(sql, **parameters).fetchall()
        return rows

    def one(self, sql: str, /, **parameters: object) -> Row | None:
        return next(iter(self.all(sql, **parameters)), None)

    def value(self, sql: str, /, **parameters: object) -> Any:
        """Return the first column of the first row, or None if there is no row."""
        return (self.one(sql, **parameters) or (None,))[0]

    def number(self, sql: str, /, **parameters: object) -> int:
        """Return the first column of the first row as an int: 0 for NULL, or if there is no row."""
        return int(self.value(sql, **parameters) or 0)

    def column(self, sql: str, /, **parameters: object) -> list[Any]:
        return [row[0] for row in self.all(sql, **parameters)]

    def insert(self, table: str, /, returning: str = "id", **values: object) -> int:
        """Insert one row, and return its `returning` column."""
        marks = ", ".join(f":{name}" for name in values)
        sql = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks}) RETURNING {returning}"
        return self.number(sql, **values)

    def update(self, table: str, id: int, /, **values: object) -> None:
        assignments = ", ".join(f"{name} = :{name}" for name in values)
        self.execute(f"UPDATE {table} SET {assignments} WHERE id = :id", id=id, **values)

    def for_each(self, sql: str, rows: Sequence[Row]) -> None:
        """Run a statement with `?` parameters once for each row."""
        if rows:
            self.connection.cursor().executemany(sql.replace("?", self.database.placeholder), rows)

    @contextmanager
    def savepoint(self, *, keep: bool = True) -> Iterator[None]:
        """Roll back the block's changes if it raises or, without `keep`, in any case."""
        self.execute("SAVEPOINT step")
        try:
            yield
        except BaseException as error:
            # The database may have given up the whole transaction, and its own error says more than a second would.
            if not isinstance(error, self.database.failure):
                self._leave_savepoint(keep=False)
            raise
        self._leave_savepoint(keep)

    def placeholders(self, count: int) -> str:
        return ", ".join([self.database.placeholder] * count)

    def _leave_savepoint(self, keep: bool) -> None:
        if not keep:
            self.execute("ROLLBACK TO step")
        self.execute("RELEASE step")


def cause_of(error: Exception) -> str:
    """Return the first line of an error's message, without its full stop."""
    return str(error).strip().partition("\n")[0].rstrip(".")


def microseconds(moment: datetime) -> int:
    """Return a time as it is stored: in microseconds since 1970."""
    return (moment - _EPOCH) // _MICROSECOND


def moment(microseconds: int | None) -> datetime | None:
    return None if microseconds is None else _EPOCH + microseconds * _MICROSECOND


def starts_with(column: str, parameter: str) -> str:
    """Return SQL that the column is a path below the parameter. It is a range, for an index: `0` follows `/`."""
    return f"({column} >= :{parameter} || '/' AND {column} < :{parameter} || '0')"


def id_starts_with(column: str, parameter: str) -> str:
    """Return SQL that a UUID column starts with the parameter. It is a range: `g` follows every character of one."""
    return f"({column} >= :{parameter} AND {column} < :{parameter} || 'g')"
