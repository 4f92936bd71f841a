"""Finding what has changed in a folder, by content: a file's time only saves reading it again."""

import os
import time
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

from wellkept.local.folder import disk
from wellkept.local.folder.manifest import Manifest, fingerprint
from wellkept.model.errors import Invalid, WellkeptError

SETTLE = 0.2
"""Seconds after which a watched file is taken to be saved whole."""
_CLOCK_RESOLUTION = 2_000_000_000
"""Nanoseconds within which a file can change again without its time changing, on the coarsest file systems."""


@dataclass(frozen=True, slots=True)
class Scan:
    """How a folder differs from its manifest, by file name. `changed` has the digests of new and edited files."""

    present: dict[str, str | None]
    """Each readable file's digest, or None while it is being saved."""
    changed: dict[str, str]
    missing: list[str]
    unreadable: dict[str, WellkeptError]


class Scanner:
    """Scans a folder but for its `generated` files, and caches digests between scans."""

    def __init__(self, root: Path, generated: Container[str]) -> None:
        self._root = root
        self._generated = generated
        self._digests: dict[str, tuple[tuple[int, ...], str]] = {}
        self._unsettled: set[str] = set()

    def scan(self, manifest: Manifest, *, watching: bool) -> Scan:
        """Return how the folder differs from the manifest. While `watching`, a file in mid-change waits one scan."""
        present: dict[str, str | None] = {}
        unreadable: dict[str, WellkeptError] = {}
        known = {name: tracked.digest for name, tracked in manifest.files.items()}
        for name, status in disk.walk(self._root, known).items():
            try:
                if name not in self._generated:
                    fresh = watching and name not in self._unsettled and abs(time.time() - status.st_mtime) < SETTLE
                    present[name] = None if fresh else self._digest(name, status)
            except WellkeptError as error:
                unreadable[name] = error
            except FileNotFoundError:
                present[name] = None
            except (OSError, UnicodeError) as error:
                unreadable[name] = Invalid(f"it cannot be read: {error}. Check its name and its permissions.")
        changed = {name: digest for name, digest in present.items() if digest and digest != known.get(name)}
        missing = [name for name, digest in known.items() if digest and name not in present and name not in unreadable]
        is_vanishing = watching and not self._unsettled.issuperset(missing)
        self._unsettled = {*missing, *(name for name, digest in present.items() if digest is None)}
        if is_vanishing:  # It may be half of a rename, of an editor's save, or of removing a whole section.
            changed, missing = {name: digest for name, digest in changed.items() if name in known}, []
        return Scan(present, changed, missing, unreadable)

    def _digest(self, name: str, status: os.stat_result) -> str:
        name.encode()  # A name that is not text cannot be a path.
        stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if (known := self._digests.get(name)) and known[0] == stamp:
            return known[1]
        digest = fingerprint(disk.read(self._root, name))
        if time.time_ns() - status.st_ctime_ns > _CLOCK_RESOLUTION:
            self._digests[name] = (stamp, digest)
        return digest
