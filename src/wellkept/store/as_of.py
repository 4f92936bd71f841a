"""Notes as they stood at a past moment. They are read from the revisions, so what was erased since is missing."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import islice

from wellkept.model import paths
from wellkept.model.names import lineage
from wellkept.model.nouns import Revision
from wellkept.model.refs import covers, mention_pattern
from wellkept.model.results import Entry, Page, paged
from wellkept.model.rules import is_rule
from wellkept.store import fingerprints, listing, revisions
from wellkept.store.db.database import Transaction, moment
from wellkept.store.listing import Selection


class Past:
    """The notes that were live before a moment, read in one pass. It has the methods of `listing.Present`."""

    def __init__(self, db: Transaction, spaces: list[int], without_history: list[int], before: datetime) -> None:
        """Read the notes of `spaces`. Of those `without_history`, keep only revisions that are still live."""
        self._db = db
        self.at = before
        last = db.number("SELECT seq FROM events WHERE at < :before ORDER BY seq DESC LIMIT 1", before=before)
        sql = f"""SELECT v.published, v.space_id, n.id, {listing.COLUMNS}
        FROM notes n JOIN revisions v ON v.note_id = n.id AND v.published = (
            SELECT max(published) FROM revisions WHERE note_id = n.id AND published <= :last
        ) {listing.NAMES}
        WHERE n.space_id IN :spaces AND v.change <> 'delete' AND (v.state = 'live' OR n.space_id IN :with_history)"""
        with_history = [id for id in spaces if id not in without_history]
        rows = db.all(sql, last=last, spaces=spaces, with_history=with_history)
        sql = """SELECT e.note, max(e.seq), max(e.at) FROM events e JOIN spaces s ON s.name = e.space
        WHERE s.id IN :spaces AND e.action = 'reaffirm' AND e.seq <= :last GROUP BY e.note"""
        reaffirmed = db.all(sql, spaces=spaces, last=last)
        events, self._reaffirmed_at = (
            {it: seq for it, seq, _ in reaffirmed},
            {it: moment(at) for it, _, at in reaffirmed},
        )
        self.touched = {id: max(published, events.get(uuid, 0)) for published, _, id, uuid, *_ in rows}
        """By a note's row id, the last event that published or reaffirmed it."""
        self._notes = {
            id: (space, self._as_dated_then(listing.read_entry(row)))
            for _, space, id, *row in sorted(rows, key=lambda row: -self.touched[row[2]])
        }

    def entries(self, selection: Selection, limit: int | None = None) -> dict[int, Entry]:
        above = lineage(selection.home)[1:]
        return {id: replace(it, inherited=it.space in above) for id, it in islice(self._selected(selection), limit)}

    def about(self, selection: Selection, ref: str, resources: list[int]) -> dict[int, Entry]:
        """Return the selected notes that carried `ref`, or named its file or, in one of `resources`, its table."""
        renamed = {old for old, new in fingerprints.renames(self._db, selection.spaces) if covers(new, ref)}
        _, mention = mention_pattern(ref) or ("", "")
        searched = () if not mention else resources if ref.startswith("table:") else selection.spaces

        def is_about(id: int, entry: Entry) -> bool:
            if any(it in renamed or covers(it, ref) for it in entry.refs):
                return True
            if self._notes[id][0] not in searched:
                return False
            said = [entry.title, entry.description, *entry.refs, self.revision(id).content.text or ""]
            return re.search(mention, "\n".join(said)) is not None

        return {id: it for id, it in self.entries(selection).items() if is_about(id, it)}

    def page(self, found: dict[int, Entry], limit: int | None, cursor: str | None) -> Page[Entry]:
        """Return one page of what `entries` or `about` found."""
        before = int(cursor or 2**62)
        return paged([(self.touched[id], it) for id, it in found.items() if self.touched[id] < before], limit)

    def count(self, selection: Selection, sections: list[str]) -> int:
        return sum(paths.section_of(it.path) in sections for _, it in self._selected(selection))

    def texts(self, ids: list[int]) -> dict[int, str]:
        return {id: self.revision(id).content.body.decode(errors="replace") for id in ids}

    def revision(self, id: int) -> Revision:
        """Return the revision that was live then of the note with this row id."""
        return revisions.get(self._db, id, self._notes[id][1].revision)

    def _as_dated_then(self, entry: Entry) -> Entry:
        """Return an entry without the date that reaffirming it has given it since."""
        if entry.stated_at is None or entry.stated_at < self.at:
            return entry
        return replace(entry, stated_at=max(entry.updated_at, self._reaffirmed_at.get(entry.id) or entry.updated_at))

    def _selected(self, wanted: Selection) -> Iterator[tuple[int, Entry]]:
        prefix = paths.fold(f"{wanted.prefix}/") if wanted.prefix else ""
        for id, (space, it) in self._notes.items():
            if (
                space in wanted.spaces
                and paths.fold(f"{it.path}/").startswith(prefix)
                and wanted.section in (None, paths.section_of(it.path))
                and wanted.kind in (None, it.kind)
                and wanted.pinned in (None, it.pinned)
                and not (wanted.current and it.expires and it.expires < self.at)
                and (wanted.rule is None or wanted.rule == is_rule(self.revision(id).content))
            ):
                yield id, it
