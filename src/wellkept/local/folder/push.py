"""From the folder to memory: each change on disk goes to the gate, and the manifest records what became of it."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from wellkept.local.folder import disk
from wellkept.local.folder.layout import OTHERS, Layout, is_draft
from wellkept.local.folder.manifest import Manifest, Problem, Tracked, fingerprint
from wellkept.local.folder.scan import Scan
from wellkept.local.import_export import pages
from wellkept.memory.core.client import BaseClient
from wellkept.memory.core.outcomes import refusal, safe_to_show
from wellkept.memory.notes.sync import FileChange, Filed, Stamp, sync_files
from wellkept.model.content import Draft
from wellkept.model.errors import Conflict, WellkeptError
from wellkept.model.results import Outcome, Report

FIRST_REQUEST = 4
"""How many files are sent before it is known how fast the store is."""


@dataclass(frozen=True, slots=True)
class _LocalChange:
    name: str
    digest: str | None
    change: FileChange
    moved_from: str | None = None


@dataclass
class Push:
    """Files the changes in a locked folder, and records the outcomes in its manifest, `state`."""

    client: BaseClient
    root: Path
    layout: Layout
    state: Manifest
    switched: bool
    """The files were swapped for another set, as by a change of branch: a missing or older one is then no edit."""
    outcomes: list[Outcome]
    """Grows as the store answers, so that a caller still has them if a later request fails."""

    def run(self, scan: Scan, *, retry: bool) -> Report:
        """File what a scan found. A file that was refused and has not changed since is sent again only if `retry`."""
        state, run = self.state, self.state.run
        still_refused = {name for name, it in state.problems.items() if scan.present.get(name, "") in (it.digest, None)}
        known_unreadable = {name for name in scan.unreadable if name in state.problems}
        state.problems = {name: it for name, it in state.problems.items() if name in still_refused | known_unreadable}
        for name, error in scan.unreadable.items():
            if retry or name not in known_unreadable:
                self._refuse(name, None, error)
        changed = {name: digest for name, digest in scan.changed.items() if retry or name not in still_refused}
        for page in _paced(pages(self._changes(changed, scan.missing), lambda it: len(it.change.draft.body))):
            run, results = self.client.call(sync_files, [it.change for it in page])
            self.outcomes += [self._record(local, filed) for local, filed in zip(page, results, strict=True)]
        return Report(run=run, items=tuple(self.outcomes))

    def _changes(self, changed: dict[str, str], missing: list[str]) -> Iterator[_LocalChange]:
        """Yield edits, then deletions, and refuse bad files. A new file with a missing one's digest is a move."""
        files = self.state.files
        missing_by_digest = {files[name].digest: name for name in missing if not is_draft(name) and not self.switched}
        moved = set()
        for name in sorted(changed):
            try:
                space, path = self.layout.note_for(name, self.state)
                data = disk.read(self.root, name)
                draft = self.layout.parse(name, path, data)
            except WellkeptError as error:
                self._refuse(name, changed[name], error)
                continue
            except FileNotFoundError:
                continue
            is_new_note = name not in files and not is_draft(name)
            source = missing_by_digest.pop(changed[name], None) if is_new_note else None
            source = source if source and files[source].space == space else None
            tracked = files.get(source or name)
            change = FileChange(
                space=space,
                draft=draft,
                base=Stamp(tracked.id, tracked.base or 0) if tracked else None,
                held=tracked.held if tracked else None,
                moved=bool(source),
                overwrite=is_draft(name) or self.switched or bool(tracked),
                unless_known=self.switched,
            )
            moved.add(source)
            yield _LocalChange(name, fingerprint(data), change, source)
        if deleted := [name for name in missing if name not in moved]:
            yield from self._deletions(deleted)

    def _deletions(self, missing: list[str]) -> Iterator[_LocalChange]:
        """Yield a deletion for each missing note, not draft, unless `switched`. A section that vanished is refused."""
        files = self.state.files
        had = Counter(_section(name) for name, tracked in files.items() if tracked.digest)
        lost = Counter(_section(name) for name in missing if not is_draft(name) and not self.switched)
        wiped = {it for it, count in lost.items() if count == had[it] and (count > 1 or not (self.root / it).is_dir())}
        for name in missing:
            tracked = files[name]
            if self.switched:
                tracked.digest = None
            elif is_draft(name) or _section(name) in wiped:
                del files[name]
            else:
                base, draft = Stamp(tracked.id, tracked.base or 0), Draft(tracked.path, b"")
                change = FileChange(space=tracked.space, draft=draft, base=base, held=tracked.held, deleted=True)
                yield _LocalChange(name, None, change)
        accident = Conflict(
            "all of its files were missing, which looks like an accident, so nothing was deleted and they are back. "
            "If you mean it, use `wellkept delete --prefix`."
        )
        self.outcomes += [refusal(self.state.home, section or "./", accident) for section in sorted(wiped)]

    def _record(self, local: _LocalChange, filed: Filed) -> Outcome:
        """Update the manifest and return the outcome. The refresh brings back a live note that this drops from it."""
        state, outcome = self.state, filed.outcome
        if outcome.status == "refused" and local.digest:
            state.problems[local.name] = Problem(local.digest, outcome.reason or "")
            state.files.pop(local.moved_from or "", None)
            return replace(outcome, path=safe_to_show(local.name))
        state.problems.pop(local.name, None)
        old = state.files.pop(local.moved_from or local.name, None)
        held = outcome.status in ("pending", "quarantined", "conflict")
        if filed.stamp and (local.digest or held):
            state.files[local.name] = Tracked(
                digest=local.digest,
                space=outcome.space,
                path=outcome.path,
                id=filed.stamp.id,
                base=filed.base or (old.base if old else None),
                seen=filed.stamp.revision if filed.base else None,
                held=filed.stamp.revision if held else None,
                title=local.change.draft.title or (old.title if old else ""),
            )
        return outcome

    def _refuse(self, name: str, digest: str | None, error: WellkeptError) -> None:
        outcome = refusal(self.state.home, name, error)
        self.state.problems[name.encode(errors="replace").decode()] = Problem(digest, outcome.reason or "")
        self.outcomes.append(outcome)


def _paced(whole: Iterator[list[_LocalChange]]) -> Iterator[list[_LocalChange]]:
    """Yield pages in parts that give the store a second or two of work, so that a slow one is seen to be working."""
    size, quickest = FIRST_REQUEST, math.inf
    for page in map(iter, whole):
        while part := list(islice(page, size)):
            started = time.monotonic()
            yield part
            quickest = min(quickest, took := time.monotonic() - started)
            if took > quickest + 2:
                size = max(len(part) // 2, 1)
            elif took < quickest + 1:
                size = max(size, 2 * len(part))


def _section(name: str) -> str:
    """Return the folder of a file's section, with its closing slash."""
    depth = 3 if name.startswith(f"{OTHERS}/") else 1
    return "".join(f"{part}/" for part in name.split("/")[:-1][:depth])
