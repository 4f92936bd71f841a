"""The page on which a person lets an OAuth client into a space."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import parse_qs, urlsplit

from authlib.oauth2 import OAuth2Error
from starlette.responses import Response

from wellkept.hooks.clients import agent_for
from wellkept.memory.access import spaces, tokens
from wellkept.memory.retrieval import overview
from wellkept.model import names
from wellkept.model.errors import Invalid
from wellkept.model.nouns import Role, Token
from wellkept.server.oauth import clients
from wellkept.server.oauth.authority import Authority, Consent
from wellkept.web import sign_on
from wellkept.web.page import View, page
from wellkept.web.visit import Visit

MAX_CHOICES = 1000


def _with_grant(view: Callable[[Visit, Any], Response]) -> View:
    """Give a view the checked request of the client. A fault in it goes back to the client, if that is safe."""

    @wraps(view)
    def checked(visit: Visit) -> Response:
        authority = Authority(visit.request, may_fetch=True)
        try:
            grant = authority.get_consent_grant(visit.request.query_params, end_user=visit.caller)
        except OAuth2Error as error:
            # Anyone can register a site, so a link alone must not lead there.
            if error.redirect_uri and (visit.request.method == "POST" or clients.is_local(error.redirect_uri)):
                return authority.handle_error_response(None, error)
            cause = error.get_error_description().rstrip(".")
            raise Invalid(
                f"this client's request is refused: {cause}. Remove this server there, and add it again."
            ) from None
        return view(visit, grant)

    return checked


@page("/oauth/authorize", may_wait=True)
@_with_grant
def consent(visit: Visit, grant: Any) -> Response:
    client = grant.request.client.record
    visit.leads_away = True
    return sign_on.renewal(visit) or visit.render(
        "consent.html",
        client=client,
        agent=visit.client_in(names.ROOT, _agent(client.name)).call(tokens.whoami).name,
        described_by=urlsplit(client.client_id).netloc,
        destination=clients.destination(grant.redirect_uri),
        redirect_uri=grant.redirect_uri,
        is_local=clients.is_local(grant.redirect_uri),
        choices=_choices(visit),
        may_write=clients.WRITE in grant.request.scope,
    )


@consent.action
@_with_grant
def allow(visit: Visit, grant: Any) -> Response:
    assert visit.caller is not None
    client, own = grant.request.client.record, names.own_space(visit.me.name)
    space = visit.client_in(visit.text("chosen"), _agent(client.name)).call(spaces.info).name
    writes = visit.text("access") == "write" and clients.WRITE in grant.request.scope
    personal = [own] if visit.text("personal") else []
    terms = Token(
        purpose="connection",
        name=f"{client.name} ({clients.destination(grant.redirect_uri)})"[:100],
        principal=visit.me.name,
        agent=_agent(client.name),
        spaces=tuple(dict.fromkeys([space, *personal])),
        personal=bool(personal) or space == own,
        role=Role.CONTRIBUTOR if writes else Role.READER,
    )
    return _answer(grant, Consent(visit.caller, terms))


@consent.action
@_with_grant
def deny(visit: Visit, grant: Any) -> Response:
    return _answer(grant, None)


def _answer(grant: Any, given: Consent | None) -> Response:
    authority: Authority = grant.server
    return authority.create_authorization_response(grant.request, given, grant=grant)


def _choices(visit: Visit) -> list[str]:
    """Return the space that the client's address names or, if it names none, all that the person could choose."""
    if named := parse_qs(visit.query.get("resource", "").partition("?")[2]).get("space"):
        return [visit.client_in(named[0]).call(spaces.info).name]
    shared = visit.client_in(names.ROOT).call(overview.places, shared=True, limit=MAX_CHOICES)
    return [*(it.name for it in shared), names.own_space(visit.me.name)]


def _agent(client: str) -> str:
    """Return the agent for a client's name, without what it adds in brackets, such as its name for this server."""
    return agent_for(names.name_from(re.sub(r"\s*\(.*", "", client) or client))
