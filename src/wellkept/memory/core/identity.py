"""Working out who is acting, and in which run, from what an edge knows about a request."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from wellkept.guards.screen import refuse_credentials
from wellkept.model import names
from wellkept.model.errors import Forbidden, Invalid, NotFound, Unauthenticated
from wellkept.model.nouns import UNSAVED, Principal, Run, Token
from wellkept.model.roles import Actor, Grants, intersect_grants
from wellkept.store import principals, runs
from wellkept.store.db.database import Transaction

MAX_KEY = 200


@dataclass(frozen=True, slots=True)
class Caller:
    """Who makes a request, and where. Only `user` and `token` are trusted; the rest is checked against them."""

    user: str
    acting_as: str | None = None
    agent: str | None = None
    """An agent that the user launches, made on first use."""
    run: str | None = None
    """A run's id, or a key of the caller's choosing: the first write under a new key starts a run."""
    space: str | None = None
    project: str | None = None
    """The space to use when neither `space` nor the run names one. The first write makes it."""
    project_review: bool = False
    token: Token | None = None
    """What a server let the user in with. Without one, they have the database itself."""
    beside: tuple[str, ...] = ()
    """More spaces to have in view with `project`, if the caller may read them."""
    end_user: str | None = None
    """The id of the application's user in whose memory to act. The space is then the application's."""

    @property
    def token_space(self) -> str | None:
        """The user's space that the caller's token is confined to, if it is a user's token."""
        return self.token.user_space if self.token else None


def identify(db: Transaction, caller: Caller, *, check_token: bool = False) -> tuple[Actor, Run | None]:
    """Return who is acting, with their grants, and their run or None. A write adds an agent that is new.

    With `check_token`, raise `Unauthenticated` if the token that let them in has ended since.
    """
    name, token = caller.acting_as or caller.user, caller.token if check_token else None
    if caller.token_space:  # Its holder is a stranger, who must not make or pose as agents.
        caller = replace(caller, agent=None)
    found = principals.with_grants(db, names.principal_name(name), token)
    if token and not found:
        raise Unauthenticated("the token has expired or been revoked. Run `wellkept login` for a new one.")
    user, grants = found or (principal_named(db, name), {})
    launched = user.is_agent and (caller.agent or not user.registered)
    principal, launcher = user, principal_named(db, caller.user) if launched else user
    if run := _run_of(db, caller, user, launcher):
        principal, launcher = (
            user if it == user.name else principal_named(db, it) for it in (run.principal, run.launcher)
        )
    if caller.agent and not principal.is_agent:
        principal = agent_named(db, caller.agent)
    actor = actor_for(db, principal, launcher, caller.token, {user: grants})
    return replace(actor, untrusted=bool(run and run.untrusted), run=run.uuid if run else caller.run), run


def actor_for(
    db: Transaction,
    principal: Principal,
    launcher: Principal,
    token: Token | None,
    known: Mapping[Principal, Grants] = {},
) -> Actor:
    """Return a principal with the grants in force when `launcher` starts it, within the token's limits."""

    def grants_of(holder: Principal) -> Grants:
        return known[holder] if holder in known else principals.grants_of(db, holder)

    grants = grants_of(principal if principal.registered else launcher)
    lent = grants_of(launcher) if principal.registered and principal != launcher else None
    if token:
        limits = dict.fromkeys(token.spaces, token.role)
        lent = lent and intersect_grants(lent, limits)
        grants = intersect_grants(grants, limits if lent is None else lent)  # Naming an agent must gain nothing.
    return Actor(principal, launcher, grants, token, launchers_grants=lent)


def principal_named(db: Transaction, name_or_id: str) -> Principal:
    """Return the person or agent of this name or id, or raise `NotFound`."""
    if found := principals.find(db, names.principal_name(name_or_id)):
        return found
    raise NotFound(f"nobody is called {name_or_id}. Add them with: wellkept member add {name_or_id} --role ROLE")


def agent_named(db: Transaction, name_or_id: str) -> Principal:
    """Return the agent of this name; a new one is saved only in a write. A person's name means `<name>-agent`."""
    name = names.principal_name(name_or_id)
    if found := principals.find(db, name):
        return found if found.is_agent else agent_named(db, f"{found.name[:56]}-agent")
    refuse_credentials("agent's name", name_or_id)
    if db.writable:
        return principals.add(db, name, is_agent=True, registered=False)
    return Principal(UNSAVED, "", name, is_agent=True, registered=False)


def check_key(key: str) -> str:
    """Return a run's id, key or label if it is short and printable, or raise `Invalid`."""
    if not 0 < len(key) <= MAX_KEY or not key.isprintable():
        raise Invalid(f"a run is named by its id, or by up to {MAX_KEY} printable characters.")
    return key


def is_for_user(caller: Caller) -> bool:
    """Whether the caller names an application's user: by id, by their space's name or with their token."""
    return named_user(caller) is not None


def stored_key(caller: Caller, key: str) -> str:
    """Return a run's key as it is stored. Each of an application's users has keys of their own."""
    return f"{user} {key}" if (user := named_user(caller)) else key


def runs_named(db: Transaction, caller: Caller, id_or_key: str) -> list[Run]:
    """Return the runs that have this key, or whose id is or starts with it."""
    return [*runs.with_key(db, stored_key(caller, id_or_key)), *runs.with_id(db, id_or_key)]


def named_user(caller: Caller) -> str | None:
    """Return the name of the space of the user whom the caller names, if any."""
    name = caller.token_space or caller.space or caller.project or ""
    if caller.end_user is not None:
        return names.user_space(names.fold(names.before_holder(name)), caller.end_user)
    return names.fold(name) if names.is_user(name) else None


def _run_of(db: Transaction, caller: Caller, user: Principal, launcher: Principal) -> Run | None:
    if caller.token and caller.token.run:
        return _within(db, runs.with_id(db, caller.token.run)[0], caller.run)
    if caller.run is None:
        return None
    for run in runs.with_key(db, stored_key(caller, check_key(caller.run))):
        if run.launcher == launcher.name:
            return run
    if not (found := runs.with_id(db, caller.run)) and not _is_short_id(caller.run):
        return None
    if len(found) != 1:
        raise NotFound(f"no single run has the id {caller.run}. See `wellkept activity`.")
    # The user of a local store could take anyone's place with --as, so may step into anyone's run.
    entitled = [found[0].launcher] if caller.token else [found[0].launcher, found[0].principal]
    if (caller.token or caller.acting_as) and user.name not in entitled:
        raise Forbidden(f"run {caller.run} is not {user.name}'s. Leave out --run to act on your own.")
    return found[0]


def _within(db: Transaction, own: Run, wanted: str | None) -> Run:
    """Return the run that a run's token acts in: its `own`, or the `wanted` one if that was started inside it."""
    if wanted is None or not ((found := runs.with_id(db, wanted)) or _is_short_id(wanted)):
        return own
    if len(found) != 1 or not runs.is_within(db, found[0], own):
        raise Forbidden(f"this token belongs to run {own.uuid[:8]}, and acts in no other. Leave out --run.")
    return found[0]


def _is_short_id(text: str) -> bool:
    """Whether this can only be meant as the start of a run's id. A whole UUID or a number may be a key."""
    return names.is_id(text) and len(text) < 36 and not text.replace("-", "").isdigit()
