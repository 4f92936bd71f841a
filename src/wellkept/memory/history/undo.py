"""Undoing a run: each note goes back to what it was before, through the gate, as a run of its own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from wellkept.memory.access import visibility
from wellkept.memory.core import Session, writes
from wellkept.memory.core.outcomes import outcome_of
from wellkept.memory.history import exposure
from wellkept.memory.history.runs import find_run
from wellkept.memory.notes.change import Change, target_at, verdict
from wellkept.memory.notes.gate import submit
from wellkept.memory.notes.review import close
from wellkept.model.content import Content
from wellkept.model.errors import Conflict, Forbidden, Full, WellkeptError
from wellkept.model.etags import ETags, etag, require_match
from wellkept.model.nouns import NoteRecord, Revision, Role, Run, Space
from wellkept.model.results import Outcome, Report
from wellkept.store import clashes, fingerprints, notes, revisions, spaces

OnConflict = Literal["stop", "skip", "force"]
SHOWN = 100
"""How many notes each list in a preview for a person names. The report itself has them all."""


@dataclass(frozen=True, slots=True)
class _Reversal:
    """What it takes to give one note back the state that it had before the run."""

    space: Space
    note: NoteRecord
    content: Content
    stated_at: datetime | None
    conflicts_with: Revision | None


@writes("undo", "run conflicts dry_run if_match", route="POST /runs/{run}/undo", reads_exposure=True, concurrent=True)
def undo(
    session: Session, run: str, *, conflicts: OnConflict = "stop", dry_run: bool = False, if_match: ETags | None = None
) -> Report:
    """Take back all that a run did: its live changes, confirmed ones included, and the proposals that still wait.

    Where another run has changed a note since, nothing happens unless `conflicts` is "skip" or "force". Others' runs
    take a reviewer, and their personal notes are left alone. A contributor's undo passes review like any write. Give
    a dry run's `etag` as `if_match`, and nothing happens unless the effect is still the one that it showed.
    """
    undone = find_run(session, run)
    touched = _touched(session, undone)
    reversals = [it for space, note in touched if (it := _reversal(session, undone, space, note))]
    blocked = [it for it in reversals if it.conflicts_with and conflicts != "force"]
    exposed = exposure.to_changes_of(session, undone, [space for space, _ in touched])
    notes_now = [(note.id, note.current, [it.id for it in revisions.held_on(session.db, note)]) for _, note in touched]
    with session.dry_run(dry_run):
        undoing = session.writing_run()
        items = [item for space, note in touched for item in _withdraw(session, undone, space, note)]
        items += _unmark(session, undone, touched)
        closed, failures = len(items), list[WellkeptError]()
        items += _reverse_all(session, reversals, blocked, failures, dry_run)
        effect = etag(notes_now, closed, [path for it in items for path in it.archived], len(failures))
        require_match(
            if_match, effect, "its notes have changed, so this undo would no longer do what its preview showed"
        )
        if blocked and conflicts == "stop" and not dry_run:
            raise Conflict(
                f"nothing was undone, because {'; '.join(_conflict(it) for it in blocked[:5])}. "
                "Use --skip-conflicts to leave such notes as they are, or --force to undo them too."
            )
        # Not even force removes a note that is in the way. It goes on without that one only if a preview said so.
        if failures and not (dry_run or conflicts == "skip" or (conflicts == "force" and if_match)):
            raise failures[0]
        for name in dict.fromkeys(item.space for item in items if item.status != "conflict"):
            session.record("undo", session.space(name), detail=f"run={undone.uuid}")
    return Report(run=None if dry_run else undoing.uuid, items=tuple(items), exposure=exposed, etag=effect)


def _reverse_all(
    session: Session, reversals: list[_Reversal], blocked: list[_Reversal], failures: list[WellkeptError], dry_run: bool
) -> Iterator[Outcome]:
    """Submit each reversal that is not blocked. One that finds no room is a conflict too, and adds to `failures`."""
    waiting = {it.note.id for it in reversals} - {it.note.id for it in blocked}
    # Deletions go first, to free the paths and the room under a cap that the other notes return to.
    for it in sorted(reversals, key=lambda it: not it.content.deleted):
        conflict = Outcome(space=it.space.name, path=it.content.path, status="conflict")
        if it.note.id not in waiting:
            yield replace(conflict, reason=_conflict(it))
            continue
        waiting.remove(it.note.id)
        if dry_run:  # The undo itself cannot be sent in parts, so it is never stopped.
            session.start_item()
        try:
            with session.db.savepoint():
                outcome = _reverse(session, it, waiting)
        except (Conflict, Full) as error:
            failures.append(error)
            outcome = replace(conflict, code=error.code, reason=error.message)
        yield outcome


def _touched(session: Session, run: Run) -> list[tuple[Space, NoteRecord]]:
    """Return the notes that a run wrote, accepted or marked, but not others' private ones, or raise `Forbidden`."""
    actor = session.actor
    me = actor.principal
    launched = run.launcher == me.name and (not me.is_agent or me == actor.launcher)
    mine = launched or (run.principal, run.launcher) == (me.name, actor.launcher.name)
    db = session.db
    ids = [*revisions.notes_of_run(db, run), *fingerprints.marked_in(db, run), *clashes.kept_in(db, run)]
    found = [notes.get(db, id) for id in dict.fromkeys(ids)]
    homes = {id: spaces.by_id(db, id) for id in {note.space_id for note in found}}
    open_to_caller = {id: space for id, space in homes.items() if actor.role(space) or not _is_private(space)}
    if homes and not open_to_caller:
        raise Forbidden("that run changed only private notes. Whoever launched it can undo it.")
    for space in open_to_caller.values():
        visibility.require_open(session, Role.CONTRIBUTOR if mine else Role.REVIEWER, space, "undo this run")
        session.lock(space.name)
    return [(homes[note.space_id], note) for note in found if note.space_id in open_to_caller]


def _is_private(space: Space) -> bool:
    return space.kind == "personal" or space.origin is not None


def _reversal(session: Session, run: Run, space: Space, note: NoteRecord) -> _Reversal | None:
    """Return what undoing the run does to a note, or None if it is as it was before the run."""
    db = session.db
    timeline = revisions.timeline(db, note, run)
    ours = [position for position, (_, is_ours) in enumerate(timeline) if is_ours]
    if not ours:
        return None
    current = revisions.get(db, note.id, timeline[-1][0])
    last = current if timeline[-1][1] else revisions.get(db, note.id, timeline[ours[-1]][0])
    before = revisions.get(db, note.id, timeline[ours[0] - 1][0]) if ours[0] else None
    content = before.content if before and not before.content.deleted else current.content.tombstone()
    if content.same_as(current.content):
        return None
    # A later change that was itself undone is no conflict; one made in the middle of the run is.
    between = [number for number, is_ours in timeline[ours[0] : ours[-1]] if not is_ours]
    stated_at = before.stated_at if before else None
    if not current.content.same_as(last.content):
        return _Reversal(space, note, content, stated_at, current)
    return _Reversal(space, note, content, stated_at, revisions.get(db, note.id, between[-1]) if between else None)


def _reverse(session: Session, reversal: _Reversal, waiting: set[int]) -> Outcome:
    """Submit a reversal. A note in its way is archived first if its id is among those `waiting` to be reversed."""
    db, space, content = session.db, reversal.space, reversal.content
    # Read afresh: an earlier reversal may have archived it.
    note = notes.get(db, reversal.note.id)
    other = None if content.deleted else notes.in_the_way(db, space, content.path, note)
    if other and other.id in waiting:
        # The run swapped their paths. The other note steps aside, and its own reversal brings it back.
        aside = target_at(session, space, other.key, other)
        if aside.live and verdict(session, aside) == "live":
            submit(session, Change(aside, aside.live.tombstone()))
    target, approved = target_at(session, space, note.key, note), revisions.accepted_flags(db, note)
    return outcome_of(submit(session, Change(target, content, approved=approved, stated_at=reversal.stated_at)))


def _withdraw(session: Session, run: Run, space: Space, note: NoteRecord) -> list[Outcome]:
    """Withdraw the run's drafts and those built on them, and reopen the author's draft from before the run."""
    items = []
    for held in revisions.held_on(session.db, note):
        drafts, made = [held.number, *revisions.built_on(session.db, held)], revisions.numbers_by(session.db, note, run)
        ours = [position for position, number in enumerate(drafts) if number in made]
        if ours:
            items.append(outcome_of(close(session, held, "withdrawn")))
            if earlier := drafts[ours[-1] + 1 :]:
                revisions.reopen(session.db, revisions.get(session.db, note.id, earlier[0]))
                session.record("reopen", space, note.uuid, earlier[0])
    return items


def _unmark(session: Session, run: Run, touched: list[tuple[Space, NoteRecord]]) -> list[Outcome]:
    """Take off the "may be out of date" marks that the run made, and put back the clashes that it waved through."""
    marked, kept, items = {*fingerprints.marked_in(session.db, run)}, {*clashes.kept_in(session.db, run)}, []
    for space, note in touched:
        if note.id in marked:
            fingerprints.unmark(session.db, note, run)
            session.record("fresh", space, note.uuid, note.current)
            items.append(Outcome(space=space.name, path=note.key, status="live", reason="its mark is taken off"))
        if note.id in kept:
            clashes.reopen(session.db, note, run)
            session.record("unkeep", space, note.uuid, note.current)
            items.append(Outcome(space=space.name, path=note.key, status="live", reason="its clash is shown again"))
    return items


def _conflict(reversal: _Reversal) -> str:
    other = reversal.conflicts_with
    assert other is not None
    return f"{other.author} has changed {other.content.path} since, in run {other.run[:8]}"
