"""How writers run side by side on PostgreSQL, and their events are still numbered in commit order.

A writer has an advisory lock for each of its top-level spaces, and shares the store's. An event takes a number when it
is added. At the commit, under one more lock, a writer that another has overtaken gives its events new numbers.
"""

import zlib
from collections.abc import Collection

from wellkept.store.db.locks import MOMENT, STORE

_SCHEMA = "hashtext('wellkept ' || current_schema())"
_MAX_LOCKS = 32
"""With more, a writer takes the store's. The server has room for 64 for each connection, unless it is set otherwise."""

_RENUMBER = """DO $$ DECLARE own BIGINT[] = '{{{numbers}}}'; newest BIGINT; BEGIN
    SELECT at INTO newest FROM events WHERE seq > own[1] AND seq <> ALL('{{{numbers}}}') ORDER BY seq DESC LIMIT 1;
    IF FOUND THEN
        WITH moved AS (
            SELECT seq AS was, nextval(pg_get_serial_sequence('events', 'seq')) AS becomes, revision, note_id FROM (
                SELECT seq, revision, (SELECT id FROM notes WHERE uuid = note) AS note_id FROM events
                WHERE seq = ANY(own) ORDER BY seq
            ) added
        ), e AS (UPDATE events SET seq = becomes, at = greatest(at, newest) FROM moved WHERE seq = was
        ), n AS (UPDATE notes SET touched = becomes FROM moved WHERE id = note_id AND touched = was
        ), d AS (UPDATE decisions SET event = becomes FROM moved WHERE event = was
        ) UPDATE revisions v SET published = becomes FROM moved m
        WHERE v.note_id = m.note_id AND number = m.revision AND published = was;
    END IF;
END $$"""
"""It names every column that holds an event's number and is written without the store's lock."""

WAITED_FOR = f"""SELECT 1 FROM pg_locks WHERE NOT granted AND waitstart < clock_timestamp() - interval '{2 * MOMENT}s'
AND pg_backend_pid() = ANY(pg_blocking_pids(pid)) LIMIT 1"""
"""Background work never waits so long at a time, and so does not count."""


def is_whole_store(locks: Collection[str]) -> bool:
    return STORE in locks or len(locks) > _MAX_LOCKS


def take(locks: Collection[str]) -> str:
    """Return the statement that takes these locks. The store's comes last, so that nobody shares it while waiting."""
    if is_whole_store(locks):
        return f"SELECT pg_advisory_xact_lock({_SCHEMA})"
    keys = sorted({zlib.crc32(name.encode()) >> 1 for name in locks})
    return f"SELECT {''.join(f'{_lock(key)}, ' for key in keys)}pg_advisory_xact_lock_shared({_SCHEMA})"


def commit_in_order(events: list[int]) -> str:
    """Return the statements that commit some events. They go as one message, so the lock never waits for a client."""
    return f"SELECT {_lock(-1)}; {_RENUMBER.format(numbers=','.join(map(str, events)))}; COMMIT"


def _lock(key: int) -> str:
    return f"pg_advisory_xact_lock({_SCHEMA}, {key})"
