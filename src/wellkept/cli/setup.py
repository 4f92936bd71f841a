"""Commands for getting started."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import msgspec
import typer
from typer import Option

from wellkept import repository, settings
from wellkept.cli import terminal
from wellkept.cli.app import Invocation, command
from wellkept.model import names
from wellkept.model.errors import Invalid

PANEL = "Set up"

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


@command(PANEL, "init", "init --review --space acme/payments")
def init(
    cli: Invocation,
    review: Annotated[bool, Option("--review", help="Agents' shared notes wait until a person confirms them.")] = False,
) -> None:
    """Tie this repository to a space, in a file that is safe to commit."""
    root = repository.root(Path.cwd()) or Path.cwd()
    project = settings.project(root)
    name = cli.space or (names.name_from(root.name) if project == settings.NO_PROJECT else project.space)
    if "@" in name or name == names.ROOT:
        raise Invalid("a repository is tied to a shared space. Give --space a name without @.")
    memory = cli.store.space(name, create=True)
    space = memory.info()
    if (review or (project.review and name == project.space)) and not space.policy.review:
        space = memory.configure({"review": True})
    file = settings.write_config(root, settings.Project(space.name, space.policy.review))
    gate = (
        "Agents' shared notes wait for review."
        if space.policy.review
        else "Notes go live at once; --review holds agents' notes."
    )
    cli.show(
        {"space": space.name, "review": space.policy.review, "config": str(file)},
        lambda _: (
            f"{terminal.plain(str(root))} now uses the space {terminal.bold(space.name)}. {gate}\n"
            f"Commit {settings.CONFIG} to share that choice."
        ),
    )


@command(PANEL, "demo")
def demo(cli: Invocation) -> None:
    """Watch remember, review, recall and undo at work, on a scratch store."""
    steps = []
    with tempfile.TemporaryDirectory(prefix="wellkept-demo-") as scratch:
        environment = {key: value for key, value in os.environ.items() if not key.startswith("WELLKEPT_")}
        environment |= {"WELLKEPT_HOME": scratch, "WELLKEPT_SPACE": "shop"}
        for story, line in _TOUR:
            if not cli.json:
                terminal.print_text(
                    f"\n{terminal.bold(story)}\n" * bool(story) + terminal.coloured(f"$ wellkept {line}", "cyan")
                )
            arguments = [sys.executable, "-m", "wellkept", *shlex.split(line), *["--json"] * cli.json]
            done = subprocess.run(arguments, env=environment, cwd=scratch, stdout=subprocess.PIPE if cli.json else None)
            steps.append({"command": f"wellkept {line}", "result": msgspec.Raw(done.stdout or b"null")})
            if done.returncode:
                raise typer.Exit(done.returncode)
    cli.show(steps, lambda _: "\nThe scratch store is gone. To begin for real, run `wellkept init` in a repository.")
