"""The command's entry: every failure ends as a message or as JSON, with the exit status that goes with it."""

from contextlib import suppress
from importlib import import_module
from typing import Annotated

import typer

from wellkept.cli import terminal
from wellkept.cli.app import app
from wellkept.cli.parsing import UsageError
from wellkept.memory.core.outcomes import safe_to_show
from wellkept.model.errors import Invalid, Unavailable, WellkeptError

INTERRUPTED = 130
MODULES = {
    "accounts": ["login", "logout", "whoami", "member", "token"],
    "backup": ["backup", "recover"],
    "capture": ["capture", "suggestions"],
    "connect": ["connect", "disconnect", "doctor", "hook"],
    "demo": ["demo"],
    "history": ["history", "restore", "activity", "undo", "exposure", "erase", "audit"],
    "import_export": ["import", "export"],
    "init": ["init"],
    "read": ["list", "show", "search", "recall", "brief"],
    "review": ["pending", "confirm", "reject", "withdraw", "quarantine", "promote"],
    "runs": ["run", "checkout", "sync", "sync-drafts", "fetch"],
    "secrets": ["secret"],
    "serve": ["serve", "mcp"],
    "spaces": ["space", "member"],
    "upkeep": ["check", "reaffirm", "settle", "reindex", "verify", "tidy", "health"],
    "write": ["remember", "write", "append", "edit", "move", "delete", "archive"],
}
"""The commands in each module of `commands`. Imports are most of a command's time, so only its own is loaded."""


def load(command: str = "") -> None:
    """Register a command by importing its module. For any other word, such as `--help`, register them all."""
    for module in [module for module, names in MODULES.items() if command in names] or MODULES:
        import_module(f"wellkept.cli.commands.{module}")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        terminal.print_text(f"wellkept {version('wellkept')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Take the options that come before any command."""


def run(arguments: list[str]) -> int:
    """Run a command line, given without the program's name, and return its exit status."""
    json = "--json" in (arguments[: arguments.index("--")] if "--" in arguments else arguments)
    terminal.prepare()
    load(*arguments[:1])
    try:
        "".join(arguments).encode()  # Bytes that are not text are refused before anything changes.
        status: int = app(arguments, prog_name="wellkept", standalone_mode=False) or 0
        if status == INTERRUPTED:
            terminal.print_text("Interrupted. What was already saved stays: see `wellkept activity`.", err=True)
        return status
    except WellkeptError as error:
        return _fail(error.code, error.message, 1, json=json)
    except UnicodeEncodeError:
        return _fail(Invalid.code, "the input holds bytes that are not text. Give it as UTF-8.", 1, json=json)
    except OSError as error:
        place = error.filename or "the working directory, the input or the output"
        return _fail(Unavailable.code, f"{place} cannot be used: {error.strerror}. Check it.", 1, json=json)
    except UsageError as error:
        if not error.format_message():  # No arguments: the help is printed already.
            return int(error.exit_code)
        return _fail(Invalid.code, _usage_message(error), error.exit_code, json=json)
    except typer.Abort:
        return 1


def _usage_message(error: UsageError) -> str:
    """Return the message for a wrong command line, ending with the help to read."""
    problem = error.format_message().removeprefix("Invalid value: ").replace("\0", "").rstrip(". ")
    if (option := getattr(error, "option_name", None)) in ("--json", "--space", "--run", "--as"):
        problem = f"{option} comes after a command, and takes {'no' if option == '--json' else 'a'} value"
    context = getattr(error, "ctx", None)
    stop = "" if problem.endswith("?") else "."
    return f"{problem}{stop} See: {context.command_path if context else 'wellkept'} --help"


def _fail(code: str, message: str, status: int, *, json: bool) -> int:
    """Print an error, as JSON or on standard error, and return `status`."""
    message = safe_to_show(message)
    if json:
        with suppress(OSError):  # The output itself may be what failed.
            terminal.print_json({"error": {"code": code, "message": message}})
            return status
    terminal.print_text(f"{terminal.coloured(f'error ({code}):', 'red')} {terminal.plain(message)}", err=True)
    terminal.drop_unwritten()
    return status
