import pytest

import wellkept


def allowed(action):
    try:
        action()
    except wellkept.Forbidden:
        return False
    return True


@pytest.mark.parametrize(("role", "count"), [("reader", 3), ("contributor", 4), ("reviewer", 8), ("owner", 12)])
def test_each_role_adds_to_the_one_before(team, role, count):
    me, written = getattr(team, role), team.owner.write("rota", "Ines bakes.")
    other = team.colleague.write("kv/other", "1")
    team.colleague.write("yes", "Good.")
    team.colleague.write("no", "Bad.")
    actions = [
        lambda: me.read("rota"),
        lambda: me.search("bakes"),
        lambda: me.history("rota"),
        lambda: me.undo(me.write("mine", "Text.").run),
        lambda: me.confirm("yes"),
        lambda: me.reject("no"),
        lambda: me.quarantine(),
        lambda: me.undo(other.run),
        lambda: me.configure({"max_notes": 50}),
        lambda: me.add_member("new", "reader"),
        lambda: me.audit(),
        lambda: me.erase(written.id),
    ]
    assert [allowed(action) for action in actions] == [True] * count + [False] * (len(actions) - count)


def test_an_agent_is_at_most_a_contributor_whoever_launches_it(team):
    with team.owner.run(agent="helper") as run:
        assert run.write("idea", "Text.").status == "pending"
        assert not any(map(allowed, [lambda: run.confirm("idea"), lambda: run.configure({"review": False}), run.audit]))
        with run.run() as inner:
            assert inner.info().role == "contributor"
    with pytest.raises(wellkept.Invalid):
        team.owner.add_member("bot", "reviewer")


def test_an_agent_named_after_a_person_does_not_become_that_person(team):
    with team.contributor.run(agent="reviewer") as run:
        run.write("idea", "Text.")
    assert [it.author for it in team.owner.pending()] == ["reviewer-agent"]


def test_a_new_agent_has_its_launchers_rights_and_a_registered_one_its_own(team, memory):
    with team.reader.run(agent="helper") as run:
        assert run.list() == []
        assert not allowed(lambda: run.write("kv/x", "1"))
    with memory.run(agent="bot") as run:
        assert not allowed(run.list)


def test_a_removed_member_loses_access_and_their_notes_stay(team):
    team.reviewer.write("legacy", "Still true.")
    team.owner.remove_member("reviewer")
    assert not allowed(team.reviewer.list)
    assert team.reader.read("legacy").author == "reviewer"


def test_the_store_keeps_an_owner(store):
    with pytest.raises(wellkept.Conflict):
        store.space("/").remove_member("owner")


def test_only_an_owner_makes_a_space(store, team):
    assert not allowed(lambda: store.acting_as("reviewer").space("acme/new", create=True))
