"""What a release stored opens, whole, in this version."""

import gzip
import json
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

import wellkept
from tests.promises import stored
from wellkept.memory.access import accounts, connections
from wellkept.memory.access.sign_on import link_of
from wellkept.store.db import copy
from wellkept.store.db.migrate import migrate, scripts
from wellkept.store.db.postgres import PostgreSQL
from wellkept.store.db.sqlite import SQLite

RELEASED = sorted(stored.STORES.glob("*"))


def record_of(folder):
    return json.loads(gzip.decompress((folder / "answers.json.gz").read_bytes()))


def put_in_place(folder, location, tmp_path):
    """In PostgreSQL, the tables of that format are made and filled, so that opening it migrates in place there too."""
    file = Path(tmp_path if "://" in location else location, "wellkept.db")
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(gzip.decompress((folder / "wellkept.db.gz").read_bytes()))
    if "://" in location:
        with closing(SQLite(file)) as source, closing(PostgreSQL(location)) as target:
            migrate(target, scripts()[: int(folder.name)])
            tables = source.tables()
            with source.transaction() as rows, target.transaction(write=True) as db:
                copy.copy(rows, db, tables, None)


def test_this_format_has_a_store_and_no_released_migration_has_changed():
    assert str(len(stored.migrations())) in [it.name for it in RELEASED], "run: python -m tests.promises.stored"
    for folder in RELEASED:
        assert record_of(folder)["migrations"].items() <= stored.migrations().items()


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: f"format-{folder.name}")
def test_every_released_store_opens_whole(folder, location, tmp_path, monkeypatch):
    record = record_of(folder)
    put_in_place(folder, location, tmp_path)
    stored.write_key(key := tmp_path / "key")
    monkeypatch.setenv("WELLKEPT_SECRETS_KEY_FILE", str(key))
    with stored.at(datetime.fromisoformat(record["made_at"])), wellkept.open(location) as store:
        assert stored.as_then(stored.answers(store), record["answers"]) == record["answers"]
        assert store.verify().items == ()

        database, acme = store._client.backend.database, store.space("acme")
        assert accounts.authenticate(database, f"wellkept_{stored.made_up('token')[:48]}").user == "bot"
        assert accounts.sign_in(database, "dana", stored.made_up("password")).principal == "dana"
        assert acme.search("备份")[0].path == "knowledge/ops/backups.md"
        assert acme.confirm("waits")[0].status == acme.restore("monday").status == "live"
        if int(folder.name) >= 8:
            assert store.space("acme/till").info().name == "acme/shop/till"
            assert link_of(database, "ines").issuer == stored.INES.issuer
            code = "wellkept_{0}.{0}".format(stored.made_up("code")[:48])
            access, _ = connections.exchange(database, connections.find(database, code), code)
            assert accounts.authenticate(database, access, for_mcp=True).agent == "chat"
