"""What a hook was too late to say is said by the next one."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import Quick, quick_first
from wellkept.hooks import tally

pytestmark = pytest.mark.stores("sqlite")

STAGING, QUESTION = "The staging database listens on port 5433.", "Which port does the staging database listen on?"

# While the file `slow` exists, an answer is ready and yet held back, in whichever process makes it.
HOLD_BACK = """
import os, time
from wellkept.hooks.responder import Responder

def respond(*arguments, respond=Responder.respond):
    text = respond(*arguments)
    if os.path.exists("slow"):
        os.unlink("slow")
        time.sleep(SECONDS)
    return text

Responder.respond = respond
"""
HASTY_HOOK = "from wellkept.hooks import main; main.DEADLINE = 1; from wellkept.__main__ import main; main()"


@pytest.fixture(params=["cold", "warm", pytest.param("hung", marks=pytest.mark.slow)])
def miss(request, cold_agent, start_mcp):
    """Sends an event whose hook runs out of time. A warm process then finishes its answer, and a hung one never."""
    prelude = HOLD_BACK.replace("SECONDS", "1.5" if request.param == "warm" else "600")
    if request.param != "cold":
        start_mcp(prelude=prelude)

    def send(event, client="claude", **fields):
        Path("slow").touch()
        command = [sys.executable, "-c", prelude + HASTY_HOOK, "hook", client]
        done = subprocess.run(command, input=cold_agent.event(event, **fields), capture_output=True, check=True)
        assert b"did not answer in time" in done.stdout

    return send


@pytest.mark.parametrize(("client", "first"), quick_first(("claude", "SessionStart"), ("gemini", "BeforeAgent")))
def test_a_late_brief_comes_after_the_next_tool_call_once(memory, cold_agent, miss, client, first):
    memory.remember(STAGING)
    miss(first, client)
    agent = cold_agent.but(client=client)
    assert agent.tool() == memory.brief().text
    assert agent.tool() == agent.prompt("go on") == ""


def test_a_late_notice_and_late_notes_are_not_counted_as_given(memory, cold_agent, miss):
    cold_agent.start()
    memory.write("staging", STAGING)
    miss("UserPromptSubmit", prompt=QUESTION)
    assert "knowledge/staging.md was added" in cold_agent.tool()
    assert cold_agent.prompt(QUESTION) == memory.recall(QUESTION).text != ""
    timing = next(it for it in Quick().json("doctor")["items"] if it["name"] == "timing")
    assert "1 of 4 hooks ran out of time and 0 failed" in timing["detail"]


def test_many_late_hooks_are_a_step_in_the_doctors_report():
    for outcome in tally.WARM * 20 + tally.LATE * 5:
        tally.add(outcome)
    (todo,) = [it for it in Quick().json("doctor")["items"] if it["status"] == "todo"]
    assert "5 of 25 hooks ran out of time" in todo["detail"]
