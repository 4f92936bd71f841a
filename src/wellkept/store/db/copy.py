"""Copying a whole store between databases. It names no table, so a new migration needs no change here."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing

from wellkept.store.db.database import Row, Table, Transaction

_ROWS_PER_REPORT = 2000


def copy(
    source: Transaction, target: Transaction, tables: Sequence[Table], progress: Callable[[int, int], object] | None
) -> None:
    """Replace the target's rows with the source's, calling `progress` with the rows done and the total.

    A table must come after those that it refers to.
    """
    reader, writer = source.database, target.database
    total = sum(count(source, table.name) for table in tables) if progress else 0
    done = 0

    def rows_of(table: Table) -> Generator[Row]:
        nonlocal done
        # Otherwise a failure to read would be reported as the target's.
        with reader.explaining_failures(), closing(reader.read_rows(source, table)) as rows:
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
    return db.number(f"SELECT count(*) FROM {table}")
