"""Finding the held revisions that a reviewer or an author names, or saying what has become of one."""

from contextlib import suppress

from wellkept.memory.access import visibility
from wellkept.memory.core import Session
from wellkept.memory.core.identity import runs_named
from wellkept.memory.notes import addresses
from wellkept.memory.notes.preconditions import split_revision
from wellkept.model import names, paths
from wellkept.model.errors import Conflict, Forbidden, Invalid, NotFound
from wellkept.model.nouns import Revision, Role, State
from wellkept.store import decisions, notes, revisions
from wellkept.store.revisions import RevisionFilter

Targets = str | list[str]
"""Paths, slugs, ids of notes or ids of runs. `PATH@3` means revision 3 and no other."""


def choose(session: Session, targets: Targets, state: State | None, needed: Role, doing: str) -> list[Revision]:
    """Return the held revisions that the targets name. Raise if one names none, or the caller may not act on one."""
    if not targets:
        raise Invalid(f"say what to {doing}: paths, slugs or ids, or the id of a run.")
    visible = visibility.revisions_in(session)
    chosen: dict[int, Revision] = {}
    for target in [targets] if isinstance(targets, str) else targets:
        session.start_item()
        if not (found := _named(session, target, visible, state, own=doing == "withdraw")):
            visibility.require_open(session, needed, session.home, doing)
            queue = "quarantine" if state == "quarantined" else "pending"
            problem = f"nothing for you to {doing} is at {target} in {session.home.name}"
            if gone := _exactly(session, target):
                problem = (
                    f"nothing was done, because {gone.content.path}@{gone.number} {_what_became_of(session, gone)}"
                )
            raise NotFound(f"{problem}. See `wellkept {queue}`.")
        chosen |= {held.id: held for held in found}
    visibility.load(session, [held.space for held in chosen.values()])
    for held in chosen.values():
        visibility.require_open(session, needed, session.space(held.space), doing)
        session.lock(held.space)
        if doing == "withdraw" and not answers_for(session, held):
            raise Forbidden(
                f"{held.content.path} was proposed by {held.author}. Use `wellkept reject` to turn it down."
            )
    return list(chosen.values())


def _named(session: Session, target: str, visible: RevisionFilter, state: State | None, *, own: bool) -> list[Revision]:
    """Return the revisions that one target names. A note's address wins over a run's key, which a client chooses."""
    address, number = split_revision(target)
    if number is not None:
        return _at(session, address, number, visible, state, own=own)
    of_run = [run.id for run in runs_named(session.db, session.caller, target)] if target.isprintable() else []
    try:
        found = _at(session, target, None, visible, state, own=own)
    except Invalid:
        if not of_run:
            raise
        found = []
    if found or not of_run:
        return found
    return [held for held in revisions.held_in_runs(session.db, visible, of_run) if state in (None, held.state)]


def _at(
    session: Session, address: str, number: int | None, visible: RevisionFilter, state: State | None, *, own: bool
) -> list[Revision]:
    """Return at most one waiting revision at an address: this space's, then the caller's if `own`. A tie raises."""
    named, rest = addresses.split(session, address)
    path = paths.normalise(rest)
    key = paths.fold(paths.unquarantined(path))
    by_id = notes.with_id(session.db, rest) if names.is_id(rest) else []

    def is_there(held: Revision) -> bool:
        if any(it.id == held.note_id for it in by_id) or key == paths.fold(held.content.path):
            return True
        return key == notes.get(session.db, held.note_id).key

    found = [
        held
        for held in revisions.held_at(session.db, visible, key, by_id)
        if state in (None, held.state)
        and number in (None, held.number)
        and (named is None or held.space == named.name)
        and (held.untrusted or path == paths.unquarantined(path))
        and is_there(held)
    ]
    found = [held for held in found if held.space == session.home.name] or found
    found = [held for held in found if own and answers_for(session, held)] or found
    if len(found) > 1:
        choices = ", ".join(f"{held.note[:8]}@{held.number} by {held.author} in {held.space}" for held in found)
        raise Conflict(f"several changes wait at {address}. Name one: {choices}.")
    return found


def latest(session: Session, target: str) -> str:
    """Return a target that names an exact revision or, if its author has revised that since, the new one."""
    gone = _exactly(session, target)
    new = _successor(session, gone) if gone else None
    return f"{new.note}@{new.number}" if new else target


def _exactly(session: Session, target: str) -> Revision | None:
    """Return the revision that `PATH@3` names, whatever its state, if the caller may see it."""
    address, number = split_revision(target)
    if not number:
        return None
    with suppress(NotFound, Invalid):
        for space, note in addresses.matches(session, address):
            if found := visibility.revision(session, space, note, number):
                return found
    return None


def _what_became_of(session: Session, gone: Revision) -> str:
    if decided := decisions.of(session.db, gone):
        verdict = "edited and confirmed" if decided.verdict == "edited" else decided.verdict
        return f"has been {verdict} by {decided.reviewer} already"
    if gone.published:
        return "has gone live already"
    if gone.state != "replaced":
        return f"is {gone.state}"
    new = _successor(session, gone)
    return f"has been revised by {gone.author}, as revision {new.number}" if new else "waits no longer"


def _successor(session: Session, gone: Revision) -> Revision | None:
    """Return the held revision that its author made of an earlier one, if that still waits."""
    later = revisions.held_on(session.db, notes.get(session.db, gone.note_id))
    return next((it for it in later if gone.number in revisions.built_on(session.db, it)), None)


def answers_for(session: Session, held: Revision) -> bool:
    """Whether the caller wrote a revision, or launched the agent that did."""
    return session.actor.wrote(held) or held.launcher == session.actor.principal.name
