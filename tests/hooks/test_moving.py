"""A conversation that is under way while its space moves."""

import pytest


@pytest.mark.stores("sqlite", "server")
def test_hooks_go_on_telling_of_changes_and_of_notes_about_files(agent, memory):
    memory.write("oven", "The oven is hot.")
    assert "The oven is hot" in agent.start()
    memory.move_space("bakery")
    assert agent.tool() == ""

    memory.write("till", "Round to cents.", refs=["file:till.py"])
    said = agent.tool("Read", {"file_path": str(agent.cwd / "till.py")})
    assert "memory has changed" in said
    assert "Round to cents" in said
