"""What the public classes share: a client that users do not see, and methods that are made from operations."""

import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Concatenate

from wellkept.api.client import Client
from wellkept.api.remedies import Remedies
from wellkept.memory.core.identity import is_for_user
from wellkept.memory.core.operation import Operation, P, R
from wellkept.model.errors import Invalid


class ProgramClient(Client):
    """The client of a program that called `wellkept.open`. The command line and MCP wrap plain ones."""


class Wrapper:
    def __init__(self, client: Client) -> None:
        self._client = client

    def _remedies(self, *arguments: object) -> Remedies:
        """Return the wording for a call with these arguments, which for a program is in Python's terms."""
        if not isinstance(self._client, ProgramClient):
            return Remedies(None)
        caller = self._client.caller
        return Remedies("python", caller.space or caller.project, is_for_user(caller), arguments)


def client_of(wrapper: Wrapper) -> Client:
    """Return the client behind a `Store` or a `Memory`. An attribute would be public, and so promised."""
    return wrapper._client  # noqa: SLF001


def method_for(operation: Operation[P, R]) -> Callable[Concatenate[Wrapper, P], R]:
    """Return a method that runs an operation, with the operation's own parameters and docstring."""

    @wraps(operation.signature.function)
    def method(self: Wrapper, /, *args: P.args, **kwargs: P.kwargs) -> R:
        with self._remedies(*args, *kwargs.values()) as remedies:
            return remedies.in_result(client_of(self).call(operation, *args, **kwargs))

    signature = inspect.signature(method)
    first, *rest = signature.parameters.values()
    vars(method)["__signature__"] = signature.replace(parameters=[inspect.Parameter("self", first.kind), *rest])
    return method


def check_place(given: str | os.PathLike[str]) -> str:
    """Return a file, a folder or an address as text, or raise `Invalid`."""
    with suppress(TypeError, UnicodeError):
        if isinstance(place := os.fspath(given), str) and b"\0" not in os.fsencode(place):
            return place
    raise Invalid("a file, a folder or an address is given as text or a Path, with no NUL in it. Correct it.")


def check_name(given: str) -> str:
    if not isinstance(given, str):
        raise Invalid(f"a name is text, and this is {type(given).__name__}. Give it as a str.")
    return given
