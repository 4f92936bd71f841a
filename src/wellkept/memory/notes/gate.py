"""The one write path. Every change to a note, a reviewer's decisions included, is a call of `submit`."""

from collections.abc import Sequence
from dataclasses import replace

from wellkept.guards.screen import screen
from wellkept.memory.access.secrets import at_hand, refuse_secrets
from wellkept.memory.core import Session
from wellkept.memory.notes import limits, preconditions, publish, replacing
from wellkept.memory.notes.change import Change, target_at, verdict
from wellkept.model import names, paths
from wellkept.model.content import Content, check, check_labels
from wellkept.model.errors import Conflict, Forbidden, InstructionRefused, Invalid
from wellkept.model.nouns import NoteRecord, Revision, Space
from wellkept.model.policy import Policy
from wellkept.model.results import Written
from wellkept.store import notes, revisions

SHRUNK = "shrunk"
_LEAST_SIZE_TO_SHRINK = 200


def submit(session: Session, change: Change) -> Written:
    """Publish a change, hold it for a reviewer, report it unchanged, or raise. Publishing may archive other notes."""
    target, content, brought = change.target, change.content, change.brought
    state = verdict(session, target, content.path)
    _authorise(session, change)
    limits.check_size(target.space, content, quarantined=state == "quarantined")
    check_labels(content)
    session.submitted += len(content.body)
    broken = run_guards(session, target.space, _screened(change), content, also=at_hand(session))
    check(content)
    preconditions.check(session, change, state)
    may_repeat = brought or state == "quarantined"
    if not may_repeat and target.note and target.current and content.same_as(target.current.content):
        return publish.leave_unchanged(session, change, target.note, target.current)
    if state == "live":
        _refuse_unapproved(session, change, broken)

    space = session.save(target.space)
    session.db.will_write()  # A rehearsal ends here.
    note = target.note or notes.add(session.db, space, content.path, brought.note if brought else None)
    change = replace(change, target=replace(target, space=space), flags=_flags(change, broken))
    if state == "pending" or (brought and state == "live"):
        _check_path_is_free(session, change, note)
    if state != "live":
        return (publish.hold_brought if brought else publish.hold)(session, change, note, state)
    revision = publish.revision_for(session, change, note)
    archived = () if brought else _make_room(session, change, note, revision)
    return replace(publish.go_live(session, change, note, revision), archived=archived)


def run_guards(
    session: Session, space: Space, before: Content | None, content: Content, *, also: Sequence[str] = ()
) -> dict[str, str]:
    """Return the rules that `content` newly breaks, each with where it does.

    Raise for a new credential, or for a secret of the space, of one above it or of those named in `also`.
    """
    broken = screen(before, content, _rules(session, space), session.memo)
    refuse_secrets(session, content, [*names.lineage(space.name), *also])
    return broken


def _screened(change: Change) -> Content | None:
    """Return the text that has met the guards already: the live one or, in a run of pushed drafts, the one before."""
    earlier = change.brought.supersedes if change.brought and change.is_past else None
    return earlier.content if earlier else change.target.live


def _ruling(session: Session, space: Space) -> list[Space]:
    """Return the spaces whose guard rules hold in one. An agent's memory also keeps those of where it is working."""
    working_in = names.lineage(session.home.name) if space.kind == "agent" and "/" not in space.name else []
    return session.existing([*names.lineage(space.name), *working_in])


def _rules(session: Session, space: Space) -> Policy:
    """Return a policy with all the keywords and patterns that hold in a space."""
    policies = [it.policy for it in _ruling(session, space)]
    keywords = dict.fromkeys(keyword for it in policies for keyword in it.keywords)
    patterns = dict.fromkeys(pattern for it in policies for pattern in it.patterns)
    return Policy(keywords=tuple(keywords), patterns=tuple(patterns))


def _authorise(session: Session, change: Change) -> None:
    """Refuse what the caller's run may not do. Their role was checked when the target was made."""
    target, content, namespace = change.target, change.content, session.namespace
    if paths.section_of(content.path) == "untrusted":
        raise Invalid("untrusted/ holds only what is written with --untrusted. Choose a path in another section.")
    if names.is_past(target.space.name) and not change.transcribed:
        raise Forbidden(
            f"{target.space.name} is a record of what was said, and cannot be changed. "
            "To take a conversation out of it: wellkept conversations forget ID"
        )
    if any(paths.in_namespace(path, namespace) != path for path in (target.path, content.path)):
        raise Forbidden(
            f"this run writes kv/ only under kv/{namespace}/. Use a path there, or do this outside the run."
        )
    if target.untrusted and (content.deleted or change.link or paths.fold(content.path) != paths.fold(target.path)):
        raise Forbidden("an untrusted run cannot move, replace or delete a note. Ask a person to do it.")


def _refuse_unapproved(session: Session, change: Change, broken: dict[str, str]) -> None:
    """Raise `InstructionRefused` for wording that breaks a rule, unless a reviewer has accepted it."""
    if change.reviewed:
        broken = screen(change.reviewed, change.content, _rules(session, change.target.space), session.memo)
    rules = [rule for rule in broken if rule not in change.approved]
    if "instruction" in rules:
        raise InstructionRefused(
            f"{broken['instruction']} reads like an attempt to override a model's rules, so nothing was stored. "
            "State it as a plain fact, or write it with --untrusted for a person to promote."
        )
    if rules:
        first = rules[0].partition(":")[2]
        ruling = _ruling(session, change.target.space)
        set_in = next(it.name for it in ruling if first in it.policy.keywords + it.policy.patterns)
        raise InstructionRefused(
            f"{broken[rules[0]]} breaks a rule of {set_in} ({', '.join(rules)}), so nothing was stored. "
            "Reword it, or write it with --untrusted for a person to promote."
        )


def _flags(change: Change, broken: dict[str, str]) -> tuple[str, ...]:
    """Return a change's own flags, the `broken` rules, and `SHRUNK` if a note that is not short loses over half."""
    flags, size = [*broken, *change.flags], len(change.target.live.body) if change.target.live else 0
    if size >= _LEAST_SIZE_TO_SHRINK and not change.content.deleted and len(change.content.body) < size // 2:
        flags.append(SHRUNK)
    return tuple(dict.fromkeys(flags))


def _check_path_is_free(session: Session, change: Change, note: NoteRecord) -> None:
    path = change.content.path
    if change.content.deleted or change.is_past:
        return
    if other := notes.in_the_way(session.db, change.target.space, path, note):
        if change.brought:
            pusher = session.actor.launcher.name
            waiting = (it.content for it in revisions.held_on(session.db, other) if it.launcher == pusher)
            is_leaving = any(it.deleted or paths.fold(it.path) != other.key for it in waiting)
            remedy = "Its move or deletion waits for review. After that," if is_leaving else "Move one of the two, and"
            raise Conflict(f"the server has a different note at {other.key}. {remedy} push again.")
        raise Conflict(
            f"the note {other.key} is in the way of {path}. Choose another path, or move or delete that note."
        )


def _make_room(session: Session, change: Change, note: NoteRecord, revision: Revision) -> tuple[str, ...]:
    """Archive the note that a revision replaces, then return the paths archived for the cap. A taken path raises."""
    space, before, content = change.target.space, change.target.live, change.content
    if content.deleted:
        return ()
    if (old := replacing.linked(session, revision)) and old[0].live and old[1].content.is_knowledge:
        _archive(session, space, old[0], revision, replaced_by=note.uuid)
    if before is None or before.path != content.path:
        _check_path_is_free(session, change, note)
    if not content.is_knowledge or (before and before.is_knowledge):
        return ()
    stalest = limits.to_archive(session.db, space, change.spared)
    return tuple(_archive(session, space, it, revision) for it in stalest)


def _archive(session: Session, space: Space, note: NoteRecord, cause: Revision, replaced_by: str | None = None) -> str:
    target = target_at(session, space, note.key, note)
    assert target.live is not None
    change = Change(target, target.live.tombstone(), link=replaced_by, cause=cause, action="archive")
    return submit(session, change).path
