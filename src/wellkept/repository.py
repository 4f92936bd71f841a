"""What git knows of a folder: its files, its branch, and an identity that clones, worktrees and renames keep."""

import hashlib
import os
import re
import subprocess
from pathlib import Path
from uuid import uuid4

from wellkept.files import create_once
from wellkept.model import names
from wellkept.model.errors import Unavailable

_REMOTE = re.compile(r"(?:[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d*)?/|(?:[^/@]+@)?([^/:]{2,}):(?!//))(.+)", re.IGNORECASE)
_ID_FILE = "wellkept-space"
_DEEPEST_CLONE = 8


def root(folder: Path) -> Path | None:
    return next((place for place in [folder, *folder.parents] if (place / ".git").exists()), None)


def project_root(folder: Path) -> Path:
    """Outside a repository, a folder is a project by itself."""
    return root(folder) or folder


def head(folder: Path) -> str | None:
    """The branch that is checked out, or else the commit. It is read at every request, so without starting git."""
    if (repository := root(folder)) is None:
        return None
    directory = repository / ".git"
    if directory.is_file():  # A worktree or a submodule.
        directory = repository / directory.read_text("utf-8").removeprefix("gitdir:").strip()
    found = (directory / "HEAD").read_text("utf-8", "replace").strip()
    # A repository that keeps its refs in a table has only this placeholder in the file.
    return _git(repository, "branch", "--show-current").strip() if found.endswith("/.invalid") else found


def files(repository: Path, patterns: list[str]) -> set[str]:
    """The files that match, tracked or not, without those that git is told to leave out."""
    if not (repository / ".git").exists():
        return set()
    return _paths(_git(repository, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *patterns))


def ignored(repository: Path, paths: set[str]) -> set[str]:
    """Those of some paths that git is told to leave out. None may lead through a link, or git stops at it."""
    if not (paths and (repository / ".git").exists()):
        return set()
    # With its index, git would also stop at a path in a submodule. So tracked files are taken out afterwards.
    asked = "\0".join(f"./{path}" for path in paths)
    found = _paths(_git(repository, "check-ignore", "--no-index", "-z", "--stdin", input=asked))
    return found and found - _paths(_git(repository, "ls-files", "-z"))


def identity(repository: Path, depth: int = 0) -> str:
    """The name of the repository's space: its normalised remote or, with none, a name kept in git's own directory."""
    lines = _git(repository, "config", "--get-regexp", r"^remote\..*\.url$").splitlines()
    remotes = dict(line.split(" ", 1) for line in lines if " " in line)
    remote = remotes.get("remote.origin.url") or next(iter(remotes.values()), "")
    if found := _REMOTE.fullmatch(re.split("[?#]", remote)[0]):  # A query may hold a token.
        return _space_for(found[1] or found[2], found[3])
    if not (common := _git(repository, "rev-parse", "--git-common-dir").removesuffix("\n")):
        raise Unavailable(f"git cannot read {repository}. Mend that, or name a space with --space or WELLKEPT_SPACE.")
    file = (repository / common / _ID_FILE).resolve()
    if not file.exists():
        source = repository / remote.removeprefix("file://")
        cloned = remote and depth < _DEEPEST_CLONE and ((source / ".git").exists() or (source / "HEAD").exists())
        folder = file.parent.parent if file.parent.name == ".git" else file.parent
        _keep(file, identity(source, depth + 1) if cloned else f"{names.name_from(folder.stem)[:48]}-{uuid4().hex[:8]}")
    return names.space_name(file.read_text("utf-8", "replace").strip())


def _space_for(host: str, path: str) -> str:
    parts = [host.lower(), *filter(None, path.lower().rstrip("/").removesuffix(".git").split("/"))]
    name = "/".join(map(names.name_from, parts))
    if name == "/".join(parts) and len(name) <= names.MAX_SPACE_NAME:
        return name
    # Two remotes that differ only in what a name cannot hold must still differ.
    return f"{name.rpartition('/')[2][:48]}-{hashlib.sha256('/'.join(parts).encode()).hexdigest()[:8]}"


def _keep(file: Path, name: str) -> None:
    try:
        create_once(file, f"{name}\n".encode())
    except OSError as error:
        raise Unavailable(f"{file} cannot be written: {error.strerror}. Name a space with --space.") from None


def _paths(listed: str) -> set[str]:
    return {path.removeprefix("./") for path in listed.split("\0") if path}


def _git(repository: Path, *arguments: str, input: str = "") -> str:
    try:
        done = subprocess.run(["git", "-C", repository, *arguments], capture_output=True, input=os.fsencode(input))
    except OSError:
        return ""
    return done.stdout.decode(errors="replace")
