"""A read-only look at a SQLite store, by which a hook learns that it has nothing to say without loading the core.

It decides nothing about access and returns nothing that it reads: any doubt sends the hook down the usual path.
"""

import os
import sqlite3
import time

_BUSY_TIMEOUT = 0.2


def quiet_until(file: str, cursor: int, spaces: list[str], files: list[str], shown: list[str]) -> int | None:
    """Return the newest event's number if the hook has nothing to say, or None if it may have.

    It may if an event after `cursor` bears on the spaces, or a note whose id is not in `shown` covers one of the files.
    """
    escaped = file.replace(os.sep, "/").replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    try:
        db = sqlite3.connect(f"file:{escaped}?mode=ro", _BUSY_TIMEOUT, uri=True)
        try:
            newest: int = db.execute("SELECT coalesce(max(seq), 0) FROM events").fetchone()[0]
            # A cursor past the end means that the store has been replaced.
            changed = newest < cursor or _has_news(db, cursor, spaces)
            return None if changed or (files and _covers(db, spaces, files, set(shown))) else newest
        finally:
            db.close()
    except sqlite3.Error:
        return None


def _has_news(db: sqlite3.Connection, cursor: int, spaces: list[str]) -> bool:
    # An event about no note is about spaces or members, and may change the view itself.
    sql = f"SELECT 1 FROM events WHERE seq > ? AND (note IS NULL OR space IN ({_placeholders(spaces)})) LIMIT 1"
    return db.execute(sql, [cursor, *spaces]).fetchone() is not None


def _covers(db: sqlite3.Connection, spaces: list[str], files: list[str], shown: set[str]) -> bool:
    """Whether a current knowledge note that has not been shown has a ref that covers one of the files."""
    from wellkept.model.refs import covers

    within = f"r.space_id IN (SELECT id FROM spaces WHERE name IN ({_placeholders(spaces)}))"
    notes = f"""SELECT n.uuid FROM refs r JOIN notes n ON n.id = r.note_id
        WHERE {within} AND r.ref = ? AND n.section = 'knowledge' AND (n.expires IS NULL OR n.expires > ?)"""
    refs = db.execute(f"SELECT DISTINCT ref FROM refs r WHERE {within} AND ref >= 'file:' AND ref < 'file;'", spaces)
    names = tuple({name for file in files for name in file.split("/")})
    return any(
        note not in shown
        for (ref,) in refs.fetchall()
        if _may_cover(ref, names) and any(covers(ref, f"file:{file}") for file in files)
        for (note,) in db.execute(notes, [*spaces, ref, time.time_ns() // 1000])
    )


def _may_cover(ref: str, names: tuple[str, ...]) -> bool:
    """Whether each plain part of a ref starts with one of the names. It rules most out before a pattern is compiled."""
    from wellkept.model.globs import is_pattern

    return all(it.startswith(names) or it in ("", ".") or is_pattern(it) for it in ref.removeprefix("file:").split("/"))


def _placeholders(values: list[str]) -> str:
    return ", ".join("?" * len(values))
