"""Long-lived commands whose store hangs, is locked or is slow. A wait that ended only by a timeout would fail these."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.proofs.relay import relay_to
from tests.servers import eventually
from tests.support import WELLKEPT, Quick
from wellkept.api import local_backend
from wellkept.local.folder import patience
from wellkept.system import settings

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="sends signals")]

WAIT = 25
"""Less than any timeout of a request or a lock."""
WAITING = "import os, sys; print(os.environ['WELLKEPT_FOLDER'], flush=True); sys.stdin.read(); exit(7)"


@contextmanager
def started(*arguments, **variables):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([WELLKEPT, *arguments], text=True, env=os.environ | variables, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def running(**variables):
    return started("run", "--space", "shop", "--", sys.executable, "-c", WAITING, **variables)


@pytest.fixture
def trouble(location, store):
    """Gives the variables that lead a process to the store, and a context in which that gives it no answer."""
    name = "WELLKEPT_SERVER" if "WELLKEPT_SERVER" in os.environ else "WELLKEPT_DATABASE_URL"
    if name not in os.environ:
        yield {}, lambda: store._client.backend.database.transaction(write=True)
        return
    address = urlsplit(os.environ[name])
    with relay_to(address.hostname, address.port) as relay:
        yield {name: os.environ[name].replace(f":{address.port}", f":{relay.port}")}, relay.silent


@pytest.mark.stores("sqlite", "postgres", "server")
@pytest.mark.parametrize("pause", [0, 1], ids=["at the end", "in mid-run"])
def test_a_run_ends_with_its_command_and_says_what_is_left(memory, trouble, pause):
    variables, silent = trouble
    with running(**variables) as run:
        folder = Path(run.stdout.readline().strip())
        with silent():
            (folder / "knowledge/late.md").write_text("Written too late.")
            time.sleep(pause)
            said = run.communicate(timeout=WAIT)[1]
    assert run.returncode == 7
    assert "did not answer" in said
    assert "1 change may not be in memory: knowledge/late.md." in said
    assert said.endswith(f"wellkept sync {folder}\n")
    Quick().text("sync", folder)
    assert (memory.read("late").revision, memory.activity()[0].ended_at is not None) == (1, True)


@pytest.mark.stores("sqlite", "postgres", "server")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize("stage", ["start", "command", "last sync"])
def test_a_signal_ends_a_run_at_every_stage(memory, trouble, stage, number):
    variables, silent = trouble
    with ExitStack() as stack:
        if stage == "start":
            stack.enter_context(silent())
        run = stack.enter_context(running(**variables))
        if stage != "start":
            folder = Path(run.stdout.readline().strip())
            stack.enter_context(silent())
            (folder / "kv/late.md").write_text("Written too late.")
        if stage == "last sync":
            run.stdin.close()
        time.sleep(2)
        run.send_signal(number)
        assert run.wait(WAIT) in ((7,) if stage == "last sync" else (-number, 128 + number))
        assert stage == "start" or "kv/late.md" in run.stderr.read()
    assert len(list(settings.runs_folder().glob("*/kv/late.md"))) == (stage != "start")


def test_a_server_that_never_answers_starts_no_command(monkeypatch, tmp_path):
    monkeypatch.setattr(patience, "FIRST_ANSWER", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as hung:
        monkeypatch.setenv("WELLKEPT_SERVER", f"http://127.0.0.1:{hung.getsockname()[1]}")
        monkeypatch.setenv("WELLKEPT_TOKEN", "any")
        assert "did not answer" in Quick().run("run", "--", "touch", tmp_path / "ran").stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.stores("server")
def test_a_slow_server_with_much_to_sync_is_waited_for(memory, cli, monkeypatch):
    execute = local_backend.LocalBackend.execute

    def slowly(self, caller, calls, key=None):
        time.sleep(0.15 * len(calls[0].arguments.get("changes") or ()))
        return execute(self, caller, calls, key)

    monkeypatch.setattr(local_backend.LocalBackend, "execute", slowly)
    writing = 'for n in $(seq 80); do echo "Number $n." > "$WELLKEPT_FOLDER/kv/$n"; done'
    result = json.loads(cli.text("run", "--space", "shop", "--json", "--", "sh", "-c", writing))
    assert (result["folder"], result["unfiled"], len(memory.list("kv"))) == (None, [], 80)


@pytest.mark.stores("server")
def test_a_dead_connection_does_not_cost_the_last_sync(memory, trouble):
    variables, silent = trouble
    with running(**variables) as run:
        folder = Path(run.stdout.readline().strip())
        with silent():
            time.sleep(1)
        (folder / "knowledge/late.md").write_text("Written at the end.")
        run.communicate(timeout=WAIT)
    assert (memory.read("late").body, folder.exists()) == ("Written at the end.", False)


@pytest.mark.stores("sqlite", "postgres", "server")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_an_mcp_server_that_waits(memory, trouble, number):
    variables, silent = trouble

    def call(tool, **arguments):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        print(json.dumps(message), file=mcp.stdin, flush=True)

    with started("mcp", "--space", "shop", "--agent", "helper", **variables) as mcp:
        call("remember", text="Deploys are on Tuesdays.")
        eventually(memory.list)
        with silent():
            call("remember", text="The cache is in Redis.")
            time.sleep(1)
            mcp.send_signal(number)
            assert mcp.wait(WAIT) in (-number, 128 + number)
