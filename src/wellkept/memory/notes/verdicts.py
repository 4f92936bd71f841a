"""Review as it reaches people and agents: what waits for a reviewer, and what became of an author's proposals."""

from typing import Annotated

from msgspec import Meta

from wellkept.memory.access import visibility
from wellkept.memory.core import PageSize, Position, Session, reads, writes
from wellkept.memory.core.identity import actor_for
from wellkept.model.decisions import Decision
from wellkept.model.nouns import Role, Space
from wellkept.store import decisions, revisions

MAX_TOLD = 20
"""Decisions that an agent is given at a time. The rest follow."""


@reads("decisions", "limit")
def recent(session: Session, *, limit: PageSize = 20) -> list[Decision]:
    """List what reviewers last made of your proposals and your agents', here and below, newest first."""
    return decisions.newest(session.db, session.actor.launcher, visibility.revisions_in(session), limit)


@writes("mark_told", "numbers", concurrent=True)
def mark_told(session: Session, numbers: Annotated[list[Position], Meta(max_length=MAX_TOLD)]) -> None:
    """Record that an agent has heard of these decisions on its proposals, which no later run then repeats."""
    decisions.mark_told(session.db, session.actor.principal, session.actor.launcher, numbers)


def to_tell(session: Session, view: list[Space], after: int) -> list[Decision]:
    """Return the verdicts that the caller has yet to hear, and any on its own run after an event, in their `view`."""
    actor, run = session.actor, session.run.id if session.run else 0
    spaces = [it.name for it in view if visibility.sees_history(session, it)]
    return decisions.to_tell(session.db, actor.principal, actor.launcher, spaces, run, after, MAX_TOLD)


def awaiting_launcher(session: Session) -> dict[str, int]:
    """Return, by space, how many proposals wait here, above and below that the person behind the caller may review."""
    home, person = session.home.name, session.actor.person
    waiting = revisions.pending_around(session.db, home) if person else {}
    if not (person and waiting):
        return {}
    reviewer = actor_for(session.db, person, person, session.caller.token)
    return {
        space.name: waiting[space.name]
        for space in visibility.load(session, sorted(waiting))
        if reviewer.role(space) >= Role.REVIEWER and visibility.memory_setting(session, space).on
    }
