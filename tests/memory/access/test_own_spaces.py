"""Who can read a conversation's notes, and an agent's own memory."""

import pytest

import wellkept
from tests.support import with_caller

NOTE = "A walnut is on the table."


def sees(memory, space):
    """Whether a note of a space reaches a caller by any route. The routes must agree."""
    client = memory._client
    there, store = wellkept.Memory(client.with_caller(space=space)), wellkept.Store(client)
    try:
        found = bool(there.list(within=space)) and bool(there.search("walnut"))
    except wellkept.Forbidden:
        found = False
    assert (space in [it.name for it in store.spaces()]) == found
    assert found or space not in [it.space for run in memory.activity() for it in run.changes]
    return found


def test_a_conversations_notes_are_for_its_run_its_launcher_and_reviewers(team):
    chat = with_caller(team.contributor, agent="claude", run="claude:one")
    written = chat.remember(NOTE, to="conversation")
    others = {
        "its run": chat,
        "its launcher": team.contributor,
        "a reviewer": team.reviewer,
        "a reader": team.reader,
        "a colleague": team.colleague,
        "another agent": team.bot,
        "the next conversation": with_caller(team.contributor, agent="claude", run="claude:two"),
        "a colleague's of the same key": with_caller(team.colleague, agent="claude", run="claude:one"),
        "a reviewer's agent": with_caller(team.reviewer, agent="claude", run="claude:three"),
    }
    seeing = [who for who, memory in others.items() if sees(memory, written.space)]
    assert seeing == ["its run", "its launcher", "a reviewer"]
    assert [it.search("walnut") for it in (team.contributor, team.reviewer)] == [[], []]
    with pytest.raises(wellkept.NotFound):
        team.colleague.read(written.id)
    with pytest.raises(wellkept.Forbidden, match="a conversation's notes"):
        team.colleague.run(attach=[written.space]).__enter__()
    with pytest.raises(wellkept.Invalid, match="no members"):
        wellkept.Memory(team.owner._client.with_caller(space=written.space)).add_member("reader", "reader")
    assert [it.status for it in team.contributor.undo(written.run).items] == ["deleted"]


def test_an_agent_with_its_own_token_keeps_its_conversations_apart_and_can_undo_them(team):
    with team.bot.run() as first:
        written = first.remember(NOTE, to="conversation")
    with team.bot.run() as second:
        assert not sees(second, written.space)
    assert [it.status for it in team.bot.undo(written.run).items] == ["deleted"]


def test_naming_an_agent_that_works_by_itself_does_not_open_its_memory(team):
    space = team.bot.remember(NOTE, to="agent").space
    launchers = {"reader": False, "contributor": False, "reviewer": True, "owner": True}
    for name, may in launchers.items():
        with getattr(team, name).run(agent="bot") as run:
            assert (sees(run, space), NOTE in run.brief().text) == (may, may), name
    with pytest.raises(wellkept.Forbidden, match="its own token"):
        with_caller(team.contributor, agent="bot").remember("Planted.", to="agent")


@pytest.mark.parametrize("registered", [False, True])
def test_an_agent_that_only_people_launch_shares_its_memory_among_them(team, registered):
    if registered:
        team.owner.add_member("claude", "contributor", agent=True)
    space = with_caller(team.contributor, agent="claude").remember(NOTE, to="agent").space
    assert sees(with_caller(team.colleague, agent="claude"), space)
    assert not any(sees(it, space) for it in (team.colleague, with_caller(team.colleague, agent="codex")))
