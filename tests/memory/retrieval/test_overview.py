"""The tree of folders and its counts, and confirming a proposal in other words."""

from collections import Counter
from contextlib import suppress
from random import Random

import pytest

import wellkept
from wellkept.memory.retrieval import overview

pytestmark = pytest.mark.stores("sqlite", "postgres")


def tree(memory, prefix="", **options):
    return {it.path: it.notes for it in memory._client.call(overview.tree, prefix, **options)}


def test_a_tree_opens_along_its_prefix_and_counts_what_is_inherited(store, memory):
    below = store.space("shop/app", create=True)
    memory.configure({"inherit": True})
    memory.write("ops/db/backup", "Nightly.")
    for path in ("ops/pager", "Team/lunch", "soul/voice"):
        below.write(path, "Text.")
    assert tree(below) == {"knowledge": 3, "soul": 1}
    opened = [("knowledge", 3), ("knowledge/ops", 2), ("knowledge/ops/db", 1), ("knowledge/team", 1), ("soul", 1)]
    assert list(tree(below, "knowledge/ops").items()) == opened
    assert tree(below, "knowledge", within="shop") == {"knowledge": 1, "knowledge/ops": 1}


def test_a_folder_under_kv_names_its_task(memory):
    with memory.run(namespace="upgrade") as run:
        run.write("kv/step.md", "One.")
    memory.write("kv/loose/step.md", "Two.")
    tasks = {it.path: it.task for it in memory._client.call(overview.tree, "kv")}
    assert tasks == {"kv": None, "kv/loose": None, "kv/upgrade": "upgrade"}


def test_counts_follow_every_kind_of_change(team):
    random, owner, runs = Random(6), team.owner, []
    paths = [f"{folder}n{number}" for folder in ("", "a/", "a/b/", "c/") for number in (1, 2)]
    changes = [
        lambda path: runs.append(owner.write(path, f"Text {random.random()}.").run),
        lambda path: team.contributor.write(path, f"Proposed {random.random()}."),
        lambda path: owner.move(path, random.choice(paths)),
        lambda _: runs and owner.undo(random.choice(runs), conflicts="force"),
        *(owner.confirm, owner.delete, owner.restore, owner.erase),
    ]
    for _ in range(80):
        with suppress(wellkept.NotFound, wellkept.Conflict, wellkept.Invalid):
            random.choices(changes, [4, 2, 2, 1, 2, 2, 2, 1])[0](random.choice(paths))
        live = [it.path.split("/") for it in owner.list()]
        assert tree(owner, "knowledge/a") == Counter("/".join(it[:end]) for it in live for end in range(1, len(it)))


def test_openings_come_only_from_live_notes_in_view(store, team):
    live = team.owner.write("a", "# Heading\n\nFirst line.\nSecond.")
    hidden = [team.contributor.write("b", "Waits."), store.space("other", create=True).write("c", "Away.")]
    assert team.reader._client.call(overview.first_lines, [it.id for it in (live, *hidden)]) == {live.id: "First line."}


def test_an_amended_proposal_goes_live_in_the_reviewers_words_and_is_undone_with_its_run(team):
    proposed = team.bot.write("deploys", "On Mondays.", refs=["file:deploy.sh"])
    team.reviewer.amend("deploys", "On Tuesdays.", title="Deploys")
    note = team.reader.read("deploys")
    assert (note.body, note.title, note.author, note.refs) == (
        "On Tuesdays.",
        "Deploys",
        "reviewer",
        ("file:deploy.sh",),
    )
    assert not team.reviewer.pending()
    assert "Mondays" not in "".join(it.diff for it in team.reader.history("deploys"))
    team.reviewer.undo(proposed.run)
    assert not team.reader.list()


def test_a_refused_amendment_leaves_the_proposal(team):
    team.owner.write("deploys", "On Mondays.")
    team.bot.write("deploys", "On Fridays.")
    latest = team.owner.write("deploys", "On Sundays.").revision
    for memory, body, seen, refusal in (
        (team.bot, "Mine.", latest, wellkept.Forbidden),
        (team.reviewer, "Late.", 1, wellkept.Conflict),
        (team.reviewer, "x " * 50_000, latest, wellkept.TooLarge),
    ):
        with pytest.raises(refusal):
            memory.amend("deploys", body, if_revision=seen)
    assert [it.outdated for it in team.reviewer.pending()] == [True]
    assert team.reviewer.amend("deploys", "Never.", if_revision=latest).status == "live"
