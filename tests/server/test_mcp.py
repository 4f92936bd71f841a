"""MCP over streamable HTTP, with the official client and the official conformance suite."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from unittest.mock import patch

import httpx2
import pytest
import uvicorn
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation
from starlette.requests import Request
from starlette.responses import Response

from tests.clients.agents import PROGRAMS
from tests.mcp.clients import Agent
from tests.server.plain import client
from tests.support import OWNER
from wellkept.mcp.protocol import META, STATELESS_VERSION
from wellkept.mcp.tools import TOOLS
from wellkept.server.process import listen
from wellkept.store import listing

pytestmark = pytest.mark.stores("sqlite")

# The suite's other scenarios need its own tools, or resources and prompts, which Wellkept does not offer.
SCENARIOS = ["server-initialize", "ping", "tools-list", "server-sse-multiple-streams", "dns-rebinding-protection"]


@contextmanager
def connect(server, principal=OWNER, *, mode="legacy", name="scribe", headers=()):
    headers = {"Authorization": f"Bearer {server.token(principal)}", **dict(headers)}

    @asynccontextmanager
    async def opened():
        async with httpx2.AsyncClient(headers=headers, verify=False, trust_env=False, timeout=60) as http:
            transport = streamable_http_client(f"{server.url}/mcp?space=acme", http_client=http)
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
        assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")


@contextmanager
def adding_token(url, token):
    """The suite cannot send one. Host and Origin pass as they came, since a scenario is about them."""

    async def proxy(scope, receive, send):
        request = Request(scope, receive)
        headers = {**request.headers, "authorization": f"Bearer {token}"}
        async with httpx2.AsyncClient(verify=False, trust_env=False, timeout=60) as http:
            reply = await http.request(request.method, f"{url}/mcp", headers=headers, content=await request.body())
        await Response(reply.content, reply.status_code, dict(reply.headers))(scope, receive, send)

    with listen("127.0.0.1", 0) as listener, ThreadPoolExecutor(1) as pool:
        running = uvicorn.Server(uvicorn.Config(proxy, log_config=None, lifespan="off", ws="none", date_header=False))
        pool.submit(running.run, [listener])
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            running.should_exit = True


@pytest.mark.usefixtures("node_modules")
def test_the_conformance_scenarios_that_apply_pass(server, tmp_path):
    environment = {"PATH": f"{PROGRAMS}:{os.defpath}", "HOME": str(tmp_path)}
    with adding_token(server.url, server.token()) as url:
        for scenario in SCENARIOS:
            command = [PROGRAMS / "conformance", "server", "--url", f"{url}/mcp", "--scenario", scenario]
            done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
            assert done.returncode == 0, done.stdout + done.stderr
            assert ", 0 failed" in done.stdout, done.stdout
