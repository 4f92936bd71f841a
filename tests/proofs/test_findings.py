"""Rare turns that a short run of the model may not reach."""

import subprocess

import pytest

import wellkept
from tests.support import Quick
from wellkept.system import settings

pytestmark = pytest.mark.stores("sqlite")


def test_events_tell_an_erased_draft_and_a_needless_confirmation_from_changes_to_the_live_note(team):
    team.bot.write("plan", "Ship on Friday.")
    team.owner.write("plan", "Ship on Friday.")
    team.owner.confirm("plan")
    team.owner.write("plan", "From outside.", untrusted=True)
    team.owner.erase("untrusted/plan")
    details = {it.action: it.detail for it in team.owner.audit("plan")}
    assert (details["confirm"], details["erase"]) == ("unchanged", "revisions=1 quarantined")


def test_a_member_of_a_space_below_learns_nothing_of_a_deleted_note_from_its_id(store, team):
    store.space("acme/pay", create=True).add_member("carl", "contributor")
    id = team.owner.write("plan", "Ship on Friday.").id
    team.owner.move(id, "layoffs")
    team.owner.delete(id)
    with pytest.raises(wellkept.NotFound) as refusal:
        store.acting_as("carl").space("acme/pay").read(id)
    assert "layoffs" not in refusal.value.message


def test_an_id_does_not_give_away_the_path_of_another_authors_proposal(team):
    id = team.bot.write("plan", "Ship on Friday.").id
    team.bot.withdraw("plan")
    team.contributor.write("plan", "Ship on Monday.")
    team.contributor.move("plan", "layoffs")
    for attempt in (lambda: team.bot.write(id, "Mine."), lambda: team.bot.edit(id, "a", "b")):
        with pytest.raises(wellkept.NotFound) as refusal:
            attempt()
        assert "layoffs" not in refusal.value.message


def test_unlike_a_deleted_space_a_lost_database_takes_the_repositorys_folder_in(location):
    cli = Quick()
    subprocess.run(["git", "init", "--quiet"], check=True)
    cli.text("init", "--folder", "--space", "shop")
    cli.text("remember", "Run make.")
    for file in settings.home().glob("wellkept.db*"):
        file.unlink()
    assert [it["path"] for it in cli.json("list")["items"]] == ["knowledge/run-make.md"]
