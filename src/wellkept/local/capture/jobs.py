"""What this machine keeps of each conversation that capture reads: where it is and how far it got, but no words."""

import json
import sys
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from wellkept.system.files import write_whole
from wellkept.system.home import home

T = TypeVar("T", "Job", "Progress")


class Progress(NamedTuple):
    cursor: int = 0
    failures: int = 0
    failure: str = ""


class Job(NamedTuple):
    """A client's transcript or, without one, the threads that a person has logged in a space."""

    store: str
    """A digest of the store's address, so that a later pass cannot take the words to another store."""
    caller: dict[str, Any]
    transcript: str = ""
    cwd: str = ""
    launcher: str = ""

    @property
    def name(self) -> str:
        return digest(self.transcript or json.dumps([self.store, self.caller, self.launcher], sort_keys=True))

    def file(self, kind: str) -> Path:
        return folder() / f"{self.name}.{kind}"

    def save(self) -> None:
        _write(self.file("job"), self)

    def progress(self) -> Progress:
        return _read(self.file("progress"), Progress) or Progress()

    def record(self, progress: Progress) -> None:
        _write(self.file("progress"), progress)

    def start(self, location: str = "", token: str = "") -> None:
        """Run a pass in a process that outlives this one. Without a `location`, the environment names the store."""
        import os
        import subprocess
        import threading

        nowhere = subprocess.DEVNULL
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "wellkept", "capture", "--job", self.name],
            stdin=subprocess.PIPE,  # Arguments are there for every user of the machine to see.
            stdout=nowhere,
            stderr=nowhere,
            cwd=home(),
            env=os.environ | {"WELLKEPT_HOME": home()},
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
        assert process.stdin
        with process.stdin as pipe:
            pipe.write(json.dumps([location, token]).encode())
        threading.Thread(target=process.wait, daemon=True).start()


def named(name: str) -> Job | None:
    return _read(folder() / f"{name}.job", Job)


def saved() -> Iterator[Job]:
    return filter(None, (named(file.stem) for file in sorted(folder().glob("*.job"))))


def folder() -> Path:
    return Path(home(), "capture")


def make_folder() -> None:
    for path in (Path(home()), folder()):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)


def consent_file() -> Path:
    """It is there only while the user has turned a model on."""
    return Path(home(), "capture.json")


def digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:32]


def _read(file: Path, kind: type[T]) -> T | None:
    """A file that is missing or damaged starts afresh. What was filed before is not filed again."""
    try:
        return kind(**json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _write(file: Path, value: Job | Progress) -> None:
    make_folder()
    write_whole(file, json.dumps(value._asdict()).encode(), mode=0o600)
    file.touch()  # Its age decides when it is removed.
