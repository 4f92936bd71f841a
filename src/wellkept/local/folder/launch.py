"""Running a command beside its folder, which is kept in step until the command ends, however it ends."""

import math
import os
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from wellkept.local.folder.checkout import MANIFEST
from wellkept.local.folder.folder import Folder
from wellkept.local.folder.mirror import Mirror
from wellkept.local.folder.patience import AFTER_SIGNAL, SILENCE, ImpatientBackend
from wellkept.memory.history.runs import end_run
from wellkept.model.errors import Forbidden, Invalid, MemoryOff, NotFound, Unauthenticated, Unavailable, WellkeptError
from wellkept.model.results import Outcome
from wellkept.system import programs

POLL = 0.3
"""Seconds between looks at the folder and the store."""
_MIRROR_REST = 200
"""How many times as long as a look at the repository's memory folder took it is until the next, if nothing happens."""


@dataclass
class Ending:
    """How a run ended: its command's exit status, as a shell gives it, what was filed, and what was not and why."""

    status: int = 0
    filed: list[Outcome] = field(default_factory=list)
    failure: str | None = None
    unfiled: list[str] = field(default_factory=list)


def launch(
    folder: Folder,
    store: ImpatientBackend,
    mirror: Mirror | None,
    command: Sequence[str],
    environment: Mapping[str, str],
) -> Ending:
    """Run a command to its end, syncing meanwhile, and `finish`. Raises only if the command does not start."""
    ending, ended, signalled_at = Ending(), threading.Event(), -math.inf

    def await_end() -> None:
        code = child.wait()
        ending.status = code if code >= 0 else 128 - code
        store.hurry()
        ended.set()
        if time.monotonic() < signalled_at + SILENCE:  # An earlier one only stopped some step of the command's.
            store.stop_soon()

    def on_signal(number: int) -> None:
        nonlocal signalled_at
        signalled_at = time.monotonic()
        if ended.is_set():
            store.stop_soon()
        # A terminal sends Ctrl-C to the command itself, and many commands treat a second one as "stop at once".
        elif number != signal.SIGINT or not _is_in_foreground():
            child.send_signal(number)

    with folder.watched():
        try:
            child = _start(command, environment)
        except Invalid:
            discard(folder.root)  # Nothing has run, so it holds only copies.
            raise
        with _handling_signals(on_signal):
            threading.Thread(target=await_end, daemon=True).start()
            _keep_in_step(folder, mirror, ended, ending.filed)
            ending.filed = [it for it in ending.filed if it.status != "refused"]  # They are tried once more.
            try:
                finish(folder, ending.filed)
            except WellkeptError as error:
                ending.failure = error.message
                with suppress(WellkeptError, OSError):  # The failure says why the folder cannot be read.
                    ending.unfiled = folder.unfiled()
            _sync_mirror(mirror)
    return ending


def finish(folder: Folder, filed: list[Outcome]) -> None:
    """File the last changes and end the run. The folder is deleted, unless it holds a file that is nowhere else."""
    with folder.locked(wait=AFTER_SIGNAL):
        try:
            folder.push(filed)
            # A proposal that was rejected counts as a problem, but its text is in the note's history.
            stored = {(name, it.digest) for name, it in folder.state.files.items() if it.held and it.digest}
            if keep := any((name, it.digest) not in stored for name, it in folder.state.problems.items()):
                folder.refresher().run()
        except WellkeptError:
            with suppress(WellkeptError):
                folder.client.call(end_run)
            raise
        with suppress(Unauthenticated):  # The run's token went with the one that asked for it.
            folder.client.call(end_run)
    if not keep:
        discard(folder.root)


def discard(root: Path) -> None:
    """Delete a run's folder. The manifest goes first, or a kill would leave what looks like deleted notes."""
    with suppress(OSError):
        (root / MANIFEST).unlink(missing_ok=True)
        shutil.rmtree(root, ignore_errors=True)


@contextmanager
def claimed(root: Path) -> Iterator[None]:
    """Hold the lock that shows that a run's folder is in use. Raises `Unavailable` if another process has it."""
    marker = root.with_suffix(".lock")
    try:
        root.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(marker, timeout=0).acquire()
    except OSError as error:
        raise Unavailable(f"{root} cannot be used: {error}. Check WELLKEPT_HOME.") from None
    try:
        with lock:
            yield
    finally:
        marker.unlink(missing_ok=True)


def abandoned(runs: Path) -> Iterator[Path]:
    """Yield the folders of runs that crashed or left files behind, each claimed until the next is asked for."""
    for manifest in sorted(runs.glob(f"*/{MANIFEST}")):
        with suppress(Unavailable), claimed(manifest.parent):
            yield manifest.parent


def _start(command: Sequence[str], environment: Mapping[str, str]) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(programs.command(command), env={**os.environ, **environment})
    except OSError as error:
        raise Invalid(f"{command[0]} cannot be started: {error.strerror}. Check that it is a program.") from None


def _keep_in_step(folder: Folder, mirror: Mirror | None, ended: threading.Event, filed: list[Outcome]) -> None:
    """Sync whenever there is something to, until the command has `ended`."""
    mirror_due = 0.0
    while not ended.wait(POLL):
        # If the store is away the files wait. The command has the terminal, so `finish` reports any error.
        with suppress(WellkeptError, OSError):
            if _look(folder, filed) or time.monotonic() > mirror_due:
                started = time.process_time()
                _sync_mirror(None if ended.is_set() else mirror)
                mirror_due = time.monotonic() + _MIRROR_REST * (time.process_time() - started)


def _look(folder: Folder, filed: list[Outcome]) -> bool:
    """Sync, if anything has happened. If the run has lost access or memory is off, remove its unedited files."""
    try:
        if folder.is_idle():
            return False
        with folder.locked(wait=0):
            folder.push(filed, watching=True, retry=False)
            folder.refresher().run()
    except (Forbidden, Unauthenticated, MemoryOff, NotFound):
        # A run that is shut out would never hear of an erasure, and deleting its space, person or user shuts it out.
        with folder.locked(wait=0):
            folder.refresher().clear()
    return True


def _sync_mirror(mirror: Mirror | None) -> None:
    with suppress(WellkeptError):  # As around any call: the next command catches up, and `sync` says what is wrong.
        if mirror:
            mirror.keep_in_step(wait=False)


@contextmanager
def _handling_signals(receiver: Callable[[int], None]) -> Iterator[None]:
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    earlier = {number: signal.signal(number, lambda it, _: receiver(it)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _is_in_foreground() -> bool:
    for stream in range(3):
        with suppress(OSError):
            return os.name != "posix" or os.tcgetpgrp(stream) == os.getpgrp()
    return False
