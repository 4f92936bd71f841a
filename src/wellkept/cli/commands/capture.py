"""Commands for capture and its suggestions."""

import json
import sys
from collections import Counter
from contextlib import closing
from typing import Annotated, Literal

from click import BadParameter

from wellkept.api.client import Client, open_client
from wellkept.cli import render, terminal
from wellkept.cli.app import Invocation, command
from wellkept.cli.parsing import Argument, Option
from wellkept.local.capture import dropped, endpoint, jobs, passes, threads
from wellkept.memory.core.outcomes import safe_to_show
from wellkept.memory.upkeep import suggestions as operations
from wellkept.memory.upkeep.capture import capture_policy
from wellkept.memory.upkeep.suggestions import Suggestion
from wellkept.model.errors import Forbidden, NotFound, WellkeptError
from wellkept.system import settings
from wellkept.text.counts import counted


@command("capture on", "capture on --url http://localhost:11434/v1 --model qwen3", "capture off", "capture")
def capture(
    cli: Invocation,
    switch: Annotated[
        Literal["on", "off"] | None, Argument(metavar="on|off", help="Let a model read conversations, or stop it.")
    ] = None,
    url: Annotated[str | None, Option("--url", metavar="URL", help="An endpoint other than Anthropic's.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="The model, instead of the space's choice.")] = None,
    api: Annotated[endpoint.Api | None, Option("--api", help="What the endpoint speaks; openai with --url.")] = None,
    suggest: Annotated[bool, Option("--suggest", help="Only ever suggest, whatever a space says.")] = False,
    timeout: Annotated[float | None, Option(metavar="SECONDS", min=0.1, max=3600, help="60 unless given.")] = None,
    job: Annotated[str | None, Option(hidden=True)] = None,
) -> None:
    """Read what is new in your conversations and logged threads for facts to keep, or turn a model on for that."""
    if switch != "on" and (url or model or api or suggest or timeout):
        raise BadParameter("those options go with `capture on`.")
    if job:
        _run_in_background(job)
    elif switch is None:
        _catch_up(cli)
    elif switch == "off":
        endpoint.save(None)
        cli.show({"url": None}, lambda _: "No model reads your conversations. Plain statements are still suggested.")
    else:
        if cli.client.caller.agent:
            raise Forbidden("only a person can let a model read their conversations. Run this in your own terminal.")
        if api == "openai" and url is None:
            raise BadParameter("give the endpoint's address too, as in --url https://api.openai.com/v1.")
        address = endpoint.ANTHROPIC if url is None else settings.server_url(url)
        default_api: endpoint.Api = "anthropic" if address == endpoint.ANTHROPIC else "openai"
        chosen = endpoint.Endpoint(api or default_api, address, model, suggest, timeout or endpoint.DEFAULT_TIMEOUT)
        endpoint.save(chosen)
        cli.show(chosen, _turned_on)


@command("suggestions", "suggestions save 3f9a2c1b", "suggestions propose 3f9a2c1b", "suggestions dismiss 3f9a")
def suggestions(
    cli: Invocation,
    action: Annotated[
        Literal["list", "save", "propose", "dismiss"] | None,
        Argument(metavar="ACTION", help="save (to me), propose (to team) or dismiss."),
    ] = None,
    ids: Annotated[list[str] | None, Argument(metavar="ID", help="From the list.")] = None,
) -> None:
    """List what capture suggests that you keep, or decide on it. Only you see these."""
    client = cli.here
    if action in (None, "list"):
        cli.show(client.call(operations.list_suggestions), _suggestions)
    elif not ids:
        raise BadParameter("give ids from `wellkept suggestions`.")
    elif action == "dismiss":
        client.execute([operations.dismiss_suggestion(id) for id in ids])
        cli.show({"dismissed": len(ids)}, lambda _: f"Dismissed {counted(len(ids), 'suggestion')}.")
    else:
        calls = [operations.accept_suggestion(id, to="me" if action == "save" else "team") for id in ids]
        cli.show(client.execute(calls), render.all_written)


def _run_in_background(name: str) -> None:
    """Run one saved job for the process that started this one, which sends the store and token on standard input."""
    if (job := jobs.load(name)) is None:
        raise NotFound("there is no such conversation. Leave out --job.")
    location, token = json.loads(sys.stdin.read())
    try:
        client = open_client(location or None, token or None)
    except WellkeptError as error:
        job.record(job.progress()._replace(failure=safe_to_show(error.message)))
        raise
    with closing(client.backend):
        _run_jobs(client, [job], background=True)


def _catch_up(cli: Invocation) -> None:
    """Save a job for this space's threads, run the user's jobs in this store, and show the result. Failures exit 1."""
    client = cli.here
    policy = client.call(capture_policy)
    own = threads.job_for(client, policy)
    own.save()
    outcomes = _run_jobs(cli.client, [job for job in jobs.load_all() if job.launcher in ("", policy.launcher)])
    turns = sum(it.turns for it in outcomes)
    notices = [notice for it in outcomes for notice in it.notices]
    failures = list(dict.fromkeys(it.failure for it in outcomes if it.failure))
    counts = sum((it.dropped for it in outcomes), Counter[str]())
    routine = dropped.describe(Counter({it: count for it, count in counts.items() if it in dropped.ROUTINE}))
    lines = [f"Read {counted(turns, 'new turn')}.{routine and f' Left out {routine}.'}", *notices]
    lines += [f"Left for later: {it}" for it in failures]
    result = {"turns": turns, "notices": notices, "failures": failures, "dropped": dict(counts)}
    cli.show(result, lambda _: terminal.plain("\n".join(lines)), failed=bool(failures))


def _run_jobs(client: Client, wanted: list[jobs.Job], *, background: bool = False) -> list[passes.Outcome]:
    """Run those of the jobs that belong to the client's store, each as its own caller."""
    client = client.with_caller(run=None)
    here = [job for job in wanted if job.store == jobs.digest(client.backend.location)]
    return [passes.run(job, client.with_caller(**job.caller), background=background) for job in here]


def _turned_on(chosen: endpoint.Endpoint) -> str:
    return (
        f"What you type to your agents, the end of each reply, and threads that you log now go to {chosen.url}, "
        f"with credentials masked.\nIf it needs a key, set {endpoint.KEY} where your agent starts. "
        "To stop: wellkept capture off"
    )


def _suggestions(found: list[Suggestion]) -> str:
    lines = []
    for it in found:
        about = f"{it.space}, {terminal.when(it.created_at)}" + (", untrusted" if it.untrusted else "")
        lines.append(f"{terminal.bold(it.id[:8])}  {terminal.line(it.text)} {terminal.dim(f'({about})')}")
        lines.append(f"          From: {terminal.line(it.quote)}")
        lines += [f"          Would replace {terminal.line(it.replaces)}"] if it.replaces else []
    how = "Save to me, propose to team, or drop: wellkept suggestions save|propose|dismiss ID"
    return "\n".join([*lines, "", how]) if found else "No suggestions."
