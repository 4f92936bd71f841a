"""Commands that give a run its memory as a folder."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import click

from wellkept.api.client import Client
from wellkept.api.store import Store
from wellkept.cli import render, terminal
from wellkept.cli.app import Invocation, command
from wellkept.cli.parsing import Argument, Option
from wellkept.cli.terminal import dim, plain
from wellkept.local.folder import checkout, launch
from wellkept.local.folder.folder import Folder
from wellkept.local.folder.patience import ImpatientBackend
from wellkept.memory.access.secrets import reveal_secrets
from wellkept.memory.access.tokens import run_token
from wellkept.memory.core.identity import is_for_user
from wellkept.memory.core.outcomes import safe_to_show
from wellkept.memory.history.runs import activity, end_run, start_run
from wellkept.model.errors import Forbidden, Invalid, NotFound, Unavailable, WellkeptError
from wellkept.model.results import Outcome, Report
from wellkept.system import roots, settings
from wellkept.text.counts import counted

MAX_NAMED = 20

Agent = Annotated[str | None, Option(metavar="NAME", help="Act as this agent. Without it, the run is yours.")]
Namespace = Annotated[str | None, Option(metavar="NAME", help="Confine the run's kv/ writes to kv/NAME/.")]
Attach = Annotated[list[str] | None, Option(metavar="SPACE", help="Add a space to the run's view.")]
Untrusted = Annotated[bool, Option("--untrusted", help="Quarantine all that the run writes.")]


@command("run --agent helper -- claude", "run --namespace task-42 --secret DEPLOY_TOKEN -- ./release.sh")
def run(
    cli: Invocation,
    program: Annotated[list[str], Argument(metavar="-- COMMAND", help="What to run.")],
    agent: Agent = None,
    namespace: Namespace = None,
    attach: Attach = None,
    untrusted: Untrusted = False,
    secret: Annotated[list[str] | None, Option(metavar="NAME", help="Put this secret in its environment.")] = None,
) -> None:
    """Run a command with memory as a folder, named in WELLKEPT_FOLDER, and pass on its exit status."""
    if shutil.which(program[0]) is None:
        raise NotFound(f"there is no program {program[0]}. Check its name, and that it can be executed.")
    store = ImpatientBackend(cli.client.backend)
    cli.cleanup.pop_all()  # It would close the store with no bound on the wait.
    cli.cleanup.callback(store.close)
    anywhere = replace(cli.client, backend=store)
    Store(anywhere.with_caller(end_user=None)).whoami()  # A read first, since a write may wait its turn.
    store.on_delay = lambda: terminal.warn("wellkept: waiting for the store, which is busy or slow. Ctrl-C stops.")
    here = anywhere.in_space(cli.space)
    secrets = here.call(reveal_secrets, secret) if secret else {}
    label = Path(program[0]).name
    id = here.call(
        start_run, agent=agent, label=label, namespace=namespace, attach=attach or (), untrusted=untrusted
    ).run
    client, root = replace(here.with_caller(run=id), mirror=None), settings.runs_folder() / id
    with _ending_on_failure(client, store), launch.claimed(root):
        try:
            folder = checkout.create(client, root)
            env = {"WELLKEPT_RUN": id, "WELLKEPT_FOLDER": str(root), "WELLKEPT_SPACE": folder.state.home}
            if server := settings.server():
                env |= {"WELLKEPT_SERVER": server.url, "WELLKEPT_TOKEN": client.call(run_token).token}
        except BaseException:
            launch.discard(root)  # Nothing has run, so it holds only copies.
            raise
        store.on_delay = None  # The command has the terminal.
        ending = launch.launch(folder, store, here.mirror, program, secrets | env)
    _tell(cli, id, ending, str(root) if root.exists() else None)
    raise click.exceptions.Exit(ending.status)


@command("checkout /tmp/memory", "checkout memory --agent helper --namespace task-42")
def check_out(
    cli: Invocation,
    directory: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    agent: Agent = None,
    namespace: Namespace = None,
    attach: Attach = None,
    untrusted: Untrusted = False,
) -> None:
    """Start a run, and put its view in a folder. `sync` files what you change there."""
    client, root = cli.here, directory.absolute()
    checkout.check_empty(root)
    started = client.call(
        start_run, agent=agent, label="checkout", namespace=namespace, attach=attach or (), untrusted=untrusted
    )
    state = checkout.create(client.with_caller(run=started.run), root).state
    result = {"run": started.run, "space": state.home, "folder": str(root), "notes": len(state.files)}
    summary = plain(f"Checked out {counted(len(state.files), 'note')} to {root}, as run {started.run}.")
    advice = dim(plain(f"File your changes with: wellkept sync {directory}"))
    cli.show(result, lambda _: f"{summary}\n{advice}")


@command("sync-drafts")
@command("sync /tmp/memory", "sync")
def sync(
    cli: Invocation,
    directory: Annotated[Path | None, Argument(metavar="DIR", help="By default this run's, or this one.")] = None,
) -> None:
    """File what changed in a folder, and bring it up to date.

    Outside one, it syncs the repository's memory folder and what crashed runs left behind.
    `sync` and `sync-drafts` are the same command.
    """
    reports = []
    if root := directory or _folder_here():
        folder = _reopen(cli, root.absolute())
        with folder.locked():
            reports.append(folder.sync())
        if folder.root.parent == settings.runs_folder():
            with suppress(Unavailable), launch.claimed(folder.root):  # Then `wellkept run` has left it behind.
                folder.client.call(end_run)
    else:
        if mirror := cli.client.find_mirror():
            reports.append(mirror.sync())
        for root in launch.abandoned(settings.runs_folder()):
            try:
                launch.finish(folder := _reopen(cli, root), filed := list[Outcome]())
                reports.append(Report(run=folder.state.run, items=tuple(filed)))
            except (NotFound, Forbidden):  # It was left before a `login` or a `logout`, and must not hold up the rest.
                advice = "its run is not yours in this store. Sync it where it was made, or delete it."
                terminal.warn(f"wellkept: {root} was left alone: {advice}")
    if not reports:
        raise NotFound("there is no folder to sync here. Name one, or make one with: wellkept checkout DIR")
    report = Report(run=reports[-1].run, items=tuple(item for it in reports for item in it.items))
    cli.show(report, render.report, failed=bool(report.refused))


@command("fetch files/schema.pdf", "fetch chat/support-17")
def fetch(
    cli: Invocation, path: Annotated[str, Argument(metavar="PATH", help="A note, or a prefix such as a thread.")]
) -> None:
    """Bring an attachment or a conversation into the run's folder."""
    if not (root := _folder_here()):
        raise Invalid("fetch works inside `wellkept run` or a checked-out folder. Elsewhere, use `show --raw`.")
    fetched = checkout.fetch(_reopen(cli, root), path)
    items = [{"space": it.space, "path": it.path, "file": str(root / name)} for name, it in sorted(fetched.items())]
    cli.show(items, lambda _: plain("\n".join(item["file"] for item in items)))


@contextmanager
def _ending_on_failure(client: Client, store: ImpatientBackend) -> Iterator[None]:
    """End the client's run, if that can be done at once, when the block fails or is interrupted."""
    try:
        yield
    except BaseException:
        store.stop_soon()
        with suppress(WellkeptError):
            client.call(end_run)
        raise


def _tell(cli: Invocation, run: str, ending: launch.Ending, kept: str | None) -> None:
    """Print what a run filed and, if its folder is `kept`, what is left there and how to finish."""
    report = Report(run=run, items=tuple({(it.space, it.path): it for it in ending.filed}.values()))
    if cli.json:
        terminal.print_json({**asdict(report), "exit_status": ending.status, "folder": kept, "unfiled": ending.unfiled})
    elif report.items:
        terminal.print_text(render.report(report), err=True)
    if ending.failure:
        terminal.warn(f"wellkept: {ending.failure}")
    if ending.unfiled:
        named = ", ".join(safe_to_show(it) for it in ending.unfiled[:MAX_NAMED])
        more = f" and {len(ending.unfiled) - MAX_NAMED:,} more" if len(ending.unfiled) > MAX_NAMED else ""
        terminal.warn(f"{counted(len(ending.unfiled), 'change')} may not be in memory: {named}{more}.")
    if kept and ending.failure:
        terminal.warn(f"The run's files stay in {kept}. To file them and end the run: wellkept sync {kept}")
    elif kept and not cli.json:
        terminal.warn(f"Files that are not in memory stay in {kept}. Mend them, then run: wellkept sync {kept}")


def _reopen(cli: Invocation, root: Path) -> Folder:
    """Return a checked-out folder, or raise `NotFound` if its run is in another store."""
    folder = checkout.reopen(cli.client, root)
    # A write would take an id that no run has for a new key. The store itself checks a user's folder.
    if (run := folder.client.caller.run) and not is_for_user(folder.client.caller):
        folder.client.call(activity, run, changes=1)
    return folder


def _folder_here() -> Path | None:
    """Return the checked-out folder around the working directory, or else that of WELLKEPT_FOLDER, if any."""
    found = roots.nearest(Path.cwd(), checkout.MANIFEST) or os.environ.get("WELLKEPT_FOLDER")
    return Path(found) if found else None
