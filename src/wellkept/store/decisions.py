"""What reviewers made of proposals, and whether the agents that made those have been told."""

from wellkept.model.decisions import Decision, Verdict
from wellkept.model.nouns import Principal, Revision
from wellkept.store.db.database import Transaction
from wellkept.store.db.rows import row_reader
from wellkept.store.revisions import RevisionFilter

_read_decision = row_reader(Decision)


def add(db: Transaction, proposal: Revision, verdict: Verdict) -> None:
    """Record a verdict as of the transaction's last event. An agent is to be told of any but a plain confirmation."""
    sql = """INSERT INTO decisions SELECT v.id, r.launcher_id, :verdict, :event,
    p.is_agent AND :notable FROM revisions v JOIN runs r ON r.id = v.run_id JOIN principals p ON p.id = v.author_id
    WHERE v.id = :id"""
    db.execute(sql, id=proposal.id, verdict=verdict, event=db.events[-1], notable=verdict != "confirmed")


def newest(db: Transaction, launcher: Principal, visible: RevisionFilter, limit: int) -> list[Decision]:
    """Return the last decisions on the `visible` proposals that were made in runs of a launcher."""
    condition = f"d.launcher_id = :person AND {visible.condition} ORDER BY d.event DESC"
    return _select(db, condition, limit, person=launcher.id, **visible.parameters)


def to_tell(
    db: Transaction, agent: Principal, launcher: Principal, spaces: list[str], run: int, after: int, limit: int
) -> list[Decision]:
    """Return, oldest first, the decisions that an agent has not been told of, and those on `run` after an event.

    They are on proposals that it made for this launcher to one of the `spaces`.
    """
    condition = """d.revision_id IN (
        SELECT revision_id FROM decisions WHERE launcher_id = :launcher AND untold UNION ALL
        SELECT revision_id FROM decisions WHERE launcher_id = :launcher AND event > :after AND verdict <> 'confirmed'
    ) AND v.author_id = :agent AND s.name IN :spaces AND (d.untold OR v.run_id = :run) ORDER BY d.event"""
    return _select(db, condition, limit, agent=agent.id, launcher=launcher.id, spaces=spaces, run=run, after=after)


def mark_told(db: Transaction, agent: Principal, launcher: Principal, numbers: list[int]) -> None:
    sql = """UPDATE decisions SET untold = FALSE WHERE launcher_id = :launcher AND revision_id IN (
    SELECT id FROM revisions WHERE id IN :numbers AND author_id = :agent)"""
    db.execute(sql, agent=agent.id, launcher=launcher.id, numbers=numbers)


def of(db: Transaction, proposal: Revision) -> Decision | None:
    return next(iter(_select(db, "d.revision_id = :id", 1, id=proposal.id)), None)


def _select(db: Transaction, condition: str, limit: int, **parameters: object) -> list[Decision]:
    sql = f"""SELECT v.id, d.verdict, w.name, v.reason, e.at,
        n.uuid, v.number, s.name, v.path, v.title, v.change, a.name
    FROM decisions d JOIN revisions v ON v.id = d.revision_id JOIN notes n ON n.id = v.note_id
    JOIN spaces s ON s.id = v.space_id JOIN principals a ON a.id = v.author_id
    JOIN events e ON e.seq = d.event JOIN principals w ON w.id = e.principal_id WHERE {condition} LIMIT :limit"""
    return [_read_decision(row) for row in db.all(sql, limit=limit, **parameters)]
