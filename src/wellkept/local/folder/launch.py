"""Running a command beside its folder, which is kept in step until the command ends, however it ends."""

import os
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from wellkept.local.folder.checkout import MANIFEST
from wellkept.local.folder.folder import Folder
from wellkept.model.errors import Forbidden, Invalid, MemoryOff, Unauthenticated, Unavailable, WellkeptError
from wellkept.model.results import Outcome, Report
from wellkept.system import programs

POLL = 0.3
"""Seconds between looks at the folder and the store. Polling also works on network disks and in containers."""


def launch(folder: Folder, command: Sequence[str], environment: Mapping[str, str]) -> tuple[int, list[Outcome]]:
    """Run a command to its end, syncing meanwhile. Return its exit status, as a shell gives it, and what was filed."""
    filed: list[Outcome] = []
    try:
        child = _start(command, environment)
    except Invalid:
        shutil.rmtree(folder.root, ignore_errors=True)  # Nothing has run, so it holds only copies.
        raise
    with _forwarding_signals(child.send_signal):
        while not _has_ended(child):
            # If the store is away the files wait. The command has the terminal, so `finish` reports any error.
            with suppress(WellkeptError), folder.locked():
                filed += _keep_in_step(folder)
    return child.returncode if child.returncode >= 0 else 128 - child.returncode, filed


def finish(folder: Folder) -> Report:
    """Sync a last time and return the outcomes. The folder is deleted, unless it holds a file that is nowhere else."""
    with _forwarding_signals(lambda _: None), folder.locked():
        report = folder.sync()
    if not (folder.state.problems.keys() - {name for name, it in folder.state.files.items() if it.held}):
        shutil.rmtree(folder.root, ignore_errors=True)
    return report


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


def _keep_in_step(folder: Folder) -> tuple[Outcome, ...]:
    """Sync, and return the outcomes. If the run has lost access or memory is off, remove its unedited files."""
    try:
        return folder.sync(watching=True, retry=False).items
    except (Forbidden, Unauthenticated, MemoryOff):
        # A run that is shut out would never hear of an erasure, and deleting its space or its person shuts it out.
        folder.refresher().clear()
        return ()


def _has_ended(child: subprocess.Popen[bytes]) -> bool:
    """Wait up to `POLL` seconds for the command to end, and return whether it has."""
    with suppress(subprocess.TimeoutExpired):
        child.wait(POLL)
    return child.returncode is not None


@contextmanager
def _forwarding_signals(receiver: Callable[[int], None]) -> Iterator[None]:
    def forward(number: int, _: object) -> None:
        # A terminal sends Ctrl-C to the command itself, and many commands treat a second one as "stop at once".
        if number != signal.SIGINT or not _is_in_foreground():
            receiver(number)

    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    earlier = {number: signal.signal(number, forward) for number in numbers}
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
