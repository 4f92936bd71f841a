"""Agents' files in a subfolder or a submodule, which speak of that folder and not of the whole project."""

from dataclasses import replace
from pathlib import Path

from wellkept.formats.importer import Entry, note_path
from wellkept.model.content import Draft
from wellkept.model.globs import is_pattern


def within(entry: Entry, folder: Path, project: Path) -> Entry:
    """Return an entry whose notes' paths and `file:` refs lie under `folder`, if that is below the `project`'s root."""
    if project not in folder.parents:
        return entry
    below = folder.relative_to(project).as_posix()
    return replace(entry, load=lambda: [_under(below, draft) for draft in entry.load()])


def _under(folder: str, draft: Draft) -> Draft:
    section, _, rest = draft.path.partition("/")
    patterns = [it.removeprefix("file:") for it in draft.refs or ["**"]]
    # A lone pattern, such as *.py, matches at any depth.
    patterns = [f"**/{it}" if is_pattern(it) and "/" not in it and it != "**" else it for it in patterns]
    return replace(draft, path=f"{section}/{note_path(folder)}/{rest}", refs=[f"file:{folder}/{it}" for it in patterns])
