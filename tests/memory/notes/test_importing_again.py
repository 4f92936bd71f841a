from pathlib import Path

import pytest


def said(report):
    return [(it.path, it.status, it.reason and it.reason.split()[-2:]) for it in report.items]


def test_a_repeated_import_leaves_later_work_alone_until_the_source_changes(memory):
    (source := Path("notes")).mkdir()
    for name in ("day", "junk"):
        (source / f"{name}.md").write_text("Deploys happen on Tuesdays.")
    memory.import_notes(source)
    memory.edit("day", "Tuesdays", "Fridays")
    memory.delete("junk")
    assert said(memory.import_notes(source)) == [
        ("knowledge/day.md", "unchanged", ["left", "alone"]),
        ("knowledge/junk.md", "unchanged", ["left", "alone"]),
    ]
    assert [memory.read(it.id).body for it in memory.list()] == ["Deploys happen on Fridays."]

    (source / "day.md").write_text("Deploys happen on Mondays.")
    assert said(memory.import_notes(source))[0] == ("knowledge/day.md", "live", ["was", "there"])


def test_an_import_that_was_undone_can_be_made_again(memory):
    Path("day.md").write_text("Deploys happen on Tuesdays.")
    memory.undo(memory.import_notes("day.md").run)
    assert [it.status for it in memory.import_notes("day.md").items] == ["live"]


@pytest.mark.parametrize("edit_in_the_run", [True, False])
def test_an_edit_survives_a_repeat_under_the_same_run(memory, edit_in_the_run):
    Path("day.md").write_text("Deploys happen on Tuesdays.")
    with memory.run(label="nightly") as run:
        run.import_notes("day.md")
        (run if edit_in_the_run else memory).edit("day", "Tuesdays", "Fridays")
        assert said(run.import_notes("day.md")) == [("knowledge/day.md", "unchanged", ["left", "alone"])]
    assert [it.reason for it in memory.history("day")] == ["", ""]


def undo_a_second_edit(memory):
    memory.edit("day", "Tuesdays", "Fridays")
    memory.undo(memory.edit("day", "Fridays", "Sundays").run)


@pytest.mark.stores("sqlite")
@pytest.mark.parametrize("was_there", [True, False])
@pytest.mark.parametrize(
    "change",
    [
        lambda memory: memory.write("day", "Deploys happen on Tuesdays.", pinned=False),
        lambda memory: memory.move("day", "ops/day"),
        undo_a_second_edit,
    ],
    ids=["unpin", "move", "undo"],
)
def test_any_change_survives_a_repeat(memory, change, was_there):
    Path("day.md").write_text("---\npinned: true\n---\nDeploys happen on Tuesdays.")
    if was_there:
        memory.write("day", "Deploys happen on Tuesdays.", pinned=True)
    memory.import_notes("day.md")
    change(memory)
    before = memory.list()
    assert (memory.import_notes("day.md").items[0].status, memory.list()) == ("unchanged", before)
