"""Exposure: which runs were served which revisions, and what they went on to write."""

from datetime import timedelta

from wellkept.memory.access import visibility
from wellkept.memory.core import PageSize, Session, reads
from wellkept.memory.notes import addresses
from wellkept.model.nouns import Role, Run, Space
from wellkept.model.results import Exposure
from wellkept.model.times import now
from wellkept.store import exposures
from wellkept.store.revisions import RevisionFilter

MAX_IN_PREVIEW = 100
KEPT_FOR = timedelta(days=90)


@reads("exposure", "path limit", route="GET /exposure/{path}", reads_exposure=True)
def exposure(session: Session, path: str, *, limit: PageSize = 1000) -> list[Exposure]:
    """List the runs that were served a note in the last 90 days, newest first, with what they wrote afterwards."""
    for space, note in addresses.matches(session, path):
        visibility.require_open(session, Role.READER, space, "trace a note")
        if note.current:
            return exposures.of_note(session.db, note, _visible(session, [space]), now() - KEPT_FOR, limit)
    raise addresses.missing(session, path)


def to_changes_of(session: Session, run: Run, spaces: list[Space]) -> tuple[Exposure, ...]:
    """Return up to `MAX_IN_PREVIEW` recent exposures of other runs to the visible revisions a run wrote or accepted."""
    return tuple(exposures.to_work_of(session.db, run, _visible(session, spaces), now() - KEPT_FOR, MAX_IN_PREVIEW))


def _visible(session: Session, spaces: list[Space]) -> RevisionFilter:
    if visibility.sees_history(session, session.home):
        return visibility.subtree(session, spaces).revisions
    return visibility.revisions_in(session, spaces)
