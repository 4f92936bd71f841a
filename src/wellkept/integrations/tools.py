"""The six tools of the MCP server as plain functions, for any function-calling loop."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import msgspec

from wellkept.api.memory import Memory
from wellkept.integrations._agent import Agent
from wellkept.integrations.aio import AsyncMemory
from wellkept.mcp import schema
from wellkept.mcp.tools import TOOLS
from wellkept.model.errors import Invalid, WellkeptError, quoted

__all__ = ["Tool", "bind"]

_Approve = Callable[[str, dict[str, Any]], bool | Awaitable[bool]]
_DECLINED = "Declined: the user did not approve this, so nothing was changed."


@dataclass(frozen=True, kw_only=True)
class Tool:
    """One tool. Both functions take the arguments in `schema` and return text for the model, a refusal included."""

    name: str
    description: str
    schema: dict[str, Any]
    read_only: bool
    function: Callable[..., str]
    async_function: Callable[..., Coroutine[Any, Any, str]]


def bind(
    memory: Memory | AsyncMemory,
    *,
    agent: str = "assistant",
    only: Iterable[str] | None = None,
    approve: _Approve | None = None,
) -> dict[str, Tool]:
    """Return the tools, by name, for one conversation: all six, or `only` those named.

    They act as `agent`, unless `memory` is an agent's already. Their writes belong to the run that `memory` is, or else
    to one new run. Before each write, `approve` gets the tool's name and arguments, and only True lets it go ahead.
    """
    chosen = list(TOOLS if only is None else [only] if isinstance(only, str) else only)
    if unknown := [name for name in chosen if name not in TOOLS]:
        raise Invalid(f"{quoted(unknown[0])} is not a tool. Choose from {', '.join(TOOLS)}.")
    acting = Agent(memory, agent, one_run=True)
    return {name: _bind_tool(name, acting, None if TOOLS[name].read_only else approve) for name in chosen}


def _bind_tool(name: str, agent: Agent, approve: _Approve | None) -> Tool:
    declared, described = TOOLS[name], schema.describe(name)
    parameters = list(inspect.signature(declared.function).parameters.values())[1:]
    signature = inspect.Signature(parameters, return_annotation=str)

    def parse(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        return schema.check_arguments(name, signature.bind_partial(*args).arguments | kwargs)

    def request_approval(arguments: dict[str, Any]) -> bool | Awaitable[bool]:
        given = {key: value for key, value in arguments.items() if value is not None}
        return approve is None or approve(name, msgspec.to_builtins(given))

    def run_if_approved(arguments: dict[str, Any], answer: object) -> str:
        return schema.signature(name).invoke(agent.memory, arguments) if answer is True else _DECLINED

    def function(*args: Any, **kwargs: Any) -> str:
        try:
            answer = request_approval(arguments := parse(args, kwargs))
            if inspect.iscoroutine(answer):
                answer.close()
            if inspect.isawaitable(answer):
                raise TypeError("`approve` is async, so nothing was changed. Await the tool's `async_function`.")
            return run_if_approved(arguments, answer)
        except WellkeptError as error:
            return agent.refusal(error)

    async def async_function(*args: Any, **kwargs: Any) -> str:
        try:
            # A synchronous `approve` may wait for a person, which the loop must not.
            answer = await asyncio.to_thread(request_approval, arguments := parse(args, kwargs))
            if inspect.isawaitable(answer):
                answer = await answer
            return await asyncio.to_thread(run_if_approved, arguments, answer)
        except WellkeptError as error:
            return agent.refusal(error)

    for each in (function, async_function):
        each.__name__ = each.__qualname__ = name
        each.__doc__ = described["description"]
        each.__annotations__ = {it.name: it.annotation for it in parameters} | {"return": str}
        setattr(each, "__signature__", signature)  # noqa: B010
    return Tool(
        name=name,
        description=described["description"],
        schema=deepcopy(described["inputSchema"]),  # Some frameworks change a schema in place.
        read_only=declared.read_only,
        function=function,
        async_function=async_function,
    )
