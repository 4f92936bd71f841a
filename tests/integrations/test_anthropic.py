"""Anthropic's memory tool, beside the SDK's own version on a file system."""

import asyncio
import json
import re
from random import Random

import pytest
from anthropic import Anthropic
from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool
from anthropic.types.beta import BetaMemoryTool20250818StrReplaceCommand

from tests.clients.model import Model, Reply
from tests.guards.keys import made_up_key
from wellkept.integrations.anthropic import AsyncMemoryTool, MemoryTool

pytestmark = pytest.mark.stores("sqlite")
everywhere = pytest.mark.stores("sqlite", "server")


def command(kind, path, *rest):
    names = {
        "view": ["path", "view_range"],
        "create": ["path", "file_text"],
        "str_replace": ["path", "old_str", "new_str"],
        "insert": ["path", "insert_line", "insert_text"],
        "delete": ["path"],
        "rename": ["old_path", "new_path"],
    }[kind]
    given = dict(zip(names, [path, *rest], strict=False))
    full = {key: f"/memories/{it}".rstrip("/") for key, it in given.items() if "path" in key and it[:1] != "/"}
    return {"command": kind, **given, **full}


def do(tool, *words):
    return tool.call(command(*words))


def answer(tool, words):
    """With a directory's size left out, which on a disk is that of its table of names."""
    try:
        return True, re.sub(r"(?m)(?:(?<=items:\n)\S+(?=\t)|^\S+(?=\t.*/$))", "", do(tool, *words))
    except ToolError as error:
        return False, str(error)


def agree(ours, theirs, words):
    (worked, said), (should, expected) = answer(ours, words), answer(theirs, words)
    assert worked == should, (words, said, expected)
    if not expected.startswith("memory: "):  # Those are its file layer's own words.
        assert said == expected, words
    return worked


WORKS = [
    ("view", ""),
    ("create", "plan.md", "one\ntwo\nthree\ntwo\nfive\nsix\n"),
    ("create", "ops/deep/er/run.txt", "\ufeffcrlf\r\nlines\r\n"),
    ("create", "ops/Größe 面包.xml", "é" * 800),
    ("create", "kv/state.md", "aaa"),
    ("view", ""),
    ("view", "/memories/ops/"),
    ("view", "ops/../plan.md"),
    *[("view", "plan.md", span) for span in ([2, 3], [3, -1], [0, 99], [4, 2], [1, -3], [2])],
    ("str_replace", "plan.md", "five", "5\n5½"),
    ("str_replace", "plan.md", "one\n", ""),
    ("str_replace", "kv/state.md", "aa", "b"),
    ("insert", "plan.md", 0, "zero\n\n"),
    ("insert", "plan.md", 7, "end"),
    ("insert", "ops/deep/er/run.txt", 1, "between"),
    ("view", "ops/deep/er/run.txt"),
    ("create", "gone.md", "short-lived"),
    ("delete", "gone.md"),
    ("rename", "kv/state.md", "kv/moved.md"),
    ("rename", "kv", "old/kv"),
    ("rename", "old/kv/moved.md", "gone.md"),
    ("view", "gone.md"),
    ("delete", "old/../gone.md"),
    ("create", "old/kv/again.md", "back"),
    ("view", ""),
    ("delete", "old"),
    ("view", ""),
]
FAILS = [
    *[("view", path) for path in ("none.md", "plan.md/x", "..", "../x", "/etc/notes", "old")],
    *[("create", path, "x") for path in ("plan.md", "ops", "", "plan.md/x.md", "../x.md", "/x.md")],
    *[("str_replace", "plan.md", old, "x") for old in ("two", "absent", "")],
    *[("str_replace", path, "a", "b") for path in ("none.md", "ops", "")],
    *[("insert", "plan.md", line, "x") for line in (-1, 9)],
    *[("insert", path, 0, "x") for path in ("none.md", "ops")],
    *[("delete", path) for path in ("", "none.md", "plan.md/x", "../memories")],
    *[("rename", "plan.md", path) for path in ("plan.md", "ops", "", "../out.md", "ops/deep/er/run.txt/x.md")],
    *[("rename", path, "ops/deep/new") for path in ("none.md", "ops", "")],
]


@pytest.mark.parametrize(
    ("new_location", "folder"), [("sqlite", "knowledge"), ("server", "kv/claude")], indirect=["new_location"]
)
def test_each_command_answers_as_the_sdks_own_tool_does(memory, tmp_path, folder):
    ours, theirs = MemoryTool(memory, folder=folder), BetaLocalFilesystemMemoryTool(str(tmp_path / "disk"))
    assert ours.to_dict() == theirs.to_dict()
    for words in WORKS:
        assert agree(ours, theirs, words), words
    for words in FAILS:
        assert not agree(ours, theirs, words), words
    disk = {it.relative_to(theirs.memory_root).as_posix(): it for it in theirs.memory_root.rglob("*") if it.is_file()}
    kept = {it.path: memory.read(it.path).body.encode() for it in memory.list()}
    assert kept == {f"{folder}/{name}": file.read_bytes() for name, file in disk.items()}


def test_generated_commands_answer_as_the_sdks_own_tool_does(memory, tmp_path):
    ours, theirs = MemoryTool(memory, folder="kv/c"), BetaLocalFilesystemMemoryTool(str(tmp_path / "disk"))
    random, worked = Random(8), set()
    for _ in range(250):
        path, other = random.choices(["a", "b.md", "c.txt"], k=2)
        old, new = ("".join(random.choices(["x", "y", "\n", "\r\n"], k=random.randrange(n))) for n in (3, 7))
        line = random.randrange(-1, 5)
        words = random.choice(
            [
                *[("create", path, new), ("str_replace", path, old, new), ("insert", path, line, new)] * 2,
                *[("view", path), ("view", path, [line, random.randrange(-1, 5)]), ("view", "")],
                *[("delete", path), ("rename", path, other)],
            ]
        )
        worked.add((words[0], agree(ours, theirs, words)))
    assert len(worked) == 12


@everywhere
def test_a_write_that_waits_says_so_although_an_owner_made_the_tool(team):
    team.owner.write("rota.md", "Dana is on call.\n")
    tool = MemoryTool(team.owner)
    assert "waits for a person's review" in do(tool, "create", "tea.md", "Tea is at four.\n")
    assert "waits for a person's review" in do(tool, "str_replace", "rota.md", "Dana", "Lee")
    assert [it.path for it in team.reader.list()] == ["knowledge/rota.md"]

    later = MemoryTool(team.owner)
    assert "/memories/tea.md\t(your change waits for review)" in do(later, "view", "")
    assert "waits for review):\n     1\tLee" in do(later, "view", "rota.md")
    assert "waits" in do(later, "insert", "rota.md", 1, "Ines is next.")
    for other in (MemoryTool(team.owner, agent="other"), MemoryTool(team.colleague)):
        assert "tea" not in do(other, "view", "")
    assert do(later, "delete", "tea.md") == "Successfully deleted /memories/tea.md"
    (proposal,) = team.owner.pending()
    team.owner.confirm(proposal.path)
    assert (proposal.author, team.reader.read("rota").body) == ("claude", "Lee is on call.\nInes is next.\n")

    for words in (("rename", "rota.md", "shifts.md"), ("delete", "rota.md")):
        assert "not yet in effect" in do(later, *words)
        assert "Ines" in do(later, "view", "rota.md")


def test_guards_quarantine_and_undo_apply(memory):
    tool, key = MemoryTool(memory), made_up_key()
    with pytest.raises(ToolError, match="credential") as refused:
        do(tool, "create", "key.md", f"Use {key}")
    assert key not in str(refused.value)
    with memory.run(untrusted=True) as run:
        assert "quarantine" in do(MemoryTool(run), "create", "web.md", "A page said so.")
    assert do(tool, "create", "a", "First.").endswith("/memories/a.md")
    do(tool, "create", "b.md", "Second.")
    assert "First." in do(tool, "view", "A")
    memory.undo(memory.read("a").run)
    assert memory.list() == []


def test_it_keeps_to_its_space_and_folder(store, memory):
    memory.write("above", "From the parent.")
    below = store.space("shop/till", create=True)
    below.write("beside", "Another folder.")
    tool = MemoryTool(below, folder="claude")
    do(tool, "create", "own.md", "Mine.")
    assert "above" not in do(MemoryTool(below), "view", "")
    assert tool.clear_all_memory() == "All memory cleared"
    assert {it.path for it in below.list()} == {"knowledge/above.md", "knowledge/beside.md"}


@pytest.mark.parametrize(
    "given", [{}, None, {"command": "zap"}, {"command": "create", "path": "/memories/a"}, command("view", "shop:a")]
)
def test_a_malformed_command_is_a_tool_error(memory, given):
    with pytest.raises(ToolError, match=r"malformed|invalid"):
        MemoryTool(memory).call(given)


def test_a_replacement_without_new_text_deletes_the_old(memory):
    tool = MemoryTool(memory)
    do(tool, "create", "a.md", "one two three four five")
    do(tool, "str_replace", "a.md", "one ")
    do(tool, "str_replace", "a.md", "two ", None)
    asyncio.run(do(AsyncMemoryTool(memory), "str_replace", "a.md", "three "))
    tool.execute(BetaMemoryTool20250818StrReplaceCommand.construct(**command("str_replace", "a.md", "four ")))
    assert memory.read("a").body == "five"


def test_the_async_tool_does_the_same(memory):
    async def work(tool):
        await do(tool, "create", "a.md", "Kept.")
        with pytest.raises(ToolError, match="already exists"):
            await do(tool, "create", "a.md", "Again.")

    tool = AsyncMemoryTool(memory, agent="scribe", cache_control={"type": "ephemeral"})
    asyncio.run(work(tool))
    assert (memory.read("a").author, tool.to_dict()["cache_control"]) == ("scribe", {"type": "ephemeral"})


def test_the_sdks_runner_drives_it(memory):
    with Model() as model, Anthropic(base_url=model.url, api_key="unused") as client:
        # The runner names its tools only in a thread's first request, so the later ones are no side errands.
        model.reply_to = lambda body, errand: Model.reply_to(model, body, errand=False)
        model.script = [Reply("memory", command("create", "tea.md", "Tea is at four."))] * 2
        messages = [{"role": "user", "content": "Note it."}]
        client.beta.messages.tool_runner(
            model="scripted", max_tokens=99, messages=messages, tools=[MemoryTool(memory)], stream=True
        ).until_done()
    results = [json.loads(it)["messages"][-1]["content"][0] for it in model.requests[1:]]
    assert [bool(it.get("is_error")) for it in results] == [False, True]
    assert memory.read("tea").body == "Tea is at four."


def test_a_clash_is_told_on_writing_and_viewing_and_in_a_listing(memory):
    tool = MemoryTool(memory)
    do(tool, "create", "old.md", "Deploys happen on Tuesdays.")
    assert "Tuesdays" in do(tool, "create", "new.md", "Deploys happen on Thursdays.")
    assert re.search(r"a newer note disagrees, from \d{4}-.*Thursdays", do(tool, "view", "old.md"))
    assert re.findall(r"(\w+)\.md\t\(a newer", do(tool, "view", "")) == ["old"]
