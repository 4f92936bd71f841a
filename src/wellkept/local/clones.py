"""What this machine remembers of its repositories: the spaces that each has had, and which of them use a store."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from wellkept.local import project
from wellkept.model.errors import WellkeptError
from wellkept.system.files import write_atomically

_TRAIL_FILE = "wellkept-trail"
_KEPT = 8


@dataclass
class Trail:
    """A repository's spaces, oldest first, and digests of the stores in which nothing is left to do for the last."""

    spaces: list[str] = field(default_factory=list)
    settled: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Clone:
    """A repository, by the git directory that its worktrees share, as it uses a `space` in the store at `location`."""

    directory: Path
    space: str
    location: str

    @property
    def is_settled(self) -> bool:
        """Whether the repository has been seen with this space and this store before. It reads one small file."""
        trail = _trail(self.directory)
        return trail.spaces[-1:] == [self.space] and self._key in trail.settled

    @property
    def earlier(self) -> list[str]:
        """Return the other spaces that the repository has had, the latest first."""
        had = [*filter(None, [project.saved_name(self.directory)]), *_trail(self.directory).spaces]
        return [it for it in dict.fromkeys(reversed(had)) if it != self.space]

    def record(self, *, settled: bool) -> None:
        """Note that the repository has this space now. Where that cannot be written, it is looked at anew each time."""
        trail, space = _trail(self.directory), self.space
        stores = trail.settled if trail.spaces[-1:] == [space] else []
        trail = Trail([*(it for it in trail.spaces if it != space), space][-_KEPT:], stores[-_KEPT:])
        trail.settled += [self._key] if settled and self._key not in stores else []
        with suppress(OSError):
            if self._register:
                write_atomically(self._register / self._key, os.fsencode(self.directory), mode=0o600)
            write_atomically(self.directory / _TRAIL_FILE, msgspec.json.encode(trail))

    def other_user(self, is_the_space: Callable[[str], bool]) -> Path | None:
        """Return the folder of another repository that used a space of this machine's store last, and still has it."""
        for file in sorted(self._register.glob("[0-9a-f]*")) if self._register else ():
            with suppress(OSError, WellkeptError):
                other = Path(os.fsdecode(file.read_bytes()))
                # Git is asked last, since there may be hundreds.
                used_it = other != self.directory and any(map(is_the_space, _trail(other).spaces[-1:]))
                if used_it and is_the_space(project.for_repository(other).space):
                    return other.parent if other.name == ".git" else other
        return None

    @property
    def _register(self) -> Path | None:
        """The folder that lists the repositories which use the store, if that is a file of this machine."""
        return None if "://" in self.location else Path(self.location).parent / "repositories"

    @property
    def _key(self) -> str:
        """With the directory in it, a repository that was copied or renamed is listed again."""
        return hashlib.sha256(os.fsencode(f"{self.directory}\0{self.location}")).hexdigest()[:16]


def _trail(directory: Path) -> Trail:
    with suppress(OSError, msgspec.DecodeError, UnicodeError):
        return msgspec.json.decode((directory / _TRAIL_FILE).read_bytes(), type=Trail)
    return Trail()
