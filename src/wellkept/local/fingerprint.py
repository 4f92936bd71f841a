"""Fingerprints of a cited file, and whether the file still holds what a note says of it. They are only hashes."""

import hashlib
import zlib
from array import array
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, islice
from pathlib import Path
from typing import NamedTuple

from wellkept.model.policy import MAX_FILE
from wellkept.text import source
from wellkept.text.symbols import Symbols

MAX_SOURCE = 1024 * 1024
"""Bytes of a file that is read as code. Any change to a larger one counts."""
MAX_NAMED = 100
"""A note that names more symbols and values than this is about the whole file."""


class Detail(NamedTuple):
    """The part of a fingerprint that tells a change which bears on a note from one which does not."""

    stamp: str = ""
    """Which statement of the note it was taken for."""
    exact: str = ""
    """The file's lines in their order. While they are the same, the file need not be read as code."""
    code: str = ""
    """The file, or its cited lines, without comments and layout."""
    named: str = ""
    """The code of each symbol and value that the note names, with colons between."""

    @classmethod
    def parse(cls, text: str) -> "Detail":
        return cls(*text.split("/")[: len(cls._fields)])

    def __str__(self) -> str:
        return "/".join(self).rstrip("/")


class Fingerprint(NamedTuple):
    digest: str
    """Of a whole file's lines in any order, or of cited lines wherever they are. Every version takes it alike."""
    detail: Detail = Detail()


class CitedFile:
    """A file, read once for all the notes that cite it."""

    def __init__(self, file: Path) -> None:
        self._name, self.size = file.name, file.stat().st_size
        data = file.read_bytes() if self.size <= MAX_FILE else b"%d" % self.size
        self._lines = [it.rstrip() for it in data.removeprefix(b"\xef\xbb\xbf").splitlines()]
        self._is_source = self.size <= MAX_SOURCE and b"\0" not in data
        self._syntax = source.syntax_of(file.name)

    @cached_property
    def digest(self) -> str:
        return _digest(sorted(filter(None, self._lines)))

    def is_as_in(self, known: Fingerprint, stamp: str) -> bool:
        """Whether neither the note nor what it cites has changed at all since a fingerprint. This is quick."""
        if known.detail.stamp != stamp:
            return False
        return known.detail.exact == self._exact or _find_block(self._lines, known.digest) is not None

    def compare(self, taken: Fingerprint, span: slice | None, note: str, stamp: str) -> tuple[Fingerprint | None, bool]:
        """Return the fingerprint of today, or None if the cited lines are gone, and whether the note still holds."""
        if span is None or self.size > MAX_FILE:
            return self._compare_whole(taken, note, stamp)
        if (at := _find_block(self._lines, taken.digest)) is not None:
            return self._of_lines(slice(at, at + int(taken.digest.partition(":")[0])), stamp), True
        if self._is_source and _find_block(self._code_lines, taken.detail.code) is not None:
            return taken._replace(detail=taken.detail._replace(stamp=stamp)), True
        return self._of_lines(span, stamp) if self._lines[span] else None, False

    def _compare_whole(self, taken: Fingerprint, note: str, stamp: str) -> tuple[Fingerprint, bool]:
        was = taken.detail
        if not self._is_source:
            return Fingerprint(self.digest, Detail(stamp, self._exact)), taken.digest == self.digest
        named = self._symbols.named_by(note)
        best = sorted(set(map(_short, named.best)))
        today = Detail(stamp, self._exact, self._code, ":".join(best) if len(best) <= MAX_NAMED else "")
        if was.code == today.code or not was.named:
            return Fingerprint(self.digest, today), was.code == today.code or taken.digest == self.digest
        holds = set(was.named.split(":")) <= set(map(_short, named.every))
        # What only a later change brought in must not join the baseline, or another branch would seem to have lost it.
        kept = today._replace(named=was.named) if holds and was.stamp == stamp else today
        return Fingerprint(self.digest, kept), holds

    def _of_lines(self, span: slice, stamp: str) -> Fingerprint:
        places = zip(self._statements, self._code_lines, strict=True) if self._is_source else ()
        code = [text for it, text in places if it.last_line >= span.start and it.first_line < span.stop]
        return Fingerprint(_block(self._lines[span]), Detail(stamp, code=_block(code) if code else ""))

    @cached_property
    def _exact(self) -> str:
        return _digest(self._lines)

    @cached_property
    def _code(self) -> str:
        return _digest([_encode(source.canonical(self._statements, self._syntax))])

    @cached_property
    def _code_lines(self) -> list[bytes]:
        return [_encode(source.without_separators(it.tokens)) for it in self._statements]

    @cached_property
    def _statements(self) -> list[source.Statement]:
        return source.statements(b"\n".join(self._lines).decode(errors="surrogateescape"), self._syntax)

    @cached_property
    def _symbols(self) -> Symbols:
        return Symbols(self._name, self._statements, self._syntax)


def stamp_of(note: str, stated_at: object) -> str:
    """Return a hash that changes when a note is reworded or reaffirmed, and not when it is pinned or moved."""
    return _short(f"{stated_at} {note}")


def _block(lines: Sequence[bytes]) -> str:
    return f"{len(lines)}:{sum(map(zlib.crc32, lines))}:{_digest(lines)}"


def _find_block(lines: list[bytes], block: str) -> int | None:
    """Return where in `lines` those with the digest `block` start, or None. A running sum finds them in one pass."""
    if block.count(":") != 2 or not all(map(str.isdigit, numbers := block.split(":")[:2])):
        return None
    count, total = map(int, numbers)
    sums = array("Q", accumulate(map(zlib.crc32, lines), initial=0))
    places = (at for at in range(len(sums) - count) if sums[at + count] - sums[at] == total)
    return next((at for at in islice(places, 20) if _block(lines[at : at + count]) == block), None)


def _digest(lines: Sequence[bytes]) -> str:
    return hashlib.sha256(b"\n".join(lines)).hexdigest()[:16]


def _short(text: str) -> str:
    return _digest([_encode(text)])[:8]


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
