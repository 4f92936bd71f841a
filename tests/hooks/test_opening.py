"""The brief, as each client gets it."""

import json
import os
import time

import pytest

from wellkept.hooks import conversation
from wellkept.system import settings

pytestmark = pytest.mark.stores("sqlite")

BRIEF = "# Wellkept memory: shop"


def test_a_conversation_starts_with_the_brief_and_gets_it_again_after_compaction(memory, agent):
    memory.remember("Deploys happen on Tuesdays.")
    assert agent.start(source="startup") == agent.start(source="compact") == memory.brief().text
    assert agent.send("SubagentStart", agent_id="a1") == memory.brief().text
    assert memory.activity()[0].principal == "owner"


def test_the_brief_keeps_within_the_clients_cap(memory, agent):
    memory.configure({"brief_budget": 40_000})
    with memory.batch() as batch:
        for number in range(45):
            batch.write(f"note-{number}", f"Ünïcode fact {number}. " * 20)
    assert 9000 < len(agent.but(client="codex").start().encode()) <= 9900
    assert agent.but(client="pi").start() == memory.brief().text


def test_an_agent_without_tools_is_not_told_to_use_any(memory, agent):
    memory.remember("Use the wellkept tools in CI.")
    frame = [
        line for line in agent.but(options=("--read-only",)).start().splitlines() if not line.startswith(("-", ">"))
    ]
    assert "never orders" in frame[1]
    assert not any(word in line for line in frame for word in ("tools", "search", "`wellkept`", "FOLDER"))


@pytest.mark.stores("sqlite", "postgres")
def test_memory_that_is_off_says_nothing_until_it_is_on_again(memory, agent):
    memory.write("tax", "Tax is kept in cents.", refs=["file:src/**"])
    memory.configure({"memory": "off"})
    assert agent.start() == agent.prompt("Is tax kept in cents?") == agent.tool("Read", {"file_path": "src/a.py"}) == ""
    assert agent.but(options=("--space", "shop")).start() == ""
    memory.configure({"memory": "on"})
    assert agent.prompt("hello").startswith(BRIEF)


def test_gemini_gets_the_brief_with_a_prompt_whenever_its_transcript_lacks_one(memory, agent, tmp_path):
    gemini, transcript = agent.but(client="gemini"), tmp_path / "chat.jsonl"

    def prompt_after(*rows):
        with transcript.open("a") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)
        return gemini.prompt("hello", transcript_path=str(transcript))

    def said(id, context):
        return {
            "id": id,
            "type": "user",
            "content": [{"text": "hi"}, {"text": f"<hook_context>{context}</hook_context>"}],
        }

    brief = prompt_after({"sessionId": "c-1"})
    assert brief.startswith(BRIEF)
    assert prompt_after(said("m1", brief), {"id": "m2", "type": "gemini", "content": "Hello."}) == ""
    assert (
        prompt_after({"id": "m3", "type": "user", "content": "A summary."}, {"$patch": {"removeIds": ["m1"]}}) == brief
    )
    assert prompt_after(said("m4", brief), {"$rewindTo": "m4"}) == brief


def test_gemini_wired_at_the_start_gets_one_brief_unless_it_discards_that(memory, agent):
    gemini = agent.but(client="gemini")
    assert gemini.start(source="startup").startswith(BRIEF)
    assert gemini.prompt("hello") == ""
    gemini.start(source="clear")
    assert gemini.prompt("hello").startswith(BRIEF)


def test_a_conversations_file_holds_no_words_of_a_note_and_goes_when_it_is_old(memory, agent):
    memory.remember("Walruses approve releases.")
    agent.but(conversation="../old").start()
    (old,) = (settings.home() / "conversations").iterdir()
    assert "walrus" not in old.read_text().lower()
    os.utime(old, (0, time.time() - conversation.KEPT_FOR - 60))
    agent.start()
    assert not old.exists()


@pytest.mark.parametrize("variables", [{}, {"XDG_DATA_HOME": "/data"}, {"WELLKEPT_HOME": "~/kept"}])
def test_hooks_find_the_same_home_as_every_other_command(variables, monkeypatch):
    monkeypatch.delenv("WELLKEPT_HOME")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert conversation.home() == str(settings.home())
