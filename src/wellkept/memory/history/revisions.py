"""A note's past, and bringing a part of it back. Restoring writes forward: nothing is rewound."""

from collections.abc import Iterator
from dataclasses import replace

from wellkept.memory.access import visibility
from wellkept.memory.core import Cursor, Limit, Number, Session, reads, writes
from wellkept.memory.notes import addresses, describe
from wellkept.memory.notes.change import Change
from wellkept.memory.notes.gate import submit
from wellkept.memory.notes.preconditions import require_revision
from wellkept.memory.notes.write import locate
from wellkept.model.errors import Invalid, NotFound
from wellkept.model.nouns import Revision, Role
from wellkept.model.results import Page, Version, Written, paged
from wellkept.store import revisions


@reads("history", "path limit cursor", route="GET /history/{path}")
def history(session: Session, path: str, *, limit: Limit = 1000, cursor: Cursor | None = None) -> Page[Version]:
    """List a note's revisions with their diffs, newest first. Held ones show to reviewers and to their authors."""
    for space, note in addresses.matches(session, path):
        visibility.require_open(session, Role.READER, space, "read history")
        visible, before = visibility.revisions_in(session, [space]), None if cursor is None else int(cursor)
        found = revisions.of_note(session.db, note, visible, limit=limit + 1, before=before)
        if versions := {it.revision: it for it in _versions(session, found)}:
            return paged(sorted(versions.items(), reverse=True), limit)
    raise addresses.missing(session, path)


@writes("restore", "path revision if_revision", route="POST /restore/{path}", concurrent=True)
def restore(
    session: Session, path: str, *, revision: Number | None = None, if_revision: Number | None = None
) -> Written:
    """Bring back a deleted note, or a `revision` that was once live, as a new write at the note's present path.

    `if_revision` is the revision that you saw as the live one, which for a deleted note is its deletion.
    """
    target = locate(session, path)
    if target.note is None or target.current is None:
        raise addresses.missing(session, path)
    if revision is not None:
        found = visibility.revision(session, target.space, target.note, revision)
        old = found if found and found.published and not found.content.deleted else None
    elif target.live:
        require_revision(session, target.note, if_revision)
        raise Invalid(
            f"{target.path} is not deleted. To go back to an earlier text, give its --revision from `history`."
        )
    else:
        old = revisions.last_with_text(session.db, target.note)
    if old is None:
        raise NotFound(f"{target.path} has no revision {revision} with text that was ever live. See `history`.")
    content = replace(old.content, path=target.current.content.path)
    # Choosing an earlier text over the present one says it anew. Taking a note out of the archive does not.
    stated_at = None if target.live else old.stated_at
    approved = revisions.accepted_flags(session.db, target.note)
    return submit(session, Change(target, content, if_revision, approved=approved, stated_at=stated_at))


def _versions(session: Session, newest_first: Iterator[Revision]) -> Iterator[Version]:
    """Yield each revision with its diff as soon as its base comes by, so that few texts are in memory together."""
    waiting: dict[int | None, list[Revision]] = {}
    for revision in newest_first:
        yield from (describe.version(session, it, revision.content) for it in waiting.pop(revision.number, ()))
        waiting.setdefault(revision.base, []).append(revision)
    for number, built_on_it in waiting.items():
        base = revisions.get(session.db, built_on_it[0].note_id, number).content if number else None
        yield from (describe.version(session, it, base) for it in built_on_it)
