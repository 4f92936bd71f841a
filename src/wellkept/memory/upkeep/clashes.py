"""Settling clashes between notes."""

from wellkept.memory.access import visibility
from wellkept.memory.core import Session, writes
from wellkept.memory.notes import addresses, clashing, describe
from wellkept.memory.notes.change import Change, target_at, verdict
from wellkept.memory.notes.gate import submit
from wellkept.model.errors import Forbidden
from wellkept.model.nouns import NoteRecord, Role, Space
from wellkept.model.results import Entry, Written
from wellkept.store import clashes, notes, revisions

_Placed = tuple[Space, NoteRecord]


@writes("settle", "path both", route="POST /settle/{path}")
def settle(session: Session, path: str, *, both: bool = False) -> list[Written]:
    """Keep this note and archive those that clash with it or, with `both`, keep them all for good.

    Archiving passes review like any write. Where that is on, only a reviewer can keep both. `undo` takes either back.
    It returns a result for each note that was archived or, with `both`, kept: none if nothing clashes.
    """
    visibility.require_open(session, Role.CONTRIBUTOR, session.home, "write")
    kept = next(iter(addresses.matches(session, path)), None)
    if kept is None or not kept[1].live:
        raise addresses.missing(session, path)
    others = [it for it, _ in clashing.rivals(session, [kept[1].uuid]).get(kept[1].uuid, ())]
    if not both:
        return [_archive(session, it, kept) for it in others]
    placed = [_placed(session, it) for it in others]
    for other in placed:
        _keep(session, kept, other)
    current = (revisions.current(session.db, note) for _, note in [kept, *placed] if placed)
    return [describe.written(session, it, "unchanged") for it in current if it]


def _archive(session: Session, entry: Entry, kept: _Placed) -> Written:
    if entry.inherited:
        raise Forbidden(
            f"{entry.handle} belongs to {entry.space} and is read-only here, so nothing was changed. "
            f"Keep both, or archive it there: wellkept archive {entry.space}:{entry.handle}"
        )
    space, note = _placed(session, entry)
    target = target_at(session, space, entry.path, note)
    assert target.live is not None
    # A link to another space would show its note's path to readers who may not see it.
    return submit(session, Change(target, target.live.tombstone(), link=kept[1].uuid if kept[0] == space else None))


def _keep(session: Session, one: _Placed, other: _Placed) -> None:
    """Record that two notes both hold. Taking a warning off takes the right to change a note without review."""
    for (space, note), (_, beside) in ((one, other), (other, one)):
        may_write = visibility.is_open(session, space, Role.CONTRIBUTOR)
        if may_write and verdict(session, target_at(session, space, note.key, note)) == "live":
            session.record("keep", space, note.uuid, note.current)
            clashes.keep(session.db, note, beside, session.writing_run())
            return
    raise Forbidden("changes to these notes pass review, so a reviewer says that both hold. Ask one, or edit a note.")


def _placed(session: Session, entry: Entry) -> _Placed:
    (note,) = notes.with_id(session.db, entry.id)
    return session.space(entry.space), note
