"""Operations that change notes. Each works out the new content and hands it to the gate."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Literal

from wellkept.guards.screen import screen_name
from wellkept.memory.access import visibility
from wellkept.memory.core import Number, Session, writes
from wellkept.memory.core.identity import principal_named
from wellkept.memory.notes import addresses, preconditions, replacing
from wellkept.memory.notes.change import Change, Target, rebased_anyway, starting_point, target_at, verdict
from wellkept.memory.notes.gate import submit
from wellkept.memory.notes.review import close
from wellkept.model import names, paths
from wellkept.model.content import Content, Draft, first_words
from wellkept.model.errors import Conflict, Forbidden, Invalid, NotFound
from wellkept.model.etags import ETags
from wellkept.model.metadata import Metadata
from wellkept.model.nouns import Role, Space
from wellkept.model.results import Written
from wellkept.model.times import has_passed
from wellkept.store import notes

Audience = Literal["project", "person", "agent", "conversation"]


@writes(
    "write",
    "path body title description kind refs pinned expires metadata agent replaces if_revision untrusted",
    route="PUT /notes/{path}",
    concurrent=True,
)
def write(
    session: Session,
    path: str,
    body: str,
    *,
    title: str | None = None,
    description: str | None = None,
    kind: str | None = None,
    refs: Sequence[str] | None = None,
    pinned: bool | None = None,
    expires: str | None = None,
    metadata: Metadata | None = None,
    agent: str | None = None,
    replaces: str | None = None,
    if_revision: Number | None = None,
    untrusted: bool = False,
) -> Written:
    """Create the note at a path or slug, or replace its text. A field that is not given keeps its value.

    `agent` names, by name or id, the agent whose own memory within this space the note is for. `if_revision` is the
    revision that you last saw, or 0 for a note that must be new. An `untrusted` write lands in quarantine. The note
    that it `replaces` is archived when this one goes live, and their histories name each other. Name it as `PATH@3` if
    it must still be at revision 3. `metadata` is a small JSON object of your own, which `search` and `list` filter by.
    """
    draft = Draft(path, body.encode(), title, description, kind, refs, pinned, expires, agent=agent, metadata=metadata)
    return _in_place_of(session, change_for(session, draft, if_revision=if_revision, untrusted=untrusted), replaces)


@writes("write_draft", "draft replaces if_revision if_match untrusted", concurrent=True)
def write_draft(
    session: Session,
    draft: Draft,
    *,
    replaces: str | None = None,
    if_revision: Number | None = None,
    if_match: ETags | None = None,
    untrusted: bool = False,
) -> Written:
    """Write a note as a file or a form gives it. `if_match` is the ETag that `editable` gave."""
    change = change_for(session, draft, if_revision=if_revision, untrusted=untrusted)
    preconditions.require_etag(change.target, if_match)
    return _in_place_of(session, change, replaces)


@writes("attach", "path data description", route="PUT /files/{path}", concurrent=True)
def attach(session: Session, path: str, data: bytes, *, description: str | None = None) -> Written:
    """Keep bytes, which need not be text, under `files/`."""
    path = path if paths.section_of(path) == "files" else f"files/{path}"
    return submit(session, change_for(session, Draft(path, data, description=description)))


@writes(
    "remember",
    "text to path title kind refs pinned metadata replaces overwrite untrusted",
    route="POST /notes",
    concurrent=True,
)
def remember(
    session: Session,
    text: str,
    *,
    to: Audience = "project",
    path: str | None = None,
    title: str | None = None,
    kind: str | None = None,
    refs: Sequence[str] | None = None,
    pinned: bool | None = None,
    metadata: Metadata | None = None,
    replaces: str | None = None,
    overwrite: bool = False,
    untrusted: bool = False,
) -> Written:
    """Keep a fact, named after its first words. The same text twice is one note.

    It never overwrites a different note unless given that note's `path` and `overwrite`. The note that it `replaces`
    is archived when this one goes live. `metadata` is as for `write`. In a user's memory, every `to` means that user.
    """
    if not text.strip():
        raise Invalid("there is nothing to remember. Give some text.")
    space = _audience(session, to)
    if path is None:
        target = place_for(session, space, text, title, untrusted)
    else:
        target = locate(session, path, space, untrusted=untrusted)
    old = starting_point(session, target)
    if old and has_passed(old.expires):
        old = replace(old, expires=None)  # Or it would be kept, and never recalled.
    if old and old.body.strip() == text.encode().strip():
        text = old.text or text
    elif old and not overwrite:
        raise Conflict(
            f"{target.handle} already says something else. Change it with `edit`, or choose to overwrite it."
        )
    title = title or (None if old else first_words(text))
    draft = Draft(target.path, text.encode(), title, None, kind, refs, pinned, metadata=metadata)
    return _in_place_of(session, Change(target, draft.apply_to(old or Content(target.path))), replaces)


@writes("append", "path text if_revision untrusted", route="POST /append/{path}", concurrent=True)
def append(
    session: Session, path: str, text: str, *, if_revision: Number | None = None, untrusted: bool = False
) -> Written:
    """Add text, exactly as given, to a note or to your waiting change to it. A missing note is created."""
    target = locate(session, path, untrusted=untrusted)
    old = starting_point(session, target)
    if old is None and paths.section_of(target.path) in ("knowledge", "soul"):
        _refuse_if_elsewhere(session, target, path)
    old = old or Content(target.path)
    content = Draft(old.path, old.body + text.encode()).apply_to(old)
    return submit(session, Change(target, content, if_revision, builds_on_draft=True))


@writes("edit", "path old new if_revision", route="PATCH /notes/{path}", concurrent=True)
def edit(session: Session, path: str, old: str, new: str, *, if_revision: Number | None = None) -> Written:
    """Replace the one place where a note, or your waiting change to it, says `old`. None or several is an error."""
    target, content = existing(session, path)
    body, wanted = content.body, old.encode()
    if not wanted:
        raise Invalid("the text to replace is empty. Give the exact words, or use `append`.")
    if (first := body.find(wanted)) < 0:
        whose = "" if content == target.live else "your waiting change to "
        raise Invalid(
            f"{whose}{target.handle} does not hold the text to replace. Read it again and copy the exact words."
        )
    if body.find(wanted, first + 1) >= 0:
        raise Invalid(f"{target.handle} holds the text to replace more than once. Give enough around it to pick one.")
    content = content.with_body(body.replace(wanted, new.encode()))
    return submit(session, Change(target, content, if_revision, builds_on_draft=True))


@writes("move", "path new_path if_revision", route="POST /move/{path}", concurrent=True)
def move(session: Session, path: str, new_path: str, *, if_revision: Number | None = None) -> Written:
    """Give a note another path in its space. Its id and history stay."""
    target, content = existing(session, path)
    new_path = session.in_namespace(paths.normalise(new_path))
    return submit(session, Change(target, replace(content, path=new_path), if_revision, builds_on_draft=True))


@writes("delete", "path replaced_by if_revision", route="DELETE /notes/{path}", concurrent=True)
def delete(
    session: Session, path: str, *, replaced_by: str | None = None, if_revision: Number | None = None
) -> Written:
    """Archive a note: it leaves every list, search and brief, and `restore` brings it back.

    Deleting a note that is only your own waiting proposal withdraws it. `replaced_by` names the live note that takes
    its place.
    """
    target = locate(session, path)
    if target.live is None and (draft := target.draft("pending")):
        preconditions.check(session, Change(target, draft.content.tombstone(), if_revision), "pending")
        return close(session, draft, "withdrawn")
    target, _ = existing(session, path)
    if target.live is None:
        raise addresses.missing(session, path)
    replacement = (
        None if replaced_by is None else replacing.other_note_id(session, target.space, target.path, replaced_by)
    )
    return submit(session, Change(target, target.live.tombstone(), if_revision, link=replacement))


@writes("delete_prefix", "prefix", route="DELETE /notes", concurrent=True)
def delete_prefix(session: Session, prefix: str) -> list[Written]:
    """Archive every note of this space under a prefix, which matches whole segments."""
    visibility.require_open(session, Role.CONTRIBUTOR, session.home, "write")
    prefix = session.in_namespace(paths.normalise_prefix(prefix))
    found = notes.under(session.db, session.home, prefix)
    targets = [target_at(session, session.home, note.key, note) for note in found]
    return [submit(session, Change(target, target.live.tombstone())) for target in targets if target.live]


def change_for(session: Session, draft: Draft, *, if_revision: int | None = None, untrusted: bool = False) -> Change:
    """Return the change that gives the note at a draft's path the draft's text and fields."""
    space = None if draft.agent is None else agent_space(session, draft.agent)
    target = replace(locate(session, draft.path, space, untrusted=untrusted), propose=draft.propose)
    # A whole text ends any clash with what went live after the author's draft, so the other fields must have that too.
    held = target.draft(verdict(session, target))
    old = rebased_anyway(session, held, target.live)[0] if held and not held.content.deleted else target.live
    return Change(target, draft.apply_to(old or Content(target.path)), if_revision)


def locate(session: Session, address: str, space: Space | None = None, *, untrusted: bool = False) -> Target:
    """Return the target for a path or a note's id, in the space that it names, else in `space`, else at home.

    A path is confined to the run's namespace. One under `untrusted/` loses that prefix and makes the target untrusted.
    The id or old path of a note leads to its present path, or to `NotFound` if the caller may not see that.
    """
    named, rest = addresses.split(session, addresses.follow(session, address))
    space = named or space or session.home
    try:
        given = paths.normalise(rest)
    except Invalid:
        screen_name("path", rest)
        raise
    path = session.in_namespace(paths.unquarantined(given))
    note = addresses.in_space(session, space, path, rest)
    untrusted = untrusted or given != paths.unquarantined(given)
    target = target_at(session, space, path, note, untrusted=untrusted)
    if note and note.key != paths.fold(path):
        if not visibility.sees_path(session, space, note):
            raise addresses.missing(session, address)
        return replace(target, path=target.current.content.path if target.current else note.key)
    return target


def agent_space(session: Session, agent: str) -> Space:
    """Return an agent's own space within the home space. What it keeps for a user is that user's."""
    if session.actor.user_space:
        return session.home
    return session.space(names.own_space(principal_named(session.db, agent).name, session.home.name))


def _in_place_of(session: Session, change: Change, address: str | None) -> Written:
    """Submit a change that replaces any note at `address`. If it changes nothing, return that note's deletion."""
    if address is None:
        return submit(session, change)
    space = change.target.space
    old = replacing.other_note_id(session, space, change.content.path, address)
    written = submit(session, replace(change, link=old))
    if written.status != "unchanged":
        return written
    # The new note is live already, so all that is left is for the old one to go.
    (note,) = notes.with_id(session.db, old)
    target = target_at(session, space, note.key, note)
    assert target.live is not None
    return submit(session, Change(target, target.live.tombstone(), link=written.id))


def _audience(session: Session, to: Audience) -> Space:
    """Return the space that `to` stands for. For "conversation" it starts a run if there is none."""
    actor = session.actor
    if actor.user_space:
        return session.home
    if to == "person":
        if actor.person is None:
            raise Invalid("no person launched this run. Remember it for the project or the agent instead.")
        return session.space(names.ME)
    if to == "agent":
        if not actor.principal.is_agent:
            raise Invalid("only an agent has a memory of its own. To write to one, use `write --agent NAME`.")
        return agent_space(session, actor.principal.name)
    if to == "conversation":
        session.writing_run()
        found = next((it for it in visibility.view(session) if it.kind == "conversation"), session.conversation)
        if found is None:
            raise Invalid("a personal space has no conversations. Remember it for the person instead.")
        return found
    return session.home


def place_for(session: Session, space: Space, text: str, title: str | None, untrusted: bool) -> Target:
    """Return the target for a fact: a knowledge note that says it, or did before it was deleted, or an unused path."""
    slug = paths.slugify(title or text)
    for note in notes.with_body(session.db, space, text.encode()):
        target = target_at(session, space, note.key, note, untrusted=untrusted)
        if target.current:
            target = replace(target, path=target.current.content.path)
        elif not target.held and not re.fullmatch(rf"knowledge/{slug}(-\d+)?\.md", note.key):
            continue  # The path that someone else chose for a held note is held text too.
        old = starting_point(session, target)
        if old is None or old.body.strip() == text.encode().strip():
            return target
    candidates = (paths.normalise(slug if number == 1 else f"{slug}-{number}") for number in count(1))
    path = next(path for path in candidates if notes.at(session.db, space, path) is None)
    return target_at(session, space, path, None, untrusted=untrusted)


def existing(session: Session, address: str) -> tuple[Target, Content]:
    """Return the target for an address and the content to change, or raise if this space has no such note."""
    target = locate(session, address)
    # A quarantined draft is nobody's to read, and a failed edit would tell of its words.
    content = target.live if target.untrusted else starting_point(session, target)
    if content is None:
        _refuse_if_elsewhere(session, target, address)
        raise NotFound(f"there is no note {target.handle} in {target.space.name}. Find it with `search` or `list`.")
    return target, content


def _refuse_if_elsewhere(session: Session, target: Target, address: str) -> None:
    for space, note in addresses.matches(session, address):
        if note.live and space.id != target.space.id:
            raise Forbidden(
                f"{note.key} belongs to {space.name} and is read-only from {target.space.name}. "
                f"To change it there, name it as {space.name}:{note.key}"
            )
