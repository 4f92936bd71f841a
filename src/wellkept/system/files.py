"""Writing a file so that no reader, and no crash, ever meets half of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def write_whole(file: Path, data: bytes, *, mode: int = 0o666) -> None:
    """Replace a file in one step, unless it says this already."""
    if not (
        file.is_file() and not file.is_symlink() and file.stat().st_size == len(data) and file.read_bytes() == data
    ):
        with _draft(file, data, mode, durable=False) as draft:
            draft.replace(file)


def create_once(file: Path, data: bytes, *, mode: int = 0o666) -> None:
    """Write a file unless it is there, so that processes that start together agree on what it says."""
    if not file.exists():
        with _draft(file, data, mode, durable=True) as draft, suppress(FileExistsError):
            file.hardlink_to(draft)


def remove_drafts(folder: Path) -> None:
    """What writers that were killed have left. No other may be at work in the folder."""
    for draft in folder.glob(f".{'[0-9a-f]' * 16}.tmp"):
        draft.unlink()


@contextmanager
def _draft(file: Path, data: bytes, mode: int, *, durable: bool) -> Iterator[Path]:
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as opened:
            opened.write(data)
            if durable:
                opened.flush()
                os.fsync(opened.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)
