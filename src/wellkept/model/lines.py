"""Notes as the lines that an agent reads. Each starts with "-" or ">", so none can be taken for the frame."""

import re
from collections.abc import Collection
from datetime import datetime
from typing import Protocol

from wellkept.model import paths
from wellkept.model.content import opens_with, title_from_path
from wellkept.model.handles import SHORT_ID, repeats
from wellkept.model.results import Clash, Entry

MAX_SUMMARY = 320
STALE = "may be out of date"
DISPUTED = "a newer note disagrees"

# Clients pass these lines on unescaped, inside tags of their own.
_CLIENT_TAG = re.compile(
    r"<(?=\s*/?\s*(system|hook|untrusted|wellkept|user|assistant|human|developer)|\|)", re.IGNORECASE
)
_WHOLE_SENTENCES = re.compile(r".+(?:(?<!\be\.g)(?<!\bi\.e)[.!?](?= )|[。！？])")


class Named(Protocol):
    """Whatever names a note."""

    @property
    def space(self) -> str: ...
    @property
    def path(self) -> str: ...
    @property
    def handle(self) -> str: ...


def address(note: Named, home: str) -> str:
    """Return a note's handle, with its space in front unless that is `home`."""
    return _from(home, note.space, note.handle or note.path)


def date(note: Entry | Clash) -> datetime:
    """Return when a note was stated. An older server says only when it was changed."""
    return note.stated_at if isinstance(note, Clash) else note.stated_at or note.updated_at


def is_disputed(entry: Entry) -> bool:
    """Whether a newer note disagrees with this one."""
    return any(it.newer for it in entry.clashes)


def pairs(entries: Collection[Entry]) -> list[tuple[Entry, Clash]]:
    """Return each clash of some notes once: under the newer note, if both are among them."""
    listed = {it.id for it in entries}
    return [(it, other) for it in entries for other in it.clashes if not (other.newer and other.id in listed)]


def quote(text: str) -> str:
    """Return note text as a block quote."""
    return "".join(f"> {_escape_tags(line)}\n" for line in text.strip().splitlines())


def plain(text: str) -> str:
    """Return note text on one line."""
    return _escape_tags(" ".join(text.split()))


def summary(entry: Entry, home: str, *, dated: bool = False, opening: str = "") -> str:
    """Return a note's line in a list: its address, title and description, in whole sentences.

    Where the title is a text's first words, cut short, the sentences of its `opening` take its place.
    """
    title = plain(opening) if opening else entry.title
    about = plain(": ".join(filter(None, [title, entry.description])))
    if len(about) > MAX_SUMMARY or opening:
        fits = _WHOLE_SENTENCES.match(f"{about} "[: MAX_SUMMARY + 1])
        about = f"{fits[0] if fits else '' if opening else plain(title)} (read it for more)".lstrip()
    return f"- {address(entry, home)}{_marks(entry, home, dated)} — {about}\n"


def whole(entry: Entry, home: str, text: str, *, dated: bool = False, shortest: bool = False) -> str:
    """Return a note with all of its text, and nothing of it twice. With `shortest`, so is its handle."""
    name = _handle(entry, text, shortest)
    named_so = entry.title == title_from_path(entry.path) and name != entry.id[:SHORT_ID]
    title = "" if named_so or opens_with(text, entry.title) else entry.title
    about = plain(": ".join(filter(None, [title, entry.description])))
    return _with_text(_from(home, entry.space, name) + _marks(entry, home, dated), about, text)


def rivals(clashes: Collection[Clash], home: str, *, but: Collection[str] = ()) -> str:
    """Return the notes that clash with one, whole and dated, except those whose ids are in `but`."""
    return "".join(
        _with_text(
            f"{_rival(it, home)} ({it.stated_at:%Y-%m-%d}, {'newer, and disagrees' if it.newer else DISPUTED})",
            "",
            it.text,
        )
        for it in clashes
        if it.id not in but
    )


def _handle(entry: Entry, text: str, shortest: bool) -> str:
    """Return the start of a note's id if its path adds nothing to the line, or else the path."""
    if entry.handle not in ("", entry.path) or repeats(entry.path, text):
        return entry.id[:SHORT_ID]
    if not shortest:
        return entry.path
    name = paths.shortest(entry.path)
    return entry.id[:SHORT_ID] if len(name) > SHORT_ID and "/" not in name and repeats(name, entry.title) else name


def _rival(clash: Clash, home: str) -> str:
    return _from(home, clash.space, clash.id[:SHORT_ID] if repeats(clash.path, clash.text) else clash.handle)


def _marks(entry: Entry, home: str, dated: bool) -> str:
    newest = next((it for it in entry.clashes if it.newer), None)
    marks = [
        f"{date(entry):%Y-%m-%d}" if dated or entry.clashes else "",
        STALE if entry.stale else "",
        f"{DISPUTED}, see {_rival(newest, home)}" if newest else "",
    ]
    return f" ({', '.join(filter(None, marks))})" if any(marks) else ""


def _with_text(label: str, about: str, text: str) -> str:
    if len(text.strip().splitlines()) > 1:
        return f"- {' — '.join(filter(None, [label, about]))}\n{quote(text)}"
    return f"- {label} — {': '.join(filter(None, [about, _escape_tags(text.strip())]))}\n"


def _from(home: str, space: str, name: str) -> str:
    return name if space == home else f"{space}:{name}"


def _escape_tags(text: str) -> str:
    return _CLIENT_TAG.sub("‹", text)
