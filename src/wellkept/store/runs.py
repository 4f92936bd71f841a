"""Runs, and what each one changed."""

from collections.abc import Sequence
from dataclasses import replace
from uuid import uuid4

from wellkept.model.names import is_id
from wellkept.model.nouns import UNSAVED, Run
from wellkept.model.paths import fold
from wellkept.model.results import Activity, Page, paged
from wellkept.model.roles import Actor
from wellkept.model.times import now
from wellkept.store import principals
from wellkept.store.db.database import Transaction, id_starts_with, starts_with
from wellkept.store.db.rows import row_reader
from wellkept.store.revisions import TOUCH_COLUMNS, RevisionFilter, read_touch

_SELECT = """SELECT r.id, r.uuid, p.name, l.name, r.space, r.label, r.namespace, r.untrusted, r.attached,
    r.started_at, r.ended_at, CASE WHEN r.brought THEN l.name END, r.claimed_author
FROM runs r JOIN principals p ON p.id = r.principal_id JOIN principals l ON l.id = r.launcher_id"""
_QUIET = 1000
_read_run = row_reader(Run, attached=lambda names: tuple(names.split()))


def add(
    db: Transaction,
    actor: Actor,
    space: str,
    *,
    label: str,
    key: str | None = None,
    namespace: str | None = None,
    untrusted: bool = False,
    attached: Sequence[str] = (),
    outer: Run | None = None,
) -> Run:
    """Start and return a run, which a transaction that only reads leaves unsaved.

    `attached` names further spaces that it sees, and `outer` is the run around it.
    """
    uuid, started = str(uuid4()), now()
    principal, launcher = actor.principal.name, actor.launcher.name
    run = Run(UNSAVED, uuid, principal, launcher, space, label, namespace, untrusted, tuple(attached), started, None)
    if not db.writable:
        return run
    principals.mark_independent(db, actor.launcher)
    id = db.insert(
        "runs",
        uuid=uuid,
        key=key,
        principal_id=actor.principal.id,
        launcher_id=actor.launcher.id,
        space=space,
        label=label,
        namespace=namespace,
        untrusted=untrusted,
        attached=" ".join(attached),
        started_at=started,
        outer_id=outer and outer.id,
    )
    return replace(run, id=id)


def with_id(db: Transaction, id: str) -> list[Run]:
    """Return the runs whose UUID is or starts with this."""
    return _select(db, id_starts_with("r.uuid", "id"), id=id) if is_id(id) else []


def with_key(db: Transaction, key: str) -> list[Run]:
    """Return the runs with this key. Each launcher has keys of its own."""
    return _select(db, "r.key = :key", key=key)


def is_within(db: Transaction, run: Run, outer: Run) -> bool:
    """Whether a run is `outer` itself, or was started within it at any depth."""
    id = run.id
    while id and id != outer.id:
        id = db.value("SELECT outer_id FROM runs WHERE id = :id", id=id)
    return id == outer.id


def namespaces(db: Transaction, space: str) -> dict[str, str]:
    """Return each namespace that runs in a space or below it have had, by the key of its folder."""
    within = f"(space = :space OR {starts_with('space', 'space')})"
    found = db.column(f"SELECT DISTINCT namespace FROM runs WHERE namespace IS NOT NULL AND {within}", space=space)
    return {fold(f"kv/{namespace}"): namespace for namespace in found}


def end(db: Transaction, run: Run) -> None:
    db.update("runs", run.id, ended_at=now())


def activity(
    db: Transaction, visible: RevisionFilter, *, limit: int, changes: int, only: Run | None, cursor: str | None
) -> Page[Activity]:
    """Return the newest runs that made or decided on a `visible` revision, each with its last `changes`.

    A push is left out unless it is the `only` one, since the runs that it brought have the same changes.
    """
    pushed = " OR v.push_run_id = {0}" if only else ""
    seen = visible.check + " AND (v.run_id = {0} OR v.review_run_id = {0}" + pushed + ")"
    this_run = "r.id = :only AND" if only else _of_quiet_spaces(db, visible.few)
    older = "r.id < :before AND" if cursor else ""
    sql = f"""{_SELECT} WHERE {this_run} {older}
    EXISTS (SELECT 1 FROM revisions v WHERE {seen.format("r.id")}) ORDER BY r.id DESC LIMIT :limit"""
    rows = db.all(sql, only=only and only.id, before=int(cursor or 0), limit=limit + 1, **visible.parameters)
    sql = f"""SELECT count(*) OVER (), {TOUCH_COLUMNS} FROM revisions v JOIN spaces s ON s.id = v.space_id
    WHERE {seen.format(":run")} ORDER BY v.id DESC LIMIT :limit"""
    found = []
    for run in map(_read_run, rows):
        touches = db.all(sql, run=run.id, limit=changes, **visible.parameters)
        summary = Activity(
            run=run.uuid,
            principal=run.principal,
            launcher=run.launcher,
            label=run.label,
            started_at=run.started_at,
            ended_at=run.ended_at,
            total=touches[0][0],
            changes=tuple(read_touch(row[1:]) for row in reversed(touches)),
            brought_by=run.brought_by,
            claimed_author=run.claimed_author,
        )
        found.append((run.id, summary))
    return paged(found, limit)


def _of_quiet_spaces(db: Transaction, spaces: list[int] | None) -> str:
    """Return SQL that narrows runs to those of some spaces, if these have so few revisions that it is quicker."""
    sql = f"SELECT run_id, review_run_id FROM revisions WHERE space_id IN :spaces LIMIT {_QUIET + 1}"
    if spaces is None or len(rows := db.all(sql, spaces=spaces)) > _QUIET:
        return ""
    return f"r.id IN ({', '.join({str(id) for row in rows for id in row if id}) or 'NULL'}) AND"


def _select(db: Transaction, condition: str, **parameters: object) -> list[Run]:
    return [_read_run(row) for row in db.all(f"{_SELECT} WHERE {condition}", **parameters)]
