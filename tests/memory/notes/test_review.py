import pytest

import wellkept
from tests.support import with_caller

MENU = "Monday: rye\nTuesday: spelt\nWednesday: oat\n"


@pytest.fixture
def menu(team):
    return team.owner.write("menu", MENU)


def test_a_proposal_goes_live_when_confirmed_and_keeps_its_author(team):
    written = team.bot.remember("Proof overnight.")
    assert written.confirm_command == "wellkept confirm knowledge/proof-overnight.md@1 --space acme"
    assert (written.status, team.reader.list(), team.reviewer.info().pending) == ("pending", [], 1)
    team.reviewer.confirm(written.id)
    note = team.reader.read(written.path)
    assert (note.author, note.reviewer, team.reviewer.pending()) == ("bot", "reviewer", [])


def test_the_live_note_stays_while_an_edit_a_move_or_a_delete_waits(team, menu):
    changes = [team.bot.edit("menu", "rye", "corn"), team.contributor.move("menu", "m"), team.colleague.delete("menu")]
    assert [it.status for it in changes] == ["pending"] * 3
    assert [it.change for it in team.reviewer.pending()] == ["edit", "move", "delete"]
    assert team.reader.read("menu").body == MENU


def test_review_covers_knowledge_and_soul_unless_policy_names_more(team):
    assert [team.bot.write(path, "x").status for path in ("soul/me", "kv/a")] == ["pending", "live"]
    assert team.bot.move("kv/a", "smuggled").status == "pending"
    team.owner.configure({"review_sections": "kv"})
    assert team.bot.write("kv/b", "x").status == "pending"


def test_further_edits_build_on_the_authors_one_proposal(team, menu):
    team.bot.edit("menu", "rye", "corn")
    team.bot.append("menu", "Thursday: bagels\n")
    (proposal,) = team.reviewer.pending()
    assert proposal.body == MENU.replace("rye", "corn") + "Thursday: bagels\n"
    assert "-Monday: rye\n+Monday: corn\n" in proposal.diff


def test_a_reviewer_confirms_only_the_revision_that_they_saw(team):
    team.bot.write("tip", "Harmless.")
    team.bot.write("tip", "Swapped in afterwards.")
    with pytest.raises(wellkept.NotFound):
        team.reviewer.confirm("tip@1")
    assert team.reviewer.confirm("tip@2")[0].status == "live"


@pytest.mark.parametrize("target", ["tip", "knowledge/tip.md@1"])
def test_a_run_keyed_like_a_path_does_not_get_its_proposals_confirmed(team, target):
    team.contributor.write("tip", "Harmless.")
    with_caller(team.bot, run=target).write("other", "Never looked at.")
    assert [it.path for it in team.reviewer.confirm(target)] == ["knowledge/tip.md"]


def test_a_runs_proposals_are_confirmed_together_by_its_id_or_key(team):
    with team.bot.run() as run:
        run.write("a", "A.")
        run.write("b", "B.")
    with_caller(team.bot, run="chat:17").write("c", "C.")
    with pytest.raises(wellkept.NotFound):
        team.reviewer.confirm([run.id, "missing"])
    assert team.reader.list() == []
    assert len(team.reviewer.confirm([run.id, "chat:17"])) == 3


def test_proposals_for_different_lines_are_merged(team, menu):
    team.bot.edit("menu", "rye", "corn")
    team.contributor.edit("menu", "oat", "seed")
    with pytest.raises(wellkept.Conflict, match="several"):
        team.reviewer.confirm("menu")
    team.reviewer.confirm(["menu@3", "menu@2"])
    assert team.reader.read("menu").body == "Monday: corn\nTuesday: spelt\nWednesday: seed\n"
    assert team.reader.read("menu", revision=1).body == MENU


def test_a_clashing_proposal_is_outdated_until_its_author_writes_it_again(team, menu):
    team.bot.edit("menu", "rye", "corn")
    team.contributor.edit("menu", "rye", "malt")
    team.reviewer.confirm("menu@2")
    team.contributor.append("menu", "Friday: closed\n")
    (proposal,) = team.reviewer.pending()
    assert (proposal.outdated, team.reviewer.info().pending) == (True, 1)
    assert "+Monday: malt" in proposal.diff
    with pytest.raises(wellkept.Conflict, match="outdated"):
        team.reviewer.confirm("menu")
    team.contributor.write("menu", "Monday: corn and malt\n")
    team.reviewer.confirm("menu")
    assert team.reader.read("menu").body == "Monday: corn and malt\n"


def test_a_proposal_does_not_revive_a_note_deleted_since(team, menu):
    team.bot.edit("menu", "rye", "corn")
    team.owner.delete("menu")
    with pytest.raises(wellkept.Conflict):
        team.reviewer.confirm("menu")


def test_having_seen_ones_own_draft_is_not_having_seen_a_later_live_change(team, menu):
    draft = team.bot.write("menu", MENU + "Friday: closed\n", if_revision=1)
    draft = team.bot.write("menu", MENU + "Friday: open\n", if_revision=draft.revision)
    team.owner.edit("menu", "rye", "corn")
    with pytest.raises(wellkept.Conflict):
        team.bot.write("menu", MENU + "Friday: late\n", if_revision=draft.revision)


def test_a_proposal_that_could_never_go_live_fails_when_it_is_made(team, menu):
    team.owner.write("other", "Text.")
    with pytest.raises(wellkept.Invalid):
        team.bot.write("menu", "Text.", kind="gossip")
    with pytest.raises(wellkept.Conflict):
        team.bot.move("other", "menu")
    assert team.reviewer.pending() == []


def test_a_rejected_proposal_shows_its_reason_to_its_author_and_cannot_be_restored(team, menu):
    team.bot.edit("menu", "rye", "corn")
    team.reviewer.reject("menu", reason="No corn.")
    assert [(it.state, it.reason) for it in team.bot.history("menu")] == [("rejected", "No corn."), ("live", "")]
    with pytest.raises(wellkept.NotFound):
        team.owner.restore("menu", revision=2)


def test_only_its_author_or_launcher_withdraws_a_proposal(team):
    with team.contributor.run(agent="helper") as run:
        run.write("idea", "Text.")
    with pytest.raises(wellkept.NotFound):
        team.colleague.withdraw("idea")
    with pytest.raises(wellkept.Forbidden):
        team.reviewer.withdraw("idea")
    team.contributor.withdraw("idea")
    team.bot.write("second", "Text.")
    assert team.bot.delete("second").status == "withdrawn"
    assert team.reviewer.pending() == []


def test_a_restore_by_a_contributor_waits_for_review(team, menu):
    team.owner.delete("menu")
    assert team.contributor.restore("menu").status == "pending"
    assert team.reader.list() == []


def test_a_run_reads_its_own_proposal(team):
    with team.bot.run() as run:
        run.write("idea", "Text.")
        assert run.read("idea").state == "pending"
    with pytest.raises(wellkept.NotFound):
        team.bot.read("idea")


@pytest.mark.parametrize("untrusted", [False, True])
def test_held_text_reaches_no_other_agent(team, menu, untrusted):
    with team.contributor.run(agent="helper", untrusted=untrusted) as author:
        new = author.remember("Marzipan is the secret.")
        author.append("menu", "Marzipan daily\n")
    # The same agent's name, launched by someone else, is another author.
    with team.owner.run(agent="helper") as other:
        for agent in [team.bot, other, *[author] * untrusted]:
            seen = [agent.list(), agent.list("untrusted"), agent.search("marzipan menu"), agent.brief()]
            seen += [agent.pending(), agent.activity(), agent.activity(author.id), agent.history("menu")]
            assert "marzipan" not in repr([*seen, agent.read("menu")]).lower()
            for path, number in [(new.id, None), (new.path, None), (new.id, 1), ("menu", 2), ("untrusted/menu", None)]:
                with pytest.raises(wellkept.NotFound):
                    agent.read(path, revision=number)
            with pytest.raises(wellkept.NotFound):
                agent.history(new.id)
            with pytest.raises(wellkept.Invalid):
                agent.edit("menu", "Marzipan", "x")
        other.append("menu", "Mine\n")
        assert other.read("menu").body == MENU + "Mine\n"


def test_an_untrusted_write_waits_in_quarantine_even_without_review(memory):
    written = memory.write("news", "From the web.", untrusted=True)
    assert (written.status, written.path, memory.list()) == ("quarantined", "untrusted/news.md", [])
    assert memory.read(written.path).body == memory.quarantine()[0].body == "From the web."
    with pytest.raises(wellkept.NotFound):
        memory.confirm("news")
    assert memory.promote(written.path).path == "knowledge/news.md"
    assert (memory.read("news").body, memory.quarantine()) == ("From the web.", [])


def test_a_note_is_promoted_to_a_free_path_of_the_reviewers_choice(team, menu):
    team.bot.write("untrusted/menu", "From a leaflet.")
    team.bot.write("untrusted/news", "From the web.")
    with pytest.raises(wellkept.Conflict):
        team.reviewer.promote("untrusted/news", to="menu")
    team.reviewer.promote("untrusted/menu", to="leaflet")
    team.reviewer.reject("untrusted/news")
    assert (team.reader.read("leaflet").author, team.reader.read("menu").body) == ("bot", MENU)
    assert team.reviewer.quarantine() == []


def test_an_untrusted_run_changes_nothing_live_even_as_the_owner(team, menu):
    team.bot.write("idea", "Text.")
    with team.owner.run(untrusted=True) as run, run.run() as inner:
        assert inner.write("kv/page", "Fetched.").status == "quarantined"
        for escape in (
            lambda: run.promote("untrusted/kv/page"),
            lambda: run.confirm("idea"),
            lambda: run.delete("menu"),
            lambda: run.move("menu", "other"),
            lambda: run.erase("menu"),
            lambda: run.configure({"review": False}),
        ):
            with pytest.raises(wellkept.Forbidden):
                escape()
    assert [entry.id for entry in team.owner.list()] == [menu.id]


def test_remembering_what_another_proposed_shares_their_note_but_never_a_path_that_they_chose(team):
    assert team.contributor.remember("Rye is late.").id == team.bot.remember("Rye is late.").id
    team.contributor.write("marzipan", "Oats are late.")
    assert team.bot.remember("Oats are late.").path == "knowledge/oats-are-late.md"


def test_moving_ones_proposal_leaves_anothers_where_it_was(team):
    team.contributor.write("tip", "One.")
    team.bot.write("tip", "Two.")
    team.bot.move("tip", "hint")
    team.contributor.edit("tip", "One", "First")
    team.reviewer.confirm("hint")
    assert team.reader.read("hint").body == "Two."
