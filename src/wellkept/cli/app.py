"""What all commands share: how one is registered, the common options, and the `Invocation` that each is given."""

import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import click
import msgspec

from wellkept.cli import places, terminal
from wellkept.cli.parsing import Argument, Command, Group, Option, to_click
from wellkept.cli.program import program
from wellkept.hooks.conversation import enclosing_runs
from wellkept.model.errors import Invalid, WellkeptError

if TYPE_CHECKING:  # Imports are most of a command's time, so each waits until it is needed.
    from wellkept.api.client import Client
    from wellkept.api.memory import Memory
    from wellkept.api.store import Store
    from wellkept.local.import_export import Progress

F = TypeVar("F", bound=Callable[..., None])

NotePath = Annotated[str, Argument(metavar="PATH", help="A note's path, slug or id.")]
Replaces = Annotated[str | None, Option(metavar="PATH", help="A note that this corrects, or PATH@3. It is archived.")]
OfKind = Annotated[
    str | None, Option("--kind", metavar="KIND", help="Only fact, feedback, project or reference notes.")
]
WithRef = Annotated[str | None, Option("--ref", metavar="REF", help="Only notes about this, such as file:src/app.py.")]
IfRevision = Annotated[int | None, Option(metavar="N", help="Fail unless the note is at this revision; 0 if new.")]
IfMatch = Annotated[list[str] | None, Option(metavar="ETAG", help="Fail unless it is still as you saw it.")]
WithMetadata = Annotated[
    str | None,
    Option("--metadata", metavar="JSON", help="Only notes with this object's keys and values."),
]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]
Untrusted = Annotated[bool, Option("--untrusted", help="It comes from outside: put it in quarantine.")]


def not_empty(value: str | None) -> str | None:
    """Refuse an empty value, so that an unset shell variable cannot stand for the default space or folder."""
    if value == "":
        raise click.BadParameter("it is empty.")
    return value


def json_object(text: str | None) -> dict[str, Any] | None:
    """Return the object that `--metadata` gives, or None without it."""
    try:
        return None if text is None else msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        raise click.BadParameter("""--metadata takes a JSON object, such as '{"source": "ticket-17"}'.""") from None


def _option(name: str, metavar: str | None, help: str) -> Option:
    return Option(name, metavar=metavar, help=help, callback=not_empty if metavar else None, panel="After any command")


def _user_option(*, hidden: bool) -> Any:
    help = "Work in the memory of this user of the application."
    return Annotated[str | None, Option("--user", metavar="ID", help=help, callback=not_empty, hidden=hidden)], None


_COMMON_OPTIONS = {
    "json": (Annotated[bool, _option("--json", None, "Print one JSON object.")], False),
    "space": (Annotated[str | None, _option("--space", "NAME", "Work in this space, not the folder's.")], None),
    "run": (Annotated[str | None, _option("--run", "ID", "Act within a run: an id, or a name of your choice.")], None),
    "acting_as": (Annotated[str | None, _option("--as", "PRINCIPAL", "Act with someone else's rights.")], None),
}
FOR_A_USER = {
    *("remember", "write", "append", "edit", "move", "delete", "archive", "reaffirm", "settle", "tidy", "health"),
    *("list", "show", "search", "recall", "brief", "context", "import", "export", "run", "checkout", "mcp"),
    *("review", "pending", "confirm", "reject", "withdraw", "quarantine", "promote"),
    *("history", "restore", "activity", "undo", "exposure", "erase", "audit", "space show", "space set"),
}
"""The commands that take `--user ID`. Any other refuses it, so that none can ignore it."""
_INSTEAD = {
    "space delete": "To erase one: wellkept user forget ID",
    "token create": "For a user's token: wellkept user token ID",
    **dict.fromkeys(["user forget", "user token"], "Give the id alone, without --user."),
    **dict.fromkeys(["sync", "sync-drafts", "fetch"], "A folder stays that of the user whom it was checked out for."),
}


@dataclass
class Invocation:
    """One run of a command: its common options, the store that they lead to, and its input and output."""

    json: bool
    space: str | None
    run: str | None
    acting_as: str | None
    user: str | None = None
    cleanup: ExitStack = field(default_factory=ExitStack)
    user_ids: dict[str, str | None] = field(default_factory=dict)
    """By their spaces, the ids that `places` has looked up."""

    @cached_property
    def client(self) -> "Client":
        """The client for the store, under `--as`, `--run` and `--user`. In an agent's shell, it acts as that agent."""
        from wellkept.api.client import open_client

        client = replace(open_client(), conversations="by_consent")
        self.cleanup.callback(client.backend.close)
        client = client if self.acting_as is None else client.acting_as(self.acting_as)
        client = client if self.user is None else client.for_user(self.user)
        agent, conversation = next(iter(enclosing_runs().items()), (None, None))
        return client.with_caller(agent=agent, run=self.named_run or conversation)

    @property
    def here(self) -> "Client":
        """The client for the space of `--space`, or else of the working directory."""
        return self.client.in_space(self.space)

    @property
    def store(self) -> "Store":
        from wellkept.api.store import Store

        return Store(self.client)

    @property
    def memory(self) -> "Memory":
        from wellkept.api.memory import Memory

        return Memory(self.here)

    @property
    def named_run(self) -> str | None:
        """The run that `--run` or WELLKEPT_RUN names, if any."""
        return self.run or os.environ.get("WELLKEPT_RUN")

    @property
    def interactive(self) -> bool:
        """Whether a person can be asked: input and output are both a terminal, and `--json` is off."""
        return not self.json and os.isatty(0) and os.isatty(1)

    def take_run(self) -> str | None:
        """Return `--run` and forget it, for a command that selects that run and does not act within it."""
        run, self.run = self.run, None
        return run

    def show(self, result: Any, render: Callable[[Any], str], *, failed: bool = False) -> None:
        """Print a result, as JSON with `--json` and otherwise by `render`. If `failed`, then exit with 1."""
        if self.json:
            from wellkept.memory.core import wire

            terminal.print_json(wire.to_object(result) if isinstance(result, list) else result)
        else:
            terminal.print_text(render(result))
        if failed:
            raise click.exceptions.Exit(1)

    def require_consent(self, yes: bool, consequence: str, *, done: str = "changed") -> None:
        """Raise `Invalid` unless given `yes`, or a person at the terminal agrees. With `--json`, nobody is asked."""
        can_ask = os.isatty(0) and not self.json
        if not yes and not (can_ask and click.confirm(f"This {terminal.plain(consequence)}. Go on?", err=True)):
            raise Invalid(f"nothing was {done}, because this {consequence}. Add --yes if you mean it.")

    @contextmanager
    def progress(self, label: str) -> Iterator["Progress | None"]:
        """Show a bar on standard error and yield the callback that moves it, or None if that is no terminal."""
        if not os.isatty(2):
            yield None
            return
        from rich import console, progress

        columns = [*progress.Progress.get_default_columns(), progress.MofNCompleteColumn()]
        with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
            task = bar.add_task(label, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)


def command(*examples: str, group: Group = program) -> Callable[[F], F]:
    """Register a function as the command that the first example names. Its first parameter is an `Invocation`."""
    name = examples[0].split()[0 if group is program else 1]
    full_name = name if group is program else f"{group.name} {name}"

    def register(function: F) -> F:
        _, *own = inspect.signature(function).parameters.values()
        options = _COMMON_OPTIONS
        if all(it.name != "user" for it in own):  # To `connect` and `disconnect`, --user means your own settings.
            options = {"user": _user_option(hidden=full_name not in FOR_A_USER), **options}

        @wraps(function)
        def invoke(**arguments: Any) -> None:
            invocation = Invocation(**{option: arguments.pop(option) for option in options})
            if invocation.user is not None and full_name not in FOR_A_USER:
                instead = _INSTEAD.get(full_name, "Leave out --user.")
                raise Invalid(f"`{full_name}` does not take --user, so nothing was done. {instead}")
            with _running(invocation):
                function(invocation, **arguments)

        common = [
            inspect.Parameter(option, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            for option, (annotation, default) in options.items()
        ]
        parameters, help = [to_click(it) for it in own + common], inspect.getdoc(function)
        group.add_command(Command(name, examples=examples, callback=invoke, params=parameters, help=help))
        return function

    return register


@contextmanager
def _running(invocation: Invocation) -> Iterator[None]:
    """Within the block, let `places` name users, in an error's message too. Clean up afterwards."""
    click.get_current_context().obj = invocation
    with invocation.cleanup:
        try:
            yield
        except WellkeptError as error:
            error.args = (places.in_message(error.message), *error.args[1:])
            raise


def subcommands(name: str, help: str) -> Group:
    """Register and return a group of commands, such as `wellkept space`."""
    program.add_command(group := Group(name, help=help))
    return group
