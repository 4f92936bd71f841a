"""One space as Python sees it. Most of its methods are the operations themselves."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Concatenate

from wellkept.api.wrapper import Wrapper, check_place, method_for
from wellkept.local import cited, import_export
from wellkept.local.import_export import Progress
from wellkept.memory.access import (
    members as _members,
    moving as _moving,
    secrets as _secrets,
    spaces as _spaces,
    tokens as _tokens,
    users as _users,
)
from wellkept.memory.core.operation import Call, Operation, P
from wellkept.memory.history import erase as _erase, exposure as _exposure, feed, revisions, runs, undo as _undo
from wellkept.memory.notes import log as _log, review, write as _write
from wellkept.memory.retrieval import prompt_context, read as _read, recall as _recall, search as _search
from wellkept.memory.upkeep import clashes, staleness as _staleness, tidy as _tidy
from wellkept.memory.webhooks import endpoints
from wellkept.model.errors import Invalid, Unauthenticated, Unavailable
from wellkept.model.results import Checked, Exported, Indexed, Report, Written
from wellkept.model.webhooks import Delivery


def _step(operation: Operation[P, Written]) -> Callable[Concatenate["Batch", P], None]:
    def step(self: "Batch", /, *args: P.args, **kwargs: P.kwargs) -> None:
        self._calls.append(operation(*args, **kwargs))

    step.__doc__ = operation.signature.function.__doc__
    return step


class Memory(Wrapper):
    """One space, and all that is in view from it. Get one from `Store.space`."""

    def user(self, id: str) -> "Memory":
        """Return the memory of one of this application's users, which the first write makes.

        An `id` is any text of up to 200 characters, compared exactly. The view is that user's notes and messages, and
        this space's knowledge, which is read-only from there. Nothing of another user's is in it, and nothing of yours.
        """
        return Memory(self._client.for_user(id))

    @contextmanager
    def batch(self) -> Iterator["Batch"]:
        """Collect changes, and make all or none of them, as one run, when the block ends."""
        yield (batch := Batch())
        calls = batch._calls  # noqa: SLF001 (an attribute would be public, and so promised)
        with self._remedies(*(value for call in calls for value in call.arguments.values())):
            batch.results = tuple(self._client.execute(calls) if calls else ())

    @contextmanager
    def run(
        self,
        *,
        agent: str | None = None,
        label: str = "task",
        namespace: str | None = None,
        attach: Sequence[str] = (),
        untrusted: bool = False,
    ) -> Iterator["Run"]:
        """Start a run, which one `undo` takes back, as `agent` or else as you. It ends with the block.

        A `namespace` confines its `kv/` writes to that folder, `attach` adds spaces to its view, and all that an
        `untrusted` run writes lands in quarantine.
        """
        with self._remedies(label, namespace):
            started = self._client.call(
                runs.start_run, agent=agent, label=label, namespace=namespace, attach=attach, untrusted=untrusted
            )
        client = self._client.with_caller(run=started.run)
        try:
            yield Run(client)
        finally:
            with suppress(Unavailable, Unauthenticated):  # That must not hide what became of the work itself.
                client.call(runs.end_run)

    def index(self, *, progress: Progress | None = None) -> Indexed:
        """Embed every passage of the store that lacks a vector, if embeddings are on. It can be stopped and resumed."""
        done = 0
        while True:
            with self._remedies():
                step = self._client.call(_search.index_some)
            done += step.passages
            if progress:
                progress(done, done + step.remaining)
            if not step.remaining:
                return replace(step, passages=done)

    def check(self, folder: str | os.PathLike[str] | None = None, *, mark: bool = True) -> Checked:
        """Return this space's notes that have expired, or whose cited files have changed or gone.

        The files are those of the repository around `folder`, by default the working directory. Briefs and hits then
        show such a note as "may be out of date", unless `mark` is false or you are only a reader.
        """
        if folder is not None and not os.path.isdir(check_place(folder)):  # noqa: PTH112 (pathlib raises for a long name)
            raise Invalid("the folder to check against does not exist. Give the repository's.")
        with self._remedies():
            return cited.check(self._client, Path(folder or "").absolute(), mark=mark)

    def export(self, path: str | os.PathLike[str], *, progress: Progress | None = None) -> Exported:
        """Write this space's notes as Markdown to a folder or a `.zip` or, for a path that ends in `.json`, as JSON.

        From `user(id)` it is that user's notes, messages and id, and nothing else. An application's has no user's.
        """
        with self._remedies(place := check_place(path)) as remedies:
            return remedies.in_result(import_export.export(self._client, Path(place), progress))

    def import_notes(
        self,
        path: str | os.PathLike[str],
        *,
        format: str | None = None,
        split: bool = False,
        untrusted: bool = False,
        dry_run: bool = False,
        mask: bool = False,
        make_room: bool = False,
        share: bool = False,
        progress: Progress | None = None,
    ) -> Report:
        """Bring in a file, a folder or a zip of notes, through the gate, as one run. A bad file does not stop the rest.

        The `format` is recognised unless it is given. With `split`, a file of several topics or over the space's limit
        becomes a note for each heading. A `dry_run` gives the same report and stores nothing.

        `mask` stores a note with its credentials replaced. `make_room` lets a space at its cap archive its oldest
        notes. `share` lets the export of a personal space, or of a user, into a shared one.

        Each of mem0's memories that has a `user_id` goes to that user, whom its item's `reason` names.
        """
        options = {"format": format, "split": split, "untrusted": untrusted, "dry_run": dry_run, "progress": progress}
        options |= {"mask": mask, "make_room": make_room, "share": share}
        source = Path(check_place(path))
        with self._remedies(str(source), source.name) as remedies:
            return remedies.in_result(self._client.import_notes(source, **options))

    def test_webhook(self, id: str) -> Delivery:
        """Send one of this space's webhooks a test message, which is tried once, and return what became of it."""
        from wellkept.api import webhooks

        with self._remedies(id):
            return webhooks.test(self._client, id)

    remember = method_for(_write.remember)
    append = method_for(_write.append)
    edit = method_for(_write.edit)
    move = method_for(_write.move)
    delete = method_for(_write.delete)
    delete_prefix = method_for(_write.delete_prefix)
    attach = method_for(_write.attach)
    write = method_for(_write.write)
    log = method_for(_log.log)
    reaffirm = method_for(_staleness.reaffirm)
    settle = method_for(clashes.settle)

    list = method_for(_read.list_notes)
    search = method_for(_search.search)
    recall = method_for(_recall.recall)
    context = method_for(prompt_context.context)
    brief = method_for(_read.brief)
    read = method_for(_read.read)

    users = method_for(_users.list_users)
    user_token = method_for(_users.user_token)
    forget_user = method_for(_users.forget_user)

    pending = method_for(review.pending)
    confirm = method_for(review.confirm)
    amend = method_for(review.amend)
    reject = method_for(review.reject)
    withdraw = method_for(review.withdraw)
    quarantine = method_for(review.quarantine)
    promote = method_for(review.promote)

    restore = method_for(revisions.restore)
    history = method_for(revisions.history)
    activity = method_for(runs.activity)
    exposure = method_for(_exposure.exposure)
    overlaps = method_for(_tidy.overlaps)
    tidy = method_for(_tidy.tidy)
    health = method_for(_staleness.health)
    audit = method_for(runs.audit)
    changes = method_for(feed.changes)
    undo = method_for(_undo.undo)
    erase = method_for(_erase.erase)

    info = method_for(_spaces.info)
    configure = method_for(_spaces.configure)
    move_space = method_for(_moving.move_space)
    delete_space = method_for(_spaces.delete_space)
    add_member = method_for(_members.add_member)
    remove_member = method_for(_members.remove_member)
    invite = method_for(_tokens.invite)
    members = method_for(_members.members)
    set_secret = method_for(_secrets.set_secret)
    delete_secret = method_for(_secrets.delete_secret)
    secrets = method_for(_secrets.list_secrets)
    add_webhook = method_for(endpoints.add_webhook)
    remove_webhook = method_for(endpoints.remove_webhook)
    webhooks = method_for(endpoints.list_webhooks)


class Run(Memory):
    """A `Memory` whose writes all belong to one run."""

    @property
    def id(self) -> str:
        return str(self._client.caller.run)


class Batch:
    """Changes that happen together. `results` has one entry for each, in order, once the block has ended."""

    def __init__(self) -> None:
        self._calls: list[Call] = []
        self.results: tuple[Written, ...] = ()

    remember = _step(_write.remember)
    append = _step(_write.append)
    edit = _step(_write.edit)
    move = _step(_write.move)
    delete = _step(_write.delete)
    write = _step(_write.write)
