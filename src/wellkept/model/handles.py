"""What a note is called where an agent reads it. A path made of a fact's first words repeats it, and outlives it."""

import re

from wellkept.model import paths

SHORT_ID = 8
"""How many characters of an id are enough to address a note."""

_SUFFIX = re.compile(r"-\d+\Z")
_OPENING = 3


def handle(id: str, path: str, title: str, first_title: str | None) -> str:
    """Return a note's path or, if that was made of words which its title has since lost, the start of its id.

    `first_title` is that of its first revision, or None if this is the first.
    """
    if first_title is None or not repeats(path, first_title):
        return path
    stem, words = paths.stem_of(path), paths.slugify(title, paths.MAX_SLUG)
    # A number at the end is either the fact's own, or was added to tell two paths apart.
    made_of = stem if f"{paths.slugify(first_title, paths.MAX_SLUG)}-".startswith(f"{stem}-") else _SUFFIX.sub("", stem)
    return path if f"{words}-".startswith(f"{made_of}-") else id[:SHORT_ID]


def repeats(path: str, text: str) -> bool:
    """Whether a path's name is a text's first words, or starts as the text does. A single word is only a name."""
    stem = paths.stem_of(path)
    if stem.isascii() and "-" not in stem:
        return False
    slug, words = paths.slugify(text), stem.split("-")
    opening = slug.split("-")[:_OPENING]
    return slug in (stem, _SUFFIX.sub("", stem)) or (len(words) >= _OPENING and words[: len(opening)] == opening)
