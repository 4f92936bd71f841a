"""Noticing which files of a folder have been touched, at next to no cost while none is.

Linux reports each change. A sweep of every file's status finds the rest: all changes on other systems, and those that
another machine makes on a network disk. The longer a sweep takes, the rarer it is.
"""

import ctypes
import os
import struct
import sys
import time
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path

from wellkept.local.folder import disk

REST = 10
"""How many times as long as a sweep took it is until the next."""
REST_WITH_REPORTS = 500

_CHANGES = 0xFC6  # From inotify(7): a file or the folder itself is written, changed, moved, made or deleted.
_IS_FOLDER = 0x4000_0000
_EVENT = struct.Struct("iIII")


class Watch:
    """Watches the files under `root` from now on. Scratch files count only if they are `known`."""

    def __init__(self, root: Path, known: Container[str]) -> None:
        self._root = root
        self._folders: dict[int, str] = {}
        self._stamps: dict[str, int | None] = {}
        self._sweep_at = 0.0
        self._reports = -1
        if sys.platform == "linux":
            self._system = ctypes.CDLL(None)
            self._reports = self._system.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self._sweep(known)

    def touched(self, known: Container[str], *, sweep: bool = False) -> set[str]:
        """Return the names of the files that may have changed since the last call. With `sweep`, none is missed."""
        reported = set(self._reported())
        if sweep or None in reported or time.monotonic() >= self._sweep_at:
            reported |= self._sweep(known)
        return {name for name in reported if name and disk.counts(name, known)}

    def close(self) -> None:
        if self._reports >= 0:
            os.close(self._reports)
            self._reports = -1

    def _reported(self) -> Iterator[str | None]:
        """Yield the name of each file that the system has reported, or None where a folder changed or it lost count."""
        with suppress(BlockingIOError):
            while self._reports >= 0:
                data, at = os.read(self._reports, 1 << 16), 0
                while at < len(data):
                    folder, mask, _, length = _EVENT.unpack_from(data, at)
                    at += _EVENT.size + length
                    if mask & _IS_FOLDER or not length:
                        yield None
                    elif folder in self._folders:
                        yield self._folders[folder] + os.fsdecode(data[at - length : at].rstrip(b"\0"))

    def _sweep(self, known: Container[str]) -> set[str]:
        """Return the files whose status differs from the last sweep's, or was then too fresh to tell by."""
        started, earlier, self._folders = time.thread_time(), self._stamps, {}
        self._sweep_at = 0  # If this one fails, the next call tries again.
        self._stamps = {name: disk.stamp(it) for name, it in disk.walk(self._root, known, self._listen)}
        differing = {name for name, stamp in self._stamps.items() if stamp is None or stamp != earlier.get(name)}
        rest = REST if self._reports < 0 else REST_WITH_REPORTS
        self._sweep_at = time.monotonic() + rest * (time.thread_time() - started)
        return differing | (earlier.keys() - self._stamps.keys())

    def _listen(self, folder: str) -> None:
        """Have the system report on a folder. If it has no room for one more, go by sweeps alone."""
        if self._reports >= 0:
            path = f"{self._root}/{folder}"
            if (number := self._system.inotify_add_watch(self._reports, os.fsencode(path), _CHANGES)) >= 0:
                self._folders[number] = folder
            elif Path(path).is_dir():
                self.close()
