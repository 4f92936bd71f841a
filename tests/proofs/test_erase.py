"""After an erasure, a marker that was put in every field and every copy is nowhere to be found."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.servers import eventually
from tests.support import WELLKEPT, Quick
from wellkept.memory.upkeep.capture import file_facts
from wellkept.model.facts import Fact
from wellkept.system import settings

MARKER = "zq7larkspur"
FOLDER = Path(".wellkept/memory")
SAID = f"The walrus {MARKER} approves releases."
PATH, OLD = f"knowledge/{MARKER}/{MARKER}.md", f"knowledge/old-{MARKER}.md"
WAYS = ("erase", "delete the space", "remove the person")
DERIVED = ("passages", "vectors", "postings", "refs", "folders")


def files_with_marker(*roots):
    found = []
    try:
        for path in (it for root in roots for it in root.rglob("*")):
            if MARKER in path.name or (path.is_file() and _holds_marker(path)):
                found.append(path)
    except FileNotFoundError as error:  # A live run is replacing a file or a folder, so nothing is shown to be clear.
        found.append(Path(error.filename))
    return found


def _holds_marker(file):
    if ".db" not in file.name:
        return MARKER.encode() in file.read_bytes().lower()
    # Closing a file drops every lock that this process has on it, SQLite's too, so another process reads these.
    return subprocess.run(["grep", "-qai", MARKER, file]).returncode != 1


def tables_with_marker(store):
    with (database := store._client.backend.database).transaction() as db:
        tables = db.column(database.list_tables)
        return {it for it in tables if MARKER in repr(db.all(f"SELECT * FROM {it}")).lower()}


def derived_rows(store):
    with store._client.backend.database.transaction() as db:
        return {table: db.value(f"SELECT count(*) FROM {table}") for table in DERIVED}


def fill(writer, reviewer):
    """Two notes, with the marker in every field and in a revision of every state."""
    reviewer.write(OLD, f"{SAID} Once.")
    fields = {"title": MARKER, "description": MARKER, "refs": [f"file:{MARKER}.py"]}
    writer.write(PATH, SAID, **fields, replaces=OLD)
    writer.append(PATH, f"\n{MARKER} " * 20)
    writer.write(PATH, f"From outside: {MARKER}", untrusted=True)
    reviewer.reject(f"untrusted/{PATH}", reason=f"It names {MARKER}.")
    writer.write(PATH, f"From outside again: {MARKER}", untrusted=True)
    reviewer.configure({"review": True})
    with writer.run(agent="helper") as run:
        assert run.append(PATH, f"Proposed: {MARKER}").status == "pending"
    reviewer.configure({"review": False})


def suggest(memory):
    assert memory._client.call(file_facts, [Fact(text=SAID, quote=f"Remember: {SAID}")], suggest=True).suggested


def destroy(way, store, memory):
    if way == "erase":
        memory.erase(PATH)
        memory.erase(OLD)
    elif way == "delete the space":
        memory.delete_space()
    else:
        store.remove_principal("dana")


@contextmanager
def live_run(**environment):
    code = "import os, sys; print(os.environ['WELLKEPT_FOLDER'], flush=True); sys.stdin.read()"
    command = [WELLKEPT, "run", "--space", "shop", "--", sys.executable, "-c", code]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, env=os.environ | environment, **pipes) as process:
        yield Path(process.stdout.readline().strip())
        assert process.poll() is None
        process.communicate()


def hook(event, **environment):
    said = json.dumps({"hook_event_name": event, "session_id": "c-1", "cwd": str(Path.cwd()), "prompt": SAID})
    command = [WELLKEPT, "hook", "claude", "--space", "shop"]
    return subprocess.run(command, input=said, capture_output=True, text=True, env=os.environ | environment).stdout


def test_nothing_is_left_in_any_table_vector_or_file_of_the_store(default_model, server):
    """One store goes through all three ways, since loading the model is most of the cost."""
    store = server.local
    store.space("/").add_member("dana", "reviewer")
    kept = store.space("kept", create=True)
    kept.write("notes/stays", "Otters sleep holding hands.", refs=["file:otter.py"])
    kept.index()
    before = derived_rows(store)
    with server.open("dana") as dana:
        for way in WAYS:
            memory = store.space("shop", create=True)
            suggest(dana.space("shop"))
            writer = dana.space("@me" if way == "remove the person" else "shop")
            fill(writer, writer if way == "remove the person" else memory)
            memory.index()
            assert derived_rows(store)["vectors"] > before["vectors"]
            holding = {"revisions", "notes", "suggestions", "replies", "passages", "postings", "refs", "folders"}
            assert tables_with_marker(store) >= holding
            destroy(way, store, memory)
            assert (tables_with_marker(store), files_with_marker(settings.home())) == (set(), []), way
            assert derived_rows(store) == before, way
    assert not store.verify().items


@pytest.mark.stores("sqlite")
@pytest.mark.parametrize("way", WAYS)
def test_nothing_is_left_in_the_folder_of_a_live_run(server, memory, way):
    memory.add_member("dana", "reviewer")
    holder = server.local.acting_as("dana").space("@me") if way == "remove the person" else memory
    fill(holder, holder)
    with live_run(WELLKEPT_SERVER=server.url, WELLKEPT_TOKEN=server.token("dana")) as folder:
        assert files_with_marker(folder)
        destroy(way, server.local, memory)
        eventually(lambda: not files_with_marker(settings.runs_folder()))
        assert files_with_marker(settings.home()) == []


@pytest.mark.stores("sqlite")
def test_a_live_run_lets_go_of_its_copies_when_memory_is_switched_off_and_keeps_unfiled_work(memory):
    memory.write(PATH, SAID)
    memory.write("other", "Stays in memory.")
    with live_run() as folder:
        memory.configure({"memory": False})
        (folder / "knowledge/unfiled.md").write_text("Nowhere else.")
        memory.erase(PATH)
        eventually(lambda: not files_with_marker(settings.runs_folder()))
        memory.configure({"memory": True})
        eventually((folder / "knowledge/other.md").exists)
    assert {it.path for it in memory.list()} == {"knowledge/other.md", "knowledge/unfiled.md"}


@pytest.mark.stores("sqlite")
@pytest.mark.parametrize(("way", "inside"), [("erase", True), ("erase", False), ("delete the space", True)])
def test_the_repositorys_folder_is_cleared_and_brings_nothing_back(store, memory, way, inside):
    fill(memory, memory)
    subprocess.run(["git", "init", "--quiet"], check=True)
    Quick().text("init", "--folder", "--space", "shop")
    assert files_with_marker(FOLDER)
    assert files_with_marker(settings.home() / "folders")
    destroy(way, store, store.space() if inside else memory)
    if not inside:
        assert store.space().list() == []
    assert files_with_marker(FOLDER, settings.home()) == []


@pytest.mark.stores("sqlite")
@pytest.mark.parametrize("way", ["erase", "remove the person"])
def test_a_cached_brief_goes_at_the_next_hook(server, memory, way):
    memory.add_member("dana", "contributor")
    holder = memory if way == "erase" else server.local.acting_as("dana").space("@me")
    fill(holder, holder)
    access = {"WELLKEPT_SERVER": server.url, "WELLKEPT_TOKEN": server.token("dana")}
    assert MARKER in hook("SessionStart", **access)
    assert files_with_marker(settings.home() / "briefs")
    destroy(way, server.local, memory)
    hook("UserPromptSubmit", **access)
    assert files_with_marker(settings.home()) == []


@pytest.mark.stores("sqlite")
def test_the_copy_from_before_a_migration_goes_too(store, memory):
    memory.write(PATH, SAID)
    store._client.backend.database.back_up(1)
    memory.erase(PATH)
    assert files_with_marker(settings.home()) == []
