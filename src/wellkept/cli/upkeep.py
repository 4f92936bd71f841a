"""Commands that keep a store in good order."""

from typing import Annotated

from typer import Option

from wellkept import settings
from wellkept.cli.app import Invocation, command
from wellkept.cli.terminal import counted, plain
from wellkept.memory.search import drop_vectors, index_some
from wellkept.model.results import Indexed

PANEL = "Upkeep"


@command(PANEL, "reindex", "reindex --fresh")
def reindex(
    cli: Invocation,
    fresh: Annotated[bool, Option("--fresh", help="Drop every model's vectors first. For the store's owners.")] = False,
) -> None:
    """Bring search by meaning up to date for the whole store. If it is stopped, the next one carries on."""
    memory = cli.memory
    # The model is tried first, so that vectors are not dropped by someone who cannot make them again.
    if fresh and memory._call(index_some).model:
        memory._call(drop_vectors)
    with cli.progress("Indexing") as progress:
        result = memory.index(progress=progress)
    cli.show(result, _indexed)


def _indexed(it: Indexed) -> str:
    if it.model is None:
        where = " on the server" if settings.server() else ""
        return f"Nothing to do: WELLKEPT_EMBEDDINGS is off{where}, and search by keyword is always up to date."
    return f"Search by meaning is up to date. {plain(it.model)} read {counted(it.passages, 'passage')}."
