"""Authlib's authorization server, on Wellkept's connections. One is made for each request."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from authlib.oauth2 import OAuth2Error, rfc6749, rfc7009, rfc7591, rfc7636, rfc9207
from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import Response

from wellkept.memory.access import connections
from wellkept.memory.core.identity import Caller
from wellkept.model.errors import CredentialRefused, Invalid
from wellkept.model.nouns import Role, Token
from wellkept.model.oauth import Connection
from wellkept.server.node import node_of
from wellkept.server.oauth import clients
from wellkept.server.oauth.clients import AUTH_METHODS, GRANT_TYPES, READ, WRITE, Client
from wellkept.server.responses import json_response


@dataclass(frozen=True)
class Consent:
    """Who agreed, and to what. Authlib passes it around as the user."""

    caller: Caller
    terms: Token


@dataclass(frozen=True)
class _Presented(rfc6749.AuthorizationCodeMixin, rfc6749.TokenMixin):
    """A code or a refresh token that has not been used, as Authlib asks about it."""

    connection: Connection
    value: str
    code_challenge_method = "S256"

    @property
    def code_challenge(self) -> str | None:
        return self.connection.challenge

    def get_redirect_uri(self) -> str | None:
        return self.connection.redirect_uri

    def get_scope(self) -> str:
        return f"{READ} {WRITE}" if self.connection.token.role >= Role.CONTRIBUTOR else READ

    def check_client(self, client: Client) -> bool:
        return client.get_client_id() == self.connection.client_id


class _Request(rfc6749.OAuth2Request[Client, Any]):
    def __init__(self, request: Request, address: str, fields: Mapping[str, str]) -> None:
        super().__init__(request.method, address + request.url.path, headers=request.headers)
        self.payload = rfc6749.requests.BasicOAuth2Payload(fields)

    @property
    def form(self) -> Mapping[str, str]:
        return self.payload.data


class Authority(rfc6749.AuthorizationServer[Client, Any, Response]):
    """With `may_fetch`, a client's document is read anew. Only a person who is signed in may cause that."""

    def __init__(self, request: Request, *, may_fetch: bool = False) -> None:
        super().__init__()
        self.node, self._request, self._may_fetch = node_of(request), request, may_fetch
        self.address = self.node.address(request)
        self._clients: dict[str, Client | None] = {}
        self._resources: list[str] = []
        self.register_grant(_CodeGrant, [_Challenge()])
        self.register_grant(_RefreshGrant)
        self.register_endpoint(_Registration(self))
        self.register_endpoint(_Revocation(self))
        self.register_extension(_Issuer(self.address))
        self.register_token_generator("default", self._exchange)

    def query_client(self, client_id: str) -> Client | None:
        if client_id not in self._clients:
            if self._may_fetch and clients.has_document(client_id):
                self._clients[client_id] = Client(clients.fetch(client_id, self.node.admission))
            else:
                found = connections.find_client(self.node.database, client_id)
                self._clients[client_id] = Client(found) if found else None
        return self._clients[client_id]

    def create_oauth2_request(self, request: ImmutableMultiDict[str, Any]) -> _Request:
        """Return a request of a query's or a form's fields."""
        fields = {name: value for name, value in request.items() if value and isinstance(value, str)}
        if any(len(request.getlist(name)) > 1 for name in fields.keys() - {"resource"}):
            raise rfc6749.InvalidRequestError("A parameter is given twice.")
        self._resources = [it for it in request.getlist("resource") if it]
        if "grant_type" in fields:
            self.check_resources()
            fields.pop("scope", None)  # A client repeats what it first asked for, but the person's choice holds.
        return _Request(self._request, self.address, fields)

    def create_json_request(self, request: bytes) -> rfc6749.JsonRequest:
        made = rfc6749.JsonRequest("POST", self.address)
        made.credential = request
        return made

    def handle_response(self, status: int | None, body: object, headers: list[tuple[str, str]]) -> Response:
        return json_response(body, status or 200, dict(headers)) if body != "" else Response(None, 303, dict(headers))

    def save_token(self, token: dict[str, Any], request: object) -> None:
        """It was saved as it was made."""

    def send_signal(self, name: str, *args: Any, **kwargs: Any) -> None:
        """Nothing listens."""

    def check_resources(self) -> None:
        """Raise unless each `resource` that the request names is this server, or its /mcp."""
        if not set(map(_canonical, self._resources)) <= {_canonical(self.address), _canonical(f"{self.address}/mcp")}:
            raise OAuth2Error(f"Tokens are issued for {self.address}/mcp alone.", error="invalid_target")

    def presented(self, value: str, client: Client, *, as_code: bool) -> _Presented | None:
        found = connections.find(self.node.database, value)
        fits = found and found.client_id == client.get_client_id() and as_code == (found.challenge is not None)
        return _Presented(found, value) if found and fits else None

    def end(self, value: str, client: Client, *, reused: bool = True) -> None:
        connections.end(self.node.database, value, client.get_client_id(), reused=reused)

    def _exchange(self, client: Client, user: _Presented, request: object, **_: object) -> dict[str, Any]:
        if (made := connections.exchange(self.node.database, user.connection, user.value)) is None:
            self.end(user.value, client)
            raise rfc6749.InvalidGrantError()
        return {
            "token_type": "Bearer",
            "access_token": made[0],
            "refresh_token": made[1],
            "expires_in": int(connections.ACCESS_LASTS.total_seconds()),
            "scope": user.get_scope(),
        }


class _CodeGrant(rfc6749.AuthorizationCodeGrant[Client, Any, _Presented]):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS
    server: Authority

    def validate_authorization_request_payload(self, redirect_uri: str) -> None:
        self.server.check_resources()
        super().validate_authorization_request_payload(redirect_uri)

    def generate_authorization_code(self) -> str:
        consent, asked = self.request.user, self.request.payload
        client, challenge = self.request.client.record, asked.data["code_challenge"]
        database = self.server.node.database
        return connections.consent(database, consent.caller, client, consent.terms, asked.redirect_uri, challenge)

    def save_authorization_code(self, code: str, request: object) -> None:
        """It was saved as it was made."""

    def query_authorization_code(self, code: str, client: Client) -> _Presented | None:
        found = self.server.presented(code, client, as_code=True)
        if found and not self.request.payload.redirect_uri:  # OAuth 2.1 leaves it out, since PKCE does its work.
            return replace(found, connection=replace(found.connection, redirect_uri=None))
        return found

    def authenticate_user(self, authorization_code: _Presented) -> _Presented:
        return authorization_code

    def delete_authorization_code(self, authorization_code: _Presented) -> None:
        """The exchange used it up."""

    def revoke_authorization_code_tokens(self, code: str, client: Client) -> None:
        self.server.end(code, client)


class _RefreshGrant(rfc6749.RefreshTokenGrant[Client, Any, _Presented]):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS
    server: Authority

    def authenticate_refresh_token(self, refresh_token: str) -> _Presented | None:
        return self.server.presented(refresh_token, self.request.client, as_code=False)

    def authenticate_user(self, refresh_token: _Presented) -> _Presented:
        return refresh_token

    def revoke_old_credential(self, refresh_token: _Presented) -> None:
        """The exchange used it up."""

    def revoke_refresh_token_tokens(self, refresh_token: str, client: Client) -> None:
        self.server.end(refresh_token, client)


class _Challenge(rfc7636.CodeChallenge):
    """PKCE with SHA-256, for every client."""

    SUPPORTED_CODE_CHALLENGE_METHOD = ["S256"]  # noqa: RUF012

    def is_code_challenge_required(self, request: object) -> bool:
        return True


@dataclass
class _Issuer(rfc9207.IssuerParameter):
    address: str

    def get_issuer(self) -> str:
        return self.address


class _Registration(rfc7591.ClientRegistrationEndpoint[Client]):
    """Open to anyone. A client's wishes for other grants are passed over, and the reply says what it got."""

    def __init__(self, authority: Authority) -> None:
        super().__init__(authority)
        self._database = authority.node.database

    def authenticate_token(self, request: rfc6749.JsonRequest) -> Any:
        return request.credential or b" "

    def extract_client_metadata(self, request: rfc6749.JsonRequest) -> dict[str, Any]:
        try:
            said = clients.parse(request.credential)
            client = said.as_client("")
        except (Invalid, CredentialRefused) as error:
            raise rfc7591.InvalidClientMetadataError(re.sub(r"[^ !#-\[\]-~]", "'", error.message)) from None
        if (method := said.token_endpoint_auth_method or AUTH_METHODS[0]) not in AUTH_METHODS:
            raise rfc7591.InvalidClientMetadataError(f"token_endpoint_auth_method is one of {', '.join(AUTH_METHODS)}.")
        return {
            "client_name": client.name,
            "redirect_uris": client.redirect_uris,
            "token_endpoint_auth_method": method,
            "grant_types": GRANT_TYPES,
            "response_types": ["code"],
            "scope": f"{READ} {WRITE}",
        }

    def save_client(self, client_info: dict[str, Any], client_metadata: dict[str, Any], request: object) -> Client:
        said = client_info["client_id"], client_metadata["client_name"], client_metadata["redirect_uris"]
        return Client(connections.register(self._database, *said, client_info.get("client_secret")))


class _Revocation(rfc7009.RevocationEndpoint[Client, Any, Any]):
    def __init__(self, authority: Authority) -> None:
        super().__init__(authority)
        self._end = authority.end

    def authenticate_token(self, request: rfc6749.OAuth2Request[Client, Any], client: Client) -> tuple[str, Client]:
        self.check_params(request, client)
        return request.form["token"], client

    def revoke_token(self, token: tuple[str, Client], request: object) -> None:
        self._end(*token, reused=False)


def _canonical(resource: str) -> str:
    """Return an address without its query, its trailing slash and a default port, and with its host in lower case."""
    scheme, _, rest = resource.partition("?")[0].partition("://")
    host, _, path = rest.partition("/")
    port = ":443" if scheme.lower() == "https" else ":80"
    return f"{scheme}://{host.removesuffix(port)}".lower() + f"/{path}".rstrip("/")
