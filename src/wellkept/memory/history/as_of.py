"""Reading as of a past moment, with the caller's rights of today."""

from typing import Annotated

from msgspec import Meta

from wellkept.memory.access import visibility
from wellkept.memory.core import Session
from wellkept.memory.notes import addresses
from wellkept.model import names, paths
from wellkept.model.errors import NotFound
from wellkept.model.nouns import Revision
from wellkept.model.times import just_after, now
from wellkept.store.as_of import Past

Moment = Annotated[str, Meta(description="Answer as of this moment, or the end of this day. Over REST, in UTC.")]


def past_view(session: Session, moment: str) -> Past:
    """Return the caller's view as it stood at a moment. Where they only inherit, it has just what is still live."""
    spaces = visibility.view(session)
    heirs = [space.id for space in spaces if not visibility.sees_history(session, space)]
    return Past(session.db, spaces, heirs, min(just_after(moment) or now(), now()))


def past_revision(session: Session, moment: str, address: str) -> Revision:
    """Return the revision that was live at an address at a moment, or raise `NotFound`."""
    named, rest = addresses.split(session, address)
    then, path = past_view(session, moment), paths.normalise(rest)
    for space in [named] if named else visibility.view(session):
        found = then.with_id(space.id, rest) if names.is_id(rest) else None
        for each in dict.fromkeys([session.in_namespace(path), path]):
            found = found or then.find(space.id, each)
        if found and visibility.sees_section(session, space, found.content.path):
            return found
    raise NotFound(f"there was no {address} in {session.home.name} then. See `list --as-of`, or its `history`.")
