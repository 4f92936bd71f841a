"""A request's client. Its work around a call must not keep other requests waiting, and failures go to the log."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass

from wellkept.api.client import Client
from wellkept.local.capture import passes
from wellkept.local.capture.jobs import Job
from wellkept.memory.core.client import BaseClient
from wellkept.model.errors import WellkeptError
from wellkept.server.logs import log
from wellkept.store.db.locks import MOMENT, waiting_at_most


@dataclass(frozen=True, kw_only=True)
class RequestClient(Client):
    capture_thread: ThreadPoolExecutor

    def sync_folder(self, *, after_write: bool) -> None:
        """Sync the folder unless another process holds it. Only a write waits for another request's sync or lock."""
        try:
            if self.mirror and (after_write or not self.mirror.is_syncing):
                with nullcontext() if after_write else waiting_at_most(MOMENT):
                    self.mirror.keep_in_step(wait=False)
        except WellkeptError as error:
            log("folder", code=error.code, message="The memory folder was not synced. `wellkept sync` says why.")

    def start_capture(self, job: Job) -> None:
        """Start a pass: in a process for the server's user, whose model may be slow, and otherwise in a thread."""
        if self.is_local_user:
            super().start_capture(job)
        else:
            self.capture_thread.submit(self._capture, job)

    def _capture(self, job: Job) -> None:
        client = BaseClient(self.backend, self.caller).with_caller(run=None, **job.caller)
        if failure := passes.run(job, client).failure:
            log("capture", message=failure, principal=self.caller.user)
