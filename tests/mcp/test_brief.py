"""The brief that a client without hooks gets, and that one with hooks does not."""

import json
import os
import subprocess
import time
from pathlib import Path
from unittest.mock import Mock

import pytest

from tests.mcp.clients import call, connect, exchange, request
from tests.support import WELLKEPT
from wellkept.hooks import presence
from wellkept.mcp import briefing
from wellkept.mcp.protocol import Connection
from wellkept.model.errors import Unavailable

pytestmark = pytest.mark.stores("sqlite")
RULE = "Deploys happen on Tuesdays."
SHOP = ("--space", "shop")


@pytest.fixture(autouse=True)
def _rule(memory):
    memory.write("deploys", RULE)


def start(client, conversation="one", cwd="."):
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": conversation, "cwd": str(cwd)})
    assert RULE in subprocess.check_output([WELLKEPT, "hook", client, *SHOP], input=event, text=True)


def age_the_hooks():
    for marker in Path(presence.folder()).iterdir():
        os.utime(marker, (0, time.time() - presence.RECENT))


def test_it_follows_the_first_result_that_is_no_refusal_and_is_recorded(memory):
    with connect(*SHOP) as agent:
        assert RULE not in agent.client.instructions
        agent.call("read", path="absent", refused=True)
        assert (agent.brief().strip(), agent.brief()) == (memory.brief().text.strip(), "")
    assert [it.principal for it in memory.exposure("deploys")] == ["scribe"]


def test_it_shows_memory_as_the_first_call_left_it_and_is_left_out_if_that_is_empty():
    (reply,) = exchange(call("forget", path="deploys"), command=(WELLKEPT, "mcp", *SHOP))
    assert [it["text"][:8] for it in reply["result"]["content"]] == ["Archived"]


def test_each_conversation_of_one_server_gets_it_once_unless_it_has_hooks():
    with connect(*SHOP, name="codex-mcp-client") as agent:
        start("codex", "hooked")
        given = [RULE in agent.brief(sessionId=it) for it in ("one", "hooked", "two", "one")]
    assert given == [True, False, True, False]


@pytest.mark.parametrize(
    ("client", "flags", "name", "meta"),
    [
        ("gemini", ["--agent", "gemini"], "gemini-cli-mcp-client", {}),
        ("claude", ["--agent", "helper"], "claude-code", {}),
        ("copilot", [], "Visual Studio Code", {"vscode.conversationId": "not the hook's id"}),
    ],
)
def test_a_hook_after_the_handshake_is_enough_although_the_server_is_not_told_its_id(client, flags, name, meta):
    with connect(*SHOP, *flags, name=name) as agent:
        start(client)
        assert agent.brief(**meta) == ""


def test_hooks_of_another_client_or_project_or_of_long_ago_do_not_count(tmp_path):
    start("gemini")
    age_the_hooks()
    start("claude")
    (tmp_path / "other").mkdir()
    start("gemini", cwd=tmp_path / "other")
    with connect(*SHOP, "--agent", "gemini") as agent:
        assert RULE in agent.brief()


def test_a_conversation_in_the_environment_counts_however_long_ago_its_hooks_ran(monkeypatch):
    start("claude")
    age_the_hooks()
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "one")
    with connect(*SHOP, "--agent", "claude") as agent:
        assert agent.brief() == ""


def test_after_a_long_pause_only_a_client_that_names_no_conversation_gets_it_again(memory, monkeypatch):
    connection = Connection(lambda *_: memory, briefing.LocalBriefing())

    def blocks(**meta):
        return len(connection.answer(json.loads(request("tools/call", name="list", _meta=meta)))["result"]["content"])

    assert [blocks(), blocks(sessionId="one"), blocks()] == [2, 2, 1]
    monkeypatch.setattr(briefing, "PAUSE", -1)
    assert [blocks(), blocks(sessionId="one")] == [2, 1]


def test_cursors_server_works_in_the_windows_folder(tmp_path, monkeypatch):
    (tmp_path / "a, b/.wellkept").mkdir(parents=True)
    (tmp_path / "a, b/.wellkept/config.toml").write_text('space = "shop"\n')
    monkeypatch.setenv("WORKSPACE_FOLDER_PATHS", str(tmp_path / "a, b"))
    with connect("--agent", "cursor") as agent:
        assert RULE in agent.brief()


def test_tools_still_work_when_the_brief_cannot_be_made(memory, tmp_path, monkeypatch, caplog):
    (worktree := tmp_path / "worktree").mkdir()
    monkeypatch.chdir(worktree)
    worktree.rmdir()
    for client in ("scribe", "claude-code"):
        connection = Connection(lambda *_: memory, briefing.LocalBriefing(), client)
        result = connection.answer(json.loads(call("read", path="deploys")))["result"]
        assert (result["isError"], RULE in result["content"][0]["text"]) == (False, True)
    assert caplog.messages == ["The last conversation could not be given", "The brief could not be given"]


def test_it_is_given_although_the_last_conversation_cannot_be_read(memory, monkeypatch, caplog):
    monkeypatch.setattr(briefing.pick_up, "last", Mock(side_effect=Unavailable("the store is busy.")))
    assert RULE in briefing.LocalBriefing().give(None, memory)
    assert "the store is busy" in caplog.text


def test_a_server_for_one_user_gives_their_brief_even_where_hooks_run(memory):
    memory.user("ann").remember("Is on the Pro plan.")
    presence.record("claude", str(Path.cwd()))
    with connect(*SHOP, "--user", "ann", name="claude-code") as agent:
        brief = agent.brief()
        assert "wellkept" not in agent.call("remember", text="Prefers German.", to="person") + brief
    assert (RULE in brief, "Pro plan" in brief, memory.users()[0].notes) == (True, True, 2)
