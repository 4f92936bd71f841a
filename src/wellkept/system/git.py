"""What git knows of a folder: its branch, and which files it tracks or ignores."""

import os
import subprocess
from pathlib import Path

from wellkept.system import roots


def head(folder: Path) -> str | None:
    """Return a text that differs for each branch or detached commit, or None outside a repository. Git seldom runs."""
    if (root := roots.nearest(folder, ".git")) is None:
        return None
    repository, directory = Path(root), Path(root, ".git")
    if directory.is_file():  # A worktree or a submodule.
        directory = repository / directory.read_text("utf-8").removeprefix("gitdir:").strip()
    found = (directory / "HEAD").read_text("utf-8", "replace").strip()
    # A repository that keeps its refs in a table has only this placeholder in the file.
    return run(repository, "branch", "--show-current").strip() if found.endswith("/.invalid") else found


def files(repository: Path, patterns: list[str]) -> set[str]:
    """Return the files, tracked or not ignored, that match git's `patterns`. None do unless `repository` is a root."""
    if not (repository / ".git").exists():
        return set()
    return _paths(run(repository, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *patterns))


def ignored(repository: Path, paths: set[str]) -> set[str]:
    """Return those of the `paths` that git ignores. None may lead through a link, or git stops at it."""
    if not (paths and (repository / ".git").exists()):
        return set()
    # With its index, git would also stop at a path in a submodule. So tracked files are taken out afterwards.
    asked = "\0".join(f"./{path}" for path in paths)
    found = _paths(run(repository, "check-ignore", "--no-index", "-z", "--stdin", input=asked))
    return found and found - _paths(run(repository, "ls-files", "-z"))


def _paths(listed: str) -> set[str]:
    return {path.removeprefix("./") for path in listed.split("\0") if path}


def run(repository: Path, *arguments: str, input: str = "") -> str:
    """Return a git command's standard output, whatever its exit status, or "" if git cannot be started."""
    try:
        done = subprocess.run(["git", "-C", repository, *arguments], capture_output=True, input=os.fsencode(input))
    except OSError:
        return ""
    return done.stdout.decode(errors="replace")
