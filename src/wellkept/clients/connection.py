"""Connecting a client, and disconnecting it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from wellkept.clients import files
from wellkept.clients.claude import Claude
from wellkept.clients.client import Client
from wellkept.clients.codex import Codex
from wellkept.clients.commands import Commands, this_program
from wellkept.clients.gemini import Gemini
from wellkept.clients.pi import Pi
from wellkept.model.errors import Invalid

CLIENTS: dict[str, type[Client]] = {client.name: client for client in (Claude, Codex, Gemini, Pi)}


@dataclass(frozen=True, slots=True)
class Connected:
    client: str
    scope: str
    read_only: bool
    program: str
    files: list[files.Change]
    steps: list[str]


@dataclass(frozen=True, slots=True)
class Disconnected:
    client: str
    scope: str
    files: list[files.Change]
    steps: list[str]


def connect(client: Client, *, read_only: bool = False, space: str | None = None) -> Connected:
    commands = Commands(client.name, this_program(), read_only, space)
    changes = _save(client, commands)
    return Connected(client.name, client.scope, read_only, commands.program[0], changes, steps(client))


def disconnect(client: Client) -> Disconnected:
    changes = _save(client, None)
    left = [f"Its {it.scope} settings still connect it: `{command_line('disconnect', it)}`." for it in _twin(client)]
    return Disconnected(client.name, client.scope, changes, left)


def steps(client: Client) -> list[str]:
    """What the user must still do. A client obeys both of its scopes at once, which is seldom what they meant."""
    twice = [
        f"Its {it.scope} settings connect it too, and both apply. To keep one: `{command_line('disconnect', it)}`."
        for it in _twin(client)
    ]
    return [*client.steps(), *twice]


def scopes(name: str, root: Path) -> list[Client]:
    """In the home folder, a project's files would be the user's own."""
    return [CLIENTS[name](root, user) for user in (False, True) if user or root != Path.home().resolve()]


def is_connected(client: Client) -> bool:
    with suppress(Invalid):
        return bool(client.hooks() or client.server())
    return False


def command_line(verb: str, client: Client, commands: Commands | None = None) -> str:
    options = commands.hook[len(commands.program) + 2 :] if commands else []
    return " ".join(["wellkept", verb, client.name, *["--user"] * client.user, *options])


def _twin(client: Client) -> list[Client]:
    twin = replace(client, user=not client.user)
    return [twin] if twin in scopes(client.name, client.root) and is_connected(twin) else []


def _save(client: Client, commands: Commands | None) -> list[files.Change]:
    if client not in scopes(client.name, client.root):
        raise Invalid("this is your home folder, not a project. Go to a project, or add --user for all of them.")
    return files.save(client.wire(commands), within=Path.home() if client.user else client.root)
