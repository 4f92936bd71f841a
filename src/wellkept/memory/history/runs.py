"""Runs, the unit of activity and of undo, and the audit trail behind them."""

from collections.abc import Sequence

from wellkept.guards.screen import refuse_credentials
from wellkept.memory.access import visibility
from wellkept.memory.core import Cursor, Limit, Session, reads, writes
from wellkept.memory.core.identity import actor_for, agent_named, check_key, runs_named
from wellkept.memory.notes import addresses
from wellkept.model import names, paths
from wellkept.model.errors import Forbidden, Invalid, NotFound
from wellkept.model.nouns import Role, Run
from wellkept.model.results import Activity, Event, Page, Started
from wellkept.store import events, runs, tokens

CHANGES_SHOWN = 20


@writes("start_run", "agent label namespace attach untrusted", route="POST /runs", concurrent=True)
def start_run(
    session: Session,
    *,
    agent: str | None = None,
    label: str = "task",
    namespace: str | None = None,
    attach: Sequence[str] = (),
    untrusted: bool = False,
) -> Started:
    """Start a run. Inside another, it stays in that one's namespace, and is untrusted if that is.

    A person may start it as an `agent`; an agent that names another is `Forbidden`. `attach` adds spaces to the run's
    view, and the caller must be able to read them.
    """
    outer, actor = session.run, session.actor
    if attach and (actor.user_space or any(map(names.is_user, attach))):
        raise Invalid("a user's memory is seen with the application's knowledge alone. Attach no space with it.")
    if actor.token and actor.token.user_space:  # Its holder chooses no agent's name.
        agent = None
    if agent is not None and not actor.principal.is_agent:
        actor = actor_for(session.db, agent_named(session.db, agent), actor.launcher, actor.token)
    elif agent not in (None, actor.principal.name, actor.principal.uuid):
        raise Forbidden(f"{actor.principal.name} is an agent, and cannot launch another. Leave out the agent's name.")
    attached = [session.space(name) for name in attach]
    for space in attached:
        actor.require(Role.HEIR, space, "read")
    if namespace is not None:
        confined = session.in_namespace(paths.normalise_prefix(f"kv/{namespace}"))
        if not (namespace := confined.partition("/")[2]):
            raise Invalid("the namespace is empty. Give it a name, such as task-42.")
    refuse_credentials("run's label or namespace", f"{check_key(label)}\n{namespace or ''}")
    run = runs.add(
        session.db,
        actor,
        session.run_home,
        label=label,
        namespace=namespace or session.namespace,
        untrusted=untrusted or bool(outer and outer.untrusted),
        attached=[space.name for space in attached],
        outer=outer,
    )
    return Started(run=run.uuid)


@writes("end_run", route="POST /run/end", concurrent=True)
def end_run(session: Session) -> None:
    """Record that the caller's run is over, and revoke its tokens. Outside a run it does nothing."""
    if run := session.run:
        # This waits for the run's writes that are under way, and for `run_token`.
        for space in (run.space, *run.attached, *map(names.own_space, (run.launcher, run.principal))):
            session.lock(space)
        runs.end(session.db, run)
        tokens.remove_of_run(session.db, run)


@reads("activity", "run limit changes cursor", route="GET /runs")
def activity(
    session: Session,
    run: str | None = None,
    *,
    limit: Limit = 20,
    changes: Limit | None = None,
    cursor: Cursor | None = None,
) -> Page[Activity]:
    """List the runs that changed something in this space or below it, newest first, or one run.

    Each has its latest `changes`: by default 20 in a list, and all for one run.
    """
    visible, only = visibility.revisions_in(session), None if run is None else find_run(session, run)
    changes = changes or (2**31 - 1 if only else CHANGES_SHOWN)
    return runs.activity(session.db, visible, limit=limit, changes=changes, only=only, cursor=cursor)


@reads("audit", "path run principal action limit cursor", route="GET /audit")
def audit(
    session: Session,
    path: str | None = None,
    *,
    run: str | None = None,
    principal: str | None = None,
    action: str | None = None,
    limit: Limit = 1000,
    cursor: Cursor | None = None,
) -> Page[Event]:
    """List what happened in this space and below it, newest first, with no note text. For owners only."""
    home = session.home
    session.actor.require(Role.OWNER, home, "read the audit trail")
    note = path
    if path is not None and not (names.is_id(path) and len(path) == 36):
        note = addresses.find(session, path, Role.OWNER, "read the audit trail")[1].uuid
    only = None if run is None else find_run(session, run)
    owned = visibility.readable(session.actor, home.name, Role.OWNER)
    equal = {"note": note, "run": only and only.id, "action": action, "principal": principal}
    return events.newest(session.db, home.name, owned, limit, cursor, **equal)


def find_run(session: Session, id_or_key: str) -> Run:
    """Return the one run with this id or key, or raise `NotFound`. Of several, the caller's launcher's own wins."""
    found = runs_named(session.db, session.caller, check_key(id_or_key))
    found = [run for run in found if run.launcher == session.actor.launcher.name and len(found) > 1] or found
    if len(found) != 1:
        problem = "several runs match" if found else "there is no run"
        raise NotFound(f"{problem} {id_or_key}. Take its id from `wellkept activity`.")
    return found[0]
