"""What an agent is told without asking: the brief, notices of change, and notes that bear on a prompt or a file."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from wellkept.memory.access import visibility
from wellkept.memory.core import Number, Position, Session, reads
from wellkept.memory.notes import describe
from wellkept.model.records import Record
from wellkept.model.results import Entry
from wellkept.recall import brief as briefs
from wellkept.recall.search import prompt_match
from wellkept.store import events, listing
from wellkept.store.listing import Selection

MAX_NOTICES = 8
PROMPT_NOTES = 3
FILE_NOTES = 5
RECALL_SIZE = 1900

_VERBS = {"create": "added", "delete": "deleted", "move": "moved to this path"}


class Passage(Record):
    """Text for an agent's context, and the ids of the notes that it need not be shown again."""

    text: str
    notes: tuple[str, ...]


class Notice(Record):
    """A note, named as from the caller's space, and what happened to it."""

    address: str
    happened: str


class News(Record):
    """Where the caller stands as of the event `cursor`, and the first of `total` changes that led there."""

    cursor: int
    memory: bool
    run: str | None
    spaces: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = ()
    total: int = 0
    erasure: int = 0
    """The last event that destroyed any text."""


@reads("news", "cursor")
def news(session: Session, cursor: Position | None) -> News:
    """Return the notes in view that others changed or a reviewer accepted after `cursor`: none if that is None."""
    on = visibility.memory_setting(session, session.home).on
    run = session.run.uuid if session.run else None
    now = News(cursor=events.last_seq(session.db), memory=on, run=run, erasure=events.last_erasure(session.db))
    if not on:
        return now
    spaces = [space.name for space in visibility.view(session)]
    after = now.cursor if cursor is None else cursor
    changes, total = events.published_since(session.db, after, spaces, except_by=session.run, limit=MAX_NOTICES)
    notices = tuple(_notice(change, session.home.name) for change in changes)
    return replace(now, spaces=tuple(spaces), notices=notices, total=total)


@reads("opening", "cap tools")
def hook_brief(session: Session, *, cap: Number, tools: bool = True) -> Passage:
    """Return the brief within `cap` bytes, with the ids of the notes shown whole. All its notes count as served."""
    budget = min(session.home.policy.brief_budget, cap)
    brief = briefs.compose(session.db, session.home, visibility.view(session), budget, tools=tools)
    session.served += brief.shown
    return Passage(text=brief.text, notes=tuple(entry.id for entry, whole in brief.shown.items() if whole))


@reads("for_prompt", "prompt skip")
def for_prompt(session: Session, prompt: str, *, skip: Sequence[str] = ()) -> Passage:
    """Return, and record as served, the few unexpired knowledge notes not in `skip` that clearly match a prompt."""
    # Skipping comes after the cut, or a repeated prompt would dig up ever weaker matches.
    hits = prompt_match.matches(session.db, _knowledge(session), prompt)[:PROMPT_NOTES]
    return _passage(session, [(hit, hit.snippet) for hit in hits if hit.id not in skip])


@reads("for_files", "files skip")
def for_files(session: Session, files: Sequence[str], *, skip: Sequence[str] = ()) -> Passage:
    """Return, and record as served, the newest unexpired knowledge not in `skip` whose refs cover any of the files."""
    db, selection = session.db, _knowledge(session)
    refs = {ref for file in files for ref in listing.with_ref(db, selection, f"file:{file}").refs or ()}
    entries = listing.entries(db, replace(selection, refs=list(refs)), len(skip) + FILE_NOTES) if refs else {}
    return _passage(session, [(entry, "") for entry in entries.values() if entry.id not in skip][:FILE_NOTES])


def _knowledge(session: Session) -> Selection:
    """Select the view's unexpired knowledge. Other sections skip review, so they must not reach an agent unasked."""
    return visibility.live_notes(session, section="knowledge", current=True)


def _notice(published: events.Published, home: str) -> Notice:
    happened = _VERBS.get(published.change, "changed")
    if published.undone:
        happened = "undone, and is gone" if published.change == "delete" else "undone, and is as it was before"
    elif published.replaced_by:
        happened = f"replaced by {published.replaced_by}"
    elif published.reviewed:
        happened = "confirmed as deleted" if published.change == "delete" else "confirmed"
    return Notice(address=briefs.address(published, home), happened=happened)


def _passage(session: Session, found: Iterable[tuple[Entry, str]]) -> Passage:
    """Render a line for each note that fits, then its text or excerpt if that fits, and record them as served."""
    room, chosen = RECALL_SIZE, list[tuple[Entry, str, str]]()
    for entry, excerpt in found:
        line = briefs.summary(entry, session.home.name)
        if len(line.encode()) <= room or not chosen:
            chosen.append((entry, line, excerpt))
            room -= len(line.encode())
    text = ""
    session.served += [entry for entry, *_ in chosen]
    for entry, line, excerpt in chosen:
        choices = map(briefs.quote, [describe.text(session, entry) if entry.size <= room else "", excerpt])
        quoted = next((it for it in choices if 0 < len(it.encode()) <= room), "")
        text += line + quoted
        room -= len(quoted.encode())
    return Passage(text=text, notes=tuple(entry.id for entry, *_ in chosen))
