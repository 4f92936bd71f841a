"""Idempotency: a request that is sent again with its key gets the first answer, and changes nothing."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from wellkept.memory.core import wire
from wellkept.memory.core.identity import Caller
from wellkept.memory.core.operation import Call
from wellkept.model.errors import Conflict
from wellkept.store import idempotency
from wellkept.store.db.database import Database, Transaction
from wellkept.store.idempotency import StoredReply


class KeyUsed(Conflict):
    """An idempotency key that cannot be used again. Unlike other conflicts, it is not about a note's revision."""


def once(db: Transaction, caller: Caller, calls: Sequence[Call], key: str, run: Callable[[], list[Any]]) -> list[Any]:
    """Return what `run` returns, or the stored reply to this key. Raise `KeyUsed` if none is kept or it differs."""
    assert caller.token is not None
    key = _digest(key)
    asked = [replace(caller, token=None), [(call.operation.name, call.arguments) for call in calls]]
    confidential = any(call.operation.confidential for call in calls)
    request = hashlib.sha256(msgspec.json.encode(asked)).hexdigest()
    signatures = [call.operation.signature for call in calls]
    if (earlier := idempotency.find(db, caller.token, key)) is None:
        results = run()
        if confidential or db.needs_scrub:  # A batch can write the very text that it then erases.
            kept = StoredReply(None, None)
        else:
            kept = StoredReply(request, msgspec.json.encode(list(map(wire.reply, signatures, results))))
        idempotency.add(db, caller.token, key, kept)
        return results
    if earlier.reply is None:
        raise KeyUsed("a request with this idempotency key was done, and its answer is not kept. Look for its effect.")
    if earlier.request != request:
        raise KeyUsed("this idempotency key was used for a different request. Use a new key.")
    return list(map(wire.result, signatures, msgspec.json.decode(earlier.reply, type=list[msgspec.Raw])))


def was_used(database: Database, caller: Caller, key: str) -> bool:
    """Whether a request with this key has been done for the caller's token."""
    assert caller.token is not None
    with database.transaction() as db:
        return idempotency.find(db, caller.token, _digest(key)) is not None


def _digest(key: str) -> str:
    """Return what is stored for a key. A client chooses the key, so it could hold anything."""
    return hashlib.sha256(key.encode()).hexdigest()[:32]
