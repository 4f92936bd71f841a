"""Suggestions: facts that wait for their person, and the digests of those that were dismissed."""

from datetime import datetime, timedelta
from uuid import uuid4

import msgspec

from wellkept.model import names
from wellkept.model.content import digest
from wellkept.model.facts import Fact
from wellkept.model.nouns import NoteRecord, Principal, Space
from wellkept.model.records import Record
from wellkept.model.times import now
from wellkept.store.db.database import Transaction
from wellkept.store.db.rows import row_reader

MAX_OPEN, OPEN_FOR = 50, timedelta(days=30)
MAX_DISMISSED, DISMISSED_FOR = 1000, timedelta(days=365)


class Waiting(Record):
    id: int
    uuid: str
    space: str
    fact: Fact
    untrusted: bool
    created_at: datetime
    expires: datetime


_read_waiting = row_reader(Waiting, fact=msgspec.json.Decoder(Fact).decode)


def add(db: Transaction, person: Principal, space: Space, fact: Fact, gist: str, *, untrusted: bool) -> None:
    """Suggest a fact, dropping the person's oldest beyond `MAX_OPEN`. A repeat is recognised by its `gist`."""
    db.insert(
        "suggestions",
        uuid=str(uuid4()),
        person_id=person.id,
        space_id=space.id,
        fact=msgspec.json.encode(fact).decode(),
        untrusted=untrusted,
        gist=digest(gist.encode()),
        text_digest=digest(fact.text.encode()),
        quote_digest=digest(fact.quote.encode()),
        created_at=now(),
        expires=now() + OPEN_FOR,
    )
    _trim(db, person)


def waiting(db: Transaction, person: Principal) -> list[Waiting]:
    """Return a person's open suggestions, newest first."""
    sql = """SELECT g.id, g.uuid, s.name, g.fact, g.untrusted, g.created_at, g.expires
    FROM suggestions g JOIN spaces s ON s.id = g.space_id
    WHERE g.person_id = :person AND g.fact IS NOT NULL AND g.expires > :now ORDER BY g.id DESC"""
    return [_read_waiting(row) for row in db.all(sql, person=person.id, now=now())]


def count(db: Transaction, person: Principal) -> int:
    """Return how many open suggestions a person has."""
    sql = "SELECT count(*) FROM suggestions WHERE person_id = :person AND fact IS NOT NULL AND expires > :now"
    return int(db.value(sql, person=person.id, now=now()))


def was_made(db: Transaction, person: Principal, space: Space, fact: Fact, gist: str, *, untrusted: bool) -> bool:
    """Whether this gist or quote was dismissed, or this gist is open: as untrusted, only if `untrusted` is set."""
    sql = """SELECT 1 FROM suggestions WHERE person_id = :person AND space_id = :space AND expires > :now
    AND (fact IS NULL AND quote_digest = :quote OR gist = :gist AND (fact IS NULL OR untrusted IN :trust))"""
    digests = {"gist": digest(gist.encode()), "quote": digest(fact.quote.encode())}
    return bool(db.value(sql, person=person.id, space=space.id, now=now(), trust=[False, untrusted], **digests))


def dismiss(db: Transaction, person: Principal, suggestion: Waiting) -> None:
    """Drop a suggestion's words, and keep its digests so that it is not made again."""
    db.update("suggestions", suggestion.id, fact=None, expires=now() + DISMISSED_FOR)
    _trim(db, person)


def remove(db: Transaction, suggestion: Waiting) -> None:
    db.execute("DELETE FROM suggestions WHERE id = :id", id=suggestion.id)


def remove_all_of(db: Transaction, person: Principal) -> None:
    if db.all("DELETE FROM suggestions WHERE person_id = :person RETURNING id", person=person.id):
        db.needs_scrub = True


def erase(db: Transaction, space: Space, note: NoteRecord) -> None:
    """Delete the suggestions of a space, or of its person, that say or quote a text of the note's revisions.

    Call it before those revisions are erased.
    """
    said = "SELECT digest FROM revisions WHERE note_id = :note"
    sql = f"""DELETE FROM suggestions WHERE (text_digest IN ({said}) OR quote_digest IN ({said}))
    AND (space_id = :space OR person_id IN (SELECT id FROM principals WHERE name = :holder))"""
    db.execute(sql, note=note.id, space=space.id, holder=names.holder_of(space.name) or "")


def _trim(db: Transaction, person: Principal) -> None:
    """Delete expired suggestions, and a person's oldest open and dismissed ones beyond their limits."""
    db.execute("DELETE FROM suggestions WHERE expires <= :now", now=now())
    for state, limit in (("fact IS NOT NULL", MAX_OPEN), ("fact IS NULL", MAX_DISMISSED)):
        theirs = f"FROM suggestions WHERE person_id = :person AND {state}"
        newest = f"SELECT id {theirs} ORDER BY expires DESC, id DESC LIMIT :limit"
        db.execute(f"DELETE {theirs} AND id NOT IN ({newest})", person=person.id, limit=limit)
