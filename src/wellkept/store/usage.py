"""When the space of a run's own conversation was last used, and when to look again whether it can be pruned."""

from datetime import datetime, timedelta

from wellkept.model.names import ROOT
from wellkept.model.nouns import Run, Space
from wellkept.model.times import now
from wellkept.store.db.database import Transaction, moment, starts_with


def due(db: Transaction, limit: int) -> list[str]:
    """Return the names of the spaces that it is time to look at, the longest due first."""
    sql = "SELECT name FROM spaces WHERE run_id IS NOT NULL AND due_at <= :now ORDER BY due_at LIMIT :limit"
    return db.column(sql, now=now(), limit=limit)


def look_again(db: Transaction, space: Space, used_at: datetime, due_at: datetime) -> None:
    db.update("spaces", space.id, used_at=used_at, due_at=due_at)


def make_due(db: Transaction, top: Space) -> None:
    """Have every conversation below a space looked at again, as after a change to how long they last."""
    below = "TRUE" if top.name == ROOT else starts_with("name", "top")
    db.execute(f"UPDATE spaces SET due_at = 0 WHERE run_id IS NOT NULL AND due_at > 0 AND {below}", top=top.name)


def mark_used(db: Transaction, run: Run) -> None:
    """Record that a run has been served something just now. It writes once an hour at most."""
    sql = "UPDATE spaces SET used_at = :now WHERE run_id = :run AND used_at < :lately"
    db.execute(sql, run=run.id, now=now(), lately=now() - timedelta(hours=1))


def last_use(db: Transaction, space: Space) -> datetime:
    """Return when a space last changed or was served to a run, or its own run last wrote or was served anything.

    For a space from before such times were kept, that is now.
    """
    sql = """SELECT used_at,
        (SELECT at FROM events WHERE space = :name ORDER BY seq DESC LIMIT 1),
        (SELECT max(created_at) FROM revisions WHERE run_id = spaces.run_id),
        (SELECT max(x.at + 0) FROM notes n JOIN exposures x ON x.note_id = n.id WHERE n.space_id = :id)
    FROM spaces WHERE id = :id"""
    (times,) = db.all(sql, id=space.id, name=space.name)
    return (times[0] is not None and moment(max(it or 0 for it in times))) or now()


def revisions_in(db: Transaction, space: Space, limit: int) -> int:
    """Count a space's revisions, up to a limit."""
    sql = "SELECT count(*) FROM (SELECT 1 FROM revisions WHERE space_id = :id LIMIT :limit) some_of_them"
    return db.number(sql, id=space.id, limit=limit)


def is_cared_for(db: Transaction, space: Space) -> bool:
    """Whether a space has a space below it, a pinned note or one that waits, or has ever been administered.

    That is any event about no note, such as a setting, a member, a token or a secret, but for those that come unasked.
    """
    sql = f"""SELECT EXISTS (SELECT 1 FROM spaces WHERE {starts_with("name", "name")})
    OR EXISTS (SELECT 1 FROM notes WHERE space_id = :id AND pinned AND live)
    OR EXISTS (SELECT 1 FROM revisions WHERE space_id = :id AND state IN ('pending', 'quarantined'))
    OR EXISTS (SELECT 1 FROM events WHERE space = :name AND note IS NULL
        AND action NOT IN ('space.create', 'space.delete', 'space.prune', 'undo', 'rebuild'))"""
    return bool(db.value(sql, id=space.id, name=space.name))
