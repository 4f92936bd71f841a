"""Folders that are open while their space moves."""

from pathlib import Path

import pytest

from tests.local.folder.test_mirror import git


def test_edits_from_before_and_after_the_move_are_filed(memory, check_out):
    memory.write("oven", "Hot.")
    note = memory.write("flour", "Rye.")
    folder = check_out(memory)
    folder.write("knowledge/oven.md", "Hotter.")
    memory.move_space("acme/bakery")

    assert folder.sync() == {"knowledge/oven.md": "live"}
    (folder / "knowledge/flour.md").rename(folder / "knowledge/grain.md")
    assert folder.sync() == {"knowledge/grain.md": "live"}
    assert memory.read("grain").id == note.id
    assert folder.read("index.md").startswith("# Memory: acme/bakery")


def test_another_spaces_files_move_to_its_new_folder_and_the_old_one_is_still_filed(memory, check_out):
    memory.add_member("bot", "contributor", agent=True)
    memory.write("soul/tone.md", "Be brief.", agent="bot")
    folder = check_out(memory, agent="bot")
    memory.move_space("bakery")
    assert folder.sync() == {}
    assert not (folder / "spaces/shop+@bot/soul/tone.md").exists()

    folder.write("spaces/shop+@bot/kv/step.md", "2")
    assert folder.sync() == {"kv/step.md": "live"}
    assert [folder.read(f"spaces/bakery+@bot/{it}") for it in ("soul/tone.md", "kv/step.md")] == ["Be brief.", "2"]
    assert folder.sync() == {}


def test_a_users_folder_stays_theirs(memory, check_out):
    ann = memory.user("ann")
    ann.write("plan", "Pro.")
    folder = check_out(ann)
    memory.move_space("bakery")
    folder.write("knowledge/plan.md", "Team.")
    assert folder.sync() == {"knowledge/plan.md": "live"}
    assert ann.read("plan").body == "Team."


@pytest.mark.stores("sqlite")
def test_a_repositorys_folder_follows_and_does_not_put_a_deleted_space_back(quick, store, memory):
    git("init")
    memory.write("oven", "Hot.")
    quick.text("init", "--folder", "--space", "shop")
    memory.move_space("bakery")
    Path(".wellkept/memory/knowledge/flour.md").write_text("Rye.")
    assert {it["space"] for it in quick.json("list")["items"]} == {"bakery"}
    assert store.space("bakery").info().notes == 2

    quick.text("space", "delete", "bakery", "--yes")
    assert quick.json("list")["items"] == []
