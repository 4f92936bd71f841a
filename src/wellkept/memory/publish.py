"""Putting a revision live, once the gate or a reviewer has let it through."""

from dataclasses import replace
from typing import Any

from wellkept.memory import limits, replacing
from wellkept.memory.identity import principal_named
from wellkept.memory.session import Session
from wellkept.model import paths
from wellkept.model.content import Content, change_between
from wellkept.model.errors import Conflict
from wellkept.model.nouns import NoteRecord, Revision, Space, State
from wellkept.model.results import Written
from wellkept.recall import index
from wellkept.store import fingerprints, notes, revisions


def add_revision(
    session: Session,
    note: NoteRecord,
    base: Revision | None,
    content: Content,
    state: State,
    flags: tuple[str, ...] = (),
    on_behalf_of: Revision | None = None,
    link: str | None = None,
) -> Revision:
    """Store a revision as the caller's, or as part of the accepted proposal that brings it about."""
    return revisions.add(
        session.db,
        note,
        content,
        state=state,
        change=change_between(base.content if base else None, content),
        base=base.number if base else None,
        flags=flags,
        author=principal_named(session.db, on_behalf_of.author) if on_behalf_of else session.actor.principal,
        run_id=on_behalf_of.run_id if on_behalf_of else session.writing_run().id,
        link=link,
    )


def publish(
    session: Session, space: Space, note: NoteRecord, current: Revision | None, revision: Revision, action: str = ""
) -> Written:
    db, content = session.db, revision.content
    before = current.content if current and note.live else None
    change = change_between(before, content)
    archived: tuple[str, ...] = ()
    if (
        not content.deleted
        and (old := replacing.linked(session, revision))
        and old[0].live
        and _is_knowledge(old[1].content)
    ):
        _archive(session, space, old[0], revision, heir=note.uuid)
    if change in ("create", "move"):
        check_place(session, space, note, content.path)
        if _is_knowledge(content) and not _is_knowledge(before):
            archived = tuple(_archive(session, space, stale, revision) for stale in limits.to_archive(db, space))
    event = session.record(action or change, space, note.uuid, revision.number)
    revisions.publish(db, revision, note.current, event, change)
    if current:
        revisions.replace(db, current, revision)
    notes.point_at(db, note, revision, event)
    index.update(db, note, content)
    if current and current.content.refs and change != "delete":
        fingerprints.keep_only(db, note.id, content.refs)
        if change == "edit":
            fingerprints.accept(db, note.id)
    similar = replacing.similar(session, space, content, note.id)
    return replace(result(session, revision, "live", before), archived=archived, similar=similar)


def result(session: Session, revision: Revision, status: Any, before: Content | None = None) -> Written:
    path = revision.content.path
    return Written(
        status=status,
        change=None if status == "unchanged" else change_between(before, revision.content),
        id=revision.note,
        space=revision.space,
        path=paths.in_quarantine(path) if revision.untrusted and status != "live" else path,
        revision=revision.number,
        run=session.writing_run().uuid,
        flags=() if status == "unchanged" else revision.flags,
        replaces=None
        if status == "unchanged" or revision.content.deleted
        else replacing.linked_path(session, revision),
        refs=revision.content.refs,
    )


def _is_knowledge(content: Content | None) -> bool:
    return content is not None and paths.section_of(content.path) == "knowledge"


def check_place(session: Session, space: Space, note: NoteRecord, path: str) -> None:
    if other := notes.in_the_way(session.db, space, path, note):
        raise Conflict(
            f"the note {other.key} is in the way of {path}. Choose another path, or move or delete that note."
        )


def _archive(session: Session, space: Space, note: NoteRecord, cause: Revision, heir: str | None = None) -> str:
    """It belongs to the run that needed the room or the place, so that undoing that run brings the note back."""
    current = revisions.current(session.db, note)
    assert current is not None
    tombstone = add_revision(session, note, current, current.content.tombstone(), "live", on_behalf_of=cause, link=heir)
    if cause.run_id != session.writing_run().id:
        revisions.set_reviewer(session.db, tombstone, session.actor.principal, session.writing_run())
    return publish(session, space, note, current, tombstone, "archive").path
