"""On PostgreSQL, writers in different top-level spaces run at once, and nothing that one lock gave is lost."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime

import psycopg
import pytest

import wellkept
from tests.pausing import HERE, paused
from tests.servers import eventually
from wellkept.memory.history.feed import changes
from wellkept.memory.history.runs import end_run, start_run
from wellkept.store.db import locks

pytestmark = pytest.mark.stores("postgres")


@pytest.fixture
def other(location, memory):
    """The store as another node has it, with the spaces `depot` and `shop/bakery` too."""
    with wellkept.open(location) as store:
        for name in ("depot", "shop/bakery"):
            store.space(name, create=True)
        yield store


def follow(store, cursor):
    return store.space("/")._client.call(changes, cursor)


def someone_waits(location):
    with psycopg.connect(location) as watcher:
        return watcher.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone()


@pytest.mark.parametrize("node", ["same", "other"])
def test_a_write_waits_only_for_its_own_top_level_space(store, memory, other, node):
    there = store if node == "same" else other
    depot = there.space("depot")
    with paused(lambda: memory.write("plan", HERE)):
        with locks.waiting_at_most(20):
            with depot.run(agent="scout") as run:
                run.remember("The dock opens at six.")
                run.remember("Likes short answers.", to="person")
            depot.log("talk", [{"id": 1, "text": "Hello."}])
            depot.configure({"review": True})
            there.space("yard", create=True)
        for blocked in (
            lambda: there.space("shop/bakery").write("oven", "Gas."),
            lambda: depot.add_member("al", "reader"),
        ):
            with locks.waiting_at_most(0), pytest.raises(wellkept.Unavailable, match="busy"):
                blocked()
    assert memory.read("plan").body == HERE


def test_a_change_of_roles_that_waits_holds_up_no_other_team(memory, other, location):
    with ThreadPoolExecutor(1) as pool:
        with paused(lambda: memory.write("plan", HERE)):
            adding = pool.submit(other.space("depot").add_member, "ines", "reader")
            eventually(lambda: someone_waits(location))
            with locks.waiting_at_most(30):
                assert other.space("depot").write("dock", "Opens at six.").status == "live"
            assert not adding.done()
        assert adding.result().name == "ines"


def test_a_writer_that_is_overtaken_comes_later_in_the_feed_and_all_that_names_its_events_follows(store, memory, other):
    memory.configure({"review": True})
    with memory.run(agent="scout") as run:
        run.write("first", "The van is blue.")
        run.write("second", HERE)
    cursor = follow(other, None).cursor
    with paused(lambda: memory.confirm(["first", "second"])):
        other.space("depot").write("dock", "Opens at six.")
        early, between = follow(other, cursor), datetime.now(UTC).isoformat()
    late = follow(other, early.cursor)
    assert [(it.space, it.action) for it in early.items] == [("depot", "create")]
    assert [(it.space, it.action) for it in late.items] == [("shop", "confirm")] * 2
    assert follow(other, cursor).items == (*early.items, *late.items)
    assert early.items[0].at <= late.items[0].at
    assert [it.path for it in memory.list()] == ["knowledge/second.md", "knowledge/first.md"]
    assert len(other.space("depot").list(as_of=between)) == 1
    assert store.verify().items == ()
    with store._client.backend.database.transaction() as db:
        numbers = [it.seq for it in late.items]
        assert db.column("SELECT event FROM decisions ORDER BY event") == numbers
        assert db.column("SELECT touched FROM notes ORDER BY touched")[1:] == numbers


def test_caps_and_revisions_are_exact_in_a_space_that_is_written_from_many(store, location):
    homes = [f"team-{n}" for n in range(6)]
    with ExitStack() as stack:
        memories = [stack.enter_context(wellkept.open(location)).space(it, create=True) for it in homes]
        (mine := store.space("@me")).configure({"max_notes": 10})
        mine.write("kv/turn.md", "Nobody's.")

        def race(memory):
            outcomes = []
            for attempt in [
                lambda: memory.write("@me:kv/turn.md", f"Taken from {id(memory)}.", if_revision=1),
                *[lambda n=n: memory.remember(f"Fact {n} of {id(memory)}.", to="person") for n in range(4)],
            ]:
                try:
                    outcomes.append(attempt().status)
                except (wellkept.Conflict, wellkept.Full) as error:
                    outcomes.append(error.code)
            return outcomes

        with ThreadPoolExecutor(len(homes)) as pool:
            found = list(pool.map(race, memories))
    assert sorted(it[0] for it in found) == ["conflict"] * 5 + ["live"]
    assert sorted(it for each in found for it in each[1:]) == ["full"] * 14 + ["live"] * 10
    assert store.verify().items == ()


def test_two_teams_that_bring_the_same_new_agent_and_run_at_once_share_them(store, memory, other, location):
    def write(there, space, text):
        client = there.space(space)._client.with_caller(agent="newcomer", run="one conversation")
        return wellkept.Memory(client).write("plan", text)

    with ThreadPoolExecutor(1) as pool, paused(lambda: write(store, "shop", HERE)) as first:
        second = pool.submit(write, other, "depot", "Opens at six.")
        eventually(lambda: someone_waits(location))
    assert first.result().run == second.result().run


def test_a_writer_that_finds_it_needs_another_space_starts_again_with_both(store, memory, other):
    with memory.run() as run:
        run.write("plan", "One.")
        run.remember("Likes short answers.", to="person")
    undone = memory.undo(memory.activity()[0].run)
    assert sorted((it.space[0], it.status) for it in undone.items) == [("@", "deleted"), ("s", "deleted")]
    assert store.verify().items == ()


def test_ending_a_run_waits_for_its_write_that_is_under_way(memory, other, location):
    run = memory._client.call(start_run).run
    here, there = (it._client.with_caller(run=run) for it in (memory, other.space("shop")))
    with ThreadPoolExecutor(1) as pool, paused(lambda: wellkept.Memory(here).write("plan", HERE)):
        ending = pool.submit(there.call, end_run)
        eventually(lambda: someone_waits(location))
        assert not ending.done()
    assert [it.status for it in memory.undo(run).items] == ["deleted"]


def test_background_work_neither_waits_for_a_writers_rows_nor_makes_it_give_way(store, memory, other):
    ours, theirs = (it._client.backend.database for it in (store, other))

    def in_background(lock, sql):
        with locks.waiting_at_most(1.5), theirs.transaction(write=True, locks=[lock], background=True) as db:
            db.all(sql)

    touch = "UPDATE spaces SET passages = passages WHERE name = 'shop' RETURNING id"
    with ThreadPoolExecutor(2) as pool, ours.transaction(write=True, locks=["shop"]) as db:
        db.all(touch)
        trying = [pool.submit(in_background, it, touch) for it in ("shop", ":exposure")]
        eventually(lambda: ours.is_awaited(db) or all(it.done() for it in trying))
        assert all(it.done() and isinstance(it.exception(), wellkept.Unavailable) for it in trying)
