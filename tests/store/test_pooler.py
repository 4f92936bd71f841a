"""Behind PgBouncer in transaction mode, where each transaction may get another of the server's connections."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

import wellkept
from tests import components, servers
from tests.support import Quick, missing

SESSION = """SELECT name, setting FROM pg_settings WHERE source = 'session' AND name <> 'application_name'
UNION ALL SELECT name, statement FROM pg_prepared_statements
UNION ALL SELECT 'lock', objid::text FROM pg_locks WHERE locktype = 'advisory'"""


@pytest.fixture
def pooled(start_postgres, monkeypatch, request):
    """The address of a pooler with so many connections to a new database. The environment names it."""
    if not components.PGBOUNCER:
        missing(components.NEEDS_PGBOUNCER)
    with start_postgres() as cluster, components.scratch_pooler(cluster, request.param) as url:
        monkeypatch.setenv("WELLKEPT_DATABASE_URL", url)
        yield url


@pytest.mark.parametrize("pooled", [3], indirect=True)
@pytest.mark.usefixtures("default_model")
def test_more_clients_than_the_pooler_has_connections_write_and_search(pooled, tmp_path):
    with servers.in_thread(pooled) as served, served.open() as store:

        def work(team):
            memory = store.space(f"team-{team % 4}", create=True)
            for number in range(8):
                memory.append("kv/tally.md", f"{team}.{number}\n")
                memory.write(f"van-{team}-{number}", f"Van {team}{number} is repaired at the garage.")
                assert memory.search("who fixes our truck?").mode
                assert "garage" in memory.brief().text

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(work, range(8)))
        memory = store.space("team-0")
        assert (len(memory.read("kv/tally.md").body.split()), memory.index().remaining) == (16, 0)
        assert memory.search("who fixes our truck?")
        memory.erase("van-0-0")
        assert store.verify().items == ()
    assert Quick().json("backup", tmp_path / "backup")["notes"]


@pytest.mark.parametrize("pooled", [1], indirect=True)
def test_the_poolers_next_client_finds_nothing_left_on_its_connection(pooled):
    with wellkept.open(pooled) as store, psycopg.connect(pooled, autocommit=True, prepare_threshold=None) as stranger:
        memory = store.space("shop", create=True)
        for number in range(8):
            memory.write("plan", f"Plan {number}.")
            assert memory.search("plan")
        with pytest.raises(wellkept.Conflict):
            memory.write("plan", "Late.", if_revision=1)
        assert stranger.execute(SESSION).fetchall() == []


def test_statements_are_prepared_where_no_pooler_stands_between(start_postgres):
    with start_postgres() as cluster, wellkept.open(cluster.url) as store:
        for _ in range(20):
            store.whoami()
        with store._client.backend.database.transaction() as db:
            assert db.number("SELECT count(*) FROM pg_prepared_statements")
