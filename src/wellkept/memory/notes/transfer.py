"""The store's side of import and export. Reading and writing the files is in `formats`."""

import re
from collections.abc import Callable, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Literal

from wellkept.memory.access import visibility
from wellkept.memory.core import Position, Session, reads, writes
from wellkept.memory.core.identity import agent_named
from wellkept.memory.core.outcomes import attempt, outcome_of, safe_to_show
from wellkept.memory.core.session import PAGE_BYTES
from wellkept.memory.notes import describe, limits
from wellkept.memory.notes.change import Change, Target, target_at
from wellkept.memory.notes.gate import submit
from wellkept.memory.notes.masking import MASKED, masked
from wellkept.memory.notes.write import change_for, locate
from wellkept.model import names, paths
from wellkept.model.content import Content, Draft, is_plausible_date
from wellkept.model.errors import CredentialRefused, Forbidden, Full, Invalid
from wellkept.model.nouns import Revision, Role
from wellkept.model.records import Record
from wellkept.model.results import Note, Outcome, Report, Written
from wellkept.store import notes, revisions, spaces, users

PAGE_NOTES = 500
NOT_IMPORTED = "it replaces the note that was there, which no import had made"
WHOSE = re.compile(r"""for the user (?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
"""How the `reason` of a report's item starts if it is for a user."""
_ONCE_SHARED = "knowledge/mem0/"
"""Before there were users, an import put their notes in this folder of the shared space, at the same paths."""

Feature = Literal["user", "metadata"]


class ExportPage(Record):
    """Some of a space's notes. `after` asks for the next page, and is None on the last.

    In a user's memory, `user` is their id, and `withheld` counts the revisions in review or quarantine that this page
    leaves out. In an application's space, the first page says whether it `has_users`, whose notes are on no page.
    """

    notes: tuple[Note, ...]
    after: int | None
    reviewer: bool
    user: str | None = None
    withheld: int = 0
    has_users: bool = False
    archived: int = 0
    """In a user's memory, how many deleted or replaced notes this page leaves out."""


@writes("import_drafts", "drafts untrusted dry_run mask make_room keep needs", route="POST /import", concurrent=True)
def import_drafts(
    session: Session,
    drafts: Sequence[Draft],
    *,
    untrusted: bool = False,
    dry_run: bool = False,
    mask: bool = False,
    make_room: bool = False,
    keep: Sequence[str] = (),
    needs: Sequence[Feature] = (),
) -> Report:
    """Put each draft through the gate. One that is already there is left alone. A `dry_run` keeps nothing.

    A person may `mask` credentials instead of having their notes refused. A note past the space's cap is refused,
    unless you `make_room` where its policy archives. That never archives a draft's note, or one at a path in `keep`.

    A draft with a `user` goes to that user's memory, unless this space is one that cannot have users. An older server
    would ignore that field and `metadata`. Name those that the import `needs`, and it refuses the request instead.
    """
    visibility.require_open(session, Role.CONTRIBUTOR, session.home, "write")
    if mask and session.actor.principal.is_agent:
        raise Forbidden("only a person may mask credentials. Take them out of the files, or ask a person to import.")
    spared = {_key(path) for path in [*keep, *(it.path for it in drafts)]} if make_room else None
    items = []
    with session.dry_run(dry_run):
        run = session.writing_run()
        for draft in drafts:
            bring = partial(_import, session, draft, untrusted, mask, spared)
            if draft.user is None or names.holder_of(session.home.name) or session.home.origin:
                items.append(attempt(session, draft.path, bring))
            else:
                outcome = attempt(session, draft.path, partial(_for_user, session, draft, draft.user, untrusted, bring))
                whose = f"for the user {safe_to_show(draft.user)[: names.MAX_USER_ID]!r}"
                items.append(replace(outcome, reason=f"{whose}: {outcome.reason}" if outcome.reason else whose))
            if spared is not None:
                spared.add(_key(items[-1].path))  # Masking may have changed it.
    return Report(run=None if dry_run else run.uuid, items=tuple(items))


@reads("export_page", "after", route="GET /export")
def export_page(session: Session, after: Position = 0) -> ExportPage:
    """Return the next live notes of this space and the agents' spaces open to you, with proposals where you review."""
    agents = spaces.names_of(session.db, spaces.agents_in(visibility.subtree(session).spaces, session.home.name))
    own = session.existing([session.home.name, *agents])
    reviewed = {it.id for it in own if visibility.sees_all_held(session, it)}
    found: list[Note] = []
    size, last, withheld, archived, home = 0, None, 0, 0, session.home
    for note in notes.after(session.db, [it.id for it in own], after, PAGE_NOTES):
        reviews = note.space_id in reviewed
        held = revisions.held_on(session.db, note) if reviews or home.kind == "user" else []
        shown = [it for it in held if reviews and it.state != "quarantined"]
        withheld += len(held) - len(shown) if home.kind == "user" else 0
        archived += home.kind == "user" and bool(note.current) and not note.live
        for revision in filter(None, [revisions.current(session.db, note), *shown]):
            if not revision.content.deleted:
                # A handle comes of the note's history, which an export does not carry.
                found.append(replace(describe.note(session, revision), handle=""))
                size += len(revision.content.body)
        last = note.id
        if size > PAGE_BYTES:
            break
    user = users.find(session.db, home)
    return ExportPage(
        notes=tuple(found),
        after=last,
        reviewer=visibility.sees_all_held(session, home),
        user=user.id if user else session.caller.end_user,
        withheld=withheld,
        archived=archived,
        has_users=not after and bool(users.page(session.db, home, "", 1, None)),
    )


def _for_user(session: Session, draft: Draft, user: str, untrusted: bool, bring: Callable[[], Outcome]) -> Outcome:
    """Have `bring` import a draft for its user. A copy that an earlier import left in the shared space moves there."""
    home = session.home
    space = names.user_space(names.check_application(home.name), user)
    if session.actor.user_space:
        if space != home.name:
            raise Forbidden("this import is into another user's memory. Make it in the application's space.")
        return bring()
    shared, imported = _shared_copy(session, draft.path)
    with session.for_user(home, user):
        is_new = shared and notes.at(session.db, session.home, shared.path) is None
        if shared and is_new and not shared.live and _overtaken_import(session, imported, shared.current):
            return _left_alone(shared, "archived")
        outcome = bring()
        if not (shared and shared.live and imported):
            return outcome
        if untrusted or session.actor.untrusted:
            return replace(outcome, reason=f"the copy in {home.name} stays, where every user reads it")
        if is_new and shared.live != imported.content:
            _carry_edits(session, imported.content, shared.live)
    gone = submit(session, Change(shared, shared.live.tombstone())).status == "live"
    fate = "is archived" if gone else "stays, where every user reads it, until a reviewer confirms its deletion"
    return replace(outcome, reason=f"the copy in {home.name} {fate}")


def _shared_copy(session: Session, path: str) -> tuple[Target | None, Revision | None]:
    """Return the note that an earlier import made in the shared space for a user's draft, and what it gave it."""
    note = notes.at(session.db, session.home, path) if path.startswith(_ONCE_SHARED) else None
    if not (note and (imported := revisions.last_imported(session.db, note))):
        return None, None
    return target_at(session, session.home, path, note), imported


def _carry_edits(session: Session, imported: Content, edited: Content) -> None:
    """Give a user's new note the edits of its shared copy, unless the source has changed since that was imported."""
    target = locate(session, edited.path)
    if (new := target.live) and new.body == imported.body:
        content = replace(edited, front_matter=new.front_matter, metadata=edited.metadata or new.metadata)
        submit(session, Change(target, content, reaffirm=False))


def _import(session: Session, given: Draft, untrusted: bool, mask: bool, spared: Set[str] | None) -> Outcome:
    if given.agent and not (names.is_id(given.agent) or session.actor.user_space):
        # An agent's notes may arrive in a store before the agent does.
        agent_named(session.db, given.agent)
    draft = masked(session, given) if mask else given
    try:
        outcome = _bring_in(session, draft, untrusted, spared)
    except CredentialRefused as error:
        if mask or session.actor.principal.is_agent:
            raise
        raise CredentialRefused(f"{error.message} Or import with --mask, which replaces the value.") from None
    return outcome if draft == given else replace(outcome, flags=(*outcome.flags, MASKED))


def _bring_in(session: Session, draft: Draft, untrusted: bool, spared: Set[str] | None) -> Outcome:
    """Submit a draft, unless it is as it was last imported and someone has done something to its note since."""
    change = change_for(session, draft, untrusted=untrusted)
    target, content = change.target, change.content
    draft.refuse_conflict(target.path)
    if target.note is None and revisions.was_imported(session.db, target.space.id, content):
        return _left_alone(target, "moved")
    last = revisions.last_imported(session.db, target.note) if target.note and target.current else None
    earlier = _overtaken_import(session, last, target.current)
    if earlier and content != target.live:
        edited = target.live is None or target.live.body != earlier.body
        if draft.apply_to(earlier) == earlier or (edited and content.body == earlier.body):
            return _left_alone(target, "changed" if target.live else "archived")
    written = _submit_within_cap(session, replace(change, reaffirm=False, stated_at=_date(draft, target)), spared)
    revisions.mark_imported(session.db, written.id, written.revision)
    reason = None
    if written.change == "edit" and last is None:
        reason = NOT_IMPORTED
    elif written.change == "edit":
        reason = f"it {'replaces a later edit of' if earlier else 'updates'} the note that was there"
    elif written.status == "pending" and content.is_knowledge and limits.is_overbooked(session.db, target.space):
        reason = f"with all that waits, it may not fit the cap of {target.space.policy.max_notes} notes when confirmed"
    outcome = outcome_of(written)
    return replace(outcome, reason=outcome.reason or reason)


def _overtaken_import(session: Session, last: Revision | None, current: Revision | None) -> Content | None:
    """Return what the `last` import gave a note, if someone has since done other than undo that import."""
    db = session.db
    if not (last and current) or last.content == current.content:
        return None
    before = revisions.get(db, last.note_id, last.base).content if last.base else last.content.tombstone()
    undone = revisions.is_undo(db, current) and (current.base == last.number or current.content.same_as(before))
    return None if undone else last.content


def _left_alone(target: Target, since: str) -> Outcome:
    reason = f"the source is as it was, and the note has been {since} since, so it is left alone"
    return Outcome(space=target.space.name, path=target.path, status="unchanged", reason=reason)


def _date(draft: Draft, target: Target) -> datetime | None:
    """Return a draft's own date, unless it cannot be right, or was not moved on when its text was changed."""
    if (stated := draft.stated_at) is None:
        return None
    stated = stated if stated.tzinfo else stated.replace(tzinfo=UTC)
    is_outdated = target.live and target.current and stated <= target.current.stated_at
    return None if is_outdated or not is_plausible_date(stated) else stated


def _submit_within_cap(session: Session, change: Change, spared: Set[str] | None) -> Written:
    """Submit a change. For it, only notes that are not `spared` are archived, and none if that is None."""
    space, written = change.target.space, submit(session, replace(change, spared=spared or frozenset()))
    if written.archived and spared is None:  # Raising takes that back.
        raise Full(
            f"{space.name} is at its cap of {space.policy.max_notes} notes. Import with --make-room to archive its "
            f"oldest, or raise the cap with: wellkept space set {space.name} max_notes=N"
        )
    return written


def _key(path: str) -> str:
    with suppress(Invalid):
        return paths.fold(paths.normalise(path))
    return path
