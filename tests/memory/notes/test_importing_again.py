from pathlib import Path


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
