"""Turning text in any script into search terms. Neither database does this, so both answer alike."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

import Stemmer

MAX_TERM = 48
COMBINING = (
    r"\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e3a\u0e47-\u0e4e\u0eb1-\u0ecd"
    r"\u0f71-\u0fbc\u102b-\u103e\u17b4-\u17d3\u200c\u200d\u3099\u309a"
)
"""A character class of the accents, vowel signs and joiners that are part of a word, though `\\w` leaves them out."""

# Scripts that put no space between words: Thai, Lao, Myanmar, Khmer, kana and Hangul (for its particles), and Han.
_HAN = r"\u3005\u3400-\u9fff\U00020000-\U0003134f"
_UNSPACED = rf"\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30fa\u30fc\uac00-\ud7a3{_HAN}"
# \w leaves out the vowel signs of Indic scripts.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_WORD = r"(?P<word>{0}+(?:[-_.']{0}+)*(?:\+\+|#(?!\w))?)"
# Such wide ranges are slow to compile, so that is left until a text needs them.
_TOKEN = rf"(?P<unspaced>[{_UNSPACED}]+)|{_WORD.format(_LETTER)}|[\u2600-\u27bf\U0001f300-\U0001faff]"
_ASCII_TOKEN = _WORD.format("[a-zA-Z0-9]")
_IS_HAN = rf"[{_HAN}]"
# Accents and vowel points, which people often leave out when they type. Not the breve of й, a letter of its own.
_MARKS = re.compile(r"(?!(?<=[иИ])\u0306)[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u00ad\u200b-\u200d]")
# Normalising sorts each run of marks, in time that grows as its square. No script piles up this many.
_RUN_OF_MARKS = re.compile(r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f]){30}")
_CLITIC = re.compile(r"(?:n't|'(?:s|re|ve|ll|d|m))\Z", re.IGNORECASE)
_PART_BOUNDARY = re.compile(r"[-_.']|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_LANGUAGES = {"LATIN": "english", "CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi"}

_FUNCTION_WORDS = """a about after again all also am an and any are as at be because been before being between both but
by can could did do does doing during each for from had has have having he her here hers him his how i if in into is it
its just me more most my no nor not of on once only or other our ours over own she should so some such than that the
their theirs them then there these they this those through to too until us very was we were what when where which while
who whom whose why will with would you your yours"""


def terms(text: str) -> list[str]:
    """Return every term of a text, stemmed and in order. A name such as `setup.cfg` gives its parts, then itself."""
    plain = _normalise("NFC", _MARKS.sub("", _normalise("NFKD", text))).replace("’", "'")
    found: list[str] = []
    for token in re.finditer(_ASCII_TOKEN if plain.isascii() else _TOKEN, plain):
        if token["word"]:
            found += _word_terms(token["word"][: 4 * MAX_TERM])
        else:
            found += _bigrams(token[0])
    return found


def query_terms(query: str) -> list[str]:
    """Return the distinct terms of a query, without its function words unless it has no others."""
    found = list(dict.fromkeys(terms(query)))
    return [term for term in found if term not in FUNCTION_WORDS] or found


def _normalise(form: Literal["NFC", "NFKD"], text: str) -> str:
    return text if text.isascii() else unicodedata.normalize(form, _RUN_OF_MARKS.sub(r"\g<0> ", text))


@lru_cache(maxsize=1 << 15)
def _word_terms(word: str) -> tuple[str, ...]:
    word = _CLITIC.sub("", word) or word
    parts = [_stem(part.casefold()[:MAX_TERM]) for part in _PART_BOUNDARY.split(word) if part]
    whole = _stem(re.sub(r"[-_']", "", word).casefold()[:MAX_TERM])
    return (*parts, whole) if len(parts) > 1 else (whole,)


def _bigrams(run: str) -> Iterator[str]:
    """Yield each pair of neighbouring characters in place of words, and each Han character, which is often one."""
    for position, character in enumerate(run):
        if len(run) == 1 or re.match(_IS_HAN, character):
            yield character
        if position + 1 < len(run):
            yield run[position : position + 2]


def _stem(word: str) -> str:
    language = _LANGUAGES.get(unicodedata.name(word[0], "").partition(" ")[0])
    # A stemmer must not be shared between threads, and one with no cache of its own costs nothing to make.
    return (Stemmer.Stemmer(language, 0).stemWord(word) or word) if language else word


FUNCTION_WORDS = frozenset(map(_stem, _FUNCTION_WORDS.split()))
