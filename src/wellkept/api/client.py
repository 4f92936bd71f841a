"""The client that every edge uses. It runs operations, and does the work on this machine that goes with them."""

import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from wellkept.api.local_backend import open_database
from wellkept.guards.screen import refuse_credentials
from wellkept.local import project
from wellkept.local.clones import Clone
from wellkept.memory.access.spaces import check_space, create_space
from wellkept.memory.core.client import BaseClient
from wellkept.memory.core.identity import Caller, is_for_user
from wellkept.memory.core.operation import Call
from wellkept.memory.core.outcomes import checked_input
from wellkept.model import names
from wellkept.model.errors import Invalid, WellkeptError
from wellkept.model.policy import SpaceKind
from wellkept.model.results import Report, Written
from wellkept.system import settings

if TYPE_CHECKING:  # Most commands need neither, and imports are most of their time.
    from wellkept.local.capture.jobs import Job
    from wellkept.local.folder.mirror import Mirror


def open_client(location: str | None = None, token: str | None = None, *, embeddings: bool = True) -> "Client":
    """Return a client for this machine's user, as `wellkept.open` does. Without `embeddings` it loads no model."""
    if server := settings.server(location, token):
        from wellkept.api.remote_backend import RemoteBackend

        return Client(RemoteBackend(server), Caller(settings.user()))
    backend = open_database(location)
    if not embeddings:
        backend.engine.model = None
    return Client(backend, Caller(settings.user()))


@dataclass(frozen=True)
class Client(BaseClient):
    """Around each call, it keeps the memory folder in step, takes fingerprints of cited files and starts capture."""

    mirror: "Mirror | None" = None
    has_files: bool = True
    """The files that the caller's notes cite are those around the working directory."""
    captures: bool = True
    """Logging messages starts a capture pass when one is due."""
    conversations: Literal["by_consent", "in_store"] | None = None
    """How it reaches its person's past conversations. A program's client does not, since it may serve other people."""
    folder: Path | None = None
    """What stands for the working directory, in a process that answers for another."""
    environment: Mapping[str, str] = field(default_factory=lambda: os.environ, repr=False, compare=False)
    notice: str = ""
    """What its person should know of the working directory's space."""

    def execute(self, calls: Sequence[Call], key: str | None = None) -> list[Any]:
        self.sync_folder(after_write=False)
        results = super().execute(calls, key)
        if any(call.operation.writes for call in calls):
            self.sync_folder(after_write=True)
            # The change is saved whatever happens here, and the next `check` or `capture` makes up for a failure.
            with suppress(WellkeptError, OSError):
                self._follow_up(calls, results)
        return results

    def acting_as(self, principal: str) -> Self:
        refuse_credentials("name", principal)
        return self.with_caller(acting_as=names.principal_name(principal))

    def in_space(self, name: str | None, *, create: bool = False, kind: SpaceKind | None = None) -> Self:
        """Return a client for the named space, which must exist unless `create`, or for the working directory's."""
        if name is None:
            here = project.for_folder(self.folder or Path.cwd(), self.environment)
            return replace(self.in_project(here), notice=self.follow_remote(here))
        client = replace(self.with_caller(space=name, beside=()), mirror=self.find_mirror(name))
        if create:
            self.call(create_space, name, kind=kind, exist_ok=True)
        else:
            client.call(check_space)
        return client

    def for_user(self, id: str) -> Self:
        """Return a client for one of the application's users. No folder, cited file or capture pass is theirs."""
        if not isinstance(id, str):
            raise Invalid(f"a user's id is text, and this is {type(id).__name__}. Give it as a str.")
        with checked_input():
            names.user_part(id)
        return replace(self.with_caller(end_user=id), mirror=None, has_files=False, captures=False)

    def in_project(self, here: project.Project) -> Self:
        client = self.with_caller(space=None, project=here.space, project_review=here.review, beside=here.beside)
        return replace(client, mirror=self.find_mirror(here.space))

    def follow_remote(self, here: project.Project) -> str:
        """Bring a project's memory along if its repository's remote has changed. Return any notice of that."""
        clone = here.git_directory and Clone(here.git_directory, here.space, self.backend.location)
        if not clone or clone.is_settled:
            return ""
        from wellkept.api import remotes

        if (notice := remotes.follow(self.backend, clone)) and not self.folder:  # A hook has its reply.
            _warn_once(notice)
        return notice

    def find_mirror(self, space: str | None = None) -> "Mirror | None":
        """Return the memory folder of the working directory's project, if it has one and that is for `space`."""
        root, found = project.with_memory_folder(self.folder or Path.cwd())
        if root is None or space not in (None, found.space):
            return None
        from wellkept.local.folder.mirror import Mirror

        return Mirror(self.with_caller(project=found.space, project_review=found.review), root)

    def import_notes(self, source: Path, **options: Any) -> Report:
        """Import a file or a folder as `import_export.import_notes` does, with one pass for fingerprints at the end."""
        from wellkept.local import cited, import_export

        report = import_export.import_notes(replace(self, has_files=False), source, **options)
        if report.run and self.has_files:
            cited.quick_check(self, self.folder, only_new=True)
        return report

    def sync_folder(self, *, after_write: bool) -> None:
        """Bring any memory folder and the store into step, ignoring a `WellkeptError`."""
        with suppress(WellkeptError):  # A sandbox may forbid writing, or memory may be off. `sync` says so.
            if self.mirror:
                self.mirror.keep_in_step()

    def start_capture(self, job: "Job") -> None:
        """Start a capture pass in a process of its own."""
        place = self.backend.location
        job.start(place if "://" in place else str(Path(place).parent), getattr(self.backend, "token", ""))

    def _follow_up(self, calls: Sequence[Call], results: list[Any]) -> None:
        if all(isinstance(it, Written) and not it.refs for it in results):
            return  # The commonest write has nothing to follow up, and so nothing more to import.
        from wellkept.local import cited
        from wellkept.memory.notes.log import log
        from wellkept.memory.notes.transfer import import_drafts

        plain = BaseClient(self.backend, self.caller)
        for call, result in zip(calls, results, strict=True):
            if (
                call.operation is log
                and self.captures
                and not (call.arguments["untrusted"] or is_for_user(self.caller))
            ):
                from wellkept.local.capture.threads import job_if_due

                if job := job_if_due(plain, call.arguments["messages"], result):
                    self.start_capture(job)
            elif call.operation is import_drafts and self.has_files and result.run:
                cited.quick_check(plain, self.folder, only_new=True)
        try:
            if self.has_files:
                cited.take_fingerprints(plain, results, self.folder)
        except (WellkeptError, OSError) as error:  # The write is stored, so it must not seem to have failed.
            logging.getLogger("wellkept").warning("The next `check` will fingerprint the cited files: %s", error)


@cache
def _warn_once(text: str) -> None:
    logging.getLogger("wellkept").warning(text)
