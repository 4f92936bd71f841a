"""A read-only look at a SQLite store, by which a hook learns that it has nothing to say without loading the core.

It decides nothing about access and returns nothing that it reads: any doubt sends the hook down the usual path.
"""

import os
import sqlite3
import time

_BUSY_TIMEOUT = 0.2


def quiet_until(
    file: str, cursor: int, spaces: list[str], files: list[str], shown: list[str], command: str, reminded: list[str]
) -> int | None:
    """Return the newest event's number if the hook has nothing to say, or None if it may have.

    It may if an event after `cursor` bears on the spaces, a note not in `shown` covers a file, or one not in
    `reminded` covers the command.
    """
    escaped = file.replace(os.sep, "/").replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    try:
        db = sqlite3.connect(f"file:{escaped}?mode=ro", _BUSY_TIMEOUT, uri=True)
        try:
            newest: int = db.execute("SELECT coalesce(max(seq), 0) FROM events").fetchone()[0]
            # A cursor past the end means that the store has been replaced.
            if newest < cursor or _has_news(db, cursor, spaces):
                return None
            covering = (_file_refs(db, spaces, files), shown), (_command_refs(db, spaces, command), reminded)
            due = (_notes_with(db, spaces, ref).difference(seen) for refs, seen in covering for ref in refs)
            return None if any(due) else newest
        finally:
            db.close()
    except sqlite3.Error:
        return None


def _has_news(db: sqlite3.Connection, cursor: int, spaces: list[str]) -> bool:
    # An event about no note is about spaces or members, and may change the view itself.
    sql = f"SELECT 1 FROM events WHERE seq > ? AND (note IS NULL OR space IN ({_placeholders(spaces)})) LIMIT 1"
    return db.execute(sql, [cursor, *spaces]).fetchone() is not None


def _file_refs(db: sqlite3.Connection, spaces: list[str], files: list[str]) -> list[str]:
    """Return the refs in the spaces that cover one of the files, or whose own file was renamed to one."""
    if not (files and (refs := _refs(db, spaces, "file"))):
        return []
    from wellkept.model.refs import covers

    names = tuple({name for file in files for name in file.split("/")})
    sql = "SELECT ref, found FROM fingerprints WHERE found IS NOT NULL AND found LIKE 'gone %'"
    patterns = [*((it, it) for it in refs), *((ref, found.partition(" ")[2]) for ref, found in db.execute(sql))]
    return [ref for ref, it in patterns if _may_cover(it, names) and any(covers(it, f"file:{file}") for file in files)]


def _command_refs(db: sqlite3.Connection, spaces: list[str], command: str) -> list[str]:
    """Return the refs in the spaces that cover a command line."""
    if not (command and (refs := _refs(db, spaces, "command"))):
        return []
    from wellkept.model.refs import covers

    return [ref for ref in refs if covers(ref, f"command:{command}")]


def _refs(db: sqlite3.Connection, spaces: list[str], kind: str) -> list[str]:
    sql = f"SELECT DISTINCT ref FROM refs r WHERE {_within(spaces)} AND ref >= ? AND ref < ?"
    return [ref for (ref,) in db.execute(sql, [*spaces, f"{kind}:", f"{kind};"])]


def _notes_with(db: sqlite3.Connection, spaces: list[str], ref: str) -> set[str]:
    """Return the ids of the current knowledge notes that have a ref."""
    sql = f"""SELECT n.uuid FROM refs r JOIN notes n ON n.id = r.note_id
        WHERE {_within(spaces)} AND r.ref = ? AND n.section = 'knowledge' AND (n.expires IS NULL OR n.expires > ?)"""
    return {note for (note,) in db.execute(sql, [*spaces, ref, time.time_ns() // 1000])}


def _within(spaces: list[str]) -> str:
    return f"r.space_id IN (SELECT id FROM spaces WHERE name IN ({_placeholders(spaces)}))"


def _may_cover(ref: str, names: tuple[str, ...]) -> bool:
    """Whether each plain part of a ref starts with one of the names. It rules most out before a pattern is compiled."""
    parts = ref.removeprefix("file:").replace("\\", "/").split("/")
    return all(it.startswith(names) or it in ("", ".") or "*" in it or "?" in it or "[" in it for it in parts)


def _placeholders(values: list[str]) -> str:
    return ", ".join("?" * len(values))
