"""Keep what is slow to make, under a name that changes with whatever it was made from."""

import hashlib
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

CACHE = user_cache_path("wellkept-benchmark")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def kept(shelf: Path, key: str, make: Callable[[Path], None], *, any_key: bool = False) -> Path:
    """The folder for `key`, made if need be. A shelf holds one finished folder, and another run waits for it."""
    shelf.mkdir(parents=True, exist_ok=True)
    folder, marker = shelf / key, shelf / "finished"
    with FileLock(shelf / "lock"):
        if marker.exists() and (any_key or marker.read_text() == key):
            return shelf / marker.read_text()
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        with phase(f"making {'/'.join(shelf.parts[-2:])}"):
            make(folder)
        marker.write_text(key)
        for older in shelf.iterdir():
            if older.is_dir() and older != folder:
                shutil.rmtree(older)
    return folder


def disk_bytes(folder: Path) -> int:
    return sum(path.lstat().st_blocks * 512 for path in folder.rglob("*"))


@contextmanager
def phase(name: str) -> Iterator[None]:
    started = time.perf_counter()
    print(f"{name} …", file=sys.stderr, flush=True)
    yield
    print(f"{name} took {time.perf_counter() - started:.0f} s", file=sys.stderr, flush=True)
