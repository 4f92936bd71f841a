"""The store's side of import and export. Reading and writing the files is in `formats`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from wellkept.memory.access import visibility
from wellkept.memory.core import Position, Session, reads, writes
from wellkept.memory.core.identity import agent_named
from wellkept.memory.core.outcomes import attempt, outcome_of
from wellkept.memory.notes import describe
from wellkept.memory.notes.change import Change
from wellkept.memory.notes.gate import submit
from wellkept.memory.notes.write import change_for
from wellkept.model import names
from wellkept.model.content import Draft
from wellkept.model.nouns import Role
from wellkept.model.policy import MB
from wellkept.model.records import Record
from wellkept.model.results import Note, Outcome, Report
from wellkept.store import notes, revisions

PAGE_NOTES = 500
PAGE_BYTES = 8 * MB


class ExportPage(Record):
    """Some of a space's notes. `after` asks for the next page, and is None on the last."""

    notes: tuple[Note, ...]
    after: int | None
    reviewer: bool


@writes("import_drafts", "drafts untrusted dry_run", route="POST /import")
def import_drafts(
    session: Session, drafts: Sequence[Draft], *, untrusted: bool = False, dry_run: bool = False
) -> Report:
    """Put each draft through the gate. One that is already there is left alone. A `dry_run` keeps nothing."""
    visibility.require_open(session, Role.CONTRIBUTOR, session.home, "write")
    with session.dry_run(dry_run):
        run = session.writing_run()
        items = [attempt(session, draft.path, partial(_import, session, draft, untrusted)) for draft in drafts]
    return Report(run=None if dry_run else run.uuid, items=tuple(items))


@reads("export_page", "after", route="GET /export")
def export_page(session: Session, after: Position = 0) -> ExportPage:
    """Return the next live notes of this space and the agents' spaces open to you, with proposals where you review."""
    home, agents = session.home.name, names.own_space("", session.home.name)
    own = [it for it in visibility.subtree(session) if it.name == home or it.name.startswith(agents)]
    reviewed = {it.id for it in own if visibility.sees_all_held(session, it)}
    found: list[Note] = []
    size, last = 0, None
    for note in notes.after(session.db, [it.id for it in own], after, PAGE_NOTES):
        held = revisions.held_on(session.db, note) if note.space_id in reviewed else []
        for revision in filter(None, [revisions.current(session.db, note), *held]):
            if revision.state != "quarantined" and not revision.content.deleted:
                # These two come of the note's history, which an export does not carry.
                found.append(replace(describe.note(session, revision), stated_at=None, handle=""))
                size += len(revision.content.body)
        last = note.id
        if size > PAGE_BYTES:
            break
    return ExportPage(notes=tuple(found), after=last, reviewer=visibility.sees_all_held(session, session.home))


def _import(session: Session, draft: Draft, untrusted: bool) -> Outcome:
    if draft.agent and not names.is_id(draft.agent):
        # An agent's notes may arrive in a store before the agent does.
        agent_named(session.db, draft.agent)
    change = replace(change_for(session, draft, untrusted=untrusted), reaffirm=False)
    target = change.target
    if _has_moved_on(session, change):
        since = "changed" if target.live else "archived"
        reason = f"the source is as it was, and the note has been {since} since, so it is left alone"
        return Outcome(space=target.space.name, path=target.path, status="unchanged", reason=reason)
    written = submit(session, change)
    return replace(
        outcome_of(written), reason="it updates the note that was there" if written.change == "edit" else None
    )


def _has_moved_on(session: Session, change: Change) -> bool:
    """Whether the last import brought this same text, and someone has since done other than undo it."""
    note, current = change.target.note, change.target.current
    if not (note and current) or current.content.body == change.content.body:
        return False
    last = revisions.last_from(session.db, note, "import")
    undone = revisions.last_from(session.db, note, "undo")
    return bool(last and last.content.body == change.content.body and not (undone and undone.id == current.id))
