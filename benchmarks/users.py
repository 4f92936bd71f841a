"""One user among 100,000, against the same user alone: python -m benchmarks.users [POSTGRESQL-ADDRESS]

One user's 20 notes are written and indexed through the API, each in a run of its own, and the crowd is copies of that
user, made in SQL. It needs about 5 GB, and on PostgreSQL a superuser.
"""

import argparse
import re
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import wellkept
from benchmarks import locomo
from wellkept.api.wrapper import client_of
from wellkept.model import names

NOTES, CALLS, STRIDE = 20, 100, 100
_NUMBERED = {"id", "space_id", "note_id", "passage_id", "run_id", "seq", "published", "touched"}
_COPIED = {
    "spaces": "id = {id}",
    **dict.fromkeys(["runs", "events"], "space = '{name}'"),
    **dict.fromkeys(["users", "notes", "revisions", "folders", "passages", "postings", "vectors"], "space_id = {id}"),
}


def copied(table: str, column: str) -> str:
    """SQL for a column's value in the copy `c`."""
    if column in _NUMBERED:
        return f"t.{column} + c.k * {STRIDE}"
    if column in ("uuid", "note"):
        return (
            f"substr(t.{column}, 1, 2) || substr(c.name, 7, 6) || substr(t.{column}, 9, 16) || substr(c.name, 13, 12)"
        )
    if column == "space" or (table, column) == ("spaces", "name"):
        return "c.name"
    return "c.user_id" if column == "external_id" else f"t.{column}"


def multiply(db: Any, users: int, *, postgres: bool) -> None:
    db.execute("SET session_replication_role = replica" if postgres else "PRAGMA journal_mode = OFF")
    db.execute("SET work_mem = '256MB'" if postgres else "PRAGMA cache_size = -1000000")
    db.execute("CREATE TEMP TABLE copies (k BIGINT, name TEXT, user_id TEXT)")
    rows = (f"({k}, '{names.user_space('shop', f'user-{k}')}', 'user-{k}')" for k in range(1, users))
    db.execute(f"INSERT INTO copies VALUES {', '.join(rows)}")
    id, name = db.execute("SELECT id, name FROM spaces WHERE kind = 'user'").fetchone()
    for table, condition in _COPIED.items():
        db.execute(f"CREATE TEMP TABLE t AS SELECT * FROM {table} WHERE {condition.format(id=id, name=name)}")
        columns = [it[0] for it in db.execute("SELECT * FROM t LIMIT 0").description]
        values = ", ".join(copied(table, it) for it in columns)
        db.execute(f"INSERT INTO {table} ({', '.join(columns)}) SELECT {values} FROM copies c CROSS JOIN t")
        db.execute("DROP TABLE t")
        for serial in {"id", "seq"}.intersection(columns) if postgres else ():
            db.execute(f"SELECT setval(pg_get_serial_sequence('{table}', '{serial}'), max({serial})) FROM {table}")
    db.commit()
    db.execute("ANALYZE" if postgres else "PRAGMA journal_mode = WAL")
    db.commit()


@contextmanager
def application(address: str | None, texts: list[str], users: int) -> Iterator[wellkept.Memory]:
    with ExitStack() as stack:
        if address:
            import psycopg

            from benchmarks.scale import schema

            _, store = stack.enter_context(
                schema(stack.enter_context(psycopg.connect(address, autocommit=True)), address)
            )
            place = client_of(store).backend.location
        else:
            place = stack.enter_context(tempfile.TemporaryDirectory())
        with wellkept.open(place) as store:
            shop = store.space("shop", create=True)
            for number, text in enumerate(texts[: 2 * NOTES]):
                (shop if number < NOTES else shop.user("user-0")).remember(text)
            shop.index()
        if users > 1:
            with closing(psycopg.connect(place) if address else sqlite3.connect(Path(place, "wellkept.db"))) as db:
                multiply(db, users, postgres=bool(address))
        yield stack.enter_context(wellkept.open(place)).space("shop")


def compare(title: str, *calls: Callable[[int], object]) -> None:
    """The two take turns, so that whatever else the machine does falls on both."""
    seconds: list[list[float]] = [[], []]
    for number in range(CALLS):
        for times, call in list(zip(seconds, calls, strict=True))[:: 1 if number % 2 else -1]:
            started = time.perf_counter()
            call(number)
            times.append(time.perf_counter() - started)
    first, second = (1000 * median(times) for times in seconds)
    print(f"{title}: {second:.1f} ms against {first:.1f} ms, {second / first:.2f} times", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", nargs="?")
    parser.add_argument("--users", type=int, default=100_000)
    options = parser.parse_args()
    conversations = locomo.load()
    sentences = [it for each in conversations for turn in each.turns for it in re.split(r"(?<=[.!?]) ", turn.text)]
    texts = [it for it in dict.fromkeys(sentences) if 8 <= len(it.split()) <= 12]
    asked, new = [it.text for it in conversations[0].questions], texts[2 * NOTES :]
    with application(options.address, texts, 1) as alone, application(options.address, texts, options.users) as crowd:
        one, middle = alone.user("user-0"), crowd.user(f"user-{options.users // 2}")
        assert [it.snippet for it in one.context(asked[0]).items] == [
            it.snippet for it in middle.context(asked[0]).items
        ]

        def some(number: int) -> wellkept.Memory:
            return crowd.user(f"user-{number * options.users // CALLS}")

        compare("context", lambda n: one.context(asked[n]), lambda n: middle.context(asked[n]))
        compare("context, another user each time", lambda n: one.context(asked[n]), lambda n: some(n).context(asked[n]))
        compare(
            "a new user's first write",
            lambda n: some(n).remember(new[n]),
            lambda n: crowd.user(str(n)).remember(new[n]),
        )
        compare("a write to the application", lambda n: alone.remember(new[n]), lambda n: crowd.remember(new[n]))
        started = time.perf_counter()
        assert crowd.forget_user("user-1").notes >= NOTES
        print(f"forget_user: {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    main()
