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
    memory.write("deploys", "We deploy on Tuesdays.")
    model.script = [Reply("search", {"query": "deploy"}), Reply("remember", {"text": "Dana asks about deploys."})]
    assert example(model, "openai_agents_sdk.py", "dana", "When do we deploy?") == "Done.\n"
    first, second, _ = map(json.loads, model.requests)
    assert [it["function"]["name"] for it in first["tools"]] == ["search", "read", "remember"]
    assert "Tuesdays" in second["messages"][-1]["content"]
    assert [(it.id, it.notes, it.messages) for it in memory.users()] == [("dana", 1, 2)]


def test_the_chat_bot_knows_each_user_again_and_nobody_else(model, store):
    store.space("@me").remember("The owner likes quince.")
    store.space("support", create=True).remember("Refunds take five days.")
    model.script = [Reply("remember", {"text": "Prefers German.", "to": "person"}), Reply(), Reply()]
    example(model, "chat_bot.py", typed="dana Write to me in my language\ndana My parcel is number 7731")
    assert [(it.id, it.notes, it.messages) for it in store.space("support").users()] == [("dana", 1, 4)]

    model.script += [Reply(), Reply()]
    example(model, "chat_bot.py", typed="dana Where is my parcel?\nlee Where is my parcel?\ndana /forget")
    facts = ("German", "7731", "five days", "quince")
    assert [[it for it in facts if it in asked] for asked in model.requests[-2:]] == [list(facts[:3]), ["five days"]]
    assert [it.id for it in store.space("support").users()] == ["lee"]
