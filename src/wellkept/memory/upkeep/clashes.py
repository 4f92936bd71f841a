"""Settling clashes between notes."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from wellkept.memory.access import visibility
from wellkept.memory.core import Number, Session, writes
from wellkept.memory.notes import addresses, clashing, describe
from wellkept.memory.notes.change import Change, target_at, verdict
from wellkept.memory.notes.gate import submit
from wellkept.memory.notes.preconditions import require_revision, split_revision
from wellkept.model import names
from wellkept.model.errors import Forbidden
from wellkept.model.nouns import NoteRecord, Role, Space
from wellkept.model.results import Written
from wellkept.store import clashes, revisions

_Placed = tuple[Space, NoteRecord]


@writes("settle", "path both others if_revision", route="POST /settle/{path}", concurrent=True)
def settle(
    session: Session,
    path: str,
    *,
    both: bool = False,
    others: Annotated[Sequence[str], Meta(max_length=100)] | None = None,
    if_revision: Number | None = None,
) -> list[Written]:
    """Keep this note and archive those that clash with it or, with `both`, keep them all for good.

    `others` names the notes to settle it against, whether they clash with it or only overlap, each as `PATH@3` if it
    must still be at that revision. Archiving passes review like any write. Where that is on, only a reviewer can keep
    both. `undo` takes either back. It returns a result for each note that was archived or, with `both`, kept: none if
    nothing is left to settle.
    """
    visibility.require_open(session, Role.CONTRIBUTOR, session.home, "write")
    kept = _live(session, path, if_revision)
    if others is None:
        rivals = clashing.rivals(session, [kept[1].uuid]).get(kept[1].uuid, ())
        placed = [_live(session, it.id, None) for it, _ in rivals]
    else:
        named = dict.fromkeys(_live(session, *split_revision(it)) for it in others)
        placed = [it for it in named if it != kept and not clashes.is_kept(session.db, kept[1], it[1])]
    if not both:
        return [_archive(session, it, kept) for it in placed]
    for other in placed:
        _keep(session, kept, other)
    current = (revisions.current(session.db, note) for _, note in [kept, *placed] if placed)
    return [describe.written(session, it, "unchanged") for it in current if it]


def _live(session: Session, address: str, seen: int | None) -> _Placed:
    """Return the note at an address, if it is live and, where a revision is given, still at that one."""
    space, note = addresses.find(session, address, Role.HEIR, "read")
    if note.current and visibility.sees_history(session, space):
        require_revision(session, note, seen)
    if not note.live:
        raise addresses.missing(session, address)
    return space, note


def _archive(session: Session, other: _Placed, kept: _Placed) -> Written:
    space, note = other
    if space.name in names.lineage(session.home.name)[1:]:
        name = describe.note(session, revisions.get(session.db, note.id, note.current or 0)).handle
        raise Forbidden(
            f"{name} belongs to {space.name} and is read-only here, so nothing was changed. "
            f"Keep both, or archive it there: wellkept archive {space.name}:{name}"
        )
    target = target_at(session, space, note.key, note)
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
