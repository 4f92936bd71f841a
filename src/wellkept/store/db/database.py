"""Transactions over either database. Writers take one lock up front, so events are numbered in commit order."""

import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from datetime import UTC, datetime, timedelta
from typing import Any, ClassVar, overload

from wellkept.model.errors import Invalid, Unavailable

Row = tuple[Any, ...]

LOCK_TIMEOUT = 60
"""Seconds that a writer waits for its turn."""
CASUAL_TIMEOUT = 0.25
IN_DOUBT = "The change may have been made, so look before you repeat it."
_IDLE_CONNECTIONS = 16
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_PARAMETER = re.compile(r"(?<![:\w]):([a-z]\w*)")


class Database(ABC):
    """A pool of connections, safe to share between threads."""

    mark: ClassVar[str]
    """The driver's placeholder for a value."""
    types: ClassVar[Mapping[str, str]]
    """What the migrations' `{words}` stand for."""
    failure: ClassVar[type[Exception]]
    begin_read: ClassVar[str]
    begin_write: ClassVar[str]
    begin_casual: ClassVar[Sequence[str]]
    end_casual: ClassVar[Sequence[str]] = ()
    list_tables: ClassVar[str]
    erase_notice: ClassVar[str]
    advice: ClassVar[str]
    """What to check after a failure."""

    def __init__(self, location: str) -> None:
        self.location = location
        self._idle: list[Any] = []
        self._turn = threading.Lock()

    @abstractmethod
    def connect(self) -> Any: ...

    @abstractmethod
    def prepare_migration(self) -> None:
        """Get ready for a migration, outside any transaction."""

    @abstractmethod
    def back_up(self, version: int) -> None:
        """Keep a copy of the store as it is at `version`. The caller holds the write lock."""

    @abstractmethod
    def hamming_distance(self, db: "Transaction") -> str | None:
        """SQL for how many of a vector's signs differ from the bit string `:signs`, if the database can tell."""

    @abstractmethod
    def damage(self, db: "Transaction") -> str | None:
        """What is wrong with the database's own files, if it can tell."""

    @abstractmethod
    def scrub(self) -> None:
        """Drop what the database's own files still hold of deleted rows, as far as it allows."""

    @abstractmethod
    def owe_scrub(self, db: "Transaction") -> None:
        """Record, with the deletion itself, that a scrub is due: a kill or a full disk may come between them."""

    @abstractmethod
    def finish_scrub(self) -> None:
        """Scrub, if an earlier one was left undone."""

    @abstractmethod
    def refused(self, connection: Any, error: Exception) -> bool:
        """Whether a COMMIT that failed in this way is certain to have saved nothing."""

    @contextmanager
    def transaction(self, *, write: bool = False, casual: bool = False) -> Iterator["Transaction"]:
        """A `casual` write soon gives up waiting for its turn, and a power cut may lose it."""
        patience = CASUAL_TIMEOUT if casual else LOCK_TIMEOUT
        with self.explaining_failures(), self._my_turn(patience) if write else nullcontext():
            connection = self._begin(self.begin_casual if casual else [self.begin_write if write else self.begin_read])
            transaction = Transaction(self, connection, write)
            try:
                yield transaction
                if transaction.needs_scrub:
                    self.owe_scrub(transaction)
                self._commit(connection, write)
            except BaseException:
                with suppress(self.failure):
                    connection.execute("ROLLBACK")
                raise
            finally:
                for statement in self.end_casual if casual else ():
                    connection.execute(statement)
                self._release(connection)
            if transaction.needs_scrub:
                self.scrub()

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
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
    def _my_turn(self, patience: float) -> Iterator[None]:
        """Threads queue here, where the next is woken at once. In SQLite's own queue each would sleep and retry."""
        if not self._turn.acquire(timeout=patience):
            raise TimeoutError("other writers have kept it busy")
        try:
            yield
        finally:
            self._turn.release()

    def _begin(self, statements: Sequence[str]) -> Any:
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
            if not write or self.refused(connection, error):
                raise
            # With no address and no cause, so that a server passes the doubt on to its own caller.
            raise Unavailable(f"the database did not confirm that it had saved. {IN_DOUBT} {self.advice}.") from None

    def _release(self, connection: Any) -> None:
        if len(self._idle) < _IDLE_CONNECTIONS:
            self._idle.append(connection)
        else:
            connection.close()


class Transaction:
    """Runs SQL with `:name` parameters. A list stands for the brackets and values after `IN`."""

    def __init__(self, database: Database, connection: Any, writable: bool) -> None:
        self.database = database
        self.writable = writable
        self.needs_scrub = False
        self.connection = connection

    def execute(self, sql: str, /, **parameters: object) -> Any:
        values: list[object] = []

        def bind(found: re.Match[str]) -> str:
            value = parameters[found[1]]
            if isinstance(value, list):
                values.extend(value)
                return f"({self._marks(len(value)) or 'NULL'})"
            if isinstance(value, str) and "\0" in value:  # PostgreSQL's text cannot hold one.
                raise Invalid("the input holds a NUL character where none can be. Leave it out.")
            values.append(microseconds(value) if isinstance(value, datetime) else value)
            return self.database.mark

        return self.connection.execute(_PARAMETER.sub(bind, sql), values)

    def all(self, sql: str, /, **parameters: object) -> list[Row]:
        rows: list[Row] = self.execute(sql, **parameters).fetchall()
        return rows

    def one(self, sql: str, /, **parameters: object) -> Row | None:
        return next(iter(self.all(sql, **parameters)), None)

    def value(self, sql: str, /, **parameters: object) -> Any:
        return (self.one(sql, **parameters) or (None,))[0]

    def column(self, sql: str, /, **parameters: object) -> list[Any]:
        return [row[0] for row in self.all(sql, **parameters)]

    def insert(self, table: str, /, returning: str = "id", **values: object) -> int:
        marks = ", ".join(f":{name}" for name in values)
        sql = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks}) RETURNING {returning}"
        return int(self.value(sql, **values))

    def update(self, table: str, id: int, /, **values: object) -> None:
        assignments = ", ".join(f"{name} = :{name}" for name in values)
        self.execute(f"UPDATE {table} SET {assignments} WHERE id = :id", id=id, **values)

    def for_each(self, sql: str, rows: Sequence[Row]) -> None:
        """Run a statement with `?` parameters once for each row."""
        if rows:
            self.connection.cursor().executemany(sql.replace("?", self.database.mark), rows)

    @contextmanager
    def savepoint(self, *, keep: bool = True) -> Iterator[None]:
        """Take back the block's changes if it fails, or always unless `keep`."""
        self.execute("SAVEPOINT step")
        try:
            yield
        except BaseException as error:
            # The database may have given up the whole transaction, and its own error says more than a second would.
            if not isinstance(error, self.database.failure):
                self._leave_savepoint(keep=False)
            raise
        self._leave_savepoint(keep)

    def _leave_savepoint(self, keep: bool) -> None:
        if not keep:
            self.execute("ROLLBACK TO step")
        self.execute("RELEASE step")

    def _marks(self, count: int) -> str:
        return ", ".join([self.database.mark] * count)


def cause_of(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")


def microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1)


@overload
def moment(microseconds: int) -> datetime: ...
@overload
def moment(microseconds: None) -> None: ...
def moment(microseconds: int | None) -> datetime | None:
    return None if microseconds is None else _EPOCH + timedelta(microseconds=microseconds)


def starts_with(column: str, parameter: str) -> str:
    """A condition that an index can serve: the column's first segments are the parameter's. `0` follows `/`."""
    return f"({column} >= :{parameter} || '/' AND {column} < :{parameter} || '0')"


def has_id(column: str, parameter: str) -> str:
    """A condition that a UUID starts with the parameter. `g` follows every character of one."""
    return f"({column} >= :{parameter} AND {column} < :{parameter} || 'g')"
