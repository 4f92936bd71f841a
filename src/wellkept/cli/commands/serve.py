"""Commands that keep running: the team server, and the one that an agent's client starts."""

import os
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from uuid import uuid4

from wellkept.api.local_backend import LocalBackend, open_database
from wellkept.api.memory import Memory
from wellkept.cli.app import Invocation, command, not_empty
from wellkept.cli.parsing import Option
from wellkept.hooks.clients import acting_for, run_key
from wellkept.hooks.conversation import enclosing_runs
from wellkept.model.errors import Invalid
from wellkept.system import settings

if TYPE_CHECKING:
    from socket import socket

DEFAULT_RATE = 200

Port = Annotated[int, Option("--port", metavar="PORT", min=0, max=65535, help="0 takes any free one.")]


@command("serve", "serve --host 0.0.0.0 --url https://memory.example.com")
def serve(
    cli: Invocation,
    host: Annotated[str, Option("--host", metavar="HOST", callback=not_empty, help="Where to listen.")] = "127.0.0.1",
    port: Port = settings.DEFAULT_PORT,
    url: Annotated[str | None, Option("--url", metavar="URL", help="Where people reach it, as WELLKEPT_URL.")] = None,
    rate: Annotated[int, Option(metavar="N", min=1, help="Requests a second that one token may make.")] = DEFAULT_RATE,
    workers: Annotated[int, Option(metavar="N", min=1, max=64, help="Processes; up to one for each core helps.")] = 1,
) -> None:
    """Serve this machine's store, or WELLKEPT_DATABASE_URL, to a team: the web app, the REST API and MCP."""
    if cli.acting_as or cli.run or cli.space:
        raise Invalid("a server has the whole store, and each request has a token. Leave out --as, --run and --space.")
    url = settings.server_url(url) if url else settings.public_url()
    run_server(cli, None, host, port, url, rate, workers=workers)


def run_server(
    cli: Invocation,
    location: str | None,
    host: str,
    port: int,
    url: str | None = None,
    rate: int = DEFAULT_RATE,
    landing: str = "",
    workers: int = 1,
) -> None:
    """Serve the store at `location`, or the default one, until stopped. A first sign-in link leads to `landing`."""
    from wellkept.local.capture import operators
    from wellkept.memory.access.accounts import first_code
    from wellkept.server import process
    from wellkept.server.workers import listeners, supervise
    from wellkept.system import admission

    admission.from_environment()  # A wrong setting is refused before anything starts.
    if endpoint := operators.from_environment():
        endpoint.check()
    backend = cli.cleanup.enter_context(closing(open_database(location)))
    listener = cli.cleanup.enter_context(process.listen(host, port))
    name = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    url, owner = url or f"http://{name}:{listener.getsockname()[1]}", settings.user()
    sockets = listeners(listener, workers, cli.cleanup) if workers > 1 else []
    link, message = None, f"Wellkept is at {url}"
    if code := first_code(backend.database, owner):
        link = f"{url}/join?code={code}" + (f"&space={landing}" if landing else "")
        message += f"\nSign in as {owner} with this link, in a browser or with `wellkept login`. It works once:\n{link}"
    announce = partial(cli.show, {"url": url, "link": link}, lambda _: message)
    if sockets:
        backend.close()
        supervise(partial(_serve_as_worker, location, url, rate), sockets, announce)
    else:
        _serve(backend, url, rate, listener, announce)


def _serve_as_worker(location: str | None, url: str, rate: int, listener: "socket", scratch: Path) -> None:
    from filelock import FileLock

    with closing(open_database(location)) as backend:
        backend.engine.indexer.turn = FileLock(scratch / "vectors.lock")
        _serve(backend, url, rate, listener, lambda: None)


def _serve(backend: LocalBackend, url: str, rate: int, listener: "socket", announce: Callable[[], object]) -> None:
    from wellkept.memory.webhooks.outbox import Outbox
    from wellkept.server import capture, process, webhooks
    from wellkept.server.app import create_app
    from wellkept.server.node import Node
    from wellkept.server.rate_limits import Buckets
    from wellkept.system import admission
    from wellkept.web.app import pages

    with closing(Node(backend, url, Buckets(per_second=rate, burst=5 * rate), admission.from_environment())) as node:
        app = create_app(node, pages())
        announce()
        outbox = Outbox(backend.database, backend.vault, url, settings.webhook_networks())
        with (
            webhooks.sending(outbox),
            capture.capturing(backend),
            backend.pruner.in_background(),
            backend.retention.in_background(),
        ):
            process.serve(app, node, listener)


@command("mcp", "mcp --space acme/payments --agent helper")
def mcp(
    cli: Invocation,
    agent: Annotated[str | None, Option(metavar="NAME", help="The agent's name; by default the client's.")] = None,
) -> None:
    """Serve the six memory tools over standard input and output, always as an agent.

    While it runs, it also answers hooks, which can then recall by meaning.
    """
    from wellkept.hooks import shared_model, warm
    from wellkept.mcp import stdio

    connection = uuid4().hex
    # Cursor starts the user's servers in the home folder, and lists the window's folders with commas between.
    if agent == "cursor" and (folders := os.environ.get("WORKSPACE_FOLDER_PATHS")):
        os.chdir(next(filter(os.path.isdir, [folders, *folders.split(",")]), "."))

    # This is not opened before the first tool call, so that the handshake is quick and a bad store is a tool's error.
    client = cache(lambda: shared_model.sharing(cli.client))

    @cache
    def memory_for(clients_agent: str, conversation: str | None) -> Memory:
        name = acting_for(agent, clients_agent)
        own = run_key(name, conversation) if conversation else enclosing_runs().get(name, run_key(name, connection))
        return Memory(client().with_caller(agent=name, run=cli.named_run or own).in_space(cli.space))

    with warm.answering_hooks():
        stdio.serve(memory_for)
