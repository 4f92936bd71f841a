"""Replies to requests that may be sent again. Each is written in its request's own transaction."""

from datetime import timedelta
from typing import NamedTuple

from wellkept.model.nouns import Token
from wellkept.model.times import now
from wellkept.store.db.database import Transaction

KEPT_FOR = timedelta(days=1)


class StoredReply(NamedTuple):
    """The digest of a request that was done, and its reply. Both are None if the reply could not be kept."""

    request: str | None
    reply: bytes | None


def find(db: Transaction, token: Token, key: str) -> StoredReply | None:
    """Return what is stored under a token's idempotency key, or None."""
    sql = "SELECT request, reply FROM replies WHERE token_id = :token AND key = :key AND created_at >= :oldest"
    row = db.one(sql, token=token.id, key=key, oldest=now() - KEPT_FOR)
    return StoredReply._make(row) if row else None


def add(db: Transaction, token: Token, key: str, answered: StoredReply) -> None:
    """Store a reply, and delete the expired ones that no other writer is deleting."""
    expired = f"SELECT token_id, key FROM replies WHERE created_at < :oldest {db.database.types['unless_locked']}"
    db.execute(f"DELETE FROM replies WHERE (token_id, key) IN ({expired})", oldest=now() - KEPT_FOR)
    db.add("replies", token_id=token.id, key=key, created_at=now(), **answered._asdict())


def clear_replies(db: Transaction, holding: str | None = None) -> None:
    """Clear every reply, or those `holding` a text, after an erasure. The keys stay, so no request is done twice."""
    only = "" if holding is None else f"AND {db.database.types['position'].format(part=':part', whole='reply')} > 0"
    sql = f"UPDATE replies SET request = NULL, reply = NULL WHERE request IS NOT NULL {only}"
    db.execute(sql, part=(holding or "").encode())
