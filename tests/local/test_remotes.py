"""A repository's memory when its remote changes."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.hooks.conftest import Agent
from tests.local.test_project import git, repository
from tests.past import keep, transcript
from tests.support import with_caller

pytestmark = pytest.mark.stores("sqlite")

OLD, NEW = "git.example.com/bakery/till", "git.example.com/bakery/checkout"
FORK = "git.example.com/ines/till"


def point(folder, space):
    git("-C", folder, "remote", "set-url", "origin", f"https://{space}.git")


def spaces_seen(quick, folder):
    return [it["space"] for it in quick.json("list", cwd=folder)["items"]]


def advice(quick, folder):
    checks = quick.json("doctor", cwd=folder)["items"]
    return next((it["detail"] for it in checks if it["name"] == "remote"), None)


def do_as_advised(quick, folder):
    for command in re.search(r": (wellkept .*)$", advice(quick, folder))[1].split(" && "):
        quick.text(*shlex.split(command)[1:], *["--yes"] * ("move" in command), cwd=folder)


def clone(quick, name, space=OLD):
    """A clone that has used its memory."""
    folder = repository(name, f"https://{space}.git").absolute()
    quick.text("list", cwd=folder)
    return folder


@pytest.fixture
def till(quick):
    folder = clone(quick, "till")
    quick.text("remember", "The till closes at six.", cwd=folder)
    return folder


@pytest.mark.parametrize("new", [NEW, "git.example.com/bakers/till", "forge.example.org/bakery/till"])
def test_memory_follows_a_renamed_repository_organisation_or_host(cli, quick, till, new):
    point(till, new)
    till = till.rename("renamed")
    assert f"has moved from {OLD} to {new}" in cli.run("list", cwd=till).stderr
    assert (spaces_seen(quick, till), advice(quick, till)) == ([new], None)
    assert spaces_seen(quick, clone(quick, "stale")) == [new]

    point(till, OLD)
    assert spaces_seen(quick, till) == [new]


def test_memory_follows_a_first_remote_from_any_worktree(quick):
    repository("till")
    git("-C", "till", "worktree", "add", "../side")
    quick.text("remember", "The till closes at six.", cwd="till")
    git("-C", "till", "remote", "add", "origin", f"git@{OLD.replace('/', ':', 1)}.git")
    assert spaces_seen(quick, "side") == spaces_seen(quick, "till") == [OLD]


def test_init_brings_the_memory_before_it_makes_a_space(quick, till):
    point(till, NEW)
    assert quick.json("init", cwd=till)["space"] == NEW
    assert spaces_seen(quick, till) == [NEW]


def test_a_hook_brings_the_memory_and_tells_its_person(till):
    point(till, NEW)
    reply = Agent(till).reply("SessionStart")
    assert "closes at six" in reply["hookSpecificOutput"]["additionalContext"]
    assert f"has moved from {OLD}" in reply["systemMessage"]


def test_a_fork_leaves_the_memory_to_the_clone_that_uses_it_and_can_share_it(cli, quick, till):
    fork = Path(shutil.copytree(till, "fork"))
    point(fork, FORK)
    assert f"still in {OLD}" in cli.run("list", cwd=fork).stderr
    assert (spaces_seen(quick, fork), spaces_seen(quick, till)) == ([], [OLD])
    assert f"{till} still uses it" in advice(quick, fork)

    quick.text(*shlex.split(re.search("`wellkept (.*?)`", advice(quick, fork))[1]), cwd=fork)
    assert (spaces_seen(quick, fork), advice(quick, fork)) == ([OLD], None)


def test_a_clone_that_uses_the_memory_by_an_old_name_keeps_it_too(quick, till):
    point(till, NEW)
    quick.text("list", cwd=till)
    clone(quick, "stale")
    point(till, "git.example.com/ines/checkout")
    assert spaces_seen(quick, till) == []


def test_memory_follows_once_the_last_clone_has(quick, till):
    other = clone(quick, "other")
    point(till, NEW)
    assert spaces_seen(quick, till) == []
    point(other, NEW)
    assert spaces_seen(quick, till) == spaces_seen(quick, other) == [NEW]


@pytest.mark.parametrize("doubt", ["upstream", "unrelated", "workspace", "chosen"])
def test_where_there_is_doubt_doctor_gives_the_command(quick, till, doubt):
    new = "git.example.com/others/site" if doubt == "unrelated" else FORK
    if doubt == "upstream":
        git("-C", till, "remote", "add", "upstream", f"https://{OLD}")
    elif doubt == "workspace":
        quick.text("space", "create", "git.example.com/bakery", "--kind", "workspace")
    elif doubt == "chosen":
        quick.text("space", "move", OLD, "bakery/till", "--yes")
    point(till, new)
    assert spaces_seen(quick, till) == []
    do_as_advised(quick, till)
    assert (spaces_seen(quick, till), advice(quick, till)) == ([new], None)


@pytest.mark.stores("sqlite", "server")
def test_two_spaces_are_joined_only_by_doctors_commands(quick, store, till):
    store.space(NEW, create=True).remember("The drawer sticks.")
    point(till, NEW)
    assert spaces_seen(quick, till) == [NEW]
    do_as_advised(quick, till)
    assert (spaces_seen(quick, till), advice(quick, till)) == ([OLD, OLD], None)


@pytest.mark.stores("server", "postgres")
def test_a_shared_store_moves_nothing_by_itself(quick, till):
    point(till, NEW)
    assert spaces_seen(quick, till) == []
    assert advice(quick, till).endswith(f"wellkept space move {OLD} {NEW}")
    do_as_advised(quick, till)
    assert spaces_seen(quick, till) == [NEW]


def test_doctor_finds_the_namesake_of_a_clone_that_was_made_after_a_renaming(quick, till):
    shutil.rmtree(till)
    do_as_advised(quick, fresh := clone(quick, "fresh", FORK))
    assert spaces_seen(quick, fresh) == [FORK]


def test_conversations_follow_a_project_that_has_no_notes(quick, store):
    folder = clone(quick, "till")
    keep(with_caller(store.space("/"), space=None, project=OLD), "s", ("Which oven?", "The deck oven."))
    point(folder, NEW)
    quick.text("list", cwd=folder)
    assert store.space(f"@me/{NEW}").info().notes == 2


@pytest.mark.stores("server")
def test_conversations_on_this_machine_follow_a_move_on_the_server(quick, till, tmp_path, monkeypatch):
    monkeypatch.setenv("WELLKEPT_HOME", str(tmp_path / "laptop"))
    transcript("s", ("Which oven do we use?", "The deck oven."), cwd=till)
    quick.text("conversations", "on", cwd=till)
    quick.text("conversations", "import", cwd=till)
    point(till, NEW)
    do_as_advised(quick, till)
    assert "deck oven" in quick.text("search", "deck oven", cwd=till)


def test_a_damaged_trail_is_begun_again(quick, till):
    (till / ".git/wellkept-trail").write_bytes(b"\xff[")
    assert spaces_seen(quick, till) == [OLD]
    point(till, NEW)
    assert spaces_seen(quick, till) == [NEW]
