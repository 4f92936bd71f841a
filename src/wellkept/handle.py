"""A caller's way to a store. Its methods are for the package's own edges, so to users they look private."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, ParamSpec, Protocol, Self, TypeVar

from wellkept.memory.identity import Caller
from wellkept.memory.operation import Call, Operation

P = ParamSpec("P")
R = TypeVar("R")


class Executor(Protocol):
    """A database that this process has opened, or a server."""

    @property
    def location(self) -> str: ...

    def execute(self, caller: Caller, calls: Sequence[Call]) -> list[Any]: ...

    def close(self) -> None: ...


class Handle:
    def __init__(self, backend: Executor, caller: Caller, keep_up: Callable[[], None] | None = None) -> None:
        """`keep_up` brings a folder and the store into step, before each request and after one that writes."""
        self._backend = backend
        self._caller = caller
        self._keep_up = keep_up

    def _call(self, operation: Operation[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        result: R = self._execute([operation(*args, **kwargs)])[0]
        return result

    def _execute(self, calls: Sequence[Call]) -> list[Any]:
        if self._keep_up:
            self._keep_up()
        results = self._backend.execute(self._caller, calls)
        if self._keep_up and any(call.operation.writes for call in calls):
            self._keep_up()
        return results

    def _with(self, **changes: Any) -> Self:
        return type(self)(self._backend, replace(self._caller, **changes), self._keep_up)
