"""Normalising text to what a reader sees, so that invisible and look-alike characters hide nothing from a guard."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from wellkept.guards.finding import Finding

_HIDDEN = "\0"
_BLANKS = frozenset([0x034F, 0x115F, 0x1160, 0x3164, 0xFFA0, *range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0)])
_QUOTES = dict.fromkeys("‘’", "'") | dict.fromkeys("“”„«»「」『』", '"')
_UNUSUAL = re.compile(r"[^\t\n\r -~]")


@dataclass(frozen=True, slots=True)
class Reading:
    """One way to read a text. `gaps` holds the offset in this reading of each character that was dropped."""

    text: str
    gaps: Sequence[int] = ()

    def locate(self, finding: Finding, shift: int = 0) -> Finding:
        """Translate a finding in this reading to the original, which begins at `shift`."""
        start = finding.start + bisect_right(self.gaps, finding.start)
        end = finding.end + bisect_right(self.gaps, finding.end - 1)
        return Finding(finding.rule, shift + start, shift + end)


def readings(text: str) -> Iterator[Reading]:
    """Yield the text with look-alike characters folded.

    If it has invisible characters, it comes twice: without them, then with spaces for them. One may split a word, or
    stand between two.
    """
    if _UNUSUAL.search(text):
        text = "".join(map(_fold, text))
    if _HIDDEN not in text:
        yield Reading(text)
        return
    gaps = [match.start() - dropped for dropped, match in enumerate(re.finditer(_HIDDEN, text))]
    yield Reading(text.replace(_HIDDEN, ""), gaps)
    yield Reading(text.replace(_HIDDEN, " "))


def lower(text: str) -> str:
    """Lower the case without moving any offset."""
    # İ alone lowers to two characters, and Σ alone lowers in two ways.
    return text.replace("İ", "i").lower().replace("ς", "σ")


@cache
def phrase(pattern: str) -> re.Pattern[str]:
    """Compile a pattern in which a space stands for any gap between words."""
    # The gap may be empty, since dropping an invisible separator joins two words.
    # Word edges are ASCII, since English set in Chinese text has no spaces around it.
    return re.compile(pattern.replace(" ", r"[\s*_-]*+").replace(r"\b", r"(?a:\b)"))


@lru_cache(maxsize=8192)
def _fold(char: str) -> str:
    """Return the one character that a reader would take this one for, or `_HIDDEN` if it is invisible."""
    if char in "\t\n\r":
        return char
    if ord(char) in _BLANKS or unicodedata.category(char) in ("Cc", "Cf", "Cs"):
        return _HIDDEN
    normal = unicodedata.normalize("NFKC", char)
    return _QUOTES.get(char, normal if len(normal) == 1 else char)
