"""The server believes nothing of a page that the pusher cannot answer for."""

from base64 import b64encode
from uuid import uuid4

import pytest

from tests.guards.keys import made_up_key
from tests.server.calling import client_of, stored
from wellkept.model.times import now

AT = "2026-01-01T00:00:00Z"
TO = {"space": "acme/shop"}


@pytest.fixture
def send(server, theirs):
    """Sends one note as dana. Each argument changes a revision's fields, and `run` those of their run."""

    def note(*changes, id=None, run={}, client=None):  # noqa: B006
        run = {"id": str(uuid4()), "label": "task", "started_at": AT, "author": {"name": "dana"}} | run
        revisions = []
        for number, change in enumerate(changes or [{}], 1):
            draft = {"path": "note", "body": b64encode(change.get("text", "Text.").encode()).decode()}
            usual = {"number": number, "state": "live", "author": run["author"], "run": run["id"], "created_at": AT}
            revisions.append(usual | change | {"draft": draft | change.get("draft", {})})
        notes = [{"id": id or str(uuid4()), "revisions": revisions}]
        return (client or client_of(server, "dana")).call("push_page", "/", to=TO, runs=[run], notes=notes)

    return note


def statuses(reply):
    return [it["code"] or it["status"] for it in reply.ok["items"][0]["items"]]


@pytest.mark.parametrize("name", ["rita", "bot"])
def test_saying_that_one_launched_a_person_or_a_registered_agent_forges_nobody(send, theirs, name):
    theirs.add_member("bot", "contributor", agent=True)
    send({"reviewer": "rita"}, run={"author": {"name": name, "launched": True}})

    (version,), (run,) = theirs.history("note"), theirs.activity()
    assert (version.author, version.claimed_author, version.reviewer) == ("dana", name, None)
    assert (run.principal, run.launcher) == ("dana", "dana")


def test_times_are_kept_out_of_the_future_and_in_order(send, theirs):
    future = "2999-01-01T00:00:00Z"
    first = {"created_at": future, "live_at": future, "draft": {"stated_at": future}}
    send(first, {"text": "Later."}, run={"started_at": future, "ended_at": "0001-01-01T00:00:00+14:00"})

    (run,) = theirs.activity()
    assert max(run.started_at, run.ended_at, *(it.created_at for it in theirs.history("note"))) <= now()
    assert theirs.read("note", revision=1).stated_at <= now()
    assert theirs.list(as_of="2026-06-01") == []


def test_ids_of_others_notes_and_runs_cannot_be_taken_or_linked_to(send, theirs, server):
    own, elsewhere = theirs.write("own", "The server's."), server.local.space("@me").write("diary", "Private.")
    eves, eves_run = str(uuid4()), {"id": str(uuid4())}
    send({"draft": {"path": "eves"}}, id=eves, run=eves_run, client=client_of(server, "eve"))
    events = theirs.audit()

    for id in (own.id, elsewhere.id, eves):
        assert statuses(send({"number": 2}, id=id)) == ["conflict"]
        assert statuses(send({"link": id})) == ["invalid"]
    assert statuses(send(id=own.id[:9] + str(uuid4())[9:])) == ["conflict"]
    for run in (own.run, eves_run["id"]):
        assert statuses(send(run={"id": run})) == ["conflict"]
        assert statuses(send({"review_run": run})) == ["conflict"]
    assert [it for it in theirs.audit() if it.note] == [it for it in events if it.note]


def test_the_id_of_a_note_that_was_erased_cannot_be_used_again(send, theirs):
    id = theirs.write("own", "The server's.").id
    theirs.erase("own")
    assert statuses(send(id=id)) == ["not_found"]


@pytest.mark.stores("sqlite")
def test_a_credential_is_refused_wherever_it_is_put(send, server):
    key = made_up_key()
    replies = [
        *(send({"draft": it}) for it in ({"title": key}, {"path": key}, {"metadata": {"a": key}})),
        *(send(it) for it in ({"text": key}, {"reviewer": key}, {"reason": key}, {"author": {"name": key}})),
        *(send(run=it) for it in ({"label": key}, {"namespace": key})),
        send({"text": key, "state": "rejected"}),
        send({"text": key, "state": "quarantined"}),
    ]
    assert [statuses(it) for it in replies] == [["credential"]] * len(replies)
    assert statuses(send({"text": key}, {"text": "Clean."}, {"deleted": True, "draft": {"title": key}})) == [
        "deleted",
        "credential",
    ]
    assert key.lower() not in (stored(server) + "".join(it.text for it in replies)).lower()


@pytest.mark.stores("sqlite")
@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ([{"number": 2**31 - 1}], "invalid"),
        ([{"number": 1}, {"number": 1}], "invalid"),
        ([{"created_at": "2026-01-01T00:00:00"}], "invalid"),
        ([{}] * 101, "invalid"),
        ([{}, *[{"head": 30_000_000}] * 2], "too_large"),
    ],
)
def test_an_absurd_page_is_refused_whole(send, theirs, changes, code):
    assert f'"code":"{code}"' in send(*changes).text
    assert theirs.list() == []


@pytest.mark.parametrize(
    "change",
    [
        {"head": 5},
        {"run": str(uuid4())},
        {"author": {"name": "no one\0"}},
        *({"draft": {"path": it}} for it in ("../up", "untrusted/a", "a\0b")),
        {"draft": {"kind": "rumour"}},
        {"draft": {"time": "9999-12-31T23:59:59-14:00"}},
    ],
    ids=range(8),
)
def test_a_malformed_revision_is_refused(send, theirs, change):
    assert statuses(send(change)) == ["invalid"]
    assert theirs.list() == []


def test_a_page_that_is_sent_twice_is_stored_once(send, theirs):
    same = {"id": str(uuid4()), "run": {"id": str(uuid4())}}
    for _ in range(2):
        assert send({}, {"text": "Two."}, {"state": "pending", "text": "Three."}, **same).ok
    assert [it.revision for it in theirs.history("note")] == [3, 2, 1]


@pytest.mark.stores("sqlite")
def test_only_a_person_who_may_write_there_can_push(send, theirs, server):
    theirs.add_member("bot", "contributor", agent=True)
    dana = client_of(server, "dana")
    run = dana.do("start_run", "acme/shop")["run"]
    clients = [
        client_of(server, "bot"),
        client_of(server, "ray"),
        client_of(server, "dana", role="reader"),
        dana.sending(Wellkept_Agent="claude"),
        dana.sending(Wellkept_Run=dana.do("start_run", "acme/shop", untrusted=True)["run"]),
        dana.using(dana.sending(Wellkept_Run=run).do("run_token", "acme/shop")["token"]),
        dana.using(dana.do("user_token", "acme/shop", id="ann")["token"]),
    ]
    assert [send(client=it).status for it in clients] == [403] * len(clients)


def test_the_number_of_a_refused_draft_gives_no_hold_on_anothers_proposal(send, theirs, member):
    id, first = str(uuid4()), {"text": "One."}
    send(first, {"state": "withdrawn", "text": made_up_key()}, id=id)
    theirs.configure({"review": True})
    member("eve").write("note", "Eve's.")

    for state in ("pending", "withdrawn"):
        send(first, {"state": state}, id=id)

    assert [(it.revision, it.author) for it in theirs.pending()] == [(2, "eve")]
