"""Taking logged messages for the operator's model, and filing what it finds.

All state is in the database, so any number of nodes can do this side by side, and a restart loses nothing. No
transaction is open while the model is called. A node has a lease on a space meanwhile, and without it files nothing.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from itertools import takewhile
from uuid import uuid4

from wellkept.memory.access import visibility
from wellkept.memory.core import Session
from wellkept.memory.core.identity import Caller, agent_named
from wellkept.memory.notes import queueing
from wellkept.memory.upkeep import capture, user_facts
from wellkept.model import names
from wellkept.model.facts import AGENT, MAX_MESSAGE, Fact, Reach
from wellkept.model.messages import is_agents
from wellkept.model.nouns import Role, Space
from wellkept.model.times import now
from wellkept.store import backlog, spaces
from wellkept.store.backlog import Shown as Shown
from wellkept.store.db.database import Collision, Database, Transaction
from wellkept.store.vault import Vault

BATCH_SIZE = 10
RETRIES = [timedelta(seconds=it) for it in (2, 10, 30, 120, 600, 1800)]
"""The waits after each failure in a row. The last is repeated."""
ALONE_FROM = 3
"""The attempt from which the first message goes by itself, in case the model fails on just one."""
LEASE_MARGIN = timedelta(seconds=15)
MAX_WAIT = timedelta(days=30)
"""A message that has waited longer is dropped unread."""
_LONGEST_PAUSE = timedelta(days=1)


@dataclass(frozen=True)
class Batch:
    """Messages of one space and one launcher, under a lease. With none, there is only what was `dropped` to report."""

    space: Space
    dropped: Counter[str]
    lease: str = ""
    attempt: int = 0
    model: str = ""
    """The space's choice, for an endpoint that names none."""
    messages: Sequence[Shown] = ()
    replies: dict[int, Shown] = field(default_factory=dict)
    """What an agent said just before a message, by that message's note."""
    known: Sequence[Shown] = ()
    """The user's facts that a new one may replace."""


@dataclass(frozen=True)
class Backlog:
    """One process's access to the messages that wait."""

    database: Database
    vault: Vault

    def set_reach(self, reach: Reach, *, at_least: bool = False) -> None:
        """Say whose messages are queued from now on. Those that wait already stay. With no change, it only reads."""
        with self.database.transaction() as db:
            if (old := backlog.reach(db)) == reach or (at_least and old > reach):
                return
        with self.database.transaction(write=True, locks=[":capture"]) as db:
            backlog.set_reach(db, reach)

    def hold(self, daily_limit: int | None) -> str | None:
        """Return until when and why no call may be made, or None if one may."""
        with self.database.transaction() as db:
            return backlog.hold(db, daily_limit)

    def due(self, reach: Reach, limit: int) -> list[str]:
        """Return the names of some spaces whose messages it is time to read."""
        with self.database.transaction() as db:
            return backlog.due(db, reach, limit)

    def idle(self, reach: Reach) -> list[str]:
        """Return the names of all the spaces that wait and that no node is reading."""
        with self.database.transaction() as db:
            return backlog.idle(db, reach)

    def take(self, name: str, timeout: float, *, early: bool = False) -> Batch | None:
        """Lease a space's next messages for calls of up to `timeout` seconds, if it is due or, with `early`, idle."""
        with suppress(Collision), self.database.transaction(write=True, locks=[names.top_level(name)]) as db:
            for space in spaces.named(db, [name]):
                if (entry := backlog.find(db, space)) and (entry.due_at <= now() or (early and not entry.lease)):
                    return self._take(db, space, entry.attempts + 1, timedelta(seconds=timeout))
        return None

    def count_call(self, daily_limit: int | None) -> bool:
        """Count a call that is about to be made, and return whether the limit and any pause allow it."""
        with self.database.transaction(write=True, locks=[":capture"], background=True) as db:
            return backlog.count_call(db, daily_limit)

    def pause(self, seconds: float) -> None:
        """Have no node call the model for a while, as its provider asked."""
        with self.database.transaction(write=True, locks=[":capture"]) as db:
            backlog.pause(db, now() + timedelta(seconds=min(max(seconds, 1), _LONGEST_PAUSE.total_seconds())))

    def finish(self, batch: Batch, facts: Sequence[tuple[Fact, Shown, Shown | None]], *, suggest: bool) -> list[str]:
        """File facts, each with its message and any note that it replaces, and mark the batch read in the same commit.

        Return what became of each: "saved", "proposed", "suggested" or why it was dropped. If a message or a replaced
        note has changed or gone since, all are "overtaken", and the messages that are left are read again.
        """
        shown = [*batch.messages, *batch.replies.values(), *(old for *_, old in facts if old)]
        with self._leased(batch) as db:
            if db is None:
                return ["overtaken"] * len(facts)
            if backlog.are_current(db, shown):
                results = _file(self._session(db, batch.space, batch.messages[0].launcher), facts, suggest)
                backlog.mark_read(db, [it.note for it in batch.messages])
            else:
                results = ["overtaken"] * len(facts)
            backlog.move_on(db, batch.space)
            return results

    def fail(self, batch: Batch, error: str) -> None:
        """Keep a batch's messages for a later attempt. The `error` must hold none of their words."""
        with self._leased(batch) as db:
            if db:
                wait = RETRIES[min(batch.attempt, len(RETRIES)) - 1]
                backlog.update(db, batch.space, lease=None, due_at=now() + wait, error=error)

    def give_back(self, batch: Batch) -> None:
        """End a lease as if the attempt had not been made."""
        with self._leased(batch) as db:
            if db:
                backlog.update(db, batch.space, lease=None, due_at=now(), attempts=batch.attempt - 1)

    def _take(self, db: Transaction, space: Space, attempt: int, timeout: timedelta) -> Batch:
        found = backlog.unread(db, space, BATCH_SIZE if attempt < ALONE_FROM else 1)
        found = list(takewhile(lambda it: it.launcher == found[0].launcher, found))
        session = self._session(db, space, found[0].launcher) if found else None
        reasons = {it.note: why for it in found if session and (why := _why_unread(session, it))}
        backlog.mark_read(db, list(reasons))
        batch = Batch(space, Counter(reasons.values()))
        if not (session and (messages := [it for it in found if it.note not in reasons])):
            backlog.move_on(db, space)
            return batch
        calls, lease = 1 if attempt <= ALONE_FROM else 2, uuid4().hex
        backlog.update(db, space, lease=lease, attempts=attempt, due_at=now() + calls * timeout + LEASE_MARGIN)
        earlier = ((it.note, backlog.before(db, it)) for it in messages)
        return replace(
            batch,
            lease=lease,
            attempt=attempt,
            model=queueing.ruling_space(session).policy.capture_model or "",
            messages=messages,
            replies={note: it for note, it in earlier if it and is_agents(it.speaker)},
            known=user_facts.related(session, messages) if space.kind == "user" else (),
        )

    @contextmanager
    def _leased(self, batch: Batch) -> Iterator[Transaction | None]:
        """Yield a write transaction, or None if the lease has gone to another node, or its space has moved or gone."""
        locks = [names.top_level(batch.space.name)]
        if batch.space.kind != "user":  # It guards their suggestions.
            locks.append(names.own_space(batch.messages[0].launcher))
        with self.database.transaction(write=True, locks=locks) as db:
            entry = backlog.find(db, batch.space) if spaces.named(db, [batch.space.name]) else None
            yield db if entry and entry.lease == batch.lease else None

    def _session(self, db: Transaction, space: Space, launcher: str) -> Session:
        """Return a session of the agent `capture`, with the rights that whoever logged a message has now."""
        agent = agent_named(db, AGENT).name
        return Session(db, self.vault, Caller(launcher, acting_as=agent, agent=agent, space=space.name), AGENT)


def _may_keep(session: Session) -> bool:
    return visibility.is_open(session, session.home, Role.CONTRIBUTOR) and queueing.allows_model(session)


def _why_unread(session: Session, message: Shown) -> str | None:
    """Return why a message that was queued is not to be shown to the model, if it is not."""
    if not _may_keep(session):
        return "switched_off"
    if message.created_at + MAX_WAIT < now():
        return "too_old"
    if message.size > MAX_MESSAGE:
        return "too_large"
    return None if message.text and message.path.startswith("chat/") else "deleted"


def _file(session: Session, facts: Sequence[tuple[Fact, Shown, Shown | None]], suggest: bool) -> list[str]:
    if not (facts and _may_keep(session)):
        return ["no_place"] * len(facts)
    if session.home.kind == "user":
        return user_facts.file(
            session, facts, propose=suggest or queueing.ruling_space(session).policy.capture == "suggest"
        )
    # Whoever speaks in a thread need not be the person who logged it.
    filed = capture.file(session, [replace(fact, personal=False) for fact, *_ in facts], suggest)
    written = ("saved" if it.status == "live" else "proposed" for it in filed.written)
    return [*written, *["suggested"] * filed.suggested, *filed.dropped]
