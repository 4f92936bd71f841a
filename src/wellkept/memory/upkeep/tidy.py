"""Notes that overlap: listing them, and proposing the merges that lose nothing."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from wellkept.memory.access import visibility
from wellkept.memory.core import PageSize, Session, reads, writes
from wellkept.memory.core.outcomes import outcome_of, refusal
from wellkept.memory.notes import clashing
from wellkept.memory.notes.change import Change, Target, target_at
from wellkept.memory.notes.gate import submit
from wellkept.memory.notes.review import close
from wellkept.model.content import Content
from wellkept.model.errors import Forbidden, WellkeptError
from wellkept.model.nouns import Role
from wellkept.model.records import Record
from wellkept.model.results import Entry, Hit, Outcome, Report
from wellkept.recall.similarity.overlap import matches, one_line
from wellkept.recall.similarity.redundancy import adds_nothing
from wellkept.store import clashes, listing, notes, revisions
from wellkept.store.listing import Selection
from wellkept.text.sentences import sentences

NEWEST = 500
"""How many notes are compared by their words. Notes with the same text are found in the whole space."""
SECONDS = 1
MAX_MERGED = 100
MERGE = "merge"
"""The flag on each of tidy's proposals."""


class Overlap(Record):
    """A note, and one that it seems to repeat or contradict."""

    note: Entry
    other: Hit

    @property
    def is_clash(self) -> bool:
        """Whether the two are marked as disagreeing, and so wait for `settle`."""
        return any(it.id == self.other.id for it in self.note.clashes)


class Overlaps(Record):
    """Pairs of notes, most alike first. Unless it is `complete`, a limit was reached and there may be more."""

    pairs: tuple[Overlap, ...]
    complete: bool


class _Note(NamedTuple):
    uuid: str
    target: Target
    content: Content


@reads("overlaps", "limit", route="GET /overlaps")
def overlaps(session: Session, *, limit: PageSize = 50) -> Overlaps:
    """List pairs of this space's knowledge notes that seem to repeat or contradict each other, likest first."""
    visibility.require_open(session, Role.READER, session.home, "read")
    within = Selection([session.home.id], session.home.name)
    kept = clashes.kept(session.db, session.home.id)
    # The oldest copy of a text stands for them all.
    oldest = {copy: first for first, *others in _copies(session, within, limit + len(kept) + 1) for copy in others}
    texts = listing.texts(session.db, list(set(oldest.values())))
    compared = 0
    found = {pair: (1.0, one_line(texts[pair[1]])) for pair in oldest.items() if frozenset(pair) not in kept}
    for id, alike in _newest(session, within):
        if len(found) > limit:
            break
        compared += 1
        for other, match in alike.items():
            pair = (oldest.get(id, id), oldest.get(other, other))
            if pair[0] != pair[1] and pair[::-1] not in found and frozenset(pair) not in kept:
                found.setdefault(pair, match)
    chosen = sorted(found.items(), key=lambda it: -it[1][0])[:limit]
    entries = listing.entries(session.db, replace(within, ids=list({id for pair, _ in chosen for id in pair})))
    entries = dict(zip(entries, clashing.marked(session, list(entries.values())), strict=True))
    pairs = [
        Overlap(note=entries[id], other=Hit(**vars(entries[other]), score=score, snippet=snippet))
        for (id, other), (score, snippet) in chosen
    ]
    total = listing.count_current(session.db, within.spaces, ["knowledge"])
    return Overlaps(pairs=tuple(pairs), complete=compared >= total and len(found) <= limit)


@writes("tidy", "dry_run", route="POST /tidy", concurrent=True)
def tidy(session: Session, *, dry_run: bool = False) -> Report:
    """Propose, as one run, to merge notes that add nothing to another. Nothing changes until a reviewer confirms.

    It takes the place of your earlier tidying, if that still waits.
    """
    visibility.require_open(session, Role.CONTRIBUTOR, session.home, "write")
    if session.run and session.run.untrusted:
        raise Forbidden("an untrusted run cannot merge notes. Ask a person to do it.")
    with session.dry_run(dry_run):
        # The run is made here, or a merge that is refused would take it back with its own changes.
        run = session.writing_run()
        withdrawn = _withdraw_earlier(session)
        items = [item for kept, copies in _merges(session) for item in _propose(session, kept, copies)]
        proposed = {item.path for item in items}
        items += [item for item in withdrawn if item.path not in proposed]
    return Report(run=None if dry_run else run.uuid, items=tuple(items))


def _copies(session: Session, within: Selection, limit: int) -> list[list[int]]:
    """Return groups of notes with the same text, each oldest first, with about `limit` spare copies in all."""
    groups = []
    for digest in listing.repeated_digests(session.db, within, limit):
        if limit > 0:
            groups.append(sorted(listing.with_digest(session.db, within, digest, limit + 1)))
            limit -= len(groups[-1]) - 1
    return groups


def _newest(session: Session, within: Selection) -> Iterator[tuple[int, dict[int, tuple[float, str]]]]:
    """Yield each of the notes written last, with the score and snippet of those it overlaps, while time lasts."""
    deadline = time.monotonic() + SECONDS
    for id in listing.newest_knowledge(session.db, within, NEWEST):
        if time.monotonic() > deadline:
            return
        yield id, matches(session.db, within, listing.texts(session.db, [id])[id].encode(), id)


def _withdraw_earlier(session: Session) -> list[Outcome]:
    waiting = revisions.held(session.db, visibility.revisions_in(session, [session.home]), "pending")
    own = [held for held in waiting if MERGE in held.flags and session.actor.wrote(held)]
    return [outcome_of(close(session, held, "withdrawn")) for held in own]


def _merges(session: Session) -> list[tuple[_Note, list[_Note]]]:
    """Return each note to keep, with those that add nothing to it, up to `MAX_MERGED` and while time lasts."""
    within = Selection([session.home.id], session.home.name)
    near: dict[int, set[int]] = defaultdict(set)
    for group in _copies(session, within, NEWEST):
        for id in group:
            near[id].update(group)
    for id, alike in _newest(session, within):
        for other in alike:
            near[id].add(other)
            near[other].add(id)
    kept = clashes.kept(session.db, session.home.id)
    free = {id: note for id in near if (note := _undisputed(session, id))}
    merges, room, deadline = [], MAX_MERGED, time.monotonic() + SECONDS
    for id in sorted(
        free, key=lambda id: (-len(sentences(free[id].content.text or "")), not free[id].content.pinned, id)
    ):
        others = (it for it in sorted(near[id] - {id}) if id in free and it in free and {id, it} not in kept)
        if spare := list(islice((it for it in others if adds_nothing(free[it].content, free[id].content)), room)):
            merges.append((free.pop(id), [free.pop(it) for it in spare]))
            room -= len(spare)
        if time.monotonic() > deadline:
            break
    return merges


def _undisputed(session: Session, id: int) -> _Note | None:
    """Return a live note, set to be changed by proposal only, or None if a proposal on it already waits."""
    note = notes.get(session.db, id)
    target = replace(target_at(session, session.home, note.key, note), propose=True)
    if target.live is None or any(held.state == "pending" for held in revisions.held_on(session.db, note)):
        return None
    return _Note(note.uuid, target, target.live)


def _propose(session: Session, kept: _Note, copies: list[_Note]) -> list[Outcome]:
    """Propose deleting copies in favour of `kept`, which takes their refs: all of that, or none."""
    refs = tuple(dict.fromkeys(ref for it in (kept, *copies) for ref in it.content.refs))
    changes = [Change(it.target, it.content.tombstone(), flags=(MERGE,), link=kept.uuid) for it in copies]
    reasons = [f"delete: {kept.content.path} says it all"] * len(copies)
    if refs != kept.content.refs:
        # Last, because confirming a copy's deletion needs the kept note to be as it was.
        changes.append(Change(kept.target, replace(kept.content, refs=refs), flags=(MERGE,)))
        reasons.append("keep, with the refs of its copies")
    try:
        with session.savepoint():
            return [
                replace(outcome_of(submit(session, it)), reason=why) for it, why in zip(changes, reasons, strict=True)
            ]
    except WellkeptError as error:
        return [refusal(session.home.name, it.content.path, error) for it in copies]
