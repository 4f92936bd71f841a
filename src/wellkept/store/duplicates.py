"""Where to look for duplicates among live knowledge notes: those with one digest, and those written last."""

from wellkept.store.db.database import Transaction
from wellkept.store.listing import LIVE, Selection

_CURRENT = "n.live AND n.section = 'knowledge' AND (n.expires IS NULL OR n.expires > :at)"


def of(db: Transaction, selection: Selection, digest: str, limit: int) -> list[int]:
    """Return the row ids of unexpired knowledge notes whose body has this digest."""
    sql = f"""SELECT n.id FROM revisions v JOIN notes n ON n.id = v.note_id AND n.current_number = v.number
    WHERE v.space_id IN :spaces AND v.digest = :digest AND {_CURRENT} LIMIT :limit"""
    return db.column(sql, digest=digest, limit=limit, spaces=selection.spaces, at=selection.at)


def repeated(db: Transaction, selection: Selection, limit: int) -> list[str]:
    """Return the digests that several unexpired knowledge notes share, that of the newest note first."""
    sql = f"""SELECT v.digest FROM {LIVE} WHERE n.space_id IN :spaces AND {_CURRENT} AND v.size > 0
    GROUP BY v.digest HAVING count(*) > 1 ORDER BY max(n.touched) DESC LIMIT :limit"""
    return db.column(sql, limit=limit, spaces=selection.spaces, at=selection.at)


def newest(db: Transaction, selection: Selection, limit: int) -> list[int]:
    """Return the row ids of unexpired knowledge notes, the one touched last first."""
    sql = f"SELECT n.id FROM notes n WHERE n.space_id IN :spaces AND {_CURRENT} ORDER BY n.touched DESC LIMIT :limit"
    return db.column(sql, limit=limit, spaces=selection.spaces, at=selection.at)
