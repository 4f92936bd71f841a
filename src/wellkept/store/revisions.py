"""Revisions: what each says never changes, only its state does."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from wellkept.model.content import ChangeKind, Content, digest
from wellkept.model.nouns import NoteRecord, Principal, Revision, Run, State
from wellkept.model.times import now
from wellkept.store import bodies
from wellkept.store.db.database import Row, Transaction, moment

HELD = "v.state IN ('pending', 'quarantined')"

_SELECT = """SELECT v.id, v.note_id, n.uuid, s.name, v.number, v.state, v.base, v.published, v.untrusted, v.flags,
    a.name, l.name, v.run_id, r.uuid, w.name, v.review_run_id, v.reason, v.created_at, v.link,
    v.path, v.title, v.description, v.kind, v.refs, v.pinned, v.expires, v.speaker, v.said_at, v.front_matter, v.change,
    v.successor, v.shared_head, v.shared_tail, v.body
FROM revisions v JOIN notes n ON n.id = v.note_id JOIN spaces s ON s.id = v.space_id
JOIN principals a ON a.id = v.author_id JOIN runs r ON r.id = v.run_id JOIN principals l ON l.id = r.launcher_id
LEFT JOIN principals w ON w.id = v.reviewer_id"""


class RevisionFilter(NamedTuple):
    """SQL that a caller may see the revision `v`, with its parameters. `visibility.revisions_in` makes one."""

    condition: str
    parameters: Mapping[str, object]


def add(
    db: Transaction,
    note: NoteRecord,
    content: Content,
    *,
    state: State,
    change: ChangeKind,
    base: int | None,
    flags: Sequence[str],
    author: Principal,
    run_id: int,
    link: str | None,
) -> Revision:
    number = db.value("UPDATE notes SET last_number = last_number + 1 WHERE id = :id RETURNING last_number", id=note.id)
    db.insert(
        "revisions",
        note_id=note.id,
        number=number,
        space_id=note.space_id,
        state=state,
        change=change,
        base=base,
        untrusted=state == "quarantined",
        flags=json.dumps(flags),
        author_id=author.id,
        run_id=run_id,
        created_at=now(),
        link=link,
        path=content.path,
        title=content.title,
        description=content.description,
        kind=content.kind,
        refs=json.dumps(content.refs, ensure_ascii=False),
        pinned=content.pinned,
        expires=content.expires,
        speaker=content.speaker,
        said_at=content.time,
        front_matter=content.front_matter,
        size=len(content.body),
        digest=digest(content.body),
        body=content.body,
    )
    return get(db, note.id, number)


def get(db: Transaction, note_id: int, number: int) -> Revision:
    found = find(db, note_id, number)
    assert found is not None
    return found


def find(db: Transaction, note_id: int, number: int) -> Revision | None:
    return next(iter(_select(db, "v.note_id = :note AND v.number = :number", note=note_id, number=number)), None)


def published_with_body(db: Transaction, note: NoteRecord, body: bytes) -> list[Revision]:
    """Newest first."""
    condition = "v.note_id = :note AND v.digest = :digest AND v.published IS NOT NULL ORDER BY v.published DESC"
    return _select(db, condition, note=note.id, digest=digest(body))


def current(db: Transaction, note: NoteRecord | None) -> Revision | None:
    return get(db, note.id, note.current) if note and note.current else None


def of_note(
    db: Transaction,
    note: NoteRecord,
    visible: RevisionFilter,
    *,
    limit: int,
    number: int | None = None,
    before: int | None = None,
) -> list[Revision]:
    """Newest first."""
    which = "AND v.number = :number" * (number is not None) + "AND v.number < :before" * (before is not None)
    condition = f"v.note_id = :note AND {visible.condition} {which} ORDER BY v.number DESC LIMIT :limit"
    return _select(db, condition, note=note.id, number=number, before=before, limit=limit, **visible.parameters)


def held(
    db: Transaction, visible: RevisionFilter, state: State | None = None, after: int = 0, limit: int = 2**31
) -> list[Revision]:
    """Oldest first."""
    condition = f"{HELD} AND {visible.condition} {'AND v.state = :state' if state else ''} AND v.id > :after"
    return _select(
        db, f"{condition} ORDER BY v.id LIMIT :limit", state=state, after=after, limit=limit, **visible.parameters
    )


def count_held(db: Transaction, visible: RevisionFilter) -> dict[State, tuple[int, datetime]]:
    """How many are in each state that any is in, and since when the oldest."""
    sql = (
        f"SELECT state, count(*), min(created_at) FROM revisions v WHERE {HELD} AND {visible.condition} GROUP BY state"
    )
    return {state: (count, moment(oldest)) for state, count, oldest in db.all(sql, **visible.parameters)}


def pending_in(db: Transaction, space: int) -> tuple[int, datetime | None]:
    """How many proposals wait, whoever made them, and since when the oldest."""
    sql = (
        f"SELECT count(*), min(created_at) FROM revisions v WHERE {HELD} AND v.state = 'pending' AND space_id = :space"
    )
    ((count, oldest),) = db.all(sql, space=space)
    return count, moment(oldest)


def pending_by(db: Transaction, space: int, author: Principal, launcher: Principal) -> int:
    sql = f"""SELECT count(*) FROM revisions v JOIN runs r ON r.id = v.run_id WHERE {HELD} AND v.state = 'pending'
    AND v.space_id = :space AND v.author_id = :author AND r.launcher_id = :launcher"""
    return int(db.value(sql, space=space, author=author.id, launcher=launcher.id))


def paths_replaced_by(db: Transaction, note_uuid: str) -> list[str]:
    sql = "SELECT path FROM revisions WHERE link = :note AND change = 'delete' AND state = 'live' ORDER BY id"
    return db.column(sql, note=note_uuid)


def set_link(db: Transaction, revision: Revision, link: str | None) -> None:
    db.update("revisions", revision.id, link=link)


def held_on(db: Transaction, note: NoteRecord) -> list[Revision]:
    condition = f"{HELD} AND v.space_id = :space AND v.note_id = :note ORDER BY v.id"
    return _select(db, condition, space=note.space_id, note=note.id)


def last_with_text(db: Transaction, note: NoteRecord) -> Revision | None:
    """The revision that was live most recently, tombstones aside."""
    condition = (
        "v.note_id = :note AND v.published IS NOT NULL AND v.change <> 'delete' ORDER BY v.published DESC LIMIT 1"
    )
    return next(iter(_select(db, condition, note=note.id)), None)


def last_from(db: Transaction, note: NoteRecord, label: str) -> Revision | None:
    """The last that a run with this label put live, aside from what an import archived to make room."""
    condition = """v.note_id = :note AND v.published IS NOT NULL AND r.label = :label
    AND (v.change <> 'delete' OR r.label <> 'import') ORDER BY v.published DESC LIMIT 1"""
    return next(iter(_select(db, condition, note=note.id, label=label)), None)


def accepted_flags(db: Transaction, note: NoteRecord) -> tuple[str, ...]:
    """Every flag that has gone live on a note. Only the revision that brought the wording in carries it."""
    sql = "SELECT DISTINCT flags FROM revisions WHERE note_id = :note AND published IS NOT NULL"
    return tuple(flag for flags in db.column(sql, note=note.id) for flag in json.loads(flags))


def notes_of_run(db: Transaction, run: Run) -> list[int]:
    """The notes that a run wrote or accepted, the one that it touched last first."""
    return db.column(
        """SELECT note_id FROM revisions WHERE run_id = :run OR review_run_id = :run
        GROUP BY note_id ORDER BY max(id) DESC""",
        run=run.id,
    )


def timeline(db: Transaction, note: NoteRecord, run: Run) -> list[tuple[int, bool]]:
    """The numbers of the published revisions in the order that they went live, and whether each is the run's."""
    rows = db.all(
        """SELECT number, run_id, review_run_id FROM revisions
        WHERE note_id = :note AND published IS NOT NULL ORDER BY published""",
        note=note.id,
    )
    return [(number, run.id in runs) for number, *runs in rows]


def built_on(db: Transaction, revision: Revision) -> list[tuple[int, int]]:
    """The number and run of each earlier draft that a held revision took the place of, newest first."""
    rows = db.all(
        "SELECT number, supersedes, run_id FROM revisions WHERE note_id = :note AND published IS NULL",
        note=revision.note_id,
    )
    drafts = {number: (supersedes, run_id) for number, supersedes, run_id in rows}
    chain, number = [], drafts[revision.number][0]
    while number in drafts:
        chain.append((number, drafts[number][1]))
        number = drafts[number][0]
    return chain


def publish(db: Transaction, revision: Revision, after: int | None, event: int, change: ChangeKind) -> None:
    flags = json.dumps(revision.flags)
    db.update("revisions", revision.id, state="live", base=after, published=event, change=change, flags=flags)


def replace(db: Transaction, old: Revision, new: Revision) -> None:
    db.update("revisions", old.id, state="replaced")
    if old.published is None:
        db.update("revisions", new.id, supersedes=old.number)
    bodies.shrink(db, old, new)


def reopen(db: Transaction, draft: Revision) -> None:
    db.update("revisions", draft.id, state="quarantined" if draft.untrusted else "pending")
    bodies.make_whole(db, draft)


def close(db: Transaction, revision: Revision, state: State, reason: str = "") -> None:
    db.update("revisions", revision.id, state=state, reason=reason)


def set_reviewer(db: Transaction, revision: Revision, reviewer: Principal, run: Run) -> None:
    db.update("revisions", revision.id, reviewer_id=reviewer.id, review_run_id=run.id)


def remove_draft(db: Transaction, draft: Revision) -> None:
    numbers = [draft.number, *(number for number, _ in built_on(db, draft))]
    db.execute(
        "DELETE FROM revisions WHERE note_id = :note AND number IN :numbers", note=draft.note_id, numbers=numbers
    )


def erase(db: Transaction, note: NoteRecord, *, only_untrusted: bool) -> int:
    condition = "AND untrusted AND published IS NULL" if only_untrusted else ""
    return int(db.execute(f"DELETE FROM revisions WHERE note_id = :note {condition}", note=note.id).rowcount)


def _select(db: Transaction, condition: str, **parameters: object) -> list[Revision]:
    known: dict[tuple[int, int], bytes] = {}
    found = []
    for *row, successor, head, tail, body in db.all(f"{_SELECT} WHERE {condition}", **parameters):
        note_id, number = row[1], row[4]
        if (note_id, successor) in known:
            body = bodies.step_back(known[note_id, successor], head, tail, body)
        elif successor is not None:
            body = bodies.rebuild(db, note_id, number)
        known[note_id, number] = body
        found.append(_revision(tuple(row), body))
    return found


def _revision(row: Row, body: bytes) -> Revision:
    id, note_id, note, space, number, state, base, published, untrusted, flags = row[:10]
    author, launcher, run_id, run, reviewer, review_run_id, reason, created_at, link = row[10:19]
    path, title, description, kind, refs, pinned, expires, speaker, said_at, front_matter, change = row[19:]
    content = Content(
        path=path,
        title=title,
        description=description,
        kind=kind,
        refs=tuple(json.loads(refs)),
        pinned=bool(pinned),
        expires=moment(expires),
        speaker=speaker,
        time=moment(said_at),
        front_matter=front_matter,
        deleted=change == "delete",
        body=body,
    )
    return Revision(
        id=id,
        note_id=note_id,
        note=note,
        space=space,
        number=number,
        state=state,
        base=base,
        published=published,
        untrusted=bool(untrusted),
        flags=tuple(json.loads(flags)),
        author=author,
        launcher=launcher,
        run_id=run_id,
        run=run,
        reviewer=reviewer,
        review_run_id=review_run_id,
        reason=reason,
        created_at=moment(created_at),
        link=link,
        content=content,
    )
