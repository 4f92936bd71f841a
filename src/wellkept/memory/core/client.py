"""Calling operations on a store, whether that is a database which this process has opened or a server."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

from wellkept.memory.core.identity import Caller
from wellkept.memory.core.operation import Call, Operation, P, R
from wellkept.system import settings


class Backend(Protocol):
    @property
    def location(self) -> str:
        """The SQLite file, or the address of the database or the server."""

    def execute(self, caller: Caller, calls: Sequence[Call], key: str | None = None) -> list[Any]:
        """Run calls in one transaction and return their results. With an idempotency `key`, once at most."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class BaseClient:
    """Runs operations as one caller, and does nothing else. The edges use its subclass, `api.client.Client`."""

    backend: Backend
    caller: Caller

    def call(self, operation: Operation[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        result: R = self.execute([operation(*args, **kwargs)])[0]
        return result

    def execute(self, calls: Sequence[Call], key: str | None = None) -> list[Any]:
        """Run all of the calls or none, and return their results."""
        return self.backend.execute(self.caller, calls, key)

    def with_caller(self, **changes: Any) -> Self:
        """Return the same client with some fields of its `Caller` changed, such as `run` or `agent`."""
        return replace(self, caller=replace(self.caller, **changes))

    @property
    def is_local_user(self) -> bool:
        """Whether the caller has no token, or has an unlimited one in the name of this machine's user."""
        token = self.caller.token
        return token is None or (token.is_unlimited and self.caller.user == settings.user())
