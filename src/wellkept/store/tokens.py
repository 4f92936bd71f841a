"""Tokens and passwords, neither of which can be read back."""

import hashlib
import secrets
from dataclasses import replace
from datetime import datetime
from uuid import uuid4

from wellkept.model.nouns import Principal, Role, Run, Token
from wellkept.model.times import now
from wellkept.store import principals
from wellkept.store.db.database import Transaction
from wellkept.store.db.rows import row_reader

_SELECT = f"""SELECT t.id, t.uuid, t.purpose, t.name, p.name, r.uuid, t.spaces, t.role, t.personal, t.created_at,
    t.expires, m.name, t.agent, t.sign_on_id
FROM tokens t JOIN principals p ON p.id = t.principal_id LEFT JOIN runs r ON r.id = t.run_id
LEFT JOIN principals m ON m.id = t.maker_id AND m.id <> t.principal_id
WHERE {principals.TOKEN_IS_VALID}"""
_read_token = row_reader(Token, spaces=lambda names: tuple(names.split()), role=lambda name: Role[name.upper()])


def add(db: Transaction, token: Token, *, parent: Token | None = None) -> tuple[Token, str]:
    """Store a token, prune expired ones, and return it with its value, which is not kept. It goes with `parent`."""
    value, token = f"wellkept_{secrets.token_hex(24)}", replace(token, uuid=str(uuid4()), created_at=now())
    db.execute("DELETE FROM tokens WHERE expires <= :now", now=now())
    id = db.insert(
        "tokens",
        uuid=token.uuid,
        digest=digest(value),
        purpose=token.purpose,
        name=token.name,
        principal_id=principals.id_of(db, token.principal),
        maker_id=principals.id_of(db, token.maker),
        parent_id=parent and parent.id,
        run_id=token.run and db.value("SELECT id FROM runs WHERE uuid = :uuid", uuid=token.run),
        spaces=" ".join(token.spaces),
        role=str(token.role),
        personal=token.personal,
        created_at=token.created_at,
        expires=token.expires,
        agent=token.agent,
        sign_on_id=(parent or token).sign_on,
    )
    return replace(token, id=id), value


def find(db: Transaction, value: str) -> Token | None:
    """Return the unexpired token with this value, or None."""
    return next(iter(_select(db, "AND t.digest = :digest", digest=digest(value))), None)


def by_id(db: Transaction, id: int) -> Token | None:
    """Return the unexpired token with this row id, or None."""
    return next(iter(_select(db, "AND t.id = :id", id=id)), None)


def valid(db: Transaction) -> list[Token]:
    """Return every unexpired token, oldest first, but for users' and access tokens, which are many and soon end."""
    return _select(db, "AND t.purpose NOT IN ('user', 'access') ORDER BY t.id")


def of_user(db: Transaction, uuid: str) -> list[Token]:
    """Return the user's token with this UUID, in a list that may be empty."""
    return _select(db, "AND t.purpose = 'user' AND t.uuid = :uuid", uuid=uuid)


def remove(db: Transaction, token: Token) -> None:
    db.execute("DELETE FROM tokens WHERE id = :id", id=token.id)


def set_expiry(db: Transaction, token: Token, expires: datetime) -> None:
    db.update("tokens", token.id, expires=expires)


def remove_of_run(db: Transaction, run: Run) -> None:
    db.execute("DELETE FROM tokens WHERE run_id = :id", id=run.id)


def held_by(db: Transaction, principal: Principal) -> list[Token]:
    return _select(db, "AND t.principal_id = :id", id=principal.id)


def password_of(db: Transaction, name: str) -> str | None:
    """Return the hash of the password of the principal with this name, or None if there is none."""
    hashed: str | None = db.value("SELECT password FROM principals WHERE name = :name", name=name)
    return hashed


def set_password(db: Transaction, principal: Principal, hashed: str | None) -> None:
    db.update("principals", principal.id, password=hashed)


def digest(value: str) -> str:
    """Return the hash under which a token is stored. A value has 192 random bits, so a fast hash is enough."""
    return hashlib.sha256(value.encode(errors="replace")).hexdigest()


def _select(db: Transaction, rest: str, **parameters: object) -> list[Token]:
    return [_read_token(row) for row in db.all(f"{_SELECT} {rest}", now=now(), **parameters)]
