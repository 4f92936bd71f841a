"""MCP's official conformance suite against `wellkept serve`, in each revision that both know."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import pytest
import uvicorn
from starlette.requests import Request
from starlette.responses import Response

from tests import servers
from tests.clients.agents import PROGRAMS
from tests.support import OWNER
from wellkept.mcp.protocol import VERSIONS
from wellkept.server.process import listen

pytestmark = [pytest.mark.stores("sqlite"), pytest.mark.usefixtures("node_modules")]

# Each is a scenario, or one check of a scenario, that cannot apply. Every other check must pass without a warning.
NEED_THE_SUITES_OWN_TOOLS = """
    elicitation-sep1034-defaults elicitation-sep1330-enums http-custom-header-server-validation json-schema-2020-12
    input-required-result-basic-elicitation input-required-result-basic-list-roots input-required-result-basic-sampling
    input-required-result-capability-check input-required-result-ignore-extra-params
    input-required-result-missing-input-response input-required-result-multi-round
    input-required-result-multiple-input-requests input-required-result-request-state input-required-result-result-type
    input-required-result-tampered-state
    tools-call-audio tools-call-elicitation tools-call-embedded-resource tools-call-error tools-call-image
    tools-call-mixed-content tools-call-sampling tools-call-simple-text tools-call-with-logging tools-call-with-progress
    sep-2575-server-rejects-undeclared-capability sep-2575-missing-capability-http-400
    sep-2575-http-server-no-independent-requests-on-stream sep-2575-server-no-log-without-loglevel
"""
NEED_UNDECLARED_CAPABILITIES = """
    completion-complete logging-set-level
    prompts-get-embedded-resource prompts-get-simple prompts-get-with-args prompts-get-with-image prompts-list
    input-required-result-non-tool-request sep-2549-prompts-list-caching-hints
    resources-list resources-read-binary resources-read-text resources-subscribe resources-templates-read
    resources-unsubscribe sep-2164-resource-not-found
    sep-2549-resources-list-caching-hints sep-2549-resources-templates-list-caching-hints
"""
EXCUSED = {*NEED_THE_SUITES_OWN_TOOLS.split(), *NEED_UNDECLARED_CAPABILITIES.split()}
# The suite does not know 2024-11-05, which had another transport for HTTP.
MUST_RUN = {
    "2026-07-28": {"server-stateless", "tools-list", "caching", "http-header-validation", "dns-rebinding-protection"},
    "2025-11-25": {
        "server-initialize",
        "tools-list",
        "ping",
        "server-sse-multiple-streams",
        "dns-rebinding-protection",
    },
    "2025-06-18": {"server-initialize", "tools-list", "ping", "server-session-lifecycle"},
    "2025-03-26": {"server-session-lifecycle"},
}


@contextmanager
def adding_token(url, token):
    """The suite cannot send one. Host and Origin pass as they came, since a scenario is about them."""

    async def proxy(scope, receive, send):
        request = Request(scope, receive)
        headers = [*request.headers.raw, (b"authorization", f"Bearer {token}".encode())]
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


def run_suite(url, version, folder):
    """Every check that was made, each with its scenario."""
    command = [PROGRAMS / "conformance", "server", "--url", f"{url}/mcp", "--suite", "all", "--spec-version", version]
    environment = {"PATH": f"{PROGRAMS}:{os.defpath}", "HOME": str(folder)}
    subprocess.run([*command, "--timeout", "120000", "--output-dir", folder], env=environment, timeout=600)
    for file in folder.glob("server-*/checks.json"):
        scenario = file.parent.name.removeprefix("server-")[: -len("-2026-01-01T00-00-00-000Z")]
        yield from ((scenario, check) for check in json.loads(file.read_bytes()))


@pytest.mark.parametrize("version", [it for it in VERSIONS if it != "2024-11-05"])
def test_every_check_that_applies_passes(store, tmp_path, version):
    token = store.create_token(OWNER).token
    with servers.as_process(tmp_path / "server.log") as server, adding_token(server.url, token) as url:
        checks = list(run_suite(url, version, tmp_path))
    failed = [
        (scenario, it["id"], it.get("errorMessage"))
        for scenario, it in checks
        if it["status"] in ("FAILURE", "WARNING")
        and (it["id"] == "wire-schema-valid" or EXCUSED.isdisjoint([scenario, it["id"]]))
    ]
    assert failed == []
    assert {scenario for scenario, it in checks if it["status"] == "SUCCESS"} >= MUST_RUN[version]
