"""A team's chat bot, with a memory for each channel, each person and the sales database.

pip install path/to/wellkept openai
OPENAI_API_KEY=... python chat_bot.py MODEL

Type `CHANNEL NAME TEXT`, as in `sales dana I like my tables in CSV`, or `sales dana /undo RUN`.
Dana and Lee are members. Any other name is a visitor's.
"""

import json
import sys
from uuid import uuid4

from openai import OpenAI

import wellkept
from wellkept.integrations import tools

MEMBERS = ("dana", "lee")
DATABASE = "acme/sales-db"


def set_up(store: wellkept.Store) -> None:
    team = store.space("acme", create=True, kind="workspace")
    for name in MEMBERS:
        team.add_member(name, "contributor")
    team.add_member("reception", "contributor", agent=True)
    database = store.space(DATABASE, create=True, kind="resource")
    database.remember("Amounts in sales.orders are in cents.", refs=["table:sales.orders"])


def hear(store: wellkept.Store, client: OpenAI, model: str, channel: str, name: str, text: str) -> str:
    space, member = f"acme/chat/{channel}", name in MEMBERS
    store.space(space, create=True, kind="conversation")
    # A member's turn has their rights and their personal notes. A visitor's has nobody's notes, and is untrusted.
    # Through a server, open the store with that principal's token instead.
    memory = store.acting_as(name if member else "reception").space(space)
    if member and text.startswith("/undo "):
        memory.undo(text.removeprefix("/undo "))
        return "Undone."
    with memory.run(untrusted=not member) as heard:  # A run of its own, so that Undo leaves the log alone.
        heard.log("messages", [{"id": uuid4().hex[:12], "speaker": name, "text": text}])
    turn = memory.run(agent="bot", attach=[DATABASE]) if member else memory.run(untrusted=True)
    with turn as run:
        offered = tools.bind(run, only=None if member else ["search", "read", "remember"])
        answer = converse(client, model, offered, run.brief().text, text)
        states = {change.state for it in run.activity(run.id) for change in it.changes}
    if member and states:
        outcome = "Waits for review" if states & {"pending", "quarantined"} else "Saved"
        answer += f"\n{outcome} · Undo: /undo {run.id}"
    return answer


def converse(client: OpenAI, model: str, offered: dict[str, tools.Tool], brief: str, text: str) -> str:
    declared = [
        {"type": "function", "function": {"name": it.name, "description": it.description, "parameters": it.schema}}
        for it in offered.values()
    ]
    messages = [{"role": "system", "content": brief}, {"role": "user", "content": text}]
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
    with wellkept.open() as store, OpenAI() as client:
        set_up(store)
        for line in sys.stdin:
            if len(words := line.strip().split(maxsplit=2)) < 3:
                print("Type: CHANNEL NAME TEXT")
                continue
            try:
                print(hear(store, client, model, *words))
            except wellkept.WellkeptError as error:
                print(error.message)


if __name__ == "__main__":
    main(*sys.argv[1:])
