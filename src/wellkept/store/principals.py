"""People, agents and their grants."""

from uuid import uuid4

from wellkept.model.administration import Member
from wellkept.model.etags import etag
from wellkept.model.nouns import Principal, Role, Space, Token
from wellkept.model.times import now
from wellkept.store.db.database import Transaction
from wellkept.store.db.rows import row_reader

TOKEN_IS_VALID = """(t.expires IS NULL OR t.expires > :now)
AND (t.sign_on_id IS NULL OR EXISTS (SELECT 1 FROM sign_ons o WHERE o.id = t.sign_on_id AND o.expires > :now))"""
"""SQL that neither a token `t` nor the sign-on that it came from has expired."""

_read_member = row_reader(Member, kind=lambda is_agent: "agent" if is_agent else "person")
_read_principal = row_reader(Principal)


def find(db: Transaction, name_or_id: str) -> Principal | None:
    sql = """SELECT id, uuid, name, is_agent, registered, removed, independent FROM principals
    WHERE name = :it OR uuid = :it"""
    row = db.one(sql, it=name_or_id)
    return _read_principal(row) if row else None


def with_grants(db: Transaction, name_or_id: str, token: Token | None) -> tuple[Principal, dict[str, Role]] | None:
    """Return a principal and its grants, or None if there is none or a `token` is given that is no longer valid.

    With a token, roles from groups count only while the person's sign-on is current.
    """
    current = "AND (NOT g.mapped OR EXISTS (SELECT 1 FROM sign_ons WHERE principal_id = p.id AND expires > :now))"
    valid = f"AND EXISTS (SELECT 1 FROM tokens t WHERE t.id = :token AND {TOKEN_IS_VALID})"
    sql = f"""SELECT p.id, uuid, p.name, is_agent, registered, removed, independent, s.name, g.role FROM principals p
    LEFT JOIN grants g ON g.principal_id = p.id {current if token else ""} LEFT JOIN spaces s ON s.id = g.space_id
    WHERE (p.name = :it OR uuid = :it) {valid if token else ""}"""
    rows = db.all(sql, it=name_or_id, token=token and token.id, now=now())
    grants = {space: Role[role.upper()] for *_, space, role in rows if space}
    return (_read_principal(rows[0][:-2]), grants) if rows else None


def id_of(db: Transaction, name: str | None) -> int | None:
    """Return the row id of the principal of this name, or None for no name."""
    return db.number("SELECT id FROM principals WHERE name = :name", name=name) if name else None


def add(db: Transaction, name: str, *, is_agent: bool, registered: bool) -> Principal:
    uuid = str(uuid4())
    id = db.insert("principals", uuid=uuid, name=name, is_agent=is_agent, registered=registered)
    return Principal(id, uuid, name, is_agent, registered)


def rename(db: Transaction, principal: Principal, name: str) -> None:
    db.update("principals", principal.id, name=name)


def mark_removed(db: Transaction, principal: Principal) -> None:
    db.update("principals", principal.id, removed=True)


def mark_independent(db: Transaction, principal: Principal) -> None:
    """Record that an agent acts by itself. For a person it does nothing."""
    if principal.is_agent and not principal.independent:
        db.update("principals", principal.id, independent=True)


def launched_agents(db: Transaction) -> list[str]:
    """Return the names of the agents that were made by being launched, and were never registered."""
    return db.column("SELECT name FROM principals WHERE is_agent AND NOT registered")


def grants_of(db: Transaction, principal: Principal) -> dict[str, Role]:
    """Return the principal's role in each space where it was given one, by the space's name."""
    sql = "SELECT s.name, g.role FROM grants g JOIN spaces s ON s.id = g.space_id WHERE g.principal_id = :id"
    return {name: Role[role.upper()] for name, role in db.all(sql, id=principal.id)}


def mapped_spaces(db: Transaction, principal: Principal) -> list[str]:
    """Return the names of the spaces in which a person's role came from their groups."""
    sql = "SELECT s.name FROM grants g JOIN spaces s ON s.id = g.space_id WHERE g.principal_id = :id AND g.mapped"
    return db.column(sql, id=principal.id)


def granted_spaces(db: Transaction, name: str, limit: int) -> list[str]:
    """Return the names of some of the spaces in which the principal of this name was given a role."""
    sql = """SELECT s.name FROM principals p JOIN grants g ON g.principal_id = p.id JOIN spaces s ON s.id = g.space_id
    WHERE p.name = :name LIMIT :limit"""
    return db.column(sql, name=name, limit=limit)


def grant(db: Transaction, principal: Principal, space: Space, role: Role, *, mapped: bool = False) -> None:
    """Give a principal a role in a space, in place of any that it had there, and mark it as registered."""
    db.update("principals", principal.id, registered=True, removed=False)
    revoke(db, principal, space)
    db.add("grants", principal_id=principal.id, space_id=space.id, role=str(role), mapped=mapped)


def revoke(db: Transaction, principal: Principal, space: Space) -> None:
    db.execute("DELETE FROM grants WHERE principal_id = :who AND space_id = :space", who=principal.id, space=space.id)


def members(db: Transaction, spaces: list[str]) -> list[Member]:
    """Return a member for each grant in the spaces with these names, in order of name and then of space."""
    sql = """SELECT p.uuid, p.name, p.is_agent, g.role, s.name
    FROM grants g JOIN principals p ON p.id = g.principal_id JOIN spaces s ON s.id = g.space_id
    WHERE s.name IN :spaces ORDER BY p.name, s.name"""
    rows = db.all(sql, spaces=spaces)
    highest = {id: role for id, _, _, role, _ in sorted(rows, key=lambda row: Role[row[3].upper()])}
    return [_read_member(row, highest[row[0]], None, etag(row[0], *row[3:])) for row in rows]
