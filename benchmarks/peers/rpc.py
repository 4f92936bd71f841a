"""A JSON-RPC client over a child's standard input and output, small enough to add nothing to the times."""

import json
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any, Self


class Failure(Exception):
    """A system did not do what was asked, so its time would mean nothing."""


class Process:
    def __init__(self, command: Sequence[str | Path], variables: Mapping[str, str], folder: Path) -> None:
        self._ids = count(1)
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - closed on exit
        pipe = subprocess.PIPE
        self._child = subprocess.Popen(command, env=variables, cwd=folder, stdin=pipe, stdout=pipe, stderr=self._errors)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._child.communicate(timeout=30)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()
        self._errors.close()

    def notify(self, method: str) -> None:
        self._send({"method": method})

    def call(self, method: str, params: Mapping[str, Any], patience: float = 300) -> tuple[Any, float]:
        """The result, and the seconds from sending the request to reading the reply."""
        watchdog = threading.Timer(patience, self._child.kill)
        watchdog.start()
        try:
            id, started = next(self._ids), time.perf_counter()
            self._send({"id": id, "method": method, "params": params})
            for line in self._child.stdout:
                seconds = time.perf_counter() - started
                reply = json.loads(line) if line.startswith(b"{") else {}
                if reply.get("id") == id and "method" not in reply:
                    if "error" in reply:
                        raise Failure(f"{method} failed: {reply['error']}")
                    return reply["result"], seconds
        except BrokenPipeError:
            pass
        finally:
            watchdog.cancel()
        self._errors.seek(0)
        raise Failure(f"no reply to {method}. Its last words:\n{self._errors.read()[-1500:].decode(errors='replace')}")

    def resident_bytes(self) -> int:
        """The resident memory of the child and all of its descendants."""
        table = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,rss="], text=True)
        rows = [tuple(map(int, line.split())) for line in table.splitlines()]
        tree = [self._child.pid]
        for member in tree:
            tree.extend(pid for pid, parent, _ in rows if parent == member)
        return 1024 * sum(resident for pid, _, resident in rows if pid in tree)

    def _send(self, message: Mapping[str, Any]) -> None:
        self._child.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._child.stdin.flush()
