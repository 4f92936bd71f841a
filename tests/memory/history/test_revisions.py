import pytest

import wellkept


def test_history_shows_each_change_with_its_diff_newest_first(memory):
    memory.write("oven", "Preheat.\nBake at 200.\n")
    memory.write("oven", "Preheat.\nBake at 220.\n", pinned=True)
    memory.delete("oven")
    deleted, edited, created = memory.history("oven")
    assert [(it.revision, it.change) for it in (deleted, edited, created)] == [
        (3, "delete"),
        (2, "edit"),
        (1, "create"),
    ]
    assert edited.diff == "@@ pinned @@\n-False\n+True\n@@ -1,2 +1,2 @@\n Preheat.\n-Bake at 200.\n+Bake at 220.\n"
    assert memory.history("oven", limit=2) == [deleted, edited]


def test_restore_writes_forward(memory):
    memory.write("oven", "Gas.", refs=["file:gas.py"])
    memory.write("oven", "Wood.", refs=[])
    with pytest.raises(wellkept.Invalid):
        memory.restore("oven")
    memory.delete("oven")
    assert (memory.restore("oven").revision, memory.read("oven").body) == (4, "Wood.")
    assert (memory.restore("oven", revision=1).revision, memory.read("oven").refs) == (5, ("file:gas.py",))
    for number in (0, 3, 99):
        with pytest.raises(wellkept.NotFound):
            memory.restore("oven", revision=number)


def test_activity_groups_changes_by_run_and_a_read_is_no_run(memory):
    alone = memory.write("a", "Text.")
    with memory.run(agent="helper", label="tidy") as run:
        run.write("b", "Text.")
        run.delete("a")
    memory.search("text")
    latest, first = memory.activity()
    assert (latest.run, latest.principal, latest.launcher, latest.label) == (run.id, "helper", "owner", "tidy")
    assert ([it.change for it in latest.changes], first.run) == (["create", "delete"], alone.run)
    assert latest.ended_at >= latest.started_at


def test_the_audit_trail_is_ordered_and_holds_no_text(team):
    written = team.bot.remember("Saffron costs a lot.", refs=["file:saffron.py"])
    team.reviewer.confirm(written.id)
    team.bot.append(written.path, " Saffron!")
    team.reviewer.reject(written.id, reason="Enough saffron.")
    team.owner.configure({"keywords": "saffron"})
    events = team.owner.audit(written.id)
    assert [it.action for it in events] == ["reject", "propose", "confirm", "propose"]
    assert [it.principal for it in events] == ["reviewer", "bot"] * 2
    assert "saffron" not in repr(team.owner.audit()).lower()
