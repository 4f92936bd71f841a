"""Running one request's calls in a transaction.

A write is first rehearsed in a transaction that only reads. That refuses it without a wait if the role, the size or the
guards forbid it, finds out which locks it needs, and leaves the guards' work done for when it has them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from wellkept.memory.core import idempotency
from wellkept.memory.core.identity import Caller
from wellkept.memory.core.operation import Call
from wellkept.memory.core.session import Session
from wellkept.model.errors import CredentialRefused, Forbidden, InstructionRefused, MemoryOff, TooLarge, WellkeptError
from wellkept.model.memo import Memo
from wellkept.model.results import Entry
from wellkept.store import idempotency as replies
from wellkept.store.db import locks
from wellkept.store.db.database import Collision, Database, Retry, Transaction, WouldWrite
from wellkept.store.vault import Vault

_FINAL = (Forbidden, MemoryOff, TooLarge, CredentialRefused, InstructionRefused)
"""The refusals that a rehearsal can be trusted with. Others may come of its having stored nothing."""


@dataclass
class Request:
    """Calls that succeed or fail together, each with what its operation `prepared`. With a `key`, once at most."""

    database: Database
    vault: Vault
    caller: Caller
    calls: Sequence[Call]
    prepared: Sequence[Any]
    key: str | None = None
    memo: Memo = field(default_factory=Memo)
    served: Sequence[Entry] = ()
    """Afterwards, the notes whose text went out, if that is to be recorded as exposure."""

    def read(self) -> list[Any]:
        while True:
            try:
                with self.database.transaction() as db:
                    return self._run(self._session(db))
            except Retry as retry:
                retry.first()

    def write(self) -> list[Any]:
        (needed, bulk), collided = self._rehearse(), False
        with locks.waiting_at_most(locks.LOCK_TIMEOUT):
            while True:
                try:
                    with self.database.transaction(write=True, locks=needed, bulk=bulk) as db:
                        run = partial(self._run, self._session(db))
                        return idempotency.once(db, self.caller, self.calls, self.key, run) if self.key else run()
                except Collision:
                    needed, collided = {locks.STORE} if collided else needed, True
                except Retry:
                    needed = db.locks

    def _rehearse(self) -> tuple[set[str], bool]:
        """Run each call as far as its first change. Return the locks that they need, and whether they are bulk."""
        try:
            with self.database.transaction(rehearsing=self.caller.user) as db:
                session = self._session(db)
                for index in range(len(self.calls)):
                    try:
                        self._invoke(session, index)
                    except (WouldWrite, WellkeptError) as stop:
                        if isinstance(stop, _FINAL) and index == 0:  # A later call may count on an earlier one.
                            raise
        except _FINAL:
            if not (self.key and idempotency.was_used(self.database, self.caller, self.key)):
                raise
            return set(), False
        return db.locks, session.is_bulk

    def _run(self, session: Session) -> list[Any]:
        results = [self._invoke(session, index) for index in range(len(self.calls))]
        always = any(it.operation.always_exposes for it in self.calls)
        self.served = session.served if session.run or self.caller.run or always else ()
        if session.db.needs_scrub and not all(it.operation.clears_replies for it in self.calls):
            replies.clear_replies(session.db)
        return results

    def _session(self, db: Transaction) -> Session:
        if not all(it.operation.concurrent for it in self.calls):
            db.lock(locks.STORE)
        label = self.calls[0].operation.name.partition("_")[0] if len(self.calls) == 1 else "batch"
        return Session(db, self.vault, self.caller, label, self.memo)

    def _invoke(self, session: Session, index: int) -> Any:
        session.start_item(of_batch=index > 0)
        session.prepared = self.prepared[index]
        return self.calls[index].operation.signature.invoke(session, self.calls[index].arguments)
