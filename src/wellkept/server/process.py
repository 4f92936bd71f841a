"""The server's process: its socket, its signals and a graceful shutdown."""

import gc
import logging
import os
import signal
import socket
import threading
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from wellkept.model.errors import Unavailable
from wellkept.server import logs
from wellkept.server.node import Node

SHUTDOWN_TIMEOUT = 20
"""Seconds that requests in progress get to finish."""


def listen(host: str, port: int, *, shared: bool = False) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024, reuse_port=shared)
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0].lower()
        raise Unavailable(f"cannot listen on {host}, port {port}: {cause}. Choose another --port or --host.") from None
    # Without this, asyncio leaves Nagle's algorithm on, and a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(app: ASGIApp, node: Node, listener: socket.socket) -> None:
    """Take over logging, load the model, serve until SIGINT or SIGTERM, and then finish the requests in progress."""

    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            node.stopping = True  # Streams of events would never end by themselves.
            super().handle_exit(sig, frame)

    logging.basicConfig(level=logging.WARNING, handlers=[logs.JsonHandler()], force=True)
    threading.Thread(target=node.backend.engine.embed_query, args=["warm up"], daemon=True).start()
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=SHUTDOWN_TIMEOUT,
    )
    server = Server(config)
    # A signal can come before uvicorn takes them over, and uvicorn raises it again once it has stopped.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    # What has been imported is here to stay, and most of what a request makes is freed without the collector.
    gc.freeze()
    gc.set_threshold(20_000)
    logs.log("start", pid=os.getpid())
    server.run([listener])
    logs.log("stop")
