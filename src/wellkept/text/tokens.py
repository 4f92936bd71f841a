"""How many tokens a model would make of a text, estimated on the high side, since each model has its own tokenizer."""

import re

_WORD = re.compile(
    r"""\ ?(?<![A-Za-z0-9])
    (?![A-Za-z]{0,16}?[bcdfgjklmnpqrtvwxz]{4})  # A run of consonants such as no language has.
    ([A-Z]?[a-z]{1,20}|[A-Z])(?![A-Za-z0-9])""",
    re.VERBOSE,
)
_ENGLISH = re.compile(r"\b(?:[Tt]he|and|[Yy]our?|[Ii]t|[Tt]hat|[Tt]his|with|are|have|I)\b")
_LETTERS_A_TOKEN = {"english": 6, "other": 3}
# Cyrillic; punctuation; Devanagari and Thai; Japanese, Chinese and Korean.
_COMMON = re.compile("[\u0400-\u045f\u2010-\u2027\u0900-\u097f\u0e00-\u0e7f\u3000-\u30ff\u4e00-\u9fff\uac00-\ud7a3]")


def count(text: str) -> int:
    """Return the estimate for a line, or for a few. It is never below a quarter of the characters."""
    letters = _LETTERS_A_TOKEN["english" if _ENGLISH.search(text) else "other"]
    words = sum(-(-len(it) // letters) for it in _WORD.findall(text))
    # At worst a tokenizer makes a token of each byte. Of a common script's letter it makes at least one fewer.
    rest = _WORD.sub("", text)
    return max(words + len(rest.encode()) - len(_COMMON.findall(rest)), -(-len(text) // 4))
