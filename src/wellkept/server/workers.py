"""Several server processes on one port, under a parent that restarts any that dies."""

import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from wellkept.model.errors import Unavailable, WellkeptError
from wellkept.server import logs, process

Serve = Callable[[socket.socket, Path], None]
"""Serves on a socket until it gets a signal. It is given a scratch folder that all workers share."""

_SHORTEST_LIFE = 1.0
_MAX_FAILED_STARTS = 3
_NOT_STARTED = 3
"""The exit status of a worker that could not open the store."""


def listeners(first: socket.socket, count: int, stack: ExitStack) -> list[socket.socket]:
    """Return a socket for each worker. Linux spreads connections over several; elsewhere they share the first."""
    if sys.platform != "linux":
        return [first] * count
    host, port, *_ = first.getsockname()
    first.close()  # It has shown that the port is free, which sockets that share one cannot.
    return [stack.enter_context(process.listen(host, port, shared=True)) for _ in range(count)]


def supervise(serve: Serve, sockets: list[socket.socket], announce: Callable[[], object]) -> None:
    """Run a worker on each socket until SIGINT or SIGTERM, and then let them finish their requests."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    with tempfile.TemporaryDirectory(prefix="wellkept-") as scratch:

        def start(listener: socket.socket) -> BaseProcess:
            worker = multiprocessing.get_context("spawn").Process(target=_work, args=[serve, listener, Path(scratch)])
            worker.start()
            return worker

        workers, failed = list(map(start, sockets)), 0
        try:
            announce()
            while not stopping.is_set():
                wait([it.sentinel for it in workers], 0.1)
                for index, worker in enumerate(workers):
                    if worker.is_alive() or stopping.wait(_SHORTEST_LIFE):
                        continue
                    logs.log("worker", pid=worker.pid, status=worker.exitcode, message="It ended, and is replaced.")
                    failed = failed + 1 if worker.exitcode == _NOT_STARTED else 0
                    if failed >= _MAX_FAILED_STARTS * len(workers):
                        raise Unavailable("the workers cannot open the store. The log says why.")
                    workers[index] = start(sockets[index])
        finally:
            for listener in sockets:
                listener.close()
            for worker in workers:
                worker.terminate()
            deadline = time.monotonic() + process.SHUTDOWN_TIMEOUT + 10
            for worker in workers:
                worker.join(deadline - time.monotonic())
                worker.kill()


def _work(serve: Serve, listener: socket.socket, scratch: Path) -> None:
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(scratch)  # Its client reads this as it is imported.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        serve(listener, scratch)
    except WellkeptError as error:
        logs.log("failure", type=type(error).__name__, message=error.message)
        sys.exit(_NOT_STARTED)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)
