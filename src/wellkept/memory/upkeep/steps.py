"""A step of upkeep on the spaces that are due, which waits for no writer and holds none up for long."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from wellkept.model import names
from wellkept.model.nouns import Space
from wellkept.store import spaces
from wellkept.store.db import locks
from wellkept.store.db.database import Collision, Database, Transaction

T = TypeVar("T")


def settle_each(
    database: Database, due: list[str], settle: Callable[[Transaction, Space], T], seconds: float
) -> list[T]:
    """Call `settle` on the spaces named `due`, starting on no further one after `seconds`. Return what it returned.

    The spaces under one top-level space share a transaction. If another writer is in the way, they stay due.
    """
    until, results = time.monotonic() + seconds, []
    for top in dict.fromkeys(map(names.top_level, due)):
        with (
            suppress(locks.Busy, Collision),
            locks.waiting_at_most(0),
            database.transaction(write=True, locks=[top], background=True) as db,
        ):
            for space in spaces.named(db, [it for it in due if names.top_level(it) == top]):
                results.append(settle(db, space))
                if time.monotonic() > until:
                    break
        if time.monotonic() > until:
            break
    return results
