"""Commands that copy a whole store to a file and back."""

from pathlib import Path
from typing import Annotated

from wellkept.cli.app import Invocation, command, not_empty
from wellkept.cli.parsing import Argument, Option
from wellkept.cli.terminal import plain
from wellkept.hooks.conversation import enclosing_runs
from wellkept.local.backup import Copied, back_up, recover
from wellkept.model.errors import Forbidden, Invalid
from wellkept.system import settings
from wellkept.text.counts import counted

File = Annotated[str, Argument(metavar="FILE", callback=not_empty, help="The backup's file.")]


@command("backup monday.backup", "backup latest.backup --force")
def backup(
    cli: Invocation,
    file: File,
    force: Annotated[bool, Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Copy the whole store, history included, to one file. Others can go on writing."""
    location = _database_location(cli, "backup")
    with cli.progress("Backing up") as progress:
        result = back_up(location, Path(file), force=force, progress=progress)
    cli.show(result, lambda it: _copied("Backed up", it, it.store, it.file))


@command("recover monday.backup")
def recover_store(cli: Invocation, file: File) -> None:
    """Fill an empty store, SQLite or PostgreSQL, from a backup."""
    location = _database_location(cli, "recover")
    with cli.progress("Recovering") as progress:
        result = recover(location, Path(file), progress=progress)
    cli.show(result, lambda it: _copied("Recovered", it, it.file, it.store))


def _database_location(cli: Invocation, name: str) -> Path | str:
    """Return the database's location. Backups bypass roles, so refuse a server, `--as`, `--space`, runs and agents."""
    if settings.server():
        raise Invalid(
            f"{name} works on the database itself, never through a server. Run it on the server's machine, "
            "with WELLKEPT_SERVER=off if you are signed in there."
        )
    if cli.acting_as:
        raise Forbidden(f"{name} covers everyone's notes, so it is for the store's owner. Leave out --as.")
    if cli.named_run or enclosing_runs():
        raise Forbidden(f"{name} is not for an agent or a run. Run it yourself, in a terminal of your own.")
    if cli.space:
        raise Invalid(f"{name} covers the whole store. Leave out --space, or use export and import for one space.")
    return settings.store_location()


def _copied(verb: str, it: Copied, source: str, target: str) -> str:
    amount = f"{counted(it.notes, 'note')} and {counted(it.revisions, 'revision')}"
    return plain(f"{verb} {amount} from {source} to {target}.\n{it.notice}")
