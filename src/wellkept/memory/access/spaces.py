"""Making, describing, setting and deleting spaces."""

from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from typing import Annotated

from msgspec import Meta

from wellkept.guards.rules import check_pattern
from wellkept.guards.screen import refuse_credentials, screen_name
from wellkept.memory.access import visibility
from wellkept.memory.access.lapsing import end_lapsed
from wellkept.memory.access.users import forget
from wellkept.memory.core import Limit, Number, Session, reads, writes
from wellkept.model import names
from wellkept.model.administration import SpaceInfo
from wellkept.model.errors import Changed, Conflict, Invalid
from wellkept.model.etags import ETags, etag, require_match
from wellkept.model.nouns import UNSAVED, Role, Space
from wellkept.model.policy import PRESETS, Policy, Setting, SpaceKind, with_settings
from wellkept.store import folders, former_names, retention, revisions, spaces, usage
from wellkept.text.counts import counted

Words = Annotated[str, Meta(max_length=2 * names.MAX_SPACE_NAME)]
"""A space's name, or a part of one."""
_DESCRIBED_AT_ONCE = 1000
_LATER_SETTINGS = ("conversation_days", "message_days")


@writes("create_space", "name kind exist_ok", route="POST /spaces", concurrent=True)
def create_space(session: Session, name: str, *, kind: SpaceKind | None = None, exist_ok: bool = False) -> SpaceInfo:
    """Make a space, a project unless `kind` says otherwise. `@NAME` is a person's or an agent's own."""
    screen_name("space's name", name)
    name = names.space_name(name)
    if kind == "user" or names.is_user(name):
        raise Invalid("a user's space is made by the first write for them. Name the user there instead.")
    if names.holder_of(name):
        space = session.space(name)
        if kind not in (None, space.kind):
            raise Invalid(f"{space.name} is someone's own space, so its kind is {space.kind}. Leave out the kind.")
    elif kind in ("personal", "agent"):
        raise Invalid(f"a space of the kind {kind} is named after its holder, as in @dana or acme/@bot.")
    else:
        kind = kind or "project"
        given, name = name, session.follow(name)
        space = next(iter(session.existing([name])), Space(UNSAVED, name, kind, PRESETS[kind]))
        if space.id and name != given and not exist_ok:
            raise Conflict(f"{given} has moved to {name}, and that name still leads there. Choose another name.")
    if space.id and exist_ok:
        return describe(session, space)
    session.actor.require(Role.OWNER, space, "make a space")
    if space.id:
        raise Conflict(f"{space.name} already exists. Change it with `wellkept space set`, or choose another name.")
    return describe(session, session.save(space))


@reads("list_spaces", "under search kind limit after", route="GET /spaces")
def list_spaces(
    session: Session,
    *,
    under: str = names.ROOT,
    search: Words = "",
    kind: SpaceKind | None = None,
    limit: Limit | None = None,
    after: Words = "",
) -> list[SpaceInfo]:
    """List the spaces that you can read, in order of name: all of them, unless you give a `limit`.

    `under` keeps one space and those below it, and `search` those whose name holds that text. For the next page, give
    the last name of this one as `after`. A page that is shorter than its limit is the last.
    """
    # Only a holder's name needs looking up. Any other may be a parent that has yet to be made.
    top = session.space(under).name if "@" in under else session.follow(names.space_name(under))
    chosen = visibility.listed(session, top)
    found = spaces.names_of(session.db, chosen, search=names.fold(search), kind=kind, after=after, limit=limit)
    pages = (found[start : start + _DESCRIBED_AT_ONCE] for start in range(0, len(found), _DESCRIBED_AT_ONCE))
    return [info for page in pages for info in _describe_all(session, visibility.load(session, page))]


@reads("check_space")
def check_space(session: Session) -> str:
    """Return this space's full name. Raise `NotFound` unless it exists or a first write would make it."""
    return session.home.name


@reads("info", route="GET /space")
def info(session: Session) -> SpaceInfo:
    """Describe this space: its policy, your role, its counts, and whether memory is on for you."""
    return describe(session, session.home)


@writes("configure", "settings if_match", route="PATCH /space", concurrent=True)
def configure(session: Session, settings: Mapping[str, Setting], *, if_match: ETags | None = None) -> SpaceInfo:
    """Change this space's policy, as in `{"review": True, "max_size": "16KB"}`. For owners only.

    `if_match` is the `etag` that `info` gave.
    """
    session.actor.require(Role.OWNER, session.home, "change the policy")
    session.lock(session.home.name)
    require_match(if_match, _etag(session.home.policy), "the policy has changed since you looked")
    old, new = session.home.policy, with_settings(session.home.policy, settings)
    differing = [field.name for field in fields(Policy) if getattr(old, field.name) != getattr(new, field.name)]
    if session.home.name == names.ROOT and set(differing) - {"memory", *_LATER_SETTINGS}:
        raise Invalid(
            f"{names.ROOT} stands for the whole store, and has only memory, conversation_days and message_days."
        )
    if new.public and session.home.kind in ("personal", "agent", "conversation", "user"):
        raise Invalid(f"a space of the kind {session.home.kind} cannot be published. Move the notes to a shared one.")
    refuse_credentials("rule", "\n".join([*new.keywords, *new.patterns]))
    for pattern in new.patterns:
        check_pattern(pattern)
    space = session.save(session.home)
    if differing:
        spaces.set_policy(session.db, space, new)
        if "conversation_days" in differing:
            usage.make_due(session.db, space)
        if "message_days" in differing:
            session.lock(names.ROOT)  # Two spaces must not both be the store's first to ask.
            retention.start(session.db, space)
        # Guard rules quote the very words that must stay out of the store's records.
        said = [key if key in ("keywords", "patterns") else f"{key}={getattr(new, key)}" for key in differing]
        session.record("space.set", space, detail=" ".join(said))
        session.reload()
    return describe(session, session.home)


@writes("delete_space", "if_notes", route="DELETE /space", erases=True)
def delete_space(session: Session, *, if_notes: Number | None = None) -> SpaceInfo:
    """Delete this space for good, with its notes, their history, and its agents', conversations' and users' own.

    Any other space below it must be deleted first. `if_notes` is how many live notes you saw it hold.
    """
    space = session.home
    session.actor.require(Role.OWNER, space, "delete the space")
    if space.name == names.ROOT or not space.id:
        raise Invalid(f"{space.name} is not a space that can be deleted. See `wellkept space list`.")
    if kept := spaces.in_the_way(session.db, space.name, 5):
        raise Conflict(f"{space.name} still has {', '.join(kept)} below it. Delete those first.")
    described = describe(session, space)
    if if_notes not in (None, described.notes):
        held = counted(described.notes, "note")
        raise Changed(f"nothing was deleted, because {space.name} now holds {held}. Look again, and then decide.")
    for name in former_names.of(session.db, space):  # A memory folder that knows it by one must not put it back.
        session.record("space.delete", replace(space, name=name))
    for each in [*session.below(space), space]:
        if each.kind == "user":
            forget(session, each.name)
        else:
            spaces.remove(session.db, each)
            session.record("space.delete", each)
    end_lapsed(session.db, session.actor.principal)  # Roles went with the space.
    session.db.needs_scrub = True
    return described


def describe(session: Session, space: Space) -> SpaceInfo:
    session.actor.require(Role.HEIR, space, "read")
    return _describe_all(session, [space])[0]


def _etag(policy: Policy) -> str:
    """Return a policy's ETag. A later setting counts only once it is set, so that ETags outlast an upgrade."""
    return etag({key: it for key, it in asdict(policy).items() if it is not None or key not in _LATER_SETTINGS})


def _describe_all(session: Session, found: list[Space]) -> list[SpaceInfo]:
    counts = folders.notes_by_space(session.db, [it.id for it in found])
    waiting = revisions.count_pending(session.db, visibility.revisions_in(session, found))
    etags = {policy: _etag(policy) for policy in {it.policy for it in found}}

    def one(space: Space) -> SpaceInfo:
        memory, set_in = visibility.memory_setting(session, space)
        pending, oldest = waiting.get(space.id, (0, None))
        return SpaceInfo(
            name=space.name,
            kind=space.kind,
            parent=next((parent.name for parent in session.existing(names.lineage(space.name)[1:-1])), None),
            role=str(max(session.actor.role(space), Role.READER)),
            notes=counts.get(space.id, 0),
            pending=pending,
            oldest_pending=oldest,
            memory=memory,
            memory_set_in=set_in,
            policy=space.policy,
            etag=etags[space.policy],
        )

    return [one(space) for space in found]
