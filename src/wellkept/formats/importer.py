"""Reading a folder of notes. The source is never changed, and a link is never followed."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from wellkept.formats import markdown
from wellkept.formats.export import MANIFEST, PENDING
from wellkept.model import paths
from wellkept.model.content import KINDS, Draft
from wellkept.model.errors import Conflict, Invalid, NotFound, TooLarge, WellkeptError

MAX_FILES = 100_000


@dataclass(frozen=True, slots=True)
class Item:
    """One note of a source, or the reason why it is not one."""

    source: str
    note: Draft | WellkeptError


def find_files(root: Path) -> list[Path]:
    """The files under `root` that are meant as notes, numbers in their natural order and proposals last."""
    if not os.path.exists(root):  # noqa: PTH110 (pathlib raises for a name that is too long)
        raise NotFound(f"there is no file or folder {root}. Check the path.")
    if not root.is_dir():
        if root.suffix.lower() == ".json":
            raise Invalid(f"import reads Markdown, and {root} is JSON. Export to a folder, and import that.")
        return [root]
    found = []
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        unread = [
            name for name in folders if Path(folder, name).is_symlink() or not os.access(Path(folder, name), os.R_OK)
        ]
        found += [Path(folder, name) for name in unread]
        found += [path for name in files if _is_note((path := Path(folder, name)).relative_to(root))]
        if len(found) > MAX_FILES:
            raise TooLarge(f"{root} holds over {MAX_FILES} notes. Import its folders one at a time.")
    return sorted(found, key=lambda path: (path.is_relative_to(root / PENDING), re.sub(r"\d+", _padded, str(path))))


def read_files(root: Path, files: list[Path]) -> Iterator[Item]:
    taken: dict[tuple[str | None, str], str] = {}
    for file in files:
        source = (file.relative_to(root) if file != root else Path(file.name)).as_posix()
        try:
            if not file.is_file() or (file.is_symlink() and file != root):
                raise Invalid("it is a link, or not a readable file. Copy what it stands for into the folder.")
            with file.open("rb") as opened:
                draft = markdown.parse(
                    markdown.read_bytes(opened), defaults_for(file) if file == root else _defaults(source)
                )
            place = (draft.agent, paths.fold(paths.normalise(draft.path)))
            if not draft.propose and taken.setdefault(place, source) != source:
                raise Conflict(f"{taken[place]} is imported to the same path. Rename one, or give it another slug.")
            yield Item(source, draft)
        except WellkeptError as error:
            yield Item(source, error)
        except (OSError, UnicodeError) as error:
            yield Item(source, Invalid(f"it cannot be read: {error}. Check its name and its permissions."))


def defaults_for(file: Path) -> Draft:
    """What a single file's place says about it: its name or, inside an export, its path there."""
    file = file.absolute()
    root = next((folder for folder in file.parents if (folder / MANIFEST).is_file()), file.parent)
    return _defaults(file.relative_to(root).as_posix())


def _defaults(source: str) -> Draft:
    """What a file's place says about it, in the layout of an export or as `knowledge/<scope>/<kind>/<slug>.md`."""
    parts = source.split("/")
    if propose := parts[0] == PENDING and len(parts) > 2:
        parts = parts[2:]
    agent = parts.pop(0)[1:] if parts[0].startswith("@") and len(parts) > 2 and parts[1] in paths.SECTIONS else None
    match parts:
        case ["knowledge", scope, kind, name] | [scope, kind, name] if (
            scope in (markdown.SHARED, markdown.PERSONA) and kind in KINDS
        ):
            return Draft(f"knowledge/{name}", b"", kind=kind, agent="" if scope == markdown.PERSONA else None)
    return Draft("/".join(parts), b"", agent=agent, propose=propose)


def _is_note(relative: Path) -> bool:
    name = relative.name.lower()
    wanted = name.endswith(markdown.SUFFIXES) or markdown.is_raw(_defaults(relative.as_posix()).path)
    return wanted and not name.startswith(".") and not name.endswith("~")


def _padded(number: re.Match[str]) -> str:
    return number[0].zfill(20)
