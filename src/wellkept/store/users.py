"""An application's users, and taking every trace of one out of what outlives their space."""

import re

from wellkept.model import names
from wellkept.model.administration import User
from wellkept.model.nouns import Space
from wellkept.model.results import Page, paged
from wellkept.model.times import now
from wellkept.store.db.database import Transaction
from wellkept.store.db.rows import row_reader

_COUNT = (
    "(SELECT CAST(coalesce(sum(notes), 0) AS BIGINT) FROM folders WHERE space_id = u.space_id AND parent = '' AND {})"
)
_SELECT = f"""SELECT u.space_id, u.external_id, (SELECT name FROM spaces WHERE id = u.space_id),
    {_COUNT.format("name <> 'chat'")}, {_COUNT.format("name = 'chat'")}, u.created_at FROM users u"""
_UNNAMED = {"key": None, "label": "forgotten", "namespace": None}
_TELLING = 5
"""A shorter id in the name of a run that never touched the user is likely to be there by chance."""
_OWN_LABELS = ("undo", "import", "capture", "context")
"""Wellkept reads these labels, so a user who is called so must not take them away."""
_read_user = row_reader(User)


def add(db: Transaction, space: Space, application: Space, id: str) -> None:
    db.add("users", space_id=space.id, application_id=application.id, external_id=id, created_at=now())


def find(db: Transaction, space: Space) -> User | None:
    """Return the user whose space this is."""
    row = db.one(f"{_SELECT} WHERE u.space_id = :space", space=space.id)
    return _read_user(row[1:]) if row else None


def page(db: Transaction, application: Space, search: str, limit: int, cursor: str | None) -> Page[User]:
    """Return a page of the users whose id holds `search`, in any case of its ASCII letters, the newest first."""
    holds = "AND replace(lower(external_id), :search, '') <> lower(external_id)" if search else ""
    sql = f"""{_SELECT} WHERE application_id = :application AND u.space_id < :before {holds}
    ORDER BY u.space_id DESC LIMIT :limit"""
    before, search = int(cursor or 2**62), search.encode().lower().decode()
    rows = db.all(sql, application=application.id, search=search, before=before, limit=limit + 1)
    return paged(((id, _read_user(row)) for id, *row in rows), limit)


def count(db: Transaction, application: Space) -> int:
    return db.number("SELECT count(*) FROM users WHERE application_id = :id", id=application.id)


def remove_traces(db: Transaction, space: Space, id: str) -> None:
    """End a user's tokens, and take their id and their space's name out of runs and events. Call it before it goes.

    Their own runs lose their names. Another of the application's, or one that touched them, loses any with their id.
    """
    nobody, named = names.forgotten(space.name), re.compile(rf"(?<![^\W_]){re.escape(id)}(?![^\W_])")
    sql = """SELECT id, key, label, namespace FROM runs WHERE space <> :name AND id IN (
        SELECT run_id FROM events WHERE space = :name
        UNION SELECT run_id FROM revisions WHERE space_id = :space AND push_run_id IS NOT NULL
        UNION SELECT x.run_id FROM notes n JOIN exposures x ON x.note_id = n.id WHERE n.space_id = :space
        UNION SELECT id FROM runs WHERE space = :application
            AND (replace(label, :id, '') <> label OR replace(key, :id, '') <> key)
    )"""
    application = names.before_holder(space.name) if len(id) >= _TELLING else ""
    for run, *values in db.all(sql, name=space.name, space=space.id, application=application, id=id):
        for column, value in zip(_UNNAMED, values, strict=True):
            if named.search(value or "") and value not in _OWN_LABELS:
                db.update("runs", run, **{column: _UNNAMED[column]})
                db.execute("UPDATE tokens SET name = '' WHERE run_id = :run", run=run)
    db.execute("DELETE FROM tokens WHERE expires IS NOT NULL AND spaces = :name", name=space.name)
    db.execute("DELETE FROM tokens WHERE run_id IN (SELECT id FROM runs WHERE space = :name)", name=space.name)
    sql = "UPDATE runs SET space = :nobody, key = :key, label = :label, namespace = :namespace WHERE space = :name"
    db.execute(sql, name=space.name, nobody=nobody, **_UNNAMED)
    db.execute("UPDATE events SET space = :nobody WHERE space = :name", name=space.name, nobody=nobody)
