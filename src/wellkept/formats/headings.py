"""Splitting a note at its headings. The parts, put together again, are the note."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from wellkept.guards.credentials import mask_credentials
from wellkept.model import paths
from wellkept.model.content import Draft, heading_of
from wellkept.model.errors import TooLarge
from wellkept.model.policy import MB, size_limit

if TYPE_CHECKING:
    from markdown_it.rules_block import StateBlock

MAX_SPLIT = 2 * MB
MAX_TOKENS = 100_000
"""A heading or a paragraph is three of the parser's tokens, which take far more memory than their text."""


@dataclass(frozen=True, slots=True)
class Heading:
    """A heading, and the byte offsets of its lines."""

    start: int
    end: int
    level: int
    title: str


def find(body: bytes) -> list[Heading]:
    """Return a text's headings, but not those in code, a quotation or a list. A text over `MAX_SPLIT` has none."""
    from markdown_it import MarkdownIt  # It is slow to import, and few imports split a note.

    if len(body) > MAX_SPLIT:
        return []
    starts = [0, *accumulate(map(len, body.splitlines(keepends=True)))]
    parser = MarkdownIt("commonmark").disable("inline")
    parser.block.ruler.before("code", "budget", _within_budget, {"alt": ["list"]})
    tokens = parser.parse(body.decode(errors="replace"))
    return [
        Heading(starts[it.map[0]], starts[it.map[1]], int(it.tag[1]), heading_of(f"# {' '.join(text.content.split())}"))
        for it, text in pairwise(tokens)
        if it.type == "heading_open" and it.level == 0 and it.map
    ]


def divide(draft: Draft, always: bool, max_size: str) -> list[Draft]:
    """Split a note at its highest headings, and at lower ones for as long as a part is over `max_size`.

    A note that fits stays whole unless `always`, and so does any outside `knowledge/`.
    The first part keeps the note's path, so that it takes the place of a copy that was imported whole.
    """
    path = paths.normalise(draft.path)
    if paths.section_of(paths.unquarantined(path)) != "knowledge" or (_fits(draft.body, max_size) and not always):
        return [draft]
    taken: Counter[str] = Counter()

    def parts(note: Draft, start: int, headings: list[Heading], always: bool) -> Iterator[Draft]:
        end = start + len(note.body)
        if (_fits(note.body, max_size) and not always) or not (cuts := _cuts(draft.body, start, headings)):
            yield note
            return
        folder = note.path.rpartition(".")[0]
        edges = [0, *cuts, len(headings)]
        offsets = [start, *(headings[it].start for it in cuts), end]
        for number, ((first, last), (begin, stop)) in enumerate(zip(pairwise(edges), pairwise(offsets), strict=True)):
            part = replace(note, body=draft.body[begin:stop])
            if number:
                title = headings[first].title
                # The parts below this one take its name too, in which no guard would know a key again.
                place = free_path(f"{folder}/{paths.slugify(mask_credentials(title))}", taken)
                part = replace(part, path=place, title=title or None, description=None, front_matter=None)
            yield from parts(part, begin, headings[first:last], False)

    return list(parts(replace(draft, path=path), 0, find(draft.body), always))


def free_path(stem: str, taken: Counter[str]) -> str:
    """Return `stem.md`, numbered if that is `taken` already, and add it to `taken`."""
    name = stem
    while taken[name]:
        taken[stem] += 1
        name = f"{stem}-{taken[stem]}"
    taken[name] = 1
    return f"{name}.md"


def _within_budget(state: "StateBlock", *_: object) -> bool:
    """Raise `TooLarge` past `MAX_TOKENS`. As a parser's rule, it runs before each block and matches nothing."""
    if len(state.tokens) > MAX_TOKENS:
        raise TooLarge("it has too many headings, paragraphs and list items to be split. Divide it into several files.")
    return False


def _cuts(body: bytes, start: int, headings: list[Heading]) -> list[int]:
    """Return the indexes of the highest-level headings, among those that have some text between `start` and them."""
    opening = 0
    while opening < len(headings) and not re.search(rb"\S", body[start : headings[opening].start]):
        start, opening = headings[opening].end, opening + 1
    level = min((it.level for it in headings[opening:]), default=0)
    return [number for number, it in enumerate(headings) if number >= opening and it.level == level]


def _fits(body: bytes, max_size: str) -> bool:
    limit, unit = size_limit(max_size)
    return len(body.decode(errors="replace") if unit == "characters" else body) <= limit
