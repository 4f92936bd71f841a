"""Terminals that wait for their person to let them in from a browser."""

from dataclasses import dataclass
from datetime import datetime

from wellkept.model.nouns import Token
from wellkept.model.times import now
from wellkept.store import tokens
from wellkept.store.db.database import Transaction
from wellkept.store.db.rows import row_reader


@dataclass(frozen=True, slots=True)
class LoginRequest:
    code: str
    machine: str
    """What the terminal says that its machine is called."""
    address: str
    expires: datetime
    approved_with: int | None = None
    """The row id of the session in which it was approved."""


_read = row_reader(LoginRequest)


def add(db: Transaction, request: LoginRequest, secret: str) -> None:
    """Store a request, and prune the expired ones."""
    db.execute("DELETE FROM login_requests WHERE expires <= :now", now=now())
    shown = {"code": request.code, "machine": request.machine, "address": request.address}
    db.add("login_requests", **shown, digest=tokens.digest(secret), expires=request.expires)


def with_code(db: Transaction, code: str) -> LoginRequest | None:
    return _select(db, "code", code)


def with_secret(db: Transaction, secret: str) -> LoginRequest | None:
    return _select(db, "digest", tokens.digest(secret))


def approve(db: Transaction, request: LoginRequest, session: Token) -> None:
    db.execute("UPDATE login_requests SET approved_with = :id WHERE code = :code", id=session.id, code=request.code)


def remove(db: Transaction, request: LoginRequest) -> None:
    db.execute("DELETE FROM login_requests WHERE code = :code", code=request.code)


def _select(db: Transaction, column: str, value: str) -> LoginRequest | None:
    sql = f"""SELECT code, machine, address, expires, approved_with FROM login_requests
    WHERE {column} = :value AND expires > :now"""
    row = db.one(sql, value=value, now=now())
    return _read(row) if row else None
