"""Splitting text into sentences. The keyword index depends on where they end, so a change needs a migration."""

import re

_BOUNDARY = re.compile(r"(?<=[.!?])[^\S\n]+|(?<=[。！？])|\n")


def sentences(text: str) -> list[str]:
    """Return a text's sentences, each with its closing mark. A line's end closes one too, and its indent is kept."""
    return [it.rstrip() for it in _BOUNDARY.split(text) if it.strip()]


def clauses(text: str) -> list[str]:
    """Return the sentences, each split further at its semicolons."""
    return sentences(text.replace("; ", ";\n"))
