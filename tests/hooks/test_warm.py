"""Hooks that a conversation's MCP server answers."""

import os
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest

import wellkept
from tests.servers import eventually
from tests.support import Quick
from wellkept.hooks import channel, tally
from wellkept.system import settings

pytestmark = pytest.mark.stores("sqlite")

PADDING = "\n\n" + "More detail follows. " * 30
STAGING, QUESTION = "The staging database listens on port 5433.", "Which port does the staging database listen on?"
VAN, TRUCK = "The delivery van is repaired at the garage on Mill Lane.", "Who fixes our truck when it breaks down?"


@pytest.fixture
def agent(cold_agent):
    return cold_agent


def status():
    """The id of the process that answers, and whether it holds the model."""
    with channel.connect() as server:
        server.send(("status",))
        return server.receive(60)


def doctor(name):
    return next(it for it in Quick().json("doctor")["items"] if it["name"] == name)


def maps(server):
    return Path(f"/proc/{server.pid}/maps").read_text()


def megabytes(server):
    return int(Path(f"/proc/{server.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20


linux_only = pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="reads /proc")


@pytest.mark.stores("sqlite", "postgres", "server")
def test_a_warm_hook_gives_the_same_answers_and_imports_almost_nothing(memory, agent, start_mcp):
    memory.write("staging", STAGING + PADDING)
    start_mcp()
    assert agent.start() == memory.brief().text
    reply, imported = agent.profile("UserPromptSubmit", prompt=QUESTION)
    assert STAGING in reply
    assert "wellkept.__main__" in imported
    assert not imported & {"json", "socket", "sqlite3", "wellkept.api", "wellkept.hooks.event"}
    assert (agent.prompt(QUESTION), tally.recent()) == ("", "www")


def test_the_socket_is_the_users_alone_and_goes_with_its_server(start_mcp):
    assert "no MCP server is running" in doctor("warm")["detail"]
    server = start_mcp()
    (path,) = channel.sockets()
    assert [stat.filemode(Path(it).stat().st_mode) for it in (channel.folder(), path)] == ["drwx------", "srw-------"]
    assert str(server.pid) in doctor("warm")["detail"]
    server.end()
    assert list(Path(channel.folder()).iterdir()) == []


def test_the_next_server_takes_over_from_one_that_is_killed_and_then_the_hook_itself(memory, agent, start_mcp):
    servers = [start_mcp(), start_mcp()]
    for server in servers:
        assert agent.start() == memory.brief().text
        assert status()[0] == server.pid
        server.kill()
        server.wait()
    assert agent.start() == memory.brief().text
    assert (tally.recent(), channel.sockets()) == ("wwc", [])


def test_a_suspended_server_is_passed_over_and_loses_its_place(memory, agent, start_mcp):
    first, second = start_mcp(), start_mcp()
    first.send_signal(signal.SIGSTOP)
    assert agent.start() == memory.brief().text
    first.send_signal(signal.SIGCONT)
    assert (tally.recent(), status()[0]) == ("w", second.pid)
    first.end()
    assert len(channel.sockets()) == 1


def test_a_home_too_long_for_a_sockets_path_works(agent, start_mcp, tmp_path, monkeypatch):
    monkeypatch.setenv("WELLKEPT_HOME", str(tmp_path / ("längé " * 30)))
    start_mcp()
    assert agent.start().startswith("# Wellkept memory: shop")
    assert tally.recent() == "w"


def test_a_server_that_cannot_listen_still_serves_its_tools(memory, agent, start_mcp):
    Path(channel.folder()).touch()
    assert "Saved" in start_mcp("--space", "shop").tool("remember", text=STAGING)
    assert STAGING in agent.start()
    assert tally.recent() == "c"


def test_a_hook_has_its_own_space_run_and_agent_and_never_the_servers(store, memory, agent, start_mcp, monkeypatch):
    store.space("theirs", create=True).remember("The server's own.")
    store.space("chosen", create=True)
    memory.remember(STAGING)
    theirs = {"WELLKEPT_SPACE": "theirs", "WELLKEPT_RUN": "their-run", "CLAUDE_CODE_SESSION_ID": "c-1"}
    server = start_mcp("--agent", "scribe", "--space", "theirs", env=os.environ | theirs)
    assert agent.but(client="codex").start() == memory.brief().text
    assert agent.but(cwd=".").start().startswith("# Wellkept memory: home")
    with memory.run(agent="claude") as run, monkeypatch.context() as patch:
        patch.setenv("WELLKEPT_RUN", run.id)
        agent.start()
    monkeypatch.setenv("WELLKEPT_SPACE", "chosen")
    assert agent.but(conversation="c-2").start().startswith("# Wellkept memory: chosen")
    server.end()
    served = {it.principal: it.run for it in memory.exposure(memory.list()[0].path)}
    assert (served.keys(), served["claude"], tally.recent()) == ({"codex", "claude"}, run.id, "wwww")


@pytest.mark.parametrize("theirs", [{"LOGNAME": "dana"}, {"WELLKEPT_SERVER": "http://127.0.0.1:1"}])
def test_a_server_for_another_user_or_store_is_not_asked(memory, agent, start_mcp, theirs):
    start_mcp(env=os.environ | theirs)
    assert (agent.start(), tally.recent()) == (memory.brief().text, "c")
    assert "another version or settings" in doctor("warm")["detail"]


def test_a_running_server_follows_a_login_and_a_replaced_store(server, agent, start_mcp, tmp_path, monkeypatch):
    server.local.space("shop", create=True).remember("On the server.")
    monkeypatch.setenv("WELLKEPT_HOME", str(home := tmp_path / "laptop"))
    start_mcp()
    for text in ("In the first store.", "In the second store."):
        for file in home.glob("wellkept.db*"):
            file.unlink()
        with wellkept.open() as store:
            store.space("shop", create=True).remember(text)
        assert text in agent.start()
    settings.save_login(settings.Server(server.url, server.token()))
    assert "On the server." in agent.start()
    assert tally.recent() == "www"


def test_a_running_server_follows_a_change_of_remote_even_in_a_worktree(agent, start_mcp, tmp_path):
    def git(*arguments):
        subprocess.run(["git", "-c", "user.name=Dana", "-c", "user.email=dana@example.com", *arguments], check=True)

    git("init", "--quiet")
    git("commit", "--quiet", "--allow-empty", "--message", "Start")
    git("worktree", "add", "--quiet", tmp_path / "tree")
    start_mcp()
    for name in ("first", "other"):
        git("config", "remote.origin.url", f"https://example.com/{name}")
        for folder in (Path.cwd(), tmp_path / "tree"):
            assert agent.but(cwd=folder).start().startswith(f"# Wellkept memory: example.com/{name}")
    assert tally.recent() == "wwww"


def test_a_hook_syncs_and_checks_the_files_of_its_own_project(memory, agent, start_mcp):
    subprocess.run(["git", "init", "--quiet", agent.cwd], check=True)
    (cited := agent.cwd / "tax.py").write_text("RATE = 19\n")
    (agent.cwd / ".wellkept/config.toml").write_text('space = "shop"\nfolder = true\n')
    Quick().text("remember", "The rate is 19.", "--ref", "file:tax.py", cwd=agent.cwd)
    start_mcp()
    cited.write_text("RATE = 21\n")
    (agent.cwd / ".wellkept/memory/knowledge/staging.md").write_text(STAGING)
    brief = agent.start()
    assert (STAGING in brief, "may be out of date" in brief, tally.recent()) == (True, True, "w")


def test_a_failure_is_reported_as_it_is_without_a_server(agent, start_mcp):
    start_mcp()
    assert "the hook's arguments are wrong" in agent.but(client="vim").start()
    shutil.rmtree(agent.cwd)
    assert "memory is unavailable" in agent.start()
    assert tally.recent() == "ff"


@pytest.mark.stores("sqlite", "server")
def test_a_follow_up_is_read_with_the_prompt_before_it_which_is_nowhere_on_disk(memory, agent, start_mcp, tmp_path):
    server, other = start_mcp(), agent.but(conversation="c-2")
    assert agent.prompt(f"{QUESTION} Xylophonist.") == other.prompt("Please tidy the changelog for the release.") == ""
    memory.write("staging", STAGING + PADDING)
    assert STAGING not in other.prompt("ok, do it")
    assert STAGING in agent.prompt("ok, do it")
    server.end()
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert [file for file in files if b"xylophon" in file.read_bytes().lower()] == []


@pytest.mark.usefixtures("default_model")
class TestByMeaning:
    @pytest.mark.stores("sqlite", "postgres", "server")
    def test_a_prompt_finds_a_note_that_another_process_has_just_written(self, memory, agent, start_mcp):
        start_mcp()
        agent.start()
        memory.write("van", VAN)
        told = agent.prompt(TRUCK)
        assert VAN in told
        assert told.endswith(memory.recall(TRUCK).text)

    def test_a_hook_by_itself_answers_by_keyword_and_never_imports_the_model(self, memory, agent):
        memory.write("staging", STAGING)
        reply, imported = agent.profile("UserPromptSubmit", prompt=QUESTION)
        assert STAGING in reply
        assert "wellkept.embeddings.engine" in imported
        assert not imported & {"numpy", "onnxruntime", "tokenizers", "huggingface_hub"}

    def test_a_prompt_does_not_wait_for_a_model_that_is_slow_to_come(self, memory, agent, start_mcp, tmp_path):
        memory.write("staging", STAGING)
        slow = "import time; from wellkept.embeddings import hub; hub.find = lambda _: time.sleep(600)"
        server = start_mcp(prelude=f"{slow}; from wellkept.hooks import warm; warm._MODELS_SHARE = 0.01")
        assert STAGING in agent.prompt(QUESTION)
        assert (tally.recent(), status()) == ("w", (server.pid, False))
        server.end()

    @linux_only
    def test_one_server_holds_the_model_for_all_searches_until_it_ends(self, memory, start_mcp):
        memory.write("van", VAN)
        first, second = start_mcp(), start_mcp("--space", "shop")
        assert VAN in second.tool("search", query=TRUCK)
        assert "limit is" in second.tool("search", query="truck " * 2000)
        assert ("onnxruntime" in maps(first), "numpy" in maps(second)) == (True, False)
        first.end()
        assert VAN in second.tool("search", query=TRUCK)

    @linux_only
    def test_a_start_loads_the_model_idleness_frees_its_memory_and_a_prompt_brings_it_back(
        self, memory, agent, start_mcp
    ):
        server = start_mcp(prelude="from wellkept.embeddings import engine; engine.IDLE_SECONDS = 2")
        agent.start()
        eventually(lambda: status()[1])
        loaded = megabytes(server)
        for _ in range(3):  # Each load is in another thread, whose heap could keep it.
            agent.prompt("Please tidy the changelog.")
            eventually(lambda: not status()[1] and megabytes(server) < loaded - 25)
        memory.write("van", VAN)
        assert VAN in agent.prompt(TRUCK)


def test_a_conversations_file_is_saved_before_its_hook_ends(memory, agent, start_mcp):
    memory.remember(STAGING)
    start_mcp(
        prelude="import time; from wellkept.hooks.conversation import Conversation as C; save = C.__exit__; "
        "C.__exit__ = lambda *all: (time.sleep(0.5), save(*all))[1]"
    )
    gemini = agent.but(client="gemini")
    assert STAGING in gemini.start(source="startup")
    assert gemini.prompt("hello") == ""
    assert tally.recent() == "ww"
