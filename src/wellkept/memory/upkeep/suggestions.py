"""Suggestions: captured facts that are kept only if their person says so. Nobody else sees them, and no agent."""

from datetime import datetime
from typing import Literal

from wellkept.memory.access import visibility
from wellkept.memory.core import Session, reads, writes
from wellkept.memory.upkeep import facts
from wellkept.model import names
from wellkept.model.errors import Forbidden, NotFound, quoted
from wellkept.model.nouns import Principal, Role
from wellkept.model.records import Record
from wellkept.model.results import Written
from wellkept.store import suggestions
from wellkept.store.suggestions import Waiting

MAX_OPEN = suggestions.MAX_OPEN
_SHORTEST_ID = 4


class Suggestion(Record):
    """A fact that waits for its person. Proposing it `replaces` that note; if `untrusted`, it is quarantined."""

    id: str
    space: str
    text: str
    quote: str
    replaces: str | None
    untrusted: bool
    created_at: datetime
    expires: datetime


@reads("list_suggestions", route="GET /suggestions")
def list_suggestions(session: Session) -> list[Suggestion]:
    """List what capture suggests that you keep, from all spaces, newest first."""
    return [_shown(session, it) for it in suggestions.waiting(session.db, _person(session))]


@writes("accept_suggestion", "id to", route="POST /suggestions/{id}/accept", concurrent=True)
def accept_suggestion(session: Session, id: str, *, to: Literal["me", "team"]) -> Written:
    """Save a suggestion to your personal space, or propose it where it was heard. An untrusted one is quarantined."""
    found = _find(session, id)
    space = session.space(names.ME if to == "me" else found.space)
    written = facts.submit_fact(session, space, found.fact, propose=to == "team", untrusted=found.untrusted)
    suggestions.remove(session.db, found)
    return written


@writes("dismiss_suggestion", "id", route="DELETE /suggestions/{id}", concurrent=True)
def dismiss_suggestion(session: Session, id: str) -> None:
    """Drop a suggestion's words. It is not made again for a year."""
    suggestions.dismiss(session.db, _person(session), _find(session, id))


def _person(session: Session) -> Principal:
    actor = session.actor
    if actor.principal.is_agent or actor.untrusted:
        raise Forbidden("suggestions are for a person alone. Look at them in your own terminal, or in the web app.")
    actor.require(Role.CONTRIBUTOR, session.space(names.ME), "see suggestions")
    return actor.principal


def _find(session: Session, id: str) -> Waiting:
    """Return the caller's suggestion whose id starts so, to change it."""
    start = id.strip().lower()
    session.lock(names.own_space(session.actor.launcher.name))
    found = [it for it in suggestions.waiting(session.db, _person(session)) if it.uuid.startswith(start)]
    if len(found) != 1 or len(start) < _SHORTEST_ID:
        raise NotFound(f"no single suggestion of yours has the id {quoted(id)}. See `wellkept suggestions`.")
    return found[0]


def _shown(session: Session, it: Waiting) -> Suggestion:
    space = session.space(it.space)
    readable = visibility.is_open(session, space) and not it.untrusted
    old = facts.contradicted(session, space, it.fact) if readable else None
    return Suggestion(
        id=it.uuid,
        space=it.space,
        text=it.fact.text,
        quote=it.fact.quote,
        replaces=old.path if old else None,
        untrusted=it.untrusted,
        created_at=it.created_at,
        expires=it.expires,
    )
