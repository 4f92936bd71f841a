"""Vectors follow the notes, whoever changes them, and nobody waits for that."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import pytest

import wellkept
from tests.servers import eventually
from wellkept.embeddings import indexer
from wellkept.embeddings.encoder import Encoder
from wellkept.memory.retrieval import search

pytestmark = pytest.mark.usefixtures("default_model")

VAN, TRUCK = "The delivery van is repaired at the garage on Mill Lane.", "who fixes our truck?"


@pytest.fixture(autouse=True)
def in_the_shop(monkeypatch):
    monkeypatch.setenv("WELLKEPT_SPACE", "shop")


def snippets(memory):
    return [hit.snippet for hit in memory.search(TRUCK)]


def vectors_in(store):
    with store._client.backend.database.transaction() as db:
        return db.value("SELECT count(*) FROM vectors")


def chatter(memory, messages):
    memory.log("chatter", [{"id": n, "text": f"Crate {n} is packed."} for n in range(messages)])


def test_someone_who_only_uses_the_command_gets_search_by_meaning(cli):
    cli.json("remember", VAN)
    result = cli.json("search", TRUCK)
    assert (result["mode"], result["notice"], [it["snippet"] for it in result["items"]]) == ("hybrid", None, [VAN])


def test_another_process_writes_undoes_and_erases_and_the_next_search_shows_it(store, memory, cli):
    memory.write("oven", "The oven is heated first.")
    assert snippets(memory) == []
    run = cli.json("write", "van", "--body", VAN)["run"]
    assert snippets(memory) == [VAN]
    cli.json("undo", run)
    assert snippets(memory) == []
    cli.json("restore", "van")
    assert (snippets(memory), vectors_in(store)) == ([VAN], 2)
    cli.json("erase", "van", "--yes")
    assert (vectors_in(store), snippets(memory)) == (1, [])
    cli.json("remember", lorry := "A mechanic services the lorry.")
    assert snippets(memory) == [lorry]


def test_a_reindex_that_is_stopped_carries_on_where_it_was(memory, location, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    chatter(memory, indexer.STEP + 5)
    monkeypatch.setattr(search, "INDEX_SECONDS", 0)
    with wellkept.open(location) as stopped, pytest.raises(KeyboardInterrupt):
        stopped.space("shop").index(progress=interrupt)
    assert [memory.index().passages for _ in range(2)] == [5, 0]


@pytest.mark.stores("sqlite")
def test_only_an_owner_reindexes_afresh_and_a_running_process_follows(store, memory, cli):
    memory.write("van", VAN)
    memory.add_member("ines", "reviewer")
    assert snippets(memory) == [VAN]
    assert cli.error("reindex", "--fresh", "--as", "ines")["code"] == "forbidden"
    assert "read 1 passage." in cli.text("reindex", "--fresh")
    assert (snippets(memory), vectors_in(store)) == ([VAN], 1)


def test_writes_go_through_while_the_model_is_stuck_and_what_they_erase_gets_no_vector(store, memory, cli, monkeypatch):
    entered, released, encode = threading.Event(), threading.Event(), Encoder.encode

    def stuck(*args, **kwargs):
        entered.set()
        released.wait()
        return encode(*args, **kwargs)

    memory.write("private", "Ines lives above the shop.")
    monkeypatch.setattr(Encoder, "encode", stuck)
    with ThreadPoolExecutor() as pool:
        indexing = pool.submit(memory.index)
        try:
            assert entered.wait(60)
            cli.json("erase", "private", "--yes")
            assert memory.write("van", VAN).status == "live"
        finally:
            released.set()
        assert indexing.result().remaining == 0
    assert (snippets(memory), vectors_in(store)) == ([VAN], 1)


def test_a_reindex_ends_once_appends_stop_and_an_idle_store_costs_the_model_nothing(memory, location, monkeypatch):
    read, ticks, encode = [], count(), Encoder.encode
    with wellkept.open(location) as other:

        def while_someone_appends(encoder, text, **options):
            read.append(text)
            if (tick := next(ticks)) < 10:
                other.space("shop").append("kv/tick.md", f"tick {tick}\n")
            return encode(encoder, text, **options)

        memory.append("kv/tick.md", "start\n")
        monkeypatch.setattr(Encoder, "encode", while_someone_appends)
        assert memory.index().remaining == 0
    assert "tick 9" in read[-1]
    read.clear()
    assert (memory.index().passages, memory.search("tick").notice, read) == (0, None, [])


def test_a_large_import_in_one_space_keeps_no_other_waiting(store, memory):
    memory.write("oven", "The oven is heated first.")
    assert snippets(memory) == []
    engine = store._client.backend.engine
    engine.indexer.close()  # From here on, the test takes each step itself.
    depot, yard = (store.space(it, create=True) for it in ("depot", "yard"))
    chatter(depot, 5 * indexer.STEP)
    memory.write("van", VAN)
    yard.write("van", VAN)
    for _ in range(3):
        engine.indexer.step(engine._encoder)
    for each in (memory, yard):
        assert (snippets(each), each.search(TRUCK).notice) == ([VAN], None)
    assert "passages can be found by keyword only" in depot.search("crate").notice


def test_a_search_does_not_wait_for_vectors_that_a_writer_keeps_out(store, memory, monkeypatch):
    assert snippets(memory) == []
    memory.index()
    monkeypatch.setattr(store._client.backend.engine, "after_write", lambda: None)
    memory.write("van", VAN)
    with ThreadPoolExecutor(1) as pool, store._client.backend.database.transaction(write=True):
        assert "1 passage" in pool.submit(memory.search, TRUCK).result(30).notice
    eventually(lambda: snippets(memory) == [VAN])


@pytest.mark.stores("postgres")
def test_a_passage_that_a_writer_deletes_and_then_keeps_still_gets_its_vector(store, memory):
    memory.index()
    store._client.backend.engine.indexer.close()
    memory.write("van", VAN)
    memory.write("oven", "The oven is heated first.")
    with suppress(KeyError), store._client.backend.database.transaction(write=True, locks=["shop"]) as db:
        db.all("DELETE FROM passages WHERE terms LIKE '%van%' RETURNING id")
        assert memory._client.call(search.index_some).remaining == 2
        raise KeyError
    assert (memory.index().remaining, snippets(memory)) == (0, [VAN])
