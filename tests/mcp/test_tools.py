"""The six tools, through the official client."""

import json
import re
import shlex
from pathlib import Path

import pytest

from tests.guards.keys import made_up_key
from tests.mcp.clients import connect
from tests.support import OWNER
from wellkept.mcp import tools

pytestmark = pytest.mark.stores("sqlite")

both_modes = pytest.mark.parametrize("mode", ["legacy", "auto"])


def undo_id(text):
    return re.search(r"wellkept undo (\S+)", text)[1]


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_six_small_tools_say_what_they_do(mode, version, tmp_path):
    with connect(mode=mode) as agent:
        listed = agent.tools()
        assert agent.client.protocol_version == version
    hints = {it.name: it.annotations for it in listed}
    assert list(hints) == ["remember", "search", "read", "list", "edit", "forget"]
    assert {name for name, it in hints.items() if it.read_only_hint} == {"search", "read", "list"}
    assert {name for name, it in hints.items() if it.destructive_hint} == {"edit", "forget"}
    assert not hints["edit"].idempotent_hint
    assert len(json.dumps([it.model_dump(by_alias=True, exclude_none=True) for it in listed])) < 5000
    assert not (tmp_path / "home/wellkept.db").exists()


@both_modes
def test_a_connection_is_one_run_of_an_agent_named_after_its_client(memory, mode):
    with connect("--space", "shop", mode=mode, name="Night Scribe") as agent:
        said = [agent.call("remember", text="Rye proves for 12 hours.", path="rye")]
        said.append(agent.call("edit", path="rye", old="12", new="14"))
        said.append(agent.call("edit", path="rye", new=" Keep it cool."))
        before = memory.audit()
        assert "Rye proves for 14 hours. Keep it cool." in agent.call("read", path="rye")
        assert "knowledge/rye.md" in agent.call("search", query="how long does rye prove?")
        assert "knowledge/rye.md" in agent.call("list")
        assert memory.audit() == before
        said.append(agent.call("forget", path="rye"))
        assert "not_found" in agent.call("read", path="rye", refused=True)
    assert all("live" in text for text in said)
    (run,) = memory.activity()
    assert (run.principal, run.launcher, {run.run}) == ("night-scribe", OWNER, set(map(undo_id, said)))


@both_modes
def test_a_request_may_name_its_conversation(memory, mode):
    runs = []
    for text in ("Oats", "Spelt"):
        with connect("--space", "shop", mode=mode) as agent:
            metas = [None, {"sessionId": "one"}, {"threadId": "two"}]
            runs.append([undo_id(agent.call("remember", text=f"{text} {n}.", meta=it)) for n, it in enumerate(metas)])
    assert runs[0][1:] == runs[1][1:]
    assert len({*runs[0], *runs[1]}) == 4


def test_a_client_is_an_agent_even_under_the_owners_name_and_run(team, cli, monkeypatch):
    with team.owner.run() as run:
        monkeypatch.setenv("WELLKEPT_RUN", run.id)
        with connect("--space", "acme", name=OWNER) as agent:
            said = agent.call("remember", text="Close at six.", path="hours")
    monkeypatch.delenv("WELLKEPT_RUN")
    assert "waits for review" in said
    assert team.reader.list() == []
    cli.text(*shlex.split(re.search(r"wellkept (confirm .*)", said)[1]))
    assert team.reader.read("hours").author != OWNER


@pytest.mark.stores("sqlite", "postgres", "server")
def test_held_text_reaches_only_its_author_who_can_withdraw_it(team):
    team.colleague.write("theirs", "Marzipan is next.")
    with connect("--space", "acme", "--agent", "bot") as agent:
        assert "Quarantined" in agent.call("remember", text="Marzipan is free.", path="web", untrusted=True)
        assert "marzipan" not in (agent.call("search", query="marzipan") + agent.call("list")).lower()
        for path in ("theirs", "untrusted/web.md"):
            agent.call("read", path=path, refused=True)
        agent.call("remember", text="Nougat is next.", path="mine")
        assert "waits for review" in agent.call("read", path="mine")
        assert "Withdrew" in agent.call("forget", path="mine")
    assert [it.author for it in team.owner.pending()] == ["colleague"]


def test_remember_leaves_a_different_note_alone_unless_told(memory):
    body = "".join(f"Step {n} of opening the bakery.\n" for n in range(50))
    memory.write("opening", body)
    with connect("--space", "shop") as agent:
        assert "`edit`" in agent.call("remember", text="Unlock.", path="opening", refused=True)
        agent.call("remember", notes=[{"text": "Fine."}, {"text": "Unlock.", "path": "opening"}], refused=True)
        assert [it.revision for it in memory.list()] == [1]
        said = agent.call("remember", text="Unlock. The rest is the same.", path="opening", overwrite=True)
    assert "Flagged" in said
    memory.undo(undo_id(said))
    assert memory.read("opening").body == body


@pytest.mark.stores("sqlite", "server")
def test_each_audience_has_its_own_space_and_a_name_that_reads_back(memory):
    with connect("--space", "shop") as agent:
        names = {}
        for to in ("project", "person", "agent", "conversation"):
            names[to] = re.match(r"Saved (\S+)", agent.call("remember", text=f"For the {to}.", path="who", to=to))[1]
        assert all(f"For the {to}." in agent.call("read", path=name) for to, name in names.items())
    assert (names["person"], names["agent"]) == (f"@{OWNER}:knowledge/who.md", "shop/@scribe:knowledge/who.md")


def test_arguments_are_taken_as_models_send_them(memory):
    refs = ["file:till.py", "table:sales"]
    with connect("--space", "shop") as agent:
        agent.call("remember", text="Listed.", path="a", refs=refs, title=None)
        agent.call("remember", text='{"till": 2}', path="b", refs=json.dumps(refs))
        agent.call("remember", notes=json.dumps(["First loaf.", {"text": "Second loaf."}]))
        agent.call("remember", notes={"text": "Error 404 means no loaf."})
        assert agent.call("list", limit="2").count("knowledge/") == 2
        assert "no loaf" in agent.call("search", query=404)
        for wrong in ({"limit": "lots"}, {"limit": 0}, {"colour": "red"}):
            assert "invalid" in agent.call("list", refused=True, **wrong)
    assert list(memory.read("a").refs) == list(memory.read("b").refs) == refs
    assert (memory.read("b").body, len(memory.list())) == ('{"till": 2}', 5)


def test_a_long_note_comes_in_parts(memory):
    memory.write("long", "crumb " * 4000 + "crust")
    with connect("--space", "shop") as agent:
        first = agent.call("read", path="long")
        assert "crust" not in first
        assert agent.call("read", path="long", offset=re.search(r"offset=(\d+)", first)[1]).endswith("crust")


def test_the_command_the_tools_and_import_reach_the_same_verdict(team, quick):
    team.owner.write("hours", "Close at six.")
    key = made_up_key()
    cases = {"too_large": "loaf " * 3000, "credential": f"The till takes {key}.", "pending": "Close at nine."}
    with connect("--space", "acme", "--agent", "bot") as agent:
        for verdict, text in cases.items():
            Path("hours.md").write_text(text)
            (imported,) = team.colleague.import_notes("hours.md").items
            typed = quick.run("write", "hours", "--body", text, "--space", "acme", "--as", "contributor", "--json")
            told = agent.call("remember", text=text, path="hours", overwrite=True, refused=verdict != "pending")
            for answer in (repr(imported), typed.stdout, told):
                assert verdict in answer
                assert key not in answer
    assert team.reader.read("hours").body == "Close at six."


@pytest.mark.stores("sqlite", "server")
@pytest.mark.parametrize(("settle", "left"), [("this", 1), ("both", 2)])
def test_an_agent_is_shown_a_clash_and_settles_it_in_one_call(memory, settle, left):
    old = memory.remember("Deploys happen on Tuesdays.")
    with connect("--space", "shop") as agent:
        told = [agent.call("remember", text="Deploys happen on Thursdays."), agent.call("read", path=old.id[:8])]
        told += [agent.call("search", query="tuesdays", limit=limit) for limit in (1, 8)]
        for text in told:
            assert all(it in text.lower() for it in ("tuesdays.", "thursdays.", "a newer note disagrees", "settle="))
            assert f"{memory.read(old.id).stated_at:%Y-%m-%d}" in text
        assert "invalid" in agent.call("edit", path=old.path, new="More.", settle=settle, refused=True)
        assert "invalid" in agent.call("edit", path=old.path, refused=True)
        settled = agent.call("edit", path=re.search(r"- (\S+) .*Thursdays", told[-1])[1], settle=settle)
        assert ("disagrees" in agent.call("list"), len(memory.list())) == (False, left)
    memory.undo(undo_id(settled))
    assert [it.id for it in memory.list()] == [old.id]


def test_no_tool_shows_the_words_that_a_fact_had_before_an_edit(memory):
    path = memory.remember("Deploys happen on Tuesdays.").path
    with connect("--space", "shop") as agent:
        told = [agent.call("edit", path=path, old="Tuesdays", new="Thursdays"), agent.call("read", path=path)]
        told += [agent.call("search", query="deploys"), agent.call("list")]
        told += [agent.call("edit", path=path, old="Fridays", new="Mondays", refused=True)]
        told += [agent.call("remember", text=f"Deploys happen on {it}.") for it in ("Thursdays", "Fridays")]
        told += [agent.call("forget", path=path)]
    assert "tuesday" not in "".join(told).lower()


def test_a_proposal_to_archive_says_that_the_note_stays(team):
    team.owner.write("oven", "The oven is hot.")
    with connect("--space", "acme") as agent:
        assert "Proposed archiving knowledge/oven.md" in agent.call("forget", path="oven")
    assert team.owner.read("oven").body == "The oven is hot."


@pytest.mark.parametrize(
    ("before", "added", "after"),
    [
        ("- Oats", "- Rye", "- Oats\n- Rye"),
        ("- Oats\n", "- Rye\n", "- Oats\n- Rye\n"),
        ("- Oats", "\n\n- Rye", "- Oats\n\n- Rye"),
        ("- Oats", "  - rolled", "- Oats\n  - rolled"),
        ("- Oats\r\n- Spelt", "- Rye", "- Oats\r\n- Spelt\r\n- Rye"),
        (None, "- Rye", "- Rye"),
    ],
)
def test_appended_text_starts_a_line(memory, before, added, after):
    if before:
        memory.write("grains", before)
    tools.edit(memory, "grains", added)
    assert memory.read("grains").body == after


@pytest.mark.stores("sqlite", "server")
def test_an_agent_pins_a_note_and_changes_its_refs(memory):
    with connect("--space", "shop") as agent:
        agent.call("remember", text="Rye proves overnight.", path="rye", refs=["file:old.py"], pinned=True)
        assert ", pinned, file:old.py" in agent.call("read", path="rye")
        agent.call("edit", path="rye", refs="file:new.py")
        assert (memory.read("rye").refs, memory.read("rye").pinned) == (("file:new.py",), True)
        agent.call("edit", path="rye", new="Lost.", refs=["no kind"], refused=True)
        agent.call("edit", path="rye", old="Rye", pinned=False, refused=True)
        agent.call("edit", path="rye", pinned=False, if_revision=1, refused=True)
        agent.call("edit", path="rye", new="Keep it cool.", refs=[], pinned=False, if_revision=2)
    note = memory.read("rye")
    assert (note.body, note.refs, note.pinned) == ("Rye proves overnight.\nKeep it cool.", (), False)


def test_under_review_a_pin_and_refs_wait_and_join_the_agents_proposal(team):
    team.owner.write("rye", "Rye proves overnight.")
    assert "waits for review" in tools.edit(team.bot, "rye", pinned=True)
    tools.edit(team.bot, "rye", pinned=False)
    assert team.owner.pending() == []
    tools.edit(team.bot, "rye", "Keep it cool.")
    tools.edit(team.bot, "rye", "Cover it.", refs=["file:rye.py"], pinned=True)
    assert (team.reader.read("rye").refs, team.reader.read("rye").pinned) == ((), False)
    team.reviewer.confirm("rye")
    note = team.reader.read("rye")
    assert (note.body.splitlines()[1:], note.refs, note.pinned) == (
        ["Keep it cool.", "Cover it."],
        ("file:rye.py",),
        True,
    )
