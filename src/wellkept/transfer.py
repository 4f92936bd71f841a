"""Import and export as a whole: files on this side, and a page of notes at a time on the store's."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TypeVar

from wellkept.formats import export as exporter
from wellkept.formats import importer
from wellkept.formats.importer import Item
from wellkept.handle import Handle
from wellkept.memory.outcomes import refusal, safe_to_show
from wellkept.memory.spaces import check_space
from wellkept.memory.transfer import PAGE_BYTES, export_page, import_drafts
from wellkept.model.content import Draft
from wellkept.model.errors import Invalid
from wellkept.model.results import Exported, Note, Outcome, Report

T = TypeVar("T")
Progress = Callable[[int, int | None], object]
"""Told how many items are done, and of how many if that is known."""

IMPORT_PAGE = 200
"""Notes in one transaction of an import. Other writers get their turn in between."""


def import_notes(memory: Handle, source: Path, untrusted: bool, progress: Progress | None) -> Report:
    files = importer.find_files(source)
    if not files:
        raise Invalid(f"{source} holds no notes. Give a folder of .md, .mdc, .markdown or .txt files.")
    space, run = memory._call(check_space), None
    outcomes: list[Outcome] = []
    for page in pages(importer.read_files(source, files), _size):
        drafts = [item.note for item in page if isinstance(item.note, Draft)]
        report = memory._call(import_drafts, drafts, untrusted=untrusted)
        memory, run, results = memory._with(run=report.run), report.run, iter(report.items)
        for item in page:
            outcome = next(results) if isinstance(item.note, Draft) else refusal(space, item.source, item.note)
            # The user needs the name of the file to mend, not of the note that it would have made.
            outcomes.append(replace(outcome, path=safe_to_show(item.source)) if outcome.code else outcome)
        if progress:
            progress(len(outcomes), len(files))
    return Report(run=run, items=tuple(outcomes))


def export(memory: Handle, target: Path, progress: Progress | None) -> Exported:
    # The first page comes before any file is made, so that a caller who may not read leaves nothing behind.
    first, space = memory._call(export_page), memory._call(check_space)
    states: Counter[str] = Counter()

    def later_pages() -> Iterator[Note]:
        page = first
        while page.after is not None:
            yield from (page := memory._call(export_page, page.after)).notes

    def counted() -> Iterator[Note]:
        for note in chain(first.notes, later_pages()):
            states[note.state] += 1
            yield note
            if progress:
                progress(states.total(), None)

    if target.suffix.lower() == ".json":
        exporter.write_json(target, space, counted())
    else:
        exporter.write_folder(target, counted())
    notice = None if first.reviewer else "Pending notes are left out: only a reviewer can export them."
    return Exported(path=str(target), notes=states["live"], pending=states["pending"], notice=notice)


def pages(items: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """As many items at a time as one request should carry."""
    page: list[T] = []
    size = 0
    for item in items:
        page.append(item)
        size += size_of(item)
        if len(page) == IMPORT_PAGE or size > PAGE_BYTES:
            yield page
            page, size = [], 0
    if page:
        yield page


def _size(item: Item) -> int:
    return len(item.note.body) if isinstance(item.note, Draft) else 0
