"""Tidying proposes only merges that lose nothing, and `overlaps` lists the rest."""

import pytest

import wellkept
from tests.support import Quick
from wellkept.memory.upkeep import tidy as module
from wellkept.memory.upkeep.tidy import overlaps, tidy

LINT = "Lint before pushing"
sqlite_only = pytest.mark.stores("sqlite")


def live(memory):
    return {it.path.removeprefix("knowledge/").removesuffix(".md"): memory.read(it.path).body for it in memory.list()}


@pytest.fixture
def copies(memory):
    for name in "abc":
        memory.write(name, LINT)
    memory.write("unique", "The office has a dog", pinned=True)
    return live(memory)


def test_a_merge_waits_even_for_an_owner_and_is_one_run_with_one_undo(memory, copies):
    report = memory._client.call(tidy)
    assert live(memory) == copies
    assert [(it.run, f"-{LINT}" in it.diff) for it in memory.pending()] == [(report.run, True)] * 2
    memory.confirm(report.run)
    assert sorted(live(memory)) == ["a", "unique"]
    memory.undo(report.run)
    assert live(memory) == copies


@pytest.mark.parametrize("edited", ["a", "c"], ids=["the kept copy", "a spare copy"])
def test_an_edit_before_confirming_survives_beside_one_copy(memory, copies, edited):
    first = memory._client.call(tidy)
    memory.write(edited, "Type-check in the editor")
    with pytest.raises(wellkept.Conflict):
        memory.confirm(first.run)
    assert len(live(memory)) == 4
    memory.confirm(memory._client.call(tidy).run)
    assert sorted(live(memory).values()) == [LINT, "The office has a dog", "Type-check in the editor"]
    assert not memory.pending()


def test_the_pinned_copy_is_kept_with_every_ref(memory):
    memory.write("a", LINT, refs=["file:a.py"])
    memory.write("b", LINT, refs=["file:b.py"], pinned=True)
    memory.write("c", LINT, refs=["file:c.py", "file:a.py"])
    memory.confirm(memory._client.call(tidy).run)
    (kept,) = memory.list()
    assert (kept.path, kept.pinned, kept.refs) == ("knowledge/b.md", True, ("file:b.py", "file:a.py", "file:c.py"))


@sqlite_only
@pytest.mark.parametrize(
    ("more", "fields"),
    [("lint before pushing.\r\nIt takes a second.", {}), (LINT, {"description": "Saves a round trip"})],
)
def test_the_note_that_says_more_is_kept(memory, more, fields):
    memory.write("less", LINT)
    memory.write("more", more, **fields)
    memory.confirm(memory._client.call(tidy).run)
    assert live(memory) == {"more": more}


@sqlite_only
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"body": "Releases go out on Monday"}, {"body": "Releases go out on Thursday"}),
        ({"body": "Deploy on Friday"}, {"body": "Never deploy on Friday"}),
        ({"body": "Deploy on Friday"}, {"body": "Never do these:\nDeploy on Friday"}),
        ({"body": "Deploy on Friday"}, {"body": "Deploy on Friday. That is no longer true."}),
        ({"body": "Billing calls shipping"}, {"body": "Shipping calls billing"}),
        ({"body": "Run sort -u first"}, {"body": "Run sort -U first"}),
        ({"body": "Port 5432", "title": "Staging"}, {"body": "Port 5432", "title": "Production"}),
        ({"body": LINT, "description": "For Go"}, {"body": LINT, "description": "For Rust"}),
        ({"body": LINT, "pinned": True}, {"body": f"{LINT}. It takes a second."}),
        ({"body": LINT}, {"body": f"{LINT}. It takes a second.", "expires": "2999-01-01"}),
    ],
)
def test_an_overlap_is_listed_and_not_merged_if_anything_would_be_lost(memory, one, other):
    memory.write("one", **one)
    memory.write("other", **other)
    assert memory._client.call(tidy).items == ()
    found = memory._client.call(overlaps)
    assert found.complete
    assert [(it.note.path, it.other.path) for it in found.pairs] == [("knowledge/other.md", "knowledge/one.md")]


@sqlite_only
def test_a_dry_run_says_the_same_and_changes_nothing(memory, copies):
    dry = memory._client.call(tidy, dry_run=True)
    assert dry.run is None
    assert not memory.pending()
    real = memory._client.call(tidy)
    assert real.items == dry.items == memory._client.call(tidy, dry_run=True).items
    assert {it.run for it in memory.pending()} == {real.run}


@sqlite_only
def test_a_waiting_proposal_is_left_alone_and_a_reader_can_only_look(team):
    for name in "abc":
        team.owner.write(name, LINT)
    draft = team.contributor.append("b", ", and test too")
    assert [it.path for it in team.contributor._client.call(tidy).items] == ["knowledge/c.md"]
    assert draft.run in [it.run for it in team.owner.pending()]
    assert len(team.reader._client.call(overlaps).pairs) == 2
    with pytest.raises(wellkept.Forbidden):
        team.reader._client.call(tidy)


@sqlite_only
def test_a_merge_with_too_many_refs_is_refused_whole(memory):
    for name in "ab":
        memory.write(name, LINT, refs=[f"file:{name}{number}" for number in range(60)])
    assert len(memory._client.call(tidy).refused) == 1
    assert not memory.pending()


def test_overlaps_says_when_a_limit_cut_it_short_and_finds_old_copies_anyway(memory, copies, monkeypatch):
    cut = memory._client.call(overlaps, limit=1)
    assert (len(cut.pairs), cut.complete) == (1, False)
    monkeypatch.setattr(module, "NEWEST", 1)
    found = memory._client.call(overlaps)
    assert ([(it.other.score, it.other.snippet) for it in found.pairs], found.complete) == ([(1, LINT)] * 2, False)


@sqlite_only
def test_the_command_says_what_would_go_and_how_to_confirm(memory, copies):
    assert "knowledge/a.md says it all" in Quick().text("tidy", "--dry-run", "--space", "shop")
    assert not memory.pending()
    assert "wellkept confirm" in Quick().text("tidy", "--space", "shop")
    assert len(memory.pending()) == 2
