"""Commands that agents' clients start."""

import os
from functools import cache
from typing import Annotated
from uuid import uuid4

from typer import Option

from wellkept.api import Memory
from wellkept.cli.app import Invocation, command
from wellkept.hooks.clients import agent_for, run_key
from wellkept.hooks.conversation import surrounding
from wellkept.model import names

PANEL = "Serve"


@command(PANEL, "mcp", "mcp --space acme/payments --agent helper")
def mcp(
    cli: Invocation,
    agent: Annotated[str | None, Option(metavar="NAME", help="The agent's name; by default the client's.")] = None,
) -> None:
    """Serve the six memory tools over standard input and output, always as an agent."""
    from wellkept.mcp.stdio import serve

    connection = uuid4().hex

    # Nothing is opened before the first tool call, so that the handshake is quick and a bad store is a tool's error.
    @cache
    def memory_for(client: str, conversation: str | None) -> Memory:
        name = agent or names.name_from(agent_for(client))
        own = run_key(name, conversation) if conversation else surrounding().get(name, run_key(name, connection))
        return cli.store._with(agent=name, run=cli.run or os.environ.get("WELLKEPT_RUN") or own).space(cli.space)

    serve(memory_for)
