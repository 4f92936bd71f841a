"""Copying a whole store between databases. It names no table, so a new migration needs no change here."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from typing import NamedTuple, Protocol, cast

from wellkept.store.db.database import Row, Transaction

_ROWS_PER_REPORT = 2000


class Table(NamedTuple):
    name: str
    columns: tuple[str, ...]
    serial: str | None
    """The column that the database numbers."""


class Dialect(Protocol):
    def read_rows(self, db: Transaction, table: Table) -> Generator[Row]:
        """Every row, with only a few in memory at a time."""

    def load_rows(self, db: Transaction, table: Table, rows: Iterable[Row]) -> None:
        """Add rows, of which an earlier one may refer to a later one."""

    def last_id(self, db: Transaction, table: Table) -> int:
        """The highest id that was ever given out, even if its row is gone."""

    def set_last_id(self, db: Transaction, table: Table, id: int) -> None: ...


def copy(
    source: Transaction, target: Transaction, tables: Sequence[Table], progress: Callable[[int, int], object] | None
) -> None:
    """Replace the target's rows with the source's. A table must come after those that it refers to."""
    reader, writer = cast(Dialect, source.database), cast(Dialect, target.database)
    done, total = 0, sum(count(source, table.name) for table in tables) if progress else 0

    def rows_of(table: Table) -> Generator[Row]:
        nonlocal done
        # Otherwise a failure to read would be laid at the target's door.
        with source.database.explaining_failures(), closing(reader.read_rows(source, table)) as rows:
            for row in rows:
                if progress and done % _ROWS_PER_REPORT == 0:
                    progress(done, total)
                done += 1
                yield row

    for table in reversed(tables):
        target.execute(f"DELETE FROM {table.name}")
    for table in tables:
        with closing(rows_of(table)) as rows:
            writer.load_rows(target, table, rows)
    # Last, because PostgreSQL does not roll a counter back.
    for table in tables:
        if table.serial and (last := max(reader.last_id(source, table), writer.last_id(target, table))):
            writer.set_last_id(target, table, last)


def count(db: Transaction, table: str) -> int:
    return int(db.value(f"SELECT count(*) FROM {table}"))
