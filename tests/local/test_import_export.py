"""Import and export of folders."""

import json
import os
from pathlib import Path

import pytest
import yaml

import wellkept
from tests.guards.keys import made_up_key
from tests.support import OWNER
from wellkept.local import import_export


def folder(files, root="in"):
    for name, content in files.items():
        (file := Path(root, name)).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(root)


def contents(root):
    files = [it for it in Path(root).rglob("[!.]*") if it.is_file()]
    return {it.relative_to(root).as_posix(): it.read_bytes() for it in files}


def statuses(report):
    return {it.path: it.code or it.status for it in report.items}


def test_import_keeps_relative_paths_unless_a_slug_says_otherwise(memory):
    files = {
        "kit/Deck Oven.md": "# The deck oven\nPreheat.",
        "rules/python.mdc": "---\ndescription: Style\nglobs: *.py\nalwaysApply: false\n---\nUse types.",
        "old/name.md": "---\nslug: new-name\nauthor: somebody-else\n---\nRenamed.",
        "soul/tone.md": "Be warm.",
        "photo.png": b"\x89PNG",
        ".trash/old.md": "Hidden.",
    }
    memory.import_notes(folder(files))
    assert {it.path for it in memory.list()} == {
        "knowledge/kit/Deck Oven.md",
        "knowledge/rules/python.mdc",
        "knowledge/new-name.md",
        "soul/tone.md",
    }
    assert memory.read("kit/Deck Oven.md").title == "The deck oven"
    assert memory.read("rules/python.mdc").description == "Style"
    assert memory.read("new-name").author == OWNER
    memory.export("out")
    header = yaml.safe_load(Path("out/knowledge/rules/python.mdc").read_text().split("---\n")[1])
    assert (header["globs"], header["alwaysApply"]) == ("*.py", False)


@pytest.mark.parametrize("source", ["in", "in/knowledge"])
def test_the_layout_by_scope_and_kind_gives_both(memory, store, source):
    folder(
        {
            "knowledge/workspace_shared/feedback/less-salt.md": "Less salt.",
            "knowledge/template_persona/reference/tone.md": "---\nagent: baker\n---\nBe warm.",
            "knowledge/template_persona/fact/nobodys.md": "Whose?",
        }
    )
    (refused,) = memory.import_notes(source).refused
    assert (refused.path.endswith("nobodys.md"), "agent" in refused.reason) == (True, True)
    assert [(it.path, it.kind) for it in memory.list()] == [("knowledge/less-salt.md", "feedback")]
    assert store.space("shop/@baker").read("tone").kind == "reference"


def test_a_repeat_changes_nothing_and_an_edit_updates_in_place(memory):
    source = folder({"a.md": "\ufeff---\r\ntitle: Proving\r\n---\r\nWait.\r\n", "b.md": "Before."})
    memory.import_notes(source)
    before, id = memory.list(), memory.read("b").id
    assert set(statuses(memory.import_notes(source)).values()) == {"unchanged"}
    assert memory.list() == before
    assert (memory.read("a").title, memory.read("a").body) == ("Proving", "Wait.\n")
    memory.import_notes(folder({"b.md": "After."}))
    assert (memory.read(id).body, memory.read(id).revision) == ("After.", 2)


def test_one_undo_takes_back_an_import_of_many_pages(memory, monkeypatch):
    monkeypatch.setattr(import_export, "IMPORT_PAGE", 2)
    memory.write("n0", "Original.")
    seen = []
    source = folder({f"n{n}.md": f"Loaf {n}." for n in range(5)})
    report = memory.import_notes(source, progress=lambda *step: seen.append(step))
    assert seen == [(2, 5), (4, 5), (5, 5)]
    memory.undo(report.run)
    assert [memory.read(it.path).body for it in memory.list()] == ["Original."]


def test_bad_files_are_named_and_the_rest_come_in(memory):
    key = made_up_key()
    files = {
        "good.md": "Good.",
        "colon.md": "---\ntitle: Dough: when to fold\n---\nOften.",
        "open.md": "---\ntitle: Open\nNever closed.",
        "key.md": f"---\ntill: {key}\n---\nText.",
        "empty.md": "",
        "up.md": "---\npath: knowledge/../../up.md\n---\nOut.",
        "twin.md": "---\nslug: good\n---\nAnother.",
        "large.md": "loaf " * 20_000,
    }
    source = folder(files)
    before = contents(source)
    with (source / "huge.md").open("wb") as huge:
        huge.truncate(2**30)
    report = memory.import_notes(source)
    (source / "huge.md").unlink()
    assert statuses(report) == {
        **dict.fromkeys(["knowledge/good.md", "knowledge/colon.md"], "live"),
        **dict.fromkeys(["open.md", "empty.md", "up.md"], "invalid"),
        **dict.fromkeys(["large.md", "huge.md"], "too_large"),
        "key.md": "credential",
        "twin.md": "conflict",
    }
    assert key not in repr(report)
    assert contents(source) == before


def test_a_files_name_may_hold_a_key_or_bytes_that_are_not_text(memory):
    key = made_up_key()
    report = memory.import_notes(folder({f"{key}.md": "Text.", os.fsdecode(b"caf\xe9.md"): "Text.", "ok.md": "Text."}))
    assert sorted(statuses(report).values()) == ["credential", "invalid", "live"]
    assert key not in repr(report)


def test_import_follows_no_link_and_opens_no_pipe(memory):
    private = folder({"diary.md": "Private."}, "private").absolute()
    source = folder({"good.md": "Good."})
    (source / "link.md").symlink_to(private / "diary.md")
    (source / "linked").symlink_to(private)
    os.mkfifo(source / "pipe.md")
    assert {it.path for it in memory.import_notes(source).refused} == {"link.md", "linked", "pipe.md"}
    assert len(memory.list()) == 1


def test_export_writes_through_no_link(memory):
    memory.write("diary", "Overwritten.")
    private = folder({"diary.md": "Private."}, "private").absolute()
    Path("out").mkdir()
    Path("out/knowledge").symlink_to(private)
    with pytest.raises(wellkept.WellkeptError, match="link"):
        memory.export("out")
    assert contents(private) == {"diary.md": b"Private."}


def test_import_meets_the_gate(team):
    source = folder({"a.md": "---\nstatus: live\n---\nProposed."})
    team.contributor.import_notes(source)
    team.contributor.import_notes(source)
    assert [it.revision for it in team.owner.pending()] == [1]
    team.owner.import_notes(folder({"b.md": "Outside."}, "web"), untrusted=True)
    team.owner.import_notes(folder({"untrusted/c.md": "---\nslug: c\n---\nOutside too."}, "mixed"))
    assert (len(team.owner.quarantine()), team.owner.list()) == (2, [])
    with pytest.raises(wellkept.WellkeptError, match="reader"):
        team.reader.import_notes(source)


def test_export_has_live_notes_and_proposals_only_for_reviewers(team):
    team.owner.write("live", "Live.")
    team.owner.write("gone", "Archived.")
    team.owner.delete("gone")
    team.bot.write("web", "Quarantined.", untrusted=True)
    team.contributor.write("live", "Proposed.")
    told = team.contributor.export("theirs")
    assert (list(contents("theirs")), "reviewer" in told.notice) == (["knowledge/live.md"], True)
    full = team.reviewer.export("full")
    assert (full.notes, full.pending, full.notice) == (1, 1, None)
    assert sorted(it.rpartition(b"---\n")[2] for it in contents("full").values()) == [b"Live.", b"Proposed."]


def test_an_export_means_the_same_in_an_empty_store(team, new_location):
    owner = team.owner
    details = {"description": "Two\nlines", "kind": "project", "refs": ["file:a, b.py"], "expires": "2099-05-06"}
    owner.write("folding", "Fold twice.", title="Dough: *when* to fold #1", pinned=True, **details)
    owner.write("厨房/烤箱.md", "---\ntitle: Part of the body\n---\n\n", title="null")
    owner.write("windows", "One.\r\nTwo.\rThree.\n")
    owner.write("run.sh", "Script.")
    owner.write("run.sh.md", "About the script.")
    owner.write("kv/state.json", '{"a": 1}\r\n')
    owner.write("soul/tone.md", "Be warm.", agent="bot")
    owner.attach("logo.png", b"\x89PNG\x00\xff")
    owner.log("till", [{"id": "m1", "speaker": "Ines", "text": "Hello.", "time": "2026-01-05T08:00:00Z"}])
    team.contributor.write("folding", "Fold thrice.")
    team.bot.write("web", "Quarantined.", untrusted=True)
    owner.export("out")
    assert b"scope: template_persona\nagent: bot\n" in contents("out")["@bot/soul/tone.md"]

    def meaning(memory):
        fields = ["title", "description", "kind", "refs", "pinned", "expires", "body", "data", "speaker", "time"]
        listed = [it for section in ("knowledge", "kv", "chat", "files") for it in memory.list(section)]
        return {it.path: [getattr(memory.read(it.path), field) for field in fields] for it in listed}

    with wellkept.open(new_location()) as empty:
        copy = empty.space("copy", create=True)
        assert not copy.import_notes("out").refused
        assert not {"live", "invalid"} & set(statuses(copy.import_notes("out")).values())
        assert meaning(copy) == meaning(owner)
        assert len(meaning(copy)) == 8
        assert empty.space("copy/@bot").read("soul/tone.md").body == "Be warm."
        assert ([it.body for it in copy.pending()], copy.quarantine()) == (["Fold thrice."], [])


def test_exporting_again_drops_only_untouched_files_of_notes_that_went(memory):
    for name in ("kept", "gone", "edited"):
        memory.write(name, "Text.")
    memory.export("out")
    folder({"mine.md": "Mine.", "knowledge/edited.md": "Edited."}, "out")
    memory.delete("gone")
    memory.delete("edited")
    memory.export("out")
    assert contents("out").keys() == {"mine.md", "knowledge/edited.md", "knowledge/kept.md"}


@pytest.mark.stores("sqlite")
def test_exporting_again_keeps_a_file_whose_two_spellings_are_one_on_the_disk(memory):
    memory.write("kv/Plan.txt", "Text.")
    memory.export("out")
    memory.move("kv/Plan.txt", "kv/plan.txt")
    if not (respelled := Path("out/kv/plan.txt")).exists():
        respelled.symlink_to("Plan.txt")  # As near as this disk comes to ignoring case.
    memory.export("out")
    assert respelled.read_text() == "Text."


def test_personal_notes_export_as_json_and_never_with_a_project(memory, store):
    memory.remember("I like dark crusts.", to="person")
    assert memory.export("project").notes == 0
    store.space("@me").export("mine.json")
    document = json.loads(Path("mine.json").read_text("utf-8"))
    assert (document["space"], [it["body"] for it in document["items"]]) == (f"@{OWNER}", ["I like dark crusts."])
