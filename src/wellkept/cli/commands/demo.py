"""The `demo` command: a tour by the real commands, or a made-up team in the web app."""

import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import chdir
from typing import Annotated

import click
import msgspec

import wellkept
from wellkept.cli import example, terminal
from wellkept.cli.app import Invocation, command
from wellkept.cli.commands.serve import run_server
from wellkept.cli.parsing import Option

_TOUR = [
    (
        "A team makes a space where shared notes pass review, and lets an agent in.",
        "space create shop --kind workspace",
    ),
    ("", "member add helper --role contributor --agent"),
    ("The agent learns something.", "remember 'Deploys happen on Tuesdays, after 14:00.' --as helper --run monday"),
    ("No agent finds it yet.", "search 'when do we deploy?' --as helper"),
    ("A person looks, and confirms it.", "pending"),
    ("", "confirm deploys-happen-on-tuesdays-after-14-00"),
    ("Now the next conversation finds it, and starts out knowing it.", "search 'when do we deploy?' --as helper"),
    ("", "brief --as helper"),
    ("It was wrong after all. One step takes back everything that the agent's run did.", "undo monday"),
    ("", "search 'when do we deploy?' --as helper"),
]


@command("demo", "demo --serve")
def demo(
    cli: Invocation,
    serve: Annotated[bool, Option("--serve", help="Serve a made-up team's memory in the web app instead.")] = False,
    port: Annotated[int, Option("--port", metavar="PORT", min=0, max=65535, help="By default any free one.")] = 0,
) -> None:
    """Watch remember, review, recall and undo at work, on a scratch store."""
    scratch = cli.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="wellkept-demo-"))
    if serve:
        cli.cleanup.enter_context(chdir(scratch))  # Away from any real project's memory folder.
        with wellkept.open(scratch) as store:
            example.fill(store)
        run_server(cli, scratch, "127.0.0.1", port, landing=example.SPACE)
    else:
        _tour(cli, scratch)


def _tour(cli: Invocation, scratch: str) -> None:
    steps = []
    environment = {key: value for key, value in os.environ.items() if not key.startswith("WELLKEPT_")}
    model = os.environ.get("WELLKEPT_EMBEDDINGS", "")
    environment |= {"WELLKEPT_HOME": scratch, "WELLKEPT_SPACE": "shop", "WELLKEPT_EMBEDDINGS": model}
    for story, line in _TOUR:
        if not cli.json:
            if story:
                terminal.print_text(f"\n{terminal.bold(story)}")
            terminal.print_text(terminal.coloured(f"$ wellkept {line}", "cyan"))
        arguments = [sys.executable, "-m", "wellkept", *shlex.split(line), *(["--json"] if cli.json else [])]
        done = subprocess.run(arguments, env=environment, cwd=scratch, stdout=subprocess.PIPE if cli.json else None)
        steps.append({"command": f"wellkept {line}", "result": msgspec.Raw(done.stdout or b"null")})
        if done.returncode:
            raise click.exceptions.Exit(done.returncode)
    cli.show(steps, lambda _: "\nThe scratch store is gone. To begin for real, run `wellkept init` in a repository.")
