"""How many tokens a model would make of a text, estimated on the high side, since each model has its own tokenizer."""

import re

_WORD = re.compile(r" ?(?<![A-Za-z0-9])([A-Z]?[a-z]{1,20}|[A-Z])(?![A-Za-z0-9])")
_PLAINLY_ENGLISH = re.compile(r"\b(?:the|and|you|to|of|is|it|that|for|with|my|I)\b")
_FAMILIAR = re.compile(r"[\u0400-\u045f]")
_CJK = re.compile(r"[\u3000-\u30ff\u4e00-\u9fff\uac00-\ud7a3\uff00-\uffef\u0900-\u097f\u0e00-\u0e7f\u2010-\u2027]")


def count(line: str) -> int:
    """Return the estimate for a line, or for a few. It is never below a quarter of the characters."""
    words = _WORD.findall(line)
    letters = 6 if _PLAINLY_ENGLISH.search(line) else 3
    rest = _WORD.sub("", line)
    # At worst, a tokenizer makes a token of each byte.
    others = len(rest.encode()) - len(_FAMILIAR.findall(rest)) - len(_CJK.findall(rest))
    return max(sum(-(-len(it) // letters) for it in words) + others, -(-len(line) // 4))
