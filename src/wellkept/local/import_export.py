"""Import and export from end to end: the files are on this machine, and notes travel a page at a time."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, get_args

from wellkept.formats import export as exporter, importer
from wellkept.formats.importer import Entry, Item
from wellkept.local import project
from wellkept.memory.access.spaces import check_space, info
from wellkept.memory.core.client import BaseClient
from wellkept.memory.core.outcomes import refusal, safe_to_show
from wellkept.memory.core.session import PAGE_BYTES, PAGE_ITEMS
from wellkept.memory.notes.masking import MASKED
from wellkept.memory.notes.transfer import ExportPage, Feature, export_page, import_drafts
from wellkept.model import names, paths
from wellkept.model.administration import SpaceInfo
from wellkept.model.content import Draft
from wellkept.model.errors import Invalid
from wellkept.model.policy import PRESETS
from wellkept.model.results import Exported, Note, Outcome, Report
from wellkept.text.counts import counted

T = TypeVar("T")
Progress = Callable[[int, int | None], object]
"""A callback that is told how many items are done, and of how many if that is known."""

IMPORT_PAGE = PAGE_ITEMS
"""Notes in one transaction of an import. Other writers get their turn in between."""


def import_notes(
    client: BaseClient,
    source: Path,
    *,
    untrusted: bool = False,
    progress: Progress | None = None,
    format: str | None = None,
    dry_run: bool = False,
    split: bool = False,
    mask: bool = False,
    make_room: bool = False,
    share: bool = False,
    left_out: Sequence[Entry] = (),
) -> Report:
    """Import a file or a folder as one run, and return each note's outcome. `Memory.import_notes` has the options.

    `left_out` are the files that did not make it into the folder, and belong in the report.
    """
    from wellkept.formats import headings  # Hooks import this module, and have little time.

    def divide(draft: Draft, always: bool) -> list[Draft]:
        policy = PRESETS["user"] if _is_for_user(draft, space) else PRESETS["agent"] if draft.agent else space.policy
        return headings.divide(draft, always, policy.max_size)

    with _entries_at(source, format, client.caller.space or client.caller.project, left_out) as found:
        space, entries = client.call(info), [it for it in found if not it.skipped]
        if not share:
            _refuse_personal(source.name or str(source), entries, space.name)
        items = partial(importer.items, entries, divide if split else None)
        # A note on a later page must not be archived for one on an earlier page.
        every = (it.note for it in items() if isinstance(it.note, Draft))
        keep = [it.path for it in every if not _is_for_user(it, space)] if make_room else []
        options = {"untrusted": untrusted, "dry_run": dry_run, "mask": mask, "make_room": make_room}
        simulated, run, outcomes = _DryRun(space), None, list[Outcome]()
        for page in pages(items(), _size):
            drafts = [item.note for item in page if isinstance(item.note, Draft)]
            earlier = simulated.affecting(drafts)
            report = _send(client, [*earlier, *drafts], keep, **options)
            verdicts = report.items[len(earlier) :]
            keep += [it.path for it in verdicts if make_room and MASKED in it.flags]
            if dry_run:
                simulated.add(drafts, verdicts)
            else:
                client, run = client.with_caller(run=report.run), report.run
            outcomes += _outcomes(page, verdicts, space.name)
            if progress:
                progress(page[-1].done, len(entries))
    skipped = [
        Outcome(space=space.name, path=safe_to_show(it.source), status="skipped", reason=it.skipped)
        for it in found
        if it.skipped
    ]
    return Report(run=run, items=tuple(outcomes), skipped=tuple(skipped))


def _is_for_user(draft: Draft, space: SpaceInfo) -> bool:
    """Whether a draft goes to a user's memory below the space, and not to the space itself."""
    return draft.user is not None and not names.is_own(space.name)


def _refuse_personal(source: str, entries: Sequence[Entry], space: str) -> None:
    """Raise `Invalid` if others could read, in the space, what comes from the export of someone's own."""
    if space.startswith("@"):
        return
    if any(it.personal and not it.of_user for it in entries):
        readers = (
            f"the contributors of {names.before_holder(space)}" if names.is_user(space) else f"everyone in {space}"
        )
        raise Invalid(
            f"{source} holds personal notes, so nothing was imported. "
            f"Import them with --space @me or, to let {readers} read them, with --share."
        )
    if not names.is_user(space) and any(it.of_user for it in entries):
        raise Invalid(
            f"{source} holds one user's personal notes, so nothing was imported. "
            f"Import them with --user ID or, to let everyone in {space} and all its users read them, with --share."
        )


def _send(client: BaseClient, drafts: Sequence[Draft], keep: Sequence[str], **options: Any) -> Report:
    """Import a page of drafts, unless the store is a server that would drop their users or their metadata."""
    if needs := [name for name in get_args(Feature) if any(getattr(it, name) for it in drafts)]:
        options["needs"] = needs
    if keep:  # An older server refuses even an empty one.
        options["keep"] = keep
    try:
        return client.call(import_drafts, drafts, **options)
    except Invalid as error:
        if "`needs`" not in error.message:
            raise
        raise Invalid(
            "the server is too old to keep users and metadata, so the import stopped before the notes that have them. "
            "Have it upgraded, and import again."
        ) from None


@contextmanager
def _entries_at(
    source: Path, format: str | None, space: str | None, left_out: Sequence[Entry]
) -> Iterator[list[Entry]]:
    """Yield the entries of a file, a folder or a zip. They can be loaded until the block ends."""
    from wellkept.formats import archive, sources

    def entries(place: Path, root: Path | None, others: Sequence[Entry]) -> list[Entry]:
        is_empty = others and place.is_dir() and not any(place.iterdir())
        return [*([] if is_empty else sources.entries(place, format, root)), *others]

    if not archive.is_zip(source):
        yield entries(source, project.root_for(Path(os.path.abspath(source)), space), left_out)  # noqa: PTH100
        return
    with archive.scratch_folder(source.name) as folder:
        left_out = [*left_out, *archive.unpack(source, folder)]
        yield entries(archive.top(folder), None, left_out)


def _outcomes(page: Sequence[Item], verdicts: Sequence[Outcome], space: str) -> Iterator[Outcome]:
    """Yield an outcome for each item, given the store's verdicts on those that are drafts."""
    results = iter(verdicts)
    for item in page:
        outcome = next(results) if isinstance(item.note, Draft) else refusal(space, item.source, item.note)
        if outcome.code:  # The user needs the name of the file to mend, not of the note that it would have made.
            yield replace(outcome, path=safe_to_show(item.source))
        elif item.remark and outcome.status != "unchanged":
            yield replace(outcome, reason="; ".join(filter(None, [outcome.reason, safe_to_show(item.remark)])))
        else:
            yield outcome


class _DryRun:
    """What a dry run would have stored so far.

    Each page is rolled back before the next, so that other writers never wait for the whole run. A page is therefore
    sent behind those earlier notes that can change its verdicts: any that fill a cap, or share a path with it.
    """

    def __init__(self, space: SpaceInfo) -> None:
        self._space = space
        self._stored: dict[tuple[str, str, str], tuple[Draft, set[str]]] = {}
        self._added: Counter[str] = Counter()

    def add(self, drafts: Sequence[Draft], verdicts: Sequence[Outcome]) -> None:
        for draft, it in zip(drafts, verdicts, strict=True):
            if it.status in ("live", "pending"):
                self._stored[it.status, it.space, paths.fold(it.path)] = draft, _parent_folders(it.path)
                self._added[it.status] += not _is_for_user(draft, self._space)

    def affecting(self, drafts: Sequence[Draft]) -> list[Draft]:
        """Return the earlier drafts that must be sent before these, for their verdicts to be those of a real import."""
        if not self._stored:
            return []
        space, added = self._space, self._added
        own = {paths.fold(paths.normalise(it.path)) for it in drafts}
        near = own.union(*map(_parent_folders, own))
        cap = space.policy.max_notes
        is_reviewer = space.role in ("reviewer", "owner")
        may_fill = {
            "live": cap is not None and space.notes + added["live"] + len(drafts) > cap,
            "pending": cap is not None or (space.policy.max_pending is not None and not is_reviewer),
        }
        found = []
        for (status, _, path), (draft, folders) in self._stored.items():
            if path in near or not own.isdisjoint(folders):
                found.append(draft)
            elif may_fill[status] and not _is_for_user(draft, space):
                found.append(replace(draft, body=b"."))  # Only its place counts, and a request has a limit.
        return found


def _parent_folders(path: str) -> set[str]:
    return set(paths.parents(paths.fold(path))[1:])  # The first is its section.


def export(client: BaseClient, target: Path, progress: Progress | None) -> Exported:
    """Write the space's notes to a folder or, if `target` is a `.json` or a `.zip`, a file. Reviewers get proposals."""
    # The first page comes before any file is made, so that a caller who may not read leaves nothing behind.
    first, space = client.call(export_page), client.call(check_space)
    states: Counter[str] = Counter()
    withheld = archived = 0

    def notes() -> Iterator[Note]:
        nonlocal withheld, archived
        page = first
        while True:
            withheld, archived = withheld + page.withheld, archived + page.archived
            for note in page.notes:
                states[note.state] += 1
                yield note
                if progress:
                    progress(states.total(), None)
            if page.after is None:
                return
            page = client.call(export_page, page.after)

    exporter.write(target, space, notes(), first.user)
    notice = " ".join(_left_out(first, withheld, archived)) or None
    return Exported(path=str(target), notes=states["live"], pending=states["pending"], notice=notice)


def _left_out(first: ExportPage, withheld: int, archived: int) -> Iterator[str]:
    """Yield a sentence on each kind of note that an export lacks."""
    if withheld:
        yield f"It leaves out {counted(withheld, 'note')} in review or quarantine, which a reviewer can let in."
    elif not first.reviewer and first.user is None:
        yield "Pending notes are left out: only a reviewer can export them."
    if archived:
        yield f"It leaves out {counted(archived, 'deleted or replaced note')}, which `history` still shows."
    if first.has_users:
        yield "Users' notes and messages are left out. Export each user with --user ID."


def pages(items: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """Yield the items in lists for one request each, ending one at `IMPORT_PAGE` items or once past `PAGE_BYTES`."""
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
