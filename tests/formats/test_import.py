"""Importing other tools' memory: each format, dry runs, splitting and repositories."""

import json
import os
import pty
import shlex
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

import wellkept
from tests.formats.samples import CRUST, GUIDE, SAMPLES, lines
from tests.guards.keys import made_up_key
from tests.local.test_import_export import contents, folder, statuses
from tests.support import WELLKEPT, Quick
from wellkept.formats import headings, records, sources
from wellkept.local import import_export
from wellkept.model.content import Draft

sqlite = pytest.mark.stores("sqlite")
quick = Quick()


def bring(memory, path, **options):
    return memory.import_notes(path, **options)


def bodies(memory):
    return {it.path.removeprefix("knowledge/"): memory.read(it.path).body for it in memory.list()}


def test_every_format_has_a_sample():
    assert sorted(it.format for it in SAMPLES) == sorted(sources.FORMATS)


@sqlite
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda it: it.format)
def test_a_format_is_recognised_and_comes_in_whole_however_it_was_saved(memory, sample):
    windows = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in sample.files.items()}
    source = folder(windows) / sample.path
    before = contents("in")
    assert sources.recognise(source)[0] == sample.format
    assert statuses(bring(memory, source)) == {f"knowledge/{path}": "live" for path in sample.notes}
    for path, fields in sample.notes.items():
        note = memory.read(f"knowledge/{path}")
        assert {key: str(getattr(note, key)) for key in fields} == {key: str(it) for key, it in fields.items()}
    assert contents("in") == before
    again = bring(memory, folder(sample.files, "clean") / sample.path, format=sample.format)
    assert [it.status for it in again.items] == ["unchanged"] * len(sample.notes)


@sqlite
def test_a_format_can_be_named_for_a_folder_that_was_moved(memory):
    assert statuses(bring(memory, folder({"a.md": "Tabs."}), format="Serena")) == {"knowledge/serena/a.md": "live"}
    with pytest.raises(wellkept.WellkeptError, match="The formats are"):
        bring(memory, "in", format="evernote")
    with pytest.raises(wellkept.WellkeptError, match="one JSON file"):
        bring(memory, "in", format="mem0")


@pytest.mark.stores("sqlite", "postgres", "server")
@pytest.mark.parametrize(
    ("who", "policy", "sign"),
    [
        ("owner", {"max_notes": 4, "when_full": "refuse"}, "full"),
        ("owner", {"max_notes": 3, "when_full": "archive"}, "full"),
        ("contributor", {"max_pending": 3}, "full"),
        ("owner", {"max_notes": None}, "conflict"),
    ],
)
def test_a_dry_run_gives_the_real_verdicts_across_pages_and_keeps_nothing(team, monkeypatch, who, policy, sign):
    monkeypatch.setattr(import_export, "IMPORT_PAGE", 2)
    team.owner.configure(policy)
    team.owner.write("n0", "Loaf 0.")
    team.owner.write("n6", "Loaf 6.")
    files = {f"n{n}.md": f"Loaf {n}." for n in range(8)}
    source = folder(files | {"key.md": made_up_key(), "z.md": "---\npath: knowledge/n1.md/below.md\n---\nIn the way."})

    def state():
        return team.owner.list(), team.owner.pending(), team.owner.activity(), team.owner.audit()

    before = state()
    tried = bring(getattr(team, who), source, dry_run=True)
    assert (tried.run, state()) == (None, before)
    assert tried.items == bring(getattr(team, who), source).items
    assert any(sign in (it.code, *it.archived) for it in tried.items)


@sqlite
def test_a_dry_run_makes_no_space(store):
    before = store.spaces()
    assert "dry run" in quick.text("import", folder({"a.md": "Text."}), "--dry-run")
    assert store.spaces() == before


@sqlite
def test_splitting_takes_the_place_of_the_whole_and_keeps_its_paths(memory):
    code = "## Build\n\n```sh\n## not a heading\n```\n\n### Flags\n\nNone.\n\n"
    text = f"# Bakery\n\nHello.\n\n{code}Tests\n-----\nOne.\n\n## Tests\nTwo.\n"
    source = folder({"CLAUDE.md": text, "small.md": GUIDE})
    bring(memory, source)
    bring(memory, source, split=True)
    assert bodies(memory) == {
        "CLAUDE.md": "# Bakery\n\nHello.\n\n",
        "CLAUDE/build.md": code,
        "CLAUDE/tests.md": "Tests\n-----\nOne.\n\n",
        "CLAUDE/tests-2.md": "## Tests\nTwo.\n",
        "small.md": GUIDE,
    }
    folder({"CLAUDE.md": text.replace("## Build", "## Setup\nNew.\n\n## Build")})
    changed = [it.path for it in bring(memory, source, split=True).items if it.status != "unchanged"]
    assert changed == ["knowledge/CLAUDE/setup.md"]


@sqlite
def test_a_note_over_the_limit_is_refused_or_split_as_far_as_it_must_be(memory):
    memory.configure({"max_size": "60chars"})
    some, much = "ü" * 30, "ü" * 90
    text = f"---\nglobs: db/**\n---\n# T\n## A\n{some}\n## B\n{some}\n### C\n{some}\n## D\n{much}\n"
    source = folder({"db.mdc": text})
    assert "--split" in quick.run("import", source, "--space", "shop").stdout
    assert statuses(bring(memory, source, split=True)) == {
        **dict.fromkeys([f"knowledge/cursor/{it}" for it in ("db.mdc", "db/b.md", "db/b/c.md")], "live"),
        "db.mdc, part 4": "too_large",
    }
    assert {it.refs for it in memory.list()} == {("file:db/**",)}


@given(
    st.lists(
        st.sampled_from(["# a\n", "## a\n", "### é\r\n", "# a 2\n", "```\n", "x\n", "===\n", "\r", "\f", "> # q\n"])
    )
)
def test_splitting_loses_nothing_and_repeats_no_path(pieces):
    parts = headings.divide(Draft("a.md", body := "".join(pieces).encode()), True, "8")
    assert b"".join(it.body for it in parts) == body
    assert len({it.path for it in parts}) == len(parts)


@sqlite
def test_a_bad_json_line_or_record_is_named_and_the_rest_come_in(memory):
    key = made_up_key()
    good = [{"type": "entity", "name": it, "observations": ["A language"]} for it in ("C++", "C#")]
    secret = {"type": "entity", "name": "till", "observations": [key]}
    rows = [lines(good[0]), '{"type": "entity", "na', "", "[" * 10_000, lines({"type": "entity"}, secret, good[1])]
    folder({"m.jsonl": "\n".join(rows), "m.json": f'[\n{json.dumps(CRUST)},\n{{"memory": 3}}\n]'})
    report = bring(memory, "in/m.jsonl")
    refused = {it.path: it.code for it in report.refused}
    assert refused == {
        "m.jsonl:2": "invalid",
        "m.jsonl:4": "too_large",
        "m.jsonl:5": "invalid",
        "m.jsonl:6": "credential",
    }
    assert ({it.title for it in memory.list()}, key in repr(report)) == ({"C++", "C#"}, False)
    kept, bad = bring(memory, "in/m.json").items
    assert (kept.status, bad.path, "item 2, on line 3" in bad.reason) == ("live", "m.json:3", True)


@sqlite
def test_pages_of_mem0_come_in_together(memory):
    pages = [{"next": None, "results": [{"id": n, "memory": f"Loaf {n}."}]} for n in (1, 2)]
    (empty,) = bring(memory, folder({"m.json": json.dumps([*pages, {"memory": ""}])}) / "m.json").refused
    assert empty.path == "m.json:1, item 3"
    assert bodies(memory) == {"mem0/1.md": "Loaf 1.", "mem0/2.md": "Loaf 2."}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"results": [\n{"memory": "a"},\n{oops}]}', "line 3"),
        ('{"results": [\n{"memory": "a', "line 2"),
        ('{"results": ' + "[" * 5000, "levels deep"),
        ('{"results": ["' + "a" * 10_000 + '"]}', "is over"),
        ('{"results": []}'.encode("utf-16"), "UTF-16"),
        ('{"name": "a package"}', "no format"),
        ('{"format": "wellkept-notes", "version": 2, "space": "a", "items": []}', "Upgrade"),
    ],
    ids=lambda it: it[:16] if isinstance(it, str) else "bytes",
)
def test_json_that_cannot_be_read_says_why(text, message, monkeypatch):
    monkeypatch.setattr(records, "MAX_JSON", 10_000)
    with pytest.raises(wellkept.WellkeptError, match=message):
        sources.entries(folder({"m.json": text}) / "m.json", None)


@sqlite
def test_a_json_export_comes_back_whole(team, store):
    owner = team.owner
    details = {"description": "Two\nlines", "kind": "project", "refs": ["file:a.py"], "expires": "2099-05-06"}
    owner.write("folding", "One.\r\nTwo.", title="Dough: when", pinned=True, **details)
    owner.write("soul/tone.md", "Be warm.", agent="bot")
    owner.attach("logo.png", b"\x89PNG\x00\xff", description="The logo")
    owner.log("till", [{"id": "m1", "speaker": "Ines", "text": "Hello.", "time": "2026-01-05T08:00:00Z"}])
    owner.import_notes(folder({"tagged.md": "---\ntags: [a]\n---\nTagged."}))
    team.contributor.write("folding", "Fold thrice.")

    def meaning(memory, file):
        memory.export(file)
        new = ("id", "author", "run", "updated_at", "reviewer")
        items = json.loads(Path(file).read_text("utf-8"))["items"]
        return [it | dict.fromkeys(new) | {"space": it["space"].partition("/")[2]} for it in items]

    original, copy = meaning(owner, "a.json"), store.space("copy", create=True)
    bring(copy, "a.json")
    bring(copy, "a.json")
    assert (meaning(copy, "b.json"), len(original)) == (original, 6)


@sqlite
def test_personal_notes_come_back_and_are_not_shared_by_accident(store):
    mine = store.space("@me")
    path = mine.remember("I like dark crusts.").path
    mine.export("my-memory.json")
    mine.erase(path)
    assert "--space @me" in quick.error("import", "my-memory.json")["message"]
    quick.text("import", "my-memory.json", "--space", "@me")
    assert mine.read(path).body == "I like dark crusts."


@pytest.fixture
def repository():
    subprocess.run(["git", "init", "--quiet"], check=True)
    files = ["README.md", "docs/README.md", "AGENTS.md", "api/AGENTS.md", "build/AGENTS.md", ".claude/CLAUDE.md"]
    files += ["MEMORY.md", "memory/day.md", ".cursor/rules/a.mdc", "memory-bank/progress.md"]
    folder({it: f"About {it}." for it in files} | {".gitignore": "build/"}, ".")
    Path("CLAUDE.md").symlink_to("AGENTS.md")
    notes = ["AGENTS.md", "api/AGENTS.md", "claude/CLAUDE.md", "MEMORY.md", "memory/day.md", "cursor/a.mdc"]
    return {*notes, "cline/progress.md"}


@sqlite
def test_a_repository_gives_its_memory_files_and_init_lists_commands_for_the_same(memory, repository):
    commands = quick.json("init", "--space", "shop")["import"]
    assert "\n  wellkept import .cursor/rules\n" in quick.text("init")
    assert memory.list() == []
    for command in commands:
        quick.text(*shlex.split(command)[1:])
    assert bodies(memory).keys() == repository
    assert memory.read("api/AGENTS.md").refs == ("file:api/**",)
    assert [it["status"] for it in quick.json("import", ".")["items"]] == ["unchanged"] * len(repository)
    assert list(statuses(bring(memory, ".", format="cursor"))) == ["knowledge/cursor/a.mdc"]


@sqlite
def test_a_repository_with_no_memory_files_imports_no_readme(memory):
    subprocess.run(["git", "init", "--quiet", folder({"README.md": "Hello."})], check=True)
    with pytest.raises(wellkept.WellkeptError, match='format="markdown"'):
        bring(memory, "in")
    with pytest.raises(wellkept.WellkeptError, match="no notes"):
        bring(memory, "in", format="claude")
    assert statuses(bring(memory, "in", format="markdown")) == {"knowledge/README.md": "live"}


@sqlite
def test_a_link_in_a_repository_is_not_followed(memory):
    private = folder({"diary.md": "Private.", "rules/a.mdc": "Private."}, "private").absolute()
    source = folder({".serena/memories/a.md": "Tabs."})
    for name, target in {"AGENTS.md": private / "diary.md", "memory-bank": private, ".cursor": private}.items():
        (source / name).symlink_to(target)
    assert {it.path for it in bring(memory, source).refused} == {"AGENTS.md", "memory-bank"}
    assert list(bodies(memory)) == ["serena/a.md"]


@sqlite
@pytest.mark.parametrize("answer", ["y", "n"])
def test_init_asks_on_a_terminal(memory, repository, answer):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\n".encode() + b"n\n" * 4)
    subprocess.run([WELLKEPT, "init", "--space", "shop"], stdin=terminal, stdout=terminal, check=True, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert bodies(memory).keys() == (repository if answer == "y" else set())
