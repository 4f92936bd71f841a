"""Checks of the store and of each connected client. Clients skip bad settings in silence, so the commands are run."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from wellkept.api import Memory
from wellkept.clients import connection, probe
from wellkept.clients.client import Client
from wellkept.clients.commands import Commands
from wellkept.memory.outcomes import safe_to_show
from wellkept.model.errors import MemoryOff, Unavailable, WellkeptError

Status = Literal["ok", "todo", "broken"]


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    status: Status
    detail: str
    client: str | None = None
    scope: str | None = None


def examine(root: Path, memory: Callable[[], Memory]) -> Iterator[Check]:
    yield _store(memory)
    for name in connection.CLIENTS:
        for client in connection.scopes(name, root):
            for check, status, detail in _client(client):
                yield Check(check, status, safe_to_show(detail), client.name, client.scope)


def _store(memory: Callable[[], Memory]) -> Check:
    try:
        opened = memory()
        opened.list(limit=1)
        return Check("store", "ok", f"answers, and this folder's space is {opened.info().name}")
    except WellkeptError as error:
        return Check("store", "todo" if isinstance(error, MemoryOff) else "broken", safe_to_show(error.message))


def _client(client: Client) -> Iterator[tuple[str, Status, str]]:
    try:
        hooks, server = client.hooks(), client.server()
        if not hooks and not server:
            return
        commands = next(iter(hooks.values()), None)
        outdated = [file.path.name for file in client.wire(commands) if file.changed] if commands else []
    except WellkeptError as error:
        yield "settings", "broken", error.message.replace(" Nothing was changed.", "")
        return
    mend = f"Run `{connection.command_line('connect', client, commands)}`."
    proofs = list(_proofs(client, hooks, server, commands))
    for name, proved, detail in proofs:
        yield (name, "ok", detail) if proved else (name, "broken", f"{detail.rstrip('.')}. {mend}")
    if outdated and all(proved for _, proved, _ in proofs):
        yield "settings", "todo", f"Wellkept's part of {' and '.join(outdated)} is out of date. {mend}"
    if not shutil.which(client.name):
        yield "program", "todo", f"Install {client.title}: `{client.name}` is not on PATH."
    steps = connection.steps(client)
    for step in steps:
        yield "trust", "todo", step
    if not steps:
        yield "trust", "ok", "no step is left"


def _proofs(
    client: Client, hooks: dict[str, Commands], server: list[str] | None, commands: Commands | None
) -> Iterator[tuple[str, bool, str]]:
    words = commands.hook if commands else server or []
    space = words[words.index("--space") + 1] if "--space" in words[:-1] else None
    with probe.scratch(client.root, space) as scratch:
        if missing := [event for event in client.events if event not in hooks]:
            yield "hooks", False, f"there is none for {', '.join(missing)}"
        else:
            yield "hooks", *_attempt(lambda: scratch.hooks({event: hooks[event].hook for event in client.events}))
        if server:
            yield "tools", *_attempt(lambda: scratch.server(server))
        elif commands and commands.read_only:
            yield "tools", True, "none, as it is read-only"
        else:
            yield "tools", False, "the MCP server is not in its settings"


def _attempt(proof: Callable[[], str]) -> tuple[bool, str]:
    try:
        return True, proof()
    except Unavailable as error:
        return False, error.message
