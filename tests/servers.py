"""Real servers on loopback: in a thread where a test needs only the socket, and else as a process."""

import asyncio
import json
import os
import subprocess
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import uvicorn

import wellkept
from tests.support import OWNER, WELLKEPT
from wellkept.api.local_backend import open_database
from wellkept.server import process
from wellkept.server.app import create_app
from wellkept.server.node import Node
from wellkept.server.rate_limits import Buckets
from wellkept.web.app import pages


@dataclass(frozen=True)
class Served:
    url: str
    local: wellkept.Store
    """The same store, opened directly, to set things up with."""

    def token(self, principal=OWNER, **limits):
        return self.local.create_token(principal, **limits).token

    def open(self, principal=OWNER, **limits):
        return wellkept.open(self.url, token=self.token(principal, **limits))


@contextmanager
def in_thread(location, rate=100_000, port=0, admission=None):
    with process.listen("127.0.0.1", port) as listener, closing(open_database(location)) as backend:
        node = Node(backend, f"http://127.0.0.1:{listener.getsockname()[1]}", Buckets(rate, 5 * rate), admission)
        server = _Prompt(uvicorn.Config(create_app(node, pages()), log_config=None, lifespan="off", ws="none"))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            with wellkept.open(location) as local:
                yield Served(node.url, local)
        finally:
            node.stopping = server.should_exit = True
            thread.join()
            node.close()


class _Prompt(uvicorn.Server):
    async def main_loop(self):
        """uvicorn's own looks ten times a second, which every test would wait for."""
        while not self.should_exit:
            await asyncio.sleep(0.01)

    async def shutdown(self, sockets=None):
        """As uvicorn's own, without its fixed pause."""
        for listening in self.servers:
            listening.close()
        await asyncio.sleep(0.002)
        while self.server_state.connections or self.server_state.tasks:
            for connection in list(self.server_state.connections):
                connection.shutdown()
            await asyncio.sleep(0.002)


@dataclass(frozen=True)
class Started:
    process: subprocess.Popen
    url: str
    link: str | None
    log: Path


@contextmanager
def as_process(log, *arguments, **environment):
    """`wellkept serve` itself, on the store that the environment names."""
    command = [WELLKEPT, "serve", "--json", "--port", "0", *arguments]
    with (
        log.open("ab") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, env=os.environ | environment) as child,
    ):
        try:
            said = json.loads(child.stdout.readline() or "{}")
            assert "url" in said, (said, log.read_text())
            yield Started(child, said["url"], said["link"], log)
        finally:
            child.kill()


def eventually(check, seconds=30):
    """The first true value that `check` gives."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found
