"""Bodies of revisions, stored so that a note costs what changed in it.

The newest text is always whole, so reading a live note is one row. When a revision is replaced, it gives up the
head and the tail that it shares with its successor; reading it again walks forward to a whole body and back.
"""

from wellkept.model.diffs import common_ends
from wellkept.model.nouns import Revision
from wellkept.store.db.database import Transaction

_MIN_SHARED_BYTES = 64


def shrink(db: Transaction, old: Revision, successor: Revision) -> None:
    """Store only the part of a replaced revision's body that its successor lacks, if that saves enough."""
    body = old.content.body
    head, tail = common_ends(body, successor.content.body)
    if head + tail >= _MIN_SHARED_BYTES:
        rest = body[head : len(body) - tail]
        db.update("revisions", old.id, successor=successor.number, shared_head=head, shared_tail=tail, body=rest)


def make_whole(db: Transaction, revision: Revision) -> None:
    """Store a revision's whole body again, so that it no longer depends on its successor."""
    db.update("revisions", revision.id, successor=None, shared_head=0, shared_tail=0, body=revision.content.body)


def rebuild(db: Transaction, note_id: int, number: int) -> bytes:
    """Return a revision's whole body, by way of its chain of successors."""
    sql = """WITH RECURSIVE chain (depth, successor, shared_head, shared_tail, body) AS (
        SELECT 0, successor, shared_head, shared_tail, body FROM revisions
        WHERE note_id = :note AND number = :number
        UNION ALL
        SELECT c.depth + 1, v.successor, v.shared_head, v.shared_tail, v.body
        FROM chain c JOIN revisions v ON v.note_id = :note AND v.number = c.successor
    ) SELECT shared_head, shared_tail, body FROM chain ORDER BY depth DESC"""
    steps = db.all(sql, note=note_id, number=number)
    body = bytearray()
    for head, tail, rest in steps:
        body[head : len(body) - tail] = rest
    return bytes(body)


def step_back(successor: bytes, head: int, tail: int, rest: bytes) -> bytes:
    """Return a body, given its successor's, the lengths of the ends that they share, and the `rest` between."""
    return successor[:head] + rest + successor[len(successor) - tail :]
