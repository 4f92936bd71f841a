"""What is stored for OAuth: a client, and what a person has let it do."""

from dataclasses import dataclass

from wellkept.model.nouns import Token


@dataclass(frozen=True, slots=True)
class OAuthClient:
    """A program that asks for access. It chose its own `name`. `secret` is a digest, or None for a public client."""

    client_id: str
    name: str
    redirect_uris: tuple[str, ...]
    secret: str | None = None


@dataclass(frozen=True, slots=True)
class Connection:
    """A person's consent to one client. Its `token` holds the limits and is the parent of each access token."""

    token: Token
    client_id: str
    redirect_uri: str | None
    """Where the client asked for its code to be sent, if it said."""
    challenge: str | None
    """The PKCE challenge, until the code is exchanged."""
    digest: str
    """That of the one code or refresh token that can be used next."""
