"""The files under a folder. Nothing here follows a link, or reaches outside."""

import os
import re
import stat
import time
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from wellkept.formats.importer import MAX_FILES
from wellkept.formats.markdown import read_bytes
from wellkept.model.errors import Invalid, TooLarge

# What editors and tools leave beside a file while they save it.
_SCRATCH = re.compile(r"\..*|.*~|#.*#|.*\.(tmp|swp|swx|bak|orig|rej|part|crswap)([.-][\w.-]+)?|4913")
_CLOCK_RESOLUTION = 2_000_000_000
"""Nanoseconds within which a file can change again without its time changing, on the coarsest file systems."""


def walk(
    root: Path, known: Container[str], on_folder: Callable[[str], None] = lambda _: None
) -> Iterator[tuple[str, os.stat_result]]:
    """Yield the path from `root` and the status of each file that `counts`. Hidden folders are left out."""
    new, folders = 0, [""]
    while folders:
        on_folder(folder := folders.pop())
        with suppress(FileNotFoundError), os.scandir(f"{root}/{folder}") as listing:
            for entry in listing:
                name = folder + entry.name
                if entry.is_dir(follow_symlinks=False):
                    if not entry.name.startswith(".") and entry.name != "__pycache__":
                        folders.append(f"{name}/")
                elif counts(name, known):
                    if (new := new + (name not in known)) > MAX_FILES:
                        raise TooLarge(f"{root} holds over {MAX_FILES} new files, so none was filed. Move some out.")
                    try:
                        yield name, entry.stat(follow_symlinks=False)
                    except FileNotFoundError:
                        continue


def look_at(root: Path, names: Iterable[str]) -> Iterator[tuple[str, os.stat_result]]:
    """Yield as `walk` does, for those of some files that are there."""
    for name in names:
        with suppress(FileNotFoundError, NotADirectoryError):
            if not stat.S_ISDIR((status := (root / name).lstat()).st_mode):
                yield name, status


def counts(name: str, known: Container[str]) -> bool:
    """Whether a file may stand for a note: it is `known` to, or is no scratch file."""
    return name in known or not _SCRATCH.fullmatch(name.rpartition("/")[2])


def stamp(status: os.stat_result) -> int | None:
    """Return a number that any later change to a file alters, or None if the file is too fresh for that."""
    settled = time.time_ns() - status.st_ctime_ns > _CLOCK_RESOLUTION
    return hash((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)) if settled else None


def read(root: Path, name: str) -> bytes:
    """Return a file's bytes. Refuses a link, a special file, and one that is too large for a note."""
    file = inside(root, name)
    if not stat.S_ISREG(file.lstat().st_mode):
        raise Invalid("it is not a plain file. Replace it with one.")
    with file.open("rb") as opened:
        return read_bytes(opened)


def inside(root: Path, name: str) -> Path:
    """Return `root / name`, or raise `Invalid` if that goes through a link or out of `root`."""
    if (root / name).resolve() != root.resolve() / name or Path(name).is_absolute():
        raise Invalid("it is a link, which is never followed. Copy what it stands for into the folder.")
    return root / name


def remove(root: Path, name: str) -> None:
    """Remove a file, and the folders below its section that it leaves empty, whose names are part of a note's path."""
    inside(root, name).unlink(missing_ok=True)
    with suppress(OSError):  # The first folder that is not empty ends it.
        for folder in Path(name).parents[:-2]:
            (root / folder).rmdir()
