"""Notes that disagree are given together, newer first, until someone settles it."""

import re

import pytest

import wellkept
from wellkept.memory.retrieval import context, triggers

TUESDAY, THURSDAY = "Deploys happen on Tuesdays.", "Deploys happen on Thursdays."
MARK = "a newer note disagrees"


@pytest.fixture
def clash(memory):
    old = memory.remember(TUESDAY, refs=["file:deploy.sh"])
    memory.remember("Deploys need two approvals.")
    return old, memory.remember(THURSDAY)


def rivals(memory, path):
    return [(it.text, it.newer) for it in memory.read(path).clashes]


def assert_together(text):
    lines = text.splitlines()
    (at,) = [number for number, line in enumerate(lines) if THURSDAY in line]
    assert (TUESDAY in lines[at + 1], text.count(TUESDAY), text.count(MARK)) == (True, 1, 1)
    assert MARK in lines[at + 1]
    assert all(re.search(r"\d{4}-\d\d-\d\d", line) for line in lines[at : at + 2])


def test_the_writer_is_told_and_every_way_to_one_note_gives_both(memory, clash):
    old, new = clash
    assert (old.clashes, [(it.id, it.text, it.newer) for it in new.clashes]) == ((), [(old.id, TUESDAY, False)])
    assert [hit.id for hit in memory.search("tuesdays")] == [new.id, old.id]
    assert rivals(memory, old.id) == [(THURSDAY, True)]
    assert [bool(it.clashes) for it in memory.list()] == [True, False, True]
    assert {it.id for it in memory.health().clashing} == {old.id, new.id}
    assert_together(memory.brief().text)
    served = memory._client.call(triggers.for_files, ["deploy.sh"])
    assert_together(served.text)
    assert served.notes == (new.id, old.id)


def test_a_running_agent_hears_that_a_new_note_clashes(memory):
    old, cursor = memory.remember(TUESDAY), memory._client.call(context.news, None).cursor
    memory.remember(THURSDAY)
    assert [it.happened for it in memory._client.call(context.news, cursor).notices] == [
        f"added, and clashes with {old.path}"
    ]


def test_a_limit_or_a_filter_is_kept_and_the_other_note_is_still_named(memory, clash):
    old, new = clash
    (hit,) = memory.search("tuesdays", limit=1)
    assert (hit.id, hit.clashes[0].text) == (new.id, TUESDAY)
    (hit,) = memory.search("tuesdays", ref="file:deploy.sh")
    assert (hit.id, hit.clashes[0].text) == (old.id, THURSDAY)


def test_a_run_that_reads_one_note_was_exposed_to_the_other(memory, clash):
    with memory.run(agent="helper") as run:
        run.read(clash[0].id)
    assert [it.run for it in memory.exposure(clash[1].id)] == [run.id]


def test_a_tight_brief_never_has_one_without_the_other(memory, clash):
    memory.write(clash[0].id, TUESDAY, pinned=True)
    memory.write("soul/voice", "Speak plainly. " * 10)
    texts = [memory.brief(budget=budget).text for budget in range(600, 900, 25)]
    assert {(TUESDAY in it, THURSDAY in it) for it in texts} == {(False, False), (True, True)}
    assert_together(texts[-1])


@pytest.mark.parametrize(
    "end",
    [
        lambda memory, id: memory.edit(id, "Deploys", "Demos"),
        lambda memory, id: memory.delete(id),
        lambda memory, id: memory.move(id, "kv/deploys"),
        lambda memory, id: memory.write(id, TUESDAY, expires="2020-01-01"),
    ],
    ids=["edit", "delete", "move", "expiry"],
)
def test_a_clash_ends_with_either_note_and_undo_brings_it_back_as_it_was(memory, clash, end):
    old, new = clash
    ended = end(memory, old.id)
    assert rivals(memory, new.id) == []
    assert MARK not in memory.brief().text
    memory.undo(ended.run)
    assert rivals(memory, new.id) == [(TUESDAY, False)]


def test_only_saying_it_again_makes_a_note_the_newer(memory, clash):
    old, new = clash
    memory.move(old.id, "ops/days")
    memory.delete(old.id)
    assert [it.newer for it in memory.restore(old.id).clashes] == [True]
    assert [it.newer for it in memory.remember(TUESDAY).clashes] == [False]
    assert rivals(memory, new.id) == [(TUESDAY, True)]


def test_an_erased_note_leaves_nothing_in_the_other(memory, clash):
    memory.erase(clash[0].id)
    assert "Tuesday" not in repr([memory.read(clash[1].id), memory.search("deploys"), memory.brief()])


@pytest.mark.parametrize("kept", [0, 1])
def test_settling_archives_the_other_and_undo_takes_that_back(memory, clash, kept):
    (archived,) = memory.settle(clash[kept].id[:8])
    assert (archived.id, archived.change) == (clash[1 - kept].id, "delete")
    assert memory.history(archived.id)[0].replaced_by == clash[kept].path
    assert (len(memory.list()), memory.settle(clash[kept].path)) == (2, [])
    with pytest.raises(wellkept.NotFound):
        memory.settle(archived.id)
    memory.undo(archived.run)
    assert_together(memory.brief().text)


def test_keeping_both_lasts_through_edits_and_repairs_until_it_is_undone(store, memory, clash):
    old, new = clash
    kept = memory.settle(old.id, both=True)
    assert [(it.id, it.status) for it in kept] == [(old.id, "unchanged"), (new.id, "unchanged")]
    assert memory.edit(new.id, "Thursdays", "Fridays").clashes == ()
    store.verify(repair=True)
    assert (rivals(memory, old.id), memory.overlaps().pairs, memory.settle(new.id, both=True)) == ([], (), [])
    assert len(memory.remember("Deploys happen on Mondays.").clashes) == 2
    memory.undo(kept[0].run)
    assert ("Deploys happen on Fridays.", True) in rivals(memory, old.id)


def test_held_text_clashes_with_nothing_and_settling_passes_review(team):
    old = team.owner.remember(TUESDAY)
    team.owner.remember("Deploys happen on Sundays.", untrusted=True)
    new = team.bot.remember(THURSDAY)
    assert rivals(team.reader, old.id) == []
    assert [it.id for it in team.reviewer.confirm(new.id)[0].clashes] == [old.id]
    team.bot.remember(TUESDAY)
    for who, both in ((team.reader, False), (team.bot, True)):
        with pytest.raises(wellkept.Forbidden):
            who.settle(new.id, both=both)
    assert [it.status for it in team.bot.settle(new.id)] == ["pending"]
    assert rivals(team.reader, old.id) == [(THURSDAY, True)]
    team.reviewer.confirm(old.id)
    assert [it.id for it in team.reader.list()] == [new.id]


def test_a_clash_across_spaces_shows_only_to_those_who_see_both(store, team):
    shop = store.space("acme/shop", create=True)
    below = shop.remember(TUESDAY)
    assert team.owner.remember(THURSDAY).clashes == ()
    assert "Tuesday" not in repr([team.reader.brief(), team.reader.search("deploys"), team.reader.health()])
    assert_together(shop.brief().text)
    with pytest.raises(wellkept.Forbidden, match="read-only"):
        shop.settle(below.id)

    mine = team.contributor.remember("Deploys happen on Sundays.", to="person")
    assert [it.text for it in mine.clashes] == [THURSDAY]
    assert "Sunday" not in repr([team.owner.brief(), team.owner.search("deploys"), team.owner.list()])
    (proposal,) = team.contributor.settle(mine.id)
    assert "sunday" not in repr([team.owner.pending(), team.owner.reject(proposal.id)]).lower()
    assert len(team.contributor.settle(mine.id, both=True)) == 2

    (archived,) = shop.settle("acme:deploys-happen-on-thursdays")
    assert archived.id == below.id


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"path": "staging-db"}, {"path": "production-db"}),
        ({"path": "mailer/port"}, {"path": "proxy/port"}),
        ({"path": "one", "title": "On iOS"}, {"path": "two", "title": "On Android"}),
        ({"path": "one", "refs": ["file:mailer/**"]}, {"path": "two", "refs": ["file:proxy/**"]}),
    ],
)
@pytest.mark.stores("sqlite")
def test_what_surrounds_a_fact_can_give_it_another_subject(memory, one, other):
    memory.write(body="The port is 5432.", **one)
    assert memory.write(body="The port is 6543.", **other).clashes == ()
    assert len(memory.write("third", "The port is 7000.").clashes) == 2


@pytest.mark.stores("sqlite")
def test_the_command_that_a_write_suggests_settles_a_clash_across_spaces(memory, quick):
    memory.remember(TUESDAY)
    told = quick.text("remember", THURSDAY, "--to", "person", "--space", "shop")
    assert "Archived" in quick.text(*re.search(r"wellkept (settle .*) \(", told)[1].split())
    assert TUESDAY not in memory.brief().text


def test_tidying_the_older_note_does_not_make_it_the_newer(memory, clash):
    old, _ = clash
    memory.edit(old.id, old="Tuesdays.", new="**tuesdays**!")
    assert rivals(memory, old.id) == [(THURSDAY, True)]
    memory.edit(old.id, old="**tuesdays**", new="Mondays")
    assert rivals(memory, old.id) == [(THURSDAY, False)]


def test_recall_keeps_the_order_of_more_rivals_than_its_limit(memory):
    days = ["Tuesdays", "Thursdays", "Mondays", "Fridays"]
    for day in days:
        memory.remember(f"Deploys happen on {day}.")
    assert re.findall(r"on (\w+)\.", memory.recall("when do deploys happen?").text) == days[::-1]
