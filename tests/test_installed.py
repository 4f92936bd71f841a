"""The main job from start to end, with the built package in an environment of its own."""

import json
import os
import re
import shlex
import subprocess
import sys
import venv
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from tests import servers
from tests.mcp.clients import connect
from tests.support import REPOSITORY, Cli, public_data

PROGRAM = os.environ.get("WELLKEPT_TEST_PROGRAM")
FACT = "The marzipan service restarts every Sunday."

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("installed")]


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The wheel, with the newest versions that its ranges allow; or else the install that is being checked."""
    if PROGRAM:
        return Cli(PROGRAM)
    root = tmp_path_factory.mktemp("installed")
    venv.create(root / "venv", symlinks=True)
    python, pip = root / "venv/bin/python", [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", root, REPOSITORY], check=True)
    (wheel,) = root.glob("*.whl")
    subprocess.run([*pip, "--python", python, "install", "--no-compile", f"{wheel}[postgres]"], check=True)
    origin = subprocess.check_output([python, "-c", "import wellkept; print(wellkept.__file__)"], cwd=root, text=True)
    assert Path(origin.strip()).is_relative_to(root)
    return Cli(str(python.with_name("wellkept")))


@pytest.fixture
def notes(request, tmp_path):
    """A folder of notes, a question, and part of the path of a note that answers it."""
    if request.param == "real":
        return public_data("notes"), "how do I write Go unit tests?", "golang-unit-test"
    (folder := tmp_path / "notes/rules").mkdir(parents=True)
    (folder / "review.mdc").write_text("---\nglobs: **/*.py\n---\nTwo people read every change.\n")
    (folder.parent / "backups.md").write_text("# Backups\nThe ledger is copied to tape each night.\n")
    return folder.parent, "when is the ledger copied?", "backups.md"


@pytest.mark.parametrize(
    ("notes", "new_location"), [("own", "sqlite"), ("own", "postgres"), ("real", "sqlite")], indirect=True
)
def test_a_fact_is_remembered_reviewed_recalled_and_undone(notes, installed, location):
    folder, question, answer = notes

    def client(name, mode="auto"):
        return connect(name=name, mode=mode, program=installed.program)

    def command_in(text, verb):
        return shlex.split(re.search(rf"wellkept ({verb} .*)", text)[1])

    subprocess.run(["git", "init", "--quiet"], check=True)
    installed.text("init", "--review")
    imported = installed.json("import", folder)["items"]
    assert [it["status"] for it in imported] == ["live" for it in folder.rglob("*") if it.is_file()]

    with client("first") as first:
        assert answer in first.call("search", query=question)
        said = first.call("remember", text=FACT)
    assert "waits for review" in said
    with client("second", "legacy") as second:
        assert "marzipan" not in second.call("search", query="marzipan restarts") + second.call("list")
    assert FACT not in installed.text("brief")

    installed.text("member", "add", "ines", "--role", "reviewer")
    installed.text(*command_in(said, "confirm"), "--as", "ines")
    with client("third") as third:
        assert FACT in third.call("search", query="when does marzipan restart?")
        assert FACT in installed.text("brief")
        installed.text(*command_in(said, "undo"))
        assert FACT not in third.call("search", query="when does marzipan restart?")
    assert FACT not in installed.text("brief")
    assert len(installed.json("list")["items"]) == len(imported)


def test_the_web_app_is_served_with_its_files_and_searches_by_meaning(installed, default_model):
    browser = build_opener(HTTPCookieProcessor(), ProxyHandler({}))
    command = [installed.program, "demo", "--serve", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            said = json.loads(server.stdout.readline())

            def get(address):
                with browser.open(address if "://" in address else said["url"] + address) as reply:
                    return reply.read().decode()

            assets = re.findall(r'"(/static/[^"#]+)', get(said["link"]))
            assert assets
            assert all(map(get, set(assets)))
            assert "sandbox drops idempotency keys" in get("/review")
            assert servers.eventually(lambda: "Where data may live" in get("/?q=european+privacy+of+clients"), 60)
        finally:
            server.terminate()
    assert server.returncode == 0
