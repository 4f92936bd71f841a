"""Secrets, which are stored only as the vault encrypted them."""

from collections.abc import Iterator

from wellkept.model.administration import Secret
from wellkept.model.etags import etag
from wellkept.model.nouns import Principal, Space
from wellkept.model.times import now
from wellkept.store.db.database import Transaction
from wellkept.store.db.rows import row_reader
from wellkept.store.spaces import SpaceFilter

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


def all_sealed(db: Transaction, spaces: list[str] | None = None) -> list[str]:
    """Return the encrypted value of each secret of the named spaces, or of the whole store."""
    within = "" if spaces is None else "WHERE space_id IN (SELECT id FROM spaces WHERE name IN :spaces)"
    return db.column(f"SELECT sealed FROM secrets {within}", spaces=spaces)


def stored_texts(db: Transaction, spaces: SpaceFilter) -> Iterator[tuple[int, bytes]]:
    """Yield the note's row id and the stored text, labels included, of every revision in some spaces."""
    sql = f"""SELECT id, note_id, body, path, title, description, refs, speaker, front_matter, metadata FROM revisions
    WHERE id > :after AND (SELECT {spaces.condition} FROM spaces z WHERE z.id = space_id) ORDER BY id LIMIT 50"""
    after = 0
    while rows := db.all(sql, after=after, **spaces.parameters):
        after = rows[-1][0]
        yield from ((note, b"\n".join([body, *map(str.encode, labels)])) for _, note, body, *labels in rows)


def described(db: Transaction, spaces: list[str]) -> list[Secret]:
    """Return the secrets of the spaces with these names, without their values."""
    sql = """SELECT x.name, s.name, p.name, x.set_at
    FROM secrets x JOIN spaces s ON s.id = x.space_id JOIN principals p ON p.id = x.set_by
    WHERE s.name IN :spaces ORDER BY x.name, s.name"""
    return [_read_secret(row, (), None, etag(*row)) for row in db.all(sql, spaces=spaces)]
