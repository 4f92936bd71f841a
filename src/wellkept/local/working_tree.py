"""A project's files as its refs see them: which may be read, what they hold now, and where the missing ones went."""

import math
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from itertools import takewhile
from pathlib import Path

from wellkept.local.fingerprint import MAX_SOURCE, CitedFile, Detail, Fingerprint, stamp_of
from wellkept.memory.upkeep.staleness import Citation
from wellkept.model.globs import is_pattern
from wellkept.model.refs import GONE, MAX_REF, PRESENT, UNKNOWN, cited_lines, file_of, glob_of, moved
from wellkept.system import git
from wellkept.system.renames import Renames

QUICK_BYTES = 500_000
"""How much changed code a quick check reads. The next one carries on."""
QUICK_SECONDS = 0.25
"""How long a quick check waits for git to find renames."""
MAX_NEW_FILES = 200
"""How many uncommitted files are compared with one that is missing."""


class _OutOfTime(Exception):
    """A quick check has read as much code as it may."""


class WorkingTree:
    """The files under a root. `texts` are those of the citing notes, by id. A `quick` one limits its work."""

    def __init__(
        self, root: Path, citations: Sequence[Citation], texts: Mapping[str, str], *, quick: bool = False
    ) -> None:
        self._root, self._texts = root.resolve(), texts
        places = {it.ref: place for it in citations if (place := self._resolve(file_of(it.ref)))}
        # Even a hash of an ignored file, such as .env, must not leave the machine.
        private = git.ignored(self._root, set(places.values()))
        self._files = {ref: self._root / place for ref, place in places.items() if place not in private}
        self._renames = Renames(self._root, QUICK_SECONDS if quick else None)
        self._read, self._digest_of = lru_cache(maxsize=1)(CitedFile), cache(self._new_digest)
        self._budget = QUICK_BYTES if quick else math.inf
        self._paid: set[Path] = set()

    def compare(self, citations: Sequence[Citation]) -> dict[Citation, Citation]:
        """Map each citation to one with today's fingerprint: `taken` if the note holds or had none, or else `found`.

        One whose file is unreadable, ignored by git or outside the working tree stays as it is.
        """
        seen = {it: it for it in citations}
        # A file is read once for all its notes, and the latest changes come first in case there is no time for all.
        for it in sorted((it for it in citations if it.ref in self._files), key=self._age):
            with suppress(OSError, _OutOfTime):
                seen[it] = _with_finding(it, *self._look_at(self._files[it.ref], it))
        return seen

    def with_rename(self, citation: Citation, known: str | None = None) -> Citation:
        """Return a compared citation, marked and with its `new_ref` if its file or folder has been renamed.

        Git is not asked if the file is missing and the new ref that is `known` from an earlier check is still good.
        """
        with suppress(OSError):
            if citation.ref in self._files:
                new_ref = known if known and citation.found == GONE and self._has(known) else self._new_ref(citation)
                if new_ref and len(new_ref) <= MAX_REF and new_ref.isprintable():
                    return replace(citation, found=GONE, found_detail="", new_ref=new_ref)
        return citation

    def is_current(self, citation: Citation) -> bool:
        """Whether a citation's file was compared since its note was last written or reaffirmed."""
        if not (detail := citation.found_detail or citation.detail):
            return citation.found is not None  # Either would have taken the mark off.
        return Detail.parse(detail).stamp == self._stamp(citation)

    def is_pattern(self, citation: Citation) -> bool:
        """Whether a citation is of a glob, and not of a file that has brackets in its path."""
        path = file_of(citation.ref)
        return is_pattern(path) and not _was_a_file(citation) and not os.path.lexists(self._root / path)

    def _has(self, ref: str) -> bool:
        """Whether there is anything that a ref covers. A pattern is checked for no more: its files change daily."""
        glob = glob_of(ref)
        waiting = [(str(self._root), glob.start)]
        while waiting:
            folder, state = waiting.pop()
            with suppress(PermissionError), os.scandir(folder) as entries:
                for entry in entries:
                    if entry.name != ".git" and (after := glob.advance(state, entry.name)):
                        if glob.is_match(after):
                            return True
                        if entry.is_dir(follow_symlinks=False):
                            waiting.append((entry.path, after))
        return False

    def _resolve(self, path: str) -> str | None:
        """Return the path from the root that a path's links lead to, or None if that is outside the working tree."""
        with suppress(OSError, ValueError, RuntimeError):
            place = (self._root / path).resolve().relative_to(self._root)
            return None if ".git" in place.parts else place.as_posix()
        return None

    def _age(self, citation: Citation) -> tuple[float, Path]:
        file = self._files[citation.ref]
        with suppress(OSError):
            return -file.stat().st_mtime, file
        return 0, file

    def _stamp(self, citation: Citation) -> str:
        return stamp_of(self._texts.get(citation.id, ""), citation.stated_at and citation.stated_at.timestamp())

    def _look_at(self, file: Path, citation: Citation) -> tuple[Fingerprint | None, bool]:
        """Return today's fingerprint, or None if nothing is there, and whether the note holds."""
        if not file.is_file():
            may_match = set("*?[") & set(citation.ref) and not _was_a_file(citation)
            there = file.exists() or (may_match and self._has(citation.ref))
            return Fingerprint(PRESENT) if there else None, citation.taken == PRESENT
        read, stamp = self._read(file), self._stamp(citation)
        taken = Fingerprint(citation.taken, Detail.parse(citation.detail))
        found = Fingerprint(citation.found or UNKNOWN, Detail.parse(citation.found_detail))
        if read.is_as_in(taken, stamp):
            return taken, True
        if ":" not in found.digest and read.is_as_in(found, stamp):
            return found, False
        if not self._can_afford(file, read.size):
            raise _OutOfTime
        return read.compare(taken, cited_lines(citation.ref), self._texts.get(citation.id, ""), stamp)

    def _can_afford(self, file: Path, size: int) -> bool:
        """Whether there is time to read a file as code. If so, that is taken from the budget."""
        if file not in self._paid and self._budget > 0:
            self._paid.add(file)
            self._budget -= size
        return file in self._paid

    def _new_ref(self, citation: Citation) -> str | None:
        parts = file_of(citation.ref).split("/")
        # The folders before the first wildcard, with brackets read first as part of a name and then as a class.
        plain = takewhile(lambda it: not set("*?") & set(it), parts), takewhile(lambda it: not is_pattern(it), parts)
        for old in filter(None, dict.fromkeys(map("/".join, plain))):
            if self._has_left(old) and (new := self._renames.follow(old) or self._same_file(old, citation)):
                return new_ref if self._has(new_ref := moved(citation.ref, old, new)) else None
        return None

    def _has_left(self, path: str) -> bool:
        place = self._root / path
        return not place.exists() or (place.is_dir() and self._renames.is_emptied(path))

    def _same_file(self, old: str, citation: Citation) -> str | None:
        """Return the one uncommitted file that has what a missing file had, or None."""
        if not _was_a_file(citation):
            return None
        alike = [it for it in self._new_files if Path(it).suffix == Path(old).suffix]
        alike.sort(key=lambda it: Path(it).name != Path(old).name)
        same = [it for it in alike[:MAX_NEW_FILES] if self._digest_of(self._root / it) == citation.taken]
        return same[0] if len(same) == 1 else None

    def _new_digest(self, file: Path) -> str | None:
        size = file.stat().st_size
        return CitedFile(file).digest if 0 < size <= MAX_SOURCE and self._can_afford(file, size) else None

    @cached_property
    def _new_files(self) -> list[str]:
        return [it for it in self._renames.new_files() if self._resolve(it) == it and (self._root / it).is_file()]


def likeliest_root(folder: Path, citations: Sequence[Citation]) -> Path:
    """Return the nearest of a folder and those above it that has the most cited files, for a project with no marks.

    It looks no higher than just below the user's home, or the top of the disk.
    """
    starts = {"/".join(takewhile(lambda it: not is_pattern(it), file_of(it.ref).split("/"))) for it in citations}
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (pathlib raises for a user with no home)
    above = takewhile(lambda it: not home.is_relative_to(it), folder.parents[:-1])
    return max([folder, *above], key=lambda root: sum(os.path.lexists(root / it) for it in starts if it))


def _with_finding(citation: Citation, today: Fingerprint | None, holds: bool) -> Citation:
    unmarked = replace(citation, found=None, found_detail="", new_ref=None)
    if today is None:
        return unmarked if citation.taken == GONE else replace(unmarked, found=GONE)
    if not holds and citation.taken != UNKNOWN:
        return replace(unmarked, found=today.digest, found_detail=str(today.detail))
    if citation.found and citation.taken != UNKNOWN:
        return unmarked  # Anyone may take a mark off, but under review not with a new baseline.
    return replace(unmarked, taken=today.digest, detail=str(today.detail))


def _was_a_file(citation: Citation) -> bool:
    return citation.taken not in (UNKNOWN, PRESENT, GONE)
