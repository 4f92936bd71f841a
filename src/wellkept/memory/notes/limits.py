"""How large a note may be, and how many a space may hold. Too much is refused or archived, never trimmed."""

from collections.abc import Set

from wellkept.model import paths
from wellkept.model.content import Content
from wellkept.model.errors import Full, TooLarge
from wellkept.model.nouns import NoteRecord, Role, Space
from wellkept.model.policy import MAX_FILE, MAX_TEXT, describe_size, size_limit
from wellkept.model.pushes import Tally
from wellkept.model.roles import Actor
from wellkept.store import notes, revisions
from wellkept.store.db.database import Transaction


def check_size(space: Space, content: Content, *, quarantined: bool = False) -> None:
    """Raise `TooLarge` past the space's limit for knowledge, or the fixed one for other and quarantined content."""
    section, size = paths.section_of(content.path), len(content.body)
    if section != "knowledge" or quarantined or size > MAX_TEXT:
        limit = MAX_FILE if section == "files" else MAX_TEXT
        if size > limit:
            raise TooLarge(f"the note is {_sizes(size, limit, f'under {section}/')}. Split it.")
        return
    limit, unit = size_limit(space.policy.max_size)
    if unit == "characters":
        size = len(content.text or "")
        sizes = f"{size} characters; the limit in {space.name} is {limit}"
    else:
        sizes = _sizes(size, limit, f"in {space.name}")
    if size > limit:
        raise TooLarge(
            f"the note is {sizes}. Split it, or raise the limit with: wellkept space set {space.name} max_size=SIZE"
        )


def check_queue(db: Transaction, space: Space, actor: Actor) -> None:
    """Raise `Full` if the actor has as many proposals waiting as the space allows. A reviewer has no such cap."""
    cap = space.policy.max_pending
    if cap and actor.role(space) < Role.REVIEWER and revisions.pending_by(db, space.id, actor) >= cap:
        raise Full(
            f"{actor.principal.name} has {cap} proposals waiting in {space.name}, which is the cap. Withdraw some, "
            f"have them reviewed, or raise the cap with: wellkept space set {space.name} max_pending=N"
        )


def check_push(space: Space, actor: Actor, having: Tally, adding: Tally) -> None:
    """Raise `Full` if a pushed note would pass a cap. A push archives nothing to make room."""
    notes_cap, queue_cap = space.policy.max_notes, space.policy.max_pending
    if notes_cap and adding.notes and having.notes + adding.notes > notes_cap:
        raise Full(
            f"{space.name} is at its cap of {notes_cap} notes. Push again when some have been deleted, "
            f"or raise the cap with: wellkept space set {space.name} max_notes=N"
        )
    is_capped = adding.proposals and actor.role(space) < Role.REVIEWER
    if queue_cap and is_capped and having.proposals + adding.proposals > queue_cap:
        raise Full(
            f"{actor.principal.name} may have {queue_cap} proposals waiting in {space.name}. Push again when they have "
            f"been reviewed, or raise the cap with: wellkept space set {space.name} max_pending=N"
        )


def is_overbooked(db: Transaction, space: Space) -> bool:
    """Whether a space would be past its cap if every proposal that waits there added a note."""
    cap = space.policy.max_notes
    return cap is not None and notes.count(db, space, "knowledge") + revisions.pending_in(db, space.id)[0] > cap


def to_archive(db: Transaction, space: Space, keep: Set[str]) -> list[NoteRecord]:
    """Return the notes to archive so that one more knowledge note fits, or raise `Full` if too few may go.

    Pinned notes stay, and so do those whose keys are in `keep`.
    """
    cap = space.policy.max_notes
    excess = 0 if cap is None else notes.count(db, space, "knowledge") + 1 - cap
    if excess <= 0:
        return []
    unpinned = notes.stalest(db, space, excess + len(keep)) if space.policy.when_full == "archive" else []
    stalest = [it for it in unpinned if it.key not in keep][:excess]
    if len(stalest) < excess:
        kept = "pinned or part of this import" if keep else "pinned"
        why = f", and too many of them are {kept} to archive one" if space.policy.when_full == "archive" else ""
        raise Full(
            f"{space.name} is at its cap of {cap} notes{why}. "
            f"Delete one, or raise the cap with: wellkept space set {space.name} max_notes=N"
        )
    return stalest


def would_archive(db: Transaction, space: Space) -> tuple[str, ...]:
    """Return the paths of the notes that one more would push out of a space just now."""
    try:
        return tuple(it.key for it in to_archive(db, space, frozenset()))
    except Full:
        return ()


def _sizes(size: int, limit: int, where: str) -> str:
    have, allowed = describe_size(size), describe_size(limit)
    return f"{f'{size} bytes' if have == allowed else have}; the limit {where} is {allowed}"
