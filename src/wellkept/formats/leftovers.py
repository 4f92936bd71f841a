"""The files that an import's format does not read, each with the reason, so that none is left out in silence."""

import os
import re
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from wellkept.formats.export import USER
from wellkept.formats.folders import has_many_topics
from wellkept.formats.importer import MAX_DEPTH, MAX_FILES, Entry
from wellkept.formats.markdown import is_markdown
from wellkept.system import git

MAX_LOOKED_AT = 5 * MAX_FILES

_NEVER_NOTES = (".git", ".hg", ".svn", "node_modules", "__pycache__")
_RULES_FILE = re.compile(r"\.\w*(rules|hints)(-\w+)?")


@dataclass(frozen=True, slots=True)
class Reading:
    """What an import took from the folder `root`, in a `format`: the `files`, and the tools' `places` that it read."""

    root: Path
    format: str
    files: Set[Path]
    places: Set[Path]
    holds_records: Callable[[Path], bool]
    """Whether a file is JSON in one of the formats."""


def find(reading: Reading) -> list[Entry]:
    """Return a skipped entry for each file that was not read, but might have been meant.

    In a repository, or where it is hidden, that is only one that looks like memory.
    """
    root, found = reading.root, []
    walk, unignored = _walk(root), git.files(root, [])
    for file in sorted(it for it in islice(walk, MAX_LOOKED_AT) if it not in reading.files):
        name = file.relative_to(root).as_posix()
        if reason := _reason(reading, file, name, ignored=bool(unignored) and name not in unignored):
            found.append(Entry(name, file, list, skipped=reason))
    if next(walk, None):
        reason = f"it holds over {MAX_LOOKED_AT} files, so others that were left out are not named. Import its parts."
        found.append(Entry("./", root, list, skipped=reason))
    return found


def _walk(root: Path) -> Iterator[Path]:
    """Yield every file below a folder, and every folder that cannot be entered, but no dependencies or caches."""
    for folder, below, files in os.walk(root):
        if "pyvenv.cfg" in files or "CACHEDIR.TAG" in files:
            below.clear()
            continue
        inside = [Path(folder, it) for it in below if it not in _NEVER_NOTES]
        too_deep = len(Path(folder).parts) - len(root.parts) >= MAX_DEPTH
        closed = {it for it in inside if too_deep or it.is_symlink() or not os.access(it, os.R_OK | os.X_OK)}
        below[:] = [it.name for it in inside if it not in closed]
        yield from closed
        yield from (Path(folder, it) for it in files)


def _reason(reading: Reading, file: Path, name: str, *, ignored: bool) -> str:
    """Return why a file was not read, or "" if nobody would expect it to be."""
    hidden = name.startswith(".") or "/." in name
    is_in_place = any(name.startswith(f"{it.relative_to(reading.root).as_posix()}/") for it in reading.places)
    # Among code and settings, most files are plainly not notes.
    is_expected = not file.name.startswith(".") and (is_in_place or not (hidden or reading.format == "repository"))
    is_note = is_markdown(name) and (is_expected or not name.lower().endswith(".txt"))
    is_hidden_note = bool(_RULES_FILE.fullmatch(file.name)) or (hidden and is_note)
    if name.lower().endswith(".local.md"):
        return "it is one person's own. Import it by itself, with --space @me."
    if file.name == USER:
        return ""
    if file.name.startswith("._") or (ignored and not (is_in_place or is_hidden_note or has_many_topics(file))):
        return ""
    if os.path.isdir(file) or (is_note and os.path.islink(file)):  # noqa: PTH112, PTH114 (pathlib can raise)
        return "it is a link, which is never followed, or a folder that cannot be read."
    if name.startswith(".wellkept/"):
        return "it is a copy of a note, which `wellkept sync` keeps in step." if is_note else ""
    if is_hidden_note:
        return "it is hidden, in no place that this format reads. Import it, or its folder, by itself."
    if is_note and ignored:
        return "git ignores it, or it is in another repository. Import it by itself."
    if is_note:
        return f"the format {reading.format} reads only agents' own files. For all Markdown, add --format markdown."
    if reading.holds_records(file):
        return "it holds memory in another format. Import it by itself."
    return "it is not Markdown." if is_expected else ""
