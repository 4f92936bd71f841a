"""Live notes in bulk. Every list, search and brief narrows them with one `Selection`, before any limit applies."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from typing import Any, get_args

from wellkept.model import metadata, paths
from wellkept.model.content import Content
from wellkept.model.handles import handle
from wellkept.model.names import ROOT, lineage
from wellkept.model.refs import covers
from wellkept.model.results import Entry, Page, paged
from wellkept.model.times import now
from wellkept.store import fingerprints
from wellkept.store.db.database import Row, Transaction, starts_with
from wellkept.store.db.rows import row_reader
from wellkept.store.revisions import FIRST_TITLE, STATED_AT, decode_refs

LIVE = "notes n JOIN revisions v ON v.note_id = n.id AND v.number = n.current_number"
NAMES = "JOIN spaces s ON s.id = n.space_id JOIN principals a ON a.id = v.author_id JOIN runs r ON r.id = v.run_id"
COLUMNS = f"""n.uuid, s.name, v.path, v.title, v.description, v.kind, v.refs, v.pinned, v.expires, v.size,
    v.number, a.name, r.uuid, v.created_at, {STATED_AT}, {FIRST_TITLE}, v.metadata"""
_CURRENT = "n.live AND n.section = 'knowledge' AND (n.expires IS NULL OR n.expires > :at)"
_TAGGED = "SELECT note_id FROM refs WHERE space_id IN :spaces AND ref IN :refs"
_NEAR_PREFIX = "n.key >= :prefix AND n.key < :prefix || '0'"
_FEW = 2000
_read_entry = row_reader(Entry, refs=decode_refs)


@dataclass(frozen=True, slots=True)
class Selection:
    """A filter for the live notes of some spaces, as seen from the space `home`. None means no narrowing."""

    spaces: list[int]
    home: str = ROOT
    prefix: str | None = None
    section: str | None = None
    kind: str | None = None
    refs: list[str] | None = None
    naming: list[int] = field(default_factory=list)
    """Notes that count as having one of `refs`."""
    pinned: bool | None = None
    rule: bool | None = None
    """Whether it is a standing rule."""
    author: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    touched_before: int | None = None
    """The number of an event."""
    pairs: list[str] | None = None
    """Digests from `metadata.wanted`, all of which a note must have."""
    whole: int | None = None
    """The one space that is selected whole. Of the others, only `paths.SHARED_SECTIONS` are."""
    ids: list[int] | None = None
    without: list[int] | None = None
    current: bool = False
    """Whether to leave out the notes that have expired by `at`."""
    at: datetime = field(default_factory=now)

    @property
    def condition(self) -> str:
        """SQL over `tables` that a note is selected, to be run with `parameters`."""
        conditions = [f"{self.space_column} IN :spaces", "n.live", *self._filters]
        if self.current:
            conditions.append("(n.expires IS NULL OR n.expires > :at)")
        return " AND ".join(conditions)

    @property
    def space_column(self) -> str:
        """A note's space in SQL. `+ 0` stops the planner walking a space when it has the few notes wanted."""
        return "n.space_id" if self.ids is None and self.refs is None else "n.space_id + 0"

    @property
    def tables(self) -> str:
        return LIVE if self.author else "notes n"

    @property
    def narrowed(self) -> bool:
        """Whether it has any filter besides its spaces and `current`."""
        return bool(self._filters)

    def admits(self, passage: str) -> str:
        """Return SQL that a passage id from one of the spaces is selected. Only a filter makes it look at the note."""
        if self.narrowed:
            return f"EXISTS ({self.among(f'q.id = {passage}')})"
        expired = "SELECT q.id FROM notes x JOIN passages q ON q.note_id = x.id WHERE x.expires <= :at"
        return f"{passage} NOT IN ({expired})" if self.current else "TRUE"

    def among(self, passages: str) -> str:
        """Return SQL for the ids of the selected ones of a few passages `q`.

        With the condition out of its WHERE, a planner that has no statistics yet cannot start from the notes.
        """
        selected = f"SELECT {self.condition} FROM {self.tables} WHERE n.id = q.note_id"
        return f"SELECT q.id FROM passages q WHERE {passages} AND ({selected})"

    @property
    def passages(self) -> str:
        return f"SELECT q.id FROM {self.tables} JOIN passages q ON q.note_id = n.id WHERE {self.condition}"

    @property
    def _filters(self) -> list[str]:
        not_fact = "" if self.kind == "fact" else " AND n.kind <> 'fact'"  # As the partial index has it.
        pairs = " AND ".join(f"replace(n.pairs, :pair{n}, '') <> n.pairs" for n in range(len(self.pairs or ())))
        whole = None if self.section in paths.SHARED_SECTIONS else self.whole
        filters = (
            (self.prefix, f"(n.key = :prefix OR {starts_with('n.key', 'prefix')})"),
            (self.section, "n.section = :section"),
            (self.kind, f"n.kind = :kind{not_fact}"),
            (self.refs, f"n.id IN ({_TAGGED} UNION SELECT id FROM notes WHERE id IN :naming)"),
            (self.pinned, "n.pinned" if self.pinned else "NOT n.pinned"),
            (self.rule, "n.is_rule" if self.rule else "NOT n.is_rule"),
            (self.author, "v.author_id = (SELECT id FROM principals WHERE name = :author)"),
            (self.since, "n.dated >= :since"),
            (self.until, "n.dated < :until"),
            (self.touched_before, "n.touched < :touched_before"),
            (self.pairs, pairs),
            (whole, f"(n.space_id + 0 = :whole OR n.section IN {paths.SHARED_SECTIONS})"),
            (self.ids, "n.id IN :ids"),
            (self.without, "n.id NOT IN :without"),
        )
        return [sql for value, sql in filters if value is not None]

    @property
    def parameters(self) -> dict[str, object]:
        prefix = self.prefix and paths.fold(self.prefix)
        pairs = {f"pair{n}": it for n, it in enumerate(self.pairs or ())}
        return {name: getattr(self, name) for name in self.__slots__} | {"prefix": prefix} | pairs


@dataclass(frozen=True, slots=True)
class Present:
    """The notes that are live now, for a brief. `as_of.Past` has the same methods for an earlier moment."""

    db: Transaction

    def entries(self, selection: Selection, limit: int | None = None) -> dict[int, Entry]:
        return entries(self.db, selection, limit)

    def latest(self, selection: Selection, limit: int) -> dict[int, Entry]:
        return by_id(self.db, selection, latest(self.db, selection, limit))

    def count(self, selection: Selection, sections: list[str]) -> int:
        """Count the unexpired notes in these sections. Of the selection, only its spaces apply."""
        return count_current(self.db, selection.spaces, sections)

    def texts(self, ids: list[int]) -> dict[int, str]:
        return texts(self.db, ids)


def read_entry(row: Sequence[Any], *, inherited: bool = False, stale: bool = False) -> Entry:
    """Return the entry for a row of `COLUMNS`, with no task and no clashes."""
    # A copy, since a caller may change its metadata. `replace` would take longer than the cache saves.
    entry = object.__new__(Entry)
    vars(entry).update(vars(_entry(tuple(row[:-1]), inherited, stale)), metadata=metadata.decode(row[-1]))
    return entry


@lru_cache(maxsize=4096)  # Briefs and searches meet the same notes again and again.
def _entry(row: Row, inherited: bool, stale: bool) -> Entry:
    *columns, stated_at, first_title = row
    id, _, path, title, *_ = columns
    return _read_entry(columns, inherited, None, stale, stated_at, handle(id, path, title, first_title), (), {})


def with_ref(db: Transaction, selection: Selection, ref: str) -> Selection:
    """Return the selection narrowed to notes with this ref, or with a pattern that covers it."""
    return replace(selection, refs=refs_covering(db, selection.spaces, [ref]))


def refs_covering(db: Transaction, spaces: list[int], refs: Sequence[str]) -> list[str]:
    """Return the spaces' refs that cover one of these, or will once they follow a rename that a check has found."""
    known = [*((it, it) for it in known_refs(db, spaces)), *fingerprints.renames(db, spaces)]
    return [stored for stored, pattern in known if any(covers(pattern, it) for it in refs)]


def known_refs(db: Transaction, spaces: list[int]) -> list[str]:
    return db.column("SELECT DISTINCT ref FROM refs WHERE space_id IN :spaces", spaces=spaces)


def count_current(db: Transaction, spaces: list[int], sections: list[str]) -> int:
    """Return how many live notes in these sections have not expired. It reads the folders' counts, not the notes."""
    live = "SELECT coalesce(sum(notes), 0) FROM folders WHERE space_id IN :spaces AND parent = '' AND name IN :sections"
    expired = """SELECT count(*) FROM notes
    WHERE expires <= :now AND live = TRUE AND space_id + 0 IN :spaces AND section IN :sections"""
    return db.number(f"SELECT ({live}) - ({expired})", spaces=spaces, sections=sections, now=now())


def passage_ids(db: Transaction, selection: Selection) -> list[int]:
    return db.column(selection.passages, **selection.parameters)


def selected_among(db: Transaction, selection: Selection, passages: list[int]) -> set[int]:
    """Return those of the passage ids that exist and are selected."""
    return set(db.column(selection.among("q.id IN :passages"), passages=passages, **selection.parameters))


def entries(db: Transaction, selection: Selection, limit: int | None = None) -> dict[int, Entry]:
    """Return the selected notes by row id, the one touched last first."""
    sql = f"""SELECT n.id, s.name, {fingerprints.STALE}, {COLUMNS} FROM {LIVE} {NAMES}
    WHERE {selection.condition} ORDER BY n.touched DESC {"" if limit is None else "LIMIT :limit"}"""
    return _read_entries(db, selection, db.all(sql, limit=limit, **selection.parameters))


def with_texts(db: Transaction, selection: Selection) -> dict[int, tuple[Entry, str]]:
    """Return the selected notes by row id, each with its body as text."""
    sql = (
        f"SELECT n.id, s.name, {fingerprints.STALE}, v.body, {COLUMNS} FROM {LIVE} {NAMES} WHERE {selection.condition}"
    )
    rows = db.all(sql, **selection.parameters)
    found = _read_entries(db, selection, [(id, space, stale, *row) for id, space, stale, _, *row in rows])
    return {id: (found[id], body.decode(errors="replace")) for id, _, _, body, *_ in rows}


def _read_entries(db: Transaction, selection: Selection, rows: list[Row]) -> dict[int, Entry]:
    above = lineage(selection.home)[1:]
    found = {id: read_entry(row, inherited=space in above, stale=stale) for id, space, stale, *row in rows}
    return found | _with_tasks(db, {id: it for id, it in found.items() if it.path.startswith("kv/")})


def includes(db: Transaction, selection: Selection, uuid: str) -> bool:
    """Whether the note with this UUID is selected."""
    sql = f"SELECT 1 FROM {selection.tables} WHERE n.uuid = :uuid AND {selection.condition}"
    return db.one(sql, uuid=uuid, **selection.parameters) is not None


def page(db: Transaction, selection: Selection, limit: int, cursor: str | None) -> Page[Entry]:
    """Return a page of the selected notes, the one touched last first."""
    ids: Page[int] = paged(newest(db, replace(selection, touched_before=int(cursor or 2**62)), limit + 1), limit)
    return Page(by_id(db, selection, ids).values(), ids.next_cursor)


def newest(db: Transaction, selection: Selection, limit: int) -> list[tuple[int, int]]:
    """Return the last event and the row id of each of the selected notes that were touched last, newest first."""
    if selection.pinned or _has_few_under_prefix(db, selection):  # Going by age would pass all the others on the way.
        near = f"AND {_NEAR_PREFIX}" if selection.prefix else ""
        sql = f"SELECT n.touched, n.id FROM {selection.tables} WHERE {selection.condition} {near}"
        return sorted(db.all(sql, **selection.parameters), reverse=True)[:limit]
    only = selection.section or (selection.prefix and selection.prefix.partition("/")[0])
    # Each section of each space gives its newest from an index, so a page costs the same in a space of any size.
    sql = f"""SELECT n.touched, n.id FROM {selection.tables}
        WHERE {selection.space_column} = {{}} AND n.section = '{{}}' AND {selection.condition}
        ORDER BY n.touched DESC LIMIT :limit"""
    sections = [it for it in get_args(paths.Section) if not only or it == only]
    found: list[Row] = []
    for space in selection.spaces if sections else ():
        each = " UNION ALL ".join(f"SELECT * FROM ({sql.format(space, it)}) newest" for it in sections)
        found += db.all(each, limit=limit, **selection.parameters)
    return sorted(found, reverse=True)[:limit]


def latest(db: Transaction, selection: Selection, limit: int) -> list[int]:
    """Return the row ids of the selected notes that have the latest dates."""
    sql = f"SELECT n.id FROM {selection.tables} WHERE {selection.condition} ORDER BY n.dated DESC, n.id DESC"
    return db.column(f"{sql} LIMIT :limit", limit=limit, **selection.parameters)


def count(db: Transaction, selection: Selection) -> int:
    return db.number(f"SELECT count(*) FROM {selection.tables} WHERE {selection.condition}", **selection.parameters)


def by_id(db: Transaction, selection: Selection, ids: list[int]) -> dict[int, Entry]:
    """Return any number of live notes by row id. Of the selection, only its spaces and home count."""
    chunks = (Selection(selection.spaces, selection.home, ids=ids[at : at + 5000]) for at in range(0, len(ids), 5000))
    return {id: it for chunk in chunks for id, it in entries(db, chunk).items()}


def expired(db: Transaction, space: int) -> list[int]:
    """Return the row ids of a space's live notes that have expired."""
    sql = "SELECT id FROM notes WHERE expires <= :now AND live = TRUE AND space_id + 0 = :space"
    return db.column(sql, now=now(), space=space)


def texts(db: Transaction, ids: list[int]) -> dict[int, str]:
    """Return the bodies of live notes as text, by row id."""
    rows = db.all(f"SELECT n.id, v.body FROM {LIVE} WHERE n.id IN :ids", ids=ids) if ids else ()
    return {id: body.decode(errors="replace") for id, body in rows}


def texts_and_places(db: Transaction, uuids: list[str]) -> tuple[dict[str, str], dict[str, int]]:
    """Return, by UUID, the bodies of live notes as text, and the places in their threads of those that are messages."""
    rows = db.all(f"SELECT n.uuid, v.body, n.place FROM {LIVE} WHERE n.uuid IN :uuids", uuids=uuids) if uuids else ()
    return {id: body.decode(errors="replace") for id, body, _ in rows}, {id: place for id, _, place in rows if place}


def short_knowledge(db: Transaction, ids: list[int], size: int) -> dict[int, Content]:
    """Return by row id the path, title, refs and body of those of some notes that are live knowledge up to a size."""
    sql = f"""SELECT n.id, v.path, v.title, v.refs, v.body FROM {LIVE}
    WHERE n.id IN :ids AND n.live AND n.section = 'knowledge' AND v.size <= :size"""
    rows = db.all(sql, ids=ids, size=size)
    return {id: Content(path, title, refs=decode_refs(refs), body=body) for id, path, title, refs, body in rows}


def with_digest(db: Transaction, selection: Selection, digest: str, limit: int) -> list[int]:
    """Return the row ids of unexpired knowledge notes whose body has this digest."""
    sql = f"""SELECT n.id FROM revisions v JOIN notes n ON n.id = v.note_id AND n.current_number = v.number
    WHERE v.space_id IN :spaces AND v.digest = :digest AND {_CURRENT} LIMIT :limit"""
    return db.column(sql, digest=digest, limit=limit, spaces=selection.spaces, at=selection.at)


def repeated_digests(db: Transaction, selection: Selection, limit: int) -> list[str]:
    """Return the digests that several unexpired knowledge notes share, that of the newest note first."""
    sql = f"""SELECT v.digest FROM {LIVE} WHERE n.space_id IN :spaces AND {_CURRENT} AND v.size > 0
    GROUP BY v.digest HAVING count(*) > 1 ORDER BY max(n.touched) DESC LIMIT :limit"""
    return db.column(sql, limit=limit, spaces=selection.spaces, at=selection.at)


def newest_knowledge(db: Transaction, selection: Selection, limit: int) -> list[int]:
    """Return the row ids of unexpired knowledge notes, the one touched last first."""
    sql = f"SELECT n.id FROM notes n WHERE n.space_id IN :spaces AND {_CURRENT} ORDER BY n.touched DESC LIMIT :limit"
    return db.column(sql, limit=limit, spaces=selection.spaces, at=selection.at)


def _has_few_under_prefix(db: Transaction, selection: Selection) -> bool:
    if "/" not in (selection.prefix or ""):
        return False
    near = f"SELECT 1 FROM notes n WHERE n.space_id IN :spaces AND {_NEAR_PREFIX} LIMIT {_FEW}"
    return db.number(f"SELECT count(*) FROM ({near}) near", **selection.parameters) < _FEW


def _with_tasks(db: Transaction, working: dict[int, Entry]) -> dict[int, Entry]:
    """Return entries under `kv/`, each with `task` set to the namespace that owns its folder, if any."""
    if not working:
        return {}
    sql = "SELECT DISTINCT space, namespace FROM runs WHERE namespace IS NOT NULL"
    # A run may also write to the kv/ of a space above its own.
    owned = {(space, namespace) for home, namespace in db.all(sql) for space in lineage(home)}
    found = {}
    for id, entry in working.items():
        folders = lineage(entry.path.removeprefix("kv/"))[1:]
        found[id] = replace(entry, task=next((it for it in folders if (entry.space, it) in owned), None))
    return found
