"""The `init` command, which ties a repository to a space."""

import os
import shlex
from pathlib import Path
from typing import Annotated

from click import confirm

from wellkept.api.memory import Memory
from wellkept.cli import render, terminal
from wellkept.cli.app import Invocation, command
from wellkept.cli.commands.capture import offer_capture
from wellkept.cli.commands.connect import offer_clients
from wellkept.cli.import_report import imported
from wellkept.cli.parsing import Option
from wellkept.cli.terminal import bold, plain
from wellkept.clients import connection
from wellkept.formats import sources
from wellkept.local import project
from wellkept.local.folder.mirror import sync_at_setup
from wellkept.memory.access.spaces import create_space
from wellkept.model import names
from wellkept.model.errors import Invalid, WellkeptError
from wellkept.system.roots import project_root


@command("init", "init --review --space acme/payments", "init --folder")
def init(
    cli: Invocation,
    review: Annotated[bool, Option("--review", help="Agents' shared notes wait until a person confirms them.")] = False,
    folder: Annotated[
        bool | None, Option("--folder/--no-folder", help="Also keep the notes as Markdown in .wellkept/memory/.")
    ] = None,
) -> None:
    """Tie this repository to a space, in a file that you can commit."""
    root = Path(project_root(Path.cwd(), by_config=False))
    found = project.for_folder(root, alone=True)
    if not cli.space:
        cli.client.follow_remote(found)
    name = cli.space or (names.name_from(root.name) if found == project.NO_PROJECT else found.space)
    if "@" in name or "~" in name or name == names.ROOT:
        raise Invalid("a repository is tied to a shared space. Give --space a name without @ or ~.")
    earlier = project.read_config(root) if (root / project.CONFIG).is_file() else found
    # The folder is left alone until the policy is in place, or its files would skip review.
    space = cli.client.call(create_space, name, exist_ok=True)
    client = cli.client.with_caller(space=space.name)
    memory = Memory(client)
    if (review or (earlier.review and name == earlier.space)) and not space.policy.review:
        space = memory.configure({"review": True})
    folder = earlier.folder if folder is None else folder
    report = sync_at_setup(client, root, adopt=not space.notes) if folder or earlier.folder else None
    file = project.write_config(root, project.Project(space.name, space.policy.review, folder))

    policy = "Agents' shared notes wait for review." if space.policy.review else "Notes go live at once."
    lines = [f"{plain(str(root))} now uses the space {bold(space.name)}. {policy}"]
    lines += [render.report(report)] if report and report.items else []
    if folder:
        lines.append(f"Its notes are also in {project.MEMORY_FOLDER}, for you to read, edit and commit.")
    elif earlier.folder:
        lines.append(f"Its notes are now in the database alone. You can delete {project.MEMORY_FOLDER}.")
    lines.append(f"Commit {project.CONFIG} to share this.")
    if not cli.json:  # Before any question about a client.
        terminal.print_text("\n".join(lines))
    imports = _offer_import(cli, memory, root, first=not space.notes)
    commands = offer_clients(cli, root)
    result = {"space": space.name, "review": space.policy.review, "folder": folder, "config": str(file)}
    steps = {"Bring in the memory that is already here:": imports, "Give your coding agents this memory:": commands}
    if cli.json or imports or commands:
        advice = plain("\n".join("\n  ".join([what, *how]) for what, how in steps.items() if how))
        items = report.items if report else ()
        cli.show(result | {"items": items, "import": imports, "connect": commands}, lambda _: advice)
    writers = [it for it in connection.CLIENTS if any(map(connection.may_write, connection.scopes(it, root)))]
    offer_capture(cli, writers)


def _offer_import(cli: Invocation, memory: Memory, root: Path, *, first: bool) -> list[str]:
    """On a terminal, offer to import the memory files, with yes as the default if `first`. Else return the commands."""
    found = [os.path.relpath(source.part) for _, source in sources.in_repository(root)]
    if not found or not cli.interactive:
        return [shlex.join(["wellkept", "import", f"./{it}" if it.startswith("-") else it]) for it in found]
    # In a space that has notes, a careless yes could put old text over theirs.
    if confirm(f"Import {terminal.line(', '.join(found))}?", default=first):
        try:
            with cli.progress("Importing") as progress:
                report = memory.import_notes(root, format=sources.REPOSITORY, progress=progress)
            terminal.print_text(imported(report, sources.REPOSITORY))
        except WellkeptError as error:  # The repository is set up all the same, and its clients are still to come.
            terminal.warn(error.message)
    return []
