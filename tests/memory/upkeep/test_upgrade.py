"""An upgrade brings what is derived into step with this version."""

from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import pytest

import wellkept
from wellkept.local.backup import back_up, recover
from wellkept.recall.search import index
from wellkept.store.db import migrate
from wellkept.system.settings import store_location

BACK_TO_FORMAT_1 = """DROP TABLE conversations; DROP TABLE decisions; DROP TABLE deliveries; DROP TABLE webhooks;
DROP TABLE clashes; DROP TABLE kept_pairs; DROP INDEX notes_rules;
ALTER TABLE notes DROP COLUMN is_rule; ALTER TABLE revisions DROP COLUMN stated_at;
ALTER TABLE principals DROP COLUMN removed; ALTER TABLE principals DROP COLUMN independent;
ALTER TABLE revisions DROP COLUMN token_maker_id; ALTER TABLE events DROP COLUMN token_maker_id;
DROP INDEX spaces_shared; DROP INDEX grants_by_space; DROP INDEX spaces_due; DROP INDEX spaces_by_run;
DROP INDEX revisions_held_by_path; DROP INDEX revisions_held_by_note;
ALTER TABLE revisions DROP COLUMN path_key; ALTER TABLE revisions DROP COLUMN note_key;
ALTER TABLE spaces DROP COLUMN memory; ALTER TABLE spaces DROP COLUMN used_at; ALTER TABLE spaces DROP COLUMN due_at;
DROP TABLE unembedded; ALTER TABLE models ADD COLUMN through BIGINT NOT NULL DEFAULT 0;
ALTER TABLE spaces DROP COLUMN run_id; ALTER TABLE revisions DROP COLUMN imported;
DROP INDEX events_by_time; DROP INDEX reaffirmations; DROP INDEX reaffirmations_by_note; DROP INDEX notes_rewritten;
DROP TABLE erased_messages;
DROP TABLE users; DROP INDEX spaces_listed; DROP INDEX runs_by_space; DROP INDEX tokens_by_expiry;
ALTER TABLE revisions DROP COLUMN metadata; ALTER TABLE notes DROP COLUMN pairs;
DROP TABLE capture_model; DROP TABLE captures; DROP INDEX notes_unread; ALTER TABLE notes DROP COLUMN unread;
DROP TABLE retention; DROP TABLE retention_due; DROP INDEX messages_by_age; DROP TABLE erased_threads;
DROP TABLE former_names; DROP TABLE receipts; DROP INDEX revisions_by_push; DROP INDEX revisions_by_live_at;
ALTER TABLE runs DROP COLUMN brought; ALTER TABLE runs DROP COLUMN claimed_author;
ALTER TABLE revisions DROP COLUMN push_run_id; ALTER TABLE revisions DROP COLUMN live_at;
ALTER TABLE revisions DROP COLUMN claimed_author; ALTER TABLE revisions DROP COLUMN claimed_reviewer;
DROP TABLE connections; DROP TABLE oauth_clients; DROP TABLE login_requests; DROP INDEX tokens_by_sign_on;
ALTER TABLE tokens DROP COLUMN sign_on_id; ALTER TABLE tokens DROP COLUMN agent; DROP TABLE sign_ons;
ALTER TABLE grants DROP COLUMN mapped;
UPDATE wellkept_format SET version = 1"""


def back_to_format_1(database):
    signs = database.types["comparable_signs"].rstrip(",")
    with database.transaction(write=True) as db:
        for statement in [*BACK_TO_FORMAT_1.split(";"), *[f"ALTER TABLE vectors ADD {signs}"] * bool(signs)]:
            db.execute(statement)


@pytest.fixture
def old(location):
    """A store of format 1, in which text became terms in another way."""
    with wellkept.open(location) as store, patch.object(index, "terms", str.split):
        store.space("org", create=True).remember("Deploys happen on Tuesdays.")
        shop = store.space("org/shop", create=True)
        for text in ("Never skip the smoke test.", "Deploys happen on Thursdays.", "Ovens are gas."):
            shop.remember(text)
        store.space("org").move("deploys-happen-on-tuesdays", "days")
        back_to_format_1(store._client.backend.database)
    return location


def assert_derived(place):
    with wellkept.open(place) as store:
        shop = store.space("org/shop")
        assert store.verify().items == ()
        assert [hit.title for hit in shop.search("oven")] == ["Ovens are gas"]
        assert [(it.space, it.newer) for it in shop.read("org:days").clashes] == [("org/shop", True)]
        assert "Never skip" in shop.brief().text.partition("\n- ")[2].splitlines()[0]


def test_an_upgrade_indexes_again_and_finds_rules_and_clashes(old):
    assert_derived(old)


def test_so_does_recovering_an_old_backup(old, new_location):
    back_up(store_location(old), Path("old.backup"))
    recover(store_location(place := new_location()), Path("old.backup"))
    assert_derived(place)


def test_an_upgrade_that_fails_in_that_step_is_taken_back_whole(old):
    with patch.object(index, "expected_passages", side_effect=MemoryError), pytest.raises(MemoryError):
        wellkept.open(old)
    with closing(migrate.connect(store_location(old))) as database, database.transaction() as db:
        assert migrate.format_of(db, 1000) == 1
    assert_derived(old)


def test_a_backup_keeps_clashes_and_what_was_settled(memory, location, new_location):
    for text in ("Deploys happen on Tuesdays.", "Deploys happen on Thursdays.", "We use npm.", "We use pnpm."):
        memory.remember(text)
    assert memory.settle("we-use-npm", both=True)
    back_up(store_location(location), Path("new.backup"))
    recover(store_location(place := new_location()), Path("new.backup"))
    with wellkept.open(place) as store:
        assert store.space("shop").list() == memory.list()
    assert [bool(it.clashes) for it in memory.list()] == [False, False, True, True]
