"""Erasing: the one change that cannot be undone."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from wellkept.memory.core import Number, Session, writes
from wellkept.memory.notes import addresses
from wellkept.memory.notes.preconditions import require_revision
from wellkept.model import names, paths
from wellkept.model.content import Content
from wellkept.model.facts import MAX_FACT
from wellkept.model.nouns import NoteRecord, Role, Space
from wellkept.model.results import Erased
from wellkept.recall.search import index
from wellkept.store import fingerprints, folders, messages, notes, revisions, suggestions, threads
from wellkept.store.db.database import Transaction
from wellkept.text.terms import terms

_QUOTE = re.compile(r'^quote: (".*")\r?(?:\n|\Z)', re.MULTILINE)


@writes("erase", "path if_revision", route="POST /erase/{path}", erases=True)
def erase(session: Session, path: str, *, if_revision: Number | None = None) -> Erased:
    """Remove every revision of a note, held ones too, from the tables, the index and the database's own files.

    Notes deleted at that path go too, as do suggestions that repeat them. A path under `untrusted/` erases only what is
    quarantined there. The audit trail keeps the event. For owners only, and it works where memory is switched off.
    """
    db = session.db
    named, rest = addresses.split(session, path)
    space, given = named or session.home, paths.normalise(rest)
    found = notes.all_at(db, space, paths.unquarantined(given))
    by_id = addresses.with_id(session, rest)
    found = [addresses.only(note, by_id, rest) for note in found]
    if by_id and not found:
        space, found = by_id[0][0], [by_id[0][1]]
    session.actor.require(Role.OWNER, space, "erase")
    if found:
        require_revision(session, found[0], if_revision)
    total = sum(erase_note(session, space, it, only_untrusted=given != paths.unquarantined(given)) for it in found)
    if not total:
        raise addresses.missing(session, path)
    return Erased(id=found[0].uuid, space=space.name, revisions=total, notice=db.database.erase_notice)


def erase_note(session: Session, space: Space, note: NoteRecord, *, only_untrusted: bool = False) -> int:
    """Erase a note for an owner of its space, and return how many revisions it had."""
    db = session.db
    if paths.section_of(note.key) == "chat" and not (only_untrusted or names.is_past(space.name)):
        remove_quotes(db, space, [note])
        threads.keep_out(db, space, note)
    if erased := remove(db, space, note, only_untrusted=only_untrusted):
        detail = f"revisions={erased} quarantined" if only_untrusted else f"revisions={erased}"
        session.record("erase", space, note.uuid, detail=detail)
    db.needs_scrub = True
    return erased


def remove(db: Transaction, space: Space, note: NoteRecord, *, only_untrusted: bool = False) -> int:
    """Take a note out of the tables and the index, and return how many revisions it had. It records no event."""
    if note.live and not only_untrusted:
        index.update(db, note, Content(note.key).tombstone())
        folders.adjust(db, space.id, note.key, -1)
    suggestions.erase(db, space, note)
    erased = revisions.erase(db, note, only_untrusted=only_untrusted)
    fingerprints.drop_unused(db, note)
    notes.remove_if_empty(db, note)
    return erased


def remove_quotes(db: Transaction, space: Space, erasing: Sequence[NoteRecord]) -> None:
    """Take capture's quotes of some messages out of a space's facts, and drop the suggestions that have one."""
    facts, suggested = messages.quoting(db, space), [] if space.kind == "user" else messages.suggested(db, space)
    said = [set(terms(it)) for it in messages.texts(db, [it.id for it in erasing])] if facts or suggested else []

    def is_said(quote: str) -> bool:
        # By its terms, since a quote may skip pasted code, and may be cut within its last word.
        wanted = set(terms(quote)[: -1 if len(quote) >= MAX_FACT else None])
        return any(wanted <= it for it in said)

    for id, front_matter in facts:
        if (found := _QUOTE.search(front_matter)) and is_said(_unquoted(found[1])):
            messages.set_front_matter(db, id, front_matter.replace(found[0], ""))
    for id, fact in suggested:
        if is_said(json.loads(fact)["quote"]):
            messages.remove_suggestion(db, id)


def _unquoted(value: str) -> str:
    with suppress(ValueError):
        return str(json.loads(value))
    return value
