"""Secrets, which are stored only as the vault encrypted them."""

from wellkept.model.administration import Secret
from wellkept.model.nouns import Principal, Space
from wellkept.model.times import now
from wellkept.store.db.database import Transaction
from wellkept.store.db.rows import row_reader

_read_secret = row_reader(Secret)


def put(db: Transaction, space: Space, name: str, sealed: str, by: Principal) -> None:
    remove(db, space, name)
    db.insert("secrets", returning="space_id", space_id=space.id, name=name, sealed=sealed, set_by=by.id, set_at=now())


def remove(db: Transaction, space: Space, name: str) -> None:
    db.execute("DELETE FROM secrets WHERE space_id = :space AND name = :name", space=space.id, name=name)


def sealed(db: Transaction, space: Space, name: str) -> str | None:
    sql = "SELECT sealed FROM secrets WHERE space_id = :space AND name = :name"
    found: str | None = db.value(sql, space=space.id, name=name)
    return found


def all_sealed(db: Transaction, own: str) -> list[str]:
    """Return the encrypted values of the secrets of every shared space, and of the personal space named `own`."""
    sql = "SELECT sealed FROM secrets JOIN spaces s ON s.id = space_id WHERE s.kind <> 'personal' OR s.name = :own"
    return db.column(sql, own=own)


def described(db: Transaction, spaces: list[str]) -> list[Secret]:
    """Return the secrets of the spaces with these names, without their values."""
    sql = """SELECT x.name, s.name, p.name, x.set_at
    FROM secrets x JOIN spaces s ON s.id = x.space_id JOIN principals p ON p.id = x.set_by
    WHERE s.name IN :spaces ORDER BY x.name, s.name"""
    return [_read_secret(row) for row in db.all(sql, spaces=spaces)]
