"""A pydantic-ai agent with a memory, which asks you before it writes.

pip install path/to/wellkept 'pydantic-ai-slim[openai]'
OPENAI_API_KEY=... python pydantic_ai_agent.py MODEL "Remember that we deploy on Tuesdays."
"""

import sys

from pydantic_ai import Agent, Tool

import wellkept
from wellkept.integrations import tools


def ask(tool: str, arguments: dict) -> bool:
    return input(f"Allow {tool} {arguments}? [y/N] ").strip().lower() == "y"


def main(model: str, prompt: str) -> None:
    with wellkept.open() as store, store.space("shop", create=True).run(agent="shopkeeper") as run:
        agent = Agent(
            f"openai-chat:{model}",
            instructions=run.brief().text,
            tools=[
                Tool.from_schema(it.async_function, it.name, it.description, it.schema, sequential=not it.read_only)
                for it in tools.bind(run, approve=ask).values()
            ],
        )
        print(agent.run_sync(prompt).output)


if __name__ == "__main__":
    main(*sys.argv[1:])
