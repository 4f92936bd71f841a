import pytest

import wellkept


def contents(memory):
    return {entry.path.removeprefix("knowledge/"): memory.read(entry.id).body for entry in memory.list()}


@pytest.fixture
def clashed(memory):
    """A run that changed two notes, one of which has changed again."""
    memory.write("a", "Before.")
    with memory.run(agent="helper") as run:
        run.write("a", "During.")
        run.write("b", "During.")
    memory.write("a", "After.")
    return run


def test_undo_takes_back_every_kind_of_change_and_can_itself_be_undone(memory):
    for slug in "abc":
        memory.write(slug, f"Old {slug}.")
    before = contents(memory)
    with memory.run(agent="helper") as run:
        run.append("a", " More.")
        run.write("a", "Rewritten.", pinned=True)
        run.move("b", "moved")
        run.delete("c")
        run.write("b", "New at an old path.")
        run.write("fleeting", "Text.")
        run.delete("fleeting")
    after = contents(memory)
    report = memory.undo(run.id)
    assert (contents(memory), memory.read("a").pinned) == (before, False)
    assert memory.undo(run.id).items == ()
    memory.undo(report.run)
    assert contents(memory) == after


def test_undo_reverses_a_swap_of_paths(memory):
    memory.write("a", "A.")
    memory.write("b", "B.")
    with memory.run() as run:
        for old, new in (("a", "spare"), ("b", "a"), ("spare", "b")):
            run.move(old, new)
    memory.undo(run.id)
    assert contents(memory) == {"a.md": "A.", "b.md": "B."}


def test_a_conflict_stops_the_whole_undo(memory, clashed):
    with pytest.raises(wellkept.Conflict, match=r"knowledge/a\.md"):
        memory.undo(clashed.id)
    assert contents(memory) == {"a.md": "After.", "b.md": "During."}


@pytest.mark.parametrize(("conflicts", "left"), [("skip", "After."), ("force", "Before.")])
def test_conflicts_can_be_skipped_or_forced(memory, clashed, conflicts, left):
    memory.undo(clashed.id, conflicts=conflicts)
    assert contents(memory) == {"a.md": left}


def test_a_dry_run_reports_and_leaves_no_trace(memory, clashed):
    before = memory.audit(), memory.activity(), contents(memory)
    report = memory.undo(clashed.id, dry_run=True)
    assert (report.run, [item.status for item in report.items]) == (None, ["deleted", "conflict"])
    assert (memory.audit(), memory.activity(), contents(memory)) == before


def test_a_path_that_another_note_has_taken_is_a_conflict_that_can_be_skipped(memory):
    memory.write("a", "First.")
    with memory.run() as run:
        run.move("a", "b")
        run.write("c", "Text.")
    memory.write("a", "Second.")
    with pytest.raises(wellkept.Conflict):
        memory.undo(run.id)
    assert [item.status for item in memory.undo(run.id, dry_run=True).items] == ["deleted", "conflict"]
    memory.undo(run.id, conflicts="skip")
    assert contents(memory) == {"a.md": "Second.", "b.md": "First."}


def test_a_change_by_someone_else_in_the_middle_of_the_run_is_a_conflict(memory):
    with memory.run() as run:
        run.append("kv/log", "1")
        memory.append("kv/log", "2")
        run.append("kv/log", "3")
    with pytest.raises(wellkept.Conflict):
        memory.undo(run.id)


def test_runs_can_be_undone_newest_first(memory):
    runs = [memory.write("a", f"Text {n}.").run for n in range(3)]
    for run in reversed(runs):
        memory.undo(run)
    assert memory.list() == []


def test_undo_takes_out_confirmed_proposals_and_withdraws_what_is_held(team):
    with team.bot.run() as run:
        run.write("confirmed", "Text.")
        run.write("waiting", "Text.")
        run.write("outside", "Text.", untrusted=True)
    team.reviewer.confirm("confirmed")
    team.reviewer.undo(run.id)
    assert team.reviewer.list() == team.reviewer.pending() == team.reviewer.quarantine() == []


def test_a_contributors_undo_meets_review(team):
    written = team.contributor.write("tip", "Text.")
    team.reviewer.confirm("tip")
    assert [item.status for item in team.contributor.undo(written.run).items] == ["pending"]
    assert contents(team.reader) == {"tip.md": "Text."}
    team.reviewer.confirm("tip")
    assert contents(team.reader) == {}


def test_undoing_a_revision_of_a_proposal_reopens_the_earlier_draft(team):
    first = "A first draft that is long enough for the second to share most of its bytes.\n"
    team.bot.write("tip", first)
    team.bot.undo(team.bot.append("tip", "More.").run)
    assert [it.body for it in team.reviewer.pending()] == [first]


def test_an_agent_cannot_undo_its_launchers_run(memory):
    written = memory.write("a", "Text.")
    with memory.run(agent="helper") as run, pytest.raises(wellkept.Forbidden):
        run.undo(written.run)
