"""What a server records of pushes: a receipt for each note, and the claims that came with each run and revision."""

from datetime import datetime
from typing import NamedTuple

import msgspec

from wellkept.model.nouns import Principal, Revision, Space
from wellkept.model.pushes import PushedRun, Receipt, Tally
from wellkept.store import notes
from wellkept.store.db.database import Transaction, moment
from wellkept.store.events import ERASURES


class Filed(NamedTuple):
    """A receipt, with the row ids of its shared space and its pusher."""

    space_id: int
    pusher_id: int
    receipt: Receipt


def receipts(db: Transaction, ids: list[str]) -> dict[str, Filed]:
    """Return, by UUID, the receipts of those of some notes that have ever been pushed here."""
    sql = "SELECT note, space_id, pusher_id, receipt FROM receipts WHERE note IN :ids"
    return {
        note: Filed(space, pusher, msgspec.json.decode(receipt, type=Receipt))
        for note, space, pusher, receipt in db.all(sql, ids=ids)
    }


def erased_among(db: Transaction, ids: list[str]) -> list[str]:
    """Return those of some UUIDs whose notes were once here, and have been erased or forgotten with their user."""
    sql = f"""SELECT note FROM (
        SELECT note FROM receipts WHERE note IN :ids UNION SELECT note FROM events WHERE {ERASURES} AND note IN :ids
    ) known WHERE NOT EXISTS (SELECT 1 FROM notes WHERE uuid = known.note)"""
    return db.column(sql, ids=ids)


def put_receipt(db: Transaction, note: str, shared: Space, pusher: Principal, receipt: Receipt) -> None:
    sql = """INSERT INTO receipts VALUES (:note, :space, :pusher, :receipt)
    ON CONFLICT (note) DO UPDATE SET receipt = excluded.receipt"""
    db.execute(sql, note=note, space=shared.id, pusher=pusher.id, receipt=msgspec.json.encode(receipt).decode())


def add_run(
    db: Transaction, run: PushedRun, author: Principal, pusher: Principal, space: str, claim: str | None
) -> int:
    """Store a run under its own id as launched by the pusher, and return its row id."""
    return db.insert(
        "runs",
        uuid=run.id,
        principal_id=author.id,
        launcher_id=pusher.id,
        space=space,
        label=run.label,
        namespace=run.namespace,
        untrusted=run.untrusted,
        attached="",
        started_at=run.started_at,
        ended_at=run.ended_at,
        brought=True,
        claimed_author=claim,
    )


def mark(db: Transaction, note: str, number: int, **columns: object) -> None:
    """Set the columns that say which push brought a revision, and what it claimed."""
    sql = "SELECT v.id FROM notes n JOIN revisions v ON v.note_id = n.id WHERE n.uuid = :note AND v.number = :number"
    db.update("revisions", db.number(sql, note=note, number=number), **columns)


def went_live(db: Transaction, revision: Revision) -> datetime | None:
    """Return since when a read of the past finds a published revision."""
    sql = "SELECT coalesce(v.live_at, e.at) FROM revisions v JOIN events e ON e.seq = v.published WHERE v.id = :id"
    return moment(db.value(sql, id=revision.id))


def last_number(db: Transaction, note: str) -> int:
    """Return the highest number that a note has given a revision, or 0 if there is no such note."""
    return db.number("SELECT last_number FROM notes WHERE uuid = :note", note=note)


def tally(db: Transaction, space: Space, pusher: Principal) -> Tally:
    """Count a space's live knowledge, and the proposals there that a person made or pushed under any agent's name."""
    sql = """SELECT count(*) FROM revisions v JOIN runs r ON r.id = v.run_id
    WHERE v.state IN ('pending', 'quarantined') AND v.state = 'pending' AND v.space_id = :space
    AND r.launcher_id = :pusher AND (r.brought OR v.author_id = :pusher)"""
    return Tally(notes=notes.count(db, space, "knowledge"), proposals=db.number(sql, space=space.id, pusher=pusher.id))
