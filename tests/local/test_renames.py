"""Refs whose files have been renamed or have gone."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.guards.keys import made_up_key
from tests.support import Cli, Quick
from wellkept.api.wrapper import client_of
from wellkept.local import cited

pytestmark = pytest.mark.stores("sqlite")

CODE = "RATE = 19\n" + "".join(f"STEP_{number} = {number * 100}\n" for number in range(20))


def git(*arguments):
    settings = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"]
    subprocess.run(["git", *settings, *arguments], check=True, capture_output=True)


def commit():
    git("add", "--all")
    git("commit", "--allow-empty", "-m", "Work")


@pytest.fixture(autouse=True)
def repository(scratch_environment):
    git("init", "--initial-branch", "main")
    Path("src/billing").mkdir(parents=True)
    Path("src/billing/tax.py").write_text(CODE)
    Path("src/billing/fees.py").write_text("FEE = 2\n")
    commit()


def cite(memory, ref="file:src/billing/tax.py"):
    memory.write("rate", "RATE is 19.", refs=[ref, "table:rates"])


def offers(memory):
    return [(it.reason, it.new_ref) for it in memory.check().items]


def fix(*options):
    return Quick().run("check", "--fix", "--space", "shop", *options)


@pytest.mark.parametrize(
    "steps",
    ["mv", "stage", "stage commit", "stage commit stage", "stage commit stage commit commit", "stage stage commit"],
)
def test_a_rename_is_followed_however_far_it_has_got(memory, steps):
    cite(memory)
    path = "src/billing/tax.py"
    for number, step in enumerate(steps.split()):
        if step == "commit":
            commit()
        else:
            old, path = path, f"src/[vät] {number}.py"
            git("mv", old, path) if step == "stage" else Path(old).rename(path)
    assert offers(memory) == [("vanished", f"file:{path}")]


def test_a_rename_on_a_merged_branch_is_followed(memory):
    cite(memory)
    git("switch", "--create", "tidy")
    git("mv", "src/billing/tax.py", "vat.py")
    commit()
    git("switch", "main")
    commit()
    git("merge", "--no-ff", "tidy")
    assert offers(memory) == [("vanished", "file:vat.py")]


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("rest", ["", "/**", "/*.py", "/[tf]*.py", "/tax.py#L1-L2", "/tax.py:1"])
def test_globs_folders_and_lines_follow_a_renamed_folder(memory, rest, committed):
    memory.write("rate", "RATE is 19.", refs=[f"file:./src/billing{rest}", "file:*.py"])
    git("mv", "src/billing", "money")
    if committed:
        commit()
    assert offers(memory) == [("vanished", f"file:money{rest}")]
    assert fix().returncode == 0
    assert memory.read("rate").refs == (f"file:money{rest}", "file:*.py")


def test_a_folder_that_keeps_only_ignored_files_has_moved(memory):
    cite(memory, "file:src/billing/**")
    Path(".gitignore").write_text("*.pyc\n")
    git("mv", "src/billing", "money")
    commit()
    Path("src/billing").mkdir(parents=True)
    Path("src/billing/tax.pyc").touch()
    assert offers(memory) == [("vanished", "file:money/**")]


def test_a_file_that_was_deleted_in_the_end_has_no_new_ref(memory):
    cite(memory)
    git("mv", "src/billing/tax.py", "vat.py")
    commit()
    assert offers(memory) == [("vanished", "file:vat.py")]
    git("rm", "vat.py")
    assert offers(memory) == [("vanished", None)]


@pytest.mark.stores("sqlite", "postgres", "server")
def test_one_command_takes_the_offer_and_one_undo_takes_it_back(memory):
    cite(memory)
    git("mv", "src/billing/tax.py", "vat.py")
    listed = Quick().run("check", "--space", "shop").stdout
    assert "file:src/billing/tax.py -> file:vat.py" in listed
    assert "wellkept check --fix" in listed
    assert "renamed to  file:vat.py" in Quick().text("health", "--space", "shop")
    done = fix("--json")
    (fixed,) = json.loads(done.stdout)["fixed"]
    note = memory.read("rate")
    assert (done.returncode, note.refs, note.stale) == (0, ("file:vat.py", "table:rates"), False)
    memory.undo(fixed["run"])
    assert offers(memory) == [("vanished", "file:vat.py")]


def test_following_a_rename_does_not_vouch_for_what_else_changed(memory):
    cite(memory)
    git("mv", "src/billing/tax.py", "vat.py")
    Path("vat.py").write_text(CODE.replace("19", "21"))
    assert fix().returncode == 1
    assert [(it.reason, it.ref) for it in memory.check().items] == [("changed", "file:vat.py")]


def test_under_review_the_new_ref_is_a_proposal(team):
    cite(team.owner)
    git("mv", "src/billing/tax.py", "vat.py")
    Path("vat.py").write_text(CODE.replace("19", "21"))
    (proposed,) = cited.follow_renames(client_of(team.bot), team.bot.check())
    assert (proposed.status, team.reader.read("rate").refs[0]) == ("pending", "file:src/billing/tax.py")
    team.reviewer.confirm("rate")
    assert [(it.reason, it.ref) for it in team.reader.check().items] == [("changed", "file:vat.py")]


def test_reaffirming_takes_the_offer_too(memory):
    cite(memory)
    git("mv", "src/billing/tax.py", "vat.py")
    Path("vat.py").write_text(CODE.replace("19", "21"))
    memory.check()
    assert memory.reaffirm("rate").refs == ("file:vat.py", "table:rates")
    assert offers(memory) == []


def test_a_note_reaches_an_agent_at_the_renamed_file_before_its_ref_is_changed(memory):
    def hook(event, **fields):
        sent = {"hook_event_name": event, "session_id": "one", "cwd": str(Path.cwd()), **fields}
        return Cli().text("hook", "claude", "--space", "shop", input=json.dumps(sent))

    memory.write("rate", "RATE is 19. " + "It was agreed with the auditors. " * 20, refs=["file:src/billing/tax.py"])
    git("mv", "src/billing/tax.py", "vat.py")
    memory.check()
    hook("SessionStart")
    assert "auditors" not in hook("PostToolUse", tool_name="Read", tool_input={"file_path": "src/billing/fees.py"})
    assert "auditors" in hook("PostToolUse", tool_name="Read", tool_input={"file_path": "vat.py"})
    assert len(memory.list(ref="file:vat.py")) == 1


def test_a_quick_check_finds_renames_even_if_every_cited_file_has_moved(memory, monkeypatch):
    monkeypatch.setattr("wellkept.local.working_tree.QUICK_SECONDS", 60)
    memory.write("rate", "RATE is 19.", refs=[f"file:src/billing{it}" for it in ("", "/tax.py", "/fees.py")])
    git("mv", "src", "lib")
    cited.quick_check(client_of(memory))
    assert sorted(memory.health().renamed.values()) == [f"file:lib/billing{it}" for it in ("", "/fees.py", "/tax.py")]


def test_a_new_name_that_is_a_credential_is_not_stored(memory):
    cite(memory)
    git("mv", "src/billing/tax.py", f"{made_up_key()}.py")
    memory.check()
    assert (memory.read("rate").stale, memory.health().renamed) == (True, {})


def test_a_rename_inside_a_submodule_is_followed(memory, tmp_path):
    git("clone", ".", str(tmp_path / "library"))
    git("submodule", "add", str(tmp_path / "library"), "vendor/library")
    cite(memory, "file:vendor/library/src/billing/tax.py")
    git("-C", "vendor/library", "mv", "src/billing/tax.py", "vat.py")
    assert offers(memory) == [("vanished", "file:vendor/library/vat.py")]


@pytest.mark.stores("sqlite", "postgres")
@pytest.mark.parametrize("renamed", [False, True])
def test_new_words_do_not_bring_a_missing_file_back(memory, renamed):
    cite(memory)
    git(*(["mv", "src/billing/tax.py", "vat.py"] if renamed else ["rm", "src/billing/tax.py"]))
    before = offers(memory)
    memory.append("rate", " It is in per cent.")
    memory.write("rate", memory.read("rate").body)
    assert memory.read("rate").stale
    assert offers(memory) == before != []
    memory.reaffirm("rate")
    assert (memory.read("rate").stale, offers(memory)) == (False, [])
