"""Storing what the gate lets through: as the live revision, as a held one, or as no change. Only the gate calls it."""

from dataclasses import replace
from functools import partial

from wellkept.memory.core import Session
from wellkept.memory.core.identity import principal_named
from wellkept.memory.notes import clashing, describe, limits, replacing
from wellkept.memory.notes.change import Change, rebased, verdict
from wellkept.model import paths
from wellkept.model.content import change_between
from wellkept.model.nouns import NoteRecord, Revision, State
from wellkept.model.results import Clash, Written
from wellkept.recall.search import index
from wellkept.recall.similarity import overlap
from wellkept.store import fingerprints, notes, revisions


def revision_for(session: Session, change: Change, note: NoteRecord) -> Revision:
    """Return the revision to go live, storing a new one unless the held one is accepted as is. Record its reviewer."""
    held = change.accepts
    if held and (held.note_id, held.content) == (note.id, change.content):
        revision = replace(held, flags=change.flags)
    else:
        revision = _add_revision(session, change, note, change.target.current, "live")
        if held:
            revisions.close(session.db, held, "replaced")
    if not change.brought and (held or revision.run_id != session.writing_run().id):
        revisions.set_reviewer(session.db, revision, session.actor.principal, session.writing_run())
    return revision


def go_live(session: Session, change: Change, note: NoteRecord, revision: Revision) -> Written:
    """Point a note at a revision, record the event, and bring the indexes and the fingerprints into step."""
    db, target, content = session.db, change.target, change.content
    kind = change_between(target.live, content)
    event = _record(session, change, change.action or kind, revision)
    revisions.publish(db, revision, note.current, event, kind)
    if target.current:
        revisions.replace(db, target.current, revision)
    notes.point_at(db, note, revision, event)
    if target.live and target.live.refs and kind != "delete":
        fingerprints.keep_only(db, note.id, content.refs)
        if kind == "edit" and _says_it_anew(revision, target.current):
            fingerprints.accept(db, note.id)
    if change.accepts and change.accepts.note_id == note.id and content.refs:
        fingerprints.carry_over(db, note, change.accepts.number)
    if change.is_past and not content.deleted:  # The indexes wait for the revision that overtakes it.
        return describe.written(session, revision, "live", target.live)
    index.update(db, note, content)
    similar = () if change.brought else replacing.similar(session, target.space, content, note.id)
    clashes = _clashes(session, revision) if clashing.update(session, target.space, note, content) else ()
    return replace(describe.written(session, revision, "live", target.live), similar=similar, clashes=clashes)


def hold(session: Session, change: Change, note: NoteRecord, state: State) -> Written:
    """Store a proposal or a quarantined revision in place of the author's earlier one, unless it is the same."""
    db, target, content = session.db, change.target, change.content
    draft, base = target.draft(state), target.current
    if draft and change.builds_on_draft and rebased(session, draft, target.live) is None:
        # It stays outdated: only giving the whole text again says that the author has seen the other change.
        base = revisions.get(db, note.id, draft.base) if draft.base else None
    if draft and not change.link and draft.content.deleted == content.deleted:
        change = replace(change, link=draft.link)
    similar = replacing.similar(session, target.space, content, note.id) if state == "pending" else ()
    if draft and (draft.content, draft.base, draft.link) == (content, base and base.number, change.link):
        return replace(describe.written(session, draft, state, target.live), run=draft.run, similar=similar)
    if state == "pending" and not draft:
        limits.check_queue(db, target.space, session.actor)
    revision = _add_revision(session, change, note, base, state)
    if draft:
        revisions.replace(db, draft, revision)
    # Another author's draft must stay at the path where they left it.
    if note.current is None and all(map(session.actor.wrote, revisions.held_on(db, note))):
        notes.move_unpublished(db, note, content.path)
    session.record("quarantine" if target.untrusted else "propose", target.space, note.uuid, revision.number)
    superseded = draft.number if draft and not change.builds_on_draft else None
    return replace(describe.written(session, revision, state, target.live), similar=similar, supersedes=superseded)


def hold_brought(session: Session, change: Change, note: NoteRecord, state: State) -> Written:
    """Store a pushed revision as a proposal or in quarantine. One that is only history is closed at once."""
    db, brought = session.db, change.brought
    assert brought is not None
    revision = _add_revision(session, change, note, brought.base, state)
    if brought.supersedes:
        revisions.replace(db, brought.supersedes, revision)
    if brought.ended:
        revisions.close(db, revision, brought.ended)
    if note.current is None and paths.fold(change.content.path) != note.key:
        notes.move_unpublished(db, note, change.content.path)
    # Webhooks tell reviewers of the other two, and nothing waits here.
    _record(session, change, "draft" if brought.ended else "quarantine" if revision.untrusted else "propose", revision)
    return describe.written(session, revision, state, change.target.live)


def leave_unchanged(session: Session, change: Change, note: NoteRecord, current: Revision) -> Written:
    """Store no revision, but close the one being accepted or else, with `reaffirm`, make the note recent again.

    Reaffirming withdraws the author's own proposal. If they could write live, it clears stale marks and dates the text.
    """
    db, space = session.db, change.target.space
    if held := change.accepts:
        revisions.close(db, held, "replaced")
        session.record(change.action or "confirm", space, held.note, held.number, "unchanged")
    elif change.reaffirm:
        superseded = None
        if draft := change.target.draft("pending"):
            superseded = draft.number
            revisions.close(db, draft, "withdrawn")
            session.record("withdraw", space, note.uuid, draft.number)
        notes.touch(db, note, event := session.record("reaffirm", space, note.uuid, current.number))
        if verdict(session, change.target) == "live":
            fingerprints.accept(db, note.id)
            revisions.restate(db, current, event)
        clashes = _clashes(session, revisions.get(db, note.id, current.number)) if current.content.is_knowledge else ()
        return replace(describe.written(session, current, "unchanged"), clashes=clashes, supersedes=superseded)
    return describe.written(session, current, "unchanged")


def _record(session: Session, change: Change, action: str, revision: Revision) -> int:
    """Add the event for a revision. A pushed one's is the pusher's, at this time, and names the run that it is from."""
    detail = f"brought by {revision.launcher}, from run {revision.run[:8]}" if change.brought else ""
    return session.record(action, change.target.space, revision.note, revision.number, detail)


def _says_it_anew(revision: Revision, before: Revision | None) -> bool:
    """Whether a revision's author stands by its text, as one who only pins the note or changes its refs does not."""
    return before is None or (revision.stated_at, revision.content.body) != (before.stated_at, before.content.body)


def _clashes(session: Session, live: Revision) -> tuple[Clash, ...]:
    return clashing.as_clashes((live.stated_at, live.note), clashing.rivals(session, [live.note]).get(live.note, ()))


def _add_revision(session: Session, change: Change, note: NoteRecord, base: Revision | None, state: State) -> Revision:
    """Store a revision, under the author and run that it was `brought` with, its `cause`'s, or else the caller's."""
    cause = change.cause or change.accepts
    add = partial(
        revisions.add, session.db, note, change.content, state=state, base=base, flags=change.flags, link=change.link
    )
    if it := change.brought:
        return add(
            author=it.author,
            token_maker=session.token_maker,
            run_id=it.run_id,
            stated_at=change.stated_at,
            number=it.number,
            created_at=it.created_at,
            imported=it.imported,
        )
    same_text = base.stated_at if base and overlap.says_the_same(base.content, change.content) else None
    return add(
        author=principal_named(session.db, cause.author) if cause else session.actor.principal,
        token_maker=(cause or session).token_maker,
        run_id=cause.run_id if cause else session.writing_run().id,
        stated_at=change.stated_at or same_text,
    )
