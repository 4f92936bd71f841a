"""Refs tie a note to something outside: `file:src/billing/**`, `table:sales.orders`, `url:…`."""

import re
from fnmatch import fnmatchcase

_LINES = re.compile(r"(#L|:)\d+(-L?\d+)?\Z")


def covers(pattern: str, ref: str) -> bool:
    """Whether a note's ref is about `ref`. A `file:` ref may be a folder or a glob, and may cite lines."""
    if pattern == ref or not (pattern.startswith("file:") and ref.startswith("file:")):
        return pattern == ref
    parts, names = (_segments(text) for text in (pattern, ref))
    if len(parts) == 1 and "*" in parts[0]:
        parts = ["**", *parts]
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {i + 1 for i in reached if i < len(names) and (names[i] == part or fnmatchcase(names[i], part))}
        if not reached:
            return False
    return True


def _segments(ref: str) -> list[str]:
    return [part for part in _LINES.sub("", ref.removeprefix("file:")).split("/") if part not in ("", ".")]
