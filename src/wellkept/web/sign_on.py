"""Single sign-on in a browser: off to the provider, and back. What must match on the way back travels in a cookie."""

from contextlib import suppress
from datetime import timedelta
from hmac import compare_digest

import msgspec
from starlette.responses import RedirectResponse, Response

from wellkept.memory.access import accounts
from wellkept.memory.access.sign_on import SignedOn, is_stale, sign_on
from wellkept.memory.core.identity import Caller
from wellkept.model.errors import Forbidden, NotFound, Unauthenticated, WellkeptError
from wellkept.server import oidc
from wellkept.server.logs import log
from wellkept.system.admission import Provider
from wellkept.web.page import page
from wellkept.web.visit import Visit

CALLBACK = "/sso/callback"
ATTEMPT_LASTS = timedelta(minutes=15)


class _Attempt(msgspec.Struct, array_like=True):
    nonce: str
    verifier: str
    wanted: str
    invitation: str | None
    linking: str
    """The form token of the session whose account is to be linked, so that no other session's is."""


def start(visit: Visit, wanted: str, *, link: bool = False, invitation: str | None = None) -> Response:
    """Send the browser to the provider, and later to the `wanted` page. Each tab's attempt has its own cookie."""
    begun = oidc.start(_provider(visit), _callback_url(visit))
    attempt = _Attempt(begun.nonce, begun.code_verifier, wanted, invitation, visit.csrf if link else "")
    response = RedirectResponse(begun.url, 303)
    visit.set_cookie(response, f"sso_{begun.state}", msgspec.json.encode(attempt).decode(), ATTEMPT_LASTS.seconds)
    return response


def renewal(visit: Visit) -> Response | None:
    """Return a detour through the provider if the session's sign-on is not fresh, so that its time starts anew."""
    node, token = visit.node, visit.caller and visit.caller.token
    if node.admission.provider and token and visit.request.method == "GET" and is_stale(node.database, token):
        return start(visit, visit.here(space=visit.query.get("space")))
    return None


@page("/sso", signed_in=False, may_wait=True, limited=True)
def leave(visit: Visit) -> Response:
    return start(visit, visit.query.get("next", ""))


@page(CALLBACK, signed_in=False, may_wait=True, limited=True)
def callback(visit: Visit) -> Response:
    provider, cookie, current = _provider(visit), f"sso_{visit.query.get('state')}", _current(visit)
    try:
        attempt = msgspec.json.decode(visit.cookie(cookie), type=_Attempt)
    except ValueError:
        raise Unauthenticated(
            "this sign-in is finished, took too long, or began in another browser. Try again."
        ) from None
    if attempt.linking and not (current and compare_digest(attempt.linking.encode(), visit.csrf.encode())):
        raise Forbidden("you signed out or in since you began to link your account, so nothing was linked.")
    claims = oidc.finish(provider, _callback_url(visit), visit.query, attempt.nonce, attempt.verifier)
    database, link = visit.node.database, bool(attempt.linking)
    try:
        done = sign_on(database, provider.rules, claims, current=current, link=link, invitation=attempt.invitation)
    except WellkeptError as error:
        log("sign-on", message=f"refused: {error.message}", subject=claims.subject, groups=len(claims.groups))
        raise
    for space in done.unknown_spaces:
        log("sign-on", message=f"WELLKEPT_OIDC_ROLES names {space}, which is no space.", principal=done.name)
    notice = "Your account is linked to single sign-on." if link else _notice(done)
    response = visit.start_session(done.session, attempt.wanted, notice)
    visit.set_cookie(response, cookie, "")
    return response


def _notice(done: SignedOn) -> str:
    if done.namesake:
        return (
            f"You are {done.name}, someone new. If {done.namesake} is you, sign in with that password "
            "and link it under Your account, or ask an owner of the store for an invitation."
        )
    return "".join(f"Your groups give you a role in {it}, but there is no such space. " for it in done.unknown_spaces)


def _current(visit: Visit) -> Caller | None:
    with suppress(Unauthenticated):
        return accounts.authenticate(visit.node.database, visit.cookie("session"))
    return None


def _provider(visit: Visit) -> Provider:
    if provider := visit.node.admission.provider:
        return provider
    raise NotFound("this server has no single sign-on.")


def _callback_url(visit: Visit) -> str:
    return visit.node.address(visit.request) + CALLBACK
