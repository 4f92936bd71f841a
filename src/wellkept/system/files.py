"""Atomic writes: no reader, and no crash, ever meets half of a file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def write_atomically(file: Path, data: bytes, *, mode: int = 0o666) -> None:
    """Create or replace a file atomically, with its folders. One that holds `data` already is left alone."""
    if file.is_file() and not file.is_symlink() and file.stat().st_size == len(data) and file.read_bytes() == data:
        return
    with _temporary_beside(file, data, mode, durable=False) as temporary:
        temporary.replace(file)


def create_once(file: Path, data: bytes, *, mode: int = 0o666) -> None:
    """Create a file atomically unless it exists, so that processes that start together agree on what it holds."""
    if not file.exists():
        with _temporary_beside(file, data, mode, durable=True) as temporary, suppress(FileExistsError):
            file.hardlink_to(temporary)


def remove_temporaries(folder: Path) -> None:
    """Delete the temporary files that killed writers left in a folder. No writer may be at work there."""
    for temporary in folder.glob(f".{'[0-9a-f]' * 16}.tmp"):
        temporary.unlink()


@contextmanager
def _temporary_beside(file: Path, data: bytes, mode: int, *, durable: bool) -> Iterator[Path]:
    file.parent.mkdir(parents=True, exist_ok=True)
    temporary = file.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as opened:
            opened.write(data)
            if durable:
                opened.flush()
                os.fsync(opened.fileno())
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)
