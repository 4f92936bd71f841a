"""One space among a million notes, against the same space alone: python -m benchmarks.scale POSTGRESQL-ADDRESS

It makes two schemas and drops them again, and needs a superuser and about 5 GB. One space is written and indexed
through the API. The crowd is that space copied in SQL, vectors included, with the copies' rows interleaved.
"""

import argparse
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median
from urllib.parse import quote
from uuid import uuid4

import psycopg

import wellkept
from benchmarks import locomo

CALLS = 100
_NUMBERED = {"id", "note_id", "passage_id", "run_id", "seq", "published", "touched"}
_COPIED = {
    "spaces": "name = 'team'",
    **dict.fromkeys(["runs", "events"], "space = 'team'"),
    **dict.fromkeys(["notes", "revisions", "folders", "passages", "postings", "vectors"], "TRUE"),
}


@contextmanager
def schema(admin: psycopg.Connection, address: str) -> Iterator[tuple[str, wellkept.Store]]:
    name = f"scale_{uuid4().hex[:8]}"
    admin.execute(f"CREATE SCHEMA {name}")
    try:
        with wellkept.open(
            f"{address}{'&' if '?' in address else '?'}options={quote(f'-csearch_path={name}')}"
        ) as store:
            yield name, store
    finally:
        admin.execute(f"DROP SCHEMA {name} CASCADE")


def copied(table: str, column: str, copies: int) -> str:
    """SQL for a column's value in the copy numbered `k`."""
    if column in _NUMBERED or column == "space_id":
        return f"{column} * {copies} + k"
    if column in ("uuid", "note"):
        return f"md5({column} || k)::uuid::text"
    return f"{column} || '-' || k" if column == "space" or (table, column) == ("spaces", "name") else column


def multiply(admin: psycopg.Connection, source: str, target: str, copies: int) -> None:
    admin.execute("SET session_replication_role = replica")  # Skips the checks of foreign keys.
    for table, condition in _COPIED.items():
        found = admin.execute(
            """SELECT column_name, is_identity = 'YES' FROM information_schema.columns
            WHERE table_schema = %s AND table_name = %s AND is_generated = 'NEVER'""",
            [source, table],
        ).fetchall()
        names = [name for name, _ in found]
        values = ", ".join(copied(table, name, copies) for name in names)
        admin.execute(
            f"""INSERT INTO {target}.{table} ({", ".join(names)}) SELECT {values}
            FROM (SELECT *, generate_series(0, {copies - 1}) AS k FROM {source}.{table} WHERE {condition}) copies"""
        )
        for name in [name for name, is_identity in found if is_identity]:
            last = f"(SELECT max({name}) FROM {target}.{table})"
            admin.execute(f"SELECT setval(pg_get_serial_sequence('{target}.{table}', '{name}'), {last})")
        for each in (source, target):
            admin.execute(f"VACUUM ANALYZE {each}.{table}")
    admin.execute(f"INSERT INTO {target}.models SELECT * FROM {source}.models")
    admin.execute("CHECKPOINT")


def compare(name: str, pair: list[wellkept.Memory], call: Callable[[wellkept.Memory, int], object]) -> None:
    """The two take turns, so that whatever else the machine does falls on both."""
    seconds: list[list[float]] = [[], []]
    for number in range(CALLS):
        for times, memory in list(zip(seconds, pair, strict=True))[:: 1 if number % 2 else -1]:
            started = time.perf_counter()
            call(memory, number)
            times.append(time.perf_counter() - started)
    alone, crowded = (1000 * median(times) for times in seconds)
    print(f"{name}: {alone:.1f} ms alone, {crowded:.1f} ms in the crowd, {crowded / alone:.2f} times", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address")
    parser.add_argument("--spaces", type=int, default=1000)
    parser.add_argument("--notes", type=int, default=1000, help="in each space")
    options = parser.parse_args()
    conversations = locomo.load()
    sentences = [it for each in conversations for turn in each.turns for it in re.split(r"(?<=[.!?]) ", turn.text)]
    texts = [it for it in dict.fromkeys(sentences) if len(it.split()) >= 10]
    questions = [it.text for each in conversations for it in each.questions]
    with (
        psycopg.connect(options.address, autocommit=True) as admin,
        schema(admin, options.address) as (source, alone),
        schema(admin, options.address) as (target, crowd),
    ):
        memory = alone.space("team", create=True)
        for start in range(0, options.notes, 10):
            with memory.batch() as batch:
                for text in texts[start : min(start + 10, options.notes)]:
                    batch.remember(text)
        model = memory.index().model
        multiply(admin, source, target, options.spaces)
        ((notes, size),) = admin.execute(
            f"""SELECT (SELECT count(*) FROM {target}.notes), sum(pg_total_relation_size(oid)) FROM pg_class
            WHERE relkind = 'r' AND relnamespace = '{target}'::regnamespace"""
        )
        print(f"{notes:,} notes in {options.spaces:,} spaces take {size / 10**9:.1f} GB. Model: {model}", flush=True)
        pair = [memory, crowd.space(f"team-{options.spaces // 2}")]
        answers = [[hit.path for hit in it.search(questions[0])] for it in pair]
        assert answers[0] == answers[1], "the copy does not answer as the original does"
        compare("brief", pair, lambda it, _: it.brief())
        compare("search", pair, lambda it, number: it.search(questions[number]))
        compare("write", pair, lambda it, number: it.remember(texts[options.notes + number]))


if __name__ == "__main__":
    main()
