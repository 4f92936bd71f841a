"""Commands for capture and its suggestions."""

import json
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Annotated, Any, Literal, get_args

from click import BadParameter, confirm

from wellkept.api.client import Client, open_client
from wellkept.api.local_backend import LocalBackend
from wellkept.cli import render, terminal
from wellkept.cli.app import Invocation, command
from wellkept.cli.parsing import Argument, Option
from wellkept.hooks.conversation import enclosing_runs
from wellkept.local.capture import (
    backlog_status,
    checks,
    consent,
    dropped,
    endpoint,
    jobs,
    operators,
    passes,
    queued,
    threads,
)
from wellkept.local.capture.agent import DEFAULT_DAILY_LIMIT, Agent, ClientName
from wellkept.local.capture.consent import Consent
from wellkept.memory.core.outcomes import safe_to_show
from wellkept.memory.upkeep import suggestions as operations
from wellkept.memory.upkeep.backlog import Backlog
from wellkept.memory.upkeep.capture import capture_policy
from wellkept.memory.upkeep.suggestions import Suggestion
from wellkept.model.errors import Forbidden, Invalid, NotFound, WellkeptError
from wellkept.model.facts import Reach
from wellkept.system import settings
from wellkept.text.counts import counted


@command(
    "capture on --client claude",
    "capture on --url http://localhost:11434/v1 --model qwen3",
    "capture status",
    "capture off",
    "capture",
)
def capture(
    cli: Invocation,
    switch: Annotated[
        Literal["on", "off", "status"] | None,
        Argument(metavar="on|off|status", help="Let a model read conversations, stop it, or see how it is doing."),
    ] = None,
    client: Annotated[ClientName | None, Option("--client", help="Use this agent's sign-in, and no key.")] = None,
    url: Annotated[str | None, Option("--url", metavar="URL", help="An endpoint other than Anthropic's.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="The model, instead of the usual small one.")] = None,
    api: Annotated[endpoint.Api | None, Option("--api", help="What the endpoint speaks; openai with --url.")] = None,
    suggest: Annotated[bool, Option("--suggest", help="Only ever suggest, whatever a space says.")] = False,
    daily_limit: Annotated[
        int | None, Option(metavar="CALLS", min=1, help=f"{DEFAULT_DAILY_LIMIT} with --client, and otherwise none.")
    ] = None,
    timeout: Annotated[float | None, Option(metavar="SECONDS", min=0.1, max=3600, help="60 unless given.")] = None,
    job: Annotated[str | None, Option(hidden=True)] = None,
) -> None:
    """Read what is new in your conversations and logged threads for facts to keep, or turn a model on for that."""
    if switch != "on" and (client or url or model or api or suggest or daily_limit or timeout):
        raise BadParameter("those options go with `capture on`.")
    if client and (url or api):
        raise BadParameter("--client uses that agent's own provider. Leave out --url and --api.")
    if job:
        _run_in_background(job)
    elif switch is None:
        _catch_up(cli)
    elif switch == "status":
        _show_status(cli)
    elif switch == "off":
        consent.refuse()
        _tell_store(cli)
        cli.show({"url": None}, lambda _: "No model reads your conversations. Plain statements are still suggested.")
    else:
        if cli.client.caller.agent:
            raise Forbidden("only a person can let a model read their conversations. Run this in your own terminal.")
        given = {"model": model, "suggest": suggest, "timeout": timeout, "daily_limit": daily_limit}
        options: dict[str, Any] = {name: it for name, it in given.items() if it}
        base = Agent(client) if client else None if url or api else _to_adjust(options)
        chosen = replace(base, **options) if base else endpoint.Endpoint(*_address(api, url), **options)
        consent.give(chosen)
        _tell_store(cli)
        cli.show(chosen, _turned_on)


def offer_capture(cli: Invocation, clients: Sequence[str]) -> None:
    """Offer capture through the first of the clients that can do it, unless the user has already said yes or no.

    Without a terminal, or in an agent's shell, it only names the command. With `--json` it says nothing.
    """
    able = [it for name in clients for it in get_args(ClientName) if it == name and shutil.which(name)]
    if not able or cli.json or consent.is_decided():
        return
    agent, how = Agent(able[0]), f"wellkept capture on --client {able[0]}"
    if not cli.interactive or enclosing_runs():
        terminal.print_text(f"To have the rules that you state in passing remembered: {how}")
        return
    question = (
        "Remember the rules and decisions that you state in passing? Prompts that may hold one, from every connected "
        f"agent and project and from threads that you log, then go to {agent.destination}, each with the end of the "
        f"reply before it and with credentials masked, in at most {agent.daily_limit} calls a day. What it finds is "
        "saved to the project's memory, and you can undo that. Turn this on?"
    )
    if confirm(f"\n{_wrapped(question)}", default=False):
        consent.give(agent)
        terminal.print_text("Capture is on. To see its use: wellkept capture status. To stop: wellkept capture off")
    else:
        consent.refuse()
        terminal.print_text(f"No model reads your conversations. If you change your mind: {how}")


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


def _own_backlog(cli: Invocation) -> Backlog | None:
    """Return the messages that wait for the operator's model, if this machine's user has the database itself."""
    backend = cli.client.backend
    return Backlog(backend.database, backend.vault) if isinstance(backend, LocalBackend) else None


def _tell_store(cli: Invocation) -> None:
    """Have a local store queue its users' messages from now on, or stop. A server looks for itself."""
    with suppress(WellkeptError):  # The choice is saved, and `capture` and `serve` tell the store too.
        if not settings.server() and (backlog := _own_backlog(cli)):
            model = operators.load()
            backlog.set_reach(model.reach if model else Reach.NOBODY)


def _read_backlog(cli: Invocation) -> list[passes.Outcome]:
    """Read the messages that wait in a local store for the operator's model, if one is set."""
    try:
        backlog, model = _own_backlog(cli), operators.load()
    except Invalid as error:
        return [passes.Outcome(failure=passes.cause(error))]
    if not (backlog and model) or cli.acting_as or cli.client.caller.agent:
        return []
    results = list(queued.read_all(backlog, model))
    kept = sum((it.kept for it in results), Counter[str]())
    notices = [f"Wellkept {did} {counted(count, 'fact')} from logged messages." for did, count in kept.items()]
    notices += dropped.notice(sum((it.dropped for it in results), Counter[str]()))
    hold = backlog.hold(model.endpoint.daily_limit) if backlog.idle(model.reach) else None
    each = (passes.Outcome(it.messages, [], it.failure, it.dropped) for it in results)
    return [*each, passes.Outcome(notices=notices, postponed=hold)]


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
        for each in [job, *passes.left_behind(job)]:
            if any(it.failure or it.postponed for it in _run_jobs(client, [each], background=True)):
                break


def _catch_up(cli: Invocation) -> None:
    """Save a job for this space's threads, run the user's jobs in this store, and show the result. Failures exit 1."""
    client = cli.here
    policy = client.call(capture_policy)
    own = threads.job_for(client, policy)
    own.save()
    outcomes = _run_jobs(cli.client, [job for job in jobs.load_all() if job.launcher in ("", policy.launcher)])
    outcomes += _read_backlog(cli)
    turns = sum(it.turns for it in outcomes)
    notices = [notice for it in outcomes for notice in it.notices]
    failures = list(dict.fromkeys(it.failure for it in outcomes if it.failure))
    counts = sum((it.dropped for it in outcomes), Counter[str]())
    routine = dropped.describe(Counter({it: count for it, count in counts.items() if it in dropped.ROUTINE}))
    lines = [f"Read {counted(turns, 'new turn')}.{routine and f' Left out {routine}.'}", *notices]
    lines += [f"Left for later: {it}" for it in failures]
    if postponed := next((it.postponed for it in outcomes if it.postponed), None):
        lines.append(f"The rest waits {postponed}.")
    result = {"turns": turns, "notices": notices, "failures": failures, "dropped": dict(counts), "postponed": postponed}
    cli.show(result, lambda _: terminal.plain("\n".join(lines)), failed=bool(failures))


def _show_status(cli: Invocation) -> None:
    """Show how capture is doing on this machine, and what this space allows. If anything is broken, exit with 1."""
    state = checks.state()
    findings = list(checks.findings(state))
    lines = [it.detail for it in findings]
    try:
        policy = cli.here.call(capture_policy)
    except WellkeptError as error:  # All the rest is known without the store.
        policy = None
        lines.append(f"this space's settings cannot be read: {error.message}")
    if policy and policy.on_server:
        lines.append(f"the server's model reads the threads that you log in {policy.space}")
    if (queue := backlog_status.load(cli.here) if policy else None) and queue.is_on:
        lines.append(f"this store's users' messages go to its operator's model. Calls today: {queue.calls_today}")
    if queue and queue.waiting:
        lines.append(backlog_status.describe(queue))
    if policy and not policy.every:
        lines.append(f"in {policy.space} capture is off, or you cannot write there")
    elif policy and state.model and not policy.model:
        lines.append(f"the space {policy.space} forbids every model, so nothing said here is sent")
    text = "\n".join(_wrapped(terminal.line(it[0].upper() + it[1:]), indent="  ") for it in lines)
    healthy = all(it.status != "broken" for it in findings) and not (queue and queue.failed)
    cli.show({"ok": healthy, **vars(state), "space": policy, "queue": queue}, lambda _: text, failed=not healthy)


def _run_jobs(client: Client, wanted: list[jobs.Job], *, background: bool = False) -> list[passes.Outcome]:
    """Run those of the jobs that belong to the client's store, each as its own caller."""
    client = client.with_caller(run=None)
    here = [job for job in wanted if job.store == jobs.digest(client.backend.location)]
    return [passes.run(job, client.with_caller(**job.caller), background=background) for job in here]


def _to_adjust(options: dict[str, Any]) -> Consent | None:
    """Return the model that is on, if these options only adjust it: `--timeout 90` must not send the words elsewhere.

    With an endpoint on, `capture on` alone or with `--model` names Anthropic's API, as it always has.
    """
    with suppress(Invalid):  # `capture on` is how a damaged file is replaced.
        if isinstance(chosen := consent.load(), Agent) or (options and "model" not in options):
            return chosen
    return None


def _address(api: endpoint.Api | None, url: str | None) -> tuple[endpoint.Api, str]:
    """Return an endpoint's API and address, from whichever of them the user gave."""
    if api == "openai" and url is None:
        raise BadParameter("give the endpoint's address too, as in --url https://api.openai.com/v1.")
    address = endpoint.ANTHROPIC if url is None else settings.server_url(url)
    return api or ("anthropic" if address == endpoint.ANTHROPIC else "openai"), address


def _turned_on(chosen: Consent) -> str:
    said = (
        "What you type to your agents, the end of each reply, and threads that you log now go to "
        f"{terminal.line(chosen.destination)}, with credentials masked."
    )
    if isinstance(chosen, Agent):
        said += " Only turns that may hold a lasting fact are sent."
    else:
        said += " So do the messages of an application's users, in a store or a server on this machine."
        said += f" If it needs a key, set {endpoint.KEY} where your agent or the server starts."
    said += f" The limit is {counted(chosen.daily_limit, 'call')} a day." if chosen.daily_limit else ""
    return f"{_wrapped(said)}\nTo see its use: wellkept capture status. To stop: wellkept capture off"


def _wrapped(text: str, indent: str = "") -> str:
    """Return a paragraph that fits the terminal, or on one line if the output is none."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    return textwrap.fill(text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


def _suggestions(found: list[Suggestion]) -> str:
    lines = []
    for it in found:
        about = f"{it.space}, {terminal.when(it.created_at)}" + (", untrusted" if it.untrusted else "")
        lines.append(f"{terminal.bold(it.id[:8])}  {terminal.line(it.text)} {terminal.dim(f'({about})')}")
        lines.append(f"          From: {terminal.line(it.quote)}")
        lines += [f"          Would replace {terminal.line(it.replaces)}"] if it.replaces else []
    how = "Save to me, propose to team, or drop: wellkept suggestions save|propose|dismiss ID"
    return "\n".join([*lines, "", how]) if found else "No suggestions."
