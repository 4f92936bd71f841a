"""Pushing again: after nothing, after more work, after a kill, and after the server has changed too."""

import shutil
import subprocess

import pytest

import wellkept
from tests import servers
from tests.server.calling import stored
from tests.support import WELLKEPT, Cli, Quick
from wellkept.local import space_push


def test_a_repeat_does_nothing_and_then_only_what_is_new_goes(mine, theirs, push):
    mine.write("a", "One.")
    mine.write("b", "One.")
    push()
    cursor = theirs.changes().cursor
    again = push()
    assert (again["statuses"], again["run"]) == ({"a": "unchanged", "b": "unchanged"}, None)
    assert theirs.changes(cursor).items == ()

    mine.move("a", "c")
    mine.write("a", "Another note.")
    mine.write("c", "Two.")
    assert push()["statuses"] == {"a": "live", "b": "unchanged", "c": "live"}
    assert [it.action for it in theirs.changes(cursor).items] == ["move", "edit", "create"]


def test_clashes_are_named_and_leave_the_servers_notes_alone(mine, theirs, push):
    mine.write("both", "One.")
    mine.write("there", "One.")
    push()
    for path in ("both", "there", "taken"):
        theirs.write(path, "The server's.")
    for path in ("both", "taken"):
        mine.write(path, "The laptop's.")

    report = push()

    assert report["statuses"] == {"both": "conflict", "there": "unchanged", "taken": "conflict"}
    assert "changed both here and on the server" in report["reasons"]
    assert "a different note at knowledge/taken.md" in report["reasons"]
    assert {theirs.read(it.id).body for it in theirs.list()} == {"The server's."}
    mine.move("taken", "free")
    assert push()["statuses"]["free"] == "live"


def test_a_proposal_that_only_the_server_has_confirmed_is_not_overwritten(mine, theirs, push):
    mine.write("a", "One.")
    mine.configure({"review": True})
    with mine.run(agent="claude") as run:
        run.write("a", "Proposed.")
    push()
    theirs.confirm("a")
    mine.write("a", "Two.")
    assert push()["statuses"] == {"a": "conflict"}


def test_another_copy_of_the_store_that_went_its_own_way_is_a_clash(laptop, mine, push, tmp_path, monkeypatch):
    mine.write("a", "One.")
    shutil.copytree(tmp_path / "home", tmp_path / "copy")
    mine.write("a", "Two.")
    push()
    with wellkept.open(tmp_path / "copy") as copy:
        copy.space("shop").write("a", "Another two.")
    monkeypatch.setenv("WELLKEPT_HOME", str(tmp_path / "copy"))
    assert push()["statuses"] == {"a": "conflict"}


def test_what_was_erased_on_the_server_is_not_revived(mine, theirs, push, server):
    mine.write("address", "Walnut Street.")
    mine.write("page", "Kept.")
    mine.write("page", "Hazel from outside.", untrusted=True)
    push()
    theirs.erase("address")
    theirs.erase("untrusted/page")
    mine.write("address", "Walnut Street 2.")

    assert push()["statuses"] == {"address": "skipped", "page": "unchanged"}
    mine.promote("page")
    assert push(by="dana")["statuses"]["page"] == "refused"
    assert push(by="eve", to="acme")["statuses"]["address"] == "refused"
    assert "Walnut" not in stored(server)
    assert "Hazel" not in stored(server)


def test_notes_go_to_one_space_until_that_is_deleted(mine, theirs, push):
    mine.write("a", "One.")
    push()
    assert "its id is in use" in push(to="acme")["reasons"]
    theirs.delete_space()
    assert push(to="acme")["statuses"] == {"a": "live"}


@pytest.mark.slow
def test_a_push_that_is_killed_resumes(mine, new_location, tmp_path, monkeypatch):
    with mine.batch() as batch:
        for number in range(900):
            batch.write(f"kv/{number % 450}", f"Text {number}.")
    place = new_location()
    where = {"WELLKEPT_DATABASE_URL" if "://" in place else "WELLKEPT_HOME": place}
    with wellkept.open(place) as store, servers.as_process(tmp_path / "log", **where) as started:
        theirs = store.space("shop", create=True)
        monkeypatch.setenv("WELLKEPT_SERVER", started.url)
        monkeypatch.setenv("WELLKEPT_TOKEN", store.create_token("owner").token)
        with subprocess.Popen([WELLKEPT, "space", "push", "shop"], stdout=subprocess.DEVNULL) as first:
            servers.eventually(lambda: theirs.info().notes)
            first.kill()

        assert {it["status"] for it in Cli().json("space", "push", "shop")["items"]} <= {"live", "unchanged"}
        assert theirs.info().notes == 450
        assert len([it for it in theirs.audit() if it.note]) == 900
        assert store.verify().items == ()


def test_a_push_that_another_has_overtaken_says_that_nothing_is_new(mine, push, monkeypatch):
    mine.write("a", "One.")
    push()
    monkeypatch.setattr(space_push, "_unsent", lambda note, _: note)  # As if it had asked before the other stored it.
    assert push()["statuses"] == {"a": "unchanged"}


def test_after_a_move_here_a_push_makes_no_second_space_and_says_how_to_follow(mine, theirs, push):
    mine.write("a", "One.")
    push(by="owner")
    mine.move_space("bakery")
    mine.write("b", "Two.")

    assert "wellkept space move acme/shop bakery" in Quick().error("space", "push", "bakery")["message"]

    theirs.move_space("bakery")
    assert push(name="bakery", to=None, by="owner")["statuses"] == {"a": "unchanged", "b": "live"}


def test_a_push_to_an_old_name_gives_the_new_one_for_a_repository(mine, theirs, sign_in):
    mine.write("a", "One.")
    theirs.move_space("acme/bakery")
    sign_in()
    assert "wellkept init --space acme/bakery" in Quick().text("space", "push", "shop", "--to", "acme/shop")
