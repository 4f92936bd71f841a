"""Runs, and what each one changed."""

from collections.abc import Sequence
from uuid import uuid4

from wellkept.model.names import is_id
from wellkept.model.nouns import Principal, Run
from wellkept.model.paths import fold
from wellkept.model.results import Activity, Page, Touch, paged
from wellkept.model.times import now
from wellkept.store.db.database import Row, Transaction, has_id, moment, starts_with
from wellkept.store.revisions import RevisionFilter

_SELECT = """SELECT r.id, r.uuid, p.name, l.name, r.space, r.label, r.namespace, r.untrusted, r.attached,
    r.started_at, r.ended_at
FROM runs r JOIN principals p ON p.id = r.principal_id JOIN principals l ON l.id = r.launcher_id"""


def add(
    db: Transaction,
    principal: Principal,
    launcher: Principal,
    space: str,
    *,
    label: str,
    key: str | None = None,
    namespace: str | None = None,
    untrusted: bool = False,
    attached: Sequence[str] = (),
    outer: Run | None = None,
) -> Run:
    uuid, started = str(uuid4()), now()
    id = db.insert(
        "runs",
        uuid=uuid,
        key=key,
        principal_id=principal.id,
        launcher_id=launcher.id,
        space=space,
        label=label,
        namespace=namespace,
        untrusted=untrusted,
        attached=" ".join(attached),
        started_at=started,
        outer_id=outer and outer.id,
    )
    return Run(
        id, uuid, principal.name, launcher.name, space, label, namespace, untrusted, tuple(attached), started, None
    )


def matching(db: Transaction, id_or_key: str) -> list[Run]:
    """Runs with this id or start of an id, or with this key: each launcher has keys of its own."""
    condition = f"r.key = :it OR {has_id('r.uuid', 'it')}" if is_id(id_or_key) else "r.key = :it"
    return [_run(row) for row in db.all(f"{_SELECT} WHERE {condition}", it=id_or_key)]


def is_within(db: Transaction, run: Run, outer: Run) -> bool:
    id = run.id
    while id and id != outer.id:
        id = db.value("SELECT outer_id FROM runs WHERE id = :id", id=id)
    return id == outer.id


def namespaces(db: Transaction, space: str) -> dict[str, str]:
    """By the key of its folder, each namespace that runs in a space or below it have had."""
    within = f"(space = :space OR {starts_with('space', 'space')})"
    found = db.column(f"SELECT DISTINCT namespace FROM runs WHERE namespace IS NOT NULL AND {within}", space=space)
    return {fold(f"kv/{namespace}"): namespace for namespace in found}


def end(db: Transaction, run: Run) -> None:
    db.update("runs", run.id, ended_at=now())


def activity(
    db: Transaction, visible: RevisionFilter, *, limit: int, changes: int, only: Run | None, cursor: str | None
) -> Page[Activity]:
    """Return the newest runs that made or decided on a `visible` revision, each with its last `changes`."""
    # With `+ 0` the planner goes by the run, and does not walk the spaces.
    seen = visible.condition.replace("space_id IN", "space_id + 0 IN")
    seen += " AND (v.run_id = {0} OR v.review_run_id = {0})"
    rows = db.all(
        f"""{_SELECT} WHERE {"r.id = :only AND" if only else ""} {"r.id < :before AND" if cursor else ""}
        EXISTS (SELECT 1 FROM revisions v WHERE {seen.format("r.id")}) ORDER BY r.id DESC LIMIT :limit""",
        only=only and only.id,
        before=int(cursor or 0),
        limit=limit + 1,
        **visible.parameters,
    )
    found = []
    for run in map(_run, rows):
        touches = db.all(
            f"""SELECT count(*) OVER (), s.name, v.path, v.number, v.state, v.change
            FROM revisions v JOIN spaces s ON s.id = v.space_id WHERE {seen.format(":run")}
            ORDER BY v.id DESC LIMIT :limit""",
            run=run.id,
            limit=changes,
            **visible.parameters,
        )
        found.append(
            Activity(
                run=run.uuid,
                principal=run.principal,
                launcher=run.launcher,
                label=run.label,
                started_at=run.started_at,
                ended_at=run.ended_at,
                total=touches[0][0],
                changes=tuple(
                    Touch(space=space, path=path, revision=number, state=state, change=change)
                    for _, space, path, number, state, change in reversed(touches)
                ),
            )
        )
    return paged(zip((row[0] for row in rows), found, strict=True), limit)


def _run(row: Row) -> Run:
    id, uuid, principal, launcher, space, label, namespace, untrusted, attached, started, ended = row
    return Run(
        id,
        uuid,
        principal,
        launcher,
        space,
        label,
        namespace,
        bool(untrusted),
        tuple(attached.split()),
        moment(started),
        moment(ended),
    )
