"""Webhooks, and the messages that are on their way to them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple
from uuid import uuid4

from wellkept.model.nouns import Principal, Space
from wellkept.model.times import now
from wellkept.model.webhooks import Delivery, Endpoint, Format, Message
from wellkept.store import events
from wellkept.store.db.database import Transaction, moment, starts_with
from wellkept.store.db.rows import row_reader

_WITHIN = f"""(e.space = :space OR {starts_with("e.space", "space")} OR (:space = '/' AND substr(e.space, 1, 1) <> '@'))
    AND replace(e.space, '~', '') = e.space"""
"""SQL that the event `e` is in a space or below it, but not in a personal space or in a user's."""
_DUE = """d.due_at IS NOT NULL AND (d.due_at <= :now
    OR (d.body IS NULL AND (SELECT ended_at FROM runs WHERE id = d.run_id) IS NOT NULL))
    AND (d.run_id IS NULL OR NOT (SELECT disabled FROM webhooks WHERE id = d.webhook_id))"""
"""SQL that the message `d` is due: its time has come, or its run has ended. A disabled webhook gets only tests."""


class Tally(NamedTuple):
    """How many notes a message's events are about, who caused those in which run, and where."""

    notes: int
    authors: list[str]
    launcher: str | None
    run: str | None
    spaces: list[str]
    at: datetime | None


_read_endpoint = row_reader(Endpoint, events=lambda names: tuple(names.split()))
_read_message = row_reader(Message)


def add(
    db: Transaction, space: Space, by: Principal, format: Format, types: Sequence[str], **addresses: str
) -> Endpoint:
    """Store a webhook for what happens from now on. `addresses` are its shown and sealed URL, and its sealed secret."""
    made: dict[str, Any] = {
        "uuid": str(uuid4()),
        "author_id": by.id,
        "created_at": now(),
        "through": events.last_seq(db),
    }
    id = db.insert("webhooks", space_id=space.id, format=format, events=" ".join(types), **made, **addresses)
    return next(it for it in endpoints(db) if it.id == id)


def endpoints(db: Transaction) -> list[Endpoint]:
    """Return every webhook of the store, oldest first."""
    sql = """SELECT w.id, w.uuid, s.name, shown_url, sealed_url, sealed_secret, format, events, p.name, created_at,
    through, disabled FROM webhooks w JOIN spaces s ON s.id = space_id JOIN principals p ON p.id = author_id
    ORDER BY w.id"""
    return [_read_endpoint(row) for row in db.all(sql)]


def remove(db: Transaction, endpoint: Endpoint) -> None:
    db.execute("DELETE FROM webhooks WHERE id = :id", id=endpoint.id)


def set_disabled(db: Transaction, endpoint: Endpoint, disabled: bool) -> None:
    db.update("webhooks", endpoint.id, disabled=disabled)


def advance(db: Transaction, endpoint: Endpoint, through: int) -> None:
    db.update("webhooks", endpoint.id, through=through)


def runs_with(db: Transaction, endpoint: Endpoint, actions: Sequence[str], last: int) -> list[tuple[int, int, int]]:
    """Return each run with events up to `last` that a webhook has not had: its row id, its first and its last."""
    sql = f"""SELECT run_id, min(seq), max(seq) FROM events e
    WHERE seq > :through AND seq <= :last AND action IN :actions AND {_WITHIN} GROUP BY run_id ORDER BY 2"""
    return db.all(sql, through=endpoint.through, last=last, actions=list(actions), space=endpoint.space)


def tally(db: Transaction, endpoint: Endpoint, message: Message, actions: Sequence[str]) -> Tally:
    sql = f"""SELECT count(DISTINCT e.note), p.name, l.name, r.uuid, e.space, max(e.at) FROM events e
    JOIN principals p ON p.id = e.principal_id JOIN runs r ON r.id = e.run_id JOIN principals l ON l.id = r.launcher_id
    WHERE seq BETWEEN :first AND :last AND e.run_id = :run AND action IN :actions AND {_WITHIN} GROUP BY 2, 3, 4, 5"""
    span = {"first": message.first_event, "last": message.last_event, "run": message.run_id}
    rows = db.all(sql, actions=list(actions), space=endpoint.space, **span)
    counts, authors, launchers, runs, spaces, times = zip(*rows, strict=True) if rows else [()] * 6
    launcher, run = next(zip(launchers, runs, strict=True), (None, None))
    return Tally(
        sum(counts), sorted(set(authors)), launcher, run, sorted(set(spaces)), moment(max(times, default=None))
    )


def add_message(
    db: Transaction,
    endpoint: Endpoint,
    type: str,
    due_at: datetime,
    run: int | None = None,
    span: Sequence[int] = (0, 0),
) -> Message:
    """Store a message about the events of a run within a `span` of their numbers."""
    about: dict[str, Any] = {"type": type, "run_id": run, "first_event": span[0], "last_event": span[1]}
    id = db.insert(
        "deliveries", uuid=f"msg_{uuid4().hex}", webhook_id=endpoint.id, created_at=now(), due_at=due_at, **about
    )
    return _select(db, "d.id = :id", id=id)[0]


def last_message(db: Transaction, endpoint: Endpoint, type: str, run: int) -> Message | None:
    condition = "webhook_id = :webhook AND run_id = :run AND type = :type ORDER BY d.id DESC LIMIT 1"
    return next(iter(_select(db, condition, webhook=endpoint.id, run=run, type=type)), None)


def update_message(db: Transaction, message: Message, **columns: object) -> None:
    db.update("deliveries", message.id, **columns)


def due(db: Transaction, endpoint: Endpoint, only: str | None = None) -> Message | None:
    """Return a webhook's oldest message that is due, or the one whose id is `only` if that is due."""
    condition = f"webhook_id = :webhook AND {_DUE} {'AND d.uuid = :only' if only else ''} ORDER BY d.id LIMIT 1"
    return next(iter(_select(db, condition, webhook=endpoint.id, only=only, now=now())), None)


def deliveries(db: Transaction, endpoint: Endpoint, limit: int, only: str | None = None) -> tuple[Delivery, ...]:
    """Return a webhook's newest messages as its owners see them, or just the one whose id is `only`."""
    condition = f"webhook_id = :webhook {'AND d.uuid = :only' if only else ''} ORDER BY d.id DESC LIMIT :limit"
    return tuple(
        Delivery(
            id=it.uuid,
            type=it.type,
            status="waiting" if it.due_at else "failed" if it.error else "delivered",
            attempts=it.attempts,
            created_at=it.created_at,
            due_at=it.due_at,
            reason=it.error,
        )
        for it in _select(db, condition, webhook=endpoint.id, limit=limit, only=only)
    )


def prune(db: Transaction, endpoint: Endpoint, before: datetime) -> None:
    """Delete a webhook's messages from before a time, except those that still wait."""
    sql = "DELETE FROM deliveries WHERE webhook_id = :webhook AND due_at IS NULL AND created_at < :before"
    db.execute(sql, webhook=endpoint.id, before=before)


def _select(db: Transaction, condition: str, **parameters: object) -> list[Message]:
    sql = f"""SELECT id, uuid, type, run_id, first_event, last_event, created_at, due_at,
    attempts, body, error FROM deliveries d WHERE {condition}"""
    return [_read_message(row) for row in db.all(sql, **parameters)]
