"""Signing in and out, and one's own password, connected clients and theme."""

from contextlib import suppress

from starlette.responses import Response

from wellkept.memory.access import accounts, tokens
from wellkept.memory.access.sign_on import link_of
from wellkept.model.administration import NewToken
from wellkept.model.errors import Forbidden, Invalid, Unauthenticated
from wellkept.model.names import ROOT
from wellkept.web import sign_on
from wellkept.web.page import page
from wellkept.web.visit import Visit


@page("/sign-in", signed_in=False)
def sign_in_page(visit: Visit) -> Response:
    visit.leads_away = "/oauth/" in visit.query.get("next", "") or bool(visit.node.admission.provider)
    return visit.render("sign_in.html")


@sign_in_page.action
def sign_in(visit: Visit) -> Response:
    token = accounts.sign_in(visit.node.database, visit.text("name"), visit.text("password"), "browser")
    return _start_session(visit, token)


@page("/join", signed_in=False, may_wait=True)
def join(visit: Visit) -> Response:
    """Show an invitation's form or, for a sign-in link, use it up and start a session."""
    database, code = visit.node.database, visit.query.get("code", "")
    link = accounts.link(database, code)
    if link.purpose == "sign-in" and visit.request.method == "GET":
        return _start_session(visit, accounts.redeem(database, code, None, "browser"))
    visit.leads_away = bool(visit.node.admission.provider)
    return visit.render("join.html", name=link.principal, shortest=accounts.SHORTEST_PASSWORD)


@join.action
def accept_invitation(visit: Visit) -> Response:
    code = visit.query.get("code", "")
    database, password = visit.node.database, _new_password(visit)
    try:
        token = accounts.redeem(database, code, password, "browser")
    except Unauthenticated as used:
        try:  # If this form used the link a moment ago, its password is theirs by now.
            token = accounts.sign_in(database, visit.text("name"), password, "browser")
        except Unauthenticated:
            raise used from None
    return _start_session(visit, token)


@join.action
def accept_by_sign_on(visit: Visit) -> Response:
    return sign_on.start(visit, visit.query.get("next", ""), invitation=visit.query.get("code"))


@page("/account")
def account(visit: Visit) -> Response:
    provider, link = visit.node.admission.provider, link_of(visit.node.database, visit.me.name)
    link, connected = link if link and provider and link.issuer == provider.issuer else None, []
    with suppress(Forbidden):
        listed = visit.client_in(ROOT).call(tokens.list_tokens)
        connected = [it for it in listed if it.agent and it.principal == visit.me.name]
    visit.leads_away = bool(provider)
    return visit.render("account.html", shortest=accounts.SHORTEST_PASSWORD, link=link, connected=connected)


@account.action
def link_account(visit: Visit) -> Response:
    return sign_on.start(visit, visit.url("/account", space=None), link=True)


@account.action
def disconnect(visit: Visit) -> Response:
    return visit.done(f"Revoked {visit.change_in(ROOT, tokens.revoke_token, visit.text('id')).name}.")


@account.action
def set_password(visit: Visit) -> Response:
    assert visit.caller is not None
    accounts.change_password(visit.node.database, visit.caller, _new_password(visit), visit.text("old"))
    return visit.done("Your password is set. Other browsers are signed out.")


@account.action
def set_theme(visit: Visit) -> Response:
    response = visit.done()
    visit.set_cookie(response, "theme", visit.text("theme"))
    return response


@account.action
def sign_out(visit: Visit) -> Response:
    visit.client_in(ROOT).call(tokens.revoke_token, visit.me.token or "")
    response = visit.done(to=visit.url("/sign-in", space=None))
    visit.set_cookie(response, "session", "")
    return response


def _new_password(visit: Visit) -> str:
    if visit.text("password") != visit.text("again"):
        raise Invalid("the two passwords differ. Type them again.")
    return visit.text("password")


def _start_session(visit: Visit, token: NewToken) -> Response:
    return visit.start_session(token.token, visit.query.get("next", ""))
