"""Review: held revisions wait until a person confirms, promotes or rejects one exact revision."""

import re
from dataclasses import replace
from typing import Annotated, Literal

from msgspec import Meta

from wellkept.guards.screen import refuse_credentials
from wellkept.memory.access import visibility
from wellkept.memory.core import Cursor, Limit, Number, Session, reads, writes
from wellkept.memory.notes import addresses, describe, replacing
from wellkept.memory.notes.change import Change, Target, rebased, target_at
from wellkept.memory.notes.gate import submit
from wellkept.model import names, paths
from wellkept.model.content import Content, Draft
from wellkept.model.errors import Conflict, Forbidden, Invalid, NotFound
from wellkept.model.nouns import Revision, Role, State
from wellkept.model.results import Page, Proposal, Written, paged
from wellkept.store import notes, revisions, runs

Targets = str | list[str]
"""Paths, slugs, ids of notes or ids of runs. `PATH@3` means revision 3 and no other."""
Reason = Annotated[str, Meta(max_length=1000, pattern=r"^[^\x00]*$")]


@reads("pending", "limit cursor", route="GET /pending")
def pending(session: Session, *, limit: Limit | None = None, cursor: Cursor | None = None) -> Page[Proposal]:
    """List the proposals here, below and in your own spaces, oldest first: all where you review, else only yours."""
    return _queue(session, "pending", limit, cursor)


@reads("quarantine", "limit cursor", route="GET /quarantine")
def quarantine(session: Session, *, limit: Limit | None = None, cursor: Cursor | None = None) -> Page[Proposal]:
    """List what waits in quarantine in this space and below it. For reviewers only."""
    visibility.require_open(session, Role.REVIEWER, session.home, "see the quarantine")
    return _queue(session, "quarantined", limit, cursor)


@writes("confirm", "targets replaces", route="POST /confirm")
def confirm(session: Session, targets: Targets, *, replaces: str | None = None) -> list[Written]:
    """Put proposals live, all or none. One whose note has changed since is merged if that is clean.

    For one proposal, `replaces` names a live note that is archived in its favour. An empty one keeps the note that its
    author meant to replace.
    """
    chosen = _choose(session, targets, "pending", Role.REVIEWER, "confirm")
    if replaces is not None:
        held, *others = chosen
        if others or held.content.deleted:
            raise Invalid("one new text takes the place of one note. Name a single proposal that is no deletion.")
        space = session.space(held.space)
        link = replacing.other_note_id(session, space, held.content.path, replaces) if replaces else None
        revisions.set_link(session.db, held, link)
        chosen = [replace(held, link=link)]
    return [_accept(session, held, "confirm") for held in chosen]


@writes("amend", "target body title if_revision", route="POST /amend")
def amend(
    session: Session, target: str, body: str, *, title: str | None = None, if_revision: Number | None = None
) -> Written:
    """Confirm one proposal with your own wording, outdated or not. The proposed text never goes live.

    You are the author of the result, and undoing the proposer's run still takes it back. `if_revision` is the live
    revision that you saw. Your wording meets the guards, apart from what the proposal already said.
    """
    held, *others = _choose(session, target, "pending", Role.REVIEWER, "confirm")
    if others or held.content.deleted:
        raise Invalid("one proposal is edited at a time, and a deletion has no text to edit. Confirm or reject it.")
    place = _target_of(session, held)
    proposed = rebased(session, held, place.live) or held.content
    content = Draft(held.content.path, body.encode(), title).apply_to(proposed)
    own = replace(held, author=session.actor.principal.name, token_maker=session.token_maker)
    change = _accepting(own, place, content, "confirm")
    return submit(session, replace(change, if_revision=if_revision, reviewed=proposed))


@writes("reject", "targets reason", route="POST /reject")
def reject(session: Session, targets: Targets, *, reason: Reason = "") -> list[Written]:
    """Turn down proposals, or discard quarantined notes."""
    refuse_credentials("reason", reason)
    chosen = _choose(session, targets, None, Role.REVIEWER, "reject")
    return [close(session, held, "rejected", reason) for held in chosen]


@writes("withdraw", "targets", route="POST /withdraw")
def withdraw(session: Session, targets: Targets) -> list[Written]:
    """Take back your own proposals, or those of an agent that you launched."""
    chosen = _choose(session, targets, "pending", Role.CONTRIBUTOR, "withdraw")
    return [close(session, held, "withdrawn") for held in chosen]


@writes("promote", "target to", route="POST /promote")
def promote(session: Session, target: str, *, to: str | None = None) -> Written:
    """Let one quarantined note out, to the path that it was meant for or to a new one. The path must be free."""
    held, *others = _choose(session, target, "quarantined", Role.REVIEWER, "promote")
    if others:
        raise Invalid("quarantined notes are promoted one at a time. Give the path of one.")
    path = paths.normalise(to) if to is not None else held.content.path
    if path == held.content.path:
        return _accept(session, held, "promote")
    space = session.space(held.space)
    note = notes.at(session.db, space, path)
    if note and note.live:
        raise Conflict(f"{path} already exists. Choose another path, or delete that note first.")
    place = target_at(session, space, path, note)
    written = submit(session, _accepting(held, place, replace(held.content, path=path), "promote"))
    if written.id != held.note:
        # No copy stays behind, where erasing the promoted note would not reach it.
        revisions.remove_draft(session.db, held)
        notes.remove_if_empty(session.db, notes.get(session.db, held.note_id))
    return written


def close(session: Session, held: Revision, state: Literal["rejected", "withdrawn"], reason: str = "") -> Written:
    """Mark a held revision as rejected or withdrawn, and record the event. It does not check the caller's role."""
    revisions.close(session.db, held, state, reason)
    if state == "rejected":
        revisions.set_reviewer(session.db, held, session.actor.principal, session.writing_run())
    session.record("reject" if state == "rejected" else "withdraw", session.space(held.space), held.note, held.number)
    return replace(describe.written(session, held, state), change=None)


def _proposal(session: Session, held: Revision) -> Proposal:
    current = revisions.current(session.db, notes.get(session.db, held.note_id))
    live = current.content if current and not current.content.deleted else None
    merged = rebased(session, held, live)
    return Proposal(
        **vars(describe.version(session, held, live, merged)),
        body=held.content.text or "",
        outdated=merged is None or replacing.lost_its_replacement(session, held),
        similar=replacing.similar(session, session.space(held.space), held.content, held.note_id),
    )


def _accept(session: Session, held: Revision, action: str) -> Written:
    """Put a held revision live, merged with later changes to its note, or raise `Conflict` if it is outdated."""
    target = _target_of(session, held)
    merged = rebased(session, held, target.live)
    if merged is None:
        raise Conflict(
            f"{held.content.path}@{held.number} is outdated: the note has changed since, in the same place. "
            "Its author can write it again, or you can reject it."
        )
    if replacing.lost_its_replacement(session, held):
        raise Conflict(
            f"{held.content.path}@{held.number} is outdated: the note that was to take its place has changed or gone. "
            "Reject it."
        )
    return submit(session, _accepting(held, target, merged, action))


def _target_of(session: Session, held: Revision) -> Target:
    return target_at(session, session.space(held.space), held.content.path, notes.get(session.db, held.note_id))


def _accepting(held: Revision, target: Target, content: Content, action: str) -> Change:
    """Return the change that lets a held revision in. A reviewer's yes overrides flags, and no other check."""
    return Change(target, content, reviewed=content, flags=held.flags, link=held.link, accepts=held, action=action)


def _queue(session: Session, state: State, limit: int | None, cursor: str | None) -> Page[Proposal]:
    found = revisions.held(session.db, visibility.revisions_in(session), state, int(cursor or 0), (limit or 2**31) + 1)
    return paged(((held.id, _proposal(session, held)) for held in found), limit)


def _choose(session: Session, targets: Targets, state: State | None, needed: Role, doing: str) -> list[Revision]:
    """Return the held revisions that the targets name. Raise if one names none, or the caller may not act on one."""
    if not targets:
        raise Invalid(f"say what to {doing}: paths, slugs or ids, or the id of a run.")
    waiting = revisions.held(session.db, visibility.revisions_in(session), state)
    chosen: dict[int, Revision] = {}
    for target in [targets] if isinstance(targets, str) else targets:
        if not (found := _named(session, target, waiting, own=doing == "withdraw")):
            visibility.require_open(session, needed, session.home, doing)
            queue = "quarantine" if state == "quarantined" else "pending"
            raise NotFound(f"nothing for you to {doing} is at {target} in {session.home.name}. See `wellkept {queue}`.")
        chosen |= {held.id: held for held in found}
    for held in chosen.values():
        visibility.require_open(session, needed, session.space(held.space), doing)
        if doing == "withdraw" and not _answers_for(session, held):
            raise Forbidden(
                f"{held.content.path} was proposed by {held.author}. Use `wellkept reject` to turn it down."
            )
    return list(chosen.values())


def _named(session: Session, target: str, waiting: list[Revision], *, own: bool) -> list[Revision]:
    """Return the revisions that one target names. A note's address wins over a run's key, which a client chooses."""
    if exact := re.fullmatch(r"(.+)@(\d{1,9})", target):
        return _at(session, exact[1], int(exact[2]), waiting, own=own)
    of_run = {run.id for run in runs.named(session.db, target)} if target.isprintable() else set()
    try:
        found = _at(session, target, None, waiting, own=own)
    except Invalid:
        if not of_run:
            raise
        found = []
    return found or [held for held in waiting if held.run_id in of_run]


def _at(session: Session, address: str, number: int | None, waiting: list[Revision], *, own: bool) -> list[Revision]:
    """Return at most one waiting revision at an address: this space's, then the caller's if `own`. A tie raises."""
    named, rest = addresses.split(session, address)
    path = paths.normalise(rest)
    key = paths.fold(paths.unquarantined(path))
    found = [
        held
        for held in waiting
        if number in (None, held.number)
        and (named is None or held.space == named.name)
        and (held.untrusted or path == paths.unquarantined(path))
        and (
            (names.is_id(rest) and held.note.startswith(rest))
            or key in (paths.fold(held.content.path), notes.get(session.db, held.note_id).key)
        )
    ]
    found = [held for held in found if held.space == session.home.name] or found
    found = [held for held in found if own and _answers_for(session, held)] or found
    if len(found) > 1:
        choices = ", ".join(f"{held.note[:8]}@{held.number} by {held.author} in {held.space}" for held in found)
        raise Conflict(f"several changes wait at {address}. Name one: {choices}.")
    return found


def _answers_for(session: Session, held: Revision) -> bool:
    """Whether the caller wrote a revision, or launched the agent that did."""
    return session.actor.wrote(held) or held.launcher == session.actor.principal.name
