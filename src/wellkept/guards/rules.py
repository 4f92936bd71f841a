"""A space's own keyword and pattern rules."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from wellkept.guards.finding import Finding
from wellkept.guards.readings import lower, readings
from wellkept.model.errors import Invalid

MAX_PROGRAM = 5000
"""The most RE2 instructions in a pattern. A search costs up to this times the text's length, while writers wait."""

# Scripts written without spaces, and Hangul, whose particles attach to the word.
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")


def find_rules(text: str, keywords: Sequence[str], patterns: Sequence[str]) -> list[Finding]:
    """Return the first match in `text` of each keyword and pattern, in order of position."""
    # One match settles the verdict, and RE2 bounds one search only: listing all matches can take quadratic time.
    if not keywords and not patterns:
        return []
    first: dict[str, Finding] = {}
    for reading in readings(text):
        for finding in (*_find_keywords(reading.text, keywords), *_find_patterns(reading.text, patterns)):
            first.setdefault(finding.rule, reading.locate(finding))
    # A pattern may be written for the very characters that a reading folds away.
    for finding in _find_patterns(text, [pattern for pattern in patterns if f"pattern:{pattern}" not in first]):
        first[finding.rule] = finding
    return sorted(first.values(), key=lambda finding: finding.start)


def check_pattern(pattern: str) -> None:
    """Raise `Invalid` unless `pattern` is RE2 syntax, is within `MAX_PROGRAM`, and needs some text to match."""
    if _compile(pattern).programsize > MAX_PROGRAM:
        raise Invalid(f"pattern `{pattern}` is too costly. Use + or smaller counts in {{}}, or split it into several.")
    if _compile(pattern).search("") is not None:
        raise Invalid(f"pattern `{pattern}` matches empty text. Make it require a character, as with + in place of *.")


def _find_keywords(text: str, keywords: Sequence[str]) -> Iterator[Finding]:
    lowered = lower(text)
    for keyword in keywords:
        words = lower(next(readings(keyword)).text).split()
        if not words:
            continue
        for match in re.finditer(r"\s++".join(map(re.escape, words)), lowered):
            if _is_word_break(lowered, match.start()) and _is_word_break(lowered, match.end()):
                yield Finding(f"keyword:{keyword}", *match.span())
                break


def _is_word_break(text: str, offset: int) -> bool:
    return offset in (0, len(text)) or not (_continues_word(text[offset - 1]) and _continues_word(text[offset]))


def _continues_word(char: str) -> bool:
    return unicodedata.category(char)[0] in "LMN" and not unicodedata.name(char, "").startswith(_UNSPACED)


def _find_patterns(text: str, patterns: Sequence[str]) -> Iterator[Finding]:
    for pattern in patterns:
        # RE2 reads UTF-8, which has no lone surrogates; each becomes one "?", so offsets hold.
        if match := _compile(pattern).search(text.encode(errors="replace").decode()):
            yield Finding(f"pattern:{pattern}", *match.span())


@lru_cache(maxsize=256)
def _compile(pattern: str) -> Any:
    import re2  # Slow to import, and most spaces have no patterns.

    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    try:
        return re2.compile(pattern, options)
    except UnicodeEncodeError:
        raise Invalid("pattern is not valid Unicode. Check the encoding of where it came from.") from None
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise Invalid(
            f"pattern `{pattern}` is not valid: {reason}. Use RE2 syntax, which has no look-around or back-references."
        ) from None
