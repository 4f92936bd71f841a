"""Review: held revisions wait until a person confirms, promotes or rejects one exact revision."""

from dataclasses import replace
from typing import Annotated, Literal

from msgspec import Meta

from wellkept.guards.screen import refuse_credentials
from wellkept.memory.access import visibility
from wellkept.memory.access.secrets import refuse_secrets
from wellkept.memory.core import Cursor, Limit, Number, Session, reads, writes
from wellkept.memory.notes import describe, limits, replacing
from wellkept.memory.notes.change import Change, Target, base_of, rebased, rebased_anyway, target_at
from wellkept.memory.notes.gate import submit
from wellkept.memory.notes.held import Targets, answers_for, choose, latest
from wellkept.model import names, paths
from wellkept.model.content import Content, Draft
from wellkept.model.decisions import Verdict
from wellkept.model.diffs import diff
from wellkept.model.errors import Conflict, Invalid
from wellkept.model.etags import ETags, etag, require_match
from wellkept.model.nouns import Revision, Role, State
from wellkept.model.results import Hit, Page, Proposal, Written, paged
from wellkept.recall.similarity import overlap
from wellkept.store import decisions, notes, revisions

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


@reads("proposal", "target")
def proposal(session: Session, target: str) -> Proposal:
    """Return one proposal as `pending` lists it, or what its author has revised it to. If it is gone, say why."""
    return _proposal(session, choose(session, latest(session, target), "pending", Role.REVIEWER, "confirm")[0])


@writes("confirm", "targets replaces if_match", route="POST /confirm", concurrent=True)
def confirm(
    session: Session, targets: Targets, *, replaces: str | None = None, if_match: ETags | None = None
) -> list[Written]:
    """Put proposals live, all or none. One whose note has changed since is merged if that is clean.

    With `if_match`, each must still have one of those ETags, as `pending` gave them. For one proposal, `replaces` names
    a live note that is archived in its favour, as `PATH@3` if it must still be at that revision. An empty one keeps the
    note that its author meant to replace.
    """
    chosen = choose(session, targets, "pending", Role.REVIEWER, "confirm")
    _require_as_seen(session, chosen, if_match)
    if replaces is not None:
        held, *others = chosen
        if others or held.content.deleted:
            raise Invalid("one new text takes the place of one note. Name a single proposal that is no deletion.")
        space = session.space(held.space)
        link = replacing.other_note_id(session, space, held.content.path, replaces) if replaces else None
        revisions.set_link(session.db, held, link)
        chosen = [replace(held, link=link)]
    return [_decided(session, held, "confirmed", _accept(session, held, "confirm")) for held in chosen]


@writes("amend", "target body title if_revision if_match", route="POST /amend", concurrent=True)
def amend(
    session: Session,
    target: str,
    body: str,
    *,
    title: str | None = None,
    if_revision: Number | None = None,
    if_match: ETags | None = None,
) -> Written:
    """Confirm one proposal with your own wording, outdated or not. The proposed text never goes live.

    You are the author of the result, and undoing the proposer's run still takes it back. Start from the proposal's
    `body`, and give its `etag` as `if_match` or the live revision that you saw as `if_revision`. Your wording meets the
    guards, apart from what the proposal already said.
    """
    held, *others = choose(session, target, "pending", Role.REVIEWER, "confirm")
    if others or held.content.deleted:
        raise Invalid("one proposal is edited at a time, and a deletion has no text to edit. Confirm or reject it.")
    _require_as_seen(session, [held], if_match)
    place = _target_of(session, held)
    proposed, _ = rebased_anyway(session, held, place.live)
    content = Draft(held.content.path, body.encode(), title).apply_to(proposed)
    own = replace(held, author=session.actor.principal.name, token_maker=session.token_maker)
    change = _accepting(own, place, content, "confirm")
    written = submit(session, replace(change, if_revision=if_revision, reviewed=proposed))
    return _decided(session, held, "confirmed" if content == proposed else "edited", written)


@writes("reject", "targets reason", route="POST /reject", concurrent=True)
def reject(session: Session, targets: Targets, *, reason: Reason = "") -> list[Written]:
    """Turn down proposals, or discard quarantined notes. A proposal's author is told the `reason`."""
    refuse_credentials("reason", reason)
    chosen = choose(session, targets, None, Role.REVIEWER, "reject")
    spaces = list({name for held in chosen for name in names.lineage(held.space)})
    refuse_secrets(session, Content("reason", body=reason.encode()), spaces)
    return [close(session, held, "rejected", reason) for held in chosen]


@writes("withdraw", "targets", route="POST /withdraw", concurrent=True)
def withdraw(session: Session, targets: Targets) -> list[Written]:
    """Take back your own proposals, or those of an agent that you launched."""
    chosen = choose(session, targets, "pending", Role.CONTRIBUTOR, "withdraw")
    return [close(session, held, "withdrawn") for held in chosen]


@writes("promote", "target to if_match", route="POST /promote", concurrent=True)
def promote(session: Session, target: str, *, to: str | None = None, if_match: ETags | None = None) -> Written:
    """Let one quarantined note out, to the path that it was meant for or to a new one. The path must be free.

    `if_match` is its `etag`, as `quarantine` gave it.
    """
    held, *others = choose(session, target, "quarantined", Role.REVIEWER, "promote")
    if others:
        raise Invalid("quarantined notes are promoted one at a time. Give the path of one.")
    _require_as_seen(session, [held], if_match)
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
    if not held.untrusted and (state == "rejected" or not answers_for(session, held)):
        decisions.add(session.db, held, state)
    return replace(describe.written(session, held, state), change=None)


def _decided(session: Session, held: Revision, verdict: Verdict, written: Written) -> Written:
    decisions.add(session.db, held, verdict)
    return written


def _proposal(session: Session, held: Revision) -> Proposal:
    current = revisions.current(session.db, notes.get(session.db, held.note_id))
    live = current.content if current and not current.content.deleted else None
    merged, clean = rebased_anyway(session, held, live)
    return Proposal(
        **vars(replace(describe.version(session, held, live, merged), title=merged.title)),
        body=merged.text or "",
        outdated=not clean or replacing.lost_its_replacement(session, held),
        similar=tuple(_with_opening(session, it) for it in replacing.beside(session, held)),
        launcher=held.launcher,
        meanwhile=_meanwhile(session, held, current),
        archives=limits.would_archive(session.db, session.space(held.space)) if _adds_a_note(held, live) else (),
        etag=_etag(session, held),
    )


def _with_opening(session: Session, hit: Hit) -> Hit:
    """Return a hit with the start of its text, since a reviewer may archive it on the strength of that snippet."""
    return replace(hit, snippet=overlap.one_line(describe.text(session, hit)))


def _meanwhile(session: Session, held: Revision, current: Revision | None) -> str:
    if current is None or current.number == held.base:
        return ""
    archived = f"@@ archived by {current.author} @@\n" if current.content.deleted else ""
    return archived + diff(base_of(session, held), current.content)


def _adds_a_note(held: Revision, live: Content | None) -> bool:
    return held.content.is_knowledge and not (held.content.deleted or held.link or (live and live.is_knowledge))


def _etag(session: Session, held: Revision) -> str:
    """Return a name for a held revision, with its note and the one that it replaces as they are now."""
    other = replacing.linked(session, held)
    return etag(held.note, held.number, notes.get(session.db, held.note_id).current, other and other[1].id)


def _require_as_seen(session: Session, chosen: list[Revision], seen: ETags | None) -> None:
    allowed = {seen} if isinstance(seen, str) else set(seen or ())
    for held in chosen if seen is not None else ():
        if (current := _etag(session, held)) not in allowed:
            other = replacing.linked_path(session, held)
            changed = f"{held.content.path}{f' or {other}' if other else ''} has changed since you looked"
            require_match(seen, current, changed)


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
