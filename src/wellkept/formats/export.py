"""Writing a space's notes out: as Markdown in a folder or a zip, or as one JSON file."""

import json
import shutil
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from wellkept.formats import markdown
from wellkept.model import names, paths
from wellkept.model.content import digest
from wellkept.model.errors import Invalid
from wellkept.model.results import Note

PENDING = "_pending"
MANIFEST = ".wellkept-export.json"
PERSONAL = ".wellkept-personal"
"""A file that marks the export of someone's own space."""
USER = "wellkept-user.json"
"""In the export of an application's user: their id, and the files of each thread's messages, in order."""
RAW_METADATA = ".wellkept-metadata.json"
"""The metadata of the files that have no front matter, by their names."""


def write(target: Path, space: str, notes: Iterable[Note], user: str | None = None) -> None:
    """Write notes to one file if `target` ends in `.json` or `.zip`, or else to a folder, dropping outdated ones.

    `user` is the id of the application's user whose notes they are.
    """
    try:
        if target.suffix.lower() == ".json":
            _write_json(target, space, notes, user)
        elif target.suffix.lower() == ".zip" and not target.is_dir():
            _write_zip(target, space, notes, user)
        else:
            _write_folder(target, space, notes, user)
    except OSError as error:
        raise Invalid(f"the export cannot be written to {target}: {error}. Choose another place.") from None


def is_personal(space: str) -> bool:
    """Whether a space's name is that of a user, or of someone's own outside any shared one."""
    return space.startswith("@") or names.is_user(space)


def read_listing(file: Path, kind: Any) -> dict[str, Any]:
    """Return what one of an export's own files says of each note's file, or nothing if it has no such file."""
    if not file.is_file() or file.is_symlink():
        return {}
    try:
        found: dict[str, Any] = msgspec.json.decode(file.read_text("utf-8-sig"), type=dict[str, kind])
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{file} is damaged: {error}. Export again to an empty folder, or delete it.") from None
    return found


def _write_zip(file: Path, space: str, notes: Iterable[Note], user: str | None) -> None:
    with TemporaryDirectory(prefix="wellkept-") as scratch:
        _write_folder(folder := Path(scratch, "notes"), space, notes, user)
        file.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(shutil.make_archive(str(folder), "zip", folder), file)


def _write_folder(root: Path, space: str, notes: Iterable[Note], user: str | None) -> None:
    """Write a file for each note, and delete an earlier export's unedited files whose notes are gone. Others stay."""
    root.mkdir(parents=True, exist_ok=True)
    manifest = _inside(root, MANIFEST)
    earlier = read_listing(manifest, str)
    if is_personal(space):  # It stays for good, as may a file that was edited.
        _inside(root, PERSONAL).write_text("These notes are personal. A shared space takes them only if told to.\n")
    written: dict[str, str] = {}  # In the order of the notes, which an import keeps for messages.
    taken: dict[str, Path] = {}

    def save(name: str, data: bytes) -> str:
        while paths.fold(name) in taken:  # As for run.sh and run.sh.md. The front matter has the true path.
            name += ".md"
        file = taken[paths.fold(name)] = _inside(root, name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        written[name] = digest(data)
        return name

    raw_metadata, threads = {}, defaultdict(list)
    for note in notes:
        name = save(_file_name(note), markdown.render(note))
        if note.metadata and markdown.is_raw(note.path):
            raw_metadata[name] = note.metadata
        if paths.section_of(note.path) == "chat":
            threads[note.path.partition("/")[2].rpartition("/")[0]].append(name)
    if raw_metadata:
        save(RAW_METADATA, _json(raw_metadata))
    if user is not None:
        save(USER, _json({"user": user, "threads": threads}))
    for name in earlier.keys() - written.keys():
        if (file := _inside(root, name)).is_file() and digest(file.read_bytes()) == earlier[name]:
            # On a disk that ignores case, a note's old spelling names the file that was just written.
            respelled = taken.get(paths.fold(name))
            if not (respelled and file.samefile(respelled)):
                file.unlink()
    manifest.write_text(json.dumps(written, indent=0), "utf-8")


def _write_json(file: Path, space: str, notes: Iterable[Note], user: str | None) -> None:
    whose = {"space": space} if user is None else {"space": space, "user": user}
    document = _json({"format": "wellkept-notes", "version": 1, **whose, "items": list(notes)})
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(document)


def _json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"


def _file_name(note: Note) -> str:
    name = note.path if markdown.is_raw(note.path) or markdown.is_markdown(note.path) else f"{note.path}.md"
    if agent := markdown.agent_of(note):
        name = f"@{agent}/{name}"
    return f"{PENDING}/{note.author}-{note.revision}/{name}" if note.state == "pending" else name


def _inside(root: Path, name: str) -> Path:
    if not (root / name).resolve().is_relative_to(root.resolve()):
        raise Invalid(f"{root / name} leads out of the folder. Remove that link, or export to an empty folder.")
    return root / name
