"""This server as the client of an OpenID Connect provider: the code flow with PKCE, through Authlib."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
from authlib.integrations.httpx_client import OAuth2Client

from wellkept.model.errors import Forbidden, Unavailable
from wellkept.model.sign_on import Claims
from wellkept.server.logs import log
from wellkept.system.admission import Provider

TIMEOUT = 10
CLOCK_SKEW = 60
"""Seconds by which the provider's clock may differ from this machine's."""

_GOOGLE = "https://accounts.google.com"


class Attempt(NamedTuple):
    """Where to send a browser, and what it must bring back for its answer to count."""

    url: str
    state: str
    nonce: str
    code_verifier: str


class _Client(OAuth2Mixin[httpx2.Response], OpenIDMixin, BaseApp[httpx2.Response]):
    client_cls = OAuth2Client


def start(provider: Provider, redirect_uri: str) -> Attempt:
    with _client(provider) as client:
        return Attempt(**client.create_authorization_url(redirect_uri))


def finish(provider: Provider, redirect_uri: str, answer: Mapping[str, str], nonce: str, verifier: str) -> Claims:
    """Exchange the code in a provider's answer, check the ID token, and return what the provider says of the person."""
    if "code" not in answer or answer.get("iss", provider.issuer) != provider.issuer:
        raise _refusal(answer.get("error", "the answer has no code, or is from another issuer")[:100])
    with _client(provider) as client:
        token = client.fetch_access_token(redirect_uri, code=answer["code"], code_verifier=verifier)
        token["userinfo"] = signed = client.parse_id_token(token, nonce, leeway=CLOCK_SKEW)
        if not (signed and isinstance(signed["sub"], str) and signed["sub"]):
            raise _refusal("it gave no ID token with a subject")
        # Some providers put nothing else in the ID token.
        is_whole = {"email", provider.groups_claim} <= signed.keys()
        more = {} if is_whole or "userinfo_endpoint" not in client.server_metadata else client.userinfo(token=token)
    return _claims(provider, signed, more)


def _claims(provider: Provider, signed: Mapping[str, Any], more: Mapping[str, Any]) -> Claims:
    # An address and the word that it is verified must come from the same place.
    verified = (it["email"] for it in (signed, more) if it.get("email_verified") in (True, "true") and it.get("email"))
    email, said = str(next(verified, "")), {**more, **signed}
    # Anyone who once had an address can keep a private Google account under it. Only a company's own have `hd`.
    domain = said.get("hd", "") if provider.issuer == _GOOGLE else email.rpartition("@")[2]
    if provider.groups_claim in said.get("_claim_names", ()):  # To take that for no groups would end their roles.
        raise _refusal("it left out your groups, as some do when there are many. It can be set to send fewer")
    groups = said.get(provider.groups_claim) or ()
    return Claims(
        issuer=provider.issuer,
        subject=signed["sub"],
        email=email,
        domain=str(domain).lower(),
        name=str(email or said.get("preferred_username") or said.get("name") or ""),
        groups=frozenset(map(str, groups if isinstance(groups, list | tuple | dict) else [groups])),
    )


@contextmanager
def _client(provider: Provider) -> Iterator[_Client]:
    """Yield a client that has just read the provider's metadata, and so will trust only today's keys.

    What fails in the block is logged, and raised as `Forbidden` or `Unavailable`.
    """
    options = {"scope": provider.scopes, "code_challenge_method": "S256", "timeout": TIMEOUT}
    client = _Client(
        FrameworkIntegration("sso"),
        client_id=provider.client_id,
        client_secret=provider.client_secret,
        client_kwargs=options,
        server_metadata_url=f"{provider.issuer.rstrip('/')}/.well-known/openid-configuration",
        issuer=provider.issuer,
    )
    try:
        methods = client.load_server_metadata().get("token_endpoint_auth_methods_supported")
        if methods and "client_secret_basic" not in methods:
            client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
        yield client
    except AuthlibBaseError as error:
        raise _refusal(error.description or error.error or "it gave no reason") from None
    except (httpx2.HTTPError, ValueError, RuntimeError) as error:  # The last is for metadata that lacks an address.
        cause = error.response.status_code if isinstance(error, httpx2.HTTPStatusError) else type(error).__name__
        message = f"{provider.issuer} cannot be used ({cause})"
        log("sign-on", message=message)
        raise Unavailable(f"the provider at {message}. Try again, or tell the operator.") from None


def _refusal(cause: str) -> Forbidden:
    log("sign-on", message=f"refused: {cause}")
    return Forbidden(f"the provider did not sign you in: {cause.rstrip('.')}. Try again, or tell the operator.")
