"""Checking a whole store. Revisions are the truth, and all else is compared with them or rebuilt from them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from wellkept.memory.core import Session, reads, writes
from wellkept.memory.notes import clashing
from wellkept.model import names, paths
from wellkept.model.nouns import NoteRecord, Revision, Role, Space
from wellkept.model.records import Record
from wellkept.recall.search import index
from wellkept.store import inspection, notes, postings, revisions, spaces
from wellkept.store.db.database import Transaction, moment

_REBUILD = "Rebuild it from the notes, which loses nothing: wellkept verify --repair"
_RECOVER = "Keep a copy of the store as it is, and bring back a backup with `wellkept recover`."
_ERASE = "Recover a backup, or give up this note with `wellkept erase ID`."


class Problem(Record):
    """Something that is wrong with a store. A note is named by id alone, since it may be someone's personal one."""

    space: str | None
    note: str | None
    problem: str
    remedy: str
    repairable: bool


class Verified(Record):
    """What is wrong with a store, how many `notes` were checked, and the spaces that were `repaired`."""

    items: tuple[Problem, ...]
    notes: int
    repaired: tuple[str, ...] = ()


@reads("verify", route="GET /verify")
def verify(session: Session) -> Verified:
    """Check the database's own files, every note's history, and every index. For the store's owners."""
    db = session.db
    session.actor.require(Role.OWNER, session.space(names.ROOT), "verify the store")
    if damage := db.database.damage(db):
        return Verified(
            items=(Problem(space=None, note=None, problem=damage, remedy=_RECOVER, repairable=False),), notes=0
        )
    every = spaces.below(db, names.ROOT)
    return Verified(items=tuple(it for space in every for it in _problems(db, space)), notes=inspection.count(db))


@writes("rebuild", "wanted=space_names", route="POST /rebuild")
def rebuild(session: Session, space_names: Sequence[str]) -> None:
    """Rebuild the named spaces' indexes, skipping unknown names. Vectors catch up later. For the store's owners."""
    db = session.db
    session.actor.require(Role.OWNER, session.space(names.ROOT), "rebuild indexes")
    for space in session.existing(list(space_names)):
        inspection.clear_derived(db, space.id)
        for note in _notes(db, space):
            if note.current and (current := revisions.find(db, note.id, note.current)):
                unseen = replace(note, live=False)
                notes.point_at(db, unseen, current, inspection.touched(db, note))
                index.update(db, unseen, current.content)
        clashing.find_all(db, space)
        session.record("rebuild", space)


def _problems(db: Transaction, space: Space) -> Iterator[Problem]:
    wrong, folders, passages, checksum = set[str](), Counter[str](), 0, 0
    for note in _notes(db, space):
        if broken := inspection.broken_history(db, note):
            yield Problem(space=space.name, note=note.uuid, problem=broken, remedy=_ERASE, repairable=False)
        current = revisions.find(db, note.id, note.current) if note.current else None
        stored = inspection.passages(db, note)
        wrong.update(_out_of_step(db, note, current, [row[1:] for row in stored]))
        folders.update(names.lineage(note.key)[1:-1] if note.live else ())
        passages += len(stored)
        checksum += sum(hash((term, id, weight)) for id, *_, it in stored for term, weight in index.weights(it.split()))
    checks = {
        "the keyword index": checksum == sum(map(hash, inspection.postings(db, space.id))),
        "the count of passages": passages == postings.passages_in(db, [space.id]),
        "the counts of folders": folders == inspection.folders(db, space.id),
        "the vectors": not inspection.lacks_vectors(db, space.id),
    }
    for part in sorted(wrong | {part for part, holds in checks.items() if not holds}):
        problem = f"{part} and the notes disagree"
        yield Problem(space=space.name, note=None, problem=problem, remedy=_REBUILD, repairable=True)


def _out_of_step(db: Transaction, note: NoteRecord, current: Revision | None, passages: list[object]) -> Iterator[str]:
    """Yield the name of each derived part, such as the keyword index, that disagrees with a note's revision."""
    content = current.content if current and not current.content.deleted else None
    key, section, live, kind, pinned, expires = inspection.columns(db, note)
    if bool(live) != bool(content) or (
        content
        and (key, section, kind, bool(pinned), moment(expires))
        != (paths.fold(content.path), paths.section_of(content.path), content.kind, content.pinned, content.expires)
    ):
        yield "the list of notes"
    if set(inspection.refs(db, note)) != set(content.refs if content else ()):
        yield "the refs"
    if passages != (index.expected_passages(content) if content else []):
        yield "the keyword index"


def _notes(db: Transaction, space: Space) -> Iterator[NoteRecord]:
    return (notes.get(db, id) for id in inspection.note_ids(db, space.id))
