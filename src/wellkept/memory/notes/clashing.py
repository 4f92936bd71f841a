"""Notes that disagree: finding them as a revision goes live, and showing a reader those that they can see."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from wellkept.memory.access import visibility
from wellkept.memory.core import Session
from wellkept.model import names
from wellkept.model.content import Content
from wellkept.model.nouns import NoteRecord, Space
from wellkept.model.results import Clash, Entry
from wellkept.recall.similarity import overlap
from wellkept.store import clashes, inspection, listing, notes, spaces
from wellkept.store.db.database import Transaction
from wellkept.store.listing import Selection

E = TypeVar("E", bound=Entry)

MAX_SPACES_BELOW = 50


def update(session: Session, space: Space, note: NoteRecord, content: Content) -> bool:
    """Record which notes a note's new live content clashes with, and return whether any does.

    They are looked for wherever one reader could meet both: above its space, below it, and in the writer's view. A
    user's notes clash only among themselves, or what a user claims would seem to outdate what the application knows.
    """
    earlier = clashes.remove(session.db, note) if note.live else []
    if not overlap.can_clash(content):
        return False
    below = spaces.ids_below(session.db, space.name, MAX_SPACES_BELOW) if space.policy.inherit else []
    near = [space] if space.kind == "user" else [*session.existing(names.lineage(space.name)[:-1]), *_view(session)]
    others = overlap.clashing(session.db, list({*(it.id for it in near), *below}), note.id, content, earlier)
    for name in notes.spaces_of(session.db, others) if others else ():  # Or one could be rewritten meanwhile.
        session.lock(name)
    clashes.add(session.db, note, others)
    return bool(others)


def find_all(db: Transaction, space: Space) -> None:
    """Record afresh the clashes of each live note of a space, within it and with the spaces above."""
    near = [space.id] if space.kind == "user" else [it.id for it in spaces.named(db, names.lineage(space.name)[:-1])]
    for note, content in inspection.live_notes(db, space.id):
        earlier = clashes.remove(db, note)
        if overlap.can_clash(content):
            clashes.add(db, note, overlap.clashing(db, near, note.id, content, earlier))


def rivals(session: Session, ids: Collection[str]) -> dict[str, list[tuple[Entry, str]]]:
    """Return by a note's id the notes in view that clash with it, newest first, each with its text."""
    if not ids:
        return {}
    view = Selection([it.id for it in _view(session)], session.home.name)
    pairs = clashes.of_notes(session.db, list(ids), view.spaces)
    if not pairs:
        return {}
    entries, found = listing.by_id(session.db, view, list({other for _, other in pairs})), defaultdict(list)
    texts = listing.texts(session.db, list(entries))
    for id, other in sorted(pairs, key=lambda pair: age(entries[pair[1]]), reverse=True):
        found[id].append((entries[other], texts[other]))
    return dict(found)


def marked(session: Session, entries: Sequence[E]) -> list[E]:
    """Return live notes with their `clashes` filled in."""
    found = rivals(session, [it.id for it in entries if it.path.startswith("knowledge/")])
    return [replace(it, clashes=as_clashes(age(it), found[it.id])) if it.id in found else it for it in entries]


def grouped(session: Session, entries: list[Entry]) -> list[list[tuple[Entry, str | None]]]:
    """Return each note with those that clash with it, newer first and marked, and with the texts of all that clash."""
    found = rivals(session, [it.id for it in entries])
    others = {it.id: it for some in found.values() for it, _ in some}
    if missing := others.keys() - found.keys():
        found |= rivals(session, missing)
    texts = {it.id: text for some in found.values() for it, text in some}

    def member(it: Entry) -> tuple[Entry, str | None]:
        return (
            (replace(it, clashes=as_clashes(age(it), found[it.id])), texts.get(it.id)) if it.id in found else (it, None)
        )

    groups = ([it, *(other for other, _ in found.get(it.id, ()))] for it in entries)
    return [[member(it) for it in sorted(group, key=age, reverse=True)] for group in groups]


def as_clashes(own_age: tuple[datetime, str], others: Iterable[tuple[Entry, str]]) -> tuple[Clash, ...]:
    """Return a note's `rivals` as a result has them."""
    return tuple(
        Clash(
            id=it.id,
            space=it.space,
            path=it.path,
            handle=it.handle,
            title=it.title,
            text=text,
            stated_at=age(it)[0],
            newer=age(it) > own_age,
            revision=it.revision,
        )
        for it, text in others
    )


def age(entry: Entry) -> tuple[datetime, str]:
    """Return a key that sorts notes from the one stated first to the one stated last."""
    return entry.stated_at or entry.updated_at, entry.id


def _view(session: Session) -> list[Space]:
    """Return the caller's view, or nothing where home is closed to them, as it may be when they undo or review."""
    return visibility.view(session) if visibility.is_open(session, session.home) else []
