"""A push meets the target's guards, caps and review."""

import pytest

from tests.guards.keys import made_up_key
from tests.server.calling import stored
from wellkept import NotFound
from wellkept.model.times import now


@pytest.fixture
def reviewed(theirs):
    theirs.configure({"review": True})


def test_a_contributors_push_waits_and_its_older_revisions_never_count_as_live(mine, push, member, reviewed, server):
    mine.write("deploy", "Deploy with walnut.")
    early = now().isoformat()
    mine.write("deploy", "Deploy with hazel.")
    mine.write("gone", "Walnut again.")
    mine.delete("gone")
    mine.write("kv/state", "Needs no review.")

    report, rita, ray = push(), member("rita"), member("ray")

    assert report["statuses"] == {"deploy": "pending", "gone": "deleted", "kv/state": "live"}
    assert [(it.revision, it.brought_by) for it in rita.pending()] == [(2, "dana")]
    assert [it.path for it in ray.list()] == ["kv/state"]
    with pytest.raises(NotFound):
        ray.history("gone")
    rita.confirm(report["run"])
    assert [(it.revision, it.reviewer) for it in ray.history("deploy")] == [(2, "rita")]
    assert "walnut" not in repr([ray.history("deploy"), ray.activity()]).lower()
    assert ray.list(as_of=early) == []
    with pytest.raises(NotFound):
        member("dana").restore("deploy", revision=1)
    assert [it.state for it in rita.history("deploy")] == ["live", "replaced"]
    assert server.local.verify().items == ()


def test_later_revisions_revise_the_proposal_and_then_follow_the_confirmed_note(mine, push, member, reviewed):
    rita = member("rita")
    mine.write("deploy", "One.")
    push()
    mine.write("deploy", "Two.")
    push()
    assert [it.body for it in rita.pending()] == ["Two."]
    rita.confirm("deploy")
    assert push()["statuses"] == {"deploy": "unchanged"}
    mine.delete("deploy")
    assert push()["statuses"] == {"deploy": "pending"}
    assert rita.read("deploy").body == "Two."
    assert rita.confirm("deploy")[0].change == "delete"


def test_undoing_the_last_run_of_a_pushed_proposal_reopens_the_draft_before(mine, push, member, reviewed):
    mine.write("deploy", "One.")
    last = mine.write("deploy", "Two.").run
    push()
    member("dana").undo(last)
    assert [it.body for it in member("rita").pending()] == ["One."]


def test_a_reviewers_push_goes_live(mine, push, reviewed):
    mine.write("deploy", "One.")
    assert push(by="rita")["statuses"] == {"deploy": "live"}


@pytest.fixture
def held(mine):
    """A live note with a proposal that was revised, a rejected proposal, and a quarantined note."""
    mine.write("deploy", "Deploy on Monday.\n")
    mine.configure({"review": True})
    with mine.run(agent="claude") as run:
        run.append("deploy", "Tell the team.\n")
        run.append("deploy", "Tag it.\n")
        run.write("bad", "A bad idea.")
    mine.reject("bad", reason="Not so.")
    mine.write("web", "From a web page.", untrusted=True)


def test_what_was_held_stays_held_even_for_an_owner(mine, theirs, push, held):
    report = push(by="owner")

    assert report["statuses"] == {"deploy": "live pending", "untrusted/web": "quarantined", "bad": "withdrawn"}
    assert [(it.path, it.body) for it in theirs.list() for it in [theirs.read(it.id)]] == [
        ("knowledge/deploy.md", "Deploy on Monday.\n")
    ]
    for path in ("deploy", "bad", "web"):
        here, there = ([(it.revision, it.state, it.diff, it.reason) for it in m.history(path)] for m in (mine, theirs))
        assert there == here
    theirs.confirm("deploy")
    theirs.promote("web")
    assert theirs.read("deploy").body == "Deploy on Monday.\nTell the team.\nTag it.\n"


def test_a_proposal_on_top_of_a_note_that_waits_can_be_confirmed_after_it(push, member, held, reviewed):
    push()
    rita = member("rita")
    assert [(it.revision, it.outdated) for it in rita.pending()] == [(1, False), (3, True)]
    rita.confirm("deploy@1")
    rita.confirm("deploy@3")
    assert rita.read("deploy").body.endswith("Tag it.\n")


def test_decisions_made_here_since_follow_with_the_next_push(mine, theirs, push, held, server):
    push()
    mine.confirm("deploy")
    mine.reject("untrusted/web")

    assert push()["statuses"] == {"deploy": "live", "web": "withdrawn", "bad": "unchanged"}
    assert (theirs.read("deploy").revision, theirs.read("deploy").reviewer) == (3, None)
    assert theirs.pending() == theirs.quarantine() == []
    assert push()["run"] is None
    assert server.local.verify().items == ()


def test_a_draft_that_an_undo_has_reopened_here_waits_there_too(mine, theirs, push, held):
    with mine.run(agent="claude") as run:
        run.append("deploy", "Then dance.\n")
    push()
    mine.undo(run.id)
    assert push()["statuses"]["deploy"] == "withdrawn pending"
    assert [it.body for it in theirs.pending()] == [it.body for it in mine.pending()]


def test_confirming_here_lets_nothing_past_review_there(mine, theirs, push, held, reviewed):
    push()
    mine.confirm("deploy")
    mine.promote("web")
    push()
    assert theirs.list() == []
    assert len(theirs.quarantine()) == 1


def test_an_old_revision_that_a_guard_refuses_is_left_out_and_named(mine, theirs, push, server):
    secret = "plum-" + made_up_key()[-6:].lower()
    theirs.set_secret("DOOR", secret)
    theirs.configure({"keywords": "layoffs", "max_size": "1KB"})
    for text in ("Plain.", f"The door opens with {secret}.", "Plan the layoffs.", "Long. " * 400, "Plain again."):
        mine.write("door", text, title="Door")

    report = push()

    assert report["statuses"] == {"door": "live refused refused refused"}
    assert [(it["code"], it["reason"].partition(":")[0]) for it in report["items"][1:]] == [
        ("credential", "revision 2 left out"),
        ("instruction", "revision 3 left out"),
        ("too_large", "revision 4 left out"),
    ]
    assert [it.revision for it in theirs.history("door")] == [5, 1]
    assert secret not in stored(server) + repr(report)
    assert push()["statuses"] == {"door": "unchanged"}


@pytest.mark.parametrize("revisions", [2, 110])
def test_a_note_whose_present_text_is_refused_leaves_no_older_text_standing(mine, theirs, push, revisions):
    theirs.configure({"keywords": "layoffs"})
    for number in range(revisions):
        mine.write("kv/plan", f"Plan {number}.")
    mine.write("kv/plan", "Plan the layoffs.")

    assert push()["statuses"] == {"kv/plan": "refused"}
    assert theirs.list() == []
    mine.write("kv/plan", "Plan the party.")
    assert push()["statuses"] == {"kv/plan": "live refused"}


def test_wording_that_breaks_a_rule_is_flagged_on_a_proposal(mine, theirs, push, reviewed):
    theirs.configure({"keywords": "layoffs"})
    mine.write("plan", "Plan the layoffs.\n")
    mine.append("plan", "And a party.\n")
    push()
    assert theirs.pending()[0].flags == ("keyword:layoffs",)


@pytest.mark.parametrize(
    ("settings", "status"),
    [({"max_notes": 3, "when_full": "archive"}, "live"), ({"review": True, "max_pending": 2}, "pending")],
)
def test_caps_hold_across_pages_and_a_dry_run_says_the_same(mine, theirs, push, server, monkeypatch, settings, status):
    monkeypatch.setattr("wellkept.local.space_push.MAX_REVISIONS", 1)
    theirs.write("own", "The server's own.")
    theirs.configure(settings)
    for name in "abc":
        with mine.run(agent=f"agent-{name}") as run:
            run.write(name, f"Note {name}.")
    tried, events = push("--dry-run"), theirs.audit()
    assert "Note a" not in stored(server)
    assert "agent-a" not in stored(server)

    done = push()

    assert done["statuses"] == {"a": status, "b": status, "c": "refused"}
    assert (tried["items"], tried["run"]) == (done["items"], None)
    assert not [it for it in events if it.principal == "dana"]
    assert theirs.read("own").state == "live"


def test_confirming_a_replacement_spares_the_note_that_was_restored_since(mine, theirs, push, reviewed):
    mine.write("old", "Deploy on Monday.")
    mine.write("new", "Deploy on Friday.", replaces="old")
    mine.restore("old")
    push()
    theirs.confirm("old")
    theirs.confirm("new")
    assert sorted(it.path for it in theirs.list()) == ["knowledge/new.md", "knowledge/old.md"]


def test_a_path_that_a_waiting_move_will_free_is_pushed_after_review(mine, theirs, push, reviewed):
    mine.write("plan", "The first plan.")
    theirs.confirm(push()["run"])
    mine.move("plan", "old-plan")
    mine.write("plan", "The second plan.")

    report = push()
    assert "Its move or deletion waits for review" in report["reasons"]
    theirs.confirm(report["run"])
    assert push()["statuses"] == {"old-plan": "unchanged", "plan": "pending"}
