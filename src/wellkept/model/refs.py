"""Refs tie a note to something outside: `file:src/billing/**`, `command:terraform apply*`, `table:sales.orders`."""

import re

from wellkept.model import commands
from wellkept.model.globs import Glob

MAX_REF = 500

UNKNOWN, PRESENT, GONE = "", "there", "gone"
"""In place of a fingerprint: none was taken, a folder or a pattern matches something, or nothing is there."""
FINGERPRINT = r"^(|there|gone|([0-9]{1,9}:[0-9]{1,19}:)?[0-9a-f]{16})$"
DETAIL = r"^[0-9a-f:/]{0,1000}$"

_LINES = re.compile(r"(?:#[Ll]|:[Ll]?)(\d{1,9})(?:-[Ll]?(\d{1,9}))?\Z")


def covers(pattern: str, ref: str) -> bool:
    """Whether the ref `pattern` is about `ref`. A `file:` pattern may be a folder or a glob, and may cite lines.

    A `command:` pattern covers each command line that runs what it names.
    """
    if pattern.startswith("command:") and ref.startswith("command:") and pattern != ref:
        return commands.matches(pattern.removeprefix("command:"), ref.removeprefix("command:"))
    if pattern == ref or not (pattern.startswith("file:") and ref.startswith("file:")):
        return pattern == ref
    return glob_of(pattern).covers(_segments(ref))


def with_kind(ref: str) -> str:
    """Return a ref to look for, in which a bare path stands for a file."""
    return ref if ":" in ref else f"file:{ref}"


def is_aimless(ref: str) -> bool:
    """Whether a ref is a `command:` that names no command, and so would cover all of them or none."""
    return ref.startswith("command:") and not commands.names_a_command(ref.removeprefix("command:"))


def glob_of(ref: str) -> Glob:
    return Glob(_segments(ref))


def file_of(ref: str) -> str:
    """Return the path or the pattern of a `file:` ref, from the repository's root."""
    return "/".join(_segments(ref))


def moved(ref: str, old: str, new: str) -> str:
    """Return what a `file:` ref becomes when the file or folder `old`, with which its path starts, is renamed."""
    lines = _LINES.search(ref.removeprefix("file:"))
    return f"file:{new}{file_of(ref).removeprefix(old)}{lines[0] if lines else ''}"


def cited_lines(ref: str) -> slice | None:
    """Return the slice of a file's lines that a ref such as `file:a.py#L3-L9` cites, or None if it cites none."""
    if not (found := _LINES.search(ref.removeprefix("file:"))):
        return None
    first, last = sorted([int(found[1]), int(found[2] or found[1])])
    return slice(max(first - 1, 0), last)


def mention_pattern(ref: str) -> tuple[str, str] | None:
    """Return a table's or file's last name and a regex for its mentions, or None for other or very long refs."""
    kind, _, rest = ref.partition(":")
    if len(ref) > MAX_REF or len(re.findall(r"[./]", rest)) > 40:
        return None
    if kind == "table" and all(parts := [part.strip('"`[] ') for part in rest.split(".")]):
        dot, any_schema = r'["`\]]?\.["`\[]?', r'(?:\w+["`\]]?\.["`\[]?)?'
        start = r'(?i)(?<![\w./-])(?<!\.["`\[])'
        return parts[-1], rf"{start}{_endings(parts, dot, any_schema)}(?![\w-])"
    if kind == "file" and (parts := _segments(ref)):
        return parts[-1], r"(?<![\w./\\-])" + _endings(parts, r"[/\\]", r"(?:\./)?") + r"(?![\w-]|\.\w)"
    return None


def _endings(parts: list[str], separator: str, before_all: str) -> str:
    """Return a regex for the last part, optionally preceded by more and more of the parts before it."""
    pattern = before_all
    for part in parts[:-1]:
        pattern = f"(?:{pattern}{re.escape(part)}{separator})?"
    return pattern + re.escape(parts[-1])


def _segments(ref: str) -> list[str]:
    """Return the names in a ref's path, which may be written with backslashes, as on Windows."""
    return [part for part in re.split(r"[/\\]", _LINES.sub("", ref.removeprefix("file:"))) if part not in ("", ".")]
