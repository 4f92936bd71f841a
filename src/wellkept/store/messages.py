"""What capture asks of revisions: the messages that a person has logged, and what was said before."""

from datetime import timedelta

from wellkept.model.content import digest
from wellkept.model.facts import BULK_MESSAGES, FRESH, MAX_FACT, MAX_MESSAGE
from wellkept.model.nouns import Principal, Space
from wellkept.model.times import now
from wellkept.store import revisions
from wellkept.store.db.database import Row, Transaction, moment, starts_with

_MAX_AGE = timedelta(days=30)
_BURST_WINDOW = 5_000_000  # Microseconds.
_PAGE_SIZE = 200
_MAX_UNPUBLISHED = 500


def messages(db: Transaction, space: Space, launcher: Principal, after: int) -> list[Row]:
    """Return the id, path, speaker, body and time of the next live messages after the revision `after`, in order.

    Only the launcher's trusted ones count, and none that came in bulk, was old when it was logged, or was queued for
    the operator's model.
    """
    sql = f"""SELECT v.id, v.path, v.speaker, v.body, v.created_at FROM revisions v JOIN (
        SELECT v.id, count(*) OVER (
            ORDER BY v.created_at RANGE BETWEEN {_BURST_WINDOW} PRECEDING AND {_BURST_WINDOW} FOLLOWING
        ) AS burst
        FROM revisions v JOIN runs r ON r.id = v.run_id JOIN notes n ON n.id = v.note_id
        WHERE v.id > :near AND v.space_id + 0 = :space AND r.launcher_id = :launcher AND n.section = 'chat'
        AND n.unread IS NULL AND n.live AND v.number = n.current_number AND NOT v.untrusted AND v.created_at > :since
        AND v.size <= {MAX_MESSAGE} AND (v.said_at IS NULL OR v.said_at > v.created_at - :fresh)
    ) logged ON logged.id = v.id WHERE v.id > :after AND burst <= {BULK_MESSAGES} ORDER BY v.id LIMIT {_PAGE_SIZE}"""
    near = after - 10 * BULK_MESSAGES  # A burst may have begun before `after`.
    since = now() - _MAX_AGE
    fresh = FRESH // timedelta(microseconds=1)
    rows = db.all(sql, near=near, after=after, space=space.id, launcher=launcher.id, since=since, fresh=fresh)
    return [(*fields, moment(created)) for *fields, created in rows]


def unpublished(db: Transaction, spaces: list[int], launcher: Principal, *, untrusted: bool) -> list[Row]:
    """Return the body and front matter of a launcher's newest short pending, rejected or withdrawn revisions.

    Quarantined ones are included only if `untrusted`.
    """
    states = ["pending", "rejected", "withdrawn"]
    sql = f"""SELECT v.body, v.front_matter FROM revisions v JOIN runs r ON r.id = v.run_id
    WHERE v.space_id IN :spaces AND r.launcher_id = :launcher AND v.state IN :states
    AND v.successor IS NULL AND v.size <= {4 * MAX_FACT} ORDER BY v.id DESC LIMIT {_MAX_UNPUBLISHED}"""
    return db.all(sql, spaces=spaces, launcher=launcher.id, states=[*states, "quarantined"] if untrusted else states)


def states_of(db: Transaction, spaces: list[int], text: str) -> set[str]:
    """Return the states, quarantine aside, of the revisions of knowledge notes that say exactly this."""
    sql = """SELECT v.state FROM revisions v JOIN notes n ON n.id = v.note_id
    WHERE v.space_id IN :spaces AND v.digest = :digest AND n.section = 'knowledge' AND v.state <> 'quarantined'"""
    return set(db.column(sql, spaces=spaces, digest=digest(text.encode())))


def quoting(db: Transaction, space: Space) -> list[Row]:
    """Return the row id and front matter of each revision of a space's knowledge that has a quote."""
    sql = f"""SELECT v.id, v.front_matter FROM notes n JOIN revisions v ON v.note_id = n.id
    WHERE n.space_id = :space AND {starts_with("n.key", "section")} AND v.front_matter LIKE '%quote:%'"""
    return db.all(sql, space=space.id, section="knowledge")


def suggested(db: Transaction, space: Space) -> list[Row]:
    """Return the row id and the fact, as JSON, of each open suggestion of a space."""
    return db.all("SELECT id, fact FROM suggestions WHERE space_id = :space AND fact IS NOT NULL", space=space.id)


def texts(db: Transaction, notes: list[int]) -> list[str]:
    """Return the text of every revision of some notes."""
    ids = db.column("SELECT id FROM revisions WHERE note_id IN :notes", notes=notes)
    return [it.text or "" for it in revisions.contents(db, ids).values()]


def set_front_matter(db: Transaction, revision: int, front_matter: str) -> None:
    db.update("revisions", revision, front_matter=front_matter)


def remove_suggestion(db: Transaction, id: int) -> None:
    db.execute("DELETE FROM suggestions WHERE id = :id", id=id)
