"""Screening long texts in another process, since no other thread runs during a regular expression."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from wellkept.model.errors import Unavailable

LONG = 200_000


class Scanner:
    """Runs a function of a text: here if the text is short, and otherwise in a process that starts on first use."""

    def __init__(self) -> None:
        self._process: ProcessPoolExecutor | None = None
        self._starting = threading.Lock()

    def __call__(self, function: Callable[..., Any], text: str, /, *args: object, **kwargs: object) -> Any:
        if len(text) < LONG:
            return function(text, *args, **kwargs)
        for _ in range(2):
            with self._starting:
                spawn = multiprocessing.get_context("spawn")
                process = self._process = self._process or ProcessPoolExecutor(1, spawn, _end_with_parent)
            try:
                return process.submit(function, text, *args, **kwargs).result()
            except BrokenProcessPool:
                self._process = None
        raise Unavailable("the process that screens long texts keeps ending, so nothing was stored. Try again.")

    def close(self) -> None:
        if self._process:
            self._process.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
