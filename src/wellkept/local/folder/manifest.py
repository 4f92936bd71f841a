"""What a folder held when it was last in step with memory. It has digests and ids, and no note's text."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from wellkept.model.errors import Invalid
from wellkept.system.files import write_atomically


class Tracked(msgspec.Struct, gc=False):
    """A file that stands for a note. As a struct, 100,000 of them load several times as fast."""

    digest: str | None
    """None for a file that is known to be away: its deletion waits for review, or it is on another branch."""
    space: str
    path: str
    id: str
    base: int | None
    """The revision that the file was made from."""
    seen: int | None
    """The live revision that the file is in step with. Any other brings a fresh copy."""
    held: int | None = None
    """The revision in which the file's change waits."""
    title: str = ""


@dataclass
class Problem:
    """Why a file is not in memory, and its digest then, or None if it could not be read."""

    digest: str | None
    reason: str


@dataclass
class Manifest:
    """A folder's sync state. `home` is its space, and `cursor` the last event seen, or None to force a refresh."""

    home: str = ""
    run: str | None = None
    store: str | None = None
    cursor: int | None = None
    branch: str | None = None
    spaces: list[str] = field(default_factory=list)
    files: dict[str, Tracked] = field(default_factory=dict)
    problems: dict[str, Problem] = field(default_factory=dict)
    version: int = 1
    former: list[str] = field(default_factory=list)
    """Names that its spaces have had before a move, and by which files and settings may still go."""


def load(file: Path) -> Manifest | None:
    """Return the manifest in a file, or None if there is no file. Raises `Invalid` for a damaged one."""
    try:
        return msgspec.json.decode(file.read_bytes(), type=Manifest)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except msgspec.DecodeError:
        raise Invalid(
            f"{file} is damaged, so nothing was changed. Check out a new folder, and copy your edits to it."
        ) from None


def save(file: Path, manifest: Manifest) -> None:
    write_atomically(file, msgspec.json.encode(manifest))


def fingerprint(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
