"""Fill a store through its own library once, and hand out copies to time."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchmarks.peers.cache import digest, kept
from benchmarks.peers.clients import Library
from benchmarks.peers.install import Package
from benchmarks.peers.rpc import Failure

BATCH = 100


def fill(package: Package, store: Path, notes: Sequence[str]) -> None:
    library = Library(package, store)
    with library.process:
        for at in range(0, len(notes), BATCH):
            batch = notes[at : at + BATCH]
            stored, _ = library.call("fill", texts=batch)
            if stored != len(batch):
                raise Failure(f"{package.name} stored {stored} of the {len(batch)} notes from number {at:,}")
        if package.name == "wellkept":
            library.call("index")


def filled(cache: Path, package: Package, notes: Sequence[str], *, reuse: bool) -> Path:
    shelf = cache / "stores" / f"{package.name}-{len(notes)}-{digest(notes)}"
    is_ours = package.name == "wellkept"
    store = kept(shelf, package.key, lambda folder: fill(package, folder, notes), any_key=reuse and is_ours)
    if store.name != package.key:
        fill(package, store, [])  # An older build's store may need migrating or indexing, which must not be timed.
    return store


@contextmanager
def scratch(cache: Path, original: Path | None = None) -> Iterator[Path]:
    """An empty folder, or a copy. It is under the cache because the temporary folder may be in memory."""
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=cache) as folder:
        if original:
            shutil.copytree(original, folder, dirs_exist_ok=True)
            os.sync()  # Or the first durable write would pay for the copy.
        yield Path(folder)
