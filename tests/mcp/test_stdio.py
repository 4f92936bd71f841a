"""The server as a process, and messages that no good client sends."""

import json
import os
import subprocess
import sys
from subprocess import PIPE

import pytest

from tests.mcp.clients import batch, call, exchange, request
from tests.support import WELLKEPT

STATELESS = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}
NOISY_SERVER = """
import os, sys, wellkept.cli.main
search = wellkept.Memory.search
def noisy(*args, **kwargs):
    print("chatter", flush=True)
    os.write(1, b"native chatter")
    return search(*args, **kwargs)
wellkept.Memory.search = noisy
sys.exit(wellkept.cli.main.run(["mcp"]))
"""


def test_a_malformed_message_gets_an_error_and_the_server_goes_on():
    cases = {
        b"{not json": -32700,
        b"\xff\xfe\xfd": -32700,
        b"[" * 100_000: -32700,
        b"7": -32600,
        b"{}": -32600,
        b"[]": -32600,
        batch(*[request("ping")] * 101): -32600,
        b'{"id": 1}': -32600,
        b'{"id": NaN, "method": "ping"}': -32600,
        b'{"id": 1, "method": 5}': -32600,
        b"x" * 9_000_000: -32600,
        request("resources/list"): -32601,
        b'{"id": 1, "method": "ping", "params": "x"}': -32602,
        call("confirm"): -32602,
        request("tools/call", name="list", arguments=[1]): -32602,
        request("ping", _meta={"io.modelcontextprotocol/protocolVersion": "1999-01-01"}): -32022,
        request("ping", _meta=STATELESS): -32601,
        request("initialize", _meta=STATELESS): -32601,
    }
    unanswered = [b"", b'{"method": "notifications/initialized"}', b'{"id": 3, "result": {}}']
    *errors, last = exchange(*cases, *unanswered, request("ping", id="last"))
    assert [it["error"]["code"] for it in errors] == list(cases.values())
    assert last == {"jsonrpc": "2.0", "id": "last", "result": {}}


def test_half_a_character_is_refused_or_harmless_wherever_it_is(location):
    half = "\ud83d"
    replies = exchange(
        request("initialize", clientInfo={"name": half}),
        call("remember", text=half),
        call("read", path=half),
        call("list", **{half: 1}),
        request("tools/call", name="list", _meta={"sessionId": half}),
        call("remember", text="Whole."),
    )
    assert [it["result"]["isError"] for it in replies[1:]] == [True, True, True, True, False]


def test_the_handshake_keeps_a_version_that_both_sides_know():
    replies = exchange(*(request("initialize", protocolVersion=it) for it in ("2025-06-18", "2099-01-01")))
    assert [it["result"]["protocolVersion"] for it in replies] == ["2025-06-18", "2025-11-25"]


def test_a_batch_gets_a_reply_for_each_request_until_a_later_revision_is_agreed():
    notice = b'{"method": "notifications/initialized"}'
    work = [call("remember", text="Rye is in aisle 4."), notice, call("search", query="rye")]
    misplaced = [b"7", batch(request("ping")), request("initialize"), request("tools/list", _meta=STATELESS)]
    _, (_, found, *errors), _, refused = exchange(
        request("initialize", protocolVersion="2025-03-26"),
        batch(notice),
        batch(*work, *misplaced),
        request("initialize", protocolVersion="2025-06-18"),
        batch(request("ping")),
    )
    assert "aisle 4" in found["result"]["content"][0]["text"]
    assert [it["error"]["code"] for it in [*errors, refused]] == [-32600] * 5


def test_a_broken_store_is_a_tools_error(tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/wellkept.db").write_bytes(b"not a database " * 400)
    _, reply = exchange(request("initialize"), call("search", query="rye"))
    assert reply["result"]["isError"]
    assert "unavailable" in reply["result"]["content"][0]["text"]


def test_nothing_but_replies_reaches_standard_output():
    replies = exchange(call("search", query="rye"), request("ping"), command=[sys.executable, "-c", NOISY_SERVER])
    assert ["result" in it for it in replies] == [True, True]


def test_a_write_that_was_answered_survives_a_kill(memory):
    with subprocess.Popen([WELLKEPT, "mcp", "--space", "shop"], stdin=PIPE, stdout=PIPE, bufsize=0) as server:
        server.stdin.write(call("remember", text="Stocktaking is in April.") + b"\n")
        reply = json.loads(server.stdout.readline())
        server.kill()
    assert not reply["result"]["isError"]
    assert [it.snippet for it in memory.search("stocktaking")] == ["Stocktaking is in April."]


@pytest.mark.stores("sqlite")
def test_the_server_leaves_with_its_parent_although_its_input_stays_open(memory):
    reader, writer = os.pipe()
    launcher = [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])", WELLKEPT, "mcp"]
    try:
        with subprocess.Popen(launcher, stdin=reader, stdout=PIPE) as parent:
            os.write(writer, call("remember", text="Hello.") + b"\n")
            assert parent.stdout.readline()
            parent.kill()
            # The output ends only when the server, which shares it, has gone too.
            assert parent.communicate(timeout=120)[0] == b""
    finally:
        os.close(reader)
        os.close(writer)
    assert memory.remember("No lock is left.").status == "live"
