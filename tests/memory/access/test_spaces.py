import pytest

import wellkept


@pytest.fixture
def below(store, team):
    """A project under `acme`, as someone whose only grant is there."""
    store.space("acme/bakery", create=True).add_member("ines", "contributor")
    team.owner.write("hours", "The office opens at nine.")
    return store.acting_as("ines").space("acme/bakery")


def test_notes_above_are_inherited_marked_and_read_only(store, below):
    assert below.read("hours").inherited
    assert [(hit.space, hit.inherited) for hit in below.search("office")] == [("acme", True)]
    for change in (
        lambda: below.edit("hours", "nine", "ten"),
        lambda: below.append("hours", "!"),
        lambda: below.delete("hours"),
        lambda: below.write("acme:hours", "Ten."),
        lambda: below.history("hours"),
    ):
        with pytest.raises(wellkept.Forbidden):
            change()


def test_a_note_below_does_not_hide_one_above_and_is_not_seen_from_above(team, below):
    below.write("hours", "The bakery opens at five.")
    assert [entry.space for entry in below.list()] == ["acme/bakery", "acme"]
    assert "nine" in below.read("acme:hours").body
    assert [entry.space for entry in team.owner.list()] == ["acme"]


def test_a_space_that_is_not_inherited_is_closed_from_below(team, below):
    id = team.owner.read("hours").id
    team.owner.configure({"inherit": "off"})
    assert below.list() == []
    with pytest.raises(wellkept.NotFound):
        below.read(id)


def test_a_grant_holds_below_but_not_in_a_space_with_a_similar_name(store, team, below):
    store.space("acme-labs", create=True)
    assert store.acting_as("contributor").space("acme/bakery").write("x", "Text.").status == "live"
    assert [space.name for space in store.acting_as("reader").spaces()] == ["acme", "acme/bakery"]
    with pytest.raises(wellkept.Forbidden):
        store.acting_as("reader").space("acme-labs").list()


def test_a_run_sees_an_attached_space_only_if_it_may_read_it(store, team, memory):
    memory.remember("Tills close at six.")
    with team.owner.run(agent="helper", attach=["shop"]) as run:
        assert [hit.space for hit in run.search("tills")] == ["shop"]
    with team.owner.run(agent="helper") as run, pytest.raises(wellkept.NotFound):
        run.read(memory.list()[0].id)
    with pytest.raises(wellkept.Forbidden), team.owner.run(agent="bot", attach=["shop"]):
        pass


def test_an_agents_memory_is_open_to_it_and_to_reviewers_only(store, team):
    id = next(member.id for member in team.owner.members() if member.name == "bot")
    written = team.reviewer.write("tone", "Be brief.", agent=id)
    assert (written.space, team.bot.remember("I use tabs.", to="agent").status) == ("acme/@bot", "live")
    assert team.bot.read("tone").body == team.reviewer.read(written.id).body == "Be brief."
    with team.owner.run(agent="rival") as rival:
        for outsider in (team.contributor, rival):
            assert outsider.list() == outsider.activity() == []
            with pytest.raises(wellkept.NotFound):
                outsider.read(written.id)
            with pytest.raises(wellkept.Forbidden):
                outsider.write("tone", "Ramble.", agent="bot")


def test_a_personal_note_follows_its_person_and_their_runs(team):
    with team.contributor.run(agent="helper") as run:
        assert run.remember("I prefer metric units.", to="person").space == "@contributor"
    assert "metric" in team.contributor.brief().text
    with team.contributor.run(agent="bot") as run:
        assert run.search("metric")
    with team.colleague.run(agent="helper") as run:
        assert run.search("metric") == []


def test_the_stores_owner_reaches_a_personal_note_by_no_route(store, team):
    with team.contributor.run(agent="helper") as run:
        private = run.remember("Allergic to quince.", to="person")
        run.remember("Quince again.", to="person", untrusted=True)
        run.write("kv/shared", "Public.")
    alone = team.contributor.remember("Quince jam too.", to="person")
    for owner in (team.owner, store.space("/")):
        seen = [owner.list(), owner.search("quince"), owner.brief(), owner.activity(), owner.activity(run.id)]
        seen += [owner.audit(), owner.audit(private.id), owner.audit(run=run.id), owner.pending(), owner.quarantine()]
        seen += [owner.undo(run.id, dry_run=True), store.spaces()]
        for secret in ("quince", "@contributor", private.id):
            assert secret not in repr(seen).lower()
        for reach in (owner.read, owner.history, owner.erase):
            with pytest.raises(wellkept.NotFound):
                reach(private.id)
    theirs = store.space("@contributor")
    for closed in (theirs.list, theirs.info, theirs.audit, theirs.brief, theirs.activity, theirs.delete_space):
        with pytest.raises(wellkept.Forbidden):
            closed()
    for closed in (lambda: team.owner.undo(alone.run), lambda: theirs.add_member("owner", "owner")):
        with pytest.raises(wellkept.Forbidden):
            closed()
    team.owner.undo(run.id)
    assert team.contributor.read(private.id).body == "Allergic to quince."


def test_a_conversations_notes_reach_no_other_run(memory):
    with memory.run(agent="helper") as run:
        run.remember("Today is about scones.", to="conversation")
        assert run.search("scones")
    with memory.run(agent="helper") as later:
        assert later.search("scones") == []


def test_with_memory_off_nothing_is_read_or_kept_and_nothing_is_lost(memory):
    written = memory.write("note", "Kept.")
    assert not memory.configure({"memory": "off"}).memory
    for refused in (
        *(memory.list, memory.brief, memory.pending, memory.activity),
        lambda: memory.read(written.id),
        lambda: memory.search("kept"),
        lambda: memory.history("note"),
        lambda: memory.remember("New."),
        lambda: memory.log("t", [{"id": 1, "text": "New."}]),
        lambda: memory.undo(written.run),
    ):
        with pytest.raises(wellkept.MemoryOff):
            refused()
    memory.configure({"memory": "inherit"})
    assert [entry.id for entry in memory.list()] == [written.id]


def test_the_nearest_memory_switch_wins(store, team, below):
    store.space("/").configure({"memory": False})
    assert (below.info().memory, below.info().memory_set_in) == (False, "/")
    store.space("acme/bakery").configure({"memory": True})
    assert (below.info().memory, below.info().memory_set_in) == (True, "acme/bakery")
    assert below.list() == []


def test_memory_can_be_off_for_one_person_or_agent_but_a_person_cannot_reopen_a_space(store, team):
    store.acting_as("contributor").space("@me").configure({"memory": False})
    store.acting_as("reader").space("@me").configure({"memory": True})
    store.space("acme/@bot").configure({"memory": False})
    assert [it.info().memory for it in (team.contributor, team.bot, team.reader)] == [False, False, True]
    with team.contributor.run(agent="helper") as run, pytest.raises(wellkept.MemoryOff):
        run.remember("Anything.")
    team.owner.configure({"memory": False})
    assert not team.reader.info().memory


def test_a_bad_setting_changes_no_setting(memory):
    before = memory.info().policy
    for bad in (
        {"colour": "red"},
        {"max_size": "2MB"},
        {"max_size": "9" * 400},
        {"max_notes": 0},
        {"review_sections": "untrusted"},
        {"patterns": ["("]},
        {"keywords": 3},
    ):
        with pytest.raises(wellkept.Invalid):
            memory.configure({"review": True, **bad})
    assert memory.info().policy == before


def test_deleting_a_space_takes_its_notes_and_waits_for_the_projects_below(store, team, below):
    team.bot.remember("Mine.", to="agent")
    with pytest.raises(wellkept.Conflict):
        team.owner.delete_space()
    store.space("acme/bakery").delete_space()
    team.owner.delete_space()
    assert store.spaces() == []
    assert store.space("acme", create=True).search("office") == []
