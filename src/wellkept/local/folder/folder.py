"""A folder that is kept in step with memory: changes on disk are filed first, and then the store's come in."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from wellkept.local.folder import journal, manifest
from wellkept.local.folder.layout import Layout
from wellkept.local.folder.manifest import Manifest
from wellkept.local.folder.push import Push
from wellkept.local.folder.refresh import Refresh
from wellkept.local.folder.scan import Scan, Scanner
from wellkept.local.folder.surveyor import Surveyor
from wellkept.local.folder.watch import Watch
from wellkept.memory.core.client import BaseClient
from wellkept.model import names
from wellkept.model.errors import NotFound, Unavailable
from wellkept.model.results import Outcome, Report

LOCK_TIMEOUT = 60


class Folder:
    """The files under `root`, and their manifest, `state`. Change either only within `locked`."""

    def __init__(self, client: BaseClient, root: Path, manifest_file: Path, layout: Layout) -> None:
        self.client = client
        self.root = root
        self.layout = layout
        self.state = Manifest()
        self._manifest_file = manifest_file
        self._journal = manifest_file.with_suffix(".journal")
        self._scanner = Scanner(root, layout.indexes)
        self._surveyor = Surveyor(client)
        self._watch: Watch | None = None
        self._touched: set[str] = set()
        """While it is watched, the files that may differ from the manifest, besides those known to be refused."""
        self._unreadable: set[str] = set()

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Within the block, look only at files that were touched. The folder must be in step when it begins."""
        with closing(Watch(self.root, self.state.files)) as self._watch:
            yield
        self._watch = None

    def is_idle(self) -> bool:
        """Whether nothing has happened to a watched folder, on disk or in the store. It needs no lock."""
        return not (self._notice(sweep=False) or self._surveyor.has_news(self.state.cursor))

    @contextmanager
    def locked(self, *, wait: float = LOCK_TIMEOUT) -> Iterator[None]:
        """Hold the folder against other processes, with its manifest loaded, and save that afterwards.

        A crash before the save loses nothing: filed changes turn out to be in memory, and the journal has the rest.
        """
        try:
            self._manifest_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self._manifest_file.with_suffix(".lock"), timeout=wait):
                self.state = manifest.load(self._manifest_file) or self.state
                journal.replay(self._journal, self.root, self.state)
                try:
                    yield
                except NotFound:
                    if names.is_user(self.state.home):  # They have been forgotten, so the copies of their notes go.
                        self.refresher().clear()
                    raise
                finally:
                    manifest.save(self._manifest_file, self.state)
                    self._journal.unlink(missing_ok=True)
        except Timeout:
            raise Unavailable(f"another process is syncing {self.root}. Let it end, and sync again.") from None
        except OSError as error:
            raise Unavailable(f"{self.root} cannot be synced: {error}. Mend that, and sync again.") from None

    def sync(self, *, switched: bool = False, retry: bool = True) -> Report:
        """File the changes on disk, bring the files up to date, and return the outcomes of the filing."""
        report = self.push([], retry=retry, switched=switched)
        self.refresher().run()
        return report

    def push(
        self, outcomes: list[Outcome], *, watching: bool = False, retry: bool = True, switched: bool = False
    ) -> Report:
        """File the changes on disk, and add to `outcomes` what became of each, even if a later one fails.

        `watching` lets files in mid-change wait. `retry` resends refused ones. If `switched`, missing ones are no edit.
        """
        state, problems = self.state, dict(self.state.problems)
        scan = self._scan(watching=watching)
        push = Push(self.client, self.root, self.layout, state, switched, [])
        try:
            report = push.run(scan, retry=retry)
        finally:
            outcomes += push.outcomes
            if scan.missing or state.problems != problems or any(it.status != "refused" for it in push.outcomes):
                state.cursor = None
        self._touched, self._unreadable = scan.put_off, set(scan.unreadable)
        return report

    def unfiled(self) -> list[str]:
        """Return the names of the files whose change is not known to be in memory."""
        scan = self._scan(watching=False)
        return sorted({*scan.changed, *scan.missing, *scan.unreadable})

    def refresher(self) -> Refresh:
        return Refresh(self.client, self.root, self.layout, self.state, self._journal, self._surveyor)

    def _scan(self, *, watching: bool) -> Scan:
        only = {*self._notice(sweep=not watching), *self._unreadable, *self.state.problems} if self._watch else None
        return self._scanner.scan(self.state, watching=watching, only=only)

    def _notice(self, *, sweep: bool) -> set[str]:
        """Add what the watch has seen to the touched files, and return them."""
        assert self._watch is not None
        self._touched |= self._watch.touched(self.state.files, sweep=sweep).difference(self.layout.indexes)
        return self._touched
