"""Telling which messages of a history a thread has had already. Each message is a value that can be compared."""

import re
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher

from wellkept.model import paths
from wellkept.model.content import digest

NUMBERED = re.compile(r"turn-(\d{1,9})")
"""The name of a message that came with no id."""
_ENOUGH_ALIKE = 3
_BY_ID = "#"


def sent_before(kept: Sequence[Hashable], given: Sequence[Hashable]) -> dict[int, int]:
    """Return, by its place in `given`, the place in `kept` of each message that is one of those sent again.

    That is none unless the list is the thread's history, or a window on it. A "yes" among new turns is said anew.
    """
    kept, given = list(kept), list(given)
    overlap = _overlap(kept, given)
    if len(overlap) == len(kept):
        return overlap
    runs = SequenceMatcher(None, kept, given).get_matching_blocks()[:-1]
    matched = {new + step: old + step for old, new, size in runs for step in range(size)}
    # This is how a history looks in which a reply was made anew or a message was refused.
    end_to_end = matched.get(0) == 0 and len(kept) - 1 in matched.values()
    if overlap and not (end_to_end and len(matched) > len(overlap)):
        return overlap
    alike = max(len(matched), len(set(kept) & set(given)))
    mostly = alike >= max(min(_ENOUGH_ALIKE, len(kept)), min(len(kept), len(given)) / 2)
    first_reply_anew = matched.get(0) == 0 and len(kept) == 2 <= len(given)
    telling = (size >= _ENOUGH_ALIKE or (size > 1 and old in (0, len(kept) - size)) for old, _, size in runs)
    if not matched or not ((end_to_end and len(given) > len(matched)) or mostly or first_reply_anew or any(telling)):
        return {}
    # A summary at the head of a history was stored later than what follows it there.
    places = {it: at for at, it in enumerate(kept)}
    return {at: places[it] for at, it in enumerate(given[: max(matched)]) if it in places} | matched


def _overlap(kept: list[Hashable], given: list[Hashable]) -> dict[int, int]:
    """Match the longest end of `kept` that `given` starts with."""
    for start in range(max(len(kept) - len(given), 0), len(kept)):
        size = len(kept) - start
        if (kept[start], kept[-1]) == (given[0], given[size - 1]) and kept[start:] == given[:size]:
            return {at: start + at for at in range(size)}
    return {}


def mark(path: str | None, speaker: str, text_digest: str) -> str:
    """Return a short checksum by which a message is known once it is erased: of its id, or else of what it said."""
    if path and not NUMBERED.fullmatch(name := paths.stem_of(paths.fold(path))):
        return _BY_ID + digest(name.encode(errors="replace"))
    return digest(f"{speaker} {text_digest}".encode(errors="replace"))[:5]


def count_erased(last_erased: Sequence[str], first_kept: str | None, given: Sequence[str]) -> int:
    """Return how many messages at the start of `given` were erased for their age. All are given as marks.

    `last_erased` has the last two that were, and `first_kept` is the thread's oldest message now, if it has any.
    """
    before_kept = given[: _end_of(first_kept, given) - 1] if first_kept in given else given
    if not (end := _end_of(last_erased[-1], before_kept) or _end_of(last_erased[0], before_kept)):
        return 0
    if first_kept in given or given[end - 1].startswith(_BY_ID):
        return end
    is_history = end >= _ENOUGH_ALIKE or set(last_erased) <= set(given[:end]) or end == 1 < len(given)
    return end if is_history and first_kept is None else 0


def _end_of(wanted: str | None, marks: Sequence[str]) -> int:
    """Return the place just after the last occurrence of a mark, or 0."""
    return max((at for at, it in enumerate(marks, 1) if it == wanted), default=0)
