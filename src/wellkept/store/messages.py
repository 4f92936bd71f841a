"""What capture asks of revisions: the messages that a person has logged, and what was said before."""

from datetime import timedelta

from wellkept.model.content import digest
from wellkept.model.facts import BULK_MESSAGES, FRESH, MAX_FACT, MAX_MESSAGE
from wellkept.model.nouns import Principal, Space
from wellkept.model.times import now
from wellkept.store.db.database import Row, Transaction, moment

_MAX_AGE = timedelta(days=30)
_BURST_WINDOW = 5_000_000  # Microseconds.
_PAGE_SIZE = 200
_MAX_UNPUBLISHED = 500


def messages(db: Transaction, space: Space, launcher: Principal, after: int) -> list[Row]:
    """Return the id, path, speaker, body and time of the next live messages after the revision `after`, in order.

    Only the launcher's trusted ones count, and none that came in bulk or was old when it was logged.
    """
    sql = f"""SELECT v.id, v.path, v.speaker, v.body, v.created_at FROM revisions v JOIN (
        SELECT v.id, count(*) OVER (
            ORDER BY v.created_at RANGE BETWEEN {_BURST_WINDOW} PRECEDING AND {_BURST_WINDOW} FOLLOWING
        ) AS burst
        FROM revisions v JOIN runs r ON r.id = v.run_id JOIN notes n ON n.id = v.note_id
        WHERE v.id > :near AND v.space_id + 0 = :space AND r.launcher_id = :launcher AND n.section = 'chat'
        AND n.live AND v.number = n.current_number AND NOT v.untrusted AND v.created_at > :since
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
