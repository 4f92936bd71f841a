"""What git knows of a folder: its branch, and which files it tracks or ignores."""

import os
import re
import subprocess
from pathlib import Path

from wellkept.model.errors import Unavailable
from wellkept.system import roots

_answers: dict[tuple[Path, tuple[str, ...]], tuple[object, str]] = {}
"""A warm process finds a folder's space for every hook, and starting git would be a quarter of its work."""


def head(folder: Path) -> str | None:
    """Return a text that differs for each branch or detached commit, or None outside a repository. Git seldom runs."""
    if (root := roots.nearest(folder, ".git")) is None:
        return None
    found = (_directory(repository := Path(root)) / "HEAD").read_text("utf-8", "replace").strip()
    # A repository that keeps its refs in a table has only this placeholder in the file.
    return run(repository, "branch", "--show-current").strip() if found.endswith("/.invalid") else found


def branch(folder: Path) -> str:
    """Return the name of the branch that is checked out, "HEAD" if none is, or "" if no repository says."""
    try:
        found = head(folder) or ""
    except OSError:
        return ""
    return "HEAD" if re.fullmatch(r"[0-9a-f]{40,}", found) else found.removeprefix("ref: refs/heads/")


def _directory(repository: Path) -> Path:
    if (directory := repository / ".git").is_file():  # A worktree or a submodule.
        return repository / directory.read_text("utf-8").removeprefix("gitdir:").strip()
    return directory


def common_directory(repository: Path) -> Path:
    """Return the git directory that a repository's worktrees share, or raise `OSError` or `ValueError`."""
    if (common := (directory := _directory(repository)) / "commondir").is_file():
        return directory / common.read_text("utf-8").strip()
    return directory


def configured(repository: Path, *arguments: str) -> str:
    """Return what `run` does, for an answer that is kept until the repository's config file changes, unless empty."""
    try:
        config = (common_directory(repository) / "config").stat()
    except (OSError, ValueError):  # As in a bare repository.
        return run(repository, *arguments)
    version, answer = _answers.get((repository, arguments), (None, ""))
    if version != (now := (config.st_ino, config.st_size, config.st_mtime_ns)) or not answer:
        _answers[repository, arguments] = now, (answer := run(repository, *arguments))
    return answer


def files(repository: Path, patterns: list[str]) -> set[str]:
    """Return the files, tracked or not ignored, that match git's `patterns`. None do unless `repository` is a root."""
    if not (repository / ".git").exists():
        return set()
    return _paths(run(repository, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *patterns))


def ignored(repository: Path, paths: set[str]) -> set[str]:
    """Return those of the `paths` that git ignores, or raise `Unavailable`. None may lead through a link."""
    if not (paths and (repository / ".git").exists()):
        return set()
    # With its index, git would also stop at a path in a submodule. So tracked files are taken out afterwards.
    asked = "\0".join(f"./{path}" for path in paths)
    done = _start(repository, "check-ignore", "--no-index", "-z", "--stdin", input=asked)
    if done.returncode not in (0, 1):
        reason = os.fsdecode(done.stderr).strip().partition("\n")[0] or f"status {done.returncode}"
        raise Unavailable(
            f"git cannot say which files of {repository} it ignores ({reason}), so none was read. "
            "Mend that, and try again."
        )
    found = _paths(done.stdout.decode(errors="replace"))
    return found and found - _paths(run(repository, "ls-files", "-z"))


def _paths(listed: str) -> set[str]:
    return {path.removeprefix("./") for path in listed.split("\0") if path}


def run(repository: Path, *arguments: str, timeout: float | None = None) -> str:
    """Return a git command's standard output, whatever its exit status, or "" if git does not start or end in time."""
    return _start(repository, *arguments, timeout=timeout).stdout.decode(errors="replace")


def _start(
    repository: Path, *arguments: str, input: str = "", timeout: float | None = None
) -> subprocess.CompletedProcess[bytes]:
    command = [_program(), "-C", os.fspath(repository), *arguments]
    try:
        return subprocess.run(command, capture_output=True, input=os.fsencode(input), timeout=timeout)
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 127, b"", os.fsencode(str(error)))


def _program() -> str:
    """Return git's name or, on Windows, its path: there a bare name would run a clone's own `git.exe` first."""
    if os.name != "nt":
        return "git"
    places = (Path(folder, "git.exe") for folder in os.get_exec_path())
    return next((str(it) for it in places if it.is_absolute() and it.is_file()), os.devnull)
