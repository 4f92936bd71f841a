"""What all commands share: how one is registered, the common options, and the `Invocation` that each is given."""

import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Annotated, Any, TypeVar

import typer

from wellkept.api.client import Client, open_client
from wellkept.api.memory import Memory
from wellkept.api.store import Store
from wellkept.cli import terminal
from wellkept.cli.overview import Overview
from wellkept.cli.parsing import Command, Group
from wellkept.hooks.conversation import enclosing_runs
from wellkept.local.import_export import Progress
from wellkept.memory.core import wire
from wellkept.model.errors import Invalid

F = TypeVar("F", bound=Callable[..., None])

app = typer.Typer(
    name="wellkept",
    cls=Overview,
    help="Memory for AI agents that a team can trust.\n\nNew here? Try: wellkept demo\n"
    "For a command's options and examples: wellkept COMMAND --help",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)

NotePath = Annotated[str, typer.Argument(metavar="PATH", help="A note's path, slug or id.")]
Replaces = Annotated[str | None, typer.Option(metavar="PATH", help="A note that this one corrects. It is archived.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Untrusted = Annotated[bool, typer.Option("--untrusted", help="It comes from outside: put it in quarantine.")]


def not_empty(value: str | None) -> str | None:
    """Refuse an empty value, so that an unset shell variable cannot stand for the default space or folder."""
    if value == "":
        raise typer.BadParameter("it is empty.")
    return value


def _option(name: str, metavar: str | None, help: str) -> Any:
    check = not_empty if metavar else None
    return typer.Option(name, metavar=metavar, help=help, callback=check, rich_help_panel="After any command")


_COMMON_OPTIONS = {
    "json": (Annotated[bool, _option("--json", None, "Print one JSON object.")], False),
    "space": (Annotated[str | None, _option("--space", "NAME", "Work in this space, not the folder's.")], None),
    "run": (Annotated[str | None, _option("--run", "ID", "Act within a run: an id, or a name of your choice.")], None),
    "acting_as": (Annotated[str | None, _option("--as", "PRINCIPAL", "Act with someone else's rights.")], None),
}


@dataclass
class Invocation:
    """One run of a command: its common options, the store that they lead to, and its input and output."""

    json: bool
    space: str | None
    run: str | None
    acting_as: str | None
    cleanup: ExitStack = field(default_factory=ExitStack)

    @cached_property
    def client(self) -> Client:
        """The client for the whole store, under `--as` and `--run`. In an agent's shell, it acts as that agent."""
        client = open_client()
        self.cleanup.callback(client.backend.close)
        client = client if self.acting_as is None else client.acting_as(self.acting_as)
        agent, conversation = next(iter(enclosing_runs().items()), (None, None))
        return client.with_caller(agent=agent, run=self.named_run or conversation)

    @property
    def here(self) -> Client:
        """The client for the space of `--space`, or else of the working directory."""
        return self.client.in_space(self.space)

    @property
    def store(self) -> Store:
        return Store(self.client)

    @property
    def memory(self) -> Memory:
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
            terminal.print_json(wire.to_object(result) if isinstance(result, list) else result)
        else:
            terminal.print_text(render(result))
        if failed:
            raise typer.Exit(1)

    def require_consent(self, yes: bool, consequence: str) -> None:
        """Raise `Invalid` unless given `yes`, or a person at the terminal agrees. With `--json`, nobody is asked."""
        can_ask = os.isatty(0) and not self.json
        if not yes and not (can_ask and typer.confirm(f"This {terminal.plain(consequence)}. Go on?", err=True)):
            raise Invalid(f"nothing was changed, because this {consequence}. Add --yes if you mean it.")

    @contextmanager
    def progress(self, label: str) -> Iterator[Progress | None]:
        """Show a bar on standard error and yield the callback that moves it, or None if that is no terminal."""
        if not os.isatty(2):
            yield None
            return
        from rich import console, progress

        columns = [*progress.Progress.get_default_columns(), progress.MofNCompleteColumn()]
        with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
            task = bar.add_task(label, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)


def command(*examples: str, group: typer.Typer = app) -> Callable[[F], F]:
    """Register a function as the command that the first example names. Its first parameter is an `Invocation`."""
    name = examples[0].split()[0 if group is app else 1]

    def register(function: F) -> F:
        @wraps(function)
        def invoke(**arguments: Any) -> None:
            invocation = Invocation(**{option: arguments.pop(option) for option in _COMMON_OPTIONS})
            with invocation.cleanup:
                function(invocation, **arguments)

        parameters = list(inspect.signature(function).parameters.values())[1:] + [
            inspect.Parameter(option, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            for option, (annotation, default) in _COMMON_OPTIONS.items()
        ]
        invoke.__dict__["__signature__"] = inspect.Signature(parameters)
        shown = "\n".join(f"wellkept {example}" for example in examples)
        summary = inspect.cleandoc(function.__doc__ or "")
        help = f"{summary}\n\nExamples:\n\n```text\n{shown}\n```"
        group.command(name, cls=Command, help=help)(invoke)
        return function

    return register


def subcommands(name: str, help: str) -> typer.Typer:
    """Register and return a group of commands, such as `wellkept space`."""
    group = typer.Typer(cls=Group, help=help, no_args_is_help=True)
    app.add_typer(group, name=name)
    return group
