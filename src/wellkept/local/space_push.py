"""Pushing a space from this machine's store to a server: working out what is new, and sending that in pages."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar

from wellkept.memory.core.client import BaseClient
from wellkept.memory.core.outcomes import refusal
from wellkept.memory.history.departure import Outline, Part, Source
from wellkept.memory.history.push import push_page, standing
from wellkept.memory.history.runs import end_run, start_run
from wellkept.model import names, paths
from wellkept.model.errors import Forbidden, Invalid, MemoryOff, NotFound, Unavailable, WellkeptError
from wellkept.model.pushes import (
    ERASED,
    HELD,
    LEFT_OUT,
    MAX_IDS,
    MAX_REVISIONS,
    Arrived,
    Destination,
    PushedNote,
    Receipt,
    Standing,
    Tally,
    left_out,
)
from wellkept.model.results import Outcome, Report

Note = list[Outline]
"""Revisions of one note, in the order in which they are sent."""
T = TypeVar("T", Outline, Note)

_PAGE = 1_000_000
"""About the bytes of new text in a page, which keeps other writers waiting while the server screens and indexes it."""
_OTHER_COPY = "the server has revisions of it from another copy of this store, and its note is left alone."
_FAILED = ("refused", "conflict")


def push_space(
    source: Source,
    server: BaseClient,
    name: str,
    to: str | None = None,
    *,
    dry_run: bool = False,
    progress: Callable[[int, int], object] | None = None,
) -> Report:
    """Copy what a server lacks of a space, with its agents' and users' own. The report's run takes all that back."""
    top = source.space(name)
    destination = Destination(space=to or source.typed(top.name), kind=top.kind, settings=source.settings(top))
    if top.kind in ("personal", "agent") and not names.holder_of(destination.space):
        destination = Destination(space=destination.space)
    server = server.with_caller(space=names.ROOT)
    there = _standing(server, destination)
    push = _Push(source, server, dry_run, progress)
    plans = [(part, push.plan(part, destination, there.space)) for part in source.parts(top)]
    run = None
    if any(notes for _, notes in plans) or not push.items:
        with push.running(sum(len(it) for _, notes in plans for it in notes)) as run:
            # A user's runs wait for their notes, so that nothing comes back of one who has been forgotten.
            push.begin(destination, [it for part, notes in plans if part.user is None for note in notes for it in note])
            for part, notes in plans:
                push.send(part, replace(destination, agent=part.agent, user=part.user), notes)
    stored = any(it.status not in (*_FAILED, "unchanged", "skipped") for it in push.items)
    return Report(run=run if stored else None, items=tuple(push.items), skipped=tuple(source.left_behind(top, there)))


def _standing(server: BaseClient, destination: Destination) -> Standing:
    """Return what the server says of the destination, or raise if nothing can be pushed there."""
    try:
        return server.call(standing, destination, [])
    except NotFound as error:
        if standing.name not in error.message:
            raise
        raise Unavailable(
            f"{server.backend.location} runs an older Wellkept, which cannot take a push. "
            "Ask its operator to upgrade it, or use export and import, which leave history behind."
        ) from None


@dataclass
class _Push:
    """One push under way, with the outcomes so far."""

    source: Source
    server: BaseClient
    dry_run: bool
    progress: Callable[[int, int], object] | None
    items: list[Outcome] = field(default_factory=list)
    _ahead: Tally = field(default_factory=Tally)
    _done: int = 0
    _total: int = 0

    def plan(self, part: Part, to: Destination, there: str) -> list[Note]:
        """Return what the server lacks of each note, in the order to send them. The others' outcomes are known now."""
        there += part.space.name.removeprefix(names.before_holder(part.space.name)) if part.agent or part.user else ""
        notes, wanted = self.source.notes(part.space), list[tuple[tuple[bool, int], Note]]()
        for some in (notes[at : at + MAX_IDS] for at in range(0, len(notes), MAX_IDS)):
            found = self.server.call(standing, to, [it[0].note for it in some])
            for note in some:
                id, receipt = note[0].note, found.receipts.get(note[0].note)
                outcome = Outcome(space=there, path=_path(note), status="unchanged")
                if id in found.erased:
                    self.items.append(replace(outcome, status="skipped", reason=ERASED))
                elif (new := _unsent(note, receipt or Receipt())) is None:
                    self.items.append(replace(outcome, status="conflict", code="conflict", reason=_OTHER_COPY))
                elif new:
                    wanted.append((_turn(new, is_known=bool(receipt)), new))
                else:
                    self.items.append(outcome)
        return [note for _, note in sorted(wanted, key=lambda it: it[0])]

    @contextmanager
    def running(self, total: int) -> Iterator[str | None]:
        """Have the block's pages be one run on the server, and yield its id. A dry run has none."""
        self._total = total
        if self.dry_run:
            yield None
            return
        run = self.server.call(start_run, label="push").run
        self.server = self.server.with_caller(run=run)
        yield run
        with suppress(WellkeptError):  # All is stored, and webhooks only wait a little longer for a run that is open.
            self.server.call(end_run)

    def begin(self, to: Destination, outlines: Sequence[Outline]) -> None:
        """Make the space if it is missing, and store the runs in their order, which is not that of the notes."""
        runs = [] if self.dry_run else self.source.runs(outlines)
        for at in range(0, len(runs) or 1, MAX_REVISIONS):
            self.server.call(push_page, to, runs[at : at + MAX_REVISIONS], [], dry_run=self.dry_run)

    def send(self, part: Part, to: Destination, notes: list[Note]) -> None:
        """Send one space's notes. If it is an agent's or a user's that is closed to the pusher, say so and go on."""
        self._ahead = Tally()
        try:
            for page in _pages(notes):
                is_long = len(page[0]) > 1 and _weight(page[0]) > _PAGE
                self.items += self._send_long(to, page[0]) if is_long else self._send_page(to, page)
        except (Forbidden, Invalid, MemoryOff) as error:
            if not (to.agent or to.user):
                raise
            self.items.append(refusal(to.space, part.space.name, error))

    def _send_long(self, to: Destination, note: Note) -> list[Outcome]:
        """Send a note in several pages, unless its present text would be refused, and an older one left standing."""
        lived, drafts = [it for it in note if it.published], [it for it in note if not it.published]
        tried = self._call(to, [lived[-1:]], dry_run=True).items if lived else ()
        if failed := [it for it in tried if it.status in _FAILED]:
            self._advance(len(note))
            return failed
        *earlier, last = list(_pages(lived)) or [[]]
        outcomes = []
        for some in earlier:
            for it in self._call(to, [some], dry_run=self.dry_run).items:
                if it.status in _FAILED and LEFT_OUT not in str(it.reason):  # The whole page was.
                    outcomes.append(replace(it, reason=left_out([each.number for each in some], it.reason)))
                elif it.status in _FAILED:
                    outcomes.append(it)
            self._advance(len(some))
        for some in filter(None, [last, *_pages(drafts)]):
            outcomes += self._send_page(to, [some])
        return outcomes

    def _send_page(self, to: Destination, page: list[Note]) -> list[Outcome]:
        arrived = self._call(to, page, dry_run=self.dry_run)
        self._ahead += arrived.added if self.dry_run else Tally()
        self._advance(sum(map(len, page)))
        return list(arrived.items)

    def _call(self, to: Destination, page: list[Note], *, dry_run: bool) -> Arrived:
        sent = [PushedNote(id=it[0].note, revisions=self.source.revisions(it)) for it in page]
        runs = self.source.runs([it for note in page for it in note])
        return self.server.call(push_page, to, runs, sent, ahead=self._ahead, dry_run=dry_run)

    def _advance(self, revisions: int) -> None:
        self._done += revisions
        if self.progress:
            self.progress(self._done, self._total)


def _unsent(note: Note, receipt: Receipt) -> Note | None:
    """Return the revisions that a receipt does not cover, or None if it is for another history than this note's."""
    lived = [it for it in note if it.published]
    if receipt.tip:
        tips = [at for at, it in enumerate(lived) if (it.number, it.digest) == (receipt.tip, receipt.digest)]
        if not tips:
            return None
        lived = lived[tips[0] + 1 :]

    def is_news(draft: Outline) -> bool:
        return draft.number not in receipt.drafts or (draft.number in receipt.waiting) != (draft.state in HELD)

    return [*lived, *(it for it in note if not it.published and is_news(it))]


def _turn(note: Note, *, is_known: bool) -> tuple[bool, int]:
    """Return a key that sends first the notes that free a path there, and then the others as they were last touched.

    Messages stay in the order in which they were logged.
    """
    frees_a_path = is_known and any(it.change in ("move", "delete") for it in note)
    return not frees_a_path, 0 if paths.section_of(_path(note)) == "chat" else note[0].touched


def _path(note: Note) -> str:
    return next((it for it in reversed(note) if it.published), note[-1]).path


def _weight(it: Outline | Note) -> int:
    """Return how much of a page a revision or a note takes up. Text that a revision only repeats costs little."""
    if isinstance(it, list):
        return sum(map(_weight, it))
    return max(_PAGE // MAX_REVISIONS, it.stored + it.size // 8)


def _pages(items: Iterable[T]) -> Iterator[list[T]]:
    """Yield revisions or notes in pages. One that is too large for a page is alone."""
    page, filled = list[T](), 0
    for it in items:
        if (filled := filled + _weight(it)) > _PAGE and page:
            yield page
            page, filled = [], _weight(it)
        page.append(it)
    if page:
        yield page
