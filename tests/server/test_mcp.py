"""MCP over streamable HTTP, with the official client."""

import json
import os
import re
import subprocess
from contextlib import asynccontextmanager, contextmanager
from unittest.mock import patch
from urllib.parse import quote

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation

from tests.mcp.clients import Agent, batch, call, request
from tests.server.plain import client
from tests.support import OWNER, WELLKEPT
from wellkept.api.wrapper import client_of
from wellkept.mcp.protocol import MAX_INSTRUCTIONS, META, STATELESS_VERSION
from wellkept.mcp.tools import TOOLS
from wellkept.memory.access.tokens import run_token
from wellkept.memory.retrieval.context import hook_brief
from wellkept.store import listing

pytestmark = pytest.mark.stores("sqlite")


@contextmanager
def connect(server, principal=OWNER, *, mode="legacy", name="scribe", headers=(), query="?space=acme", token=None):
    headers = {"Authorization": f"Bearer {token or server.token(principal)}", **dict(headers)}

    @asynccontextmanager
    async def opened():
        async with httpx2.AsyncClient(headers=headers, verify=False, trust_env=False, timeout=60) as http:
            transport = streamable_http_client(f"{server.url}/mcp{query}", http_client=http)
            async with Client(transport, client_info=Implementation(name=name, version="1"), mode=mode) as sdk:
                yield sdk

    with start_blocking_portal() as portal, portal.wrap_async_context_manager(opened()) as sdk:
        yield Agent(portal, sdk)


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", STATELESS_VERSION)])
def test_an_owners_token_gets_the_six_tools_as_an_agent(server, team, mode, version):
    team.owner.write("deploys", "Deploys happen on Tuesdays.")
    with connect(server, mode=mode) as agent:
        assert agent.client.protocol_version == version
        assert [tool.name for tool in agent.tools()] == list(TOOLS)
        assert "Tuesdays" in agent.call("search", query="deploys")
        assert "waits for review" in agent.call("remember", text="Lunch is at noon.")
        assert "not_found" in agent.call("read", path="absent", refused=True)
    assert [it.author for it in team.owner.pending()] == ["scribe"]


@pytest.mark.parametrize(("name", "author"), [(OWNER, "owner-agent"), ("书记", "书记"), ("My Tool", "my-tool")])
def test_a_client_is_an_agent_whatever_it_calls_itself(server, team, name, author):
    with team.owner.run() as persons, connect(server, name=name, headers={"Wellkept-Run": persons.id}) as agent:
        agent.call("remember", text="Lunch is at noon.")
    assert [it.author for it in team.owner.pending()] == [author]


def test_a_token_keeps_its_limits(server, team):
    with connect(server, "reader") as agent:
        assert "forbidden" in agent.call("remember", text="Lunch is at noon.", refused=True)
    with connect(server, "bot") as agent:
        agent.call("remember", text="Lunch is at noon.")
    assert [it.author for it in team.owner.pending()] == ["bot"]


def runs(team, *names):
    return [team.owner.read(f"kv/{name}.md").run for name in names]


def test_each_session_is_one_run(server, team):
    with connect(server) as first, connect(server) as second:
        for agent, name in [(first, "a"), (second, "b"), (first, "c")]:
            agent.call("remember", text=f"Value {name}.", path=f"kv/{name}.md")
    a, b, c = runs(team, *"abc")
    assert a == c != b


def test_a_stateless_client_names_its_run(server, team):
    with connect(server, mode="auto") as agent:
        for name, conversation in zip("abc", ["one", "two", "one"], strict=True):
            agent.call("remember", text=f"Value {name}.", path=f"kv/{name}.md", meta={"sessionId": conversation})
    with connect(server, mode="auto", headers={"Wellkept-Run": "nightly"}) as agent:
        for name in "de":
            agent.call("remember", text=f"Value {name}.", path=f"kv/{name}.md")
    a, b, c, d, e = runs(team, *"abcde")
    assert a == c != b != d == e


RULE = "Deploys happen on Tuesdays."


def test_each_session_gets_the_brief_with_its_first_result_alone(server, team):
    team.owner.write("deploys", RULE)
    with connect(server, name="claude-code") as first, connect(server, name="claude-code") as second:
        assert RULE not in first.client.instructions
        assert [RULE in agent.brief() for agent in (first, second, first, second)] == [True, True, False, False]
    assert [it.principal for it in team.owner.exposure("deploys")] == ["claude"] * 2


def test_without_a_session_the_brief_is_in_the_instructions_unless_a_run_is_named(server, team):
    for number in range(40):
        team.owner.write(f"rule-{number}", f"Rule {number} " + "is long " * 20)
    team.owner.write("deploys", RULE)
    with connect(server, mode="auto") as agent:
        assert RULE in agent.client.instructions
        assert len(agent.client.instructions) <= MAX_INSTRUCTIONS
        assert agent.brief() == ""
    with connect(server, mode="auto", headers={"Wellkept-Run": "nightly"}) as agent:
        assert RULE not in agent.client.instructions
        assert [RULE in agent.brief() for _ in range(2)] == [True, False]
    assert [it.principal for it in team.owner.exposure("deploys")] == ["scribe"] * 2


def test_a_client_whose_hooks_use_this_server_gets_no_brief_from_it(server, team):
    team.owner.write("deploys", RULE)
    remote = os.environ | {"WELLKEPT_SERVER": server.url, "WELLKEPT_TOKEN": server.token()}
    for name in ("claude", "codex"):
        event = json.dumps({"hook_event_name": "SessionStart", "session_id": "one"})
        hook = [WELLKEPT, "hook", name, "--space", "acme"]
        assert RULE in subprocess.check_output(hook, input=event, env=remote, text=True)
    for mode in ("legacy", "auto"):
        with connect(server, name="claude-code", mode=mode) as agent:
            assert RULE not in agent.client.instructions + agent.brief()
    with connect(server, name="codex-mcp-client") as agent:
        assert [RULE in agent.brief(sessionId=it) for it in ("one", "two")] == [False, True]
    with connect(server, "reader", name="claude-code") as agent:
        assert RULE in agent.brief()


def test_a_tool_does_not_say_where_a_failing_database_is(server, team, location):
    with connect(server) as agent, patch.object(listing, "page", side_effect=OSError("disk error")):
        said = agent.call("list", refused=True)
    assert "unavailable" in said
    assert location not in said


def test_a_stateless_request_must_agree_with_its_headers(server, team):
    envelope = {f"{META}protocolVersion": STATELESS_VERSION, f"{META}clientCapabilities": {}}

    def post(method="tools/call", meta=envelope, **changes):
        headers = {"protocol-version": STATELESS_VERSION, "method": method, "name": "list"}
        headers |= {name.replace("_", "-"): value for name, value in changes.items()}
        message = {"jsonrpc": "2.0", "id": 7, "method": method, "params": {"name": "list", "_meta": meta}}
        response = http.post(url, json=message, headers={f"mcp-{name}": it for name, it in headers.items() if it})
        assert response.json()["id"] == 7
        return response.status_code, response.json().get("error", {}).get("code")

    with client(server.url, server.token(), space="acme") as http:
        url = f"{server.url}/mcp"
        assert post() == post(name="=?base64?bGlzdA==?=") == (200, None)
        assert post(name="forget") == post(name=None) == (400, -32020)
        assert post(protocol_version=None) == post(protocol_version="2025-11-25") == (400, -32020)
        assert post(meta={}) == post(meta={f"{META}protocolVersion": STATELESS_VERSION}) == (400, -32602)
        assert post(protocol_version="2099-01-01") == (400, -32022)
        assert post("prompts/list") == (404, -32601)
        assert post("prompts/list", meta={}, protocol_version="2025-11-25") == (200, -32601)


def test_what_is_not_a_request_gets_the_transports_status(server):
    url = f"{server.url}/mcp"
    with client(server.url, server.token()) as http, client(server.url) as stranger:
        assert http.post(url, json={"jsonrpc": "2.0", "method": "notifications/initialized"}).status_code == 202
        assert [http.post(url, content=it).status_code for it in (b"{", b"[]", b"{}", b"\xff")] == [400] * 4
        assert http.get(url).status_code == http.delete(url).status_code == 405
        response = stranger.post(url, json={"jsonrpc": "2.0", "id": 1, "method": "ping"})
        assert (response.status_code, response.headers["www-authenticate"].split()[0]) == (401, "Bearer")


def test_a_batch_is_answered_in_the_revision_that_has_batches(server, team):
    notice = b'{"jsonrpc": "2.0", "method": "notifications/initialized"}'
    messages = batch(call("remember", text="Lunch is at noon.", path="kv/lunch.md"), notice, request("ping", id=2))
    with client(server.url, server.token(), space="acme") as http:

        def post(content, version=None):
            headers = {"MCP-Protocol-Version": version} if version else {}
            return http.post(f"{server.url}/mcp", content=content, headers=headers)

        for later in ("2025-06-18", "2025-11-25", STATELESS_VERSION):
            refused = post(messages, later)
            assert (refused.status_code, refused.json()["error"]["code"]) == (400, -32600)
        assert team.owner.list("kv") == []
        for version in (None, "2025-03-26"):
            saved, pong = post(messages, version).json()
            assert (saved["result"]["isError"], pong["id"]) == (False, 2)
        assert post(batch(notice, notice)).status_code == 202
    assert team.owner.read("kv/lunch.md").body == "Lunch is at noon."


def saved_in(server, principal=OWNER, **options):
    """The spaces that get a note which is remembered at an address without a space."""
    with connect(server, principal, query="", **options) as agent:
        agent.call("remember", text="Lunch is at noon.", path="kv/lunch.md")
    spaces = [it.name for it in server.local.spaces() if "@" not in it.name]
    return [name for name in spaces if server.local.space(name).list("kv", within=name)]


@pytest.mark.parametrize("only", ["shop", "home", None])
def test_without_a_space_the_only_one_is_used(server, only):
    server.local.space("@me").remember("I like tea.")
    if only:
        server.local.space(only, create=True)
        with connect(server, query="") as agent:
            agent.call("remember", text="My own.", to="agent")
            agent.call("remember", text="For now.", to="conversation")
    assert saved_in(server) == [only or "home"]


@pytest.mark.parametrize("space", ["shop", "home"])
@pytest.mark.parametrize("confined", ["token", "person", "run", "run's token"])
def test_without_a_space_a_caller_who_is_confined_to_one_works_there(server, space, confined):
    memory = server.local.space(space, create=True)
    for other in ("acme", f"{space}/till"):
        server.local.space(other, create=True)
    memory.add_member("ines", "contributor")
    with server.open() as remote, remote.space(space).run(agent="helper") as run:
        options = {
            "token": {"token": server.token(spaces=[space])},
            "person": {"principal": "ines"},
            "run": {"headers": {"Wellkept-Run": run.id}},
            "run's token": {"token": client_of(run).call(run_token).token},
        }
        assert saved_in(server, **options[confined]) == [space]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_without_a_space_a_caller_with_several_is_told_to_choose_among_their_own(server, mode):
    for name in ("acme", "acme/shop", "home", "secret"):
        server.local.space(name, create=True)
    for name in ("acme/shop", "home"):
        server.local.space(name).add_member("ines", "contributor")
    for principal, choices in [("ines", "acme/shop, home"), (OWNER, "acme, acme/shop, home, secret")]:
        with connect(server, principal, mode=mode, query="") as agent:
            for tool, arguments in [("remember", {"text": "Lunch is at noon."}), ("search", {"query": "lunch"})]:
                said = agent.call(tool, refused=True, **arguments)
                assert "/mcp?space=NAME" in said
                assert said.endswith(f"one of: {choices}.")
    assert not any(it.notes or it.pending for it in server.local.spaces())


@pytest.mark.parametrize("by", ["id", "token"])
def test_two_users_with_one_session_id_stay_apart_and_hear_of_no_shell(server, by):
    support = server.local.space("support", create=True)
    support.write("refunds", "Refunds take five days.")
    support.write("kv/queue", "The queue is long.")
    server.local.space("@me").remember("The owner likes quince.")
    # The owner's own hooks at work in the space must not be taken to have briefed a user.
    client_of(support).with_caller(agent="claude", run="claude:hooked").call(hook_brief, cap=4000)
    client_of(server.local).backend.flush_exposure()

    def as_user(id):
        named = {"query": f"?space=support&user={quote(id)}"}
        theirs = {"query": "", "token": support.user_token(id).token}
        return connect(
            server, name="claude-code", headers={"Wellkept-Run": "same"}, **(named if by == "id" else theirs)
        )

    support.user("a|1").remember("Is on the Pro plan.")
    with as_user("a|1") as ann, as_user("A|1") as bob:
        said = [ann.brief(), bob.brief()]
        assert [("five days" in it, "Pro plan" in it) for it in said] == [(True, True), (True, False)]
        said += [
            ann.call("remember", text="Prefers German.", to="person"),
            bob.call("remember", text="Prefers French."),
        ]
        said += [ann.call("remember", text="Seen on the web.", untrusted=True), ann.call("list"), ann.brief()]
        assert "German" not in bob.call("search", query="prefers German") + bob.call("list")
        said += [
            ann.call("edit", path="support:refunds", new="No.", refused=True),
            ann.call("forget", path="is-on-the-pro-plan"),
        ]
        said += [ann.call("read", path=it, refused=True) for it in ("is-on-the-pro-plan", "prefers-french", "kv/queue")]
        assert [it.name for it in ann.tools()] == list(TOOLS)
    assert not re.search(r"wellkept |WELLKEPT|folder|--[a-z]|/~|quince|French\.|queue is", "".join(said[:3] + said[4:]))
    german, french = support.user("a|1").read("prefers-german"), support.user("A|1").read("prefers-french")
    assert german.run != french.run
    assert [it.space for it in support.users()] == [french.space, german.space]
    assert len(server.local.space("@me").list()) == 1
