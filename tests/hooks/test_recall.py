"""Notes that come with a prompt, or with a file."""

import pytest

import wellkept
from wellkept.hooks import touched
from wellkept.store import change_check

PADDING = "\n\n" + "More detail follows. " * 30
"""Makes a note too long for the brief to show whole."""
FACTS = {
    "staging": "The staging database listens on port 5433.",
    "refunds": "Refunds above 500 euros need approval from finance.",
    "tests": "Run the tests with pytest before you commit a change.",
}
QUESTION = "Which port does the staging database listen on?"


@pytest.mark.stores("sqlite", "server")
def test_a_prompt_brings_a_matching_note_once_unless_the_brief_showed_it_whole(memory, agent):
    memory.write("staging", FACTS["staging"] + "\nEnd of notes." + PADDING)
    memory.write("refunds", FACTS["refunds"])
    agent.start()
    told = agent.prompt(QUESTION)
    assert f"> {FACTS['staging']}\n> End of notes." in told
    assert agent.prompt(QUESTION) == ""
    assert FACTS["refunds"] in memory.recall(FACTS["refunds"]).text
    assert agent.prompt(FACTS["refunds"]) == ""


@pytest.mark.stores("sqlite", "server")
def test_a_note_comes_again_once_it_has_changed_or_left_the_agents_context(memory, agent):
    memory.write("staging", FACTS["staging"] + PADDING)
    agent.start()
    assert "port 5433" in agent.prompt(QUESTION)
    memory.edit("staging", old="5433", new="6544")
    assert "port 6544" in agent.prompt(QUESTION)
    agent.start(source="resume")
    assert agent.prompt(QUESTION) == ""
    agent.start(source="compact")
    assert "port 6544" in agent.prompt(QUESTION)


@pytest.mark.stores("sqlite", "server")
def test_a_prompt_brings_exactly_what_recall_does(memory, agent):
    for slug, fact in FACTS.items():
        memory.write(slug, fact + PADDING)
    agent.start()
    assert FACTS["staging"] in (expected := memory.recall(QUESTION).text)
    assert agent.prompt(QUESTION) == expected


def test_touching_a_file_brings_the_notes_that_cover_it_once(memory, agent):
    memory.write("tax", "Tax is kept in cents." + PADDING, refs=["file:src/billing/**"])
    memory.write("stale", "Expired." + PADDING, refs=["file:src/**"], expires="2020-01-01")
    (agent.cwd / "src").mkdir()
    agent = agent.but(cwd=agent.cwd / "src")
    agent.start()
    assert agent.tool("Edit", {"file_path": "shipping/rates.py"}) == ""
    told = agent.tool("Edit", {"file_path": str(agent.cwd / "billing/tax.py")})
    assert "> Tax is kept in cents." in told
    assert "stale" not in told
    assert agent.tool("Read", {"file_path": "billing/invoice.py"}) == ""


@pytest.mark.parametrize(
    "ref", ["src", "./src/", "*.py", "src/t?x.py", "src/[st]ax.py", "src/tax.py#L3-L9", "**/tax.py"]
)
def test_every_form_of_ref_wakes_a_quiet_hook(tmp_path, ref):
    with wellkept.open() as store:
        id = store.space("shop", create=True).write("tax", "In cents.", refs=[f"file:{ref}"]).id
        cursor = store.space("shop").audit()[0].seq
    file = str(tmp_path / "home/wellkept.db")
    assert change_check.quiet_until(file, cursor, ["shop"], ["src/tax.py"], [], "", []) is None
    assert change_check.quiet_until(file, cursor, ["shop"], ["src/tax.py"], [id], "", []) == cursor
    assert change_check.quiet_until(file, cursor, ["shop"], ["docs/tax.md"], [], "", []) == cursor


PATCH = "*** Begin Patch\n*** Update File: src/a.py\n*** Move to: src/new name.py\n@@\n-x\n+README.md\n*** End Patch"


@pytest.mark.parametrize(
    ("tool", "arguments", "files"),
    [
        ("NotebookEdit", {"notebook_path": "src/n.ipynb"}, ["src/n.ipynb"]),
        ("read", {"path": "./src/../src/a.py"}, ["src/a.py"]),
        ("read_many_files", {"include": ["src/a.py", "**/*.md"]}, ["src/a.py"]),
        ("apply_patch", {"command": PATCH}, ["src/a.py", "src/new name.py"]),
        ("apply_patch", PATCH, ["src/a.py", "src/new name.py"]),
        ("Bash", {"command": "cd src && sed -n 1,9p a.py|grep x>'b c.py'"}, ["src/a.py", "src/b c.py"]),
        ("Bash", {"command": "pytest src/a.py::test_it missing.py src"}, ["src/a.py"]),
        ("shell", {"command": ["bash", "-lc", "cat a.py"], "workdir": "src"}, ["src/a.py"]),
        ("run_shell_command", {"command": "cat a.py", "dir_path": "src"}, ["src/a.py"]),
        ("Read", {"file_path": "../outside.py"}, []),
        ("mcp__wellkept__read", {"path": "src/a.py"}, []),
        ("Read", {"file_path": 7, "path": "a\0b", "command": "cat \0 \ud800"}, []),
    ],
)
def test_touched_files_are_read_from_each_clients_tool_input(cold_agent, tool, arguments, files):
    agent = cold_agent
    (agent.cwd / "src").mkdir()
    for name in ("src/a.py", "src/b c.py", "README.md"):
        (agent.cwd / name).touch()
    assert touched.files(tool, arguments, str(agent.cwd)) == files
