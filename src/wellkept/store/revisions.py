"""Revisions: what each says never changes, only its state does."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec

from wellkept.model.content import ChangeKind, Content, change_between, digest
from wellkept.model.names import lineage
from wellkept.model.nouns import NoteRecord, Principal, Revision, Run, State
from wellkept.model.paths import fold
from wellkept.model.results import Touch
from wellkept.model.roles import Actor
from wellkept.model.times import now
from wellkept.store import bodies, principals, spaces
from wellkept.store.db.database import Transaction, moment
from wellkept.store.db.rows import row_reader

TOUCH_COLUMNS = "s.name, v.path, v.number, v.state, v.change"
read_touch = row_reader(Touch)
decode_refs = msgspec.json.Decoder(tuple[str, ...]).decode
_read_content = row_reader(Content, refs=decode_refs)
_read_revision = row_reader(Revision, flags=lambda flags: tuple(json.loads(flags)))

STATED_AT = "coalesce(v.said_at, v.stated_at, v.created_at)"
FIRST_TITLE = "CASE WHEN v.number > 1 THEN (SELECT title FROM revisions WHERE note_id = v.note_id AND number = 1) END"
_HELD = "v.state IN ('pending', 'quarantined')"
_IMPORTED = "v.imported AND v.published IS NOT NULL"
_OF_RUN = "(run_id = :run OR review_run_id = :run OR push_run_id = :run)"
_SMALL_BODY = 65_536
"""A stored body of more bytes is fetched when its turn comes, so that many are never in memory together."""
_REVISION_COLUMNS = 26
"""How many of the selected columns are a revision's own. Those of its content follow, and then its stored body."""
_SELECT = f"""SELECT v.id, v.note_id, n.uuid, s.name, v.number, v.state, v.base, v.published, v.untrusted, v.flags,
    a.name, l.name, v.run_id, r.uuid, w.name, v.review_run_id, v.reason, v.created_at, {STATED_AT},
    v.link, {FIRST_TITLE}, m.name, v.imported,
    CASE WHEN r.brought AND (a.is_agent OR a.id = l.id) THEN l.name END, v.claimed_author, v.claimed_reviewer,
    v.path, v.title, v.description, v.kind, v.refs, v.pinned, v.expires, v.speaker, v.said_at, v.front_matter,
    v.metadata, v.change = 'delete', v.successor, v.shared_head, v.shared_tail,
    CASE WHEN length(v.body) <= {_SMALL_BODY} THEN v.body END
FROM revisions v JOIN notes n ON n.id = v.note_id JOIN spaces s ON s.id = v.space_id
JOIN principals a ON a.id = v.author_id JOIN runs r ON r.id = v.run_id JOIN principals l ON l.id = r.launcher_id
LEFT JOIN principals w ON w.id = v.reviewer_id LEFT JOIN principals m ON m.id = v.token_maker_id"""


class RevisionFilter(NamedTuple):
    """SQL that a caller may see the revision `v`, with its parameters. `visibility.revisions_in` makes one."""

    condition: str
    parameters: Mapping[str, object]
    few: list[int] | None
    """Row ids among which are those of all its spaces, unless those are many."""

    @property
    def check(self) -> str:
        """The condition for a query that finds its rows in another way. `+ 0` keeps the planner from the spaces."""
        return self.condition.replace("space_id IN", "space_id + 0 IN")


def add(
    db: Transaction,
    note: NoteRecord,
    content: Content,
    *,
    state: State,
    base: Revision | None,
    flags: Sequence[str],
    author: Principal,
    token_maker: str | None,
    run_id: int,
    link: str | None,
    stated_at: datetime | None,
    number: int | None = None,
    created_at: datetime | None = None,
    imported: bool = False,
) -> Revision:
    """Insert and return a note's next revision, or else one with the `number` and the time that another store gave it.

    It does not become the note's current one until it is published.
    """
    last = "last_number + 1" if number is None else "CASE WHEN last_number > :number THEN last_number ELSE :number END"
    sql = f"UPDATE notes SET last_number = {last} WHERE id = :id RETURNING last_number"
    highest = db.number(sql, id=note.id, number=number)
    number = number or highest
    db.add(
        "revisions",
        note_id=note.id,
        number=number,
        space_id=note.space_id,
        state=state,
        change=change_between(base.content if base else None, content),
        base=base.number if base else None,
        untrusted=state == "quarantined",
        flags=json.dumps(flags),
        author_id=author.id,
        token_maker_id=principals.id_of(db, token_maker),
        run_id=run_id,
        created_at=created_at or now(),
        imported=imported,
        stated_at=stated_at,
        link=link,
        path=content.path,
        path_key=None if state == "live" else fold(content.path),
        note_key=None if state == "live" else note.key,
        title=content.title,
        description=content.description,
        kind=content.kind,
        refs=json.dumps(content.refs, ensure_ascii=False),
        pinned=content.pinned,
        expires=content.expires,
        speaker=content.speaker,
        said_at=content.time,
        front_matter=content.front_matter,
        metadata=content.metadata,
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
    return _first(db, "v.note_id = :note AND v.number = :number", note=note_id, number=number)


def published_with_body(db: Transaction, note: NoteRecord, body: bytes) -> list[Revision]:
    """Return a note's revisions that were ever live with exactly this body, newest first."""
    condition = "v.note_id = :note AND v.digest = :digest AND v.published IS NOT NULL ORDER BY v.published DESC"
    return _select(db, condition, note=note.id, digest=digest(body))


def current(db: Transaction, note: NoteRecord | None) -> Revision | None:
    """Return the revision that a note published last, which may be a tombstone, or None if there is none."""
    return get(db, note.id, note.current) if note and note.current else None


def of_note(
    db: Transaction,
    note: NoteRecord,
    visible: RevisionFilter,
    *,
    limit: int,
    number: int | None = None,
    before: int | None = None,
) -> Iterator[Revision]:
    """Yield a note's `visible` revisions, newest first: all, the one with a `number`, or those `before` one."""
    only = "" if number is None else "AND v.number = :number"
    older = "" if before is None else "AND v.number < :before"
    condition = f"v.note_id = :note AND {visible.condition} {only} {older} ORDER BY v.number DESC LIMIT :limit"
    return _each(db, condition, note=note.id, number=number, before=before, limit=limit, **visible.parameters)


def contents(db: Transaction, ids: list[int]) -> dict[int, Content]:
    """Return what the revisions with these row ids say. Their successors come along, which saves a query for each."""
    # Not a subquery: among so many tables, PostgreSQL would join it last.
    sql = """SELECT w.id FROM revisions o
    JOIN revisions w ON w.note_id = o.note_id AND w.number IN (o.number, o.successor) WHERE o.id IN :ids"""
    return {it.id: it.content for it in _each(db, "v.id IN :ids ORDER BY v.number DESC", ids=db.column(sql, ids=ids))}


def held(
    db: Transaction, visible: RevisionFilter, state: State | None = None, after: int = 0, limit: int = 2**31
) -> list[Revision]:
    """Return the `visible` revisions that are pending or quarantined, oldest first, after the row id `after`."""
    in_state = "AND v.state = :state" if state else ""
    # Only the page's own rows are joined and read. With `+ 0` the planner keeps to the index of held revisions.
    page = f"""SELECT v.id FROM revisions v WHERE {_HELD} AND {visible.condition} {in_state} AND v.id + 0 > :after
    ORDER BY v.id + 0 LIMIT :limit"""
    return _select(db, f"v.id IN ({page}) ORDER BY v.id", state=state, after=after, limit=limit, **visible.parameters)


def held_at(db: Transaction, visible: RevisionFilter, key: str, notes: list[NoteRecord]) -> list[Revision]:
    """Return, oldest first, `visible` held revisions that include all at a key, and all of some notes."""
    ways = ["v.path_key = :key", "v.note_key = :key", "v.path_key IS NULL"]
    ways += [f"v.space_id = {it.space_id} AND v.note_id = {it.id}" for it in notes]
    # In two steps, since as one query PostgreSQL may check the whole queue for what is visible.
    ids = db.column(" UNION ".join(f"SELECT v.id FROM revisions v WHERE {_HELD} AND {way}" for way in ways), key=key)
    found = f"v.id IN ({', '.join(map(str, ids))})"  # Not as parameters, of which there might be too many.
    return _select(db, f"{found} AND {visible.check} ORDER BY v.id", **visible.parameters) if ids else []


def held_in_runs(db: Transaction, visible: RevisionFilter, runs: list[int]) -> list[Revision]:
    """Return the `visible` held revisions that some runs made or pushed, oldest first."""
    condition = f"(v.run_id IN :runs OR v.push_run_id IN :runs) AND {_HELD} AND {visible.check} ORDER BY v.id + 0"
    return _select(db, condition, runs=runs, **visible.parameters)


def count_held(db: Transaction, visible: RevisionFilter) -> dict[State, tuple[int, datetime | None]]:
    """Return, for each held state that any `visible` revision is in, their count and when the oldest was made."""
    sql = f"""SELECT state, count(*), min(created_at) FROM revisions v
    WHERE {_HELD} AND {visible.condition} GROUP BY state"""
    return {state: (count, moment(oldest)) for state, count, oldest in db.all(sql, **visible.parameters)}


def count_pending(db: Transaction, visible: RevisionFilter) -> dict[int, tuple[int, datetime | None]]:
    """Return, by the row id of each space where `visible` proposals wait, their count and when the oldest was made."""
    sql = f"""SELECT space_id, count(*), min(created_at) FROM revisions v
    WHERE {_HELD} AND v.state = 'pending' AND {visible.condition} GROUP BY space_id"""
    return {space: (count, moment(oldest)) for space, count, oldest in db.all(sql, **visible.parameters)}


def pending_in(db: Transaction, space: int) -> tuple[int, datetime | None]:
    """Return how many proposals wait in a space, whoever made them, and when the oldest was made."""
    sql = f"""SELECT count(*), min(created_at) FROM revisions v
    WHERE {_HELD} AND v.state = 'pending' AND space_id = :space"""
    ((count, oldest),) = db.all(sql, space=space)
    return count, moment(oldest)


def pending_around(db: Transaction, name: str) -> dict[str, int]:
    """Return, by name, how many proposals wait in each space at, above or below one that has any."""
    few = spaces.few_below(db, name)
    near = "TRUE" if few is None else "v.space_id IN (SELECT id FROM spaces WHERE name IN :names)"
    sql = f"""SELECT (SELECT name FROM spaces WHERE id = v.space_id), count(*) FROM revisions v
    WHERE {_HELD} AND v.state = 'pending' AND {near} GROUP BY v.space_id"""
    above = lineage(name)
    found = db.all(sql, names=[*above, *(few or {}).values()])
    return {space: count for space, count in found if space in above or name in lineage(space)}


def pending_by(db: Transaction, space: int, actor: Actor) -> int:
    """Return how many proposals wait in a space that the actor's principal made under this launcher."""
    sql = f"""SELECT count(*) FROM revisions v JOIN runs r ON r.id = v.run_id WHERE {_HELD} AND v.state = 'pending'
    AND v.space_id = :space AND v.author_id = :author AND r.launcher_id = :launcher"""
    return db.number(sql, space=space, author=actor.principal.id, launcher=actor.launcher.id)


def paths_replaced_by(db: Transaction, note_uuid: str) -> list[str]:
    """Return the paths of the deleted notes whose place this note took."""
    sql = "SELECT path FROM revisions WHERE link = :note AND change = 'delete' AND state = 'live' ORDER BY id"
    return db.column(sql, note=note_uuid)


def set_link(db: Transaction, revision: Revision, link: str | None) -> None:
    db.update("revisions", revision.id, link=link)


def restate(db: Transaction, revision: Revision, event: int) -> None:
    """Record that a revision's text was said again in an event."""
    sql = "UPDATE revisions SET stated_at = (SELECT at FROM events WHERE seq = :event) WHERE id = :id"
    db.execute(sql, event=event, id=revision.id)


def held_on(db: Transaction, note: NoteRecord) -> list[Revision]:
    """Return a note's pending and quarantined revisions, oldest first."""
    condition = f"{_HELD} AND v.space_id = :space AND v.note_id = :note ORDER BY v.id"
    return _select(db, condition, space=note.space_id, note=note.id)


def last_with_text(db: Transaction, note: NoteRecord) -> Revision | None:
    """Return the revision of a note that was live most recently, tombstones aside, or None."""
    condition = "v.note_id = :note AND v.published IS NOT NULL AND v.change <> 'delete'"
    return _first(db, f"{condition} ORDER BY v.published DESC LIMIT 1", note=note.id)


def mark_imported(db: Transaction, note_uuid: str, number: int) -> None:
    """Record that a revision says what an import's source did. If it is live, its note takes its date."""
    sql = "UPDATE revisions SET imported = TRUE WHERE note_id = (SELECT id FROM notes WHERE uuid = :note)"
    db.execute(f"{sql} AND number = :number", note=note_uuid, number=number)
    stated = f"SELECT {STATED_AT} FROM revisions v WHERE v.note_id = notes.id AND v.number = :number"
    sql = f"UPDATE notes SET dated = ({stated}) WHERE uuid = :note AND current_number = :number"
    db.execute(sql, note=note_uuid, number=number)


def last_imported(db: Transaction, note: NoteRecord) -> Revision | None:
    """Return the last revision of a note that was live as an import gave it, or None."""
    return _first(db, f"v.note_id = :note AND {_IMPORTED} ORDER BY v.published DESC LIMIT 1", note=note.id)


def was_imported(db: Transaction, space: int, content: Content) -> bool:
    """Whether an import ever put this text live at this path, in whichever note."""
    sql = f"""SELECT 1 FROM revisions v
    WHERE v.space_id = :space AND v.digest = :digest AND v.path = :path AND {_IMPORTED} LIMIT 1"""
    return db.one(sql, space=space, digest=digest(content.body), path=content.path) is not None


def is_undo(db: Transaction, revision: Revision) -> bool:
    return bool(db.value("SELECT label FROM runs WHERE id = :run", run=revision.run_id) == "undo")


def published_paths(db: Transaction, note: NoteRecord) -> list[str]:
    """Return every path at which a note has been live."""
    return db.column(
        "SELECT DISTINCT path FROM revisions WHERE note_id = :note AND published IS NOT NULL", note=note.id
    )


def accepted_flags(db: Transaction, note: NoteRecord) -> tuple[str, ...]:
    """Return every flag that has gone live on a note. Only the revision that brought the wording in carries it."""
    sql = "SELECT DISTINCT flags FROM revisions WHERE note_id = :note AND published IS NOT NULL"
    return tuple(flag for flags in db.column(sql, note=note.id) for flag in json.loads(flags))


def notes_of_run(db: Transaction, run: Run) -> list[int]:
    """Return the row ids of the notes that a run wrote, accepted or pushed, the one that it touched last first."""
    sql = f"SELECT note_id FROM revisions WHERE {_OF_RUN} GROUP BY note_id ORDER BY max(id) DESC"
    return db.column(sql, run=run.id)


def timeline(db: Transaction, note: NoteRecord, run: Run) -> list[tuple[int, bool]]:
    """Return the numbers of a note's published revisions as they went live, each with whether it is the run's."""
    sql = """SELECT number, run_id, review_run_id, push_run_id FROM revisions
    WHERE note_id = :note AND published IS NOT NULL ORDER BY published"""
    rows = db.all(sql, note=note.id)
    return [(number, run.id in runs) for number, *runs in rows]


def built_on(db: Transaction, revision: Revision) -> list[int]:
    """Return the number of each earlier draft that a held revision took the place of, newest first."""
    sql = "SELECT number, supersedes FROM revisions WHERE note_id = :note AND published IS NULL"
    supersedes: dict[int, int] = dict(db.all(sql, note=revision.note_id))
    chain, number = [], supersedes[revision.number]
    while number in supersedes:
        chain.append(number)
        number = supersedes[number]
    return chain


def numbers_by(db: Transaction, note: NoteRecord, run: Run) -> set[int]:
    """Return the numbers of a note's revisions that a run made or pushed."""
    sql = "SELECT number FROM revisions WHERE note_id = :note AND :run IN (run_id, push_run_id)"
    return set(db.column(sql, note=note.id, run=run.id))


def publish(db: Transaction, revision: Revision, after: int | None, event: int, change: ChangeKind) -> None:
    """Mark a revision as put live by `event`, following the revision numbered `after`, and store its flags."""
    flags = json.dumps(revision.flags)
    db.update("revisions", revision.id, state="live", base=after, published=event, change=change, flags=flags)


def replace(db: Transaction, old: Revision, new: Revision) -> None:
    """Mark a live revision or a draft as replaced by a new one, and shrink its stored body."""
    db.update("revisions", old.id, state="replaced")
    if old.published is None:
        db.update("revisions", new.id, supersedes=old.number)
    bodies.shrink(db, old, new)


def reopen(db: Transaction, draft: Revision) -> None:
    """Make a replaced draft pending or quarantined again."""
    db.update("revisions", draft.id, state="quarantined" if draft.untrusted else "pending")
    bodies.make_whole(db, draft)


def close(db: Transaction, revision: Revision, state: State, reason: str = "") -> None:
    """Put a held revision in a final state, such as rejected or withdrawn."""
    db.update("revisions", revision.id, state=state, reason=reason)


def set_reviewer(db: Transaction, revision: Revision, reviewer: Principal, run: Run) -> None:
    db.update("revisions", revision.id, reviewer_id=reviewer.id, review_run_id=run.id)


def remove_draft(db: Transaction, draft: Revision) -> None:
    """Delete a held revision, and the earlier drafts that it took the place of."""
    numbers = [draft.number, *built_on(db, draft)]
    sql = "DELETE FROM revisions WHERE note_id = :note AND number IN :numbers"
    db.execute(sql, note=draft.note_id, numbers=numbers)


def erase(db: Transaction, note: NoteRecord, *, only_untrusted: bool) -> int:
    """Delete a note's revisions or, if `only_untrusted`, the untrusted ones never live, and return how many."""
    condition = "AND untrusted AND published IS NULL" if only_untrusted else ""
    return len(db.all(f"DELETE FROM revisions WHERE note_id = :note {condition} RETURNING id", note=note.id))


def _select(db: Transaction, condition: str, **parameters: object) -> list[Revision]:
    return list(_each(db, condition, **parameters))


def _each(db: Transaction, condition: str, **parameters: object) -> Iterator[Revision]:
    """Yield the revisions that meet a condition. A body is kept only until those that build on it have come."""
    rows = db.all(f"{_SELECT} WHERE {condition}", **parameters)
    needed = Counter((row[1], row[-4]) for row in rows)
    known: dict[tuple[int, int], bytes] = {}
    for *row, successor, head, tail, body in rows:
        own, following = (row[1], row[4]), (row[1], successor)
        if body is None:
            body = db.value("SELECT body FROM revisions WHERE id = :id", id=row[0])
        if following in known:
            body = bodies.step_back(known[following], head, tail, body)
        elif successor is not None:
            body = bodies.rebuild(db, *own)
        needed[following] -= 1
        if not needed[following]:
            known.pop(following, None)
        if needed[own]:
            known[own] = body
        yield _read_revision(row[:_REVISION_COLUMNS], _read_content(row[_REVISION_COLUMNS:], body))


def _first(db: Transaction, condition: str, **parameters: object) -> Revision | None:
    return next(_each(db, condition, **parameters), None)
