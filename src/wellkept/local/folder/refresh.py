"""From memory to the folder. A file that has changed on disk since it was last filed is never touched."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wellkept.local.folder import disk, journal
from wellkept.local.folder.layout import OTHERS, Layout, is_draft
from wellkept.local.folder.manifest import Manifest, Problem, Tracked, fingerprint
from wellkept.local.folder.surveyor import Surveyor
from wellkept.local.import_export import pages
from wellkept.memory.core.client import BaseClient
from wellkept.memory.notes.sync import WHOLE_PREFIXES, Decision, Stamp, Survey, check_out
from wellkept.model import names, paths
from wellkept.model.errors import WellkeptError
from wellkept.model.results import Entry, Note
from wellkept.system.files import write_atomically


@dataclass
class Refresh:
    """Writes and removes the files of a locked folder, and records that in its manifest, `state`."""

    client: BaseClient
    root: Path
    layout: Layout
    state: Manifest
    journal_file: Path
    surveyor: Surveyor

    def run(self) -> None:
        """Bring the files and the indexes up to date, if anything has happened since the manifest's cursor."""
        state, files = self.state, self.state.files
        held = [Stamp(it.id, it.held) for it in files.values() if it.held]
        fetched = [it.id for it in files.values() if not it.path.startswith(WHOLE_PREFIXES)]
        if not (found := self.surveyor.take(state.cursor, held, fetched)):
            return
        live = {entry.id: entry for entry in found.entries if self.layout.wants(entry, found.home)}
        self._follow_moves(found, live)
        state.home, state.spaces, state.store = found.home, list(found.spaces), found.store
        decisions = {decision.stamp: decision for decision in found.decisions}
        stale = {}
        for name, tracked in list(files.items()):
            entry = live.get(tracked.id)
            if tracked.held and self._keeps_held_file(
                name, tracked, entry, decisions.get(Stamp(tracked.id, tracked.held))
            ):
                continue
            if entry is None or is_draft(name) or self._has_moved(name, entry, tracked):
                self._remove_if_clean(name)
            elif tracked.seen != entry.revision:
                stale[name] = entry
            elif tracked.base == entry.revision:
                tracked.title = entry.title
        placed = {it.id for name, it in files.items() if not is_draft(name)}
        new = {self.name_of(entry): entry for entry in live.values() if entry.id not in placed}
        self.write(stale | {name: entry for name, entry in new.items() if name not in files})
        for folder in self.layout.folders:
            with suppress(FileExistsError):
                (self.root / folder).mkdir(parents=True)
        for name, text in self.layout.render_indexes(found, state).items():
            with suppress(WellkeptError, NotADirectoryError, FileExistsError, IsADirectoryError):
                write_atomically(disk.inside(self.root, name), text.encode())
        state.cursor = found.cursor

    def clear(self) -> None:
        """Remove every unedited copy of a note, and the indexes. A later `run` brings back what may still be read."""
        for name in list(self.state.files):
            self._remove_if_clean(name)
        for name in self.layout.indexes:
            with suppress(WellkeptError, OSError):
                disk.remove(self.root, name)
        self.state.cursor = None

    def name_of(self, entry: Entry) -> str:
        return self.layout.file_for(entry.space, entry.path, self.state.home)

    def write(self, wanted: dict[str, Entry]) -> None:
        """Write each note to its file, or remove the file of one that the store withholds. An edited file stays."""
        items = [(name, entry) for name, entry in wanted.items() if name not in self.layout.indexes]
        for page in pages(items, lambda it: it[1].size):
            notes = {note.id: note for note in self.client.call(check_out, [entry.id for _, entry in page])}
            for name, entry in page:
                if entry.id not in notes:
                    self._remove_if_clean(name)
                elif self._is_clean(name):
                    self._write_note(name, notes[entry.id])

    def _follow_moves(self, found: Survey, live: dict[str, Entry]) -> None:
        """Give each file the name that its space has now, and remember the names that spaces have left."""
        state = self.state
        renamed = {it: names.moved(it, state.home, found.home) for it in state.spaces if state.store == found.store}
        renamed |= {it.space: live[it.id].space for it in state.files.values() if it.id in live}
        if renamed := {old: new for old, new in renamed.items() if old != new}:
            state.former = sorted({*state.former, *renamed})
            for tracked in state.files.values():
                tracked.space = renamed.get(tracked.space, tracked.space)

    def _has_moved(self, name: str, entry: Entry, tracked: Tracked) -> bool:
        """Whether a note's file belongs elsewhere: it has another path, or its space has another folder."""
        if name.startswith(f"{OTHERS}/") and not name.startswith(
            self.layout.file_for(entry.space, "", self.state.home)
        ):
            return True
        return entry.path != tracked.path and paths.fold(entry.path) != paths.fold(tracked.path)

    def _write_note(self, name: str, note: Note) -> None:
        data, revision = self.layout.render(note), note.revision
        tracked = Tracked(fingerprint(data), note.space, note.path, note.id, revision, revision, title=note.title)
        journal.add(self.journal_file, name, tracked)
        # Windows could not replace a read-only file.
        write_atomically(self.root / name, data, mode=0o444 if note.inherited and os.name == "posix" else 0o666)
        self.state.files[name] = tracked

    def _keeps_held_file(self, name: str, tracked: Tracked, entry: Entry | None, decision: Decision | None) -> bool:
        """Whether a held file stays: it waits, or is a rejected new note or draft (a problem). If not, clear `held`."""
        if decision and decision.state in ("pending", "quarantined"):
            return True
        if decision and decision.state == "rejected" and tracked.digest and (entry is None or is_draft(name)):
            self.state.problems.setdefault(name, Problem(tracked.digest, f"a reviewer rejected it. {decision.reason}"))
            return True
        tracked.held = None
        return False

    def _remove_if_clean(self, name: str) -> None:
        if name in self.state.files and self._is_clean(name):
            journal.add(self.journal_file, name, None)
            disk.remove(self.root, name)
            del self.state.files[name]
            self.state.problems.pop(name, None)

    def _is_clean(self, name: str) -> bool:
        """Whether a file is as the manifest has it. This reads the bytes, so that a last-moment edit is not lost."""
        tracked = self.state.files.get(name)
        expected = tracked.digest if tracked else None
        try:
            return fingerprint(disk.read(self.root, name)) == expected
        except FileNotFoundError:
            return expected is None
        except (WellkeptError, OSError):
            return False
