"""The files that an import's format does not read, each with the reason, so that none is left out in silence."""

import os
import re
from collections.abc import Callable, Container, Iterator
from itertools import islice
from pathlib import Path

from wellkept.formats import folders
from wellkept.formats.export import MANIFEST
from wellkept.formats.importer import MAX_DEPTH, MAX_FILES, Entry
from wellkept.formats.markdown import is_markdown
from wellkept.system import git

MAX_LOOKED_AT = 5 * MAX_FILES

_NEVER_NOTES = (".git", ".hg", ".svn", "node_modules", "__pycache__")
_RULES_FILE = re.compile(r"\.\w*(rules|hints)(-\w+)?")
_BY_ITSELF = "Import it by itself."


def find(root: Path, read: Container[Path], format: str, is_records: Callable[[Path], bool]) -> list[Entry]:
    """Return a skipped entry for each file under `root` that was not `read`, but might have been meant.

    In a repository, or where it is hidden, that is only one that looks like memory.
    """
    walk = _walk(root)
    files = [it for it in islice(walk, MAX_LOOKED_AT) if it not in read]
    shown = git.files(root, [])
    found = []
    for file in sorted(files):
        name = file.relative_to(root).as_posix()
        if reason := _reason(file, name, format, bool(shown) and name not in shown, is_records):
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


def _reason(file: Path, name: str, format: str, ignored: bool, is_records: Callable[[Path], bool]) -> str:
    """Return why a file was not read, or "" if nobody would expect it to be."""
    hidden = name.startswith(".") or "/." in name
    is_note = is_markdown(name) and not (name.lower().endswith(".txt") and (hidden or format == "repository"))
    if file.name.lower().endswith(".local.md"):
        return "it is one person's own. Import it by itself, with --space @me."
    if os.path.isdir(file):  # noqa: PTH112 (pathlib raises where a folder is closed)
        return (
            "" if ignored else f"it is a link, which is never followed, or a folder that cannot be read. {_BY_ITSELF}"
        )
    if file.name == MANIFEST or file.name.startswith("._") or file.name.endswith("~"):
        return ""
    if ignored and not (folders.has_many_topics(file) or _RULES_FILE.fullmatch(file.name) or (hidden and is_note)):
        return ""
    if is_note and file.is_symlink():
        return "it is a link, which is never followed."
    if name.startswith(".wellkept/"):
        return "it is a copy of a note, which `wellkept sync` keeps in step." if is_note else ""
    if _RULES_FILE.fullmatch(file.name) or (hidden and is_note):
        return "it is hidden, in no place that this format reads. Import it, or its folder, by itself."
    if is_note and ignored:
        return f"git ignores it, or it is in another repository. {_BY_ITSELF}"
    if is_note:
        return f"it is not a file of the format {format}. To import all Markdown, add --format markdown."
    if is_records(file):
        return f"it holds memory in another format. {_BY_ITSELF}"
    return "" if hidden or format == "repository" else "it is not Markdown."
