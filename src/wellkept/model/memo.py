"""Keeping the results of costly functions for the length of one request."""

from collections.abc import Callable, Hashable
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


class Memo:
    """Calls a pure function once for the same arguments."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}

    def __call__(self, function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        if (key := (function, args, *kwargs.items())) not in self._results:
            self._results[key] = function(*args, **kwargs)
        result: R = self._results[key]
        return result
