"""Which space a repository gets."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.guards.keys import made_up_key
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
