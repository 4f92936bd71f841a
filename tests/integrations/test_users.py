"""Each adapter, given the memory of one of an application's users."""

import asyncio
import re

import pytest
from anthropic.lib.tools import ToolError

import wellkept
from wellkept.integrations import aio, tools
from wellkept.integrations.anthropic import MemoryTool
from wellkept.integrations.langgraph import WellkeptStore

pytestmark = pytest.mark.stores("sqlite")


@pytest.fixture(params=["id", "token"])
def users(request, server, memory, store):
    """Two users who have written nothing yet. The application and its launcher have notes that are not theirs."""
    memory.write("refunds", "Refunds take five days.")
    WellkeptStore(memory).put(("food",), "best", {"is": "the application's"})
    store.space("@me").remember("The owner likes quince.")
    if request.param == "id":
        yield memory.user("ann"), memory.user("bob")
    else:
        ann, bob = (wellkept.open(server.url, token=memory.user_token(id).token) for id in ("ann", "bob"))
        with ann, bob:
            yield ann.space("shop"), bob.space("shop")
    assert (len(memory.list(within="shop")), len(store.space("@me").list())) == (2, 1)


def test_the_tools_keep_everything_with_the_user(users):
    ann, bob = (tools.bind(it) for it in users)
    assert "five days" in ann["search"].function("refunds")
    facts = {"project": "Owns a cat.", "person": "Prefers German.", "agent": "Is patient.", "conversation": "Is late."}
    said = [ann["remember"].function(text, to=to) for to, text in facts.items()]
    said += [
        ann["forget"].function("owns-a-cat"),
        ann["read"].function("owns-a-cat"),
        ann["forget"].function("refunds"),
    ]
    assert [it.startswith("Refused") for it in said] == [False] * 5 + [True] * 2
    assert not re.search("wellkept |--space|/~", "".join(said))
    assert [it["list"].function().count("\n") for it in (ann, bob)] == [4, 1]


def test_anthropics_tool_has_the_users_files_alone(users):
    ann, bob = (MemoryTool(it) for it in users)
    assert "refunds" not in ann.call({"command": "view", "path": "/memories"})
    ann.call({"command": "create", "path": "/memories/refunds.md", "file_text": "Wants one.\n"})
    ann.call({"command": "str_replace", "path": "/memories/refunds.md", "old_str": "one", "new_str": "two"})
    ann.call({"command": "rename", "old_path": "/memories/refunds.md", "new_path": "/memories/wish.md"})
    bob.clear_all_memory()
    with pytest.raises(ToolError, match="does not exist"):
        bob.call({"command": "view", "path": "/memories/wish.md"})
    assert "Wants two." in ann.call({"command": "view", "path": "/memories/wish.md"})


def test_a_langgraph_store_has_the_users_items_alone(users):
    ann, bob = (WellkeptStore(it) for it in users)
    assert (ann.get(("food",), "best"), ann.search(("food",), query="best"), ann.list_namespaces()) == (None, [], [])
    ann.put(("food",), "best", {"is": "pizza"})
    bob.delete(("food",), "best")
    assert [it.value for it in ann.search(("food",), query="pizza")] == [{"is": "pizza"}]
    assert (bob.search(("food",)), ann.list_namespaces()) == ([], [("food",)])


def test_a_user_is_awaited_and_their_run_is_theirs(memory):
    async def converse():
        user = await aio.AsyncMemory(memory).user("ann")
        async with user.run(agent="bot") as run:
            await tools.bind(run)["remember"].async_function("Prefers German.", to="person")
            await run.log("ticket", [{"role": "user", "content": "Hello."}])
        return run.id, (await user.context("Which language?")).text

    run, known = asyncio.run(converse())
    assert "German" in known
    assert ([(it.notes, it.messages) for it in memory.users()], memory.list()) == ([(1, 1)], [])
    memory.user("ann").undo(run)
    assert memory.user("ann").list() == []
