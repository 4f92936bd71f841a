"""Where git says that a missing file or folder went."""

import time
from collections import Counter
from pathlib import Path

from wellkept.system import git, roots

MAX_RENAMES = 20
"""How many renames in a row are followed."""

_ONLY_RENAMES = ("-z", "--name-status", "--find-renames", "--diff-filter=R")


class Renames:
    """The renames in a working tree and its history. Once the `patience`, in seconds, is used up, it finds no more."""

    def __init__(self, root: Path, patience: float | None = None) -> None:
        self._root = root
        self._patience = patience
        self._answers: dict[tuple[Path, tuple[str, ...]], list[str]] = {}

    def follow(self, path: str) -> str | None:
        """Return the path from the root that a file or a folder was renamed to, perhaps in several steps, or None."""
        for _ in range(MAX_RENAMES):
            if (moved := self._step(path)) is None or (self._root / moved).exists():
                return moved
            path = moved
        return None

    def new_files(self) -> list[str]:
        """Return the files that no commit has yet. Git does not see that one of them is a file which `mv` moved."""
        untracked = self._ask(self._root, "ls-files", "-z", "--others", "--exclude-standard")
        return untracked + self._ask(self._root, "diff", "--cached", "-z", "--name-only", "--diff-filter=A")

    def is_emptied(self, folder: str) -> bool:
        """Whether a folder has only ignored files, as when a pull moves its code and leaves the build's output."""
        repository, inside = self._locate(folder)
        return not self._ask(repository, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", inside)

    def _locate(self, path: str) -> tuple[Path, str]:
        """Return the root or the submodule that holds a path, and the path from there."""
        found = Path(roots.nearest((self._root / path).parent, ".git") or self._root)
        repository = found if found.is_relative_to(self._root) else self._root
        return repository, (self._root / path).relative_to(repository).as_posix()

    def _step(self, path: str) -> str | None:
        """Return where the last change to a path took it, whether that is staged or committed."""
        repository, inside = self._locate(path)
        moved = _destination(inside, self._ask(repository, "diff-index", "--cached", *_ONLY_RENAMES, "HEAD"))
        if moved is None and (last := self._ask(repository, "rev-list", "-1", "HEAD", "--", inside)):
            changes = self._ask(repository, "diff-tree", "-r", "-m", "--no-commit-id", *_ONLY_RENAMES, last[0].strip())
            moved = _destination(inside, changes)
        return moved and (repository / moved).relative_to(self._root).as_posix()

    def _ask(self, repository: Path, *arguments: str) -> list[str]:
        """Return the fields of git's answer, which is kept: one commit often moves many files."""
        if (repository, arguments) not in self._answers:
            if not (repository / ".git").exists() or (self._patience is not None and self._patience <= 0):
                return []
            started = time.monotonic()
            answer = git.run(repository, "--literal-pathspecs", *arguments, timeout=self._patience)
            self._answers[repository, arguments] = [it for it in answer.split("\0") if it]
            if self._patience is not None:
                self._patience -= time.monotonic() - started
        return self._answers[repository, arguments]


def _destination(path: str, changes: list[str]) -> str | None:
    """Return a file's new path among git's (status, old, new) triples, or the folder that most of a folder went to."""
    moved = dict(zip(changes[1::3], changes[2::3], strict=False))
    if path in moved:
        return moved[path]
    inside = {old.removeprefix(path): new for old, new in moved.items() if old.startswith(f"{path}/")}
    folders = Counter(new.removesuffix(rest) for rest, new in inside.items() if new.endswith(rest))
    return next((folder for folder, count in folders.most_common(1) if 2 * count > len(inside)), None)
