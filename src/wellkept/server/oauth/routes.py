"""What an OAuth client calls: metadata, registration, tokens and revocation. The consent page is the web app's."""

from urllib.parse import quote

from starlette.datastructures import QueryParams
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response
from starlette.routing import Route

from wellkept.server.node import node_of
from wellkept.server.oauth.authority import Authority
from wellkept.server.oauth.clients import AUTH_METHODS, GRANT_TYPES, READ, WRITE
from wellkept.server.responses import json_response

_RESOURCE_METADATA = "/.well-known/oauth-protected-resource"


def challenge(request: HTTPConnection) -> str:
    """Return the WWW-Authenticate header that tells a client of /mcp where to ask for a token."""
    metadata = f"{node_of(request).address(request)}{_RESOURCE_METADATA}/mcp{_query(request)}"
    error = 'error="invalid_token", ' if "authorization" in request.headers else ""
    return f'Bearer {error}resource_metadata="{metadata}", scope="{READ} {WRITE}"'


async def _resource_metadata(request: Request) -> Response:
    address = node_of(request).address(request)
    return json_response(
        {
            "resource": f"{address}/mcp{_query(request)}",
            "resource_name": "Wellkept",
            "authorization_servers": [address],
            "scopes_supported": [READ, WRITE],
            "bearer_methods_supported": ["header"],
        }
    )


async def _server_metadata(request: Request) -> Response:
    node = node_of(request)
    address = node.address(request)
    return json_response(
        {
            "issuer": address,
            "authorization_endpoint": f"{address}/oauth/authorize",
            "token_endpoint": f"{address}/oauth/token",
            "registration_endpoint": f"{address}/oauth/register",
            "revocation_endpoint": f"{address}/oauth/revoke",
            "scopes_supported": [READ, WRITE],
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": GRANT_TYPES,
            "token_endpoint_auth_methods_supported": AUTH_METHODS,
            "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
            "code_challenge_methods_supported": ["S256"],
            "authorization_response_iss_parameter_supported": True,
            "client_id_metadata_document_supported": node.admission.client_documents,
        }
    )


async def _register(request: Request) -> Response:
    node, authority, body = node_of(request), Authority(request), await request.body()
    node.limit_anonymous(request)
    return await node.in_thread(lambda: authority.create_endpoint_response("client_registration", body), writes=True)


async def _token(request: Request) -> Response:
    form = QueryParams(await request.body())
    return await node_of(request).in_thread(lambda: Authority(request).create_token_response(form), writes=True)


async def _revoke(request: Request) -> Response:
    authority, form = Authority(request), QueryParams(await request.body())
    return await node_of(request).in_thread(lambda: authority.create_endpoint_response("revocation", form), writes=True)


def _query(request: HTTPConnection) -> str:
    """Return a request's query as it was sent, since a client may compare the resource with its own address."""
    return f"?{quote(query, safe='%=&/@+:,')}" if (query := request.scope["query_string"]) else ""


# A client puts the path of the resource, or of a server that is below its host's root, after the well-known name.
ROUTES = [
    Route(_RESOURCE_METADATA + "{path:path}", _resource_metadata),
    Route("/.well-known/oauth-authorization-server{path:path}", _server_metadata),
    Route("/oauth/register", _register, methods=["POST"]),
    Route("/oauth/token", _token, methods=["POST"]),
    Route("/oauth/revoke", _revoke, methods=["POST"]),
]
