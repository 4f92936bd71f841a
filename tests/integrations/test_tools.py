"""The six tools as functions."""

import asyncio
import importlib
import inspect
import subprocess
import sys
import threading

import pytest
from pydantic import TypeAdapter

import wellkept
from tests.guards.keys import made_up_key
from wellkept.integrations.tools import bind
from wellkept.mcp import schema

pytestmark = pytest.mark.stores("sqlite")
everywhere = pytest.mark.stores("sqlite", "server")


def test_they_are_typed_functions_with_the_mcp_servers_schemas(memory):
    tools = bind(memory)
    assert list(tools) == ["remember", "search", "read", "list", "edit", "forget"]
    for name, tool in tools.items():
        assert tool.schema == schema.input_schema(name)
        assert (tool.function.__name__, tool.function.__doc__) == (name, tool.description)
        assert inspect.iscoroutinefunction(tool.async_function)
        assert list(TypeAdapter(tool.function).json_schema()["properties"]) == list(tool.schema["properties"])
    tools["read"].schema["properties"].clear()
    assert schema.input_schema("read")["properties"]


@everywhere
def test_all_six_work_and_one_undo_takes_them_back(memory):
    call = {name: tool.function for name, tool in bind(memory).items()}
    assert "it is live" in call["remember"]("Tea is at four.", path="tea")
    call["remember"](notes='["Lunch is at noon."]', title=None)
    call["edit"]("tea", "five", old="four")
    assert "Tea is at five." in call["search"]("tea")
    assert "by assistant" in call["read"](path="tea")
    assert "Archived" in call["forget"]("tea")
    assert "lunch" in call["list"]()
    (run,) = memory.activity()
    memory.undo(run.run)
    assert memory.list() == []


@everywhere
def test_they_never_have_more_than_an_agents_rights(team):
    with team.owner.run() as run:
        for number, given in enumerate([team.owner, run, team.bot]):
            assert "waits for review" in bind(given)["remember"].function(f"Fact {number}.")
    assert "waits for review" in bind(team.owner, agent="owner")["remember"].function("Fact 3.")
    assert [it.author for it in team.owner.pending()] == ["assistant", "assistant", "bot", "owner-agent"]
    assert bind(team.reader)["remember"].function("No.").startswith("Refused (forbidden)")


@everywhere
def test_an_agent_that_acts_alone_gets_nobodys_personal_notes(team):
    team.owner.remember("I like quince.", to="person")
    assert "quince" in bind(team.owner)["list"].function()
    assert "quince" not in bind(team.bot)["list"].function()


def test_a_refusal_is_text_for_the_model(memory):
    tools = bind(memory)
    assert tools["remember"].function(f"Use {made_up_key()}").startswith("Refused (credential)")
    assert asyncio.run(tools["read"].async_function(path="none")).startswith("Refused (not_found)")
    for arguments in ({}, {"query": "a", "limit": 0}, {"query": "a", "memory": "b"}):
        assert tools["search"].function(**arguments).startswith("Refused (invalid)")


def test_a_host_chooses_the_tools(store, memory):
    assert (list(bind(memory, only=["search", "read"])), bind(memory, only=[])) == (["search", "read"], {})
    with pytest.raises(wellkept.Invalid, match="'confirm' is not a tool"):
        bind(memory, only=["confirm"])
    with pytest.raises(wellkept.Invalid, match=r"store\.space"):
        bind(store)


@pytest.mark.parametrize("answer", [True, False, "no", None])
def test_only_a_yes_lets_a_write_through(memory, answer):
    asked = []

    def ask(name, arguments):
        asked.append((name, arguments["text"], threading.current_thread() is threading.main_thread()))
        return answer

    async def ask_later(name, arguments):
        return ask(name, arguments)

    said = [bind(memory, approve=ask)["remember"].function("One.")]
    for text, approve in (("Two.", ask), ("Three.", ask_later)):
        said.append(asyncio.run(bind(memory, approve=approve)["remember"].async_function(text)))
    bind(memory, approve=ask)["list"].function()
    assert asked == [("remember", "One.", True), ("remember", "Two.", False), ("remember", "Three.", True)]
    assert [it.startswith("Declined") for it in said] == [answer is not True] * 3
    assert len(memory.list()) == 3 * (answer is True)


def test_an_async_question_is_not_taken_for_a_yes(memory):
    async def refuse(*_):
        return False

    with pytest.raises(TypeError, match="async_function"):
        bind(memory, approve=refuse)["remember"].function("One.")
    assert memory.list() == []


@pytest.mark.parametrize(("extra", "needed"), [("anthropic", "anthropic.lib.tools"), ("langgraph", "langgraph.store")])
def test_a_missing_extra_gives_the_command(monkeypatch, extra, needed):
    monkeypatch.setitem(sys.modules, needed, None)
    monkeypatch.delitem(sys.modules, f"wellkept.integrations.{extra}", raising=False)
    with pytest.raises(ImportError, match=f'pip install .*"{extra}'):
        importlib.import_module(f"wellkept.integrations.{extra}")


def test_nothing_is_imported_before_it_is_asked_for():
    code = """import sys, wellkept
wellkept.open
assert "wellkept.integrations" not in sys.modules
from wellkept.integrations import aio, tools
assert not {"anthropic", "langgraph", "pydantic"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)
