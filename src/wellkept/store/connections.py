"""OAuth's clients, and people's connections to them."""

from datetime import datetime

from wellkept.model.nouns import Token
from wellkept.model.oauth import Connection, OAuthClient
from wellkept.model.times import now
from wellkept.store import tokens
from wellkept.store.db.database import Transaction

MAX_UNAPPROVED = 10_000
"""Anyone can register a client, so only this many of the newest are kept until somebody approves them."""


def find_client(db: Transaction, client_id: str) -> OAuthClient | None:
    row = db.one("SELECT name, redirect_uris, secret FROM oauth_clients WHERE client_id = :id", id=client_id)
    return OAuthClient(client_id, row[0], tuple(row[1].split()), row[2]) if row else None


def save_client(db: Transaction, client: OAuthClient, *, approved: bool) -> None:
    """Store a client in place of any with its id, and drop the oldest that nobody has approved."""
    sql = """INSERT INTO oauth_clients (client_id, name, redirect_uris, secret, approved)
    VALUES (:id, :name, :uris, :secret, :approved) ON CONFLICT (client_id)
    DO UPDATE SET name = excluded.name, redirect_uris = excluded.redirect_uris, approved = excluded.approved"""
    uris = " ".join(client.redirect_uris)
    db.execute(sql, id=client.client_id, name=client.name, uris=uris, secret=client.secret, approved=approved)
    if not approved:
        sql = "DELETE FROM oauth_clients WHERE NOT approved AND id <= (SELECT max(id) FROM oauth_clients) - :kept"
        db.execute(sql, kept=MAX_UNAPPROVED)


def add(db: Transaction, connection: Connection) -> None:
    db.add(
        "connections",
        token_id=connection.token.id,
        client_id=connection.client_id,
        redirect_uri=connection.redirect_uri,
        challenge=connection.challenge,
        digest=connection.digest,
    )


def of_token(db: Transaction, token: Token) -> Connection | None:
    """Return the connection that a token stands for, or that it is an access token of."""
    sql = """SELECT token_id, client_id, redirect_uri, challenge, digest FROM connections
    WHERE token_id = (SELECT coalesce(parent_id, id) FROM tokens WHERE id = :id)"""
    row = db.one(sql, id=token.id)
    return Connection(own, *row[1:]) if row and (own := tokens.by_id(db, row[0])) else None


def advance(db: Transaction, connection: Connection, digest: str) -> None:
    """Use up a connection's code or refresh token, and store the digest of the next refresh token."""
    sql = """UPDATE connections SET previous = CASE WHEN challenge IS NULL THEN digest END, rotated_at = :now,
    challenge = NULL, digest = :digest WHERE token_id = :id"""
    db.execute(sql, digest=digest, now=now(), id=connection.token.id)


def rotated_from(db: Transaction, connection: Connection, digest: str, since: datetime) -> bool:
    """Whether a connection's last refresh was with the token of this digest, and after a moment."""
    sql = "SELECT 1 FROM connections WHERE token_id = :id AND previous = :digest AND rotated_at > :since"
    return db.one(sql, id=connection.token.id, digest=digest, since=since) is not None
