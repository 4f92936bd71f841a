"""The one write path. Every change to a note, from every edge, is a call of `submit`."""

from dataclasses import dataclass, replace

from wellkept.guards.screen import screen
from wellkept.memory import limits, replacing
from wellkept.memory.publish import add_revision, check_place, publish, result
from wellkept.memory.secrets import refuse_secrets
from wellkept.memory.session import Session
from wellkept.model import paths
from wellkept.model.content import Content, check
from wellkept.model.errors import Conflict, Forbidden, InstructionRefused, Invalid
from wellkept.model.names import ROOT
from wellkept.model.nouns import NoteRecord, Revision, Role, Space, State
from wellkept.model.results import Written
from wellkept.model.text import merge
from wellkept.store import fingerprints, notes, revisions

SHRUNK = "shrunk"
_WORTH_FLAGGING = 200


@dataclass(frozen=True, slots=True)
class Target:
    """Where a change is aimed, and what is there now."""

    space: Space
    path: str
    note: NoteRecord | None
    current: Revision | None
    held: tuple[Revision, ...]
    """The author's own revisions of the note that are still held."""
    untrusted: bool
    propose: bool

    @property
    def live(self) -> Content | None:
        return self.current.content if self.current and not self.current.content.deleted else None

    def draft(self, state: State) -> Revision | None:
        return next((revision for revision in self.held if revision.state == state), None)


@dataclass(frozen=True, slots=True)
class Change:
    target: Target
    content: Content
    if_revision: int | None = None
    builds_on_draft: bool = False
    """The content was made by `starting_point`, and not given whole."""
    reaffirm: bool = True
    approved: tuple[str, ...] = ()
    """Flags that a reviewer accepted when this same text was live before."""
    flags: tuple[str, ...] = ()
    """More for a reviewer to know."""
    link: str | None = None
    """The id of the note that this one replaces or, for a deletion, is replaced by."""


def submit(session: Session, change: Change) -> Written:
    """Publish, hold or refuse a change."""
    target, content = change.target, change.content
    state = verdict(session, target, content.path)
    authorise(session, change)
    flags = screen(target.live, content, target.space.policy)
    refuse_secrets(session, content)
    check(content)
    limits.check_size(target.space, content, quarantined=state == "quarantined")
    check_revision(change)
    if state != "quarantined" and target.note and target.current and content == target.current.content:
        return leave_unchanged(session, change, target.note, target.current)
    if state == "live":
        refuse_flagged(target.space, [flag for flag in flags if flag not in change.approved])
    flags = (*flags, *change.flags, *[SHRUNK] * shrinks_sharply(target.live, content))
    space = session.save(target.space)
    note = target.note or notes.add(session.db, space, content.path)
    if state == "live":
        revision = add_revision(session, note, target.current, content, "live", flags, link=change.link)
        return publish(session, space, note, target.current, revision)
    return hold(session, change, space, note, state, flags)


def aim(
    session: Session,
    space: Space,
    path: str,
    note: NoteRecord | None,
    *,
    untrusted: bool = False,
    propose: bool = False,
) -> Target:
    """Look at the place for a change. The role comes first, so that no later error tells a stranger what is there."""
    session.enter(Role.CONTRIBUTOR, space, "write")
    if space.name == ROOT:
        raise Invalid(f"{ROOT} stands for the whole store and holds no notes. Name a space with --space.")
    held = tuple(filter(session.actor.wrote, revisions.held_on(session.db, note))) if note else ()
    untrusted = untrusted or bool(session.run and session.run.untrusted)
    return Target(space, path, note, revisions.current(session.db, note), held, untrusted, propose)


def verdict(session: Session, target: Target, path: str) -> State:
    if target.untrusted:
        return "quarantined"
    policy = target.space.policy
    reviewed = policy.review and any(paths.section_of(it) in policy.review_sections for it in (target.path, path))
    waits = reviewed and session.actor.role(target.space) < Role.REVIEWER
    return "pending" if waits or target.propose else "live"


def starting_point(session: Session, target: Target) -> Content | None:
    """What a partial change starts from: the author's own open draft where there is one, or else the live note."""
    draft = target.draft(verdict(session, target, target.path))
    if draft is None or draft.content.deleted:
        return target.live
    return rebased(session, draft, target.live) or draft.content


def rebased(session: Session, held: Revision, live: Content | None) -> Content | None:
    """A held revision's change carried over to the note as it is now. None means that it is outdated."""
    base = revisions.get(session.db, held.note_id, held.base).content if held.base else None
    return merge(base, live, held.content)


def authorise(session: Session, change: Change) -> None:
    target, content, namespace = change.target, change.content, session.namespace
    if any(paths.in_namespace(path, namespace) != path for path in (target.path, content.path)):
        raise Forbidden(f"this run writes kv/ only under kv/{namespace}/. Copy the note there instead.")
    if target.untrusted and (content.deleted or change.link or paths.fold(content.path) != paths.fold(target.path)):
        raise Forbidden("an untrusted run cannot move, replace or delete a note. Ask a person to do it.")


def check_revision(change: Change) -> None:
    target, seen = change.target, change.if_revision
    current = target.current.number if target.current else 0
    # Having seen one's own draft is not having seen what went live after it, which a whole new text would drop.
    drafts = [draft.number for draft in target.held if change.builds_on_draft or (draft.base or 0) == current]
    allowed = {current, *drafts, *([] if target.live else [0])}
    if seen is not None and seen not in allowed:
        found = f"is at revision {current}" if target.live else "does not exist"
        raise Conflict(f"{target.path} {found}, but you expected {seen}. Read it again, and redo your change on that.")


def refuse_flagged(space: Space, flags: list[str]) -> None:
    if "instruction" in flags:
        raise InstructionRefused(
            "the text reads like an attempt to override a model's rules, so nothing was stored. "
            "State it as a plain fact, or write it with --untrusted for a person to promote."
        )
    if flags:
        raise InstructionRefused(
            f"the text breaks a rule of {space.name} ({', '.join(flags)}), so nothing was stored. "
            "Reword it, or write it with --untrusted for a person to promote."
        )


def shrinks_sharply(live: Content | None, content: Content) -> bool:
    size = len(live.body) if live else 0
    return size >= _WORTH_FLAGGING and not content.deleted and len(content.body) < size // 2


def leave_unchanged(session: Session, change: Change, note: NoteRecord, current: Revision) -> Written:
    """Writing what is already there takes back the author's own proposal, and counts as saying it again."""
    space = change.target.space
    if change.reaffirm:
        if draft := change.target.draft("pending"):
            revisions.close(session.db, draft, "withdrawn")
            session.record("withdraw", space, note.uuid, draft.number)
        if verdict(session, change.target, change.target.path) == "live":
            fingerprints.accept(session.db, note.id)
        notes.touch(session.db, note, session.record("reaffirm", space, note.uuid, current.number))
    return result(session, current, "unchanged")


def hold(
    session: Session, change: Change, space: Space, note: NoteRecord, state: State, flags: tuple[str, ...]
) -> Written:
    """File a proposal or a quarantined revision, in the place of the author's earlier one."""
    target, db = change.target, session.db
    draft, base = target.draft(state), target.current
    status = "quarantined" if state == "quarantined" else "pending"
    if state == "pending" and not change.content.deleted:
        check_place(session, space, note, change.content.path)
    if draft and change.builds_on_draft and rebased(session, draft, target.live) is None:
        # It stays outdated: only giving the whole text again says that the author has seen the other change.
        base = revisions.get(db, note.id, draft.base) if draft.base else None
    link = change.link or (draft.link if draft and draft.content.deleted == change.content.deleted else None)
    similar = replacing.similar(session, space, change.content, note.id) if state == "pending" else ()
    if draft and (draft.content, draft.base, draft.link) == (change.content, base and base.number, link):
        return replace(result(session, draft, status, target.live), run=draft.run, similar=similar)
    if state == "pending" and not draft:
        limits.check_queue(db, space, session.actor)
    revision = add_revision(session, note, base, change.content, state, flags, link=link)
    if draft:
        revisions.replace(db, draft, revision)
    # Another author's draft must stay at the path where they left it.
    if note.current is None and all(map(session.actor.wrote, revisions.held_on(db, note))):
        notes.move_unpublished(db, note, change.content.path)
    session.record("quarantine" if target.untrusted else "propose", space, note.uuid, revision.number)
    return replace(result(session, revision, status, target.live), similar=similar)
