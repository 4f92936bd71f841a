"""The server's side of `space push`: saying what has arrived, and taking the next page."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Annotated

from msgspec import Meta

from wellkept.memory.access import visibility
from wellkept.memory.access.spaces import configure, create_space
from wellkept.memory.core import Session, reads, writes
from wellkept.memory.core.identity import Caller, actor_for
from wellkept.memory.history import claims
from wellkept.memory.history.arrival import Arrival, failure
from wellkept.model import names
from wellkept.model.errors import Conflict, Forbidden, Invalid, NotFound, TooLarge, WellkeptError
from wellkept.model.handles import SHORT_ID
from wellkept.model.nouns import UNSAVED, Role, Space
from wellkept.model.policy import MOVABLE, PRESETS, describe_size
from wellkept.model.pushes import (
    ERASED,
    MAX_BYTES,
    MAX_IDS,
    MAX_REVISIONS,
    Arrived,
    Author,
    Destination,
    Id,
    PushedNote,
    PushedRun,
    Receipt,
    Standing,
    Tally,
)
from wellkept.model.results import Outcome
from wellkept.model.roles import Actor
from wellkept.store import notes, pushes, spaces
from wellkept.store.db.database import WouldWrite

_ID_IN_USE = (
    "its id is in use on this server, in another space or by a note that you did not push. "
    "For a copy with a new id, use export and import."
)


@reads("push_standing", "to ids")
def standing(session: Session, to: Destination, ids: Annotated[Sequence[Id], Meta(max_length=MAX_IDS)]) -> Standing:
    """Say how much of some notes you have pushed to a space, or raise if you may not push there."""
    space = _destination(session, to)
    mine = (_shared(session, space).id, session.actor.principal.id)
    filed = pushes.receipts(session.db, list(ids))
    if not (space.id or names.holder_of(space.name)):
        _require_first_push(session, space, filed.values())
    found = {id: it for id, it in filed.items() if (it.space_id, it.pusher_id) == mine}
    erased = pushes.erased_among(session.db, list(found))
    policy = space.policy if space.id and space.kind != "agent" else None
    receipts = {id: it.receipt for id, it in found.items()}
    return Standing(space=space.name, policy=policy, receipts=receipts, erased=erased)


@writes("push_page", "to runs notes=sent ahead dry_run", concurrent=True)
def push_page(
    session: Session,
    to: Destination,
    runs: Annotated[Sequence[PushedRun], Meta(max_length=2 * MAX_REVISIONS)],
    sent: Annotated[Sequence[PushedNote], Meta(max_length=MAX_REVISIONS)],
    *,
    ahead: Tally | None = None,
    dry_run: bool = False,
) -> Arrived:
    """Take notes from another store with their history, as brought by you. Each revision meets the gate.

    With no notes, it stores the runs, so that they keep their order. A `dry_run` keeps nothing, and counts what its
    earlier pages would have added, which is `ahead`, toward the caps.
    """
    space = _destination(session, to)
    _check_size(sent)
    with session.dry_run(dry_run):
        session.writing_run()
        with _inside(session, to, space):
            before = pushes.tally(session.db, session.home, session.actor.launcher)
            for run in () if sent else runs:
                with suppress(WellkeptError):  # It is refused again, and named, with the first revision that is in it.
                    claims.run_of(session, run.id, runs)
            erased, items = pushes.erased_among(session.db, [it.id for it in sent]), []
            for note in sent:
                if note.id in erased:
                    items.append(failure(session, note.path, NotFound(ERASED)))
                else:
                    items += _attempt(session, note, runs, ahead if ahead and dry_run else Tally())
            added = pushes.tally(session.db, session.home, session.actor.launcher) - before
            return Arrived(items=tuple(items), added=added)


def _destination(session: Session, to: Destination) -> Space:
    """Return the space, saved or not, that a push is to, if the caller may push there."""
    actor, name = session.actor, names.space_name(to.space)
    token = actor.token
    if actor.principal.is_agent or actor.untrusted or actor.user_space or (token and (token.run or token.agent)):
        raise Forbidden("only a person can push history, and not from within an agent or a run. Use your own sign-in.")
    try:
        space = session.space(name)
    except NotFound:
        if names.is_user(name) or (names.holder_of(name) and to.kind != "agent"):
            raise
        space = Space(UNSAVED, name, to.kind, PRESETS[to.kind])
        if not names.holder_of(name) and actor.granted(name) < Role.OWNER:
            raise Forbidden(
                f"the server has no space {name}, and only an owner can make one. Push to one that is there, "
                f"or ask an owner to run: wellkept space create {name}"
            ) from None
    if space.name == names.ROOT or names.is_past(space.name) or space.kind == "user" or space.origin:
        raise Invalid(f"{space.name} cannot be pushed to. Name a shared space, an agent's or @me.")
    if space.kind != "agent":
        visibility.require_open(session, Role.CONTRIBUTOR, space, "push")
    return space


def _require_first_push(session: Session, missing: Space, filed: Iterable[pushes.Filed]) -> None:
    """Raise if the caller has pushed these notes elsewhere. A new space would only keep that one from its name."""
    for id in {it.space_id for it in filed if it.pusher_id == session.actor.principal.id}:
        if session.actor.role(earlier := spaces.by_id(session.db, id)) and earlier.kind in MOVABLE:
            raise Conflict(
                f"you have pushed these notes to {earlier.name}, and a note can be in only one space. "
                f"Push there again, or first rename it: wellkept space move {earlier.name} {missing.name}"
            )


@contextmanager
def _inside(session: Session, to: Destination, space: Space) -> Iterator[None]:
    """Make the block's home the destination, or the agent's or user's space within it. A missing one is made."""
    caller, actor = session.caller, session.actor
    holder = names.holder_of(space.name)
    with ExitStack() as stack:
        stack.callback(_act, session, caller, actor)
        session.lock(space.name)
        if space.kind == "agent" and holder:
            to, space = replace(to, agent=holder), session.space(names.before_holder(space.name) or names.ROOT)
        elif holder and (to.agent or to.user is not None):
            raise Invalid(f"{space.name} is a person's own space, and has no agents' or users' within it.")
        elif not space.id:
            session.db.will_write()
            if not holder:
                create_space.signature.function(session, space.name, kind=to.kind)
            _act(session, replace(caller, space=space.name), actor)
            configure.signature.function(session, to.settings)
        home = space.name
        if to.agent:
            home, actor = _as_agent(session, to.agent, space)
        _act(session, replace(caller, space=home), actor)
        if to.user is not None and not to.agent:
            stack.enter_context(session.for_user(space, to.user))
        visibility.require_open(session, Role.CONTRIBUTOR, session.home, "push")
        yield


def _as_agent(session: Session, name: str, within: Space) -> tuple[str, Actor]:
    """Return the name of an agent's own space, and who writes there: the pusher if they may, or else their agent."""
    actor = session.actor
    agent, _ = claims.author_of(session, Author(name=name, launched=True))
    if not agent.id:
        session.db.will_write()
    space = session.space(names.own_space(name, within.name))
    if space.kind != "agent":
        raise Invalid(f"{name} is a person on this server, so an agent's memory cannot go to {space.name}.")
    if agent.is_agent and actor.role(space) < Role.CONTRIBUTOR:
        actor = actor_for(session.db, agent, actor.launcher, actor.token)
    return space.name, actor


def _act(session: Session, caller: Caller, actor: Actor) -> None:
    session.caller, session.actor = caller, actor
    session.reload()


def _check_size(sent: Sequence[PushedNote]) -> None:
    every = [it for note in sent for it in note.revisions]
    if len(every) > MAX_REVISIONS or sum(it.size for it in every) > MAX_BYTES:
        limits = f"{MAX_REVISIONS} revisions, whose texts come to {describe_size(MAX_BYTES)}"
        raise TooLarge(f"a page of a push takes up to {limits}. Send it in parts.")
    if len({(note.id, it.number) for note in sent for it in note.revisions}) < len(every):
        raise Invalid("a page of a push has the same revision twice. Send each once.")


def _attempt(session: Session, note: PushedNote, runs: Sequence[PushedRun], ahead: Tally) -> list[Outcome]:
    """Return what became of a note. If it fails, nothing of it that is in this page is kept."""
    session.start_item()
    try:
        with session.savepoint():
            return _take(session, note, runs, ahead)
    except WouldWrite:  # A rehearsal goes on to the next note.
        return []
    except WellkeptError as error:
        return [failure(session, note.path, error)]


def _take(session: Session, note: PushedNote, runs: Sequence[PushedRun], ahead: Tally) -> list[Outcome]:
    """Store a note's new revisions and its receipt, unless its id is not the pusher's to use in this space."""
    db, pusher = session.db, session.actor.launcher
    filed, alike = pushes.receipts(db, [note.id]).get(note.id), notes.with_id(db, note.id[:SHORT_ID])
    is_ours = filed and filed.pusher_id == pusher.id and all(it.space_id == session.home.id for it in alike)
    if alike and not is_ours:
        raise Conflict(_ID_IN_USE)
    arrival = Arrival(session, note.id, filed.receipt if filed else Receipt(), runs, ahead)
    outcomes = arrival.take(replace(note, revisions=list(claims.made_whole(note.revisions))))
    if arrival.receipt.last:
        pushes.put_receipt(db, note.id, _shared(session, session.home), pusher, arrival.receipt)
    return outcomes


def _shared(session: Session, space: Space) -> Space:
    """Return the space with which a note's receipt is kept: the shared one that its own is in, if there is one."""
    return next(iter(session.existing([names.before_holder(space.name)])), space)
