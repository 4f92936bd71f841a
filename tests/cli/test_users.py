"""An application's users on the command line."""

import json
import re
import shlex
from pathlib import Path

import pytest

import wellkept
from wellkept.cli import app, main

pytestmark = pytest.mark.stores("sqlite")

ID = "auth0|65f1 AbC"
DANA = ("--space", "shop", "--user", ID)


def follow(quick, output, verb):
    """Run the command with this verb that some output offers, exactly as it is printed."""
    return quick.text(*shlex.split(re.search(rf"wellkept ({verb} .*)", output)[1]))


@pytest.mark.stores("sqlite", "server")
def test_commands_work_in_one_users_memory_and_name_them_by_id(quick, memory):
    memory.remember("Refunds take five days.")
    memory.user("lee").remember("Prefers French.")
    said = quick.text("remember", "Prefers German.", "--to", "person", "--metadata", '{"ticket": 17}', *DANA)
    quick.text("write", "plan", "--body", "Is on the Pro plan.", "--metadata", '{"ticket": 18}', *DANA)
    assert f"in user {ID} of shop" in said
    assert 'metadata: {"ticket": 17}' in quick.text("show", "prefers-german", *DANA)
    for command in (["list"], ["search", "prefers", "plan"]):
        assert [it["path"] for it in quick.json(*command, "--metadata", '{"ticket": 18}', *DANA)["items"]] == [
            "knowledge/plan.md"
        ]
    block = quick.json("context", "How long do refunds take?", "--tokens", "300", *DANA)
    assert [it in block["text"] for it in ("German", "five days", "French")] == [True, True, False]
    assert quick.text("context", "How long do refunds take?", "--tokens", "300", *DANA) == block["text"]
    for command in ("list", "brief", "activity", "audit", "history plan", "space show", "export mine.json"):
        assert not re.search("~[0-9a-f]|French", quick.text(*command.split(), *DANA))
    assert "German" in (exported := Path("mine.json").read_text())
    assert "French" not in exported
    assert f"user {ID} of shop" in quick.text("activity", "--space", "shop")
    assert f"in user {ID} of shop." in quick.text("erase", "plan", "--yes", *DANA)
    lees = memory.user("lee").read("prefers-french")
    assert quick.error("undo", lees.run, *DANA)["code"] in ("forbidden", "not_found")
    assert quick.error("erase", lees.id, "--yes", *DANA)["code"] == "not_found"


@pytest.mark.parametrize("id", [ID, "-y", "a\x1b[2J\n\x9b\u202eb"])
def test_printed_commands_work_as_printed_and_no_id_moves_the_cursor(quick, memory, id):
    theirs, user = ("--space", "shop", f"--user={id}"), memory.user(id)
    shown = [quick.text("remember", "Likes tea.", "--untrusted", *theirs), quick.text("quarantine", "--space", "shop")]
    shown.append(follow(quick, shown[0], "promote"))
    quick.text("delete", "likes-tea", *theirs)
    shown.append(quick.run("show", "likes-tea", *theirs).stderr)
    follow(quick, shown[-1], "restore")
    follow(quick, quick.text("remember", "Owns a cat.", *theirs), "undo")
    quick.text("remember", "Owns a dog.", "--run", "ticket", *theirs)
    follow(quick, quick.text("undo", "ticket", "--dry-run", *theirs), "undo")
    quick.text("space", "set", "shop", "memory=off", f"--user={id}")
    follow(quick, quick.run("list", *theirs).stderr, "space")
    assert [it.title for it in user.list()] == ["Likes tea"]
    shown += [quick.text(*it.split(), "--space", "shop") for it in ("user list", "user list --json", "audit")]
    assert json.loads(shown[-2])["items"][0]["id"] == id
    assert not re.search("[\x1b\x9b\u202e]", "".join(shown))


def test_no_command_ignores_a_user(quick, memory):
    def commands(group, *above):
        for name, it in group.commands.items():
            yield from commands(it, name) if hasattr(it, "commands") else [(" ".join([*above, name]), it)]

    main.load()
    found = dict(commands(main.program))
    assert found.keys() >= app.FOR_A_USER
    for name in found.keys() - app.FOR_A_USER - {"connect", "disconnect"}:
        needed = [it for it in found[name].params if it.required]
        words = [
            word for it in needed for word in (*it.opts[: it.opts[0][0] == "-"], *getattr(it.type, "choices", "x")[:1])
        ]
        assert f"`{name}` does not take --user" in quick.error(*name.split(), *words, "--user", ID)["message"]
    assert "empty" in quick.error("list", "--user", "", status=2)["message"]
    assert "JSON object" in quick.error("list", "--metadata", "[1]", status=2)["message"]


def test_users_are_listed_in_pages_given_tokens_and_forgotten(quick, shop, server):
    for id in ("ann", "bob", "bobby"):
        shop.user(id).remember("Likes tea.")
    first = quick.json("user", "list", "BOB", "--limit", "1")
    second = quick.json("user", "list", "BOB", "--cursor", first["next_cursor"])
    assert [it["id"] for page in (first, second) for it in page["items"]] == ["bobby", "bob"]
    with wellkept.open(server.url, token=quick.text("user", "token", "bob", "--expires", "15min").strip()) as his:
        assert [it.title for it in his.space("shop").list()] == ["Likes tea"]
    assert "user bob of shop for good, with 1 note" in quick.error("user", "forget", "bob")["message"]
    assert "its users" in quick.error("space", "delete", "shop")["message"]
    assert quick.json("user", "forget", "bob", "--yes")["notes"] == 1
    assert "no user bob" in quick.text("user", "forget", "bob")
    assert [it.id for it in shop.users()] == ["bobby", "ann"]
    assert "a forgotten user of shop" in quick.text("audit")
