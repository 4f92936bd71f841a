"""Checks of the store and of each connected client. Clients skip bad settings in silence, so the commands are run."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from wellkept.api.store import Store
from wellkept.api.wrapper import client_of
from wellkept.clients import connection, probe, remote_check
from wellkept.clients.client import Client
from wellkept.clients.commands import Commands
from wellkept.embeddings import hub
from wellkept.hooks import channel, tally
from wellkept.local.capture import checks as capture
from wellkept.local.conversations import consent
from wellkept.memory.core.outcomes import safe_to_show
from wellkept.model.errors import MemoryOff, WellkeptError
from wellkept.system import settings
from wellkept.text.counts import counted

Status = Literal["ok", "todo", "broken"]
Finding = tuple[str, Status, str]
"""A check's name, status and detail."""

_STATUS_TIMEOUT = 5


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    status: Status
    detail: str
    client: str | None = None
    scope: str | None = None


def examine(root: Path, store: Callable[[], Store], space: str | None) -> Iterator[Check]:
    """Yield checks of the store, which `store` opens, the model, hooks, capture and clients, whose commands run."""
    store_check = Check("store", *_attempt(lambda: _try_reading(store(), space) + _where(store())))
    yield store_check
    if store_check.status == "ok" and space is None:
        yield from _check_remote(store())
    yield Check("model", *_check_model())
    yield Check("warm", "ok", _warm_process())
    yield Check("timing", *_check_timing())
    for finding in capture.findings():
        yield Check("capture", *finding)
    yield Check("past", *_attempt(_check_conversations))
    for name in connection.CLIENTS:
        for client in connection.scopes(name, root):
            try:
                findings = list(_examine_client(client, store() if store_check.status == "ok" else None))
            except WellkeptError as error:
                findings = [("settings", "broken", error.message.replace(" Nothing was changed.", ""))]
            for check, status, detail in findings:
                yield Check(check, status, safe_to_show(detail), client.name, client.scope)


def _where(store: Store) -> str:
    return f", on {server.url} as {store.whoami().name}" if (server := settings.server()) else ""


def _check_remote(store: Store) -> Iterator[Check]:
    """Yield a step to take if the repository's memory is under another name than its remote gives."""
    try:
        if step := remote_check.step_left(store, Path.cwd()):
            yield Check("remote", "todo", step)
    except WellkeptError as error:
        yield Check("remote", "broken", safe_to_show(error.message))


def _check_model() -> tuple[Status, str]:
    with suppress(WellkeptError):  # The check of the store reports that.
        if settings.server():
            return "ok", "the server searches, so this machine needs none"
    if (model := settings.model()) is None:
        return "ok", "off, so search is by keyword alone"
    if not hub.has_runtime():
        return "ok", f"search is by keyword alone: {hub.NO_RUNTIME}"
    if hub.find(model):
        return "ok", f"{model} is present"
    return "todo", f"{model} is not downloaded yet. `wellkept reindex` fetches it now, or says what is missing."


def _check_conversations() -> str:
    if not (chosen := consent.load()).on:
        return "conversations are not kept. To find them again later: wellkept conversations on"
    return "conversations are kept" + (f" for {counted(chosen.days, 'day')}" if chosen.days else "")


def _warm_process() -> str:
    if not channel.SUPPORTED:
        return "this system has no Unix sockets, so each hook answers by itself"
    if server := channel.connect():
        with suppress(OSError), server:
            server.send(("status",))
            process, has_model = server.receive(_STATUS_TIMEOUT)
            return (
                f"the MCP server with process id {process} answers hooks{', and holds the model' if has_model else ''}"
            )
    if any(map(channel.is_alive, channel.sockets())):
        return "no MCP server answers for this shell: those that run are suspended, or have another version or settings"
    return "no MCP server is running. One starts with each conversation, and answers its hooks"


def _check_timing() -> tuple[Status, str]:
    """Say how the last days' hooks ended. It is a step to take only if many were late."""
    counts = Counter(tally.recent())
    if not (total := counts.total()):
        return "ok", f"no hook has run in the last {tally.DAYS} days"
    late, failed, warm = counts[tally.LATE], counts[tally.FAILED], counts[tally.WARM]
    detail = f"in the last {tally.DAYS} days, {late} of {total} hooks ran out of time and {failed} failed"
    detail += f". A warm process answered {warm}"
    if late < max(3, total / 20):
        return "ok", detail
    return "todo", f"{detail}. Check that the store answers quickly, and that the client starts the MCP server."


def _examine_client(client: Client, store: Store | None) -> Iterator[Finding]:
    """Yield the findings for one scope of a client, if it is connected. `store` is None if it cannot be read."""
    hooks, server = client.hooks(), client.server()
    if not hooks and not server:
        return
    commands = next(iter(hooks.values()), None)
    space = commands.space if commands else None
    if store:  # The commands get a scratch store, so they cannot tell whether the real one lets this agent in.
        yield "access", *_attempt(lambda: _try_reading(Store(client_of(store).with_caller(agent=client.agent)), space))
    remedy = f"Run `{connection.command_line('connect', client, commands)}`."
    findings = list(_probe_commands(client, commands, space))
    for name, status, detail in findings:
        yield name, status, detail if status == "ok" else f"{detail.rstrip('. ')}. {remedy}"
    if all(status == "ok" for _, status, _ in findings):
        new = [event for event in client.all_events if event not in hooks]
        for file in client.wire(commands):
            if file.changed:
                lacks = new and file.path == client.hooks_file().path
                why = f": it has no hook for {new[0]}, so notes about a command come only after it" if lacks else ""
                yield "settings", "todo", f"Wellkept's part of {file.path} is out of date{why}. {remedy}"
    if not client.is_installed():
        yield "program", "todo", f"Install {client.title}, or put it on PATH: it was not found."
    steps = connection.steps(client)
    for step in steps:
        yield "trust", "todo", step
    if not steps:
        yield "trust", "ok", client.caveat or "no step is left"


def _try_reading(store: Store, space: str | None) -> str:
    memory = store.space(space)
    memory.list(limit=1)
    return f"the space {memory.info().name} can be read"


def _probe_commands(client: Client, commands: Commands | None, space: str | None) -> Iterator[Finding]:
    """Run a client's hooks and MCP server against a scratch store, and yield a finding for each."""
    hooks, server = client.hooks(), client.server()
    with probe.scratch(client.root, space) as scratch:
        if missing := [event for event in client.events if event not in hooks]:
            yield "hooks", "broken", f"there is none for {', '.join(missing)}"
        else:
            wired = {event: hooks[event].hook for event in client.all_events if event in hooks}
            yield "hooks", *_attempt(lambda: scratch.hooks(wired))
        if server:
            yield "tools", *_attempt(lambda: scratch.server(server))
        elif commands and commands.read_only:
            yield "tools", "ok", "none, as it is read-only"
        else:
            yield "tools", "broken", "the MCP server is not in its settings"


def _attempt(check: Callable[[], str]) -> tuple[Status, str]:
    """Return "ok" and what a check returns, or "broken" and its error's message. Memory being off is only a "todo"."""
    try:
        return "ok", check()
    except WellkeptError as error:
        return "todo" if isinstance(error, MemoryOff) else "broken", safe_to_show(error.message)
