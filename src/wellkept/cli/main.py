"""The command's entry: every failure ends as a message or as JSON, with the exit status that goes with it."""

from importlib import import_module
from typing import Annotated

import typer

from wellkept.cli import terminal
from wellkept.cli.app import app
from wellkept.memory.outcomes import safe_to_show
from wellkept.model.errors import Invalid, WellkeptError

# In the order that help lists them.
for _module in ("setup", "writing", "reading", "reviewing", "history", "moving", "managing", "serving"):
    import_module(f"wellkept.cli.{_module}")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        terminal.print_text(f"wellkept {version('wellkept')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def run(arguments: list[str]) -> int:
    own = arguments[: arguments.index("--")] if "--" in arguments else arguments
    try:
        return app(arguments, prog_name="wellkept", standalone_mode=False) or 0
    except WellkeptError as error:
        return _fail(error.code, error.message, 1, json="--json" in own)
    except UnicodeEncodeError:
        return _fail(
            Invalid.code, "the input holds bytes that are not text. Give it as UTF-8.", 1, json="--json" in own
        )
    except typer.TyperException as error:
        if not error.format_message():  # No arguments: the help is printed already.
            return error.exit_code
        context = getattr(error, "ctx", None)
        message = f"{error.format_message()} See: {context.command_path if context else 'wellkept'} --help"
        return _fail(Invalid.code, message.removeprefix("Invalid value: "), error.exit_code, json="--json" in own)
    except typer.Abort:
        return 1


def _fail(code: str, message: str, status: int, *, json: bool) -> int:
    message = safe_to_show(message)
    if json:
        terminal.print_json({"error": {"code": code, "message": message}})
    else:
        terminal.print_text(f"{terminal.coloured(f'error ({code}):', 'red')} {terminal.plain(message)}", err=True)
    return status
