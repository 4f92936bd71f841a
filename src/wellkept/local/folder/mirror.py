"""A space kept as Markdown in its repository. Edits on disk go through the gate as a contributor named `folder`."""

import threading
from dataclasses import replace
from pathlib import Path

from wellkept.local.folder.folder import LOCK_TIMEOUT, Folder
from wellkept.local.folder.layout import RepositoryLayout
from wellkept.local.folder.manifest import Manifest, fingerprint
from wellkept.local.project import MEMORY_FOLDER, with_memory_folder
from wellkept.memory.access.spaces import check_space, info
from wellkept.memory.core.client import BaseClient
from wellkept.memory.notes import review
from wellkept.memory.notes.sync import adopt_space, identify_space
from wellkept.model.errors import Invalid
from wellkept.model.results import Outcome, Report
from wellkept.system import git, settings

AUTHOR = "folder"


class Mirror:
    """The memory folder of the project at `root`."""

    def __init__(self, client: BaseClient, root: Path) -> None:
        # The manifest describes one working tree against one store, so it is kept out of the repository.
        key = fingerprint(f"{root.resolve()} {client.backend.location}".encode(errors="replace"))
        author = client.with_caller(acting_as=None, agent=AUTHOR, run=None, end_user=None)
        self._root = root
        self._folder = Folder(author, root / MEMORY_FOLDER, settings.home() / f"folders/{key}.json", RepositoryLayout())
        self._lock = threading.Lock()

    @property
    def is_syncing(self) -> bool:
        return self._lock.locked()

    def keep_in_step(self, *, wait: bool = True) -> None:
        """Sync around a call, unless the project has since stopped keeping a folder. Refused files are left alone."""
        if with_memory_folder(self._root)[0]:
            self.sync(retry=False, wait=wait)

    def sync(self, *, retry: bool = True, wait: bool = True) -> Report:
        """File the edits on disk, update the files, and return the outcomes. A deleted space's unedited files go.

        `retry` sends refused files again. Without `wait`, it fails if another process holds the folder.
        """
        folder = self._folder
        if folder.root.resolve() != self._root.resolve() / MEMORY_FOLDER:
            raise Invalid(f"{folder.root} is behind a link, which is never followed. Make it a plain folder.")
        with self._lock, folder.locked(wait=LOCK_TIMEOUT if wait else 0):
            found = folder.client.call(identify_space, folder.state.store)
            if found.deleted and folder.client.call(check_space) in (folder.state.home, *folder.state.former):
                folder.refresher().clear()  # Or the files would put the whole space back.
            if first := found.store is None or folder.state.store != found.store:
                folder.client.call(adopt_space)
                home, named = folder.client.call(check_space), folder.client.caller.project
                folder.state = Manifest(home=home, former=[named] if named and named != home else [])
            head = git.head(self._root)
            report = folder.sync(retry=retry, switched=first or head != folder.state.branch)
            folder.state.branch = head
            if first:  # Here an older copy is not another branch's, but simply out of date.
                for tracked in folder.state.files.values():
                    tracked.seen = tracked.base
                folder.state.cursor = None
                folder.refresher().run()
            return report


def sync_at_setup(client: BaseClient, root: Path, *, adopt: bool) -> Report:
    """Sync a memory folder for the first time, and return the outcomes.

    In a clone it may hold the team's notes already. With `adopt`, a reviewer also confirms the unflagged ones.
    """
    report = Mirror(client, root).sync()
    outcomes = {it.path: it for it in report.items}
    adopt = adopt and client.call(info).role in ("reviewer", "owner")
    # In rounds, since only so many of the folder's proposals can wait at once.
    while adopt and (unflagged := [it for it in client.call(review.pending) if it.author == AUTHOR and not it.flags]):
        for it in client.call(review.confirm, [f"{it.id}@{it.revision}" for it in unflagged]):
            outcomes[it.path] = Outcome(space=it.space, path=it.path, status="live", archived=it.archived)
        outcomes |= {it.path: it for it in Mirror(client, root).sync().items}
    return replace(report, items=tuple(outcomes.values()))
