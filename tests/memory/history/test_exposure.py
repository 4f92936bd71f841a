from datetime import timedelta
from pathlib import Path

import pytest

import wellkept
from tests.support import Quick
from wellkept.memory.history import exposure
from wellkept.memory.retrieval import context
from wellkept.model.times import now

pytestmark = pytest.mark.stores("sqlite", "postgres", "server")


def test_exposure_names_the_runs_that_were_served_each_revision_and_what_they_wrote_next(memory):
    memory.write("port", "The admin port is 81.")
    memory.search("admin port")
    with memory.run(agent="first") as first:
        first.write("kv/before", "x")
        first.search("admin port")
        first.write("kv/after", "x")
    memory.write("port", "The admin port is 82.")
    with memory.run(agent="second") as second:
        second.brief()
    with memory.run(agent="third") as third:
        third.search("giraffes")

    seen = [(it.run, it.principal, it.revision, [then.path for then in it.wrote]) for it in memory.exposure("port")]
    assert seen == [(second.id, "second", 2, []), (first.id, "first", 1, ["kv/after"])]


def test_undo_previews_who_saw_the_work_and_tells_them_first(memory):
    with memory.run(agent="writer") as writer:
        for number in range(context.MAX_NOTICES + 4):
            writer.write(f"note-{number}", f"Fact number {number}.")
        writer.read("note-3")
    with memory.run(agent="reader") as reader:
        reader.read("note-11")
        cursor = reader._client.call(context.news, None).cursor
        preview = memory.undo(writer.id, dry_run=True)
        assert [(it.run, it.path) for it in preview.exposure] == [(reader.id, "knowledge/note-11.md")]
        memory.undo(writer.id)
        notice = reader._client.call(context.news, cursor).notices[0]
    assert (notice.address, notice.happened) == ("knowledge/note-11.md", "undone, and is gone")


def test_exposure_shows_no_write_that_the_asker_may_not_see(team):
    team.owner.write("port", "The admin port is 81.")
    with team.contributor.run(agent="helper") as run:
        run.read("port")
        run.remember("A proposal.")
        run.remember("A preference.", to="person")
    assert [it.wrote for it in team.reader.exposure("port")] == [()]
    assert [then.path for it in team.reviewer.exposure("port") for then in it.wrote] == ["knowledge/a-proposal.md"]


@pytest.mark.stores("sqlite")
def test_a_command_records_what_it_served_before_it_ends_and_old_records_go(memory, monkeypatch):
    cli = Quick()
    memory.write("port", "The admin port is 81.")
    assert memory.health().unserved == ()
    monkeypatch.setattr("wellkept.memory.upkeep.staleness.now", lambda: now() + timedelta(15))
    assert [it.path for it in memory.health().unserved] == ["knowledge/port.md"]
    cli.text("search", "admin port", "--run", "monday", "--space", "shop")
    assert "was served knowledge/port.md@1" in cli.text("exposure", "port", "--space", "shop")
    assert memory.health().unserved == ()

    with monkeypatch.context() as later:
        later.setattr("wellkept.memory.history.recorder.now", lambda: now() + exposure.KEPT_FOR + timedelta(1))
        cli.text("show", "port", "--run", "spring", "--space", "shop")
    assert [it.label for it in memory.exposure("port")] == ["spring"]


def test_list_show_and_brief_answer_as_they_did_at_each_past_moment(memory):
    steps = [
        lambda: memory.write("port", "The admin port is 81. " * 5),
        lambda: memory.write("ops/host", "The host is ash.", pinned=True),
        lambda: memory.remember("Lint before pushing."),
        lambda: memory.append("port", "It was 80."),
        lambda: memory.remember("Lint before pushing."),
        lambda: memory.move("ops/host", "host"),
        lambda: memory.delete("port"),
        lambda: memory.restore("port", revision=1),
    ]
    seen = []
    for step in steps:
        step()
        entries = memory.list()
        seen.append((now().isoformat(), entries, [memory.read(it.path).body for it in entries], memory.brief().text))
    for moment, entries, bodies, brief in seen:
        assert memory.list(as_of=moment) == entries
        assert [memory.read(it.path, as_of=moment).body for it in entries] == bodies
        assert memory.brief(as_of=moment).text == brief
    first = memory.list(as_of=seen[3][0], limit=2)
    assert [*first, *memory.list(as_of=seen[3][0], cursor=first.next_cursor)] == seen[3][1]
    assert [it.path for it in memory.list("ops", as_of=seen[3][0])] == ["knowledge/ops/host.md"]
    assert memory.list(as_of="2020-01-01") == []


def test_the_past_has_todays_permissions_and_no_erased_or_held_text(store, team):
    team.owner.write("address", "It is walnut-5521.")
    team.owner.write("rule", "An old rule.")
    team.contributor.write("idea", "Only proposed.")
    then = now().isoformat()
    team.owner.erase("address")
    team.owner.write("rule", "A new rule.")
    team.owner.confirm("idea")
    assert [it.path for it in team.reader.list(as_of=then)] == ["knowledge/rule.md"]
    assert "walnut" not in team.reader.brief(as_of=then).text
    with pytest.raises(wellkept.NotFound):
        team.reader.read("address", as_of=then)

    team.owner.remove_member("reader")
    with pytest.raises(wellkept.Forbidden):
        team.reader.list(as_of=then)


@pytest.mark.stores("sqlite")
def test_inheriting_a_space_does_not_open_its_past(store, team):
    team.owner.write("rule", "An old rule.")
    then = now().isoformat()
    team.owner.write("rule", "A new rule.")
    store.space("acme/app", create=True).add_member("guest", "reader")
    assert store.acting_as("guest").space("acme/app").list(as_of=then) == []


@pytest.mark.stores("sqlite", "postgres")
def test_what_is_read_while_another_writer_holds_the_lock_is_recorded_later(store, memory, cli, tmp_path):
    memory.write("port", "The admin port is 81.")
    with store._client.backend.database.transaction(write=True):
        assert cli.run("show", "port", "--run", "monday", "--space", "shop").stderr == ""
    (spooled,) = tmp_path.glob("*/exposure/**/*.json")
    assert "port" not in spooled.read_text()
    assert [it.label for it in memory.exposure("port")] == ["monday"]
    assert not spooled.exists()


@pytest.mark.stores("sqlite")
def test_a_read_that_can_be_recorded_nowhere_says_so(store, memory, cli, location):
    memory.write("port", "The admin port is 81.")
    Path(location, "exposure").touch()
    with store._client.backend.database.transaction(write=True):
        done = cli.run("show", "port", "--run", "monday", "--space", "shop")
    assert ("is 81" in done.stdout, "`exposure` will not list" in done.stderr) == (True, True)


def test_what_a_run_reads_of_the_past_is_recorded(memory):
    memory.write("port", "The admin port is 81.")
    then = now()
    memory.write("port", "The admin port is 82.")
    with memory.run(agent="reader") as reader:
        reader.read("port", as_of=then)
    with memory.run(agent="briefed") as briefed:
        briefed.brief(as_of=then)
    assert {(it.run, it.revision) for it in memory.exposure("port")} == {(reader.id, 1), (briefed.id, 1)}


def test_the_past_has_a_note_whose_first_revision_went_live_after_its_second(memory):
    first = memory.write("oven", "The oven is gas.", untrusted=True)
    memory.write("oven", "The oven is electric.")
    then = now().isoformat()
    memory.delete("oven")
    assert memory.promote(first.path).revision == first.revision
    assert [it.revision for it in memory.list(as_of=then)] == [2]
