"""What `--help` prints: for the program, the commands of daily use and then the others; for a command, its options."""

from collections.abc import Iterable, Mapping, Sequence

import click
from rich.console import Console
from rich.markdown import Markdown
from rich.panel import Panel
from rich.table import Column, Table

Row = tuple[str, str]

GROUPS = {
    "Daily use": ["init", "connect", "remember", "search", "review", "undo", "doctor"],
    "Read notes": ["list", "show", "recall", "brief"],
    "Change notes": ["write", "append", "edit", "move", "delete"],
    "Review": ["pending", "confirm", "reject", "withdraw", "quarantine", "promote"],
    "History": ["history", "restore", "activity", "erase", "exposure", "audit"],
    "Memory as a folder": ["run", "checkout", "sync", "fetch"],
    "Capture": ["capture", "suggestions", "conversations"],
    "Upkeep": ["check", "reaffirm", "settle", "health", "tidy", "reindex", "verify"],
    "Move data": ["import", "export", "backup", "recover"],
    "Applications": ["context", "user"],
    "Spaces and access": ["space", "member", "token", "secret"],
    "Team server": ["serve", "login", "logout", "whoami", "demo", "webhook"],
    "Coding agents": ["disconnect", "mcp", "hook"],
}
"""Every command but the aliases, in the order shown. Only those of the first group are shown with a summary."""


def print_overview(context: click.Context, commands: Mapping[str, click.Command]) -> None:
    (first, daily), *others = GROUPS.items()
    console = _start(context)
    console.print(f"{context.command.help}\n")
    _print_panel(console, first, [(name, commands[name].get_short_help_str(limit=200)) for name in daily])
    _print_panel(console, "More commands", [(title, ", ".join(names)) for title, names in others])
    _print_parameters(console, context)


def print_group(context: click.Context, commands: Mapping[str, click.Command]) -> None:
    console = _start(context)
    console.print(f"{context.command.help}\n")
    _print_panel(console, "Commands", [(name, _summary(command)) for name, command in commands.items()])
    _print_parameters(console, context)


def print_command(context: click.Context, examples: Sequence[str]) -> None:
    console = _start(context)
    console.print(Markdown(context.command.help or ""))
    console.print("\nExamples:", *(f"  wellkept {it}" for it in examples), "", sep="\n", soft_wrap=True)
    _print_parameters(console, context)


def _start(context: click.Context) -> Console:
    """Print the line of usage, and return the console for the rest."""
    command = context.command
    arguments = [_argument_usage(it) for it in command.params if isinstance(it, click.Argument)]
    words = ["COMMAND [ARGS]..."] if isinstance(command, click.Group) else arguments
    console = Console(highlight=False, markup=False, emoji=False)
    console.print(f"Usage: {context.command_path} [OPTIONS]", *words, end="\n\n")
    return console


def _summary(command: click.Command) -> str:
    return " ".join((command.help or "").partition("\n\n")[0].split())


def _argument_usage(argument: click.Argument) -> str:
    name = argument.metavar if argument.required else f"[{argument.metavar}]"
    return f"{name}{'...' if argument.nargs == -1 else ''}"


def _print_parameters(console: Console, context: click.Context) -> None:
    panels: dict[str, list[Row]] = {"Arguments": [], "Options": []}
    for it in context.command.get_params(context):
        declared = getattr(it, "declaration", it)  # The options that act at once, such as --help, are Click's own.
        description = " ".join([getattr(declared, "help", ""), *_remarks(it)])
        if not isinstance(it, click.Option):
            panels["Arguments"].append((str(it.metavar), description))
        elif not it.hidden:
            flags = ", ".join(sorted(it.opts, key=len, reverse=True) + it.secondary_opts)
            name = flags if it.is_flag else f"{flags} {it.metavar or 'CHOICE'}"
            panels.setdefault(getattr(declared, "panel", "Options"), []).append((name, description))
    for title, rows in panels.items():
        if rows:
            _print_panel(console, title, rows)


def _remarks(parameter: click.Parameter) -> Iterable[str]:
    """Yield what a parameter's type and default add to its description."""
    kind = parameter.type
    if isinstance(kind, click.Choice):
        yield f"[one of: {', '.join(kind.choices)}]"
    if isinstance(kind, click.IntRange | click.FloatRange):
        yield f"[at least {kind.min}]" if kind.max is None else f"[{kind.min} to {kind.max}]"
    if parameter.required:
        yield "[required]"
    elif type(parameter.default) in (str, int, float) and parameter.default != "":
        yield f"[default: {parameter.default}]"


def _print_panel(console: Console, title: str, rows: Iterable[Row]) -> None:
    table = Table.grid(Column(style="bold cyan", no_wrap=True), Column(), padding=(0, 2))
    for row in rows:
        table.add_row(*row)
    console.print(Panel(table, title=title, title_align="left", border_style="dim"))
