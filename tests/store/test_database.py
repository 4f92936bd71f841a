import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from uuid import uuid4

import psycopg
import pytest

import wellkept
from tests.support import Quick
from wellkept.store.db import postgres

APPENDER = """
import sys, wellkept
opener = wellkept.open
print(flush=True)
sys.stdin.read()
with opener() as store:
    memory = store.space("shop", create=True)
    for n in range(25):
        memory.append("tally", f"{sys.argv[1]}.{n}\\n")
"""


@pytest.mark.slow
def test_eight_processes_make_one_store_together_and_lose_no_append(location):
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        workers = [
            stack.enter_context(subprocess.Popen([sys.executable, "-c", APPENDER, str(n)], **pipes)) for n in range(8)
        ]
        for worker in workers:
            worker.stdout.readline()
        for worker in workers:
            worker.stdin.close()
    assert [worker.returncode for worker in workers] == [0] * 8
    with wellkept.open(location) as store:
        memory = store.space("shop")
        assert sorted(memory.read("tally").body.split()) == sorted(f"{w}.{n}" for w in range(8) for n in range(25))
        assert [event.revision for event in memory.audit("tally")] == list(range(200, 0, -1))


def test_of_threads_that_saw_one_revision_exactly_one_replaces_it(memory):
    memory.write("plan", "First.")

    def replace(n):
        try:
            return memory.write("plan", f"By thread {n}.", if_revision=1).status
        except wellkept.Conflict:
            return memory.search("thread") and "conflict"

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(replace, range(8))) == ["conflict"] * 7 + ["live"]


def test_a_reader_and_a_writer_do_not_wait_for_each_other(store, memory, location):
    with store._client.backend.database.transaction() as db:
        db.all("SELECT * FROM notes")
        memory.write("note", "Text.")
    with store._client.backend.database.transaction(write=True), wellkept.open(location) as other:
        assert other.space("shop").read("note").body == "Text."


@pytest.fixture(scope="module")
def new_database(start_postgres):
    """Gives the address of one more database, in an encoding."""
    with start_postgres() as cluster, psycopg.connect(cluster.url, autocommit=True) as admin:

        def create(encoding):
            name = f"d{uuid4().hex}"
            admin.execute(f"CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
            return f"{cluster.url.rpartition('/')[0]}/{name}"

        yield create


@pytest.mark.parametrize("encoding", ["UTF8", "SQL_ASCII"])
@pytest.mark.parametrize("query", ["", "?client_encoding=latin1", "?options=-cclient_encoding%3Dwin1252"])
def test_any_text_is_kept_whatever_encoding_the_client_asks_for(new_database, monkeypatch, encoding, query):
    monkeypatch.setenv("PGCLIENTENCODING", "SQL_ASCII")
    with wellkept.open(new_database(encoding) + query) as store:
        memory = store.space("shop", create=True)
        memory.write("面包", "Größe: 面包 🍞", title="Größe 🍞")
        assert [(it.path, it.title) for it in memory.search("größe")] == [("knowledge/面包.md", "Größe 🍞")]


@pytest.mark.parametrize("encoding", ["LATIN1", "WIN1252", "EUC_JP"])
def test_no_store_is_made_in_an_encoding_that_cannot_hold_every_text(new_database, encoding):
    with pytest.raises(wellkept.Unavailable, match=f"encoding {encoding}.*CREATE DATABASE"):
        wellkept.open(url := new_database(encoding))
    with psycopg.connect(url) as connection:
        assert connection.execute(postgres.PostgreSQL.list_tables).fetchall() == []


def test_a_store_in_such_an_encoding_still_opens_and_says_how_to_move_it(new_database, monkeypatch):
    cli = Quick()
    monkeypatch.setenv("WELLKEPT_DATABASE_URL", new_database("LATIN1"))
    with monkeypatch.context() as earlier:
        earlier.setattr(postgres, "_WHOLE_ENCODINGS", ("LATIN1",))
        cli.json("remember", "The café opens at nine.")
    assert "wellkept backup" in cli.error("remember", "面包 is bread.")["message"]
    cli.json("backup", "moved.backup")
    monkeypatch.setenv("WELLKEPT_DATABASE_URL", new_database("UTF8"))
    cli.json("recover", "moved.backup")
    assert [it["title"] for it in cli.json("search", "café")["items"]] == ["The café opens at nine"]
