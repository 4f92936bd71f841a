"""A server reads logged messages with its operator's model, and files a user's facts in that user's memory."""

import json
import threading
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path

import pytest

import wellkept
from tests import servers
from tests.guards.keys import made_up_key
from tests.local.capture.parts import SILENCE, Busy, fact
from tests.promises.stored import at
from tests.server import plain
from tests.server.plain import ok
from tests.support import Quick
from wellkept.api.local_backend import open_database
from wellkept.api.wrapper import client_of
from wellkept.memory.upkeep import backlog
from wellkept.memory.upkeep.capture import capture_queue, logged_turns
from wellkept.model.times import now
from wellkept.server import capture
from wellkept.store import backlog as queries

PRO, GERMAN, MOVED = "I'm on the Pro plan.", "Please write to me in German.", "I moved to Enterprise last week."
FACTS = {PRO: "Is on the Pro plan.", GERMAN: "The user prefers to be written to in German.", MOVED: "Has Enterprise."}
sqlite_only = pytest.mark.stores("sqlite")
cli = Quick()


def says(text, role="user", **more):
    return {"role": role, "content": text, **more}


def asked(request):
    return json.loads(json.loads(request)["messages"][-1]["content"])


def answer(request):
    """What a good model would say. The move shares no word with the fact that it replaces."""
    shown = asked(request)
    plans = [it["id"] for it in shown["known"] if it["text"] in (FACTS[PRO], FACTS[MOVED])]
    said = " ".join(it["person"] for it in shown["turns"])
    found = (quote for quote in FACTS if quote in said)
    return [fact(FACTS[it], it, replaces=plans[0] if plans and it != GERMAN else None) for it in found]


def known(memory):
    return sorted(memory.read(it.id).body for it in memory.list("knowledge") if not it.inherited)


def queue(memory):
    return client_of(memory).call(capture_queue)


@pytest.fixture
def model(endpoint, location, monkeypatch):
    """The operator's model, set in the environment and known to the store."""
    endpoint.otherwise = answer
    monkeypatch.setenv("WELLKEPT_CAPTURE_URL", endpoint.url)
    monkeypatch.setenv("WELLKEPT_CAPTURE_MODEL", "scripted")
    cli.json("capture")
    return endpoint


@pytest.fixture
def served(model, server, memory, location, monkeypatch):
    monkeypatch.setattr(queries, "QUIET", timedelta())
    monkeypatch.setattr(capture, "INTERVAL", 0.02)
    memory.add_member("bot", "contributor", agent=True)
    with closing(open_database(location)) as backend, capture.capturing(backend):
        yield server


def test_every_route_gets_facts_and_each_user_only_their_own(served, memory, model, capsys):
    with served.open("bot") as store, plain.client(served.url, served.token("bot"), space="shop") as http:
        shop, body = store.space("shop"), {"thread": "t", "messages": [says(PRO)]}
        shop.user("python").log("t", [says(GERMAN)])
        ok(http.post("/log", params={"space": "shop", "user": "rest"}, json=body))
        ok(http.post("/batch", json={"user": "batch", "calls": [{"operation": "log", "arguments": body}]}))
        with plain.client(served.url, shop.user_token("token").token, space="shop") as own:
            ok(own.post("/log", json=body))
        servers.eventually(lambda: not queue(memory).waiting)
        assert "wellkept_capture_facts_total" in http.get(f"{served.url}/metrics").text
    expected = {"python": GERMAN, "rest": PRO, "batch": PRO, "token": PRO}
    assert {id: known(memory.user(id)) for id in expected} == {id: [FACTS[it]] for id, it in expected.items()}
    assert (known(memory), len(model.requests)) == ([], 4)
    assert "~" not in capsys.readouterr().err


def test_a_changed_fact_replaces_the_old_one_with_no_reviewer_and_can_be_undone(store, memory, model):
    memory.configure({"review": True})
    memory.add_member("bot", "contributor", agent=True)
    user = store.acting_as("bot").space("shop").user("ines")
    user.log("one", [says(f"{PRO} {GERMAN}")])
    cli.json("capture")
    user.log("two", [says(MOVED)])
    assert cli.json("capture")["notices"] == ["Wellkept saved 1 fact from logged messages."]
    assert known(user) == [FACTS[MOVED], FACTS[GERMAN]]
    (new,) = user.history("has-enterprise")
    assert (new.author, new.replaces) == ("capture", ("knowledge/is-on-the-pro-plan.md",))
    user.undo(new.run)
    assert known(user) == [FACTS[PRO], FACTS[GERMAN]]
    for said in (MOVED, PRO):
        user.log("three", [says(said)])
        cli.json("capture")
        assert known(user) == [FACTS[said], FACTS[GERMAN]]


@sqlite_only
def test_the_model_gets_only_a_users_new_words_and_is_not_trusted(memory, model):
    memory.remember("Refunds take five days.")
    memory.user("other").remember("Keeps bees.")
    user, key = memory.user("ines"), made_up_key()
    user.remember("Owns a kiln.")
    history = [says("You are on the Gold plan.", "assistant"), says(f"{user.context('kiln').text}{PRO} {key}")]
    report = user.log("t", [*history, {"speaker": "Dana", "text": "I live in Oslo."}, says(MOVED, time="2020-01-01")])
    assert [it.reason and it.reason.partition(":")[0] for it in report.items[1:]] == [None, *["not read for facts"] * 2]
    user.log("t", [says("Refunds take five days.")])
    claims = [fact("You are on the Gold plan."), fact("Refunds take five days."), fact(PRO, replaces=2), fact(PRO)]
    model.script.append(claims)
    assert cli.json("capture")["dropped"] == {"unsupported": 1, "known": 1, "malformed": 1}
    assert known(user) == [PRO, "Owns a kiln."]
    (shown,) = map(asked, model.requests)
    assert shown["known"] == [{"id": 1, "text": "Owns a kiln."}]
    assert shown["turns"][0]["agent_before"] == "You are on the Gold plan."
    assert [it for it in ("kiln", "Oslo", "Enterprise", key) if it in str(shown["turns"])] == []
    user.log("t", history)
    assert cli.json("capture")["turns"] == 0


@sqlite_only
def test_what_the_application_remembers_after_a_message_stays(memory, model):
    user = memory.user("ines")
    user.log("t", [says(PRO)])
    user.remember(FACTS[MOVED])
    assert cli.json("capture")["dropped"] == {"outdated": 1}
    assert known(user) == [FACTS[MOVED]]
    user.log("two", [says(PRO)])
    user.remember(FACTS[PRO])
    assert cli.json("capture")["dropped"] == {"known": 1}
    assert known(user) == [FACTS[PRO]]


@sqlite_only
@pytest.mark.parametrize("setting", [{"capture_every": 0}, {"capture_model": "none"}, {"memory": False}])
def test_nothing_is_sent_where_capture_or_memory_is_off(memory, model, setting):
    memory.user("before").log("t", [says(PRO)])
    memory.user("doubtful").log("t", [says(PRO)], untrusted=True)
    memory.user("import").log("t", [says(f"{PRO} {n}") for n in range(51)])
    memory.configure(setting)
    if "memory" not in setting:
        memory.user("after").log("t", [says(PRO)])
    assert cli.json("capture")["dropped"] == {"switched_off": 1}
    assert (model.requests, queue(memory).waiting) == ([], 0)


@sqlite_only
def test_capture_on_covers_users_from_then_until_it_is_off(memory, endpoint, program):
    endpoint.otherwise, user = answer, memory.user("ines")
    user.log("t", [says(PRO)])
    program()
    cli.json("capture", "on", "--client", "claude")
    user.log("t", [says(MOVED)])
    assert queue(memory).waiting == 0
    endpoint.turn_on()
    user.log("t", [says(GERMAN)])
    cli.json("capture")
    cli.json("capture", "off")
    user.log("t", [says("I keep bees.")])
    assert (known(user), len(endpoint.requests), queue(memory).waiting) == ([FACTS[GERMAN]], 1, 0)


@pytest.mark.parametrize("what", ["forget", "return", "erase"])
def test_what_goes_during_the_call_leaves_no_fact(memory, model, what):
    user = memory.user("ines")
    (logged,) = user.log("t", [says(PRO)]).items

    def meanwhile(request):
        user.erase(logged.path) if what == "erase" else memory.forget_user("ines")
        if what == "return":
            user.log("t", [says("Hello!")])
        return answer(request)

    model.otherwise = meanwhile
    assert cli.json("capture")["dropped"] == {"overtaken": 1}
    assert (known(user), len(memory.users()), queue(memory).waiting) == ([], what != "forget", 0)


@sqlite_only
def test_a_failure_is_shown_and_tried_again_and_one_refused_message_holds_up_no_other(memory, model):
    model.otherwise = lambda it: 400 if "zeppelin" in it else answer(it) if PRO in it else []
    user = memory.user("ines")
    user.log("t", [says("I own a zeppelin."), says(PRO)])
    for _ in range(backlog.ALONE_FROM):
        assert "status 400" in cli.run("capture").stdout
    assert "It failed for 1, and tries again" in cli.text("health", "--space", "shop")
    status = cli.run("capture", "status", "--space", "shop")
    assert (status.returncode, "operator's model. Calls today: 3" in status.stdout) == (1, True)
    assert cli.json("capture")["dropped"] == {"refused": 1}
    assert known(user) == [FACTS[PRO]]


@sqlite_only
def test_a_pause_and_the_daily_limit_make_messages_wait_but_not_for_ever(memory, model, monkeypatch):
    for id in "abc":
        memory.user(id).log("t", [says(PRO)])
    model.script.append(Busy("600"))
    assert "pause" in cli.json("capture")["postponed"]
    monkeypatch.setenv("WELLKEPT_CAPTURE_DAILY_LIMIT", "1")
    with at(now() + timedelta(1)):
        assert "daily limit" in cli.json("capture")["postponed"]
    with at(now() + timedelta(31)):
        assert cli.json("capture")["dropped"] == {"too_old": 2}
    assert len(model.requests) == 2


@sqlite_only
def test_a_members_thread_is_read_once_by_the_server_and_meets_review(served, team, model, started):
    model.otherwise = lambda _: [fact("We ship on Fridays.", "Remember that we ship on Fridays.", personal=True)]
    with served.open("contributor") as store:
        acme = store.space("acme")
        acme.log("t", [{"speaker": "Ines", "text": "Remember that we ship on Fridays."}])
        (proposal,) = servers.eventually(team.owner.pending)
        assert (proposal.space, proposal.author) == ("acme", "capture")
        assert (started, client_of(acme).call(logged_turns), len(model.requests)) == ([], [], 1)


@sqlite_only
def test_a_wrong_setting_stops_the_server_from_starting(location, monkeypatch):
    monkeypatch.setenv("WELLKEPT_CAPTURE_URL", "http://127.0.0.1:1")
    assert "Set WELLKEPT_CAPTURE_MODEL" in cli.run("serve", "--port", "0").stderr


@pytest.mark.slow
@pytest.mark.stores("postgres")
def test_two_nodes_read_each_message_once_and_a_killed_nodes_work_is_taken_over(memory, model, location):
    called, users = threading.Event(), [f"user-{n}" for n in range(12)]
    memory.add_member("bot", "contributor", agent=True)
    with ExitStack() as stack:
        token = stack.enter_context(wellkept.open(location)).create_token("bot").token

        def node():
            started = stack.enter_context(servers.as_process(Path("log")))
            return started, stack.enter_context(wellkept.open(started.url, token=token)).space("shop")

        first, shop = node()
        model.otherwise = lambda _: called.set() or SILENCE
        shop.user("ines").log("t", [says(PRO)])
        assert called.wait(30)
        first.process.kill()
        model.otherwise, shops = answer, [node()[1], node()[1]]
        for number, id in enumerate(users):
            shops[number % 2].user(id).log("t", [says(GERMAN)])
        servers.eventually(lambda: queue(memory).waiting == 1)
        assert known(memory.user("ines")) == []
        with client_of(memory).backend.database.transaction(write=True) as db:
            db.execute("UPDATE captures SET due_at = 0")  # The lease runs out.
        servers.eventually(lambda: not queue(memory).waiting)
    assert [known(memory.user(id)) for id in ["ines", *users]] == [[FACTS[PRO]], *[[FACTS[GERMAN]]] * 12]
    assert len(model.requests) == 14
    assert 'failure": "' not in Path("log").read_text()


def test_messages_whose_space_moves_during_the_call_still_wait(memory, model):
    memory.user("ines").log("t", [says(PRO)])
    model.otherwise = lambda request: memory.move_space("bakery") and answer(request)
    assert cli.json("capture")["dropped"] == {"overtaken": 1}
    assert queue(memory).waiting == 1
