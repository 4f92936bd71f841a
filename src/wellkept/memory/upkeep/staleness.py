"""Notes that may be out of date. The files are on the caller's machine, so the caller says what is in them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import field, replace
from datetime import datetime, timedelta
from itertools import chain
from typing import Annotated, Self

from msgspec import Meta

from wellkept.memory.access import visibility
from wellkept.memory.core import Number, Session, reads, writes
from wellkept.memory.history.exposure import KEPT_FOR
from wellkept.memory.notes import addresses, clashing
from wellkept.memory.notes.change import Change, target_at, verdict
from wellkept.memory.notes.gate import run_guards, submit
from wellkept.memory.notes.write import existing
from wellkept.model.content import Content, check, title_from_path
from wellkept.model.errors import Forbidden, Invalid, WellkeptError
from wellkept.model.nouns import NoteRecord, Revision, Role, Space
from wellkept.model.records import Record
from wellkept.model.refs import DETAIL, FINGERPRINT, GONE, MAX_REF, UNKNOWN
from wellkept.model.results import Entry, Written
from wellkept.model.times import has_passed, now, parse_expiry
from wellkept.store import clashes, exposures, fingerprints, listing
from wellkept.store.listing import Selection

MAX_LISTED = 100
GRACE = timedelta(days=14)
"""How long a note has to be served, after it was written, before it counts as unserved."""
MAX_TEXT = 64 * 1024
"""Characters of a note that are searched for the names of symbols and values."""


class Citation(Record):
    """One `file:` ref of one revision. `taken` is the file's fingerprint then, and `found` a differing later one.

    Their details are apart because older clients refuse any other form of fingerprint. `new_ref` is for a file that is
    gone because it was renamed.
    """

    id: str
    revision: int
    ref: str
    taken: Annotated[str, Meta(pattern=FINGERPRINT)] = UNKNOWN
    found: Annotated[str, Meta(pattern=FINGERPRINT)] | None = None
    detail: Annotated[str, Meta(pattern=DETAIL)] = ""
    found_detail: Annotated[str, Meta(pattern=DETAIL)] = ""
    new_ref: Annotated[str, Meta(pattern=r"^file:", max_length=MAX_REF)] | None = None
    stated_at: datetime | None = None

    def accepted(self) -> Self:
        """Return the citation with whatever was found as its baseline."""
        if self.found is None:
            return self
        return replace(self, taken=self.found, detail=self.found_detail, found=None, found_detail="")


class Citations(list[Citation]):
    """Citations, with the `texts` of their notes by id. An older server sends no texts."""

    texts: Mapping[str, str] = {}

    def __init__(self, items: Iterable[Citation], texts: Mapping[str, str]) -> None:
        super().__init__(items)
        self.texts = texts


class Citing(Record):
    """What there is to check in a space. Only a contributor can mark what the check finds."""

    notes: tuple[Entry, ...]
    citations: tuple[Citation, ...]
    may_mark: bool
    texts: dict[str, str] = field(default_factory=dict)


class Health(Record):
    """The first notes of a space that want a person's attention.

    The `unserved` were written over 14 days ago, and no run was served them in the last 90.
    `renamed` gives the new ref for each ref whose file a check found renamed. `truncated` names the lists that have
    more notes than are here.
    """

    stale: tuple[Entry, ...]
    expired: tuple[Entry, ...]
    unserved: tuple[Entry, ...]
    clashing: tuple[Entry, ...] = ()
    renamed: dict[str, str] = field(default_factory=dict, hash=False)
    truncated: tuple[str, ...] = ()


@reads("citing")
def notes_to_check(session: Session) -> Citing:
    """Return this space's citing and expired notes, their files' fingerprints, and whether the caller may mark them."""
    db, home = session.db, session.home
    visibility.require_open(session, Role.READER, home, "check notes")
    citing = fingerprints.citing(db, home.id)
    found = _entries(session, [*citing, *listing.expired(db, home.id)])
    cited = [
        citation
        for id, it in found.items()
        for citation in _citations(session, id, it.refs, it.id, it.revision, it.stated_at)
    ]
    bodies = (it for at in range(0, len(citing), 500) for it in listing.texts(db, citing[at : at + 500]).items())
    return Citing(
        notes=tuple(found.values()),
        citations=tuple(cited),
        may_mark=session.actor.role(home) >= Role.CONTRIBUTOR,
        texts={found[id].id: _text(found[id], body) for id, body in bodies if id in found},
    )


@reads("citations", "written")
def citations(session: Session, written: Sequence[tuple[str, int]]) -> Citations:
    """Return the citations of revisions given by note id and number, if they are live or your own proposals."""
    found = [(id, it) for id, number in written for _, _, it in _revision(session, id, number) if it.content.refs]
    cited = (_citations(session, it.note_id, it.content.refs, id, it.number, it.stated_at) for id, it in found)
    texts = {id: _text(it.content, it.content.body.decode(errors="replace")) for id, it in found}
    return Citations(chain.from_iterable(cited), texts)


@writes("record_citations", "seen", concurrent=True)
def record_citations(session: Session, seen: Sequence[Citation]) -> str | None:
    """Store fingerprints, and return the run's id if a note's stale mark changed, or else None.

    A live note is marked if a citation has `found` set, and unmarked if not. Of other revisions, only the caller's own
    proposals count. A caller whose writes need review cannot replace a live note's `taken`: that citation is skipped.
    """
    db, run = session.db, None
    for citation in seen:
        session.start_item()
        for space, note, revision in _revision(session, citation.id, citation.revision):
            visibility.require_open(session, Role.CONTRIBUTOR, space, "mark notes")
            session.lock(space.name)
            if citation.ref not in revision.content.refs:
                continue
            number = fingerprints.LIVE if revision.state == "live" else revision.number
            taken, before = fingerprints.of(db, note.id, number).get(citation.ref, (UNKNOWN, None))
            # An older client sends back a fingerprint without the detail that it does not know.
            same = not citation.detail and citation.taken == taken.partition(" ")[0]
            baseline = taken if same else f"{citation.taken} {citation.detail}".rstrip()
            vouches = number == fingerprints.LIVE and baseline != taken != UNKNOWN
            # Taking a warning off a note is as good as changing it.
            if vouches and verdict(session, target_at(session, space, note.key, note)) != "live":
                continue
            if number == fingerprints.LIVE and (before is None) != (citation.found is None):
                session.record("stale" if citation.found else "fresh", space, note.uuid, revision.number)
                run = session.writing_run().uuid
            found = _finding(session, space, revision.content, citation) if number == fingerprints.LIVE else None
            fingerprints.put(db, note.id, number, citation.ref, baseline, found, session.run if found else None)
    return run


@writes("reaffirm", "path expires if_revision", route="POST /reaffirm/{path}", concurrent=True)
def reaffirm(session: Session, path: str, *, expires: str | None = None, if_revision: Number | None = None) -> Written:
    """Clear a note's stale mark, which under review takes a reviewer. An expired one needs `expires`, or "never".

    A ref whose file a check has found renamed becomes the new ref.
    """
    target, _ = existing(session, path)
    if target.note is None or (content := target.live) is None:
        raise addresses.missing(session, path)
    known = fingerprints.of(session.db, target.note.id)
    renamed = {ref: new for ref, (_, found) in known.items() if (new := fingerprints.new_ref(found))}
    content = replace(content, refs=tuple(dict.fromkeys(renamed.get(it, it) for it in content.refs)))
    if expires is not None:
        content = replace(content, expires=parse_expiry(expires))
    if has_passed(content.expires):
        raise Invalid(f"{content.path} has expired. Give it a new expiry, such as 90d, or never.")
    if content == target.live and verdict(session, target) != "live":
        raise Forbidden(f"changes to {content.path} pass review, so a reviewer reaffirms it. Ask one, or edit it.")
    # Writing the same text would take back a proposal of the caller's own, which this must leave alone.
    aimed = replace(target, held=()) if content == target.live else target
    written = submit(session, Change(aimed, content, if_revision, stated_at=now()))
    if written.status in ("live", "unchanged"):
        fingerprints.accept(session.db, target.note.id, even_gone=True)
    return written


@reads("health", route="GET /health", reads_exposure=True)
def health(session: Session) -> Health:
    """List up to 100 each of this space's notes that are stale, expired, in a clash, or unserved for 90 days."""
    db, home = session.db, session.home
    visibility.require_open(session, Role.READER, home, "read")
    found = {
        "stale": fingerprints.stale(db, home.id),
        "expired": listing.expired(db, home.id),
        "unserved": exposures.never_served(db, home.id, now() - KEPT_FOR, now() - GRACE, MAX_LISTED + 1),
        "clashing": clashes.in_space(db, home.id, [it.id for it in visibility.view(session)], MAX_LISTED + 1),
    }
    stale, expired, unserved, in_clash = (list(_entries(session, it[:MAX_LISTED]).values()) for it in found.values())
    return Health(
        stale=tuple(reversed(stale)),
        expired=tuple(reversed(expired)),
        unserved=tuple(reversed(unserved)),
        clashing=tuple(clashing.marked(session, in_clash)),
        renamed=dict(fingerprints.renames(db, [home.id])),
        truncated=tuple(name for name, ids in found.items() if len(ids) > MAX_LISTED),
    )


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


def _citations(
    session: Session, note: int, refs: Sequence[str], id: str, number: int, stated_at: datetime | None
) -> Iterator[Citation]:
    live = fingerprints.following_renames(fingerprints.of(session.db, note))
    known = live | fingerprints.of(session.db, note, number)
    for ref in filter(lambda it: it.startswith("file:"), refs):
        baseline, finding = known.get(ref, (UNKNOWN, None))
        (taken, _, detail), (found, _, found_detail) = baseline.partition(" "), (finding or "").partition(" ")
        yield Citation(
            id=id,
            revision=number,
            ref=ref,
            taken=taken,
            detail=detail,
            found=found or None,
            found_detail="" if found == GONE else found_detail,
            new_ref=fingerprints.new_ref(finding),
            stated_at=stated_at,
        )


def _finding(session: Session, space: Space, content: Content, citation: Citation) -> str | None:
    """Return what a check found, as it is stored. A new ref that the note could not take is left out."""
    if citation.found != GONE:
        return citation.found and f"{citation.found} {citation.found_detail}".rstrip()
    with suppress(WellkeptError):
        if citation.new_ref:
            check(offered := replace(content, refs=(citation.new_ref,)))
            if not run_guards(session, space, content, offered):
                return f"{GONE} {citation.new_ref}"
    return GONE


def _text(note: Entry | Content, body: str) -> str:
    """Return all that a note's author wrote. A title that was made from its path is not that."""
    title = "" if note.title == title_from_path(note.path) else note.title
    return f"{title}\n{note.description}\n{body[:MAX_TEXT]}"
