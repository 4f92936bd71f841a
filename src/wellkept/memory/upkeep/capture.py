"""The store's side of a capture pass. The transcript and the model stay on the user's machine."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Literal

import msgspec

from wellkept.guards.screen import refuse_credentials
from wellkept.memory.access import visibility
from wellkept.memory.access.secrets import at_hand, refuse_secrets
from wellkept.memory.core import Position, Session, reads, writes
from wellkept.memory.notes import queueing
from wellkept.memory.upkeep import facts as _facts
from wellkept.model import names
from wellkept.model.content import Content
from wellkept.model.errors import CredentialRefused, Full, InstructionRefused, Invalid, TooLarge
from wellkept.model.facts import AGENT, MAX_FACTS, Fact, Reach
from wellkept.model.nouns import Role
from wellkept.model.records import Record
from wellkept.model.results import Written
from wellkept.store import backlog, former_names, messages, suggestions

Dropped = Literal["known", "unsupported", "malformed", "too_long", "too_many", "credential", "no_place"]
"""Why a fact was neither saved nor suggested."""


class CapturePolicy(Record):
    """How capture runs in a space: a pass `every` so many turns, which is 0 if the caller could keep nothing."""

    space: str
    launcher: str
    every: int
    model: str | None
    on_server: bool = False
    """The server's model reads what the caller logs here, so no pass of theirs need."""
    former: tuple[str, ...] = ()
    """The space's names before it moved, under which a machine may have recorded what it has read."""


class Logged(Record):
    """A logged message, with its `position` for use as a cursor."""

    position: int
    thread: str
    speaker: str
    text: str
    logged_at: datetime | None = None


class Filed(Record):
    """What a pass wrote, why it `dropped` facts, and how many it `suggested`, which an agent may not read.

    `displaced` counts the person's oldest suggestions that were dropped to make room.
    """

    run: str
    written: tuple[Written, ...]
    suggested: int
    dropped: tuple[str, ...] = ()
    displaced: int = 0


class Queue(Record):
    """Whether the operator's model `is_on`, how many users and spaces are `waiting` for it, and how many `failed`."""

    is_on: bool
    calls_today: int
    waiting: int
    failed: int
    since: datetime | None
    failure: str | None


@reads("capture_policy")
def capture_policy(session: Session) -> CapturePolicy:
    """Return this space's capture settings, or `every=0` and no model if you cannot write here or memory is off."""
    home = session.home
    able = visibility.is_open(session, home, Role.CONTRIBUTOR) and home.name != names.ROOT
    every, model = (home.policy.capture_every, home.policy.capture_model) if able else (0, None)
    launcher, on_server = session.actor.launcher.name, able and queueing.is_on(session)
    former = tuple(former_names.of(session.db, home)) if able else ()
    return CapturePolicy(
        space=home.name, launcher=launcher, every=every, model=model, on_server=on_server, former=former
    )


@reads("capture_queue")
def capture_queue(session: Session) -> Queue:
    """Say how many users and spaces, here and below, have messages that wait for the operator's model. For owners."""
    session.actor.require(Role.OWNER, session.home, "see capture's queue")
    waiting, failed, since, failure = backlog.summary(session.db, session.home.name)
    is_on, calls = backlog.reach(session.db) > Reach.NOBODY, backlog.calls_today(session.db)
    return Queue(is_on=is_on, calls_today=calls, waiting=waiting, failed=failed, since=since, failure=failure)


@reads("logged_turns", "after")
def logged_turns(session: Session, after: Position = 0) -> list[Logged]:
    """Return the next messages that you or your agents logged here, leaving out old and bulk imports."""
    visibility.require_open(session, Role.CONTRIBUTOR, session.home, "capture")
    return [
        Logged(
            position=id,
            thread=path.rpartition("/")[0],
            speaker=speaker,
            text=body.decode(errors="replace"),
            logged_at=at,
        )
        for id, path, speaker, body, at in messages.messages(session.db, session.home, session.actor.launcher, after)
    ]


@writes("file_facts", "facts suggest", concurrent=True)
def file_facts(
    session: Session, facts: Annotated[Sequence[Fact], msgspec.Meta(max_length=MAX_FACTS)], *, suggest: bool = False
) -> Filed:
    """Save facts as a run of their own, or suggest them if you or the space say so, or if they cannot be saved.

    Known and invalid ones are dropped, as are those with a credential, and all of them where capture is off.
    """
    return file(session, facts, suggest)


def file(session: Session, facts: Sequence[Fact], suggest: bool) -> Filed:
    home, actor, outer = session.home, session.actor, session.run
    visibility.require_open(session, Role.CONTRIBUTOR, home, "capture")
    for space in (home.name, names.own_space(actor.launcher.name)):  # The second guards their suggestions.
        session.lock(space)
    attached = outer.attached if outer else ()
    waited = suggestions.count(session.db, actor.person) if actor.person else 0
    with session.run_in(home, AGENT, untrusted=actor.untrusted, attached=attached) as run:
        results = [_try_filing(session, fact, suggest or home.policy.capture == "suggest") for fact in facts]
    written = tuple(it for it in results if isinstance(it, Written))
    dropped = tuple(it for it in results if isinstance(it, str) and it != "suggested")
    suggested = results.count("suggested")
    displaced = max(waited + suggested - suggestions.MAX_OPEN, 0)
    return Filed(run=run.uuid, written=written, suggested=suggested, dropped=dropped, displaced=displaced)


def _try_filing(session: Session, fact: Fact, suggest: bool) -> Written | Literal["suggested"] | Dropped:
    try:
        with session.savepoint():
            return _file(session, fact, suggest)
    except CredentialRefused:
        return "credential"
    except Invalid:
        return "malformed"


def _file(session: Session, fact: Fact, suggest: bool) -> Written | Literal["suggested"] | Dropped:
    db, home, person, untrusted = session.db, session.home, session.actor.person, session.actor.untrusted
    for words in (fact.text, fact.quote, *fact.files):
        refuse_credentials("fact", words)
        refuse_secrets(session, Content("", body=words.encode()), at_hand(session))
    gist = _facts.gist(fact.text)
    offered = person and suggestions.was_made(db, person, home, fact, gist, untrusted=untrusted)
    if not home.policy.capture_every:
        return "no_place"
    if offered or _facts.is_known(session, fact, untrusted=untrusted):
        return "known"
    space = session.space(names.ME) if fact.personal and person else home
    if not suggest and session.actor.role(space) >= Role.CONTRIBUTOR:
        # What a space has no room or no taste for, its person may still find a place for.
        with suppress(Full, TooLarge, InstructionRefused), session.savepoint():
            return _facts.submit_fact(session, space, fact)
    if person is None:
        return "no_place"
    suggestions.add(db, person, session.save(home), fact, gist, untrusted=untrusted)
    return "suggested"
