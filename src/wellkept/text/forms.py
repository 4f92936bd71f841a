"""Other forms of a term. The index stems each script in one language, so the others are matched when searching."""

from functools import lru_cache

import Stemmer

MIN_STEM = 3
MIN_CONTAINED = 5
_STEMMED_OFF = ("", "s", "e", "es")
"""What the English stemmer may have taken from a word of another language."""


def root(term: str) -> str:
    """Return the beginning that all of a term's forms share: its shortest stem in any language."""
    return min((stem for _, stem in _stems(term) if term.startswith(stem)), key=len, default=term)


def is_variant(other: str, term: str) -> bool:
    """Whether `other` completes `term`, is all of it but an ending, or has the same stem in some language."""
    if other.startswith(term) or (
        len(other) >= MIN_CONTAINED and term.startswith(other) and len(term) - len(other) < 4
    ):
        return True
    return not _stems(term).isdisjoint(_stems(other)) or any(stem == other for _, stem in _stems(term))


@lru_cache(maxsize=1 << 10)
def _stems(term: str) -> frozenset[tuple[str, str]]:
    """Return each Snowball language with the term's stem in it, unless that is too little of the term to mean much."""
    words = [term + ending for ending in _STEMMED_OFF]
    stems = ((name, it) for name in Stemmer.algorithms() for it in Stemmer.Stemmer(name, 0).stemWords(words))
    return frozenset((name, stem) for name, stem in stems if len(stem) >= max(MIN_STEM, len(term) // 2))
