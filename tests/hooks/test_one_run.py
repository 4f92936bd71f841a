"""A conversation is one run across its hooks, its MCP calls and the commands in its shell."""

import json
import os

import pytest

from tests.support import quick_first

pytestmark = pytest.mark.stores("sqlite")

VARIABLES = {
    "claude": {"CLAUDE_CODE_SESSION_ID": "c-1"},
    "codex": {"CODEX_THREAD_ID": "c-1"},
    "pi": {"WELLKEPT_CONVERSATION": "pi:c-1"},
}


def remember_over_mcp(cli, agent, client, text, *options, variables=(), meta=()):
    call = {"name": "remember", "arguments": {"text": text}, "_meta": dict(meta)}
    requests = [("initialize", {"clientInfo": {"name": client}}), ("tools/call", call)]
    lines = (json.dumps({"id": 1, "method": method, "params": params}) + "\n" for method, params in requests)
    replies = cli.text("mcp", *options, input="".join(lines), cwd=agent.cwd, env=os.environ | dict(variables))
    assert "Saved" in replies


def runs_of(memory):
    return [(run.principal, run.total) for run in memory.activity()]


@pytest.mark.parametrize(
    ("name", "client"), quick_first(("claude", "claude-code"), ("codex", "codex-mcp-client"), ("pi", "pi"))
)
def test_tools_and_shell_write_in_the_run_of_the_hooks(memory, cli, agent, name, client):
    agent = agent.but(client=name)
    agent.start()
    # Codex gives its servers no variables, and names the conversation in each call.
    named = {"meta": {"threadId": "c-1"}} if name == "codex" else {"variables": VARIABLES[name]}
    remember_over_mcp(cli, agent, client, "Said through a tool.", **named)
    cli.text("remember", "Said in the shell.", cwd=agent.cwd, env=os.environ | VARIABLES[name])
    assert runs_of(memory) == [(name, 2)]
    assert agent.tool() == ""
    assert agent.send("SessionEnd") == ""
    assert memory.activity()[0].ended_at


def test_a_clients_variable_alone_makes_nobody_an_agent(memory, quick, agent):
    agent.but(conversation="another").start()
    everything = {name: value for variables in VARIABLES.values() for name, value in variables.items()}
    quick.text("remember", "Said by a person.", cwd=agent.cwd, env=os.environ | everything)
    assert runs_of(memory) == [("owner", 1)]


def test_an_agent_cannot_confirm_its_own_proposal_from_its_shell(team, quick, agent):
    agent.start()
    shell = {"env": os.environ | VARIABLES["claude"]}
    assert quick.json("write", "idea", "--body", "Ship.", "--space", "acme", **shell)["status"] == "pending"
    assert quick.error("confirm", "idea", "--space", "acme", **shell)["code"] == "forbidden"


def test_a_client_started_by_another_agent_stays_out_of_that_ones_run(memory, cli, agent):
    agent.start()
    cli.text("remember", "Said by Claude.", cwd=agent.cwd, env=os.environ | VARIABLES["claude"])
    remember_over_mcp(cli, agent, "gemini-cli-mcp-client", "Said by Gemini.", variables=VARIABLES["claude"])
    assert runs_of(memory) == [("gemini", 1), ("claude", 1)]


def test_an_enclosing_run_takes_the_place_of_the_conversations_own(memory, quick, agent, monkeypatch):
    with memory.run(agent="claude") as run:
        monkeypatch.setenv("WELLKEPT_RUN", run.id)
        agent.start()
        assert quick.json("remember", "In the shell.", env=os.environ | VARIABLES["claude"])["run"] == run.id
        assert agent.tool() == agent.send("SessionEnd") == ""
        assert memory.activity()[0].ended_at is None


@pytest.mark.stores("sqlite", "postgres", "server")
def test_a_first_write_to_another_space_does_not_move_the_conversation(store, memory, cli, agent):
    store.space("elsewhere", create=True)
    agent.start()
    cli.text("remember", "An aside.", "--space", "elsewhere", env=os.environ | VARIABLES["claude"])
    remember_over_mcp(cli, agent, "claude-code", "At home.", variables=VARIABLES["claude"])
    assert (
        cli.json("remember", "From the shell.", cwd=agent.cwd, env=os.environ | VARIABLES["claude"])["space"] == "shop"
    )
    assert "At home." in memory.brief().text
    assert agent.start(source="compact") == memory.brief().text
