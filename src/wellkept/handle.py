"""A caller's way to a store. Its methods are for the package's own edges, so to users they look private."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ParamSpec, Self, TypeVar

from wellkept.memory.identity import Caller
from wellkept.memory.operation import Call, Operation, execute
from wellkept.store.database import Database

P = ParamSpec("P")
R = TypeVar("R")


class Handle:
    def __init__(self, database: Database, caller: Caller) -> None:
        self._database = database
        self._caller = caller

    def _call(self, operation: Operation[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        result: R = self._execute([operation(*args, **kwargs)])[0]
        return result

    def _execute(self, calls: Sequence[Call]) -> list[Any]:
        return execute(self._database, self._caller, calls)

    def _with(self, **changes: Any) -> Self:
        return type(self)(self._database, replace(self._caller, **changes))
