"""Notes that may be out of date. The files are on the caller's machine, so the caller says what is in them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from msgspec import Meta

from wellkept.memory.access import visibility
from wellkept.memory.core import Session, reads, writes
from wellkept.memory.history.exposure import KEPT_FOR
from wellkept.memory.notes import addresses, clashing
from wellkept.memory.notes.change import Change, target_at, verdict
from wellkept.memory.notes.gate import submit
from wellkept.memory.notes.write import existing
from wellkept.model.errors import Forbidden, Invalid
from wellkept.model.nouns import NoteRecord, Revision, Role, Space
from wellkept.model.records import Record
from wellkept.model.refs import FINGERPRINT, UNKNOWN
from wellkept.model.results import Entry, Written
from wellkept.model.times import now, parse_expiry
from wellkept.store import clashes, exposures, fingerprints, listing
from wellkept.store.listing import Selection

MAX_LISTED = 100


class Citation(Record):
    """One `file:` ref of one revision. `taken` is the file's fingerprint then, and `found` a differing later one."""

    id: str
    revision: int
    ref: str
    taken: Annotated[str, Meta(pattern=FINGERPRINT)] = UNKNOWN
    found: Annotated[str, Meta(pattern=FINGERPRINT)] | None = None


class Citing(Record):
    """What there is to check in a space. Only a contributor can mark what the check finds."""

    notes: tuple[Entry, ...]
    citations: tuple[Citation, ...]
    may_mark: bool


class Health(Record):
    """The first notes of a space that want a person's attention. No run was served the `unserved` in 90 days."""

    stale: tuple[Entry, ...]
    expired: tuple[Entry, ...]
    unserved: tuple[Entry, ...]
    clashing: tuple[Entry, ...] = ()


@reads("citing")
def notes_to_check(session: Session) -> Citing:
    """Return this space's citing and expired notes, their files' fingerprints, and whether the caller may mark them."""
    db, home = session.db, session.home
    visibility.require_open(session, Role.READER, home, "check notes")
    found = _entries(session, [*fingerprints.citing(db, home.id), *listing.expired(db, home.id)])
    cited = [it for id, entry in found.items() for it in _citations(session, id, entry.id, entry.revision, entry.refs)]
    return Citing(
        notes=tuple(found.values()), citations=tuple(cited), may_mark=session.actor.role(home) >= Role.CONTRIBUTOR
    )


@reads("citations", "written")
def citations(session: Session, written: Sequence[tuple[str, int]]) -> list[Citation]:
    """Return the citations of revisions given by note id and number, if they are live or your own proposals."""
    return [
        citation
        for id, number in written
        for _, note, it in _revision(session, id, number)
        for citation in _citations(session, note.id, id, number, it.content.refs)
    ]


@writes("record_citations", "seen")
def record_citations(session: Session, seen: Sequence[Citation]) -> str | None:
    """Store fingerprints, and return the run's id if a note's stale mark changed, or else None.

    A live note is marked if a citation has `found` set, and unmarked if not. Of other revisions, only the caller's own
    proposals count. A caller whose writes need review cannot replace a live note's `taken`: that citation is skipped.
    """
    db, run = session.db, None
    for citation in seen:
        for space, note, revision in _revision(session, citation.id, citation.revision):
            visibility.require_open(session, Role.CONTRIBUTOR, space, "mark notes")
            if citation.ref not in revision.content.refs:
                continue
            number = fingerprints.LIVE if revision.state == "live" else revision.number
            taken, before = fingerprints.of(db, note.id, number).get(citation.ref, (UNKNOWN, None))
            vouches = number == fingerprints.LIVE and citation.taken != taken != UNKNOWN
            # Taking a warning off a note is as good as changing it.
            if vouches and verdict(session, target_at(session, space, note.key, note)) != "live":
                continue
            if number == fingerprints.LIVE and (before is None) != (citation.found is None):
                session.record("stale" if citation.found else "fresh", space, note.uuid, revision.number)
                run = session.writing_run().uuid
            found = citation.found if number == fingerprints.LIVE else None
            fingerprints.put(db, note.id, number, citation.ref, citation.taken, found, session.run if found else None)
    return run


@writes("reaffirm", "path expires", route="POST /reaffirm/{path}")
def reaffirm(session: Session, path: str, *, expires: str | None = None) -> Written:
    """Clear a note's stale mark, which under review takes a reviewer. An expired one needs `expires`, or "never"."""
    target, _ = existing(session, path)
    if (content := target.live) is None:
        raise addresses.missing(session, path)
    if expires is not None:
        content = replace(content, expires=parse_expiry(expires))
    if content.expires and content.expires <= now():
        raise Invalid(f"{content.path} has expired. Give it a new expiry, such as 90d, or never.")
    if content == target.live and verdict(session, target) != "live":
        raise Forbidden(f"changes to {content.path} pass review, so a reviewer reaffirms it. Ask one, or edit it.")
    # Writing the same text would take back a proposal of the caller's own, which this must leave alone.
    return submit(session, Change(replace(target, held=()) if content == target.live else target, content))


@reads("health", route="GET /health", reads_exposure=True)
def health(session: Session) -> Health:
    """List up to 100 each of this space's notes that are stale, expired, in a clash, or unserved for 90 days."""
    db, home = session.db, session.home
    visibility.require_open(session, Role.READER, home, "read")
    stale, expired, unserved = (
        tuple(reversed(_entries(session, ids[:MAX_LISTED]).values()))
        for ids in (
            fingerprints.stale(db, home.id),
            listing.expired(db, home.id),
            exposures.never_served(db, home.id, now() - KEPT_FOR, MAX_LISTED),
        )
    )
    in_clash = clashes.in_space(db, home.id, [it.id for it in visibility.view(session)], MAX_LISTED)
    marked = clashing.marked(session, list(_entries(session, in_clash).values()))
    return Health(stale=stale, expired=expired, unserved=unserved, clashing=tuple(marked))


def _entries(session: Session, ids: list[int]) -> dict[int, Entry]:
    return listing.by_id(session.db, Selection([session.home.id], session.home.name), ids)


def _revision(session: Session, id: str, number: int) -> list[tuple[Space, NoteRecord, Revision]]:
    """Return a revision with its space and note, if it is still live or the caller's own proposal: one at most."""
    return [
        (space, note, it)
        for space, note in addresses.with_id(session, id)
        if visibility.is_open(session, space) and 0 < number < 2**31
        if (it := visibility.revision(session, space, note, number))
        if it.state == "live" or (it.state == "pending" and session.actor.wrote(it))
    ]


def _citations(session: Session, note: int, id: str, number: int, refs: Sequence[str]) -> list[Citation]:
    known = fingerprints.of(session.db, note) | fingerprints.of(session.db, note, number)
    prints = {ref: known.get(ref, (UNKNOWN, None)) for ref in refs if ref.startswith("file:")}
    return [Citation(id=id, revision=number, ref=ref, taken=it[0], found=it[1]) for ref, it in prints.items()]
