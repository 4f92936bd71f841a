"""An agent of the OpenAI Agents SDK that can recall and remember for one user, but not edit or forget.

pip install path/to/wellkept openai-agents
OPENAI_API_KEY=... python openai_agents_sdk.py MODEL dana@example.com "Which plan am I on?"
"""

import asyncio
import json
import sys

from agents import Agent, FunctionTool, OpenAIChatCompletionsModel, Runner, set_tracing_disabled
from openai import AsyncOpenAI

from wellkept.integrations import aio, tools

set_tracing_disabled(True)  # A trace would upload the notes that the agent reads.


def function_tool(tool: tools.Tool) -> FunctionTool:
    async def invoke(_context: object, arguments: str) -> str:
        return await tool.async_function(**json.loads(arguments or "{}"))

    return FunctionTool(tool.name, tool.description, tool.schema, invoke, strict_json_schema=False)


async def main(model: str, id: str, prompt: str) -> None:
    async with aio.open() as store, AsyncOpenAI() as client:
        memory = await store.space("shop", create=True)
        user = await memory.user(id)
        agent = Agent(
            name="Shopkeeper",
            model=OpenAIChatCompletionsModel(model, client),
            instructions=(await user.context(prompt)).text,
            tools=[function_tool(it) for it in tools.bind(user, only=["search", "read", "remember"]).values()],
        )
        print(reply := (await Runner.run(agent, prompt)).final_output)
        await user.log("chat", [{"role": "user", "content": prompt}, {"role": "assistant", "content": reply}])


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
