"""Each release, installed from git history, beside this version: its client, its stores and its clients' settings."""

import json
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tomllib
import venv
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from uuid import uuid4

import pytest

import wellkept
from tests import servers
from tests.mcp.clients import call, exchange, request
from tests.promises import stored
from tests.support import REPOSITORY, WELLKEPT, Cli, Quick, missing

RELEASES = [
    "53d2876",
]

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("release")]

DEPENDENCIES = sysconfig.get_path("purelib")
FACT = "The marzipan service restarts every Sunday."


@dataclass(frozen=True)
class Release:
    source: Path
    python: Path

    def cli(self):
        return _Released(str(self.python.with_name("wellkept")), self.source)

    def script(self, *arguments):
        """What its Python prints. The release's own `tests` package can be imported there."""
        environment = os.environ | {"PYTHONPATH": str(self.source)}
        done = subprocess.run([self.python, "-P", *arguments], capture_output=True, text=True, env=environment)
        assert done.returncode == 0, done.stderr
        return done.stdout


@dataclass(frozen=True)
class _Released(Cli):
    source: Path = Path()

    def run(self, *arguments, **options):
        """With the release's own way of giving a hook more time."""
        return super().run(*arguments, env=os.environ | {"PYTHONPATH": str(self.source / "tests/patience")}, **options)


def site_packages(python):
    return Path(sysconfig.get_path("purelib", vars={"base": python.parent.parent}))


def borrow(python, *lines):
    """Put more folders on an environment's path, after its own."""
    (site_packages(python) / "borrowed.pth").write_text("\n".join(map(str, lines)))


def origin(python):
    return Path(
        subprocess.check_output([python, "-Pc", "import wellkept; print(wellkept.__file__, end='')"], text=True)
    )


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    archive = subprocess.run(["git", "-C", REPOSITORY, "archive", request.param], capture_output=True)
    if archive.returncode:
        missing(f"the commit {request.param}: run git fetch --unshallow")
    source, python = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("release") / "bin/python"
    subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
    venv.create(python.parent.parent, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", "--python", python]
    subprocess.run([*pip, "install", "--no-deps", source], check=True)
    borrow(python, DEPENDENCIES)
    assert origin(python).is_relative_to(site_packages(python))
    return Release(source, python)


@pytest.fixture
def today(server, tmp_path, monkeypatch):
    """Today's server, as its own machine sees it. Every process that the test starts is a client in a repository."""
    subprocess.run(["git", "init", "--quiet"], check=True)
    monkeypatch.setenv("WELLKEPT_HOME", str(tmp_path / "client"))
    monkeypatch.setenv("WELLKEPT_SERVER", server.url)
    monkeypatch.setenv("WELLKEPT_TOKEN", server.token())
    return server.local


@pytest.fixture
def shop(today, monkeypatch):
    monkeypatch.setenv("WELLKEPT_SPACE", "shop")
    return today.space("shop", create=True)


def event(name, conversation="one", **fields):
    return json.dumps({"hook_event_name": name, "session_id": conversation, "cwd": str(Path.cwd()), **fields})


def context(answer):
    return json.loads(answer).get("hookSpecificOutput", {}).get("additionalContext", "")


@pytest.mark.stores("sqlite")
class TestItsClientWithTodaysServer:
    def test_the_python_api_works(self, release, today):
        release.script(Path(__file__).with_name("released_client.py"))
        assert today.space("shop").read("amended").body == "Better."

    def test_commands_write_import_export_and_check(self, release, shop):
        old = release.cli()
        Path("tax.py").write_text("RATE = 19\n")
        Path("kiln.md").write_text("---\ntitle: Kiln\ncolour: red\n---\nFire slowly.\n")
        assert old.json("write", "tax", "--body", "The rate is 19.", "--ref", "file:tax.py")["status"] == "live"
        old.text("import", "kiln.md")
        assert shop.read("kiln").title == "Kiln"
        assert old.json("export", "out")["notes"] == 2
        assert "colour: red" in Path("out/knowledge/kiln.md").read_text()
        Path("tax.py").write_text("RATE = 21\n")
        assert old.run("check").returncode == 1
        assert shop.read("tax").stale
        assert old.error("show", "missing")["code"] == "not_found"

    def test_hooks_give_the_brief_matching_notes_and_notices(self, release, shop):
        def hook(name, **fields):
            return context(release.cli().text("hook", "claude", input=event(name, **fields)))

        shop.write("voice", "Answer in one paragraph.", pinned=True)
        assert "one paragraph" in hook("SessionStart")
        shop.write("marzipan", FACT)
        assert FACT in hook("UserPromptSubmit", prompt="When does the marzipan service restart?")
        shop.write("tax", "Rates are rounded down.", refs=["file:tax.py"])
        shop.edit("voice", "one paragraph", "one line")
        after_tool = hook("PostToolUse", tool_name="Read", tool_input={"file_path": str(Path("tax.py").absolute())})
        assert "rounded down" in after_tool
        assert "voice" in after_tool
        release.cli().text("remember", "Learnt on the way.", "--run", "claude:one")  # So that there is a run to end.
        assert release.cli().text("hook", "claude", input=event("SessionEnd")).strip() == "{}"  # No complaint.

    def test_folders_and_runs_file_their_changes(self, release, shop):
        old = release.cli()
        shop.write("kiln", "Fire slowly.")
        shop.set_secret("DEPLOY_TOKEN", secret := uuid4().hex)
        old.text("checkout", "../memory")
        Path("../memory/knowledge/glaze.md").write_text("Dip twice.\n")
        shop.edit("kiln", "slowly", "gently")
        old.text("sync", "../memory")
        assert shop.read("glaze").body == "Dip twice.\n"
        assert "Fire gently." in Path("../memory/knowledge/kiln.md").read_text()

        script = 'echo "$DEPLOY_TOKEN"; echo "Sand the base." > "$WELLKEPT_FOLDER/knowledge/base.md"; exit 7'
        done = old.run("run", "--secret", "DEPLOY_TOKEN", "--", "sh", "-c", script)
        assert (done.returncode, done.stdout.strip()) == (7, secret)
        assert shop.read("base").body == "Sand the base.\n"

        old.text("init", "--folder", "--space", "shop")
        Path(".wellkept/memory/knowledge/clay.md").write_text("Keep it damp.\n")
        old.text("sync")
        assert shop.read("clay").body == "Keep it damp.\n"

    def test_capture_makes_suggestions_to_decide_on(self, release, shop):
        old, said = release.cli(), ["Remember that staging resets at night.", "Remember that we bill on Fridays."]
        shop.configure({"capture": "suggest", "capture_every": 0})  # So that logging starts no pass of today's.
        shop.log("support", [{"id": n, "speaker": "user", "text": it} for n, it in enumerate(said)])
        shop.configure({"capture_every": 1})
        assert old.json("capture")["turns"] == 2
        first, second = old.json("suggestions")["items"]
        (saved,) = old.json("suggestions", "propose", first["id"])["items"]
        assert [it.id for it in shop.pending()] == [saved["id"]]
        assert old.json("suggestions", "dismiss", second["id"]) == {"dismissed": 1}

    def test_mcp_tools_work_over_stdio(self, release, shop):
        shop.write("kiln", "Fire slowly.")
        replies = use_tools([release.cli().program, "mcp", "--agent", "scribe"], call("remember", text=FACT))
        assert "it is live" in replies
        assert shop.search("marzipan")[0].author == "scribe"
        assert "Fire slowly." in use_tools([release.cli().program, "mcp"], call("search", query="kiln"))


def use_tools(command, tool_call):
    hello = request("initialize", 0, protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "scribe"})
    (reply,) = [it["result"] for it in exchange(hello, tool_call, command=command) if it["id"] == 1]
    assert not reply.get("isError"), reply
    return reply["content"][0]["text"]


@pytest.mark.stores("sqlite", "postgres")
def test_its_fingerprints_still_tell_what_changed(release, location):
    def found():
        return {(it["ref"], it["new_ref"]) for it in json.loads(Quick().run("check", "--json").stdout)["items"]}

    subprocess.run(["git", "init", "--quiet"], check=True)
    for name in ("same", "changed", "moved"):
        Path(f"{name}.py").write_text(f"RATE = 19\nNAME = '{name}'\n")
        lines = [] if name == "moved" else ["--ref", f"file:{name}.py#L1"]
        release.cli().text("write", name, "--body", "RATE is 19.", "--ref", f"file:{name}.py", *lines)
    Path("changed.py").write_text("RATE = 21\n")
    Path("moved.py").rename("vat.py")
    expected = {("file:changed.py", None), ("file:changed.py#L1", None), ("file:moved.py", "file:vat.py")}
    assert found() == expected
    Path("same.py").write_text("RATE = 19  # In per cent.\nNAME = 'other'\n")
    assert found() == expected


@pytest.mark.stores("sqlite", "postgres")
def test_an_edit_of_what_it_imported_outlives_importing_again(release, location):
    Path("kiln.md").write_text("Fire slowly.\n")
    release.cli().text("import", "kiln.md")
    release.cli().text("write", "kiln", "--body", "Fire fast.")
    assert [it["status"] for it in Quick().json("import", "kiln.md")["items"]] == ["unchanged"]
    assert Quick().json("show", "kiln")["body"] == "Fire fast."


FILL = """
import json, wellkept
from datetime import UTC, datetime
from tests.promises import stored

with wellkept.open() as store:
    stored.fill(store)
    turns = [("Customer", "Which courier takes my parcel?"), ("Agent", "Pelican, on Monday."), ("Customer", "Why?")]
    store.space("acme").log("parcel", [{"id": n, "speaker": who, "text": it} for n, (who, it) in enumerate(turns)])
with stored.at(moment := datetime.now(UTC)), wellkept.open() as store:
    print(json.dumps({"made_at": moment.isoformat(), "answers": stored.answers(store)}))
"""


def test_its_store_and_its_backup_open_whole_and_its_folder_syncs(
    release, location, new_location, tmp_path, monkeypatch
):
    def assert_whole(place):
        with stored.at(datetime.fromisoformat(record["made_at"])), wellkept.open(place) as store:
            answers = stored.answers(store)
            # Taking the release's answers used the secret, after they had listed the events.
            assert answers["audit"].pop(0)["action"] == "secret.use"
            assert stored.as_then(answers, record["answers"]) == record["answers"]
            assert store.verify().items == ()
            assert "chat/parcel/0.md" in [it.path for it in store.space("acme").search("courier")]

    stored.write_key(key := tmp_path / "key")
    monkeypatch.setenv("WELLKEPT_SECRETS_KEY_FILE", str(key))
    record = json.loads(release.script("-c", FILL))
    release.cli().text("backup", "old.backup")
    assert_whole(location)

    variable = "WELLKEPT_DATABASE_URL" if "://" in location else "WELLKEPT_HOME"
    monkeypatch.setenv(variable, recovered := new_location())
    Quick().text("recover", "old.backup")
    assert_whole(recovered)

    # A store that today's version has opened may be of a newer format than the release reads.
    monkeypatch.setenv(variable, checked_out := new_location())
    release.cli().text("recover", "old.backup")
    release.cli().text("checkout", "memory", "--space", "acme/shop")
    (note,) = Path("memory/knowledge").glob("a-note-of-the-project*")
    note.write_text(note.read_text().replace("sales.orders.", "sales.invoices."))
    (filed,) = Quick().json("sync", "memory")["items"]
    with wellkept.open(checked_out) as store:
        assert "sales.invoices." in store.space("acme/shop").read(filed["path"]).body
        assert store.verify().items == ()


ACCESS = """
import json, wellkept

with wellkept.open() as store:
    acme = store.space("acme", create=True)
    ids = {name: acme.add_member(name, "contributor").id for name in ("olive", "dana", "carl", "cora")}
    acme.add_member("bot", "contributor", agent=True)
    store.space("/").add_member("olive", "owner")
    lapsed, kept = store.acting_as("olive").create_token("carl").id, store.create_token("bot").id
    store.space("/").remove_member("olive")
    acme.remove_member("dana")
    own = store.acting_as("bot").space("acme").remember("A walnut of my own.", to="agent").space
    with store.acting_as("carl").space("acme").run(agent="claude") as run:
        said = run.remember("A walnut for now.", to="conversation").space
    assert lapsed in [it.id for it in store.tokens()]
    print(json.dumps({"dana": ids["dana"], "kept": kept, "own": own, "said": said}))
"""


def test_access_that_should_have_ended_in_its_store_ends_with_the_upgrade(release, location):
    then = json.loads(release.script("-c", ACCESS))
    with wellkept.open(location) as store:
        assert [it.id for it in store.tokens()] == [then["kept"]]
        assert "maker=olive lapsed" in store.space("/").audit(action="token.revoke")[0].detail
        assert store.space("acme").add_member("dana", "reader").id != then["dana"]
        assert len(store.acting_as("carl").space(then["said"]).list(within=then["said"])) == 1
        with pytest.raises(wellkept.Forbidden):
            store.acting_as("cora").space(then["said"]).list()
        with store.acting_as("cora").space("acme").run(agent="bot") as run:
            assert "walnut" not in run.brief().text
        assert "walnut of my own" in store.acting_as("bot").space("acme").brief().text


TWO_SPACES = """
import wellkept

with wellkept.open() as store:
    store.space().write("marzipan", "It restarts every Sunday.", pinned=True)
    store.space("shop", create=True).write("marzipan", "It restarts every Friday.", pinned=True)
"""


def written_by_connect(client):
    """The hook's command and the MCP server's, if there is one, as the client reads them from its settings."""
    if client == "pi":
        source = Path(".pi/extensions/wellkept.js").read_text()
        return [json.loads(re.search(rf"const {it} = (.*);", source)[1]) for it in ("HOOK", "SERVER")]
    hooks, tools, load, key = {
        "claude": (".claude/settings.json", ".mcp.json", json.loads, "mcpServers"),
        "codex": (".codex/hooks.json", ".codex/config.toml", tomllib.loads, "mcp_servers"),
        "gemini": (".gemini/settings.json", ".gemini/settings.json", json.loads, "mcpServers"),
    }[client]
    events = json.loads(Path(hooks).read_text())["hooks"].values()
    (hook,) = {it["command"] for groups in events for group in groups for it in group["hooks"]}
    server = load(Path(tools).read_text()).get(key, {}).get("wellkept") if Path(tools).exists() else None
    return [shlex.split(hook), server and [server["command"], *server["args"]]]


@pytest.mark.stores("sqlite")
@pytest.mark.parametrize(
    ("form", "options"), [("by name", ""), ("by name", "--read-only --space shop"), ("as a module", "--space shop")]
)
def test_the_commands_that_its_connect_wrote_run_after_an_upgrade(release, form, options, location, monkeypatch):
    clients, path = ("claude", "codex", "gemini", "pi"), os.environ["PATH"]
    subprocess.run(["git", "init", "--quiet"], check=True)
    # An environment with no `wellkept` script, for which `connect` names the interpreter.
    venv.create(bare := Path("../bare").resolve(), symlinks=True)
    borrow(python := bare / "bin/python", site_packages(release.python), DEPENDENCIES)
    monkeypatch.setenv("PATH", f"{release.python.parent}{os.pathsep}{path}")
    program = ["wellkept"] if form == "by name" else [str(python), "-P", "-m", "wellkept"]
    release.script("-c", TWO_SPACES)
    for client in clients:
        subprocess.run([*program, "connect", client, *options.split()], check=True, capture_output=True)

    monkeypatch.setenv("PATH", f"{Path(WELLKEPT).parent}{os.pathsep}{path}")
    borrow(python, f"import site; site.addsitedir({DEPENDENCIES!r})")
    assert origin(python) == Path(wellkept.__file__)
    day = "Friday" if options else "Sunday"
    for client in clients:
        hook, server = written_by_connect(client)
        assert hook[: len(program)] == program

        def brief(hook=hook, opening="BeforeAgent" if client == "gemini" else "SessionStart"):
            done = subprocess.run(hook, input=event(opening, uuid4().hex), capture_output=True, text=True, check=True)
            return context(done.stdout)

        servers.eventually(lambda brief=brief: day in brief())  # On a busy machine, a hook may run out of time.
        assert (server is None) == ("--read-only" in options)
        if server:
            assert day in use_tools(server, call("search", query="marzipan"))
        assert Quick().json("disconnect", client)["files"]
