"""The command's entry: every failure ends as a message or as JSON, with the exit status that goes with it."""

import os
from contextlib import suppress
from importlib import import_module

import click

from wellkept.cli import signals, terminal
from wellkept.cli.parsing import ESCAPE
from wellkept.cli.program import program
from wellkept.model.errors import Invalid, Unavailable, WellkeptError

INTERRUPTED = 130
MODULES = {
    "accounts": ["member", "token"],
    "backup": ["backup", "recover"],
    "capture": ["capture", "suggestions"],
    "connect": ["connect", "disconnect", "doctor", "hook"],
    "conversations": ["conversations"],
    "demo": ["demo"],
    "history": ["history", "restore", "activity", "undo", "exposure", "erase", "audit"],
    "import_export": ["import", "export"],
    "init": ["init"],
    "login": ["login", "logout", "whoami"],
    "push": ["space"],
    "read": ["list", "show", "brief"],
    "review": ["review", "pending", "confirm", "reject", "withdraw", "quarantine", "promote"],
    "runs": ["run", "checkout", "sync", "sync-drafts", "fetch"],
    "search": ["search", "recall", "context"],
    "secrets": ["secret"],
    "serve": ["serve", "mcp"],
    "spaces": ["space", "member"],
    "upkeep": ["check", "reaffirm", "settle", "reindex", "verify", "tidy", "health"],
    "users": ["user"],
    "webhooks": ["webhook"],
    "write": ["remember", "write", "append", "edit", "move", "delete", "archive"],
}
"""The commands in each module of `commands`. Imports are most of a command's time, so only its own is loaded."""


def load(command: str = "") -> None:
    """Register a command by importing its module. For any other word, such as `--help`, register them all."""
    for module in [module for module, names in MODULES.items() if command in names] or MODULES:
        import_module(f"wellkept.cli.commands.{module}")


def run(arguments: list[str]) -> int:
    """Run a command line, given without the program's name, and return its exit status."""
    json = "--json" in (arguments[: arguments.index("--")] if "--" in arguments else arguments)
    terminal.prepare()
    try:
        "".join(arguments).encode()  # Bytes that are not text are refused before anything changes.
        with signals.cleaning_up():
            return _dispatch(arguments)
    except click.exceptions.Exit as end:
        return end.exit_code
    except KeyboardInterrupt:
        terminal.print_text("Interrupted. What was already saved stays: see `wellkept activity`.", err=True)
        return INTERRUPTED
    except (click.Abort, EOFError, BrokenPipeError):  # A question went unanswered, or the output's reader has left.
        terminal.drop_unwritten()
        return 1
    except WellkeptError as error:
        return _fail(error.code, error.message, 1, json=json)
    except UnicodeEncodeError:
        return _fail(Invalid.code, "the input holds bytes that are not text. Give it as UTF-8.", 1, json=json)
    except OSError as error:
        place = error.filename or "the working directory, the input or the output"
        return _fail(Unavailable.code, f"{place} cannot be used: {error.strerror}. Check it.", 1, json=json)
    except click.exceptions.NoArgsIsHelpError as error:  # The help is printed already.
        return error.exit_code
    except click.UsageError as error:
        return _fail(Invalid.code, _usage_message(error), error.exit_code, json=json)


def _dispatch(arguments: list[str]) -> int:
    """Run the command that the arguments name, or answer a shell that asks for completions."""
    if arguments != ["--version"]:
        load(*arguments[:1])
    if request := os.environ.get("_WELLKEPT_COMPLETE"):
        from wellkept.cli import completion

        return completion.answer(program, request)
    with program.make_context("wellkept", list(arguments)) as context:
        program.invoke(context)
    return 0


def _usage_message(error: click.UsageError) -> str:
    """Return the message for a wrong command line, ending with the help to read."""
    problem = " ".join(error.format_message().replace(ESCAPE, "").split()).removeprefix("Invalid value: ").rstrip(".")
    if (option := getattr(error, "option_name", None)) in ("--json", "--space", "--user", "--run", "--as"):
        problem = f"{option} comes after a command, and takes {'no' if option == '--json' else 'a'} value"
    stop = "" if problem.endswith("?") else "."
    return f"{problem}{stop} See: {error.ctx.command_path if error.ctx else 'wellkept'} --help"


def _fail(code: str, message: str, status: int, *, json: bool) -> int:
    """Print an error, as JSON or on standard error, and return `status`."""
    from wellkept.memory.core.outcomes import safe_to_show

    message = safe_to_show(message)
    if json:
        with suppress(OSError):  # The output itself may be what failed.
            terminal.print_json({"error": {"code": code, "message": message}})
            return status
    terminal.print_text(f"{terminal.coloured(f'error ({code}):', 'red')} {terminal.plain(message)}", err=True)
    terminal.drop_unwritten()
    return status
