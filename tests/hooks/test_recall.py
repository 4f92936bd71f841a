"""Notes that come with a prompt, or with a file."""

import pytest

import wellkept
from wellkept.hooks import touched
from wellkept.memory.retrieval import context, recall
from wellkept.store import change_check

PADDING = "\n\n" + "More detail follows. " * 30
"""Makes a note too long for the brief to show whole."""
FACTS = {
    "staging": "The staging database listens on port 5433.",
    "refunds": "Refunds above 500 euros need approval from finance.",
    "tests": "Run the tests with pytest before you commit a change.",
}


def brought(memory, prompt):
    return [memory.read(id).path for id in memory._client.call(recall.for_prompt, prompt).notes]


@pytest.mark.stores("sqlite", "server")
def test_a_prompt_brings_a_matching_note_once_unless_the_brief_showed_it_whole(memory, agent):
    memory.write("staging", FACTS["staging"] + "\nEnd of notes." + PADDING)
    memory.write("refunds", FACTS["refunds"])
    agent.start()
    told = agent.prompt("Which port does the staging database listen on? Who approves refunds in euros?")
    assert f"> {FACTS['staging']}\n> End of notes." in told
    assert "refunds" not in told
    assert agent.prompt("Which port does the staging database listen on?") == ""


@pytest.mark.parametrize("others", [0, 300])
def test_only_a_clear_match_comes_in_a_space_of_any_size(memory, others):
    with memory.batch() as batch:
        for slug, fact in FACTS.items():
            batch.write(slug, fact)
        for number in range(others):
            batch.write(f"service-{number}", f"Service s{number} keeps its database in region r{number % 7}.")
    pasted = "".join(f"at frame{number} in module{number}.js\n" for number in range(2000))
    assert brought(memory, "what port is the staging database on") == ["knowledge/staging.md"]
    assert brought(memory, f"It broke.\n{pasted}Do refunds need approval?") == ["knowledge/refunds.md"]
    for prompt in ["", "yes", "run the tests", "fix this and commit", "port the parser to Rust", pasted, "\0 ' %"]:
        assert brought(memory, prompt) == []


def test_a_long_note_is_found_by_its_subject_and_excerpted(memory):
    memory.write("kafka", "Consumers lag after a rebalance.\n\n" * 300, title="Kafka retention")
    found = memory._client.call(recall.for_prompt, "what is our Kafka retention?")
    assert "> Consumers lag" in found.text
    assert len(found.text) < 600


def test_what_a_prompt_brings_is_small(memory):
    for number in range(6):
        memory.write(f"note-{number}", f"Alpha{number} beta{number} gamma{number}. " * 40)
    found = memory._client.call(recall.for_prompt, "\n".join(f"alpha{n} beta{n} gamma{n}?" for n in range(6)))
    assert len(found.notes) == 3
    assert len(found.text.encode()) <= context.RECALL_SIZE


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
    assert change_check.quiet_until(file, cursor, ["shop"], ["src/tax.py"], []) is None
    assert change_check.quiet_until(file, cursor, ["shop"], ["src/tax.py"], [id]) == cursor
    assert change_check.quiet_until(file, cursor, ["shop"], ["docs/tax.md"], []) == cursor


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
def test_touched_files_are_read_from_each_clients_tool_input(agent, tool, arguments, files):
    (agent.cwd / "src").mkdir()
    for name in ("src/a.py", "src/b c.py", "README.md"):
        (agent.cwd / name).touch()
    assert touched.files(tool, arguments, str(agent.cwd)) == files
