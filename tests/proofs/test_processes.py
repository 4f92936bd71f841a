"""Several real processes on one store: starting together, giving up, and leaving."""

import json
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE

import pytest

import wellkept
from tests import servers
from tests.mcp.clients import call, request
from tests.server.calling import Client
from tests.support import OWNER, WELLKEPT
from wellkept.embeddings.encoder import Encoder

MCP = [WELLKEPT, "mcp", "--space", "shop"]


def ask(server, message):
    server.stdin.write(message + b"\n")
    return json.loads(server.stdout.readline())["result"]


@pytest.mark.model  # It asks for the fixture once its servers run.
def test_servers_start_together_on_a_new_store_and_all_write_while_a_reindex_is_stuck(
    location, cli, tmp_path, request, monkeypatch
):
    entered, released, encode = threading.Event(), threading.Event(), Encoder.encode

    def stuck(*args, **kwargs):
        entered.set()
        released.wait()
        return encode(*args, **kwargs)

    with ExitStack() as stack:
        agents = [stack.enter_context(subprocess.Popen(MCP, stdin=PIPE, stdout=PIPE, bufsize=0)) for _ in range(2)]
        for agent in agents:  # This makes each open the store as soon as it can.
            agent.stdin.write(call("list") + b"\n")
        web = stack.enter_context(servers.as_process(tmp_path / "log"))
        assert not any("unavailable" in agent.stdout.readline().decode() for agent in agents)
        request.getfixturevalue("default_model")
        store = stack.enter_context(wellkept.open(location))
        memory = store.space("shop", create=True)
        memory.write("first", "Something to index.")
        monkeypatch.setattr(Encoder, "encode", stuck)
        indexing = stack.enter_context(ThreadPoolExecutor()).submit(memory.index)
        stack.callback(released.set)
        assert entered.wait(60)
        assert cli.json("write", "typed", "--body", "By the command.", "--space", "shop")["status"] == "live"
        api = Client(web.url, store.create_token(OWNER).token)
        assert api.send("PUT", "notes/sent?space=shop", {"body": "By the server."}).ok["status"] == "live"
        for n, agent in enumerate(agents):
            assert not ask(agent, call("remember", text=f"By agent {n}."))["isError"]
        released.set()
        assert (indexing.result().remaining, len(memory.list())) == (0, 5)


def test_a_hook_gives_up_on_a_silent_wellkept_server_with_one_line(monkeypatch):
    monkeypatch.delenv("PYTHONPATH")  # It holds what lengthens a hook's deadline in other tests.
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "c-1", "cwd": str(Path.cwd())})
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setenv("WELLKEPT_SERVER", f"http://127.0.0.1:{listener.getsockname()[1]}")
        monkeypatch.setenv("WELLKEPT_TOKEN", "made-up")
        done = subprocess.run([WELLKEPT, "hook", "claude"], input=event, capture_output=True, text=True, check=True)
    (line,) = json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"].splitlines()
    assert line.startswith("Wellkept memory is unavailable: the store did not answer in time")


def group_is_running(group):
    """An orphan that has ended stays listed until something reaps it, which in a container may be never."""
    listed = subprocess.run(["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True, check=True).stdout
    return any(int(id) == group and state[0] != "Z" for id, state in map(str.split, listed.splitlines()))


@pytest.mark.stores("sqlite")
@pytest.mark.slow
def test_twenty_servers_leave_no_process_or_lock_however_their_clients_go(memory):
    with ExitStack() as stack:
        launcher = ["sh", "-c", '"$@"; true', "sh", *MCP]  # With more to do, the shell stays as the server's parent.
        options = {"stdin": PIPE, "stdout": PIPE, "bufsize": 0, "start_new_session": True}
        clients = [stack.enter_context(subprocess.Popen(launcher, **options)) for _ in range(20)]
        for n, client in enumerate(clients):
            assert ask(client, request("initialize"))
            assert not ask(client, call("remember", text=f"Tray {n} is clean."))["isError"]
        assert group_is_running(clients[0].pid)
        for n, client in enumerate(clients):
            client.kill() if n % 2 else client.stdin.close()
        for client in clients:
            servers.eventually(lambda client=client: not group_is_running(client.pid))
    assert (memory.remember("No lock is left.").status, len(memory.list())) == ("live", 21)
