"""Ending tidily when the system asks a command to stop."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

STUCK = 3
"""Seconds that a process which was asked to end may do nothing but wait."""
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
        with _ending_when_stuck(terminate) if in_main_thread and os.name == "posix" else nullcontext():
            yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


@contextmanager
def _ending_when_stuck(handler: Callable[[int, object], None]) -> Iterator[None]:
    """End the process if, after Ctrl-C or a signal that is `handler`'s, it only waits.

    Python runs no handler while SQLite waits for a lock, and closing a store that is silent waits too. To end there is
    as safe as a kill. A command that sets a handler of its own is left to it.
    """
    heard, wake = os.pipe()
    os.set_blocking(wake, False)
    over = threading.Event()

    def watch() -> None:
        with os.fdopen(heard, "rb", buffering=0) as numbers:
            while number := numbers.read(1):
                if signal.getsignal(number[0]) in (handler, signal.default_int_handler):
                    worked = time.process_time()
                    while not over.wait(STUCK):
                        if time.process_time() < worked + STUCK / 50:
                            os.write(2, b"Stopped while waiting. What was saved stays: see `wellkept activity`.\n")
                            os._exit(128 + number[0])
                        worked = time.process_time()

    earlier = signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        over.set()
        signal.set_wakeup_fd(earlier)
        os.close(wake)
