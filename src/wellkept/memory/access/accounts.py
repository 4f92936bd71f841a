"""Signing in: tokens, passwords and one-time links. A password is hashed outside any transaction."""

import threading
from datetime import timedelta
from functools import cache
from typing import Annotated, Literal

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from msgspec import Meta

from wellkept.memory.access.tokens import describe
from wellkept.memory.core.identity import Caller, principal_named
from wellkept.model.administration import NewToken
from wellkept.model.errors import Forbidden, Invalid, Unauthenticated
from wellkept.model.names import ROOT, name_from, own_space
from wellkept.model.nouns import Principal, Token
from wellkept.model.times import now
from wellkept.store import events, principals, sign_ons, tokens
from wellkept.store.db.database import Database, Transaction

SHORTEST_PASSWORD = 10
LINK_LASTS = timedelta(days=1)
BROWSER_SESSION_LASTS = timedelta(days=30)

Purpose = Literal["api", "browser"]
Text = Annotated[str, Meta(max_length=1000)]

_LINKS = ("sign-in", "invitation")
_hasher = PasswordHasher()
_hashing = threading.Semaphore(2)
"""Each hash takes 64 MB."""


def authenticate(database: Database, value: str, *, for_mcp: bool = False) -> Caller:
    """Return the caller that a token stands for. If it reaches only one space, that is their default.

    An access token from OAuth is only good `for_mcp`, which is the resource that it was issued for.
    """
    with database.transaction() as db:
        token = tokens.find(db, value)
        if token is None or token.purpose in (*_LINKS, "connection"):
            raise Unauthenticated(
                "the token is missing, wrong, expired or revoked. Run `wellkept login` for a new one."
            )
        if token.agent:
            if not for_mcp:
                raise Unauthenticated("this token was issued for /mcp alone. Use one of your own here.")
            return Caller(token.principal, agent=token.agent, project=token.spaces[0], token=token)
        reach = principals.granted_spaces(db, token.principal, 2) if token.spaces == (ROOT,) else list(token.spaces)
    return Caller(token.principal, project=reach[0] if len(reach) == 1 and reach != [ROOT] else None, token=token)


def sign_in(database: Database, name: Text, password: Text, purpose: Purpose = "api") -> NewToken:
    """Trade a name and a password for a token, and record the sign-in. Only a browser's token expires."""
    name = name_from(name.strip())
    with database.transaction() as db:
        hashed = tokens.password_of(db, name)
    if _matches(hashed, password):
        with database.transaction(write=True, locks=[own_space(name)]) as db:
            if tokens.password_of(db, name) == hashed:
                return admit(db, principal_named(db, name), purpose)
    raise Unauthenticated("the name or the password is wrong. An owner's invitation lets you choose a password.")


def redeem(database: Database, code: Text, password: Text | None = None, purpose: Purpose = "api") -> NewToken:
    """Trade a link's code for a token, and end all the person's links. A `password` also ends browser sessions."""
    if link(database, code).purpose == "invitation" and password is None:
        raise Invalid("an invitation needs the password that you choose.")
    hashed = None if password is None else _hash(password)
    with database.transaction(write=True) as db:
        person = principal_named(db, use_link(db, code).principal)
        if hashed:
            _set_password(db, person, hashed, keep=None)
        return admit(db, person, purpose)


def link(database: Database, code: str) -> Token:
    """Return the invitation or sign-in link of this code without using it up, or raise `Unauthenticated`."""
    with database.transaction() as db:
        return _link(db, code)


def change_password(database: Database, caller: Caller, new: str, old: str | None) -> None:
    """Set the caller's password, given any `old` one. Their links and other browser sessions end; API tokens stay."""
    with database.transaction() as db:
        person, token = signed_in(db, caller, "change their password")
        hashed = tokens.password_of(db, caller.user)
    if token.sign_on and not hashed:
        raise Forbidden("you use single sign-on, and a password would outlast that. Keep signing in that way.")
    if hashed and not _matches(hashed, old or ""):
        if token.purpose == "browser" and _matches(hashed, new):
            return  # The same form was sent twice.
        raise Forbidden("the current password is wrong, so nothing was changed.")
    hashed = _hash(new)
    with database.transaction(write=True) as db:
        _set_password(db, person, hashed, keep=token)


def first_code(database: Database, owner: str) -> str | None:
    """Return the code of a new sign-in link for the store's owner, or None once they have another way in."""
    for write in (False, True):
        with database.transaction(write=write, locks=[own_space(owner)]) as db:
            if tokens.password_of(db, owner) is not None or sign_ons.of(db, owner):
                break
            if write:
                return tokens.add(db, Token(purpose="sign-in", principal=owner, expires=now() + LINK_LASTS))[1]
    return None


def signed_in(db: Transaction, caller: Caller, doing: str) -> tuple[Principal, Token]:
    """Return the caller and their token. Raise `Forbidden` unless they are a person, and it is valid and unlimited."""
    person, token = principal_named(db, caller.user), caller.token and tokens.by_id(db, caller.token.id)
    if token is None or not token.is_unlimited or caller.agent or person.is_agent:
        raise Forbidden(f"only a person, with a token that has no limit or expiry, may {doing}.")
    return person, token


def use_link(db: Transaction, code: str) -> Token:
    """Return the invitation or the sign-in link that has this code, and end all its person's links."""
    person = principal_named(db, (used := _link(db, code)).principal)
    for token in tokens.held_by(db, person):  # Every start prints a link, and the others lie about in logs.
        if token.purpose in _LINKS:
            tokens.remove(db, token)
    return used


def admit(db: Transaction, person: Principal, purpose: Purpose, sign_on: int | None = None) -> NewToken:
    """Record a sign-in, and return a new token for it, which ends with any `sign_on` that it came from."""
    expires = now() + BROWSER_SESSION_LASTS if purpose == "browser" else None
    token = Token(purpose=purpose, name="sign-in", principal=person.name, expires=expires, sign_on=sign_on)
    token, value = tokens.add(db, token)
    events.add(db, "sign-in", person, None, ROOT, None, None, f"id={token.uuid[:8]}{' sso' if sign_on else ''}")
    return NewToken(**vars(describe(db, token)), token=value)


def _link(db: Transaction, code: str) -> Token:
    token = tokens.find(db, code)
    if token is None or token.purpose not in _LINKS:
        raise Unauthenticated("this link has been used, or has expired. Ask an owner for a new one.")
    return token


def _set_password(db: Transaction, person: Principal, hashed: str, *, keep: Token | None) -> None:
    """Store and record a password, and end the person's links and browser sessions but `keep`. API tokens stay."""
    tokens.set_password(db, person, hashed)
    for token in tokens.held_by(db, person):
        if token.purpose in ("browser", *_LINKS) and token != keep:
            tokens.remove(db, token)
    events.add(db, "password", person, None, ROOT, None, None, "")


def _hash(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= 1000:
        raise Invalid(f"a password has from {SHORTEST_PASSWORD} to 1000 characters. A few words make a good one.")
    with _hashing:
        return _hasher.hash(password)


def _matches(hashed: str | None, password: str) -> bool:
    """Whether a password is right. It takes as long when there is no hash, so that timing reveals no names."""
    try:
        with _hashing:
            return _hasher.verify(hashed or _stand_in(), password) and hashed is not None
    except VerificationError:
        return False


@cache
def _stand_in() -> str:
    return _hasher.hash("")
