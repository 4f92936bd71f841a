"""Tracing a note: the runs that were served it, and what they went on to write."""

from wellkept.memory import addresses
from wellkept.memory.ledger import KEPT_FOR
from wellkept.memory.operation import PageSize, reads
from wellkept.memory.session import Session
from wellkept.model.nouns import Role, Run, Space
from wellkept.model.results import Exposure
from wellkept.model.times import now
from wellkept.store import exposures
from wellkept.store.revisions import Sight

MOST_IN_A_PREVIEW = 100


@reads("exposure", "path limit", reads_exposure=True)
def exposure(session: Session, path: str, *, limit: PageSize = 1000) -> list[Exposure]:
    """The runs that were served each revision of a note in the last 90 days, newest first, with their later writes."""
    for space, note in addresses.matches(session, path):
        session.enter(Role.READER, space, "trace a note")
        if note.current:
            return exposures.of_note(session.db, note, _sight(session, [space]), now() - KEPT_FOR, limit)
    raise addresses.missing(session, path)


def to_work_of(session: Session, run: Run, spaces: list[Space]) -> tuple[Exposure, ...]:
    return tuple(exposures.to_work_of(session.db, run, _sight(session, spaces), now() - KEPT_FOR, MOST_IN_A_PREVIEW))


def _sight(session: Session, spaces: list[Space]) -> Sight:
    around = session.region() if session.actor.role(session.home) >= Role.READER else []
    return session.sight([*spaces, *around])
