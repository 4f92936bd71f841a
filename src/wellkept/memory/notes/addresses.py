"""Finding the note that a caller means: by path, slug, id or wiki link, after `space:` for another space in view."""

from collections.abc import Iterator
from contextlib import suppress

from wellkept.memory.access import visibility
from wellkept.memory.core import Session
from wellkept.memory.notes import links
from wellkept.model import aliases, names, paths
from wellkept.model.errors import Forbidden, Invalid, NotFound, quoted
from wellkept.model.nouns import NoteRecord, Role, Space
from wellkept.store import notes, revisions, spaces


def split(session: Session, address: str) -> tuple[Space | None, str]:
    """Return the space named before a colon, or None, and the rest of the address. A space out of view is `Invalid`."""
    name, colon, rest = address.partition(":")
    if not colon:
        return None, address
    if space := visibility.in_view_as(session, name):
        return space, rest
    raise Invalid(
        f"the path holds ':', and {quoted(name)} before it is not a space in view. Leave it out, or use --space."
    )


def follow(session: Session, address: str) -> str:
    """Return the id of the note that a `[[wiki link]]` leads to, or raise `NotFound`. Any other address stays."""
    link = aliases.WIKI_LINK.search(address)
    if not link or link.end() < len(address) or address[: link.start()][-1:] not in ("", ":"):
        return address
    named, _ = split(session, address[: link.start()])
    if (note := _called(session, link[1], named)) is None:
        raise missing(session, address)
    return f"{named.name}:{note.uuid}" if named else note.uuid


def by_name(session: Session, address: str) -> str | None:
    """Return the id of the note that a wiki link would lead to, for a name without brackets, or None.

    A path with a section is no such name, and nor is one whose note was deleted or has moved.
    """
    named, name = None, address
    with suppress(Invalid):  # A title may hold a colon, and much else that a path cannot.
        named, name = split(session, address)
        has_section = "/" in name and paths.section_of(name).lower() in paths.SECTIONS
        if has_section or any(note.current for _, note in matches(session, address)):
            return None
    try:
        note = _called(session, name, named)
    except Invalid as error:  # As a path it names nothing, which is what a program that asks for one expects to hear.
        raise NotFound(error.message) from None
    former = {paths.fold(it) for it in revisions.published_paths(session.db, note)} if note else set()
    return note.uuid if note and former.isdisjoint(paths.fold(f"knowledge/{name}{it}") for it in ("", ".md")) else None


def _called(session: Session, link: str, only: Space | None) -> NoteRecord | None:
    """Return the note that the inside of a link means. A title such as `C# style` or `Step #2` is tried whole."""
    found = (links.called(session, name, only) for name in dict.fromkeys([link, aliases.target(link)]))
    return next(filter(None, found), None)


def matches(session: Session, address: str) -> Iterator[tuple[Space, NoteRecord]]:
    """Yield every note that an address could mean, live or not, with its space, nearest first."""
    named, rest = split(session, follow(session, address))
    path = paths.unquarantined(paths.normalise(rest))
    namespaced, by_id = session.in_namespace(path), with_id(session, rest)
    for space in [named] if named else visibility.view(session):
        for each in dict.fromkeys([namespaced, path]) if visibility.sees_section(session, space, path) else ():
            yield from ((space, only(note, by_id, rest)) for note in notes.all_at(session.db, space, each))
    yield from by_id


def in_space(session: Session, space: Space, path: str, rest: str) -> NoteRecord | None:
    """Return the note of one space that is at `path`, or whose id starts as `rest` does, or None.

    The id of another space's note raises, or a write would make a note that took over that name.
    """
    by_id = with_id(session, rest)
    if note := notes.at(session.db, space, path):
        return only(note, by_id, rest)
    for other, note in by_id:
        if other.id != space.id:
            raise Forbidden(
                f"{rest} belongs to {other.name} and is read-only from {space.name}. "
                f"To change it there, name it as {other.name}:{rest}"
            )
        return note
    return None


def with_id(session: Session, id: str) -> list[tuple[Space, NoteRecord]]:
    """Return a list of the reachable note whose id starts so, with its space. It may be empty; several raise."""
    found = notes.with_id(session.db, id.lower()) if names.is_id(id.lower()) else []
    pairs = [(spaces.by_id(session.db, note.space_id), note) for note in found]
    pairs = [(space, note) for space, note in pairs if visibility.reaches_by_id(session, space)]
    pairs = [(space, note) for space, note in pairs if visibility.sees_section(session, space, note.key)]
    if len(pairs) > 1:
        choices = " or ".join(note.uuid for _, note in pairs)
        raise Invalid(f"several notes have an id that starts with {id}. Give more of it: {choices}.")
    return pairs


def find(session: Session, address: str, needed: Role, doing: str) -> tuple[Space, NoteRecord]:
    """Return the nearest note that an address means, live or not, if the caller has the `needed` role there."""
    for space, note in matches(session, address):
        visibility.require_open(session, needed, space, doing)
        return space, note
    raise missing(session, address)


def missing(session: Session, address: str) -> NotFound:
    return NotFound(f"there is no note {address} in {session.home.name}. Find it with `search` or `list`.")


def only(note: NoteRecord, by_id: list[tuple[Space, NoteRecord]], name: str) -> NoteRecord:
    """Return the note that has a name as its slug, or raise `Invalid` if another's id starts with that name."""
    for _, other in by_id:
        if other.id != note.id:
            raise Invalid(f"{name} could mean two notes. Give the path {note.key}, or the id {other.uuid}.")
    return note
