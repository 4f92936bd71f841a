"""Tracing a note: the runs that were served it, and what they went on to write."""

from wellkept.memory import addresses, visibility
from wellkept.memory.ledger import KEPT_FOR
from wellkept.memory.operation import PageSize, reads
from wellkept.memory.session import Session
from wellkept.model.nouns import Role, Run, Space
from wellkept.model.results import Exposure
from wellkept.model.times import now
from wellkept.store import exposures
from wellkept.store.revisions import RevisionFilter

MOST_IN_A_PREVIEW = 100


@reads("exposure", "path limit", reads_exposure=True)
def exposure(session: Session, path: str, *, limit: PageSize = 1000) -> list[Exposure]:
    """The runs that were served each revision of a note in the last 90 days, newest first, with their later writes."""
    for space, note in addresses.matches(session, path):
        visibility.require_open(session, Role.READER, space, "trace a note")
        if note.current:
            return exposures.of_note(session.db, note, _visible(session, [space]), now() - KEPT_FOR, limit)
    raise addresses.missing(session, path)


def to_work_of(session: Session, run: Run, spaces: list[Space]) -> tuple[Exposure, ...]:
    return tuple(exposures.to_work_of(session.db, run, _visible(session, spaces), now() - KEPT_FOR, MOST_IN_A_PREVIEW))


def _visible(session: Session, spaces: list[Space]) -> RevisionFilter:
    around = visibility.subtree(session) if session.actor.role(session.home) >= Role.READER else []
    return visibility.revisions_in(session, [*spaces, *around])
