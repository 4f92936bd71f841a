"""The links from people at an OpenID Connect provider to principals."""

from datetime import datetime

from wellkept.model.nouns import Principal
from wellkept.model.sign_on import Claims, SignOn
from wellkept.model.times import now
from wellkept.store.db.database import Transaction
from wellkept.store.db.rows import row_reader

_read = row_reader(SignOn)


def find(db: Transaction, claims: Claims) -> SignOn | None:
    return _select(db, "o.issuer = :issuer AND o.subject = :subject", issuer=claims.issuer, subject=claims.subject)


def of(db: Transaction, principal: str) -> SignOn | None:
    """Return the link of the principal with this name, if they have one."""
    return _select(db, "p.name = :name", name=principal)


def add(db: Transaction, person: Principal, claims: Claims) -> SignOn:
    """Link a person, in place of any link that they or that subject had. It is expired until it is renewed."""
    who = {"principal_id": person.id, "issuer": claims.issuer, "subject": claims.subject}
    db.execute(
        "DELETE FROM sign_ons WHERE principal_id = :principal_id OR (issuer = :issuer AND subject = :subject)", **who
    )
    id = db.insert("sign_ons", "id", **who, email="", renewed_at=(moment := now()), expires=moment)
    return SignOn(id, person.name, claims.issuer, "", moment, moment, barred=False)


def renew(db: Transaction, link: SignOn, email: str, until: datetime) -> None:
    """Extend a link, and with it its tokens. If it had expired, those stay ended."""
    if link.expires <= now():
        db.execute("DELETE FROM tokens WHERE sign_on_id = :id", id=link.id)
    db.update("sign_ons", link.id, email=email, renewed_at=now(), expires=until, barred=False)


def expire(db: Transaction, link: SignOn, *, bar: bool) -> None:
    """End a link's tokens now, and forget its address."""
    db.update("sign_ons", link.id, email="", expires=now(), barred=bar)


def _select(db: Transaction, condition: str, **parameters: object) -> SignOn | None:
    sql = f"""SELECT o.id, p.name, o.issuer, o.email, o.renewed_at, o.expires, o.barred
    FROM sign_ons o JOIN principals p ON p.id = o.principal_id WHERE {condition}"""
    row = db.one(sql, **parameters)
    return _read(row) if row else None
