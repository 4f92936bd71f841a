"""The help for `wellkept hook`. The command itself starts in `__main__`, before any of this is imported."""

import sys
from typing import Annotated, Literal

from typer import Argument, Option

from wellkept.cli.app import Invocation, command


@command("hook claude < event.json", "hook codex --read-only --space acme/payments < event.json")
def hook(
    cli: Invocation,
    client: Annotated[Literal["claude", "codex", "gemini", "pi"], Argument(help="The client that runs the hook.")],
    read_only: Annotated[bool, Option("--read-only", help="For an agent that has no memory tools.")] = False,
) -> None:
    """Answer a coding agent's hook event, given on standard input, with the brief, notices and matching notes.

    It always exits 0, within two seconds. `wellkept connect` sets a client up to run it.
    """
    from wellkept.hooks.main import run

    run(sys.argv[sys.argv.index("hook") + 1 :])
