"""Stored revisions as the results that callers get: a note, a line of history, or the verdict on a write."""

from typing import Any

from wellkept.memory.core import Session
from wellkept.memory.notes import replacing
from wellkept.model import metadata, names, paths
from wellkept.model.content import Content, change_between
from wellkept.model.diffs import diff
from wellkept.model.handles import handle
from wellkept.model.nouns import Revision
from wellkept.model.results import Entry, Note, Version, Written
from wellkept.store import fingerprints, listing, notes, revisions


def note(session: Session, revision: Revision) -> Note:
    content, body = revision.content, revision.content.text
    cited = fingerprints.of(session.db, revision.note_id) if revision.state == "live" and content.refs else {}
    path = paths.in_quarantine(content.path) if revision.state == "quarantined" else content.path
    return Note(
        id=revision.note,
        space=revision.space,
        path=path,
        title=content.title,
        description=content.description,
        kind=content.kind,
        refs=content.refs,
        pinned=content.pinned,
        expires=content.expires,
        size=len(content.body),
        revision=revision.number,
        author=revision.author,
        run=revision.run,
        updated_at=revision.created_at,
        inherited=revision.space in names.lineage(session.home.name)[1:],
        stale=any(found for _, found in cited.values()),
        stated_at=revision.stated_at,
        handle=_handle(revision, path),
        metadata=metadata.decode(content.metadata),
        body=body or "",
        data=content.body if body is None else None,
        state=revision.state,
        reviewer=revision.reviewer,
        speaker=content.speaker,
        time=content.time,
        front_matter=content.front_matter,
        brought_by=revision.brought_by,
    )


def text(session: Session, entry: Entry) -> str:
    """Return the live body of a note that a list or a search gave, or "" if it has none now."""
    return "".join(listing.texts(session.db, [it.id for it in notes.with_id(session.db, entry.id)]).values())


def version(session: Session, revision: Revision, before: Content | None, after: Content | None = None) -> Version:
    """Return a revision as history shows it, with a diff from `before` to `after`, by default its own content."""
    content, other = revision.content, replacing.linked_path(session, revision)
    replaced = [other, *(revisions.paths_replaced_by(session.db, revision.note) if revision.state == "live" else ())]
    return Version(
        id=revision.note,
        space=revision.space,
        path=paths.in_quarantine(content.path) if revision.untrusted and not revision.published else content.path,
        title=content.title,
        revision=revision.number,
        state=revision.state,
        change=change_between(before, after or content),
        author=revision.author,
        run=revision.run,
        reviewer=revision.reviewer,
        reason=revision.reason,
        flags=revision.flags,
        created_at=revision.created_at,
        diff=diff(before, after or content),
        replaces=() if content.deleted else tuple(dict.fromkeys(filter(None, replaced))),
        replaced_by=other if content.deleted else None,
        token_maker=revision.token_maker,
        brought_by=revision.brought_by,
        claimed_author=revision.claimed_author,
        claimed_reviewer=revision.claimed_reviewer,
    )


def written(session: Session, revision: Revision, status: Any, before: Content | None = None) -> Written:
    """Return a write's result for a revision of a note that said `before`. It starts a run if there is none."""
    content, changed = revision.content, status != "unchanged"
    path = paths.in_quarantine(content.path) if revision.untrusted and status != "live" else content.path
    return Written(
        status=status,
        change=change_between(before, content) if changed else None,
        id=revision.note,
        space=revision.space,
        path=path,
        revision=revision.number,
        run=session.writing_run().uuid,
        flags=revision.flags if changed else (),
        replaces=replacing.linked_path(session, revision) if changed and not content.deleted else None,
        refs=content.refs,
        handle=_handle(revision, path),
    )


def _handle(revision: Revision, path: str) -> str:
    """Return the name to show for a revision at `path`. Only its path tells a quarantined one from the live note."""
    if path != revision.content.path:
        return path
    return handle(revision.note, path, revision.content.title, revision.first_title)
