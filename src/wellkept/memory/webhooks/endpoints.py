"""Adding, listing, testing and removing a space's webhooks. All of it is for owners."""

import re
import secrets
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta

from wellkept.guards.credentials import mask_credentials
from wellkept.memory.core import Session, reads, writes
from wellkept.model import names
from wellkept.model.errors import Conflict, Full, Invalid, NotFound, Unavailable, WellkeptError
from wellkept.model.nouns import Role
from wellkept.model.times import now
from wellkept.model.webhooks import DEFAULT_EVENTS, TEST, Delivery, Endpoint, EventType, Format, Webhook
from wellkept.store import webhooks
from wellkept.system import settings

MAX_WEBHOOKS = 20
DELIVERIES_SHOWN = 10

Id = Annotated[str, Meta(min_length=8, description="A webhook's id, or its first eight characters.")]


def _own(session: Session) -> list[Endpoint]:
    """Return this space's webhooks, if the caller owns it."""
    session.actor.require(Role.OWNER, session.home, "manage webhooks")
    return [it for it in webhooks.endpoints(session.db) if it.space == session.home.name]


def _judge(_: object, url: str, **__: object) -> WellkeptError | None:
    """Return why an address cannot be reached, if it cannot. Resolving a name is too slow for a transaction."""
    from wellkept.system import outbound

    try:
        outbound.resolve(outbound.parse(url.strip()), settings.webhook_networks())
    except WellkeptError as error:
        return error
    return None


@writes("add_webhook", "url format events", route="POST /webhooks", confidential=True, authorise=_own, prepare=_judge)
def add_webhook(
    session: Session, url: str, *, format: Format = "json", events: Sequence[EventType] = DEFAULT_EVENTS
) -> Webhook:
    """Have the server tell an address of `events` in this space and below it. The signing secret is shown this once.

    Messages follow the Standard Webhooks specification, and hold counts, authors and a link, never a note's text.
    """
    home, url, others = session.home, url.strip(), _own(session)
    if names.is_own(home.name) or home.origin:
        raise Invalid(f"{home.name} is someone's own space, and has no webhooks. Add it to a shared space.")
    if (problem := session.prepared) and not isinstance(problem, Unavailable):
        raise problem
    if not events:
        raise Invalid("a webhook with no events would never be sent anything. Choose at least one.")
    if len(others) >= MAX_WEBHOOKS:
        raise Full(f"{home.name} has {MAX_WEBHOOKS} webhooks, which is the most. Remove one first.")
    if same := next((it for it in others if session.vault.open(it.sealed_url) == url), None):
        raise Conflict(f"the webhook {same.uuid[:8]} has that address already. To change it, remove it first.")
    secret, seal = f"whsec_{b64encode(secrets.token_bytes(32)).decode()}", session.vault.seal
    addresses = {"shown_url": _shown(url), "sealed_url": seal(url), "sealed_secret": seal(secret)}
    space, types = session.save(home), list(dict.fromkeys(events))
    made = webhooks.add(session.db, space, session.actor.principal, format, types, **addresses)
    session.record("webhook.add", space, detail=f"id={made.uuid[:8]}")
    notice = problem and f"Just now, {problem.message} Check the spelling."
    return replace(_describe(session, made), secret=secret, notice=notice)


@reads("list_webhooks", route="GET /webhooks")
def list_webhooks(session: Session) -> list[Webhook]:
    """List this space's webhooks, each with what became of its last ten messages."""
    return [_describe(session, it) for it in _own(session)]


@writes("queue_test", "id", route="POST /webhooks/{id}/test")
def queue_test(session: Session, id: Id) -> Delivery:
    """Queue a test message, which is tried once. The list of webhooks shows what becomes of it."""
    message = webhooks.add_message(session.db, endpoint := _named(session, id), TEST, now())
    return webhooks.deliveries(session.db, endpoint, 1, message.uuid)[0]


@reads("delivery", "id message")
def delivery(session: Session, id: Id, message: str) -> Delivery:
    """Say what has become of one message to a webhook."""
    for found in webhooks.deliveries(session.db, _named(session, id), 1, message):
        return found
    raise NotFound("that webhook has no such message. See `wellkept webhook list`.")


@writes("remove_webhook", "id", route="DELETE /webhooks/{id}")
def remove_webhook(session: Session, id: Id) -> Webhook:
    """Remove a webhook, and the messages that still wait for it."""
    removed = _describe(session, endpoint := _named(session, id))
    webhooks.remove(session.db, endpoint)
    session.record("webhook.remove", session.home, detail=f"id={endpoint.uuid[:8]}")
    return removed


def _named(session: Session, id: str) -> Endpoint:
    if len(found := [it for it in _own(session) if it.uuid.startswith(id.lower())]) != 1:
        raise NotFound(f"no single webhook of {session.home.name} has that id. See `wellkept webhook list`.")
    return found[0]


def _describe(session: Session, it: Endpoint) -> Webhook:
    return Webhook(
        id=it.uuid,
        space=it.space,
        url=it.shown_url,
        format=it.format,
        events=it.events,
        author=it.author,
        created_at=it.created_at,
        disabled=it.disabled,
        deliveries=webhooks.deliveries(session.db, it, DELIVERIES_SHOWN),
    )


def _shown(url: str) -> str:
    """Return an address without its query and the long parts of its path, where services put a credential."""
    parts = urlsplit(url)
    path = re.sub(r"[^/]{16,}", "…", parts.path)
    return mask_credentials(f"{parts.scheme}://{parts.netloc}{path}{parts.query and '?…'}")
