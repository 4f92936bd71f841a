"""Printing. A note's text stays text: it cannot move the cursor, set a colour or reorder a line."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime

import msgspec
import typer
from rich.cells import cell_len, set_cell_size

_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STYLE = re.compile(r"\x1b\[[0-9;]*m")
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def print_json(value: object) -> None:
    print_bytes(msgspec.json.encode(value) + b"\n")


def print_bytes(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.flush()


def print_text(text: str, *, err: bool = False) -> None:
    typer.echo(text.removesuffix("\n"), err=err, color=False if os.environ.get("NO_COLOR") else None)


def plain(text: str) -> str:
    """Users' text, with each character that a terminal would obey spelled out."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def line(text: str) -> str:
    return plain(" ".join(text.split()))


def bold(text: str) -> str:
    return typer.style(text, bold=True)


def dim(text: str) -> str:
    return typer.style(text, dim=True)


def coloured(text: str, colour: str | None) -> str:
    return typer.style(text, fg=colour) if colour else text


def when(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def diff(text: str, most: int | None = None) -> str:
    lines = plain(text).removesuffix("\n").split("\n") if text else []
    shown = [coloured(it, _DIFF_COLOURS.get(it[:1])) for it in lines[:most]]
    shown += [dim(f"… and {counted(len(lines) - len(shown), 'more line')}")] * (len(shown) < len(lines))
    return "".join(f"    {it}\n" for it in shown)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], *, cut: bool = True) -> str:
    """Aligned columns, without those that are empty. Only the last is ever cut, and only to fit a terminal."""
    body = list(rows)
    used = [column for column in range(len(headings)) if any(row[column] for row in body)]
    cells = [[row[column] for column in used] for row in [[dim(it.upper()) for it in headings], *body]]
    widths = [max(_width(row[column]) for row in cells) for column in range(len(used) - 1)]
    room = shutil.get_terminal_size().columns - sum(widths) - 2 * len(widths) if sys.stdout.isatty() else 0
    lines = []
    for *first, last in cells:
        if cut and 20 <= room < _width(last):
            last = set_cell_size(_STYLE.sub("", last), room - 1) + "…"
        padded = [cell + " " * (width - _width(cell)) for cell, width in zip(first, widths, strict=True)]
        lines.append("  ".join([*padded, last]).rstrip())
    return "\n".join(lines)


def _width(text: str) -> int:
    return cell_len(_STYLE.sub("", text))
