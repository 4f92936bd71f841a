"""What the store does with an import at a cap, with a credential, and with git's conflict markers."""

import json
from pathlib import Path
from random import Random

import pytest

import wellkept
from tests.guards.keys import draw, made_up_key
from tests.local.test_import_export import contents, folder, statuses
from tests.support import Quick
from wellkept.local import import_export
from wellkept.memory.notes.transfer import import_drafts
from wellkept.model.content import Draft

sqlite = pytest.mark.stores("sqlite")


def names(memory):
    return {Path(it.path).stem for it in memory.list()}


@pytest.fixture
def capped(memory, monkeypatch):
    """A space with room for four notes, which has three. The oldest is also the source's last."""
    monkeypatch.setattr(import_export, "IMPORT_PAGE", 2)
    memory.configure({"max_notes": 4, "when_full": "archive"})
    for name in ("z", "old", "older"):
        memory.write(name, f"About {name}.")
    folder({f"{name}.md": f"About {name}." for name in "abcdez"})
    return memory


@pytest.mark.parametrize(("make_room", "left"), [(False, "a z old older"), (True, "a b c z")])
def test_an_import_archives_only_when_told_to_and_never_its_own_notes(capped, make_room, left):
    tried = capped.import_notes("in", make_room=make_room, dry_run=True)
    report = capped.import_notes("in", make_room=make_room)
    assert (tried.items, names(capped)) == (report.items, set(left.split()))
    assert {Path(it.path).stem for it in report.items if it.code == "full"} == set("abcde") - names(capped)
    assert {Path(path).stem for it in report.items for path in it.archived} == {"old", "older"} - names(capped)
    assert "live" not in statuses(capped.import_notes("in", make_room=make_room)).values()
    capped.undo(report.run)
    assert names(capped) == {"z", "old", "older"}


@sqlite
def test_the_report_starts_with_what_does_not_fit(capped):
    first = Quick().run("import", "in", "--space", "shop", "--dry-run").stdout.splitlines()[0]
    assert (first.startswith("4 of 6 notes would not fit"), "--make-room" in first) == (True, True)
    second = Quick().run("import", "in", "--space", "shop", "--make-room").stdout.splitlines()[1]
    assert second == "Archived 2 notes to make room: knowledge/old.md, knowledge/older.md"


@sqlite
def test_no_room_is_made_against_the_policy_or_for_a_note_that_is_refused(capped):
    capped.write("last", "About the last.")
    before = names(capped)
    assert statuses(capped.import_notes(folder({"k.md": made_up_key()}, "key"), make_room=True)) == {
        "k.md": "credential"
    }
    capped.configure({"when_full": "refuse"})
    assert len(capped.import_notes("in", make_room=True).refused) == 5
    assert names(capped) == before


def test_proposals_that_would_pass_the_cap_say_so(team):
    team.owner.configure({"max_notes": 2})
    report = team.contributor.import_notes(folder({f"{name}.md": f"About {name}." for name in "abc"}))
    assert ["may not fit" in (it.reason or "") for it in report.items] == [False, False, True]


def test_a_credential_is_offered_masking_and_masked_in_every_field(memory):
    key, secret = made_up_key(), "walnut-5521"
    memory.set_secret("TILL", secret)
    fields = f"title: Use {key}\ndescription: {secret}\nrefs: ['url:{secret}']\ntill:\n  key: {key} or so\n"
    files = {"a.md": f"---\n{fields}---\nIt is {key}, or {secret}.", f"{key}.md": "One.", f"{made_up_key()}.md": "Two."}
    source = folder(files | {"clean.md": "Clean."})
    assert ["mask=True" in it.reason for it in memory.import_notes(source).refused] == [True] * 3
    report = memory.import_notes(source, mask=True)
    assert sorted((it.status, it.flags) for it in report.items) == [*[("live", ("masked",))] * 3, ("unchanged", ())]
    assert memory.read("a").body == "It is [credential], or [credential]."
    memory.export("out")
    assert [it for it in (key, secret) if it.lower() in f"{report}{contents('out')}".lower()] == []
    assert set(statuses(memory.import_notes(source, mask=True)).values()) == {"unchanged"}


@sqlite
def test_a_name_that_is_made_of_the_text_keeps_no_part_of_a_key(memory):
    key = made_up_key()
    memory.configure({"max_size": "150"})
    text = f"Hello.\n## {key}\nText.\n### Below\n{'Loaf. ' * 20}\n"
    source = folder({"AGENTS.md": text, "m.json": f'[{{"memory": "{"x" * 45}={key}"}}]'})
    assert not memory.import_notes(source / "AGENTS.md", split=True, mask=True).refused
    assert not memory.import_notes(source / "m.json", mask=True).refused
    assert key[5:13].lower() not in repr(memory.list()).lower()


@sqlite
def test_a_note_that_masking_cannot_clean_is_refused_and_not_cut(memory):
    text = draw("The key for {a80} is {h32}. " + "{a32}_id " * 50 + "The end.", Random(1))[0]
    report = memory.import_notes(folder({"a.md": text}), mask=True)
    assert ([it.code for it in report.refused], names(memory)) == (["credential"], set())


def test_an_agent_is_not_offered_masking_and_may_not_mask(team):
    source = folder({"a.md": made_up_key()})
    assert "mask=True" not in team.bot.import_notes(source).refused[0].reason
    with pytest.raises(wellkept.Forbidden, match="only a person"):
        team.bot.import_notes(source, mask=True)


MARKED = "<<<<<<< HEAD\nOpens at six.\n=======\nOpens at seven.\n>>>>>>> main\n"
CONFLICTS = {
    "plain": f"# Hours\n\n{MARKED}",
    "crlf": f"\ufeff{MARKED}".replace("\n", "\r\n"),
    "diff3": MARKED.replace("=======", "||||||| base\nOpens.\n======="),
    "front matter": "---\nkind: fact\n<<<<<<< HEAD\ntitle: A\n=======\ntitle: B\n>>>>>>> main\n---\nText.",
    "after a fence": f"```sh\nmake\n```\n{MARKED}",
    "in a fence": f"Install with:\n\n```sh\n{MARKED.replace('main', 'fix-conflict')}```\n",
    "opens a fence": MARKED.replace("Opens at six.", "```sh"),
    "half resolved": MARKED.replace("=======\n", ""),
}
HARMLESS = {
    "fenced": f"Git marks a conflict:\n\n```diff\n{MARKED}```\n",
    "fence in a fence": f"Conflict markers:\n````\n```\n{MARKED}```\n````\n",
    "tildes": f"Ein Konflikt:\n~~~\n{MARKED}~~~\n",
    "indented": "Git writes:\n\n" + "".join(f"    {it}\n" for it in MARKED.splitlines()),
    "heading": "Opening\n=======\n\nLook for `<<<<<<<` and `>>>>>>>`.\n",
}


@sqlite
def test_a_file_with_conflict_markers_is_reported_and_one_about_them_comes_in(memory):
    report = memory.import_notes(folder({f"{name}.md": text for name, text in (CONFLICTS | HARMLESS).items()}))
    assert statuses(report) == {
        **{f"{name}.md": "conflict" for name in CONFLICTS},
        **{f"knowledge/{name}.md": "live" for name in HARMLESS},
    }
    assert "line 3" in next(it.reason for it in report.refused if it.path == "plain.md")


def test_conflict_markers_are_refused_before_splitting_and_in_a_bare_draft(memory):
    source = folder({"AGENTS.md": MARKED.replace("Opens", "## Hours\nOpens")})
    assert statuses(memory.import_notes(source, split=True)) == {"AGENTS.md": "conflict"}
    assert statuses(memory._client.call(import_drafts, [Draft("a", MARKED.encode())])) == {"a": "conflict"}


@sqlite
def test_neither_side_of_a_conflict_in_json_lines_comes_in(memory):
    ours, theirs = (json.dumps({"type": "entity", "name": "shop", "observations": [it]}) for it in ("Six", "Seven"))
    source = folder({"memory.jsonl": f"<<<<<<< HEAD\n{ours}\n=======\n{theirs}\n>>>>>>> main\n"})
    with pytest.raises(wellkept.Conflict, match="git conflict"):
        memory.import_notes(source / "memory.jsonl")


@sqlite
def test_a_message_that_quotes_a_conflict_survives_an_export(memory, store):
    memory.log("till", [{"id": 1, "speaker": "Ines", "text": MARKED}])
    memory.export("out")
    assert statuses(store.space("copy", create=True).import_notes("out")) == {"chat/till/1.md": "live"}
