"""The Python API: a `Store`, and a `Memory` for each space. Their methods are the operations themselves."""

import inspect
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from wellkept import cited, settings, transfer
from wellkept.guards.screen import refuse_credentials
from wellkept.handle import Handle
from wellkept.memory import erase as _erase
from wellkept.memory import exposure as _exposure
from wellkept.memory import feed as _feed
from wellkept.memory import history as _history
from wellkept.memory import log as _log
from wellkept.memory import members as _members
from wellkept.memory import read as _read
from wellkept.memory import review, runs
from wellkept.memory import search as _search
from wellkept.memory import secrets as _secrets
from wellkept.memory import spaces as _spaces
from wellkept.memory import staleness as _staleness
from wellkept.memory import suggestions as _suggestions
from wellkept.memory import tidy as _tidy
from wellkept.memory import tokens as _tokens
from wellkept.memory import undo as _undo
from wellkept.memory import verify as _verify
from wellkept.memory import write as _write
from wellkept.memory.backend import Backend
from wellkept.memory.identity import Caller
from wellkept.memory.operation import Call, Operation
from wellkept.memory.verify import Verified
from wellkept.model import names
from wellkept.model.errors import Invalid, Unauthenticated, Unavailable
from wellkept.model.policy import SpaceKind
from wellkept.model.results import Checked, Exported, Indexed, Report, Written
from wellkept.transfer import Progress

if TYPE_CHECKING:
    from wellkept.folder.mirror import Mirror

P = ParamSpec("P")
R = TypeVar("R")


def open(location: str | os.PathLike[str] | None = None, *, token: str | None = None) -> "Store":
    """Open a store, making it on first use.

    `location` is a folder for a SQLite file, a `postgresql://` address, or a server's address, which takes a `token`.
    Without it, the first of these decides: `WELLKEPT_SERVER`, `WELLKEPT_DATABASE_URL`, `wellkept login` and
    `WELLKEPT_HOME`. Whoever opens a database is its owner, under their operating-system name.
    """
    given = None if location is None else _place(location)
    if server := settings.server(given, None if token is None else _name(token)):
        from wellkept.remote import Remote

        return Store(Remote(server), Caller(settings.user()))
    return Store(open_database(given), Caller(settings.user()))


def open_database(location: str | None = None) -> Backend:
    place = settings.store_location(location)
    return Backend(place, settings.user(), settings.key_file(place), settings.model())


def _place(given: str | os.PathLike[str]) -> str:
    with suppress(TypeError, UnicodeError):
        if isinstance(place := os.fspath(given), str) and b"\0" not in os.fsencode(place):
            return place
    raise Invalid("a file, a folder or an address is given as text or a Path, with no NUL in it. Correct it.")


def _name(given: str) -> str:
    if not isinstance(given, str):
        raise Invalid(f"a name is text, and this is {type(given).__name__}. Give it as a str.")
    return given


def _method(operation: Operation[P, R]) -> Callable[Concatenate[Handle, P], R]:
    @wraps(operation.signature.function)
    def method(self: Handle, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._call(operation, *args, **kwargs)

    first, *rest = inspect.signature(operation.signature.function).parameters.values()
    signature = inspect.signature(operation.signature.function).replace(
        parameters=[inspect.Parameter("self", first.kind), *rest]
    )
    setattr(method, "__signature__", signature)  # noqa: B010
    return method


def _step(operation: Operation[P, Written]) -> Callable[Concatenate["Batch", P], None]:
    def step(self: "Batch", /, *args: P.args, **kwargs: P.kwargs) -> None:
        self._calls.append(operation(*args, **kwargs))

    step.__doc__ = operation.signature.function.__doc__
    return step


class Store(Handle):
    """A database of spaces. It can be shared between threads, and other processes can use it at the same time."""

    def space(self, name: str | None = None, *, create: bool = False, kind: SpaceKind | None = None) -> "Memory":
        """The memory in one space. `@me` is your personal space, and `/` stands for the whole store.

        With no name it is the space of the working directory, as on the command line, and the first write makes it.
        With `create`, a space that is missing is made now, as a `kind` of space or else as a project.
        """
        caller = replace(self._caller, space=None if name is None else _name(name))
        if name is None:
            project = settings.project(Path.cwd())
            caller = replace(caller, project=project.space, project_review=project.review)
        mirror = self._mirror(name or caller.project)
        memory = Memory(self._backend, caller, mirror.keep_up if mirror else None)
        if name is None:
            return memory
        if create:
            self._call(_spaces.create_space, name, kind=kind, exist_ok=True)
        else:
            memory._call(_spaces.check_space)
        return memory

    def acting_as(self, principal: str) -> Self:
        """The same store, with another principal's rights."""
        refuse_credentials("name", _name(principal))
        return self._with(acting_as=names.principal_name(principal))

    def verify(self, *, repair: bool = False) -> Verified:
        """Check the database, every note's history and every index. With `repair`, rebuild any wrong index."""
        found = self._call(_verify.verify)
        if repair and (spaces := sorted({it.space for it in found.items if it.repairable and it.space})):
            self._call(_verify.rebuild, spaces)
            return replace(self._call(_verify.verify), repaired=tuple(spaces))
        return found

    spaces = _method(_spaces.list_spaces)
    whoami = _method(_tokens.whoami)
    create_token = _method(_tokens.create_token)
    revoke_token = _method(_tokens.revoke_token)
    tokens = _method(_tokens.list_tokens)
    suggestions = _method(_suggestions.list_suggestions)
    accept_suggestion = _method(_suggestions.accept_suggestion)
    dismiss_suggestion = _method(_suggestions.dismiss_suggestion)
    remove_principal = _method(_members.remove_principal)

    def _memory(self, **changes: Any) -> "Memory":
        """Unlike `space`, it checks nothing and leaves the repository's memory folder alone."""
        return Memory(self._backend, replace(self._caller, **changes))

    def _mirror(self, space: str | None = None) -> "Mirror | None":
        """The memory folder of the working directory's repository, if it has one and that is for `space`."""
        root, project = settings.folder_project(Path.cwd())
        if root is None or space not in (None, project.space):
            return None
        from wellkept.folder.mirror import Mirror

        return Mirror(self._with(project=project.space, project_review=project.review), root)

    def close(self) -> None:
        self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Memory(Handle):
    """One space, and all that is in view from it. Get one from `Store.space`."""

    def _execute(self, calls: Sequence[Call]) -> list[Any]:
        results = super()._execute(calls)
        if self._caller.token is None:  # Otherwise this is a server, and the caller's files are elsewhere.
            cited.take_fingerprints(self, results)
        return results

    @contextmanager
    def batch(self) -> Iterator["Batch"]:
        """Collect changes, and make all or none of them, as one run, when the block ends."""
        batch = Batch()
        yield batch
        batch.results = tuple(self._execute(batch._calls) if batch._calls else ())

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
        """A stretch of work that one `undo` takes back, done as `agent` or else as you.

        A `namespace` confines its `kv/` writes to that folder, `attach` adds spaces to its view, and all that an
        `untrusted` run writes lands in quarantine.
        """
        id = self._call(
            runs.start_run, agent=agent, label=label, namespace=namespace, attach=attach, untrusted=untrusted
        ).run
        run = Run(self._backend, replace(self._caller, run=id), self._keep_up)
        try:
            yield run
        finally:
            with suppress(Unavailable, Unauthenticated):  # That must not hide what became of the work itself.
                run._call(runs.end_run)

    def log(self, thread: str, messages: Sequence[_log.Message], *, untrusted: bool = False) -> Report:
        """Keep each message as the note `chat/<thread>/<id>.md`, in order. Giving one again changes nothing.

        A message that a guard refuses is reported, and the rest are kept. Capture then reads them in the background.
        """
        from wellkept.capture.threads import after_log

        report = self._call(_log.log, thread, messages, untrusted=untrusted)
        if not untrusted:
            after_log(self, messages)
        return report

    def index(self, *, progress: Progress | None = None) -> Indexed:
        """Wait until search by meaning has caught up with every note in the store. It can be stopped and resumed."""
        done = 0
        while True:
            step = self._call(_search.index_some)
            done += step.passages
            if progress:
                progress(done, done + step.remaining)
            if not step.remaining:
                return replace(step, passages=done)

    def check(self, folder: str | os.PathLike[str] | None = None, *, mark: bool = True) -> Checked:
        """This space's notes that have expired, or whose cited files have changed or gone.

        The files are those of the repository around `folder`, by default the working directory. Briefs and hits then
        show such a note as "may be out of date", unless `mark` is false or you are only a reader.
        """
        if folder is not None and not os.path.isdir(_place(folder)):  # noqa: PTH112 (pathlib raises for a long name)
            raise Invalid("the folder to check against does not exist. Give the repository's.")
        return cited.check(self, Path(folder or "").absolute(), mark=mark)

    def export(self, path: str | os.PathLike[str], *, progress: Progress | None = None) -> Exported:
        """Write this space's notes to a folder as Markdown or, for a path that ends in `.json`, to one file."""
        return transfer.export(self, Path(_place(path)), progress)

    def import_notes(
        self,
        path: str | os.PathLike[str],
        *,
        format: str | None = None,
        split: bool = False,
        untrusted: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> Report:
        """Bring in a file or a folder of notes, through the gate, as one run. A bad file does not stop the rest.

        The `format` is recognised unless it is given. With `split`, a file of several topics or over the space's limit
        becomes a note for each heading. A `dry_run` gives the same report and stores nothing.
        """
        source = Path(_place(path))
        report = transfer.import_notes(self, source, untrusted, progress, format=format, dry_run=dry_run, split=split)
        if report.run:
            cited.check_in_passing(self, Path(), only_new=True)
        return report

    remember = _method(_write.remember)
    append = _method(_write.append)
    edit = _method(_write.edit)
    move = _method(_write.move)
    delete = _method(_write.delete)
    delete_prefix = _method(_write.delete_prefix)
    attach = _method(_write.attach)
    write = _method(_write.write)
    reaffirm = _method(_staleness.reaffirm)

    list = _method(_read.list_notes)
    search = _method(_search.search)
    brief = _method(_read.brief)
    read = _method(_read.read)

    pending = _method(review.pending)
    confirm = _method(review.confirm)
    amend = _method(review.amend)
    reject = _method(review.reject)
    withdraw = _method(review.withdraw)
    quarantine = _method(review.quarantine)
    promote = _method(review.promote)

    restore = _method(_history.restore)
    history = _method(_history.history)
    activity = _method(runs.activity)
    exposure = _method(_exposure.exposure)
    overlaps = _method(_tidy.overlaps)
    tidy = _method(_tidy.tidy)
    health = _method(_staleness.health)
    audit = _method(runs.audit)
    changes = _method(_feed.changes)
    undo = _method(_undo.undo)
    erase = _method(_erase.erase)

    info = _method(_spaces.info)
    configure = _method(_spaces.configure)
    delete_space = _method(_spaces.delete_space)
    add_member = _method(_members.add_member)
    remove_member = _method(_members.remove_member)
    invite = _method(_tokens.invite)
    members = _method(_members.members)
    set_secret = _method(_secrets.set_secret)
    delete_secret = _method(_secrets.delete_secret)
    secrets = _method(_secrets.list_secrets)


class Run(Memory):
    """A `Memory` whose writes all belong to one run."""

    @property
    def id(self) -> str:
        return str(self._caller.run)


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
