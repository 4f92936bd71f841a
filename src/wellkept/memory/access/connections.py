"""Connections: a person's consent to an OAuth client, which then acts as an agent that they launched.

A connection's code, and each refresh token after it, is the connection's own token, a dot and a part that changes. So
one that was used already still names its connection, and ends it: either the client or a thief has an old copy.
"""

import secrets
from dataclasses import replace
from datetime import timedelta
from hmac import compare_digest

from wellkept.memory.access import accounts
from wellkept.memory.core.identity import Caller, agent_named, principal_named
from wellkept.model import names
from wellkept.model.nouns import Role, Token
from wellkept.model.oauth import Connection, OAuthClient
from wellkept.model.times import now
from wellkept.store import connections, events, tokens
from wellkept.store.db.database import Database, Transaction

CODE_LASTS = timedelta(minutes=5)
ACCESS_LASTS = timedelta(hours=1)
IDLE_LASTS = timedelta(days=30)
"""A connection ends once its client has not refreshed it for this long."""
RACE_LASTS = timedelta(minutes=1)
"""For this long, the refresh token that was used last is only refused. A client's processes often refresh together."""


def register(database: Database, id: str, name: str, redirect_uris: tuple[str, ...], secret: str | None) -> OAuthClient:
    """Store and return a client that has described itself. That gives it no access."""
    client = OAuthClient(id, name, redirect_uris, secret and tokens.digest(secret))
    with database.transaction(write=True, locks=["@"]) as db:
        connections.save_client(db, client, approved=False)
    return client


def find_client(database: Database, client_id: str) -> OAuthClient | None:
    with database.transaction() as db:
        return connections.find_client(db, client_id)


def has_secret(client: OAuthClient, secret: str) -> bool:
    return client.secret is not None and compare_digest(client.secret, tokens.digest(secret))


def consent(
    database: Database, caller: Caller, client: OAuthClient, terms: Token, redirect_uri: str | None, challenge: str
) -> str:
    """Record the caller's consent, and return the client's code. `terms` gives the name, agent, spaces and role."""
    with database.transaction(write=True) as db:
        person, session = accounts.signed_in(db, caller, "connect a client")
        token = replace(
            terms,
            purpose="connection",
            principal=person.name,
            agent=agent_named(db, terms.agent or client.name).name,
            role=min(terms.role, Role.CONTRIBUTOR),
            expires=now() + CODE_LASTS,
            sign_on=session.sign_on,
        )
        token, value = tokens.add(db, token)
        code = _next_after(value)
        connections.save_client(db, client, approved=True)
        connections.add(db, Connection(token, client.client_id, redirect_uri, challenge, tokens.digest(code)))
        _record(db, "token.create", token, f"agent={token.agent}")
        return code


def find(database: Database, value: str) -> Connection | None:
    """Return the connection whose next code or refresh token this is, or None."""
    with database.transaction() as db:
        return _unused(db, value)


def exchange(database: Database, connection: Connection, value: str) -> tuple[str, str] | None:
    """Use up a code or a refresh token, for an access token and the next refresh token. None if it was just used."""
    with database.transaction(write=True, locks=[names.own_space(connection.token.principal)]) as db:
        if (current := _unused(db, value)) is None:
            return None
        token, refresh = current.token, _next_after(value)
        connections.advance(db, current, tokens.digest(refresh))
        _, access = tokens.add(db, replace(token, purpose="access", expires=now() + ACCESS_LASTS), parent=token)
        tokens.set_expiry(db, token, now() + IDLE_LASTS)
        return access, refresh


def end(database: Database, value: str, client_id: str, *, reused: bool) -> None:
    """End the connection of a client's code or token, which the client has revoked or someone has `reused`."""
    for write in (False, True):  # Anyone can ask, and must not hold up writers with what is no token.
        with database.transaction(write=write) as db:
            if (connection := _named_by(db, value)) is None or connection.client_id != client_id:
                return
            if reused and connections.rotated_from(db, connection, tokens.digest(value), now() - RACE_LASTS):
                return
            if write:
                tokens.remove(db, connection.token)
                _record(db, "token.revoke", connection.token, "reused" if reused else "by-client")


def _named_by(db: Transaction, value: str) -> Connection | None:
    token = tokens.find(db, value.partition(".")[0])
    return connections.of_token(db, token) if token else None


def _unused(db: Transaction, value: str) -> Connection | None:
    connection = _named_by(db, value)
    return connection if connection and compare_digest(connection.digest, tokens.digest(value)) else None


def _next_after(value: str) -> str:
    return f"{value.partition('.')[0]}.{secrets.token_hex(24)}"


def _record(db: Transaction, action: str, token: Token, detail: str) -> None:
    person = principal_named(db, token.principal)
    events.add(db, action, person, None, token.spaces[0], None, None, f"{person.name} id={token.uuid[:8]} {detail}")
