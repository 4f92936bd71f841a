"""A note's past, and bringing a part of it back. Restoring writes forward: nothing is rewound."""

from dataclasses import replace

from wellkept.memory import addresses, replacing
from wellkept.memory.gate import Change, submit
from wellkept.memory.operation import Cursor, Limit, Number, reads, writes
from wellkept.memory.session import Session
from wellkept.memory.write import locate
from wellkept.model import paths
from wellkept.model.content import change_between
from wellkept.model.errors import Invalid, NotFound
from wellkept.model.nouns import NoteRecord, Revision, Role
from wellkept.model.results import Page, Version, Written, paged
from wellkept.model.text import diff
from wellkept.store import revisions


@reads("history", "path limit cursor")
def history(session: Session, path: str, *, limit: Limit = 1000, cursor: Cursor | None = None) -> Page[Version]:
    """A note's revisions with their diffs, newest first. Held ones show to reviewers and to their authors."""
    for space, note in addresses.matches(session, path):
        session.enter(Role.READER, space, "read history")
        before = None if cursor is None else int(cursor)
        if found := revisions.of_note(session.db, note, session.sight([space]), limit=limit + 1, before=before):
            known = {revision.number: revision for revision in found}
            return paged(
                ((it.number, _version(session, note, it, _before(session, note, it, known))) for it in found), limit
            )
    raise addresses.missing(session, path)


@writes("restore", "path revision")
def restore(session: Session, path: str, *, revision: Number | None = None) -> Written:
    """Bring back a deleted note, or make an earlier revision the live one again."""
    target = locate(session, path)
    if target.note is None or target.current is None:
        raise addresses.missing(session, path)
    if revision is not None:
        found = revisions.of_note(session.db, target.note, session.sight([target.space]), limit=1, number=revision)
        old = next((it for it in found if it.published and not it.content.deleted), None)
    elif target.live:
        raise Invalid(
            f"{target.path} is not deleted. To go back to an earlier text, give its --revision from `history`."
        )
    else:
        old = revisions.last_with_text(session.db, target.note)
    if old is None:
        raise NotFound(f"{target.path} has no revision {revision} with text that was ever live. See `history`.")
    content = replace(old.content, path=target.current.content.path)
    return submit(session, Change(target, content, approved=revisions.accepted_flags(session.db, target.note)))


def _before(session: Session, note: NoteRecord, revision: Revision, known: dict[int, Revision]) -> Revision | None:
    base = revision.base
    return None if base is None else known.get(base) or revisions.get(session.db, note.id, base)


def _version(session: Session, note: NoteRecord, revision: Revision, before: Revision | None) -> Version:
    old, content = before.content if before else None, revision.content
    other = replacing.linked_path(session, revision)
    replaced = [other, *(revisions.paths_replaced_by(session.db, note) if revision.state == "live" else ())]
    return Version(
        id=revision.note,
        space=revision.space,
        path=paths.in_quarantine(content.path) if revision.untrusted and not revision.published else content.path,
        title=content.title,
        revision=revision.number,
        state=revision.state,
        change=change_between(old, content),
        author=revision.author,
        run=revision.run,
        reviewer=revision.reviewer,
        reason=revision.reason,
        flags=revision.flags,
        created_at=revision.created_at,
        diff=diff(old, content),
        replaces=() if content.deleted else tuple(dict.fromkeys(filter(None, replaced))),
        replaced_by=other if content.deleted else None,
    )
