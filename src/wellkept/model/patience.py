"""A patience diff of lines, in time that grows as n log n. difflib's own search can grow as the cube."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import Match, SequenceMatcher

_ROUNDS = 3
"""A line that each side has once is the surest match, so only the last round pairs lines that repeat."""


class LineMatcher(SequenceMatcher[bytes]):
    """A `SequenceMatcher` that finds its matching blocks by patience diff."""

    def __init__(self, a: list[bytes], b: list[bytes]) -> None:
        super().__init__(None, [], [])
        self._a, self._b = a, b

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        for i, j, size in self._matching_runs(range(len(self._a)), range(len(self._b)), _ROUNDS):
            if blocks and (last := blocks[-1]).a + last.size == i and last.b + last.size == j:
                blocks[-1] = Match(last.a, last.b, last.size + size)
            elif size:
                blocks.append(Match(i, j, size))
        return [*blocks, Match(len(self._a), len(self._b), 0)]

    def _matching_runs(self, old: range, new: range, rounds: int) -> Iterator[tuple[int, int, int]]:
        """Yield the start on each side, and the length, of each run of lines that two ranges share."""
        if not (old and new):
            return
        head = self._common_prefix(old, new)
        tail = self._common_prefix(old[head:][::-1], new[head:][::-1])
        yield old.start, new.start, head
        old, new = old[head : len(old) - tail], new[head : len(new) - tail]
        if rounds and old and new:
            for i, j in _longest_increasing(self._pairs(old, new, repeats=rounds == 1)):
                yield from self._matching_runs(range(old.start, i), range(new.start, j), rounds - 1)
                yield i, j, 1
                old, new = range(i + 1, old.stop), range(j + 1, new.stop)
            yield from self._matching_runs(old, new, rounds - 1)
        yield old.stop, new.stop, tail

    def _common_prefix(self, old: range, new: range) -> int:
        differing = (n for n, (i, j) in enumerate(zip(old, new, strict=False)) if self._a[i] != self._b[j])
        return next(differing, min(len(old), len(new)))

    def _pairs(self, old: range, new: range, *, repeats: bool) -> list[tuple[int, int]]:
        """Pair the positions of equal lines, first with first. Without `repeats`, only of unique lines."""
        counts, places = Counter(self._a[old.start : old.stop]), defaultdict(list)
        for j in reversed(new):
            places[self._b[j]].append(j)
        wanted = {line: at for line, at in places.items() if repeats or len(at) == counts[line] == 1}
        return [(i, at.pop()) for i in old if (at := wanted.get(self._a[i]))]


def _longest_increasing(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Return the longest subsequence of pairs that is in order on both sides."""
    ends: list[int] = []
    piles = []
    for _, j in pairs:
        piles.append(pile := bisect_left(ends, j))
        ends[pile : pile + 1] = [j]
    chosen: list[tuple[int, int]] = []
    for pair, pile in zip(reversed(pairs), reversed(piles), strict=True):
        if pile == len(ends) - len(chosen) - 1:
            chosen.append(pair)
    return chosen[::-1]
