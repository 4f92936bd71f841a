"""Finding what has changed in a folder, by content: a file's time only saves reading it again."""

import os
import time
from collections.abc import Collection, Container
from dataclasses import dataclass
from pathlib import Path

from wellkept.local.folder import disk
from wellkept.local.folder.manifest import Manifest, fingerprint
from wellkept.model.errors import Invalid, WellkeptError

SETTLE = 0.2
"""Seconds after which a watched file is taken to be saved whole."""


@dataclass(frozen=True, slots=True)
class Scan:
    """How a folder differs from its manifest, by file name. `changed` has the digests of new and edited files."""

    present: dict[str, str | None]
    """Each readable file's digest, or None while it is being saved."""
    changed: dict[str, str]
    missing: list[str]
    unreadable: dict[str, WellkeptError]
    put_off: set[str]
    """The files in mid-change, which the next scan must look at again."""


class Scanner:
    """Scans a folder but for its `generated` files, and caches digests between scans."""

    def __init__(self, root: Path, generated: Container[str]) -> None:
        self._root = root
        self._generated = generated
        self._digests: dict[str, tuple[int, str]] = {}
        self._unsettled: set[str] = set()
        self._missing: set[str] = set()

    def scan(self, manifest: Manifest, *, watching: bool, only: Collection[str] | None = None) -> Scan:
        """Return how the folder, or `only` some files, differ from the manifest.

        While `watching`, a file in mid-change waits one scan.
        """
        present: dict[str, str | None] = {}
        unreadable: dict[str, WellkeptError] = {}
        files = manifest.files
        known = {name: files[name].digest for name in (files if only is None else only) if name in files}
        for name, status in disk.walk(self._root, files) if only is None else disk.look_at(self._root, only):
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
        is_vanishing = watching and not self._missing.issuperset(missing)
        self._missing = set(missing)
        self._unsettled = {*missing, *(name for name, digest in present.items() if digest is None)}
        put_off = set(self._unsettled)
        if is_vanishing:  # It may be half of a rename, of an editor's save, or of removing a whole section.
            put_off |= changed.keys()
            changed, missing = {name: digest for name, digest in changed.items() if name in known}, []
        return Scan(present, changed, missing, unreadable, put_off)

    def _digest(self, name: str, status: os.stat_result) -> str:
        name.encode()  # A name that is not text cannot be a path.
        stamp = disk.stamp(status)
        if (known := self._digests.get(name)) and known[0] == stamp:
            return known[1]
        digest = fingerprint(disk.read(self._root, name))
        if stamp is not None:
            self._digests[name] = (stamp, digest)
        return digest
