"""Commands that find notes by meaning. Each starts the model first, and imports the core while that loads."""

import os
from typing import Annotated

from wellkept.cli import terminal
from wellkept.cli.app import Invocation, OfKind, WithMetadata, WithRef, command, json_object, not_empty
from wellkept.cli.parsing import Argument, Option
from wellkept.embeddings import loading
from wellkept.model.paths import Section
from wellkept.system import settings


@command('search "when do we deploy?" --explain', "search 备份 --limit 3", "search outage --since 2026-03-01")
def search(
    cli: Invocation,
    query: Annotated[list[str], Argument(metavar="QUERY", help="A question or keywords, in any script.")],
    limit: Annotated[int, Option(metavar="N", help="Show at most this many.")] = 10,
    prefix: Annotated[str | None, Option("--prefix", metavar="PREFIX", help="Only this section or folder.")] = None,
    kind: OfKind = None,
    ref: WithRef = None,
    metadata: WithMetadata = None,
    within: Annotated[
        str | None, Option("--in", metavar="SPACE", callback=not_empty, help="Only this space of those in view.")
    ] = None,
    section: Annotated[
        Section | None, Option("--section", metavar="SECTION", help="Only this section, such as knowledge or chat.")
    ] = None,
    author: Annotated[str | None, Option(metavar="NAME", help="Only notes that they changed last.")] = None,
    since: Annotated[str | None, Option(metavar="DATE", help="Only from this day or moment on.")] = None,
    until: Annotated[str | None, Option(metavar="DATE", help="Only up to and including this day or moment.")] = None,
    explain: Annotated[bool, Option("--explain", help="Show each signal's share of a hit's score.")] = False,
) -> None:
    """Find notes and past conversations, by words and by meaning."""
    _start_model(cli)
    from wellkept.api import conversations
    from wellkept.cli import render

    hits = conversations.search(
        cli.here,
        " ".join(query),
        limit=limit,
        within=within,
        section=section,
        prefix=prefix,
        kind=kind,
        ref=ref,
        metadata=json_object(metadata),
        author=author,
        since=since,
        until=until,
        explain=explain,
    )
    cli.show(hits, render.hits)
    if hits.notice and not cli.json:
        terminal.print_text(terminal.dim(terminal.line(hits.notice)), err=True)


@command('recall "the migration hangs on staging"', 'recall "ship it" --explain')
def recall(
    cli: Invocation,
    prompt: Annotated[list[str], Argument(metavar="PROMPT", help="What someone might say to an agent.")],
    limit: Annotated[int, Option(metavar="N", help="Give at most this many notes.")] = 3,
    explain: Annotated[bool, Option("--explain", help="Show each signal's share of a note's score.")] = False,
) -> None:
    """Print the notes that an agent would be given with a prompt, if any bear on it."""
    _start_model(cli)
    from wellkept.cli import render
    from wellkept.memory.retrieval.recall import recall

    found = cli.here.call(recall, " ".join(prompt), limit=limit, explain=explain)
    cli.show(found, render.recalled)
    if found.notice and not cli.json:
        terminal.print_text(terminal.dim(terminal.line(found.notice)), err=True)


@command('context "Which plan am I on?" --space support --user dana@example.com --tokens 800')
def context(
    cli: Invocation,
    prompt: Annotated[list[str], Argument(metavar="PROMPT", help="What someone has said to the application.")],
    tokens: Annotated[int, Option(metavar="N", min=1, max=100_000, help="The block's largest size.")] = 1000,
    metadata: WithMetadata = None,
) -> None:
    """Print one block for a model's prompt: standing facts, then the notes and past messages that bear on it."""
    _start_model(cli)
    from wellkept.memory.retrieval import prompt_context

    found = cli.here.call(prompt_context.context, " ".join(prompt), tokens=tokens, metadata=json_object(metadata))
    if found.text or cli.json:  # A script may put the output in a prompt, so all else goes to standard error.
        cli.show(found, lambda it: terminal.plain(it.text))
    nothing = not (found.text or found.omitted) and "Memory has nothing for this prompt."
    cut = found.omitted and f"{found.omitted} more did not fit in {tokens} tokens."
    for remark in filter(None, [] if cli.json else [nothing, cut, found.notice]):
        terminal.print_text(terminal.dim(terminal.line(str(remark))), err=True)


def _start_model(cli: Invocation) -> None:
    """Start to load the model in the background, unless it is off or a server runs it."""
    if (model := settings.model()) and not settings.server():
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Or NumPy starts threads that spin, and slow the loading.
        cli.cleanup.enter_context(loading.ahead(model))
