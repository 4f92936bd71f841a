"""People, agents and their grants."""

from uuid import uuid4

from wellkept.model.administration import Member
from wellkept.model.nouns import Principal, Role, Space
from wellkept.store.db.database import Transaction


def find(db: Transaction, name_or_id: str) -> Principal | None:
    sql = "SELECT id, uuid, name, is_agent, registered FROM principals WHERE name = :it OR uuid = :it"
    row = db.one(sql, it=name_or_id)
    return Principal(row[0], row[1], row[2], bool(row[3]), bool(row[4])) if row else None


def add(db: Transaction, name: str, *, is_agent: bool, registered: bool) -> Principal:
    uuid = str(uuid4())
    id = db.insert("principals", uuid=uuid, name=name, is_agent=is_agent, registered=registered)
    return Principal(id, uuid, name, is_agent, registered)


def launched_agents(db: Transaction) -> list[str]:
    return db.column("SELECT name FROM principals WHERE is_agent AND NOT registered")


def grants_of(db: Transaction, principal: Principal) -> dict[str, Role]:
    """The principal's role in each space where it was given one, by the space's name."""
    sql = "SELECT s.name, g.role FROM grants g JOIN spaces s ON s.id = g.space_id WHERE g.principal_id = :id"
    return {name: Role[role.upper()] for name, role in db.all(sql, id=principal.id)}


def grant(db: Transaction, principal: Principal, space: Space, role: Role) -> None:
    db.update("principals", principal.id, registered=True)
    revoke(db, principal, space)
    db.execute("INSERT INTO grants VALUES (:who, :space, :role)", who=principal.id, space=space.id, role=str(role))


def revoke(db: Transaction, principal: Principal, space: Space) -> None:
    db.execute("DELETE FROM grants WHERE principal_id = :who AND space_id = :space", who=principal.id, space=space.id)


def members(db: Transaction, spaces: list[str]) -> list[Member]:
    rows = db.all(
        """SELECT p.uuid, p.name, p.is_agent, g.role, s.name
        FROM grants g JOIN principals p ON p.id = g.principal_id JOIN spaces s ON s.id = g.space_id
        WHERE s.name IN :spaces ORDER BY p.name, s.name""",
        spaces=spaces,
    )
    return [
        Member(id=uuid, name=name, kind="agent" if is_agent else "person", role=role, space=space)
        for uuid, name, is_agent, role, space in rows
    ]
