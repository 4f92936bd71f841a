"""Filing what changed on disk."""

import os
import shutil

import pytest

import wellkept
from tests.guards.keys import made_up_key
from wellkept.local.folder.checkout import MANIFEST

RULES = "".join(f"Rule {number}.\n" for number in range(1, 9))


def test_new_edited_and_deleted_files_are_one_run_that_can_be_undone(memory, check_out):
    for slug in ("kept", "edited", "deleted"):
        memory.write(slug, f"Was {slug}.", title="A chosen title", pinned=True)
    folder = check_out(memory)
    folder.write("knowledge/new.md", "# Brand new\n")
    folder.write("files/scan.bin", b"\x80\x81")
    folder.write("knowledge/edited.md", "Is edited.")
    (folder / "knowledge/deleted.md").unlink()

    assert folder.sync() == {
        "knowledge/new.md": "live",
        "files/scan.bin": "live",
        "knowledge/edited.md": "live",
        "knowledge/deleted.md": "deleted",
    }
    edited = memory.read("edited")
    assert (edited.body, edited.title, edited.pinned) == ("Is edited.", "A chosen title", True)
    memory.undo(folder.run)
    assert {note.path for note in memory.list()} == {f"knowledge/{it}.md" for it in ("kept", "edited", "deleted")}


@pytest.mark.stores("sqlite")
@pytest.mark.slow
def test_an_idle_sync_of_a_thousand_notes_writes_nothing(memory, check_out):
    with memory.batch() as batch:
        for number in range(1000):
            batch.write(f"n{number}", f"Fact {number}.")
    folder = check_out(memory)
    os.utime(folder / "knowledge/n7.md")

    def stamps():
        return {it: it.stat().st_mtime_ns for it in folder.root.rglob("*") if it.is_file() and it.suffix != ".lock"}

    files, events = stamps(), memory.audit(limit=1)
    assert folder.sync() == {}
    assert (stamps(), memory.audit(limit=1)) == (files, events)


def test_a_byte_order_mark_and_crlf_give_a_clean_note_once(memory, check_out):
    folder = check_out(memory)
    folder.write("knowledge/glaze.md", b"\xef\xbb\xbf---\r\ntitle: Glaze\r\nslug: other\r\n---\r\nStir it.\r\n")
    assert (folder.sync(), folder.sync()) == ({"knowledge/glaze.md": "live"}, {})
    note = memory.read("glaze")
    assert (note.title, note.body, note.revision) == ("Glaze", "Stir it.\n", 1)


def test_an_editors_atomic_save_is_one_update_with_no_strays(memory, check_out):
    written = memory.write("todo", "First.")
    folder = check_out(memory)
    folder.write("knowledge/todo.md.tmp", "Second.")
    (folder / "knowledge/todo.md.tmp").replace(folder / "knowledge/todo.md")
    for stray in (".todo.md.swp", "todo.md~", "#todo.md#", "todo.md.tmp.812.4"):
        folder.write(f"knowledge/{stray}", "junk")

    assert folder.sync() == {"knowledge/todo.md": "live"}
    assert [(note.id, note.revision) for note in memory.list()] == [(written.id, 2)]


def test_a_renamed_file_moves_its_note(memory, check_out):
    written = memory.write("before", "The same text.")
    folder = check_out(memory)
    (folder / "knowledge/before.md").rename(folder / "knowledge/after.md")
    assert folder.sync() == {"knowledge/after.md": "live"}
    assert [(note.id, note.path) for note in memory.list()] == [(written.id, "knowledge/after.md")]


def test_links_are_neither_read_nor_written_through(memory, check_out, tmp_path):
    memory.write("swapped", "Inside.")
    (outside := tmp_path / "outside").mkdir()
    (outside / "private.md").write_text("Plum jam recipe.")
    folder = check_out(memory)
    (folder / "knowledge/swapped.md").unlink()
    for name, target in (
        ("swapped.md", outside / "private.md"),
        ("linked.md", outside / "private.md"),
        ("dir", outside),
    ):
        (folder / "knowledge" / name).symlink_to(target)
    os.mkfifo(folder / "knowledge/pipe.md")
    memory.write("swapped", "Changed inside.")
    memory.write("dir/new.md", "Would land outside.")

    assert folder.sync() == {f"knowledge/{name}": "refused" for name in ("swapped.md", "linked.md", "dir", "pipe.md")}
    assert [(it.name, it.read_text()) for it in outside.iterdir()] == [("private.md", "Plum jam recipe.")]
    assert memory.search("plum") == []
    assert memory.read("swapped").body == "Changed inside."


@pytest.mark.parametrize("accident", ["folder gone", "folder emptied", "section gone", "section emptied"])
def test_missing_files_in_bulk_delete_nothing(memory, check_out, accident):
    for number in range(5):
        memory.write(f"n{number}", f"Fact {number}.")
    folder = check_out(memory)
    memory.write("newcomer", "Written meanwhile.")
    lost = folder.root if accident.startswith("folder") else folder / "knowledge"
    shutil.rmtree(lost)
    if accident.endswith("emptied"):
        lost.mkdir()

    if accident.startswith("folder"):
        with pytest.raises(wellkept.NotFound, match="nothing was filed or deleted"):
            folder.sync()
    else:
        (item,) = folder.report().items
        assert (item.path, item.status) == ("knowledge/", "refused")
        assert "nothing was deleted" in item.reason
        assert len(list(lost.iterdir())) == 6
    assert len(memory.list()) == 6


def test_deleting_a_file_whose_note_has_changed_deletes_nothing(memory, check_out):
    memory.write("a", "Old.")
    memory.write("b", "Other.")
    folder = check_out(memory)
    memory.write("a", "New, and unseen by the run.")
    (folder / "knowledge/a.md").unlink()
    assert folder.sync() == {"knowledge/a.md": "conflict"}
    assert folder.read("knowledge/a.md") == memory.read("a").body == "New, and unseen by the run."


def test_edits_of_different_lines_merge(memory, check_out):
    memory.write("rules", RULES)
    folder = check_out(memory)
    memory.edit("rules", "Rule 1.", "Rule one.")
    folder.write("knowledge/rules.md", RULES.replace("Rule 8.", "Rule eight."))

    assert folder.sync() == {"knowledge/rules.md": "live"}
    merged = RULES.replace("Rule 1.", "Rule one.").replace("Rule 8.", "Rule eight.")
    assert folder.read("knowledge/rules.md") == memory.read("rules").body == merged


@pytest.mark.parametrize("decision", ["confirm", "reject"])
def test_a_conflict_keeps_both_sides_for_review_and_stops_nothing(memory, check_out, decision):
    memory.write("rules", RULES)
    first, second = check_out(memory), check_out(memory)
    first.write("knowledge/rules.md", RULES.replace("Rule 3.", "Left."))
    second.write("knowledge/rules.md", RULES.replace("Rule 3.", "Right."))
    second.write("knowledge/extra.md", "Unrelated.")
    first.sync()

    assert second.sync() == {"knowledge/rules.md": "conflict", "knowledge/extra.md": "live"}
    assert second.sync() == {}
    second.write("knowledge/rules.md", second.read("knowledge/rules.md") + "More.\n")
    assert second.sync() == {"knowledge/rules.md": "conflict"}
    (proposal,) = memory.pending()
    assert proposal.flags == ("conflict",)
    assert "-Left.\n+Right." in proposal.diff
    assert "Left." in check_out(memory).read("knowledge/rules.md")

    getattr(memory, decision)("rules")
    assert second.sync() == {}
    assert second.read("knowledge/rules.md") == memory.read("rules").body
    assert ("Right." in memory.read("rules").body) == (decision == "confirm")


def test_one_agents_clashing_proposals_from_two_folders_are_both_kept(team, check_out):
    team.owner.write("rules", RULES)
    for side, folder in zip(("Left.", "Right."), [check_out(team.bot), check_out(team.bot)], strict=True):
        folder.write("knowledge/rules.md", RULES.replace("Rule 3.", side))
        folder.sync()
    assert [it.body.splitlines()[2] for it in team.reviewer.pending()] == ["Left.", "Right."]


def test_a_new_file_does_not_replace_a_note_made_meanwhile(memory, check_out):
    folder = check_out(memory)
    memory.write("same-name", "Theirs.")
    folder.write("knowledge/same-name.md", "Mine.")
    assert folder.sync() == {"knowledge/same-name.md": "conflict"}
    assert (memory.read("same-name").body, folder.read("knowledge/same-name.md")) == ("Theirs.", "Mine.")


def test_a_refused_file_stays_with_its_reason_and_is_never_overwritten(memory, check_out):
    memory.write("deploy", "Use the script.")
    folder = check_out(memory)
    folder.write("knowledge/deploy.md", leaked := f"Use {made_up_key()} to deploy.")
    folder.write("knowledge/huge.md", "word " * 20_000)
    memory.write("deploy", "Use the newer script.")

    assert {it.path: it.code for it in folder.report().items} == {
        "knowledge/deploy.md": "credential",
        "knowledge/huge.md": "too_large",
    }
    assert folder.read("knowledge/deploy.md") == leaked
    assert "knowledge/huge.md: the note is 97.7 KB" in folder.read("index.md")
    folder.write("knowledge/huge.md", "Short now.")
    assert folder.sync()["knowledge/huge.md"] == "live"
    assert "97.7 KB" not in folder.read("index.md")


def test_with_review_on_files_edits_deletions_and_drafts_are_proposals(team, check_out):
    for slug in ("edited", "deleted"):
        team.owner.write(slug, "As agreed.")
    folder = check_out(team.bot)
    folder.write("knowledge/new.md", "New.")
    folder.write("knowledge/edited.md", "Edited.")
    folder.write("knowledge-draft/drafted.md", "Drafted.")
    folder.write("kv/scratch.md", "Working state.")
    (folder / "knowledge/deleted.md").unlink()

    proposed = {f"knowledge/{slug}.md": "pending" for slug in ("new", "edited", "drafted", "deleted")}
    assert folder.sync() == proposed | {"kv/scratch.md": "live"}
    assert folder.sync() == {}
    folder.write("knowledge/edited.md", "Edited twice.")
    folder.sync()
    assert len(team.reviewer.pending()) == 4
    assert team.reader.read("edited").body == "As agreed."
    assert not (folder / "knowledge/deleted.md").exists()

    team.reviewer.confirm(folder.run)
    assert folder.sync() == {}
    assert {it.name: it.read_text() for it in (folder / "knowledge").iterdir()} == {
        "new.md": "New.",
        "edited.md": "Edited twice.",
        "drafted.md": "Drafted.",
    }
    assert not (folder / "knowledge-draft/drafted.md").exists()


def test_a_draft_waits_even_when_a_reviewer_writes_it(team, check_out):
    folder = check_out(team.reviewer)
    folder.write("knowledge-draft/idea.md", "Perhaps.")
    assert folder.sync() == {"knowledge/idea.md": "pending"}


def test_what_was_rejected_is_not_filed_again_until_it_is_edited(team, check_out):
    for slug in ("edited", "deleted"):
        team.owner.write(slug, "As agreed.")
    folder = check_out(team.bot)
    folder.write("knowledge/new.md", "New.")
    folder.write("knowledge/edited.md", "Edited.")
    (folder / "knowledge/deleted.md").unlink()
    folder.sync()
    team.reviewer.reject(folder.run, reason="Not so.")

    assert (folder.sync(), folder.sync(), team.reviewer.pending()) == ({}, {}, [])
    assert folder.read("knowledge/edited.md") == folder.read("knowledge/deleted.md") == "As agreed."
    assert "knowledge/new.md: a reviewer rejected it. Not so." in folder.read("index.md")
    folder.write("knowledge/new.md", "Better.")
    assert folder.sync() == {"knowledge/new.md": "pending"}


def test_an_untrusted_runs_files_are_quarantined(memory, check_out):
    memory.write("trusted", "Ours.")
    folder = check_out(memory, untrusted=True)
    folder.write("knowledge/trusted.md", "Theirs.")
    folder.write("kv/page.html", "<p>scraped</p>")
    assert folder.sync() == {"untrusted/trusted.md": "quarantined", "untrusted/kv/page.html": "quarantined"}
    assert folder.sync() == {}
    assert [memory.read(it.path).body for it in memory.list()] == ["Ours."]
    assert not (folder / "untrusted").exists()


@pytest.mark.stores("sqlite")
def test_a_namespace_confines_working_state_and_list_names_its_task(cli, memory, check_out):
    with memory.run(namespace="audit") as other:
        other.write("kv/findings.md", "None yet.")
    memory.write("kv/loose.md", "Nobody's.")
    folder = check_out(memory, namespace="task-7")
    folder.write("kv/progress.md", "Half.")
    folder.write("kv/audit/findings.md", "Tampered.")
    assert folder.sync() == {"kv/task-7/progress.md": "live", "kv/audit/findings.md": "refused"}
    folder.write("kv/progress.md", "Done.")
    folder.sync()

    assert memory.read("kv/task-7/progress.md").body == "Done."
    tasks = {note.path: note.task for note in memory.list("kv")}
    assert tasks == {"kv/task-7/progress.md": "task-7", "kv/audit/findings.md": "audit", "kv/loose.md": None}
    assert "TASK" in cli.text("list", "kv", "--space", "shop")


def test_a_crash_before_the_manifest_is_saved_files_nothing_twice(memory, check_out):
    memory.write("rules", RULES)
    memory.write("theirs", "One.")
    folder = check_out(memory)
    before = folder.read(MANIFEST)
    folder.write("knowledge/rules.md", RULES + "Rule 9.\n")
    folder.write("knowledge/new.md", "New.")
    memory.write("theirs", "Two.")
    folder.sync()
    folder.write(MANIFEST, before)

    assert set(folder.sync().values()) == {"unchanged"}
    assert [memory.read(slug).revision for slug in ("rules", "new", "theirs")] == [2, 1, 2]
