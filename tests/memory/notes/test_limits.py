import pytest

import wellkept


@pytest.fixture
def capped(memory):
    memory.configure({"max_notes": 3, "when_full": "archive"})
    for slug in "abc":
        memory.write(slug, f"Note {slug}.")
    return memory


def test_each_kind_of_space_has_its_preset_and_refuses_a_note_past_its_limit(store, team):
    for name, kind, review, largest, cap, inherit in [
        ("p", "project", False, "a " * 32768, None, True),
        ("w", "workspace", True, "a " * 4096, 100, True),
        ("r", "resource", True, "麵" * 500, 100, False),
        ("c", "conversation", False, "a " * 32768, None, False),
        ("acme/@bot", "agent", False, "a " * 32768, None, False),
        ("@me", "personal", False, "麵" * 500, 100, False),
    ]:
        space = store.space(name, create=True, kind=kind)
        policy = space.info().policy
        assert (space.info().kind, policy.review, policy.max_notes, policy.inherit) == (kind, review, cap, inherit)
        assert policy.when_full == ("archive" if kind == "workspace" else "refuse")
        space.write("full", largest)
        with pytest.raises(wellkept.TooLarge, match="max_size"):
            space.append("full", "x")
        assert space.read("full").body == largest


def test_other_sections_have_limits_of_their_own(team):
    team.owner.write("kv/big", "a " * 10_000)
    with pytest.raises(wellkept.TooLarge):
        team.owner.move("kv/big", "big")
    with pytest.raises(wellkept.TooLarge):
        team.owner.write("kv/huge", "\n" * (2**20 + 1))


def test_a_proposal_and_a_restore_meet_the_size_limit(team):
    with pytest.raises(wellkept.TooLarge):
        team.contributor.write("big", "a " * 5000)
    team.contributor.write("waiting", "a " * 100)
    team.owner.write("old", "a " * 100)
    team.owner.delete("old")
    team.owner.configure({"max_size": "50chars"})
    with pytest.raises(wellkept.TooLarge):
        team.owner.restore("old")
    with pytest.raises(wellkept.TooLarge):
        team.owner.confirm("waiting")


def test_a_full_space_archives_its_stalest_note_which_can_be_restored(capped):
    assert capped.write("d", "Note d.").archived == ("knowledge/a.md",)
    assert "archive" in [event.action for event in capped.audit("a")]
    assert capped.restore("a").archived == ("knowledge/b.md",)


def test_pinned_and_reaffirmed_notes_are_not_the_ones_archived(capped):
    capped.write("a", "Note a.", pinned=True)
    capped.write("b", "Note b.")
    again = capped.write("c", "Note c.")
    assert (again.status, again.revision) == ("unchanged", 1)
    capped.write("b", "Note b.")
    assert capped.write("d", "Note d.").archived == ("knowledge/c.md",)


def test_a_space_full_of_pinned_notes_refuses_another(capped):
    for slug in "abc":
        capped.write(slug, "Pinned.", pinned=True)
    with pytest.raises(wellkept.Full, match="pinned"):
        capped.write("d", "Note d.")


def test_a_refusing_cap_counts_only_live_knowledge(team):
    team.owner.configure({"max_notes": 1, "when_full": "refuse"})
    team.contributor.write("proposed", "Waits.")
    team.owner.write("outside", "Held.", untrusted=True)
    team.owner.write("kv/state", "1")
    team.owner.write("only", "Fits.")
    team.owner.move("only", "moved")
    for more in (
        lambda: team.owner.write("second", "No room."),
        lambda: team.owner.confirm("proposed"),
        lambda: team.owner.promote("outside"),
        lambda: team.owner.move("kv/state", "state"),
    ):
        with pytest.raises(wellkept.Full):
            more()
    assert len(team.owner.pending()) == 1


def test_undoing_a_run_brings_back_what_was_archived_for_it(capped):
    with capped.run() as run:
        for slug in "defg":
            run.write(slug, "Newer.")
    capped.undo(run.id)
    assert sorted(entry.path for entry in capped.list()) == [f"knowledge/{slug}.md" for slug in "abc"]


def test_an_undo_that_archives_one_of_its_own_notes_leaves_one_live_revision(capped):
    with capped.run() as run:
        run.write("a", "Changed.")
        run.delete("b")
    capped.write("c", "Note c.")
    capped.write("d", "Note d.")
    capped.undo(run.id)
    assert capped.read("a").body == "Note a."
    assert len(capped.list()) == 3
    assert [version.state for version in capped.history("a")].count("live") == 1
