"""A folder that is kept in step with memory: changes on disk are filed first, and then the store's come in."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from wellkept.local.folder import journal, manifest
from wellkept.local.folder.layout import Layout
from wellkept.local.folder.manifest import Manifest
from wellkept.local.folder.push import Push
from wellkept.local.folder.refresh import Refresh
from wellkept.local.folder.scan import Scanner
from wellkept.memory.core.client import BaseClient
from wellkept.model.errors import Unavailable
from wellkept.model.results import Report

LOCK_TIMEOUT = 60


class Folder:
    """The files under `root`, and their manifest, `state`. Call its other methods only within `locked`."""

    def __init__(self, client: BaseClient, root: Path, manifest_file: Path, layout: Layout) -> None:
        self.client = client
        self.root = root
        self.layout = layout
        self.state = Manifest()
        self._manifest_file = manifest_file
        self._journal = manifest_file.with_suffix(".journal")
        self._scanner = Scanner(root, layout.indexes)

    @contextmanager
    def locked(self, *, wait: bool = True) -> Iterator[None]:
        """Hold the folder against other processes, with its manifest loaded, and save that afterwards.

        A crash before the save loses nothing: filed changes turn out to be in memory, and the journal has the rest.
        """
        try:
            self._manifest_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self._manifest_file.with_suffix(".lock"), timeout=LOCK_TIMEOUT if wait else 0):
                self.state = manifest.load(self._manifest_file) or self.state
                journal.replay(self._journal, self.root, self.state)
                try:
                    yield
                finally:
                    manifest.save(self._manifest_file, self.state)
                    self._journal.unlink(missing_ok=True)
        except OSError as error:
            raise Unavailable(f"{self.root} cannot be synced: {error}. Mend that, and sync again.") from None

    def sync(self, *, watching: bool = False, retry: bool = True, switched: bool = False) -> Report:
        """File the changes on disk, bring the files up to date, and return the outcomes of the filing.

        `watching` lets files in mid-change wait. `retry` resends refused ones. If `switched`, missing ones are no edit.
        """
        state, problems = self.state, dict(self.state.problems)
        scan = self._scanner.scan(state, watching=watching)
        report = Push(self.client, self.root, self.layout, state, switched).run(scan, retry=retry)
        if scan.missing or state.problems != problems or len(report.refused) < len(report.items):
            state.cursor = None
        self.refresher().run()
        return report

    def refresher(self) -> Refresh:
        return Refresh(self.client, self.root, self.layout, self.state, self._journal)
