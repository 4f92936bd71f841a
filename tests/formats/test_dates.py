"""An imported note keeps its own date, and the log of a day stays out of the brief."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.local.test_import_export import folder, statuses
from wellkept.formats import dates
from wellkept.model.content import Draft

sqlite = pytest.mark.stores("sqlite")
THEN = datetime(2023, 4, 5, tzinfo=UTC)


def note(front_matter, body="Fire slowly."):
    return f"---\n{front_matter}\n---\n{body}"


@sqlite
@pytest.mark.parametrize(
    "front_matter",
    [
        "created: 2023-04-05",
        "created: 2021-01-01\nupdated: 2023-04-05",
        "Date Modified: April 5, 2023\ndate: 2021-01-01",
        "last_updated: '2023/04/05'",
        "modified: 2023-04-05T09:00:00+09:00",
        "updated: 2023-04-05 00:00",
        "updated: 2023/04/05 00:00:00",
        "date modified: Wednesday, April 5th 2023, 12:00:00 am",
        f"updated: {THEN.timestamp():.0f}000",
        "updated:\ncreated_at: 2023-04-05",
        "metadata:\n  type: project\n  modified: 2023-04-05T00:00:00.000Z",
    ],
)
def test_a_note_is_dated_as_its_front_matter_says(memory, front_matter):
    memory.import_notes(folder({"kiln.md": note(front_matter)}))
    assert memory.read("kiln").stated_at == THEN


@pytest.mark.parametrize("day", ["25.04.2023 14:30", "4/25/2023 2:30 PM", "25 April 2023 at 14:30"])
def test_a_date_that_reads_only_one_way_is_taken(day):
    draft, remark = dates.dated(Draft("a", b"", front_matter=f"updated: {day}\n"))
    assert (draft.stated_at, remark) == (datetime(2023, 4, 25, 14, 30, tzinfo=UTC), "")


@sqlite
def test_a_date_that_is_ambiguous_or_yet_to_come_is_named_and_not_used(memory):
    report = memory.import_notes(folder({"a.md": note("updated: 04/05/2023"), "b.md": note("date: 2999-01-01")}))
    assert (report.items[0].status, "updated is not used: '04/05/2023'" in report.items[0].reason) == ("live", True)
    assert "yet to come" in report.items[1].reason
    assert all(it.stated_at == it.updated_at for it in memory.list())


@sqlite
def test_a_changed_text_is_not_given_the_date_of_the_old_one(memory):
    for body in ("Fire slowly.", "Fire fast."):
        memory.import_notes(folder({"kiln.md": note("created: 2023-04-05", body)}))
    assert memory.read("kiln").stated_at == memory.read("kiln").updated_at


def test_a_search_goes_by_the_notes_own_date_even_after_review(team):
    run = team.contributor.import_notes(folder({"a.md": note("updated: 2023-04-05")})).run
    team.owner.confirm([it.id for it in team.owner.pending() if it.run == run])
    team.owner.import_notes(folder({"b.md": note("updated: 2023-04-05", "Fire the glaze.")}, "more"))
    assert (len(team.owner.search("fire", until="2023-12-31")), team.owner.search("fire", since="2024-01-01")) == (
        2,
        [],
    )


@pytest.mark.parametrize("past", [False, True])
def test_old_notes_do_not_push_newer_ones_out_of_the_brief(memory, past):
    memory.write("hours", "Opens at six.")
    files = {f"n{n}.md": note(f"updated: {THEN - timedelta(n)}", f"Loaf {n} is sold out.") for n in range(60)}
    memory.import_notes(folder(files))
    text = memory.brief(budget=700, as_of="2999-01-01" if past else None).text
    assert text.index("Opens at six") < text.index("Loaf 0 ") < text.index("Loaf 1 ")
    assert "Loaf 59" not in text


@pytest.mark.parametrize("name", ["out", "out.zip", "out.json"])
def test_an_export_keeps_its_dates(memory, store, name):
    memory.import_notes(folder({"kiln.md": note("created: 2023-04-05")}))
    memory.write("2023-04-05", "A note that only has a day's name.")
    memory.export(name)
    (copy := store.space("copy", create=True)).import_notes(name)
    assert {it.path: it.stated_at for it in copy.list()} == {it.path: it.stated_at for it in memory.list()}
    assert set(statuses(memory.import_notes(name)).values()) == {"unchanged"}


@sqlite
def test_daily_logs_are_found_by_search_and_leave_the_brief_to_memory(memory):
    logs = {f"memory/2026-03-{day:02}.md": f"Mended oven number {day}. " * 15 for day in range(1, 32)}
    memory.import_notes(folder({"MEMORY.md": "Opens at six.", "memory/2026-04-01-till.md": "It jammed.", **logs}))
    brief = memory.brief().text
    assert ("Opens at six" in brief, "Mended" in brief, len(memory.list("chat"))) == (True, False, 32)
    hit = memory.search("jammed")[0]
    assert (hit.path, f"{hit.stated_at:%F}") == ("chat/memory/2026-04-01-till.md", "2026-04-01")


@sqlite
@pytest.mark.parametrize(
    ("name", "section"),
    [("2026-03-01.md", "chat"), ("j/2026_03_01.md", "chat"), ("adr/2026-03-01-sql.md", "knowledge"),
     ("20260301.md", "chat"), ("2026/03/01.md", "chat"), ("n/2026-03-01 Sunday.md", "chat"),
     ("Daily Notes/2026/2026-03-01 oven.md", "chat"), ("orders/202603011.md", "knowledge"),
     ("2026-13-01.md", "knowledge"), ("knowledge/2026-03-01.md", "knowledge")],
)  # fmt: skip
def test_only_a_file_that_is_named_as_a_day_is_a_log(memory, name, section):
    (item,) = memory.import_notes(folder({name: "Baked."})).items
    assert Path(item.path).parts[0] == section
