"""Comparing notes with the files that they cite, which are on this machine, whichever one the store is on."""

import hashlib
import os
import zlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, chain, islice
from pathlib import Path

from wellkept.memory.core.client import BaseClient
from wellkept.memory.notes import sync
from wellkept.memory.upkeep import capture, staleness
from wellkept.memory.upkeep.staleness import Citation
from wellkept.model.errors import WellkeptError
from wellkept.model.globs import Glob, is_pattern
from wellkept.model.policy import MAX_FILE
from wellkept.model.refs import GONE, PRESENT, UNKNOWN, cited_lines, file_of, glob_of
from wellkept.model.results import Checked, Outcome, Stale, Written
from wellkept.model.times import now
from wellkept.system import git
from wellkept.system.roots import project_root

MAX_QUICK_CHECK = 200


def check(client: BaseClient, folder: Path, *, mark: bool) -> Checked:
    """Return the notes that expired or whose files in `folder`'s project changed. `mark` stores that, if permitted."""
    citing = client.call(staleness.notes_to_check)
    seen = _compare(folder, citing.citations)
    run = _record(client, seen) if mark and citing.may_mark else None
    notes = {it.id: vars(replace(it, stale=True)) for it in citing.notes}
    changed = [it for it in seen.values() if it.found]
    expired = [it for it in citing.notes if it.expires and it.expires <= now()]
    items = [Stale(**notes[it.id], reason="vanished" if it.found == GONE else "changed", ref=it.ref) for it in changed]
    items += [Stale(**vars(it), reason="expired", ref=None) for it in expired]
    return Checked(items=tuple(items), citations=len(seen), run=run)


def quick_check(client: BaseClient, folder: Path | None = None, *, only_new: bool = False) -> None:
    """Check and mark the cited files, but no patterns, if they are few and the caller may mark. It never fails.

    With `only_new`, it takes the fingerprints that are missing and marks nothing. The default `folder` is the current.
    """
    with suppress(WellkeptError, OSError):
        citing = client.call(staleness.notes_to_check)
        plain = [it for it in citing.citations if not is_pattern(it.ref) and (it.taken == UNKNOWN or not only_new)]
        if citing.may_mark and 0 < len(plain) <= MAX_QUICK_CHECK:
            seen = _compare(folder or Path.cwd(), plain).items()
            _record(client, {old: new for old, new in seen if new.taken != UNKNOWN})


def take_fingerprints(client: BaseClient, results: Iterable[object], folder: Path | None = None) -> None:
    """Record what the cited files hold now, for the revisions in these results. Patterns and missing files are skipped.

    A write replaces a note's fingerprints. A sync, which may only have moved the note, adds those that it lacks.
    """
    written = {revision: replaces for result in results for revision, replaces in _revisions_in(result)}
    if not written:
        return
    cited = client.call(staleness.citations, list(written))
    known = [it for it in cited if written[it.id, it.revision] or it.taken == UNKNOWN]
    tree = _WorkingTree(folder or Path.cwd(), known)
    # A file that is missing here may only mean that the writer is in another folder.
    seen = [new for it in known if not is_pattern(it.ref) and (new := tree.compare(it)).found != GONE]
    taken = [replace(it, taken=it.found or it.taken, found=None) for it in seen]
    if updates := list(set(taken) - set(known)):
        client.call(staleness.record_citations, updates)


def _revisions_in(result: object) -> Iterator[tuple[tuple[str, int], bool]]:
    """Yield the note's id and number of each new revision that may cite a file, and whether a write made it."""
    match result:
        case Written(status="live" | "pending" | "unchanged", change="create" | "edit" | None):
            if any(ref.startswith("file:") for ref in result.refs):
                yield (result.id, result.revision), True
        case capture.Filed(written=written):
            yield from chain.from_iterable(map(_revisions_in, written))
        case sync.Filed(outcome=Outcome(status="live" | "pending"), stamp=sync.Stamp(id, revision)):
            yield (id, revision), False
        case tuple((str(), list(files))):
            yield from chain.from_iterable(map(_revisions_in, files))


def _compare(folder: Path, citations: Sequence[Citation]) -> dict[Citation, Citation]:
    """Map each citation to what `_WorkingTree.compare` makes of it. Of a note's patterns, one match is enough."""
    tree = _WorkingTree(folder, citations)
    seen = {it: tree.compare(it) for it in citations}
    matched = {it.id for it in seen.values() if is_pattern(it.ref) and it.found != GONE}
    return seen | {it: replace(seen[it], found=None) for it in seen if is_pattern(it.ref) and it.id in matched}


def _record(client: BaseClient, seen: dict[Citation, Citation]) -> str | None:
    """Store the citations that changed, and return the run, or None. If 3 or more files are all gone, store nothing."""
    if len({file_of(it.ref) for it in seen}) >= 3 and all(it.found == GONE for it in seen.values()):
        return None  # This is the wrong folder.
    updates = [new for old, new in seen.items() if new != old]
    return client.call(staleness.record_citations, updates) if updates else None


class _WorkingTree:
    def __init__(self, folder: Path, citations: Sequence[Citation]) -> None:
        self._root = Path(project_root(folder)).resolve()
        places = {it.ref: place for it in citations if (place := self._resolve(it.ref))}
        # Even a hash of an ignored file, such as .env, must not leave the machine.
        private = git.ignored(self._root, set(places.values()))
        self._files = {ref: self._root / place for ref, place in places.items() if place not in private}

    def _resolve(self, ref: str) -> str | None:
        """Return the path from the root that a ref's links lead to, or None if that is outside the working tree."""
        with suppress(OSError, ValueError, RuntimeError):
            place = (self._root / file_of(ref)).resolve().relative_to(self._root)
            return None if ".git" in place.parts else place.as_posix()
        return None

    def compare(self, citation: Citation) -> Citation:
        """Return the citation with today's fingerprint as `found` if that differs, or as `taken` if it had none.

        One whose file is unreadable, ignored by git or outside the working tree is returned as it is.
        """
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
        """Return `GONE`, `PRESENT` or a digest, which ignores where cited lines are, and a whole file's line order."""
        if not file.exists():
            return PRESENT if is_pattern(ref) and self._has_match(glob_of(ref)) else GONE
        if not file.is_file():
            return PRESENT
        if (size := file.stat().st_size) > MAX_FILE:
            return _digest([b"%d" % size])
        lines = [it.rstrip() for it in file.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()]
        if (span := cited_lines(ref)) is None:
            return _digest(sorted(filter(None, lines)))
        if _contains_block(lines, taken):
            return taken
        return _block_fingerprint(lines[span]) if lines[span] else GONE

    def _has_match(self, glob: Glob) -> bool:
        """Whether anything matches. That is all that a pattern is checked for, since its files change all the time."""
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


def _block_fingerprint(lines: Sequence[bytes]) -> str:
    return f"{len(lines)}:{sum(map(zlib.crc32, lines))}:{_digest(lines)}"


def _contains_block(lines: list[bytes], block: str) -> bool:
    """Whether the lines with the fingerprint `block` are anywhere in `lines`. A running sum finds them in one pass."""
    if block.count(":") != 2:
        return False
    count, total = map(int, block.split(":")[:2])
    sums = array("Q", accumulate(map(zlib.crc32, lines), initial=0))
    places = (at for at in range(len(sums) - count) if sums[at + count] - sums[at] == total)
    return any(_block_fingerprint(lines[at : at + count]) == block for at in islice(places, 20))


def _digest(lines: Sequence[bytes]) -> str:
    return hashlib.sha256(b"\n".join(lines)).hexdigest()[:16]
