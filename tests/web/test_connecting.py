"""Real OAuth clients, from nothing but the server's address, with a real browser."""

import json
import os
import queue
import re
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager
from functools import partial

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from tests import components, servers
from tests.clients.agents import PROGRAMS
from tests.mcp.clients import Agent
from tests.support import OWNER
from tests.tls import balancer, certificate_for
from tests.web.signing_on import Browser
from wellkept.api.local_backend import open_database


@contextmanager
def official_client(address, trusted, mode, consent):
    """The SDK's client. Whenever it wants a browser, `consent` is called with the address, in this thread."""
    wanted, new_http = queue.Queue(), partial(httpx2.AsyncClient, verify=trusted, trust_env=False, timeout=60)

    async def open_url(url):
        wanted.put(url)

    @asynccontextmanager
    async def opened():
        http = new_http(auth=BrowserAuth("Notebook", open_url=open_url, http_client_factory=new_http))
        async with http, Client(streamable_http_client(address, http_client=http), mode=mode) as sdk:
            yield sdk

    with start_blocking_portal() as portal, ThreadPoolExecutor(1) as pool, ExitStack() as stack:
        connecting = pool.submit(stack.enter_context, portal.wrap_async_context_manager(opened()))
        connecting.add_done_callback(lambda _: wanted.put(None))
        while url := wanted.get(timeout=120):
            consent(url)
        yield Agent(portal, connecting.result())


@pytest.mark.stores("postgres")
@pytest.mark.parametrize(("mode", "query"), [("legacy", ""), ("auto", "?space=acme")])
def test_the_official_client_goes_from_an_address_to_a_note_on_two_nodes(
    chromium, provider, store, tmp_path, monkeypatch, mode, query
):
    acme = store.space("acme", create=True, kind="workspace")
    store.space("acme/pay", create=True)
    listener, log = socket.create_server(("127.0.0.1", 0)), tmp_path / "log"
    monkeypatch.setenv("WELLKEPT_URL", url := f"https://localhost:{listener.getsockname()[1]}")
    settings = provider.environment(GROUPS="staff", ROLES="staff=owner:acme") | {"WELLKEPT_PASSWORDS": "off"}
    provider.serve(url)
    ports, ines = [components.free_port() for _ in range(2)], Browser(chromium, url, ignore_https_errors=True)

    def consent(address):
        ines.go(address)
        ines.follow("Continue with single sign-on")
        ines.enter_as("s-1")
        ines.sees("Connect Notebook?")
        ines.sees("a program on this computer")
        ines.field("chosen").select_option("acme")
        with ines.page.expect_navigation():
            ines.control("Allow").dblclick()

    with (
        servers.as_process(log, "--port", str(ports[0]), **settings),
        servers.as_process(log, "--port", str(ports[1]), **settings),
        balancer(certificate_for("localhost", tmp_path / "proxy.pem"), listener, ports) as counts,
        closing(ines.page.context),
        official_client(
            f"{url}/mcp{query}", ssl.create_default_context(cafile=tmp_path / "proxy.pem"), mode, consent
        ) as agent,
    ):
        assert "waits for review" in agent.call("remember", text="Lunch is at noon.")
        with closing(open_database(None)) as backend, backend.database.transaction(write=True) as db:
            db.execute("UPDATE tokens SET expires = 0 WHERE purpose = 'access'")
        assert "waits for review" in agent.call("remember", text="Deploys are on Tuesdays.")
        assert [it.author for it in acme.pending()] == ["notebook"] * 2

        (listed,) = [it for it in store.tokens() if it.agent]
        assert (listed.principal, listed.role, bool(listed.renew_by)) == ("ines", "contributor", True)
        ines.go(f"{url}/account")
        ines.sees("As the agent notebook · reads and writes acme")
        ines.click(f"Revoke {listed.name}")
        ines.follow("Revoke", within="dialog[open]")
        ines.lacks("notebook")
        assert not [it for it in store.tokens() if it.agent]
    assert (len(counts), "wellkept_" in log.read_text(), provider.secret in log.read_text()) == (2, False, False)


@pytest.mark.stores("sqlite")
def test_mcps_conformance_suite_finds_no_fault_in_the_authorization_server(site, new_browser, node_modules, tmp_path):
    port = components.free_port()
    about = {"redirect_uris": [f"http://127.0.0.1:{port}/callback"], "token_endpoint_auth_method": "none"}
    client_id = httpx2.post(f"{site.url}/oauth/register", json=about).json()["client_id"]
    command = [PROGRAMS / "conformance", "authorization", "--url", site.url, "--resource", f"{site.url}/mcp"]
    command += ["--client-id", client_id, "--port", str(port), "--output-dir", tmp_path]
    (browser := new_browser(site.url)).arrive(site, OWNER)
    environment = {"PATH": f"{PROGRAMS}:{os.defpath}", "HOME": str(tmp_path)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as suite:
        try:
            for line in suite.stdout:
                if address := re.search(r"http\S+/oauth/authorize\?\S+", line):
                    browser.go(address[0])
                    browser.follow("Allow")
        finally:
            suite.kill()
    checks = [it for file in tmp_path.glob("*/checks.json") for it in json.loads(file.read_bytes())]
    assert [it for it in checks if it["status"] != "SUCCESS"] == []
    assert {"authorization-server-metadata", "authorization-code-grant"} <= {it["id"] for it in checks}
