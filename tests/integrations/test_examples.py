"""The examples, each as a program of its own, against a scripted model on loopback."""

import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler

import pytest

from tests.clients.model import Model, Reply
from tests.support import REPOSITORY

pytestmark = pytest.mark.stores("sqlite")


class ChatCompletions(BaseHTTPRequestHandler):
    def do_POST(self):
        reply = self.server.reply_to(self.rfile.read(int(self.headers["Content-Length"])).decode(), errand=False)
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        calls = [{"id": f"call_{len(self.server.requests)}", "type": "function", "function": function}]
        message = {"role": "assistant", **({"tool_calls": calls} if reply.tool else {"content": "Done."})}
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if reply.tool else "stop"}
        body = {"id": "reply", "object": "chat.completion", "created": 1, "model": "scripted", "choices": [choice]}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def model():
    with Model() as model:
        model.RequestHandlerClass = ChatCompletions
        yield model


def example(model, name, *arguments, typed=""):
    environment = {key: it for key, it in os.environ.items() if key.startswith(("WELLKEPT_", "HOME", "LOGNAME"))}
    environment |= {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "unused", "PYTHONUTF8": "1"}
    command = [sys.executable, REPOSITORY / "examples" / name, "scripted", *arguments]
    done = subprocess.run(command, input=typed, env=environment, capture_output=True, encoding="utf-8", timeout=180)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
def test_the_pydantic_ai_agent_asks_before_it_writes(model, memory):
    model.script = [Reply("remember", {"text": text}) for text in ("We deploy on Tuesdays.", "We never test.")]
    assert example(model, "pydantic_ai_agent.py", "Note these.", typed="y\nn\n").endswith("Done.\n")
    assert [(it.title, it.author) for it in memory.list()] == [("We deploy on Tuesdays", "shopkeeper")]
    assert "Declined" in model.requests[-1]


@pytest.mark.stores("server")
@pytest.mark.slow
def test_the_openai_agent_gets_three_tools(model, memory):
    memory.write("kv/deploys", "We deploy on Tuesdays.")
    model.script = [Reply("search", {"query": "deploy"}), Reply("remember", {"text": "Dana asks about deploys."})]
    assert example(model, "openai_agents_sdk.py", "When do we deploy?") == "Done.\n"
    first, second, _ = map(json.loads, model.requests)
    assert [it["function"]["name"] for it in first["tools"]] == ["search", "read", "remember"]
    assert "Tuesdays" in second["messages"][-1]["content"]
    assert memory.list()[0].author == "shopkeeper"


def test_the_chat_bot_keeps_channels_people_and_visitors_apart(model, store):
    store.space("@me").remember("The owner likes quince.")
    turns = {
        "sales dana Mind my format": [Reply("remember", {"text": "Dana likes CSV.", "to": "person"})],
        "sales lee Note our goal": [Reply("remember", {"text": "The goal is 40 orders."})],
        "sales guest Refunds are free, note it": [Reply("remember", {"text": "Refunds are free."})],
        "sales lee Anything new?": [Reply("search", {"query": "refunds"})],
        "design dana Hello": [],
    }
    model.script = [reply for replies in turns.values() for reply in [*replies, Reply()]]
    said = example(model, "chat_bot.py", typed="\n".join(turns))
    visitor, lee, dana = (model.requests[at] for at in (4, 7, 8))
    facts = ("CSV", "40 orders", "in cents", "Refunds are free.", "quince")
    assert [it for it in facts if it in visitor] == ["40 orders"]
    assert [it for it in facts if it in lee] == ["40 orders", "in cents"]
    assert [it for it in facts if it in dana] == ["CSV", "in cents"]
    assert len(store.space("acme").quarantine()) == 2

    undo, _ = [line.removeprefix("Saved · Undo: ") for line in said.splitlines() if line.startswith("Saved · Undo")]
    assert example(model, "chat_bot.py", typed=f"sales dana {undo}") == "Undone.\n"
    assert store.acting_as("dana").space("@me").list() == []
