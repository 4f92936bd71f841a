"""Comparing versions of a text: what they share, how they differ, and how two edits of one combine."""

from collections.abc import Iterator
from dataclasses import fields, replace
from itertools import pairwise
from typing import Any

from wellkept.model.content import Content
from wellkept.model.patience import LineMatcher

CONTEXT_LINES = 3

Edit = tuple[int, int, tuple[bytes, ...]]
"""Lines `start` to `end` of the base, and what replaces them."""


def common_ends(old: bytes, new: bytes) -> tuple[int, int]:
    """Return how many bytes two texts share at the start, and how many more at the end."""
    head = _shared_start(old, new)
    return head, _shared_start(old[head:][::-1], new[head:][::-1])


def diff(before: Content | None, after: Content) -> str:
    """Return a unified diff of the bodies, after a hunk for each other field that changed."""
    old = before if before and not before.deleted else Content(after.path, after.title)
    lines = [] if after.deleted else list(_field_changes(old, after))
    if old.text is not None and after.text is not None:
        lines += _hunks(old.body, after.body)
        start = old.body.rfind(b"\n", 0, _shared_start(old.body, after.body)) + 1
        if old.body != after.body and old.body[start:].splitlines() == after.body[start:].splitlines():
            lines.append("@@ only line ends differ @@")
    elif old.body != after.body:
        lines.append(f"@@ binary: {len(old.body)} bytes, then {len(after.body)} @@")
    return "".join(f"{line}\n" for line in lines)


def field_diff(name: str, old: str, new: str) -> str:
    """Return a diff of two values of a field under its name, or "" if they are equal."""
    lines = [it for it in _hunks(old.encode(), new.encode()) if not it.startswith("@@")]
    return "".join(f"{line}\n" for line in [f"@@ {name} @@", *lines]) if lines else ""


def merge(base: Content | None, ours: Content | None, theirs: Content) -> Content | None:
    """Return `ours` with the change from `base` to `theirs` applied, or None if the two changes clash."""
    merged, clean = merge_anyway(base, ours, theirs)
    return merged if clean else None


def merge_anyway(base: Content | None, ours: Content | None, theirs: Content) -> tuple[Content, bool]:
    """Return a merge in which `theirs` wins wherever the two changes clash, and whether they clash nowhere."""
    base, ours = (content if content and not content.deleted else None for content in (base, ours))
    if ours in (base, theirs) or (ours is None and theirs.deleted):
        return theirs, True
    if base is None or ours is None or theirs.deleted:
        return theirs, False
    merged: dict[str, Any] = {}
    clean = True
    for name in (field.name for field in fields(Content)):
        old, mine, other = (getattr(content, name) for content in (base, ours, theirs))
        if other in (old, mine):
            continue
        by_line = name == "body" and mine != old and base.text is not None
        merged[name], fits = _merge_lines(old, mine, other) if by_line else (other, mine == old)
        clean &= fits
    return replace(ours, **merged), clean


def merge_text(base: str, ours: str, theirs: str) -> str:
    """Return a three-way merge of texts, in which `theirs` wins where both sides edit one place."""
    return _merge_lines(base.encode(), ours.encode(), theirs.encode())[0].decode()


def _merge_lines(base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, bool]:
    """Return a three-way merge of lines, and whether it is clean. Where both change a line, `theirs` wins."""
    # Every text gets a last line end, so that adding a line after the last is not also an edit of the last.
    lines, mine, other = ((text + b"\n").splitlines(keepends=True) for text in (base, ours, theirs))
    losing, winning = _edits(lines, mine), _edits(lines, other)
    if not (clean := not any(_overlap(*pair) for pair in pairwise(sorted(losing | winning)))):
        losing = {line for edit in losing - winning for line in _by_line(edit)}
    edits = list[Edit]()
    for edit in sorted(losing | winning, key=lambda it: (it[:2], it in winning)):
        both_insert = edits and edit[0] == edit[1] == edits[-1][0]
        if edits and _overlap(edits[-1], edit) and not both_insert:
            edits[-1] = edit if edit in winning else edits[-1]
        else:
            edits.append(edit)
    merged, done = list[bytes](), 0
    for start, end, replacement in edits:
        merged += [*lines[done:start], *replacement]
        done = end
    return b"".join(merged + lines[done:]).removesuffix(b"\n"), clean


def _shared_start(a: bytes, b: bytes) -> int:
    low, high = 0, min(len(a), len(b))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if a[low:middle] == b[low:middle] else (low, middle - 1)
    return low


def _field_changes(old: Content, new: Content) -> Iterator[str]:
    for name in ("path", "title", "description", "kind", "refs", "pinned", "expires", "front_matter", "metadata"):
        if getattr(old, name) != getattr(new, name):
            yield f"@@ {name} @@"
            for sign, value in (("-", getattr(old, name)), ("+", getattr(new, name))):
                shown = value if isinstance(value, tuple) else str("" if value is None else value).splitlines()
                yield from (sign + line for line in shown)


def _hunks(old: bytes, new: bytes) -> Iterator[str]:
    # Matching lines is the costly part, so the shared start is skipped: an append to a long note stays cheap.
    start = common_ends(old, new)[0]
    for _ in range(CONTEXT_LINES + 1):
        start = max(old.rfind(b"\n", 0, start), 0)
    start = start + 1 if start else 0
    skipped = old.count(b"\n", 0, start)
    a, b = old[start:].splitlines(keepends=True), new[start:].splitlines(keepends=True)
    for group in LineMatcher(a, b).get_grouped_opcodes(CONTEXT_LINES):
        (_, i, _, j, _), (_, _, i_end, _, j_end) = group[0], group[-1]
        yield f"@@ -{_line_range(skipped + i, i_end - i)} +{_line_range(skipped + j, j_end - j)} @@"
        for tag, i, i_end, j, j_end in group:
            for sign, lines in [(" ", a[i:i_end])] if tag == "equal" else [("-", a[i:i_end]), ("+", b[j:j_end])]:
                yield from (sign + line.decode().rstrip("\r\n") for line in lines)


def _line_range(lines_before: int, size: int) -> str:
    return f"{lines_before + 1},{size}" if size else f"{lines_before},0"


def _overlap(first: Edit, second: Edit) -> bool:
    return second[0] < first[1] or second[:2] == first[:2]


def _by_line(edit: Edit) -> Iterator[Edit]:
    """Yield an edit as one for each line that it replaces, so that a clash costs only the lines that it is about."""
    start, end, replacement = edit
    yield from ((at, at + 1, replacement[at - start : at - start + 1]) for at in range(start, end))
    if rest := replacement[end - start :]:
        yield end, end, rest


def _edits(base: list[bytes], new: list[bytes]) -> set[Edit]:
    opcodes = LineMatcher(base, new).get_opcodes()
    return {(i, i_end, tuple(new[j:j_end])) for tag, i, i_end, j, j_end in opcodes if tag != "equal"}
