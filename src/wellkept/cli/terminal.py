"""Printing. A note's text stays text: it cannot move the cursor, set a colour or reorder a line."""

import io
import os
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

import click
import msgspec

from wellkept.text.counts import counted
from wellkept.text.invisible import revealed

_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STYLE = re.compile(r"\x1b\[[0-9;]*m")
_MIN_LAST_WIDTH = 20
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def prepare() -> None:
    """Set up the standard streams: a closed one acts as empty, and what the locale cannot show is escaped."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode, encoding="utf-8"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Windows would give a pipe or a file its old code page, which lacks most scripts. Agents read UTF-8.
    if os.name == "nt" and not os.environ.get("PYTHONIOENCODING"):
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def drop_unwritten() -> None:
    """Discard output that cannot be flushed. Python would try it again on exit, and print an error of its own."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def print_json(value: object) -> None:
    """Print a value as one line of JSON, with an escape for each character that a terminal would obey."""
    data = msgspec.json.encode(value)
    if not data.isascii() or b"\x7f" in data:
        data = _UNSAFE.sub(lambda it: it[0] if it[0] < " " else f"\\u{ord(it[0]):04x}", data.decode()).encode()
    print_bytes(data + b"\n")


def print_bytes(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.flush()


def print_text(text: str, *, err: bool = False) -> None:
    click.echo(text.removesuffix("\n"), err=err, color=False if os.environ.get("NO_COLOR") else None)


def warn(text: str) -> None:
    """Print text on standard error, made safe by `plain`."""
    print_text(plain(text), err=True)


def plain(text: str) -> str:
    """Return users' text with each character that a terminal would obey written as an escape."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def line(text: str) -> str:
    """Return users' text as `plain` does, on one line."""
    return plain(" ".join(text.split()))


def bold(text: str) -> str:
    return click.style(text, bold=True)


def dim(text: str) -> str:
    return click.style(text, dim=True)


def coloured(text: str, colour: str | None) -> str:
    return click.style(text, fg=colour) if colour else text


def when(moment: datetime) -> str:
    """Return a moment in local time, to the minute."""
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def diff(text: str, most: int | None = None) -> str:
    """Return a unified diff coloured and indented, with every character visible, cut to `most` lines."""
    lines = revealed(plain(text)).removesuffix("\n").split("\n") if text else []
    shown = [coloured(it, _DIFF_COLOURS.get(it[:1])) for it in lines[:most]]
    if hidden := len(lines) - len(shown):
        shown.append(dim(f"… and {counted(hidden, 'more line')}"))
    return "".join(f"    {it}\n" for it in shown)


def table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], *, cut: bool = True, spare: Sequence[str] = ()
) -> str:
    """Return aligned columns, without those that are empty.

    To fit a terminal, the `spare` columns are dropped in turn and then, with `cut`, the last one is shortened.
    """
    body = [[dim(it.upper()) for it in headings], *rows]
    sizes = {
        heading: max(_width(row[column]) for row in body)
        for column, heading in enumerate(headings)
        if any(row[column] for row in body[1:])
    }
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    for heading in spare:
        *before, final = sizes.values()
        if sum(before) + 2 * len(before) + min(final, _MIN_LAST_WIDTH) > columns:
            sizes.pop(heading, None)
    cells = [[row[headings.index(heading)] for heading in sizes] for row in body]
    widths = list(sizes.values())[:-1]
    room = columns - sum(widths) - 2 * len(widths)
    lines = []
    for *first, last in cells:
        if cut and headings[-1] in sizes and _MIN_LAST_WIDTH <= room < _width(last):
            last = _cut(last, room)
        padded = [cell + " " * (width - _width(cell)) for cell, width in zip(first, widths, strict=True)]
        lines.append("  ".join([*padded, last]).rstrip())
    return "\n".join(lines)


def _width(text: str) -> int:
    if (bare := _STYLE.sub("", text)).isascii() and bare.isprintable():
        return len(bare)
    from rich.cells import cell_len

    return cell_len(bare)


def _cut(text: str, width: int) -> str:
    from rich.cells import set_cell_size

    return set_cell_size(_STYLE.sub("", text), width - 1) + "…"
