"""Signing in and out, and one's own password and theme."""

import re

from starlette.responses import Response

from wellkept.memory.access import accounts, tokens
from wellkept.model.administration import NewToken
from wellkept.model.errors import Invalid
from wellkept.model.names import ROOT
from wellkept.web.page import page
from wellkept.web.visit import Visit

THEMES = {"": "As the system", "light": "Light", "dark": "Dark"}
_OWN_PAGE = re.compile(r"(?a)/(?!/)[\w/-]*(\?[!-~]*)?")


@page("/sign-in", signed_in=False)
def sign_in(visit: Visit) -> Response:
    return visit.render("sign_in.html")


@sign_in.action
def enter(visit: Visit) -> Response:
    database = visit.node.backend.database
    return _admit(visit, accounts.sign_in(database, visit.text("name"), visit.text("password"), "browser"))


@page("/join", signed_in=False)
def join(visit: Visit) -> Response:
    database, code = visit.node.backend.database, visit.query.get("code", "")
    link = accounts.link(database, code)
    if link.purpose == "sign-in" and visit.request.method == "GET":
        return _admit(visit, accounts.redeem(database, code, None, "browser"))
    return visit.render("join.html", name=link.principal, shortest=accounts.SHORTEST_PASSWORD)


@join.action
def accept(visit: Visit) -> Response:
    database, code = visit.node.backend.database, visit.query.get("code", "")
    return _admit(visit, accounts.redeem(database, code, _chosen(visit), "browser"))


@page("/account")
def account(visit: Visit) -> Response:
    return visit.render("account.html", themes=THEMES, shortest=accounts.SHORTEST_PASSWORD)


@account.action
def set_password(visit: Visit) -> Response:
    assert visit.caller is not None
    accounts.change_password(visit.node.backend.database, visit.caller, _chosen(visit), visit.text("old"))
    return visit.done("Your password is set. Other browsers are signed out.")


@account.action
def set_theme(visit: Visit) -> Response:
    response = visit.done()
    visit.set_cookie(response, "theme", visit.text("theme"))
    return response


@account.action
def sign_out(visit: Visit) -> Response:
    visit.within(ROOT).call(tokens.revoke_token, visit.me.token or "")
    response = visit.done(to=visit.url("/sign-in", space=None))
    visit.set_cookie(response, "session", "")
    return response


def _chosen(visit: Visit) -> str:
    if visit.text("password") != visit.text("again"):
        raise Invalid("the two passwords differ. Type them again.")
    return visit.text("password")


def _admit(visit: Visit, token: NewToken) -> Response:
    wanted = visit.query.get("next", "")
    home = visit.url("/", space=visit.query.get("space"))
    response = visit.done(to=wanted if _OWN_PAGE.fullmatch(wanted) else home)
    visit.set_cookie(response, "session", token.token)
    return response
