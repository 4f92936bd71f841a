"""Signing a terminal in from a browser: it shows a code, its person approves that, and it collects a token."""

import re
import secrets
from datetime import timedelta

from wellkept.memory.access import accounts
from wellkept.memory.core.identity import Caller, principal_named
from wellkept.model.errors import NotFound, Unauthenticated
from wellkept.model.times import now
from wellkept.store import login_requests, tokens
from wellkept.store.db.database import Database
from wellkept.store.login_requests import LoginRequest

CODE_LASTS = timedelta(minutes=10)

_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
"""Without vowels a code spells no word, and without digits none of its signs looks like another."""
_LOCKS = ["@"]


def start(database: Database, machine: str, address: str) -> tuple[str, str]:
    """Return the code that a terminal shows, and the secret with which it collects its token."""
    code, secret = _spelled("".join(secrets.choice(_LETTERS) for _ in range(8))), secrets.token_hex(24)
    with database.transaction(write=True, locks=_LOCKS) as db:
        login_requests.add(db, LoginRequest(code, machine, address, now() + CODE_LASTS), secret)
    return code, secret


def waiting(database: Database, code: str) -> LoginRequest:
    """Return the request that has a code, however that was typed, or raise `NotFound`."""
    with database.transaction() as db:
        if request := login_requests.with_code(db, _spelled(code)):
            return request
    raise NotFound("no terminal is waiting with that code. Check it, or start again in the terminal.")


def decide(database: Database, caller: Caller, code: str, *, approve: bool) -> None:
    """Let the terminal that shows a code sign in as the caller, or turn it away."""
    with database.transaction(write=True, locks=_LOCKS) as db:
        _, session = accounts.signed_in(db, caller, "sign in a terminal")
        request = login_requests.with_code(db, _spelled(code))
        if request is None or request.approved_with not in (None, session.id):
            raise NotFound("that code waits no longer. Unless your terminal says that it is signed in, start again.")
        if approve:
            login_requests.approve(db, request, session)
        else:
            login_requests.remove(db, request)


def collect(database: Database, secret: str) -> str | None:
    """Return a terminal's token, once, or None while it waits. The token ends with any sign-on that approved it."""
    for write in (False, True):
        with database.transaction(write=write) as db:
            request = login_requests.with_secret(db, secret)
            if request and request.approved_with is None:
                break
            if not (request and (session := tokens.by_id(db, request.approved_with or 0))):
                raise Unauthenticated("the sign-in was refused, or its code has expired. Start again.")
            if write:
                login_requests.remove(db, request)
                return accounts.admit(db, principal_named(db, session.principal), "api", session.sign_on).token
    return None


def _spelled(code: str) -> str:
    letters = re.sub("[^A-Z]", "", code.upper())
    return f"{letters[:4]}-{letters[4:]}"
