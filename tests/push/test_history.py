"""What arrives with a push, and what can be done with it afterwards."""

import pytest

from tests.receivers import Receiver
from tests.server.calling import stored
from wellkept import NotFound
from wellkept.api.remote_backend import RemoteBackend
from wellkept.memory.webhooks.outbox import Outbox
from wellkept.model.times import now
from wellkept.system.settings import webhook_networks


def story(memory, path):
    return [
        (it.id, it.revision, it.path, it.state, it.change, it.run, it.created_at, it.diff, it.replaces, it.replaced_by)
        for it in memory.history(path)
    ]


def texts(memory, **options):
    return {it.path: memory.read(it.id, **options).body for it in memory.list(**options)}


def test_notes_arrive_with_their_ids_revisions_times_and_runs(mine, theirs, push, server):
    with mine.run(agent="claude", label="deploys", namespace="task-1") as run:
        run.write("deploy", "Deploys happen on Tuesdays.", refs=["file:ci.yml"], metadata={"ticket": 17}, pinned=True)
        run.write("kv/state", "half done", expires="2999-01-01")
        run.write("port", "The API listens on 81.")
    mine.edit("deploy", "Tuesdays", "Fridays")
    mine.move("deploy", "ops/deploy")
    mine.write("deploy", "See the ops folder.")
    mine.write("new-port", "Use the gateway.", replaces="port")
    mine.attach("files/logo.bin", bytes(range(256)))
    mine.log("t", [{"speaker": "ann", "text": text, "time": "2026-01-02"} for text in ("One.", "Two.")])

    report = push()

    assert report["statuses"] == dict.fromkeys(report["statuses"], "live") | {"port": "deleted"}
    for path in [*(it.path for it in mine.list()), "port"]:
        assert story(theirs, path) == story(mine, path)
    for here, there in ((mine.read(it.path), theirs.read(it.path)) for it in mine.list()):
        differing = {name for name, value in vars(here).items() if getattr(there, name) != value}
        assert differing - {"author"} == {"space", "brought_by"}
    assert [it.path for it in theirs.list(prefix="knowledge")] == [it.path for it in mine.list(prefix="knowledge")]
    here, there = (
        [(it.run, it.label, it.started_at, it.ended_at) for it in each.activity()] for each in (mine, theirs)
    )
    assert there == here
    assert theirs.search("fridays")[0].path == "knowledge/ops/deploy.md"
    assert not theirs.search("tuesdays")
    assert server.local.verify().items == ()


def test_the_past_can_be_read_among_the_servers_own_notes(mine, theirs, push):
    moments = [now()]
    for change in (
        lambda: mine.write("a", "A one."),
        lambda: theirs.write("own", "Own one."),
        lambda: mine.write("b", "B one."),
        lambda: mine.write("a", "A two."),
        lambda: theirs.write("own", "Own two."),
        lambda: mine.delete("b"),
        lambda: mine.move("a", "c"),
    ):
        change()
        moments.append(now())
    expected = [texts(mine, as_of=it.isoformat()) | texts(theirs, as_of=it.isoformat()) for it in moments]
    push()
    theirs.write("c", "Changed there.")

    assert [texts(theirs, as_of=it.isoformat()) for it in moments] == expected
    assert theirs.read("a", as_of=moments[3].isoformat()).body == "A one."
    assert "A one." in theirs.brief(as_of=moments[3].isoformat()).text


@pytest.mark.parametrize("who", ["dana", "rita"])
def test_the_pusher_or_a_reviewer_can_undo_a_pushed_run(mine, push, member, who):
    mine.write("kept", "Before.")
    with mine.run(agent="claude") as run:
        run.write("kept", "After.")
        run.write("added", "New.")
    push()
    member(who).undo(run.id)
    assert texts(member(who)) == {"knowledge/kept.md": "Before."}


def test_one_undo_takes_back_one_push(mine, theirs, push, member):
    mine.write("a", "One.")
    push()
    mine.write("a", "Two.")
    mine.write("b", "New.")
    with mine.run(untrusted=True) as run:
        run.write("c", "From outside.")
    second = push()["run"]

    assert theirs.activity(second)[0].total == 3
    member("dana").undo(second)
    assert texts(theirs) == {"knowledge/a.md": "One."}
    assert theirs.quarantine() == []


def test_it_is_marked_as_brought_and_only_a_launched_agent_keeps_its_name(laptop, mine, theirs, push):
    mine.configure({"review": True})
    mine.add_member("rita", "reviewer")
    theirs.add_member("bot", "contributor", agent=True)
    for agent in ("claude", "bot", "eve"):
        with mine.run(agent=agent) as run:
            run.write(agent, f"Written by {agent}.")
    rita = laptop.acting_as("rita").space("shop")
    confirmation = rita.confirm(["claude", "bot", "eve"])[0].run
    rita.write("rita", "Written by rita.")
    with rita.run(agent="codex") as run:
        run.write("kv/codex", "Launched by rita.")
    push()

    found = {it.path: theirs.history(it.path)[0] for it in theirs.list()}
    assert {path: (it.author, it.claimed_author, it.claimed_reviewer) for path, it in found.items()} == {
        "knowledge/claude.md": ("claude", None, "rita"),
        "knowledge/bot.md": ("dana", "bot", "rita"),
        "knowledge/eve.md": ("dana", "eve", "rita"),
        "knowledge/rita.md": ("dana", "rita", None),
        "kv/codex": ("dana", "codex", None),
    }
    assert {(it.brought_by, it.reviewer) for it in found.values()} == {("dana", None)}
    assert {(it.launcher, it.brought_by) for it in theirs.activity()} == {("dana", "dana")}
    assert theirs.activity(confirmation)[0].claimed_author == "rita"
    events = [it for it in theirs.audit() if it.note]
    assert {(it.principal, it.detail.partition(",")[0]) for it in events} == {("dana", "brought by dana")}
    assert [it.note for it in theirs.audit(run=run.id)] == [found["kv/codex"].id]


def test_the_feed_has_every_revision_and_a_webhook_one_message(mine, theirs, push, member, server, monkeypatch):
    monkeypatch.setenv("WELLKEPT_WEBHOOK_NETWORKS", "127.0.0.1")
    written = [mine.write(f"note-{number % 3}", f"Text {number}.") for number in range(6)]
    cursor, backend = member("ray").changes().cursor, server.local._client.backend
    with Receiver() as receiver:
        theirs.add_webhook(receiver.url, events=["note.changed"])
        push()
        outbox = Outbox(backend.database, backend.vault, server.url, webhook_networks())
        for endpoint in outbox.gather():
            outbox.send(endpoint)

    assert {(it.note, it.revision) for it in member("ray").changes(cursor).items} == {
        (it.id, it.revision) for it in written
    }
    assert len(theirs.webhooks()[0].deliveries) == 1


def test_a_note_with_many_appends_is_sent_and_stored_about_once(mine, theirs, push, server, monkeypatch):
    mine.write("kv/log", "x" * 20_000)
    for number in range(150):
        mine.append("kv/log", f"Line {number}.\n")
    sent, send = [], RemoteBackend._send
    monkeypatch.setattr(RemoteBackend, "_send", lambda *a, **k: sent.append(len(a[3])) or send(*a, **k))

    assert push()["statuses"] == {"kv/log": "live"}
    assert story(theirs, "kv/log") == story(mine, "kv/log")
    with server.local._client.backend.database.transaction() as db:
        assert db.number("SELECT sum(length(body)) FROM revisions") < 30_000
    assert sum(sent) < 150 * 20_000 / 10
    assert server.local.verify().items == ()


def test_an_agents_and_a_users_own_spaces_go_along(mine, theirs, push, member):
    with mine.run(agent="claude") as run:
        run.remember("Run the linter first.", to="agent")
    mine.user("auth0|Ann").remember("Prefers German.")

    assert {it["space"][:11] for it in push()["items"]} == {"acme/shop/@", "acme/shop/~"}
    assert member("rita", "acme/shop/@claude").search("linter")
    assert [it.id for it in theirs.users()] == ["auth0|Ann"]
    assert theirs.user("auth0|Ann").search("german")
    assert theirs.list() == []
    assert set(push()["statuses"].values()) == {"unchanged"}


def test_a_forgotten_user_does_not_come_back(mine, theirs, push, server):
    with mine.user("annabel").run(label="ticket of annabel") as run:
        run.write("language", "Prefers German.")
    push()
    theirs.forget_user("annabel")
    mine.user("annabel").write("language", "Prefers French.")

    assert push()["statuses"] == {"language": "skipped"}
    assert "annabel" not in stored(server)


def test_personal_notes_go_to_the_pushers_own_space_under_their_name_there(laptop, push, member, server):
    laptop.space("@me").configure({"max_size": "2KB"})
    laptop.space("@me").write("long", "I like short answers. " * 40)

    assert push(name="@me", to=None)["items"][0]["space"] == "@dana"
    assert member("dana", "@me").read("long").author == "dana"
    with pytest.raises(NotFound):
        member("eve", "@me").read("long")
