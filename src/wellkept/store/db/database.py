"""Transactions over either database. A writer takes its locks up front, so what it reads under them stays true."""

# ruff: noqa: B027  (An empty method is a step that not every database needs.)

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from itertools import count
from typing import Any, ClassVar, NamedTuple

from wellkept.model.errors import Unavailable
from wellkept.store.db import locks as _locks
from wellkept.store.db.locks import LOCK_TIMEOUT as LOCK_TIMEOUT, STORE, Queues
from wellkept.store.db.statements import microseconds as microseconds, moment as moment
from wellkept.store.db.turns import Turns

Row = tuple[Any, ...]

IN_DOUBT = "The change may have been made, so look before you repeat it."
REHEARSALS_EACH = 6
_CHANGES = ("INSERT", "UPDATE", "DELETE")


class WouldWrite(Exception):
    """A transaction that only reads came to a statement that writes."""


class Retry(Exception):
    """The transaction must be run again, once `first` has been called outside it."""

    def __init__(self, first: Callable[[], object] = lambda: None) -> None:
        self.first = first


class Collision(Retry):
    """A writer under other locks got to the same rows first."""


class Table(NamedTuple):
    name: str
    columns: tuple[str, ...]
    serial: str | None
    """The column that the database numbers."""


class Database(ABC):
    """A pool of connections, safe to share between threads."""

    side_by_side: ClassVar[bool]
    """Whether writers with different locks run at the same time. If not, each has the lock of the whole store."""
    types: ClassVar[Mapping[str, str]]
    """What `{words}` stand for in migrations, and in the few queries that differ."""
    failure: ClassVar[type[Exception]]
    """The base class of the driver's errors."""
    collisions: ClassVar[tuple[type[Exception], ...]] = ()
    """The errors that a writer under other locks can cause."""
    list_tables: ClassVar[str]
    erase_notice: ClassVar[str]
    advice: ClassVar[str]
    """What to check after a failure."""

    def __init__(self, location: str) -> None:
        self.location = location
        self._queues, self._turns = Queues(), Turns()
        self._rehearsals = count()

    @abstractmethod
    def connect(self) -> Any:
        """Return a new connection, which is in no pool."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def begin_read(self, *, as_writer: bool) -> AbstractContextManager[Any]:
        """Lend a connection, of the readers' or the writers', on which a transaction with one snapshot has begun."""

    @abstractmethod
    def begin_write(self, locks: set[str], until: float, *, background: bool) -> AbstractContextManager[Any]:
        """Lend a connection whose transaction has these locks, or raise `Busy` at the time `until`."""

    @abstractmethod
    def holds_up_others(self, db: "Transaction") -> bool:
        """Whether a writer in another process is waiting for this transaction."""

    @abstractmethod
    def send(self, db: "Transaction", sql: str, parameters: Mapping[str, object]) -> Any: ...

    def fetch(self, db: "Transaction", sql: str, parameters: Mapping[str, object]) -> list[Row]:
        rows: list[Row] = self.send(db, sql, parameters).fetchall()
        return rows

    @abstractmethod
    def run_for_each(self, db: "Transaction", sql: str, rows: Sequence[Row]) -> None: ...

    @abstractmethod
    def insert_rows(self, db: "Transaction", table: str, columns: Sequence[str], rows: Sequence[Row]) -> None: ...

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

    def sending(self, db: "Transaction") -> AbstractContextManager[object]:
        """Return the context in which a transaction's statements are sent."""
        return nullcontext()

    def commit(self, db: "Transaction") -> None:
        db.connection.execute("COMMIT")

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
    def transaction(
        self,
        *,
        write: bool = False,
        locks: Iterable[str] = (STORE,),
        background: bool = False,
        bulk: bool = False,
        rehearsing: str | None = None,
    ) -> Iterator["Transaction"]:
        """Yield a transaction that commits when the block ends, and rolls back if it raises.

        One that may `write` first takes its `locks`. A power cut may lose a `background` one, and nobody gives way to
        it. Only one `bulk` write at a time joins the queue for a lock, so that small ones get in between. A read for
        someone who is `rehearsing` a write takes nothing from other readers, and they have only a few at a time.
        """
        with self.explaining_failures():
            with ExitStack() as stack:
                db = self._lock(stack, set(locks), background, bulk) if write else self._snapshot(stack, rehearsing)
                try:
                    with self._turns.turn(first=write), self.sending(db):
                        yield db
                        if db.needs_scrub:
                            self.mark_scrub_due(db)
                    self._commit(db)
                except BaseException as error:
                    with suppress(self.failure):  # PostgreSQL's driver forgets its prepared statements at a ROLLBACK.
                        db.connection.execute("ROLLBACK" if write else "COMMIT")
                    if isinstance(error, self.collisions) and write and STORE not in db.locks:
                        raise Collision from error
                    raise
            if db.needs_scrub:
                self.scrub()

    def is_awaited(self, db: "Transaction") -> bool:
        """Whether another writer, in this process or any other, is waiting for a transaction to end."""
        queues = None if STORE in db.locks else [*db.locks, *map(_bulk_lane, db.locks)]
        return self._queues.have_waiting(queues) or self.holds_up_others(db)

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        """Turn an error of the driver or the system in the block into `Unavailable`, with advice."""
        try:
            yield
        except (self.failure, OSError) as error:
            raise Unavailable(
                f"the store at {self.location} cannot be used: {cause_of(error)}. {self.advice}, then try again."
            ) from error

    def _snapshot(self, stack: ExitStack, rehearsing: str | None) -> "Transaction":
        if rehearsing:
            lane = f"rehearsal {next(self._rehearsals) % REHEARSALS_EACH} {rehearsing}"
            stack.enter_context(self._queues.turn(lane, _locks.deadline(), urgent=False))
        connection = stack.enter_context(self.begin_read(as_writer=bool(rehearsing)))
        return Transaction(self, connection, writable=False, locks=set())

    def _lock(self, stack: ExitStack, locks: set[str], background: bool, bulk: bool) -> "Transaction":
        """Queue behind this process's other writers, and then begin. Names are taken in order, so none can deadlock."""
        locks, until = locks if self.side_by_side and STORE not in locks else {STORE}, _locks.deadline()
        for name in [*map(_bulk_lane, sorted(locks) if bulk else ()), *sorted(locks)]:
            stack.enter_context(self._queues.turn(name, until, urgent=not background))
        connection = stack.enter_context(self.begin_write(locks, until, background=background))
        return Transaction(self, connection, writable=True, locks=locks)

    def _commit(self, db: "Transaction") -> None:
        try:
            self.commit(db)
        except self.failure as error:
            if not db.writable or self.saved_nothing(db.connection, error):
                raise
            # With no address and no cause, so that a server passes the doubt on to its own caller.
            raise Unavailable(f"the database did not confirm that it had saved. {IN_DOUBT} {self.advice}.") from None


class Transaction:
    """An open transaction, which runs SQL with `:name` parameters.

    A list stands for the brackets and values after `IN`. Set `needs_scrub` to have deleted text cleared after commit.
    """

    def __init__(self, database: Database, connection: Any, *, writable: bool, locks: set[str]) -> None:
        self.database = database
        self.connection = connection
        self.writable = writable
        self.locks = locks
        """Those that it has, and any that `lock` has found it to need."""
        self.events: list[int] = []
        """The numbers of the events that it has added."""
        self.needs_scrub = False
        self.began = time.monotonic()

    def lock(self, name: str) -> None:
        """Make sure of a lock. A writer that lacks it must `Retry`, since what it has read may be out of date."""
        if name not in self.locks and STORE not in self.locks:
            self.locks.add(name)
            if self.writable:
                raise Retry

    def will_write(self) -> None:
        """Raise `WouldWrite` unless this transaction may."""
        if not self.writable:
            raise WouldWrite

    def execute(self, sql: str, /, **parameters: object) -> Any:
        """Send a statement, and return the driver's cursor. It may not have run until rows are fetched."""
        if sql.startswith(_CHANGES):
            self.will_write()
        return self.database.send(self, sql, parameters)

    def all(self, sql: str, /, **parameters: object) -> list[Row]:
        if sql.startswith(_CHANGES):
            self.will_write()
        return self.database.fetch(self, sql, parameters)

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
        return self.number(f"{_insert(table, values)} RETURNING {returning}", **values)

    def add(self, table: str, /, **values: object) -> None:
        """Insert one row, without waiting for an answer."""
        self.execute(_insert(table, values), **values)

    def add_all(self, table: str, columns: str, rows: Sequence[Row]) -> None:
        """Insert rows of numbers and text, in order. `columns` has their names with spaces between."""
        if rows:
            self.will_write()
            self.database.insert_rows(self, table, columns.split(), rows)

    def update(self, table: str, id: int, /, **values: object) -> None:
        assignments = ", ".join(f"{name} = :{name}" for name in values)
        self.execute(f"UPDATE {table} SET {assignments} WHERE id = :id", id=id, **values)

    def for_each(self, sql: str, rows: Sequence[Row]) -> None:
        """Run a statement with `?` parameters once for each row."""
        if rows:
            self.will_write()
            self.database.run_for_each(self, sql, rows)

    @contextmanager
    def savepoint(self, *, keep: bool = True) -> Iterator[None]:
        """Roll back the block's changes if it raises or, without `keep`, in any case."""
        if not self.writable:
            yield
            return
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


def cause_of(error: Exception) -> str:
    """Return the first line of an error's message, without its full stop."""
    return str(error).strip().partition("\n")[0].rstrip(".")


def starts_with(column: str, parameter: str) -> str:
    """Return SQL that the column is a path below the parameter. It is a range, for an index: `0` follows `/`."""
    return f"({column} >= :{parameter} || '/' AND {column} < :{parameter} || '0')"


def id_starts_with(column: str, parameter: str) -> str:
    """Return SQL that a UUID column starts with the parameter. It is a range: `g` follows every character of one."""
    return f"({column} >= :{parameter} AND {column} < :{parameter} || 'g')"


def _insert(table: str, columns: Iterable[str]) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES (:{', :'.join(columns)})"


def _bulk_lane(lock: str) -> str:
    return f"bulk {lock}"
