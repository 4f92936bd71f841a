"""The ordered record of what happened. It holds ids and names of spaces and principals, never a note's text."""

from wellkept.model.nouns import Principal, Run
from wellkept.model.results import Event
from wellkept.model.times import now
from wellkept.store.database import Transaction, moment


def add(
    db: Transaction,
    action: str,
    principal: Principal,
    run: Run | None,
    space: str,
    note: str | None,
    revision: int | None,
    detail: str,
) -> int:
    return db.insert(
        "events",
        returning="seq",
        at=now(),
        action=action,
        principal_id=principal.id,
        run_id=run and run.id,
        space=space,
        note=note,
        revision=revision,
        detail=detail,
    )


def any_since(db: Transaction, seq: int, spaces: list[str]) -> bool:
    """Whether anything has happened in these spaces, or to any space or member, which may change a view."""
    sql = "SELECT 1 FROM events WHERE seq > :seq AND (note IS NULL OR space IN :spaces) LIMIT 1"
    return db.one(sql, seq=seq, spaces=spaces) is not None


def deleted_spaces(db: Transaction) -> list[str]:
    """Names of spaces that are gone, and whose events remain."""
    return db.column("SELECT DISTINCT space FROM events WHERE action = 'space.delete'")


def newest(db: Transaction, spaces: list[str], *, note: str | None, run: Run | None, limit: int) -> list[Event]:
    rows = db.all(
        f"""SELECT e.seq, e.at, e.action, p.name, r.uuid, e.space, e.note, e.revision, e.detail
        FROM events e JOIN principals p ON p.id = e.principal_id LEFT JOIN runs r ON r.id = e.run_id
        WHERE e.space IN :spaces {"AND e.note = :note" if note else ""} {"AND e.run_id = :run" if run else ""}
        ORDER BY e.seq DESC LIMIT :limit""",
        spaces=spaces,
        note=note,
        run=run and run.id,
        limit=limit,
    )
    return [
        Event(
            seq=seq,
            at=moment(at),
            action=action,
            principal=principal,
            run=run_uuid,
            space=space,
            note=note_uuid,
            revision=revision,
            detail=detail,
        )
        for seq, at, action, principal, run_uuid, space, note_uuid, revision, detail in rows
    ]
