"""`wellkept run`, with real commands."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.servers import eventually
from tests.support import WELLKEPT, Quick
from wellkept.system import settings

pytestmark = pytest.mark.stores("sqlite")

PRELUDE = "import os, sys, time, pathlib; folder = pathlib.Path(os.environ['WELLKEPT_FOLDER'])\n"


def python(code):
    return ["--", sys.executable, "-c", PRELUDE + code]


@contextmanager
def waiting_run():
    """A run whose command prints its folder and then waits for its input to close."""
    command = [WELLKEPT, "run", "--space", "shop", *python("print(folder, flush=True); sys.stdin.read()")]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as process:
        yield process, Path(process.stdout.readline().strip())


@pytest.mark.parametrize("status", [0, 7])
def test_the_last_pass_files_what_the_command_left_and_its_status_is_passed_on(cli, memory, status):
    memory.write("given", "From before.")
    code = f"print((folder / 'knowledge/given.md').read_text()); (folder / 'kv/out').write_text('x'); exit({status})"
    done = cli.run("run", "--space", "shop", *python(code))
    assert (done.returncode, done.stdout) == (status, "From before.\n")
    assert memory.read("kv/out").body == "x"
    assert list(settings.runs_folder().iterdir()) == []


def test_a_command_that_cannot_be_started_leaves_no_folder(cli, memory, tmp_path):
    (program := tmp_path / "agent").write_bytes(b"Not a program.")
    program.chmod(0o755)
    assert "cannot be started" in cli.run("run", "--space", "shop", "--", program).stderr
    assert list(settings.runs_folder().iterdir()) == []


def test_files_and_commands_inside_a_run_are_that_run_and_that_agent(cli, memory):
    code = f"(folder / 'knowledge/a.md').write_text('By file.'); os.system('{WELLKEPT} remember By-shell >&2')"
    result = json.loads(cli.text("run", "--space", "shop", "--agent", "helper", "--json", *python(code)))
    assert [(note.author, note.run) for note in memory.list()] == [("helper", result["run"])] * 2
    assert memory.activity()[0].ended_at is not None


@pytest.mark.stores("sqlite", "postgres", "server")
def test_changes_flow_both_ways_while_the_command_runs(memory):
    with waiting_run() as (_, folder):
        (folder / "knowledge/early.md").write_text("Filed before the end.")
        eventually(lambda: memory.search("filed"))
        memory.write("news", "From outside.")
        eventually((folder / "knowledge/news.md").exists)
        memory.erase("news")
        eventually(lambda: not (folder / "knowledge/news.md").exists())


def test_a_file_that_never_rests_is_still_filed_and_then_left_alone(memory):
    with waiting_run() as (_, folder), (folder / "kv/tick.md").open("a", buffering=1) as ticks:
        eventually(lambda: ticks.write("tick\n") and memory.list("kv"))
        eventually(lambda: memory.read("kv/tick.md").body == (folder / "kv/tick.md").read_text())
        revision = memory.read("kv/tick.md").revision
    assert memory.read("kv/tick.md").revision == revision


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reaches_the_command_and_the_last_pass_still_happens(memory, number):
    with waiting_run() as (process, folder):
        (folder / "knowledge/last.md").write_text("Just in time.")
        process.send_signal(number)
        assert process.wait(30) == 128 + number
    assert memory.read("last").body == "Just in time."


def test_sync_picks_up_after_a_crash_but_leaves_a_live_run_alone(memory):
    with waiting_run() as (_, alive), waiting_run() as (process, folder):
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        (folder / "knowledge/orphan.md").write_text("Written as the power went.")
        assert [item["path"] for item in Quick().json("sync")["items"]] == ["knowledge/orphan.md"]
        assert (folder.exists(), alive.exists()) == (False, True)
    assert memory.read("orphan").run == folder.name


def test_a_refused_file_outlives_the_run(memory):
    done = Quick().run("run", "--space", "shop", *python("(folder / 'knowledge/big.md').write_text('so ' * 30000)"))
    (kept,) = settings.runs_folder().glob("*/knowledge/big.md")
    assert done.returncode == 0
    assert f"wellkept sync {kept.parent.parent}" in done.stderr


def test_a_missing_program_starts_no_run(memory):
    assert Quick().run("run", "--space", "shop", "--", "no-such-program-here").returncode == 1
    assert not settings.runs_folder().exists()


@pytest.mark.stores("sqlite", "server")
def test_the_launcher_chooses_the_secrets_and_a_note_cannot(cli, memory):
    Quick().text("secret", "set", "WANTED", "--space", "shop", input="quiet-meadow\n")
    memory.set_secret("OTHER", "loud-harbour")
    memory.write("howto", "Send {{secret_WANTED}} and {{secret_OTHER}}.")
    code = "print(os.environ['WANTED'], os.environ.get('OTHER'), (folder / 'knowledge/howto.md').read_text())"
    output = cli.text("run", "--space", "shop", "--secret", "WANTED", *python(code))
    assert output == "quiet-meadow None Send {{secret_WANTED}} and {{secret_OTHER}}.\n"
    assert "has no secret ABSENT" in Quick().run("run", "--space", "shop", "--secret", "ABSENT", *python("")).stderr
