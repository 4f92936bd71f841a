"""Keeping the results of costly functions for the length of one request."""

from collections.abc import Callable, Hashable
from operator import call
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

Runner = Callable[..., Any]
"""Returns what a function, its first argument, makes of the rest."""


class Memo:
    """Calls a pure function of a text once for the same arguments, by way of `run`."""

    def __init__(self, run: Runner = call) -> None:
        self._run = run
        self._results: dict[Hashable, Any] = {}

    def __call__(self, function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        if (key := (function, args, *kwargs.items())) not in self._results:
            self._results[key] = self._run(function, *args, **kwargs)
        result: R = self._results[key]
        return result
