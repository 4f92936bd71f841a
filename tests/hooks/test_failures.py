"""A hook never blocks or breaks the agent."""

import json
import socket
import sqlite3
import subprocess
from contextlib import closing

import pytest

UNAVAILABLE = "Wellkept memory is unavailable"
TOO_LATE = f"{UNAVAILABLE}: the store did not answer in time"


@pytest.fixture
def agent(cold_agent):
    return cold_agent


@pytest.fixture
def real_deadline(monkeypatch):
    monkeypatch.delenv("PYTHONPATH")


@pytest.mark.parametrize("data", [b"", b"\xff\xfe", b"[]", b"{}", b"[" * 100_000], ids=range(5))
def test_input_that_is_no_event_gets_one_line(agent, data):
    done = subprocess.run(agent.command, input=data, capture_output=True, check=True)
    assert json.loads(done.stdout)["systemMessage"].startswith(UNAVAILABLE)
    assert done.stderr == b""


def test_input_that_never_ends_is_given_up_on(agent, real_deadline):
    with subprocess.Popen(agent.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hook:
        assert hook.wait(30) == 0
        assert UNAVAILABLE.encode() in hook.stdout.read()


@pytest.mark.parametrize(
    "changes",
    [{"client": "vim"}, {"options": ("--space",)}, {"options": ("--as", "nobody")}, {"cwd": "/no/such/folder"}],
)
def test_wrong_arguments_are_a_failure_like_any_other(agent, changes):
    assert agent.but(**changes).start().startswith(UNAVAILABLE)


def test_an_event_that_memory_has_no_part_in_is_passed_over(agent):
    assert agent.send("Stop") == ""


def test_a_corrupt_store_is_reported_once_after_tools_and_the_brief_follows_its_repair(agent, tmp_path):
    (tmp_path / "home").mkdir()
    (file := tmp_path / "home/wellkept.db").write_bytes(b"not a database" * 500)
    told = agent.tool()
    assert told.startswith(UNAVAILABLE)
    assert "\n" not in told
    assert agent.tool() == ""
    assert agent.start().startswith(UNAVAILABLE)
    file.unlink()
    assert agent.prompt("hello").startswith("# Wellkept memory: shop")
    file.write_bytes(b"not a database" * 500)
    assert agent.tool().startswith(UNAVAILABLE)


def test_a_locked_store_is_given_up_on(agent, tmp_path, request):
    agent.start()
    request.getfixturevalue("real_deadline")
    with closing(sqlite3.connect(tmp_path / "home/wellkept.db")) as holder:
        holder.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        assert agent.tool().startswith(TOO_LATE)


def test_a_write_in_progress_holds_no_hook_up(store, memory, agent):
    with store._client.backend.database.transaction(write=True):
        assert agent.start().startswith("# Wellkept memory: shop")


def test_a_server_that_never_answers_is_given_up_on_and_then_left_alone(agent, monkeypatch, real_deadline):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setenv("WELLKEPT_DATABASE_URL", f"postgresql://nobody@127.0.0.1:{listener.getsockname()[1]}/none")
        assert agent.start().startswith(TOO_LATE)
        assert agent.tool() == ""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setenv("WELLKEPT_DATABASE_URL", f"postgresql://nobody@127.0.0.1:{listener.getsockname()[1]}/none")
        assert agent.tool() == ""
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
