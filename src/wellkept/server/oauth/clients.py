"""Who an OAuth client is: what it registered, or what a document at its own address says."""

import re
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

import msgspec
from authlib.oauth2.rfc6749 import ClientMixin

from wellkept.guards.screen import refuse_credentials
from wellkept.memory.access import connections
from wellkept.model.errors import Invalid, WellkeptError, quoted
from wellkept.model.oauth import OAuthClient
from wellkept.system import outbound
from wellkept.system.admission import Admission

READ, WRITE = "read", "write"
GRANT_TYPES = ["authorization_code", "refresh_token"]
AUTH_METHODS = ["client_secret_basic", "client_secret_post", "none"]
MAX_DOCUMENT = 16_384
MAX_REDIRECTS = 20
MAX_NAME = 60

_ADDRESS = re.compile(rf"(?i)([a-z][a-z0-9+.-]*):/[\w.~:/?\[\]@!$&'()*+,;=%-]{{1,{outbound.MAX_URL}}}", re.ASCII)
_BROWSERS_OWN = {"about", "blob", "data", "file", "filesystem", "ftp", "javascript", "vbscript", "ws", "wss"}


class Metadata(msgspec.Struct):
    """The part of a client's description of itself that is used here."""

    redirect_uris: Annotated[tuple[str, ...], msgspec.Meta(min_length=1, max_length=MAX_REDIRECTS)]
    client_id: str | None = None
    client_name: str | None = None
    token_endpoint_auth_method: str | None = None
    token_endpoint_auth_methods_supported: tuple[str, ...] = ()

    def as_client(self, client_id: str) -> OAuthClient:
        """Return the client that this describes, or raise if it cannot be sent a code safely."""
        for address in self.redirect_uris:
            if not _is_safe_return(address):
                raise Invalid(
                    f"{quoted(address)} cannot be a redirect URI. Use https, loopback or an app's own scheme."
                )
        refuse_credentials("client's name", self.client_name or "")
        printable = "".join(it if it.isprintable() else " " for it in self.client_name or "")
        return OAuthClient(client_id, " ".join(printable.split())[:MAX_NAME] or "MCP client", self.redirect_uris)


@dataclass(frozen=True)
class Client(ClientMixin):
    """A client as Authlib asks about it."""

    record: OAuthClient

    def get_client_id(self) -> str:
        return self.record.client_id

    def get_default_redirect_uri(self) -> str | None:
        return self.record.redirect_uris[0] if len(self.record.redirect_uris) == 1 else None

    def get_allowed_scope(self, scope: str | None) -> str:
        """Allow writing unless only reading is asked for. Clients send scopes of their own, which mean nothing here."""
        return READ if {READ, WRITE} & set((scope or "").split()) == {READ} else f"{READ} {WRITE}"

    def check_redirect_uri(self, redirect_uri: str) -> bool:
        return _is_safe_return(redirect_uri) and _any_port(redirect_uri) in map(_any_port, self.record.redirect_uris)

    def check_client_secret(self, client_secret: str) -> bool:
        return connections.has_secret(self.record, client_secret)

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        return (method == "none") == (self.record.secret is None)

    def check_response_type(self, response_type: str) -> bool:
        return response_type == "code"

    def check_grant_type(self, grant_type: str) -> bool:
        return grant_type in GRANT_TYPES


def parse(document: bytes) -> Metadata:
    try:
        return msgspec.json.decode(document.decode("utf-8-sig"), type=Metadata)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"that is not a client's metadata in JSON: {error}.") from None


def has_document(client_id: str) -> bool:
    return client_id.startswith("https://")


def fetch(client_id: str, admission: Admission) -> OAuthClient:
    """Return the client whose id is the address of its metadata. That may be only where a webhook's could."""
    try:
        url = outbound.parse(client_id)
        if (
            not admission.client_documents
            or url.fragment
            or not url.path.strip("/")
            or {".", ".."} & set(url.path.split("/"))
        ):
            raise Invalid("this server takes no such id.")
        status, document = outbound.get(url, {"Accept": "application/json"}, admission.networks, MAX_DOCUMENT + 1)
        if status != 200 or len(document) > MAX_DOCUMENT:
            raise Invalid(f"it has status {status}." if status != 200 else f"it is over {MAX_DOCUMENT} bytes.")
        said = parse(document)
        if said.client_id != client_id:
            raise Invalid("it has another client's id.")
        if "none" not in (said.token_endpoint_auth_method or "none", *said.token_endpoint_auth_methods_supported):
            raise Invalid("it is not a public client's.")
        return said.as_client(client_id)
    except WellkeptError as error:
        raise Invalid(
            f"the client's description at {client_id[:200]} cannot be used: {error.message} "
            "With WELLKEPT_OAUTH_CLIENT_DOCUMENTS=off on the server, clients register instead."
        ) from None


def destination(redirect_uri: str) -> str:
    """Return where a code would go, as a person can judge it: a host, or an app's scheme."""
    parts = urlsplit(redirect_uri)
    return parts.netloc if parts.scheme in ("http", "https") else f"{parts.scheme}:"


def is_local(redirect_uri: str) -> bool:
    """Whether a redirect URI leads to a program on the person's own computer, and not to a site."""
    parts = urlsplit(redirect_uri)
    return parts.scheme != "https" or outbound.is_loopback(parts.hostname)


def _is_safe_return(address: str) -> bool:
    if not (parts := _ADDRESS.fullmatch(address)) or (scheme := parts[1].lower()) in _BROWSERS_OWN:
        return False
    try:
        has_no_name = "@" not in urlsplit(address).netloc
    except ValueError:
        return False
    return has_no_name and (scheme not in ("http", "https") or outbound.is_confidential(address))


def _any_port(address: str) -> str:
    """Return an address without its port if it is on loopback, where an app listens on whichever is free."""
    return re.sub(r"^(http://(?:[^/:]+|\[::1])):\d{1,5}(?=[/?]|$)", r"\1", address)
