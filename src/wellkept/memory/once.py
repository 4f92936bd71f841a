"""Idempotency: a request that is sent again with its key gets the first answer, and changes nothing."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from wellkept.memory import wire
from wellkept.memory.identity import Caller
from wellkept.memory.operation import Call
from wellkept.model.errors import Conflict
from wellkept.store import replies
from wellkept.store.database import Transaction
from wellkept.store.replies import Earlier


def once(db: Transaction, caller: Caller, calls: Sequence[Call], key: str, run: Callable[[], list[Any]]) -> list[Any]:
    assert caller.token is not None
    key = hashlib.sha256(key.encode()).hexdigest()[:32]  # A client chooses it, so it could hold anything.
    asked = [replace(caller, token=None), [(call.operation.name, call.arguments) for call in calls]]
    confidential = any(call.operation.confidential for call in calls)
    request = None if confidential else hashlib.sha256(msgspec.json.encode(asked)).hexdigest()
    signatures = [call.operation.signature for call in calls]
    if (earlier := replies.find(db, caller.token, key)) is None:
        results = run()
        reply = None if confidential else msgspec.json.encode(list(map(wire.reply, signatures, results)))
        replies.add(db, caller.token, key, Earlier(request, reply))
        return results
    if earlier.reply is None:
        raise Conflict("a request with this idempotency key was done already, and its answer is not kept.")
    if earlier.request != request:
        raise Conflict("this idempotency key was used for a different request. Use a new key.")
    return list(map(wire.result, signatures, msgspec.json.decode(earlier.reply, type=list[msgspec.Raw])))
