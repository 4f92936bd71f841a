"""Real coding agents sign in to a server by its address alone, and then save a note."""

import os
import pty
import re
import subprocess
import threading
from contextlib import closing

import httpx2
import pytest

from tests import servers
from tests.clients.agents import ALL_AGENTS, write
from tests.clients.model import Model
from tests.support import OWNER
from tests.web.visitors import Plain
from wellkept.system.admission import Admission

AUTHORIZE = r"http://[^ ]+?/oauth/authorize\?[!-~]+"


def add_server(agent, url):
    """Gives the options that let the agent call a tool."""
    if agent.name == "codex":
        write(agent.config, f'{agent.config.read_text()}[mcp_servers.wellkept]\nurl = "{url}"\nrequired = true\n')
        write(agent.config, f'{agent.config.read_text()}default_tools_approval_mode = "approve"\n')
        return ("--skip-git-repo-check",)
    if agent.name == "claude":
        write(agent.home / ".claude.json", {"mcpServers": {"wellkept": {"type": "http", "url": url}}})
        return ("--allowedTools", "mcp__wellkept")
    write(agent.project / "opencode.json", {"mcp": {"wellkept": {"type": "remote", "url": url}}})
    return ()


@pytest.mark.stores("sqlite")
@pytest.mark.parametrize("name", ["claude", "codex", "opencode"])
def test_a_real_client_needs_only_the_address(node_modules, new_location, tmp_path, name):
    # Otherwise a client would have the server fetch its description from the internet.
    with (
        servers.in_thread(new_location(), admission=Admission(client_documents=False)) as site,
        closing(Plain(site, OWNER)) as browser,
        Model() as model,
    ):
        acme, agent = site.local.space("acme", create=True, kind="workspace"), ALL_AGENTS[name](model, tmp_path)
        options = add_server(agent, f"{site.url}/mcp?space=acme")
        keyboard, terminal = pty.openpty()
        with agent.start(
            "mcp", "auth" if name == "opencode" else "login", "wellkept", stdin=terminal, stderr=subprocess.STDOUT
        ) as process:
            (deadline := threading.Timer(180, agent.end, [process])).start()
            try:
                address = next(found[0] for line in process.stdout if (found := re.search(AUTHORIZE, line)))
                answer = browser.post(
                    address, data={"csrf": browser.csrf, "do": "allow", "chosen": "acme", "access": "write"}
                )
                httpx2.get(answer.headers["location"], trust_env=False, timeout=60)
                assert process.wait(60) == 0, process.stdout.read()
            finally:
                deadline.cancel()
                agent.end(process)
                os.close(keyboard)
                os.close(terminal)
        agent.converse(agent.calls("remember", text="Lunch is at noon."), options=options)
        assert [it.author for it in acme.pending()] == [name]
