"""The store's side of a folder: what belongs in it, and a three-way filing of each file that changed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from wellkept.memory.access import visibility
from wellkept.memory.core import Position, Session, reads, writes
from wellkept.memory.core.outcomes import outcome_of, refusal
from wellkept.memory.notes import addresses, clashing, describe
from wellkept.memory.notes.change import Change, Target, starting_point, target_at
from wellkept.memory.notes.gate import run_guards, submit
from wellkept.memory.notes.review import close
from wellkept.model import names, paths
from wellkept.model.content import Content, Draft
from wellkept.model.diffs import merge
from wellkept.model.errors import CredentialRefused, Forbidden, NotFound, WellkeptError
from wellkept.model.nouns import NoteRecord, Revision, Role, State
from wellkept.model.records import Record
from wellkept.model.results import Entry, Note, Outcome, Written
from wellkept.store import events, listing, notes, revisions
from wellkept.store.db.database import WouldWrite

WHOLE = ("knowledge", "soul", "kv")
WHOLE_PREFIXES = tuple(f"{section}/" for section in WHOLE)
INDEXED = ("chat", "files")
INDEX_LENGTH = 1000
MAX_NEWS = 2000
"""Past so many events, a survey is made afresh."""
CONFLICT = "conflict"


@dataclass(frozen=True, slots=True)
class Stamp:
    """One revision of one note."""

    id: str
    revision: int


@dataclass(frozen=True, slots=True)
class Decision:
    """What has become of a revision that was held."""

    stamp: Stamp
    state: State
    reason: str


class Survey(Record):
    """What a folder should hold as of the event `cursor`, and what became of its held changes."""

    store: str
    """Differs for any other store, and for a space that was deleted and made again."""
    cursor: int
    home: str
    spaces: tuple[str, ...]
    entries: tuple[Entry, ...]
    indexed: tuple[Entry, ...]
    """The newest notes of the sections that a folder only lists."""
    decisions: tuple[Decision, ...]
    view: str | None = None
    """Differs whenever other spaces are in view."""
    changed: tuple[str, ...] | None = None
    """If this tells only of changes, the notes that had any. Without one, `indexed` is left out."""


@dataclass(frozen=True, slots=True)
class Standing:
    """The `store` of a space's survey, which is None if the space does not exist, and whether it was deleted."""

    store: str | None
    deleted: bool = False


class FileChange(Record):
    """A file that was added, edited, moved or deleted in a folder."""

    space: str
    draft: Draft
    base: Stamp | None = None
    """What the file was made from. Without it, the file clashes with a note that says something else."""
    held: int | None = None
    deleted: bool = False
    moved: bool = False
    overwrite: bool = False
    """With no base, take the note as it is now for one."""
    unless_known: bool = False
    """Text that the note has had before is an old copy, not an edit."""


@dataclass(frozen=True, slots=True)
class Filed:
    """What became of a `FileChange`."""

    outcome: Outcome
    stamp: Stamp | None = None
    """The revision that the change made, or that made it needless."""
    base: int | None = None
    """The revision that says what the file says, if one does. A merge says more."""


@reads("survey", "after held fetched view")
def survey(
    session: Session,
    after: Position | None = None,
    held: Sequence[Stamp] = (),
    fetched: Sequence[str] = (),
    view: str | None = None,
) -> Survey | None:
    """Return what a folder of this view should hold, or None if nothing has happened since the event `after`.

    Given the `view` of the survey that was made at `after`, it always answers, if it can with only the notes that have
    changed or are `fetched`. If nothing at all has happened, the cursor stays at `after`.
    """
    _require_users_run(session)
    db, home, actor = session.db, session.home, session.actor
    own = [names.own_space(actor.launcher.name), names.own_space(actor.principal.name, home.name)]
    own = [] if actor.user_space else own if actor.principal.is_agent else own[:1]
    in_view = visibility.view(session)
    places = list(dict.fromkeys([home.name, *(space.name for space in in_view), *own]))
    if view is None and after is not None and not events.any_since(db, after, places):
        return None
    live, cursor = visibility.live_notes(session, in_view), events.last_seq(db)
    view_now = " ".join([_identity(session), *(f"{space.id}:{space.name}" for space in in_view)])
    ids = [note.id for id in fetched for _, note in addresses.with_id(session, id)]
    selections, changed = [replace(live, section=section) for section in WHOLE], None
    if view == view_now and after is not None and after <= cursor:
        news = [it for place in places for it in events.notes_since(db, after, place, MAX_NEWS)]
        if len(news) < MAX_NEWS:
            cursor = cursor if news else after
            changed, rows = _changed(session, list({it for it in news if it}))
            selections = [replace(it, ids=rows) for it in selections if rows]
    selections += [replace(live, ids=ids)] if ids else []
    entries = [entry for selection in selections for entry in listing.entries(db, selection).values()]
    listed = [replace(live, section=section) for section in INDEXED if changed != ()]
    return Survey(
        store=_identity(session),
        cursor=cursor,
        home=home.name,
        spaces=tuple(places),
        entries=tuple(clashing.marked(session, entries)),
        indexed=tuple(entry for it in listed for entry in listing.entries(db, it, INDEX_LENGTH + 1).values()),
        decisions=tuple(decision for stamp in held if (decision := _decision(session, stamp))),
        view=view_now,
        changed=changed,
    )


@writes("adopt_space", concurrent=True)
def adopt_space(session: Session) -> None:
    """Make the space if it is new, so that a folder has something to be in step with."""
    visibility.require_open(session, Role.HEIR, session.home, "read")
    session.save(session.home)


@reads("identify_space", "known")
def identify_space(session: Session, known: str | None = None) -> Standing:
    """Say whether this space exists, or whether the one that was `known` from an earlier survey was deleted."""
    if session.actor.user_space:
        raise Forbidden("a repository's memory folder never holds a user's notes. Check out a folder for them.")
    # Before the role is checked, since roles go with their space.
    if known and known != _identity(session) and _was_deleted(session, known):
        return Standing(None, deleted=True)
    visibility.require_open(session, Role.HEIR, session.home, "read")
    return Standing(_identity(session) if session.home.id else None)


@reads("check_out", "ids")
def check_out(session: Session, ids: Sequence[str]) -> list[Note]:
    """Return, and record as served, those of these notes that are live and hold no credential or stored secret."""
    found = []
    for id in ids:
        for space, note in addresses.with_id(session, id):
            visibility.require_open(session, Role.HEIR, space, "read")
            if note.live and (current := revisions.current(session.db, note)):
                with suppress(CredentialRefused):
                    run_guards(session, space, None, current.content)
                    found.append(describe.note(session, current))
    session.served += found
    return found


@writes("sync_files", "changes", concurrent=True)
def sync_files(session: Session, changes: Sequence[FileChange]) -> tuple[str, list[Filed]]:
    """Submit each change to the gate, and return the run's id with each result. A refusal does not stop the rest."""
    _require_users_run(session)
    run, results = session.writing_run(), []
    for change in changes:
        session.start_item()
        try:
            with suppress(WouldWrite), session.savepoint():
                results.append(_file(session, change))
        except WellkeptError as error:
            results.append(Filed(refusal(change.space, change.draft.path, error)))
    return run.uuid, results


def _require_users_run(session: Session) -> None:
    """Raise `NotFound` for a user's folder whose run is not in this store, or whose user has been forgotten."""
    if (space := session.actor.user_space) and (session.run is None or names.is_forgotten(space)):
        raise NotFound(
            "this folder's user has been forgotten, or is in another store, so nothing was filed. Delete it."
        )


def _changed(session: Session, ids: list[str]) -> tuple[tuple[str, ...], list[int]]:
    """Return the ids of these notes, but for those that have only ever been held, and the row ids of the live ones."""
    found = notes.with_ids(session.db, ids) if ids else []
    return tuple(sorted(set(ids) - {it.uuid for it in found if not it.current})), [it.id for it in found if it.live]


def _identity(session: Session) -> str:
    return f"{session.actor.launcher.uuid}:{session.home.id}"


def _was_deleted(session: Session, identity: str) -> bool:
    same_store = identity.startswith(f"{session.actor.launcher.uuid}:")
    return same_store and events.was_deleted(session.db, session.home.name)


def _file(session: Session, change: FileChange) -> Filed:
    """Submit a file's change, merged with the note as it is now. If they clash, propose the file's version instead."""
    target, path = _target(session, change)
    change.draft.refuse_conflict(path)
    if target.untrusted and not change.deleted:
        content = change.draft.apply_to(replace(target.live or Content(path), path=path))
        return _filed(submit(session, Change(target, content)), exact=False)
    note, stamp = target.note, change.base
    base = visibility.revision(session, target.space, note, stamp.revision) if note and stamp else None
    if change.deleted:
        return _delete(session, target, base, change.held)
    ours = starting_point(session, target)
    started_from = base.content if base else ours if change.overwrite else None
    before = replace(started_from or ours or Content(path), path=path)
    in_file = change.draft.apply_to(before)
    # A title that the file only repeats follows the text, if it was made of the text's first words.
    theirs = replace(in_file, title=before.with_body(in_file.body).title) if in_file.title == before.title else in_file
    if change.unless_known and target.current and (known := _said_before(session, target, change.draft)):
        return Filed(_unchanged(target), Stamp(known.note, target.current.number), known.number)
    mine = next((draft for draft in target.held if draft.number == change.held), None)
    if ours is None and not (base and base.published):
        started_from = None
    merged = None if mine and CONFLICT in mine.flags else merge(started_from, ours, theirs)
    if merged:
        return _filed(submit(session, Change(target, merged, reaffirm=False)), exact=merged == in_file)
    # The other side stays where it is, even if it is a proposal by the same author from another folder.
    beside = replace(target, propose=True, held=(mine,) if mine else ())
    written = submit(session, Change(beside, theirs, reaffirm=False, flags=(CONFLICT,)))
    reason = "the note changed in the same place meanwhile. This version waits in `wellkept pending`, beside the other."
    filed = _filed(written, exact=theirs == in_file)
    return replace(filed, outcome=replace(filed.outcome, status="conflict", reason=reason)) if written.change else filed


def _target(session: Session, change: FileChange) -> tuple[Target, str]:
    """Return the target for the note that a file stands for, and the path that it should have afterwards."""
    space = session.space(change.space)
    if space.name in names.lineage(session.home.name)[1:]:
        raise Forbidden(f"it is inherited from {space.name} and read-only here. Write it with --space {space.name}.")
    path = session.in_namespace(paths.normalise(change.draft.path))
    note: NoteRecord | None
    if change.base is None:
        note = notes.at(session.db, space, path)
    elif not (note := next((it for it in notes.with_id(session.db, change.base.id) if it.space_id == space.id), None)):
        raise NotFound("its note was erased, and an old copy does not bring it back. Delete the file.")
    propose = change.draft.propose and space.policy.review
    current_path = note.key if note and visibility.sees_path(session, space, note) else path
    target = replace(target_at(session, space, current_path, note), propose=propose)
    existing = None if change.moved else starting_point(session, target)
    return target, existing.path if existing else path


def _delete(session: Session, target: Target, base: Revision | None, held: int | None) -> Filed:
    """Archive a file's note unless it has changed since `base`. With no live note, withdraw the proposal `held`."""
    if target.live is None:
        draft = next((it for it in target.held if it.number == held and not it.untrusted), None)
        return Filed(outcome_of(close(session, draft, "withdrawn")) if draft else _unchanged(target))
    if base is None or base.content not in (target.live, starting_point(session, target)):
        reason = "the note has changed since, so it was not deleted. Delete the file again if you still mean it."
        return Filed(replace(_unchanged(target), status="conflict", reason=reason))
    return _filed(submit(session, Change(target, target.live.tombstone())), exact=False)


def _said_before(session: Session, target: Target, draft: Draft) -> Revision | None:
    """Return the newest revision that was ever live and that applying the draft would not change, or None."""
    assert target.note is not None
    published = revisions.published_with_body(session.db, target.note, draft.body)
    return next((it for it in published if draft.apply_to(it.content) == it.content), None)


def _decision(session: Session, stamp: Stamp) -> Decision | None:
    for _, note in addresses.with_id(session, stamp.id):
        revision = revisions.find(session.db, note.id, stamp.revision)
        if revision and session.actor.wrote(revision):
            return Decision(stamp, revision.state, revision.reason)
    return None


def _filed(written: Written, *, exact: bool) -> Filed:
    return Filed(outcome_of(written), Stamp(written.id, written.revision), written.revision if exact else None)


def _unchanged(target: Target) -> Outcome:
    return Outcome(space=target.space.name, path=target.live.path if target.live else target.path, status="unchanged")
