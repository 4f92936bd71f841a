"""Comparing notes with the files that they cite, which are on this machine, whichever one the store is on."""

import hashlib
import os
import zlib
from array import array
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import accumulate, islice
from pathlib import Path

from wellkept import repository
from wellkept.handle import Handle
from wellkept.memory import staleness
from wellkept.memory.staleness import Citation
from wellkept.model.errors import WellkeptError
from wellkept.model.policy import MAX_FILE
from wellkept.model.refs import GONE, THERE, UNKNOWN, cited_lines, file_of
from wellkept.model.results import Checked, Stale, Written
from wellkept.model.times import now

MOST_IN_PASSING = 200


def check(memory: Handle, folder: Path, *, mark: bool) -> Checked:
    asked = memory._call(staleness.citing)
    seen = _compare(folder, asked.citations)
    run = _record(memory, seen) if mark and asked.may_mark else None
    notes = {it.id: vars(replace(it, stale=True)) for it in asked.notes}
    differing = [it for it in seen.values() if it.found]
    items = [
        Stale(**notes[it.id], reason="vanished" if it.found == GONE else "changed", ref=it.ref) for it in differing
    ]
    items += [Stale(**vars(it), reason="expired", ref=None) for it in asked.notes if it.expires and it.expires <= now()]
    return Checked(items=tuple(items), citations=len(seen), run=run)


def check_in_passing(memory: Handle, folder: Path, *, only_new: bool = False) -> None:
    """The quick part of a check, which nobody asked for and so never fails. `only_new` marks nothing."""
    with suppress(WellkeptError, OSError):
        asked = memory._call(staleness.citing)
        plain = [it for it in asked.citations if not _is_pattern(it.ref) and (it.taken == UNKNOWN or not only_new)]
        if asked.may_mark and 0 < len(plain) <= MOST_IN_PASSING:
            seen = _compare(folder, plain).items()
            _record(memory, {old: new for old, new in seen if new.taken != UNKNOWN})


def take_fingerprints(memory: Handle, results: Iterable[object]) -> None:
    """After a write. The note is kept whatever happens here, and the next check makes up for a failure."""
    written = [
        it
        for it in results
        if isinstance(it, Written)
        and it.status in ("live", "pending", "unchanged")
        and it.change in ("create", "edit", None)
        and any(ref.startswith("file:") for ref in it.refs)
    ]
    if written:
        with suppress(WellkeptError, OSError):
            known = memory._call(staleness.citations, [(it.id, it.revision) for it in written])
            tree = _Tree(Path.cwd(), known)
            # A file that is missing here may only mean that the writer is in another folder.
            seen = [new for it in known if not _is_pattern(it.ref) and (new := tree.compare(it)).found != GONE]
            taken = [replace(it, taken=it.found or it.taken, found=None) for it in seen]
            if news := list(set(taken) - set(known)):
                memory._call(staleness.record_citations, news)


def _compare(folder: Path, citations: Sequence[Citation]) -> dict[Citation, Citation]:
    tree = _Tree(folder, citations)
    seen = {it: tree.compare(it) for it in citations}
    # A note's patterns are alternatives, as in *.ts and *.tsx, so one match is enough.
    matched = {it.id for it in seen.values() if _is_pattern(it.ref) and it.found != GONE}
    return {
        old: replace(new, found=None) if _is_pattern(old.ref) and old.id in matched else new
        for old, new in seen.items()
    }


def _record(memory: Handle, seen: dict[Citation, Citation]) -> str | None:
    """Where several files are cited and none is there, this is the wrong folder, and nobody else should hear of it."""
    if len({file_of(it.ref) for it in seen}) >= 3 and all(it.found == GONE for it in seen.values()):
        return None
    news = [new for old, new in seen.items() if new != old]
    return memory._call(staleness.record_citations, news) if news else None


class _Tree:
    def __init__(self, folder: Path, citations: Sequence[Citation]) -> None:
        self._root = repository.project_root(folder).resolve()
        places = {it.ref: place for it in citations if (place := self._place(it.ref))}
        # Even a hash of an ignored file, such as .env, must not leave the machine.
        private = repository.ignored(self._root, set(places.values()))
        self._files = {ref: self._root / place for ref, place in places.items() if place not in private}

    def _place(self, ref: str) -> str | None:
        """Where a ref leads once its links are followed, if that is in the working tree."""
        with suppress(OSError, ValueError, RuntimeError):
            place = (self._root / file_of(ref)).resolve().relative_to(self._root)
            return None if ".git" in place.parts else place.as_posix()
        return None

    def compare(self, citation: Citation) -> Citation:
        """With what is there now as `found`, if that differs. A first fingerprint is `taken`."""
        if (file := self._files.get(citation.ref)) is None:
            return citation
        try:
            current = self._fingerprint(file, citation.ref, citation.taken)
        except OSError:
            return citation
        if citation.taken == UNKNOWN and current != GONE:
            return replace(citation, taken=current, found=None)
        return replace(citation, found=None if current == citation.taken else current)

    def _fingerprint(self, file: Path, ref: str, taken: str) -> str:
        if not file.exists():
            return THERE if _is_pattern(ref) and self._matches(file_of(ref)) else GONE
        if not file.is_file():
            return THERE
        if (size := file.stat().st_size) > MAX_FILE:
            return _digest([b"%d" % size])
        lines = [it.rstrip() for it in file.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()]
        if (span := cited_lines(ref)) is None:
            return _digest(sorted(filter(None, lines)))
        if _holds(lines, taken):
            return taken
        return _of_block(lines[span]) if lines[span] else GONE

    def _matches(self, pattern: str) -> bool:
        """A pattern or a folder covers files that change all the time, so it only has to match something."""
        # Path.glob would go through a folder once for each way to reach it, and `**/*/**/*` has very many.
        parts = pattern.split("/") if "/" in pattern else ["**", pattern]
        waiting, seen = [(str(self._root), 0)], set()
        while waiting:
            folder, at = place = waiting.pop()
            if at == len(parts):
                return True
            if place not in seen:
                seen.add(place)
                with suppress(PermissionError), os.scandir(folder) as listing:
                    entries = [it for it in listing if it.name != ".git"]
                    if parts[at] == "**":
                        waiting += [(it.path, at) for it in entries if it.is_dir(follow_symlinks=False)]
                        waiting.append((folder, at + 1))
                    else:
                        named = [it for it in entries if it.name == parts[at] or fnmatchcase(it.name, parts[at])]
                        last = at + 1 == len(parts)
                        waiting += [(it.path, at + 1) for it in named if last or it.is_dir(follow_symlinks=False)]
        return False


def _is_pattern(ref: str) -> bool:
    return any(sign in ref for sign in "*?[")


def _of_block(lines: Sequence[bytes]) -> str:
    return f"{len(lines)}:{sum(map(zlib.crc32, lines))}:{_digest(lines)}"


def _holds(lines: list[bytes], block: str) -> bool:
    """Whether the cited lines are anywhere in the file. The running sum finds the place in one pass."""
    if block.count(":") != 2:
        return False
    count, total = map(int, block.split(":")[:2])
    sums = array("Q", accumulate(map(zlib.crc32, lines), initial=0))
    places = (at for at in range(len(sums) - count) if sums[at + count] - sums[at] == total)
    return any(_of_block(lines[at : at + count]) == block for at in islice(places, 20))


def _digest(lines: Sequence[bytes]) -> str:
    return hashlib.sha256(b"\n".join(lines)).hexdigest()[:16]
