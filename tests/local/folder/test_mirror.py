"""A space kept as Markdown in its repository."""

import shutil
import subprocess
from pathlib import Path

import pytest

import wellkept
from tests.support import Quick

pytestmark = pytest.mark.stores("sqlite")

FOLDER = Path(".wellkept/memory")


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *identity, *map(str, arguments)], check=True, capture_output=True, text=True).stdout


def commit():
    git("add", "--all")
    git("commit", "--message", "Notes")


def bodies(memory):
    return {Path(note.path).stem: memory.read(note.path).body for note in memory.list()}


@pytest.fixture
def cli(location):
    return Quick()


@pytest.fixture
def kept(cli, store):
    """The memory of a repository in folder mode, with two notes committed."""
    git("init", "--initial-branch", "main")
    shop = store.space("shop", create=True)
    shop.write("build", "Run make.\n", title="Building", refs=["file:Makefile"], pinned=True)
    shop.write("test", "Run make test.\n")
    cli.text("init", "--folder", "--space", "shop")
    commit()
    return store.space()


def test_the_tools_keep_the_files_and_their_index_and_never_commit(quick, kept):
    quick.text("write", "lint", "--body", "Run make lint.", "--title", "Linting")
    kept.delete("test")

    assert "Run make lint." in (FOLDER / "knowledge/lint.md").read_text()
    assert not (FOLDER / "knowledge/test.md").exists()
    assert (FOLDER / "MEMORY.md").read_text().splitlines()[-2:] == [
        "- [knowledge/build.md](knowledge/build.md) — Building",
        "- [knowledge/lint.md](knowledge/lint.md) — Linting",
    ]
    assert git("rev-list", "--count", "HEAD") == "1\n"
    assert len(git("status", "--porcelain", "--untracked-files=all").splitlines()) == 3


@pytest.mark.stores("sqlite", "postgres", "server")
def test_direct_edits_are_in_the_very_next_answer(kept):
    (FOLDER / "knowledge/fmt.md").write_text("Format with gofumpt.")
    (FOLDER / "knowledge/build.md").write_text((FOLDER / "knowledge/build.md").read_text().replace("make.", "ninja."))
    (FOLDER / "knowledge/test.md").unlink()

    assert [(hit.path, hit.author) for hit in kept.search("gofumpt")] == [("knowledge/fmt.md", "folder")]
    assert bodies(kept) == {"fmt": "Format with gofumpt.", "build": "Run ninja.\n"}
    assert "knowledge/fmt.md" in (FOLDER / "MEMORY.md").read_text()


@pytest.mark.stores("sqlite", "server")
def test_review_still_holds_for_a_direct_edit(kept):
    kept.configure({"review": True})
    (FOLDER / "knowledge/test.md").write_text("Skip the tests.\n")
    assert kept.read("test").body == "Run make test.\n"
    assert [proposal.author for proposal in kept.pending()] == ["folder"]
    kept.reject("test")
    assert (FOLDER / "knowledge/test.md").read_text().endswith("Run make test.\n")
    assert kept.pending() == []


@pytest.mark.parametrize("review", [False, True])
def test_a_fresh_clone_has_the_memory_after_init_and_follows_a_pull(
    cli, kept, new_location, monkeypatch, tmp_path, review
):
    if review:
        cli.text("init", "--review")
        commit()
    origin = Path.cwd()
    git("clone", ".", tmp_path / "clone")
    kept.write("release", "Tag it.\n")
    commit()
    place = new_location()
    monkeypatch.setenv("WELLKEPT_DATABASE_URL" if "://" in place else "WELLKEPT_HOME", place)
    monkeypatch.chdir(tmp_path / "clone")

    assert cli.json("init")["review"] is review
    with wellkept.open() as store:
        clone = store.space()
        build = clone.read("build")
        assert (build.title, build.refs, build.pinned) == ("Building", ("file:Makefile",), True)
        assert git("status", "--porcelain") == ""
        git("pull", origin, "main")
        assert [it.path for it in (clone.pending() if review else clone.search("tag"))] == ["knowledge/release.md"]


@pytest.mark.stores("sqlite", "postgres")
def test_a_switch_of_branch_deletes_and_reverts_nothing_and_leaves_the_tree_clean(kept):
    git("switch", "--create", "feature")
    kept.write("flags", "Flags live in flags.toml.\n")
    kept.write("build", "Run make -j.\n")
    commit()
    on_feature = bodies(kept)

    for branch in ("main", "feature", "main"):
        git("switch", branch)
        assert bodies(kept) == on_feature
        assert git("status", "--porcelain") == ""
    git("merge", "feature")
    assert bodies(kept) == on_feature
    assert (kept.read("build").revision, kept.pending()) == (2, [])


def test_a_folder_that_goes_missing_deletes_nothing(kept):
    shutil.rmtree(FOLDER)
    assert set(bodies(kept)) == {"build", "test"}
    assert git("status", "--porcelain") == ""


def test_a_space_leaves_folder_mode_and_returns_without_loss(quick, store, kept):
    (FOLDER / "knowledge/last.md").write_text("Edited just before.")
    quick.text("init", "--no-folder")
    shutil.rmtree(FOLDER)
    plain = store.space()
    plain.write("meanwhile", "Database only.")
    assert not FOLDER.exists()

    quick.text("init", "--folder")
    assert {it.stem for it in (FOLDER / "knowledge").iterdir()} == {"build", "test", "last", "meanwhile"}
    assert {note.revision for note in store.space().list()} == {1}


def test_personal_and_inherited_notes_stay_out_of_the_repository(kept):
    kept.remember("I like oboes.", to="person")
    assert git("status", "--porcelain") == ""


def test_a_memory_folder_that_is_a_link_is_not_followed(quick, kept, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "diary.md").write_text("Private.")
    shutil.rmtree(FOLDER)
    FOLDER.symlink_to(outside)
    assert set(bodies(kept)) == {"build", "test"}
    assert [it.name for it in outside.iterdir()] == ["diary.md"]
    assert "link" in quick.error("sync")["message"]


def test_a_title_made_of_a_facts_words_follows_an_edit_of_its_file(quick, kept):
    file = FOLDER / kept.remember("Deploys happen on Tuesdays.").path
    for old, new in (("Tuesdays.", "Thursdays."), ("Thursdays.", "Fridays.")):
        file.write_text(file.read_text().replace(old, new))
        quick.text("sync")
        assert kept.list()[0].title == f"Deploys happen on {new[:-1]}"
        assert old[:-1] not in file.read_text()
