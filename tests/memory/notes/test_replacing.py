import pytest

import wellkept
from wellkept.memory.retrieval import context
from wellkept.model.times import now

pytestmark = pytest.mark.stores("sqlite", "postgres", "server")

OLD, NEW = "knowledge/monday.md", "knowledge/thursday.md"


def paths(memory):
    return [it.path for it in memory.list()]


def linked(memory):
    return memory.history("monday")[0].replaced_by == NEW and memory.history("thursday")[0].replaces == (OLD,)


def test_a_note_replaces_another_in_one_step_that_one_undo_takes_back(memory):
    memory.write("monday", "Releases go out on Monday.")
    cursor = memory._client.call(context.news, None).cursor
    written = memory.write("thursday", "Releases now go out on Thursday.", replaces="monday")
    assert (written.replaces, paths(memory), linked(memory)) == (OLD, [NEW], True)
    assert f"replaced by {NEW}" in [it.happened for it in memory._client.call(context.news, cursor).notices]
    with pytest.raises(wellkept.NotFound, match=f"replaced by {NEW}"):
        memory.read("monday")
    memory.undo(written.run)
    assert paths(memory) == [OLD]


def test_a_note_that_is_live_already_can_take_anothers_place(memory):
    memory.write("monday", "Releases go out on Monday.")
    memory.write("thursday", "Releases now go out on Thursday.")
    memory.remember("Releases now go out on Thursday.", replaces="monday")
    assert (paths(memory), linked(memory)) == ([NEW], True)


def test_the_old_note_stays_until_the_proposal_that_replaces_it_is_confirmed(team):
    team.owner.write("monday", "Releases go out on Monday.")
    team.bot.write("thursday", "Releases now go out on Thursday.", replaces="monday")
    proposal = team.bot.append("thursday", " At noon.")
    assert ([it.replaces for it in team.reviewer.pending()], paths(team.reader)) == ([(OLD,)], [OLD])
    team.reviewer.confirm("thursday")
    assert (paths(team.reader), linked(team.reader)) == ([NEW], True)
    team.reviewer.undo(proposal.run)
    assert paths(team.reader) == [OLD]


def test_a_reviewer_decides_what_a_proposal_replaces(team):
    team.owner.write("monday", "Releases go out on Monday.")
    team.bot.write("approvals", "Releases need two approvals.", replaces="monday")
    team.reviewer.confirm("approvals", replaces="")
    assert OLD in paths(team.reader)
    team.bot.write("thursday", "Releases now go out on Thursday.")
    team.reviewer.confirm("thursday", replaces="monday")
    assert (paths(team.reader), linked(team.reader)) == ([NEW, "knowledge/approvals.md"], True)


def test_replacing_is_no_way_around_review_or_quarantine(team):
    team.owner.write("monday", "Releases go out on Monday.")
    with pytest.raises(wellkept.Invalid):
        team.bot.write("kv/scratch", "x", replaces="monday")
    with pytest.raises(wellkept.Invalid):
        team.contributor.remember("Mine.", to="person", replaces="acme:monday")
    with pytest.raises(wellkept.Forbidden):
        team.bot.remember("From outside.", replaces="monday", untrusted=True)
    assert paths(team.reader) == [OLD]


def test_the_brief_says_how_many_proposals_wait_and_a_cap_stops_a_flood(team):
    assert "waiting" not in team.bot.brief().text
    team.owner.configure({"max_pending": 2})
    for name in ("one", "two"):
        team.bot.write(name, "A fact.")
    with pytest.raises(wellkept.Full, match="2 proposals waiting"):
        team.bot.write("three", "A fact.")
    assert team.bot.write("two", "A better fact.").status == team.contributor.write("four", "Mine.").status == "pending"
    brief = team.bot.brief()
    assert f"Proposals waiting for review: 3, the oldest from {brief.oldest_pending:%Y-%m-%d}." in brief.text
    assert brief.oldest_pending == team.reviewer.pending()[0].created_at < now()
    team.reviewer.reject("one")
    assert team.bot.write("three", "A fact.").status == "pending"
