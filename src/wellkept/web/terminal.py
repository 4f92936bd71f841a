"""The page on which a person lets `wellkept login` in."""

from contextlib import suppress

from starlette.responses import Response

from wellkept.memory.access import terminals
from wellkept.model.errors import NotFound
from wellkept.server.node import client_address
from wellkept.web import sign_on
from wellkept.web.page import page
from wellkept.web.visit import Visit


@page("/terminal", may_wait=True)
def terminal(visit: Visit) -> Response:
    """Ask for a code. One in the address is taken only from the terminal's own machine, as a link can be a lure."""
    if detour := sign_on.renewal(visit):
        return detour
    with suppress(NotFound):
        asking = terminals.waiting(visit.node.database, visit.query.get("code", ""))
        if asking.address == client_address(visit.request):
            return visit.render("terminal.html", asking=asking, outcome=None)
    return visit.render("terminal.html", asking=None, outcome=None)


@terminal.action
def find(visit: Visit) -> Response:
    return visit.render(
        "terminal.html", asking=terminals.waiting(visit.node.database, visit.text("code")), outcome=None
    )


@terminal.action
def approve(visit: Visit) -> Response:
    return _decide(visit, approve=True)


@terminal.action
def refuse(visit: Visit) -> Response:
    return _decide(visit, approve=False)


def _decide(visit: Visit, *, approve: bool) -> Response:
    assert visit.caller is not None
    terminals.decide(visit.node.database, visit.caller, visit.text("code"), approve=approve)
    outcome = "Your terminal is signed in" if approve else "That terminal was not signed in"
    return visit.render("terminal.html", asking=None, outcome=outcome)
