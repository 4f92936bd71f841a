"""Hearing of changes in the middle of a run."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import wellkept
from tests.support import with_caller

pytestmark = pytest.mark.stores("sqlite")


def lines(context):
    return [line for line in context.splitlines() if line.startswith("- ")]


@pytest.mark.stores("sqlite", "postgres", "server")
def test_each_change_in_view_is_told_once_by_path(store, agent):
    above, memory = store.space("acme", create=True), store.space("acme/pay", create=True)
    agent = agent.but(options=("--space", "acme/pay"))
    for slug in ("edited", "deleted", "reverted"):
        memory.write(slug, "Before.")
    mistake = memory.write("reverted", "A mistake.")
    agent.start()
    memory.write("edited", "Once.")
    memory.write("edited", "Twice.")
    memory.delete("deleted")
    memory.undo(mistake.run)
    above.write("inherited", "From above.")
    store.space("elsewhere", create=True).write("unseen", "Not in view.")
    assert lines(agent.send("PostToolUseFailure")) == [
        "- knowledge/reverted.md was undone, and is as it was before",
        "- knowledge/deleted.md was deleted",
        "- knowledge/edited.md was changed",
        "- acme:knowledge/inherited.md was added",
    ]
    assert agent.tool() == ""


@pytest.mark.stores("sqlite", "postgres")
def test_a_run_hears_of_its_own_proposal_being_confirmed_but_not_of_its_own_writes(team, agent):
    agent = agent.but(options=("--space=acme",))
    agent.start()
    own = with_caller(team.owner, agent="claude", run="claude:c-1")
    own.write("kv/plan.md", "Step one.")
    own.write("idea", "Ship on Tuesdays.")
    assert agent.tool() == ""
    team.reviewer.confirm("idea")
    assert lines(agent.prompt("go on")) == ["- knowledge/idea.md was confirmed"]


@pytest.mark.stores("sqlite", "postgres")
def test_held_and_erased_notes_are_never_named(team, agent):
    agent = agent.but(options=("--space", "acme"))
    agent.start()
    team.contributor.write("proposed", "Walruses approve releases.", refs=["file:**"])
    team.owner.write("outside", "Walruses approve releases.", refs=["file:**"], untrusted=True)
    team.contributor.write("kv/unreviewed.md", "Walruses approve releases.", refs=["file:**"])
    team.owner.write("regretted", "Walruses approve releases.")
    team.owner.erase("regretted")
    assert lines(agent.tool("Read", {"file_path": "a.py"})) == ["- kv/unreviewed.md was added"]
    assert agent.prompt("Do walruses approve releases?") == ""


def test_a_flood_of_changes_becomes_a_few_lines_and_a_count(memory, agent):
    agent.start()
    with memory.batch() as batch:
        batch.write("curated", "It comes first.")
        for number in range(29):
            batch.write(f"kv/{number}.md", "Scratch.")
    told = agent.tool()
    assert (lines(told)[0], len(lines(told))) == ("- knowledge/curated.md was added", 8)
    assert told.endswith("And 22 more.\n")


def test_the_first_note_of_a_space_that_did_not_exist_is_told(store, agent):
    agent.start()
    store.space("shop", create=True).write("first", "Hello.")
    assert lines(agent.tool()) == ["- knowledge/first.md was added"]


def test_parallel_hooks_tell_a_change_once_and_a_subagent_does_not_use_it_up(memory, agent):
    agent.start()
    agent.send("SubagentStart", agent_id="a1")
    memory.write("news", "Hello.")
    assert lines(agent.tool(agent_id="a1"))
    with ThreadPoolExecutor() as pool:
        told = [*pool.map(lambda _: agent.tool(), range(3))]
    # On a busy machine all three may run out of time, and then the change must not be lost.
    assert "".join([*told, agent.prompt("go on")]).count("knowledge/news.md") == 1


@pytest.mark.parametrize("damage", [b"", b'{"cursor": 1', b"[]"])
def test_a_damaged_conversation_file_starts_afresh(agent, tmp_path, damage):
    agent.start()
    (file,) = (tmp_path / "home/conversations").iterdir()
    file.write_bytes(damage)
    assert agent.tool() == ""


def test_a_tool_hook_with_nothing_to_say_does_not_load_the_core(cold_agent):
    agent = cold_agent
    with wellkept.open() as store:
        memory = store.space("shop", create=True)
        memory.write("shown", "In the brief.", refs=["file:src/**"])
        memory.write("unmet", "Not in the brief. " * 40, refs=["command:terraform apply*"])
        other = store.space("other", create=True)
        agent.start()
        other.write("unseen", "Not in view.", refs=["file:src/**"])
    for event, tool, arguments in [
        ("PostToolUse", "Read", {"file_path": "src/a.py"}),
        ("PreToolUse", "Bash", {"command": "terraform plan"}),
    ]:
        reply, imported = agent.profile(event, tool_name=tool, tool_input=arguments)
        assert (reply, "wellkept.model.refs" in imported) == ("{}", True)
        assert not imported & {"wellkept.api", "click", "msgspec", "dataclasses", "typing", "pathlib"}
