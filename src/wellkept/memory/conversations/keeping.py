"""Keeping past conversations, and erasing them: on request, or past an age."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Annotated

from msgspec import Meta

from wellkept.guards.credentials import mask_credentials
from wellkept.memory.access import secrets, visibility
from wellkept.memory.core import Session, reads, writes
from wellkept.memory.history.erase import erase_note
from wellkept.memory.notes.change import Change, target_at
from wellkept.memory.notes.gate import submit
from wellkept.memory.notes.masking import MASKED
from wellkept.model import names
from wellkept.model.content import Content
from wellkept.model.conversations import (
    Conversation,
    Extent,
    Speaker,
    Transcript,
    conversation_id,
    folder_of,
    is_future,
    message_path,
)
from wellkept.model.errors import CredentialRefused, InstructionRefused, Invalid
from wellkept.model.nouns import Role, Space
from wellkept.model.records import Record
from wellkept.model.results import Written
from wellkept.model.times import now
from wellkept.store import conversations, notes
from wellkept.store.db.database import WouldWrite

MAX_DAYS = 36_500
Days = Annotated[int, Meta(ge=1, le=MAX_DAYS)]


class Standing(Record):
    """The `extents` of what is kept for a caller here, by id, and the ids of what they have `forgotten` anywhere."""

    extents: dict[str, Extent]
    forgotten: tuple[str, ...]
    overdue: bool
    """Whether there is one for `expire` to erase."""
    untrusted: bool


class Kept(Record):
    """How many `messages` were stored, how many of them had a credential `masked`, and why any were `refused`."""

    messages: int = 0
    masked: int = 0
    refused: tuple[str, ...] = ()


@reads("conversation_standing")
def standing(session: Session) -> Standing:
    """Return what is needed to keep conversations here. Raise if memory is off, or you may not read the project."""
    visibility.require_open(session, Role.HEIR, session.home, "read")
    db, space, own = session.db, visibility.past(session), _own_spaces(session)
    return Standing(
        extents=conversations.extents(db, space) if space in own else {},
        forgotten=tuple(conversations.forgotten(db, own)),
        overdue=any(conversations.expired(db, it) for it in own),
        untrusted=session.actor.untrusted,
    )


@writes("keep_conversation", "transcript days untrusted", confidential=True, concurrent=True)
def keep(session: Session, transcript: Transcript, *, days: Days | None = None, untrusted: bool = False) -> Kept:
    """Keep a conversation's exchanges for `days` after its end, with credentials masked. A repeat changes nothing.

    One that was forgotten stays so. An `untrusted` one is forgotten now, so that no import brings it in either.
    """
    db, id = session.db, conversation_id(transcript.client, transcript.session)
    visibility.require_open(session, Role.HEIR, session.home, "read")
    visibility.require_open(session, Role.CONTRIBUTOR, space := visibility.past(session), "keep conversations")
    session.lock(space.name)
    if any(is_future(it.ended_at) for it in transcript.exchanges):
        raise Invalid("a conversation is dated in the future. Check the clock.")
    if id in conversations.forgotten(db, _own_spaces(session)):
        return Kept()
    space, written, refused = session.save(space), [], []
    if untrusted or session.actor.untrusted:
        _forget(session, space, id)
        return Kept()
    with session.run_in(space, "past conversation"):
        for content in _messages(session, id, transcript):
            session.start_item()
            try:
                with suppress(WouldWrite):  # A rehearsal goes on to the next message.
                    written.append(_submit(session, space, content))
            except (CredentialRefused, InstructionRefused) as error:  # The guards object before anything is stored.
                refused.append(error.message)
    conversations.save(db, space, _described(session, space, id, transcript, days))
    stored = [it for it in written if it.status == "live"]
    return Kept(messages=len(stored), masked=sum(MASKED in it.flags for it in stored), refused=tuple(refused))


@writes("forget_conversations", "ids", erases=True)
def forget(session: Session, ids: Sequence[str]) -> None:
    """Erase those of these conversations that you have, in whichever project, and never keep them again."""
    for space in _own_spaces(session, Role.OWNER):
        for id in conversations.extents(session.db, space).keys() & ids:
            _forget(session, space, id)


@reads("count_older_conversations", "days")
def count_older(session: Session, days: Days) -> int:
    """Return how many of your conversations, in every project, a limit of so many days would erase now."""
    kept = (it for space in _own_spaces(session) for it in conversations.current(session.db, space))
    return sum(it.ended_at + timedelta(days) <= now() for it in kept)


@writes("limit_conversations", "days", concurrent=True)
def limit_age(session: Session, days: Days | None) -> None:
    """Set how long after its end each of your conversations is kept, in every project. None is for good."""
    for space in _own_spaces(session, Role.OWNER):
        session.lock(space.name)
        conversations.set_age_limit(session.db, space, timedelta(days) if days else None)


@writes("expire_conversations", erases=True)
def expire(session: Session) -> int:
    """Erase your conversations that are past their age, in every project, and return how many there were."""
    own = _own_spaces(session, Role.CONTRIBUTOR)
    found = [(space, id) for space in own for id in conversations.expired(session.db, space)]
    for space, id in found:
        _erase(session, space, id)
        conversations.remove(session.db, space, id)
    return len(found)


def _own_spaces(session: Session, role: Role = Role.READER) -> list[Space]:
    """Return the spaces of the caller's past conversations in which they have a role."""
    return [it for it in session.below(session.space(names.ME)) if session.actor.role(it) >= role]


def _messages(session: Session, id: str, transcript: Transcript) -> Iterator[Content]:
    def message(number: int, speaker: Speaker, name: str, text: str, time: datetime) -> Content:
        return Content(message_path(id, number, speaker), title=name, speaker=name, time=time, body=text.encode())

    for it in transcript.exchanges:
        yield message(it.number, "person", session.actor.launcher.name, it.prompt, it.asked_at)
        if it.reply:
            yield message(it.number, "agent", transcript.client, it.reply, it.replied_at)


def _submit(session: Session, space: Space, content: Content) -> Written:
    """Send a message through the gate, and again with masks if it holds a credential, which few do."""
    target = target_at(session, space, content.path, notes.at(session.db, space, content.path))
    # It is a record of what was said, so wording that reads like an order is flagged and not refused.
    change = Change(target, content, reaffirm=False, approved=("instruction",), transcribed=True)
    try:
        return submit(session, change)
    except CredentialRefused:
        masked = replace(content, body=_masked(session, space, content.body.decode()).encode())
        return submit(session, replace(change, content=masked, flags=(MASKED,)))


def _masked(session: Session, space: Space, text: str) -> str:
    return mask_credentials(secrets.mask(session, space, text))


def _described(session: Session, space: Space, id: str, transcript: Transcript, days: int | None) -> Conversation:
    first, last = transcript.exchanges[0], transcript.exchanges[-1]
    before = next(iter(conversations.current(session.db, space, [id])), None)
    return Conversation(
        id=id,
        client=transcript.client,
        session=_masked(session, space, transcript.session),
        branch=_masked(session, space, transcript.branch) or (before.branch if before else ""),
        files=tuple(_masked(session, space, it) for it in transcript.files),
        exchanges=last.number,
        started_at=min(before.started_at, first.asked_at) if before else first.asked_at,
        ended_at=last.ended_at,
        expires=last.ended_at + timedelta(days) if days else None,
    )


def _forget(session: Session, space: Space, id: str) -> None:
    _erase(session, space, id)
    conversations.mark_forgotten(session.db, space, id)


def _erase(session: Session, space: Space, id: str) -> None:
    with session.run_in(space, "forget"):
        for note in notes.under(session.db, space, folder_of(id), only_live=False):
            erase_note(session, space, note)
    session.db.needs_scrub = True
