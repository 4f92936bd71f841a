"""What goes with a call in Python goes with it through REST, MCP over HTTP and the web app too."""

import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock

from tests import servers
from tests.local.capture.parts import Endpoint, fact, is_idle
from tests.server import plain
from tests.server.plain import ok
from tests.support import OWNER, Quick
from tests.web.visitors import Plain
from wellkept.local.folder.folder import LOCK_TIMEOUT
from wellkept.system import settings

pytestmark = pytest.mark.stores("sqlite")

FOLDER = Path(".wellkept/memory/knowledge")
CITING = "---\nrefs: [file:tax.py]\n---\nThe rate is 19.\n"


@pytest.fixture
def served(location):
    """A server that was started in a repository, whose space is `shop` and is kept in its folder."""
    subprocess.run(["git", "init", "-q"], check=True)
    Path("tax.py").write_text("RATE = 19\n")
    Quick().text("init", "--space", "shop", "--folder")
    with servers.in_thread(location) as served:
        served.local.space("shop").add_member("ines", "contributor")
        yield served


def api(served, name=OWNER, **limits):
    return plain.client(served.url, served.token(name, **limits), space="shop")


def log(http, text):
    ok(http.post("/log", json={"thread": "t", "messages": [{"id": 1, "speaker": "user", "text": text}]}))


def stale_once_the_code_changes(served):
    Path("tax.py").write_text("RATE = 21\n")
    return [it.path for it in served.local.space("shop").check().items]


def test_a_logged_statement_becomes_a_suggestion_for_whoever_logged_it(served):
    with api(served, "ines") as http:
        log(http, "Remember that we ship on Fridays.")
        (found,) = servers.eventually(lambda: ok(http.get("/suggestions"))["items"])
    assert found["text"] == "We ship on Fridays."
    assert served.local.suggestions() == []


def test_the_model_of_a_servers_user_reads_only_their_own_threads(served):
    with Endpoint() as endpoint, api(served) as own, api(served, "ines") as other:
        endpoint.turn_on()
        log(other, "Remember that the kiln cools overnight.")
        servers.eventually(lambda: ok(other.get("/suggestions"))["items"])
        assert endpoint.requests == []
        endpoint.script.append([fact("We ship on Fridays.", "Remember that we ship on Fridays.")])
        log(own, "Remember that we ship on Fridays.")
        servers.eventually(lambda: ok(own.get("/notes", params={"space": "shop", "prefix": "knowledge"}))["items"])
        servers.eventually(is_idle)
        assert "kiln" not in str(endpoint.requests)


def test_the_projects_folder_is_kept_in_step_both_ways(served):
    with api(served, "ines") as http:
        ok(http.put("/notes/rest", json={"body": "By REST."}))
        assert "By REST." in (FOLDER / "rest.md").read_text()
        call = {"name": "remember", "arguments": {"text": "By MCP.", "path": "mcp"}}
        ok(http.post(f"{served.url}/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}))
        assert "By MCP." in (FOLDER / "mcp.md").read_text()
        (FOLDER / "disk.md").write_text("On disk.")
        assert ok(http.get("/notes/disk"))["body"] == "On disk."


@pytest.mark.parametrize("route", ["write", "import", "upload", "folder"])
def test_a_cited_file_gets_its_fingerprint_on_every_route(served, route):
    with api(served) as http, closing(Plain(served, OWNER)) as browser:
        if route == "write":
            ok(http.put("/notes/rate", json={"body": "The rate is 19.", "refs": ["file:tax.py"]}))
        elif route == "import":
            ok(http.post("/import", json={"drafts": [{"path": "rate", "body": "MTk=", "refs": ["file:tax.py"]}]}))
        elif route == "upload":
            form, files = {"csrf": browser.csrf, "do": "import_files"}, {"files": ("rate.md", CITING)}
            assert browser.post("/settings/data?space=shop", data=form, files=files).status_code == 200
        else:
            (FOLDER / "rate.md").write_text(CITING)
            Quick().text("sync")
    assert stale_once_the_code_changes(served) == ["knowledge/rate.md"]


def test_a_replayed_write_does_not_vouch_for_code_that_changed_since(served):
    sent = {"json": {"body": "The rate is 19.", "refs": ["file:tax.py"]}, "headers": {"Idempotency-Key": "once"}}
    with api(served) as http:
        ok(http.put("/notes/rate", **sent))
        Path("tax.py").write_text("RATE = 21\n")
        ok(http.put("/notes/rate", **sent))
    assert stale_once_the_code_changes(served) == ["knowledge/rate.md"]


def test_a_server_writes_nothing_in_gits_directory_and_still_knows_its_project(location):
    subprocess.run(["git", "init", "-q"], check=True)
    Path("tax.py").write_text("RATE = 19\n")
    before = set(Path(".git").iterdir())
    with servers.in_thread(location) as served:
        assert set(Path(".git").iterdir()) == before
        space = Quick().json("remember", "We sell bread.")["space"]
        with plain.client(served.url, served.token(), space=space) as http:
            ok(http.put("/notes/rate", json={"body": "The rate is 19.", "refs": ["file:tax.py"]}))
    Path("tax.py").write_text("RATE = 21\n")
    assert Quick().run("check").returncode == 1


@pytest.mark.parametrize(("name", "limits"), [("ines", {}), (OWNER, {"role": "contributor"})])
def test_the_servers_files_are_not_read_for_anyone_else(served, name, limits):
    with api(served, name, **limits) as http:
        ok(http.put("/notes/rate", json={"body": "The rate is 19.", "refs": ["file:tax.py"]}))
    assert stale_once_the_code_changes(served) == []


def test_a_request_does_not_wait_for_a_command_that_holds_the_folder(served, capfd):
    (manifest,) = (settings.home() / "folders").glob("*.json")
    with api(served) as http:
        with FileLock(manifest.with_suffix(".lock")):
            ok(http.put("/notes/late", json={"body": "Late."}, timeout=LOCK_TIMEOUT / 2))
            assert not (FOLDER / "late.md").exists()
        assert '"event": "folder"' in capfd.readouterr().err
        ok(http.get("/notes"))
    assert "Late." in (FOLDER / "late.md").read_text()


def test_a_running_server_leaves_the_folder_alone_once_the_project_stops_keeping_it(served):
    with api(served) as http:
        ok(http.put("/notes/kept", json={"body": "Kept."}))
        ok(http.put("/notes/other", json={"body": "Other."}))
        Quick().text("init", "--no-folder")
        (FOLDER / "kept.md").unlink()
        assert ok(http.get("/notes/kept"))["body"] == "Kept."


def test_an_erased_notes_file_goes_at_once_however_its_space_is_spelled(served):
    with api(served) as http:
        ok(http.put("/notes/gone", json={"body": "Gone."}))
        ok(http.post("/erase/gone", params={"space": "Shop"}))
    assert not (FOLDER / "gone.md").exists()


def test_renaming_a_notes_file_leaves_it_marked_as_out_of_date(served):
    (FOLDER / "rate.md").write_text(CITING)
    Quick().text("sync")
    assert stale_once_the_code_changes(served) == ["knowledge/rate.md"]
    (FOLDER / "rate.md").rename(FOLDER / "tax-rate.md")
    Quick().text("sync")
    assert stale_once_the_code_changes(served) == ["knowledge/tax-rate.md"]
