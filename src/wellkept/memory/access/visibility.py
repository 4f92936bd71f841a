"""What a caller can see. Every read takes its spaces, notes and revisions from here, before any limit applies.

A space is *open* to a caller who has a role there while memory is on. Their *view* is the open spaces whose live
notes they get. Their *subtree* is the open spaces whose queues and history they get.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from wellkept.memory.access.conditions import Conditions
from wellkept.memory.core import Session
from wellkept.model import names, paths
from wellkept.model.errors import Forbidden, Invalid, MemoryOff, NotFound
from wellkept.model.nouns import NoteRecord, Revision, Role, Space
from wellkept.model.policy import ONE_PERSON
from wellkept.model.roles import Actor
from wellkept.store import former_names, revisions, spaces
from wellkept.store.db.database import Transaction
from wellkept.store.events import Subtree
from wellkept.store.listing import Selection
from wellkept.store.revisions import RevisionFilter
from wellkept.store.spaces import SpaceFilter

_OWN_PROPOSAL = """NOT v.untrusted AND :author IN (v.author_id, :launcher)
    AND (SELECT launcher_id FROM runs WHERE id = v.run_id) = :launcher"""


class MemorySetting(NamedTuple):
    on: bool = True
    set_in: str | None = None


def memory_setting(session: Session, space: Space) -> MemorySetting:
    """Return whether memory is on in a space, and where that is set: the caller's own spaces count before it."""
    personal, found = _personal_space(session), session.existing(_deciding(session, space.name))
    # A person can always opt out, but cannot reopen a space that its owner switched off.
    reopening = [it for it in found if it.policy.memory and it.name in personal and it.name != space.name]
    return _nearest_setting([it for it in found if it not in reopening])


def load(session: Session, wanted: list[str]) -> list[Space]:
    """Return the named spaces that exist. The same query loads all that `memory_setting` needs for them."""
    session.existing(list({each for name in wanted for each in _deciding(session, name)}))
    return session.existing(wanted)


def is_open(session: Session, space: Space, role: Role = Role.HEIR) -> bool:
    """Whether the caller has at least this role in a space, and memory is on there."""
    return session.actor.role(space) >= role and memory_setting(session, space).on


def require_open(session: Session, role: Role, space: Space, doing: str) -> None:
    """Raise `Forbidden` or `MemoryOff` unless the space `is_open`. The message says "may not <doing>"."""
    session.actor.require(role, space, doing)
    on, where = memory_setting(session, space)
    if not on:
        raise MemoryOff(
            f"memory is switched off in {where}, so nothing is read or kept. Nothing was deleted. "
            f"Its owner can switch it on: wellkept space set {where} memory=on"
        )


def inherited_by(session: Session, space: Space) -> list[Space]:
    """Return the open spaces above one whose notes it inherits, nearest first."""
    return [
        it for it in session.existing(names.lineage(space.name)[1:-1]) if it.policy.inherit and is_open(session, it)
    ]


def view(session: Session) -> list[Space]:
    """Return the open spaces whose notes the caller gets: home, inherited, their own, the run's. Home must be open."""
    home = session.home
    require_open(session, Role.HEIR, home, "read")
    others = [it for it in session.existing(beside(session)) if is_open(session, it)]
    return list(dict.fromkeys([*session.existing([home.name]), *inherited_by(session, home), *others]))


def in_view_as(session: Session, name: str) -> Space | None:
    """Return the space in view that has this name or had it before a move, or None. `@me` is the caller's own."""
    in_view = {it.name: it for it in view(session)}
    if name == names.ME:
        return next((it for it in in_view.values() if it.kind in ONE_PERSON), None)
    with suppress(Invalid, Forbidden):
        return in_view.get(name) or (in_view.get(session.follow(name)) if name == names.space_name(name) else None)
    return None


def beside(session: Session) -> list[str]:
    """Return the names of the spaces that are in the view, besides home and those above, if they exist and are open."""
    home, run = session.home, session.run
    if session.actor.user_space:
        return []
    found = [*_agent_spaces(session, home.name), *_personal_space(session), *(run.attached if run else ())]
    for name in session.caller.beside:
        with suppress(Forbidden):
            found += [session.follow(name)] if home.name == session.follow(session.caller.project or "") else []
    return [*found, session.conversation.name] if session.conversation else found


def subtree(session: Session, also: Iterable[Space] = ()) -> Subtree:
    """Select the spaces whose queues and history the caller gets: home, those below it, their own, and `also` these.

    However many are below, it loads none of them. Users' spaces are there for reviewers and owners only.
    """
    actor, home = session.actor, session.home
    require_open(session, Role.READER, home, "read history")
    own = [it for it in view(session) if names.holder_of(it.name) and sees_history(session, it)]
    named = list(dict.fromkeys([home, *own, *also]))
    few = {} if names.is_own(home.name) else spaces.few_below(session.db, home.name)
    sql = Conditions(actor, home.name)

    def having(role: Role, *, open: bool = False) -> str:
        among = f"z.id IN {sql.bind([it.id for it in named if actor.role(it) >= role])}"
        if few == {}:
            return among
        below = f"{sql.below(home.name)} AND z.kind <> 'personal' AND {sql.has_role(max(role, Role.READER))}"
        below += f" AND (z.kind <> 'user' OR {sql.has_role(Role.REVIEWER)})"
        return f"({among} OR ({below}{f' AND {sql.memory_is_on()}' if open else ''}))"

    chosen, owned = SpaceFilter(having(Role.HEIR, open=True), sql.parameters), having(Role.OWNER)
    if few == {}:
        return Subtree(chosen, owned, revisions_in(session, named), [it.name for it in named])
    shown = f"v.published IS NOT NULL OR {having(Role.REVIEWER)} OR ({_OWN_PROPOSAL})"
    seen = f"(SELECT TRUE FROM spaces z WHERE z.id = v.space_id AND {having(Role.READER, open=True)} AND ({shown}))"
    parameters = sql.parameters | _authorship(actor)
    if few is None:
        return Subtree(chosen, owned, RevisionFilter(seen, parameters, None), None)
    few |= {it.id: it.name for it in named}
    visible = RevisionFilter(f"v.space_id IN :near AND {seen}", parameters | {"near": list(few)}, list(few))
    return Subtree(chosen, owned, visible, list(few.values()))


def past(session: Session) -> Space:
    """Return the space, saved or not, of the past conversations here of the caller's person. It is in no view."""
    person, project = session.actor.person, names.shared_part(session.home.name)
    if not person:
        raise Forbidden("only a person, or an agent that one launches, has past conversations.")
    if not project:
        raise Invalid("past conversations are kept for each project. Go to one, or name it with --space.")
    return session.space(names.past_space(person.name, project))


def open_past(session: Session) -> Space | None:
    """Return `past` if it has been saved, and both it and the caller's own space are open."""
    if not (session.actor.person and names.shared_part(session.home.name) and is_open(session, session.home)):
        return None
    return space if (space := past(session)).id and is_open(session, space, Role.READER) else None


def readable(actor: Actor, top: str = names.ROOT, role: Role = Role.READER) -> SpaceFilter:
    """Select the spaces at or below `top` where an actor has a role, whether or not memory is on there."""
    sql = Conditions(actor, top)
    return SpaceFilter(f"{sql.within_top()} AND {sql.has_role(role)}", sql.parameters, sql.ranges())


def listed(session: Session, top: str = names.ROOT) -> SpaceFilter:
    """Select the `readable` spaces but users', those that the caller only inherits from, and an agent's `@NAME`."""
    actor, sql = session.actor, Conditions(session.actor, top)
    above = {each for name in actor.grants for each in names.lineage(name)[1:-1]}
    others = session.existing([*above, names.own_space(actor.principal.name)])
    among = f"z.id IN {sql.bind([it.id for it in others if actor.role(it)])}"
    condition = f"{sql.within_top()} AND z.kind <> 'user' AND ({sql.has_role(Role.READER)} OR {among})"
    return SpaceFilter(condition, sql.parameters, (*sql.ranges(), among))


def sees_history(session: Session, space: Space) -> bool:
    """Whether the caller sees what was once live in a space. One who only inherits from it sees what is live now."""
    return session.actor.role(space) >= Role.READER


def sees_all_held(session: Session, space: Space) -> bool:
    """Whether the caller sees everyone's proposals in a space, and its quarantine."""
    return session.actor.role(space) >= Role.REVIEWER


def sees_path(session: Session, space: Space, note: NoteRecord) -> bool:
    """Whether the caller may learn a note's path: it has been live, they review there, or they have a draft on it."""
    if note.current or sees_all_held(session, space):
        return True
    return any(map(session.actor.wrote, revisions.held_on(session.db, note)))


def reaches_by_id(session: Session, space: Space) -> bool:
    """Whether a note's id alone finds it in this space: in the view for an agent, and with any role for a person."""
    if session.actor.principal.is_agent or session.actor.user_space:
        return space in view(session)
    return session.actor.role(space) >= (Role.REVIEWER if space.kind == "user" else Role.HEIR)


def sees_section(session: Session, space: Space, path: str) -> bool:
    """Whether the caller gets a space's notes in the section of this path. A user may get only the shared ones."""
    return session.actor.user_space in (None, space.name) or paths.section_of(path) in paths.SHARED_SECTIONS


def live_notes(session: Session, spaces: Iterable[Space] | None = None, **filters: Any) -> Selection:
    """Select the live notes of the view, or of some of its `spaces`. The `filters` are fields of `Selection`."""
    ids, home = [it.id for it in (view(session) if spaces is None else spaces)], session.home
    return Selection(ids, home.name, whole=home.id if session.actor.user_space else None, **filters)


def revisions_in(session: Session, within: Iterable[Space] | None = None) -> RevisionFilter:
    """Select the revisions that the caller may see in some spaces, by default the subtree.

    A reader sees what was ever live, and proposals by themselves or their agents. A reviewer sees all.
    """
    if within is None:
        return subtree(session).revisions
    read = {it.id: sees_all_held(session, it) for it in within if sees_history(session, it)}
    parameters = {"read": list(read), "reviewed": [id for id, reviews in read.items() if reviews]}
    seen = f"v.space_id IN :read AND (v.published IS NOT NULL OR v.space_id IN :reviewed OR ({_OWN_PROPOSAL}))"
    return RevisionFilter(seen, parameters | _authorship(session.actor), list(read))


def revision(session: Session, space: Space, note: NoteRecord, number: int) -> Revision | None:
    """Return a note's revision of this number, if the caller may see it."""
    return next(revisions.of_note(session.db, note, revisions_in(session, [space]), limit=1, number=number), None)


def latest_revision(session: Session, note: NoteRecord) -> Revision | None:
    """Return what the caller reads as a note's text: their run's own proposal, or else the live revision."""
    # A run's next edit will build on its proposal.
    for held in revisions.held_on(session.db, note) if session.run else ():
        ours = session.run and held.run_id == session.run.id and session.actor.wrote(held)
        if ours and not held.untrusted and not held.content.deleted:
            return held
    return revisions.current(session.db, note) if note.live else None


def quarantined_revision(session: Session, space: Space, note: NoteRecord) -> Revision | None:
    """Return the newest quarantined revision of a note, or None if it has none or the caller is no reviewer."""
    held = revisions.held_on(session.db, note) if sees_all_held(session, space) else []
    return next((it for it in reversed(held) if it.untrusted), None)


def published_space(db: Transaction, name: str) -> Space:
    """Return the space of this name if anyone may read its knowledge, and raise `NotFound` if not."""
    lineage = names.lineage(names.space_name(name))
    found = sorted(spaces.named(db, lineage), key=lambda space: lineage.index(space.name))
    if found[0].name != lineage[0] and (moved := former_names.follow(db, lineage[0])) != lineage[0]:
        return published_space(db, moved)
    if found[0].name != lineage[0] or not found[0].policy.public or not _nearest_setting(found).on:
        raise NotFound("there is no such public space.")
    return found[0]


def _nearest_setting(nearest_first: list[Space]) -> MemorySetting:
    settings = (MemorySetting(it.policy.memory, it.name) for it in nearest_first if it.policy.memory is not None)
    return next(settings, MemorySetting())


def _deciding(session: Session, name: str) -> list[str]:
    """Return the names of the spaces whose memory setting can hold in one, nearest first."""
    return [*_personal_space(session), *_agent_spaces(session, name), *names.lineage(name)]


def _authorship(actor: Actor) -> dict[str, object]:
    return {"author": actor.principal.id, "launcher": actor.launcher.id}


def _agent_spaces(session: Session, within: str) -> list[str]:
    me = session.actor.principal
    return [names.own_space(me.name, within), names.own_space(me.name)] if me.is_agent else []


def _personal_space(session: Session) -> list[str]:
    return [names.own_space(session.actor.person.name)] if session.actor.person else []
