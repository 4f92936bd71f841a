"""Notes as they stood at a past moment. They are read from the revisions, so what was erased since is missing.

A note that has not been touched since is as it is now, and the indexes of the present find it. Only those that were
there then and have changed since are worked out, so the cost follows their number and not the size of the space.
A pushed revision counts from the time at which it went live in the store that it came from.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from wellkept.model import metadata, paths
from wellkept.model.content import Content
from wellkept.model.names import lineage
from wellkept.model.nouns import Revision, Space
from wellkept.model.refs import covers, mention_pattern
from wellkept.model.results import Entry, Page, paged
from wellkept.model.rules import is_rule
from wellkept.store import fingerprints, listing, revisions
from wellkept.store.db.database import Transaction, id_starts_with, microseconds, moment
from wellkept.store.listing import Selection

_OUT_OF_ORDER = 1000
"""How many events of one space may have their times out of order, as the clocks of two nodes differ."""
_CHUNK = 500
_THEN = """notes n JOIN revisions v ON v.note_id = n.id AND v.published = (
    SELECT max(published) FROM revisions WHERE note_id = n.id AND (published <= :last OR live_at < :at)
)"""
_REAFFIRMED = """(SELECT {} FROM events e WHERE e.action = 'reaffirm' AND e.note = n.uuid AND e.seq <= :last
    ORDER BY e.seq DESC LIMIT 1)"""
_SAID_BEFORE = """(SELECT coalesce(b.stated_at, b.created_at) FROM revisions b
    WHERE b.note_id = v.note_id AND b.number = v.base AND b.digest = v.digest)"""
_CHANGED = """n.id IN (
    SELECT id FROM notes WHERE space_id = :space AND touched > :last AND last_number > 1
    UNION SELECT o.id FROM events e JOIN notes o ON o.uuid = e.note
    WHERE e.action = 'reaffirm' AND e.space = :name AND e.seq > :last AND o.touched > :last
    UNION SELECT o.id FROM revisions p JOIN notes o ON o.id = p.note_id
    WHERE p.space_id = :space AND p.live_at < :at AND o.touched > :last
)"""


class _Note(NamedTuple):
    """A note as it stood then. `touched` is the last event that had published or reaffirmed it."""

    touched: int
    id: int
    space: int
    revision_id: int
    number: int
    path: str
    kind: str
    pinned: bool
    expires: int | None
    dated: int


class Past:
    """The notes that were live before a moment. It has the methods of `listing.Present`."""

    def __init__(self, db: Transaction, spaces: list[Space], without_history: list[int], before: datetime) -> None:
        """Of the spaces `without_history`, only revisions that are still live are kept."""
        self._db, self._without_history = db, without_history
        self._spaces = {space.id: space for space in spaces}
        self.at = before
        self._last: dict[int, int] = {}

    def find(self, space: int, path: str) -> Revision | None:
        """Return the revision that was live at a path. The notes that are still there are tried first."""
        key = paths.fold(path)

        def candidates() -> Iterator[_Note]:
            yield from self._notes(space, "n.space_id = :space AND n.key = :key", key=key)
            yield from self._notes(space, _CHANGED)

        return self._revision(it for it in candidates() if paths.fold(it.path) == key)

    def with_id(self, space: int, id: str) -> Revision | None:
        """Return the revision that was live of the note whose id starts so."""
        return self._revision(self._notes(space, id_starts_with("n.uuid", "id"), id=id))

    def entries(self, selection: Selection, limit: int | None = None) -> dict[int, Entry]:
        return self._entries(selection, self._newest(selection, self._selected(selection), limit or 2**31))

    def latest(self, selection: Selection, limit: int) -> dict[int, Entry]:
        """Return at least the selected notes that had the latest dates."""
        changed = sorted(self._changed, key=lambda it: (it.dated, it.id), reverse=True)
        ids = [it.id for it in islice(self._selected(selection, changed), limit)]
        ids += [id for part in self._untouched(selection) for id in listing.latest(self._db, part, limit)]
        found = [it for space in selection.spaces for it in self._notes(space, "n.id IN :ids", ids=ids)]
        return self._entries(selection, sorted((it.touched, it.id) for it in found)[::-1])

    def page(self, selection: Selection, limit: int, cursor: str | None, ref: str | None = None) -> Page[Entry]:
        """Return a page of the selected notes. A selection that was narrowed to a `ref` needs that ref too."""
        before = int(cursor or 2**62)
        changed = self._selected(selection, [it for it in self._changed if it.touched < before])
        changed = changed if ref is None else self._about(changed, ref)
        found = self._newest(replace(selection, touched_before=before), changed, limit + 1)
        entries = self._entries(selection, found)
        return paged([(touched, entries[id]) for touched, id in found], limit)

    def count(self, selection: Selection, sections: list[str]) -> int:
        changed = sum(paths.section_of(it.path) in sections for it in self._selected(selection))
        parts = [replace(part, section=it) for part in self._untouched(selection) for it in sections]
        return changed + sum(listing.count(self._db, part) for part in parts)

    def texts(self, ids: list[int]) -> dict[int, str]:
        wanted = set(ids)
        changed = {it.id: content for it, content in self._with_contents(it for it in self._changed if it.id in wanted)}
        texts = {id: content.body.decode(errors="replace") for id, content in changed.items()}
        return texts | listing.texts(self._db, [id for id in ids if id not in texts])

    def _last_event(self, space: int) -> int:
        """Return a space's last event before the moment. Between spaces, times and numbers are in different orders."""
        if space not in self._last:
            sql = """SELECT max(seq) FROM (
                SELECT seq FROM events WHERE space = :name AND at < :at ORDER BY at DESC LIMIT :limit
            ) latest"""
            self._last[space] = self._db.number(sql, name=self._spaces[space].name, at=self.at, limit=_OUT_OF_ORDER)
        return self._last[space]

    def _then(self, space: int) -> dict[str, object]:
        """Return the parameters of `_THEN` for a space."""
        return {"space": space, "last": self._last_event(space), "at": self.at}

    def _notes(self, space: int, condition: str, **parameters: object) -> list[_Note]:
        """Return those of a space's notes `n` that meet a condition, and were live then."""
        still_live = "AND v.state = 'live'" if space in self._without_history else ""
        sql = f"""SELECT v.published, {_REAFFIRMED.format("seq")}, n.id, n.space_id, v.id, v.number, v.path, v.kind,
        v.pinned, v.expires, CASE WHEN v.imported THEN {revisions.STATED_AT} ELSE coalesce(v.said_at, v.created_at) END
        FROM {_THEN} WHERE {condition} AND n.space_id + 0 = :space AND v.change <> 'delete' {still_live}"""
        rows = self._db.all(sql, name=self._spaces[space].name, **self._then(space), **parameters)
        return [_Note(max(published, reaffirmed or 0), *row) for published, reaffirmed, *row in rows]

    @cached_property
    def _changed(self) -> list[_Note]:
        """The notes that have been touched since, the one touched last before the moment first."""
        return sorted((it for space in self._spaces for it in self._notes(space, _CHANGED)), reverse=True)

    def _untouched(self, selection: Selection) -> Iterator[Selection]:
        """Yield, for each space, the selection of those of its notes that have not been touched since."""
        for space in selection.spaces:
            before = min(self._last_event(space) + 1, selection.touched_before or 2**62)
            yield replace(selection, spaces=[space], touched_before=before, at=self.at - timedelta(microseconds=1))

    def _selected(self, wanted: Selection, changed: list[_Note] | None = None) -> Iterator[_Note]:
        """Return the selected ones among the changed notes. Refs are not looked at."""
        prefix, at = paths.fold(f"{wanted.prefix}/") if wanted.prefix else "", microseconds(self.at)
        found = (
            it
            for it in (self._changed if changed is None else changed)
            if it.space in wanted.spaces
            and wanted.section in (None, paths.section_of(it.path))
            and (wanted.whole in (None, it.space) or paths.section_of(it.path) in paths.SHARED_SECTIONS)
            and wanted.kind in (None, it.kind)
            and wanted.pinned in (None, it.pinned)
            and not (wanted.current and it.expires and it.expires < at)
            and paths.fold(f"{it.path}/").startswith(prefix)
        )
        if wanted.rule is None and wanted.pairs is None:
            return found
        return (
            it
            for it, content in self._with_contents(found)
            if wanted.rule in (None, is_rule(content))
            and all(pair in metadata.pairs(content.metadata) for pair in wanted.pairs or ())
        )

    def _about(self, changed: Iterator[_Note], ref: str) -> Iterator[_Note]:
        """Yield the notes that carried `ref`, or named its file or, in a resource space, its table."""
        renamed = {old for old, new in fingerprints.renames(self._db, list(self._spaces)) if covers(new, ref)}
        _, mention = mention_pattern(ref) or ("", "")
        for note, it in self._with_contents(changed):
            searched = mention and (not ref.startswith("table:") or self._spaces[note.space].kind == "resource")
            if any(each in renamed or covers(each, ref) for each in it.refs) or (
                searched and re.search(mention, "\n".join([it.title, it.description, *it.refs, it.text or ""]))
            ):
                yield note

    def _with_contents(self, changed: Iterator[_Note]) -> Iterator[tuple[_Note, Content]]:
        while some := list(islice(changed, _CHUNK // 10)):
            found = revisions.contents(self._db, [it.revision_id for it in some])
            yield from ((it, found[it.revision_id]) for it in some)

    def _newest(self, selection: Selection, changed: Iterator[_Note], limit: int) -> list[tuple[int, int]]:
        """Return the last event and the row id of the newest among the selected notes and these changed ones."""
        found = [it for part in self._untouched(selection) for it in listing.newest(self._db, part, limit)]
        return sorted([*found, *((it.touched, it.id) for it in islice(changed, limit))], reverse=True)[:limit]

    def _entries(self, selection: Selection, wanted: list[tuple[int, int]]) -> dict[int, Entry]:
        """Return by row id the entries for what `_newest` found, without any date that reaffirming has given since."""
        sql = f"""SELECT n.id, {_REAFFIRMED.format("at")}, coalesce({_SAID_BEFORE}, v.created_at), {listing.COLUMNS}
        FROM {_THEN} {listing.NAMES} WHERE n.id IN :ids AND n.space_id + 0 = :space"""
        ids, found, above = [id for _, id in wanted], {}, lineage(selection.home)[1:]
        for space in selection.spaces:
            for start in range(0, len(ids), _CHUNK):
                rows = self._db.all(sql, ids=ids[start : start + _CHUNK], **self._then(space))
                for id, reaffirmed, said, *row in rows:
                    found[id] = it = listing.read_entry(row, inherited=self._spaces[space].name in above)
                    if it.stated_at and it.stated_at >= self.at:
                        found[id] = replace(it, stated_at=moment(max(said, reaffirmed or 0)))
        return {id: found[id] for id in ids}

    def _revision(self, found: Iterable[_Note]) -> Revision | None:
        return next((revisions.get(self._db, it.id, it.number) for it in found), None)
