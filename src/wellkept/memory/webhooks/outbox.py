"""Turning events into messages, and sending each at least once.

All state is in the database, and changes under one lock. So any number of nodes can do this side by side,
and a restart loses nothing. No transaction is open while a receiver is called.
"""

import hmac
import time
from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from wellkept.memory.webhooks import payloads
from wellkept.model.errors import WellkeptError
from wellkept.model.times import now
from wellkept.model.webhooks import ACTIONS, TEST, Endpoint, Message
from wellkept.store import events, webhooks
from wellkept.store.db.database import Database, Transaction
from wellkept.store.vault import Vault
from wellkept.system import outbound

QUIET = timedelta(seconds=5)
"""How long a run's first message waits for more of its events. Each starts the wait again, up to `LONGEST_WAIT`."""
LONGEST_WAIT = timedelta(minutes=5)
FOLLOW_UP = timedelta(hours=1)
"""How long what a run does after its first message is gathered, unless the run ends."""
RETRIES = [timedelta(seconds=it) for it in (5, 30, 300, 1800, *(3600 * hours for hours in (2, 5, 10, 14, 20, 24)))]
LEASE = timedelta(seconds=3 * outbound.TIMEOUT)
"""How long other nodes leave a message to the one that is sending it, which may have died."""
KEPT_FOR = timedelta(days=30)

_LOCK = ":webhooks"
_NO_KEY = "a server lacks the key that it was stored with. Give every node the same WELLKEPT_SECRETS_KEY_FILE."


@dataclass(frozen=True)
class Outbox:
    """One process's access to the messages. Their links lead to `server`, and they may go to the `allowed` networks."""

    database: Database
    vault: Vault
    server: str
    allowed: Sequence[outbound.Network]

    def gather(self) -> list[Endpoint]:
        """Turn new events into messages, and return the webhooks that have one due. Idle, it takes no write lock."""
        with self.database.transaction() as db:
            last, endpoints = events.last_seq(db), webhooks.endpoints(db)
            if all(it.through >= last for it in endpoints):
                return [it for it in endpoints if webhooks.due(db, it)]
        with self.database.transaction(write=True, locks=[_LOCK]) as db:
            return [it for it in _gather_all(db) if webhooks.due(db, it)]

    def send(self, endpoint: Endpoint, only: str | None = None) -> Message | None:
        """Try a webhook's oldest due message, or the one whose id is `only`. Return it, or None if none was tried."""
        url, secret = self.vault.open(endpoint.sealed_url), self.vault.open(endpoint.sealed_secret)
        with self.database.transaction(write=True, locks=[_LOCK]) as db:
            is_due = webhooks.due(db, endpoint, only)
            _gather_all(db)  # A run may have just ended, and its message must have all of its events.
            if not is_due or (message := webhooks.due(db, endpoint, only)) is None:
                return None
            body = message.body or payloads.compose(db, endpoint, message, self.server)
            if not (url and secret):  # That is no attempt, and another node may have the key.
                webhooks.update_message(db, message, body=body, error=_NO_KEY, due_at=now() + RETRIES[0])
                return None
            message = replace(message, attempts=message.attempts + 1)
            webhooks.update_message(db, message, body=body, attempts=message.attempts, due_at=now() + LEASE)
        status, error = self._post(url, body.encode(), _headers(message.uuid, body, secret))
        again = error and status != 410 and message.type != TEST and message.attempts <= len(RETRIES)
        with self.database.transaction(write=True, locks=[_LOCK]) as db:
            due_at = now() + RETRIES[message.attempts - 1] if again else None
            webhooks.update_message(db, message, error=error, due_at=due_at)
            if status == 410 or not error:
                webhooks.set_disabled(db, endpoint, status == 410)
            webhooks.prune(db, endpoint, now() - KEPT_FOR)
        return replace(message, error=error)

    def send_test(self, message: str) -> None:
        """Try a test message now, unless a server has taken it."""
        for endpoint in self.gather():
            self.send(endpoint, message)

    def _post(self, url: str, body: bytes, headers: dict[str, str]) -> tuple[int | None, str | None]:
        """Return the status of the answer, if there was one, and what went wrong, if anything did."""
        try:
            status = outbound.post(outbound.parse(url), body, headers, self.allowed)
        except WellkeptError as error:
            return None, error.message
        redirect = ", and a redirect is not followed" if 300 <= status < 400 else ""
        return status, None if 200 <= status < 300 else f"it answered with status {status}{redirect}."


def _gather_all(db: Transaction) -> list[Endpoint]:
    """Bring every webhook's messages up to the last event, and return the webhooks."""
    last, endpoints = events.last_seq(db), webhooks.endpoints(db)
    for endpoint in (it for it in endpoints if it.through < last):
        _gather(db, endpoint, last)
        webhooks.advance(db, endpoint, last)
    return endpoints


def _gather(db: Transaction, endpoint: Endpoint, through: int) -> None:
    """Add a webhook's events up to `through` to its messages that are still open, or else to new ones."""
    for type in () if endpoint.disabled else endpoint.events:
        for run, first, last in webhooks.runs_with(db, endpoint, ACTIONS[type], through):
            earlier = webhooks.last_message(db, endpoint, type, run)
            if earlier and earlier.due_at and earlier.body is None:
                due_at = max(earlier.due_at, min(now() + QUIET, earlier.created_at + LONGEST_WAIT))
                webhooks.update_message(db, earlier, last_event=last, due_at=due_at)
            else:
                webhooks.add_message(db, endpoint, type, now() + (FOLLOW_UP if earlier else QUIET), run, (first, last))


def _headers(id: str, body: str, secret: str) -> dict[str, str]:
    """Return the headers of one attempt, signed as the Standard Webhooks specification says."""
    timestamp, key = str(int(time.time())), b64decode(secret.removeprefix("whsec_"))
    signature = b64encode(hmac.digest(key, f"{id}.{timestamp}.{body}".encode(), "sha256")).decode()
    signed = {"webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": f"v1,{signature}"}
    return {"Content-Type": "application/json", "User-Agent": "Wellkept", **signed}
