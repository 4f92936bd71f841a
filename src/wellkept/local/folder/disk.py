"""The files under a folder. Nothing here follows a link, or reaches outside."""

import os
import re
import stat
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from wellkept.formats.importer import MAX_FILES
from wellkept.formats.markdown import read_bytes
from wellkept.model.errors import Invalid, TooLarge

# What editors and tools leave beside a file while they save it.
_SCRATCH = re.compile(r"\..*|.*~|#.*#|.*\.(tmp|swp|swx|bak|orig|rej|part|crswap)([.-][\w.-]+)?|4913")


def walk(root: Path, known: Container[str]) -> dict[str, os.stat_result]:
    """Return each file's status by its path from `root`, without hidden folders, and scratch files unless `known`."""
    found, folders = {}, [""]
    while folders:
        folder = folders.pop()
        with suppress(FileNotFoundError), os.scandir(f"{root}/{folder}") as listing:
            for entry in list(listing):
                name = folder + entry.name
                if entry.is_dir(follow_symlinks=False):
                    if not entry.name.startswith(".") and entry.name != "__pycache__":
                        folders.append(f"{name}/")
                elif name in known or not _SCRATCH.fullmatch(entry.name):
                    try:
                        found[name] = entry.stat(follow_symlinks=False)
                    except FileNotFoundError:
                        continue
                    if len(found) > MAX_FILES:
                        raise TooLarge(f"{root} holds over {MAX_FILES} files, so none was filed. Move some out of it.")
    return found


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
