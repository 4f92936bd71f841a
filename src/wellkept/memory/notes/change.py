"""A change to a note as an operation hands it to the gate: where it is aimed, and what it should say."""

from collections.abc import Set
from dataclasses import dataclass
from datetime import datetime

from wellkept.memory.access import visibility
from wellkept.memory.core import Session
from wellkept.model import paths
from wellkept.model.content import Content
from wellkept.model.diffs import merge, merge_anyway
from wellkept.model.errors import Invalid
from wellkept.model.handles import handle
from wellkept.model.names import ROOT
from wellkept.model.nouns import NoteRecord, Principal, Revision, Role, Space, State
from wellkept.store import revisions


@dataclass(frozen=True, slots=True)
class Target:
    """The place of a change, and what is there now. `target_at` makes one."""

    space: Space
    path: str
    note: NoteRecord | None
    current: Revision | None
    held: tuple[Revision, ...]
    """The author's own revisions of the note that are still held."""
    untrusted: bool
    propose: bool = False

    @property
    def live(self) -> Content | None:
        return self.current.content if self.current and not self.current.content.deleted else None

    @property
    def handle(self) -> str:
        """What to call the note in a message."""
        it = self.current
        return handle(it.note, self.path, it.content.title, it.first_title) if it else self.path

    def draft(self, state: State) -> Revision | None:
        return next((revision for revision in self.held if revision.state == state), None)


@dataclass(frozen=True, slots=True)
class Brought:
    """What a revision from another store keeps: its note's id, its number, its run and its time."""

    note: str
    number: int
    author: Principal
    run_id: int
    created_at: datetime
    imported: bool
    ended: State | None
    """The state in which its history leaves it, unless it is still live or held. If so, it takes up no path."""
    base: Revision | None = None
    supersedes: Revision | None = None
    """If it is held: the revision that it was made from, and the draft whose place it takes."""


@dataclass(frozen=True, slots=True)
class Change:
    """The content that a note should have, and the terms on which the gate should take it."""

    target: Target
    content: Content
    if_revision: int | None = None
    builds_on_draft: bool = False
    """The content was made from `starting_point`, and not given whole."""
    reaffirm: bool = True
    """If it changes nothing, it counts as saying the note again."""
    approved: tuple[str, ...] = ()
    """The guards' flags that a reviewer accepted when this same text was live before."""
    reviewed: Content | None = None
    """The text that a reviewer is accepting. Only what the content adds to it can be refused for its wording."""
    flags: tuple[str, ...] = ()
    """Flags to record beside those of the guards."""
    link: str | None = None
    """The id of the note that this one replaces or, for a deletion, is replaced by."""
    accepts: Revision | None = None
    """The held revision that a reviewer lets in with this change."""
    cause: Revision | None = None
    """The revision whose author and run this change is put down to, so that undoing that run takes it back."""
    stated_at: datetime | None = None
    """When its text was said, if it brings an earlier one back."""
    action: str | None = None
    """The name of its event, where that is not the kind of change."""
    transcribed: bool = False
    """It is a message from a transcript, which is all that a space of past conversations takes."""
    spared: Set[str] = frozenset()
    """The keys of notes that must not be archived to make room for it."""
    brought: Brought | None = None
    """It is pushed from another store. It is then kept even if it changes nothing, and archives no other note."""

    @property
    def is_past(self) -> bool:
        """Whether it is only history, which a later revision of the same push overtakes or which was turned down."""
        return bool(self.brought and self.brought.ended)


def target_at(session: Session, space: Space, path: str, note: NoteRecord | None, *, untrusted: bool = False) -> Target:
    """Return the target for a change to `note`, or to a new note at `path`, if the caller may write in the space."""
    # The role comes first, so that no later error tells a stranger what is there.
    visibility.require_open(session, Role.CONTRIBUTOR, space, "write")
    if space.name == ROOT:
        raise Invalid(f"{ROOT} stands for the whole store and holds no notes. Name a space with --space.")
    session.lock(space.name)
    held = tuple(filter(session.actor.wrote, revisions.held_on(session.db, note))) if note else ()
    untrusted = untrusted or session.actor.untrusted
    return Target(space, path, note, revisions.current(session.db, note), held, untrusted)


def verdict(session: Session, target: Target, new_path: str | None = None) -> State:
    """Return "quarantined" if untrusted, "pending" if proposed or the caller's write needs review, or else "live"."""
    if target.untrusted:
        return "quarantined"
    policy, sections = target.space.policy, {paths.section_of(it) for it in (target.path, new_path or target.path)}
    reviewed = policy.review and not sections.isdisjoint(policy.review_sections)
    waits = reviewed and session.actor.role(target.space) < Role.REVIEWER
    return "pending" if waits or target.propose else "live"


def starting_point(session: Session, target: Target) -> Content | None:
    """Return what a partial change starts from: the author's held draft, rebased if it can be, or the live note."""
    draft = target.draft(verdict(session, target))
    if draft is None or draft.content.deleted:
        return target.live
    return rebased(session, draft, target.live) or draft.content


def rebased(session: Session, held: Revision, live: Content | None) -> Content | None:
    """Return a held revision's change carried over to the note as it is now, or None if the two clash."""
    return merge(base_of(session, held), live, held.content)


def rebased_anyway(session: Session, held: Revision, live: Content | None) -> tuple[Content, bool]:
    """Return a held revision's change carried over, winning wherever it clashes, and whether it clashes nowhere."""
    return merge_anyway(base_of(session, held), live, held.content)


def base_of(session: Session, held: Revision) -> Content | None:
    """Return what the note said when a held revision was made from it."""
    return revisions.get(session.db, held.note_id, held.base).content if held.base else None
