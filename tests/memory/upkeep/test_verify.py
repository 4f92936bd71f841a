from pathlib import Path

import pytest

import wellkept
from tests.support import Quick

TEXT = "The ledger is copied to tape each night, and the tapes go to the vault on Fridays.\n"


@pytest.fixture
def lived_in(team):
    memory = team.owner
    memory.write("ops/backups", TEXT, refs=["file:ops/**"], pinned=True)
    memory.append("ops/backups", "It takes an hour.\n")
    team.bot.append("ops/backups", "Or two.\n")
    memory.write("old", "Gone soon.", expires="2090-01-01")
    memory.delete("old")
    memory.log("support", [{"id": 1, "speaker": "Customer", "text": "Any news? I wrote on Monday."}])
    memory.attach("logo.png", b"\x89PNG\xff")
    memory.write("stranger", "From outside.", untrusted=True)
    memory.move("ops/backups", "storage/backups")
    return memory


def damage(store, sql):
    with store._client.backend.database.transaction(write=True) as db:
        assert db.execute(sql).rowcount


@pytest.mark.parametrize(
    ("sql", "part"),
    [
        ("DELETE FROM postings WHERE term = 'ledger'", "keyword index"),
        ("UPDATE passages SET terms = 'other'", "keyword index"),
        ("DELETE FROM refs", "refs"),
        ("UPDATE folders SET notes = 7", "folders"),
        ("UPDATE notes SET live = FALSE WHERE pinned", "list of notes"),
        ("INSERT INTO models (name) VALUES ('a model')", "vectors"),
    ],
)
def test_a_wrong_index_is_named_and_rebuilt(store, lived_in, sql, part):
    before = lived_in.list(), lived_in.search("ledger"), lived_in.list(ref="file:ops/a.sh"), lived_in.brief()
    assert store.verify().items == ()
    damage(store, sql)
    assert any(part in it.problem and "repair=True" in it.remedy for it in store.verify().items)
    repaired = store.verify(repair=True)
    assert (repaired.items, repaired.repaired) == ((), ("acme",))
    assert (lived_in.list(), lived_in.search("ledger"), lived_in.list(ref="file:ops/a.sh"), lived_in.brief()) == before


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE revisions SET shared_head = shared_head - 1 WHERE shared_head > 0",
        "DELETE FROM events WHERE action = 'edit'",
        "UPDATE revisions SET state = 'live' WHERE state = 'pending'",
    ],
)
def test_a_damaged_history_is_named_by_id_and_never_called_repaired(store, lived_in, sql):
    damage(store, sql)
    done = Quick().run("verify", "--repair")
    assert done.returncode == 1
    assert lived_in.read("storage/backups").id in done.stdout
    assert "backups.md" not in done.stdout


@pytest.mark.stores("sqlite")
def test_a_damaged_file_is_reported_with_the_way_back(store, lived_in, location):
    with store._client.backend.database.transaction() as db:
        page = db.value("SELECT rootpage FROM sqlite_master WHERE name = 'postings'")
    store.close()
    with Path(location, "wellkept.db").open("r+b") as file:
        file.seek(4096 * (page - 1))
        file.write(b"\xff" * 4096)
    done = Quick().run("verify")
    assert (done.returncode, "damaged" in done.stdout, "wellkept recover" in done.stdout) == (1, True, True), done


@pytest.mark.stores("sqlite")
def test_only_an_owner_of_the_store_verifies(store, team):
    with pytest.raises(wellkept.Forbidden):
        store.acting_as("reviewer").verify()
