"""The past and a note's history cost what their answers cost."""

import tracemalloc
from contextlib import suppress
from datetime import timedelta
from random import Random
from unittest.mock import patch

import pytest

from wellkept.model.errors import Conflict, Invalid, NotFound
from wellkept.model.times import now
from wellkept.store.db.database import Transaction

pytestmark = pytest.mark.stores("sqlite", "postgres")


def rows_read(call):
    real, counts = Transaction.all, []

    def counting(db, sql, **parameters):
        counts.append(len(rows := real(db, sql, **parameters)))
        return rows

    with patch.object(Transaction, "all", counting):
        call()
    return sum(counts)


def test_reading_the_past_reads_no_more_rows_in_a_larger_space(memory):
    def grow(start):
        with memory.batch() as batch:
            for number in range(start, start + 120):
                batch.write(f"n{number}", f"Part {number}. " * 20)
        return now().isoformat()

    def costs(then):
        calls = [lambda: memory.read("n1", as_of=then), lambda: memory.list(as_of=then, limit=5)]
        return [rows_read(it) for it in (*calls, lambda: memory.brief(as_of=then))]

    few, then = costs(grow(0)), grow(1000)
    grow(2000)
    assert costs(then) == few


def test_the_past_is_what_the_present_was_whatever_happens_later(memory):
    random, names, seen = Random(17), ["a", "b", "ops/c", "ops/d", "soul/e.md", "kv/f"], []

    def answers(**when):
        lists = [memory.list(it, **when) for it in (None, "ops")] + [memory.list(ref="file:app.py", **when)]
        first = memory.list(limit=2, **when)
        rest = first.next_cursor and memory.list(cursor=first.next_cursor, **when)
        notes = [memory.read(name, **when).body for it in lists[0] for name in (it.path, it.id)]
        return lists, first, rest, notes, memory.brief(**when).text

    for number in range(70):
        name, text = (
            random.choice(names),
            random.choice(["Never use {}.", "Read {} in app.py.", "Part {}. " + "so " * 40]),
        )
        steps = [
            lambda: memory.write(name, text.format(f"x{number}y"), pinned=random.random() < 0.3),  # noqa: B023
            lambda: memory.write(name, memory.read(name).body),  # noqa: B023
            lambda: memory.move(name, random.choice(names)),  # noqa: B023
            lambda: memory.delete(name),  # noqa: B023
        ]
        with suppress(NotFound, Conflict, Invalid), patch("wellkept.memory.notes.clashing.update", return_value=False):
            random.choices(steps, [4, 2, 2, 1])[0]()
        seen.append((now().isoformat(), answers()))
    for moment, then in seen:
        assert answers(as_of=moment) == then


def test_a_slow_write_in_another_space_does_not_bring_later_ones_into_the_past(store, memory):
    memory.write("port", "The admin port is 81.")
    then = now()
    memory.write("port", "The admin port is 82.")
    with patch("wellkept.store.events.now", lambda: then - timedelta(microseconds=1)):
        store.space("@me").remember("Begun before, and numbered after.")
    assert [it.revision for it in memory.list(as_of=then.isoformat())] == [1, 1]


def test_history_holds_few_texts_at_a_time(memory):
    with memory.batch() as batch:
        batch.write("kv/log.md", "A line of the log.\n" * 10_000)
        for number in range(100):
            batch.append("kv/log.md", f"Step {number}.\n")
    tracemalloc.start()
    try:
        versions = memory.history("kv/log.md", limit=99)
        assert tracemalloc.get_traced_memory()[1] < 20 * 190_000
    finally:
        tracemalloc.stop()
    assert [it.diff.splitlines()[-1] for it in versions] == [f"+Step {it}." for it in range(99, 0, -1)]


@pytest.mark.stores("sqlite")
def test_the_command_previews_an_undo_with_so_many_conflicts_and_counts_the_rest(memory, quick):
    for text in ("First.", "Second."):
        with memory.batch() as batch:
            for number in range(103):
                batch.write(f"kv/{number}", text)
    shown = quick.text("undo", memory.activity()[1].run, "--dry-run", "--space", "shop")
    assert (shown.count("has changed"), "and 3 more" in shown, "103 conflict" in shown) == (100, True, True)
