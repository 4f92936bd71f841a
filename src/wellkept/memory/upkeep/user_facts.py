"""Facts about an application's user. They go to that user's space alone, and a changed one needs no reviewer."""

import json
from collections.abc import Sequence
from dataclasses import replace

from wellkept.memory.access import visibility
from wellkept.memory.core import Session
from wellkept.memory.notes import describe
from wellkept.memory.notes.change import Change, target_at
from wellkept.memory.notes.gate import submit
from wellkept.memory.notes.write import place_for
from wellkept.memory.upkeep import facts
from wellkept.model import metadata
from wellkept.model.content import Content, Draft, first_words
from wellkept.model.errors import Conflict, CredentialRefused, Full, InstructionRefused, Invalid, TooLarge
from wellkept.model.facts import AGENT, MAX_FACT, Fact
from wellkept.model.nouns import NoteRecord
from wellkept.model.results import Hit
from wellkept.recall.search.pipeline import MAX_QUERY, by_keyword
from wellkept.store import backlog, notes, revisions
from wellkept.store.backlog import Shown

MAX_RELATED, MAX_NEWEST = 20, 40


def related(session: Session, messages: Sequence[Shown]) -> list[Shown]:
    """Return the user's facts that the messages may change: those that share words with them, and the newest."""
    said = " ".join(it.text[: MAX_QUERY // len(messages)] for it in messages)
    return backlog.facts(session.db, session.home, [it.id for it in _matching(session, said)], MAX_NEWEST)


def file(session: Session, found: Sequence[tuple[Fact, Shown, Shown | None]], *, propose: bool) -> list[str]:
    """Submit facts as one run, each with its message and any note that it replaces. Return what became of each."""
    with session.run_in(session.home, AGENT):
        return [_try_filing(session, *it, propose) for it in found]


def _try_filing(session: Session, fact: Fact, message: Shown, named: Shown | None, propose: bool) -> str:
    try:
        with session.savepoint():
            return _file(session, fact, message, _replaced(session, fact, named), propose)
    except CredentialRefused:
        return "credential"
    except Invalid:
        return "malformed"
    except (Conflict, Full, InstructionRefused, TooLarge):
        return "no_place"


def _matching(session: Session, text: str) -> list[Hit]:
    own = visibility.live_notes(session, [session.home], section="knowledge", current=True)
    return by_keyword(session.db, own, text, MAX_RELATED)


def _saying(session: Session, fact: Fact) -> str | None:
    """Return the id of a note of the user's that has a fact's gist."""
    gist = facts.gist(fact.text)
    return next((it.id for it in _matching(session, fact.text) if facts.gist(describe.text(session, it)) == gist), None)


def _replaced(session: Session, fact: Fact, named: Shown | None) -> NoteRecord | None:
    """Return the live note that the model named or, for a correction that names none, the one that it plainly meets."""
    if named:  # An earlier fact of the same reply may have replaced it.
        return note if (note := notes.get(session.db, named.note)).live else None
    hit = facts.contradicted(session, session.home, fact)
    return notes.with_id(session.db, hit.id)[0] if hit and hit.size <= MAX_FACT else None


def _file(session: Session, fact: Fact, message: Shown, replaced: NoteRecord | None, propose: bool) -> str:
    old = revisions.current(session.db, replaced)
    is_outdated = old and old.stated_at > message.created_at  # The message waited, and the application wrote since.
    if facts.is_in_view(session, fact):
        # The application may have remembered the new fact itself, and left the old one.
        if replaced and old and not is_outdated and (new := _saying(session, fact)) not in (None, old.note):
            target = replace(target_at(session, session.home, replaced.key, replaced), propose=propose)
            submit(session, Change(target, old.content.tombstone(), link=new))
        return "known"
    if is_outdated:
        return "outdated"
    target = replace(place_for(session, session.home, fact.text, None, False), propose=propose)
    kept = old.content if old else Content(target.path)
    draft = Draft(
        target.path,
        fact.text.encode(),
        first_words(fact.text),
        kind=kept.kind,
        refs=kept.refs,
        pinned=kept.pinned,
        metadata=metadata.decode(kept.metadata),  # Or a filter that found the old fact would find none.
        # Not the quote, which would outlive a message that is erased.
        front_matter=f"message: {json.dumps(message.path, ensure_ascii=False)}\n",
    )
    content = draft.apply_to(Content(target.path))
    written = submit(session, Change(target, content, link=old.note if old else None, stated_at=message.created_at))
    return "proposed" if written.status == "pending" else "saved"
