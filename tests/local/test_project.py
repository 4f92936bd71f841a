"""Which space a repository gets."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.guards.keys import made_up_key
from wellkept.hooks import touched
from wellkept.local import project


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *map(str, arguments)], check=True, capture_output=True)


def repository(name, remote=None):
    git("init", name)
    git("-C", name, "commit", "--allow-empty", "-m", "Start")
    if remote:
        git("-C", name, "remote", "add", "origin", remote)
    return Path(name)


def space(folder):
    return project.for_folder(Path(folder).absolute()).space


def test_every_spelling_of_a_remote_is_one_space_with_no_credential_in_it():
    key = made_up_key()
    repository("till", "unset")
    for remote in [
        "https://git.example.com/bakery/till",
        "https://Git.Example.com/Bakery/Till.git/",
        f"https://ines:{key}@git.example.com:8443/bakery/till.git",
        f"https://git.example.com/bakery/till.git?token={key}",
        "git@git.example.com:bakery/till.git",
        "ssh://git@git.example.com:2222/bakery/till.git",
    ]:
        git("-C", "till", "remote", "set-url", "origin", remote)
        assert space("till") == "git.example.com/bakery/till", remote


def test_look_alike_remotes_and_folders_stay_apart():
    names = ["x-y/site", "x/y-site", "面包/site", "蛋糕/site", "x/c++", "x/c#", "~x/site", "x/site"]
    local = [space(repository(f"local/{name}")) for name in names]
    remote = [space(repository(f"remote/{name}", f"git@git.example.com:{name}.git")) for name in names]
    assert len({*local, *remote}) == 2 * len(names)


@pytest.mark.parametrize("remote", [None, "git@git.example.com:bakery/till.git"])
def test_subfolders_worktrees_clones_and_renames_agree(remote):
    first = repository("till", remote)
    git("-C", first, "worktree", "add", "../branch")
    git("clone", first, "clone")
    (first / "src").mkdir()
    (name,) = {space(it) for it in ("clone", "branch", first / "src", first)}
    assert space(first.rename("register")) == name


def test_first_uses_at_the_same_time_agree():
    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(space, [repository("till")] * 6))) == 1


def test_a_worktree_can_be_set_apart(quick):
    git("-C", repository("till"), "worktree", "add", "../trial")
    quick.text("init", "--space", "trial", cwd="trial")
    assert quick.json("remember", "Made by the first write.", cwd="till")["space"] == space("till") != "trial"
    assert quick.json("list", cwd="trial")["items"] == []


def test_a_config_above_a_repository_does_not_reach_into_it():
    project.write_config(Path.cwd(), project.Project("outer"))
    assert space(repository("till")).startswith("till-")


@pytest.mark.stores("sqlite")
@pytest.mark.parametrize("odd", ["linked/a.py", "module/a.py", "shortcut"])
def test_no_ref_opens_the_way_to_an_ignored_file(memory, odd):
    repository(".")
    repository("module")
    Path("real").mkdir()
    Path("linked").symlink_to("real")
    Path("shortcut").symlink_to("0.env")
    Path(".gitignore").write_text("*.env\n")
    # Git is asked in no set order, so there are enough for one to come after the odd ref.
    files = [Path(f"{number}.env") for number in range(50)] + [Path("tracked.env")]
    for file in [*files, Path("real/a.py"), Path("module/a.py")]:
        file.write_text("before")
    git("add", "--force", "module", "tracked.env")
    memory.write("rate", "The rate.", refs=[f"file:{it}" for it in [odd, *files]])
    for file in files:
        file.write_text("after")
    assert [it.ref for it in memory.check().items] == ["file:tracked.env"]


@pytest.fixture
def submodule():
    repository("library", "git@git.example.com:bakery/library.git")
    Path("library/README.md").write_text("The library.\n")
    git("-C", "library", "add", ".")
    git("-C", "library", "commit", "-m", "Describe")
    repository("till")
    Path("till/README.md").write_text("The till.\n")
    git("-C", "till", "-c", "protocol.file.allow=always", "submodule", "add", Path("library").absolute(), "vendor/lib")
    git("-C", "till/vendor/lib", "remote", "set-url", "origin", "git@git.example.com:bakery/library.git")
    return Path("till/vendor/lib").absolute()


@pytest.mark.stores("sqlite")
@pytest.mark.parametrize("configured", [False, True])
def test_a_submodule_is_part_of_its_project(quick, submodule, configured):
    if configured:
        project.write_config(Path("till"), project.Project("shop"))
    quick.text("remember", "Read this first.", "--ref", "file:README.md", "--ref", "file:vendor/lib", cwd="till")
    assert "Read this first." in quick.text("brief", cwd=submodule)
    assert "Nothing is out of date: 2" in quick.text("check", cwd=submodule)
    assert touched.files("Read", {"file_path": "README.md"}, str(submodule)) == ["vendor/lib/README.md"]
    assert project.for_folder(submodule).beside == ("git.example.com/bakery/library",)


@pytest.mark.stores("sqlite")
def test_the_refs_of_a_submodules_own_space_start_from_the_submodule(quick, submodule):
    quick.text("remember", "Read this first.", "--ref", "file:README.md", cwd="library")
    assert "Nothing is out of date: 1" in quick.text("check", "--space", space("library"), cwd=submodule)


def test_in_a_submodule_its_own_notes_are_in_view_for_whoever_may_read_them(store, submodule, monkeypatch):
    store.space(space("library"), create=True).write("own", "The library is small.")
    (till := store.space(space("till"), create=True)).write("outer", "The till is old.")
    till.add_member("ines", "reader")
    monkeypatch.chdir(submodule)
    assert {it.title for it in store.space().list()} == {"Own", "Outer"}
    assert {it.title for it in store.acting_as("ines").space().list()} == {"Outer"}
    till.move_space("till")
    store.space("git.example.com/bakery/library").move_space("library")
    assert {it.space for it in store.space().list()} == {"till", "library"}


def test_a_submodules_rules_and_refs_start_from_the_project(quick, submodule):
    (submodule / ".claude/rules").mkdir(parents=True)
    (submodule / ".claude/rules/docs.md").write_text("---\npaths: README.md\n---\nKeep it short.\n")
    (submodule / "AGENTS.md").write_text("Be kind.\n")
    (submodule / "tax.py").touch()
    quick.text("import", ".", cwd=submodule)
    assert {it["path"]: it["refs"] for it in quick.json("list", cwd=submodule)["items"]} == {
        "knowledge/vendor/lib/claude/rules/docs.md": ["file:vendor/lib/README.md"],
        "knowledge/vendor/lib/AGENTS.md": ["file:vendor/lib/**"],
    }
    assert len(quick.json("list", "--ref", "vendor/lib/README.md", cwd=submodule)["items"]) == 2
    assert "with file:vendor/lib/tax.py" in quick.run("remember", "Tax.", "--ref", "file:tax.py", cwd=submodule).stderr


def test_a_submodule_with_settings_and_a_nested_clone_keep_their_own_spaces(submodule):
    project.write_config(submodule, project.Project("library"))
    assert project.for_folder(submodule) == project.Project("library", beside=(space("till"),))
    assert space(repository("till/scratch")).startswith("scratch-")


def test_a_name_is_the_same_before_it_is_saved():
    git("clone", repository("till"), "clone")
    found = project.for_folder(Path("clone").absolute(), save=False)
    assert list(Path.cwd().glob("*/.git/wellkept-space")) == []
    assert project.for_folder(Path("till").absolute(), save=False).space == found.space
    assert space("clone") == found.space
    assert space(Path("till").rename("register")) == space("clone") == found.space


@pytest.mark.stores("sqlite")
def test_init_in_a_submodule_gives_it_its_own_space(quick, submodule):
    assert quick.json("init", cwd=submodule)["space"] == space(submodule) == "git.example.com/bakery/library"
