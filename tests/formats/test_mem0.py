"""Importing mem0's memories, each into its user."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

import wellkept
from tests.server.calling import client_of
from tests.support import Quick
from wellkept.api import wrapper
from wellkept.local import import_export
from wellkept.memory.core.operation import Signature
from wellkept.memory.notes.transfer import import_drafts
from wellkept.model.content import Draft

sqlite = pytest.mark.stores("sqlite")


def dump(*memories):
    rows = [{"id": f"m{number}", "hash": "0" * 32, "metadata": None} | it for number, it in enumerate(memories)]
    Path("all.json").write_text(json.dumps({"results": rows}, indent=1))
    return "all.json"


def said(text, user, **more):
    return {"memory": text, "user_id": user, **more}


def own(memory):
    return [memory.read(it.path).body for it in memory.list() if not it.inherited]


def test_each_memory_goes_to_its_user_in_one_run_that_a_contributor_can_undo(memory, store, monkeypatch):
    monkeypatch.setattr(import_export, "IMPORT_PAGE", 2)
    memory.add_member("bot", "contributor", agent=True)
    bot = store.acting_as("bot").space("shop")
    source = dump(
        said("Likes rye.", "AbC"),
        said("Likes spelt.", "abc"),
        said("Pays late.", 42),
        {"memory": "Pays cash.", "userId": "42"},
        {"memory": "Greet by name.", "agent_id": "greeter"},
    )
    trial = bot.import_notes(source, dry_run=True)
    assert memory.users() == []
    report = bot.import_notes(source)
    assert report.items == trial.items
    assert [it.reason for it in report.items[:4]] == [f"for the user '{it}'" for it in ("AbC", "abc", 42, 42)]
    assert {it.id: sorted(own(bot.user(it.id))) for it in bot.users()} == {
        "AbC": ["Likes rye."],
        "abc": ["Likes spelt."],
        "42": ["Pays cash.", "Pays late."],
    }
    assert own(memory) == ["Greet by name."]
    assert [(it.run, it.label, it.total) for it in memory.activity()] == [(report.run, "import", 5)]
    assert {it.status for it in bot.import_notes(source).items} == {"unchanged"}
    bot.undo(report.run)
    assert ([it.notes for it in memory.users()], own(memory)) == ([0, 0, 0], [])


@sqlite
def test_metadata_and_scopes_can_be_filtered_by_and_dates_are_kept(memory):
    large = {"transcript": "word " * 1000}
    when = {"createdAt": "2024-07-20T01:30:00-07:00", "updated_at": None}
    source = dump(
        said("Likes rye.", "ines", metadata={"shop": 2}, run_id="t-1", categories=["food"], **when),
        said("Likes spelt.", "ines", metadata=large, agent_id="greeter"),
    )
    _, second = memory.import_notes(source).items
    user = memory.user("ines")
    (rye,) = user.search("likes", metadata={"run_id": "t-1"})
    assert (rye.metadata, rye.stated_at) == ({"shop": 2, "run_id": "t-1"}, datetime(2024, 7, 20, 8, 30, tzinfo=UTC))
    assert "- food" in user.read(rye.path).front_matter
    spelt = user.read(second.path)
    assert (spelt.metadata, large["transcript"] in spelt.front_matter) == ({"agent_id": "greeter"}, True)
    assert "kept as front matter" in second.reason


@sqlite
def test_a_memory_whose_user_is_unusable_is_refused_and_not_shared(memory):
    report = memory.import_notes(dump(*(said("Likes rye.", it) for it in ("", "x" * 201, 4.5, ["a"], "a\0"))))
    assert ([it.code for it in report.items], memory.list(), memory.users()) == (["invalid"] * 5, [], [])


@sqlite
def test_an_import_for_one_user_refuses_the_memories_of_others(memory):
    report = memory.user("ines").import_notes(dump(said("Likes rye.", "ines"), said("Likes spelt.", "omar")))
    assert [it.code for it in report.items] == [None, "forbidden"]
    assert [(it.id, it.notes) for it in memory.users()] == [("ines", 1)]


@sqlite
def test_a_personal_space_has_no_users_and_keeps_each_in_a_folder(store):
    (mine := store.space("@me")).import_notes(dump(said("Likes rye.", "ines")))
    assert [it.path for it in mine.list()] == ["knowledge/mem0/ines/m0.md"]


def test_notes_that_an_earlier_import_shared_move_to_their_user_with_what_was_done_to_them(memory):
    texts = ["Likes rye.", "Likes spelt.", "Likes oats."]
    earlier = [Draft(f"knowledge/mem0/ines/m{at}.md", it.encode(), it[:-1]) for at, it in enumerate(texts)]
    wrapper.client_of(memory).call(import_drafts, earlier)
    memory.edit(earlier[1].path, "spelt", "emmer")
    memory.delete(earlier[2].path)
    report = memory.import_notes(source := dump(*(said(it, "ines") for it in texts)))
    assert report.items[0].reason == "for the user 'ines': the copy in shop is archived"
    assert {it.status for it in memory.import_notes(source).items} == {"unchanged"}
    assert (sorted(own(memory.user("ines"))), memory.user("omar").list()) == (["Likes emmer.", "Likes rye."], [])
    memory.undo(report.run)
    assert (sorted(own(memory)), own(memory.user("ines"))) == (["Likes emmer.", "Likes rye."], [])


@sqlite
def test_a_server_that_would_ignore_the_user_is_sent_nothing_that_it_takes(server, memory, monkeypatch):
    parse = Signature.parse

    def as_before(self, arguments, native=()):
        if "needs" in arguments and not native:
            raise wellkept.Invalid("import_drafts cannot take these arguments. Object contains unknown field `needs`.")
        return parse(self, arguments, native)

    monkeypatch.setattr(Signature, "parse", as_before)
    with server.open() as remote, pytest.raises(wellkept.Invalid, match="too old"):
        remote.space("shop").import_notes(dump(said("Likes rye.", "ines")))
    assert (memory.list(), memory.users()) == ([], [])


@sqlite
def test_the_route_takes_a_user_with_each_draft(server, memory):
    draft = {"path": "rye", "body": "TGlrZXMgcnllLg==", "user": "ines", "metadata": {"shop": 2}}
    assert client_of(server).send("POST", "import?space=shop", {"drafts": [draft], "needs": ["user"]}).ok["run"]
    assert (memory.user("ines").read("rye").metadata, memory.list()) == ({"shop": 2}, [])


@sqlite
def test_the_command_says_whose_each_note_is_and_sums_up_a_long_report(memory):
    short = Quick().text("import", dump(said("Likes rye.", "ines")), "--space", "shop")
    assert "for the user 'ines'" in short
    long = Quick().text("import", dump(*(said("Likes rye.", it % 30) for it in range(51))), "--space", "shop")
    assert (long.startswith("For 30 users: 51 notes."), "for the user" in long) == (True, False)


@pytest.mark.stores("sqlite")
def test_a_conversations_memory_with_no_user_is_not_shown_to_every_user_unreviewed(memory, tmp_path):
    memories = [{"memory": "Likes rye.", "user_id": "ines"}, {"memory": "Lives on Elm Street.", "run_id": "t-9"}]
    (file := tmp_path / "mem0.json").write_text(json.dumps({"results": memories}))
    own, unowned = memory.import_notes(file).items
    assert (own.status, unowned.status) == ("live", "pending")
    assert "every user" in unowned.reason
