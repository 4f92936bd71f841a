"""An import takes each file that looks like memory, or says why it did not."""

import json
import subprocess

import pytest

import wellkept
from tests.formats.test_import import bodies
from tests.local.test_import_export import folder, statuses
from tests.support import Quick, public_data
from wellkept.formats import leftovers

pytestmark = pytest.mark.stores("sqlite")
RULES = {
    ".claude/rules/a.md": "claude/rules/a.md",
    ".cline/rules/b.md": "cline/rules/b.md",
    ".windsurf/rules/c.md": "windsurf/c.md",
    ".devin/rules/d.md": "windsurf/d.md",
    ".windsurfrules": "windsurf/windsurfrules.md",
    ".github/copilot-instructions.md": "copilot/copilot-instructions.md",
    ".github/instructions/e.instructions.md": "copilot/e.instructions.md",
    "AGENTS.override.md": "AGENTS.override.md",
    "api/AGENTS.override.md": "api/AGENTS.override.md",
    "claude.md": "claude.md",
}


def about(*names):
    return folder({it: f"About {it}." for it in names})


def in_git(source):
    subprocess.run(["git", "init", "--quiet", source], check=True)
    return source


def skipped(report):
    return {it.path: it.reason for it in report.skipped}


def test_a_repository_gives_every_tools_rules(memory):
    report = memory.import_notes(in_git(about(*RULES)))
    assert (bodies(memory), report.skipped) == ({path: f"About {name}." for name, path in RULES.items()}, ())


def test_a_plain_folder_gives_its_notes_and_the_rules_that_are_hidden_in_it(memory):
    memory.import_notes(about("ovens.md", *RULES))
    assert bodies(memory).keys() == {"ovens.md", *RULES.values()}


@pytest.mark.parametrize("field", ["paths: src/**, *.py", "paths:\n- src/**\n- '*.py'", "applyTo: 'src/**,*.py'"])
@pytest.mark.parametrize("name", [".cline/rules/a.md", "copied.md"])
def test_the_files_that_a_rule_applies_to_become_its_refs(memory, field, name):
    memory.import_notes(folder({name: f"---\n{field}\n---\nType it."}))
    assert [it.refs for it in memory.list()] == [("file:src/**", "file:*.py")]


@pytest.mark.parametrize("git", [True, False])
@pytest.mark.parametrize(
    "memories", [["AGENTS.md"], ["MEMORY.md"], ["MEMORY.md", "memory/a.md"], [".cursorrules"], ["memory-bank/a.md"]]
)
def test_ordinary_markdown_beside_an_agents_files_is_imported_or_named(memory, git, memories):
    ordinary = ["ovens.md", "stock/flour.md"]
    source = about(*memories, *ordinary)
    report = memory.import_notes(in_git(source) if git else source)
    stored = set(bodies(memory).values())
    assert skipped(report).keys() == {it for it in ordinary if f"About {it}." not in stored}
    assert all('format="markdown"' in it for it in skipped(report).values())
    memory.import_notes(source, format="markdown")
    assert set(ordinary) <= bodies(memory).keys()


def test_what_looks_like_memory_in_a_repository_is_named_with_its_reason(memory):
    reasons = {
        "README.md": 'format="markdown"',
        "CLAUDE.local.md": 'store.space("@me")',
        "build/AGENTS.md": "git ignores it",
        ".kiro/steering/tech.md": "hidden",
        "web/.cursor/rules/a.mdc": "hidden",
        ".roorules": "hidden",
        ".serena/memories/plan.yaml": "not Markdown",
        "bot.af": "another format",
    }
    silent = [
        "main.py",
        "requirements.txt",
        "build/report.md",
        "node_modules/a/README.md",
        "env/pyvenv.cfg",
        "env/a.md",
    ]
    source = in_git(about("AGENTS.md", *reasons, *silent))
    folder({".gitignore": "build/\n*.local.md", "package.json": '{"name": "a"}'})
    (source / "CLAUDE.md").symlink_to("AGENTS.md")
    reasons["CLAUDE.md"] = "link"
    found = skipped(memory.import_notes(source))
    assert found.keys() == reasons.keys()
    assert [name for name, words in reasons.items() if words not in found[name]] == []


def test_a_folder_of_notes_names_its_other_files_and_still_succeeds():
    about("a.md", "photo.png", "old.rst", ".trash/b.md", ".DS_Store")
    text = Quick().text("import", "in")
    assert "Skipped 2: it is not Markdown.\n  old.rst\n  photo.png" in text
    assert [it["path"] for it in Quick().json("import", "in")["skipped"]] == [".trash/b.md", "old.rst", "photo.png"]


def test_an_index_that_is_no_note_is_named(memory):
    source = folder({"MEMORY.md": "- [Salt](salt.md)\n", "salt.md": "Less."})
    assert "titles" in skipped(memory.import_notes(source))["MEMORY.md"]


def test_finding_nothing_to_import_names_what_was_there(memory):
    with pytest.raises(wellkept.Invalid, match=r"CLAUDE\.local\.md: it is one person's own"):
        memory.import_notes(in_git(about("CLAUDE.local.md")))


def test_a_folder_too_large_to_look_through_says_so(memory, monkeypatch):
    monkeypatch.setattr(leftovers, "MAX_LOOKED_AT", 2)
    assert "not named" in skipped(memory.import_notes(about("a.md", "b.png", "c.png")))["./"]


INES = {"name": "ines", "entityType": "person", "observations": ["Bakes"]}
BUYS = {"from": "ines", "to": "mill", "relationType": "buys_from"}
TYPED = [INES | {"type": "entity"}, BUYS | {"type": "relation"}]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "graph", [{"entities": [INES], "relations": [BUYS]}, {"v": 1, "relations": TYPED[1:], "entities": TYPED[:1]}, TYPED]
)
def test_a_graph_saved_as_one_document_is_the_same_as_its_lines(memory, graph, indent):
    source = folder({"lines.jsonl": "\n".join(map(json.dumps, TYPED)), "one.json": json.dumps(graph, indent=indent)})
    memory.import_notes(source / "lines.jsonl")
    assert statuses(memory.import_notes(source / "one.json")) == {"knowledge/graph/ines.md": "unchanged"}


def test_a_bad_entity_in_a_document_is_named_and_the_rest_come_in(memory):
    source = folder({"g.json": json.dumps({"entities": [INES, {"name": 3}]})})
    report = memory.import_notes(source / "g.json")
    assert statuses(report) == {"knowledge/graph/ines.md": "live", "g.json, entity 2": "invalid"}


HUMAN = {"label": "human", "value": "Ines bakes.", "updated_at": "2025-04-01T09:00:00"}
AGENT = {"name": "baker", "messages": [{}, {}], "tool_exec_environment_variables": {"MILL": "north"}}
FIRST = AGENT | {"core_memory": [HUMAN, {"label": "todo", "value": ""}]}
SECOND = {
    "agents": [AGENT | {"block_ids": ["a", "b"]}],
    "blocks": [HUMAN | {"id": "a"}, {"id": "b", "label": "todo", "value": ""}],
}


@pytest.mark.parametrize("name", ["a.af", "a.json"])
@pytest.mark.parametrize("saved", [FIRST, SECOND, json.dumps(SECOND)], ids=["first", "second", "quoted"])
def test_an_agent_file_gives_its_blocks_and_names_the_rest(memory, name, saved):
    report = memory.import_notes(folder({name: json.dumps(saved)}) / name)
    assert bodies(memory) == {"letta/baker/human.md": "Ines bakes."}
    assert memory.list()[0].stated_at.year == 2025
    assert list(skipped(report)) == [f"{name}: todo of baker", f"{name}: messages (2)"]


@pytest.mark.parametrize("text", ["Not JSON.", "{}", "[]", '"text"'])
def test_an_agent_file_that_is_none_is_not_stored_raw(memory, text):
    with pytest.raises(wellkept.Invalid):
        memory.import_notes(folder({"a.af": text}) / "a.af")


def test_real_files_are_all_accounted_for(memory):
    report = memory.import_notes(real := public_data("notes"))
    assert (len(report.items), report.skipped) == (sum(it.is_file() for it in real.rglob("*")), ())


def test_a_subfolders_rules_keep_to_their_folder(memory):
    rule = "---\nglobs: src/**, *.css\n---\nFor {}."
    files = {f"{it}/.cursor/rules/style.mdc": rule.format(it) for it in ("web", "api")}
    files |= {f".claude/agent-memory/{it}/MEMORY.md": f"By {it}." for it in ("critic", "tester")}
    source = in_git(folder(files))
    for name in files:
        assert [it.reason for it in memory.import_notes((source / name).parent).items] == [None]
    assert {it.path.removeprefix("knowledge/"): it.refs for it in memory.list()} == {
        "web/cursor/style.mdc": ("file:web/src/**", "file:web/**/*.css"),
        "api/cursor/style.mdc": ("file:api/src/**", "file:api/**/*.css"),
        "claude/agents/critic/MEMORY.md": (),
        "claude/agents/tester/MEMORY.md": (),
    }


def test_a_report_starts_with_the_notes_that_it_replaces_but_no_import_made(memory):
    memory.write("deploy", "Deploy on Tuesdays.")
    source = about("deploy.md", "other.md")
    assert Quick().text("import", source, "--space", "shop", "--dry-run").startswith("Would replace 1 note")
    assert Quick().text("import", source, "--space", "shop").startswith("Replaced 1 note that no import made")
    (source / "deploy.md").write_text("Newer.")
    assert "Replaced" not in Quick().text("import", source, "--space", "shop")
