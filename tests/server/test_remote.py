"""Remote mode: the commands, hooks and runs of a machine that is signed in to a server."""

import json
import secrets
import socket
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import pytest

import wellkept
from tests import servers
from tests.hooks.conftest import Agent
from tests.mcp.clients import call, exchange
from tests.support import OWNER, WELLKEPT, Quick
from wellkept.api import remote_backend
from wellkept.system import settings

quick = Quick()
FACT = "Rye proves for twelve hours."
OLD = "The memory below is OLD"
NOWHERE = "https://memory.invalid"


class Site:
    """A server that can go down and come back at its address, with the reviewed space `acme` and Dana as a reviewer."""

    def __init__(self, local, location):
        self.local, self._location, self._stack = local, location, ExitStack()
        self.acme = local.space("acme", create=True, kind="workspace")
        self.acme.add_member("dana", "reviewer")
        self.acme.write("rye", FACT)
        self.url = self._stack.enter_context(servers.in_thread(location)).url

    def stop(self):
        self._stack.close()

    def start(self):
        self._stack.enter_context(servers.in_thread(self._location, port=int(self.url.rpartition(":")[2])))

    def token(self, name="dana"):
        return self.local.create_token(name).token

    def link(self, name="dana"):
        return f"{self.url}/join?code={self.acme.invite(name).code}"


@pytest.fixture
def site(tmp_path):
    with wellkept.open(location := str(tmp_path / "served")) as local:
        yield (served := Site(local, location))
        served.stop()


@pytest.fixture
def dana(site, monkeypatch):
    """This machine, signed in as Dana."""
    quick.text("login", site.url, "--token", input=site.token())
    monkeypatch.setenv("WELLKEPT_SPACE", "acme")


@pytest.fixture
def claude(dana):
    return Agent(Path.cwd())


@contextmanager
def listener(answer):
    """Something that is not Wellkept. Gives its address and the requests that it got; with no answer it stays mute."""
    heard, done = [], threading.Event()

    def serve():
        with ExitStack() as connections:
            while not done.is_set():
                try:
                    connection = connections.enter_context(port.accept()[0])
                except TimeoutError:
                    continue
                heard.append(connection.recv(65536))
                if answer is not None:
                    connection.sendall(answer)
                    connection.shutdown(socket.SHUT_WR)

    with socket.create_server(("127.0.0.1", 0)) as port:
        port.settimeout(0.02)
        (thread := threading.Thread(target=serve)).start()
        try:
            yield f"http://127.0.0.1:{port.getsockname()[1]}", heard
        finally:
            done.set()
            thread.join()


def http(status, body):
    return f"HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


def test_a_link_works_once_and_sets_the_password_for_the_next_sign_in(site):
    link, password = site.link(), f" {secrets.token_hex(8)} é "
    assert quick.error("login", link, input="short\n")["code"] == "invalid"
    assert quick.json("login", link, input=f"{password}\r\n")["name"] == "dana"
    assert quick.error("login", link, input=password)["code"] == "unauthenticated"
    assert quick.error("login", site.url, "--name", "dana", input=password.strip())["code"] == "unauthenticated"
    first = settings.saved_login().token

    quick.text("login", f"{site.url}/", "--name", "Dana", input=f"{password}\n")
    assert f"dana, on {site.url}" in quick.text("whoami")
    assert (settings.home() / "login.json").stat().st_mode & 0o777 == 0o600
    assert [it.principal for it in site.local.tokens()] == ["dana"]
    assert settings.saved_login().token != first

    quick.text("logout")
    assert (site.local.tokens(), quick.json("whoami")["name"]) == ([], OWNER)
    assert quick.error("logout")["code"] == "invalid"


@pytest.mark.parametrize("form", ["{}", "\ufeff{}\r\n", "\n  {} \n\n"])
def test_a_token_is_taken_as_files_hold_it_and_outlives_logout(site, form):
    assert quick.json("login", site.url, "--token", input=form.format(site.token()))["name"] == "dana"
    quick.text("logout")
    assert (len(site.local.tokens()), settings.saved_login()) == (1, None)


def test_a_failed_sign_in_keeps_the_earlier_one(site, dana):
    for given, code in [("", "invalid"), ("t\0o\0", "invalid"), ("two\nlines", "invalid"), ("x", "unauthenticated")]:
        assert quick.error("login", site.url, "--token", input=given)["code"] == code
    for url in ("memory.invalid", "http://[:::]", "http://dana:pw@127.0.0.1", "http://127.0.0.1:99999"):
        assert quick.error("login", url, "--token", input="x")["code"] == "invalid"
    assert quick.json("whoami")["name"] == "dana"


def test_logout_says_when_the_token_could_not_be_revoked(site, dana):
    site.stop()
    assert "still works" in quick.run("logout").stderr
    assert settings.saved_login() is None


@pytest.mark.parametrize("damage", ["", "[]", '{"url": "nowhere:at:all", "token": "x"}'])
def test_a_damaged_login_is_named_and_the_next_sign_in_replaces_it(site, dana, damage):
    (settings.home() / "login.json").write_text(damage)
    assert "login.json" in quick.error("list")["message"]
    assert quick.json("login", site.url, "--token", input=site.token())["name"] == "dana"


def test_variables_come_before_the_saved_login(site, dana, monkeypatch, tmp_path):
    saved = settings.saved_login()
    assert settings.server() == saved
    assert settings.server(str(tmp_path)) is None
    monkeypatch.setenv("WELLKEPT_TOKEN", "other")
    assert settings.server() == settings.Server(site.url, "other")
    monkeypatch.setenv("WELLKEPT_DATABASE_URL", "postgresql://database.invalid/wellkept")
    assert settings.server() is None
    monkeypatch.setenv("WELLKEPT_SERVER", NOWHERE)
    assert settings.server() == settings.Server(NOWHERE, "other")
    assert settings.server(site.url) == saved
    monkeypatch.delenv("WELLKEPT_DATABASE_URL")
    monkeypatch.setenv("WELLKEPT_SERVER", "off")
    assert settings.server() is None
    assert "WELLKEPT_SERVER is set" in quick.run("login", site.url, "--token", input=saved.token).stderr


def test_a_token_goes_to_no_server_but_its_own(site, dana, monkeypatch):
    token = settings.saved_login().token
    with listener(http(404, "")) as (url, heard):
        Path(".wellkept").mkdir()
        Path(".wellkept/config.toml").write_text(f'space = "acme"\nserver = "{url}"\nurl = "{url}"\n')
        for name in (".wellkept/login.json", "login.json"):
            Path(name).write_text(json.dumps({"url": url, "token": token}))
        monkeypatch.delenv("WELLKEPT_SPACE")
        assert FACT in quick.text("show", "rye")
        monkeypatch.setenv("WELLKEPT_SERVER", url)
        assert quick.error("list")["code"] == "unauthenticated"
        monkeypatch.setenv("WELLKEPT_SERVER", site.url)
        monkeypatch.setenv("WELLKEPT_TOKEN", token)
        with pytest.raises(wellkept.Unauthenticated):
            wellkept.open(url)
        assert heard == []
        quick.error("login", url)
    assert heard
    assert token.encode() not in b"".join(heard)


def test_what_needs_the_database_itself_is_refused(dana):
    assert quick.error("list", "--as", OWNER)["code"] == "forbidden"
    assert "WELLKEPT_SERVER=off" in quick.error("backup", "copy")["message"]
    assert not (settings.home() / settings.STORE_FILE).exists()


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        (None, "did not answer in time"),
        (b"", "closed the connection"),
        (b"220 mail is ready\r\n", "is not HTTP"),
        (http(200, "<html>"), "not as Wellkept does"),
        (http(502, '{"error": "bad gateway"}'), "status 502"),
        (http(200, '{"items": []}'), "same version"),
        (http(200, '{"items": [{"id": 7}]}'), "same version"),
    ],
    ids=range(7),
)
def test_a_listener_that_is_not_wellkept_is_explained(answer, told, monkeypatch):
    monkeypatch.setattr(remote_backend, "READ_TIMEOUT", 30 if answer is not None else 0.1)
    with listener(answer) as (url, _):
        error = quick.error("login", url, "--token", input="made-up")
    assert (error["code"], url in error["message"], told in error["message"]) == ("unavailable", True, True)


def test_a_write_is_in_doubt_only_if_it_was_sent():
    def write():
        with wellkept.open(url, token="made-up") as store:
            store.space().remember(FACT)

    with listener(b"") as (url, _), pytest.raises(wellkept.Unavailable, match="may have been made"):
        write()
    with pytest.raises(wellkept.Unavailable, match=r"refused\. Check"):
        write()


def test_an_open_store_carries_on_after_the_server_restarts(site, dana):
    with wellkept.open() as store:
        memory = store.space("acme")
        site.stop()
        site.start()
        assert memory.append("kv/log.md", "once").revision == 1


def test_an_agent_has_an_agents_rights_and_not_its_persons(site, claude, monkeypatch):
    site.acme.add_member("ravi", "contributor")
    site.local.acting_as("ravi").space("acme").write("held", "Marzipan is next.")
    assert "Marzipan" not in claude.start()
    (reply,) = exchange(call("remember", text="Close at six."), command=(WELLKEPT, "mcp", "--agent", "claude"))
    assert "waits for review" in reply["result"]["content"][0]["text"]
    assert quick.json("remember", "Open at seven.")["status"] == "live"

    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", claude.conversation)
    assert quick.json("remember", "Open at eight.")["status"] == "pending"
    assert quick.error("token", "create", "dana")["code"] == "forbidden"
    assert quick.run("confirm", "held").returncode == 1
    assert sorted(it.author for it in site.acme.pending()) == ["claude", "claude", "ravi"]


def test_a_run_hands_on_a_token_of_its_own_that_ends_with_it(site, dana):
    script = f'printf %s "$WELLKEPT_TOKEN" > token; env -u WELLKEPT_RUN {WELLKEPT} remember "Close at six."'
    result = json.loads(quick.text("run", "--json", "--agent", "helper", "--", "sh", "-c", f"{script} > /dev/null"))
    assert [(it.author, it.run) for it in site.acme.pending()] == [("helper", result["run"])]
    with wellkept.open(site.url, token=Path("token").read_text()) as store, pytest.raises(wellkept.Unauthenticated):
        store.whoami()


def test_files_wait_while_the_server_is_down_and_a_later_sync_files_them(site, dana, monkeypatch):
    script = 'echo "$WELLKEPT_FOLDER"; read _; echo Late. > "$WELLKEPT_FOLDER/knowledge/late.md"; exit 3'
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([WELLKEPT, "run", "--", "sh", "-c", script], text=True, **pipes) as process:
        folder = Path(process.stdout.readline().strip())
        site.stop()
        _, told = process.communicate("\n")
    assert (process.returncode, f"wellkept sync {folder}" in told) == (3, True)
    assert quick.error("sync")["code"] == "unavailable"
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("WELLKEPT_SERVER", "off")
        assert f"{folder} was left alone" in quick.run("sync").stderr

    site.start()
    assert [it["status"] for it in quick.json("sync")["items"]] == ["live"]
    assert (site.acme.read("late").run, folder.exists()) == (folder.name, False)
    assert [it.purpose for it in site.local.tokens()] == ["api"]


def test_a_token_revoked_during_a_run_does_not_hide_how_the_run_ended(site, dana):
    with wellkept.open() as store, pytest.raises(ZeroDivisionError), store.space().run():  # noqa: PT012
        site.local.revoke_token(store.whoami().token)
        raise ZeroDivisionError


def test_a_hook_serves_the_last_brief_as_old_until_the_server_is_back(site, claude, monkeypatch):
    gemini = claude.but(client="gemini", conversation="g-1")
    brief, _ = claude.start(), gemini.prompt("Hello")
    site.stop()
    later = claude.but(conversation="c-2")
    old = later.start()
    assert (OLD in old, old.endswith(brief), FACT in old) == (True, True, True)
    assert FACT not in gemini.prompt("Hello again")
    assert OLD in gemini.but(conversation="g-2").prompt("Hello")
    with monkeypatch.context() as other:
        other.setenv("WELLKEPT_DATABASE_URL", "postgresql://nobody@/none?host=" + str(Path.cwd()))
        assert FACT not in later.start()
    site.start()
    assert later.prompt("Hello") == brief


@pytest.mark.parametrize("loss", ["token", "role", "erasure", "own erasure", "memory"])
@pytest.mark.slow
def test_the_last_brief_goes_at_the_first_word_that_it_may_not_be_had(site, claude, loss):
    site.acme.add_member("dana", "owner")
    assert FACT in claude.start()
    {
        "token": partial(site.local.revoke_token, site.local.tokens()[0].id),
        "role": partial(site.acme.remove_member, "dana"),
        "erasure": partial(site.acme.erase, "rye"),
        "own erasure": partial(quick.text, "erase", "rye", "--yes"),
        "memory": partial(site.acme.configure, {"memory": False}),
    }[loss]()
    if loss != "own erasure":
        claude.tool()
    site.stop()
    assert claude.but(conversation="c-2").start().startswith("Wellkept memory is unavailable")


def test_setting_up_a_repository_speaks_of_the_server(site, dana, monkeypatch):
    monkeypatch.delenv("WELLKEPT_EMBEDDINGS")
    monkeypatch.delenv("WELLKEPT_SPACE")
    assert quick.error("init", "--space", "elsewhere")["code"] == "forbidden"
    assert quick.json("init", "--space", "acme")["review"] is True
    store, model, *_ = quick.json("doctor")["items"]
    assert (store["detail"], model["status"]) == (f"the space acme can be read, on {site.url} as dana", "ok")
    assert "off on the server" in quick.text("reindex")

    quick.text("connect", "claude")
    written = "".join(it.read_text() for it in Path.cwd().rglob("*") if it.is_file())
    assert (site.url in written, settings.saved_login().token in written) == (False, False)
    quick.text("disconnect", "claude")
    site.stop()
    assert "cannot be reached" in quick.run("doctor").stdout
    assert not (settings.home() / settings.STORE_FILE).exists()
