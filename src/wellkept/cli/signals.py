"""Ending tidily when the system asks a command to stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ENDING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


class _Terminated(BaseException):
    """A signal has asked the process to end."""


@contextmanager
def cleaning_up() -> Iterator[None]:
    """Unwind the block on SIGTERM or SIGHUP, so that its temporary files go, and then end by that signal."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    taken = [it for it in _ENDING if in_main_thread and signal.getsignal(it) == signal.SIG_DFL]
    received: list[int] = []

    def terminate(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:  # A second one must not cut the cleaning short.
            raise _Terminated

    for number in taken:
        signal.signal(number, terminate)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
