import subprocess
from pathlib import Path

import pytest

import wellkept
from tests.support import Cli, Quick
from wellkept.api.wrapper import client_of
from wellkept.local import cited

CODE = "import tax\n\nRATE = 19\nROUND = 'down'\n\ndef total(): ...\n"
MARK = "may be out of date"


@pytest.fixture
def code():
    subprocess.run(["git", "init", "-q"], check=True)
    file = Path("src/tax.py")
    file.parent.mkdir()
    file.write_text(CODE)
    return file


def found(memory):
    return [(it.path, it.reason) for it in memory.check().items]


def marked(memory):
    hit, listed, brief = memory.search("rate")[0], memory.list()[0], memory.brief().text
    assert hit.stale == listed.stale == memory.read(listed.id).stale == (MARK in brief)
    return hit.stale


@pytest.mark.stores("sqlite", "postgres", "server")
def test_a_note_is_marked_from_the_check_that_finds_its_code_changed_until_it_is_reaffirmed(memory, code):
    memory.write("rate", "The rate is 19.", refs=["file:src/tax.py#L3-L4"])
    code.write_text(CODE.replace("19", "21"))
    assert not marked(memory)

    assert found(memory) == [("knowledge/rate.md", "changed")]
    assert marked(memory)
    assert marked(memory), "reading a note must not refresh it"
    assert [it.path for it in memory.health().stale] == ["knowledge/rate.md"]

    assert memory.reaffirm("rate").status == "unchanged"
    assert not marked(memory)
    assert found(memory) == []
    code.write_text(CODE.replace("19", "7"))
    assert found(memory) == [("knowledge/rate.md", "changed")]


@pytest.mark.stores("sqlite")
@pytest.mark.parametrize("ref", ["file:src/tax.py", "file:src/tax.py#L3-L4", "file:./src/tax.py:3", "file:src/**"])
def test_moved_lines_and_other_line_ends_are_no_change_but_a_missing_file_is(memory, code, ref):
    memory.write("rate", "The rate is 19.", refs=[ref])
    moved = "def total(): ...\n\n\nimport tax\n\n\nRATE = 19\nROUND = 'down'"
    code.write_bytes(b"\xef\xbb\xbf" + moved.replace("\n", "\r\n").encode())
    assert found(memory) == []
    code.unlink()
    code.parent.rmdir()
    assert found(memory) == [("knowledge/rate.md", "vanished")]


@pytest.mark.stores("sqlite")
def test_an_edit_keeps_following_lines_that_have_moved(memory, code):
    memory.write("rate", "The rate is 19.", refs=["file:src/tax.py#L3"])
    code.write_text("# one\n# two\n" + CODE)
    memory.append("rate", " It is in per cent.")
    code.write_text("# other\n# lines\n" + CODE.replace("import tax", "import vat"))
    assert found(memory) == []
    code.write_text(CODE.replace("19", "21"))
    assert found(memory) == [("knowledge/rate.md", "changed")]


@pytest.mark.stores("sqlite")
def test_an_edit_clears_the_mark_and_a_move_does_not(memory, code, monkeypatch, tmp_path):
    memory.write("rate", "The rate is 19.", refs=["file:src/tax.py"])
    code.write_text(CODE.replace("19", "21"))
    memory.check()
    memory.move("rate", "tax/rate")
    assert marked(memory)
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(tmp_path)
        memory.edit("tax/rate", "19", "21")
    assert not marked(memory)
    assert found(memory) == []


@pytest.mark.stores("sqlite")
def test_a_mark_goes_when_the_code_comes_back_or_the_check_is_undone(memory, code):
    memory.write("rate", "The rate is 19.", refs=["file:src/tax.py"])
    code.write_text("RATE = 21\n")
    assert memory.check(mark=False).items
    assert not marked(memory)
    memory.undo(memory.check().run)
    assert not marked(memory)
    memory.check()
    code.write_text(CODE)
    assert found(memory) == []
    assert not marked(memory)


def test_a_proposal_is_compared_with_the_code_that_its_author_saw(team, code):
    team.bot.write("rate", "The rate is 19.", refs=["file:src/tax.py"])
    code.write_text("RATE = 21\n")
    team.reviewer.confirm("rate")
    assert found(team.reader) == [("knowledge/rate.md", "changed")]
    assert not marked(team.reader), "a reader's check only lists"
    team.contributor.check()
    assert marked(team.reader)


@pytest.mark.stores("sqlite")
def test_ignored_files_and_files_outside_the_repository_are_never_read(memory, code, tmp_path):
    Path(".gitignore").write_text(".env\n")
    Path("link").symlink_to(tmp_path / "beside")
    private = [Path(".env"), tmp_path / "beside", Path(".git/description")]
    for file in private:
        file.write_text("before")
    memory.write("rate", "The rate.", refs=["file:.env", "file:../beside", "file:link", "file:.git/description"])
    memory.check()
    for file in private:
        file.write_text("after")
    assert found(memory) == []


@pytest.mark.stores("sqlite")
def test_check_lists_expired_notes_and_exits_with_1(memory):
    cli = Quick()
    memory.write("on-call", "Ask the night desk.", expires="2020-01-01")
    assert memory.search("night desk") == []
    done = cli.run("check", "--space", "shop")
    assert (done.returncode, done.stdout.splitlines()[1].split()) == (1, ["knowledge/on-call.md", "expired"])
    with pytest.raises(wellkept.Invalid, match="new expiry"):
        memory.reaffirm("on-call")
    cli.text("reaffirm", "on-call", "--expires", "30d", "--space", "shop")
    assert "Nothing is out of date" in cli.text("check", "--space", "shop")
    assert memory.search("night desk")


@pytest.mark.stores("sqlite")
def test_under_review_an_agent_cannot_take_the_mark_off_by_saying_the_note_again(team, code):
    team.owner.remember("The rate is 19.", refs=["file:src/tax.py"])
    code.write_text("RATE = 21\n")
    team.bot.remember("The rate is 19.")
    assert team.owner.check().items
    assert team.bot.remember("The rate is 19.").status == "unchanged"
    with pytest.raises(wellkept.Forbidden):
        team.bot.reaffirm("the-rate-is-19")
    assert marked(team.reader)
    team.reviewer.remember("The rate is 19.")
    assert not marked(team.reader)


@pytest.mark.stores("sqlite")
def test_a_check_in_the_wrong_folder_marks_nothing_and_one_matching_pattern_is_enough(memory, code, tmp_path):
    for name in "abc":
        Path(f"{name}.py").write_text(name)
    memory.write("rate", "The rate is 19.", refs=["file:a.py", "file:b.py", "file:c.py", "file:*.py", "file:*.pyi"])
    assert memory.check(tmp_path / "user").items
    assert not marked(memory)
    assert found(memory) == []


@pytest.mark.stores("sqlite")
def test_an_imported_note_is_fingerprinted_and_a_new_conversation_hears_that_its_code_changed(memory, code):
    Path("rate.md").write_text("---\nrefs: [file:src/tax.py]\n---\nThe rate is 19.")
    memory.import_notes("rate.md")
    code.write_text("RATE = 21\n")
    started = '{"hook_event_name": "SessionStart", "session_id": "one", "cwd": "."}'
    assert MARK in Cli().text("hook", "claude", "--space", "shop", input=started)
    assert "May be out of date\n  knowledge/rate.md" in Quick().text("health", "--space", "shop")


@pytest.mark.stores("sqlite")
@pytest.mark.parametrize("checked", [False, True])
def test_pinning_a_note_does_not_say_that_it_still_holds(memory, code, checked):
    memory.write("rate", "The rate is 19.", refs=["file:src/tax.py"])
    code.write_text("RATE = 21\n")
    if checked:
        memory.check()
    memory.write("rate", "The rate is 19.", pinned=True)
    assert marked(memory) is checked
    assert found(memory) == [("knowledge/rate.md", "changed")]


@pytest.mark.stores("sqlite")
@pytest.mark.parametrize("said_before", [False, True])
def test_the_replay_of_a_write_takes_no_fingerprints_again(memory, code, said_before):
    for _ in range(1 + said_before):
        written = memory.write("rate", "The rate is 19.", refs=["file:src/tax.py"])
    code.write_text("RATE = 21\n")
    cited.take_fingerprints(client_of(memory), [written])
    assert found(memory) == [("knowledge/rate.md", "changed")]


@pytest.mark.stores("sqlite")
def test_health_says_which_lists_it_cut(memory):
    with memory.batch() as batch:
        for number in range(100):
            batch.write(f"kv/{number}", "Old.", expires="2020-01-01")
    assert memory.health().truncated == ()
    memory.write("kv/last", "Old.", expires="2020-01-01")
    assert (len(memory.health().expired), memory.health().truncated) == (100, ("expired",))
    assert "Only 100 notes are listed" in Quick().text("health", "--space", "shop")
