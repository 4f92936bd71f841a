import pytest

import wellkept


def paths(memory, *arguments, **options):
    return sorted(entry.path for entry in memory.list(*arguments, **options))


def test_writing_a_slug_again_updates_the_note_and_keeps_fields_not_given(memory):
    first = memory.write("oven", "Heat to 200.", title="Oven", kind="Reference", refs=["file:oven.py"], pinned=True)
    second = memory.write("knowledge/oven.md", "Heat to 220.")
    assert (first.status, first.path, first.revision, first.change) == ("live", "knowledge/oven.md", 1, "create")
    assert (second.id, second.revision, second.change) == (first.id, 2, "edit")
    note = memory.read(first.id)
    assert (note.body, note.title, note.kind, note.author) == ("Heat to 220.", "Oven", "reference", "owner")
    assert (note.refs, note.pinned) == (("file:oven.py",), True)


def test_text_comes_back_exactly_as_given(memory):
    bodies = ["  a \r\nb\r\n\r\n", "\ufeff---\nx: 1\n---\n", "nul\x00here", "e\u0301 🍞 麵包", "null", "%s :name ?"]
    for body in bodies:
        memory.write("exact", body, title="null")
    assert [memory.read("exact", revision=n + 1).body for n in range(len(bodies))] == bodies
    assert memory.read("exact").title == "null"


def test_append_creates_and_then_adds_exactly_its_text(memory):
    memory.append("kv/tally", "one")
    memory.append("kv/tally", " two\n")
    assert memory.read("kv/tally").body == "one two\n"


@pytest.mark.parametrize("reviewed", [False, True])
def test_edit_changes_one_exact_match_or_nothing(team, reviewed):
    team.owner.write("bins", "Bin 12 holds rye.\r\nBin 12 is dry. aaa")
    author = team.contributor if reviewed else team.owner
    for old in ("", "12", "barley", "aa"):
        with pytest.raises(wellkept.Invalid):
            author.edit("bins", old, "x")
    author.edit("bins", "rye", r"oats \1")
    if reviewed:
        team.reviewer.confirm("bins")
    assert team.reader.read("bins").body == "Bin 12 holds oats \\1.\r\nBin 12 is dry. aaa"


def test_a_moved_note_keeps_its_id_and_history(memory):
    written = memory.write("old", "Text.")
    assert memory.move("old", "ops/new").id == written.id
    assert paths(memory) == ["knowledge/ops/new.md"]
    assert [version.change for version in memory.history("ops/new")] == ["move", "create"]
    assert memory.write("old", "Another.").id != written.id


def test_a_note_cannot_take_the_place_of_a_note_or_a_folder(memory):
    memory.write("kv/a/b", "1")
    memory.write("kv/c", "2")
    for path in ("kv/a/b", "kv/A/B", "kv/a", "kv/a/b/c"):
        with pytest.raises(wellkept.Conflict):
            memory.move("kv/c", path)
    assert paths(memory) == ["kv/a/b", "kv/c"]


def test_spellings_that_one_disk_would_confuse_are_one_note(memory):
    first = memory.write("Caf\u00e9/Menu", "Soup.")
    assert memory.write("cafe\u0301/MENU.md", "Stew.").id == first.id
    assert paths(memory) == ["knowledge/Caf\u00e9/Menu.md"]


def test_writing_to_a_deleted_path_continues_its_history(memory):
    first = memory.write("gone", "Here.")
    memory.delete("gone")
    with pytest.raises(wellkept.NotFound, match="restore"):
        memory.read("gone")
    with pytest.raises(wellkept.NotFound):
        memory.delete("gone")
    again = memory.write("gone", "Back.", if_revision=0)
    assert (again.id, again.revision) == (first.id, 3)


def test_a_prefix_matches_whole_segments_literally(memory):
    for path in ("kv/a_b/1", "kv/a_b/2/3", "kv/axb/1", "kv/a_bc/1", "kv/a%/1", "kv/a_b.md"):
        memory.write(path, "x")
    assert paths(memory, "kv/a%") == ["kv/a%/1"]
    deleted = memory.delete_prefix("kv/a_b/")
    assert [it.path for it in deleted] == ["kv/a_b/1", "kv/a_b/2/3"]
    assert len({it.run for it in deleted}) == 1
    with pytest.raises(wellkept.Invalid):
        memory.delete_prefix("")
    assert len(memory.list()) == 4


def test_list_is_newest_first_and_narrows_by_kind_and_ref(memory):
    memory.write("a", "A.", refs=["file:src/billing/**"])
    memory.write("b", "B.", kind="feedback", refs=["table:sales.orders"])
    assert [entry.path for entry in memory.list(limit=1)] == ["knowledge/b.md"]
    assert paths(memory, kind="feedback") == paths(memory, ref="table:sales.orders") == ["knowledge/b.md"]
    assert paths(memory, ref="file:src/billing/tax/vat.py") == ["knowledge/a.md"]
    assert paths(memory, ref="file:src/other.py") == []


def test_a_change_based_on_a_stale_revision_is_a_conflict_that_names_the_current_one(memory):
    memory.write("plan", "First.", if_revision=0)
    memory.write("plan", "Second.", if_revision=1)
    for stale in (
        lambda: memory.write("plan", "Third.", if_revision=1),
        lambda: memory.write("plan", "Third.", if_revision=0),
        lambda: memory.append("plan", "More.", if_revision=1),
        lambda: memory.edit("plan", "Second", "Third", if_revision=1),
        lambda: memory.move("plan", "other", if_revision=1),
        lambda: memory.delete("plan", if_revision=1),
    ):
        with pytest.raises(wellkept.Conflict, match="revision 2"):
            stale()
    assert memory.read("plan").body == "Second."


def test_a_batch_is_one_run_and_its_steps_see_each_other(memory):
    with memory.batch() as batch:
        batch.write("a", "One.")
        batch.append("a", " Two.")
        batch.move("a", "b")
    assert memory.read("b").body == "One. Two."
    assert [it.revision for it in batch.results] == [1, 2, 3]
    assert len({it.run for it in batch.results}) == 1


def test_a_batch_with_one_bad_step_changes_nothing(memory):
    before = memory.audit()
    with pytest.raises(wellkept.NotFound), memory.batch() as batch:  # noqa: PT012
        batch.write("a", "Sourdough.")
        batch.delete("missing")
    assert (memory.list(), memory.search("sourdough"), memory.audit()) == ([], [], before)


def test_an_attachment_keeps_its_bytes_and_cannot_leave_files(memory):
    data = bytes(range(256)) * 4
    assert memory.attach("logo.png", data).path == "files/logo.png"
    assert memory.read("files/logo.png").data == data
    with pytest.raises(wellkept.Invalid):
        memory.move("files/logo.png", "logo")


def test_remembering_twice_keeps_one_note_and_a_different_text_gets_a_suffix(memory):
    first = memory.remember("Flour arrives on Mondays.")
    again = memory.remember("Flour arrives on Mondays.\n")
    other = memory.remember("Flour arrives on Mondays!")
    assert (first.path, memory.read(first.id).title) == (
        "knowledge/flour-arrives-on-mondays.md",
        "Flour arrives on Mondays",
    )
    assert (again.status, again.id, again.revision) == ("unchanged", first.id, 1)
    assert other.path == "knowledge/flour-arrives-on-mondays-2.md"


def test_remember_finds_a_path_for_any_text(memory):
    texts = ["???", "🍞", "CON", "面粉周一到货", "a" * 900, "../../x", "kv", "untrusted", "\x00x", "# \n\nbody"]
    assert [memory.read(memory.remember(text).id).body for text in texts] == texts


def test_remembering_an_expired_fact_makes_it_current_again(memory):
    memory.write("lease", "The lease is signed.", expires="2001-01-01")
    assert memory.search("lease") == []
    memory.remember("The lease is signed.")
    assert [hit.path for hit in memory.search("lease")] == ["knowledge/lease.md"]


def test_remember_does_not_overwrite_unless_told_and_a_sharp_shrink_is_flagged(memory):
    recipe = "".join(f"Step {n}: fold the dough.\n" for n in range(30))
    memory.write("recipe", recipe)
    with pytest.raises(wellkept.Conflict, match="edit"):
        memory.remember("Bake it.", path="recipe")
    written = memory.remember("Bake it. The rest is unchanged.", path="recipe", overwrite=True)
    assert written.flags == ("shrunk",)
    memory.undo(written.run)
    assert memory.read("recipe").body == recipe


def test_a_repeat_under_another_path_is_kept_and_pointed_out(memory):
    memory.write("a", "Same words.")
    written = memory.write("b", "Same words.")
    assert (written.status, [hit.path for hit in written.similar]) == ("live", ["knowledge/a.md"])


def test_malformed_fields_are_refused(memory):
    for fields in (
        {"title": "x" * 201},
        {"title": "two\nlines"},
        {"kind": "rumour"},
        {"refs": ["no scheme"]},
        {"refs": ["file:\x00x"]},
        {"expires": "03/04/2031"},
    ):
        with pytest.raises(wellkept.Invalid):
            memory.write("note", "Text.", **fields)
    with pytest.raises(wellkept.Invalid):
        memory.write("note", " \n")
    assert memory.list() == []


def test_a_namespace_confines_a_runs_writes_in_kv(memory):
    theirs = memory.write("kv/other/state", "theirs")
    with memory.run(agent="worker", namespace="job-1") as run:
        assert run.write("kv/state", "mine").path == run.append("kv/job-1/state", "!").path == "kv/job-1/state"
        assert run.read("kv/state").body == "mine!"
        assert run.write("kv/other/state", "x").path == "kv/job-1/other/state"
        with pytest.raises(wellkept.Forbidden):
            run.delete(theirs.id)
        with run.run(namespace="inner") as inner:
            assert inner.write("kv/x", "1").path == "kv/job-1/inner/x"
        run.delete_prefix("kv")
    assert paths(memory) == ["kv/other/state"]


def test_remembering_what_a_deleted_note_said_brings_that_note_back(memory):
    first = memory.write("Ops/Flour", "Flour is late.")
    memory.delete(first.id)
    again = memory.remember("Flour is late.")
    assert (again.id, again.path) == (first.id, first.path)
