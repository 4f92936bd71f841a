"""A support bot with a memory for each of its users.

pip install path/to/wellkept openai
OPENAI_API_KEY=... python chat_bot.py MODEL

Type `USER TEXT`, as in `dana@example.com Please write to me in German.`, or `USER /forget`.
"""

import json
import sys
from collections import defaultdict
from uuid import uuid4

from openai import OpenAI

import wellkept
from wellkept.integrations import tools


def answer(client: OpenAI, model: str, user: wellkept.Memory, history: list[dict]) -> str:
    offered = tools.bind(user, only=["search", "remember"])
    declared = [
        {"type": "function", "function": {"name": it.name, "description": it.description, "parameters": it.schema}}
        for it in offered.values()
    ]
    known = user.context(history[-1]["content"], tokens=800).text
    messages = [{"role": "system", "content": f"You answer for a shop's support desk.\n{known}"}, *history]
    for _ in range(10):
        reply = client.chat.completions.create(model=model, messages=messages, tools=declared).choices[0].message
        if not reply.tool_calls:
            return reply.content or ""
        messages.append(reply.to_dict())
        for call in reply.tool_calls:
            tool = offered.get(call.function.name)
            result = tool.function(**json.loads(call.function.arguments)) if tool else "There is no such tool."
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return "I could not finish that."


def main(model: str) -> None:
    thread, histories = uuid4().hex[:8], defaultdict(list)
    with wellkept.open() as store, OpenAI() as client:
        support = store.space("support", create=True)
        for line in sys.stdin:
            id, _, text = line.strip().partition(" ")
            if not text:
                print("Type: USER TEXT")
            elif text == "/forget":
                support.forget_user(id)
                histories.pop(id, None)
                print("Forgotten.")
            else:
                user, history = support.user(id), histories[id]
                history.append({"role": "user", "content": text})
                history.append({"role": "assistant", "content": answer(client, model, user, history)})
                user.log(thread, history)  # Only the turns that are new are stored.
                print(history[-1]["content"])


if __name__ == "__main__":
    main(*sys.argv[1:])
